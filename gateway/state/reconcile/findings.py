"""Where the tables allow more than the ledger does, and how to mend each such place.

Grants are logged before they commit, and most refusals after. So a crash or a failed commit can leave a few
differences too. Those are mended all the same, but only the others prove that the database is older.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from functools import cached_property, partial
from typing import Any, cast

from sqlalchemy.orm import defer
from sqlmodel import Session, col, select, update

from gateway.base.folding import address
from gateway.base.origin import Origin
from gateway.base.refusal import Code
from gateway.log import Record
from gateway.log.reading import Cursor, Sifter
from gateway.policy.budget import millionths
from gateway.state import holds
from gateway.state.approval_history import call_part
from gateway.state.approvals import forget_decision
from gateway.state.budgets import KEPT_FOR, BudgetUse
from gateway.state.compactions import FRESH_COMPACTION, Compaction, Debt
from gateway.state.logins import StoredLogin
from gateway.state.pins import Pin
from gateway.state.reconcile.ledger import (
    Ledger,
    LoggedApproval,
    LoggedHold,
    LoggedPin,
    LoggedTool,
    OwedBrief,
)
from gateway.state.runs import lost_run
from gateway.state.sessions import SignOut
from gateway.state.settings import ApprovalTerms
from gateway.state.tables import (
    OPEN,
    Approval,
    ApprovalState,
    DefinitionState,
    Hold,
    HoldState,
    Key,
    LimitUse,
    McpTool,
    now,
)

_HELD_TEXT = re.compile(rb'"(?:hold|suspect)":"hold_')
_IDS_AT_ONCE = 500


class Loss(StrEnum):
    """What the database had forgotten, in the words of the alert."""

    SPENT = "spent approvals"
    REJECTED = "rejections"
    VOID = "void approvals"
    WITHDRAWN = "withdrawals"
    REVOKED = "revocations of tokens"
    SIGN_OUT = "sign-outs"
    LOGIN = "replaced logins"
    PIN = "pins"
    HELD = "held texts"
    SETTLED = "discards and deliveries of held texts"
    TOOL = "definitions of MCP tools"
    USE = "uses of rate limits"
    SPENDING = "spending from budgets"
    BRIEF = "pending re-groundings"


_ENDINGS = {
    ApprovalState.SPENT: Loss.SPENT,
    ApprovalState.REJECTED: Loss.REJECTED,
    ApprovalState.VOID: Loss.VOID,
}


@dataclass(frozen=True)
class Finding:
    loss: Loss
    subject: str
    mend: Callable[[], object]
    is_proof: bool = True  # No crash explains it, so it proves that the database is older.


@dataclass
class Comparison:
    """The ledger against one view of the tables, which must have begun after the ledger caught up.

    Finding changes nothing, so it needs no right to write. With `is_older`, doubtful cases are found too.
    """

    session: Session
    ledger: Ledger
    sifter: Sifter
    terms: ApprovalTerms
    is_shared: bool

    def findings(self, *, is_older: bool = False) -> list[Finding]:
        return [
            *self._approvals(),
            *self._withdrawals(),
            *self._tokens(),
            *self._sign_outs(),
            *self._logins(),
            *self._pins(is_older),
            *self._holds(is_older),
            *self._tools(),
            *self._uses(),
            *self._spendings(),
            *self._briefs(is_older),
        ]

    def lost_tokens(self) -> list[str]:
        """The log has no public keys, so these cannot be put back."""
        stored = set(self.session.exec(select(Key.id)))
        return [key_id for key_id in self.ledger.tokens if key_id not in stored]

    def learn(self, *, is_older: bool) -> None:
        """Let the mended tables add what this log lacks: other replicas' changes, and lost records."""
        ledger, session = self.ledger, self.session
        if not is_older:
            ledger.revoked.update(self.lost_tokens())
        ledger.tokens = dict(session.exec(select(Key.id, Key.name)).all())
        ledger.pins = {
            pin.id: LoggedPin(**pin.model_dump(), ts=pin.created_at, by=pin.created_by)
            for pin in session.exec(select(Pin))
            if pin.stands()
        }
        ledger.tools = {tool.key: tool for tool in self._stored_tools()}
        held = set(session.exec(select(Hold.id).where(Hold.state == HoldState.HELD)))
        ledger.holds = {id: it for id, it in ledger.holds.items() if it.state != HoldState.HELD or id in held}
        conversations = (Compaction.agent, Compaction.session, Compaction.subagent, Compaction.created_at)
        owed = (
            OwedBrief(agent=agent, session=name, subagent=subagent, ts=at)
            for agent, name, subagent, at in session.exec(
                select(*conversations).where(Compaction.debt == Debt.BRIEF)
            )
        )
        ledger.briefs = {each.key: each for each in owed}

    def _approvals(self) -> Iterator[Finding]:
        ended = {id: logged for id, logged in self.ledger.approvals.items() if logged.state in _ENDINGS}
        stored = self._states(Approval, ended)
        for approval_id, logged in ended.items():
            state, is_proof = stored.get(approval_id), True
            if state not in OPEN and (state or logged.digest is None):
                continue
            if state and self.session.get_one(Approval, approval_id).withdrawals > logged.withdrawals:
                continue  # The operator has withdrawn that decision, perhaps at another replica.
            if (state, logged.state) == (ApprovalState.APPROVED, ApprovalState.SPENT):
                if (was_sent := self._was_sent(logged)) is False:
                    logged.state = ApprovalState.APPROVED  # The commit failed, and the call was refused.
                    continue
                is_proof = bool(was_sent)
            elif (state, logged.state) == (ApprovalState.PENDING, ApprovalState.VOID):
                is_proof = False  # Giving back an approval voids a newer card, and logs that first.
            mend = partial(self._end_approval, approval_id, logged)
            yield Finding(_ENDINGS[logged.state], approval_id, mend, is_proof)

    def _withdrawals(self) -> Iterator[Finding]:
        """A decision that still allows its call, although the log has its withdrawal."""
        for approval_id, logged in self.ledger.approvals.items():
            if logged.withdrawals and logged.state in OPEN:
                row = self.session.get(Approval, approval_id)
                if row and row.state in OPEN and row.withdrawals < logged.withdrawals:
                    yield Finding(Loss.WITHDRAWN, approval_id, partial(self._withdraw, row, logged))

    def _withdraw(self, approval: Approval, logged: LoggedApproval) -> None:
        forget_decision(approval, self.terms)
        approval.withdrawals = logged.withdrawals

    def _was_sent(self, spent: LoggedApproval) -> bool | None:
        """Whether the approval's call was sent. None if the log cannot tell, as after a crash."""
        its_records = re.compile(re.escape(f'"call":"{spent.call}"'.encode()))
        for record in self.sifter.sift(spent.chain, Cursor(spent.seq), its_records):
            if record["kind"] == "result" and record.get("call") == spent.call:
                was_sent = record.get("outcome") in ("completed", Code.OUTCOME_UNKNOWN)
                return None if record.get("recovered") else was_sent
        return None

    def _end_approval(self, approval_id: str, logged: LoggedApproval) -> None:
        """A row that is missing is made, so that a repeat of its call is refused, or is shown as a repeat."""
        approval = self.session.get(Approval, approval_id) or Approval(
            id=approval_id,
            agent=logged.agent,
            digest=logged.digest or "",
            live_digest=None,
            state=logged.state,
            classes=[],
            rules=[],
            reason="The database had lost this approval, and it was put back from the log.",
            summary="a call that only the log still has",
            created_at=logged.ts,
            expires_at=logged.ts,
        )
        approval.state, approval.live_digest, approval.withdrawals = logged.state, None, logged.withdrawals
        if logged.state is ApprovalState.SPENT:
            approval.spent_on, approval.run_by = logged.call, logged.by
        elif logged.state is ApprovalState.REJECTED:
            approval.decided_at, approval.decided_by, approval.note = logged.ts, logged.by, logged.note
            approval.expires_at = logged.ts + timedelta(seconds=self.terms.decided_for)
            if approval.expires_at > now():  # It applies to its call, in place of any other card.
                rival = update(Approval).where(col(Approval.live_digest) == approval.digest)
                self.session.exec(rival.values(live_digest=None))
                approval.live_digest = approval.digest
        self.session.add(approval)
        if logged.state is ApprovalState.SPENT and logged.tool:  # Its repeat must still not be sent.
            self.session.flush()
            self.session.merge(lost_run(approval, logged.tool, call_part(approval.digest), logged.ts))

    def _tokens(self) -> Iterator[Finding]:
        for key in self.session.exec(select(Key)).all():
            if key.id in self.ledger.revoked:
                yield Finding(Loss.REVOKED, key.id, partial(self.session.delete, key))

    def _sign_outs(self) -> Iterator[Finding]:
        """One is logged even while the database is failing, so its absence proves nothing."""
        stored = set(self.session.exec(select(SignOut.session)))
        for ended, until in self.ledger.sign_outs.items():
            if ended not in stored and until > now():
                mend = partial(self.session.add, SignOut(session=ended, until=until))
                yield Finding(Loss.SIGN_OUT, ended, mend, is_proof=False)

    def _logins(self) -> Iterator[Finding]:
        """A login is logged before it is stored, so one that it should have replaced proves nothing."""
        for row in self.session.exec(select(StoredLogin)).all():
            if row.obtained_at < self.ledger.logins.get(row.upstream, row.obtained_at):
                yield Finding(Loss.LOGIN, row.upstream, partial(self.session.delete, row), is_proof=False)

    def _pins(self, is_older: bool) -> Iterator[Finding]:
        if self.is_shared and not self.ledger.checks and not is_older:
            return  # Another replica may have removed one under release 0.1, which left no row behind.
        stored = set(self.session.exec(select(Pin.id)))
        for pin_id, logged in self.ledger.pins.items():
            terms = logged.model_dump(exclude={"ts", "by"})
            pin = Pin(id=pin_id, created_at=logged.ts, created_by=logged.by, **terms)
            if pin_id not in stored and pin.stands():
                yield Finding(Loss.PIN, pin_id, partial(self.session.add, pin))

    def _holds(self, is_older: bool) -> Iterator[Finding]:
        stored = self._states(Hold, self.ledger.holds)
        owed = set(self.session.exec(select(Hold.id).where(col(Hold.owed))))
        for hold_id, logged in self.ledger.holds.items():
            state = stored.get(hold_id)
            was_discarded = (state, logged.state) == (HoldState.HELD, HoldState.DISCARDED)
            if was_discarded or (logged.was_delivered and (state == HoldState.HELD or hold_id in owed)):
                yield Finding(Loss.SETTLED, hold_id, partial(self._settle_hold, hold_id, logged))
            elif state is None and logged.state is HoldState.HELD:
                # The row of one that is this old may have been decided unseen, and then cleared away.
                if is_older or logged.ts > now() - holds.KEEP_FOR:
                    yield Finding(Loss.HELD, hold_id, partial(self._hold_anew, hold_id, logged))
            elif state is None and is_older and logged.is_owed:
                yield Finding(Loss.HELD, hold_id, partial(self._hold_anew, hold_id, logged))

    def _settle_hold(self, hold_id: str, logged: LoggedHold) -> None:
        """One that was delivered counts as discarded, since a released text would pass when it came again."""
        hold = self.session.get_one(Hold, hold_id)
        if hold.state == HoldState.HELD:
            hold.state, hold.decided_at, hold.decided_by = HoldState.DISCARDED, now(), logged.by
        hold.owed = False

    def _hold_anew(self, hold_id: str, logged: LoggedHold) -> None:
        record = self._held_texts.get(hold_id, {})
        said: dict[str, Any] = {field: value for field, value in record.items() if isinstance(value, str)}
        hold = Hold(
            id=hold_id,
            inbox=holds.inbox_of(agent=logged.agent, channel=logged.channel),
            origin=said.get("origin", Origin.EXTERNAL),
            address=address(said.get("sender", "")) or None,
            reason="The database had lost this text. This is the log's copy, in which secrets are blanked.",
            size=len(said.get("text", "")),
            created_at=logged.ts,
            **{field: said[field] for field in said.keys() & {"session", "sender", "tool", "call", "text"}},
            **logged.model_dump(include={"agent", "channel", "source", "rules", "seen"}),
        )
        hold.digest = holds.digest_of(hold)
        self.session.add(hold)

    @cached_property
    def _held_texts(self) -> dict[str, Record]:
        """The record of each undelivered hold's text. They are looked up in one pass, when one is needed."""
        texts: dict[str, Record] = {}
        wanted = {id: it for id, it in self.ledger.holds.items() if it.state is HoldState.HELD or it.is_owed}
        for chain in {each.chain for each in wanted.values()}:
            first = min(each.seq for each in wanted.values() if each.chain == chain)
            for record in self.sifter.sift(chain, Cursor(first), _HELD_TEXT, expand=True):
                hold_id = str(record.get("hold") or record.get("suspect"))
                if hold_id in wanted and "text" in record:
                    texts.setdefault(hold_id, record)
        return texts

    def _tools(self) -> Iterator[Finding]:
        """A tool with no row would have any definition accepted as its first, so it gets its rows back."""
        stored = {tool.key: tool for tool in self._stored_tools()}
        known = {(tool.upstream, tool.tool) for tool in stored.values()}
        for key, logged in self.ledger.tools.items():
            name, row = f"{logged.upstream}.{logged.tool}", stored.get(key)
            if (logged.upstream, logged.tool) not in known:
                is_first_sight = logged.state is DefinitionState.ACCEPTED and not logged.by
                yield Finding(Loss.TOOL, name, partial(self._set_tool, logged), is_proof=not is_first_sight)
            elif row and _is_overruled(row, logged):
                yield Finding(Loss.TOOL, name, partial(self._set_tool, logged))

    def _stored_tools(self) -> Iterator[LoggedTool]:
        for row in self.session.exec(select(McpTool).options(defer(cast(Any, McpTool.definition)))):
            which = {"upstream": row.upstream, "tool": row.name, "digest": row.digest}
            yield LoggedTool(**which, state=row.state, ts=row.decided_at or row.created_at, by=row.decided_by)

    def _set_tool(self, logged: LoggedTool) -> None:
        which: dict[str, Any] = {"upstream": logged.upstream, "name": logged.tool, "digest": logged.digest}
        row = self.session.exec(select(McpTool).filter_by(**which)).first() or McpTool(**which)
        row.state, row.decided_by, row.decided_at = logged.state, logged.by, logged.ts if logged.by else None
        self.session.add(row)

    def _uses(self) -> Iterator[Finding]:
        """A missing use proves nothing: a sweep removes it early while the clock is ahead."""
        stored = set(self.session.exec(select(LimitUse.agent, LimitUse.rule, LimitUse.used_at)))
        for use in self.ledger.uses:
            if (key := (use.agent, use.rule, use.used_at)) not in stored and use.forget_at > now():
                stored.add(key)
                mend = partial(self.session.add, LimitUse(**use.model_dump()))
                yield Finding(Loss.USE, use.rule, mend, is_proof=False)

    def _spendings(self) -> Iterator[Finding]:
        """A missing one proves nothing either. A row that is only reserved would lapse, so it is replaced."""
        if not self.ledger.spendings:
            return
        use, oldest = BudgetUse, now() - KEPT_FOR
        lasting = self.session.exec(
            select(use.call, use.rule, use.amount).where(col(use.reserved_until).is_(None))
        )
        stored = {(call, rule): amount for call, rule, amount in lasting}
        for logged in self.ledger.spendings.values():
            kept, amount = stored.get((logged.use, logged.rule)), millionths(logged.amount) or 0
            if (kept is None or (logged.event == "spent" and kept < amount)) and logged.used_at > oldest:
                row = BudgetUse(
                    **logged.model_dump(include={"rule", "match", "used_at", "agent", "model"}),
                    call=logged.use,
                    amount=amount,
                    reserved_until=None,
                    is_total=logged.event == "set",
                )
                yield Finding(Loss.SPENDING, logged.rule, partial(self.session.merge, row), is_proof=False)

    def _briefs(self, is_older: bool) -> Iterator[Finding]:
        """A missing one proves nothing: while the database fails, a compaction is kept in memory only."""
        for owed in self.ledger.briefs.values():
            row = self.session.get(Compaction, (owed.agent, owed.session, owed.subagent))
            if row and row.debt == Debt.BRIEF:
                continue
            if row is None or is_older or row.created_at < owed.ts - FRESH_COMPACTION:
                compaction = Compaction(
                    **owed.model_dump(exclude={"ts"}),
                    created_at=owed.ts,
                    owed_to_unnamed=not owed.subagent and owed.session != owed.agent,
                    reported_by=["log"],
                    summary=None,
                )
                mend = partial(self.session.merge, compaction)
                yield Finding(Loss.BRIEF, owed.agent, mend, is_proof=False)

    def _states(self, table: type[Approval | Hold], ids: Collection[str]) -> dict[str, str]:
        wanted = list(ids)
        states: dict[str, str] = {}
        for start in range(0, len(wanted), _IDS_AT_ONCE):
            batch = col(table.id).in_(wanted[start : start + _IDS_AT_ONCE])
            states.update(self.session.exec(select(table.id, table.state).where(batch)).all())
        return states


def _is_overruled(row: LoggedTool, logged: LoggedTool) -> bool:
    """The operator's acceptance stands if it came later, as it may have at another replica."""
    is_taken_back = row.state is DefinitionState.ACCEPTED and logged.state is not DefinitionState.ACCEPTED
    return is_taken_back and (row.by is None or (logged.by is not None and row.ts < logged.ts))
