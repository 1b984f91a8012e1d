"""How a record is spelled as one line of JSON, and how such a line is parsed."""

import hashlib
import json
import math
import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from gateway.base.units import timestamp

Record = dict[str, Any]  # A record as it is read back. Any release may have written it.

VERSION = 1
ENVELOPE = {"v": int, "chain": str, "seq": int, "ts": str, "kind": str, "prev": str}

_ENVELOPE_TYPES = [*ENVELOPE.values()]
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))
_SURROGATE = re.compile("[\ud800-\udfff]")


class Tip(NamedTuple):
    """Where a chain ends: its last record's number and the hash of that line."""

    seq: int
    hash: str


GENESIS = Tip(0, "0" * 64)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def now() -> str:
    return timestamp(datetime.now(UTC))


def encode(value: Any) -> bytes:
    """Returns readable UTF-8 JSON that stays one line, whatever a reader takes for a line break."""
    text = _ENCODER.encode(value)
    if not text.isascii():
        text = text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
    try:
        return text.encode()
    except UnicodeEncodeError:
        # Half a surrogate pair is spelled out, since many JSON readers and SQL drivers refuse its escape.
        return _SURROGATE.sub(lambda lone: f"\\\\u{ord(lone[0]):04x}", text).encode()


def in_envelope(chain: str, seq: int, ts: str, prev: str, body: bytes) -> bytes:
    """Put the envelope in front of `body`, an encoded object that holds `kind`."""
    envelope = f'{{"v":{VERSION},"chain":"{chain}","seq":{seq},"ts":"{ts}","prev":"{prev}",'
    return envelope.encode() + body[1:]


def _finite(literal: str) -> float:
    """We never write NaN or infinity, and a record that held one could not be shown or exported."""
    if not math.isfinite(number := float(literal)):
        raise ValueError(literal)
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def parse_object(data: bytes) -> dict[str, Any] | None:
    try:
        value = _DECODER.decode(data.decode())
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def parse(line: bytes) -> Record | None:
    """The record on this line, or None if the line is torn or is something else."""
    record = parse_object(line)
    return record if record and [*map(type, map(record.get, ENVELOPE))] == _ENVELOPE_TYPES else None
