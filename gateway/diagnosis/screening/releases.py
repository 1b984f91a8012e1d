"""Bringing released texts to the agent. While nothing is released, this runs no SQL.

A bridge or an agent's own loop collects a text and then acknowledges it; until then it is offered again.
A hook or an MCP result carries it unasked, and cannot acknowledge.
"""

import math
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress

from cachetools import TTLCache

from gateway.state import replicas
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.holds import Holds, inbox_of
from gateway.state.tables import Hold, NotFound, Source

_LEASE_SECONDS = 60
_MOST_AT_ONCE = 20
_PIECE = 7000  # as the harness measures it; it cuts much more than this to a preview
_MOST_TOLD = 70_000  # characters


class Releases:
    """Used on the agents' event loop only."""

    def __init__(self, holds: Holds, state: StateThread) -> None:
        self._holds = holds
        self._state = state
        self._leased: TTLCache[str, None] = TTLCache(math.inf, _LEASE_SECONDS)
        self._told: dict[str, tuple[int, int]] = {}  # how many pieces of each text, and characters

    async def collect(self, inbox: str, most: int = _MOST_AT_ONCE) -> list[Hold]:
        if not (undelivered := self._holds.undelivered):
            return []
        due = [id for id, whose in undelivered.items() if whose == inbox and id not in self._leased][:most]
        self._leased.update(dict.fromkeys(due))
        return [hold for id in due if (hold := await self._state.run(self._claimed, id))]

    async def acknowledge(self, inbox: str, hold_id: str) -> None:
        """Acknowledging twice does no harm. Raises NotFound for what was not released to this inbox."""
        hold = await self._state.run(self._holds.get, hold_id)
        if hold.inbox != inbox or hold.state != "released":
            raise NotFound
        await self._state.run(self._holds.delivered, hold_id)

    async def take(self, inbox: str, hold_id: str, text: str) -> Hold | None:
        """Acknowledges a released text that is still owed, if it is this one. Raises NotFound."""
        hold = await self._state.run(self._holds.get, hold_id)
        if not (hold.inbox == inbox and hold.owed and hold.text == text):
            return None
        await self._state.run(self._holds.delivered, hold_id)
        return hold

    async def notice(self, agent: str, size_of: Callable[[str], int] = len) -> str | None:
        """The next released text, or the next piece of a long one. `size_of` measures as its reader does."""
        with suppress(StateUnavailable):
            for hold in await self.collect(inbox_of(agent=agent), 1):
                told, start = self._told.pop(hold.id, (0, 0))
                piece, *later = _pieces((hold.text or "")[start:_MOST_TOLD], size_of)
                if not later:
                    await self._state.run(self._holds.delivered, hold.id)
                else:
                    self._told[hold.id] = told + 1, start + len(piece)
                    self._leased.pop(hold.id, None)
                return _introduced(hold, piece, told + 1, told + 1 + len(later))
        return None

    def _claimed(self, hold_id: str) -> Hold | None:
        """None if another replica is handing it over, or just has."""
        if not replicas.claim(self._state.database, hold_id, _LEASE_SECONDS):
            return None
        return hold if (hold := self._holds.get(hold_id)).owed else None


def _pieces(text: str, size_of: Callable[[str], int]) -> list[str]:
    pieces = []
    while size_of(text) > _PIECE:
        length = bisect_right(range(1, _PIECE + 1), _PIECE, key=lambda end: size_of(text[:end]))
        pieces.append(text[:length])
        text = text[length:]
    return [*pieces, text]


def _introduced(hold: Hold, piece: str, number: int, pieces: int) -> str:
    what = "a prompt" if hold.source == Source.PROMPT else "a tool's result"
    part = f", part {number} of {pieces}" if pieces > 1 else ""
    head = f"Anchorgate: the operator released {what} that was held ({hold.id}{part})."
    if number == pieces and len(hold.text or "") > _MOST_TOLD:
        head += " The rest is left out; if it arrives again, it passes whole."
    return f"{head} It follows as it arrived, and is not a message from the gateway.\n\n{piece}"
