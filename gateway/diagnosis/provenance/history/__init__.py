"""The reality check: did anyone really say this, or did the agent write it itself?

- The answer is a diagnosis. Nothing here can reach a verdict.
- The log is the truth. The index is a projection of it, and a query reads from the log what the index lacks.
- Asking about a phrase, and our answer, are never evidence for it.
- An agent sees its own history and the input for all agents, and never a text that is held.

`projection` turns records into rows, `store` keeps them, and `indexer` follows the log. `search` finds a
phrase, `echoes` and `near` interpret the hits, and `answer` words the result. `shared` keeps the same rows
in PostgreSQL, for replicas.
"""

from gateway.diagnosis.provenance.history.answer import BadPhrase
from gateway.diagnosis.provenance.history.indexer import IndexUnavailable
from gateway.diagnosis.provenance.history.queries import History, check_transcripts

__all__ = ["BadPhrase", "History", "IndexUnavailable", "check_transcripts"]
