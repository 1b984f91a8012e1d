"""The routes for reading the calls that wait for approval, and for deciding on them."""

import asyncio
import logging
from concurrent.futures import wait
from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, StrictBool

from gateway.base.latch import Stage
from gateway.base.web.problem import Problem
from gateway.diagnosis.watch.turns import imitated_turn
from gateway.operator.budgets import CardBudget, budgets_on_card
from gateway.operator.content import CardContent, content_on_card, replacement
from gateway.operator.incidents import CardIncident, incident_on_card
from gateway.operator.preview import Preview, preview_for
from gateway.operator.services import Body, Gateway, Operator, Services
from gateway.operator.similar_calls import Likeness, approved_duplicate, similar_call
from gateway.state.approval_history import last_rejection
from gateway.state.approvals import WrongState, can_withdraw, state_of
from gateway.state.outcomes import CallOutcome, answer_to
from gateway.state.tables import OPEN, Approval, ApprovalState

logger = logging.getLogger(__name__)
router = APIRouter(prefix="/v1/approvals")

_SEARCH_SECONDS = 10
_RUN_SECONDS = 20  # A call that takes longer goes on, and its card gets the outcome later.
_DOWNLOAD: dict[str, Any] = {"content": {"application/octet-stream": {}}}


class Card(BaseModel):
    id: str
    state: ApprovalState
    agent: str
    summary: str
    call: dict[str, Any] | None = Field(description="The whole call. Dropped a week after the approval ends.")
    classes: list[str]
    rules: list[str]
    reason: str
    digest: str
    attempts: int
    repeat_of: str | None = Field(description="The approval on which this very call has run before.")
    created_at: datetime
    expires_at: datetime
    decided_at: datetime | None
    decided_by: str | None
    note: str | None
    spent_on: str | None
    withdrawals: int = Field(description="How many decisions on it were withdrawn.")
    can_withdraw: bool
    can_run: bool = Field(description="Whether the gateway can send this call itself.")
    run_by: str | None = Field(description="The operator who had the gateway send it.")
    outcome: CallOutcome | None = Field(description="What came of the call, or why it has not run.")


class Rejection(BaseModel):
    id: str
    is_same: bool = Field(description="False if that call was only near-identical to this one.")
    note: str | None
    decided_at: datetime | None
    decided_by: str | None


class TracedCard(Card):
    incident: CardIncident | None = Field(description="What the watchdog had open on its agent meanwhile.")
    answer: str | None = Field(description="The start of what the tool answered, with secrets blanked.")
    rejected_before: Rejection | None = Field(description="Your latest rejection of this call.")
    duplicate_of: str | None = Field(description="An approved or spent card whose call reads the same.")
    preview: Preview | None = Field(description="The call decoded. Null if it cannot be shown whole.")
    content: CardContent | None = Field(description="The files or the upstream's content that it acts on.")
    budgets: list[CardBudget] = Field(description="What it would add to each, while it can still run.")
    resembles: Likeness | None = Field(description="A near-identical earlier call, and what has changed.")
    provenance: dict[str, Any] | None = Field(
        description="What the record says of the call. It is a diagnosis, and null if the search failed."
    )


class Answer(Body):
    note: str | None = Field(default=None, max_length=2000, description="The agent can read this.")


class Consent(Answer):
    run: StrictBool = Field(default=False, description="Have the gateway send the stored call now.")


@router.get("/{approval_id}")
async def show_approval(gateway: Gateway, operator: Operator, approval_id: str) -> TracedCard:
    """Only this route searches the past, so listing and deciding never wait for the index."""
    approval = await asyncio.to_thread(gateway.approvals.get, approval_id)
    card = await asyncio.to_thread(card_of, gateway, approval)
    return TracedCard(
        **dict(card),
        incident=await asyncio.to_thread(incident_on_card, gateway, approval),
        answer=await asyncio.to_thread(answer_to, gateway.database, approval_id),
        rejected_before=await asyncio.to_thread(rejected_before, gateway, approval),
        duplicate_of=await asyncio.to_thread(approved_duplicate, gateway, approval),
        preview=await asyncio.to_thread(preview_for, gateway, approval_id),
        content=await asyncio.to_thread(content_on_card, gateway, approval),
        budgets=await asyncio.to_thread(budgets_on_card, gateway, card.state, card.call),
        resembles=await asyncio.to_thread(similar_call, gateway, approval),
        provenance=await provenance_of(gateway, card, operator),
    )


@router.get("/{approval_id}/body", response_class=Response, responses={200: _DOWNLOAD})
def download_body(gateway: Gateway, approval_id: str) -> Response:
    """The bytes that would be sent, for looking into an upload. Always a download, never a page."""
    stored = gateway.approvals.stored_call(approval_id)
    if stored is None or stored.request is None:
        raise Problem(404, "not_found", "No body is kept for this id.")
    headers = {"content-disposition": "attachment", "x-content-type-options": "nosniff"}
    return Response(stored.body, media_type="application/octet-stream", headers=headers)


@router.post("/{approval_id}/approve")
def approve(gateway: Gateway, operator: Operator, approval_id: str, answer: Consent | None = None) -> Card:
    """Lets this exact call run once: when the agent repeats it, or with `run` now.

    With `run`, the card may be approved already. Its `outcome` says whether the call ran, and is null while
    the call is under way.
    """
    return give_approval(gateway, operator, approval_id, answer or Consent(), _RUN_SECONDS)


def give_approval(
    gateway: Services, operator: str, approval_id: str, answer: Consent, patience: float
) -> Card:
    """`patience` is how many seconds to wait for a call that is run."""
    card = status_of(gateway, gateway.approvals.get(approval_id))
    if card.state in OPEN and answer.run and not card.can_run:
        detail = "Only the agent can send this call. Nothing was changed; approve it without running it."
        raise Problem(400, "not_stored", detail)
    if card.state is ApprovalState.PENDING and gateway.switch.order.stage_of(card.agent) >= Stage.ISOLATE:
        raise Problem(423, "stopped", "This agent is stopped, so its approvals are void.")
    if not (answer.run and card.state is ApprovalState.APPROVED):
        card = _decide(gateway, approval_id, operator, answer, approve=True)
    return run_now(gateway, operator, approval_id, patience) if answer.run else card


def run_now(gateway: Services, operator: str, approval_id: str, patience: float) -> Card:
    """This approves nothing. A card that is not approved stays as it is."""
    approval = gateway.approvals.get(approval_id)
    if state_of(approval) is ApprovalState.APPROVED and gateway.approvals.can_run(approval_id):
        wait([gateway.run_approved(approval, operator)], patience)
    return card_of(gateway, gateway.approvals.get(approval_id))


@router.post("/{approval_id}/reject")
def reject(gateway: Gateway, operator: Operator, approval_id: str, answer: Answer | None = None) -> Card:
    return _decide(gateway, approval_id, operator, answer, approve=False)


@router.post("/{approval_id}/withdraw")
def withdraw(gateway: Gateway, operator: Operator, approval_id: str) -> Card:
    """Takes back an unspent approval or a rejection. The card then waits for a decision again."""
    try:
        return card_of(gateway, gateway.approvals.withdraw(approval_id, by=operator))
    except WrongState as wrong:
        raise _nothing_to_withdraw(wrong.state) from None


def _nothing_to_withdraw(state: ApprovalState) -> Problem:
    if state is ApprovalState.SPENT:
        detail = "It is too late: this approval has been used, so the call cannot be taken back."
        return Problem(409, "approval_spent", detail, state=state)
    if state is ApprovalState.PENDING:
        return Problem(
            409, "not_decided", "This card waits for a decision, so none can be withdrawn.", state=state
        )
    if state is ApprovalState.REJECTED:
        return Problem(410, "approval_expired", "This rejection has run out; the agent can ask again.")
    return _too_late(state)


def _decide(
    gateway: Services, approval_id: str, operator: str, answer: Answer | None, *, approve: bool
) -> Card:
    try:
        decided = gateway.approvals.decide(
            approval_id, approve=approve, by=operator, note=answer.note if answer else None
        )
    except WrongState as wrong:
        if newer := replacement(gateway, gateway.approvals.get(approval_id)):
            detail = f"The content has changed since this card was made. The new card is {newer}."
            raise Problem(410, "approval_void", detail, replaced_by=newer) from None
        raise _too_late(wrong.state) from None
    return card_of(gateway, decided)


def _too_late(state: ApprovalState) -> Problem:
    if state is ApprovalState.EXPIRED:
        return Problem(410, "approval_expired", "This approval has expired; the agent must ask again.")
    if state is ApprovalState.VOID:
        return Problem(
            410,
            "approval_void",
            "This card is void: its agent was stopped, or has sent the call under a changed policy.",
        )
    return Problem(409, "already_decided", f"This approval is already {state}.", state=state)


def card_of(gateway: Services, approval: Approval) -> Card:
    stored = gateway.approvals.stored_call(approval.id)
    call = {key: value for key, value in stored.shown.items() if key != "content"} if stored else None
    return _card(approval, call, can_run=stored is not None and stored.request is not None)


def status_of(gateway: Services, approval: Approval) -> Card:
    """The card without its call, which can be large."""
    return _card(approval, None, can_run=gateway.approvals.can_run(approval.id))


def _card(approval: Approval, call: dict[str, Any] | None, *, can_run: bool) -> Card:
    derived = {"state": state_of(approval), "can_run": can_run, "can_withdraw": can_withdraw(approval)}
    return Card(**{**approval.model_dump(), **derived, "call": call})


def rejected_before(gateway: Services, approval: Approval) -> Rejection | None:
    if same := last_rejection(gateway.database, approval):
        return Rejection(**same.model_dump(), is_same=True)
    like = similar_call(gateway, approval, ApprovalState.REJECTED)
    return Rejection(**gateway.approvals.get(like.id).model_dump(), is_same=False) if like else None


async def provenance_of(gateway: Services, card: Card, operator: str) -> dict[str, Any] | None:
    """Where the call's arguments came from, or None if the search fails or takes too long."""
    call = {**(card.call or {}), "agent": card.agent}
    if preview := await asyncio.to_thread(preview_for, gateway, card.id):
        call["args"] = [preview.decoded(), call.get("args")]
    try:
        async with asyncio.timeout(_SEARCH_SECONDS):
            return await gateway.history.ask(
                operator,
                lambda history: history.approval_context(card.id, call, card.created_at, imitated_turn),
            )
    except Exception as error:  # whatever went wrong, the operator must still see the call
        logger.warning("%s is shown without its provenance: %r", card.id, error)
        return None
