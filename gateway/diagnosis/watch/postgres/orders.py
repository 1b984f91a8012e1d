"""Nudges and requests for a kill stage, left in the replicas' database."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from gateway.base.home import Home
from gateway.log.postgres import DatabaseUnavailable
from gateway.state import watchdog_bulletins
from gateway.state.database import Database, StateUnavailable, open_database
from gateway.state.watchdog_orders import Nudge


class SharedOrders:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._opened: Database | None = None

    def read_nudges(self) -> list[Nudge]:
        with self._database() as database:
            return [Nudge(**each) for each in watchdog_bulletins.nudges(database)]

    def write_nudges(self, nudges: list[Nudge]) -> None:
        with self._database() as database:
            watchdog_bulletins.post_nudges(database, [asdict(each) for each in nudges])

    def request_kill(self, alert: str, stage: int, agent: str | None) -> None:
        with self._database() as database:
            watchdog_bulletins.request_kill(database, alert, stage, agent)

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    @contextmanager
    def _database(self) -> Iterator[Database]:
        try:
            self._opened = self._opened or open_database(self._home)
            yield self._opened
        except StateUnavailable as error:
            raise DatabaseUnavailable(str(error)) from error
