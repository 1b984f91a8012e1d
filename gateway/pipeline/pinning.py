"""Applying the operator's pins to a call that the policy would let run, or would ask about.

- A pin can only refuse. It is looked at afresh before an approval is spent and before a call is sent.
- A call whose effect is unknown could be of any class, so every pin on its tool covers it.
- An exception is covered like any outbound call, unless the pin names it under `keep`.
"""

from datetime import UTC

from gateway.base.call import Call
from gateway.base.refusal import Code, Refusal
from gateway.base.tool_names import is_part_of
from gateway.pipeline.approval_waits import summary
from gateway.policy import Decision, Policy, Verdict
from gateway.policy.schema import CLASSES_THAT_RUN
from gateway.state.alerts.raising import Alerts
from gateway.state.pins import Pin, Pins

_MERGE_SECONDS = 24 * 3600  # An operator who pins an agent for the night wants one alert at most.


class Pinning:
    def __init__(self, pins: Pins, alerts: Alerts) -> None:
        self._pins = pins
        self._alerts = alerts

    def covering(self, call: Call, decision: Decision, policy: Policy) -> list[Pin]:
        return [pin for pin in self._pins.standing() if covers(pin, call, decision, policy)]

    def refuse_if_pinned(self, call: Call, decision: Decision, policy: Policy) -> None:
        if not (pins := self.covering(call, decision, policy)):
            return
        # The agent is told of the one that ends last, since the call cannot run before then.
        pin = max(pins, key=lambda pin: (pin.until is None, pin.until or pin.created_at))
        text = f"{call.agent} tried a call that {pin.id} has paused: {summary(call, decision)}"
        self._alerts.report("pin_refused", text, call.agent, about=pin.id, merge_for=_MERGE_SECONDS)
        detail = f"The operator has paused {paused(pin)}. This call did not run; carry on with other work."
        raise Refusal(Code.PINNED, detail, until=pin.until and pin.until.isoformat())


def covers(pin: Pin, call: Call, decision: Decision, policy: Policy) -> bool:
    if pin.agent not in (None, call.agent) or (pin.tool and not is_part_of(call.tool, pin.tool)):
        return False
    classes = set(decision.classes)
    if decision.verdict is not Verdict.ALLOW:
        # A call that is not allowed, yet has no guarded class, matches no entry. Its effect is unknown too.
        if "opaque" in classes or classes.issubset(CLASSES_THAT_RUN):
            return True
    elif (used := policy.exceptions.intersection(decision.rules)) and used.issubset(pin.keep):
        classes.discard("outbound")
    return bool(classes.intersection(pin.classes) if pin.classes else classes)


def paused(pin: Pin) -> str:
    """Such as "outbound calls to mail until 2026-03-01 22:00 UTC"."""
    calls = f"{', '.join(pin.classes) or 'all'} calls" + (f" to {pin.tool}" if pin.tool else "")
    end = f"{pin.until.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if pin.until else "further notice"
    return f"{calls} until {end}"
