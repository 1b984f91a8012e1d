"""The indexer: a child process of `serve` that keeps the index up to date.

Its arguments are the home's path and, on a replica, the replica's name. There it has the duties of
`log_shipping` too. Each duty has a thread, so that none can hold up another. In a home that is alone, it
ends while the log is quiet.
"""

import logging
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gateway.base.background import Ticker
from gateway.base.home import Home
from gateway.base.liveness import report_progress
from gateway.diagnosis.provenance.index.sqlite import FileIndex
from gateway.diagnosis.provenance.index.store import BATCH, Index
from gateway.log.activity import QUIET_SECONDS
from gateway.server.children import Child
from gateway.state.home.whole_log import shared_log

if TYPE_CHECKING:
    from gateway.server.parts import Parts

logger = logging.getLogger("gateway.indexer")

_DELAY = 3  # seconds; until the indexer runs, a search reads from the log what the index lacks
_SMALL_BATCH = 100
_PAUSE_SECONDS = 1.0
_SHARED_PAUSE_SECONDS = 10.0
_REPORT_SECONDS = 0.5
_TOLD_SECONDS = 60.0
_IDLE_SECONDS = QUIET_SECONDS + 2  # By then the gateway has stopped waking it.


def indexer(parts: "Parts", after_the_log: ExitStack) -> Child:
    """`after_the_log` must unwind once the log is closed, so that a replica's last records are shared too."""
    root, replica = str(parts.home.root), parts.settings.replica
    child = partial(Child, "indexer", __name__, on_frozen=partial(parts.alerts.report, "indexer_frozen"))
    if not parts.settings.database or (log := shared_log(parts.home)) is None:
        return child([root], delay=_DELAY, niceness=10, rests=True)
    from gateway.server import log_shipping  # It needs psycopg.

    after_the_log.enter_context(log_shipping.serving(log, replica, parts.alerts.report))
    return child([root, replica])  # Other replicas wait for it, so it starts at once and is not niced.


class _Duty:
    """Runs work that yields after each step, and starts it again after a failure."""

    def __init__(self, work: Callable[[], Iterator[None]], meanwhile: str, pause: float = 1.0) -> None:
        self.has_moved = self.is_done = False
        self._work, self._meanwhile = work, meanwhile
        self._failed_at = -math.inf
        Ticker("indexer", pause, self._run)

    def _run(self) -> None:
        try:
            for _ in self._work():
                self.has_moved = True
            self.is_done = True
        except Exception as error:
            if time.monotonic() - self._failed_at > _TOLD_SECONDS:  # A run of failures is told once.
                logger.warning("%s, since %s", self._meanwhile, error)
            self._failed_at = time.monotonic()
        self.has_moved = True  # A duty that fails and says so is not frozen.


def _index_alone(index: Index) -> Iterator[None]:
    """A small transaction costs nearly as much as a large one, so only a full batch is followed at once."""
    worked_at = time.monotonic()
    while (began := time.monotonic()) - worked_at < _IDLE_SECONDS:
        if indexed := index.catch_up():
            worked_at = time.monotonic()
        yield
        if indexed < BATCH:
            time.sleep(max(0, began + _PAUSE_SECONDS - time.monotonic()))


def _index_shared(index: Index, shipped: threading.Event) -> Iterator[None]:
    while True:
        shipped.clear()
        indexed = index.catch_up()
        yield
        if indexed < _SMALL_BATCH:  # A pause here too means that a busy log is indexed in few transactions.
            shipped.wait(_PAUSE_SECONDS if indexed else _SHARED_PAUSE_SECONDS)


def _report_while_all_move(*duties: _Duty) -> None:
    while not all(duty.is_done for duty in duties):
        time.sleep(_REPORT_SECONDS)
        if all(duty.has_moved for duty in duties):
            for duty in duties:
                duty.has_moved = False
            report_progress()


def main(home: Home, replica: str | None = None) -> None:
    if replica is None or (log := shared_log(home)) is None:
        work = partial(_index_alone, FileIndex(home))
        return _report_while_all_move(_Duty(work, "Checks will grow slower", pause=30))
    from gateway.diagnosis.provenance.index.postgres import SharedIndex
    from gateway.server import log_shipping

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    shipped = threading.Event()
    ship = partial(log_shipping.ship, log, replica, shipped)
    index = partial(_index_shared, SharedIndex(log), shipped)
    probe = partial(log_shipping.probe, log, home)
    try:
        # An audit takes as long as the log is large, so no progress is expected of it.
        _Duty(partial(log_shipping.audit_files, log), "This home's log is not compared with its copy")
        _report_while_all_move(
            _Duty(ship, "New records are in this home's log only"),
            _Duty(index, "The shared index is not kept up to date"),
            _Duty(probe, "The watchdog cannot be told whether this gateway answers"),
        )
    finally:
        log_shipping.ship_last_records(log)


if __name__ == "__main__":
    main(Home(Path(sys.argv[1])), *sys.argv[2:])
