"""What the watchdog on duty asks of the replicas. It may run where no gateway could collect a file.

They are bulletins under a name that no replica can have, so they outlast any one watchdog.
"""

from collections.abc import Iterator
from typing import Any

from gateway.state.database import Database
from gateway.state.replicas import WATCHDOG, Board, Bulletin, claim

NUDGES, _KILLS = "nudges", "requested kills"
_ACTING_SECONDS = 30  # then another replica tries


def nudges(database: Database) -> list[dict[str, Any]]:
    with database.reading() as session:
        posted = session.get(Bulletin, (NUDGES, WATCHDOG))
        return list(posted.entries) if posted else []


def post_nudges(database: Database, entries: list[dict[str, Any]]) -> None:
    with database.writing() as session:
        session.merge(Bulletin(topic=NUDGES, replica=WATCHDOG, entries=entries))
        database.news.tell(session, NUDGES)


def request_kill(database: Database, alert: str, stage: int, agent: str | None) -> None:
    _change_kills(database, alert, [{"alert": alert, "stage": stage, "agent": agent}])


class RequestedKills:
    """A replica's view. Looking costs no SQL."""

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
