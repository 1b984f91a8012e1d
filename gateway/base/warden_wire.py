"""All that passes between a gateway and a warden. The gateway sends numbers, never a command."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

ROUTE = "/v1/warden"
POLL_SECONDS = 2.0  # the longest that the gateway keeps a warden waiting for news

State = Literal["running", "verified", "failed", "not_configured"]
StageNumber = Annotated[int, Field(ge=0, le=3)]


@dataclass
class Step:
    name: str
    state: State
    detail: str = ""
    # Only on the steps that a warden carries out:
    agent: str | None = None
    warden: str | None = None

    def entry(self, epoch: int | None) -> dict[str, Any]:
        facts = {key: value for key, value in asdict(self).items() if value is not None}
        return {"kind": "kill", "event": "step", "epoch": epoch, **facts}


class HostState(BaseModel):
    """How things stand with one agent, on its host."""

    stage: StageNumber
    steps: list[Step]
    faults: list[str] = Field(description="What would keep a kill from working.")


class Report(BaseModel):
    epoch: int | None = Field(description="Of the last orders that were taken in. None asks for them now.")
    agents: dict[str, HostState]

    @property
    def is_busy(self) -> bool:
        return any(step.state == "running" for held in self.agents.values() for step in held.steps)


class AgentOrder(BaseModel):
    stage: StageNumber
    killed: int = Field(description="The epoch of the latest kill that covered this agent, or 0.")
    resumed: int = Field(description="The same, of the latest resume.")


class Orders(BaseModel):
    epoch: int
    agents: dict[str, AgentOrder]
    log_head: dict[str, Any]
