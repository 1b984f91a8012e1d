"""The three ways in which the watchdog runs: once, on its own, and under `serve`.

Each ends when its home is removed. Under `serve` it outlives a crashed gateway until it has said so.
"""

import fcntl
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from gateway.base.files import is_at
from gateway.base.home import Home
from gateway.base.liveness import Silence, report_progress, while_computing
from gateway.diagnosis.watch.incidents import Incident
from gateway.diagnosis.watch.rules import load_rules
from gateway.diagnosis.watch.watchdog import Watchdog
from gateway.state.home.whole_log import shared_log
from gateway.state.settings import load_settings

_ROUND_SECONDS = 0.2
_PULSE_SECONDS = 10.0
_LAST_WORDS_SECONDS = 45.0  # for a notifier that fails at first


class AlreadyWatched(Exception):
    pass


class HomeLock:
    """The lock that makes one process a home's watchdog."""

    def __init__(self, home: Home) -> None:
        home.watch.mkdir(mode=0o700, exist_ok=True)
        self._file = home.watch / "lock"
        self._descriptor = os.open(self._file, os.O_RDWR | os.O_CREAT, 0o600)
        self._pulse_due = 0.0

    def take(self) -> bool:
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        self.pulse()
        return True

    def stands(self) -> bool:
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
        return self._is_held()

    def depose(self) -> None:
        """Let another watchdog take the home. The frozen one ends by itself if it ever runs again."""
        self._file.unlink(missing_ok=True)

    def _is_held(self) -> bool:
        with self._file.open("rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False


def once(home: Home) -> tuple[int, list[Incident]]:
    """How many new records there were, and every incident that they raised or that still stands."""
    with _alone(home) as (post, watchdog), while_computing(post.pulse):
        watchdog.round(wait=True)
        while watchdog.follower.is_behind or watchdog.is_unsure:
            time.sleep(0 if watchdog.follower.is_behind else _ROUND_SECONDS)
            watchdog.round(wait=True)
        if watchdog.stands_by:
            raise AlreadyWatched("Another watchdog is on duty for this database.")
        incidents: dict[str, Incident] = {}
        for each in (*watchdog.responder.raised, *watchdog.incidents.open.values()):
            incidents.setdefault(each.id, each)
        return watchdog.records, list(incidents.values())


def alone(home: Home, on_incident: Callable[[Incident], object]) -> None:
    """Until SIGINT or SIGTERM."""
    is_stopped = _stop_on_signals()
    with _alone(home) as (post, watchdog):
        _watch(watchdog, post, lambda: is_stopped() or not post.stands(), on_incident)


def supervised(home: Home, is_orphaned: Callable[[], bool]) -> None:
    """While another watchdog has the home, this one stands by."""
    is_stopped = _stop_on_signals()
    with closing(HomeLock(home)) as post:

        def is_over() -> bool:
            return is_stopped() or is_orphaned() or not post.stands()

        while not post.take():
            if is_over():
                return
            report_progress()
            time.sleep(_ROUND_SECONDS)
        with closing(_watchdog(home)) as watchdog:
            _watch(watchdog, post, is_over, lambda _: None)
            if is_orphaned() and post.stands():
                watchdog.gateway_died()
                deadline = time.monotonic() + _LAST_WORDS_SECONDS
                while watchdog.pager.owed and time.monotonic() < deadline and post.stands():
                    watchdog.pager.deliver(wait=True)
                    time.sleep(_ROUND_SECONDS)


def _watch(
    watchdog: Watchdog, post: HomeLock, is_over: Callable[[], bool], on_incident: Callable[[Incident], object]
) -> None:
    while not is_over():
        watchdog.round()
        post.pulse()
        report_progress()
        while watchdog.responder.raised:
            on_incident(watchdog.responder.raised.pop(0))
        time.sleep(0 if watchdog.follower.is_behind else _ROUND_SECONDS)


@contextmanager
def _alone(home: Home) -> Iterator[tuple[HomeLock, Watchdog]]:
    with closing(HomeLock(home)) as post:
        if not post.take():
            raise AlreadyWatched(
                "Another watchdog has this home. With `with_serve: false` in watch.yaml, `serve` starts none."
            )
        with closing(_watchdog(home)) as watchdog:
            yield post, watchdog


def _watchdog(home: Home) -> Watchdog:
    settings = load_settings(home, only="notify")
    settings = settings.model_copy(update={"listen": load_settings(home, only="listen").listen})
    rules = load_rules(home.watch_rules, live=True)
    if (log := shared_log(home)) is None:
        return Watchdog(home, settings, rules)
    from gateway.diagnosis.watch.postgres.watchdog import SharedWatchdog

    return SharedWatchdog(home, settings, rules, log)


def _stop_on_signals() -> Callable[[], bool]:
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: received.append(number))
    return lambda: bool(received)
