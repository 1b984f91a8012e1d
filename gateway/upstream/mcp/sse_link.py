"""The older HTTP+SSE transport: one stream for each session.

- The server's session lasts as long as its stream, whose first event says where to post messages.
- A stream that has ended is replaced at its session's next request, and the server gets the handshake again.
- A stream ends when its session would now be refused, or once nobody has asked or listened for a while.
- Each stream holds a connection, so their number is bounded. The one that has been idle longest makes room.
"""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from yarl import URL

from gateway.base.refusal import Code, Refusal
from gateway.state.settings import Upstream
from gateway.upstream.mcp.channel import UNSOLICITED_BYTES, Channel, Mailbox
from gateway.upstream.mcp.endpoint import EVENT_STREAM, Endpoint, turned_away
from gateway.upstream.mcp.link import (
    RESTARTED,
    OnMessage,
    Reader,
    Reply,
    Session,
    ignore,
    own_request,
    unreachable,
)
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json, SseParser

_MOST_STREAMS = 64
_TICK_SECONDS = 0.2
_QUIET_SECONDS = 1  # A connection can die unnoticed, so after this long a ping goes before a call.
_PATIENCE_SECONDS = 10  # for the first event, a ping, and a message that nobody waits for


class NotSse(Exception):
    """The URL gave no stream that names an endpoint."""


class _Stream(Channel):
    def __init__(self, endpoint: Endpoint, reader: Reader) -> None:
        self.unsolicited = Mailbox(UNSOLICITED_BYTES)
        super().__init__(reader.limit, self.unsolicited)
        self.listeners = 0
        self.heard_at = time.monotonic()
        self.post_to: asyncio.Future[URL] = asyncio.get_running_loop().create_future()
        self._endpoint = endpoint
        self._reader = reader
        self._posting: set[asyncio.Task[None]] = set()
        self.task = asyncio.create_task(self._run())

    def stop(self) -> None:
        self.open = False
        self.task.cancel()

    async def _run(self) -> None:
        failure = Refusal.outcome_unknown("the server's stream ended before it answered")
        try:
            await self._read()
        except Refusal as refusal:
            if self.post_to.done():
                failure = refusal
            elif refusal.code is not Code.OUTCOME_UNKNOWN:
                self.post_to.set_exception(refusal)
        finally:
            self.open = False
            if not self.post_to.done():
                self.post_to.set_exception(NotSse())
            self._fail_all(failure)
            for _ in range(self.listeners):
                self.unsolicited.fail(unreachable("its stream has ended"))
            for posting in self._posting:
                posting.cancel()

    async def _read(self) -> None:
        events = SseParser(self._reader.limit)
        async with self._endpoint.send("GET", self._endpoint.headers | {"accept": EVENT_STREAM}) as response:
            if response.status != 200 or response.content_type != EVENT_STREAM:
                return
            while chunk := await response.content.readany():
                self.heard_at = time.monotonic()
                try:
                    complete = events.feed(chunk)
                except ValueError:
                    raise self._reader.too_large() from None
                if events.endpoint and not self.post_to.done():
                    link = events.endpoint.decode(errors="replace")
                    self.post_to.set_result(self._endpoint.resolve(response.url, link))
                for data in complete:
                    if message := await self._reader.read(data):
                        self._deliver(message, len(data))
                await asyncio.sleep(0)  # Events that are already buffered would never let others run.

    async def _write(self, value: Json, headers: Mapping[str, str]) -> None:
        message, headers = Message(value), {**headers, **self._endpoint.headers}
        async with self._endpoint.send("POST", headers, message, to=self.post_to.result()) as response:
            status = response.status
        if status in (404, 410):
            self.stop()
            raise Refusal(Code.UPSTREAM_UNREACHABLE, RESTARTED)
        if status >= 300 and not message.is_request:
            raise unreachable(f"it answered HTTP {status}")
        if status >= 500:
            raise Refusal.outcome_unknown(f"what came back (HTTP {status}) was not an answer to it")
        if status >= 300:
            self._deliver(turned_away(message.id, status), 0)

    def _put(self, value: Json) -> None:
        async def post() -> None:
            with suppress(Refusal, TimeoutError):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await self._write(value, {})

        if self.open:
            self._posting.add(posting := asyncio.create_task(post()))
            posting.add_done_callback(self._posting.discard)


class SseLink:
    """It serves the sessions that `connect` has given a stream."""

    def __init__(
        self, upstream: Upstream, endpoint: Endpoint, reader: Reader, stopped: Callable[[str], bool]
    ) -> None:
        """`stopped` says whether an agent's streams must end."""
        assert upstream.mcp is not None
        self._idle = upstream.mcp.idle
        self._patience = min(_PATIENCE_SECONDS, upstream.timeout)
        self._endpoint = endpoint
        self._reader = reader
        self._stopped = stopped
        self._streams: dict[Session, _Stream] = {}
        self._watching: asyncio.Task[None] | None = None

    def serves(self, session: Session) -> bool:
        return session in self._streams and self._streams[session].open

    async def connect(self, session: Session) -> None:
        """Raises NotSse, or Refusal."""
        await self.end(session)
        stream = _Stream(self._endpoint, self._reader)
        try:
            async with asyncio.timeout(self._patience):
                await stream.post_to
            self._make_room()
        except BaseException as error:
            stream.stop()
            raise NotSse if isinstance(error, TimeoutError) else error from None
        self._streams[session] = stream
        if self._watching is None or self._watching.done():
            self._watching = asyncio.create_task(self._watch())

    def hand_over(self, opened_for: Session, session: Session) -> None:
        if stream := self._streams.pop(opened_for, None):
            self._streams[session] = stream

    def is_fresh(self, session: Session) -> bool:
        """A server that is working on a call may answer no ping, so it is taken to be there."""
        stream = self._stream(session)
        return stream.busy or (
            not stream.may_be_stuck and time.monotonic() - stream.heard_at < _QUIET_SECONDS
        )

    async def answers(self, session: Session) -> bool:
        """Whether the session's stream still works. One that does not is ended."""
        with suppress(TimeoutError, Refusal):
            async with asyncio.timeout(self._patience):
                if not self.is_fresh(session):
                    await self._stream(session).request(own_request("ping", {}), ignore)
                return True
        await self.end(session)
        return False

    def epoch(self, session: Session) -> object:
        return self._stream(session).epoch

    async def request(self, session: Session, request: Message, on_message: OnMessage) -> Reply:
        return await self._stream(session).request(request, on_message)

    async def send(self, session: Session, message: Message) -> None:
        await self._stream(session).send(message)

    async def listen(self, session: Session, on_message: OnMessage) -> None:
        stream = self._stream(session)
        stream.listeners += 1
        try:
            await on_message(None)
            while True:
                await on_message((await stream.unsolicited.take())[0])
        finally:
            stream.listeners -= 1
            stream.used_at = time.monotonic()

    async def end(self, session: Session) -> None:
        if stream := self._streams.pop(session, None):
            stream.stop()

    async def aclose(self) -> None:
        streams, self._streams = self._streams.values(), {}
        for stream in streams:
            stream.stop()
        await asyncio.gather(*(stream.task for stream in streams), return_exceptions=True)

    def _stream(self, session: Session) -> _Stream:
        if not self.serves(session):
            raise Refusal(Code.UPSTREAM_UNREACHABLE, RESTARTED)
        return self._streams[session]

    def _make_room(self) -> None:
        if len(self._streams) < _MOST_STREAMS:
            return
        idle = {session: stream for session, stream in self._streams.items() if not stream.busy}
        if not idle:
            raise unreachable("it has too many sessions at work")
        self._streams.pop(min(idle, key=lambda it: (idle[it].listeners > 0, idle[it].used_at))).stop()

    async def _watch(self) -> None:
        while self._streams:
            await asyncio.sleep(_TICK_SECONDS)
            for session, stream in list(self._streams.items()):
                if not stream.open or self._stopped(session.agent) or self._is_unwanted(session, stream):
                    await self.end(session)

    def _is_unwanted(self, session: Session, stream: _Stream) -> bool:
        if stream.busy or session.reconnecting.locked():
            return False
        is_abandoned = not stream.listeners and time.monotonic() - stream.used_at > self._idle
        return is_abandoned or not session.is_permitted()
