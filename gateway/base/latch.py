"""The kill stage: held in memory, where every call reads it, and kept in a file that needs no free space.

If the file is gone or cannot be read, the gateway starts halted.
"""

import threading
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import IntEnum
from pathlib import Path

from gateway.base import slots

ALL = "*"  # no agent can have this name


class Stage(IntEnum):
    RUNNING = 0
    SNAPSHOT = 1
    ISOLATE = 2
    HALT = 3


@dataclass(frozen=True)
class Order:
    """What the operator has ordered so far. Every kill and every resume raises `epoch`."""

    epoch: int = 0
    stage: int = Stage.RUNNING
    agents: Mapping[str, int] = field(default_factory=dict)
    # The epoch of the latest kill and resume, by whom it named. A warden tells by them what is new.
    kills: Mapping[str, int] = field(default_factory=dict)
    resumes: Mapping[str, int] = field(default_factory=dict)
    # Only on a replica: the epoch of the shared order that this one builds on, and the kills since, which
    # the database may lack. Each is a stage and an epoch, by whom it named.
    base: int | None = None
    unspread: Mapping[str, list[int]] = field(default_factory=dict)

    def stage_of(self, agent: str | None) -> int:
        return max(self.stage, self.agents.get(agent or "", Stage.RUNNING))

    def killed(self, agent: str) -> int:
        return max(self.kills.get(ALL, 0), self.kills.get(agent, 0))

    def resumed(self, agent: str) -> int:
        return max(self.resumes.get(ALL, 0), self.resumes.get(agent, 0))

    def killing(self, stage: int, agent: str | None, epoch: int | None = None) -> "Order":
        """A lower stage never undoes a higher one."""
        epoch = epoch or self.epoch + 1
        if agent is None:
            return replace(self, epoch=epoch, stage=max(self.stage, stage), kills={ALL: epoch})
        agents = {**self.agents, agent: max(self.agents.get(agent, Stage.RUNNING), stage)}
        return replace(self, epoch=epoch, agents=agents, kills={**self.kills, agent: epoch})

    def resuming(self, agent: str | None, epoch: int | None = None) -> "Order":
        epoch = epoch or self.epoch + 1
        if agent is None:
            return Order(epoch, resumes={ALL: epoch})
        others = {name: stage for name, stage in self.agents.items() if name != agent}
        return replace(self, epoch=epoch, agents=others, resumes={**self.resumes, agent: epoch})


class Latch:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._saving = threading.Lock()
        found = slots.read(file) if file.exists() else None
        self.was_unreadable = found is None
        # The count is lost, and an epoch must never come twice. The clock is far beyond any count.
        self.order = Order(**found) if found else Order(epoch=int(time.time()), stage=Stage.HALT)

    def save(self, order: Order | None = None) -> None:
        """Write `order`, by default the one in force, and read it back. Raises OSError."""
        with self._saving:
            slots.write(self._file, asdict(order or self.order))


def allocate(file: Path) -> None:
    slots.allocate(file, asdict(Order()))
