"""One agent's past, with the chart of real input against its own output, and the reality check."""

import math
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from gateway.base.origin import Origin
from gateway.operator import check
from gateway.operator import timeline as api
from gateway.operator.gate import Gateway, Operator, ThePast
from gateway.operator.page.render import render_apart

router = APIRouter(prefix="/timeline")

_ROWS = 50
_TALLEST = 46  # of a bar, in the chart's units


@router.get("")
async def show(
    request: Request,
    gateway: Gateway,
    past: ThePast,
    operator: Operator,
    agent: str = "",
    origin: Origin | Literal[""] = "",
    hours: Annotated[int, Query(ge=1, le=api.MOST_HOURS)] = 24,
    after: str | None = None,
) -> Response:
    agent = agent or min(gateway.keyring.agents_seen, default="")
    activity = await api.activity(past, operator, agent, hours)
    most = max(max(slot.own, slot.input + slot.unverified) for slot in activity.slots)

    def height(count: int) -> float:
        """By the square root, so that one real message shows beside a thousand of the agent's."""
        return round(max(3, _TALLEST * math.sqrt(count / most)), 1) if count else 0

    return await render_apart(
        request,
        "timeline.html",
        agent=agent,
        origin=origin,
        origins=[each for each in Origin if each not in (Origin.ECHO, Origin.GATEWAY)],
        hours=hours,
        activity=activity,
        height=height,
        page=await api.timeline(past, operator, agent, origin or None, after, _ROWS),
    )


@router.get("/check")
async def search(request: Request, past: ThePast, operator: Operator, phrase: str, agent: str) -> Response:
    found = await check.check(past, operator, check.Question(phrase=phrase, agent=agent or None))
    return await render_apart(request, "check.html", found=found)
