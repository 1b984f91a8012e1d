"""The ways in which work leaves the thread or the event loop that wants it done.

| To | Use |
| --- | --- |
| Run one function beside the caller | `start`, or `submit` to get its result |
| Run one function again and again, until it is closed | `Ticker` |
| Run jobs in order, with nobody waiting for them | `Worker` |
| Work on a large text for a request | `offload` |
| Do slow work for a request, which a caller may ask for too often | `FairQueue` |
| Ask storage that may hang, for a request that must not | `SingleFlight` |
| Repeat blocking work beside a polling loop | `Periodic` |

Except for `offload`, whose jobs are short, these use daemon threads. So work that is stuck on a disk or a
database never delays the end of the process.
"""

import asyncio
import logging
import queue
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, partial
from typing import Generic, TypeVar, TypeVarTuple

from gateway.base.web.problem import Problem

logger = logging.getLogger(__name__)

Args = TypeVarTuple("Args")
T = TypeVar("T")

_BACKLOG = 1000
_CLOSE_SECONDS = 3
_MOST_FOR_ONE = 8
_MOST_FOR_ALL = 256
_ANSWER_SECONDS = 2.0

caller: ContextVar[str] = ContextVar("caller", default="")  # The name of the token that a request came with.


def start(name: str, work: Callable[[*Args], object], *args: *Args) -> threading.Thread:
    thread = threading.Thread(target=work, args=args, name=name, daemon=True)
    thread.start()
    return thread


def submit(name: str, work: Callable[[], T]) -> Future[T]:
    """Like `start`, for a caller that wants the result or the exception. The work cannot be cancelled."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()
    start(name, _settle, outcome, work)
    return outcome


def _settle(outcome: Future[T], work: Callable[[], T]) -> None:
    if outcome.running() or outcome.set_running_or_notify_cancel():
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)


class Ticker:
    """Runs `work` on a thread of its own, at once and then after each pause. A failure does not end it.

    A pause that is given as a function is asked for each time.
    """

    def __init__(self, name: str, pause: float | Callable[[], float], work: Callable[[], object]) -> None:
        self._closed = threading.Event()
        self._thread = start(name, self._run, pause, work)

    def close(self) -> None:
        self._closed.set()
        self._thread.join(_CLOSE_SECONDS)

    def _run(self, pause: float | Callable[[], float], work: Callable[[], object]) -> None:
        while not self._closed.is_set():
            _log_if_it_fails(work)
            self._closed.wait(pause() if callable(pause) else pause)


class Worker:
    """Runs jobs in order on one thread. Its backlog is bounded, so a stuck job cannot fill the memory."""

    def __init__(self, name: str) -> None:
        self._jobs: queue.Queue[Callable[[], object] | None] = queue.Queue(_BACKLOG)
        self._thread = start(name, self._work)

    def post(self, job: Callable[[], object]) -> bool:
        """Returns False if the backlog is full and the job was dropped."""
        try:
            self._jobs.put_nowait(job)
        except queue.Full:
            logger.warning("The %s backlog is full; one job was dropped.", self._thread.name)
            return False
        return True

    def close(self) -> None:
        with suppress(queue.Full):
            self._jobs.put_nowait(None)
        self._thread.join(_CLOSE_SECONDS)

    def _work(self) -> None:
        while job := self._jobs.get():
            _log_if_it_fails(job)


def _log_if_it_fails(job: Callable[[], object]) -> None:
    try:
        job()
    except Exception:
        logger.exception("A %s job failed.", threading.current_thread().name)


async def offload(work: Callable[[*Args], T], *args: *Args) -> T:
    """Each caller has one thread, so an agent that sends many costly texts makes only itself wait.

    A thread is no help while C code holds the interpreter's lock, so the work must also come in short steps.
    """
    return await asyncio.get_running_loop().run_in_executor(_thread_of(caller.get()), work, *args)


@cache
def _thread_of(name: str) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, f"work for {name}")


class FairQueue:
    """Runs one job at a time, and lets each caller queue only a few. It serves one event loop."""

    def __init__(self, name: str) -> None:
        self._worker = Worker(name)
        self._queued: Counter[str] = Counter()

    async def do(self, caller: str, job: Callable[[], T]) -> T:
        if self._queued[caller] >= _MOST_FOR_ONE or self._queued.total() >= _MOST_FOR_ALL:
            raise Problem(429, "busy", "Several of these are under way. Try again in a moment.")
        outcome: Future[T] = Future()
        self._queued[caller] += 1
        try:
            self._worker.post(partial(_settle, outcome, job))
            return await asyncio.wrap_future(outcome)
        finally:
            self._queued[caller] -= 1


class SingleFlight(Generic[T]):
    """All who ask, on whichever loops, share one run of `work`. A run begins at most every `rest` seconds."""

    def __init__(self, work: Callable[[], T], rest: float = 0) -> None:
        self._work = work
        self._rest = rest
        self._starting = threading.Lock()
        self._latest: Future[T | None] | None = None
        self._began = 0.0

    async def result(self) -> T | None:
        """Returns None if the work failed, or is taking too long."""
        with self._starting:
            if self._latest is None or (self._latest.done() and time.monotonic() >= self._began + self._rest):
                self._latest, self._began = submit("probe", self._try), time.monotonic()
            latest, patience = self._latest, self._began + _ANSWER_SECONDS - time.monotonic()
        if not latest.done() and patience > 0:
            await asyncio.wait([asyncio.wrap_future(latest)], timeout=patience)
        return latest.result() if latest.done() else None

    def _try(self) -> T | None:
        try:
            return self._work()
        except Exception as error:  # Whoever needs the storage for real reports why it fails.
            logger.debug("A probe failed: %s", error)
            return None


class Periodic(Generic[T]):
    """Runs `work` again and again beside a polling loop, and never twice at once."""

    def __init__(self, work: Callable[[], T], due: float = 0) -> None:
        self.due = due
        self._work = work
        self._running: Future[T] | None = None

    def poll(self, *, wait: bool = False) -> Future[T] | None:
        """Start a run if one is due. Returns its outcome once it has ended; the caller then sets `due`."""
        if self._running is None and time.time() >= self.due:
            self._running = submit("periodic", self._work)
        if self._running is None or not (wait or self._running.done()):
            return None
        ended, self._running = self._running, None
        ended.exception()  # This waits for the end, and does not raise what the work raised.
        return ended
