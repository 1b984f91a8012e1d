"""What the kill routes answer, to an operator and to the holder of a `stop` token."""

from dataclasses import replace

from pydantic import BaseModel, Field

from gateway.base.role import Role
from gateway.base.warden_wire import Step
from gateway.pipeline.log_quota import LogQuota
from gateway.state.kill.fleet import Replica
from gateway.state.kill.switch import Switch
from gateway.state.kill.wardens import Warden


class Status(BaseModel):
    stage: int = Field(description="For the agent that was named, or else the stage that holds for all.")
    epoch: int
    agents: dict[str, int] = Field(description="The agents that were stopped by name.")
    steps: list[Step] = Field(description="Of the latest kill; on the hosts, also of the latest resume.")
    wardens: list[Warden] | None = Field(description="Null for a `stop` token.")
    counted: dict[str, dict[str, int]] | None = Field(
        description="What stopped agents sent past their log quota, by kind. Null for a `stop` token."
    )
    replicas: list[Replica] | None = Field(
        description="Empty unless the database is shared. Null for a `stop` token."
    )


def status_for(role: Role, switch: Switch, agent: str | None, quota: LogQuota) -> Status:
    """A `stop` token is kept in exposed places, so it learns how each step went but no path or host name."""
    order, steps, is_operator = switch.order, switch.steps(agent), role is Role.OPERATOR
    return Status(
        stage=order.stage_of(agent),
        epoch=order.epoch,
        agents=dict(order.agents),
        steps=steps if is_operator else [replace(step, detail="", warden=None) for step in steps],
        wardens=switch.wardens.roll_call() if is_operator else None,
        counted=quota.counts() if is_operator else None,
        replicas=switch.replicas() if is_operator else None,
    )
