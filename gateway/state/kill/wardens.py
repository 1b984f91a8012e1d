"""The gateway's view of its wardens: what each last reported, and whether it still answers.

- A warden exists because its token does, so one that has never called is shown as silent, also after
  a restart.
- A report counts only while its warden answers, and only for the epoch that it names.
- A report can lift nothing and order nothing.
- A warden calls one replica, which passes its report on to the others.
"""

import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, get_args

from gateway.base import background
from gateway.base.files import write_whole
from gateway.base.home import Home
from gateway.base.latch import Latch, Order, Stage
from gateway.base.role import Role
from gateway.base.warden_wire import OUTSIDE, POLL_SECONDS, ProcessState, Report, State, Step
from gateway.log import Log
from gateway.log.records import KillStepRecord
from gateway.state.alerts.raising import Alerts
from gateway.state.keys import Keyring
from gateway.state.tables import now

SANDBOX = "sandbox:"  # The name of the warden that stands for an agent's sandboxes. No token's starts so.
SILENT_AFTER = POLL_SECONDS + 3
_WATCH_SECONDS = 0.5
_UNUSED_SECONDS = 2.0  # While there is no warden, nor a token for one.
_STALE_SECONDS = 5 * POLL_SECONDS
_SUMMARIES: dict[State, str] = {"failed": "Failed", "running": "Under way", "verified": "Verified"}


@dataclass(frozen=True)
class Warden:
    name: str
    answering: bool
    last_heard: datetime | None = None  # None if it has not called since this gateway started.
    agents: dict[str, int] = field(default_factory=dict)  # The stage that it applies to each.
    faults: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Processes:
    """What is known of an agent's processes. That its calls are refused says nothing about them."""

    state: ProcessState
    detail: str  # It says who knows this, or why nobody does.


@dataclass(frozen=True)
class _Received:
    report: Report
    moment: float = field(default_factory=time.monotonic)
    date: datetime = field(default_factory=now)
    next_order: Future[None] = field(default_factory=Future)
    is_passed_on: bool = False


class Wardens:
    def __init__(self, latch: Latch, keyring: Keyring, roll: Path, log: Log, alerts: Alerts) -> None:
        self._latch = latch
        self._keyring = keyring
        self._roll = roll
        self._log = log
        self._alerts = alerts
        self._started = time.monotonic()
        self._lock = threading.Lock()
        self._heard: dict[str, _Received] = {}
        self._published: bytes | None = None
        self._reported_silent: set[tuple[str, int]] = set()
        self.on_order: Callable[[], None] = lambda: None  # It must not wait, since a kill calls it.
        # It has a thread of its own, because a locked database holds up the gateway's other periodic work.
        self._watcher = background.Ticker("wardens", self._pause, lambda: self._watch(latch.order))

    def close(self) -> None:
        self._watcher.close()

    def hear(self, name: str, report: Report) -> Future[None]:
        """Take a warden's report. The future that it returns is done at the next kill or resume."""
        with self._lock:
            before, self._heard[name] = self._heard.get(name), (heard := _Received(report))
        # A set, since this runs on the operator's event loop and the warden chooses the length.
        old = {repr(step) for step in _steps_in(name, before.report)} if before else set()
        for step in _steps_in(name, report):
            if repr(step) not in old and step.state in ("verified", "failed"):
                self._log.post(step_record(step, report.epoch))
                if step.state == "failed":
                    text = f"On the host of {step.agent}, the step `{step.name}` failed: {step.detail}"
                    self._alerts.report(
                        "kill_step_failed", text, step.agent, about=f"{report.epoch} {step.name}"
                    )
        return heard.next_order

    def forget(self, name: str) -> None:
        with self._lock:
            self._heard.pop(name, None)

    def first_hand(self) -> dict[str, Any]:
        """The fresh reports that came to this replica, as JSON."""
        return {
            name: [heard.date.isoformat(), heard.report.model_dump(mode="json")]
            for name, heard in self._heard.copy().items()
            if not heard.is_passed_on and time.monotonic() - heard.moment < SILENT_AFTER
        }

    def overhear(self, passed_on: Iterable[Mapping[str, Any]]) -> None:
        """Take in each replica's `first_hand`. The replica that the warden called has logged the steps."""
        reports = [each for of_replica in passed_on for each in of_replica.items()]
        with self._lock:  # A sandbox has no token to go by, so it is known for as long as it is passed on.
            for name in self._heard.keys() - dict(reports).keys():
                if name.startswith(SANDBOX) and self._heard[name].is_passed_on:
                    del self._heard[name]
        for name, (written, report) in reports:
            date = datetime.fromisoformat(written)
            with self._lock:
                if (known := self._heard.get(name)) is None or known.date < date:
                    moment = time.monotonic() - max(0, (now() - date).total_seconds())
                    next_order = known.next_order if known else Future()
                    self._heard[name] = _Received(
                        Report(**report), moment, date, next_order, is_passed_on=True
                    )

    def wake(self) -> None:
        self.on_order()
        with self._lock:
            for heard in self._heard.values():
                if not heard.next_order.done():
                    heard.next_order.set_result(None)

    def isolated(self) -> list[str]:
        """The agents that a warden holds at stage 2 or 3, perhaps by `kill --local`."""
        wardens = self.roll_call()
        return [agent for each in wardens for agent, stage in each.agents.items() if stage >= Stage.ISOLATE]

    def roll_call(self) -> list[Warden]:
        return [self._warden(name) for name in self._warden_names()]

    def token_names(self, role: Role) -> set[str]:
        return {key.name for key in self._keyring.keys if key.role == role}

    def is_confined(self, agent: str) -> bool:
        """Whether its sandboxes, at every replica that has any, vouch for it."""
        sandboxes = [
            time.monotonic() - heard.moment < SILENT_AFTER and not held.has(OUTSIDE.name)
            for name, heard in self._heard.copy().items()
            if name.startswith(SANDBOX) and (held := heard.report.agents.get(agent))
        ]
        return bool(sandboxes) and all(sandboxes)

    def processes(self, agent: str) -> Processes:
        """An agent may run in several places, so the least reassuring answer counts."""
        unguarded = Processes(
            "unknown", "It has neither a sandbox nor a warden, so a kill does not touch its processes."
        )
        answers = self._answers_about(agent, self._latch.order)
        return min(answers, key=lambda answer: get_args(ProcessState).index(answer.state), default=unguarded)

    def steps(self, agent: str | None) -> list[Step]:
        """The step `host`, which sums up all wardens, and then each warden's own steps."""
        order = self._latch.order
        verdicts: list[tuple[State, str]] = []
        steps: list[Step] = []
        wardens = self.roll_call()
        for warden in wardens:
            if agent and warden.last_heard and agent not in warden.agents:
                continue
            agents = [agent] if agent else warden.agents
            heard = self._heard.get(warden.name)
            if warden.answering and heard and heard.report.epoch == order.epoch:
                own = [step for step in _steps_in(warden.name, heard.report) if step.agent in agents]
                verdicts += _verdicts(warden, own, {name: order.stage_of(name) for name in agents})
                steps += own
            elif self._is_silent(warden):
                verdicts.append(("failed", f"The warden `{warden.name}` does not answer."))
            else:
                verdicts.append(("running", f"The warden `{warden.name}` is yet to report."))
        stopped = {
            name for name in ([agent] if agent else self.token_names(Role.AGENT)) if order.stage_of(name)
        }
        if not wardens and (order.stage or stopped):
            text = "There is no sandbox and no warden, so the agent's processes are not touched."
            verdicts.append(("not_configured", text))
        elif unguarded := sorted(stopped.difference(*(warden.agents for warden in wardens))):
            verdicts.append(("not_configured", f"No sandbox or warden guards {', '.join(unguarded)}."))
        for state in ("failed", "running", "not_configured", "verified"):
            if texts := [text for found, text in verdicts if found == state]:
                return [Step("host", state, " ".join(texts)), *steps]
        return steps

    def _answers_about(self, agent: str, order: Order) -> Iterator[Processes]:
        for name in self._warden_names():
            heard = self._heard.get(name)
            if heard and agent not in heard.report.agents:  # One that has never called may guard any agent.
                continue
            if not (heard and time.monotonic() - heard.moment < SILENT_AFTER):
                yield Processes("unknown", f"The warden `{name}` does not answer.")
            elif _is_behind(heard.report, agent, order):
                yield Processes("changing", f"The warden `{name}` is yet to report.")
            elif (held := heard.report.agents[agent]).processes == "unknown":
                yield Processes("unknown", OUTSIDE.detail)
            elif name.startswith(SANDBOX):
                yield Processes(held.processes, "This covers all that runs in its sandboxes.")
            else:
                yield Processes(held.processes, f"The warden `{name}` reports this.")

    def _pause(self) -> float:
        return _WATCH_SECONDS if self._warden_names() else _UNUSED_SECONDS

    def _watch(self, order: Order) -> None:
        """Raise an alert about a silent warden, and write the list of wardens that `findings` reads."""
        wardens = self.roll_call()
        silent = {
            (each.name, order.epoch) for each in wardens if self._is_silent(each) and _concerns(each, order)
        }
        for name, epoch in silent - self._reported_silent:
            text = f"The warden `{name}` does not answer, so the kill is not verified on its host."
            self._alerts.report("warden_silent", text, about=f"{epoch} {name}")
        self._reported_silent = silent
        roll = json.dumps([asdict(replace(warden, last_heard=None)) for warden in wardens]).encode()
        with suppress(OSError):
            if roll != self._published or not self._roll.exists():
                write_whole(self._roll, roll)
                self._published = roll
            elif wardens and time.time() - self._roll.stat().st_mtime > POLL_SECONDS:
                self._roll.touch(mode=0o600)  # its age shows that this gateway still runs

    def _warden_names(self) -> list[str]:
        sandboxes = (name for name in self._heard.copy() if name.startswith(SANDBOX))
        return sorted({*self.token_names(Role.WARDEN), *sandboxes})

    def _warden(self, name: str) -> Warden:
        if not (heard := self._heard.get(name)):
            return Warden(name, answering=False)
        agents, known = heard.report.agents, self.token_names(Role.AGENT)
        faults = [f"{agent}: {fault}" for agent, held in agents.items() for fault in held.faults]
        if not name.startswith(SANDBOX):
            faults += [f"{agent}: no agent's token has this name" for agent in agents if agent not in known]
        answering = time.monotonic() - heard.moment < SILENT_AFTER
        stages = {agent: held.stage for agent, held in agents.items()}
        return Warden(name, answering, heard.date, stages, faults)

    def _is_silent(self, warden: Warden) -> bool:
        """After a start, each is given time to call."""
        return not warden.answering and time.monotonic() - self._started > SILENT_AFTER


def step_record(step: Step, epoch: int | None) -> KillStepRecord:
    record = KillStepRecord(
        kind="kill", event="step", epoch=epoch, name=step.name, state=step.state, detail=step.detail
    )
    if step.warden is not None:
        record["agent"], record["warden"] = step.agent, step.warden
    return record


def _concerns(warden: Warden, order: Order) -> bool:
    if not warden.last_heard:  # It may guard any agent.
        return bool(order.stage or order.agents)
    return any(stage or order.stage_of(agent) for agent, stage in warden.agents.items())


def _is_behind(report: Report, agent: str, order: Order) -> bool:
    """Whether an order for this agent is newer than the report."""
    latest = max(order.killed(agent), order.resumed(agent))
    is_older = report.epoch is None or not latest <= report.epoch <= order.epoch
    return is_older or report.agents[agent].stage < order.stage_of(agent)


def _steps_in(warden: str, report: Report) -> list[Step]:
    agents = report.agents.items()
    return [replace(step, agent=agent, warden=warden) for agent, held in agents for step in held.steps]


def _verdicts(warden: Warden, steps: list[Step], ordered: dict[str, int]) -> Iterator[tuple[State, str]]:
    for agent, stage in ordered.items():
        held = warden.agents[agent]
        if held > stage:
            yield "failed", f"The host holds {agent} at stage {held} by itself. A resume lifts it."
        elif held < stage:
            yield "running", f"The host of {agent} is at stage {held} so far."
        word = Stage(stage).name.lower()
        absent = {step.name for step in steps if (step.agent, step.state) == (agent, "not_configured")}
        if ("host_snapshot" if stage == Stage.SNAPSHOT else word) in absent:
            yield "not_configured", f"Nothing at `{warden.name}` is set up to {word} {agent}."
        if stage and OUTSIDE.name in absent:
            yield "not_configured", f"{agent} has also called from outside its sandbox."
    for state, words in _SUMMARIES.items():
        if names := [step.name for step in steps if step.state == state]:
            yield state, f"{words} at `{warden.name}`: {', '.join(dict.fromkeys(names))}."


def findings(home: Home) -> Iterator[tuple[Literal["ok", "warn", "fail"], str, str | None]]:
    """Tell `doctor`, which has no operator's token, whether a kill would reach the agent's host.

    Each finding is a state, a text and a fix. They come from a file that the running gateway keeps fresh.
    """
    try:
        wardens = json.loads(home.wardens.read_bytes())
        age = time.time() - home.wardens.stat().st_mtime
    except (OSError, ValueError):
        wardens, age = [], 0
    if not wardens:
        text = "There is no sandbox and no warden, so a kill refuses calls but leaves the agent running."
        yield "warn", text, "Start it with `anchorgate run`, or set up a warden; see docs/kill.md."
    elif age > _STALE_SECONDS:
        yield "fail", "The gateway is not running, so only `kill --local` would work.", "Start the gateway."
        return
    for warden in wardens:
        name = warden["name"]
        if name.startswith(SANDBOX):
            to_start, to_check = "Start that replica.", "End that `anchorgate run`, and start it again."
        else:
            to_start, to_check = (
                "Start it, or revoke its token.",
                "On its host: sudo anchorgate warden --dry-run",
            )
        if not warden["answering"]:
            yield "fail", f"The warden `{name}` does not answer.", to_start
        elif warden["faults"]:
            faults = "; ".join(fault.rstrip(".") for fault in warden["faults"])
            yield "fail", f"The warden `{name}` could not do all of a kill: {faults}.", to_check
        else:
            yield "ok", f"The kill switch is armed: `{name}` guards {', '.join(warden['agents'])}.", None
