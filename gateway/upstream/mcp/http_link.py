"""The Streamable HTTP transport.

A call is never sent twice, so a server that has restarted must be found out before the call goes: a session
that has been quiet is pinged first, and opened anew if the server no longer knows it.
"""

import asyncio
import time
from contextlib import AbstractAsyncContextManager

import aiohttp

from gateway.base.refusal import Code, Refusal
from gateway.upstream.http.reply_body import read_whole
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.endpoint import EVENT_STREAM, Endpoint, turned_away
from gateway.upstream.mcp.link import (
    RESTARTED,
    UNOPENED,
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

_QUIET_SECONDS = 0.05  # No server restarts in less, so calls that follow closely need no ping.
_SOONEST_RESUME = 0.1


class _SessionLost(Refusal):
    """The server no longer knows the session."""


class NotStreamable(Exception):
    """The server turned the handshake away as an HTTP+SSE server would. If it is none, `reply` stands."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class HttpLink:
    def __init__(self, endpoint: Endpoint, reader: Reader) -> None:
        self._endpoint = endpoint
        self._reader = reader
        self._announcements = 0  # how often it has said that its tools have changed, in any session

    def is_ready(self, session: Session) -> bool:
        is_fresh = time.monotonic() - session.heard_at < _QUIET_SECONDS
        return session.upstream_id is None or session.handshake is None or is_fresh

    def epoch(self, session: Session) -> object:
        return self._announcements, session.upstream_id

    async def knows(self, session: Session) -> bool:
        """Whether the server still knows the session."""
        if self.is_ready(session):
            return True
        if session.upstream_id == UNOPENED:
            return False
        try:
            reply = await self.request(session, own_request("ping", {}), ignore)
        except _SessionLost:
            return False
        # The specification asks for a 404, but many servers answer an unknown session with a 400.
        return reply.status != 400 or wire.part(reply.response, "error").get("code") == wire.METHOD_NOT_FOUND

    async def request(self, session: Session, request: Message, on_message: OnMessage) -> Reply:
        async with self._http_request("POST", session, request) as response:
            session.heard_at = time.monotonic() if response.status < 300 else 0
            if response.status == 404 and session.upstream_id is not None:
                raise _SessionLost(Code.UPSTREAM_UNREACHABLE, RESTARTED)
            if request.method == "initialize":
                session.upstream_id = response.headers.get("mcp-session-id")
            if response.status != 200 or response.content_type != EVENT_STREAM:
                return await self._read_json(request, response)
            events = SseParser(self._reader.limit)
            try:
                reply = await self._read_stream(response, events, request, on_message)
            except aiohttp.ClientError:
                reply = None
        while reply is None:
            reply = await self._resume(session, events, request, on_message)
        return reply

    async def send(self, session: Session, message: Message) -> None:
        if session.upstream_id == UNOPENED:
            return
        async with self._http_request("POST", session, message) as response:
            if response.status < 300:
                session.heard_at = time.monotonic()
            elif session.upstream_id and response.status in (400, 404):
                session.heard_at = 0
            else:
                raise unreachable(f"it answered HTTP {response.status}")

    async def listen(self, session: Session, on_message: OnMessage) -> None:
        async with self._http_request("GET", session) as response:
            if response.status == 200 and response.content_type == EVENT_STREAM:
                await on_message(None)
                await self._read_stream(response, SseParser(self._reader.limit), None, on_message)

    async def end(self, session: Session) -> None:
        if session.upstream_id not in (None, UNOPENED):
            async with self._http_request("DELETE", session):
                pass

    def _http_request(
        self, method: str, session: Session, message: Message | None = None, resume: str | None = None
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        headers = {**(message.headers if message else {}), **self._endpoint.headers}
        # A server that was given the handshake later than the client may have chosen another revision.
        is_usual = headers.get("mcp-protocol-version") in (None, *wire.HANDSHAKE_VERSIONS)
        if session.handshake and is_usual and not (message and message.method == "initialize"):
            headers["mcp-protocol-version"] = session.handshake["protocolVersion"]
        if session.upstream_id is not None:
            headers["mcp-session-id"] = session.upstream_id
        if resume:
            headers["last-event-id"] = resume
        return self._endpoint.send(method, headers, message)

    async def _read_json(self, request: Message, response: aiohttp.ClientResponse) -> Reply:
        content = await read_whole(response.content.iter_any(), self._reader.limit)
        if content is None:
            raise self._reader.too_large()
        message, status = await self._reader.read(content) or {}, response.status
        if "error" in message and message.get("id") != request.id and status >= 400:
            message["id"] = request.id  # The server gave up before it had read the id.
        if not _answers(message, request):
            if not 300 <= status < 500:
                raise Refusal.outcome_unknown(f"what came back (HTTP {status}) was not an answer to it")
            message = turned_away(request.id, status)
            if request.method == "initialize" and status in (400, 404, 405):
                raise NotStreamable(Reply(message, len(content), 400 if status == 400 else 200))
        # A client would take a 401 to be about its own token, and a 404 about its own session.
        is_kept = status == 400 or (status == 404 and request.stateless)
        return Reply(message, len(content), status if is_kept else 200)

    async def _read_stream(
        self,
        response: aiohttp.ClientResponse,
        events: SseParser,
        request: Message | None,
        on_message: OnMessage,
    ) -> Reply | None:
        """Read a stream up to the answer to `request`, or to its end."""
        while chunk := await response.content.readany():
            try:
                complete = events.feed(chunk)
            except ValueError:
                raise self._reader.too_large() from None
            if events.endpoint and request and request.method == "initialize":
                raise NotStreamable(Reply(turned_away(request.id, response.status)))
            if not complete:
                await on_message(None)
            for data in complete:
                message = await self._reader.read(data) or {}
                if request and _answers(message, request):
                    return Reply(message, len(data), streamed=True)
                if message.get("method") == wire.TOOLS_CHANGED:
                    self._announcements += 1
                if "method" in message:
                    await on_message(message)
        return None

    async def _resume(
        self, session: Session, events: SseParser, request: Message, on_message: OnMessage
    ) -> Reply | None:
        """A server may hang up on a long call, and give the rest to whoever names its last event."""
        cut_short = Refusal.outcome_unknown("its reply was cut short")
        if request.stateless or not events.last_id:
            raise cut_short
        await asyncio.sleep(max(events.retry, _SOONEST_RESUME))
        events.start_over()
        try:
            async with self._http_request("GET", session, resume=events.last_id) as response:
                if response.status == 200 and response.content_type == EVENT_STREAM:
                    return await self._read_stream(response, events, request, on_message)
        except Refusal as refusal:
            if refusal.code is Code.OUTCOME_UNKNOWN:
                raise  # Any other refusal would say that the call was never sent.
        raise cut_short


def _answers(message: Json, request: Message) -> bool:
    return "method" not in message and message.get("id") == request.id
