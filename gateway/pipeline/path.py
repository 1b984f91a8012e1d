"""decide · record · await approval · forward · screen · record.

- The verdict comes from `decide` alone. Everything else here can only refuse more.
- A guarded call runs on exactly one grant, which `grants.choose` picks.
- No record, no call: the call is synced before it is forwarded, and its outcome before the reply ends.
- A call is forwarded at most once. When we cannot tell whether it ran, we say so.
- An allowed call without a rate limit costs no SQL.
"""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, TypeVar

from gateway.alerts import Alerts
from gateway.call import IN_PROCESS_DOORS, Call
from gateway.kill.latch import Stage
from gateway.log import Entry, Log, LogUnavailable
from gateway.offload import offload
from gateway.pipeline.attempt import Attempt, Caller, Outcome
from gateway.pipeline.consent import Consent, summary
from gateway.pipeline.content.edits import Edits
from gateway.pipeline.content.inspection import Inspection, ask_for_files
from gateway.pipeline.flights import Cut, Flights, refused_from, stopped
from gateway.pipeline.grants import (
    Claim,
    Continuation,
    Derived,
    Grant,
    Grants,
    OwnApproval,
    Ticket,
    choose,
    record_of,
)
from gateway.pipeline.holding import Holding
from gateway.pipeline.log_quota import LogQuota
from gateway.pipeline.meter import Meter
from gateway.pipeline.pinning import Pinning
from gateway.pipeline.placeholders import refuse_if_written_back
from gateway.pipeline.records import call_entry, result_entry
from gateway.pipeline.unfinished import Running, Unfinished
from gateway.policy import OWN_TOOL, Decision, Policy, Verdict, decide
from gateway.provenance.origin import Origin
from gateway.refusal import Code, Refusal
from gateway.state import limits
from gateway.state.approvals import Approvals
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.tables import new_id

T = TypeVar("T")

logger = logging.getLogger(__name__)

_JUDGE_INLINE = 1024  # a larger call is judged on another thread, so that other calls go on meanwhile


class Gate(Protocol):
    """Re-grounding, which refuses a conversation's first call after a compaction."""

    def may_refuse(self, call: Call, decision: Decision, policy: Policy) -> bool: ...

    async def refuse_if_owed(self, call: Call, subagent: str | None, caller: Caller) -> None: ...


@dataclass(slots=True)
class _Passage:
    """How far one attempt has got."""

    attempt: Attempt
    policy: Policy
    decision: Decision
    stage: Stage  # of a kill, from which on it is refused
    copy_of: str | None = None  # the id under which a hook has judged this call
    grant: Grant | None = None
    spent: str | None = None  # the approval that it spent itself
    sent: bool = False

    @property
    def link(self) -> dict[str, str]:
        """For both records of a copy."""
        return {"copy_of": self.copy_of} if self.copy_of else {}

    def claim(self, *, is_rejected: bool = False) -> Claim:
        attempt = self.attempt
        names_approval = attempt.approval_id is not None
        return Claim(
            attempt.call, self.decision, names_approval, is_rejected, self.copy_of, attempt.continues
        )


@dataclass(kw_only=True)
class Pipeline:
    policy: Callable[[], Policy]
    log: Log
    quota: LogQuota
    state: StateThread
    approvals: Approvals
    consent: Consent
    flights: Flights
    grants: Grants
    alerts: Alerts
    unfinished: Unfinished
    holding: Holding
    pinning: Pinning
    regrounding: Gate
    token_stands: Callable[[str], bool]
    # Each is shown every call as it arrives. They return nothing, so none can change what happens to it.
    watchers: list[Callable[[Call], None]] = field(default_factory=list)
    meter: Meter = field(default_factory=Meter)
    edits: Edits = field(default_factory=Edits)

    async def run(self, attempt: Attempt) -> None:
        """Returns when the call has run, or the agent may run it. Raises Refusal otherwise."""
        call, policy, began = attempt.call, self.policy(), time.perf_counter()
        decision = attempt.decision = await _work_on(attempt, partial(decide, call, policy))
        await ask_for_files(attempt, decision, policy)
        for watcher in self.watchers:
            watcher(call)
        passage, outcome = _Passage(attempt, policy, decision, refused_from(attempt, decision)), "interrupted"
        try:
            await self._choose_grant(passage)
            await self._record_call(passage, began)
            await self._pass(passage)
            await self._record_result(passage)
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
        if (running := self.unfinished.take(agent, call_id=call_id, ref=ref)) is None:
            return False
        self.grants.call_ended(agent, running.id)
        self.flights.review()
        outcome = self.quota.fitted(agent, outcome)
        try:
            await self.record(result_entry(running.id, running.call, "completed", Origin.TOOL, **outcome))
        except Refusal:
            self.unfinished.add(running)
            raise
        return True

    def turn_ended(self, agent: str, session: str) -> None:
        self.grants.turn_ended(agent, session)
        self.flights.review()

    def refuse_unless_permitted(self, call: Call) -> Decision:
        """Refuse if the policy denies `call` or a pin covers it. It allows nothing: only `run` does."""
        decision = decide(call, policy := self.policy())
        _refuse_if_denied(decision)
        self.pinning.refuse_if_pinned(call, decision, policy)
        return decision

    @asynccontextmanager
    async def while_permitted(
        self, agent: str, token: str | None, check: Callable[[], object], *, listens: bool = False
    ) -> AsyncIterator[None]:
        """Run a block that is no call of its own, such as an MCP stream, for as long as nothing refuses it.

        Isolation, the token's end and a Refusal from `check` each refuse the block, or cut it if they come
        later. `check` runs several times a second, so it must be cheap.
        """

        def review() -> None:
            self._refuse_if_token_ended(token)
            check()

        async with self.flights.flight(agent, Stage.ISOLATE, review=review, listens=listens):
            check()
            yield

    async def turn_away(self, call: Call, code: str, reason: str) -> None:
        """Record a request that was too malformed to judge."""
        call_id, decision = new_id("call"), Decision(Verdict.DENY, (), (), reason)
        self.meter.turned_away(call.door)
        with suppress(Refusal):
            asked = call_entry(call_id, call, {"malformed": True}, decision, self.policy().hash)
            if self.quota.admits(call.agent, "malformed", asked):
                await self.record(asked, result_entry(call_id, call, code))

    async def record(self, *entries: Entry) -> None:
        try:
            if kept := self.quota.kept(entries):
                await self.log.append(*kept)
        except LogUnavailable as error:
            raise self._unavailable(error) from error

    async def _choose_grant(self, passage: _Passage) -> None:
        """It is chosen before the call is recorded, so that the record names it, and is used only later."""
        attempt, digest = passage.attempt, None
        if self.unfinished.awaits_copy(attempt.call) and not attempt.approval_id:
            digest = await _work_on(attempt, attempt.digest)
            passage.copy_of = self.unfinished.match_copy(attempt.call, attempt.id, digest)
        passage.grant = choose(passage.claim(), self.grants.in_force(attempt.agent))
        if isinstance(passage.grant, Derived):  # only now is it worth asking the database
            try:
                is_rejected = await self.state.run(
                    lambda: self.approvals.is_rejected(digest or attempt.digest())
                )
            except StateUnavailable:
                is_rejected = True  # the call then asks for its own approval, and is told why it cannot
            passage.grant = choose(
                passage.claim(is_rejected=is_rejected), self.grants.in_force(attempt.agent)
            )

    async def _record_call(self, passage: _Passage, began: float) -> None:
        attempt, call, decision = passage.attempt, passage.attempt.call, passage.decision
        if decision.report:
            text = f"{call.agent} was denied a call that touches its guard: {summary(call, decision)}"
            self.alerts.report("guard_touched", f"{text} ({attempt.id})", call.agent)
        shown = {**attempt.shown, **record_of(passage.grant), **passage.link}
        entry = call_entry(attempt.id, call, shown, decision, passage.policy.hash)
        is_stopped = self.flights.is_stopped(attempt.agent, passage.stage)
        try:
            if is_stopped and not self.quota.admits(attempt.agent, "calls", entry, tool=call.tool):
                raise stopped()  # It is refused here, or a resume could let it run with no record.
            await self.record(entry)
        except Refusal:  # a client would retry after this one, so a stopped agent hears that it is stopped
            self.flights.refuse_if_stopped(attempt.agent, passage.stage)
            raise
        finally:
            self.meter.judged(call.door, decision.verdict, time.perf_counter() - began)

    async def _pass(self, passage: _Passage) -> None:
        """Admit and send. If it raises, the call's record has been closed with the reason."""
        attempt = passage.attempt
        try:
            await self._fly(passage)
        except Refusal as refusal:
            refusal.facts.setdefault("call", attempt.id)
            await self._close_refused(passage, refusal)
            raise
        except BaseException:  # cancelled at shutdown, or a fault of ours
            outcome = Code.OUTCOME_UNKNOWN if passage.sent else "not_run"
            self.log.post(result_entry(attempt.id, attempt.call, outcome))
            raise

    async def _record_result(self, passage: _Passage) -> None:
        """A tool that the agent runs itself has none yet, and reports it to `finish`."""
        attempt, call = passage.attempt, passage.attempt.call
        if attempt.forward is None:
            digest = await _work_on(attempt, attempt.digest) if call.announces_mcp_call else None
            self.unfinished.add(Running(attempt.id, call, attempt.shown.get("ref"), digest))
            return
        outcome = await self._screened(attempt) | passage.link
        try:
            await self.record(result_entry(attempt.id, call, "completed", attempt.origin, **outcome))
        except Refusal:
            raise Refusal.outcome_unknown("its reply could not be recorded", call=attempt.id) from None

    async def _fly(self, passage: _Passage) -> None:
        """The stretch that a kill can cut."""
        attempt = passage.attempt
        inspection = Inspection(attempt, lambda: (passage.decision, passage.policy), self.run, self.edits)
        try:
            async with self.flights.flight(
                attempt.agent,
                passage.stage,
                review=partial(self._review, passage),
                is_sent=lambda: passage.sent,
            ):
                await self._admit(passage, inspection)
                await inspection.take_turn()
                # Nothing is awaited between this last look and the sending.
                self._judge_afresh(passage)
                self._take_grant(passage)
                self.holding.let_through(attempt.call, passage.decision, attempt.size)
                if attempt.forward is not None:
                    if passage.grant:
                        attempt.drop_unbound()
                    passage.sent = True
                    await _forward(attempt.forward)
                self._extend_grant(passage)
        except Cut as cut:
            if passage.sent:
                raise Refusal.outcome_unknown(
                    "it was stopped before its reply ended", cut_by=cut.code
                ) from None
            raise
        except (LogUnavailable, StateUnavailable) as error:
            raise self._unavailable(error) from error
        finally:
            await inspection.release()

    async def _admit(self, passage: _Passage, inspection: Inspection) -> None:
        """The brief comes first, so that no operator is asked about a call that would then be refused."""
        attempt, call = passage.attempt, passage.attempt.call
        self._judge_afresh(passage)
        if OWN_TOOL not in passage.decision.rules:  # they save nothing, and may be asked about any text
            await refuse_if_written_back(attempt, passage.decision)
        # What follows from a call has passed the gate with it, and a brief is asked for by our own tools.
        has_passed = (
            passage.copy_of or isinstance(passage.grant, Derived) or OWN_TOOL in passage.decision.rules
        )
        if not has_passed and self.regrounding.may_refuse(call, passage.decision, passage.policy):
            await self.regrounding.refuse_if_owed(call, attempt.shown.get("subagent"), attempt.caller)
        if isinstance(passage.grant, OwnApproval):
            judge_afresh = partial(self._judge_afresh, passage)
            passage.spent = await self.consent.obtain(attempt, passage.decision, judge_afresh, inspection)
            self._refuse_if_token_ended(attempt.token)
        elif isinstance(passage.grant, Ticket | Continuation):
            await self.consent.confirm(attempt, passage.decision, passage.grant, inspection)
        if passage.decision.limits and not passage.copy_of:  # the hook has counted a copy already
            await self._count_against_limits(attempt.agent, passage.decision)

    def _take_grant(self, passage: _Passage) -> None:
        """Refuse unless the call has what its verdict demands, as things stand now."""
        agent, grant = passage.attempt.agent, passage.grant
        if passage.decision.verdict is Verdict.ALLOW or passage.spent:
            return
        if not (
            isinstance(grant, Derived) and grant.covers(passage.claim()) and self.grants.take(agent, grant)
        ):
            raise Refusal(Code.DENIED, "What allowed this call ended just now. It did not run; repeat it.")

    def _extend_grant(self, passage: _Passage) -> None:
        """Start the grant for what follows from a granted call: its copy, its traffic or its next request."""
        attempt = passage.attempt
        if attempt.forward is None and passage.spent:
            self.grants.approval_spent(attempt.call, attempt.id, passage.spent, passage.decision)
        ran_on = passage.grant if isinstance(passage.grant, Derived) else passage.spent
        if ran_on and (asked := attempt.asks()):
            self.grants.input_required(attempt.agent, attempt.id, asked, ran_on)

    def _review(self, passage: _Passage) -> None:
        """A call that was sent may finish, but a tunnel or a stream would go on carrying new things."""
        attempt = passage.attempt
        if not (passage.sent and (attempt.is_open() or attempt.relayed())):
            return
        self._refuse_if_barred(passage)
        self._refuse_if_token_ended(attempt.token)
        if not isinstance(passage.grant, Ticket | Continuation):  # these were used up by the sending
            self._take_grant(passage)

    def _refuse_if_token_ended(self, token: str | None) -> None:
        if token is not None and not self.token_stands(token):
            raise Refusal(Code.DENIED, "This agent's token has ended. The call did not run.")

    async def _count_against_limits(self, agent: str, decision: Decision) -> None:
        try:
            self.log.post(*await self.state.run(limits.take, self.state.database, agent, decision.limits))
        except limits.LimitReached as reached:
            text = f"{agent} has reached the limit of `{reached.limit.rule}`."
            self.alerts.report("limit_reached", text, agent, about=reached.limit.rule)
            seconds = int(reached.frees_in.total_seconds()) + 1
            detail = "This kind of call has reached its limit for now. It did not run."
            raise Refusal(Code.LIMIT_REACHED, detail, retry_after=seconds) from None

    def _judge_afresh(self, passage: _Passage) -> str:
        """Refuse if the call may not run as things stand now. Returns the hash of the policy in force."""
        attempt, call = passage.attempt, passage.attempt.call
        self.flights.refuse_if_stopped(attempt.agent, passage.stage)
        self._refuse_if_barred(passage)
        self.holding.refuse_if_for_a_held_sender(call, passage.decision)
        if attempt.caller.gone.done():
            raise Refusal(Code.CALLER_GONE, "The caller left before the call was sent.")
        return passage.policy.hash

    def _refuse_if_barred(self, passage: _Passage) -> None:
        """Refuse if the policy in force denies the call, or a pin covers it, or its door objects."""
        call = passage.attempt.call
        if (policy := self.policy()) is not passage.policy and passage.decision.verdict is not Verdict.DENY:
            passage.policy, passage.decision = policy, decide(call, policy)
        _refuse_if_denied(passage.decision)
        self.pinning.refuse_if_pinned(call, passage.decision, passage.policy)
        if refusal := passage.attempt.objection():
            raise refusal

    async def _screened(self, attempt: Attempt) -> Outcome:
        outcome = attempt.received()
        if attempt.origin is Origin.TOOL and (text := attempt.whole_text() or outcome.get("text")):
            attempt.held = await self.holding.result(attempt.call, attempt.id, text, seen=attempt.relayed())
        return outcome | attempt.held.facts if attempt.held else outcome

    async def _close_refused(self, passage: _Passage, refusal: Refusal) -> None:
        attempt = passage.attempt
        await self._give_back_if_unsent(passage, refusal)
        facts: Outcome = {"reason": refusal.detail, "policy": passage.policy.hash, **passage.link}
        if "cut_by" in refusal.facts:
            facts["cut_by"] = refusal.facts["cut_by"]
        if passage.sent:
            facts |= await self._screened(attempt)
        if approval_id := refusal.facts.get("approval_id", passage.spent):
            facts["approval"] = approval_id
        origin = attempt.origin if "text" in facts else Origin.GATEWAY
        with suppress(Refusal):  # the refusal stands whether or not it can be recorded
            await self.record(result_entry(attempt.id, attempt.call, refusal.code, origin, **facts))

    async def _give_back_if_unsent(self, passage: _Passage, refusal: Refusal) -> None:
        grant, spent = passage.grant, None
        if passage.spent and refusal.code not in (Code.OUTCOME_UNKNOWN, Code.STOPPED):
            spent = (passage.spent, passage.attempt.id)
        elif isinstance(grant, Ticket) and refusal.code in (
            Code.UPSTREAM_UNREACHABLE,
            Code.CONTENT_UNAVAILABLE,
        ):
            spent = (grant.approval, grant.source)
        if spent:
            with suppress(LogUnavailable, StateUnavailable):
                await self.state.run(self.approvals.give_back, *spent)

    def _unavailable(self, error: LogUnavailable | StateUnavailable) -> Refusal:
        code = Code.LOG_UNAVAILABLE if isinstance(error, LogUnavailable) else Code.STATE_UNAVAILABLE
        self.alerts.report(code, f"Calls are being refused because storage is failing: {error}")
        return Refusal(code, "The gateway cannot keep its records just now. The call did not run.")


def _refuse_if_denied(decision: Decision) -> None:
    if decision.verdict is Verdict.DENY:
        raise Refusal(Code.DENIED, decision.reason, rules=decision.rules)


async def _work_on(attempt: Attempt, work: Callable[[], T]) -> T:
    """Even a short shell line can take a tenth of a second to judge, and those come from in-process tools."""
    may_be_slow = attempt.size > _JUDGE_INLINE or attempt.call.door in IN_PROCESS_DOORS
    return await offload(work) if may_be_slow else work()


async def _forward(forward: Callable[[], Awaitable[None]]) -> None:
    try:
        await forward()
    except Refusal:
        raise
    except Exception:
        logger.exception("Forwarding a call failed.")
        raise Refusal.outcome_unknown("its reply was lost") from None
