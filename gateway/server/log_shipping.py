"""What a replica does for the shared copy of the log. It needs psycopg.

The generators are duties of its indexer. A watchdog on another host can reach neither this home's files nor
its gateway, so they also check both on its behalf, and leave what they find in the database.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from gateway.base.home import Home
from gateway.diagnosis.watch.storage import gateway_fault
from gateway.log.postgres import homes, shipping
from gateway.log.postgres.database import SharedLog
from gateway.log.postgres.verification import audit

logger = logging.getLogger(__name__)

_SHIP_SECONDS = 1.0
_PROBE_SECONDS = 2.0
_AUDIT_SECONDS = (30, 3600)  # the least and the most time between two checks of this home's files
_AUDIT_SHARE = 100  # They take about a hundredth of a core.
_REPLACED = (
    "A new home has taken the name `{}` from one that was not shut down. That one's last records, "
    "and any kill that it could not spread, may be only in its own files."
)


@contextmanager
def serving(log: SharedLog, replica: str, report: Callable[[str, str], object]) -> Iterator[None]:
    """Within the block the other replicas count on this home, and their queries wait for its records."""
    with log.connection() as db:
        if homes.take_over(log, db, replica):
            report("replica_replaced", _REPLACED.format(replica))
    try:
        yield
    finally:
        try:
            with log.connection() as db:
                shipping.ship_all(log, db)
                homes.set_serving(log, db, replica, is_serving=False)
        except OSError as error:
            logger.warning("The last records will be shared at the next start, since %s", error)


def ship(log: SharedLog, replica: str, shipped: threading.Event) -> Iterator[None]:
    with log.connection() as db:
        homes.listen(db)
        homes.set_serving(log, db, replica, is_serving=True)
        while True:
            lines, complete = shipping.ship(log, db, for_a_gateway=True)
            yield
            if lines:
                shipped.set()
            if complete:
                homes.wait_to_be_hurried(db, _SHIP_SECONDS)


def ship_last_records(log: SharedLog) -> None:
    """A gateway that was killed could not share them itself."""
    with suppress(OSError), log.connection() as db:
        shipping.ship(log, db)


def probe(log: SharedLog, home: Home) -> Iterator[None]:
    with log.connection() as db:
        while True:
            homes.set_trouble(log, db, gateway_fault(home))
            yield
            time.sleep(_PROBE_SECONDS)


def audit_files(log: SharedLog) -> Iterator[None]:
    least, most = _AUDIT_SECONDS
    while True:
        time.sleep(least)
        began = time.thread_time()
        audit(log)
        yield
        time.sleep(min(_AUDIT_SHARE * (time.thread_time() - began), most - least))
