"""The tamper-evident log: hash-chained JSONL, with one chain for each process that writes.

`records` defines what may be written. The `writer` passes each entry through `redaction` and appends it to
its `chain`, and `heads` signs where the chain ends. `retention` compresses old segments into `archives`.
`reading`, `follow` and `verification` read both through `folder`, and `postgres` keeps the replicas' copy.

Three rules hold throughout. A record is acknowledged only once it is on the disk. Bytes are only ever added,
so damage stays visible. Secrets are taken out before anything is hashed or written.
"""

from gateway.log.encoding import Record
from gateway.log.folder import expand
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
