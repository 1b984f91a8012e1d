"""What the pipeline asks of `diagnosis`, which sits above it.

These protocols can refuse a call or withhold a result. None has an answer that would let a call run.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from gateway.base.call import Call
from gateway.base.web.disconnect import Caller
from gateway.log.records import HoldMark
from gateway.policy import Decision, Policy
from gateway.state.tables import Source

_STUBS = {
    Source.PROMPT: "This prompt is with the operator for review ({id}). It follows if they release it.",
    Source.RESULT: (
        "The call ran. Its result is with the operator for review ({id}), "
        "and will follow if they release it. Carry on with other work."
    ),
    Source.REPORT: "The operator has this now ({id}). It needs no reply; carry on with other work.",
}


@dataclass(frozen=True, slots=True)
class Held:
    """A suspect text that is with the operator."""

    id: str
    source: Source
    seen: bool

    @property
    def facts(self) -> HoldMark:
        """Fields for its record. A text that the agent saw stays in its history, or would seem invented."""
        return {"suspect": self.id} if self.seen else {"hold": self.id}

    @property
    def stub(self) -> str:
        return f"Anchorgate: {_STUBS[self.source].format(id=self.id)}"


class Suspicion(Protocol):
    @property
    def because(self) -> str: ...


class Screening(Protocol):
    """Looks at what is on its way to the agent."""

    async def findings(self, text: str, carrier: Literal["result"]) -> Sequence[Suspicion]: ...

    async def result(self, call: Call, call_id: str | None, text: str, *, seen: bool = False) -> Held | None:
        """Hold a result if it is suspect."""

    def refuse_if_for_a_held_sender(self, call: Call, decision: Decision) -> None: ...

    def let_through(self, call: Call, decision: Decision, size: int) -> None:
        """Learn what the agent sends, so that its own words are recognised if they come back as input."""


class Gate(Protocol):
    """Re-grounding, which refuses a conversation's first call after a compaction."""

    def may_refuse(self, call: Call, decision: Decision, policy: Policy) -> bool: ...

    async def refuse_if_owed(self, call: Call, subagent: str | None, caller: Caller) -> None: ...
