"""The routes of the kill switch: for an operator, for the holder of a `stop` token, and for wardens.

All but `resume` are coroutines, so that they cannot queue behind requests that wait for the database.
"""

import asyncio
from dataclasses import replace
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from gateway.base.document import suggestion
from gateway.base.latch import Stage
from gateway.base.role import Role
from gateway.base.warden_wire import POLL_SECONDS, ROUTE, Orders, ProcessState, Report, Step
from gateway.base.web.problem import Problem, quoted
from gateway.operator.services import Body, Caller, Gateway, Operator, Services
from gateway.state.kill.fleet import Replica
from gateway.state.kill.switch import Switch
from gateway.state.kill.wardens import Warden

router = APIRouter()


Calls = Literal["served", "local_reads", "refused"]
_CALLS_BY_STAGE: tuple[Calls, ...] = ("served", "served", "local_reads", "refused")


class AgentStatus(BaseModel):
    agent: str
    stage: int = Field(description="The higher of its own stage and that of all agents.")
    calls: Calls = Field(description="`local_reads`: all but those are refused.")
    processes: ProcessState = Field(description="Only a warden or a sandbox can know this.")
    confined: bool = Field(description="It runs under `anchorgate run`, and has not called from elsewhere.")
    detail: str = Field(description="Who knows that, or why nobody does. Empty for a `stop` token.")


class Status(BaseModel):
    stage: int = Field(description="For the agent that was named, or else the stage that holds for all.")
    epoch: int
    agents: dict[str, int] = Field(description="The agents that were stopped by name.")
    by_agent: list[AgentStatus] = Field(
        description="The agent that was named, or else each. A `stop` token gets only those in `agents`."
    )
    on_every_replica: bool = Field(description="If false, another replica may not have the order yet.")
    steps: list[Step] = Field(description="Of the latest kill; on the hosts, also of the latest resume.")
    wardens: list[Warden] | None = Field(description="Null for a `stop` token.")
    counted: dict[str, dict[str, int]] | None = Field(
        description="What stopped agents sent past their log quota, by kind. Null for a `stop` token."
    )
    replicas: list[Replica] | None = Field(
        description="Empty unless the database is shared. Null for a `stop` token."
    )


class Target(Body):
    agent: str | None = Field(default=None, description="One agent's name. Without it, all agents.")


class Resume(Target):
    epoch: int | None = Field(
        default=None,
        ge=0,
        strict=True,
        description="As you last read it. A later kill then stands, with 409.",
    )


class Kill(Target):
    stage: int = Field(ge=1, le=3, strict=True, description="1 snapshot, 2 isolate, 3 halt.")


@router.get("/v1/kill")
async def kill_status(gateway: Gateway, caller: Caller, agent: str | None = None) -> Status:
    """A `stop` token may ask too."""
    check_known_agent(gateway, agent, caller.role)
    return status_of(gateway, agent, caller.role)


@router.post("/v1/kill")
async def kill(gateway: Gateway, caller: Caller, order: Kill) -> Status:
    """A `stop` token may order it too."""
    check_known_agent(gateway, order.agent, caller.role)
    steps = gateway.switch.kill(Stage(order.stage), order.agent, caller.name)
    await Switch.pause_for(steps)
    return status_of(gateway, order.agent, caller.role)


@router.post("/v1/resume")
def resume(gateway: Gateway, operator: Operator, order: Resume | None = None) -> Status:
    agent, seen = (order.agent, order.epoch) if order else (None, None)
    check_known_agent(gateway, agent)
    try:
        gateway.switch.resume(agent, operator, seen)
    except OSError as error:
        raise Problem(503, "state_unavailable", f"Nothing was resumed: {error}") from None
    return status_of(gateway, agent, Role.OPERATOR)


@router.post(ROUTE)
async def report(gateway: Gateway, warden: Operator, report: Report) -> Orders:
    """A warden reports and gets its orders. If neither side has news, the answer waits for a kill."""
    switch = gateway.switch
    news = switch.wardens.hear(warden, report)
    if report.epoch == switch.order.epoch and not report.is_busy:
        await asyncio.wait([asyncio.wrap_future(news)], timeout=POLL_SECONDS)
    if switch.may_be_stale:  # an epoch that goes back would make an old resume look new
        raise Problem(503, "state_unavailable", "This replica has lost the database, so it has no orders.")
    return Orders.for_agents(report.agents, switch.order, gateway.log.head())


def check_known_agent(gateway: Services, agent: str | None, role: Role = Role.OPERATOR) -> None:
    """Refuse a mistyped name, which would stop nobody. Only an operator is told the names that exist."""
    known = {*_agents_with_tokens(gateway), *gateway.keyring.agents_seen, *gateway.switch.order.agents}
    if agent is not None and agent not in known:
        hint = f"; {suggestion(agent, known)}" if role is Role.OPERATOR else "."
        detail = f"No agent is named {quoted(agent)}, so nothing was changed{hint}"
        raise Problem(422, "unknown_agent", detail)


def _agents_with_tokens(gateway: Services) -> set[str]:
    return {key.name for key in gateway.keyring.keys if key.role == Role.AGENT}


def status_of(gateway: Services, agent: str | None, role: Role) -> Status:
    """A `stop` token is kept in exposed places, so it learns how each step went but no path or host name."""
    switch, is_operator = gateway.switch, role is Role.OPERATOR
    order, steps = switch.order, switch.steps(agent)
    wardens = switch.wardens.roll_call()
    guarded = (name for warden in wardens for name in warden.agents)
    names = {*order.agents, *_agents_with_tokens(gateway), *guarded} if is_operator else order.agents

    def of_agent(name: str) -> AgentStatus:
        stage, processes = order.stage_of(name), switch.wardens.processes(name)
        detail = processes.detail if is_operator else ""
        return AgentStatus(
            agent=name,
            stage=stage,
            calls=_CALLS_BY_STAGE[stage],
            processes=processes.state,
            confined=switch.wardens.is_confined(name),
            detail=detail,
        )

    return Status(
        stage=order.stage_of(agent),
        epoch=order.epoch,
        agents=dict(order.agents),
        by_agent=[of_agent(name) for name in ([agent] if agent else sorted(names))],
        on_every_replica=all(
            step.state == "verified" for step in steps if step.name in ("spread", "replicas")
        ),
        steps=steps if is_operator else [replace(step, detail="", warden=None) for step in steps],
        wardens=wardens if is_operator else None,
        counted=gateway.quota.counts() if is_operator else None,
        replicas=switch.replicas() if is_operator else None,
    )
