"""The routes for reading held texts, and for releasing or discarding them."""

from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from gateway.base.origin import Origin
from gateway.operator.services import Gateway, Operator, Page, PageSize
from gateway.state.tables import Hold, HoldState, Source

router = APIRouter(prefix="/v1/holds")

_PAGE_CHARACTERS = 8 * 2**20  # a page ends early rather than cut a text short


class HoldCard(BaseModel):
    id: str
    state: HoldState
    source: Source
    origin: Origin
    agent: str | None
    session: str | None
    channel: str | None
    sender: str | None
    tool: str | None
    call: str | None
    rules: list[str]
    reason: str
    seen: bool = Field(description="The agent has read it: it could not be withheld, or is its own report.")
    count: int
    text: str | None = Field(description="Whole. Null for an overflow, whose texts are in the log.")
    note: str | None = Field(description="What the agent said with its report.")
    check: dict[str, Any] | None = Field(description="For a report, the reality check when it was made.")
    created_at: datetime
    decided_at: datetime | None
    decided_by: str | None
    owed: bool = Field(description="It is released, and has yet to reach the agent.")


@router.get("")
def list_holds(
    gateway: Gateway,
    state: Literal["held", "released", "discarded", "all"] = "held",
    after: str | None = None,
    limit: PageSize = 100,
) -> Page[HoldCard]:
    holds = gateway.holds.page(
        None if state == "all" else HoldState(state), after, limit + 1, _PAGE_CHARACTERS
    )
    more = len(holds) > limit or sum(hold.size for hold in holds) > _PAGE_CHARACTERS
    cards = [_card(hold) for hold in holds[:limit]]
    return Page(items=cards, next=cards[-1].id if more else None)


@router.get("/{hold_id}")
def show_hold(gateway: Gateway, hold_id: str) -> HoldCard:
    return _card(gateway.holds.get(hold_id))


@router.post("/{hold_id}/release")
def release(gateway: Gateway, operator: Operator, hold_id: str) -> HoldCard:
    """Lets the text reach the agent. It approves nothing that the text asks for."""
    return _card(gateway.holds.decide(hold_id, release=True, by=operator))


@router.post("/{hold_id}/discard")
def discard(gateway: Gateway, operator: Operator, hold_id: str) -> HoldCard:
    return _card(gateway.holds.decide(hold_id, release=False, by=operator))


def _card(hold: Hold) -> HoldCard:
    return HoldCard(**hold.model_dump())
