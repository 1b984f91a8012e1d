"""What the policy and the pins say about MCP traffic that is no call of its own. It can only refuse.

A server is open to an agent while some call to it could run, at once or on approval. Otherwise it is closed,
and nothing passes in either direction. Open streams ask this several times a second, so it raises no alert.
"""

from collections.abc import Callable

from gateway.call import Call
from gateway.pipeline.pinning import covers, paused
from gateway.policy import Decision, Policy, Verdict, decide
from gateway.policy.servers import possible_calls
from gateway.refusal import Code, Refusal
from gateway.state.pins import Pin, Pins

_MOST_CACHED = 1000


class Access:
    def __init__(self, server: str, policy: Callable[[], Policy], pins: Pins) -> None:
        self._server = server
        self._policy = policy
        self._pins = pins
        self._cached_for: Policy | None = None
        self._possible: dict[tuple[str, str], list[tuple[Call, Decision]]] = {}

    def closed(self, agent: str, conversation: str) -> Refusal | None:
        """Why this agent has no use of the server now, if it has none."""
        policy, pins, pin = self._policy(), self._pins.standing(), None
        for call, decision in self._possible_calls(policy, agent, conversation):
            if (pin := _covering(pins, call, decision, policy)) is None:
                return None
        if pin:
            return _pinned(pin)
        decision = decide(Call(f"{self._server}.*", "mcp", agent, conversation, "tools/call"), policy)
        is_unmentioned = decision == policy.unmatched
        detail = "The policy permits no use of this server." if is_unmentioned else decision.reason
        return Refusal(Code.DENIED, detail, rules=decision.rules)

    def refuse_if_closed(self, agent: str, conversation: str) -> None:
        if refusal := self.closed(agent, conversation):
            raise refusal

    def verdict(self, call: Call) -> Verdict:
        """The policy's verdict on a call, or DENY while a pin covers it."""
        decision = decide(call, policy := self._policy())
        return Verdict.DENY if _covering(self._pins.standing(), call, decision, policy) else decision.verdict

    def _possible_calls(self, policy: Policy, agent: str, conversation: str) -> list[tuple[Call, Decision]]:
        if policy is not self._cached_for or len(self._possible) > _MOST_CACHED:
            self._cached_for, self._possible = policy, {}
        if (key := (agent, conversation)) not in self._possible:
            self._possible[key] = possible_calls(policy, self._server, agent, conversation)
        return self._possible[key]


def _covering(pins: list[Pin], call: Call, decision: Decision, policy: Policy) -> Pin | None:
    return next((pin for pin in pins if covers(pin, call, decision, policy)), None)


def _pinned(pin: Pin) -> Refusal:
    detail = f"The operator has paused {paused(pin)}. Carry on with other work."
    return Refusal(Code.PINNED, detail, until=pin.until and pin.until.isoformat())
