"""An approval's card, and the decisions on it."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from gateway.base.web.problem import Problem
from gateway.operator import approvals, policy
from gateway.operator.comparing import can_show
from gateway.operator.content import content_on_card
from gateway.operator.page.call_layout import lay_out
from gateway.operator.page.render import render, render_in_thread
from gateway.operator.page.views.common import Text, go_to
from gateway.operator.services import Gateway, Operator
from gateway.operator.similar_calls import similar_call
from gateway.state.approvals import state_of

router = APIRouter()


@router.get("/approvals/{approval_id}")
def show_approval(request: Request, gateway: Gateway, approval_id: str) -> Response:
    card = approvals.card_of(gateway, approval := gateway.approvals.get(approval_id))
    return render(
        request,
        "approval.html",
        card=card,
        state=card.state,
        call=lay_out(card.call) if card.call and can_show(card.call) else None,
        content=content_on_card(gateway, approval),
        like=similar_call(gateway, approval, card.call),
        entries=[entry for entry in policy.entries_of(gateway.policy.current) if entry.id in card.rules],
    )


@router.get("/approvals/{approval_id}/state")
def approval_state(request: Request, gateway: Gateway, approval_id: str) -> Response:
    approval = gateway.approvals.get(approval_id)
    return render(request, "approval_state.html", card=approval, state=state_of(approval))


@router.get("/approvals/{approval_id}/record")
async def approval_record(
    request: Request, gateway: Gateway, operator: Operator, approval_id: str
) -> Response:
    """The card loads this separately, so that the call is shown without waiting for the index."""
    card = await asyncio.to_thread(lambda: approvals.card_of(gateway, gateway.approvals.get(approval_id)))
    found = await approvals.provenance_of(gateway, card, operator)
    return await render_in_thread(request, "approval_record.html", found=found)


@router.post("/approvals/{approval_id}")
def decide_approval(
    gateway: Gateway,
    operator: Operator,
    approval_id: str,
    choice: Annotated[Literal["approve", "reject"], Form()],
    digest: Text,
    note: Annotated[str, Form(max_length=2000)] = "",
) -> Response:
    answer = approvals.Consent(note=note.strip() or None)
    if choice == "reject":
        approvals.reject(gateway, operator, approval_id, answer)
    else:
        card = approvals.card_of(gateway, gateway.approvals.get(approval_id))
        if digest != card.digest or not can_show(card.call):
            raise Problem(409, "not_shown", "This call was not shown whole, so it cannot be approved here.")
        approvals.approve(gateway, operator, approval_id, answer)
    return go_to(f"/approvals/{approval_id}")
