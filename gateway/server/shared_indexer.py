"""A replica's indexer: `serve` runs this, with the home's path and the replica's name, as a process.

It is also the eyes of a watchdog on another host, which can reach neither this home's files nor its gateway.
"""

import logging
import math
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gateway.base.home import Home
from gateway.base.liveness import report_progress
from gateway.diagnosis.provenance.history.postgres.index import index_batch
from gateway.diagnosis.watch.storage import gateway_fault
from gateway.log.postgres import homes, shipping
from gateway.log.postgres.database import SharedLog
from gateway.log.postgres.verification import audit
from gateway.state.home.whole_log import shared_log

logger = logging.getLogger("gateway.indexer")

_IDLE_SECONDS = 1.0
_QUIET_SECONDS = 60.0
_AUDIT_SECONDS = (30, 3600)  # the least and the most time between two checks of this home's files
_AUDIT_SHARE = 100  # they take about a hundredth of a core

_shipped = threading.Event()
_moved: set[threading.Thread] = set()  # These duties have finished a step since the last report of progress.


def _note_a_step() -> None:
    _moved.add(threading.current_thread())


def _ship(log: SharedLog, replica: str) -> None:
    with log.connection() as db:
        homes.listen(db)
        homes.set_serving(log, db, replica, is_serving=True)
        while True:
            lines, complete = shipping.ship(log, db, for_a_gateway=True)
            _note_a_step()
            if lines:
                _shipped.set()
            if complete:
                homes.rest(db, _IDLE_SECONDS)


def _index(log: SharedLog) -> None:
    """In a thread of its own, so that the watchdog gets our records whatever holds up the index."""
    with log.connection() as db:
        while True:
            _note_a_step()
            _shipped.clear()
            if not index_batch(db, wait=False):
                _shipped.wait(10 * _IDLE_SECONDS)


def _audit(log: SharedLog) -> None:
    least, most = _AUDIT_SECONDS
    while True:
        time.sleep(least)
        began = time.thread_time()
        audit(log)
        time.sleep(min(_AUDIT_SHARE * (time.thread_time() - began), most - least))


def _probe(log: SharedLog, home: Home) -> None:
    with log.connection() as db:
        while True:
            homes.set_trouble(log, db, gateway_fault(home))
            _note_a_step()
            time.sleep(2 * _IDLE_SECONDS)


def _keep(work: Callable[[], None], meanwhile: str) -> None:
    """A run of failures is told once."""
    failed_at = -math.inf
    while True:
        try:
            work()
        except Exception as error:
            if time.monotonic() - failed_at > _QUIET_SECONDS:
                logger.warning("%s, since %s", meanwhile, error)
            failed_at = time.monotonic()
        _note_a_step()  # A duty that fails and says so is not frozen.
        time.sleep(_IDLE_SECONDS)


def _start(work: Callable[[], None], meanwhile: str) -> threading.Thread:
    thread = threading.Thread(target=_keep, args=(work, meanwhile), daemon=True)
    thread.start()
    return thread


def main(home: Home, log: SharedLog, replica: str) -> None:
    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    duties = {
        "New records are in this home's log only": lambda: _ship(log, replica),
        "The shared index is not kept up to date": lambda: _index(log),
        "The watchdog cannot be told whether this gateway answers": lambda: _probe(log, home),
    }
    watched = {_start(work, meanwhile) for meanwhile, work in duties.items()}
    # An audit takes as long as the log is large, so no progress is expected of it.
    _start(lambda: _audit(log), "This home's log is not compared with its copy")
    while not stopped.wait(_IDLE_SECONDS / 10):
        if watched <= _moved:
            _moved.clear()
            report_progress()
    with suppress(OSError), log.connection() as db:  # a killed gateway's last records
        shipping.ship(log, db)


if __name__ == "__main__":
    if shared := shared_log(place := Home(Path(sys.argv[1]))):
        main(place, shared, sys.argv[2])
