"""The gateway's view of the sandboxes of `anchorgate run`.

Sandboxes come and go, and an agent may have several. So all of one agent's are presented to `Wardens` as one
warden, which also answers while none is running.

- A sandbox exists for as long as its file is locked, whether or not it answers.
- An agent is confined if no call of its own has come from elsewhere since its last sandbox started. Once one
  has, ending its sandboxes is not known to stop it.
"""

import logging
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gateway.base import background
from gateway.base.latch import Latch, Order, Stage
from gateway.base.sandbox_wire import SandboxFiles
from gateway.base.warden_wire import POLL_SECONDS, Held, Report, Step
from gateway.state.kill.processes import Processes
from gateway.state.kill.wardens import SANDBOX, SILENT_AFTER, Wardens

logger = logging.getLogger(__name__)

_REFRESH_SECONDS = 0.5


@dataclass(frozen=True)
class _Run:
    moment: float
    epoch: int | None = None
    held: Held | None = None  # None until it reports.


class Sandboxes:
    def __init__(self, files: SandboxFiles, latch: Latch, wardens: Wardens, replica: str | None) -> None:
        self._files = files
        self._latch = latch
        self._wardens = wardens
        self._host = f"@{replica}" if replica else ""
        self._runs: dict[tuple[str, int], _Run] = {}
        self._confined: dict[str, bool] = {}
        self._called_from_outside: set[str] = set()
        self._refreshing = threading.Lock()
        self._ordered = threading.Condition()  # It is never held during I/O, as a kill takes it.
        self._is_closed = False
        wardens.on_order = self._wake
        background.start("sandboxes", self._keep_refreshing)

    def close(self) -> None:
        self._is_closed = True
        self._wake()

    def note_call_from_outside(self, agent: str) -> None:
        """It is on every call's path, so it does no I/O."""
        self._called_from_outside.add(agent)

    def is_confined(self, agent: str) -> bool:
        return self._confined.get(agent, False)

    def processes(self, agent: str) -> Iterator[Processes]:
        if self._confined.get(agent) is False and any(name == agent for name, _ in self._runs.copy()):
            yield Processes("unknown", "It has also called from outside its sandbox.")

    def hear(self, agent: str, run: int, report: Report) -> None:
        """If neither side has news, this waits a while for a kill or a resume."""
        self._runs[agent, run] = _Run(time.monotonic(), report.epoch, report.agents[agent])
        self._refresh()
        if not report.is_busy:
            self._wait_for_order(report.epoch, POLL_SECONDS)

    def _wake(self) -> None:
        with self._ordered:
            self._ordered.notify_all()

    def _wait_for_order(self, seen: int | None, seconds: float) -> None:
        with self._ordered:
            self._ordered.wait_for(lambda: self._latch.order.epoch != seen or self._is_closed, seconds)

    def _keep_refreshing(self) -> None:
        while not self._is_closed:
            seen = self._latch.order.epoch
            self._refresh()
            self._wait_for_order(seen, _REFRESH_SECONDS)

    def _refresh(self) -> None:
        with self._refreshing:
            outside = {self._called_from_outside.pop() for _ in range(len(self._called_from_outside))}
            for agent in self._files.agents():
                try:
                    self._report_for(agent, self._latch.order, agent in outside)
                except OSError as error:  # The agent's warden then falls silent, which the operator sees.
                    self._confined[agent] = False
                    logger.debug("The sandboxes of %s are not known: %s", agent, error)

    def _report_for(self, agent: str, order: Order, has_just_called_from_outside: bool) -> None:
        if has_just_called_from_outside:
            self._files.note_call_from_outside(agent)
        is_confined = self._confined[agent] = not self._files.has_called_from_outside(agent)
        running, stage = self._files.runs(agent), order.stage_of(agent)
        for run in running:
            self._runs.setdefault((agent, run), _Run(time.monotonic()))
        states: list[Held] = []
        for (name, run), last in self._runs.copy().items():
            if name == agent and run in running:
                states.append(_of_running(last, agent, order))
            elif name == agent and (held := _of_ended(last, agent, order)):
                states.append(held)
            elif name == agent:
                del self._runs[name, run]
        name = f"{SANDBOX}{agent}{self._host}"
        if not (states or is_confined):
            return self._wardens.forget(name)
        idle = [Step("processes", "verified", "No sandbox of it is running.")] if stage else []
        merged = Held(
            stage=min((each.stage for each in states), default=stage),
            steps=[step for each in states for step in each.steps] if states else idle,
            faults=[fault for each in states for fault in each.faults],
        )
        self._wardens.hear(name, Report(epoch=order.epoch, agents={agent: merged}))


def _of_running(last: _Run, agent: str, order: Order) -> Held:
    stage, step = order.stage_of(agent), Step("sandbox", "running", "It is yet to report.")
    if time.monotonic() - last.moment > SILENT_AFTER:
        failed = replace(step, state="failed", detail="`anchorgate run` does not answer.")
        return Held(stage=stage, steps=[failed] if stage else [], faults=[failed.detail])
    if last.held and last.epoch is not None and last.epoch >= max(order.killed(agent), order.resumed(agent)):
        return last.held
    return Held(stage=stage, steps=[step], faults=[])


def _of_ended(last: _Run, agent: str, order: Order) -> Held | None:
    """The last report of a sandbox that a halt has ended stands until the resume."""
    is_halted = order.stage_of(agent) == Stage.HALT and order.resumed(agent) <= (last.epoch or 0)
    is_whole = (
        last.held and last.held.stage == Stage.HALT and all(it.state != "running" for it in last.held.steps)
    )
    return last.held if is_halted and is_whole else None
