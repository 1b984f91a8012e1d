"""A conversation, divided into what a summary may replace and what it may not.

    opening | the last handover | work | unanswered

Every cut is in front of the first reply or behind the last result, so none can part a call from its result.
No reply is kept behind a summary: Anthropic refuses a thinking block once anything before it has changed.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from gateway.base.folding import fold
from gateway.client.compacting import handover
from gateway.client.compacting.messages import (
    Call,
    Result,
    Turn,
    prompt_behind_results,
    read_turn,
    read_usage,
)

_FAILURES = 2  # of one call, in a row
_REPEATS = 3  # of one call with one result, which is a failure whatever it says


class History:
    def __init__(self, messages: Sequence[Any]) -> None:
        self.turns = turns = [read_turn(message) for message in messages]
        task = next((at for at, turn in enumerate(turns) if turn.is_prompt), -1)
        replies = [at for at, turn in enumerate(turns) if at > task and turn.role == "assistant"]
        start = replies[0] if replies else len(turns)
        resumed = start + handover.length_in(turns[start:])
        answered = max([resumed, *replies[-1:], *(at for at, turn in enumerate(turns) if turn.results)])
        end = next((at for at in range(answered, len(turns)) if turns[at].is_prompt), len(turns))
        self.opening, self.handover, self.unanswered = turns[:start], turns[start:resumed], turns[end:]
        self._answered = turns[:end]
        self.work = [turn for turn in turns[resumed:end] if turn.role != "system"]
        self.instructions = [turn for turn in turns[start:end] if turn.role == "system"]
        self.rounds = sum(turn.role == "assistant" for turn in self.work)
        if self.work and (prompt := prompt_behind_results(self.work[-1])):
            self.work[-1] = replace(self.work[-1], text="")
            self.unanswered.insert(0, prompt)

    def tokens(self, usage: Any) -> int:
        """`usage` is the last reply's. It also counts what the messages do not show, such as the tools."""
        if not (self.rounds and (counted := read_usage(usage))):
            return sum(turn.tokens for turn in self.turns)
        last = max(at for at, turn in enumerate(self.turns) if turn.role == "assistant")
        return sum(counted) + sum(turn.tokens for turn in self.turns[last + 1 :])

    def followed_by(self, question: str, *, in_turns: bool) -> list[Any]:
        """A copy that starts as the last request did, so that the endpoint's cache can serve it.

        `in_turns` puts a reply between a result and the question.
        """
        turns = list(self._answered)
        while turns[-1].role == "system":  # Anthropic lets only a reply follow one
            turns.pop()
        pause = [{"role": "assistant", "content": "I pause here."}] if in_turns else []
        between = pause if turns[-1].role == "user" else []
        return [*(turn.message for turn in turns), *between, {"role": "user", "content": question}]

    @property
    def in_flight(self) -> bool:
        waiting: set[str] = set()
        for turn in self.work:
            waiting |= {call.id for call in turn.calls}
            waiting -= {result.id for result in turn.results if result.final}
        return bool(waiting)

    @property
    def failing(self) -> bool:
        """Whether a call of the last round keeps failing."""
        calls: dict[str, Call] = {}
        outcomes: dict[tuple[str, str], list[Result]] = defaultdict(list)
        latest: list[Call] = []
        for turn in self.work:
            calls |= {call.id: call for call in turn.calls}  # some servers use an id again in a later round
            latest = turn.calls if turn.role == "assistant" else latest
            for result in turn.results:
                if result.final and result.id in calls:
                    outcomes[_likeness(calls[result.id])].append(result)
        return any(_keeps_failing(outcomes[_likeness(call)]) for call in latest)

    @cached_property
    def folded_work(self) -> str:
        return _folded(self.work)

    @cached_property
    def folded_opening(self) -> str:
        return _folded(self.opening)


def _folded(turns: Iterable[Turn]) -> str:
    return "\n".join(fold(text) for turn in turns for text in turn.texts)


def _likeness(call: Call) -> tuple[str, str]:
    return call.tool, "".join(call.arguments.split())


def _keeps_failing(results: list[Result]) -> bool:
    texts = [result.text for result in results[-_REPEATS:]]
    repeated = len(texts) == _REPEATS and len(set(texts)) == 1
    return repeated or sum(result.failed for result in results[-_FAILURES:]) == _FAILURES
