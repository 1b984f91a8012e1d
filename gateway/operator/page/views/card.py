"""An approval's card, and the decisions on it."""

import asyncio
import json
from contextlib import suppress
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from gateway.base.web.problem import Problem
from gateway.operator import approvals, policy, suggestions
from gateway.operator.approval_list import neighbours
from gateway.operator.budgets import budgets_on_card
from gateway.operator.content import content_on_card
from gateway.operator.incidents import incident_on_card
from gateway.operator.page.render import render, render_in_thread
from gateway.operator.page.views.common import Text, go_to
from gateway.operator.preview import preview_for
from gateway.operator.services import Gateway, Operator, Services
from gateway.operator.similar_calls import approved_duplicate, similar_call
from gateway.state.database import StateUnavailable
from gateway.state.outcomes import COMPLETED, answer_to

router = APIRouter()

_EXACT_BYTES = 100_000
_RUN_SECONDS = 2  # After this the next card opens, and shows the outcome when it comes.


@router.get("/approvals/{approval_id}")
def show_approval(request: Request, gateway: Gateway, approval_id: str, previous: str = "") -> Response:
    """`previous` is the approval whose decision led here."""
    card = approvals.card_of(gateway, approval := gateway.approvals.get(approval_id))
    return render(
        request,
        "approval.html",
        card=card,
        state=card.state,
        incident=incident_on_card(gateway, approval),
        previous=_status(gateway, previous) if previous else None,
        answer=answer_to(gateway.database, approval_id) if card.outcome else None,
        rejected=approvals.rejected_before(gateway, approval),
        duplicate_of=approved_duplicate(gateway, approval),
        beside=neighbours(gateway, approval),
        call=preview_for(gateway, approval_id),
        content=content_on_card(gateway, approval),
        budgets=budgets_on_card(gateway, card.state, card.call),
        like=similar_call(gateway, approval),
        card_by_id=partial(_status, gateway),
        entries=[entry for entry in policy.entries_of(gateway.policy.current) if entry.id in card.rules],
    )


@router.get("/approvals/{approval_id}/exact")
def exact_call(request: Request, gateway: Gateway, approval_id: str) -> Response:
    """The body's bytes are spelled as Python would, so that each line ending and encoding can be seen."""
    card = approvals.card_of(gateway, gateway.approvals.get(approval_id))
    body = stored.body if (stored := gateway.approvals.stored_call(approval_id)) else b""
    spelled = "\\n\n".join(repr(line)[2:-1] for line in body[:_EXACT_BYTES].split(b"\n"))
    call = json.dumps(card.call, indent=2, ensure_ascii=False)
    left_out = max(0, len(body) - _EXACT_BYTES)
    return render(request, "approval_exact.html", id=card.id, call=call, body=spelled, left_out=left_out)


@router.get("/approvals/{approval_id}/state")
def approval_state(
    request: Request, gateway: Gateway, approval_id: str, withdrawals: int = 0, previous: str = ""
) -> Response:
    """`withdrawals` is the card's count when it was opened."""
    card = approvals.status_of(gateway, approval := gateway.approvals.get(approval_id))
    return render(
        request,
        "approval_state.html",
        card=card,
        incident=incident_on_card(gateway, approval),
        was_withdrawn=card.withdrawals > withdrawals,
        previous=_status(gateway, previous) if previous else None,
        answer=answer_to(gateway.database, approval_id) if card.outcome else None,
    )


@router.get("/approvals/{approval_id}/suggestion")
def suggestion(request: Request, gateway: Gateway, approval_id: str) -> Response:
    return render(request, "approval_suggestion.html", found=suggestions.suggest(gateway, approval_id))


@router.get("/approvals/{approval_id}/record")
async def approval_record(
    request: Request, gateway: Gateway, operator: Operator, approval_id: str
) -> Response:
    """The card loads this separately, so that the call is shown without waiting for the index."""
    approval = await asyncio.to_thread(gateway.approvals.get, approval_id)
    card = await asyncio.to_thread(approvals.card_of, gateway, approval)
    incident = await asyncio.to_thread(incident_on_card, gateway, approval)
    found = await approvals.provenance_of(gateway, card, operator)
    return await render_in_thread(request, "approval_record.html", found=found, incident=incident)


@router.post("/approvals/{approval_id}")
def decide_approval(
    gateway: Gateway,
    operator: Operator,
    approval_id: str,
    choice: Annotated[Literal["approve", "run", "reject"], Form()],
    digest: Text,
    note: Annotated[str, Form(max_length=2000)] = "",
) -> Response:
    answer = approvals.Consent(note=note.strip() or None, run=choice == "run")
    if choice == "reject":
        approvals.reject(gateway, operator, approval_id, answer)
    else:
        card = approvals.card_of(gateway, gateway.approvals.get(approval_id))
        if digest != card.digest or preview_for(gateway, approval_id) is None:
            raise Problem(409, "not_shown", "This call was not shown whole, so it cannot be approved here.")
        card = approvals.give_approval(gateway, operator, approval_id, answer, _RUN_SECONDS)
        if card.outcome and card.outcome.code != COMPLETED:
            return go_to(f"/approvals/{approval_id}")
    return _go_on_from(gateway, approval_id)


@router.post("/approvals/{approval_id}/afterwards")
def follow_up(
    gateway: Gateway,
    operator: Operator,
    approval_id: str,
    choice: Annotated[Literal["run", "withdraw"], Form()],
) -> Response:
    """What can still be done about a decided card."""
    if choice == "run":
        approvals.run_now(gateway, operator, approval_id, _RUN_SECONDS)
    else:
        approvals.withdraw(gateway, operator, approval_id)
    return go_to(f"/approvals/{approval_id}")


def _status(gateway: Services, approval_id: str) -> approvals.Card:
    return approvals.status_of(gateway, gateway.approvals.get(approval_id))


def _go_on_from(gateway: Services, approval_id: str) -> Response:
    """Open the next waiting card. The decision stands even if that cannot be looked up."""
    with suppress(StateUnavailable):
        if following := next(filter(None, neighbours(gateway, gateway.approvals.get(approval_id))), None):
            return go_to(f"/approvals/{following}?previous={approval_id}")
    return go_to(f"/approvals/{approval_id}")
