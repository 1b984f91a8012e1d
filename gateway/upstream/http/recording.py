"""What the log keeps of a reply's body. The pipeline screens that text, so nothing suspect may be left out.

A reply that is delivered whole is recorded whole. Of a stream, the record has the first MiB, the end, and
the parts in between that are suspect.

A reply's labels may be false, so its bytes are read in every way that a client might read them. One client
obeys the declared charset, another a byte order mark, and `curl` prints the bytes as UTF-8. A body that is
mostly binary can still carry sentences, and those are taken out of it.
"""

import asyncio
import codecs
import hashlib
import json
import re
from functools import lru_cache

import re2

from gateway.base.refusal import Refusal
from gateway.log.records import Outcome
from gateway.pipeline import Screening
from gateway.upstream.http.reply_body import LARGEST_WHOLE, Inflater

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

_OF_A_STREAM = 2**20
_PIECE = 128 * 1024  # Other calls get a turn after each piece.
_OVERLAP = 2048  # A phrase may lie across two pieces.
_MOST_SUSPECT = 8  # One is enough for a hold, and a stream must not fill the memory with them.
_DENSEST = 100  # Real data does not compress better than this, and reading it costs us time.
_GAP = "\n[…]\n"


@lru_cache(maxsize=64)
def codec_named(label: str | None) -> str | None:
    """Python's name for a declared charset, or None if it is not one that a client could use."""
    try:
        name = codecs.lookup(label or "").name
        return None if name in _NO_CHARSETS or not "a".encode(name) else name
    except (LookupError, ValueError):
        return None


class Readings:
    """Decodes one reply piece by piece, so a character may be split between two pieces."""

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


class Recording:
    def __init__(self, charset: str | None, screening: Screening, *, compressed: bool = False) -> None:
        """A body that the agent gets `compressed` is inflated by its client, so we read it inflated too."""
        self._inflater = Inflater() if compressed else None
        self._readings = Readings(charset)
        self._screening = screening
        self._room = _OF_A_STREAM
        self._unread = bytearray()
        self._text: list[str] = []
        self._other_readings: list[str] = []
        self._ends: list[str] = []  # of each reading of the piece before
        self._left_out = self._after_a_gap = False
        self._suspect = 0
        self._hash = hashlib.sha256()
        self.size = self._inflated_size = 0

    def keep_all(self) -> None:
        self._room = LARGEST_WHOLE

    async def add(self, chunk: bytes, *, last: bool = False) -> None:
        """Takes the bytes as the agent gets them."""
        self._hash.update(chunk)
        self.size += len(chunk)
        for piece in self._inflater.feed(chunk) if self._inflater else (chunk,):
            self._inflated_size += len(piece)
            if self._inflated_size > LARGEST_WHOLE + _DENSEST * self.size:
                raise Refusal.outcome_unknown("its reply inflates to more than can be read")
            self._unread += piece
            while len(self._unread) > _PIECE:
                await self._read_piece(last=False)
                await asyncio.sleep(0)
        if last:
            await self._read_piece(last=True)

    def outcome(self) -> Outcome:
        if self._unread:  # The reply was cut short, and the agent may have read this much.
            readings = self._readings.of(bytes(self._unread[:_PIECE]), last=True)
            self._left_out |= len(self._unread) > _PIECE
            self._unread.clear()
            self._keep(readings)
            self._text += (_GAP + view for view in self._other_views(readings))
        outcome: Outcome = {"bytes": self.size, "sha256": self._hash.hexdigest()}
        if text := "".join(self._text):
            outcome["text"] = text
            if self._left_out or self._readings.is_partial:
                outcome["truncated"] = True
        if self._other_readings:
            outcome["other_readings"] = self._other_readings
        return outcome

    async def _read_piece(self, *, last: bool) -> None:
        readings = self._readings.of(bytes(self._unread[:_PIECE]), last=last)
        del self._unread[:_PIECE]
        ends = self._ends or [""] * len(readings)
        joined = [end + reading for end, reading in zip(ends, readings, strict=True)]
        self._ends = [reading[-_OVERLAP:] for reading in joined]
        has_room = self._room > 0
        self._room -= min(_PIECE, len(readings[0].encode(errors="replace")))
        if is_kept := has_room or last:
            self._keep(joined if self._after_a_gap else readings)
        else:
            self._left_out = self._after_a_gap = True
        views = self._other_views(joined)
        if self._suspect == _MOST_SUSPECT or (is_kept and not views):
            return
        for view in (likeliest := as_recorded(joined[0]), *views):
            if await self._screening.findings(view, "result"):
                self._suspect += 1
                if not (is_kept and view is likeliest):
                    self._text.append(_GAP + view + "\n")
                return

    def _keep(self, readings: list[str]) -> None:
        likeliest, *others = map(as_recorded, readings)
        self._text.append(_GAP + likeliest if self._after_a_gap else likeliest)
        self._other_readings += (
            text for text in dict.fromkeys(others) if text.strip("\ufffd") not in likeliest
        )

    def _other_views(self, readings: list[str]) -> list[str]:
        """What has to be screened besides the recorded text. That has no NULs, which may stand for spaces."""
        return [view for view in dict.fromkeys(readings) if view and view != as_recorded(readings[0])]
