"""Taking transcripts into the log.

- The sender's word counts for nothing: it sends the file's text, and the readers here do the labelling.
  No label of theirs is `operator`.
- Nothing counts twice. What a door or an earlier ingest recorded is matched to its record and left out.
- A transcript's call is a `text` record with the role `call`. A `call` record is one that we judged.
- The log holds all that must last. After a restart a file is read again, and what is known falls away.

`feeds` keeps each file's reader and cursor, and `batch` decides what each event adds to the log.
"""

from gateway.diagnosis.provenance.ingest.feeds import Feeds

__all__ = ["Feeds"]
