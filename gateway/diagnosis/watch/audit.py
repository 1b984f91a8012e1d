"""Verifying the whole log again and again, without reading files that cannot have changed."""

import os
import stat
import time
from collections.abc import Callable
from pathlib import Path

from gateway.diagnosis.watch.storage import Storage


class Audit:
    """A sound log is not read again until one of its files changes, or `every` seconds have passed.

    Only root can set a file's time of change. Root's edits, and a disk's own damage, show within `every`,
    or in an archive within a week.
    """

    def __init__(self, storage: Storage, every: Callable[[], float]) -> None:
        self.took = 0.0  # The last reading took this much processor time.
        self._storage = storage
        self._every = every
        self._sound: int | None = None
        self._read_at = 0.0

    def fault(self) -> str | None:
        """Return the first problem. It blocks, and only one thread at a time may call it."""
        version = _version_of(paths) if (paths := self._storage.log_paths()) else None
        if (
            version is not None
            and version == self._sound
            and time.monotonic() < self._read_at + self._every()
        ):
            return None
        self._sound, self._read_at, began = None, time.monotonic(), time.thread_time()
        fault = self._storage.log_fault()
        self._sound, self.took = None if fault else version, time.thread_time() - began
        return fault


def _version_of(paths: tuple[Path, ...]) -> int | None:
    """A digest of these files and all that is in these folders, or None if they are changing right now."""
    version, left = 0, [*map(os.fspath, paths)]
    try:
        while left:
            status = os.stat(path := left.pop())  # noqa: PTH116  (A log may have very many large fields.)
            version ^= hash((path, status.st_ino, status.st_size, status.st_ctime_ns))
            if stat.S_ISDIR(status.st_mode):
                with os.scandir(path) as entries:
                    left += (entry.path for entry in entries)
    except OSError:
        return None
    return version
