"""An agent's view of approvals, by whichever door it asks."""

from contextlib import suppress

from gateway.base.web.problem import Problem
from gateway.state.approvals import Approvals, UnknownApproval
from gateway.state.database import StateThread
from gateway.state.tables import Approval


async def own_approval(approvals: Approvals, state: StateThread, agent: str, approval_id: str) -> Approval:
    """Another agent's is answered like one that does not exist."""
    with suppress(UnknownApproval):
        approval = await state.run(approvals.get, approval_id)
        if approval.agent == agent:
            return approval
    raise Problem(404, "not_found", "You have no approval with this id.")
