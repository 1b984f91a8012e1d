"""The approvals of one call that showed different content.

An approval's digest is its call's digest, followed by its content's if it is bound to any. So the approvals
of one call are neighbours in the index of digests, and the log alone says which they are.
"""

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from gateway.state.database import Database
from gateway.state.tables import Approval

_LENGTH = 64  # of a SHA-256 in hexadecimal


def call_part(digest: str) -> str:
    return digest[:_LENGTH]


def content_part(digest: str) -> str:
    return digest[_LENGTH:]


def of_the_same_call(digest: str) -> ColumnElement[bool]:
    return col(Approval.digest).between(call_part(digest), call_part(digest) + "f" * _LENGTH)


def changed_from(database: Database, approval: Approval) -> Approval | None:
    """The call's last approval before this one, if it showed other content."""
    return _neighbour(database, approval, later=False)


def changed_to(database: Database, approval: Approval) -> Approval | None:
    """The call's next approval after this one, if it showed other content."""
    return _neighbour(database, approval, later=True)


def _neighbour(database: Database, approval: Approval, *, later: bool) -> Approval | None:
    made = col(Approval.created_at)
    query = select(Approval).where(of_the_same_call(approval.digest))
    query = query.where(made > approval.created_at if later else made < approval.created_at)
    with database.reading() as session:
        found = session.exec(query.order_by(made.asc() if later else made.desc()).limit(1)).first()
    return found if found and found.digest != approval.digest else None
