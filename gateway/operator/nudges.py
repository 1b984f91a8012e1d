"""The nudges that agents have been given."""

from fastapi import APIRouter

from gateway.operator.gate import Gateway
from gateway.operator.shapes import Page
from gateway.state.watchdog_orders import Nudge

router = APIRouter()


@router.get("/v1/nudges")
def list_nudges(gateway: Gateway) -> Page[Nudge]:
    """Newest first. Only the latest are kept, so there is one page; the log has them all."""
    return Page(items=gateway.notices.nudges.all[::-1], next=None)
