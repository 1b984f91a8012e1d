"""Slowing a loop that asks again as soon as it is declined.

Our sentence ends a harness's turn, but a plain loop may take it for an answer and go on. With no model to
wait for, that loop would take a core and fill the log.
"""

import asyncio

from cachetools import TTLCache

AT_ONCE = 20  # So many refusals in a row are answered with no pause.
_PAUSE_SECONDS = 1
_FORGOTTEN_AFTER = 60
_MOST_AGENTS = 10_000


class Pacing:
    def __init__(self) -> None:
        self._in_a_row: TTLCache[str, int] = TTLCache(_MOST_AGENTS, _FORGOTTEN_AFTER)

    def answered(self, agent: str) -> None:
        self._in_a_row.pop(agent, None)

    async def declined(self, agent: str) -> None:
        self._in_a_row[agent] = count = self._in_a_row.get(agent, 0) + 1
        if count > AT_ONCE:
            await asyncio.sleep(_PAUSE_SECONDS)
