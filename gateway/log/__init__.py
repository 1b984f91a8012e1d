"""The tamper-evident log: hash-chained JSONL, one chain for each writing process.

An entry goes through `writer` (queue, group commit), `entries` (redaction, blobs) and `chain`
(segments, checkpoints, recovery). `read` and `verification` need nothing but the folder.
"""

from gateway.log.blobs import expand
from gateway.log.encoding import Entry, Record, without_copy
from gateway.log.heads import Head
from gateway.log.reading import read_period, read_records, read_tail, tail
from gateway.log.redaction import REDACTED, Redactor
from gateway.log.segments import ChainBusy, LogUnavailable
from gateway.log.verification import Finding, Report, verify
from gateway.log.writer import Log

__all__ = [
    "REDACTED",
    "ChainBusy",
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
