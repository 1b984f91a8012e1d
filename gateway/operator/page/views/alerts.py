"""The alerts, and whether notifications arrive."""

from typing import Literal

from fastapi import APIRouter, Request, Response

from gateway.operator import alerts
from gateway.operator.page.render import render
from gateway.operator.page.views.common import ROWS
from gateway.operator.services import Gateway, Operator

router = APIRouter()


@router.get("/alerts")
def list_alerts(
    request: Request, gateway: Gateway, state: Literal["open", "all"] = "open", after: str | None = None
) -> Response:
    page = alerts.list_alerts(gateway, None if state == "all" else state, after, ROWS)
    return render(request, "alerts.html", page=page, state=state, deliveries=gateway.outbox.deliveries())


@router.post("/alerts/{alert_id}/acknowledge")
def acknowledge(gateway: Gateway, operator: Operator, alert_id: str) -> Response:
    alerts.acknowledge(gateway, operator, alert_id)
    return Response(status_code=204, headers={"hx-trigger": "done"})
