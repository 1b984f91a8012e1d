"""An agent's timeline, with its chart and the reality check."""

import math
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import AwareDatetime

from gateway.base.origin import Origin
from gateway.operator import timeline
from gateway.operator.page.render import render_in_thread
from gateway.operator.services import Gateway, Operator

router = APIRouter()

_TIMELINE_ROWS = 50
_TALLEST_BAR = 46  # in the chart's units


@router.get("/timeline")
async def show_timeline(
    request: Request,
    gateway: Gateway,
    operator: Operator,
    agent: str = "",
    origin: Origin | Literal[""] = "",
    hours: Annotated[int, Query(ge=1, le=timeline.MOST_HOURS)] = 24,
    after: str | None = None,
    until: AwareDatetime | None = None,
    at: str = "",
) -> Response:
    """A link to one place gives its time in `until`, and its record as `chain:seq` in `at`."""
    agent = agent or min(gateway.keyring.agents_seen, default="")
    activity = await timeline.activity(gateway, operator, agent, hours)
    most = max(max(slot.own, slot.input + slot.unverified) for slot in activity.slots)

    def height(count: int) -> float:
        """Scale by the square root, so that one real message shows beside a thousand of the agent's."""
        return round(max(3, _TALLEST_BAR * math.sqrt(count / most)), 1) if count else 0

    page = await timeline.timeline(gateway, operator, agent, origin or None, after, _TIMELINE_ROWS, until)
    # A record with no text of its own, such as a refusal, is marked by the text just before it.
    named = (text for text in page.items if f"{text.get('chain')}:{text.get('seq')}" == at)
    marked = next(named, page.items[0]) if at and page.items and not after else None
    return await render_in_thread(
        request,
        "timeline.html",
        agent=agent,
        origin=origin,
        origins=[each for each in Origin if each not in (Origin.ECHO, Origin.GATEWAY)],
        hours=hours,
        activity=activity,
        height=height,
        page=page,
        marked=marked,
        is_past=bool(until or after),
    )


@router.get("/timeline/check")
async def check(
    request: Request, gateway: Gateway, operator: Operator, phrase: str, agent: str = ""
) -> Response:
    found = await timeline.check(gateway, operator, timeline.Question(phrase=phrase, agent=agent or None))
    return await render_in_thread(request, "check.html", found=found)
