"""The routes for many approvals at once: listing, searching and rejecting. None approves many."""

import json
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from sqlmodel import col, select

from gateway.base.folding import fold_words
from gateway.base.web.problem import Problem
from gateway.operator.approvals import Answer, Card, card_of, reject
from gateway.operator.preview import Outline, outline_for
from gateway.operator.services import Gateway, Operator, Page, PageSize, Services
from gateway.state.tables import Approval, ApprovalState, NotFound, now

router = APIRouter(prefix="/v1/approvals")

MOST_REJECTED = 200
# A page ends early rather than cut a call short or search for long. Its `next` leads on.
_PAGE_BYTES = 8 * 2**20
_SEARCHED = 500  # approvals

Words = Annotated[str, Query(max_length=200, description="Words that the decoded call must all have.")]


class Rejections(Answer):
    ids: list[str] = Field(min_length=1, max_length=MOST_REJECTED)


class NotRejected(BaseModel):
    id: str
    detail: str


class Rejected(BaseModel):
    rejected: list[str]
    not_rejected: list[NotRejected] = Field(description="Those that are unknown, or no longer pending.")


class Neighbours(NamedTuple):
    """The waiting approvals on either side of one."""

    older: str | None
    newer: str | None


@router.get("")
def list_approvals(
    gateway: Gateway,
    state: ApprovalState | None = None,
    after: str | None = None,
    limit: PageSize = 100,
    q: Words = "",
) -> Page[Card]:
    """With `q`, a page may be short or empty and still have a `next`."""
    words = fold_words(q).split()
    most = max(limit, _SEARCHED) if words else limit
    approvals = gateway.approvals.page(state, after, most + 1)
    cards: list[Card] = []
    size = 0
    for count, approval in enumerate(approvals):
        if count == most or len(cards) == limit or size > _PAGE_BYTES:
            return Page(items=cards, next=approvals[count - 1].id)
        if words:
            size += (outline := outline_for(gateway, approval.id)).cost
            if not _has_all(words, approval, outline):
                continue
        cards.append(card_of(gateway, approval))
        size += len(json.dumps(cards[-1].call))
    return Page(items=cards, next=None)


@router.post("/reject")
def reject_many(gateway: Gateway, operator: Operator, asked: Rejections) -> Rejected:
    """Each is decided and recorded by itself, so one that is too late holds up no other."""
    result = Rejected(rejected=[], not_rejected=[])
    for approval_id in dict.fromkeys(asked.ids):
        try:
            result.rejected.append(reject(gateway, operator, approval_id, asked).id)
        except (Problem, NotFound) as error:
            detail = error.detail if isinstance(error, Problem) else str(error)
            result.not_rejected.append(NotRejected(id=approval_id, detail=detail))
    return result


def neighbours(gateway: Services, approval: Approval) -> Neighbours:
    made = col(Approval.created_at)
    waiting = select(Approval.id).where(
        Approval.state == ApprovalState.PENDING, Approval.expires_at > now(), Approval.id != approval.id
    )
    with gateway.database.reading() as session:
        older = session.exec(
            waiting.where(made <= approval.created_at).order_by(made.desc()).limit(1)
        ).first()
        newer = session.exec(waiting.where(made > approval.created_at).order_by(made).limit(1)).first()
    return Neighbours(older, newer)


def _has_all(words: list[str], approval: Approval, outline: Outline) -> bool:
    facts = [approval.id, approval.agent, approval.summary, approval.note or "", *approval.classes]
    beside = fold_words("\n".join(facts))
    return all(word in beside or word in outline.words for word in words)
