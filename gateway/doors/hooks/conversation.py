"""Piecing together what a harness reports across several hooks: the agent's messages, and a compaction."""

import re
import time
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from gateway.base.call import Conversation
from gateway.diagnosis.compaction.regrounding import News, Regrounding, Reporter
from gateway.diagnosis.compaction.timing import PutOff, Usage
from gateway.diagnosis.screening.texts import Texts

_LONGEST_UNRECORDED = 256 * 1024
_OVERHEAD = 64  # Each piece counts for this much more, so that very many short ones are bounded too.
_MOST_WAITING = 64
_WAITS_SECONDS = 60
_USAGE = re.compile(r"tokens=([1-9]\d{0,11}), age=(\d{1,12})")  # our hook program reads it off the transcript


@dataclass
class Speaker:
    """Collects the agent's text. A harness may report a message line by line, and again at the turn's end.

    Both public methods return the whole messages that are ready to be recorded, each of them once.
    """

    pieces: dict[tuple[str, int], str] = field(default_factory=dict)
    # The hash of the last message, and whether it came in pieces, until it has come the other way too.
    awaiting_copy: tuple[int, bool] | None = None

    def piece(self, message: str, index: int, text: str, *, final: bool) -> list[str]:
        self.pieces[message, index] = text
        too_long = sum(len(each) + _OVERHEAD for each in self.pieces.values()) > _LONGEST_UNRECORDED
        return self._flush() if final or too_long else []

    def last_words(self, text: str) -> list[str]:
        return self._flush() + ([text] if self._is_new(text, in_pieces=False) else [])

    def _flush(self) -> list[str]:
        messages: dict[str, list[str]] = {message: [] for message, _ in self.pieces}
        for (message, _), text in sorted(self.pieces.items(), key=lambda piece: piece[0][1]):
            messages[message].append(text)
        self.pieces = {}
        whole = map("".join, messages.values())
        return [text for text in whole if self._is_new(text, in_pieces=True)]

    def _is_new(self, text: str, *, in_pieces: bool) -> bool:
        if not text.strip():
            return False
        is_copy = self.awaiting_copy == (hash(text.strip()), not in_pieces)
        self.awaiting_copy = None if is_copy else (hash(text.strip()), in_pieces)
        return not is_copy


class _Summary(NamedTuple):
    agent: str
    session: str
    text: str
    time: float


class Compacting:
    """Follows a compaction through the hooks that tell of it.

    The summary may come first, as the last words of a subagent with no type. The session then starts anew,
    and that answer can carry the brief. The last event repeats the summary, too late for the brief.
    """

    def __init__(self, regrounding: Regrounding, texts: Texts, put_off: PutOff) -> None:
        self._put_off = put_off
        self._regrounding = regrounding
        self._texts = texts
        self._summaries: deque[_Summary] = deque(maxlen=_MOST_WAITING)

    def is_put_off(self, within: Conversation, trigger: object, usage: str) -> bool:
        """A person's own `/compact` is never put off."""
        known = _USAGE.fullmatch(usage)
        return trigger == "auto" and self._put_off.blocks(
            within, known and Usage(int(known[1]), int(known[2]))
        )

    def summariser_ended(self, within: Conversation, summary: str) -> None:
        """This is not yet a compaction, which may still fail."""
        self._summaries.append(_Summary(within.agent, within.session, summary, time.monotonic()))

    async def session_started(self, within: Conversation) -> None:
        """Nothing says whose a summary is, so of two that wait, neither is taken. The last event tells."""
        since = time.monotonic() - _WAITS_SECONDS
        waiting = [each.text for each in self._of(within) if each.time > since]
        tagged = [text for text in waiting if "<summary>" in text] or waiting
        await self.compacted(within, tagged[0] if len(tagged) == 1 else None, Reporter.SESSION_START)

    async def compacted(self, within: Conversation, summary: str | None, by: Reporter) -> None:
        for each in self._of(within):
            if summary and each.text.strip() == summary.strip():
                self._summaries.remove(each)
        self._put_off.compacted(within)
        news = await self._regrounding.compacted(within, summary, by)
        if news is News.COMPACTION:
            await self._texts.compaction(within, summary)
        elif news is News.SUMMARY:
            await self._texts.late_summary(within, summary)

    def _of(self, within: Conversation) -> list[_Summary]:
        return [each for each in self._summaries if each[:2] == (within.agent, within.session)]
