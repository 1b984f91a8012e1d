"""Records as a line for a person, a row for a spreadsheet, or JSON that is safe to print."""

import json
from typing import Any

from gateway.base.folding import shortened
from gateway.log.encoding import ENVELOPE, Record, encode

CSV_COLUMNS = (
    "ts",
    "chain",
    "seq",
    "kind",
    "agent",
    "session",
    "call",
    "origin",
    "tool",
    "verdict",
    "outcome",
)

_WIDEST = 100
# For each kind: the fields that speak for themselves, then those that need their name.
_SUMMARIES = {
    "call": (("verdict", "tool", "method", "path"), ("rules", "call")),
    "result": (("outcome", "status"), ("ms", "approval", "call")),
    "approval": (("event", "approval"), ("by", "note")),
    "budget": (("event", "rule", "amount"), ("use", "by")),
    "kill": (("event",), ("stage", "epoch", "by")),
    "alert": (("signal", "text"), ()),
    "text": (("origin", "text"), ()),
    "checkpoint": ((), ("seq",)),
}


def summary(record: Record) -> str:
    """One short line. It holds the agent's own text, so it must still be made safe for a terminal."""
    rest = [field for field in record if field not in {*ENVELOPE, "agent", "event"}]
    bare, named = _SUMMARIES.get(record["kind"], (("event",), rest))
    given = {field: value for field, value in record.items() if value not in (None, "", [])}
    shown = {field: shortened(_text(value), _WIDEST) for field, value in given.items()}
    words = [shown[field] for field in bare if field in shown]
    words += [f"{field}={shown[field]}" for field in named if field in shown]
    return f"{record['ts']}  {record['kind']:<10} {shown.get('agent', '-')}  {' '.join(words)}"


def json_line(record: Record) -> str:
    """The same value, with all that is not printable escaped."""
    text = encode(record).decode()
    if text.isprintable():
        return text
    return text.translate({ord(char): json.dumps(char)[1:-1] for char in set(text) if not char.isprintable()})


def csv_row(record: Record) -> list[str]:
    """A cell for each of CSV_COLUMNS, then the other fields as JSON."""
    details = {field: value for field, value in record.items() if field not in {*CSV_COLUMNS, "v", "prev"}}
    return [*(_inert(_text(record.get(column))) for column in CSV_COLUMNS), json_line(details)]


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else encode(value).decode()
