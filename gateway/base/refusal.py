"""Why a call did not run, or may not have finished. Each door says it in its own protocol's shape.

A refusal's text reaches the agent, so it is calm and short, and never says how to lift the refusal.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any


class Code(StrEnum):
    DENIED = "denied"
    REJECTED = "rejected"
    INPUT_HELD = "input_held"
    PINNED = "pinned"
    TOOL_CHANGED = "tool_changed"
    LIMIT_REACHED = "limit_reached"
    OVER_BUDGET = "over_budget"
    TOO_MANY_PENDING = "too_many_pending"
    APPROVAL_PENDING = "approval_pending"
    APPROVAL_SPENT = "approval_spent"
    APPROVAL_EXPIRED = "approval_expired"
    APPROVAL_VOID = "approval_void"
    CONTENT_REQUIRED = "content_required"
    CONTENT_UNAVAILABLE = "content_unavailable"
    REGROUND_REQUIRED = "reground_required"
    STOPPED = "stopped"
    CALLER_GONE = "caller_gone"
    OUTCOME_UNKNOWN = "outcome_unknown"
    UPSTREAM_UNREACHABLE = "upstream_unreachable"
    LOG_UNAVAILABLE = "log_unavailable"
    STATE_UNAVAILABLE = "state_unavailable"


def signed(detail: str, facts: Mapping[str, Any]) -> str:
    """For a protocol that shows the model only a text. A brief bears our name already."""
    which = f" ({facts['approval_id']})" if "approval_id" in facts else ""
    note = f" Their note: {facts['note']}" if facts.get("note") else ""
    return f"Anchorgate: {detail.removeprefix('Anchorgate: ')}{which}{note}"


class Refusal(Exception):
    """Every code but `outcome_unknown` promises that nothing was sent."""

    def __init__(self, code: Code, detail: str, **facts: Any) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.facts = facts

    @classmethod
    def outcome_unknown(cls, why: str, **facts: Any) -> "Refusal":
        detail = f"The call was sent, but {why}. It may have run; check before you repeat it."
        return cls(Code.OUTCOME_UNKNOWN, detail, **facts)
