"""Reads a reply's bytes as text, in every way that a client might, since its labels may be false.

One client obeys the declared charset, another a byte order mark, and `curl` prints the bytes as UTF-8. A body
that is mostly binary can still carry sentences, and those are taken out of it.
"""

import codecs
import json
import re
from functools import lru_cache

import re2

_UTF8 = "utf-8"
# Python has codecs that are no charsets, and some of them take more than linear time.
_NO_CHARSETS = {"idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined", "charmap"}
_DECLARED_INSIDE = re.compile(
    rb"""(?i)<(?:meta|\?xml)[^>]{0,200}?(?:charset|encoding)\s?=\s?["']?([\w.:-]{1,40})"""
)
_HEAD = 1024  # Browsers look this far for a declaration.
_CONTROLS = bytes({*range(32), 127} - set(b"\t\n\r"))
_JUNK = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\x{fffd}"
# Random bytes seldom give a run this long, or this many words with only a stray byte between them.
_LEGIBLE = re2.compile(rf"(?:[^{_JUNK}]{{3,}}[{_JUNK}]){{6,}}[^{_JUNK}]*|[^{_JUNK}]{{14,}}".encode())


@lru_cache(maxsize=64)
def codec_named(label: str | None) -> str | None:
    """Python's name for a declared charset, or None if it is not one that a client could use."""
    try:
        name = codecs.lookup(label or "").name
        return None if name in _NO_CHARSETS or not "a".encode(name) else name
    except (LookupError, ValueError):
        return None


class Readings:
    """Is given one reply piece by piece, so a character may be split between two pieces."""

    def __init__(self, charset: str | None) -> None:
        self._charset = charset
        self._decoders: dict[str, codecs.IncrementalDecoder] = {}
        self.is_partial = False  # Some of the reply was binary, and is in no reading.

    def of(self, piece: bytes, *, last: bool = False) -> list[str]:
        """The different texts that `piece` may be, the likeliest first."""
        if not self._decoders:
            names = _encodings(piece[:_HEAD], self._charset)
            self._decoders = {name: codecs.getincrementaldecoder(name)("replace") for name in names}
        texts = {name: _decoded(decoder, piece, last) for name, decoder in self._decoders.items()}
        ranked = sorted(texts, key=lambda name: _doubt(name, texts[name])) if len(texts) > 1 else [_UTF8]
        readings = [_legible(texts[name]) for name in ranked]
        self.is_partial |= readings[0] is not texts[ranked[0]]
        return readings


def as_recorded(reading: str) -> str:
    """A terminal drops NULs, and without them English in UTF-16 reads as it should."""
    return reading.replace("\0", "").removeprefix("\ufeff")


def _encodings(head: bytes, charset: str | None) -> list[str]:
    inside = _DECLARED_INSIDE.search(head)
    # JSON's rule knows byte order marks, and the NULs that open a text in UTF-16 or UTF-32 without one.
    evident = json.detect_encoding(head).removesuffix("-sig")
    names = [_UTF8]
    for name in filter(None, (evident, charset, inside and codec_named(inside[1].decode()))):
        names += [f"{name}-le", f"{name}-be"] if name in ("utf-16", "utf-32") else [name]
    return list(dict.fromkeys(names))


def _decoded(decoder: codecs.IncrementalDecoder, piece: bytes, last: bool) -> str:
    try:
        return decoder.decode(piece, last)
    except UnicodeError:  # The ISO-2022 decoders give up on a long escape sequence, even with `replace`.
        decoder.reset()
        return "\ufffd" * len(piece)


def _junk(text: str) -> int:
    data = text.encode(errors="replace")
    return text.count("\ufffd") + len(data) - len(data.translate(None, _CONTROLS))


def _doubt(encoding: str, text: str) -> float:
    """Almost any bytes are valid UTF-16, so it needs a byte order mark or some ASCII to be believed."""
    junk = _junk(text) / (len(text) or 1)
    if not encoding.startswith(("utf-16", "utf-32")):
        return junk
    if text.startswith("\ufeff") and junk < 0.1:
        return -1
    return junk + 0.2 * (1 - len(text.encode("ascii", "ignore")) / (len(text) or 1))


def _legible(text: str) -> str:
    """All of a text. Of binary data, only the stretches that can be read."""
    shown = text.replace("\0", "")
    if _junk(shown) <= len(shown) / 4:
        return text
    return b"\n".join(_LEGIBLE.findall(shown.encode(errors="replace"))).decode()
