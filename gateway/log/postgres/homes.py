"""How complete the copy is: which homes serve, and when each last had nothing left to send.

Times are compared on the database's clock, so the replicas' clocks need not agree.
"""

import time
from datetime import datetime
from typing import NamedTuple

from gateway.log.postgres.database import Connection, SharedLog, value

SILENT_SECONDS = 5.0  # An indexer reports every second.
_CHANNEL = "anchorgate_ship"
_LONGEST_PAUSE = 0.05


class Serving(NamedTuple):
    """A home whose gateway has started, and has not been shut down."""

    key: str
    replica: str
    silent_for: float
    complete_at: datetime | None  # When it last had nothing left to send.
    complete_until: str | None  # The same moment on its own clock, by which its records are timed.
    trouble: str | None  # How its gateway fails to answer.
    troubled_for: float

    @property
    def is_silent(self) -> bool:
        return self.silent_for >= SILENT_SECONDS

    def is_complete(self, at: datetime) -> bool:
        return self.complete_at is not None and self.complete_at >= at


def serving(db: Connection) -> list[Serving]:
    """A home that has been silent for a week is left out, since it is not coming back."""
    rows = db.execute(
        """SELECT key, replica, extract(epoch FROM clock_timestamp() - seen_at)::float8,
                  complete_at, complete_until,
                  trouble, coalesce(extract(epoch FROM now() - trouble_since), 0)::float8
           FROM log_homes WHERE serving AND seen_at > now() - interval '7 days' ORDER BY replica, key"""
    )
    return [Serving(*row) for row in rows]


def set_serving(log: SharedLog, db: Connection, replica: str, *, is_serving: bool) -> None:
    db.execute(
        """INSERT INTO log_homes (key, replica, serving, seen_at) VALUES (%(key)s, %(name)s, %(is)s, now())
           ON CONFLICT (key) DO UPDATE SET (replica, serving, seen_at) = (%(name)s, %(is)s, now())""",
        {"key": log.key, "name": replica, "is": is_serving},
    )


def take_over(log: SharedLog, db: Connection, replica: str) -> bool:
    """Mark this home as the one that serves under a name. Return whether another home still had it."""
    set_serving(log, db, replica, is_serving=True)
    others = "UPDATE log_homes SET serving = false WHERE serving AND replica = %s AND key != %s"
    return db.execute(others, (replica, log.key)).rowcount > 0


def set_trouble(log: SharedLog, db: Connection, trouble: str | None) -> None:
    db.execute(
        """UPDATE log_homes SET trouble = %(trouble)s,
               trouble_since = CASE WHEN %(trouble)s IS NOT NULL THEN coalesce(trouble_since, now()) END
           WHERE key = %(key)s AND trouble IS DISTINCT FROM %(trouble)s""",
        {"key": log.key, "trouble": trouble},
    )


def faults(db: Connection) -> list[tuple[str, str, str]]:
    """Return the key, replica name and finding of each home that has found a fault in its own files."""
    return db.execute(
        "SELECT key, replica, fault FROM log_homes WHERE fault IS NOT NULL ORDER BY 2"
    ).fetchall()


def hurry(db: Connection) -> datetime:
    """Ask every indexer to ship now. Returns the moment of asking."""
    asked: datetime = value(db, "SELECT now(), pg_notify(%s, '')", _CHANNEL)
    return asked


def lagging(log: SharedLog, db: Connection, asked: datetime, patience: float) -> list[Serving]:
    """Wait for the other homes to ship all that they had when asked, and return those that have not.

    A silent home is not waited for.
    """
    deadline, pause = time.monotonic() + patience, 0.002
    while True:
        late = [each for each in serving(db) if each.key != log.key and not each.is_complete(asked)]
        if all(each.is_silent for each in late) or time.monotonic() >= deadline:
            return late
        time.sleep(pause)
        pause = min(1.5 * pause, _LONGEST_PAUSE)


def listen(db: Connection) -> None:
    db.execute(f"LISTEN {_CHANNEL}")


def wait_to_be_hurried(db: Connection, seconds: float) -> None:
    """The connection must `listen`. Requests that have piled up count as one."""
    for _ in db.notifies(timeout=seconds, stop_after=1):
        pass
    for _ in db.notifies(timeout=0):
        pass
