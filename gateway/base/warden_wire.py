"""All that passes between a gateway and a warden. The gateway sends numbers, never a command."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from gateway.base.latch import Order

ROUTE = "/v1/warden"
POLL_SECONDS = 2.0  # The gateway keeps a warden's request open this long, waiting for a new order.

State = Literal["running", "verified", "failed", "not_configured"]
# What is known of an agent's processes, from the least reassuring to the most.
ProcessState = Literal["failed", "unknown", "changing", "untouched", "isolated", "stopped"]
StageNumber = Annotated[int, Field(ge=0, le=3)]


class NotConfigured(Exception):
    """The settings give a step nothing to do."""


@dataclass
class Step:
    name: str
    state: State
    detail: str = ""
    # Only on the steps that a warden carries out:
    agent: str | None = None
    warden: str | None = None

    @classmethod
    def attempt(cls, name: str, job: Callable[[], str]) -> "Step":
        """Run a step's job, which returns the detail. It never raises, so that the other steps go on."""
        try:
            return cls(name, "verified", job())
        except NotConfigured as error:
            return cls(name, "not_configured", str(error))
        except Exception as error:
            return cls(name, "failed", str(error) or type(error).__name__)


# A sandbox's report has this step for as long as ending the sandbox is not known to stop the agent.
OUTSIDE = Step("outside", "not_configured", "It has also called from outside its sandbox.")


class Held(BaseModel):
    """How things stand with one agent, on its host."""

    stage: StageNumber
    steps: list[Step]
    faults: list[str] = Field(description="What would keep a kill from working.")

    @property
    def processes(self) -> ProcessState:
        """Saving the stage and taking a snapshot do nothing to them, so those steps do not count."""
        acting = {step.state for step in self.steps if step.name not in ("host_latch", "host_snapshot")}
        if "failed" in acting:
            return "failed"
        if self.has(OUTSIDE.name):
            return "unknown"
        if "running" in acting:
            return "changing"
        if self.stage < 2 or "verified" not in acting:
            return "untouched"
        # The step `halt` is there only to say that nothing is set up to halt the agent.
        return "stopped" if self.stage == 3 and not self.has("halt") else "isolated"

    def has(self, step: str) -> bool:
        return any(each.name == step for each in self.steps)


class Report(BaseModel):
    epoch: int | None = Field(description="Of the last orders that were taken in. None asks for them now.")
    agents: dict[str, Held]

    @property
    def is_busy(self) -> bool:
        return any(step.state == "running" for held in self.agents.values() for step in held.steps)


class Wanted(BaseModel):
    stage: StageNumber
    killed: int = Field(description="The epoch of the latest kill that covered this agent, or 0.")
    resumed: int = Field(description="The same, of the latest resume.")


class Orders(BaseModel):
    epoch: int
    agents: dict[str, Wanted]
    log_head: dict[str, Any]

    @classmethod
    def for_agents(cls, agents: Iterable[str], order: Order, log_head: dict[str, Any]) -> "Orders":
        wanted = {
            agent: Wanted(
                stage=order.stage_of(agent), killed=order.killed(agent), resumed=order.resumed(agent)
            )
            for agent in agents
        }
        return cls(epoch=order.epoch, agents=wanted, log_head=log_head)
