"""Telling a process that is frozen from one that is only slow.

A child of `serve` reports progress from the loop that does its work, so a report proves more than that the
process exists. Whoever listens measures the time between reports with a `Silence`.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_LOOK_SECONDS = 0.5
_COMPUTING_SECONDS = 0.005  # An idle process uses less processor time than this between two looks.
_LONGEST_STEP = 2.0
_USUAL_LOAD = 4  # Every patience is long enough for this many busy processes on each core.

_supervisor: int | None = None


def report_to(descriptor: int) -> None:
    """Send this process's reports to a descriptor. Until then they go nowhere."""
    global _supervisor
    os.set_blocking(descriptor, False)
    os.set_inheritable(descriptor, False)
    _supervisor = descriptor


def report_progress() -> None:
    """It never waits or fails, even if the supervisor is frozen or dead."""
    if _supervisor is not None:
        with suppress(OSError):
            os.write(_supervisor, b".")


@contextmanager
def while_computing(report: Callable[[], None] = report_progress) -> Iterator[None]:
    """Report for as long as the process uses the processor. This suits one long job that has no loop."""
    ended = threading.Event()

    def watch() -> None:
        used = time.process_time()
        while not ended.wait(_LOOK_SECONDS):
            before, used = used, time.process_time()
            if used - before > _COMPUTING_SECONDS:
                report()

    watcher = threading.Thread(target=watch, name="progress", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


class Silence:
    """The time that a process has had to report in, and has not used. Call `measure` about once a second.

    Only time that the listener has seen pass is counted, so a suspended machine adds one step at most.
    On an overloaded machine the time counts for less, as the process has had less of it.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._seconds, self._measured_at = 0.0, time.monotonic()

    def measure(self) -> float:
        before, self._measured_at = self._measured_at, time.monotonic()
        overload = os.getloadavg()[0] / (os.cpu_count() or 1) / _USUAL_LOAD
        self._seconds += min(self._measured_at - before, _LONGEST_STEP) / max(1, overload)
        return self._seconds
