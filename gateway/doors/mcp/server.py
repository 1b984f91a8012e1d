"""One upstream as the door uses it: its link, within the bounds of time and size."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from gateway.doors.mcp.access import Access
from gateway.doors.mcp.questions import Questions
from gateway.doors.mcp.sessions import Sessions
from gateway.doors.mcp.tasks import Tasks
from gateway.mcp import wire
from gateway.mcp.link import Link, Reply, Session, unreachable
from gateway.mcp.message import Message
from gateway.mcp.wire import Json
from gateway.refusal import Code, Refusal
from gateway.web.leaving import Event, upon

PassOn = Callable[[Json], Awaitable[None]]

_MOST_EVENTS = 100_000  # before one answer


@dataclass(frozen=True)
class Server:
    name: str
    link: Link
    sessions: Sessions
    passed: frozenset[str]  # the agent's headers that it gets
    silence: float
    longest_call: float
    limit: int
    roots: Sequence[str] | None  # what it is told in place of a client's, or None if it gets those
    access: Access
    tasks: Tasks
    questions: Questions = field(default_factory=Questions)

    async def ready(self, session: Session, request: Message, pass_on: PassOn) -> None:
        """Whatever fails here, the request itself was not sent."""
        if self.link.is_ready(session):
            return

        async def hear(message: Json | None) -> None:
            if message is not None:
                await pass_on(message)

        known_as = session.upstream_id
        try:
            async with asyncio.timeout(2 * self.silence):  # to find the server lost, and to start again
                await self.link.ready(session, request, hear)
        except (TimeoutError, Refusal) as error:
            if isinstance(error, Refusal) and error.code is not Code.OUTCOME_UNKNOWN:
                raise
            raise unreachable("it is busy, or did not open a session") from None
        if session.upstream_id != known_as:
            await self.sessions.save(session)

    async def ask(
        self, session: Session, request: Message, pass_on: PassOn, gone: Event, given_up: Event
    ) -> Reply:
        """`gone` is done once the client has left, and `given_up` once the answer is no longer wanted."""
        clock = asyncio.get_running_loop().time
        endless = request.method == "subscriptions/listen"
        latest, events, size = clock() + self.longest_call, 0, 0
        # A person may take long over a server's question, and `tasks/result` waits by design.
        excused = request.method == "tasks/result"

        def deadline() -> float | None:
            if given_up.done():
                return 0
            if endless and events:
                return None
            return latest if excused and not gone.done() else min(latest, clock() + self.silence)

        def wind() -> None:
            if not scope.expired():
                scope.reschedule(deadline())

        async def hear(message: Json | None) -> None:
            nonlocal events, size, excused
            if message is None:
                return wind()
            events, size = events + 1, size + len(wire.encode(message))
            if not endless and (events > _MOST_EVENTS or size > self.limit):
                raise Refusal.outcome_unknown("the server sent events without end")
            excused = "id" in message or request.method == "tasks/result"
            wind()
            await pass_on(message)

        try:
            async with asyncio.timeout_at(deadline()) as scope:
                with upon((gone, given_up), wind):
                    return await self.link.ask(session, request, hear)
        except TimeoutError:
            if given_up.done():
                raise Refusal.outcome_unknown("the client cancelled it") from None
            if scope.when() == latest:
                raise Refusal.outcome_unknown(f"it took over {self.longest_call:g} seconds") from None
            raise self._silent() from None

    @asynccontextmanager
    async def in_time(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self.silence):
                yield
        except TimeoutError:
            raise self._silent() from None

    def _silent(self) -> Refusal:
        return Refusal.outcome_unknown(f"the server was silent for {self.silence:g} seconds")
