"""What every route shares: the parts of the gateway that it may use, its caller, and the common shapes."""

from collections.abc import Callable
from concurrent.futures import Future
from operator import attrgetter
from typing import Annotated, Any, Generic, Protocol, TypeVar

from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from gateway.base.home import Home
from gateway.base.live import LiveFiles
from gateway.base.role import Identity
from gateway.diagnosis.provenance.history.async_history import AsyncHistory
from gateway.log import Log
from gateway.pipeline.live_policy import LivePolicy
from gateway.pipeline.log_quota import LogQuota
from gateway.pipeline.meter import Meter
from gateway.state.alerts.outbox import Outbox
from gateway.state.alerts.raising import Alerts
from gateway.state.approvals import Approvals
from gateway.state.budgets import Budgets
from gateway.state.database import Database
from gateway.state.definitions import Definitions
from gateway.state.holds import Holds
from gateway.state.keys import Keyring
from gateway.state.kill.switch import Switch
from gateway.state.membership import Membership
from gateway.state.pins import Pins
from gateway.state.settings import Settings
from gateway.state.spending import Spending
from gateway.state.tables import Approval
from gateway.state.watchdog_orders import Nudges


class Services(Protocol):
    """What the operator's listener may use of the server's parts."""

    home: Home
    live_files: LiveFiles
    log: Log
    database: Database
    keyring: Keyring
    membership: Membership | None  # None unless there are replicas
    policy: LivePolicy
    approvals: Approvals
    run_approved: Callable[[Approval, str], Future[None]]  # sends its stored call, for this operator
    holds: Holds
    pins: Pins
    budgets: Budgets
    spending: Spending  # on models
    definitions: Definitions  # of MCP tools
    switch: Switch
    alerts: Alerts
    outbox: Outbox
    nudges: Nudges
    meter: Meter
    quota: LogQuota
    history: AsyncHistory  # not shared with the agents, so an operator's search never queues behind theirs

    @property
    def settings(self) -> Settings: ...

    async def readiness_checks(self) -> dict[str, bool]: ...


def provided(attribute: str) -> Any:
    """A dependency on what a gate or the app has attached to the request, such as `state.services`."""
    read = attrgetter(attribute)

    async def dependency(request: Request) -> Any:  # FastAPI would queue a plain function for its thread pool
        return read(request)

    return Depends(dependency)


Gateway = Annotated[Services, provided("state.services")]
Caller = Annotated[Identity, provided("state.operator")]
Operator = Annotated[str, provided("state.operator.name")]


Item = TypeVar("Item")
PageSize = Annotated[int, Query(ge=1, le=1000)]


class Body(BaseModel):
    """A request's body. An unknown key is an error: a misspelt `agent` must not resume every agent."""

    model_config = ConfigDict(extra="forbid")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Pass as `after` for the next, older page.")
