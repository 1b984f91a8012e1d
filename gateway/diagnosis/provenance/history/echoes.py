"""Telling the agent's own words apart when they come back to it.

A hit is an echo if the span around it first appeared in the agent's own text. A span is a stretch too long
to recur by chance, or the hit's whole line if the agent passed that line to a tool. So a word that both the
agent and a real source use is no echo, and neither is anything that a real source said first.

Lengths are in UTF-8 bytes, which weighs a Japanese character as three letters.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, islice

from gateway.base.folding import fold
from gateway.base.loose_json import looks_like_json
from gateway.base.origin import OWN, Origin
from gateway.diagnosis.matching import SENTENCE_BYTES, stretches
from gateway.diagnosis.provenance.history.search import Passage
from gateway.harnesses.registry import QUESTION_TOOLS

# A messenger's sender is proven by its channel, so `operator` and `external` are never derived away.
CAN_ECHO = frozenset({Origin.TOOL, Origin.HARNESS, Origin.UNVERIFIED, Origin.TERMINAL})

_STRETCH = 48
_AROUND = 2 * _STRETCH
_MOST_HITS = 100  # in one text
_MOST_LINES = 20_000  # The rest of a text counts as one line.
# What a tool puts in front of a line that it shows: its number, its file, a diff's sign.
_MARGIN = re.compile(r"\s*(?:[\w./~-]*[./]\w+:)?(?:\d+[:\t→|-])?[\s+>-]*")


class _Earlier:
    """The text around each hit so far in one agent's history. Only there can an echoed span be."""

    def __init__(self) -> None:
        self._all = bytearray()
        self._sent = bytearray()
        self._ends: list[int] = []
        self._own: list[bool] = []

    def add(self, passage: Passage, surroundings: bytes) -> None:
        self._all += surroundings
        self._ends.append(len(self._all))
        self._own.append(passage.origin in OWN)
        # A person who picks one of the agent's suggested answers has really given that answer.
        to_a_tool = passage.role == "call" and passage.tool not in QUESTION_TOOLS
        if to_a_tool or (passage.subagent and passage.origin == Origin.AGENT):
            self._sent += surroundings

    def is_own(self, span: bytes, *, sent: bool) -> bool:
        if sent and span not in self._sent:
            return False
        return (offset := self._all.find(span)) >= 0 and self._own[bisect_right(self._ends, offset)]


def mark_echoes(passages: Sequence[Passage], phrase: str) -> None:
    """`passages` hold the folded `phrase`, and are in time order."""
    needle = phrase.encode()
    agents = {passage.agent for passage in passages if passage.origin in OWN}
    histories: dict[str | None, _Earlier] = defaultdict(_Earlier)
    for passage in passages:
        readers = agents if passage.agent is None else agents & {passage.agent}
        text = passage.folded.encode()
        hits = [hit.span() for hit in islice(re.finditer(re.escape(needle), text), _MOST_HITS)]
        if passage.origin in CAN_ECHO and passage.agent in agents:
            passage.echo = _is_echo(passage, text, hits, histories[passage.agent])
        surroundings = b"".join(text[max(0, start - _AROUND) : end + _AROUND] + b"\0" for start, end in hits)
        for agent in readers:
            histories[agent].add(passage, surroundings)


def _is_echo(passage: Passage, text: bytes, hits: list[tuple[int, int]], earlier: _Earlier) -> bool:
    # The agent can send itself a prompt only through a tool. Otherwise it is a person quoting it.
    typed = passage.origin in (Origin.TERMINAL, Origin.UNVERIFIED)
    lines = cache(lambda: _lines(passage.text))

    def is_own(start: int, end: int) -> bool:
        if any(earlier.is_own(span, sent=typed) for span in stretches(text, start, end, _STRETCH)):
            return True
        if not earlier.is_own(text[start:end], sent=False) and not any(
            earlier.is_own(span, sent=True) for span in stretches(text, start, end, SENTENCE_BYTES)
        ):
            return False  # no line can be, so the text need not be split
        bounds = lines()
        left = min(start, bounds[min((bisect_right(bounds, start) - 1) | 1, len(bounds) - 1)])
        right = bounds[min((bisect_left(bounds, end) + 1) // 2 * 2, len(bounds) - 1)]
        return right - left >= SENTENCE_BYTES and earlier.is_own(text[left:right], sent=True)

    return all(is_own(start, end) for start, end in hits)


def _lines(text: str) -> list[int]:
    """Offsets in the folded text: where each line begins, then where its margin ends; last, the end."""
    lengths = []
    for line in re.split('[\n"]' if looks_like_json(text) else "\n", text, maxsplit=_MOST_LINES):
        margin = found.end() if (found := _MARGIN.match(line[:200])) else 0
        lengths += [len(fold(line[:margin]).encode()), len(fold(line[margin:]).encode())]
    return [0, *accumulate(lengths)]
