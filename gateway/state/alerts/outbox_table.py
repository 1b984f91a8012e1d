"""The notifications that are still owed, so that a restart loses none. No row holds a notify URL."""

from collections.abc import Collection
from datetime import datetime

from sqlmodel import Field, SQLModel, col, delete, exists, func, or_, select

from gateway.state.database import Database
from gateway.state.replicas import Member, silence
from gateway.state.tables import Alert, Approval, ApprovalState, Hold, HoldState, new_id, now

_ABANDONED_AFTER = 60  # seconds; a replica that has only lost the database still delivers its own


class Notification(SQLModel, table=True):
    __tablename__ = "outbox"

    id: str = Field(default_factory=lambda: new_id("nt"), primary_key=True)
    destination: int  # its place under `notify`, from 1, so that a mended URL gets what the old one missed
    title: str
    text: str
    link: str
    subject: str | None  # the id of the approval or alert that it tells of
    created_at: datetime = Field(default_factory=now)
    replica: str | None = None  # which of several delivers it


def add(database: Database, notifications: Collection[Notification]) -> None:
    with database.writing() as session:
        # Copies, because a failed commit would expire the objects that are being delivered.
        session.add_all(Notification(**each.model_dump()) for each in notifications)


def remove(database: Database, ids: Collection[str]) -> None:
    with database.writing() as session:
        session.exec(delete(Notification).where(col(Notification.id).in_(ids)))


def owed(database: Database, replica: str | None = None) -> list[Notification]:
    """A replica's own, or with None all."""
    query = select(Notification).order_by(col(Notification.created_at))
    with database.reading() as session:
        return list(session.exec(query.where(Notification.replica == replica) if replica else query))


def adopt(database: Database, replica: str) -> list[Notification]:
    """Make `replica` the one that delivers what others have left behind."""
    heard = select(Member.name).where(silence() < _ABANDONED_AFTER)
    owner = func.coalesce(Notification.replica, "")
    left = select(Notification).where(owner != replica, owner.not_in(heard))
    with database.writing() as session:
        adopted = list(session.exec(left.order_by(col(Notification.created_at))))
        for each in adopted:
            each.replica = replica
    return adopted


def settled(database: Database, subjects: Collection[str]) -> set[str]:
    """Those that need the operator no more. One that is not stored, as on a full disk, still does."""
    decided = or_(Approval.state != ApprovalState.PENDING, Approval.expires_at <= now())
    # One alert stands for a run of holds, so it matters for as long as any is held.
    inbox_cleared = (col(Alert.signal) == "input_held") & ~exists().where(col(Hold.state) == HoldState.HELD)
    queries = (
        select(Approval.id).where(col(Approval.id).in_(subjects), decided),
        select(Alert.id).where(col(Alert.id).in_(subjects), or_(Alert.state != "open", inbox_cleared)),
    )
    with database.reading() as session:
        return {found for query in queries for found in session.exec(query)}
