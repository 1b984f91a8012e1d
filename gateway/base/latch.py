"""The kill stage. It is held in memory, where every call reads it, and kept in a latch file.

- A latch file needs no free space to change. It is allocated once and holds two checksummed copies of a small
  JSON value. They are overwritten in place one after the other, so a crash can spoil only one.
- If the gateway's latch file is gone or cannot be read, the gateway starts halted.
"""

import hashlib
import json
import os
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from typing import Any

from gateway.base.files import sync, write_whole

ALL = "*"  # Stands for every agent. No agent can have this name.

_COPY_BYTES = 32 * 1024
_OFFSETS = (0, _COPY_BYTES)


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
    # The epoch of the latest kill and resume for each agent or ALL. They tell a warden what is new.
    kills: Mapping[str, int] = field(default_factory=dict)
    resumes: Mapping[str, int] = field(default_factory=dict)
    # Only a replica has these two. `base` is the epoch of the shared order that this one builds on.
    # `unspread` has the later kills, which the database may lack, as [stage, epoch] for each agent or ALL.
    base: int | None = None
    unspread: Mapping[str, list[int]] = field(default_factory=dict)

    @property
    def refuses(self) -> bool:
        """Whether any agent's calls are refused."""
        return max([self.stage, *self.agents.values()]) >= Stage.ISOLATE

    def stage_of(self, agent: str | None) -> int:
        return max(self.stage, self.agents.get(agent or "", Stage.RUNNING))

    def killed(self, agent: str) -> int:
        return max(self.kills.get(ALL, 0), self.kills.get(agent, 0))

    def resumed(self, agent: str) -> int:
        return max(self.resumes.get(ALL, 0), self.resumes.get(agent, 0))

    def is_killed_since(self, epoch: int, agent: str | None) -> bool:
        """Whether a resume of this agent, or with None of all, would lift a kill that came after `epoch`."""
        return (self.killed(agent) if agent else max(self.kills.values(), default=0)) > epoch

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
        found = read_latch_file(file) if file.exists() else None
        self.was_unreadable = found is None
        # An epoch must never come twice. If the count is lost, the clock gives one that is far beyond it.
        self.order = Order(**found) if found else Order().killing(Stage.HALT, None, int(time.time()))

    def save(self, order: Order | None = None) -> None:
        """Write `order`, by default the one in force, and read it back. Raises OSError."""
        with self._saving:
            write_latch_file(self._file, asdict(order or self.order))


def stored_order(file: Path) -> Order | None:
    """For a process other than the gateway. None if the file cannot be read."""
    with suppress(OSError):
        return Order(**found) if (found := read_latch_file(file)) else None
    return None


def allocate(file: Path) -> None:
    allocate_latch_file(file, asdict(Order()))


def allocate_latch_file(file: Path, value: object) -> None:
    write_whole(file, _encode(value) * len(_OFFSETS))


def write_latch_file(file: Path, value: object) -> None:
    """Returns once the value is on disk and has been read back. Raises OSError."""
    copy = _encode(value)
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        for offset in _OFFSETS:
            os.pwrite(descriptor, copy, offset)
            sync(descriptor)
    finally:
        os.close(descriptor)
    if read_latch_file(file) != value:
        raise OSError(f"{file} did not read back as it was written")


def read_latch_file(file: Path) -> Any:
    """The first sound copy, or None. The first is written first, so it is never the older of the two."""
    stored = file.read_bytes()
    for offset in _OFFSETS:
        checksum, _, content = stored[offset : offset + _COPY_BYTES].rstrip().partition(b" ")
        if hashlib.sha256(content).hexdigest().encode() == checksum:
            return json.loads(content)
    return None


def _encode(value: object) -> bytes:
    content = json.dumps(value, ensure_ascii=False).encode()
    line = hashlib.sha256(content).hexdigest().encode() + b" " + content
    if len(line) >= _COPY_BYTES:
        raise OSError("too much is stopped by name to keep in the latch")
    return line.ljust(_COPY_BYTES - 1) + b"\n"
