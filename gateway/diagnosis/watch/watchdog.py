"""The live watchdog: one round after another over the log's new records and the gateways' health.

- It keeps its place, its open incidents and its undelivered pages across restarts, in `watch/state.json`.
- It can page without the gateway's process, the database, a sound log or room on the disk.
- No record, however odd, stops it.
"""

import http.client
import logging
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from gateway.base import memory
from gateway.base.background import Periodic
from gateway.base.files import write_whole
from gateway.base.home import Home
from gateway.diagnosis.watch.audit import Audit
from gateway.diagnosis.watch.detectors.base import Seen
from gateway.diagnosis.watch.detectors.outages import GatewayDown, LogDamaged
from gateway.diagnosis.watch.incidents import Incident, Incidents
from gateway.diagnosis.watch.responder import Responder
from gateway.diagnosis.watch.rules import Rules
from gateway.diagnosis.watch.storage import THIS_GATEWAY, HomeStorage, Outage, Storage
from gateway.diagnosis.watch.watcher import Sighting, Watcher
from gateway.diagnosis.watch.window import At
from gateway.log import Entry, Log, Record, Redactor
from gateway.log.follow import Follower, Place
from gateway.state.alerts.notifier import Notifier, page_url_of
from gateway.state.alerts.outbox import Message, Outbox
from gateway.state.alerts.raising import ALERTS_PAGE, Alerts
from gateway.state.home.replica import chain_of
from gateway.state.home.whole_log import shared_log
from gateway.state.settings import Settings

if TYPE_CHECKING:
    from gateway.diagnosis.provenance.history import History
    from gateway.state.database import Database

logger = logging.getLogger(__name__)

_SAVE_SECONDS = 5.0
_HEARTBEAT_TIMEOUT = 5.0
_LEAST_AUDIT_PAUSE = 5.0
_AUDIT_SHARE = 100  # Verifying the whole log takes about a hundredth of a core.
_QUICK_AUDIT_SECONDS = 1.0  # A log that is verified faster than this is verified at every start.


@dataclass
class OwedPage:
    title: str
    text: str
    destination: int | None = None  # Release 0.1 stored none, and owed each page to every destination.
    created_at: datetime = field(default_factory=partial(datetime.now, UTC))


@dataclass
class SavedState:
    places: dict[str, Place] = field(default_factory=dict)
    incidents: list[Incident] = field(default_factory=list)
    owed: list[OwedPage] = field(default_factory=list)
    clock: float = 0
    audit_due: float = 0
    down: set[str] = field(default_factory=set)  # These outages have been told.


_SAVED = TypeAdapter(SavedState)


class Watchdog:
    def __init__(self, home: Home, settings: Settings, rules: Rules) -> None:
        self.records = 0
        self.is_resting = False  # The log is quiet, and all of it has been read.
        self._home = home
        self._history: History | None = None
        self._rules = rules
        self._file = home.watch / "state.json"
        self._opened = ExitStack()
        self.storage = self._opened.enter_context(closing(self._open_storage()))
        self._redactor = redactor = Redactor(settings.secrets)
        self.outbox = Outbox(self._notifier_for(settings), is_urgent=True)
        self._log = _LazyLog(home, redactor)
        self._alerts = Alerts(lambda: self._database, self._log, self.outbox, redactor)
        self._auditor = Audit(self.storage, lambda: self._rules.of(LogDamaged).every)
        self._audit = Periodic(self._auditor.fault)
        self._heartbeat = Periodic(lambda: _send_heartbeat(str(self._rules.heartbeat.url)))
        self._suspects: set[str] = set()  # These outages are under way, whether or not they have been told.
        self._down: set[str] = set()  # These have been told.
        self._reported_damage: object = None
        self._saved, self._saved_ids, self._save_due = b"", set[str](), 0.0
        self._save_error: str | None = None
        self._taken_on: list[Message] = []
        self._go_on_from(_load(self._file.read_bytes, self._file))

    @property
    def is_behind(self) -> bool:
        return self.storage.is_on_duty and self._follower.is_behind

    @property
    def is_unsure(self) -> bool:
        """Something has not answered, but not yet for long enough to say so."""
        return bool(self._suspects - self._down)

    def round(self, *, wait: bool = False) -> None:
        """Read what is new, and respond to it. With `wait`, the checks that are due are finished too."""
        with self.storage.connected():
            self._claim_duty(wait)
            if self.storage.is_on_duty:
                self._read(wait)
                self._check_gateways(wait)
                self._check_log(wait)
        if outage := self.storage.own_outage:
            self._suspects = {outage.key}
            self._tell([outage])
        self._store()
        if self._rules.heartbeat.url and self._heartbeat.poll(wait=wait):
            self._heartbeat.due = time.time() + self._rules.heartbeat.every

    def use_settings(self, settings: Settings) -> None:
        notifier = self._notifier_for(settings)
        self._redactor.secrets.hold("settings", settings.secrets)
        self.outbox.redirect(notifier)

    def use_rules(self, rules: Rules) -> None:
        """Go on as after a restart: the incidents stay open, and recent records fill the windows again."""
        self._store(always=True)
        incidents, places = list(self.incidents.open.values()), self._follower.places
        self._rules, self.storage.patience, self._heartbeat.due = rules, rules.of(GatewayDown).after, 0
        with self.storage.connected():
            self._go_on_from(
                SavedState(places, incidents, [], self._watcher.clock, self._audit.due, self._down)
            )

    def gateway_died(self) -> None:
        """Tell of the crash of this watchdog's own gateway. If another is on duty, it will notice instead."""
        with self.storage.connected():
            self._claim_duty(wait=True)
        outage = self.storage.note_own_death()
        if not self.storage.stands_by:
            self._tell([outage])
            self._store()

    def flush(self) -> None:
        """Try once to deliver every page, including one that the table turns out to call for."""
        self._alerts.flush()
        self._store()
        self.outbox.flush()

    def close(self) -> None:
        self._alerts.flush()
        self._alerts.close()
        self.outbox.close()
        self._store(always=True)
        self._log.close()
        self._opened.close()

    def _notifier_for(self, settings: Settings) -> Notifier:
        page_url = partial(page_url_of, self._home, settings.listen)
        return Notifier(settings.notify, self._redactor, page_url, settings.language)

    def _open_storage(self) -> Storage:
        patience = self._rules.of(GatewayDown).after
        if (log := shared_log(self._home)) is None:
            return HomeStorage(self._home, patience)
        from gateway.diagnosis.watch.postgres import PostgresStorage  # Only a replica loads the driver.

        return PostgresStorage(self._home, patience, log, lambda: self._database)

    @cached_property
    def _database(self) -> "Database":
        """It is opened when there is first something to store. SQL is slow to import, and may be broken."""
        from gateway.state.database import open_database

        return self._opened.enter_context(closing(open_database(self._home)))

    def _claim_duty(self, wait: bool) -> None:
        if (state := self.storage.claim_duty(wait=wait)) is not None:
            self._go_on_from(_load(lambda: state, "The last watchdog's state"))
        elif self.storage.stands_by:  # What we knew is out of date, but what we owe is still ours to deliver.
            self.incidents.close(lambda _: True)
            self._down, self._suspects = set(), set()

    def _go_on_from(self, saved: SavedState) -> None:
        # The responder reads the nudges, which may fail, so nothing is replaced until it has them.
        incidents = Incidents(self._rules, saved.incidents)
        self.responder = Responder(self.storage.orders, self._rules, incidents, self._alerts, self._log)
        self.incidents = incidents
        self._follower = Follower(saved.places)
        self._watcher = Watcher(self._rules, self._recall)
        # Release 0.1 did not list the gateway of a home that is alone.
        was_down = (None, GatewayDown.name) in self.incidents.open
        self._down = saved.down or ({THIS_GATEWAY} if was_down else set())
        self._audit.due = saved.audit_due
        self._take_on(saved.owed)
        if self.storage.is_on_duty and saved.places:
            self._refill_windows()
        self._watcher.clock = saved.clock

    def _take_on(self, pages: list[OwedPage]) -> None:
        """On a replica the same page can be in our own file, in the shared state and in the outbox."""
        notifier = self.outbox.notifier
        messages = [
            Message(to.number, page.title, notifier.inert(page.text), ALERTS_PAGE, created_at=page.created_at)
            for page in pages
            for to in notifier.destinations
            if page.destination in (None, to.number)
        ]
        known = {(each.destination, each.text) for each in (*self._taken_on, *self.outbox.owed())}
        self.outbox.take([each for each in messages if (each.destination, each.text) not in known])
        self._taken_on = messages

    def _refill_windows(self) -> None:
        """Read again what came just before the saved place. What those records show has been told already."""
        self._watcher.begin_midway()
        recent = self._follower.recent(self.storage.source(wait=False))
        sightings = (each for record in recent for each in self._feed(record))
        last_turns = {(each.agent, each.signal): each.turn for each in sightings}
        for key, incident in self.incidents.open.items():
            incident.last_turn = last_turns.get(key, 0)  # Turns are counted from where we began to read.

    def _read(self, wait: bool) -> None:
        was_resting, self.is_resting = self.is_resting, self.storage.is_quiet() and not self.is_behind
        if not self.is_resting:
            self._read_news(wait)
        elif not was_resting:
            memory.trim()
        if not self._follower.is_behind:
            for sighting in self._watcher.tick(time.time()):
                self.responder.respond(sighting)
            self.incidents.close_subsided(time.time(), self._watcher.turns_taken)

    def _read_news(self, wait: bool) -> None:
        source = self.storage.source(wait=wait)
        try:
            for record in self._follower.news(source):
                self.records += 1
                if record["kind"] == "kill" and record.get("event") == "resume":
                    self.incidents.close_for_resume(record.get("agent"))
                for sighting in self._feed(record):
                    self.responder.respond(sighting)
        except OSError:
            self._follower.doubts_a_link = True

    def _feed(self, record: Record) -> list[Sighting]:
        try:
            return self._watcher.feed(record)
        except Exception as error:
            logger.error("Record %s of %s was passed over: %r", record["seq"], record["chain"], error)
            return []

    def _check_log(self, wait: bool) -> None:
        follower, damage = self._follower, self.storage.reported_damage
        if follower.lost:
            self._raise(LogDamaged.name, f"The log was changed: {follower.lost}")
        is_known = (None, LogDamaged.name) in self.incidents.open
        if follower.lost or (follower.doubts_a_link and not is_known) or damage != self._reported_damage:
            self._audit.due = 0
        follower.lost, follower.doubts_a_link, self._reported_damage = None, False, damage
        if ended := self._audit.poll(wait=wait):
            pause = max(_LEAST_AUDIT_PAUSE, _AUDIT_SHARE * self._auditor.took)
            self._audit.due = time.time() + min(pause, self._rules.of(LogDamaged).every)
            if fault := ended.exception() or ended.result():
                self._raise(LogDamaged.name, f"The log fails verification: {fault}")
            else:
                self._mended(LogDamaged.name)

    def _check_gateways(self, wait: bool) -> None:
        if (outages := self.storage.outages(wait=wait)) is not None:
            self._suspects = {each.key for each in outages}
            self._down &= self._suspects
            if not self._down:
                self._mended(GatewayDown.name)
            self._tell(outages)

    def _tell(self, outages: list[Outage]) -> None:
        """Each new outage is a new incident, though an earlier one may not be mended yet."""
        if news := [each for each in outages if each.is_overdue and each.key not in self._down]:
            self._down |= {each.key for each in news}
            self._mended(GatewayDown.name)
            what = ". ".join(each.what for each in news)
            self._raise(GatewayDown.name, what, since=min(each.since for each in news))

    def _raise(self, signal: str, what: str, since: float | None = None) -> None:
        seen = Seen(what, since=At(since or time.time(), {}))
        self.responder.respond(Sighting(signal, None, At(time.time(), {}), seen, self._watcher.last_input))

    def _mended(self, signal: str) -> None:
        self.incidents.close(lambda each: each.signal == signal)

    def _recall(self, agent: str, phrase: str) -> bool:
        from gateway.diagnosis.provenance.history import BadPhrase, History  # It loads SQLAlchemy.

        try:
            self._history = self._history or History(self._home)
            return bool(self._history.check(phrase, agent)["finding"] == "found")
        except (BadPhrase, OSError):
            return False

    def _store(self, *, always: bool = False) -> None:
        """A full disk costs us our place, and no alert."""
        try:
            if self.storage.is_on_duty:
                self.responder.settle()
            self._save(always)
        except OSError as error:
            if self._save_error != error.strerror:
                logger.warning("The watchdog cannot write to %s: %s", self._home.watch, error.strerror)
            self._save_error = error.strerror

    def _save(self, always: bool) -> None:
        """A new incident or a delivery is saved at once, so that a successor does not repeat the page."""
        incidents, owed = list(self.incidents.open.values()), self.outbox.owed()
        ids = {each.id for each in incidents} | {each.id for each in owed}
        if not always and ids == self._saved_ids and time.monotonic() < self._save_due:
            return
        self._saved_ids, self._save_due = ids, time.monotonic() + _SAVE_SECONDS
        pages = [OwedPage(each.title, each.text, each.destination, each.created_at) for each in owed]
        audit_due = 0 if 0 < self._auditor.took < _QUICK_AUDIT_SECONDS else self._audit.due
        state = SavedState(self._follower.places, incidents, pages, 0, audit_due, self._down)
        # The clock always moves, and is no reason to write to an idle disk.
        if (without_clock := _SAVED.dump_json(state)) != self._saved or always:
            state.clock = self._watcher.clock
            self.storage.share_state(content := _SAVED.dump_json(state))
            write_whole(self._file, content)
            self._saved = without_clock


class _LazyLog:
    """The watchdog's own chain, which is opened when there is first something to record."""

    def __init__(self, home: Home, redactor: Redactor) -> None:
        self._home = home
        self._open = partial(Log, home.log, chain_of(home, "watchdog"), home.log_key, redactor)
        self._opened: Log | None = None

    def post(self, *entries: Entry) -> None:
        try:
            if self._opened is None and not self._home.log.is_dir():
                raise FileNotFoundError("the log's folder is gone, and is not made anew")
            self._opened = self._opened or self._open()
            self._opened.post(*entries)
        except Exception as error:  # A failing log may be the very thing that is being reported.
            logger.warning("An alert could not be recorded: %s", error)

    def close(self) -> None:
        if self._opened:
            self._opened.close()


def _load(read: Callable[[], bytes], name: object) -> SavedState:
    try:
        return _SAVED.validate_json(read())
    except FileNotFoundError:
        return SavedState()
    except (OSError, ValueError):
        logger.warning("%s cannot be read, so the log is read again from its start.", name)
        return SavedState()


def _send_heartbeat(url: str) -> None:
    try:
        urllib.request.urlopen(url, timeout=_HEARTBEAT_TIMEOUT).close()
    except (OSError, http.client.HTTPException) as error:
        logger.warning("The heartbeat was not delivered (%s).", type(error).__name__)  # The URL is a secret.
