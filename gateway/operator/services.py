"""What the operator's routes may use of the running gateway, and how FastAPI hands it to them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from gateway.base.home import Home
from gateway.base.role import Identity, Role
from gateway.diagnosis.provenance.history.async_history import AsyncHistory
from gateway.log import Log
from gateway.pipeline.live_policy import LivePolicy
from gateway.pipeline.log_quota import LogQuota
from gateway.pipeline.meter import Meter
from gateway.state.alerts.outbox import Outbox
from gateway.state.alerts.raising import Alerts
from gateway.state.approvals import Approvals
from gateway.state.database import Database
from gateway.state.definitions import Definitions
from gateway.state.holds import Holds
from gateway.state.keys import Keyring
from gateway.state.kill.switch import Switch
from gateway.state.membership import Membership
from gateway.state.pins import Pins
from gateway.state.settings import Settings
from gateway.state.watchdog_orders import Nudges


@dataclass(frozen=True)
class Services:
    """The server builds this from its parts."""

    home: Home
    settings: Settings
    log: Log
    database: Database
    keyring: Keyring
    membership: Membership | None  # None unless there are replicas
    policy: LivePolicy
    approvals: Approvals
    holds: Holds
    pins: Pins
    definitions: Definitions  # of MCP tools
    switch: Switch
    alerts: Alerts
    outbox: Outbox
    nudges: Nudges
    meter: Meter
    quota: LogQuota
    history: AsyncHistory  # not shared with the agents, so an operator's search never queues behind theirs
    readiness_checks: Callable[[], Awaitable[dict[str, bool]]]


# These are coroutines because FastAPI would queue plain functions for its thread pool.
async def _services(request: Request) -> Services:
    services: Services = request.state.services
    return services


async def _operator(request: Request) -> str:
    identity: Identity = request.state.operator
    return identity.name


async def _role(request: Request) -> Role:
    identity: Identity = request.state.operator
    return identity.role


Gateway = Annotated[Services, Depends(_services)]
Operator = Annotated[str, Depends(_operator)]  # the name on the caller's token
CallersRole = Annotated[Role, Depends(_role)]
