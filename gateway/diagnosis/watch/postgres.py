"""The watchdog's storage on replicas. It needs their database and nothing else of theirs.

- The watchdog that holds an advisory lock is on duty, and the others stand by.
- The lock belongs to the one connection through which records are read and the state is saved. So a watchdog
  that has lost it can do neither, and its successor goes on from the same place with the same incidents.
- Without the database the watchdogs cannot agree on who is to speak, so each of them says that it is gone.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from gateway.base.background import Periodic
from gateway.base.home import Home
from gateway.diagnosis.watch.detectors.outages import UNWATCHED
from gateway.diagnosis.watch.storage import Outage, Storage
from gateway.log.follow import Source
from gateway.log.postgres import DatabaseUnavailable, homes, shipping
from gateway.log.postgres.database import Connection, Lock, SharedLog, unavailable, value
from gateway.log.postgres.reading import CopySource
from gateway.log.postgres.verification import verify_all
from gateway.state.database import Database
from gateway.state.watchdog_bulletins import BulletinOrders
from gateway.state.watchdog_orders import HomeOrders

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 1.0
_LEAST_PATIENCE = 3.0  # An indexer reports only every second or two.
_HUNG = "60s"  # After this the server ends the session of a watchdog on duty, and another takes over.
_DIED = "its process ended without being shut down"


class PostgresStorage(Storage):
    def __init__(self, home: Home, patience: float, log: SharedLog, database: Callable[[], Database]) -> None:
        if not home.log_key.exists():  # The home is new. A log that has gone missing is not made anew.
            home.log.mkdir(mode=0o700, exist_ok=True)
        self.is_on_duty = False
        self.orders = HomeOrders(home)  # Until its first duty, it can ask only this home's gateway.
        self.patience = patience
        self._log = log
        self._database = database
        self._connection: Connection | None = None
        self._connected_at = self._claim_due = self._look_due = 0.0
        self._last_fault: str | None = None
        self._last_shared: bytes | None = None
        self._shipping = Periodic(self._ship)

    @contextmanager
    def connected(self) -> Iterator[None]:
        try:
            with unavailable():
                yield
            if self._connection:
                self.own_outage = None
        except DatabaseUnavailable as error:
            self._disconnect()
            since = self.own_outage.since if self.own_outage else time.time()
            is_overdue = time.time() - since >= self.patience
            self.own_outage = Outage("database", f"{UNWATCHED}, since {error}", since, is_overdue)
        if self._shipping.poll():
            self._shipping.due = time.time() + _LOOK_SECONDS

    def claim_duty(self, *, wait: bool) -> bytes | None:
        if self.is_on_duty or not (wait or time.monotonic() >= self._claim_due):
            return None
        self._claim_due = time.monotonic() + _LOOK_SECONDS
        self.is_on_duty = value(self._db, "SELECT pg_try_advisory_lock(%s)", Lock.WATCH.value)
        self.stands_by = not self.is_on_duty
        if self.stands_by:
            self._last_shared = None
            return None
        if not wait:  # A single pass may be idle for long, as while the whole log is verified.
            self._db.execute(f"SET idle_session_timeout = '{_HUNG}'")
        logger.info("This watchdog is on duty for all replicas.")
        self.orders, self._look_due = BulletinOrders(self._database), 0
        state: bytes = value(self._db, "SELECT state FROM log_watch") or b"{}"
        if state == self._last_shared:
            return None  # Nobody else has been on duty meanwhile, so what we have in memory is newer.
        self._last_shared = None
        return state

    def share_state(self, state: bytes) -> None:
        if self.is_on_duty:
            with suppress(DatabaseUnavailable), unavailable():  # The next read fails too, and says so.
                self._db.execute(
                    """INSERT INTO log_watch (state) VALUES (%s)
                       ON CONFLICT (only_row) DO UPDATE SET state = excluded.state""",
                    [state],
                )
                self._last_shared = state

    def source(self, *, wait: bool) -> Source:
        if wait:
            homes.lagging(self._log, self._db, homes.hurry(self._db), _LOOK_SECONDS)
        return CopySource(self._db, in_order=not wait)

    def log_fault(self) -> str | None:
        with suppress(DatabaseUnavailable):  # That is told as an outage, and is no damage.
            self._last_fault = next(map(str, verify_all(self._log).problems), None)
        return self._last_fault

    def outages(self, *, wait: bool) -> list[Outage] | None:
        """Each replica's indexer probes its own gateway, and leaves the answer in the database."""
        if not (wait or time.monotonic() >= self._look_due):
            return None
        self._look_due = time.monotonic() + _LOOK_SECONDS
        self.reported_damage = homes.faults(self._db)
        # After an outage of the database, the replicas need time to come back too.
        watched_for, outages = time.monotonic() - self._connected_at, []
        for home in homes.serving(self._db):
            if how := "nothing comes from it" if home.silent_for >= _LEAST_PATIENCE else home.trouble:
                lasted = max(home.silent_for, home.troubled_for)
                is_overdue = min(lasted, watched_for) >= max(self.patience, _LEAST_PATIENCE)
                what = f"The replica {home.replica} has stopped: {how}"
                outages.append(Outage(home.key, what, time.time() - lasted, is_overdue))
        return outages

    def note_own_death(self) -> Outage:
        names: list[str] = []
        if self._connection:
            with self.connected():
                # Without this a successor would take the replica for mended, until its silence began to show.
                homes.set_trouble(self._log, self._db, _DIED)
                names = [each.replica for each in homes.serving(self._db) if each.key == self._log.key]
        whose = f"The replica {names[0]}" if names else "A replica"
        return Outage(str(self._log.key), f"{whose} has stopped: {_DIED}", time.time())

    def close(self) -> None:
        with suppress(OSError):
            self._ship()
        self._disconnect()

    @property
    def _db(self) -> Connection:
        if self._connection is None:
            self._connection, self._connected_at = self._log.connect(), time.monotonic()
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self.is_on_duty, self.stands_by = None, False, False

    def _ship(self) -> None:
        """Copy the watchdog's own chain. A home where no gateway runs has no indexer to do that."""
        with self._log.connection() as db:
            shipping.ship_all(self._log, db)
