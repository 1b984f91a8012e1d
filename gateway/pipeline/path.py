"""The steps of a call: decide, record, await an approval, forward, screen the result, record that.

- The verdict comes from `decide` alone. Everything else here can only refuse more.
- A guarded call runs on exactly one grant, which `grants.choose` picks.
- No record, no call: the call is synced before it is forwarded, and its outcome before the reply ends.
- A call is forwarded at most once. When we cannot tell whether it ran, we say so.
- An allowed call without a rate limit costs no SQL.
"""

import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from functools import partial

from gateway.base.call import Call
from gateway.base.latch import Stage
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal
from gateway.log import Entry, Log, LogUnavailable
from gateway.log.records import CallDetails, Outcome
from gateway.pipeline.attempt import Attempt
from gateway.pipeline.authorizer import Authorizer, Progress, work_on
from gateway.pipeline.consent import summary
from gateway.pipeline.content.inspection import Edits, Inspection, ask_for_files
from gateway.pipeline.grants import record_of
from gateway.pipeline.in_flight import Cut, InFlight, refused_from, stopped
from gateway.pipeline.log_quota import Kind, LogQuota
from gateway.pipeline.meter import Meter
from gateway.pipeline.open_calls import OpenCall, OpenCalls, call_record, result_record
from gateway.pipeline.safeguards import Screening
from gateway.policy import Decision, Policy, Verdict, decide
from gateway.state.alerts.raising import Alerts
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.pins import Pin
from gateway.state.tables import new_id

logger = logging.getLogger(__name__)


@dataclass(kw_only=True)
class Pipeline:
    policy: Callable[[], Policy]
    log: Log
    quota: LogQuota
    state: StateThread
    flights: InFlight
    authorizer: Authorizer
    alerts: Alerts
    unfinished: OpenCalls
    holding: Screening
    # Each is shown every call as it arrives. They return nothing, so none can change what happens to it.
    watchers: list[Callable[[Call], None]] = field(default_factory=list)
    meter: Meter = field(default_factory=Meter)
    edits: Edits = field(default_factory=Edits)

    async def run(self, attempt: Attempt) -> None:
        """Returns when the call has run, or the agent may run it. Raises Refusal otherwise."""
        call, policy, began = attempt.call, self.policy(), time.perf_counter()
        decision = attempt.decision = await work_on(attempt, partial(decide, call, policy))
        await ask_for_files(attempt, decision, policy)
        for watcher in self.watchers:
            watcher(call)
        progress, outcome = (
            Progress(attempt, policy, decision, refused_from(attempt, decision)),
            "interrupted",
        )
        try:
            await self.authorizer.choose_grant(progress)
            await self._record_call(progress, began)
            await self._send_or_close(progress)
            await self._record_result(progress)
            outcome = "completed" if attempt.forward else "let_through"
        except Refusal as refusal:
            outcome = refusal.code
            raise
        finally:
            self.meter.ended(call.door, decision.verdict, outcome, time.perf_counter() - began)

    async def finish(
        self, agent: str, outcome: Outcome, *, call_id: str | None = None, ref: str | None = None
    ) -> bool:
        """Record what an in-process tool returned. False when the agent has no such call open."""
        if (opened := self.unfinished.take(agent, call_id=call_id, ref=ref)) is None:
            return False
        self.authorizer.grants.call_ended(agent, opened.id)
        self.flights.review()
        outcome = self.quota.fitted(agent, outcome)
        try:
            await self.record(result_record(opened.id, opened.call, "completed", Origin.TOOL, **outcome))
        except Refusal:
            self.unfinished.add(opened)
            raise
        return True

    def turn_ended(self, agent: str, session: str) -> None:
        self.authorizer.grants.turn_ended(agent, session)
        self.flights.review()

    def open_call(self, agent: str, *, call_id: str | None = None, ref: str | None = None) -> OpenCall | None:
        return self.unfinished.find(agent, call_id=call_id, ref=ref)

    def is_stopped(self, agent: str, stage: Stage) -> bool:
        return self.flights.is_stopped(agent, stage)

    def refuse_if_stopped(self, agent: str, stage: Stage) -> None:
        self.flights.refuse_if_stopped(agent, stage)

    def while_permitted(
        self,
        agent: str,
        token: str | None,
        check: Callable[[], object] = lambda: None,
        *,
        listens: bool = False,
    ) -> AbstractAsyncContextManager[None]:
        return self.authorizer.while_permitted(agent, token, check, listens=listens)

    def token_stands(self, token: str) -> bool:
        return self.authorizer.token_stands(token)

    def recheck(self, call: Call) -> Callable[[], None]:
        """Refuse if the policy denies `call` or a pin covers it. Returns the same check, to repeat later."""
        policy, decision = self.policy(), self.authorizer.refuse_unless_permitted(call)

        def check() -> None:
            nonlocal policy, decision
            if (current := self.policy()) is not policy:
                policy, decision = current, self.authorizer.refuse_unless_permitted(call)
            self.authorizer.pinning.refuse_if_pinned(call, decision, policy)

        return check

    def pin_on(self, call: Call, decision: Decision, policy: Policy) -> Pin | None:
        return next(iter(self.authorizer.pinning.covering(call, decision, policy)), None)

    def quota_admits(self, agent: str, kind: Kind, content: object) -> bool:
        return self.quota.admits(agent, kind, content)

    async def turn_away(self, call: Call, code: str, reason: str) -> None:
        """Record a request that was too malformed to judge."""
        call_id, decision = new_id("call"), Decision(Verdict.DENY, (), (), reason)
        self.meter.turned_away(call.door)
        with suppress(Refusal):
            asked = call_record(call_id, call, {"malformed": True}, decision, self.policy().hash)
            if self.quota.admits(call.agent, "malformed", asked):
                await self.record(asked, result_record(call_id, call, code))

    async def record(self, *entries: Entry) -> None:
        try:
            if kept := self.quota.kept(entries):
                await self.log.append(*kept)
        except LogUnavailable as error:
            raise self._unavailable(error) from error

    async def _record_call(self, progress: Progress, began: float) -> None:
        attempt, call, decision = progress.attempt, progress.attempt.call, progress.decision
        if decision.report:
            text = f"{call.agent} was denied a call that touches its guard: {summary(call, decision)}"
            self.alerts.report("guard_touched", f"{text} ({attempt.id})", call.agent)
        shown: CallDetails = {**attempt.shown, **record_of(progress.grant)}
        if progress.copy_of:
            shown["copy_of"] = progress.copy_of
        entry = call_record(attempt.id, call, shown, decision, progress.policy.hash)
        is_stopped = self.flights.is_stopped(attempt.agent, progress.stage)
        try:
            if is_stopped and not self.quota.admits(attempt.agent, "calls", entry, tool=call.tool):
                raise stopped()  # It is refused here, or a resume could let it run with no record.
            await self.record(entry)
        except Refusal:  # A client would retry after this, so a stopped agent hears that it is stopped.
            self.flights.refuse_if_stopped(attempt.agent, progress.stage)
            raise
        finally:
            self.meter.judged(call.door, decision.verdict, time.perf_counter() - began)

    async def _send_or_close(self, progress: Progress) -> None:
        """If this raises, the call has its `result` record, with the reason."""
        attempt = progress.attempt
        try:
            await self._admit_and_send(progress)
        except Refusal as refusal:
            refusal.facts.setdefault("call", attempt.id)
            await self._close_refused(progress, refusal)
            raise
        except BaseException:  # It was cancelled at the shutdown, or this is a fault of ours.
            outcome = Code.OUTCOME_UNKNOWN if progress.sent else "not_run"
            self.log.post(result_record(attempt.id, attempt.call, outcome))
            raise

    async def _record_result(self, progress: Progress) -> None:
        """A tool that the agent runs itself has no result yet. Its door hands that to `finish` later."""
        attempt, call = progress.attempt, progress.attempt.call
        if attempt.forward is None:
            digest = await work_on(attempt, attempt.digest) if call.announces_mcp_call else None
            self.unfinished.add(OpenCall(attempt.id, call, attempt.shown.get("ref"), digest))
            return
        outcome = await self._screened(attempt) | _link(progress)
        try:
            await self.record(result_record(attempt.id, call, "completed", attempt.origin, **outcome))
        except Refusal:
            raise Refusal.outcome_unknown("its reply could not be recorded", call=attempt.id) from None

    async def _admit_and_send(self, progress: Progress) -> None:
        """This is the part of a call that a kill can cut."""
        attempt = progress.attempt
        inspection = Inspection(attempt, lambda: (progress.decision, progress.policy), self.run, self.edits)
        try:
            async with self.flights.flight(
                attempt.agent,
                progress.stage,
                review=partial(self.authorizer.review, progress),
                is_sent=lambda: progress.sent,
            ):
                await self.authorizer.admit(progress, inspection)
                await inspection.take_turn()
                if attempt.prepare:
                    await attempt.prepare()
                self.authorizer.release(progress)
                self.holding.let_through(attempt.call, progress.decision, attempt.size)
                if attempt.forward is not None:
                    if progress.grant:
                        attempt.drop_unbound()
                    progress.sent = True
                    await _forward(attempt.forward)
                self.authorizer.extend_grant(progress)
        except Cut as cut:
            if progress.sent:
                raise Refusal.outcome_unknown(
                    "it was stopped before its reply ended", cut_by=cut.code
                ) from None
            raise
        except (LogUnavailable, StateUnavailable) as error:
            raise self._unavailable(error) from error
        finally:
            await inspection.release()

    async def _screened(self, attempt: Attempt) -> Outcome:
        outcome = attempt.received()
        if attempt.origin is Origin.TOOL and (text := attempt.whole_text() or outcome.get("text")):
            attempt.held = await self.holding.result(attempt.call, attempt.id, text, seen=attempt.relayed())
        return {**outcome, **attempt.held.facts} if attempt.held else outcome

    async def _close_refused(self, progress: Progress, refusal: Refusal) -> None:
        attempt = progress.attempt
        await self.authorizer.give_back_if_unsent(progress, refusal)
        facts: Outcome = {"reason": refusal.detail, "policy": progress.policy.hash, **_link(progress)}
        if "cut_by" in refusal.facts:
            facts["cut_by"] = refusal.facts["cut_by"]
        if progress.sent:
            facts |= await self._screened(attempt)
        if approval_id := refusal.facts.get("approval_id", progress.spent):
            facts["approval"] = approval_id
        origin = attempt.origin if "text" in facts else Origin.GATEWAY
        with suppress(Refusal):  # The refusal stands whether or not it can be recorded.
            await self.record(result_record(attempt.id, attempt.call, refusal.code, origin, **facts))

    def _unavailable(self, error: LogUnavailable | StateUnavailable) -> Refusal:
        code = Code.LOG_UNAVAILABLE if isinstance(error, LogUnavailable) else Code.STATE_UNAVAILABLE
        self.alerts.report(code, f"Calls are being refused because storage is failing: {error}")
        return Refusal(code, "The gateway cannot keep its records just now. The call did not run.")


def _link(progress: Progress) -> Outcome:
    return {"copy_of": progress.copy_of} if progress.copy_of else {}


async def _forward(forward: Callable[[], Awaitable[None]]) -> None:
    try:
        await forward()
    except Refusal:
        raise
    except Exception:
        logger.exception("Forwarding a call failed.")
        raise Refusal.outcome_unknown("its reply was lost") from None
