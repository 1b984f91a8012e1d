"""Recognising a compaction by its structure, for a loop that does not mark its summaries.

There are two signs. The model was asked to summarise a conversation, and its answer comes back without the
question. Or a history has become shorter, and has gained a text that calls itself a summary. A history that
only drops its oldest turns has no summary to doubt, and is no compaction.
"""

import re
from collections import deque
from dataclasses import dataclass

from gateway.diagnosis.compaction.briefing import LONGEST_SUMMARY
from gateway.diagnosis.compaction.claims import core_of
from gateway.diagnosis.conversations.memory import Request
from gateway.diagnosis.matching import is_sentence
from gateway.harnesses.model_requests import Kind

_CUE = re.compile(r"(?i)summar|compact|condens|\brecap|hand-?off|要約|まとめ|摘要|总结|總結|요약")
_ENDS = 1000  # A request for a summary says so within this many characters of its start or its end.
_HEADING = 200
_IDENTIFYING = 200
_SHORTEST = 60
_MOST_KEPT = 8


@dataclass(eq=False)
class Answer:
    """What the model wrote when it was asked for a summary."""

    question: int
    text: str
    start: str
    is_on_record: bool


def is_asked_for(request: Request) -> bool:
    """An agent's standing instructions speak of many things, so they count only in a request of its own."""
    texts = request.last_prompt[:_ENDS], request.last_prompt[-_ENDS:], request.instructions[:_HEADING]
    return any(map(_CUE.search, texts[:2] if request.has_replies else texts))


def is_put_in(request: Request, new_text: str) -> bool:
    """Whether a text that has turned up in a history's past, or in its instructions, is a summary."""
    return request.has_shrunk and len(new_text) >= _SHORTEST and _CUE.search(new_text[:_HEADING]) is not None


class Summaries:
    def __init__(self) -> None:
        self._answers: deque[Answer] = deque(maxlen=_MOST_KEPT)

    def written(self, request: Request, text: str, *, is_on_record: bool) -> None:
        if is_sentence(start := _start_of(text)):
            self._answers.append(
                Answer(hash(request.last_prompt), text[:LONGEST_SUMMARY], start, is_on_record)
            )

    def recorded(self, text: str) -> None:
        for answer in list(self._answers):
            answer.is_on_record |= answer.start == _start_of(text)

    def come_back(self, request: Request) -> Answer | None:
        """The answer that this request brings back in place of the conversation."""
        texts = [part.text for part in request.read if part.kind not in (Kind.RESULT, Kind.CALL)]
        for answer in reversed(self._answers):
            if any(answer.start in text for text in texts):
                self._answers.remove(answer)
                return None if answer.question in map(hash, texts) else answer
        return None


def _start_of(summary: str) -> str:
    return core_of(summary)[:_IDENTIFYING]
