"""The gateway's copy of its outbox in the database, so that a restart loses no notification.

- No row holds a notify URL.
- Of several replicas, the one that posted a message delivers it. Another takes over once that one is gone.
"""

import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime

from sqlmodel import Field, Session, SQLModel, col, delete, exists, func, or_, select

from gateway.base.background import Worker
from gateway.state.alerts.outbox import Message, Store
from gateway.state.database import Database, StateUnavailable
from gateway.state.replicas import Member, silence
from gateway.state.tables import Alert, Approval, ApprovalState, Hold, HoldState, new_id, now

logger = logging.getLogger(__name__)

_ABANDONED_SECONDS = 60  # A replica that has only lost the database for a while still delivers its own.


class Notification(SQLModel, table=True):
    """A `Message`, and the replica that delivers it."""

    __tablename__ = "outbox"

    id: str = Field(default_factory=lambda: new_id("nt"), primary_key=True)
    destination: int
    title: str
    text: str
    link: str
    subject: str | None
    created_at: datetime = Field(default_factory=now)
    replica: str | None = None

    def message(self) -> Message:
        return Message(**self.model_dump(exclude={"replica"}))


class OutboxTable(Store):
    def __init__(self, database: Database, replica: str | None = None) -> None:
        self._database = database
        self._replica = replica
        self._writer = Worker("outbox")

    def owed(self) -> list[Message]:
        query = select(Notification).order_by(col(Notification.created_at))
        own = query.where(Notification.replica == self._replica) if self._replica else query
        with self._database.reading() as session:
            return [row.message() for row in session.exec(own)]

    def adopt(self) -> list[Message]:
        if self._replica is None:
            return []
        alive = select(Member.name).where(silence() < _ABANDONED_SECONDS)
        owner = func.coalesce(Notification.replica, "")
        left = select(Notification).where(owner != self._replica, owner.not_in(alive))
        with self._database.writing() as session:
            adopted = list(session.exec(left.order_by(col(Notification.created_at))))
            for row in adopted:
                row.replica = self._replica
        return [row.message() for row in adopted]

    def add(self, messages: Collection[Message]) -> None:
        rows = [Notification(**asdict(each), replica=self._replica) for each in messages]
        self._write(lambda session: session.add_all(rows))

    def remove(self, ids: Collection[str]) -> None:
        if ids:
            removal = delete(Notification).where(col(Notification.id).in_(ids))
            self._write(lambda session: session.exec(removal))

    def settled(self, subjects: Collection[str]) -> set[str]:
        """A subject that is not stored, as on a full disk, counts as open."""
        decided = or_(Approval.state != ApprovalState.PENDING, Approval.expires_at <= now())
        # One alert stands for a run of holds, so it matters for as long as any is held.
        any_held = exists().where(col(Hold.state) == HoldState.HELD)
        inbox_cleared = (col(Alert.signal) == "input_held") & ~any_held
        queries = (
            select(Approval.id).where(col(Approval.id).in_(subjects), decided),
            select(Alert.id).where(col(Alert.id).in_(subjects), or_(Alert.state != "open", inbox_cleared)),
        )
        with suppress(StateUnavailable), self._database.reading() as session:
            return {found for query in queries for found in session.exec(query)}
        return set()

    def close(self) -> None:
        self._writer.close()

    def _write(self, change: Callable[[Session], object]) -> None:
        def attempt() -> None:
            try:
                with self._database.writing() as session:
                    change(session)
            except StateUnavailable as error:
                logger.warning("The outbox is in memory only, and still delivers: %s", error)

        self._writer.post(attempt)
