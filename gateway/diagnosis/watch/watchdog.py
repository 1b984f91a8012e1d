"""The live watchdog: one round after another over the log, the gateway's health and what is owed.

- One watchdog works on a home at a time, and it keeps its place and its open incidents across restarts.
- Nothing that it needs in order to page is the gateway's: not its process, its database or a sound log.
- No record, however odd, stops it.
"""

import logging
import sqlite3
import time
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import TypeAdapter

from gateway.base.background import Periodic
from gateway.base.files import write_whole
from gateway.base.home import Home
from gateway.diagnosis.provenance.history import BadPhrase, History
from gateway.diagnosis.watch import health
from gateway.diagnosis.watch.detectors import Seen
from gateway.diagnosis.watch.incidents import Incident, Incidents
from gateway.diagnosis.watch.pager import Owed, Pager
from gateway.diagnosis.watch.responder import Responder
from gateway.diagnosis.watch.rules import Rules, Signal
from gateway.diagnosis.watch.watcher import Sighting, Watcher
from gateway.diagnosis.watch.window import At
from gateway.log import Record
from gateway.log.follow import FileSource, Follower, Place, Source
from gateway.state.settings import Settings
from gateway.state.watchdog_orders import HomeOrders, Orders

logger = logging.getLogger(__name__)

_SAVE_SECONDS = 5.0
_LOOK_SECONDS = 5.0  # the least time between two looks at the gateway, or at the whole log
_AUDIT_SHARE = 100  # verifying the whole log takes about a hundredth of a core
_QUICK_AUDIT = 1.0  # seconds; a log this small is verified at every start


@dataclass
class Saved:
    places: dict[str, Place] = field(default_factory=dict)
    incidents: list[Incident] = field(default_factory=list)
    owed: list[Owed] = field(default_factory=list)
    clock: float = 0
    audit_due: float = 0
    down: set[str] = field(default_factory=set)  # the replicas whose stop has been told


SAVED = TypeAdapter(Saved)


class Watchdog:
    def __init__(self, home: Home, settings: Settings, rules: Rules) -> None:
        self.records = 0
        self._home = home
        self._rules = rules
        self._file = home.watch / "state.json"
        saved = self._load()
        self._written, self._save_due = b"", 0.0
        self.pager = Pager(home, settings, saved.owed)
        self._audit = Periodic(self._log_fault)
        self._probe = Periodic(lambda: health.gateway_fault(home))
        self._heartbeat = Periodic(lambda: health.beat(str(rules.heartbeat.url)))
        self._silent_since: float | None = None
        self._trouble: str | None = None
        self._begin(saved)

    @property
    def stands_by(self) -> bool:
        return False

    @property
    def is_unsure(self) -> bool:
        """The gateway has not answered, but not yet for long enough to say so."""
        return self._silent_since is not None and (None, Signal.GATEWAY_DOWN) not in self.incidents.open

    def round(self, *, wait: bool = False) -> None:
        """With `wait`, the checks that are due are finished too."""
        raised = len(self.responder.raised)
        self._read()
        self._verify(wait)
        self._ask_gateway(wait)
        self._store(now=len(self.responder.raised) > raised)
        self.pager.deliver(wait=wait)
        self._beat(wait)

    def gateway_died(self) -> None:
        self._fault(Signal.GATEWAY_DOWN, "The gateway's process ended without being shut down")
        self._store(now=True)

    def close(self) -> None:
        self._store(now=True)
        self.pager.close()

    def _begin(self, saved: Saved) -> None:
        incidents = Incidents(self._rules, saved.incidents)
        self.responder = Responder(self._orders(), self._rules, incidents, self.pager)
        self.incidents, self.down = incidents, saved.down
        self.follower = Follower(saved.places)
        self._watcher = Watcher(self._rules, self._recall)
        self._audit.due = saved.audit_due
        self._warm_up(saved.clock)

    def _source(self) -> Source:
        return FileSource(self._home.log)

    def _orders(self) -> Orders:
        return HomeOrders(self._home)

    def _log_fault(self) -> str | None:
        return health.log_fault(self._home)

    def _beat(self, wait: bool) -> None:
        if self._rules.heartbeat.url and self._heartbeat.poll(wait=wait):
            self._heartbeat.due = time.time() + self._rules.heartbeat.every

    def _warm_up(self, clock: float) -> None:
        """Fills the windows again. What these records show has been told already."""
        if self.follower.places:
            self._watcher.begin_midway()
        sightings = (each for record in self.follower.recent(self._source()) for each in self._feed(record))
        last_turns = {(each.agent, each.signal): each.turn for each in sightings}
        for key, incident in self.incidents.open.items():
            incident.last_turn = last_turns.get(key, 0)  # turns are counted from where we began to read
        self._watcher.clock = clock

    def _read(self) -> None:
        try:
            for record in self.follower.news(self._source()):
                self.records += 1
                if record["kind"] == "kill" and record.get("event") == "resume":
                    self._resumed(record.get("agent"))
                for sighting in self._feed(record):
                    self.responder.respond(sighting)
        except OSError:
            self.follower.doubts_a_link = True
        if not self.follower.is_behind:
            for sighting in self._watcher.tick(time.time()):
                self.responder.respond(sighting)
            self.incidents.close_subsided(time.time(), self._watcher.turns_taken)

    def _feed(self, record: Record) -> list[Sighting]:
        try:
            return self._watcher.feed(record)
        except Exception as error:
            logger.error("Record %s of %s was passed over: %r", record["seq"], record["chain"], error)
            return []

    def _resumed(self, agent: str | None) -> None:
        """A relapse is a new incident, which pages and kills again."""
        self.incidents.close(lambda each: each.agent is not None and agent in (None, each.agent))

    def _verify(self, wait: bool) -> None:
        if lost := self.follower.lost:
            self._fault(Signal.LOG_DAMAGED, f"The log was changed: {lost}")
        is_known = (None, Signal.LOG_DAMAGED) in self.incidents.open
        if lost or (self.follower.doubts_a_link and not is_known):
            self._audit.due = 0
        self.follower.lost, self.follower.doubts_a_link = None, False
        if ended := self._audit.poll(wait=wait):
            pause = max(_LOOK_SECONDS, _AUDIT_SHARE * self._audit.took)
            self._audit.due = time.time() + min(pause, self._rules.signals.log_damaged.every)
            fault = ended.exception() or ended.result()
            self._fault(Signal.LOG_DAMAGED, f"The log fails verification: {fault}" if fault else None)

    def _ask_gateway(self, wait: bool) -> None:
        if ended := self._probe.poll(wait=wait):
            patience = self._rules.signals.gateway_down.after
            fault, now = ended.exception() or ended.result(), time.time()
            self._probe.due = now + min(_LOOK_SECONDS, patience / 3)
            self._silent_since = (self._silent_since or now) if fault else None
            if self._silent_since is None:
                self._fault(Signal.GATEWAY_DOWN, None)
            elif now - self._silent_since >= patience:
                self._fault(Signal.GATEWAY_DOWN, f"The gateway has stopped: {fault}", self._silent_since)

    def _fault(self, signal: Signal, what: str | None, since: float | None = None) -> None:
        """None says that the fault is mended."""
        if what is None:
            self.incidents.close(lambda each: each.signal is signal)
        else:
            seen = Seen(what, since=At(since or time.time(), {}))
            last_input = self._watcher.last_input
            self.responder.respond(Sighting(signal, None, At(time.time(), {}), seen, last_input))

    @cached_property
    def _history(self) -> History:
        return History(self._home)

    def _recall(self, agent: str, phrase: str) -> bool:
        try:
            return bool(self._history.check(phrase, agent)["finding"] == "found")
        except (BadPhrase, OSError, sqlite3.Error):
            return False

    def _load(self) -> Saved:
        try:
            return SAVED.validate_json(self._file.read_bytes())
        except FileNotFoundError:
            return Saved()
        except (OSError, ValueError):
            logger.warning("%s cannot be read, so the log is read again from its start.", self._file)
            return Saved()

    def _store(self, *, now: bool) -> None:
        """A full disk costs us our place, and no alert."""
        try:
            self._settle()
            if now or time.monotonic() >= self._save_due:
                self._save_due = time.monotonic() + _SAVE_SECONDS
                self._save(now)
        except OSError as error:
            if self._trouble != error.strerror:
                logger.warning("The watchdog cannot write to %s: %s", self._home.watch, error.strerror)
            self._trouble = error.strerror

    def _settle(self) -> None:
        self.responder.settle()

    def _save(self, always: bool) -> None:
        audit_due = 0 if 0 < self._audit.took < _QUICK_AUDIT else self._audit.due
        standing = list(self.incidents.open.values())
        saved = Saved(self.follower.places, standing, list(self.pager.owed), 0, audit_due, self.down)
        # The clock always moves, and is no reason to write to an idle disk.
        if (content := SAVED.dump_json(saved)) != self._written or always:
            saved.clock = self._watcher.clock
            self._write(SAVED.dump_json(saved))
            self._written = content

    def _write(self, state: bytes) -> None:
        write_whole(self._file, state)
