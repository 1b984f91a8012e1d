"""The gateway's view of the sandboxes of `anchorgate run`.

Sandboxes come and go, and an agent may have several. So all of one agent's are presented to `Wardens` as one
warden, which also answers while none is running.

- A sandbox exists for as long as its file is locked, whether or not it answers.
- An agent is confined if no call of its own has come from elsewhere since its last sandbox started. Once one
  has, ending its sandboxes is not known to stop it.
"""

import math
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from gateway.base import background
from gateway.base.latch import Latch, Order, Stage
from gateway.base.role import Role
from gateway.base.sandbox_wire import SandboxFiles
from gateway.base.warden_wire import OUTSIDE, POLL_SECONDS, Held, Report, Step
from gateway.state.kill.wardens import SANDBOX, SILENT_AFTER, Wardens
from gateway.warden.sandboxed import end_sandbox

_REFRESH_SECONDS = 0.5
_UNUSED_SECONDS = 2.0  # While no agent has a sandbox. A new one reports by itself, and a kill ends the wait.


@dataclass(frozen=True)
class _Run:
    moment: float
    epoch: int | None = None
    held: Held | None = None  # None until it reports.


class Sandboxes:
    def __init__(self, files: SandboxFiles, latch: Latch, wardens: Wardens, replica: str | None) -> None:
        self.files = files
        self._outside_calls: dict[str, float] = {}  # When each agent last called from outside a sandbox.
        self._latch = latch
        self._wardens = wardens
        self._host = f"@{replica}" if replica else ""
        self._runs: dict[str, dict[int, _Run]] = {}  # by agent, and by the process id of `run`
        self._refreshing = threading.Lock()
        self._ordered = threading.Condition()  # It is never held during I/O, as a kill takes it.
        self._is_closed = False
        wardens.on_order = self._wake
        background.start("sandboxes", self._keep_refreshing)

    def close(self) -> None:
        self._is_closed = True
        self._wake()

    def pause(self) -> float:
        """How long to wait between two looks at the sandboxes' files."""
        return _REFRESH_SECONDS if self._runs else _UNUSED_SECONDS

    def note_call_from_outside(self, agent: str) -> None:
        """It is on every call's path, so it does no I/O."""
        self._outside_calls[agent] = time.time()

    def outside_calls(self) -> dict[str, int]:
        """For the other replicas. Each change wakes them, so it is in whole seconds."""
        return {agent: math.ceil(called_at) for agent, called_at in self._outside_calls.copy().items()}

    def overhear(self, passed_on: Iterable[Mapping[str, float]]) -> None:
        """Take in each replica's `outside_calls`."""
        for agent, called_at in (each for calls in passed_on for each in calls.items()):
            if called_at > self._outside_calls.get(agent, 0):
                self._outside_calls[agent] = called_at

    def hear(self, agent: str, run: int, report: Report) -> None:
        """If neither side has news, this waits a while for a kill or a resume."""
        heard = _Run(time.monotonic(), report.epoch, report.agents[agent])
        with self._refreshing:
            self._runs.setdefault(agent, {})[run] = heard
            self._refresh(agent)
        if not report.is_busy:
            self._wait_for_order(report.epoch, POLL_SECONDS)

    def refresh(self) -> None:
        with self._refreshing:
            for agent in {*self.files.agents(), *self._runs}:
                self._refresh(agent)

    def _wake(self) -> None:
        with self._ordered:
            self._ordered.notify_all()

    def _wait_for_order(self, seen: int | None, seconds: float) -> None:
        with self._ordered:
            self._ordered.wait_for(lambda: self._latch.order.epoch != seen or self._is_closed, seconds)

    def _keep_refreshing(self) -> None:
        while not self._is_closed:
            seen = self._latch.order.epoch
            with suppress(OSError):
                self.refresh()
            self._wait_for_order(seen, self.pause())

    def _refresh(self, agent: str) -> None:
        order, name = self._latch.order, f"{SANDBOX}{agent}{self._host}"
        with suppress(OSError):  # The agent's warden then falls silent, which the operator sees.
            if held := self._merged(agent, order):
                self._wardens.hear(name, Report(epoch=order.epoch, agents={agent: held}))
            else:
                self._wardens.forget(name)

    def _merged(self, agent: str, order: Order) -> Held | None:
        """None if no sandbox has anything to say of the agent."""
        if called_at := self._outside_calls.get(agent):
            self.files.note_call_from_outside(agent, called_at)
        states, stage = self._states(agent, order), order.stage_of(agent)
        if not states:
            if not (self.files.is_confined(agent) and agent in self._wardens.token_names(Role.AGENT)):
                return None
            idle = Step("processes", "verified", "No sandbox of it is running.")
            return Held(stage=stage, steps=[idle] if stage else [], faults=[])
        outside = [OUTSIDE] if self.files.has_left(agent) else []
        return Held(
            stage=min(each.stage for each in states),
            steps=[*(step for each in states for step in each.steps), *outside],
            faults=[fault for each in states for fault in each.faults],
        )

    def _states(self, agent: str, order: Order) -> list[Held]:
        running, known = self.files.runs(agent), self._runs.setdefault(agent, {})
        states = [
            self._of_running(agent, run, known.setdefault(run, _Run(time.monotonic())), order)
            for run in running
        ]
        for run in known.keys() - running:
            if held := _of_ended(known[run], agent, order):
                states.append(held)
            else:
                del known[run]
        return states

    def _of_running(self, agent: str, run: int, last: _Run, order: Order) -> Held:
        stage, latest = order.stage_of(agent), max(order.killed(agent), order.resumed(agent))
        if time.monotonic() - last.moment > SILENT_AFTER:
            step = silence = Step("sandbox", "failed", "`anchorgate run` does not answer.")
            if stage == Stage.HALT:
                step = Step.attempt("processes", partial(end_sandbox, self.files, agent, run))
            return Held(stage=stage, steps=[step] if stage else [], faults=[silence.detail])
        if last.held and last.epoch is not None and last.epoch >= latest:
            return last.held
        return Held(stage=stage, steps=[Step("sandbox", "running", "It is yet to report.")], faults=[])


def _of_ended(last: _Run, agent: str, order: Order) -> Held | None:
    """The last report of a sandbox that a halt has ended stands until the resume."""
    is_halted = order.stage_of(agent) == Stage.HALT and order.resumed(agent) <= (last.epoch or 0)
    is_whole = (
        last.held and last.held.stage == Stage.HALT and all(it.state != "running" for it in last.held.steps)
    )
    return last.held if is_halted and is_whole else None
