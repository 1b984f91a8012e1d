"""The three ways in which the watchdog runs: once, on its own, and under `serve`.

Each ends when its home is removed. Under `serve` it outlives a crashed gateway until it has said so.
"""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from gateway.base.console import ExplainedError
from gateway.base.files import is_at, try_lock
from gateway.base.home import Home
from gateway.base.live import Live, LiveFiles, Loaded
from gateway.base.liveness import Silence, report_progress, while_computing
from gateway.diagnosis.watch.incidents import Incident
from gateway.diagnosis.watch.rules import read_live_rules
from gateway.diagnosis.watch.watchdog import Watchdog
from gateway.state.settings import Settings, load_settings

logger = logging.getLogger(__name__)

_ROUND_SECONDS = 0.2
_RESTING_ROUND_SECONDS = 0.5
_PULSE_SECONDS = 10.0
_LINGER_SECONDS = 45.0  # After the gateway's crash, a notifier that fails at first is retried for this long.


class AlreadyWatched(ExplainedError):
    """Another watchdog is running on this home."""


class HomeLock:
    """The lock that makes one process a home's watchdog."""

    def __init__(self, home: Home) -> None:
        home.watch.mkdir(mode=0o700, exist_ok=True)
        self._file = home.watch / "lock"
        self._descriptor = os.open(self._file, os.O_RDWR | os.O_CREAT, 0o600)
        self._pulse_due = 0.0

    def take(self) -> bool:
        if is_ours := try_lock(self._descriptor):
            self.pulse()
        return is_ours

    def is_in_place(self) -> bool:
        """This turns false when the home is removed, or when the gateway deposes this watchdog."""
        return is_at(self._descriptor, self._file)

    def pulse(self) -> None:
        """The file's time tells the gateway, and any health check, that rounds are being made."""
        if time.monotonic() >= self._pulse_due:
            self._pulse_due = time.monotonic() + _PULSE_SECONDS
            with suppress(OSError):
                os.utime(self._descriptor)

    def close(self) -> None:
        os.close(self._descriptor)


class FreezeMonitor:
    """Notices a frozen watchdog that is no child of this gateway's, by the time on the lock that it holds."""

    def __init__(self, home: Home, patience: float) -> None:
        self._file = home.watch / "lock"
        self._patience = patience
        self._pulse: int | None = None
        self._silence = Silence()
        self._was_told = False

    def sees_a_freeze(self) -> bool:
        """Call it about once a second. It is true once for each time that the lock's time stands still."""
        try:
            pulse = self._file.stat().st_mtime_ns
        except FileNotFoundError:
            return False
        if pulse != self._pulse:
            self._pulse, self._was_told = pulse, False
            self._silence.reset()
        if self._was_told or self._silence.measure() < self._patience:
            return False
        self._was_told = True
        with self._file.open("rb") as lock:
            return not try_lock(lock.fileno(), shared=True)

    def depose(self) -> None:
        """Let another watchdog take the home. The frozen one ends by itself if it ever runs again."""
        self._file.unlink(missing_ok=True)


def once(home: Home) -> tuple[int, list[Incident]]:
    """Make one pass. Return the number of new records, and the incidents that are new or still stand."""
    with _alone(home) as (lock, watchdog, _), while_computing(lock.pulse):
        watchdog.round(wait=True)
        while watchdog.is_behind or watchdog.is_unsure:
            time.sleep(0 if watchdog.is_behind else _ROUND_SECONDS)
            watchdog.round(wait=True)
        watchdog.flush()
        if watchdog.storage.stands_by:
            raise AlreadyWatched("Another watchdog is on duty for this database.")
        incidents: dict[str, Incident] = {}
        for each in (*watchdog.responder.raised, *watchdog.incidents.open.values()):
            incidents.setdefault(each.id, each)
        return watchdog.records, list(incidents.values())


def alone(home: Home, on_incident: Callable[[Incident], object]) -> None:
    """Watch until SIGINT or SIGTERM."""
    is_stopped = _stop_on_signals()
    with _alone(home) as (lock, watchdog, files):
        signal.signal(signal.SIGHUP, lambda *_: files.ask())
        for each in files:  # Under `serve` the gateway says so, since it follows the same files.
            each.on_rejected = partial(logger.warning, "%s was not loaded:\n%s", each.file.name)
        _watch(watchdog, files, lock, lambda: is_stopped() or not lock.is_in_place(), on_incident)


def supervised(home: Home, is_orphaned: Callable[[], bool]) -> None:
    """Watch as a child of `serve`. While another watchdog has the home, this one waits for it."""
    is_stopped = _stop_on_signals()
    with closing(HomeLock(home)) as lock:

        def is_over() -> bool:
            return is_stopped() or is_orphaned() or not lock.is_in_place()

        while not lock.take():
            if is_over():
                return
            report_progress()
            time.sleep(_ROUND_SECONDS)
        with _watchdog(home, is_supervised=True) as (watchdog, files):
            _watch(watchdog, files, lock, is_over, lambda _: None)
            if is_orphaned() and lock.is_in_place():
                watchdog.gateway_died()
                deadline = time.monotonic() + _LINGER_SECONDS
                watchdog.outbox.flush()
                while watchdog.outbox.owed() and time.monotonic() < deadline and lock.is_in_place():
                    time.sleep(_ROUND_SECONDS)


def _watch(
    watchdog: Watchdog,
    files: LiveFiles,
    lock: HomeLock,
    is_over: Callable[[], bool],
    on_incident: Callable[[Incident], object],
) -> None:
    while not is_over():
        files.refresh()
        watchdog.round()
        lock.pulse()
        report_progress()
        while watchdog.responder.raised:
            on_incident(watchdog.responder.raised.pop(0))
        if watchdog.is_resting and not files.are_changing:
            time.sleep(_RESTING_ROUND_SECONDS)
        elif not watchdog.is_behind:
            time.sleep(_ROUND_SECONDS)


@contextmanager
def _alone(home: Home) -> Iterator[tuple[HomeLock, Watchdog, LiveFiles]]:
    with closing(HomeLock(home)) as lock:
        if not lock.take():
            raise AlreadyWatched(
                "Another watchdog has this home. With `with_serve: false` in watch.yaml, `serve` starts none."
            )
        with _watchdog(home) as (watchdog, files):
            yield lock, watchdog, files


@contextmanager
def _watchdog(home: Home, *, is_supervised: bool = False) -> Iterator[tuple[Watchdog, LiveFiles]]:
    """The watchdog, and the files that change it when they are refreshed."""
    is_running = False

    def read_settings() -> Loaded[Settings]:
        # A child of `serve` has the gateway's variables, so it can refuse the edits that the gateway refuses.
        only = () if is_supervised and is_running else ("notify", "language", "listen")
        settings = load_settings(home, only, is_reload=is_running)
        return Loaded(settings, settings, settings.files)

    settings = Live(home.settings, read_settings)
    rules = Live(home.watch_rules, partial(read_live_rules, home.watch_rules))
    with closing(Watchdog(home, settings.current, rules.current)) as watchdog:
        settings.prepare, rules.prepare, is_running = watchdog.use_settings, watchdog.use_rules, True
        yield watchdog, LiveFiles(settings, rules)


def _stop_on_signals() -> Callable[[], bool]:
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: received.append(number))
    return lambda: bool(received)
