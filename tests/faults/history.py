"""What was seen from outside the gateway. Times are nanoseconds on the test's clock, which never jumps."""

import math
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Call:
    agent: str
    door: str
    guarded: bool
    mark: str  # in its arguments; only repeats of one guarded call share it

    @property
    def runs_in_the_agent(self):
        return self.door in ("api", "hook")

    @property
    def is_for_an_upstream(self):
        return self.door in ("http", "mcp", "stdio")


@dataclass(frozen=True)
class Run:
    """The upstream received the call, or the agent was told to go ahead, between these two times."""

    call: Call
    earliest: int
    latest: int
    log_synced: int


@dataclass(frozen=True)
class Reply:
    """The agent received the upstream's whole reply."""

    call: Call
    log_synced: int


@dataclass
class Grant:
    """The operator asked to approve a card and was not refused. An answer lost in a fault may be a yes."""

    mark: str
    asked: int
    confirmed: float = math.inf


@dataclass
class Stop:
    """A kill that the gateway answered."""

    agent: str | None
    stage: int
    asked: int
    answered: int
    verified: set[str]  # its steps
    resumed: float = math.inf  # when a resume that may have worked was asked for

    def covers(self, call):
        is_spared = self.stage == 2 and call.runs_in_the_agent and not call.guarded
        return self.stage >= 2 and self.agent in (None, call.agent) and not is_spared


@dataclass
class History:
    calls: dict[str, Call] = field(default_factory=dict)  # by mark
    first_asked: dict[str, int] = field(default_factory=dict)  # by mark
    tunnels: dict[tuple, str] = field(default_factory=dict)  # marks by address; a tunnel has no arguments
    runs: list[Run] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    grants: dict[str, Grant] = field(default_factory=dict)  # by card
    stops: list[Stop] = field(default_factory=list)
    restarts: list[int] = field(default_factory=list)
    latch_put_back: list[range] = field(default_factory=list)  # from when it was copied until then
    surprises: list[str] = field(default_factory=list)  # answers that no fault excuses
