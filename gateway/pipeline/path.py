"""The steps of a call: decide, record, await an approval, forward, screen the result, record that.

- The verdict comes from `decide` alone. Everything else here can only refuse more.
- A guarded call runs on exactly one grant, which `grants.choose` picks.
- No record, no call: the call is synced before it is forwarded, and its outcome before the reply ends.
- A call is forwarded at most once. When we cannot tell whether it ran, we say so.
- An allowed call without a rate limit costs no SQL.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import product

from gateway.base.call import Call
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal
from gateway.log import Entry, LogUnavailable
from gateway.log.records import CallDetails, Outcome
from gateway.pipeline.approval_waits import summary
from gateway.pipeline.attempt import Attempt, Progress
from gateway.pipeline.authorizer import Authorizer, work_on
from gateway.pipeline.content.inspection import Edits, Inspection, ask_for_files
from gateway.pipeline.grants import record_of
from gateway.pipeline.in_flight import Cut, refused_from, stopped
from gateway.pipeline.log_quota import LogQuota
from gateway.pipeline.meter import Meter
from gateway.pipeline.open_calls import OpenCall, call_record, result_record
from gateway.pipeline.outcomes import Outcomes
from gateway.pipeline.unmatched import UnmatchedCalls
from gateway.policy import Decision, Policy, Verdict, decide
from gateway.state.database import StateUnavailable
from gateway.state.pins import Pin
from gateway.state.tables import new_id

logger = logging.getLogger(__name__)


class Pipeline:
    """Its public methods are all that a door can do. None decides an approval or lifts a refusal."""

    def __init__(self, authorizer: Authorizer, quota: LogQuota, meter: Meter) -> None:
        self.policy = authorizer.policy
        self.token_stands = authorizer.token_stands
        self.is_stopped = authorizer.in_flight.is_stopped
        self.is_any_stopped = authorizer.in_flight.is_any_stopped
        self.refuse_if_stopped = authorizer.in_flight.refuse_if_stopped
        self.while_permitted = authorizer.while_permitted
        self.standing_check = authorizer.standing_check
        self.open_call = authorizer.open_calls.find
        self.quota_admits = quota.admits
        # Each is shown every call as it arrives. They return nothing, so none can change what happens to it.
        self.watchers: list[Callable[[Call], None]] = []
        # These are shown each record that is about to be written, on the same terms.
        self.readers: list[Callable[[Entry], None]] = []
        self._authorizer = authorizer
        self._log = authorizer.log
        self._alerts = authorizer.alerts
        self._in_flight = authorizer.in_flight
        self._open_calls = authorizer.open_calls
        self._screening = authorizer.screening
        self._outcomes = Outcomes(authorizer.state, authorizer.log.redactor)
        self._unmatched = UnmatchedCalls(authorizer.alerts)
        self._quota = quota
        self._meter = meter
        self._edits: defaultdict[str, Edits] = defaultdict(Edits)

    async def run(self, attempt: Attempt) -> None:
        """Returns when the call has run, or the agent may run it. Raises Refusal otherwise."""
        call, policy, began = attempt.call, self.policy(), time.perf_counter()
        decision = attempt.decision = await work_on(attempt, partial(decide, call, policy))
        progress = Progress(attempt, policy, decision, refused_from(attempt, decision))
        if decision.verdict is Verdict.APPROVE and attempt.files is None:
            await ask_for_files(progress)  # The call is recorded when it comes back with the answer.
        for watcher in self.watchers:
            watcher(call)
        outcome = "interrupted"
        try:
            await self._authorizer.choose_grant(progress)
            await self._record_call(progress, began)
            await self._send_or_close(progress)
            await self._record_result(progress)
            outcome = "completed" if attempt.forward else "let_through"
        except Refusal as refusal:
            outcome = refusal.code
            raise
        finally:
            self._meter.ended(call.door, decision.verdict, outcome, time.perf_counter() - began)

    async def finish(
        self, agent: str, outcome: Outcome, *, call_id: str | None = None, ref: str | None = None
    ) -> bool:
        """Record what an in-process tool returned. False when the agent has no such call open."""
        if (opened := self._open_calls.take(agent, call_id=call_id, ref=ref)) is None:
            return False
        self._authorizer.grants.call_ended(agent, opened.id)
        self._in_flight.review()
        if opened.has_bypassed_the_door and not outcome.get("failed") and self.policy().budgets:
            await self._authorizer.budgeting.ran_elsewhere(opened.id, agent)
        outcome = self._quota.fitted(agent, outcome)
        result = result_record(opened.id, opened.call, "completed", Origin.TOOL, **outcome)
        if opened.approval:
            result["approval"] = opened.approval
        try:
            await self.record(result)
        except Refusal:
            self._open_calls.add(opened)
            raise
        if opened.approval and "forwarded_as" not in result:  # The MCP door has settled a forwarded call's.
            await self._outcomes.settle(result)
        return True

    def turn_ended(self, agent: str, session: str) -> None:
        self._authorizer.grants.turn_ended(agent, session)
        self._in_flight.review()

    def pin_on(self, call: Call, decision: Decision, policy: Policy) -> Pin | None:
        """A pin that covers the call, if there is one. Asking raises no alert."""
        return next(iter(self._authorizer.pinning.covering(call, decision, policy)), None)

    async def turn_away(self, call: Call, code: str, reason: str) -> None:
        """Record a request that was too malformed to judge."""
        call_id, decision = new_id("call"), Decision(Verdict.DENY, (), (), reason)
        self._meter.turned_away(call.door)
        with suppress(Refusal):
            asked = call_record(call_id, call, {"malformed": True}, decision, self.policy().hash)
            if self._quota.admits(call.agent, "malformed", asked):
                await self.record(asked, result_record(call_id, call, code))

    async def record(self, *entries: Entry) -> None:
        try:
            if kept := self._quota.kept(entries):
                for entry, reader in product(kept, self.readers):
                    reader(entry)
                await self._log.append(*kept)
        except LogUnavailable as error:
            raise self._unavailable(error) from error

    async def _record_call(self, progress: Progress, began: float) -> None:
        attempt, call, decision = progress.attempt, progress.attempt.call, progress.decision
        if decision.report:
            text = f"{call.agent} was denied a call that touches its guard: {summary(call, decision)}"
            self._alerts.report("guard_touched", f"{text} ({attempt.id})", call.agent, call=attempt.id)
        self._unmatched.report(call, decision, progress.policy)
        shown: CallDetails = {**attempt.shown, **record_of(progress.grant)}
        if progress.copy_of:
            shown["copy_of"] = progress.copy_of
        if attempt.run_by:
            shown["run_by"] = attempt.run_by
        entry = call_record(attempt.id, call, shown, decision, progress.policy.hash)
        is_stopped = self._in_flight.is_stopped(attempt.agent, progress.stage)
        try:
            if is_stopped and not self._quota.admits(attempt.agent, "calls", entry, tool=call.tool):
                raise stopped()  # It is refused here, or a resume could let it run with no record.
            await self.record(entry)
        except Refusal:  # A client would retry after this, so a stopped agent hears that it is stopped.
            self._in_flight.refuse_if_stopped(attempt.agent, progress.stage)
            raise
        finally:
            self._meter.judged(call.door, decision.verdict, time.perf_counter() - began)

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
            self._log.post(result_record(attempt.id, attempt.call, outcome, **_facts(progress)))
            raise

    async def _record_result(self, progress: Progress) -> None:
        """A tool that the agent runs itself has no result yet. Its door hands that to `finish` later."""
        attempt, call = progress.attempt, progress.attempt.call
        if attempt.forward is None:
            digest = await work_on(attempt, attempt.digest) if call.announces_mcp_call else None
            self._open_calls.add(OpenCall(attempt.id, call, attempt.shown.get("ref"), digest, progress.spent))
            return
        outcome = await self._screened(attempt) | _facts(progress)
        result = result_record(attempt.id, call, "completed", attempt.origin, **outcome)
        try:
            await self.record(result)
        except Refusal:
            raise Refusal.outcome_unknown("its reply could not be recorded", call=attempt.id) from None
        if progress.approval:
            await self._outcomes.settle(result, is_own=bool(progress.spent), asks=bool(attempt.asks()))

    async def _admit_and_send(self, progress: Progress) -> None:
        """This is the part of a call that a kill can cut."""
        attempt = progress.attempt
        inspection = Inspection(progress, self.run, self._edits)
        try:
            async with self._in_flight.track(
                attempt.agent,
                progress.stage,
                review=partial(self._authorizer.review, progress),
                is_sent=lambda: progress.sent,
            ):
                await self._authorizer.admit(progress, inspection)
                await inspection.take_turn()
                if attempt.prepare:
                    await attempt.prepare()
                self._authorizer.release(progress)
                self._screening.let_through(attempt.call, progress.decision, attempt.size)
                if attempt.forward is not None:
                    if progress.grant:
                        attempt.drop_unbound()
                    progress.sent = True
                    await _forward(attempt.forward)
                self._authorizer.extend_grant(progress)
        except Cut as cut:
            if progress.sent:
                raise Refusal.outcome_unknown(
                    "it was stopped before its reply ended", cut_by=cut.code
                ) from None
            raise
        except (LogUnavailable, StateUnavailable) as error:
            raise self._unavailable(error) from error
        finally:
            progress.cost = self._authorizer.model_budgeting.count(progress)
            await inspection.release()

    async def _screened(self, attempt: Attempt) -> Outcome:
        outcome = attempt.received()
        if attempt.origin is Origin.TOOL and (text := attempt.whole_text() or outcome.get("text")):
            attempt.held = await self._screening.result(
                attempt.call, attempt.id, text, seen=attempt.relayed() and not attempt.run_by
            )
        return {**outcome, **attempt.held.facts} if attempt.held else outcome

    async def _close_refused(self, progress: Progress, refusal: Refusal) -> None:
        attempt = progress.attempt
        await self._authorizer.give_back_if_unsent(progress, refusal)
        facts: Outcome = {"reason": refusal.detail, "policy": progress.policy.hash, **_facts(progress)}
        if "cut_by" in refusal.facts:
            facts["cut_by"] = refusal.facts["cut_by"]
        if progress.sent:
            facts |= await self._screened(attempt)
        if approval_id := refusal.facts.get("approval_id"):
            facts["approval"] = approval_id
        origin = attempt.origin if "text" in facts else Origin.GATEWAY
        result = result_record(attempt.id, attempt.call, refusal.code, origin, **facts)
        with suppress(Refusal):  # The refusal stands whether or not it can be recorded.
            await self.record(result)
        if progress.approval and progress.approval == result["approval"]:
            await self._outcomes.settle(result, is_own=bool(progress.spent))

    def _unavailable(self, error: LogUnavailable | StateUnavailable) -> Refusal:
        code = Code.LOG_UNAVAILABLE if isinstance(error, LogUnavailable) else Code.STATE_UNAVAILABLE
        self._alerts.report(code, f"Calls are being refused because storage is failing: {error}")
        return Refusal(code, "The gateway cannot keep its records just now. The call did not run.")


def _facts(progress: Progress) -> Outcome:
    """What every result record says beside the reply."""
    facts: Outcome = {**progress.cost, "copy_of": progress.copy_of} if progress.copy_of else progress.cost
    return {**facts, "approval": progress.approval} if progress.approval else facts


async def _forward(forward: Callable[[], Awaitable[None]]) -> None:
    try:
        await forward()
    except Refusal:
        raise
    except Exception:
        logger.exception("Forwarding a call failed.")
        raise Refusal.outcome_unknown("its reply was lost") from None
