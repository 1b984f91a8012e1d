"""The calls of every door, and one call with the reason for its outcome."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from gateway.base.loose_json import Json
from gateway.base.refusal import Code
from gateway.operator import calls, policy
from gateway.operator.comparing import can_compare
from gateway.operator.page.render import render_in_thread
from gateway.operator.page.views.common import ROWS
from gateway.operator.preview import Preview, preview_of
from gateway.operator.services import Gateway, Operator

router = APIRouter()


@router.get("/calls")
async def list_calls(
    request: Request,
    gateway: Gateway,
    operator: Operator,
    agent: str = "",
    tool: str = "",
    outcome: str = "",
    q: Annotated[str, Query(max_length=calls.LONGEST_SEARCH)] = "",
    after: str | None = None,
) -> Response:
    page = await calls.list_calls(gateway, operator, agent, tool, outcome, q, after, ROWS)
    chosen = {"agent": agent, "tool": tool, "outcome": outcome, "q": q}
    return await render_in_thread(request, "calls.html", page=page, codes=[*map(str, Code)], **chosen)


@router.get("/calls/{call_id}")
async def show_call(request: Request, gateway: Gateway, operator: Operator, call_id: str) -> Response:
    call, in_force = await calls.show_call(gateway, operator, call_id), gateway.policy.current
    return await render_in_thread(
        request,
        "call.html",
        call=call,
        can_compare=can_compare,
        decode=_decoded,
        entries=policy.entries_named(in_force, call.get("rules", ())),
        is_policy_changed=call.get("policy") != in_force.hash,
    )


def _decoded(call: Json) -> Preview | None:
    """The call as its card would show it, if something in it is encoded, such as a mail in base64."""
    preview = None if call.get("malformed") else preview_of(call, rules=call.get("rules", ()))
    if preview is None or any(section.unseen for section in preview.sections):
        return None
    return preview if len(preview.sections) > 1 else None
