"""The operator's routes for notifications. A destination is named by its place under `notify`."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from gateway.operator.gate import Gateway
from gateway.operator.shapes import Page
from gateway.state.alerts.outbox import Delivery

router = APIRouter(prefix="/v1/notifications")


class Trial(BaseModel):
    number: int
    service: str
    error: str | None = Field(description="Null if the service took the message.")


@router.get("")
async def list_destinations(gateway: Gateway) -> Page[Delivery]:
    """How delivery to each destination is going."""
    return Page(items=gateway.outbox.deliveries(), next=None)


@router.post("/test")
def test_destinations(gateway: Gateway) -> Page[Trial]:
    """Send one message to each destination now, and say how that went."""
    return Page(items=[Trial.model_validate(each) for each in gateway.outbox.notifier.test()], next=None)
