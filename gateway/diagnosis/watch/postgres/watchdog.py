"""One of a database's watchdogs. The one that holds the lock is on duty, and the others stand by.

- The lock belongs to a connection, through which alone the records are read and the state is saved. So a
  watchdog that has lost it can do neither, and its successor goes on from the same place and incidents.
- Without the database they cannot agree on who is to speak, so each of them says that it is gone.
"""

import logging
import time
from contextlib import suppress

from gateway.base.background import Periodic
from gateway.base.home import Home
from gateway.diagnosis.watch.postgres.orders import SharedOrders
from gateway.diagnosis.watch.rules import Rules, Signal
from gateway.diagnosis.watch.watchdog import SAVED, Saved, Watchdog
from gateway.diagnosis.watch.wording import UNWATCHED
from gateway.log.follow import Source
from gateway.log.postgres import DatabaseUnavailable, homes, shipping
from gateway.log.postgres.database import Connection, Lock, SharedLog, unavailable, value
from gateway.log.postgres.reading import CopySource
from gateway.log.postgres.verification import verify_all
from gateway.state.settings import Settings
from gateway.state.watchdog_orders import Orders

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 1.0
_LEAST_PATIENCE = 3.0  # an indexer reports only every second or two
_HUNG = "60s"  # then the server ends the session of a watchdog on duty, and another takes over
_DATABASE = "database"
_DIED = "its process ended without being shut down"


class SharedWatchdog(Watchdog):
    def __init__(self, home: Home, settings: Settings, rules: Rules, log: SharedLog) -> None:
        if not home.log_key.exists():  # a new home; a log that has gone is not made anew
            home.log.mkdir(mode=0o700, exist_ok=True)
        self._log = log
        self._db: Connection | None = None
        self._on_duty: Connection | None = None
        self._connected_at = self._look_due = 0.0
        self._lost_at: float | None = None
        self._suspects: set[str] = set()
        self._faults: object = None
        self._last_audit: str | None = None
        self._shared_state: bytes | None = None  # as we last saved it
        self._owed = 0
        self._in_order = True
        self._shared_orders = SharedOrders(home)
        self._sharing = Periodic(self._share)
        super().__init__(home, settings, rules)

    @property
    def stands_by(self) -> bool:
        return self._db is not None and self._on_duty is None

    @property
    def is_unsure(self) -> bool:
        return bool(self._suspects - self.down)

    def round(self, *, wait: bool = False) -> None:
        try:
            with unavailable():
                if wait or time.monotonic() >= self._look_due:
                    self._look_due = time.monotonic() + _LOOK_SECONDS
                    self._report_for_duty(for_good=not wait)
                if self._on_duty:
                    if wait:
                        homes.lagging(self._log, self._on_duty, homes.hurry(self._on_duty), _LOOK_SECONDS)
                    self._in_order = not wait
                    super().round(wait=wait)
                    # A successor must not repeat a page that has just been delivered.
                    self._store(now=self._owed != len(self.pager.owed))
            if self._db:
                self._lost_at = None
        except DatabaseUnavailable as error:
            self._lose(error)
        if not self._on_duty:
            self.pager.deliver(wait=wait)
            self._store(now=self._owed != len(self.pager.owed))
            self._beat(wait)
        if self._sharing.poll():
            self._sharing.due = time.time() + _LOOK_SECONDS

    def gateway_died(self) -> None:
        """While another is on duty, it will notice."""
        whose = "A replica"
        try:
            with unavailable():
                self._report_for_duty(for_good=True)
                serving = []
                if self._db:
                    # Or our successor would take it for mended, until its silence began to show.
                    homes.set_trouble(self._log, self._db, _DIED)
                    serving = homes.serving(self._db)
                whose = next(
                    (f"The replica {each.replica}" for each in serving if each.key == self._log.key), whose
                )
        except DatabaseUnavailable as error:
            self._lose(error)
        if not self.stands_by:
            what = f"{whose} has stopped: {_DIED}"
            self._tell({**dict.fromkeys(self.down, ""), str(self._log.key): what}, time.time())
            self._store(now=True)

    def close(self) -> None:
        super().close()
        with suppress(OSError):
            self._share()
        if self._db:
            self._db.close()
        self._shared_orders.close()

    def _report_for_duty(self, *, for_good: bool) -> None:
        if self._db is None:
            self._db, self._connected_at = self._log.connect(), time.monotonic()
        db = self._db
        if not self._on_duty and value(db, "SELECT pg_try_advisory_lock(%s)", Lock.WATCH.value):
            if for_good:  # a single pass may wait for long, as for the whole log to be verified
                db.execute(f"SET idle_session_timeout = '{_HUNG}'")
            self._take_over(db)
        elif not self._on_duty:  # what we knew is out of date, and what we still owe is ours to deliver
            self.incidents.close(lambda _: True)
            self.down, self._suspects, self._shared_state = set(), set(), None

    def _take_over(self, db: Connection) -> None:
        state = value(db, "SELECT state FROM log_watch")
        self._on_duty = db
        if state is None or state != self._shared_state:  # another has been on duty since
            saved = Saved()
            with suppress(ValueError):
                saved = SAVED.validate_json(state or b"{}")
            ours = {each.text for each in self.pager.owed}
            self.pager.owed += [each for each in saved.owed if each.text not in ours]
            self._shared_state = None
            self._begin(saved)
        self._probe.due = 0  # it serves only as the time of the next look
        logger.info("This watchdog is on duty for all replicas.")

    def _lose(self, error: DatabaseUnavailable) -> None:
        if self._db:
            self._db.close()
        self._db = self._on_duty = None
        self.follower.is_behind, self._suspects = False, {_DATABASE}
        self._lost_at = self._lost_at or time.time()
        if time.time() - self._lost_at >= self._rules.signals.gateway_down.after:
            what = f"{UNWATCHED}, since {error}"
            self._tell({**dict.fromkeys(self.down, ""), _DATABASE: what}, self._lost_at)

    def _ask_gateway(self, wait: bool) -> None:
        """The replicas' indexers ask, and leave the answers in the database."""
        if (db := self._on_duty) is None or not (wait or time.time() >= self._probe.due):
            return
        self._probe.due = time.time() + _LOOK_SECONDS
        patience = max(self._rules.signals.gateway_down.after, _LEAST_PATIENCE)
        # After an outage of the database's, the replicas need time to come back too.
        watched_for = time.monotonic() - self._connected_at
        down, longest, self._suspects = {}, 0.0, set()
        for home in homes.serving(db):
            is_silent = home.silent_for >= _LEAST_PATIENCE
            if not is_silent and not home.trouble:
                continue
            self._suspects.add(home.key)
            lasted = max(home.silent_for, home.troubled_for)
            if home.key in self.down or min(lasted, watched_for) >= patience:
                how = "nothing comes from it" if is_silent else home.trouble
                down[home.key] = f"The replica {home.replica} has stopped: {how}"
                longest = longest if home.key in self.down else max(longest, lasted)
        self._tell(down, time.time() - longest)
        if (faults := homes.faults(db)) != self._faults:
            self._faults, self._audit.due = faults, 0

    def _tell(self, down: dict[str, str], since: float) -> None:
        """Each that newly fails is a new incident, though another may not be mended yet."""
        news = [what for name, what in down.items() if name not in self.down]
        self.down = set(down)
        if news or not down:
            self._fault(Signal.GATEWAY_DOWN, None)
        if news:
            self._fault(Signal.GATEWAY_DOWN, ". ".join(news), since)

    def _source(self) -> Source:
        return CopySource(self._on_duty, in_order=self._in_order) if self._on_duty else super()._source()

    def _orders(self) -> Orders:
        """One that stands by gives none."""
        return self._shared_orders if self._on_duty else super()._orders()

    def _log_fault(self) -> str | None:
        with suppress(DatabaseUnavailable):  # that is told as what it is, and is no damage
            self._last_audit = next(map(str, verify_all(self._log).problems), None)
        return self._last_audit

    def _settle(self) -> None:
        if self._on_duty:  # the nudges are those of the one on duty
            super()._settle()

    def _write(self, state: bytes) -> None:
        """The home's own file keeps what is owed, and an outage that has been told, through a restart."""
        self._owed = len(self.pager.owed)
        if self._on_duty:
            with suppress(DatabaseUnavailable), unavailable():  # the next read fails too, and says so
                self._on_duty.execute(
                    """INSERT INTO log_watch (state) VALUES (%s)
                       ON CONFLICT (only_row) DO UPDATE SET state = excluded.state""",
                    [state],
                )
                self._shared_state = state
        super()._write(state)

    def _share(self) -> None:
        """Our own chain. A home where no gateway runs has no indexer to do it."""
        with self._log.connection() as db:
            shipping.ship_all(self._log, db)
