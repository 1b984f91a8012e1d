"""Telling the operator, and only the operator, that something is wrong.

An alert goes to the console, the notifier, the log and the alerts table, and none of the four depends on
another: with the disk full the first two still work. Repeats of one alert only raise its counter,
until the operator acknowledges it.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from gateway.base.background import Worker
from gateway.log import Log, Redactor
from gateway.state.alerts import table
from gateway.state.alerts.notifier import Notifier
from gateway.state.alerts.outbox import Outbox
from gateway.state.database import Database, StateUnavailable
from gateway.state.tables import Alert, new_id

logger = logging.getLogger(__name__)

_MERGE_SECONDS = 15 * 60

_Key = tuple[str, str | None, str]


class Alerts:
    def __init__(self, database: Database, log: Log, notifier: Notifier | Outbox, redactor: Redactor) -> None:
        self._database = database
        self._log = log
        self._notifier = notifier
        self._redactor = redactor
        self._worker = Worker("alerts")
        self._lock = threading.Lock()
        self._recent: dict[_Key, tuple[str, float]] = {}
        self._uncounted: Counter[str] = Counter()  # a flood of repeats is stored in a few writes

    def report(
        self,
        signal: str,
        text: str,
        agent: str | None = None,
        *,
        about: str = "",
        merge_for: float = _MERGE_SECONDS,
        link: str = "/alerts",
    ) -> None:
        """Never blocks. Alerts with the same signal, agent and `about` count as repeats."""
        alert_id, is_new = self._merge((signal, agent, about), merge_for)
        if not is_new:
            anew = partial(self.report, signal, text, agent, about=about, merge_for=merge_for, link=link)
            return self._repeat(alert_id, anew)
        text = self._redactor.text(text)
        logger.warning("%s", text)
        self._notifier.post(signal.replace("_", " "), text, link, alert_id)
        named = {"agent": agent} if agent else {}
        self._log.post(
            {"kind": "alert", **named, "origin": "gateway", "alert": alert_id, "signal": signal, "text": text}
        )
        self._worker.post(partial(self._store, table.raised(alert_id, signal, text, agent)))

    def close(self) -> None:
        self._worker.close()

    def _merge(self, key: _Key, seconds: float) -> tuple[str, bool]:
        with self._lock:
            moment = time.monotonic()
            self._recent = {seen: told for seen, told in self._recent.items() if told[1] > moment}
            is_new = key not in self._recent
            return self._recent.setdefault(key, (new_id("al"), moment + seconds))[0], is_new

    def _repeat(self, alert_id: str, report_anew: Callable[[], None]) -> None:
        with self._lock:
            is_queued = alert_id in self._uncounted
            if is_queued or self._worker.post(partial(self._count, alert_id, report_anew)):
                self._uncounted[alert_id] += 1

    def _store(self, alert: Alert) -> None:
        with suppress(StateUnavailable):
            table.add(self._database, alert)

    def _count(self, alert_id: str, report_anew: Callable[[], None]) -> None:
        with self._lock:
            times = self._uncounted.pop(alert_id)
        with suppress(StateUnavailable):
            if not table.count_again(self._database, alert_id, times):
                with self._lock:
                    self._recent = {seen: told for seen, told in self._recent.items() if told[0] != alert_id}
                for _ in range(times):
                    report_anew()
