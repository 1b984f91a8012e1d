"""Whether a call may run now. Its verdict is given; everything here can only refuse, or find its grant.

The pipeline takes each call through `choose_grant`, `admit` and `release`, in that order. Nothing is awaited
between `release` and the sending, so the call is sent under the policy, pins and kill stage that it saw.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from gateway.base.background import offload
from gateway.base.call import Call
from gateway.base.latch import Stage
from gateway.base.refusal import Code, Refusal
from gateway.log import Log, LogUnavailable
from gateway.pipeline.approval_waits import ApprovalWaits
from gateway.pipeline.attempt import Attempt, Progress
from gateway.pipeline.budgeting import Budgeting
from gateway.pipeline.content.inspection import Inspection
from gateway.pipeline.grants import Continuation, Derived, Grants, OwnApproval, Ticket, choose
from gateway.pipeline.in_flight import InFlight
from gateway.pipeline.model_budgeting import ModelBudgeting
from gateway.pipeline.open_calls import OpenCalls
from gateway.pipeline.pinning import Pinning
from gateway.pipeline.placeholders import refuse_if_written_back
from gateway.pipeline.safeguards import Gate, Screening
from gateway.policy import OWN_TOOL, Decision, Policy, Verdict, decide
from gateway.state import limits
from gateway.state.alerts.raising import Alerts
from gateway.state.approvals import Approvals
from gateway.state.database import StateThread, StateUnavailable

T = TypeVar("T")

_JUDGE_INLINE = 1024  # A larger call is judged on another thread, so that other calls go on meanwhile.
# These give a ticket's approval back.
_TICKET_UNUSED = (Code.UPSTREAM_UNREACHABLE, Code.CONTENT_UNAVAILABLE, Code.OVER_BUDGET)


@dataclass(kw_only=True)
class Authorizer:
    policy: Callable[[], Policy]
    log: Log
    state: StateThread
    approvals: Approvals
    waits: ApprovalWaits
    in_flight: InFlight
    grants: Grants
    alerts: Alerts
    open_calls: OpenCalls
    screening: Screening
    pinning: Pinning
    budgeting: Budgeting
    model_budgeting: ModelBudgeting
    gate: Gate
    token_stands: Callable[[str], bool]

    async def choose_grant(self, progress: Progress) -> None:
        """The grant is chosen before the call is recorded, so that the record names it."""
        attempt = progress.attempt
        if self.open_calls.awaits_copy(attempt.call) and not attempt.approval_id:
            digest = await work_on(attempt, attempt.digest)
            progress.copy_of = self.open_calls.match_copy(attempt.call, attempt.id, digest)
        progress.grant = choose(progress.claim(), self.grants.in_force(attempt.agent))
        if isinstance(progress.grant, Derived):  # Only such a grant could hide a rejection.
            try:
                is_rejected = await self.state.run(self._is_rejected, attempt, progress.grant)
            except StateUnavailable:
                is_rejected = True  # The call then asks for its own approval, and is told why it cannot.
            claim = progress.claim(is_rejected=is_rejected)
            progress.grant = choose(claim, self.grants.in_force(attempt.agent))

    async def admit(self, progress: Progress, inspection: Inspection) -> None:
        """Wait for what the grant needs. Every refusal comes first, so the operator is not asked in vain."""
        attempt, call = progress.attempt, progress.attempt.call
        self._recheck(progress)
        is_our_tool = OWN_TOOL in progress.decision.rules
        if not is_our_tool:  # Our own tools save nothing, and may quote any text.
            await refuse_if_written_back(attempt, progress.decision)
        # What follows from a call has passed the gate with it, and a brief is asked for by our own tools.
        has_passed = progress.copy_of or isinstance(progress.grant, Derived) or is_our_tool
        # A brief is for the agent to read, and no agent hears the answer to a call that the operator sends.
        if not (has_passed or attempt.run_by) and self.gate.may_refuse(
            call, progress.decision, progress.policy
        ):
            await self.gate.refuse_if_owed(call, attempt.shown.get("subagent"), attempt.caller)
        if progress.grant and progress.decision.charges:
            await self.waits.refuse_if_sent(progress)  # A repeat of a call that has run needs no room.
            await self.budgeting.check(progress)
        if isinstance(progress.grant, OwnApproval):
            recheck = partial(self._recheck, progress)
            progress.spent = await self.waits.obtain(progress, recheck, inspection)
        else:
            await self.waits.refuse_if_sent(progress)
        if isinstance(progress.grant, Ticket | Continuation):
            await self.waits.confirm(progress, progress.grant, inspection)
        await self.model_budgeting.admit(attempt)
        await self.budgeting.take(progress)
        if progress.decision.limits and not progress.copy_of:  # The hook has counted a copy already.
            await self._count_against_limits(attempt.agent, progress.decision)

    def release(self, progress: Progress) -> None:
        """The last check before a call is sent, which uses up its grant."""
        self._recheck(progress)
        self._refuse_if_token_ended(progress.attempt.token)
        self.budgeting.refuse_if_uncounted(progress)
        self._take_grant(progress)

    def review(self, progress: Progress) -> None:
        """A call that was sent may finish, but a tunnel or a stream would go on carrying new things."""
        attempt = progress.attempt
        if not (progress.sent and (attempt.is_open() or attempt.relayed())):
            return
        self._refuse_if_barred(progress)
        self._refuse_if_token_ended(attempt.token)
        if not isinstance(progress.grant, Ticket | Continuation):  # Sending used those up.
            self._take_grant(progress)

    def extend_grant(self, progress: Progress) -> None:
        """Start the grant for what follows from a granted call: its copy, its traffic or its next request."""
        attempt = progress.attempt
        if attempt.forward is None and progress.spent:
            self.grants.approval_spent(attempt.call, attempt.id, progress.spent, progress.decision)
        self.budgeting.sent(progress)
        ran_on = progress.grant if isinstance(progress.grant, Derived) else progress.spent
        if ran_on and (asked := attempt.asks()):
            self.grants.input_required(attempt.agent, attempt.id, asked, ran_on)

    async def give_back_if_unsent(self, progress: Progress, refusal: Refusal) -> None:
        await self.budgeting.give_back_if_unsent(progress, refusal)
        grant, spent = progress.grant, None
        if progress.spent and refusal.code not in (Code.OUTCOME_UNKNOWN, Code.STOPPED):
            spent = (progress.spent, progress.attempt.id)
        elif isinstance(grant, Ticket) and refusal.code in _TICKET_UNUSED:
            spent = (grant.approval, grant.source)
        if spent:
            with suppress(LogUnavailable, StateUnavailable):
                await self.state.run(self.approvals.give_back, *spent)

    def standing_check(self, call: Call) -> Callable[[], None]:
        """Refuse if the policy denies `call` or a pin covers it, and return that check for later.

        It allows nothing, and judges the call anew only when the policy has changed.
        """
        policy = self.policy()
        decision = decide(call, policy)

        def check() -> None:
            nonlocal policy, decision
            if (current := self.policy()) is not policy:
                policy, decision = current, decide(call, current)
            _refuse_if_denied(decision)
            self.pinning.refuse_if_pinned(call, decision, policy)

        check()
        return check

    @asynccontextmanager
    async def while_permitted(
        self,
        agent: str,
        token: str | None,
        check: Callable[[], object] = lambda: None,
        *,
        listens: bool = False,
    ) -> AsyncIterator[None]:
        """Run a block that is no call of its own, such as an MCP stream, for as long as nothing refuses it.

        Isolation, the token's end and a Refusal from `check` each refuse the block, or cut it if they come
        later. `check` runs several times a second, so it must be cheap.
        """

        def review() -> None:
            self._refuse_if_token_ended(token)
            check()

        async with self.in_flight.track(agent, Stage.ISOLATE, review=review, listens=listens):
            check()
            yield

    def _is_rejected(self, attempt: Attempt, grant: Derived) -> bool:
        """We cannot see into a tunnel, so it could carry any request to its host that was rejected."""
        call = attempt.call
        if call.via.any_host and call.method == "CONNECT":
            rejected = self.approvals.rejected_calls(attempt.agent, call.tool)
            return any((each.get("host"), each.get("port")) == (call.host, call.port) for each in rejected)
        return self.approvals.is_rejected(attempt.digest(), grant.approval)

    def _recheck(self, progress: Progress) -> str:
        """Refuse if the call may not run as things stand now. Returns the hash of the policy in force."""
        attempt, call = progress.attempt, progress.attempt.call
        self.in_flight.refuse_if_stopped(attempt.agent, progress.stage)
        self._refuse_if_barred(progress)
        self.screening.refuse_if_for_a_held_sender(call, progress.decision)
        if attempt.caller.gone.done():
            raise Refusal(Code.CALLER_GONE, "The caller left before the call was sent.")
        return progress.policy.hash

    def _refuse_if_barred(self, progress: Progress) -> None:
        """Refuse if the policy in force denies the call, or a pin covers it, or its door objects."""
        call = progress.attempt.call
        if (policy := self.policy()) is not progress.policy and progress.decision.verdict is not Verdict.DENY:
            progress.policy, progress.decision = policy, decide(call, policy)
        _refuse_if_denied(progress.decision)
        self.pinning.refuse_if_pinned(call, progress.decision, progress.policy)
        if refusal := progress.attempt.objection():
            raise refusal

    def _refuse_if_token_ended(self, token: str | None) -> None:
        if token is not None and not self.token_stands(token):
            raise Refusal(Code.DENIED, "This agent's token has ended. The call did not run.")

    def _take_grant(self, progress: Progress) -> None:
        """Refuse unless the call has what its verdict demands, as things stand now."""
        agent, grant = progress.attempt.agent, progress.grant
        if progress.decision.verdict is Verdict.ALLOW or progress.spent:
            return
        if not (
            isinstance(grant, Derived) and grant.covers(progress.claim()) and self.grants.take(agent, grant)
        ):
            raise Refusal(Code.DENIED, "What allowed this call ended just now. It did not run; repeat it.")

    async def _count_against_limits(self, agent: str, decision: Decision) -> None:
        try:
            self.log.post(*await self.state.run(limits.take, self.state.database, agent, decision.limits))
        except limits.LimitReached as reached:
            text = f"{agent} has reached the limit of `{reached.limit.rule}`."
            self.alerts.report("limit_reached", text, agent, about=reached.limit.rule)
            seconds = int(reached.frees_in.total_seconds()) + 1
            detail = "This kind of call has reached its limit for now. It did not run."
            raise Refusal(Code.LIMIT_REACHED, detail, retry_after=seconds) from None


def _refuse_if_denied(decision: Decision) -> None:
    if decision.verdict is Verdict.DENY:
        raise Refusal(Code.DENIED, decision.reason, rules=decision.rules)


async def work_on(attempt: Attempt, work: Callable[[], T]) -> T:
    """Even a short shell line can take a tenth of a second to judge, and those come from in-process tools."""
    via = attempt.call.via  # Of a request to a model, only a few fields are judged, however long it is.
    may_be_slow = via.in_process or (attempt.size > _JUDGE_INLINE and not via.asks_model)
    return await offload(work) if may_be_slow else work()
