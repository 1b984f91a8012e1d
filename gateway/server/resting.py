"""While the log is quiet, the indexer is left asleep and freed memory goes back to the operating system.

The compiled rules of redaction and screening stay. Making them again takes more than a second, some of it on
an event loop, and an agent that wakes every few minutes would wait for that each time.
"""

import time

from gateway.base import memory
from gateway.log.activity import QUIET_SECONDS, Activity
from gateway.server.children import Child


class Resting:
    def __init__(self, activity: Activity, indexer: Child) -> None:
        self._activity = activity
        self._indexer = indexer
        self._trim_due = 0.0

    def look(self) -> None:
        self._activity.look()
        if not self._activity.is_quiet:
            self._indexer.wake()
        elif time.monotonic() >= self._trim_due:
            # It is repeated, because reading the page takes memory and writes no record.
            self._trim_due = time.monotonic() + QUIET_SECONDS
            memory.trim()
