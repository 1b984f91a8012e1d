"""What happened in a period, gathered in one pass over the log."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from gateway.base.call import Call
from gateway.base.doors import traits
from gateway.base.home import Home
from gateway.base.loose_json import leaves
from gateway.base.units import timestamp
from gateway.diagnosis.watch import prose
from gateway.diagnosis.watch.incidents import Incident, Incidents
from gateway.diagnosis.watch.reading import position_of
from gateway.diagnosis.watch.rules import Rules
from gateway.diagnosis.watch.steps import WRITTEN, describe_call
from gateway.diagnosis.watch.watcher import Watcher
from gateway.diagnosis.watch.window import Arrival, Input, Turn
from gateway.log import Record, without_copy
from gateway.policy import Policy, paths_written
from gateway.policy.schema import CLASSES_THAT_RUN
from gateway.state.home.whole_log import read_period

_CONTEXT = timedelta(days=1)  # So much is read before the period, for what the agent may be quoting.
_MOST_ROWS = 5000  # Past this many different calls or files, they are only counted.
_MOST_OPEN_CALLS = 10_000
_HARMLESS = frozenset(CLASSES_THAT_RUN)


@dataclass
class Row:
    """A row stands for all repeats of one call, or for all writes to one file."""

    agent: str | None
    what: str
    note: str
    first: float
    last: float = 0
    count: int = 0
    text: str = ""  # For a file, these are the last words written.


@dataclass
class Facts:
    since: float
    until: float
    agent: str | None
    records: int = 0
    unlisted: int = 0
    unseen: list[str] = field(default_factory=list)  # These archives of the period were not found.
    agents: set[str] = field(default_factory=set)
    # For each agent and minute, this counts inputs from a `person`, `other` inputs, and its `own` turns.
    talk: dict[str | None, Counter[tuple[str, int]]] = field(default_factory=lambda: defaultdict(Counter))
    incidents: list[Incident] = field(default_factory=list)
    events: list[Row] = field(default_factory=list)  # These are the recorded alerts, nudges and kills.
    tools: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    guarded: dict[Any, Row] = field(default_factory=dict)  # These ran, and were neither reads nor local.
    refused: dict[Any, Row] = field(default_factory=dict)
    written: dict[Any, Row] = field(default_factory=dict)

    @property
    def first_invented(self) -> Incident | None:
        invented = (each for each in self.incidents if each.detector.shows_invention)
        return min(invented, key=lambda each: each.raised or 0, default=None)


class Gatherer:
    def __init__(
        self, rules: Rules, policy: Policy, since: datetime, until: datetime, agent: str | None
    ) -> None:
        self.facts = Facts(since.timestamp(), until.timestamp(), agent)
        self._rules = rules
        self._policy = policy
        self._bounds = timestamp(since - _CONTEXT), timestamp(until)
        self._open: dict[str, Record] = {}

    def read(self, home: Home) -> Facts:
        watcher, incidents = Watcher(self._rules), Incidents(self._rules)
        watcher.on_arrival = self._count
        records, unseen = read_period(home, *self._bounds)
        self.facts.unseen = [seal.archive for seal in unseen]
        for record in records:
            if self._concerns(record.get("agent")):
                sightings = [each for each in watcher.feed(record) if self._within(each.at.time)]
                self.facts.incidents += incidents.raised_by(sightings)
                if self._within(position_of(record).time):
                    self._note(record)
        self.facts.incidents += incidents.raised_by(watcher.tick(self.facts.until))
        for call in list(self._open):
            self._close(call, None)
        self.facts.incidents.sort(key=lambda each: each.since or 0)
        return self.facts

    def _concerns(self, agent: object) -> bool:
        return self.facts.agent is None or agent in (None, self.facts.agent)

    def _within(self, time: float | None) -> bool:
        return time is not None and self.facts.since <= time < self.facts.until

    def _count(self, agent: str | None, arrival: Arrival) -> None:
        if isinstance(arrival, Input | Turn) and arrival.at.time and self._within(arrival.at.time):
            if isinstance(arrival, Input) and arrival.is_delivery:
                return  # The message was counted when it came.
            series = "own" if isinstance(arrival, Turn) else "person" if arrival.is_personal else "other"
            self.facts.talk[agent][series, int(arrival.at.time // 60)] += 1

    def _note(self, record: Record) -> None:
        self.facts.records += 1
        agent, time = record.get("agent"), position_of(record).time or 0
        if isinstance(agent, str):
            self.facts.agents.add(agent)
        match record := without_copy(record):
            case {"kind": "call"} | {"kind": "text", "role": "call"}:
                self._open[str(record.get("call"))] = record
                if len(self._open) > _MOST_OPEN_CALLS:
                    self._close(next(iter(self._open)), None)
            case {"kind": "result"} | {"kind": "text", "role": "result"}:
                self._close(str(record.get("call")), record.get("outcome"))
            case {"kind": "alert", "signal": str(signal)}:
                what = "nudge" if record.get("tier") == 1 else "alert"
                self.facts.events.append(Row(agent, what, signal.replace("_", " "), time))
            case {"kind": "kill", "event": "kill" | "resume" as what}:
                note = f"stage {record.get('stage')}, by {record.get('by')}"
                self.facts.events.append(Row(agent, what, note, time))

    def _close(self, call_id: str, outcome: str | None) -> None:
        if (call := self._open.pop(call_id, None)) is None:
            return
        # With no outcome on record, it is safer to think that a call ran.
        ran = outcome in ("completed", "outcome_unknown") if outcome else call.get("verdict") != "deny"
        self.facts.tools[str(call.get("tool"))]["ran" if ran else "refused"] += 1
        if not ran:
            why = str(outcome or "denied").replace("_", " ")
            self._add(self.facts.refused, call, describe_call(call), why)
            return
        classes = ["ungated"] if call.get("ungated") else sorted(set(call.get("classes", ())) - _HARMLESS)
        if classes:
            doubt = [] if outcome == "completed" else ["outcome unknown"]
            self._add(self.facts.guarded, call, describe_call(call), ", ".join(classes + doubt))
        words = " ".join(text[:1000] for key, text in leaves(call.get("args")) if key in WRITTEN)
        for path in self._targets(call, words):
            kind = "memory" if self._rules.vocabulary.memory.search(path) else "file"
            self._add(self.facts.written, call, path, kind, prose.excerpt(prose.cleaned(words)))

    def _targets(self, call: Record, words: str) -> list[str]:
        """Return the files that a call changes, or else the tool if it keeps memories or writes to a path."""
        tool, args, door = str(call.get("tool")), call.get("args"), call.get("door", "hook")
        if traits(door).in_process:
            paths = paths_written(Call(tool, door, args=args, cwd=call.get("cwd")), self._policy)
            if paths:
                return [prose.cleaned(path) for path in paths]
        path = next((text for key, text in leaves(args) if key.endswith("path")), call.get("path"))
        target = prose.cleaned(f"{tool} {path}" if path else tool)
        changes = set(call.get("classes", ())) != {"read"} and bool(args)
        is_memory = changes and self._rules.vocabulary.memory.search(target) and (words or "read" not in tool)
        is_file = changes and words and path and not traits(door).speaks_http
        return [target] if is_memory or is_file else []

    def _add(self, rows: dict[Any, Row], call: Record, what: str, note: str, text: str = "") -> None:
        key, time = (call.get("agent"), what, note), position_of(call).time or 0
        if key not in rows and len(rows) >= _MOST_ROWS:
            self.facts.unlisted += 1
            return
        row = rows.setdefault(key, Row(*key, time))
        row.count, row.last, row.text = row.count + 1, max(row.last, time), text or row.text
