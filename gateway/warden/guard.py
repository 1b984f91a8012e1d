"""Keeping one agent's host in the state that the latch calls for.

- Each measure works on a thread of its own, so a stuck one, or a slow snapshot, holds up no other.
- What a measure will suspend is in the latch before it acts.
- A step is verified only by looking, in the present turn. It is looked at again for as long as the stage
  holds; what has come back is put down again, and reported.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any

from gateway.base.home import Home
from gateway.base.latch import Stage
from gateway.base.warden_wire import HostState, State, Step
from gateway.warden import refusals
from gateway.warden.applied_stage import AppliedStage, StageLatch
from gateway.warden.host import systemd
from gateway.warden.host.crontab import Crontab, find_spool
from gateway.warden.host.measure import Commands, Failed, Measure, NotConfigured, User
from gateway.warden.host.network import Network
from gateway.warden.host.processes import Processes
from gateway.warden.host.snapshot import HostSnapshots
from gateway.warden.refusals import Refused
from gateway.warden.settings import Settings

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 2
_RELAPSE_SECONDS = 60  # a step stays failed for this long after something came back
_BEFORE_HALT_SECONDS = 0.5
_BEFORE_UNDO_SECONDS = 10
_LONGEST_DETAIL = 400


def _set_event() -> threading.Event:
    event = threading.Event()
    event.set()
    return event


@dataclass
class _Duty:
    """One step, and the job that is at work on it."""

    name: str
    outcome: tuple[int, Step] | None = None  # with the turn that it is about
    due: float = 0
    relapse: tuple[float, str] = (0, "")
    idle: threading.Event = field(default_factory=_set_event)
    safe_to_halt: threading.Event = field(default_factory=_set_event)

    def step(self, hold: AppliedStage) -> Step | None:
        outcome = self.outcome
        return outcome[1] if outcome and outcome[0] == hold.turn else None


class Guard:
    def __init__(
        self,
        latch: StageLatch,
        evidence: HostSnapshots,
        measures: Sequence[Measure],
        absent: Sequence[tuple[int, Step]],
    ) -> None:
        """`measures` are undone in their order. `absent` are the steps that are not configured, by stage."""
        self.latch = latch
        self.log_head: Mapping[str, Any] | None = None
        self.faults: list[str] = []
        self._evidence = evidence
        self._absent = absent
        self._snapshot = _Duty("host_snapshot")
        self._duties = [(measure, _Duty(measure.name)) for measure in measures]

    def rehearse(self, stage: int) -> list[Step]:
        """What a kill would do, changing nothing. A step is `verified` here if it could be carried out."""
        checks = {self._snapshot.name: self._evidence.check}
        checks |= {measure.name: measure.check for measure, _ in self._duties if measure.stage <= stage}
        return [*(_attempt(name, check) for name, check in checks.items()), *self._absent_at(stage)]

    def tend(self) -> None:
        """Start whatever is due, without waiting for it. For one thread to call, often."""
        hold = self.latch.refresh()
        jobs: list[tuple[_Duty, Callable[[], str]]] = []
        if hold.stage and self._snapshot.idle.is_set() and not self._snapshot.step(hold):
            take, safe = self._evidence.take, self._snapshot.safe_to_halt.set
            jobs.append((self._snapshot, lambda: take(hold.snapshot, self.log_head, safe)))
        for measure, duty in self._duties:
            if duty.idle.is_set() and (not duty.step(hold) or time.monotonic() >= duty.due):
                if measure.stage <= hold.stage:
                    jobs.append((duty, partial(self._enforce, measure, duty, hold)))
                elif measure.name in hold.suspended:
                    jobs.append((duty, partial(self._undo, measure, hold)))
        for duty, _ in jobs:  # all before any starts, since they wait on one another
            duty.idle.clear()
            duty.safe_to_halt.clear()
        for duty, job in jobs:
            threading.Thread(target=self._work, args=(duty, job, hold), name=duty.name, daemon=True).start()

    def held(self, hold: AppliedStage) -> HostState:
        steps = []
        if hold.stage:
            fault = self.latch.fault
            steps.append(
                Step("host_latch", "failed" if fault else "verified", fault or "It will outlast a restart.")
            )
            steps.append(self._snapshot.step(hold) or Step(self._snapshot.name, "running"))
        for measure, duty in self._duties:
            is_at_work = not duty.idle.is_set()  # read before the step, which is set before the job ends
            if step := duty.step(hold):
                steps.append(step)
            elif is_at_work or measure.stage <= hold.stage or measure.name in hold.suspended:
                steps.append(Step(duty.name, "running"))
        faults = [*self.faults, *filter(None, [self.latch.fault])]
        return HostState(stage=hold.stage, steps=[*steps, *self._absent_at(hold.stage)], faults=faults)

    def _work(self, duty: _Duty, job: Callable[[], str], hold: AppliedStage) -> None:
        step = _attempt(duty.name, job)
        if step != duty.step(hold):
            logger.info("%s: %s. %s", step.name, step.state, step.detail)
        duty.outcome, duty.due = (hold.turn, step), time.monotonic() + _WATCH_SECONDS
        duty.safe_to_halt.set()
        duty.idle.set()

    def _enforce(self, measure: Measure, duty: _Duty, hold: AppliedStage) -> str:
        earlier = duty.step(hold)
        if earlier is None:
            duty.relapse = (0, "")
        else:
            try:
                return _unless_relapsed(duty, measure.verify())
            except (Failed, OSError) as error:
                if earlier.state == "verified" or time.monotonic() < duty.relapse[0]:
                    duty.relapse = (time.monotonic() + _RELAPSE_SECONDS, str(error))
        if measure.name not in hold.suspended:
            noted = measure.note()
            hold = self.latch.change(lambda hold: hold.noting(measure.name, noted))
        if measure.stage == Stage.HALT:
            # A halt destroys what the others note, and a process that ends flushes its sockets.
            duty.safe_to_halt.set()
            others = [self._snapshot, *(other for _, other in self._duties)]
            _wait_for([other.safe_to_halt for other in others], _BEFORE_HALT_SECONDS)
        measure.act(hold.suspended[measure.name])
        duty.safe_to_halt.set()
        return _unless_relapsed(duty, measure.verify())

    def _undo(self, measure: Measure, hold: AppliedStage) -> str:
        earlier = takewhile(lambda pair: pair[0] is not measure, self._duties)
        _wait_for([duty.idle for _, duty in earlier], _BEFORE_UNDO_SECONDS)
        if self.latch.refresh().stage >= measure.stage:
            return "A new kill arrived first."
        said = measure.undo(hold.suspended[measure.name])
        self.latch.change(lambda hold: hold.forgetting(measure.name, measure.stage))
        return said

    def _absent_at(self, stage: int) -> list[Step]:
        return [step for from_stage, step in self._absent if from_stage <= stage]


def _unless_relapsed(duty: _Duty, said: str) -> str:
    until, cause = duty.relapse
    if time.monotonic() < until:
        raise Failed(f"It did not hold, and was done again. {cause}")
    return said


def _attempt(name: str, job: Callable[[], str]) -> Step:
    state: State
    try:
        state, detail = "verified", job()
    except NotConfigured as error:
        state, detail = "not_configured", str(error)
    except Exception as error:  # whatever it is, the other steps go on and the operator is told
        state, detail = "failed", str(error) or type(error).__name__
    # It may quote a name that the agent chose, which need not even be valid UTF-8.
    return Step(name, state, detail.encode(errors="backslashreplace").decode()[:_LONGEST_DETAIL])


def _wait_for(events: list[threading.Event], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for event in events:
        event.wait(max(0, deadline - time.monotonic()))


# MERGED
# From the settings to a guard for each agent, refusing the targets that must never be stopped.


_NO_USER = "The settings name no `user`."


@dataclass(frozen=True)
class GuardedAgents:
    settings: Settings
    guards: dict[str, Guard]
    users: list[User]

    @classmethod
    def of(cls, settings: Settings) -> "GuardedAgents":
        """It changes nothing on the host. Raises Refused."""
        if os.geteuid() != 0:
            raise Refused("The warden must run as root.")
        refusals.check_roots_own(settings.state, secret=True)
        home = settings.gateway_home
        gateway_uid = home.stat().st_uid if home and home.exists() else None
        guards: dict[str, Guard] = {}
        users: list[User] = []
        for name, target in settings.agents.items():
            user = refusals.target_user(target.user, gateway_uid) if target.user else None
            if user and any(other.uid == user.uid for other in users):
                raise Refused(f"Two agents share the user `{user.name}`, so neither could be stopped alone.")
            users += [user] if user else []
            for unit in target.services:
                refusals.check_service(unit)
            guards[name] = _guard(settings, name, user, gateway_uid)
        return cls(settings, guards, users)

    def make_room(self) -> None:
        """Ahead of any kill, when the disk may be full."""
        self.settings.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, guard in self.guards.items():
            (self.settings.state / name / "snapshots").mkdir(parents=True, exist_ok=True)
            guard.latch.refresh()


def _guard(settings: Settings, name: str, user: User | None, gateway_uid: int | None) -> Guard:
    target, folder, spool = settings.agents[name], settings.state / name, find_spool()
    has_manager = user is not None and systemd.is_running()
    services = [*target.services, *([systemd.manager_of(user)] if user and has_manager else [])]
    crontab = Crontab(user, spool) if user and spool else None
    network = Network(user) if user else None
    processes = Processes(user, [gateway_uid] if gateway_uid else [], folder) if user else None
    # In the order of undoing: the network is back, and nothing is being ended, before anything starts.
    built_in: list[tuple[str, Stage, Measure | None, str]] = [
        ("network", Stage.ISOLATE, network, _NO_USER),
        ("processes", Stage.HALT, processes, _NO_USER),
        ("services", Stage.HALT, _units("services", Stage.HALT, services), "The settings name none."),
        ("timers", Stage.ISOLATE, _units("timers", Stage.ISOLATE, target.timers), "The settings name none."),
        ("crontab", Stage.ISOLATE, crontab, "Cron is not installed." if user else _NO_USER),
    ]
    measures = [measure for _, _, measure, _ in built_in if measure]
    if user and has_manager:
        measures.append(systemd.UserTimers(user))
    for each in sorted(target.commands, key=lambda plugin: plugin.stage):
        measures.append(
            Commands(each.name, Stage(each.stage), each.act, each.verify, each.undo, each.timeout)
        )
    evidence = HostSnapshots(
        store=folder / "snapshots",
        folders=target.folders,
        user=user,
        crontab=crontab,
        head_file=settings.gateway_home and Home(settings.gateway_home).log / "gateway.head",
        most_bytes=settings.snapshot.size,
        seconds=settings.snapshot.time,
    )
    absent = [
        (stage, Step(step, "not_configured", why)) for step, stage, measure, why in built_in if not measure
    ]
    for stage in (Stage.ISOLATE, Stage.HALT):
        if all(measure.stage != stage for measure in measures):
            word = stage.name.lower()
            absent.append((stage, Step(word, "not_configured", f"Nothing in the settings would {word} it.")))
    return Guard(StageLatch(folder / "hold.latch"), evidence, measures, absent)


def _units(name: str, stage: Stage, units: list[str]) -> Measure | None:
    return systemd.Units(name, stage, units) if units else None
