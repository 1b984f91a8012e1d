"""The alerts, and whether notifications arrive."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Literal
from urllib.parse import urlencode, urlsplit

from fastapi import APIRouter, Request, Response

from gateway.base.refusal import Code
from gateway.base.units import timestamp
from gateway.operator import alerts
from gateway.operator.page.render import render
from gateway.operator.page.views.common import ROWS
from gateway.operator.services import Gateway, Operator
from gateway.state.alerts.raising import ALERTS_PAGE
from gateway.state.tables import Alert

router = APIRouter()

_PLACES = {
    "kill_step_failed": "/kill",
    "latch_unreadable": "/kill",
    "log_damaged": "/log",
    "pin_refused": "/pins",
    "warden_silent": "/kill",
}
_REFUSALS = {"limit_reached": Code.LIMIT_REACHED, "pin_refused": Code.PINNED}
_UTC_TIME = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?) UTC")


@router.get("/alerts")
def list_alerts(
    request: Request, gateway: Gateway, state: Literal["open", "all"] = "open", after: str | None = None
) -> Response:
    page = alerts.list_alerts(gateway, None if state == "all" else state, after, ROWS)
    notifications = {"deliveries": gateway.outbox.deliveries(), "sent_in": gateway.settings.language}
    helpers = {"links": _links, "around_times": _around_times}
    return render(request, "alerts.html", page=page, state=state, **helpers, **notifications)


def _around_times(text: str) -> Iterator[tuple[str, str | None]]:
    """Yield each stretch of a text with the UTC time that follows it, for the browser to make local."""
    parts = _UTC_TIME.split(text)
    return zip_longest(parts[::2], (f"{time.replace(' ', 'T')}Z" for time in parts[1::2]))


def _links(alert: Alert) -> Iterator[tuple[str, str]]:
    """Yield the places that show more of an alert, each with the section of the page that it is in."""
    evidence = alert.evidence or {}
    places = [_PLACES.get(alert.signal) if evidence.get("link") in (None, ALERTS_PAGE) else evidence["link"]]
    if call := evidence.get("call"):
        places.append(f"/calls/{call}")
    elif alert.agent and (outcome := _REFUSALS.get(alert.signal)):
        places.append(f"/calls?{urlencode({'agent': alert.agent, 'outcome': outcome})}")
    elif alert.agent:
        record = evidence.get("at", {})
        until = evidence.get("time") or timestamp(alert.last_seen_at)
        at = f"{record['chain']}:{record['seq']}" if record else "latest"
        places.append(f"/timeline?{urlencode({'agent': alert.agent, 'until': until, 'at': at})}")
    for place in filter(None, places):
        yield urlsplit(place).path.split("/")[1], place


@router.post("/alerts/{alert_id}/acknowledge")
def acknowledge(gateway: Gateway, operator: Operator, alert_id: str) -> Response:
    alerts.acknowledge(gateway, operator, alert_id)
    return Response(status_code=204, headers={"hx-trigger": "done"})
