"""An agent looks at its own approval, or spends it without retyping the call."""

from collections.abc import Awaitable, Callable

from pydantic import Field

from gateway.base.web.problem import Problem
from gateway.doors.mcp.own.tool import Arguments, Said, Tool
from gateway.doors.mcp.results import text_of
from gateway.doors.routes import Visit
from gateway.pipeline import StoredRequest
from gateway.pipeline.own_approvals import own_approval
from gateway.server.parts import Parts
from gateway.state.approvals import state_of
from gateway.state.tables import ApprovalState
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import Reply

RunStored = Callable[[Visit, StoredRequest, str], Awaitable[Reply]]

_MEANING = {
    ApprovalState.PENDING: "is pending with the operator. The call has not run; carry on with other work.",
    ApprovalState.APPROVED: "is approved. The call has not run; repeat it once if it is still wanted.",
    ApprovalState.REJECTED: "was declined. The call did not run.",
    ApprovalState.SPENT: "has been used.",
    ApprovalState.EXPIRED: "has expired. The call did not run.",
    ApprovalState.VOID: "no longer stands. The call did not run.",
}


class ApprovalId(Arguments):
    approval_id: str = Field(
        max_length=64, description="The id that came with the held call, such as ap_1f0c…"
    )


def approval_status(parts: Parts) -> Tool[ApprovalId]:
    async def run(visit: Visit, asked: ApprovalId) -> Said:
        approval = await own_approval(parts.approvals, parts.pipeline.state, visit.agent, asked.approval_id)
        note = f" Their note: {approval.note}" if approval.note else ""
        return Said(f"{approval.id} {_MEANING[state_of(approval)]}{note}")

    return Tool("approval_status", "See whether the operator has decided on a held call.", ApprovalId, run)


def run_approved(parts: Parts, run_stored: RunStored) -> Tool[ApprovalId]:
    async def run(visit: Visit, asked: ApprovalId) -> Said:
        approval = await own_approval(parts.approvals, parts.pipeline.state, visit.agent, asked.approval_id)
        held = await parts.pipeline.state.run(parts.approvals.held_call, approval.id)
        if held is None or held.request is None or held.shown.get("method") != "tools/call":
            raise Problem(
                400, "not_stored", "This call cannot be run from here; repeat it to use its approval."
            )
        response = (await run_stored(visit, StoredRequest(held.request, held.body), approval.id)).response
        result = wire.part(response, "result")
        if "content" not in result:  # an error, a question or a task, none of which our client can follow up
            text = f"The server did not finish the call. It said: {text_of(response)}"
            result = {
                "content": [{"type": "text", "text": text}],
                "isError": True,
                "_meta": wire.part(result, "_meta"),
            }
        return Said(f"{approval.id} has been used.", relayed=result)

    description = "Run an MCP tool call that the operator has approved, exactly as it was held. It runs once."
    return Tool("run_approved", description, ApprovalId, run, read_only=False)
