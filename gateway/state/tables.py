"""The SQL tables, and the clock and ids of their rows. A change to a table needs a migration."""

import secrets
import time
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, TypeVar

from sqlalchemy import JSON, BigInteger, Index, Integer, UniqueConstraint
from sqlmodel import Field, Session, SQLModel, col, select, tuple_
from sqlmodel.sql.expression import SelectOfScalar

from gateway.base.web.problem import UnknownCursor

_COUNTER: Any = BigInteger().with_variant(Integer(), "sqlite")  # In SQLite every integer has 64 bits.


class _Clock:
    """Replicas must agree on when an approval or a pin ends, so each keeps the database's time."""

    ahead = 0.0  # by how many seconds the database's clock is ahead of this machine's

    def follow(self, reading: float, asked: float, answered: float) -> None:
        """Correct `ahead` only as far as this reading proves it wrong, so a slow answer changes nothing."""
        self.ahead = min(max(self.ahead, reading - answered), reading - asked)


clock = _Clock()


def now() -> datetime:
    return datetime.fromtimestamp(time.time() + clock.ahead, UTC)


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"


class ApprovalState(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    SPENT = "spent"
    EXPIRED = "expired"
    VOID = "void"


OPEN = (ApprovalState.PENDING, ApprovalState.APPROVED)


class Approval(SQLModel, table=True):
    __tablename__ = "approvals"
    __table_args__ = (Index("ix_approvals_state", "state", "created_at"),)

    id: str = Field(primary_key=True)
    agent: str
    digest: str = Field(index=True)
    # This repeats the digest while the row applies to its call. It is unique, so retries share one approval.
    live_digest: str | None = Field(unique=True)
    state: str
    classes: list[str] = Field(sa_type=JSON)
    rules: list[str] = Field(sa_type=JSON)
    reason: str
    summary: str
    attempts: int = Field(default=1, sa_type=_COUNTER)
    repeat_of: str | None = None
    created_at: datetime
    expires_at: datetime
    decided_at: datetime | None = None
    decided_by: str | None = None
    note: str | None = None
    spent_on: str | None = None
    withdrawals: int = 0  # The log's records carry this too, which says what decision each is about.
    run_by: str | None = None  # This operator had the gateway send the call.
    outcome: dict[str, Any] | None = Field(default=None, sa_type=JSON)


class StoredCall(SQLModel, table=True):
    """An approval's call. It can be large, so it is kept apart from the row that every retry reads."""

    __tablename__ = "held_calls"  # The table has had this name since release 0.1.

    approval_id: str = Field(primary_key=True, foreign_key="approvals.id")
    shown: dict[str, Any] = Field(sa_type=JSON)
    request: dict[str, Any] | None = Field(sa_type=JSON)  # all that its door needs to send it, with `body`
    body: bytes
    answer: str | None = None  # the start of the tool's result


class HoldState(StrEnum):
    HELD = "held"
    RELEASED = "released"
    DISCARDED = "discarded"


class Source(StrEnum):
    INPUT = "input"
    PROMPT = "prompt"
    RESULT = "result"
    REPORT = "report"


class Hold(SQLModel, table=True):
    """A suspect text. The large columns come last, so that a query of the others does not read them."""

    __tablename__ = "holds"
    __table_args__ = (Index("ix_holds_state", "state", "created_at"),)

    id: str = Field(default_factory=lambda: new_id("hold"), primary_key=True)
    state: str = HoldState.HELD
    inbox: str  # It names a channel or an agent.
    digest: str = Field(default="", index=True)
    source: str
    origin: str
    agent: str | None = None
    session: str | None = None
    channel: str | None = None
    sender: str | None = None
    address: str | None = None  # the sender, spelled as calls are compared with it
    tool: str | None = None
    call: str | None = None
    rules: list[str] = Field(sa_type=JSON)
    reason: str
    seen: bool = False
    count: int = Field(default=1, sa_type=_COUNTER)
    size: int = 0
    created_at: datetime = Field(default_factory=now)
    decided_at: datetime | None = None
    decided_by: str | None = None
    owed: bool = Field(default=False, index=True)  # released, and not yet delivered
    note: str | None = None
    check: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    text: str | None = None


class Key(SQLModel, table=True):
    """The public half of one token's key pair. The private half is never stored."""

    __tablename__ = "keys"

    id: str = Field(primary_key=True)
    name: str
    role: str
    public_key: str
    issued_at: datetime
    expires_at: datetime | None
    warned_days: int | None = None  # The operator was last warned this many days before the expiry.


class GatewayKeyRow(SQLModel, table=True):
    """The gateway's own key pair. The table has one row."""

    __tablename__ = "gateway_key"

    id: str = Field(primary_key=True)
    private_key: str


class LimitUse(SQLModel, table=True):
    __tablename__ = "limit_uses"
    __table_args__ = (Index("ix_limit_uses_window", "agent", "rule", "used_at"),)

    id: int | None = Field(default=None, primary_key=True, sa_type=_COUNTER)
    agent: str
    rule: str
    used_at: datetime
    forget_at: datetime


class Alert(SQLModel, table=True):
    __tablename__ = "alerts"

    id: str = Field(primary_key=True)
    signal: str
    agent: str | None
    text: str
    count: int = Field(default=1, sa_type=_COUNTER)
    created_at: datetime = Field(index=True)
    last_seen_at: datetime
    state: str = "open"  # or "acknowledged"
    acknowledged_at: datetime | None = None
    acknowledged_by: str | None = None
    evidence: dict[str, Any] | None = Field(default=None, sa_type=JSON)  # of its latest repeat


class CheckCount(SQLModel, table=True):
    """How often a home has checked the tables. If its ledger counts more checks, the tables are older."""

    __tablename__ = "checks"

    home: str = Field(primary_key=True)  # It is a replica's id, or empty for a home that is alone.
    count: int = 0


class DefinitionState(StrEnum):
    WAITING = "waiting"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


class McpTool(SQLModel, table=True):
    """One definition that a tool has had. `gateway.state.definitions` has its transitions."""

    __tablename__ = "mcp_tools"
    __table_args__ = (UniqueConstraint("upstream", "name", "digest", name="uq_mcp_tools_definition"),)

    id: str = Field(default_factory=lambda: new_id("def"), primary_key=True)
    upstream: str
    name: str
    digest: str
    state: str
    definition: str | None = None  # as JSON; None if only the digest was kept, until it is listed again
    size: int = 0
    suspect: str | None = None
    created_at: datetime = Field(default_factory=now)
    decided_at: datetime | None = None
    decided_by: str | None = None


class NotFound(Exception):
    """No row has the id that was asked for. The message is for the operator."""


Row = TypeVar("Row", Approval, Alert, Hold, McpTool)
_NOT_FOUND = {
    Approval: "No approval has this id.",
    Alert: "No alert has this id.",
    Hold: "No hold has this id.",
    McpTool: "No definition has this id. A newer one may have replaced it.",
}


def find(session: Session, table: type[Row], row_id: str) -> Row:
    if row := session.get(table, row_id):
        return row
    raise NotFound(_NOT_FOUND[table])


def newest_first(session: Session, table: type[Row], after: str | None) -> SelectOfScalar[Row]:
    """The rows that are older than the one with the id `after`. Raises UnknownCursor if there is none.

    Unlike an offset, this keeps a page in place while rows are added.
    """
    query = select(table).order_by(col(table.created_at).desc(), col(table.id).desc())
    if after is None:
        return query
    if (last := session.get(table, after)) is None:
        raise UnknownCursor
    return query.where(tuple_(table.created_at, table.id) < (last.created_at, last.id))
