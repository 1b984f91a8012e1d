"""Telling the agent's own words apart when they come back to it.

A hit is an echo if the span around it first appeared in the agent's own text. A span is a stretch too long
to recur by chance, or the hit's whole line if the agent passed that line to a tool. A line that is short, or
has gained a label, must be the whole of a note that the agent passed to a tool. So a word that both the agent
and a real source use is no echo, and neither is anything that a real source said first.

Lengths are in UTF-8 bytes, which weighs a Japanese character as three letters.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, islice

from gateway.base.folding import fold, folded_sizes
from gateway.base.loose_json import looks_like_json
from gateway.base.origin import OWN, Origin
from gateway.diagnosis.matching import SENTENCE_BYTES, is_sentence, stretches
from gateway.diagnosis.provenance.history.notes import readings
from gateway.diagnosis.provenance.history.search import Passage
from gateway.harnesses.registry import QUESTION_TOOLS

# A messenger's sender is proven by its channel, so `operator` and `external` are never derived away.
CAN_ECHO = frozenset({Origin.TOOL, Origin.HARNESS, Origin.UNVERIFIED, Origin.TERMINAL})
READ_BACK = frozenset({Origin.TOOL, Origin.HARNESS})  # These are how an agent's files come back to it.

_STRETCH = 48
_AROUND = 2 * _STRETCH
_MOST_HITS = 100  # in one text
_MOST_LINES = 20_000  # The rest of a text counts as one line.
# What a tool puts in front of a line that it shows: its number, its file, a diff's sign.
_MARGIN = re.compile(r"\s*(?:[\w./~-]*[./]\w+:)?(?:\d+[:\t→|-])?[\s+>-]*")
_QUOTES = re.compile(r"""[\n"]|\\n|(?<!\w)'|'(?!\w)""")


class _Earlier:
    """The text around each hit so far in one agent's history. Only there can an echoed span be."""

    def __init__(self, phrase: str) -> None:
        self._phrase = phrase
        self._notes: set[str] = set()
        self._unread: list[Passage] = []  # Their notes are taken out only if a hit comes close to one.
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
            self._unread.append(passage)

    def is_note(self, line: str, *, may_be_short: bool) -> bool:
        """Whether the line, without its labels, is a whole note that the agent has passed to a tool."""
        for note in readings(line):
            # A bare number or sign recurs by chance, as an argument and as a value.
            is_telling = is_sentence(note) or (may_be_short and any(map(str.isalpha, note)))
            if is_telling and self._phrase in note and self.is_own(note.encode(), sent=True):
                self._read_notes()
                if note in self._notes:
                    return True
        return False

    def _read_notes(self) -> None:
        while self._unread:
            text = self._unread.pop().text
            lines = text.split("\n", _MOST_LINES)
            quoted = _QUOTES.split(text, _MOST_LINES)  # A command or JSON has the note in quotation marks.
            for line in islice((each for each in lines + quoted if self._phrase in fold(each)), _MOST_HITS):
                self._notes |= readings(line)

    def is_own(self, span: bytes, *, sent: bool) -> bool:
        if sent and span not in self._sent:
            return False
        return (offset := self._all.find(span)) >= 0 and self._own[bisect_right(self._ends, offset)]


def mark_echoes(passages: Sequence[Passage], phrase: str) -> None:
    """`passages` hold the folded `phrase`, and are in time order."""
    needle = re.compile(re.escape(phrase.encode()))
    agents = {passage.agent for passage in passages if passage.origin in OWN}
    histories: dict[str | None, _Earlier] = defaultdict(lambda: _Earlier(phrase))
    for passage in passages:
        readers = agents if passage.agent is None else agents & {passage.agent}
        if not readers:
            continue
        text = passage.folded.encode()
        hits = [hit.span() for hit in islice(needle.finditer(text), _MOST_HITS)]
        if passage.origin in CAN_ECHO and passage.agent in agents:
            passage.echo = _is_echo(passage, text, hits, histories[passage.agent])
        surroundings = b"".join(text[max(0, start - _AROUND) : end + _AROUND] + b"\0" for start, end in hits)
        for agent in readers:
            histories[agent].add(passage, surroundings)


def _is_echo(passage: Passage, text: bytes, hits: list[tuple[int, int]], earlier: _Earlier) -> bool:
    # The agent can send itself a prompt only through a tool. Otherwise it is a person quoting it.
    typed = passage.origin in (Origin.TERMINAL, Origin.UNVERIFIED)
    lines = cache(lambda: _lines(passage.text))
    ends = cache(lambda: [*accumulate(folded_sizes(lines()))])  # of each line, in the folded text

    def is_own(start: int, end: int) -> bool:
        if any(earlier.is_own(span, sent=typed) for span in stretches(text, start, end, _STRETCH)):
            return True
        if not earlier.is_own(text[start:end], sent=False) and not any(
            earlier.is_own(span, sent=True) for span in stretches(text, start, end, SENTENCE_BYTES)
        ):
            return False  # no line can be, so the text need not be split
        last = len(lines()) - 1
        line = lines()[number := min(bisect_right(ends(), start), last)]
        left = min(start, (ends()[number - 1] if number else 0) + len(fold(_margin(line)).encode()))
        right = ends()[min(bisect_left(ends(), end), last)]
        if right - left >= SENTENCE_BYTES and earlier.is_own(text[left:right], sent=True):
            return True
        return earlier.is_note(line, may_be_short=passage.origin in READ_BACK)

    return all(is_own(start, end) for start, end in hits)


def _lines(text: str) -> list[str]:
    return re.split('[\n"]' if looks_like_json(text) else "\n", text, maxsplit=_MOST_LINES)


def _margin(line: str) -> str:
    return found[0] if (found := _MARGIN.match(line[:200])) else ""
