"""Keeps other calls from editing an upstream between the last look at its content and the call that sends it.

Without this an agent could rewrite a draft again and again, and hope that the look and the sending fall on
different versions. Reads never wait, and an edit waits only while such a call is under way.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gateway.pipeline.content.fetched import NotFetched

_PATIENCE = 10.0  # seconds, for the edits that are under way already


class Edits:
    """A readers-writer lock for each upstream, in which the edits share. Used on the agents' loop only."""

    def __init__(self) -> None:
        self._turnstiles: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._under_way: Counter[str] = Counter()
        self._ended: dict[str, asyncio.Event] = {}

    @asynccontextmanager
    async def editing(self, upstream: str) -> AsyncIterator[None]:
        async with self._turnstiles[upstream]:
            self._under_way[upstream] += 1
        try:
            yield
        finally:
            self._under_way[upstream] -= 1
            if not self._under_way[upstream] and upstream in self._ended:
                self._ended.pop(upstream).set()

    @asynccontextmanager
    async def held_off(self, upstream: str) -> AsyncIterator[None]:
        async with self._turnstiles[upstream]:
            if self._under_way[upstream]:
                try:
                    await asyncio.wait_for(
                        self._ended.setdefault(upstream, asyncio.Event()).wait(), _PATIENCE
                    )
                except TimeoutError:
                    raise NotFetched("another call that may change it is still under way") from None
            yield
