"""What every view polls: the counts on its tabs, and whether agents are stopped."""

from dataclasses import asdict

from fastapi import APIRouter, Request, Response

from gateway.operator.page.render import render
from gateway.operator.services import Gateway
from gateway.state import health

router = APIRouter()


@router.get("/pulse")
def pulse(request: Request, gateway: Gateway) -> Response:
    counts = asdict(health.backlog(gateway.database)) | {"pins": len(gateway.pins.standing())}
    failing = any(delivery.error for delivery in gateway.outbox.deliveries())
    return render(request, "pulse.html", counts=counts, failing=failing)
