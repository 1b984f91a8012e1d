"""Knows several hundred services' tokens by their form, through Kingfisher's rule set.

Only its offline scanner is used, never its validators, which would send a token to its service. It is shown
single long words and not the text around them. That bounds its work, and no finding can span a command.
"""

import re
import threading
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from typing import TYPE_CHECKING

from gateway.base import background
from gateway.log.redaction.known import Span, compile_bytes

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_WORD = r"[\w.+/=~:-]"
# A token has a long unbroken stretch, or one in which letters and digits or the two cases alternate.
_RANDOM = r"[A-Za-z0-9]{24}|[0-9][A-Za-z]{1,4}[0-9]|[a-z][A-Z][A-Z0-9]|[A-Z][a-z][A-Z][a-z]?[A-Z0-9]"
_CANDIDATE = compile_bytes(rf"{_WORD}*(?:{_RANDOM}){_WORD}*")
# In a text's outline each byte of a word is a `w`. A plain search in that is quicker than any pattern.
_OUTLINE = bytes(ord("w" if re.match(_WORD.encode(), bytes([byte])) else " ") for byte in range(256))
# Hashes, UUIDs, times and the ids of calls are in most records, and no rule knows a token by such a form.
_ORDINARY_ID = re.compile(rb"[0-9a-fTZ:.+-]+|[a-z]+_[0-9a-f]{16}|(?:toolu|msg|req|call)_[A-Za-z0-9]{24}")
_SHORTEST_WORD, _LONGEST_WORD = 20, 2048
_LONG_WORD = b"w" * _SHORTEST_WORD
_BATCH = 64
_loading = threading.Lock()
_loaded: "Scanner | None" = None


def preload() -> None:
    """Loading takes up to a few seconds, so a server starts it early. Other programs load on first need."""
    background.start("load-secret-rules", _scanner)


def would_wait(text: str | bytes) -> bool:
    """Whether searching this text needs the rules, and they are not loaded."""
    if _loaded:
        return False
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return _may_hold_a_token(data) and any(_words(data))


def spans(data: bytes) -> Iterable[Span]:
    return _scanned(data) if _may_hold_a_token(data) else ()


def _may_hold_a_token(data: bytes) -> bool:
    if len(data) <= _LONGEST_WORD and _ORDINARY_ID.fullmatch(data):
        return False
    return _LONG_WORD in data.translate(_OUTLINE)


def _scanned(data: bytes) -> Iterator[Span]:
    words = _words(data)
    while batch := list(islice(words, _BATCH)):
        yield from sorted(_findings(batch))


def _findings(batch: list[tuple[int, bytes]]) -> Iterator[Span]:
    offsets = [0, *accumulate(len(word) + 1 for _, word in batch)]
    for finding in _scanner().scan(b"\n".join(word for _, word in batch)):
        start, word = batch[bisect_right(offsets, finding.location["start_offset"]) - 1]
        # The findings that are not visible are a client's id or the like, which only help to validate.
        if finding.visible and (at := word.find(secret := finding.secret.encode())) >= 0:
            # Of a webhook's URL, the record keeps where it leads.
            kept = secret.rfind(b"/") + 1 if b"://" in secret else 0
            yield start + at + kept, start + at + len(secret)


def _words(data: bytes) -> Iterator[tuple[int, bytes]]:
    for found in _CANDIDATE.finditer(data):
        start, end = found.span()
        if end - start < _SHORTEST_WORD:
            continue
        start += data[start - 1 : start + 1] in (rb"\n", rb"\r", rb"\t")
        word = data[start : min(end, start + _LONGEST_WORD)].rstrip(b".:")
        if not _ORDINARY_ID.fullmatch(word):
            yield start, word


def _scanner() -> "Scanner":
    global _loaded
    with _loading:
        scanner = _loaded = _loaded or _load()
        return scanner


def _load() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner(base64=False)
