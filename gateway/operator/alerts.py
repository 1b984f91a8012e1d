"""The routes for what the gateway has to tell: alerts, the notifications that carry them, and nudges."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from gateway.operator.services import Gateway, Operator, Page, PageSize
from gateway.state.alerts import table
from gateway.state.alerts.outbox import Delivery
from gateway.state.tables import Alert
from gateway.state.watchdog_orders import Nudge

router = APIRouter(prefix="/v1")


@router.get("/alerts")
def list_alerts(
    gateway: Gateway, state: table.AlertState | None = None, after: str | None = None, limit: PageSize = 100
) -> Page[Alert]:
    found = table.page(gateway.database, after, limit + 1, state)
    return Page(items=found[:limit], next=found[limit - 1].id if len(found) > limit else None)


@router.post("/alerts/{alert_id}/acknowledge")
def acknowledge(gateway: Gateway, operator: Operator, alert_id: str) -> Alert:
    """Mark it as seen. If it recurs, that is a new alert."""
    return table.acknowledge(gateway.database, gateway.log, alert_id, operator)


class Trial(BaseModel):
    number: int  # the destination's place under `notify` in the settings
    service: str
    error: str | None = Field(description="Null if the service took the message.")


@router.get("/notifications")
async def list_destinations(gateway: Gateway) -> Page[Delivery]:
    """How delivery to each destination is going."""
    return Page(items=gateway.outbox.deliveries(), next=None)


@router.post("/notifications/test")
def test_destinations(gateway: Gateway) -> Page[Trial]:
    """Send one message to each destination now, and say how that went."""
    return Page(items=[Trial.model_validate(each) for each in gateway.outbox.notifier.test()], next=None)


@router.get("/nudges")
def list_nudges(gateway: Gateway) -> Page[Nudge]:
    """Newest first. Only the latest are kept, so there is one page; the log has them all."""
    return Page(items=gateway.nudges.all[::-1], next=None)
