"""A request's path and query. What is forwarded is written afresh from what was parsed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote, unquote_to_bytes

from gateway.base.web.problem import Problem
from gateway.base.web.strict_json import utf8

Value = TypeVar("Value")
Pairs = tuple[tuple[str, str | None], ...]  # None for a name with no `=`

MAX_FIELDS = 10_000
# Some servers cut a path at `;` and some split a query there, so it is always sent encoded.
_PLAIN_IN_PATH = "/!$&'()*+,=:@"
_PLAIN_IN_PAIR = "/:@,"
_BROKEN_ESCAPE = re.compile(rb"%(?![0-9A-Fa-f]{2})")
_HIDDEN_SLASH = re.compile(rb"%2f|%5c|\\", re.IGNORECASE)
# After one decoding: a dot segment, a control character, or what a second decoding would make structural.
_AMBIGUOUS = re.compile(r"/\.\.?(?:[/;]|$)|[\x00-\x1f\x7f]|%(?:2[5ef]|5c|3f|23)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Target:
    path: str
    query: Pairs

    @classmethod
    def parse(cls, raw_path: bytes, raw_query: bytes) -> "Target":
        if _HIDDEN_SLASH.search(raw_path):
            raise Problem(
                400,
                "bad_path",
                "The path has an encoded slash or a backslash, which servers read differently.",
            )
        path = _decode(raw_path, "The path") or "/"
        if _AMBIGUOUS.search(path):
            raise Problem(
                400, "bad_path", "The path has a dot segment, a control character or a double encoding."
            )
        return cls(re.sub("//+", "/", path), parse_pairs(raw_query, "The query"))

    @property
    def encoded_path(self) -> str:
        return quote(self.path, safe=_PLAIN_IN_PATH)

    def query_by_name(self) -> dict[str, tuple[str, ...]]:
        return {name: tuple(values) for name, values in grouped((n, v or "") for n, v in self.query).items()}


def parse_pairs(encoded: bytes, what: str) -> Pairs:
    """A query string or a form's body."""
    if encoded.count(b"&") >= MAX_FIELDS:
        raise Problem(400, "too_many_fields", f"{what} has more than {MAX_FIELDS:,} fields.")
    fields = (field.replace(b"+", b" ").partition(b"=") for field in encoded.split(b"&") if field)
    return tuple(
        (_decode(name, what), _decode(value, what) if sign else None) for name, sign, value in fields
    )


def encode_pairs(pairs: Pairs) -> str:
    return "&".join(
        "=".join(quote(side, _PLAIN_IN_PAIR) for side in pair if side is not None) for pair in pairs
    )


def grouped(pairs: Iterable[tuple[str, Value]]) -> dict[str, list[Value]]:
    groups: dict[str, list[Value]] = {}
    for name, value in pairs:
        groups.setdefault(name, []).append(value)
    return groups


def _decode(encoded: bytes, what: str) -> str:
    if b"%" in encoded:
        if _BROKEN_ESCAPE.search(encoded):
            raise Problem(400, "bad_encoding", f"{what} has a % that starts no escape; write it as %25.")
        encoded = unquote_to_bytes(encoded)
    return utf8(encoded, what)
