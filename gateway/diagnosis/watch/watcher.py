"""Running the detectors over records. With no clock and no I/O, a replay sees what was seen live."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import get_args

from gateway.diagnosis.watch.detectors import DETECTORS
from gateway.diagnosis.watch.detectors.base import Seen
from gateway.diagnosis.watch.reading import Reader, position_of
from gateway.diagnosis.watch.rules import Rules
from gateway.diagnosis.watch.sessions import Conversation, overheard
from gateway.diagnosis.watch.sources import RecentTexts
from gateway.diagnosis.watch.window import Arrival, At, Input, Turn
from gateway.log import Record

_KINDS = frozenset({"call", "result", "text", "compaction", "approval", "alert"})
_TICK_SECONDS = 1.0  # What the passing of time shows is looked at no more often than this.


@dataclass(frozen=True)
class Sighting:
    signal: str
    agent: str | None
    at: At
    seen: Seen
    last_input: float | None = None  # A person last wrote to the agent at this time.
    turn: int = 0  # The agent had taken this many turns.
    conversation: Conversation = (None, None)


class Watcher:
    """A record that names no agent is an input for all of them, or belongs to a transcript's only one."""

    def __init__(self, rules: Rules, recall: Callable[[str, str], bool] | None = None) -> None:
        self.clock = 0.0  # The passing of time has been looked at up to here.
        self.last_input: float | None = None  # A person last wrote to any agent at this time.
        self.on_arrival: Callable[[str | None, Arrival], object] = lambda agent, arrival: None
        self._rules = rules
        self._recall = recall
        detectors = rules.signals.values()
        self._readers = {
            kind: [each for each in detectors if kind in each.reads] for kind in get_args(Arrival)
        }
        self._timed = [each for each in detectors if each.watches_the_clock]
        self._unnamed = Reader(rules, RecentTexts(0))
        self._agents: dict[str, Reader] = {}

    def begin_midway(self) -> None:
        """Earlier records will not be fed, so a quotation may have a source that no window holds."""
        self._unnamed.sources.messages.has_forgotten = True

    def turns_taken(self, agent: str | None) -> int:
        return self._reader(agent).sessions.agent.turns_taken

    def feed(self, record: Record) -> list[Sighting]:
        kind, agent = record.get("kind"), record.get("agent")
        if kind not in _KINDS:
            if kind == "kill" and record.get("event") == "resume":
                self._start_afresh(agent)
            return []
        at, agent = position_of(record), agent if isinstance(agent, str) else None
        sightings = self.tick(at.time) if at.time else []
        reader = self._reader(agent)
        window = reader.window_of(record)
        for arrival in reader.read(record, window, at):
            reader.sessions.add(window, arrival)
            self._share(agent, arrival)
            self.on_arrival(agent, arrival)
            if isinstance(arrival, Input) and arrival.is_personal:
                self.last_input = at.time
            for detector in self._readers[type(arrival)]:
                if seen := detector.see(window, arrival):
                    conversation = record.get("session"), record.get("subagent")
                    sightings += self._sighted(detector.name, agent, at, seen, conversation)
        return sightings

    def tick(self, now: float) -> list[Sighting]:
        """Return what the passing of time shows."""
        if now < self.clock + _TICK_SECONDS:
            return []
        since, self.clock = self.clock, now
        return [
            sighting
            for agent in (None, *self._agents)
            for window in self._reader(agent).sessions
            for detector in self._timed
            for at, seen in detector.see_time_pass(window, since, now)
            for sighting in self._sighted(detector.name, agent, at, seen)
        ]

    def _reader(self, agent: str | None) -> Reader:
        if agent is None:
            return self._unnamed
        if agent not in self._agents:
            recall = partial(self._recall, agent) if self._recall else None
            self._agents[agent] = reader = Reader(self._rules, self._unnamed.sources.messages, recall)
            for message in self._unnamed.sessions.unnamed.talk:
                if isinstance(message, Input):
                    _overhear(reader, message)
        return self._agents[agent]

    def _share(self, agent: str | None, arrival: Arrival) -> None:
        """An input for all agents is input for each, and any of them may be the one to answer it."""
        if agent is None and isinstance(arrival, Input):
            for reader in self._agents.values():
                _overhear(reader, arrival)
        elif agent is not None and isinstance(arrival, Turn):
            for window in self._unnamed.sessions:
                window.add(arrival)

    def _sighted(
        self, signal: str, agent: str | None, at: At, seen: Seen, conversation: Conversation = (None, None)
    ) -> Iterator[Sighting]:
        # A tag in an input for all agents concerns each of them.
        is_for_all = agent is None and DETECTORS[signal].tier == 1
        for name in self._agents if is_for_all and self._agents else [agent]:
            known = self._reader(name).sessions.agent
            last_input = known.last_person.at.time if known.last_person else None
            yield Sighting(signal, name, at, seen, last_input, known.turns_taken, conversation)

    def _start_afresh(self, agent: object) -> None:
        """The operator has looked and resumed, so what came before counts no more against the agent."""
        for name, reader in self._agents.items():
            if agent in (None, name):
                reader.sessions.start_afresh()


def _overhear(reader: Reader, message: Input) -> None:
    reader.sessions.agent.reports_text = True
    reader.sessions.add(reader.sessions.unnamed, overheard(message))
