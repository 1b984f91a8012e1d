"""Making a call wait until the operator has approved it, and spending that approval."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from gateway.base.background import offload
from gateway.base.call import Call
from gateway.base.invisible_chars import printable
from gateway.base.refusal import Code, Refusal
from gateway.pipeline.attempt import Attempt, Progress
from gateway.pipeline.content.inspection import Inspection
from gateway.pipeline.content.item import Content
from gateway.pipeline.grants import Continuation, Ticket
from gateway.pipeline.repeats import already_ran, under_way
from gateway.policy import Decision
from gateway.state.approval_history import call_part, changed_from, content_part
from gateway.state.approvals import AlreadySent, Approvals, Ask, TooManyPending, state_of
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.runs import Run
from gateway.state.tables import Approval, ApprovalState, now

_SUMMARY_LENGTH = 200
_DIGEST_INLINE = 8 * 1024
_CLOSED = {
    ApprovalState.REJECTED: (Code.REJECTED, "The operator declined this call. It did not run."),
    ApprovalState.SPENT: (Code.APPROVAL_SPENT, "This approval has been used. The call did not run again."),
    ApprovalState.EXPIRED: (Code.APPROVAL_EXPIRED, "This approval has expired. The call did not run."),
    ApprovalState.VOID: (Code.APPROVAL_VOID, "This approval no longer stands. The call did not run."),
}


@dataclass
class ApprovalWaits:
    _approvals: Approvals
    _state: StateThread
    wait: float
    _closing: bool = False
    _waiting: dict[asyncio.Future[None], str] = field(default_factory=dict)  # Each has its call's digest.
    _older_cards: dict[tuple[str, str], set[str]] = field(default_factory=dict)  # digests, by agent and tool

    async def obtain(self, progress: Progress, recheck: Callable[[], str], inspection: Inspection) -> str:
        """Spend the approval of this exact call and content, and return its id. Waits a while for one.

        `recheck` raises if the call may no longer run, and otherwise gives the policy's hash.
        """
        attempt, deadline = progress.attempt, self._deadline(progress.attempt)
        call = await self._state.run(_ask, progress)
        while True:
            # This comes before the content, since a sent draft can no longer be fetched.
            await self._refuse_if_sent(attempt, call.digest, deadline)
            try:
                return await self._spend_once_approved(progress, call, recheck, inspection, deadline)
            except AlreadySent:
                if attempt.run_by:
                    raise Refusal(*_CLOSED[ApprovalState.SPENT]) from None
                await inspection.release()
            except Refusal as refusal:
                if refusal.code is Code.CONTENT_UNAVAILABLE:  # The gateway may have sent the draft just now.
                    await inspection.release()
                    await self._refuse_if_sent(attempt, call.digest, deadline)
                raise

    async def refuse_if_sent(self, progress: Progress) -> None:
        """Deal with the repeat of a call that has had a card. Any other call costs no SQL.

        If the gateway has sent it, it is refused. If it needs no approval any more, its open card ends, or
        the operator could have it sent a second time.
        """
        attempt = progress.attempt
        agent, tool = attempt.agent, attempt.call.tool
        if not (runs := self._approvals.runs.of(agent)) and not self._older_cards:
            return
        sent = {run.digest for run in runs if run.tool == tool}
        carded = self._older_cards.get((agent, _first_word(tool)), set()) if progress.grant is None else set()
        if not sent and not carded:
            return
        digest = await offload(attempt.digest) if attempt.size > _DIGEST_INLINE else attempt.digest()
        if digest in carded:
            try:
                await self._state.run(self._approvals.overtake, agent, digest)
            except AlreadySent:
                sent.add(digest)
            else:
                carded.discard(digest)
        if digest in sent:
            await self._refuse_if_sent(attempt, digest, self._deadline(attempt))

    def note_older_cards(self) -> None:
        """Call it at start and after a change of policy, which may allow the calls of the open cards."""
        cards: dict[tuple[str, str], set[str]] = {}
        with suppress(StateUnavailable):
            for card in self._approvals.open_cards():
                cards.setdefault((card.agent, _first_word(card.summary)), set()).add(call_part(card.digest))
            self._older_cards = cards

    async def _spend_once_approved(
        self,
        progress: Progress,
        call: Ask,
        recheck: Callable[[], str],
        inspection: Inspection,
        deadline: float,
    ) -> str:
        attempt, loop = progress.attempt, asyncio.get_running_loop()
        if attempt.approval_id is not None:
            await self._named(attempt, call)
        ask = _with_content(call, await inspection.look())
        first_look, waited = True, False
        while True:
            # Listening starts before looking, so a decision made in between is not missed.
            with self._listening(ask.digest) as decided:
                approval = await self._look(attempt, ask, first_look)
                first_look = False
                state = state_of(approval)
                if state is ApprovalState.APPROVED:
                    ask = _with_content(call, await inspection.look(waited=waited, last=True))
                    if ask.digest == approval.digest and await self._spend(attempt, approval, recheck()):
                        return approval.id
                    await inspection.release()
                    continue  # The content has changed, or an identical call was quicker.
                if state is not ApprovalState.PENDING:
                    raise closed(approval)
                seconds = min(deadline - loop.time(), (approval.expires_at - now()).total_seconds())
                if not await self._is_woken(decided, attempt, seconds):
                    raise await self._pending(approval)
                waited = True

    async def confirm(self, progress: Progress, grant: Ticket | Continuation, inspection: Inspection) -> None:
        """Refuse, with a new card, unless the content is still what the grant's approval showed."""
        content = await inspection.look(last=True)
        approval = await self._state.run(self._approvals.get, grant.approval)
        if content.digest != content_part(approval.digest):
            if isinstance(grant, Ticket):  # Nothing was sent on it, so it must not end as spent.
                await self._state.run(self._approvals.give_back, grant.approval, grant.source)
            ask = _with_content(await self._state.run(_ask, progress), content)
            try:
                card = await self._request(ask, new_attempt=True)
            except AlreadySent:
                raise Refusal(*_CLOSED[ApprovalState.SPENT]) from None
            raise await self._pending(card)

    def wake(self, digest: str | None) -> None:
        """Tell the calls that wait on this digest, or with None all, to look again. Safe from any thread."""
        for waiter, awaited in self._waiting.copy().items():
            if digest in (None, awaited):
                waiter.get_loop().call_soon_threadsafe(_settle, waiter)

    def close(self) -> None:
        """Answer every waiting call now. Its approval is stored, so a retry after the restart finds it."""
        self._closing = True
        for waiter in self._waiting:
            _settle(waiter)

    def _deadline(self, attempt: Attempt) -> float:
        """A call that the operator has sent is approved already, so it never waits."""
        return asyncio.get_running_loop().time() + (0 if attempt.run_by else min(self.wait, attempt.wait))

    async def _is_woken(self, woken: asyncio.Future[None], attempt: Attempt, seconds: float) -> bool:
        if seconds > 0 and not self._closing:
            either = (woken, attempt.caller.gone)
            await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        return woken.done()

    async def _refuse_if_sent(self, attempt: Attempt, digest: str, deadline: float) -> None:
        """Waits for a run that is under way, and returns if that turns out not to have been sent."""
        while not attempt.run_by:
            with self._listening(digest) as ended:
                run = await self._state.run(self._approvals.runs.find, attempt.agent, digest)
                if run is None:
                    return
                if not run.is_under_way:
                    if attempt.caller.gone.done():  # It must not use up the reply.
                        raise Refusal(Code.CALLER_GONE, "The caller left before the call was answered.")
                    answer = partial(already_ran, by_id=attempt.approval_id == run.approval_id)
                    raise await self._state.run(
                        answer, self._approvals, self._state.database, run.approval_id
                    )
                if not await self._is_woken(ended, attempt, deadline - asyncio.get_running_loop().time()):
                    raise under_way(run.approval_id)

    async def _spend(self, attempt: Attempt, approval: Approval, policy_hash: str) -> bool:
        call, run = attempt.call, None
        if attempt.run_by:
            digest = call_part(approval.digest)
            run = Run(
                approval_id=approval.id,
                agent=attempt.agent,
                tool=call.tool,
                digest=digest,
                session=call.session,
            )
        spend = partial(self._approvals.spend, approval.id, attempt.id, policy_hash, run, attempt.run_by)
        return await self._state.run(spend)

    async def _look(self, attempt: Attempt, ask: Ask, first_look: bool) -> Approval:
        if attempt.approval_id is None:
            return await self._request(ask, new_attempt=first_look)
        approval = await self._named(attempt, ask)
        if approval.digest != ask.digest:
            raise await self._pending(await self._request(ask, new_attempt=True))
        return approval

    async def _named(self, attempt: Attempt, ask: Ask) -> Approval:
        approval = await self._state.run(self._approvals.get, str(attempt.approval_id))
        if call_part(approval.digest) != call_part(ask.digest):
            detail = "The upstream's settings have changed since this approval. The call did not run."
            raise Refusal(Code.APPROVAL_VOID, detail, approval_id=approval.id)
        if approval.run_by:
            run = await self._state.run(self._approvals.runs.find, ask.agent, call_part(ask.digest))
            if run:
                raise AlreadySent
        if state_of(approval) in _CLOSED:
            raise closed(approval)
        return approval

    async def _request(self, ask: Ask, *, new_attempt: bool) -> Approval:
        try:
            return await self._state.run(lambda: self._approvals.request(ask, new_attempt=new_attempt))
        except TooManyPending:
            detail = "Many calls already wait for the operator. This one did not run; try it later."
            raise Refusal(Code.TOO_MANY_PENDING, detail) from None

    async def _pending(self, approval: Approval) -> Refusal:
        if approval.state == ApprovalState.REJECTED:
            return closed(approval)
        detail = (
            "This call has not run; it is waiting for the operator's approval. "
            "Carry on with other work, and repeat the same call later."
        )
        earlier = partial(changed_from, self._state.database, approval)
        if content_part(approval.digest) and await self._state.run(earlier) is not None:
            detail = f"What this call acts on has changed since it was last asked about. {detail}"
        return Refusal(Code.APPROVAL_PENDING, detail, approval_id=approval.id)

    @contextmanager
    def _listening(self, digest: str) -> Iterator[asyncio.Future[None]]:
        waiter = asyncio.get_running_loop().create_future()
        self._waiting[waiter] = digest
        try:
            yield waiter
        finally:
            del self._waiting[waiter]


def closed(approval: Approval) -> Refusal:
    """The refusal for an approval that can no longer be spent."""
    state = state_of(approval)
    note = {"note": approval.note} if approval.note and state is ApprovalState.REJECTED else {}
    code, detail = _CLOSED[state]
    return Refusal(code, detail, approval_id=approval.id, **note)


def _first_word(text: str) -> str:
    """It is the same for a tool's name and its calls' summaries, even if the name is long or has a space."""
    return printable(text[:_SUMMARY_LENGTH]).partition(" ")[0]


def _settle(waiter: asyncio.Future[None]) -> None:
    if not waiter.done():
        waiter.set_result(None)


def _ask(progress: Progress) -> Ask:
    attempt, decision = progress.attempt, progress.decision
    stored = attempt.stored() if attempt.stored else None
    return Ask(
        agent=attempt.agent,
        call_id=attempt.id,
        digest=attempt.digest(),
        decision=decision,
        summary=summary(attempt.call, decision),
        shown={
            **attempt.call.as_json(),
            **attempt.shown,
            **({"hosts": decision.hosts} if decision.hosts else {}),
        },
        request=stored.request if stored else None,
        body=stored.body if stored else b"",
    )


def _with_content(ask: Ask, content: Content) -> Ask:
    shown = {**ask.shown, "content": content.as_json()} if content.items else ask.shown
    return replace(ask, digest=ask.digest + content.digest, shown=shown)


def summary(call: Call, decision: Decision) -> str:
    """One line that names a call in lists and notifications. It leaves out the arguments."""
    guarded = ", ".join(name for name in decision.guarded if name != call.tool)
    # An upstream's name says where its calls go; the forward proxy's can go anywhere.
    place = f"{call.host}:{call.port}{call.path or ''}" if call.via.any_host else call.path or call.host
    line = " ".join(part for part in (call.tool, call.method, place or guarded) if part)
    line = printable(line[: _SUMMARY_LENGTH + 1])
    return line if len(line) <= _SUMMARY_LENGTH else line[:_SUMMARY_LENGTH] + "…"
