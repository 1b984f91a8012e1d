"""A circuit breaker, so that requests do not each wait out a database that is locked or frozen."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gateway.base.background import start

_STALL_SECONDS = 2.0  # A transaction that fails after this long was waiting, and the next one would wait too.
_GRACE_SECONDS = 0.25


class Breaker:
    """It opens when a transaction fails slowly, and closes when a trial succeeds or fails at once.

    While it is open only trials reach the database, each on a thread of its own. A caller waits a moment for
    one to get through, so the first request after the database is back is served.
    """

    def __init__(self, trial: Callable[[], object], failure: type[Exception]) -> None:
        self._trial = trial
        self._failure = failure
        self._closed = threading.Event()
        self._closed.set()
        self._starting = threading.Lock()
        self._tried_at = 0.0

    def admits(self, asked_at: float) -> bool:
        """The wait counts from `asked_at`, so that the waits of callers in a queue do not add up."""
        if self._closed.is_set():
            return True
        with self._starting:
            # A trial may hang on a dead connection after the database is back, so a later one overtakes it.
            if time.monotonic() - self._tried_at > _STALL_SECONDS:
                self._tried_at = time.monotonic()
                start("database trial", self._try)
        return self._closed.wait(max(0, asked_at + _GRACE_SECONDS - time.monotonic()))

    @contextmanager
    def watching(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        except self._failure:
            if time.monotonic() - began > _STALL_SECONDS:
                self._closed.clear()
            raise

    def _try(self) -> None:
        began = time.monotonic()
        try:
            self._trial()
        except self._failure:
            if time.monotonic() - began > _STALL_SECONDS:
                return
        self._tried_at = 0.0
        self._closed.set()
