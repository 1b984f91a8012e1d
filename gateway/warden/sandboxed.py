"""The warden of one sandbox. It runs in `anchorgate run`, outside the sandbox, and needs no root.

- The gateway's latch is the only record of the stage, so this keeps none of its own.
- Orders come from the gateway's socket. A halt is also read from files, so that it needs no gateway.
- If `run` is stuck, the gateway or `kill --local` ends the sandbox in its place.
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

from gateway.base.files import sync_folder
from gateway.base.home import Home
from gateway.base.latch import Stage, stored_order
from gateway.base.sandbox_wire import Request, SandboxFiles
from gateway.base.warden_wire import OUTSIDE, Held, Orders, Report, Step
from gateway.warden import processes
from gateway.warden.applied_stage import StageInMemory
from gateway.warden.guard import Guard
from gateway.warden.measure import Failed, Measure, wait_until
from gateway.warden.snapshot import HostSnapshots

_TICK_SECONDS = 0.2
_BUSY_SECONDS = 0.05
_RETRY_SECONDS = 0.5
_ENDING_SECONDS = 5
_OWN_HALT_SECONDS = 2  # `kill --local` gives `run` this long to list the processes and end them itself.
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
    has_acted: bool = False
    name = "processes"
    stage = Stage.HALT

    def check(self) -> str:
        return "End every process in the sandbox."

    def act(self, noted: list[str]) -> None:
        self.has_acted = True
        self.sandbox.signal(signal.SIGKILL)
        self.sandbox.has_ended(_ENDING_SECONDS)

    def verify(self) -> str:
        if not self.sandbox.has_ended():
            raise Failed("A process in the sandbox does not end.")
        return "Every process in the sandbox has ended."

    def undo(self, noted: list[str]) -> str:
        return "The agent may be started again."


def halt_here(files: SandboxFiles, agents: Sequence[str]) -> dict[str, Held]:
    """Halt the agents' sandboxes with no gateway. Only a gateway writes its latch, so this leaves it word."""

    def leave_word(agent: str) -> str:
        files.local_halt(agent).touch()
        sync_folder(files.of(agent))
        return "It will outlast a restart."

    def end(agent: str) -> str:
        for run in files.runs(agent):
            end_sandbox(files, agent, run)
        return "No sandbox of it is running."

    def held(agent: str) -> Held:
        steps = [saved[agent], Step.attempt("processes", partial(end, agent))]
        return Held(
            stage=Stage.HALT, steps=[*steps, *([OUTSIDE] if files.has_left(agent) else [])], faults=[]
        )

    saved = {agent: Step.attempt("host_latch", partial(leave_word, agent)) for agent in agents}
    wait_until(lambda: not any(map(files.runs, agents)), _OWN_HALT_SECONDS, _BUSY_SECONDS)
    return {agent: held(agent) for agent in agents}


def end_sandbox(files: SandboxFiles, agent: str, run: int) -> str:
    """End a sandbox from outside its `run`, whose only child is bubblewrap. Raises Failed or OSError.

    The number may be from another PID namespace, so it counts only if that process holds the run's file.
    """
    held, file = set(), (files.of(agent) / f"{run}.run").resolve()
    for descriptor in Path(f"/proc/{run}/fd").glob("*"):
        with suppress(FileNotFoundError):
            held.add(descriptor.readlink())
    if file in held:
        processes.end_grandchildren(run, seconds=1)
    elif run in files.runs(agent):
        raise Failed("`anchorgate run` does not answer, and its processes cannot be seen from here.")
    return "Every process in the sandbox has ended."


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
        self._processes = _Processes(sandbox)
        self._guard = Guard(self._latch, snapshots, [_Traffic(relay), self._processes], absent=())
        self._news = threading.Event()

    def first_stage(self) -> int:
        """Ask once the sandbox is known to the gateway, so that no kill falls between. Raises OSError."""
        self._exchange()
        # Nothing has run that a snapshot could show.
        self._latch.change(lambda applied: replace(applied, snapshot=""))
        self._look_for_halt()
        if (stage := self._latch.applied.stage) < Stage.ISOLATE:
            self._files.note_start(self._agent)
        return stage

    def guard(self) -> int:
        """Carry out orders until the sandbox has ended and every step is reported. Returns the last stage."""
        threading.Thread(target=self._poll_forever, daemon=True).start()
        threading.Thread(target=self._await_end, daemon=True).start()
        while not self._sandbox.has_ended() or self._report().is_busy:
            self._look_for_halt()
            self._guard.start_due_steps()
            self._news.wait(_BUSY_SECONDS if self._report().is_busy else _TICK_SECONDS)
            self._news.clear()
        self._look_for_halt()  # While we were stuck, another may have carried it out.
        if self._latch.applied.stage:
            last = threading.Thread(target=self._try_exchange, daemon=True)
            last.start()
            last.join(_LAST_REPORT_SECONDS)
        # A quick resume may already have lifted the halt that ended the sandbox.
        return Stage.HALT if self._processes.has_acted else self._latch.applied.stage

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
        before, wanted = self._latch.applied, orders.agents[self._agent]
        if self._latch.change(lambda applied: applied.following(wanted, orders.epoch, source="")) != before:
            self._news.set()
        return report

    def _look_for_halt(self) -> None:
        """The gateway deletes the word of `kill --local` once its latch has it, so the latch is read last."""
        if not self._files.local_halt(self._agent).exists():
            order = stored_order(self._home.latch)
            if not order or order.stage_of(self._agent) < Stage.HALT:
                return
        self._latch.change(lambda now: now if now.stage == Stage.HALT else now.killing(Stage.HALT))
