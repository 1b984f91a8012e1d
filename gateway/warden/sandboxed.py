"""The warden of one sandbox. It runs in `anchorgate run`, outside the sandbox, and needs no root.

- The gateway's latch is the only record of the stage, so this keeps none of its own.
- Orders come from the gateway's socket, and from its latch file. So `kill --local` works with the gateway
  dead, and a kill still arrives if the gateway cannot write the file.
"""

import os
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NoReturn, Protocol

from gateway.base.home import Home
from gateway.base.latch import ALL, Latch, Order, Stage, stored_order
from gateway.base.sandbox_wire import Request, SandboxFiles
from gateway.base.warden_wire import Held, Orders, Report, Step
from gateway.warden import processes
from gateway.warden.applied_stage import StageInMemory
from gateway.warden.guard import Guard
from gateway.warden.measure import Failed, Measure, wait_until
from gateway.warden.snapshot import HostSnapshots

_TICK_SECONDS = 0.2
_BUSY_SECONDS = 0.05
_RETRY_SECONDS = 0.5
_ENDING_SECONDS = 5
_LAST_REPORT_SECONDS = 2
_SNAPSHOT_BYTES = 2**30
_SNAPSHOT_SECONDS = 60


class Sandbox(Protocol):
    pid: int

    def signal(self, number: int) -> None: ...
    def has_ended(self, within: float | None = 0) -> bool: ...


class Relay(Protocol):
    def cut(self) -> None: ...
    def restore(self) -> None: ...
    def is_cut(self) -> bool: ...


@dataclass
class _Traffic(Measure):
    relay: Relay
    name = "network"
    stage = Stage.ISOLATE

    def check(self) -> str:
        return "Cut the sandbox's connections."

    def act(self, noted: list[str]) -> None:
        self.relay.cut()

    def verify(self) -> str:
        if not self.relay.is_cut():
            raise Failed("The sandbox still has a connection.")
        return "The sandbox has no connection, and gets no new one."

    def undo(self, noted: list[str]) -> str:
        self.relay.restore()
        return "The sandbox reaches the gateway again."


@dataclass
class _Processes(Measure):
    sandbox: Sandbox
    name = "processes"
    stage = Stage.HALT

    def check(self) -> str:
        return "End every process in the sandbox."

    def act(self, noted: list[str]) -> None:
        self.sandbox.signal(signal.SIGKILL)
        self.sandbox.has_ended(_ENDING_SECONDS)

    def verify(self) -> str:
        if not self.sandbox.has_ended():
            raise Failed("A process in the sandbox does not end.")
        return "Every process in the sandbox has ended."

    def undo(self, noted: list[str]) -> str:
        return "The agent may be started again."


def halt_here(home: Home, agent: str | None) -> dict[str, Held]:
    """Halt the home's sandboxes with no gateway, by writing its latch. Raises OSError."""
    latch, files = Latch(home.latch), SandboxFiles(home)
    order = latch.order.killing(Stage.HALT, agent)
    if order.base is not None:  # A replica passes the kill on to the others when it starts again.
        order = replace(order, unspread={**order.unspread, agent or ALL: [Stage.HALT, order.epoch]})
    latch.save(order)

    def ended(name: str) -> str:
        if not wait_until(lambda: not files.runs(name), 2 * _ENDING_SECONDS, _BUSY_SECONDS):
            raise Failed(f"`anchorgate run` goes on, as process {', '.join(map(str, files.runs(name)))}.")
        return "No sandbox of it is running."

    return {
        name: Held(stage=Stage.HALT, steps=[Step.attempt("processes", partial(ended, name))], faults=[])
        for name in files.agents()
        if agent in (None, name)
    }


class SandboxWarden:
    def __init__(
        self, home: Home, agent: str, sandbox: Sandbox, relay: Relay, folders: Sequence[Path]
    ) -> None:
        """`folders` are those that a snapshot copies."""
        self._home, self._files, self._agent, self._sandbox = home, SandboxFiles(home), agent, sandbox
        snapshots = HostSnapshots(
            store=self._files.of(agent) / "snapshots",
            folders=folders,
            running=lambda: [] if sandbox.has_ended() else processes.descendants_of(sandbox.pid),
            head_file=home.log / "gateway.head",
            most_bytes=_SNAPSHOT_BYTES,
            seconds=_SNAPSHOT_SECONDS,
            suffix=f"-{os.getpid()}",
        )
        self._latch = StageInMemory()
        self._guard = Guard(self._latch, snapshots, [_Traffic(relay), _Processes(sandbox)], absent=())
        self._stored: Order | None = None
        self._news = threading.Event()

    def first_stage(self) -> int:
        """Ask once the sandbox is known to the gateway, so that no kill falls between. Raises OSError."""
        self._exchange()
        self._read_latch()
        return self._latch.applied.stage

    def guard(self) -> int:
        """Carry out orders until the sandbox has ended and every step is reported. Returns the last stage."""
        threading.Thread(target=self._poll_forever, daemon=True).start()
        threading.Thread(target=self._await_end, daemon=True).start()
        while not self._sandbox.has_ended() or self._report().is_busy:
            self._read_latch()
            self._guard.start_due_steps()
            self._news.wait(_BUSY_SECONDS if self._report().is_busy else _TICK_SECONDS)
            self._news.clear()
        if self._latch.applied.stage:
            last = threading.Thread(target=self._try_exchange, daemon=True)
            last.start()
            last.join(_LAST_REPORT_SECONDS)
        return self._latch.applied.stage

    def _await_end(self) -> None:
        self._sandbox.has_ended(within=None)
        self._news.set()

    def _report(self) -> Report:
        applied = self._latch.applied
        return Report(epoch=applied.epoch, agents={self._agent: self._guard.host_state(applied)})

    def _poll_forever(self) -> NoReturn:
        while True:
            time.sleep(self._try_exchange())

    def _try_exchange(self) -> float:
        """Returns how long to pause before the next."""
        with suppress(OSError, ValueError):
            return _BUSY_SECONDS if self._exchange().is_busy else 0
        return _RETRY_SECONDS

    def _exchange(self) -> Report:
        request = Request(agent=self._agent, run=os.getpid(), report=(report := self._report()))
        orders = Orders.model_validate_json(self._files.ask(request))
        self._guard.log_head = orders.log_head
        self._follow(orders)
        return report

    def _read_latch(self) -> None:
        if (order := stored_order(self._home.latch)) and order != self._stored:
            self._stored = order
            self._follow(Orders.for_agents([self._agent], order, {}))

    def _follow(self, orders: Orders) -> None:
        before, wanted = self._latch.applied, orders.agents[self._agent]
        if self._latch.change(lambda applied: applied.following(wanted, orders.epoch, source="")) != before:
            self._news.set()
