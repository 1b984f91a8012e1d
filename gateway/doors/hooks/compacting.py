"""A compaction as hooks tell of it.

Claude Code's summary comes first, as the last words of a subagent with no type. SessionStart follows, whose
answer can carry the brief. PostCompact repeats the summary, too late for that.
"""

import re
import time
from collections import deque
from typing import NamedTuple

from gateway.base.call import Conversation
from gateway.diagnosis.compaction.regrounding import News, Regrounding, Reporter
from gateway.diagnosis.compaction.timing import REASON, PutOff, Usage
from gateway.diagnosis.screening.texts import Texts
from gateway.harnesses.harness import Answer

_MOST_WAITING = 64
_WAITS_SECONDS = 60
_USAGE = re.compile(r"tokens=([1-9]\d{0,11}), age=(\d{1,12})")  # our hook program reads it off the transcript


class _Written(NamedTuple):
    agent: str
    session: str
    text: str
    time: float


class Compacting:
    def __init__(self, regrounding: Regrounding, texts: Texts, put_off: PutOff) -> None:
        self._put_off = put_off
        self._regrounding = regrounding
        self._texts = texts
        self._written: deque[_Written] = deque(maxlen=_MOST_WAITING)

    def about_to(self, within: Conversation, trigger: object, usage: str) -> Answer:
        """A person's own `/compact` is never put off."""
        known = _USAGE.fullmatch(usage)
        if trigger == "auto" and self._put_off.blocks(within, known and Usage(int(known[1]), int(known[2]))):
            return {"decision": "block", "reason": REASON}
        return {}

    def summariser_ended(self, within: Conversation, summary: str) -> None:
        """No compaction yet: it may still fail."""
        self._written.append(_Written(within.agent, within.session, summary, time.monotonic()))

    async def session_started(self, within: Conversation) -> None:
        """Nothing says whose a summary is, so of two that wait, neither is taken. PostCompact will tell."""
        since = time.monotonic() - _WAITS_SECONDS
        waiting = [each.text for each in self._of(within) if each.time > since]
        tagged = [text for text in waiting if "<summary>" in text] or waiting
        await self._report(within, tagged[0] if len(tagged) == 1 else None, Reporter.SESSION_START)

    async def ended(self, within: Conversation, summary: str | None) -> None:
        await self._report(within, summary, Reporter.POST_COMPACT)

    def _of(self, within: Conversation) -> list[_Written]:
        return [each for each in self._written if each[:2] == (within.agent, within.session)]

    async def _report(self, within: Conversation, summary: str | None, by: Reporter) -> None:
        for each in self._of(within):
            if summary and each.text.strip() == summary.strip():
                self._written.remove(each)
        self._put_off.compacted(within)
        news = await self._regrounding.compacted(within, summary, by)
        if news is News.COMPACTION:
            await self._texts.compaction(within, summary)
        elif news is News.SUMMARY:
            await self._texts.late_summary(within, summary)
