"""One replica's membership: it holds its name, renews its lease, and receives the other replicas' news.

- One connection does all three. It holds locks on the name and the home, listens, and makes a round trip
  several times in each lease.
- A round trip brings all the news that was committed before it began. Only once that is in force is the lease
  renewed, from when it began. So a replica that serves has missed nothing that is older than its lease.
- The lease is a deadline on this machine's monotonic clock. It ends by itself, whatever is stuck.
- It is not renewed once another release has migrated the tables: they may hold refusals that we cannot read.
"""

import hashlib
import json
import logging
import select
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from gateway.base import background
from gateway.state import replicas
from gateway.state.database import Database, StateUnavailable
from gateway.state.news import CHANNEL
from gateway.state.tables import clock

if TYPE_CHECKING:
    from gateway.base.postgres import Connection

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_BEATS_IN_A_LEASE = 5
_LINGER_SECONDS = 2  # This long after a lease ends, the server closes the connection, which frees the name.
_BEAT = """
    WITH own AS (
        UPDATE replicas SET seen_at = clock_timestamp(), facts = %(facts)s WHERE name = %(name)s RETURNING *
    )
    SELECT name, lease, seen_at, facts FROM own
    UNION ALL SELECT name, lease, seen_at, facts FROM replicas WHERE name <> %(name)s
"""

# CLOCK_BOOTTIME also runs while the machine sleeps, but only Linux has it.
_elapsed = partial(time.clock_gettime, getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


@dataclass(frozen=True)
class Peer:
    """A replica, this one included, as of the last round trip."""

    name: str
    answering: bool  # If not, its lease has ended, and it refuses calls.
    last_heard: datetime
    facts: Mapping[str, Any]


class Membership:
    def __init__(self, database: Database, url: str, name: str, home_id: str, lease: float) -> None:
        """Raises StateUnavailable, also if a running replica has the name, or a copy of the home."""
        self.name = database.claimant = name
        self.peers: list[Peer] = []
        # These say what this replica has in force. They are called several times a second.
        self.facts: dict[str, Callable[[], object]] = {"home": lambda: home_id}
        self.after_beat: list[Callable[[], object]] = []  # These must end before the lease is renewed.
        self.on_lost: Callable[[str], object] = lambda why: None
        self._database = database
        self._url = url
        self._home_id = home_id
        self._lease = lease
        self._until = 0.0
        self._trouble: str | None = None
        self._told = ""
        self._arrived: list[str] = []
        self._closed = threading.Event()
        self._keeper: threading.Thread | None = None
        self._connection: Connection | None = None
        self._attempt(self._join)

    def holds_lease(self) -> bool:
        return _elapsed() < self._until

    def start(self) -> None:
        """Call it once all listeners have subscribed. It takes the lease, or raises StateUnavailable."""
        try:
            self._attempt(self._beat)
        except StateUnavailable:  # a slow start can outlast the connection
            self._attempt(self._beat)
        self._keeper = background.start("membership", self._keep)
        background.start("lease", self._watch_lease)

    def wait_until(self, holds: Callable[[Peer], bool], seconds: float) -> None:
        """Wait until the condition holds for every replica that answers, or the time is up."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not all(holds(peer) for peer in self.peers if peer.answering):
            time.sleep(0.005)

    def close(self) -> None:
        self._closed.set()
        self._until = 0.0
        if self._keeper and self._keeper.is_alive():
            self._keeper.join(1)
        else:
            self._leave()

    def _keep(self) -> None:
        due = 0.0
        while not self._closed.is_set():
            try:
                if _elapsed() >= due or self._has_news():
                    due = _elapsed() + min(1, self._lease / _BEATS_IN_A_LEASE)
                    if self._attempt(self._beat):
                        due = 0  # The list of peers may be older than the news that came with it.
                    self._trouble = None
            except Exception as error:
                if str(error) != self._trouble:
                    expected = isinstance(error, StateUnavailable)
                    logger.warning("Out of touch with the others: %s", error, exc_info=not expected)
                self._trouble, self._database.news.was_missed, due = str(error), True, 0
                self._closed.wait(2 * _POLL_SECONDS)
        self._leave()

    def _has_news(self) -> bool:
        if self._connection is None or self._database.news.was_missed or self._facts() != self._told:
            return True
        waiting = select.poll()
        waiting.register(self._connection.fileno(), select.POLLIN)
        return bool(waiting.poll(_POLL_SECONDS * 1000))

    def _attempt(self, work: Callable[[], object]) -> object:
        import psycopg

        try:
            return work()
        except psycopg.Error as error:
            self._disconnect()
            raise self._database.failure(error) from error

    def _beat(self) -> bool:
        """Make one round trip and renew the lease. Return whether there was news."""
        connection = self._connection or self._join()
        self._check_version(connection)
        facts, began, asked = self._facts(), _elapsed(), time.time()
        rows = connection.execute(_BEAT, {"name": self.name, "facts": facts}).fetchall()
        if (moment := next((seen_at for name, _, seen_at, _ in rows if name == self.name), None)) is None:
            self._disconnect()
            raise StateUnavailable(f"{self._database.name} no longer lists the replica `{self.name}`.")
        clock.follow(moment.timestamp(), asked, time.time())
        if facts != self._told:
            connection.execute("SELECT pg_notify(%s, %s)", (CHANNEL, json.dumps(["", "replicas", ""])))
            self._told = facts
        arrived = self._arrived[:]
        self._arrived.clear()
        self._database.news.deliver(arrived)
        self.peers = [
            Peer(name, (moment - seen_at).total_seconds() < lease, seen_at, told)
            for name, lease, seen_at, told in sorted(rows, key=lambda row: row[0])
        ]
        for job in self.after_beat:
            job()
        if not self._closed.is_set():
            self._until = began + self._lease
        return bool(arrived)

    def _check_version(self, connection: "Connection") -> None:
        if connection.execute("SELECT * FROM alembic_version").fetchall() != [(self._database.version,)]:
            raise StateUnavailable(
                f"{self._database.name} was migrated by another release of Anchorgate. Upgrade this replica."
            )

    def _facts(self) -> str:
        return json.dumps({name: tell() for name, tell in self.facts.items()})

    def _join(self) -> "Connection":
        from gateway.base import postgres

        connection = self._connection = postgres.connect(self._url, autocommit=True)
        try:
            connection.patience = self._lease
            connection.add_notify_handler(lambda notice: self._arrived.append(notice.payload))
            connection.execute(
                "SET application_name = 'anchorgate membership'; SET synchronous_commit = off; "
                f"SET idle_session_timeout = {round((self._lease + _LINGER_SECONDS) * 1000)}"
            )
            self._check_version(connection)
            self._take_place(connection)
            connection.execute(f"LISTEN {CHANNEL}")
            self.number = replicas.enrol(self._database, self.name, self._lease)
        except StateUnavailable:
            self._disconnect()
            raise
        self._told, self._database.news.was_missed = "", True
        return connection

    def _take_place(self, connection: "Connection") -> None:
        if not self._lock(connection, f"name {self.name}"):
            raise StateUnavailable(
                f"A replica named `{self.name}` already runs on {self._database.name}. "
                "Give this one another name with --replica."
            )
        # Two with one key would pass for one in the log's copy, and no query would wait for the other.
        if not self._lock(connection, f"home {self._home_id}"):
            raise StateUnavailable(
                f"A copy of this home already runs on {self._database.name}. "
                "Start from an empty folder, and copy only the YAML files into it."
            )

    def _lock(self, connection: "Connection", what: str) -> bool:
        """Wait for a dead holder's lock to expire, but give up as soon as the holder shows a sign of life."""

        def rivals() -> dict[datetime, float]:
            rows = connection.execute("SELECT name, lease, seen_at, facts FROM replicas")
            return {
                seen_at: lease
                for name, lease, seen_at, facts in rows
                if name == self.name or facts.get("home") == self._home_id
            }

        lock, first = int.from_bytes(hashlib.sha256(what.encode()).digest()[:8], signed=True), rivals()
        deadline = _elapsed() + max(first.values(), default=self._lease) + 2 * _LINGER_SECONDS
        while connection.execute("SELECT pg_try_advisory_lock(%s)", (lock,)).fetchone() != (True,):
            if rivals().keys() - first.keys() or _elapsed() > deadline:
                return False
            time.sleep(_POLL_SECONDS)
        return True

    def _leave(self) -> None:
        if connection := self._connection:
            with suppress(StateUnavailable):
                self._attempt(
                    lambda: connection.execute("DELETE FROM replicas WHERE name = %s", (self.name,))
                )
        self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _watch_lease(self) -> None:
        held = True
        while not self._closed.wait(_POLL_SECONDS):
            held, before = self.holds_lease(), held
            if before and not held and not self._closed.is_set():
                self.on_lost(self._trouble or f"{self._database.name} does not answer")
            elif held and not before:
                logger.info("The database is back, and calls are served again.")
