"""The tamper-evident log: hash-chained JSONL, with one chain for each process that writes.

`records` defines what may be written. The `writer` passes each entry through `redaction` and appends it to
its `chain`, and `heads` signs where the chain ends. `reading` and `verification` need nothing but the folder.
`retention` moves old segments into `archives`, and `postgres` keeps the copy that replicas share.

Three rules hold throughout. A record is acknowledged only once it is on the disk. Bytes are only ever added,
so damage stays visible. Secrets are taken out before anything is hashed or written.
"""

from gateway.log.blobs import expand
from gateway.log.encoding import Record
from gateway.log.heads import Head
from gateway.log.reading import read_period, read_records, read_tail, tail, without_copy
from gateway.log.records import Entry
from gateway.log.redaction import REDACTED, Redactor
from gateway.log.segments import LogUnavailable
from gateway.log.verification import Finding, Report, verify
from gateway.log.writer import Log

__all__ = [
    "REDACTED",
    "Entry",
    "Finding",
    "Head",
    "Log",
    "LogUnavailable",
    "Record",
    "Redactor",
    "Report",
    "expand",
    "read_period",
    "read_records",
    "read_tail",
    "tail",
    "verify",
    "without_copy",
]
