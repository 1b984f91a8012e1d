"""What the log says has been taken away, summed up, so that a start reads only the log's new records.

The ledger is kept in a file beside the database and never in it, since it must outlive the database.
Without the file, the whole log is read once more. Taking a record in twice does no harm.
"""

import heapq
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from operator import itemgetter
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import AwareDatetime, BaseModel, ValidationError

from gateway.base.latch import ALL
from gateway.log import Record
from gateway.log.reading import Cursor, Sifter
from gateway.log.records import without_none
from gateway.state import budgets
from gateway.state.compactions import FRESH_COMPACTION
from gateway.state.definitions import EVENTS
from gateway.state.tables import ApprovalState, DefinitionState, HoldState, now

_WANTED = re.compile(rb'kind":"(?:admin|approval|budget|compaction|hold|kill|limit)"')
_MOST_APPROVALS = _MOST_DECIDED_HOLDS = _MOST_COMPACTIONS = 2000
_COMPACTIONS_KEPT_FOR = timedelta(days=89)  # The table keeps them a day longer.
_APPROVAL_STATES = {
    "requested": ApprovalState.PENDING,
    "approved": ApprovalState.APPROVED,
    "returned": ApprovalState.APPROVED,
    "rejected": ApprovalState.REJECTED,
    "withdrawn": ApprovalState.PENDING,
    "spent": ApprovalState.SPENT,
}
_TOOL_STATES: dict[str, DefinitionState] = {event: DefinitionState(state) for state, event in EVENTS.items()}


class _Logged(BaseModel):
    """The fields are named as in the record that they come from."""

    chain: str
    seq: int
    ts: AwareDatetime


class LoggedApproval(_Logged):
    state: ApprovalState
    agent: str
    digest: str | None = None  # It is unknown if another replica made the card.
    call: str | None = None
    by: str | None = None
    note: str | None = None
    tool: str | None = None  # It is known if the gateway sent the call itself.
    withdrawals: int = 0


class LoggedHold(_Logged):
    state: HoldState = HoldState.HELD
    was_delivered: bool = False
    agent: str | None = None
    channel: str | None = None
    source: str = "input"
    rules: list[str] = []
    seen: bool = False
    by: str | None = None

    @property
    def is_owed(self) -> bool:
        return self.state is HoldState.RELEASED and not self.was_delivered and not self.seen


class LoggedPin(BaseModel):
    ts: AwareDatetime
    by: str
    agent: str | None = None
    classes: list[str] = []
    tool: str | None = None
    keep: list[str] = []
    until: AwareDatetime | None = None
    note: str | None = None


class LoggedTool(BaseModel):
    upstream: str
    tool: str
    digest: str
    state: DefinitionState
    ts: AwareDatetime
    by: str | None = None

    @property
    def key(self) -> str:
        return repr((self.upstream, self.tool, self.digest))


class LoggedUse(BaseModel):
    agent: str
    rule: str
    used_at: AwareDatetime
    forget_at: AwareDatetime


class LoggedSpending(BaseModel):
    event: str
    use: str
    rule: str
    match: str = ""
    agent: str | None = None
    model: str | None = None
    amount: str
    used_at: AwareDatetime


class OwedBrief(BaseModel):
    agent: str
    session: str
    subagent: str = ""
    ts: AwareDatetime

    @property
    def key(self) -> str:
        return repr((self.agent, self.session, self.subagent))


class Kill(NamedTuple):
    stage: int
    epoch: int


class Ledger(BaseModel):
    v: Literal[1] = 1
    cursors: dict[str, Cursor] = {}
    checks: int = 0  # The database counts them too, and commits first. One that has fewer is older.

    approvals: dict[str, LoggedApproval] = {}  # The one that changed last comes last.
    holds: dict[str, LoggedHold] = {}
    pins: dict[str, LoggedPin] = {}
    tokens: dict[str, str] = {}  # Names, by id.
    revoked: set[str] = set()
    sign_outs: dict[str, AwareDatetime] = {}  # When each session would have ended anyway.
    tools: dict[str, LoggedTool] = {}
    uses: list[LoggedUse] = []
    spendings: dict[str, LoggedSpending] = {}  # The last record of each row of a budget.
    briefs: dict[str, OwedBrief] = {}
    logins: dict[str, datetime] = {}  # When the latest was obtained, by upstream.

    kills: dict[str, Kill] = {}  # The latest kill of each agent, and of `ALL`.
    resumes: dict[str, int] = {}
    last_epoch: int = 0
    saved_epoch: int = 0  # The latest epoch that is known to have reached the latch's file.

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls.model_validate_json(file.read_bytes())
        except (FileNotFoundError, ValidationError):
            return cls()

    @property
    def has_gaps(self) -> bool:
        return any(cursor.has_gaps for cursor in self.cursors.values())

    def standing_kills(self) -> dict[str, Kill]:
        """A kill that arrives during a resume shares its epoch, and stands."""
        return {
            whom: kill
            for whom, kill in self.kills.items()
            if kill.epoch >= max(self.resumes.get(whom, 0), self.resumes.get(ALL, 0))
        }

    def catch_up(self, sifter: Sifter, chains: Iterable[str]) -> None:
        """Take in the records that are new. Raises OSError."""
        news = (sifter.sift(chain, self.cursors.setdefault(chain, Cursor()), _WANTED) for chain in chains)
        for record in heapq.merge(*news, key=itemgetter("ts")):
            with suppress(TypeError, ValueError):  # A record may have any fields, such as a later release's.
                self._take_in(without_none(record))
        self._forget_what_is_over()

    def _take_in(self, record: Record) -> None:
        """The record has no null fields, so a kill that names no agent is of all agents either way."""
        match record:
            case {"kind": "approval", "approval": str(approval_id), "event": str(event)}:
                self._take_in_approval(approval_id, event, record)
            case {"kind": "hold", "hold": str(hold_id), "event": str(event)}:
                self._take_in_hold(hold_id, event, record)
            case {"kind": "kill", "epoch": int(epoch)}:
                self._take_in_kill(epoch, record)
            case {"kind": "limit"}:
                if (use := LoggedUse(**record)).forget_at > now():
                    self.uses.append(use)
            case {"kind": "budget", "use": str(call), "rule": str(rule)}:
                self._take_in_spending(f"{call} {rule}", LoggedSpending(**record))
            case {"kind": "compaction"}:
                owed, said_at = OwedBrief(**record), record.get("said_at") or record["ts"]
                if owed.ts - datetime.fromisoformat(said_at) < FRESH_COMPACTION:
                    self.briefs[owed.key] = owed
            case {"kind": "admin", "event": "regrounded"}:
                self.briefs.pop(OwedBrief(**record).key, None)
            case {"kind": "admin", "event": "pin_added", "pin": str(pin_id)}:
                self.pins[pin_id] = LoggedPin(**record)
            case {"kind": "admin", "event": "pin_removed", "pin": str(pin_id)}:
                self.pins.pop(pin_id, None)
            case {"kind": "admin", "event": "token_issued", "token_id": str(key_id), "name": str(name)}:
                self.tokens[key_id] = name
            case {"kind": "admin", "event": "token_revoked", "token_id": str(key_id)}:
                self.revoked.add(key_id)
            case {"kind": "admin", "event": "signed_out", "ended": str(session), "until": str(until)}:
                self.sign_outs[session] = datetime.fromisoformat(until).astimezone(UTC)
            case {"kind": "admin", "event": "login", "upstream": str(name), "obtained_at": str(moment)}:
                self.logins[name] = datetime.fromisoformat(moment).astimezone(UTC)
            case {"kind": "admin", "event": str(event)} if event in _TOOL_STATES:
                tool = LoggedTool(**record, state=_TOOL_STATES[event])
                self.tools[tool.key] = tool

    def _take_in_approval(self, approval_id: str, event: str, record: Record) -> None:
        """An event that is not known here is taken to end the approval."""
        before = self.approvals.get(approval_id)
        if before and event == "withdrawn" and record.get("withdrawals", 0) <= before.withdrawals:
            return  # A withdrawal is logged after it commits, so what followed it may be here already.
        self.approvals.pop(approval_id, None)
        if event != "expired":
            known = {"digest": before.digest} if before else {}
            state = _APPROVAL_STATES.get(event, ApprovalState.VOID)
            self.approvals[approval_id] = LoggedApproval(**{**record, **known, "state": state})

    def _take_in_hold(self, hold_id: str, event: str, record: Record) -> None:
        hold = self.holds.setdefault(hold_id, LoggedHold(**record))
        if event == "delivered":
            hold.state, hold.was_delivered = HoldState.RELEASED, True
        elif "by" in record:  # Without it, `held` is a repeat of the text, which may be logged late.
            hold.state, hold.by = HoldState(event), str(record["by"])

    def _take_in_kill(self, epoch: int, record: Record) -> None:
        whom = str(record.get("agent", ALL))
        self.last_epoch = max(self.last_epoch, epoch)
        match record:
            case {"event": "kill", "stage": int(stage)} if epoch >= self.kills.get(whom, Kill(0, 0)).epoch:
                self.kills[whom] = Kill(stage, epoch)
            case {"event": "resume"}:
                self.resumes[whom] = max(self.resumes.get(whom, 0), epoch)
            case {"event": "step", "name": "latch", "state": "verified"}:
                self.saved_epoch = max(self.saved_epoch, epoch)

    def _take_in_spending(self, key: str, logged: LoggedSpending) -> None:
        """Replicas add to one running total, and their records of it may be read in any order."""
        last = self.spendings.get(key)
        if not (last and logged.event == "spent" and Decimal(logged.amount) < Decimal(last.amount)):
            self.spendings[key] = logged

    def _forget_what_is_over(self) -> None:
        """Old approvals may go, since a database that is found to be older loses all of its open ones."""
        moment = now()
        self.uses = [use for use in self.uses if use.forget_at > moment]
        self.sign_outs = {session: until for session, until in self.sign_outs.items() if until > moment}
        oldest = moment - budgets.KEPT_FOR
        self.spendings = {key: each for key, each in self.spendings.items() if each.used_at > oldest}
        self.tokens = {key_id: name for key_id, name in self.tokens.items() if key_id not in self.revoked}
        self.briefs = {
            key: owed for key, owed in self.briefs.items() if owed.ts > moment - _COMPACTIONS_KEPT_FOR
        }
        decided = [hold_id for hold_id, hold in self.holds.items() if hold.state != HoldState.HELD]
        for hold_id in decided[:-_MOST_DECIDED_HOLDS]:
            del self.holds[hold_id]
        self.approvals = dict(list(self.approvals.items())[-_MOST_APPROVALS:])
        self.briefs = dict(list(self.briefs.items())[-_MOST_COMPACTIONS:])
