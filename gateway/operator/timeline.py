"""The routes that search the past: an agent's timeline, and the reality check over every agent."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, Field

from gateway.base.origin import Origin
from gateway.diagnosis.provenance.history.activity import Activity
from gateway.diagnosis.provenance.history.timeline import cursor_at
from gateway.operator.services import Body, Gateway, Operator, Page, PageSize

router = APIRouter(prefix="/v1")

MOST_HOURS = 31 * 24


@router.get("/timeline")
async def timeline(
    gateway: Gateway,
    operator: Operator,
    agent: str,
    origin: Origin | None = None,
    after: str | None = None,
    limit: PageSize = 100,
    until: Annotated[AwareDatetime | None, Query(description="The first page begins at this time.")] = None,
) -> Page[dict[str, Any]]:
    """What the agent read and wrote, newest first. `cut` counts the characters that a long text lacks."""
    after = after or (cursor_at(until) if until else None)
    items, cursor = await gateway.history.ask(
        operator, lambda history: history.timeline(agent, origin, after, limit)
    )
    return Page(items=items, next=cursor)


@router.get("/activity")
async def activity(
    gateway: Gateway, operator: Operator, agent: str, hours: Annotated[int, Query(ge=1, le=MOST_HOURS)] = 24
) -> Activity:
    """How many texts came from people, and how many the agent wrote, in each of 48 slots of whole minutes."""
    return await gateway.history.ask(
        operator, lambda history: history.activity(agent, datetime.now(UTC), timedelta(hours=hours))
    )


class Question(Body):
    phrase: str
    agent: str | None = Field(default=None, description="Only this agent's history.")


@router.post("/check")
async def check(gateway: Gateway, operator: Operator, question: Question) -> dict[str, Any]:
    """Did anyone really say this? The answer is a diagnosis only."""
    return await gateway.history.ask(operator, lambda history: history.check(question.phrase, question.agent))
