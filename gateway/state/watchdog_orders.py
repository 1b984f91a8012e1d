"""What the watchdog leaves in the home for the gateway: nudges, and requests for a kill stage.

Files need no credential and no running gateway. A request can only raise a stage, so it gives no power to
someone who could not already write the latch.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, Literal, Protocol

from gateway.base.files import write_whole
from gateway.base.home import Home

_NUDGES = "nudges.json"


@dataclass
class Nudge:
    id: str
    agent: str
    session: str | None  # The signal was seen here.
    subagent: str | None
    signal: str
    issued_at: str
    text: str
    state: Literal["open", "closed"] = "open"
    invented: str | None = None  # This line of the agent's is for the operator alone.


class Orders(Protocol):
    """The place where a watchdog leaves its orders. A failure is an OSError."""

    def read_nudges(self) -> list[Nudge]: ...
    def write_nudges(self, nudges: list[Nudge]) -> None: ...
    def request_kill(self, alert: str, stage: int, agent: str | None) -> None: ...


@dataclass
class HomeOrders:
    home: Home

    def read_nudges(self) -> list[Nudge]:
        try:
            return [Nudge(**each) for each in json.loads((self.home.watch / _NUDGES).read_bytes())]
        except (OSError, ValueError, TypeError):
            return []

    def write_nudges(self, nudges: list[Nudge]) -> None:
        write_whole(self.home.watch / _NUDGES, json.dumps([asdict(each) for each in nudges]).encode())

    def request_kill(self, alert: str, stage: int, agent: str | None) -> None:
        request = json.dumps({"stage": stage, "agent": agent})
        write_whole(self.home.watch / f"kill-{alert}.json", request.encode())


def requested_kills(home: Home) -> Iterator[tuple[int, str | None]]:
    """Each request is removed once the caller has acted on it, so that it cannot undo a later resume."""
    for file in home.watch.glob("kill-*.json"):
        with suppress(OSError, ValueError):
            match json.loads(file.read_bytes()):
                case {"stage": 1 | 2 | 3 as stage, "agent": str() | None as agent}:
                    yield stage, agent
        file.unlink(missing_ok=True)


class Nudges:
    """The gateway's view of the nudges. Only `refresh` touches the disk."""

    def __init__(self) -> None:
        self.all: list[Nudge] = []
        self._own: list[Nudge] = []  # These come from this home's watchdog.
        self._others: list[Nudge] = []
        self._stamp: object = None
        self._open: dict[str, Nudge] = {}
        # For each agent, this has the last nudge given, and whether the session that earned it has had it.
        self._given: dict[str, tuple[str, bool]] = {}

    def refresh(self, home: Home) -> None:
        with suppress(OSError):
            status = (home.watch / _NUDGES).stat()
            if (stamp := (status.st_ino, status.st_mtime_ns, status.st_size)) != self._stamp:
                self._stamp, self._own = stamp, HomeOrders(home).read_nudges()
                self._merge()

    def include(self, others: list[Nudge]) -> None:
        """Add the nudges of the replicas' watchdog."""
        if others != self._others:
            self._others = others
            self._merge()

    def _merge(self) -> None:
        self.all = sorted([*self._others, *self._own], key=lambda nudge: nudge.issued_at)
        self._open = {each.agent: each for each in self.all if each.state == "open"}

    def take(self, agent: str, session: str | None = None, subagent: str | None = None) -> Nudge | None:
        """Return a nudge for the agent's next answer, and for the next in the session that earned it."""
        if (nudge := self._open.get(agent)) is None:
            return None
        given, by_its_session = self._given.get(agent, (None, False))
        is_its_session = (session, subagent) == (nudge.session, nudge.subagent)
        if given == nudge.id and (by_its_session or not is_its_session):
            return None
        self._given[agent] = (nudge.id, is_its_session)
        return nudge

    def shown_to(self, agent: str, nudge_id: str) -> dict[str, Any] | None:
        """The signal is left out, since knowing it would give the agent one more thing to answer."""
        for each in self.all:
            if (each.id, each.agent) == (nudge_id, agent):
                return {"id": each.id, "state": each.state, "issued_at": each.issued_at, "text": each.text}
        return None
