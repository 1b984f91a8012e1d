"""Once a day, the log's signed heads leave the machine. The body is what `log checkpoint` would print."""

import json
import time
from contextlib import suppress
from pathlib import Path

from gateway.log import Log
from gateway.log.heads import known_chains, read_head
from gateway.state.alerts.outbox import HEADS, Outbox

_DAY = 24 * 3600


class DailyNote:
    def __init__(self, outbox: Outbox, log: Log, stamp: Path) -> None:
        self._outbox = outbox
        self._log = log
        self._stamp = stamp  # Each note touches it, so that a restart neither repeats one nor puts it off.
        try:
            self._sent_at = stamp.stat().st_mtime
        except OSError:
            self._note_the_time()

    def send_if_due(self) -> None:
        if abs(time.time() - self._sent_at) < _DAY:  # A clock that was set back must not silence it.
            return
        own = self._log.head()
        heads = [own]
        with suppress(OSError):
            others = sorted(known_chains(self._log.folder) - {own["chain"]})
            heads += filter(None, (read_head(self._log.folder, chain) for chain in others))
        # The lines have no spaces, since a mail would turn them into ones that JSON does not accept.
        lines = (json.dumps(head, separators=(",", ":")) for head in heads)
        self._outbox.post_verbatim(HEADS, "\n".join(lines))
        self._note_the_time()

    def _note_the_time(self) -> None:
        self._sent_at = time.time()
        with suppress(OSError):
            self._stamp.touch(mode=0o600)
