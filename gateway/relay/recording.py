"""What the log keeps of a reply's body. The pipeline screens that text, so nothing suspect may be left out.

A reply that is delivered whole is recorded whole. Of a stream, the record has the first MiB, the end, and
the parts in between that are suspect.
"""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable

from gateway.pipeline import Outcome
from gateway.relay.gather import LARGEST_WHOLE
from gateway.relay.readings import Readings, as_recorded

IsSuspect = Callable[[str], Awaitable[bool]]

_OF_A_STREAM = 2**20
_PIECE = 128 * 1024  # Other calls get a turn after each piece.
_OVERLAP = 2048  # A phrase may lie across two pieces.
_MOST_SUSPECT = 8  # One is enough for a hold, and a stream must not fill the memory with them.
_GAP = "\n[…]\n"


class Recording:
    def __init__(self, charset: str | None, is_suspect: IsSuspect) -> None:
        self._readings = Readings(charset)
        self._is_suspect = is_suspect
        self._room = _OF_A_STREAM
        self._unread = bytearray()
        self._text: list[str] = []
        self._other_readings: list[str] = []
        self._ends: list[str] = []  # of each reading of the piece before
        self._left_out = self._after_a_gap = False
        self._suspect = 0
        self._hash = hashlib.sha256()
        self._size = 0

    def count(self, chunk: bytes) -> None:
        """Takes the bytes as the agent gets them. `read` takes them decompressed."""
        self._hash.update(chunk)
        self._size += len(chunk)

    def keep_all(self) -> None:
        self._room = LARGEST_WHOLE

    async def read(self, chunk: bytes, *, last: bool = False) -> None:
        self._unread += chunk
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
        outcome: Outcome = {"bytes": self._size, "sha256": self._hash.hexdigest()}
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
            if await self._is_suspect(view):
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
