"""Whether anyone is writing to a log.

An always-on agent sleeps for most of the day. While its log is quiet, the gateway and its children look
around less often, and give back the memory that work has left free.
"""

import time
from contextlib import suppress
from pathlib import Path

from gateway.base.live import versions_of
from gateway.log.segments import list_chains

# A log that has not changed for this long is quiet. A checkpoint follows the last record within a minute.
QUIET_SECONDS = 70.0


class Activity:
    """One thread calls `look`, and any may read `is_quiet`. A look at a quiet log is a few `stat`s."""

    def __init__(self, folder: Path) -> None:
        self.is_quiet = False
        self._folder = folder
        self._ends: list[Path] = []  # These are the last segment of each chain.
        self._version: object = None
        self._changed_at = time.monotonic()

    def look(self) -> None:
        if not self.is_quiet:  # A new segment changes the folder, which ends the quiet.
            with suppress(OSError):
                self._ends = [end for segments in list_chains(self._folder).values() for end in segments[-1:]]
        if (version := versions_of(self._folder, *self._ends)) != self._version:
            self._version, self._changed_at = version, time.monotonic()
        self.is_quiet = time.monotonic() - self._changed_at >= QUIET_SECONDS
