"""Group commit: any number of threads and event loops hand entries to one thread, which syncs each batch.

- Records are written in the order in which they were handed over. The exception is a large one, which
  may be overtaken, but not by a record of the same call.
- A caller that waits returns only once its records are synced. Otherwise it gets LogUnavailable.
- A caller never touches the disk. An event loop redacts and encodes its own small entries, since passing the
  interpreter's lock to and fro would cost more than that work, but only so many in one turn. All others are
  prepared on the log's threads, so a caller must leave an entry's nested values alone until it is written.
- An entry that cannot be encoded fails its own caller and nobody else.
"""

import asyncio
import concurrent.futures
import logging
import math
import queue
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from gateway.base import background, files
from gateway.log import blobs
from gateway.log.chain import Chain
from gateway.log.encoding import Record, encode
from gateway.log.heads import Head, Signer
from gateway.log.records import Entry
from gateway.log.redaction import Redactor, vendors
from gateway.log.segments import CHAIN_NAME, LogUnavailable

logger = logging.getLogger(__name__)

_RESERVED_FIELDS = frozenset({"v", "chain", "seq", "ts", "prev", "blobs"})
_RESERVED_KINDS = frozenset({"checkpoint", "recovery"})
# The gateway makes these itself, and records are joined by them, so they are never redacted.
_OWN_FIELDS = frozenset(
    {"agent", "approval", "call", "digest", "kind", "policy", "rules", "sha256", "token_id"}
)
_LARGE = 8 * 1024  # In characters. Redacting the costliest text of this length takes some 40 milliseconds.
_ITEM = 8  # What each key and each value counts for, beside its own text.
_TURN_SECONDS = 0.01  # An event loop prepares entries for this long in one turn, or a kill would wait.
_RETRY_SECONDS = 1.0
_HEAD_SECONDS = 0.05  # A head costs as much as a commit, so a busy log signs one only this often.
_QUIET_SECONDS = 0.005  # Until then it waits for a pause of this length, so that signing delays no caller.
_POSTS_KEPT = 1000

_Waiter = asyncio.Future[None] | concurrent.futures.Future[None] | None


@dataclass(slots=True)
class _Job:
    """The entries of one caller, on their way through the writer."""

    entries: list[Record]
    waiter: _Waiter
    bodies: list[bytes] = field(default_factory=list)
    failure: str | None = None
    prepared: bool = False
    seconds: float = 0  # What preparing it has cost its event loop.
    has_left: bool = False  # It went to a slow lane.

    def settle(self) -> None:
        if self.waiter is None or self.waiter.cancelled():
            return
        if self.failure is None:
            self.waiter.set_result(None)
        else:
            self.waiter.set_exception(LogUnavailable(self.failure))


class _Inbox:
    """The writer's queue. An event loop signals once for each of its turns, so its jobs share a sync."""

    def __init__(self) -> None:
        self._jobs: deque[_Job | None] = deque()
        self._signals: queue.SimpleQueue[None] = queue.SimpleQueue()
        # The loops that are about to signal, each with the seconds that its jobs have cost it in this turn.
        self.spent: dict[asyncio.AbstractEventLoop, float] = {}

    def put(self, job: _Job | None, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self._jobs.append(job)
        if job is None or loop is None:
            return self._signals.put(None)
        if loop not in self.spent:
            loop.call_soon(self._signal, loop)
        self.spent[loop] = self.spent.get(loop, 0) + job.seconds

    def take(self, timeout: float) -> list[_Job | None]:
        with suppress(queue.Empty):
            self._signals.get(timeout=timeout)
        for _ in range(self._signals.qsize()):
            self._signals.get()
        return [self._jobs.popleft() for _ in range(len(self._jobs))]

    def _signal(self, loop: asyncio.AbstractEventLoop) -> None:
        del self.spent[loop]
        self._signals.put(None)


class Log:
    """Writes one chain. A full disk does not keep it from opening, and shows in `failure` instead."""

    def __init__(
        self,
        folder: Path,
        chain: str,
        key_file: Path,
        redactor: Redactor | None = None,
        *,
        segment_bytes: int = 64 * 1024 * 1024,
        inline_bytes: int = 16 * 1024,
        wait_for_chain: bool = False,
        checkpoint_records: int = 1000,
        checkpoint_seconds: float = 60.0,
    ) -> None:
        if not CHAIN_NAME.fullmatch(chain):
            raise ValueError(f"{chain!r} cannot name a chain: use up to 64 letters, digits, '_', '.', '-'")
        self.folder = folder.absolute()
        self.redactor = redactor or Redactor()
        self.failure: str | None = None  # Why the last commit failed.
        self._inline_bytes = inline_bytes
        self._checkpoint_records = checkpoint_records
        self._checkpoint_seconds = checkpoint_seconds
        self._checkpoint_due = time.monotonic() + checkpoint_seconds
        self._head_signed_at = 0.0
        self._head_due = math.inf
        self._inbox = _Inbox()
        self._unwritten_posts: deque[_Job] = deque(maxlen=_POSTS_KEPT)
        self._closed = False
        self._closing = threading.RLock()  # Reentrant, so that a signal handler may post.
        try:
            files.make_folder(self.folder)
            signer = Signer.load_or_create(key_file)
            self._chain = Chain(self.folder, chain, signer, segment_bytes=segment_bytes, wait=wait_for_chain)
        except OSError as error:
            raise LogUnavailable(f"the log cannot be opened: {error}") from error
        self._commit([])
        self._chain.publish()
        self._lane = _SlowLane(self._prepare, self._inbox.put)
        self._thread = background.start(f"log-{chain}", self._run)

    async def append(self, *entries: Entry) -> None:
        """Returns once the entries are synced. They are written even if the caller is cancelled."""
        loop = asyncio.get_running_loop()
        waiter: asyncio.Future[None] = loop.create_future()
        job = _job_of(entries, waiter)
        if self._inbox.spent.get(loop, 0) < _TURN_SECONDS:
            self._prepare_if_quick(job)
        self._submit(job, loop)
        await waiter

    def write(self, *entries: Entry) -> None:
        """Blocks until the entries are synced."""
        waiter: concurrent.futures.Future[None] = concurrent.futures.Future()
        self._submit(_job_of(entries, waiter))
        waiter.result()

    def post(self, *entries: Entry) -> None:
        """Neither waits nor raises. If storage fails, the entries are tried again once it is back."""
        with suppress(LogUnavailable):
            self._submit(_job_of(entries, None))

    def write_or_post(self, *entries: Entry) -> None:
        """Blocks until the entries are synced, and never raises. If storage fails, they are posted."""
        try:
            if entries:
                self.write(*entries)
        except LogUnavailable:
            self.post(*entries)

    def head(self) -> Head:
        """A freshly signed statement of the last committed record. It needs no disk."""
        return self._chain.head()

    def close(self) -> None:
        """Writes what is queued and a last checkpoint, then gives up the chain."""
        with self._closing:
            self._closed = True
            self._inbox.put(None)
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _submit(self, job: _Job, loop: asyncio.AbstractEventLoop | None = None) -> None:
        with self._closing:
            if self._closed:
                raise LogUnavailable("the log is closed")
            self._inbox.put(job, loop)

    def _run(self) -> None:
        closing = False
        while not closing or self._lane.pending:
            taken = self._inbox.take(self._longest_wait())
            closing |= not all(taken)
            self._commit([job for job in taken if job and not self._lane.takes(job)])
            self._publish_if_due(is_quiet=not taken)
            if self._chain.unsigned >= self._checkpoint_records or time.monotonic() >= self._checkpoint_due:
                self._checkpoint()
        self._checkpoint()
        self._lane.close()
        self._chain.close()

    def _longest_wait(self) -> float:
        """The wait for jobs ends without any when it is time for the head, a retry or a checkpoint."""
        if self._chain.head_lags and not self.failure:
            return max(_QUIET_SECONDS, self._head_signed_at + _HEAD_SECONDS - time.monotonic())
        return min(_RETRY_SECONDS, self._checkpoint_seconds)

    def _commit(self, jobs: list[_Job]) -> None:
        for job in jobs:
            if not job.prepared:
                self._prepare(job)
        ready = [*self._unwritten_posts, *(job for job in jobs if job.failure is None)]
        self._unwritten_posts.clear()
        try:
            self._chain.commit([body for job in ready for body in job.bodies])
        except Exception as error:
            reason = self._fail(error)
            for job in ready:
                job.failure = reason
            self._unwritten_posts.extend(job for job in ready if job.waiter is None)
        else:
            self.failure = None
        _wake(jobs)

    def _publish_if_due(self, *, is_quiet: bool) -> None:
        now = time.monotonic()
        self._head_due = min(self._head_due, now + _HEAD_SECONDS) if self._chain.head_lags else math.inf
        if is_quiet or now >= self._head_due:
            self._head_signed_at, self._head_due = now, math.inf
            self._chain.publish()

    def _prepare_if_quick(self, job: _Job) -> None:
        """What is slow, needs a blob or cannot be encoded is left to the log's threads."""
        began = time.perf_counter()
        if not _is_slow(job.entries):
            with suppress(Exception):
                job.bodies = [encode(_redacted(entry, self.redactor)) for entry in job.entries]
                job.prepared = max(map(len, job.bodies)) <= self._inline_bytes
        job.seconds = time.perf_counter() - began

    def _prepare(self, job: _Job) -> None:
        try:
            records = (_redacted(entry, self.redactor) for entry in job.entries)
            job.bodies = [_body_of(record, self.folder, self._inline_bytes) for record in records]
        except Exception as error:
            job.failure = self.redactor.text(f"a record cannot be written: {error}")
            logger.error("%s", job.failure)
        job.prepared = True

    def _checkpoint(self) -> None:
        if self._chain.unsigned and self.failure is None:
            self._checkpoint_due = time.monotonic() + self._checkpoint_seconds
            try:
                self._chain.checkpoint()
            except Exception as error:
                self._fail(error)

    def _fail(self, error: Exception) -> str:
        reason = f"the log cannot be written: {error}"
        if reason != self.failure:
            logger.error("%s", reason)
        self.failure = reason
        return reason


def _job_of(entries: tuple[Entry, ...], waiter: _Waiter) -> _Job:
    return _Job([*map(dict, entries)], waiter)


def _redacted(entry: Record, redactor: Redactor) -> Record:
    kind = entry.get("kind")
    if not isinstance(kind, str) or kind in _RESERVED_KINDS:
        raise ValueError(f"an entry cannot have the kind {kind!r}")
    if not _RESERVED_FIELDS.isdisjoint(entry):
        entry = {name: value for name, value in entry.items() if name not in _RESERVED_FIELDS}
    return {"kind": kind, **redactor.record(entry, _OWN_FIELDS)}


def _body_of(fields: Record, folder: Path, inline_bytes: int) -> bytes:
    """Returns the fields encoded, with the large ones moved out into blobs."""
    body = encode(fields)
    if len(body) <= inline_bytes:
        return body

    large = {}
    for name in list(fields)[1:]:
        if len(data := encode(fields[name])) > inline_bytes:
            large[name] = blobs.store(folder, data)
            del fields[name]
    return encode(fields | {"blobs": large}) if large else body


def _settle(jobs: list[_Job]) -> None:
    for job in jobs:
        job.settle()


def _wake(jobs: list[_Job]) -> None:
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


_Lane = queue.SimpleQueue[_Job | None]


class _SlowLane:
    """Prepares slow jobs on other threads, so that one payload cannot hold up every other record.

    Each agent has a thread, so its payloads wait only for each other. Later jobs of the same `call` go the
    same way, which keeps a call's records in order. Only the writer thread uses this object.
    """

    def __init__(self, prepare: Callable[[_Job], None], give_back: Callable[[_Job], None]) -> None:
        self.pending = 0
        self._prepare = prepare
        self._give_back = give_back
        self._calls: Counter[str] = Counter()
        self._lane_of_call: dict[str, _Lane] = {}
        self._lanes: dict[str, _Lane] = {}
        self._threads: list[threading.Thread] = []

    def takes(self, job: _Job) -> bool:
        """Whether the job leaves the batch, to come back prepared. Every job must be shown here."""
        if job.prepared and not self.pending:
            return False
        calls = {call for entry in job.entries if isinstance(call := entry.get("call"), str)}
        if job.has_left:
            self.pending -= 1
            self._calls -= Counter(calls)
            for call in calls - self._calls.keys():
                del self._lane_of_call[call]
            return False
        lane = next((self._lane_of_call[call] for call in calls if call in self._calls), None)
        if lane is None and (job.prepared or not _is_slow(job.entries)):
            return False
        lane = lane or self._lane_for(job.entries[0])
        job.has_left = True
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

    def _lane_for(self, entry: Record) -> _Lane:
        if (whose := str(entry.get("agent") or entry.get("channel"))) not in self._lanes:
            lane = self._lanes[whose] = _Lane()
            self._threads.append(background.start("log-lane", self._run, lane))
        return self._lanes[whose]

    def _run(self, lane: _Lane) -> None:
        while job := lane.get():
            self._prepare(job)
            self._give_back(job)
            del job  # Or an idle lane would keep its last payload in memory.


def _is_slow(entries: list[Record]) -> bool:
    """Whether they are large, or must wait for the secret rules to load.

    It stops counting at the limit, so it is quick on any value, even one that contains itself.
    """
    texts: list[str] = []
    values: list[Any] = []
    for entry in entries:
        values += entry.values()
    for value in values:  # The list grows as it is walked.
        if isinstance(value, str):
            texts.append(value)
        elif isinstance(value, (dict, list, tuple)):
            if _ITEM * (len(values) + len(value)) > _LARGE:
                return True
            values += (*value, *value.values()) if isinstance(value, dict) else value
        elif isinstance(value, bytes):
            texts.append(value[:_LARGE].decode("latin-1"))
    return _ITEM * len(values) + sum(map(len, texts)) > _LARGE or vendors.would_wait(" ".join(texts))
