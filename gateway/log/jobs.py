"""A caller's entries on their way through the writer, and the slow lane for costly ones."""

import asyncio
import concurrent.futures
import queue
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from gateway.log import vendors
from gateway.log.errors import LogUnavailable
from gateway.log.record import Entry

_LARGE = 8 * 1024  # In characters. Redacting the costliest text of this length takes a few milliseconds.
_ITEM = 16  # What each item of a list or an object counts for, beside its own text.


@dataclass(slots=True)
class Job:
    entries: list[Entry]
    waiter: asyncio.Future[None] | concurrent.futures.Future[None] | None
    bodies: list[bytes] = field(default_factory=list)
    failure: str | None = None
    prepared: bool = False

    def settle(self) -> None:
        if self.waiter is None or self.waiter.cancelled():
            return
        if self.failure is None:
            self.waiter.set_result(None)
        else:
            self.waiter.set_exception(LogUnavailable(self.failure))


class Inbox:
    """The writer's queue. An event loop rings once a turn, so that a busy one's jobs share a sync."""

    def __init__(self) -> None:
        self._jobs: deque[Job | None] = deque()
        self._bell: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._about_to_ring: set[asyncio.AbstractEventLoop] = set()

    def put(self, job: Job | None, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self._jobs.append(job)
        if loop is None:
            self._bell.put(None)
        elif loop not in self._about_to_ring:
            self._about_to_ring.add(loop)
            loop.call_soon(self._ring, loop)

    def take(self, timeout: float) -> list[Job | None]:
        with suppress(queue.Empty):
            self._bell.get(timeout=timeout)
        for _ in range(self._bell.qsize()):
            self._bell.get()
        return [self._jobs.popleft() for _ in range(len(self._jobs))]

    def _ring(self, loop: asyncio.AbstractEventLoop) -> None:
        self._about_to_ring.remove(loop)
        self._bell.put(None)


def wake(jobs: list[Job]) -> None:
    """Each event loop is woken once, however many of its tasks wait."""
    by_loop = defaultdict(list)
    for job in jobs:
        if isinstance(job.waiter, asyncio.Future):
            by_loop[job.waiter.get_loop()].append(job)
        else:
            job.settle()
    for loop, waiting in by_loop.items():
        with suppress(RuntimeError):  # The loop has closed, and its waiters with it.
            loop.call_soon_threadsafe(_settle, waiting)


def _settle(jobs: list[Job]) -> None:
    for job in jobs:
        job.settle()


_Lane = queue.SimpleQueue[Job | None]


class SlowLane:
    """Prepares slow jobs on other threads, so that one payload cannot hold up every other record.

    Each agent has a thread, so its payloads wait only for each other. Later jobs of the same `call` go the
    same way, which keeps a call's records in order. Only the writer thread uses this object.
    """

    def __init__(self, prepare: Callable[[Job], None], give_back: Callable[[Job], None]) -> None:
        self.pending = 0
        self._prepare = prepare
        self._give_back = give_back
        self._calls: Counter[str] = Counter()
        self._lane_of_call: dict[str, _Lane] = {}
        self._lanes: dict[str, _Lane] = {}
        self._threads: list[threading.Thread] = []

    def takes(self, job: Job) -> bool:
        """Whether the job leaves the batch, to come back prepared. Every job must be shown here."""
        calls = {call for entry in job.entries if isinstance(call := entry.get("call"), str)}
        if job.prepared:
            self.pending -= 1
            self._calls -= Counter(calls)
            for call in calls - self._calls.keys():
                del self._lane_of_call[call]
            return False
        lane = next((self._lane_of_call[call] for call in calls if call in self._calls), None)
        if lane is None and not _is_slow(job.entries):
            return False
        lane = lane or self._lane_for(job.entries[0])
        self.pending += 1
        self._calls.update(calls)
        self._lane_of_call |= dict.fromkeys(calls, lane)
        lane.put(job)
        return True

    def close(self) -> None:
        for lane in self._lanes.values():
            lane.put(None)
        for thread in self._threads:
            thread.join()

    def _lane_for(self, entry: Entry) -> _Lane:
        if (whose := str(entry.get("agent") or entry.get("channel"))) not in self._lanes:
            lane = self._lanes[whose] = _Lane()
            self._threads.append(
                threading.Thread(target=self._run, args=(lane,), name="log-lane", daemon=True)
            )
            self._threads[-1].start()
        return self._lanes[whose]

    def _run(self, lane: _Lane) -> None:
        while job := lane.get():
            self._prepare(job)
            self._give_back(job)
            del job  # Or an idle lane would keep its last payload in memory.


def _is_slow(entries: list[Entry]) -> bool:
    """Whether they are large, or must wait for the secret rules to load.

    It stops counting at the limit, so it is quick on any value, even one that contains itself.
    """
    size = 0
    values: list[Any] = [*entries]
    while values and size <= _LARGE:
        value = values.pop()
        if isinstance(value, (str, bytes)):
            if (size := size + len(value)) <= _LARGE and vendors.would_wait(value):
                return True
        elif isinstance(value, (dict, list, tuple)) and (size := size + _ITEM * len(value)) <= _LARGE:
            values += [*value, *value.values()] if isinstance(value, dict) else value
    return size > _LARGE
