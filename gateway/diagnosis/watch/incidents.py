"""One incident for many sightings. It ends when its signal has subsided, never on the agent's word."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from gateway.base.units import timestamp
from gateway.diagnosis.watch.rules import Rules, Signal
from gateway.diagnosis.watch.watcher import Sighting

_UNTIL_MENDED = (Signal.LOG_DAMAGED, Signal.GATEWAY_DOWN)


@dataclass
class Incident:
    id: str
    signal: Signal
    agent: str | None
    what: str
    quote: str | None
    place: dict[str, Any]  # of the record that raised it
    since: float | None
    raised: float | None
    last_input: float | None
    last_seen: float | None = None
    last_turn: int = 0
    count: int = 0

    def as_json(self) -> dict[str, Any]:
        times = {"since": self.since, "last_seen": self.last_seen, "last_input": self.last_input}
        return {
            "tier": self.signal.tier,
            "signal": self.signal,
            **({"agent": self.agent} if self.agent else {}),
            **self.place,
            "count": self.count,
            "seen": self.what,
            "quote": self.quote,
            **{name: spelled(time) for name, time in times.items()},
        }


class Incidents:
    def __init__(self, rules: Rules, standing: Iterable[Incident] = ()) -> None:
        self._rules = rules
        self.open = {(each.agent, each.signal): each for each in standing}

    def add(self, sighting: Sighting) -> Incident:
        """Its incident, whose count is 1 if it is new."""
        key, at, seen = (sighting.agent, sighting.signal), sighting.at, sighting.seen
        incident = self.open.get(key)
        if incident is None or self._has_subsided(incident, at.time, sighting.turn):
            name = f"al_{secrets.token_hex(8)}"
            since = (seen.since or at).time
            facts = (seen.what, seen.quote, at.place, since, at.time, sighting.last_input)
            incident = self.open[key] = Incident(name, sighting.signal, sighting.agent, *facts)
        incident.count += 1
        incident.last_seen, incident.last_turn = at.time, sighting.turn
        return incident

    def raised_by(self, sightings: Iterable[Sighting]) -> list[Incident]:
        """Adds them all, and returns the incidents that are new."""
        return [incident for each in sightings if (incident := self.add(each)).count == 1]

    def close_subsided(self, now: float, turns_taken: Callable[[str | None], int]) -> None:
        self.close(lambda each: self._has_subsided(each, now, turns_taken(each.agent)))

    def close(self, is_over: Callable[[Incident], bool]) -> None:
        self.open = {key: each for key, each in self.open.items() if not is_over(each)}

    def _has_subsided(self, incident: Incident, now: float | None, turn: int) -> bool:
        if incident.signal in _UNTIL_MENDED:
            return False
        if incident.signal.tier == 1 and turn - incident.last_turn >= self._rules.nudge.subsides_after:
            return True
        return bool(now and incident.last_seen and now - incident.last_seen > self._rules.incident.quiet_for)


def spelled(time: float | None) -> str | None:
    return None if time is None else timestamp(datetime.fromtimestamp(time, UTC))
