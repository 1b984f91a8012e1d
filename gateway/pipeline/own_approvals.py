"""What an agent may see of its own approvals, by whichever door it asks. Nothing here changes one."""

from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from gateway.base.web.problem import Problem
from gateway.pipeline.repeats import account
from gateway.state.approvals import Approvals, state_of
from gateway.state.database import StateThread
from gateway.state.tables import ApprovalState, NotFound, StoredCall


class ApprovalStatus(NamedTuple):
    id: str
    state: ApprovalState
    note: str | None
    expires_at: datetime
    outcome: dict[str, Any] | None
    result: str | None  # How a call that the gateway has sent ended, in words for the model.


class OwnApprovals:
    def __init__(self, approvals: Approvals, state: StateThread) -> None:
        self._approvals = approvals
        self._state = state

    async def status(self, agent: str, approval_id: str) -> ApprovalStatus:
        """Another agent's approval is answered like one that does not exist."""
        with suppress(NotFound):
            approval = await self._state.run(self._approvals.get, approval_id)
            if approval.agent == agent:
                has_ended = approval.run_by and approval.outcome
                result = await self._state.run(account, self._state.database, approval) if has_ended else None
                state, outcome = state_of(approval), approval.outcome
                return ApprovalStatus(approval.id, state, approval.note, approval.expires_at, outcome, result)
        raise Problem(404, "not_found", "You have no approval with this id.")

    async def stored_call(self, agent: str, approval_id: str) -> StoredCall | None:
        """Returns None once the call is no longer kept."""
        own = await self.status(agent, approval_id)
        return await self._state.run(self._approvals.stored_call, own.id)
