"""Carrying out a kill or a resume, and saying truthfully how far it got.

- A kill takes effect in memory before anything that can fail or wait is tried.
- Its steps then run side by side, each on a thread of its own, so a stuck one holds up no other.
- A resume is the reverse: nothing is lifted until old approvals are void and the resume is on disk.
- A resume that names the epoch at which it was decided lifts no later kill, however late it arrives.
- Among replicas the database is that disk, and each carries out for itself a kill that it hears of.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from gateway.base import background
from gateway.base.latch import Latch, Order, Stage
from gateway.base.origin import Origin
from gateway.base.warden_wire import Step
from gateway.log import Log
from gateway.log.records import KillRecord
from gateway.state.alerts.raising import Alerts
from gateway.state.approvals import Approvals
from gateway.state.database import StateUnavailable
from gateway.state.kill.fleet import Fleet, Replica
from gateway.state.kill.snapshot import Snapshots
from gateway.state.kill.tally import Tally
from gateway.state.kill.wardens import Wardens, step_record

_ANSWER_WITHIN = 0.25  # A step that takes more seconds is reported as still running.
_PATIENCE = 1.0  # The same for a kill that answers nobody: the watchdog's, or one that is finished at start.


class CannotResume(Exception):
    pass


@dataclass(eq=False)
class Switch:
    latch: Latch
    cut_calls: Callable[[], int]
    approvals: Approvals
    snapshots: Snapshots
    wardens: Wardens
    log: Log
    alerts: Alerts
    announce: Callable[[str], None]
    fleet: Fleet | None

    def __post_init__(self) -> None:
        self._ordering = threading.Lock()  # It is never held during I/O, so a kill never waits for it.
        self._resuming = threading.Lock()
        self._exchanging = threading.Lock()
        self._steps: dict[str, Step] = {}
        self._tally = Tally()
        self._restored = False
        if self.fleet:
            self.fleet.follow(lambda: self.order, partial(self._catch_up, self.fleet))

    @property
    def order(self) -> Order:
        return self.latch.order

    def steps(self, agent: str | None) -> list[Step]:
        """The gateway's own steps of the latest kill, and then those on the agents' hosts."""
        shared = [self.fleet.step(self.order)] if self.fleet else []
        own = self._tally.summed_up(self._steps.values(), self.order)
        return [*own, *shared, *self.wardens.steps(agent)]

    def replicas(self) -> list[Replica]:
        return self.fleet.roll_call(self.order) if self.fleet else []

    @property
    def may_be_stale(self) -> bool:
        """Whether other replicas may have a newer order, while this one has no kill of its own to pass on."""
        return self.fleet is not None and not self.fleet.is_in_touch() and not self.order.unspread

    def kill(
        self, stage: Stage, agent: str | None, by: str, origin: Origin = Origin.OPERATOR
    ) -> list[Future[None]]:
        """Latch and start the steps, without blocking. Hand what it returns to `wait_for` or `pause_for`."""
        with self._ordering:
            killing = self.fleet.killing if self.fleet else Order.killing
            order = self.latch.order = killing(self.latch.order, stage, agent)
        self.wardens.wake()
        steps = self._enforce(order, _kill_record("kill", order, agent, by, origin))
        whom = agent or "all agents"
        self.announce(f"{by} ordered stage {stage.value} ({stage.name.lower()}) for {whom}.")
        return steps

    @staticmethod
    def wait_for(steps: list[Future[None]]) -> None:
        wait(steps, _PATIENCE)

    @staticmethod
    async def pause_for(steps: list[Future[None]]) -> None:
        """Wait briefly before answering. It needs no thread, as a pool's may all be stuck on the database."""
        _, running = await asyncio.wait([*map(asyncio.wrap_future, steps)], timeout=_ANSWER_WITHIN)
        for waiter in running:  # The step goes on, and may end after this loop has closed.
            waiter.cancel()

    def restore(self) -> None:
        """At start: finish whatever a crash left undone."""
        if self.latch.was_unreadable:
            self.alerts.report(
                "latch_unreadable",
                "The kill latch is damaged or gone, so the gateway is halted until you resume.",
            )
        self._restored = True
        if self.order.stage or self.order.agents:
            self.wait_for(self._enforce(self.order, None))

    def resume(self, agent: str | None, by: str, seen: int | None = None) -> None:
        """`seen` is the epoch that the operator knew.

        Raises CannotResume, OSError, StateUnavailable or LogUnavailable, and then lifts nothing.
        """
        with self._resuming:
            if fleet := self.fleet:
                self._catch_up(fleet)
            before = self.order
            if seen is not None and before.is_killed_since(seen, agent):
                raise CannotResume("A newer kill stands, so nothing was resumed. Look at it first.")
            if agent is not None and before.stage >= Stage.ISOLATE:
                raise CannotResume("All agents are stopped; resume without naming one.")
            after = before.resuming(agent, fleet.epoch_after(before.epoch) if fleet else None)
            self._void_approvals(before)
            # A host may have been stopped while the gateway was dead.
            self.approvals.void([name for name in self.wardens.isolated() if agent in (None, name)])
            self.log.write(_kill_record("resume", after, agent, by, Origin.OPERATOR))
            if fleet:
                self._lift_everywhere(fleet, before, after)
            else:
                self._lift(before, after)
            self.announce(f"{by} resumed {agent or 'all agents'}.")

    def _lift(self, before: Order, after: Order) -> None:
        try:
            self.latch.save(after)
            with self._ordering:
                if self.order is not before:
                    raise CannotResume("A kill arrived during the resume, and it stands.")
                self.latch.order = after
        except (CannotResume, OSError):
            self.latch.save()
            raise
        self.wardens.wake()
        self._forget_lifted(after)

    def _forget_lifted(self, order: Order) -> None:
        """Drop the steps and the counts that no standing kill accounts for."""
        self._tally.forget_lifted(order)
        if not (order.stage or order.agents):
            self._steps = {}

    def _lift_everywhere(self, fleet: Fleet, before: Order, after: Order) -> None:
        if before.unspread or self.order != before or not fleet.resume(before, after):
            raise CannotResume("Another order arrived during the resume, and it stands.")
        with suppress(StateUnavailable):  # it is resumed, and this replica follows when it reconnects
            self._catch_up(fleet)
        fleet.wait_for_all(after)

    def _catch_up(self, fleet: Fleet) -> None:
        """Spread this replica's kills, and put the shared order in force. Raises StateUnavailable."""
        with self._exchanging:
            while True:
                before = self.order
                after = fleet.exchange(before)
                with self._ordering:
                    if self.order is before:  # Otherwise a kill has arrived, which must be spread too.
                        self.latch.order = after
                        break
            if after != before:
                self._follow(before, after)

    def _follow(self, before: Order, after: Order) -> None:
        self.wardens.wake()
        if after.epoch != before.epoch:
            self.log.post(KillRecord(kind="kill", event="latched", stage=after.stage, epoch=after.epoch))
        is_new_kill = not set(after.kills.values()).issubset(before.kills.values())
        is_overdue = before.unspread and any(step.state == "failed" for step in self._steps.values())
        if self._restored and (is_new_kill or is_overdue):
            self._enforce(after, None)
            return
        self._forget_lifted(after)
        # A stuck disk must not cost the lease. If saving fails, the next start asks the database.
        background.submit("kill-latch", self.latch.save)

    def _spread(self, fleet: Fleet) -> str:
        self._catch_up(fleet)
        fleet.wait_for_all(self.order)
        return "The database has it."

    def _enforce(self, order: Order, entry: KillRecord | None) -> list[Future[None]]:
        jobs: dict[str, Callable[[], str]] = {"latch": self._save}
        if (fleet := self.fleet) and order.unspread:
            jobs["spread"] = partial(self._spread, fleet)
        if order.refuses:
            count = partial(self._tally.add, order)
            jobs["cut_calls"] = lambda: count("cut_calls", self.cut_calls())
            jobs["void_approvals"] = lambda: count("void_approvals", self._void_approvals(order))
        if entry:
            jobs["record"] = lambda: self._record(entry)
        jobs["snapshot"] = lambda: str(self.snapshots.take(order))
        steps = self._steps = {name: Step(name, "running") for name in jobs}
        ends = {
            name: background.submit(f"kill-{name}", partial(self._carry_out, steps, name, job, order.epoch))
            for name, job in jobs.items()
        }
        # Once calls are being refused, the answer is not kept waiting for a snapshot.
        return [end for name, end in ends.items() if name != "snapshot" or "cut_calls" not in jobs]

    def _carry_out(self, steps: dict[str, Step], name: str, job: Callable[[], str], epoch: int) -> None:
        step = steps[name] = Step.attempt(name, job)
        if step.state == "failed":
            text = f"The kill switch's step `{name}` failed: {step.detail}"
            self.alerts.report("kill_step_failed", text, about=f"{epoch} {name}")
        self.log.post(step_record(step, epoch))

    def _save(self) -> str:
        self.latch.save()
        return "It will outlast a restart."

    def _record(self, entry: KillRecord) -> str:
        self.log.write(entry)
        return "It is in the log."

    def _void_approvals(self, order: Order) -> int:
        if order.stage >= Stage.ISOLATE:
            return self.approvals.void(None)
        return self.approvals.void([name for name, stage in order.agents.items() if stage >= Stage.ISOLATE])


def _kill_record(
    event: Literal["kill", "resume"], order: Order, agent: str | None, by: str, origin: Origin
) -> KillRecord:
    stage = order.stage_of(agent)
    record = KillRecord(kind="kill", origin=origin, event=event, stage=stage, epoch=order.epoch, by=by)
    if agent:
        record["agent"] = agent
    return record
