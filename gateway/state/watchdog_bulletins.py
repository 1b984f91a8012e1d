"""The watchdog's orders in the replicas' database. It may run where no gateway could collect a file.

They are bulletins under a name that no replica can have, so they outlast any one watchdog.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from gateway.log.postgres import DatabaseUnavailable
from gateway.state.database import Database, StateUnavailable
from gateway.state.replicas import WATCHDOG, Board, Bulletin, claim
from gateway.state.watchdog_orders import Nudge

NUDGES, _KILLS = "nudges", "requested kills"
_ACTING_SECONDS = 30  # After this, another replica tries.


class BulletinOrders:
    """The watchdog's side. As `Orders` requires, a failure is an OSError."""

    def __init__(self, database: Callable[[], Database]) -> None:
        self._database = database

    def read_nudges(self) -> list[Nudge]:
        with self._opened() as database, database.reading() as session:
            posted = session.get(Bulletin, (NUDGES, WATCHDOG))
            return [Nudge(**each) for each in posted.entries] if posted else []

    def write_nudges(self, nudges: list[Nudge]) -> None:
        with self._opened() as database, database.writing() as session:
            session.merge(Bulletin(topic=NUDGES, replica=WATCHDOG, entries=[asdict(each) for each in nudges]))
            database.news.tell(session, NUDGES)

    def request_kill(self, alert: str, stage: int, agent: str | None) -> None:
        with self._opened() as database:
            _change_kills(database, alert, [{"alert": alert, "stage": stage, "agent": agent}])

    @contextmanager
    def _opened(self) -> Iterator[Database]:
        try:
            yield self._database()
        except StateUnavailable as error:
            raise DatabaseUnavailable(str(error)) from error


class RequestedKills:
    """A replica's side. Looking for requests costs no SQL."""

    def __init__(self, database: Database, replica: str) -> None:
        self._database = database
        self._board = Board(database, _KILLS, replica)
        self._done: set[str] = set()

    def take(self) -> Iterator[tuple[int, str | None]]:
        """One replica gets each, and withdraws it once it has acted, so it cannot undo a later resume."""
        for each in self._board.others:
            alert = each["alert"]
            if alert not in self._done and claim(self._database, f"kill for {alert}", _ACTING_SECONDS):
                yield each["stage"], each["agent"]
                _change_kills(self._database, alert, [])
                self._done.add(alert)


def _change_kills(database: Database, alert: str, instead: list[dict[str, Any]]) -> None:
    with database.writing() as session:
        posted = session.get(Bulletin, (_KILLS, WATCHDOG))
        others = [each for each in posted.entries if each["alert"] != alert] if posted else []
        session.merge(Bulletin(topic=_KILLS, replica=WATCHDOG, entries=others + instead))
        database.news.tell(session, _KILLS)
