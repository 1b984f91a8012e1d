"""Telling the operator without the gateway.

The console, the notifier, the log and the alerts table do not depend on each other. The last two are opened
only when there is something to say, which keeps the watchdog's start light.
"""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from gateway.base.background import Periodic
from gateway.base.home import Home
from gateway.diagnosis.watch.incidents import Incident
from gateway.log import Entry, Log, Redactor
from gateway.state.alerts.notifier import Notifier, page_url_of
from gateway.state.home.replica import chain_of
from gateway.state.settings import Settings

if TYPE_CHECKING:
    from gateway.state.database import Database

logger = logging.getLogger(__name__)

_RETRY_AFTER = (2, 8, 30, 120, 600, 1800)  # seconds; few, because a service that works hears every attempt


@dataclass
class Owed:
    """A notification that has not been delivered yet."""

    title: str
    text: str
    attempts: int = 0
    due: float = 0


class Pager:
    def __init__(self, home: Home, settings: Settings, owed: list[Owed]) -> None:
        self.owed = owed
        self.recurred: set[str] = set()  # alerts that were repeated after the operator acknowledged them
        self._home = home
        self._chain = chain_of(home, "watchdog")
        self._redactor = Redactor(settings.secrets)
        self._notifier = Notifier(settings.notify, self._redactor)
        self._listen = settings.listen
        self._notifies = bool(settings.notify)
        self._sending = Periodic(self._send)
        self._tables, self._records = ThreadPoolExecutor(1, "alerts"), ThreadPoolExecutor(1, "records")
        self._log: Log | None = None

    def page(self, incident: Incident, text: str) -> None:
        text = self._redactor.text(text)
        logger.warning("%s", text)
        if self._notifies:
            self.owed.append(Owed(incident.signal.replace("_", " "), text))
        self.record(incident.id, incident, text)
        self._try(self._tables, lambda: self._add(incident, text))

    def record(self, name: str, incident: Incident, text: str) -> None:
        facts = {"alert": name, "tier": incident.signal.tier, "signal": incident.signal, "at": incident.place}
        named = {"agent": incident.agent} if incident.agent else {}
        entry = {"kind": "alert", **named, "origin": "gateway", **facts, "text": text}
        self._try(self._records, lambda: self._write(entry))

    def count(self, alert: str, times: int) -> None:
        def add_up() -> None:
            from gateway.state.alerts import table

            if not table.count_again(self._database, alert, times):
                self.recurred.add(alert)

        self._try(self._tables, add_up)

    def deliver(self, *, wait: bool = False) -> None:
        if self.owed and self._sending.poll(wait=wait) and wait:
            self._sending.poll(wait=True)  # the first may have begun before the latest page

    def close(self) -> None:
        self._tables.shutdown()
        self._records.shutdown()
        if self._log:
            self._log.close()
        self._notifier.close()

    def _send(self) -> None:
        self._notifier.page_url = page_url_of(self._home, self._listen)  # a restart may have moved it
        for each in [each for each in self.owed if each.due <= time.time()]:
            if self._notifier.send(each.title, each.text, "/alerts") or each.attempts == len(_RETRY_AFTER):
                self.owed.remove(each)
            else:
                each.due, each.attempts = time.time() + _RETRY_AFTER[each.attempts], each.attempts + 1

    def _try(self, lane: ThreadPoolExecutor, store: Callable[[], None]) -> None:
        def attempt() -> None:
            try:
                store()
            except Exception as error:  # failing storage may be the very thing that is being reported
                logger.warning("An alert could not be stored: %s", error)

        lane.submit(attempt)

    def _write(self, entry: Entry) -> None:
        if self._log is None and not self._home.log.is_dir():
            raise FileNotFoundError("the log's folder is gone, and is not made anew")
        self._log = self._log or Log(self._home.log, self._chain, self._home.log_key, self._redactor)
        self._log.post(entry)

    def _add(self, incident: Incident, text: str) -> None:
        from gateway.state.alerts import table

        table.add(self._database, table.raised(incident.id, incident.signal.value, text, incident.agent))

    @cached_property
    def _database(self) -> "Database":
        from gateway.state.database import open_database

        return open_database(self._home)
