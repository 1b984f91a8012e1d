"""A `Guard` keeps one agent's host at the stage in its latch.

- Each measure works on a thread of its own, so a stuck one, or a slow snapshot, holds up no other.
- What a measure will suspend is in the latch before it acts.
- A step is verified only by looking at the host after the latest kill or resume. It is checked again for as
  long as the stage lasts. If something has come back, the measure is applied again and reported as failed.
"""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from typing import Any

from gateway.base.latch import Stage
from gateway.base.warden_wire import Held, State, Step
from gateway.warden.applied_stage import AppliedStage, StageInMemory, StageLatch
from gateway.warden.measure import Failed, Measure
from gateway.warden.snapshot import HostSnapshots

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 2
_RELAPSE_SECONDS = 60  # A step stays failed for this long after something came back.
_BEFORE_HALT_SECONDS = 0.5
_BEFORE_UNDO_SECONDS = 10
_LONGEST_DETAIL = 400


@dataclass
class _Task:
    """The progress of one step. At most one thread is at work on it."""

    name: str
    outcome: tuple[int, Step] | None = None  # The result, with the turn that it belongs to.
    due: float = 0
    relapse: tuple[float, str] = (0, "")
    idle: threading.Event = field(default_factory=threading.Event)
    safe_to_halt: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        self.idle.set()
        self.safe_to_halt.set()

    def step(self, applied: AppliedStage) -> Step | None:
        outcome = self.outcome
        return outcome[1] if outcome and outcome[0] == applied.turn else None


@dataclass(eq=False)
class Guard:
    latch: StageInMemory
    snapshots: HostSnapshots
    measures: Sequence[Measure]  # They are undone in this order.
    absent: Sequence[tuple[int, Step]]  # The steps that are not configured, each with its stage.
    log_head: Mapping[str, Any] | None = None
    faults: Sequence[str] = ()

    def __post_init__(self) -> None:
        self._snapshot = _Task("host_snapshot")
        self._tasks = [(measure, _Task(measure.name)) for measure in self.measures]

    def rehearse(self, stage: int) -> list[Step]:
        """What a kill would do, changing nothing. A step is `verified` here if it could be carried out."""
        checks = {self._snapshot.name: self.snapshots.check}
        checks |= {measure.name: measure.check for measure in self.measures if measure.stage <= stage}
        return [*(_attempt(name, check) for name, check in checks.items()), *self._absent_at(stage)]

    def start_due_steps(self) -> None:
        """It does not wait for them. One thread should call it, and often."""
        applied = self.latch.refresh()
        jobs: list[tuple[_Task, Callable[[], str]]] = []
        if applied.snapshot and self._snapshot.idle.is_set() and not self._snapshot.step(applied):
            take, safe = self.snapshots.take, self._snapshot.safe_to_halt.set
            jobs.append((self._snapshot, lambda: take(applied.snapshot, self.log_head, safe)))
        for measure, task in self._tasks:
            if task.idle.is_set() and (not task.step(applied) or time.monotonic() >= task.due):
                if measure.stage <= applied.stage:
                    jobs.append((task, partial(self._enforce, measure, task, applied)))
                elif measure.name in applied.suspended:
                    jobs.append((task, partial(self._undo, measure, applied)))
        for task, _ in jobs:  # They wait on one another, so all are marked before any starts.
            task.idle.clear()
            task.safe_to_halt.clear()
        for task, job in jobs:
            threading.Thread(target=self._work, args=(task, job, applied), daemon=True).start()

    def host_state(self, applied: AppliedStage) -> Held:
        steps = []
        if applied.stage and isinstance(self.latch, StageLatch):
            fault = self.latch.fault
            state: State = "failed" if fault else "verified"
            steps.append(Step("host_latch", state, fault or "It will outlast a restart."))
        if applied.snapshot:
            steps.append(self._snapshot.step(applied) or Step(self._snapshot.name, "running"))
        for measure, task in self._tasks:
            is_at_work = not task.idle.is_set()  # A job sets its step before it ends, so read this first.
            if step := task.step(applied):
                steps.append(step)
            elif is_at_work or measure.stage <= applied.stage or measure.name in applied.suspended:
                steps.append(Step(task.name, "running"))
        faults = [*self.faults, *filter(None, [self.latch.fault])]
        return Held(stage=applied.stage, steps=[*steps, *self._absent_at(applied.stage)], faults=faults)

    def _work(self, task: _Task, job: Callable[[], str], applied: AppliedStage) -> None:
        step = _attempt(task.name, job)
        if step != task.step(applied):
            logger.info("%s: %s. %s", step.name, step.state, step.detail)
        task.outcome, task.due = (applied.turn, step), time.monotonic() + _WATCH_SECONDS
        task.safe_to_halt.set()
        task.idle.set()

    def _enforce(self, measure: Measure, task: _Task, applied: AppliedStage) -> str:
        earlier = task.step(applied)
        if earlier is None:
            task.relapse = (0, "")
        else:
            try:
                return _unless_relapsed(task, measure.verify())
            except (Failed, OSError) as error:
                if earlier.state == "verified" or time.monotonic() < task.relapse[0]:
                    task.relapse = (time.monotonic() + _RELAPSE_SECONDS, str(error))
        if measure.name not in applied.suspended:
            noted = measure.note()
            applied = self.latch.change(lambda applied: applied.noting(measure.name, noted))
        if measure.stage == Stage.HALT:
            # The others go first: a halt destroys what they note, and an ending process flushes its sockets.
            task.safe_to_halt.set()
            others = [self._snapshot, *(other for _, other in self._tasks)]
            _wait_for([other.safe_to_halt for other in others], _BEFORE_HALT_SECONDS)
        measure.act(applied.suspended[measure.name])
        task.safe_to_halt.set()
        return _unless_relapsed(task, measure.verify())

    def _undo(self, measure: Measure, applied: AppliedStage) -> str:
        earlier = takewhile(lambda pair: pair[0] is not measure, self._tasks)
        _wait_for([task.idle for _, task in earlier], _BEFORE_UNDO_SECONDS)
        if self.latch.refresh().stage >= measure.stage:
            return "A new kill arrived first."
        detail = measure.undo(applied.suspended[measure.name])
        self.latch.change(lambda applied: applied.forgetting(measure.name, measure.stage))
        return detail

    def _absent_at(self, stage: int) -> list[Step]:
        return [step for from_stage, step in self.absent if from_stage <= stage]


def _unless_relapsed(task: _Task, detail: str) -> str:
    until, cause = task.relapse
    if time.monotonic() < until:
        raise Failed(f"It did not hold, and was done again. {cause}")
    return detail


def _attempt(name: str, job: Callable[[], str]) -> Step:
    step = Step.attempt(name, job)
    # The detail may quote a name that the agent chose, which need not even be valid UTF-8.
    return replace(step, detail=step.detail.encode(errors="backslashreplace").decode()[:_LONGEST_DETAIL])


def _wait_for(events: list[threading.Event], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for event in events:
        event.wait(max(0, deadline - time.monotonic()))
