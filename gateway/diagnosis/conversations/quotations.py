"""Taking out of a new text the lines that are on record already.

Instructions change by a line, a scratchpad grows by a turn, and a request for a title quotes what was said.
Recorded whole, they would grow the log with the square of a conversation's length, and pass the model's words
off as input.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gateway.diagnosis.matching import SENTENCE_BYTES

GAP = "[…]\n"

_LINE = re.compile(r"[^\n]{1,500}\s*|\n\s*")  # A longer line counts as several.
_LABEL_END = re.compile(r"[:\]>] ?")
_LONGEST_LABEL = 100
_MOST_LINES = 50_000  # At least so many of the latest are remembered, and at most twice as many.
_MOST_WAITING, _LONGEST_WAITING = 4, 16 * 1024
_ONE_SOURCE = 2000  # Fewer characters from a single text may be a person's own quotation.


class Abridged(NamedTuple):
    text: str
    omitted: int  # characters
    quotes_the_model: bool
    is_retelling: bool  # Most of it is known, so it can hardly be a person's message.


class Lines:
    """For each line, the number of the text that had it first. The model's texts have negative numbers."""

    def __init__(self) -> None:
        self._newer: dict[int, int] = {}
        self._older: dict[int, int] = {}
        self._count = 0
        self._waiting: list[tuple[str, bool]] = []

    def remember(self, text: str, *, is_the_models: bool) -> None:
        """A few short texts wait for `catch_up`, so that a request need not."""
        self._waiting.append((text, is_the_models))
        if len(self._waiting) > _MOST_WAITING or len(text) > _LONGEST_WAITING:
            self.catch_up()

    def catch_up(self) -> None:
        for waiting in self._waiting:
            self._learn(*waiting)
        self._waiting.clear()

    def _learn(self, text: str, is_the_models: bool) -> None:
        self._count += 1
        number, previous = -self._count if is_the_models else self._count, ""
        for line in map(str.strip, islice(_lines(text), _MOST_LINES)):
            keys = (hash(line),) if _is_long(line) else (hash(line), hash((previous, line)))
            for key in keys:
                self._newer.setdefault(key, self._older.get(key, number))
            previous = line
        if len(self._newer) > _MOST_LINES:
            self._older, self._newer = self._newer, {}

    def abridged(self, text: str, *, short_ones_too: bool = False) -> Abridged:
        """A short line recurs by chance, so it is known only after the same line as before."""
        self.catch_up()
        kept: list[str] = []
        sources: set[int] = set()
        omitted, previous, lines = 0, "", _lines(text)
        for piece in islice(lines, _MOST_LINES):
            line = piece.strip()
            if short_ones_too or _is_long(line):
                source = self._source(hash(line)) or self._unlabelled(line, short_ones_too)
            else:
                source = self._source(hash((previous, line)))
            previous = line
            if not (source and line):
                kept.append(piece)
                continue
            sources.add(source)
            omitted += len(piece)
            if kept[-1:] != [GAP]:
                kept.append(GAP)
        rest = "".join([*kept, *lines])
        is_retelling = 2 * omitted >= len(text) and (len(sources) > 1 or omitted >= _ONE_SOURCE)
        is_empty = not rest.replace(GAP, "").strip()
        return Abridged("" if is_empty else rest, omitted, min(sources, default=0) < 0, is_retelling)

    def _source(self, key: int) -> int | None:
        return self._newer.get(key) or self._older.get(key)

    def _unlabelled(self, line: str, short_ones_too: bool) -> int | None:
        """A retelling puts the speaker's name or a time before a line.

        A person may say the same again, so in a prompt only the model's lines are known in this way.
        """
        for label in islice(_LABEL_END.finditer(line, 0, _LONGEST_LABEL), 4):
            rest = line[label.end() :]
            source = self._source(hash(rest)) if rest and (short_ones_too or _is_long(rest)) else None
            if source and (short_ones_too or source < 0):
                return source
        return None


def _lines(text: str) -> Iterator[str]:
    return (found[0] for found in _LINE.finditer(text))


def _is_long(line: str) -> bool:
    return len(line) >= SENTENCE_BYTES or (not line.isascii() and 3 * len(line) >= SENTENCE_BYTES)
