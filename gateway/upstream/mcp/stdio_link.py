"""The link to a stdio server: one process for each session, started when it is needed.

- There are never more than `max_processes`. The one that has been idle longest makes room.
- A process that has ended is replaced at its session's next request, and is sent the handshake again.
- A process whose session would now be refused ends, once the calls that it was sent have finished.
- So does one whose sandbox is out of date, because a key's file is new or has been replaced.
- HTTP does not say that a client has died, so a process ends once nobody has asked or listened for a while.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from gateway.base.refusal import Refusal
from gateway.sandbox.bubblewrap import CannotConfine
from gateway.sandbox.servers import Guarded, Sandbox
from gateway.state.settings import Upstream
from gateway.upstream.mcp import confinement, wire
from gateway.upstream.mcp.channel import UNSOLICITED_BYTES, Mailbox
from gateway.upstream.mcp.link import (
    OWN_HANDSHAKE,
    OnMessage,
    Reader,
    Reply,
    ReportFailure,
    Session,
    ToClient,
    ignore,
    initialize,
    own_request,
    unreachable,
)
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.process import Child, ProcessGroup

_TICK_SECONDS = 0.2
_SETTLED_SECONDS = 0.5  # A process that was used more recently is in the middle of something.
_RECONNECT_SECONDS = 5  # A client whose stream broke, and that is not back by then, has died.
_PING_SECONDS = 10
_FIRST_REQUEST_SECONDS = 1
_SANDBOX_SECONDS = 1


@dataclass(slots=True)
class _Slot:
    """One session's place at this server. It outlasts the processes that serve it."""

    unsolicited: Mailbox
    child: Child | None = None
    listeners: int = 0
    left_at: float | None = None  # when its last listener went

    async def pass_on_unsolicited(self, to_client: ToClient) -> None:
        while True:
            await to_client((await self.unsolicited.take())[0])


class StdioLink:
    def __init__(
        self,
        upstream: Upstream,
        reader: Reader,
        report: ReportFailure,
        stopped: Callable[[str], bool],
        guarded: Callable[[], Guarded | None],
    ) -> None:
        """`stopped` says whether an agent's processes must end, and `guarded` what they are kept from."""
        assert upstream.mcp is not None
        self.identity = [upstream.mcp.command, upstream.mcp.cwd]
        self._server = upstream.mcp
        self._ping_seconds = min(_PING_SECONDS, upstream.timeout)
        self._reader = reader
        self._report = report
        self._stopped = stopped
        self._guarded = guarded
        self._has_warned = False
        self._slots: WeakKeyDictionary[Session, _Slot] = WeakKeyDictionary()
        self._children: dict[Child, Session] = {}  # until each has been reaped
        self._starting = asyncio.Lock()
        self._watching: dict[object, asyncio.Task[None]] = {}

    def is_ready(self, session: Session) -> bool:
        child = None if session.reconnecting.locked() else self._slot(session).child
        return child is not None and child.open and not child.may_be_stuck and not child.has_exited

    def epoch(self, session: Session) -> object:
        child = self._slot(session).child
        return child.epoch if child and child.open else object()

    async def ready(self, session: Session, request: Message, on_message: ToClient) -> None:
        slot = self._slot(session)
        async with session.reconnecting:
            if slot.child and await self._is_healthy(slot.child):
                return
            slot.child = child = await self._start(session, slot)
            if request.method != "initialize" and not request.stateless:
                try:
                    await initialize(self, session, session.handshake or OWN_HANDSHAKE)
                except BaseException:
                    child.stop()
                    raise
                if "roots" in wire.part(session.handshake, "capabilities"):
                    # A new process asks for the roots at once, and a call must not overtake the answer.
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_FIRST_REQUEST_SECONDS):
                            await slot.pass_on_unsolicited(on_message)

    async def request(self, session: Session, request: Message, on_message: OnMessage) -> Reply:
        child = self._slots[session].child
        assert child is not None, "`ready` comes first"
        reply = await child.request(request, on_message)
        if request.method == "server/discover" and "error" in reply.response and not child.busy:
            child.stop()  # It is an older server, and the client will come back with a handshake.
        status = wire.stateless_status(reply.response) if request.stateless else 200
        return Reply(reply.response, reply.size, status)

    async def send(self, session: Session, message: Message) -> None:
        if (child := self._slot(session).child) and child.open:
            await child.send(message)

    async def listen(self, session: Session, on_message: OnMessage) -> None:
        slot = self._slot(session)
        slot.listeners += 1
        try:
            await on_message(None)
            await slot.pass_on_unsolicited(on_message)
        finally:
            slot.listeners -= 1
            slot.left_at = time.monotonic()

    async def end(self, session: Session) -> None:
        slot = self._slot(session)
        for _ in range(slot.listeners):
            slot.unsolicited.fail(unreachable("the session has ended"))
        if slot.child:
            slot.child.stop()

    async def aclose(self) -> None:
        for child in self._children:
            child.stop()
        await asyncio.gather(*(child.task for child in self._children))

    def _slot(self, session: Session) -> _Slot:
        if session not in self._slots:
            self._slots[session] = _Slot(Mailbox(UNSOLICITED_BYTES))
        return self._slots[session]

    async def _is_healthy(self, child: Child) -> bool:
        if child.open and child.may_be_stuck and not child.busy:
            with suppress(TimeoutError, Refusal):
                async with asyncio.timeout(self._ping_seconds):
                    await child.request(own_request("ping", {}), ignore)  # Even an error shows that it lives.
            if child.may_be_stuck:
                self._report("stopped answering, and is being restarted.", "")
                child.stop()
        return child.open and not child.has_exited

    async def _start(self, session: Session, slot: _Slot) -> Child:
        async with self._starting:
            while len(self._children) >= self._server.max_processes:
                self._make_room()
                tasks = [child.task for child in self._children]
                await asyncio.wait(tasks, timeout=_TICK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            try:
                group = ProcessGroup(self._server, await asyncio.to_thread(self._sandbox))
            except CannotConfine as error:
                self._report(f"cannot be started in its sandbox. {error} {confinement.WAY_OUT}", "")
                raise unreachable("its command cannot be started") from None
            except (OSError, ValueError) as error:
                self._report("cannot be started.", str(error))
                raise unreachable("its command cannot be started") from None
            if not (confinement.HAS_SANDBOX or self._has_warned) and self._guarded():
                self._has_warned = True
                self._report(confinement.NO_SANDBOX, "")
            child = Child(group, self._reader, slot.unsolicited, self._report)
            self._children[child] = session
            child.task.add_done_callback(lambda _: self._children.pop(child))
        for watch in (self._watch, self._watch_sandboxes):
            if watch not in self._watching or self._watching[watch].done():
                self._watching[watch] = asyncio.create_task(watch())
        return child

    def _sandbox(self) -> Sandbox | None:
        guarded = self._guarded() if confinement.HAS_SANDBOX else None
        return Sandbox.around(guarded) if guarded else None

    def _make_room(self) -> None:
        if not all(child.open for child in self._children):
            return
        settled = time.monotonic() - _SETTLED_SECONDS
        if idle := [child for child in self._children if self._is_idle(child) and child.used_at < settled]:
            min(idle, key=lambda child: (self._slot_of(child).listeners > 0, child.used_at)).stop()

    async def _watch(self) -> None:
        while self._children:
            await asyncio.sleep(_TICK_SECONDS)
            for child, session in self._children.items():
                if child.has_exited:
                    child.stop(after=_TICK_SECONDS)  # A grandchild may be holding its output open.
                elif self._stopped(session.agent) or (self._is_idle(child) and self._is_unwanted(child)):
                    child.stop()

    async def _watch_sandboxes(self) -> None:
        """It is a task of its own, so that a slow disk cannot delay a kill."""
        while self._children:
            await asyncio.sleep(_SANDBOX_SECONDS)
            await self._end_outdated()

    async def _end_outdated(self) -> None:
        outdated = list(self._children)
        with suppress(CannotConfine, OSError):  # Then all end, and the next start says why.
            wanted = await asyncio.to_thread(self._sandbox)
            outdated = [child for child in outdated if child.sandbox != wanted]
        settled = time.monotonic() - _SETTLED_SECONDS
        for child in outdated:
            if child in self._children and self._is_idle(child) and child.used_at < settled:
                child.stop()

    def _is_idle(self, child: Child) -> bool:
        return not child.busy and not self._children[child].reconnecting.locked()

    def _is_unwanted(self, child: Child) -> bool:
        """Whether its session would be refused now, or its client seems to have died."""
        slot, now = self._slot_of(child), time.monotonic()
        if not self._children[child].is_permitted():
            return True
        if slot.listeners:
            return False
        if slot.left_at is not None and child.used_at < slot.left_at + _SETTLED_SECONDS:
            return now - slot.left_at > min(_RECONNECT_SECONDS, self._server.idle)
        return now - child.used_at > self._server.idle

    def _slot_of(self, child: Child) -> _Slot:
        return self._slots[self._children[child]]
