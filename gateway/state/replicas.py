"""The tables that only replicas fill, and the move of a home's own state into the shared database.

A `Member` is a running replica, a `Claim` gives a task to one process, and a `Bulletin` is a list that the
watchdog publishes for the replicas.
"""

import itertools
import logging
import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, ColumnElement
from sqlmodel import Field, Session, SQLModel, col, delete, func, select

from gateway.state.database import Database, StateUnavailable
from gateway.state.tables import Key, now

logger = logging.getLogger(__name__)

MOST_REPLICAS = 1000
_FORGOTTEN_AFTER = timedelta(days=1)
_PATIENCE_SECONDS = 2.0


class Member(SQLModel, table=True):
    """A replica that runs, or that ended without saying so. Times are the database's."""

    __tablename__ = "replicas"

    name: str = Field(primary_key=True)
    number: int = Field(unique=True)  # the last digits of every epoch that it gives out
    lease: float
    seen_at: datetime
    facts: dict[str, Any] = Field(sa_type=JSON)  # What it has in force, such as the hash of its policy.


class Claim(SQLModel, table=True):
    __tablename__ = "claims"

    task: str = Field(primary_key=True)
    holder: str
    until: datetime


class Bulletin(SQLModel, table=True):
    __tablename__ = "bulletins"

    topic: str = Field(primary_key=True)
    replica: str = Field(primary_key=True)  # This names the author, which is always the watchdog.
    entries: list[Any] = Field(sa_type=JSON)


def silence() -> ColumnElement[Any]:
    """The seconds since a member was last heard."""
    return func.date_part("epoch", func.clock_timestamp() - col(Member.seen_at))


def enrol(database: Database, name: str, lease: float) -> int:
    """Add a replica to the members, and return its number."""
    with database.writing() as session:
        session.exec(delete(Member).where(silence() > _FORGOTTEN_AFTER.total_seconds()))
        numbers = dict(session.exec(select(Member.name, Member.number)).all())
        free = next(number for number in itertools.count() if number not in numbers.values())
        if (number := numbers.get(name, free)) >= MOST_REPLICAS:
            raise StateUnavailable(f"{database.name} has had {MOST_REPLICAS} replicas within a day.")
        moment = session.exec(select(func.clock_timestamp())).one()
        session.merge(Member(name=name, number=number, lease=lease, seen_at=moment, facts={}))
    return number


def wait_until_all_have(database: Database, fact: str, wanted: Callable[[Session], object]) -> None:
    """Wait a moment for every replica to report this value. One that takes longer soon loses its lease."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while database.is_shared and time.monotonic() < deadline:
        with database.reading() as session:
            value = wanted(session)
            answering = session.exec(select(Member).where(silence() < Member.lease))
            if all(member.facts.get(fact, value) == value for member in answering):
                return
        time.sleep(0.01)


def claim(database: Database, task: str, seconds: float) -> bool:
    """Return whether this process may do `task`. If so, no other process may for `seconds`."""
    if not database.is_shared:
        return True
    holder = database.claimant
    with database.writing() as session:
        session.exec(delete(Claim).where(col(Claim.until) <= now()))
        if (standing := session.get(Claim, task)) and standing.holder != holder:
            return False
        session.merge(Claim(task=task, holder=holder, until=now() + timedelta(seconds=seconds)))
    return True


def move_in(file: Path, shared: Database) -> bool:
    """Move a home's SQLite state into the shared database. Return False if that state is left behind.

    The database must have no token yet, since two histories of approvals cannot be joined safely. Nothing
    may be serving from the file.
    """
    if not file.exists():
        return True
    with closing(Database(file)) as own:
        with own.reading() as session:
            was_used = session.exec(select(Key)).first() is not None
        with shared.writing() as session:
            if session.exec(select(Key)).first():
                return not was_used
            own.copy_into(session)
    # The file is put aside, or a return to SQLite would bring back approvals that were spent since.
    file.replace(file.with_name(f"{file.name}.moved"))
    logger.info("The state in %s was moved to %s.", file, shared.name)
    return True
