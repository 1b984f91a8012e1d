"""The operator's routes for an agent's past."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query

from gateway.base.origin import Origin
from gateway.diagnosis.provenance.history.timeline import Activity
from gateway.operator.gate import Operator, ThePast
from gateway.operator.shapes import Page, PageSize, known_cursor

router = APIRouter(prefix="/v1")

MOST_HOURS = 31 * 24


@router.get("/timeline")
async def timeline(
    past: ThePast,
    operator: Operator,
    agent: str,
    origin: Origin | None = None,
    after: str | None = None,
    limit: PageSize = 100,
) -> Page[dict[str, Any]]:
    """What the agent read and wrote, newest first. `cut` counts the characters that a long text lacks."""
    with known_cursor():
        items, cursor = await past.ask(
            operator, lambda history: history.timeline(agent, origin, after, limit)
        )
    return Page(items=items, next=cursor)


@router.get("/activity")
async def activity(
    past: ThePast, operator: Operator, agent: str, hours: Annotated[int, Query(ge=1, le=MOST_HOURS)] = 24
) -> Activity:
    """How many texts came from people, and how many the agent wrote, in each of 48 equal slots."""
    return await past.ask(
        operator, lambda history: history.activity(agent, datetime.now(UTC), timedelta(hours=hours))
    )
