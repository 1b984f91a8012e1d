"""The link to a stdio server: one process for each session, started when it is needed.

- There are never more than `max_processes`. The one that has been idle longest makes room.
- A process that has ended is replaced at its session's next request, and is told the handshake again.
- A process whose session would now be refused ends, once the calls that it was sent have finished.
- HTTP does not say that a client has died, so a process ends once nobody has asked or listened for a while.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from gateway.base.refusal import Refusal
from gateway.state.settings import Upstream
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import (
    OWN_HANDSHAKE,
    OnMessage,
    Reader,
    Reply,
    ReportFailure,
    Session,
    ignore,
    initialize,
    own_request,
    unreachable,
)
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.process import Child, Group, Mailbox

_TICK_SECONDS = 0.2
_SETTLED_SECONDS = 0.5  # a process that was used more recently is in the middle of something
_RECONNECT_SECONDS = 5  # a client whose stream broke, and that is not back by then, has died
_PING_SECONDS = 10
_ASKING_SECONDS = 1
_UNASKED_BYTES = 2**20


@dataclass(slots=True)
class _Seat:
    """What a session has, with or without a process."""

    unasked: Mailbox
    child: Child | None = None
    listeners: int = 0
    left_at: float | None = None  # when its last listener went


class StdioLink:
    def __init__(
        self, upstream: Upstream, reader: Reader, report: ReportFailure, stopped: Callable[[str], bool]
    ) -> None:
        """`report` reports to the operator, and `stopped` says whether an agent's processes must end."""
        assert upstream.mcp is not None
        self.identity = [upstream.mcp.command, upstream.mcp.cwd]
        self._server = upstream.mcp
        self._ping_seconds = min(_PING_SECONDS, upstream.timeout)
        self._reader = reader
        self._report = report
        self._stopped = stopped
        self._seats: WeakKeyDictionary[Session, _Seat] = WeakKeyDictionary()
        self._children: dict[Child, Session] = {}  # until each is buried
        self._queue = asyncio.Lock()
        self._watching: asyncio.Task[None] | None = None

    def is_ready(self, session: Session) -> bool:
        child = None if session.reconnecting.locked() else self._seat(session).child
        return child is not None and child.open and not child.doubted and not child.has_exited

    def epoch(self, session: Session) -> object:
        child = self._seat(session).child
        return child.epoch if child and child.open else object()

    async def ready(self, session: Session, request: Message, on_message: OnMessage) -> None:
        seat = self._seat(session)
        async with session.reconnecting:
            if seat.child and await self._is_well(seat.child):
                return
            seat.child = child = await self._start(session, seat)
            if request.method != "initialize" and not request.stateless:
                try:
                    await initialize(self, session, session.handshake or OWN_HANDSHAKE)
                except BaseException:
                    child.stop()
                    raise
                if "roots" in wire.part(session.handshake, "capabilities"):
                    await self._let_ask(seat, child, on_message)

    async def request(self, session: Session, request: Message, on_message: OnMessage) -> Reply:
        child = self._seats[session].child
        assert child is not None, "`ready` comes first"
        reply = await child.request(request, on_message)
        if request.method == "server/discover" and "error" in reply.response and not child.busy:
            child.stop()  # an older server: the client will come back with a handshake
        status = wire.stateless_status(reply.response) if request.stateless else 200
        return Reply(reply.response, reply.size, status)

    async def send(self, session: Session, message: Message) -> None:
        if (child := self._seat(session).child) and child.open:
            await child.send(message)

    async def listen(self, session: Session, on_message: OnMessage) -> None:
        seat = self._seat(session)
        seat.listeners += 1
        try:
            await on_message(None)
            while True:
                await on_message((await seat.unasked.take())[0])
        finally:
            seat.listeners -= 1
            seat.left_at = time.monotonic()

    async def end(self, session: Session) -> None:
        seat = self._seat(session)
        for _ in range(seat.listeners):
            seat.unasked.fail(unreachable("the session has ended"))
        if seat.child:
            seat.child.stop()

    async def close(self) -> None:
        for child in self._children:
            child.stop()
        await asyncio.gather(*(child.life for child in self._children))

    def _seat(self, session: Session) -> _Seat:
        if session not in self._seats:
            self._seats[session] = _Seat(Mailbox(_UNASKED_BYTES))
        return self._seats[session]

    async def _let_ask(self, seat: _Seat, child: Child, on_message: OnMessage) -> None:
        """A new process asks for the client's roots at once, and a call must not overtake the answer."""
        with suppress(TimeoutError), child.reserved():
            async with asyncio.timeout(_ASKING_SECONDS):
                while True:
                    await on_message((await seat.unasked.take())[0])

    async def _is_well(self, child: Child) -> bool:
        if child.open and child.doubted and not child.busy:
            with suppress(TimeoutError, Refusal):
                async with asyncio.timeout(self._ping_seconds):
                    await child.request(own_request("ping", {}), ignore)  # even an error shows that it lives
            if child.doubted:
                self._report("stopped answering, and is being restarted.", "")
                child.stop()
        return child.open and not child.has_exited

    async def _start(self, session: Session, seat: _Seat) -> Child:
        async with self._queue:
            while len(self._children) >= self._server.max_processes:
                self._make_room()
                lives = [child.life for child in self._children]
                await asyncio.wait(lives, timeout=_TICK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            try:
                group = Group(self._server)
            except (OSError, ValueError) as error:
                self._report("cannot be started.", str(error))
                raise unreachable("its command cannot be started") from None
            child = Child(group, self._reader, seat.unasked, self._report)
            self._children[child] = session
            child.life.add_done_callback(lambda _: self._children.pop(child))
        if self._watching is None or self._watching.done():
            self._watching = asyncio.create_task(self._watch())
        return child

    def _make_room(self) -> None:
        if not all(child.open for child in self._children):
            return
        settled = time.monotonic() - _SETTLED_SECONDS
        if idle := [child for child in self._children if not child.busy and child.used_at < settled]:
            min(idle, key=lambda child: (self._seat_of(child).listeners > 0, child.used_at)).stop()

    async def _watch(self) -> None:
        while self._children:
            await asyncio.sleep(_TICK_SECONDS)
            for child, session in self._children.items():
                if child.has_exited:
                    child.stop(after=_TICK_SECONDS)  # a grandchild may be holding its output open
                elif self._stopped(session.agent) or self._is_forsaken(child) or _is_barred(child, session):
                    child.stop()

    def _is_forsaken(self, child: Child) -> bool:
        seat, now = self._seat_of(child), time.monotonic()
        if child.busy or seat.listeners:
            return False
        if seat.left_at is not None and child.used_at < seat.left_at + _SETTLED_SECONDS:
            return now - seat.left_at > min(_RECONNECT_SECONDS, self._server.idle)
        return now - child.used_at > self._server.idle

    def _seat_of(self, child: Child) -> _Seat:
        return self._seats[self._children[child]]


def _is_barred(child: Child, session: Session) -> bool:
    return not (child.busy or session.reconnecting.locked() or session.is_permitted())
