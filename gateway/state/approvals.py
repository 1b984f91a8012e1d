"""Approvals: an operator's consent to one exact call, spent once.

- Every change of state is in `_MOVES`, and is made under the database's write lock.
- A change that grants something is synced to the log before it commits, so nothing is granted unrecorded.
- A change that takes something away commits first, so a failing log cannot keep an approval alive.
- Withdrawing and spending take the same lock, so exactly one of the two happens.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Unpack

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, delete, func, or_, select, true, update

from gateway.base.origin import Origin
from gateway.log import Log, LogUnavailable
from gateway.log.records import ApprovalDetails, ApprovalEvent, ApprovalRecord, without_none
from gateway.policy import Decision
from gateway.state.approval_history import call_part, content_part, next_card, of_the_same_call
from gateway.state.database import Database, StateUnavailable, Unconfirmed
from gateway.state.outcomes import ALLOWED
from gateway.state.runs import Run, Runs, standing_run
from gateway.state.settings import ApprovalTerms
from gateway.state.tables import OPEN, Approval, NotFound, StoredCall, find, new_id, newest_first, now
from gateway.state.tables import ApprovalState as State

_MOVES: dict[ApprovalEvent, tuple[tuple[State, ...], State]] = {
    "approved": ((State.PENDING,), State.APPROVED),
    "rejected": ((State.PENDING,), State.REJECTED),
    "withdrawn": ((State.APPROVED, State.REJECTED), State.PENDING),
    "spent": ((State.APPROVED,), State.SPENT),
    # These two are for a call that is known not to have been sent. Its approval is superseded if it has
    # run out meanwhile, or if the operator has decided on the same call again.
    "returned": ((State.SPENT,), State.APPROVED),
    "superseded": ((State.SPENT,), State.VOID),
    "expired": (OPEN, State.EXPIRED),
    "void": (OPEN, State.VOID),
}
_DECIDED = "approval_decided"
_KEEP_CALLS_FOR = timedelta(days=7)


class TooManyPending(Exception):
    pass


class AlreadySent(Exception):
    """The gateway has sent this call itself, so it needs no approval and must not get one."""


class WrongState(Exception):
    def __init__(self, approval: Approval) -> None:
        self.state = state_of(approval)


@dataclass(frozen=True)
class Ask:
    """A call that needs an approval."""

    agent: str
    call_id: str
    digest: str
    decision: Decision
    summary: str
    shown: dict[str, Any]
    request: dict[str, Any] | None
    body: bytes


def state_of(approval: Approval) -> State:
    """An approval is expired from its deadline on, whether or not a sweep has written that down."""
    state = State(approval.state)
    return State.EXPIRED if state in OPEN and approval.expires_at <= now() else state


def can_withdraw(approval: Approval) -> bool:
    """A rejection that has run out no longer applies to its call, which may have a new card by now."""
    applies = approval.live_digest is not None and approval.expires_at > now()
    return applies and approval.state in (State.APPROVED, State.REJECTED)


class Approvals:
    def __init__(self, database: Database, log: Log, terms: ApprovalTerms) -> None:
        self._database = database
        self._log = log
        self.terms = terms
        self.runs = Runs(database, lambda: self.terms.decided_for)
        # These are called after the commit, on the thread that made it. Other replicas' decisions follow.
        self.on_requested: Callable[[Approval], None] = lambda approval: None
        self.on_decided: Callable[[Approval], None] = lambda approval: None  # or withdrawn, or spent
        self.on_lapsed: Callable[[list[Approval]], None] = lambda approvals: None  # approved, and never used
        self.on_voided: Callable[[set[str]], None] = lambda ids: None
        self.on_missed: Callable[[], None] = lambda: None  # Any number may have been decided unheard.
        self._unsent: set[tuple[str, str]] = set()  # Approvals that may be spent, each with its unsent call.
        database.news.subscribe(
            _DECIDED, lambda id: self.on_decided(self.get(id)) if id else self.on_missed()
        )

    def request(self, ask: Ask, *, new_attempt: bool) -> Approval:
        """Returns this call's pending, approved or rejected approval. If it has none, a new one is made."""
        made = None
        try:
            with self._database.writing() as session:
                if standing_run(session, ask.agent, call_part(ask.digest)):
                    raise AlreadySent
                approval = session.exec(select(Approval).where(Approval.live_digest == ask.digest)).first()
                if approval and approval.expires_at > now():
                    approval.attempts += new_attempt
                    return approval
                entries = _lapse([approval] if approval else [])
                # What an older card of this call showed is gone, so that card no longer stands.
                entries += end_open(session, of_the_same_call(ask.digest))
                session.flush()
                made = self._open(session, ask)
                self._log.write(*entries, _entry(made, "requested", call=ask.call_id, digest=ask.digest))
        except Unconfirmed:
            if made:  # If it did commit, a retry would find it and notify nobody.
                self.on_requested(made)
            raise
        self._report_lapses([approval] if approval else [])
        self.on_requested(made)
        return made

    def decide(self, approval_id: str, *, approve: bool, by: str, note: str | None) -> Approval:
        with self._database.writing() as session:
            approval = find(session, Approval, approval_id)
            entry = _move(
                approval, "approved" if approve else "rejected", by=by, note=note, origin=Origin.OPERATOR
            )
            approval.decided_at, approval.decided_by, approval.note = now(), by, note
            approval.expires_at = now() + timedelta(seconds=self.terms.decided_for)
            self._database.news.tell(session, _DECIDED, approval_id)
            if approve:
                self._log.write(entry)
        if not approve:
            self._log.write_or_post(entry)
        self.on_decided(approval)
        return approval

    def withdraw(self, approval_id: str, *, by: str) -> Approval:
        """Take back a decision that still applies, so that the card waits again. Raises WrongState."""
        with self._database.writing() as session:
            approval = find(session, Approval, approval_id)
            if not can_withdraw(approval):
                raise WrongState(approval)
            was_rejected = approval.state == State.REJECTED
            entry = _move(approval, "withdrawn", by=by, origin=Origin.OPERATOR)
            entry["withdrawals"] = approval.withdrawals = approval.withdrawals + 1
            forget_decision(approval, self.terms)
            entries = [entry]
            if next_card(session, approval, later=True):  # What this card shows is gone.
                entries.append(_move(approval, "void"))
            self._database.news.tell(session, _DECIDED, approval_id)
            if was_rejected:
                self._log.write(*entries)
        if not was_rejected:
            self._log.write_or_post(*entries)
        self.on_decided(approval)
        return approval

    def spend(
        self, approval_id: str, call_id: str, policy_hash: str, run: Run | None = None, by: str | None = None
    ) -> bool:
        """Returns True for exactly one caller. If it raises, the call must not be sent.

        `run` and `by` are given when an operator has the gateway send the call.
        """
        try:
            with self._spending(approval_id, call_id, changes_runs=run is not None) as session:
                approval = find(session, Approval, approval_id)
                tool = run.tool if run else None
                entry = _move(approval, "spent", call=call_id, policy=policy_hash, by=by, tool=tool)
                approval.spent_on, approval.run_by, approval.outcome = call_id, by, None
                if run:
                    session.merge(run)
                self._database.news.tell(session, _DECIDED, approval_id)
                self._log.write(entry)
        except WrongState:
            return False
        self.on_decided(approval)
        return True

    def give_back(self, approval_id: str, call_id: str) -> None:
        """Undo `spend`. One call has one live approval, so a card that a repeat has made meanwhile goes."""
        with self._spending(approval_id, call_id, changes_runs=True) as session:
            approval = find(session, Approval, approval_id)
            if approval.spent_on != call_id:
                return
            newer = session.exec(select(Approval).where(Approval.live_digest == approval.digest)).first()
            is_overruled = newer and state_of(newer) is not State.PENDING  # The later decision stands.
            if is_overruled or approval.expires_at <= now():
                if newer:
                    newer.repeat_of = approval.repeat_of
                entries = [_move(approval, "superseded", call=approval.spent_on)]
            else:
                entries = [_move(newer, "void")] if newer else []
                session.flush()
                entries.append(_move(approval, "returned", call=approval.spent_on))
            approval.spent_on = approval.run_by = None
            session.exec(delete(Run).where(col(Run.approval_id) == approval_id))
            self._database.news.tell(session, _DECIDED, approval_id)
            self._log.write(*entries)
        self.on_decided(approval)

    def give_back_unsent(self) -> None:
        """Give back the approvals whose spending was interrupted by a database outage."""
        for unsent in self._unsent.copy():
            self._unsent.discard(unsent)
            with suppress(LogUnavailable, NotFound):
                self.give_back(*unsent)

    def void(self, agents: Collection[str] | None) -> int:
        """Void every open approval of these agents, or with None of all. Returns how many there were.

        Spent ones end too, or a replica that slept through the kill and the resume could give one back.
        """
        theirs = true() if agents is None else col(Approval.agent).in_(agents)
        returnable = (col(Approval.state) == State.SPENT) & (col(Approval.expires_at) > now())
        with self._database.writing() as session:
            session.exec(update(Approval).where(theirs, returnable).values(expires_at=now()))
            entries = end_open(session, theirs)
            self._database.news.tell(session, _DECIDED)
        self._log.write_or_post(*entries)
        self.on_voided({entry["approval"] for entry in entries})
        return sum(entry["event"] == "void" for entry in entries)

    def overtake(self, agent: str, call_digest: str) -> None:
        """Void the card of a call that is about to run without it. Raises AlreadySent."""
        still_open = select(Approval).where(of_the_same_call(call_digest), col(Approval.state).in_(OPEN))
        with self._database.writing() as session:
            if standing_run(session, agent, call_digest):
                raise AlreadySent
            entries = []
            for approval in session.exec(still_open).all():
                entries.append(_close(approval))
                approval.outcome = {"code": ALLOWED}
                self._database.news.tell(session, _DECIDED, approval.id)
        self._log.write_or_post(*entries)
        self.on_voided({entry["approval"] for entry in entries})

    def open_cards(self) -> list[Approval]:
        query = select(Approval).where(col(Approval.state).in_(OPEN), Approval.expires_at > now())
        with self._database.reading() as session:
            return list(session.exec(query))

    def sweep(self) -> None:
        """Write down what has expired, and drop old calls: unlike the log's copy, they are not redacted."""
        due = select(Approval).where(col(Approval.live_digest).is_not(None), Approval.expires_at <= now())
        old = select(Approval.id).where(Approval.expires_at < now() - _KEEP_CALLS_FOR)
        with self._database.writing() as session:
            entries = _lapse(overdue := session.exec(due).all())
            session.exec(delete(Run).where(col(Run.stands_until) <= now()))
            session.exec(delete(StoredCall).where(col(StoredCall.approval_id).in_(old)))
        self._log.write_or_post(*entries)
        self._report_lapses(overdue)

    def get(self, approval_id: str) -> Approval:
        with self._database.reading() as session:
            return find(session, Approval, approval_id)

    def is_rejected(self, call_digest: str, approval_id: str) -> bool:
        """Whether a rejection still applies to this call, alone or with the content of that approval."""
        with self._database.reading() as session:
            digests = (call_digest, call_digest + content_part(find(session, Approval, approval_id).digest))
            query = select(Approval.id).where(col(Approval.live_digest).in_(digests), _stands_rejected())
            return session.exec(query).first() is not None

    def rejected_calls(self, agent: str, tool: str) -> list[Mapping[str, Any]]:
        """The agent's calls to this tool to which a rejection still applies, as their cards show them."""
        to_the_tool = col(Approval.summary).startswith(f"{tool} ", autoescape=True)
        query = select(StoredCall.shown).join(Approval).where(Approval.agent == agent, to_the_tool)
        with self._database.reading() as session:
            return list(session.exec(query.where(_stands_rejected())))

    def stored_call(self, approval_id: str) -> StoredCall | None:
        with self._database.reading() as session:
            return session.get(StoredCall, approval_id)

    def can_run(self, approval_id: str) -> bool:
        """Whether all that its door needs to send the call is stored."""
        with self._database.reading() as session:
            return (
                session.exec(select(StoredCall.request).filter_by(approval_id=approval_id)).first()
                is not None
            )

    def count_unused(self) -> int:
        """How many calls are approved and have not run yet."""
        unused = select(func.count()).where(Approval.state == State.APPROVED, Approval.expires_at > now())
        with self._database.reading() as session:
            return session.exec(unused).one()

    def page(self, state: State | None, after: str | None, limit: int) -> list[Approval]:
        overdue = col(Approval.state).in_(OPEN) & (col(Approval.expires_at) <= now())
        with self._database.reading() as session:
            query = newest_first(session, Approval, after).limit(limit)
            if state is State.EXPIRED:
                query = query.where(or_(Approval.state == state, overdue))
            elif state:
                query = query.where(Approval.state == state, ~overdue)
            return list(session.exec(query))

    def _report_lapses(self, ended: Iterable[Approval]) -> None:
        if lapsed := [each for each in ended if each.state == State.EXPIRED and each.decided_at]:
            self.on_lapsed(lapsed)

    def _open(self, session: Session, ask: Ask) -> Approval:
        pending = select(func.count()).where(
            Approval.state == State.PENDING, Approval.agent == ask.agent, Approval.expires_at > now()
        )
        if session.exec(pending).one() >= self.terms.max_pending:
            raise TooManyPending
        ran_before = select(Approval.id).where(Approval.digest == ask.digest, Approval.state == State.SPENT)
        approval = Approval(
            id=new_id("ap"),
            agent=ask.agent,
            digest=ask.digest,
            live_digest=ask.digest,
            state=State.PENDING,
            classes=list(ask.decision.classes),
            rules=list(ask.decision.rules),
            reason=ask.decision.reason,
            summary=ask.summary,
            repeat_of=session.exec(ran_before.order_by(col(Approval.created_at).desc())).first(),
            created_at=now(),
            expires_at=now() + timedelta(seconds=self.terms.pending_for),
        )
        session.add(approval)
        session.flush()
        session.add(StoredCall(approval_id=approval.id, shown=ask.shown, request=ask.request, body=ask.body))
        session.flush()
        return approval

    @contextmanager
    def _spending(self, approval_id: str, call_id: str, *, changes_runs: bool) -> Iterator[Session]:
        """A writing transaction. If a shared database fails in it, `give_back_unsent` undoes the spending."""
        try:
            with self.runs.changing() if changes_runs else self._database.writing() as session:
                yield session
        except StateUnavailable:
            if self._database.is_shared:
                self._unsent.add((approval_id, call_id))
            raise


def end_open(session: Session, *conditions: ColumnElement[bool]) -> list[ApprovalRecord]:
    """Void the open approvals that meet the conditions, and return the records for the caller to log."""
    still_open = select(Approval).where(col(Approval.state).in_(OPEN), *conditions)
    return [_close(approval) for approval in session.exec(still_open).all()]


def forget_decision(approval: Approval, terms: ApprovalTerms) -> None:
    """Make an approval wait again, as a new card does."""
    approval.state, approval.expires_at = State.PENDING, now() + timedelta(seconds=terms.pending_for)
    approval.decided_at = approval.decided_by = approval.note = approval.outcome = None


def _stands_rejected() -> ColumnElement[bool]:
    return (col(Approval.state) == State.REJECTED) & (col(Approval.expires_at) > now())


def _move(approval: Approval, event: ApprovalEvent, **details: Unpack[ApprovalDetails]) -> ApprovalRecord:
    sources, target = _MOVES[event]
    if (approval.state if event == "expired" else state_of(approval)) not in sources:
        raise WrongState(approval)
    approval.state = target
    # A rejection goes on applying to its call, so that a retry loop cannot ask again and again.
    approval.live_digest = approval.digest if target in (*OPEN, State.REJECTED) else None
    return _entry(approval, event, **details)


def _close(approval: Approval) -> ApprovalRecord:
    """An overdue approval is written down as expired, or a clock that is set back would revive it."""
    try:
        return _move(approval, "void")
    except WrongState:
        return _move(approval, "expired")


def _lapse(overdue: Iterable[Approval]) -> list[ApprovalRecord]:
    """Expire the open approvals, and let the rejections stop applying to their calls."""
    entries = []
    for approval in overdue:
        if approval.state in OPEN:
            entries.append(_move(approval, "expired"))
        approval.live_digest = None
    return entries


def _entry(approval: Approval, event: ApprovalEvent, **details: Unpack[ApprovalDetails]) -> ApprovalRecord:
    details["withdrawals"] = approval.withdrawals or None
    return without_none(
        ApprovalRecord(kind="approval", agent=approval.agent, approval=approval.id, event=event, **details)
    )
