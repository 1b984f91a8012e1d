"""Running one task under one way of compacting, and adding such trials up.

Every trial counts towards accuracy, however it ended, and every request counts towards cost.
"""

import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

from gateway.cli.common import fail, warn
from gateway.cli.evaluation.endpoint import Endpoint, EndpointError, Overflow, Unreachable
from gateway.cli.evaluation.tasks import Task, TaskFile
from gateway.client.conversation import History
from gateway.client.link import run_blocking
from gateway.client.messages import (
    Result,
    Turn,
    Usage,
    estimate,
    read_reply,
    read_turn,
    read_usage,
)
from gateway.client.rubric import Rubric
from gateway.client.scheduler import Scheduler, Timing

Mode = Literal["none", "fixed", "self"]
Ending = Literal["right", "wrong", "overflow", "out_of_rounds", "error"]

_NO_RESULT = "Error: nothing was found for this call."


@dataclass(frozen=True)
class Setup:
    content: TaskFile
    endpoint: Endpoint
    rubric: Rubric
    timing: Timing
    interval: int
    max_rounds: int


@dataclass
class Trial:
    setup: Setup
    task: Task
    mode: Mode
    ending: Ending = "out_of_rounds"
    said: str = ""  # the last reply, or the error
    spent: list[tuple[str, Usage]] = field(default_factory=list)  # for each request, its purpose
    estimated: bool = False
    compactions: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    unreachable: bool = False

    def __post_init__(self) -> None:
        # Without a first line of its own, a later trial would be served from an earlier one's cache.
        self._system = f"Run {secrets.token_hex(4)}.\n{self.setup.content.system}".strip()
        self._scheduler = Scheduler(self.setup.rubric, self.setup.timing, self._ask)

    def play(self) -> "Trial":
        try:
            run_blocking(self._converse())
        except EndpointError as error:
            self.ending, self.said = "overflow" if isinstance(error, Overflow) else "error", str(error)
            self.unreachable = isinstance(error, Unreachable)
        return self

    async def _converse(self) -> None:
        prompts, usage = list(self.task.prompt), None
        messages: list[Any] = [{"role": "user", "content": prompts.pop(0)}]
        for _ in range(self.setup.max_rounds):
            messages = await self._compacted(messages, usage)
            response = await self._ask("work", messages)
            reply, usage = read_reply(response), response.get("usage")
            self.said, turn = reply.words, reply.turn
            # Neither vendor takes an empty reply back.
            is_empty = not (turn.text.strip() or turn.calls)
            messages.append({"role": "assistant", "content": "…"} if is_empty else turn.message)
            if turn.calls:
                messages += self.setup.endpoint.answering(self._results(turn))
            elif reply.cut_off:  # so a long derivation has rounds, too
                messages.append({"role": "user", "content": "Continue."})
            elif prompts:
                messages.append({"role": "user", "content": prompts.pop(0)})
            else:
                self.ending = "right" if self.task.is_right(reply.words) else "wrong"
                return

    async def _compacted(self, messages: list[Any], usage: Any) -> list[Any]:
        """The two ways of compacting differ in their moment alone."""
        is_due = self.mode == "fixed" and History(messages).tokens(usage) >= self.setup.interval
        if self.mode != "self" and not is_due:
            return messages
        messages = await self._scheduler.step(messages, usage, force=is_due)
        last = self._scheduler.last
        if isinstance(last.error, EndpointError) and not isinstance(last.error, Overflow):
            raise last.error  # carrying on would pass for a model that chose not to compact
        self.compactions += last.compacted
        self.reasons[last.reason if last.error else last.reason.partition(":")[0]] += 1
        return messages

    def _results(self, turn: Turn) -> list[Result]:
        found = [(call.id, self.setup.content.result(self.task, *call[1:])) for call in turn.calls]
        return [Result(call_id, text or _NO_RESULT, text is None) for call_id, text in found]

    async def _ask(self, purpose: str, messages: list[Any]) -> Any:
        response = self.setup.endpoint.ask(self._system, self.setup.content.tools, messages)
        try:
            reply, usage = read_reply(response), read_usage(response.get("usage"))
        except (ValueError, TypeError, LookupError) as error:
            raise EndpointError(f"The endpoint's answer cannot be read: {error}") from None
        if usage is None:
            sent = estimate(self._system) + sum(read_turn(message).tokens for message in messages)
            usage, self.estimated = Usage(input=sent, output=reply.turn.tokens), True
        self.spent.append((purpose, usage))
        # The model's real window may be larger than the one under test. These tokens are paid for anyway.
        if sum(usage) > (window := self.setup.timing.window):
            raise Overflow(f"{sum(usage)} tokens do not fit a context window of {window}.")
        return response


def play_all(setup: Setup, repeat: int) -> list[Trial]:
    """Run the trials. If the endpoint goes out of reach, return those that have been paid for."""
    trials: list[Trial] = []
    for task in setup.content.tasks * repeat:
        for mode in ("none", "fixed", "self"):
            trials.append(trial := Trial(setup, task, mode).play())
            if trial.ending == "error" and not any(each.spent for each in trials):
                fail(trial.said)
            warn(f"{task.id}, {mode}: {trial.ending}")
            if trial.unreachable:
                return trials
    return trials


class Prices(NamedTuple):
    """Of a million tokens of each kind in `Usage`."""

    input: float
    cached: float
    cache_written: float
    output: float


def report(trials: Sequence[Trial], prices: Prices | None) -> dict[str, Any]:
    modes = {}
    for mode in dict.fromkeys(trial.mode for trial in trials):
        own = [trial for trial in trials if trial.mode == mode]
        endings = Counter(trial.ending for trial in own)
        modes[mode] = {
            "trials": len(own),
            "accuracy": endings["right"] / len(own),
            "endings": {ending: endings[ending] for ending in get_args(Ending)},
            **_spending(own, prices),
            "reasons": dict(sum((trial.reasons for trial in own), Counter()).most_common()),
        }
    listed = [
        {"task": each.task.id, "mode": each.mode, "ending": each.ending, "said": each.said}
        | _spending([each], prices)
        for each in trials
    ]
    return {"modes": modes, "trials": listed}


def _spending(trials: Sequence[Trial], prices: Prices | None) -> dict[str, Any]:
    spent = [each for trial in trials for each in trial.spent]
    total = Usage(*map(sum, zip(*(usage for _, usage in spent), strict=True)))
    by_purpose = {
        purpose: [sum(usage) for why, usage in spent if why == purpose]
        for purpose in ("work", "probe", "summary")
    }
    return {
        "compactions": sum(trial.compactions for trial in trials),
        "requests": {purpose: len(sizes) for purpose, sizes in by_purpose.items()},
        "tokens": {"total": sum(total), **total._asdict()},
        "tokens_for": {purpose: sum(sizes) for purpose, sizes in by_purpose.items()},
        "estimated": any(trial.estimated for trial in trials),
        "cost": sum(n * price for n, price in zip(total, prices, strict=True)) / 1e6 if prices else None,
    }
