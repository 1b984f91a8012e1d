"""The routes for reading the calls that wait for approval, and for deciding on them."""

import asyncio
import json
import logging
from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from gateway.base.latch import Stage
from gateway.base.web.problem import Problem
from gateway.diagnosis.watch.turns import imitated_turn
from gateway.operator.content import CardContent, content_on_card, replacement
from gateway.operator.services import Body, Gateway, Operator, Page, PageSize, Services
from gateway.operator.similar_calls import Likeness, similar_call
from gateway.state.approvals import WrongState, state_of
from gateway.state.tables import Approval, ApprovalState

logger = logging.getLogger(__name__)
router = APIRouter(prefix="/v1/approvals")

_SEARCH_SECONDS = 10
_DOWNLOAD: dict[str, Any] = {"content": {"application/octet-stream": {}}}
_PAGE_BYTES = 8 * 2**20  # a page ends early rather than cut a call short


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


class TracedCard(Card):
    content: CardContent | None = Field(description="The files or the upstream's content that it acts on.")
    resembles: Likeness | None = Field(description="A near-identical earlier call, and what has changed.")
    provenance: dict[str, Any] | None = Field(
        description="What the record says of the call. It is a diagnosis, and null if the search failed."
    )


class Answer(Body):
    note: str | None = Field(default=None, max_length=2000, description="The agent can read this.")


@router.get("")
def list_approvals(
    gateway: Gateway, state: ApprovalState | None = None, after: str | None = None, limit: PageSize = 100
) -> Page[Card]:
    approvals = gateway.approvals.page(state, after, limit + 1)
    cards, size = [], 0
    for approval in approvals[:limit]:
        cards.append(card_of(gateway, approval))
        if (size := size + len(json.dumps(cards[-1].call))) > _PAGE_BYTES:
            break
    return Page(items=cards, next=cards[-1].id if len(cards) < len(approvals) else None)


@router.get("/{approval_id}")
async def show_approval(gateway: Gateway, operator: Operator, approval_id: str) -> TracedCard:
    """Only this route searches the past, so listing and deciding never wait for the index."""
    approval = await asyncio.to_thread(gateway.approvals.get, approval_id)
    card = await asyncio.to_thread(card_of, gateway, approval)
    return TracedCard(
        **dict(card),
        content=await asyncio.to_thread(content_on_card, gateway, approval),
        resembles=await asyncio.to_thread(similar_call, gateway, approval, card.call),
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
def approve(gateway: Gateway, operator: Operator, approval_id: str, answer: Answer | None = None) -> Card:
    """Lets this exact call run once, when the agent is waiting on it or repeats it."""
    approval = gateway.approvals.get(approval_id)
    if (
        state_of(approval) is ApprovalState.PENDING
        and gateway.switch.order.stage_of(approval.agent) >= Stage.ISOLATE
    ):
        raise Problem(423, "stopped", "This agent is stopped, so its approvals are void.")
    return _decide(gateway, approval_id, operator, answer, approve=True)


@router.post("/{approval_id}/reject")
def reject(gateway: Gateway, operator: Operator, approval_id: str, answer: Answer | None = None) -> Card:
    return _decide(gateway, approval_id, operator, answer, approve=False)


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
        return Problem(410, "approval_void", "A kill voided this approval; the agent must ask again.")
    return Problem(409, "already_decided", f"This approval is already {state}.", state=state)


def card_of(gateway: Services, approval: Approval) -> Card:
    stored = gateway.approvals.stored_call(approval.id)
    call = {key: value for key, value in stored.shown.items() if key != "content"} if stored else None
    return Card(**{**approval.model_dump(), "state": state_of(approval), "call": call})


async def provenance_of(gateway: Services, card: Card, operator: str) -> dict[str, Any] | None:
    """Where the call's arguments came from, or None if the search fails or takes too long."""
    call = {**(card.call or {}), "agent": card.agent}
    try:
        async with asyncio.timeout(_SEARCH_SECONDS):
            return await gateway.history.ask(
                operator,
                lambda history: history.approval_context(card.id, call, card.created_at, imitated_turn),
            )
    except Exception as error:  # whatever went wrong, the operator must still see the call
        logger.warning("%s is shown without its provenance: %r", card.id, error)
        return None
