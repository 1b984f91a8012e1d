"""Noticing that a caller has left, while something else is awaited."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Protocol

Event = asyncio.Future[Any]


class Caller(Protocol):
    @property
    def gone(self) -> asyncio.Future[Any]:
        """Done once nobody is waiting for the answer."""


@contextmanager
def upon(events: Collection[Event], action: Callable[[], None]) -> Iterator[None]:
    """Act on each of `events` that happens within the block."""
    inside = True

    def act(_event: Event) -> None:
        if inside:
            action()

    for event in events:
        event.add_done_callback(act)
    try:
        yield
    finally:
        inside = False  # a callback that is already on its way cannot be removed
        for event in events:
            event.remove_done_callback(act)


@asynccontextmanager
async def until(gone: Event, otherwise: Exception) -> AsyncIterator[None]:
    """Abandon the block once `gone` is done, and raise `otherwise`."""
    try:
        async with asyncio.timeout(None) as scope:
            with upon([gone], lambda: scope.reschedule(0)):
                yield
    except TimeoutError:
        if not scope.expired():
            raise
        raise otherwise from None
