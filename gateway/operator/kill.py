"""The operator's routes for the kill switch."""

from fastapi import APIRouter
from pydantic import Field

from gateway.base.latch import Stage
from gateway.base.role import Role
from gateway.base.web.problem import Problem
from gateway.operator.agents import check_known
from gateway.operator.gate import CallersRole, Gateway, Operator
from gateway.operator.kill_status import Status, status_for
from gateway.operator.shapes import Order
from gateway.state.kill.switch import CannotResume, Switch

router = APIRouter(prefix="/v1")


class Resume(Order):
    agent: str | None = Field(default=None, description="One agent's name. Without it, all agents.")


class Kill(Resume):
    stage: int = Field(ge=1, le=3, strict=True, description="1 snapshot, 2 isolate, 3 halt.")


# The kill routes are coroutines, so they cannot queue behind requests that wait for the database.
@router.get("/kill")
async def kill_status(
    gateway: Gateway, agent: str | None = None, role: CallersRole = Role.OPERATOR
) -> Status:
    """A `stop` token may ask too."""
    check_known(gateway, agent, role)
    return status_for(role, gateway.switch, agent, gateway.pipeline.quota)


@router.post("/kill")
async def kill(
    gateway: Gateway, operator: Operator, order: Kill, role: CallersRole = Role.OPERATOR
) -> Status:
    """A `stop` token may order it too."""
    check_known(gateway, order.agent, role)
    steps = gateway.switch.kill(Stage(order.stage), order.agent, operator)
    await Switch.pause_for(steps)
    return status_for(role, gateway.switch, order.agent, gateway.pipeline.quota)


@router.post("/resume")
def resume(gateway: Gateway, operator: Operator, order: Resume | None = None) -> Status:
    agent = order.agent if order else None
    check_known(gateway, agent)
    try:
        gateway.switch.resume(agent, operator)
    except CannotResume as error:
        raise Problem(409, "still_stopped", str(error)) from None
    except OSError as error:
        raise Problem(503, "state_unavailable", f"Nothing was resumed: {error}") from None
    return status_for(Role.OPERATOR, gateway.switch, agent, gateway.pipeline.quota)
