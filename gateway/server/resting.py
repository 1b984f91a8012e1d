"""What the serving process puts away while its log is quiet, and fetches again at the next record.

Nothing that guards is put away. A record that needs the rules that find secrets waits until they are back.
That is rare, since the first record after a pause is usually a prompt, which the model must answer first.
"""

import time

from gateway.base import memory
from gateway.base.live import Live
from gateway.diagnosis.screening.rules import Screen
from gateway.diagnosis.watch.turns import forget_shipped_rules
from gateway.log.activity import QUIET_SECONDS, Activity
from gateway.log.redaction import vendors
from gateway.server.children import Child


class Resting:
    def __init__(self, activity: Activity, indexer: Child, screen: Live[Screen]) -> None:
        self._activity = activity
        self._screen = screen
        self._indexer = indexer
        self._release_due = 0.0

    def look(self) -> None:
        was_quiet = self._activity.is_quiet
        self._activity.look()
        if not self._activity.is_quiet:
            self._indexer.wake()
            if was_quiet:
                vendors.preload()
        elif time.monotonic() >= self._release_due:
            # It is repeated, because reading the page takes memory and writes no record.
            self._release_due = time.monotonic() + QUIET_SECONDS
            vendors.unload()
            self._screen.current.release()
            forget_shipped_rules()
            memory.trim()
