"""The watchdog's orders in the replicas' database. It may run where no gateway could collect a file.

They are bulletins under one fixed name, so they outlast any one watchdog.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from sqlmodel import Session

from gateway.log.postgres import DatabaseUnavailable
from gateway.state.cache import TableCache
from gateway.state.database import Database, StateUnavailable
from gateway.state.replicas import Bulletin, claim
from gateway.state.watchdog_orders import Nudge

_AUTHOR = "the watchdog"
_NUDGES, _KILLS = "nudges", "requested kills"
_ACTING_SECONDS = 30  # After this, another replica tries.


class BulletinOrders:
    """The watchdog's side. As `Orders` requires, a failure is an OSError."""

    def __init__(self, database: Callable[[], Database]) -> None:
        self._database = database

    def read_nudges(self) -> list[Nudge]:
        with self._opened() as database, database.reading() as session:
            return _nudges(session)

    def write_nudges(self, nudges: list[Nudge]) -> None:
        with self._opened() as database, database.writing() as session:
            _post(database, session, _NUDGES, [asdict(each) for each in nudges])

    def request_kill(self, alert: str, stage: int, agent: str | None) -> None:
        with self._opened() as database:
            _change_kills(database, alert, [{"alert": alert, "stage": stage, "agent": agent}])

    @contextmanager
    def _opened(self) -> Iterator[Database]:
        try:
            yield self._database()
        except StateUnavailable as error:
            raise DatabaseUnavailable(str(error)) from error


class PostedOrders:
    """A replica's side. Looking for orders costs no SQL."""

    def __init__(self, database: Database) -> None:
        self.nudges = TableCache(database, _NUDGES, _nudges)
        self._kills = TableCache(database, _KILLS, lambda session: _posted(session, _KILLS))
        self._database = database
        self._done: set[str] = set()

    def take_kills(self) -> Iterator[tuple[int, str | None]]:
        """One replica gets each, and withdraws it once it has acted, so it cannot undo a later resume."""
        for each in self._kills.value:
            alert = each["alert"]
            if alert not in self._done and claim(self._database, f"kill for {alert}", _ACTING_SECONDS):
                yield each["stage"], each["agent"]
                _change_kills(self._database, alert, [])
                self._done.add(alert)


def _change_kills(database: Database, alert: str, instead: list[dict[str, Any]]) -> None:
    with database.writing() as session:
        others = [each for each in _posted(session, _KILLS) if each["alert"] != alert]
        _post(database, session, _KILLS, others + instead)


def _nudges(session: Session) -> list[Nudge]:
    return [Nudge(**each) for each in _posted(session, _NUDGES)]


def _posted(session: Session, topic: str) -> list[Any]:
    bulletin = session.get(Bulletin, (topic, _AUTHOR))
    return bulletin.entries if bulletin else []


def _post(database: Database, session: Session, topic: str, entries: list[Any]) -> None:
    session.merge(Bulletin(topic=topic, replica=_AUTHOR, entries=entries))
    database.news.tell(session, topic)
