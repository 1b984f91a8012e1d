"""Raising an alert: telling the operator, and only the operator, that something is wrong.

An alert goes to the console, the outbox, the log and the alerts table. None of the four depends on another,
so with the disk full the first two still work. Until it is acknowledged, a repeat only raises its count and
renews its evidence.
"""

import hashlib
import logging
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Protocol, Required, TypedDict

from gateway.base.background import Worker
from gateway.base.folding import encodable
from gateway.base.origin import Origin
from gateway.log import Entry, Record, Redactor
from gateway.log.records import AlertRecord, without_none
from gateway.state.alerts.outbox import Outbox

if TYPE_CHECKING:
    from gateway.state.database import Database

logger = logging.getLogger(__name__)

ALERTS_PAGE = "/alerts"

_MERGE_SECONDS = 15 * 60
_FLUSH_SECONDS = 60

_Key = tuple[str, str | None, str]


class Evidence(TypedDict, total=False):
    """What an alert's text says, as facts that can be shown in the reader's time. A repeat renews them."""

    seen: Required[str]
    link: str  # a path on the operator's page
    call: str
    # Only the watchdog gives these.
    quote: str | None
    time: str | None
    at: Record  # the `chain` and `seq` of the record that showed it
    since: str | None
    last_input: str | None
    advice: str
    invented: str  # the line that the agent made up, which a repeat without one leaves standing
    open_until: str | None  # when the incident ends, unless it is seen again


class AlertLog(Protocol):
    def post(self, *entries: Entry) -> None: ...


def new_alert_id() -> str:
    return f"al_{secrets.token_hex(8)}"


def alert_record(
    alert: str, signal: str, text: str, agent: str | None, tier: int | None = None, at: Record | None = None
) -> AlertRecord:
    """Only the watchdog's alerts have a tier, and the place of the record that raised them."""
    return without_none(
        AlertRecord(
            kind="alert",
            agent=agent or None,
            origin=Origin.GATEWAY,
            alert=alert,
            tier=tier,
            signal=signal,
            at=at,
            text=text,
        )
    )


class Alerts:
    def __init__(
        self, database: Callable[[], "Database"], log: AlertLog, outbox: Outbox, redactor: Redactor
    ) -> None:
        """`database` is called on another thread, and only when there is something to store."""
        self._database = database
        self._log = log
        self._outbox = outbox
        self._redactor = redactor
        self._worker = Worker("alerts")
        self._lock = threading.Lock()
        self._recent: dict[_Key, tuple[str, float]] = {}
        self._uncounted: Counter[str] = Counter()  # A flood of repeats is stored in a few writes.
        self._newest: dict[str, Evidence] = {}  # of the repeats that are uncounted

    def report(
        self,
        signal: str,
        text: str,
        agent: str | None = None,
        *,
        about: str = "",
        merge_for: float = _MERGE_SECONDS,
        link: str = ALERTS_PAGE,
        call: str | None = None,
    ) -> None:
        """Raise an alert, or count a repeat of a recent one with the same signal, agent and `about`."""
        alert_id, is_new = self._merge((signal, agent, about), merge_for)
        evidence = Evidence(seen=text, link=link)
        if call:
            evidence["call"] = call
        if is_new:
            return self.announce(alert_record(alert_id, signal, text, agent), evidence)

        def report_anew(times: int) -> None:
            with self._lock:
                self._recent = {key: told for key, told in self._recent.items() if told[0] != alert_id}
            for _ in range(times):
                self.report(signal, text, agent, about=about, merge_for=merge_for, link=link, call=call)

        self.repeat(alert_id, evidence, report_anew)

    def report_once(self, signal: str, text: str, agent: str | None, *, about: str) -> None:
        """Raise an alert unless any run or replica has stored one with the same signal and `about`."""
        alert_id = f"al_{hashlib.sha256(ascii((signal, about)).encode()).hexdigest()[:16]}"

        def announce_if_new() -> None:
            from gateway.state.alerts import table

            with suppress(Exception):  # Without the table, telling twice is better than not telling.
                if table.exists(self._database(), alert_id):
                    return
            self.announce(alert_record(alert_id, signal, text, agent), Evidence(seen=text, link=ALERTS_PAGE))

        self._worker.post(announce_if_new)

    def announce(self, alert: AlertRecord, evidence: Evidence) -> None:
        """Raise a new alert. The watchdog calls this itself, since its incidents decide what is a repeat."""
        alert["text"] = self._redactor.text(alert["text"])
        logger.warning("%s", alert["text"])
        link = evidence.get("link", ALERTS_PAGE)
        self._outbox.post(alert["signal"].replace("_", " "), alert["text"], link, alert["alert"])
        self._log.post(alert)
        self._worker.post(partial(self._store, alert, evidence))

    def repeat(self, alert_id: str, evidence: Evidence, if_acknowledged: Callable[[int], object]) -> None:
        """Count one more. Repeats of an acknowledged alert are news, and their number is passed back."""
        with self._lock:
            is_queued = alert_id in self._uncounted
            if is_queued or self._worker.post(partial(self._count, alert_id, if_acknowledged)):
                self._uncounted[alert_id] += 1
                self._newest[alert_id] = self._newest.get(alert_id, evidence) | evidence

    def end(self, alert_id: str) -> None:
        """Note that the alert's incident is over."""
        self._worker.post(partial(self._end, alert_id))

    def flush(self) -> None:
        """Wait until the table has been given all that was raised so far."""
        reached = threading.Event()
        if self._worker.post(reached.set):
            reached.wait(_FLUSH_SECONDS)

    def close(self) -> None:
        self._worker.close()

    def _merge(self, key: _Key, seconds: float) -> tuple[str, bool]:
        with self._lock:
            moment = time.monotonic()
            self._recent = {seen: told for seen, told in self._recent.items() if told[1] > moment}
            is_new = key not in self._recent
            return self._recent.setdefault(key, (new_alert_id(), moment + seconds))[0], is_new

    def _redacted(self, evidence: Evidence) -> Record:
        texts = {
            "seen": evidence["seen"],
            "quote": evidence.get("quote"),
            "invented": evidence.get("invented"),
        }
        return {**evidence} | {key: encodable(self._redactor.text(it)) for key, it in texts.items() if it}

    def _store(self, alert: AlertRecord, evidence: Evidence) -> None:
        from gateway.state.alerts import table

        try:
            row = table.raised(alert["alert"], alert["signal"], alert["text"], alert.get("agent"))
            row.evidence = self._redacted(evidence)
            table.add(self._database(), row)
        except Exception as error:  # Failing storage may be the very thing that is being reported.
            logger.warning("An alert could not be stored: %s", error)

    def _end(self, alert_id: str) -> None:
        from gateway.state.alerts import table

        with suppress(Exception):  # Cards then show the incident until its quiet time has passed.
            table.end_incident(self._database(), alert_id)

    def _count(self, alert_id: str, if_acknowledged: Callable[[int], object]) -> None:
        from gateway.state.alerts import table

        with self._lock:
            times, evidence = self._uncounted.pop(alert_id), self._newest.pop(alert_id)
        try:
            is_open = table.count_again(self._database(), alert_id, times, self._redacted(evidence))
        except Exception:  # A warning for each lost count would flood the console.
            return
        if not is_open:
            if_acknowledged(times)
