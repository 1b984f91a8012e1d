"""The calls that wait, and one call's card."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from gateway.base.web.problem import Problem
from gateway.operator import approvals as api
from gateway.operator.comparing import can_show, fields
from gateway.operator.content import content_on_card
from gateway.operator.gate import Gateway, Operator, ThePast
from gateway.operator.likeness import likeness
from gateway.operator.page.calls import lay_out, preview
from gateway.operator.page.render import ROWS, render, render_apart, see
from gateway.operator.policy import entries_of
from gateway.state.approvals import state_of
from gateway.state.tables import ApprovalState

router = APIRouter()


@router.get("/")
@router.get("/approvals")
def listing(
    request: Request, gateway: Gateway, state: Literal["pending", "all"] = "pending", after: str | None = None
) -> Response:
    page = api.list_approvals(gateway, ApprovalState.PENDING if state == "pending" else None, after, ROWS)
    return render(request, "approvals.html", page=page, state=state, preview=preview)


@router.get("/approvals/{approval_id}")
def show(request: Request, gateway: Gateway, approval_id: str) -> Response:
    card = api.card_of(gateway, approval := gateway.approvals.get(approval_id))
    return render(
        request,
        "approval.html",
        card=card,
        state=card.state,
        call=lay_out(card.call) if card.call and can_show(card.call) else None,
        content=content_on_card(gateway, approval),
        rows=fields,
        like=likeness(gateway, approval, card.call),
        entries=[entry for entry in entries_of(gateway.policy.current) if entry.id in card.rules],
    )


@router.get("/approvals/{approval_id}/state")
def state(request: Request, gateway: Gateway, approval_id: str) -> Response:
    approval = gateway.approvals.get(approval_id)
    return render(request, "approval_state.html", card=approval, state=state_of(approval))


@router.get("/approvals/{approval_id}/record")
async def record(
    request: Request, gateway: Gateway, past: ThePast, operator: Operator, approval_id: str
) -> Response:
    """Apart from the card, so that the call is shown without waiting for the index."""
    card = await asyncio.to_thread(lambda: api.card_of(gateway, gateway.approvals.get(approval_id)))
    found = await api.provenance_of(card, past, operator)
    return await render_apart(request, "approval_record.html", found=found)


@router.post("/approvals/{approval_id}")
def decide(
    gateway: Gateway,
    operator: Operator,
    approval_id: str,
    choice: Annotated[Literal["approve", "reject"], Form()],
    digest: Annotated[str, Form()],
    note: Annotated[str, Form(max_length=2000)] = "",
) -> Response:
    answer = api.Answer(note=note.strip() or None)
    if choice == "reject":
        api.reject(gateway, operator, approval_id, answer)
    else:
        card = api.card_of(gateway, gateway.approvals.get(approval_id))
        if digest != card.digest or not can_show(card.call):
            raise Problem(409, "not_shown", "This call was not shown whole, so it cannot be approved here.")
        api.approve(gateway, operator, approval_id, answer)
    return see(f"/approvals/{approval_id}")
