"""Signals that a part has stopped doing its job: the agent, its hooks, the log or the gateway."""

from collections.abc import Iterator
from itertools import takewhile

from gateway.diagnosis.watch.detectors.base import Count, Detector, Episode, Seen
from gateway.diagnosis.watch.window import (
    At,
    Input,
    Ungated,
    Window,
)
from gateway.state.settings import Period

UNWATCHED = "No replica is being watched"


class UnansweredOperator(Detector):
    """A message of the operator's has waited too long, and enough unanswered ones came before it."""

    name, tier = "unanswered_operator", 2
    reads, episode, watches_the_clock = (), Episode.JOINS, True
    advice = "Check that the agent is running, and that the messenger reaches it."

    messages: Count = 3
    waiting: Period = 5 * 60

    def see_time_pass(self, window: Window, since: float, until: float) -> Iterator[tuple[At, Seen]]:
        if len(window.talk) < self.messages:
            return
        latest = takewhile(lambda each: isinstance(each, Input) or each.tool_syntax, reversed(window.talk))
        waiting = [
            each for each in latest if isinstance(each, Input) and each.is_personal and each.awaits_answer
        ]
        for number, message in enumerate(reversed(waiting), 1):
            due = message.at.time and message.at.time + self.waiting
            if number >= self.messages and due and since < due <= until:
                what = f"{number} of the operator's messages have no answer"
                yield At(due, message.at.place), Seen(what, since=waiting[-1].at)


class UngatedCall(Detector):
    name, tier = "ungated_call", 2
    reads = (Ungated,)
    advice = "Run `anchorgate doctor`. Until it passes, the policy does not bind this agent."

    def see(self, window: Window, call: Ungated) -> Seen | None:
        return Seen("a call ran without passing the gateway", call.call)


class LogDamaged(Detector):
    """The log fails verification. No window shows that, so the live watchdog checks and raises it."""

    name, tier = "log_damaged", 2
    reads, lasts_until_mended = (), True
    advice = "Copy the log and archive folders as they are, then run `anchorgate log verify`."

    every: Period = 3600  # This is the longest time between two checks of the whole log.


class GatewayDown(Detector):
    """A gateway, or the replicas' database, does not answer. The live watchdog checks and raises it."""

    name, tier = "gateway_down", 2
    reads, lasts_until_mended = (), True
    advice = "Calls through it are refused meanwhile. Start `anchorgate serve` again."

    after: Period = 15

    @classmethod
    def advice_on(cls, what: str) -> str:
        if what.startswith(UNWATCHED):
            return "Replicas that have lost it too refuse calls. All go on by themselves once it is back."
        return cls.advice
