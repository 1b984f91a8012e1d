"""Group commit: any number of threads and event loops, one writer thread, one sync per batch.

Rules:

- Records are written in the order in which they were handed over. The exception is a large one, which
  may be overtaken, but not by a record of the same call.
- A waiter returns only once its records are synced. Otherwise it gets LogUnavailable.
- Callers only queue. Redacting, encoding and hashing happen on the log's threads, so a caller must
  leave an entry's nested values alone until it is written.
- An entry that cannot be encoded fails its own caller and nobody else.
"""

import asyncio
import concurrent.futures
import logging
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Self

from gateway.log import files
from gateway.log.chain import Chain
from gateway.log.entries import prepare
from gateway.log.errors import LogUnavailable
from gateway.log.heads import Head, Signer
from gateway.log.jobs import Inbox, Job, SlowLane, wake
from gateway.log.record import Entry
from gateway.log.redact import Redactor
from gateway.log.segments import CHAIN_NAME

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_HEAD_SECONDS = 0.05  # A head costs as much as a commit, so a busy log signs one only this often.
_POSTS_KEPT = 1000


class Log:
    """Owns one chain. Storage that is full at the start shows in `failure`, as it would later."""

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
        self._head_due = 0.0
        self._inbox = Inbox()
        self._unwritten_posts: deque[Job] = deque(maxlen=_POSTS_KEPT)
        self._closed = False
        self._closing = threading.RLock()  # Reentrant, so that a signal handler may post.
        try:
            files.make_folder(self.folder)
            signer = Signer.load_or_create(key_file)
            self._chain = Chain(self.folder, chain, signer, segment_bytes=segment_bytes, wait=wait_for_chain)
        except OSError as error:
            raise LogUnavailable(f"the log cannot be opened: {error}") from error
        self._commit([])
        self._lane = SlowLane(self._prepare, self._inbox.put)
        self._thread = threading.Thread(target=self._run, name=f"log-{chain}", daemon=True)
        self._thread.start()

    async def append(self, *entries: Entry) -> None:
        """Returns once the entries are synced. They are written even if the caller is cancelled."""
        loop = asyncio.get_running_loop()
        waiter: asyncio.Future[None] = loop.create_future()
        self._submit(Job([dict(entry) for entry in entries], waiter), loop)
        await waiter

    def write(self, *entries: Entry) -> None:
        """Blocks until the entries are synced."""
        waiter: concurrent.futures.Future[None] = concurrent.futures.Future()
        self._submit(Job([dict(entry) for entry in entries], waiter))
        waiter.result()

    def post(self, *entries: Entry) -> None:
        """Neither waits nor raises. If storage fails, the entries are tried again once it is back."""
        with suppress(LogUnavailable):
            self._submit(Job([dict(entry) for entry in entries], None))

    def write_or_post(self, *entries: Entry) -> None:
        """Blocks until the entries are synced, and never raises. If storage fails, they are posted."""
        try:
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

    def _submit(self, job: Job, loop: asyncio.AbstractEventLoop | None = None) -> None:
        with self._closing:
            if self._closed:
                raise LogUnavailable("the log is closed")
            self._inbox.put(job, loop)

    def _run(self) -> None:
        closing = False
        while not closing or self._lane.pending:
            taken = self._take()
            closing |= any(job is None for job in taken)
            self._commit([job for job in taken if job and not self._lane.takes(job)])
            if self._chain.unsigned >= self._checkpoint_records or time.monotonic() >= self._checkpoint_due:
                self._checkpoint()
        self._checkpoint()
        self._lane.close()
        self._chain.close()

    def _take(self) -> list[Job | None]:
        """Everything that is queued; or nothing, when it is time for the head, a retry or a checkpoint."""
        longest = _HEAD_SECONDS if self._chain.head_lags and not self.failure else _RETRY_SECONDS
        return self._inbox.take(min(longest, self._checkpoint_seconds))

    def _commit(self, jobs: list[Job]) -> None:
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
        wake(jobs)
        if self._chain.head_lags and (now := time.monotonic()) >= self._head_due:
            self._head_due = now + _HEAD_SECONDS
            self._chain.publish()

    def _prepare(self, job: Job) -> None:
        try:
            job.bodies = [prepare(e, self.folder, self.redactor, self._inline_bytes) for e in job.entries]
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
