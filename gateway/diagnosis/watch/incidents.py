"""An incident is one agent's sightings of one signal. It ends when they stop, never on the agent's word."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from gateway.base.units import timestamp
from gateway.diagnosis.watch.detectors import DETECTORS
from gateway.diagnosis.watch.detectors.base import Detector
from gateway.diagnosis.watch.rules import Rules, Signal
from gateway.diagnosis.watch.watcher import Sighting
from gateway.state.alerts.raising import new_alert_id


@dataclass
class Incident:
    id: str
    signal: Signal
    agent: str | None
    what: str
    quote: str | None
    place: dict[str, Any]  # This is where the record that raised it stands.
    since: float | None
    raised: float | None
    last_input: float | None
    last_seen: float | None = None
    last_turn: int = 0
    count: int = 0
    latest: dict[str, Any] = field(default_factory=dict)  # This is the `Evidence` of its last sighting.

    @property
    def detector(self) -> type[Detector]:
        return DETECTORS[self.signal]

    def as_json(self) -> dict[str, Any]:
        times = {"since": self.since, "last_seen": self.last_seen, "last_input": self.last_input}
        return {
            "tier": self.detector.tier,
            "signal": self.signal,
            **({"agent": self.agent} if self.agent else {}),
            **self.place,
            "count": self.count,
            "seen": self.what,
            "quote": self.quote,
            **{name: as_timestamp(time) for name, time in times.items()},
        }


class Incidents:
    def __init__(self, rules: Rules, standing: Iterable[Incident] = ()) -> None:
        self._rules = rules
        self.open = {(each.agent, each.signal): each for each in standing}

    def add(self, sighting: Sighting) -> Incident:
        """Return the sighting's incident, whose count is 1 if it is new."""
        key, at, seen = (sighting.agent, sighting.signal), sighting.at, sighting.seen
        incident = self.open.get(key)
        if incident is None or self._has_subsided(incident, at.time, sighting.turn):
            since = (seen.since or at).time
            facts = (seen.what, seen.quote, at.place, since, at.time, sighting.last_input)
            incident = self.open[key] = Incident(new_alert_id(), sighting.signal, sighting.agent, *facts)
        incident.count += 1
        incident.last_seen, incident.last_turn = at.time, sighting.turn
        incident.latest = {
            "seen": seen.what,
            "quote": seen.newest or seen.quote,
            "time": as_timestamp(at.time),
            "at": at.place,
            "last_input": as_timestamp(sighting.last_input),
        }
        return incident

    def raised_by(self, sightings: Iterable[Sighting]) -> list[Incident]:
        """Add all the sightings, and return the incidents that are new."""
        return [incident for each in sightings if (incident := self.add(each)).count == 1]

    def close_subsided(self, now: float, turns_taken: Callable[[str | None], int]) -> None:
        self.close(lambda each: self._has_subsided(each, now, turns_taken(each.agent)))

    def close_for_resume(self, agent: str | None) -> None:
        """After a resume, a relapse is a new incident, which pages and kills again."""
        self.close(lambda each: each.agent is not None and agent in (None, each.agent))

    def close(self, is_over: Callable[[Incident], bool]) -> None:
        self.open = {key: each for key, each in self.open.items() if not is_over(each)}

    def _has_subsided(self, incident: Incident, now: float | None, turn: int) -> bool:
        if incident.detector.lasts_until_mended:
            return False
        if incident.detector.tier == 1 and turn - incident.last_turn >= self._rules.nudge.subsides_after:
            return True
        return bool(now and incident.last_seen and now - incident.last_seen > self._rules.incident.quiet_for)


def as_timestamp(time: float | None) -> str | None:
    return None if time is None else timestamp(datetime.fromtimestamp(time, UTC))


def as_duration(seconds: float) -> str:
    minutes = int(seconds) // 60
    if minutes < 1:
        return f"{max(0, int(seconds))} s"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
