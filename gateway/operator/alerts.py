"""The operator's routes for alerts."""

from fastapi import APIRouter

from gateway.base.web.problem import Problem
from gateway.operator.gate import Gateway, Operator
from gateway.operator.shapes import Page, PageSize, known_cursor
from gateway.state.alerts import table
from gateway.state.tables import Alert

router = APIRouter(prefix="/v1/alerts")


@router.get("")
def list_alerts(
    gateway: Gateway, state: table.AlertState | None = None, after: str | None = None, limit: PageSize = 100
) -> Page[Alert]:
    with known_cursor():
        found = table.page(gateway.database, after, limit + 1, state)
    return Page(items=found[:limit], next=found[limit - 1].id if len(found) > limit else None)


@router.post("/{alert_id}/acknowledge")
def acknowledge(gateway: Gateway, operator: Operator, alert_id: str) -> Alert:
    """Mark it as seen. If it recurs, that is a new alert."""
    try:
        return table.acknowledge(gateway.database, gateway.log, alert_id, operator)
    except table.UnknownAlert:
        raise Problem(404, "not_found", "No alert has this id.") from None
