"""Finding the earlier and later approvals of a call, or of an agent. Nothing here changes one.

An approval's digest is its call's digest, followed by its content's if it is bound to any. So the approvals
of one call are neighbours in the index of digests, and the log alone says which they are.
"""

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from gateway.state.database import Database
from gateway.state.tables import OPEN, Approval, ApprovalState, StoredCall, now

_DIGEST_LENGTH = 64  # This is the length of a SHA-256 in hexadecimal.


def call_part(digest: str) -> str:
    return digest[:_DIGEST_LENGTH]


def content_part(digest: str) -> str:
    return digest[_DIGEST_LENGTH:]


def of_the_same_call(digest: str) -> ColumnElement[bool]:
    return col(Approval.digest).between(call_part(digest), call_part(digest) + "f" * _DIGEST_LENGTH)


def last_rejection(database: Database, approval: Approval) -> Approval | None:
    """The latest rejection of this very call before this card, with whatever content."""
    query = select(Approval).where(
        of_the_same_call(approval.digest), Approval.state == ApprovalState.REJECTED
    )
    query = query.where(Approval.created_at < approval.created_at).order_by(col(Approval.created_at).desc())
    with database.reading() as session:
        return session.exec(query.limit(1)).first()


def changed_from(database: Database, approval: Approval) -> Approval | None:
    """The call's last approval before this one, if it showed other content."""
    return _neighbour(database, approval, later=False)


def changed_to(database: Database, approval: Approval) -> Approval | None:
    """The call's next approval after this one, if it showed other content."""
    return _neighbour(database, approval, later=True)


def _neighbour(database: Database, approval: Approval, *, later: bool) -> Approval | None:
    with database.reading() as session:
        found = next_card(session, approval, later=later)
    return found if found and found.digest != approval.digest else None


def next_card(session: Session, approval: Approval, *, later: bool) -> Approval | None:
    made = col(Approval.created_at)
    query = select(Approval).where(of_the_same_call(approval.digest))
    query = query.where(made > approval.created_at if later else made < approval.created_at)
    return session.exec(query.order_by(made.asc() if later else made.desc()).limit(1)).first()


def recent_approvals(database: Database, agent: str, limit: int) -> list[tuple[Approval, object]]:
    """Open approvals come first, then the newest. A decided one has its arguments, while they are kept."""
    is_open = col(Approval.state).in_(OPEN) & (col(Approval.expires_at) > now())
    query = select(Approval).where(Approval.agent == agent).order_by(is_open.desc())
    found: list[tuple[Approval, object]] = []
    with database.reading() as session:
        for approval in session.exec(query.order_by(col(Approval.created_at).desc()).limit(limit)).all():
            shown = select(StoredCall.shown).where(StoredCall.approval_id == approval.id)
            call = session.exec(shown).first() if approval.decided_at else None
            found.append((approval, call.get("args") if call else None))
    return found
