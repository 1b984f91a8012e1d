"""The link to a Streamable HTTP server.

A call is never sent twice, so a server that has restarted must be found out before the call goes: a session
that has been quiet is pinged first, and opened anew if the server no longer knows it.
"""

import asyncio
import time
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager

import aiohttp

from gateway.base.refusal import Code, Refusal
from gateway.upstream.http import client
from gateway.upstream.http.reply_body import read_whole
from gateway.upstream.http.urls import BaseUrl, Target
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import (
    UNOPENED,
    OnMessage,
    Reader,
    Reply,
    Session,
    ToClient,
    ignore,
    initialize,
    own_request,
    unreachable,
)
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json, SseParser

_QUIET_SECONDS = 0.05  # No server restarts in less, so calls that follow closely need no ping.
_SOONEST_RESUME = 0.1
_EVENT_STREAM = "text/event-stream"
_RESTARTED = "The server had just restarted. The call did not run; repeat it."


class _SessionLost(Refusal):
    """The server no longer knows the session."""


class HttpLink:
    def __init__(
        self, url: str, headers: Mapping[str, str], http: aiohttp.ClientSession, reader: Reader
    ) -> None:
        base = BaseUrl(url)
        self.identity = str(base.url)
        self._url = base.join(Target("/", ()), bare=True)
        self._http = http
        self._reader = reader
        self._announcements = 0  # how often it has said that its tools have changed, in any session
        self._headers = {
            "accept": f"application/json, {_EVENT_STREAM}",
            "accept-encoding": "identity",
            "content-type": "application/json",
            "user-agent": "anchorgate",
            **base.credentials,
            **headers,
        }

    def is_ready(self, session: Session) -> bool:
        is_fresh = time.monotonic() - session.heard_at < _QUIET_SECONDS
        return session.upstream_id is None or session.handshake is None or is_fresh

    def epoch(self, session: Session) -> object:
        return self._announcements, session.upstream_id

    async def ready(self, session: Session, request: Message, on_message: ToClient) -> None:
        async with session.reconnecting:
            if session.handshake is None or self.is_ready(session) or await self._knows_session(session):
                return
            # The old id stays until there is a new one, so that a failure here is tried again.
            reopened = Session(session.agent, session.upstream)
            version = await initialize(self, reopened, session.handshake)
            session.handshake = session.handshake | {"protocolVersion": version}
            session.upstream_id, session.heard_at = reopened.upstream_id, reopened.heard_at

    async def request(self, session: Session, request: Message, on_message: OnMessage) -> Reply:
        async with self._http_request("POST", session, request) as response:
            session.heard_at = time.monotonic() if response.status < 300 else 0
            if response.status == 404 and session.upstream_id is not None:
                raise _SessionLost(Code.UPSTREAM_UNREACHABLE, _RESTARTED)
            if request.method == "initialize":
                session.upstream_id = response.headers.get("mcp-session-id")
            if response.status != 200 or response.content_type != _EVENT_STREAM:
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
        await self.ready(session, own_request("ping", {}), ignore)
        async with self._http_request("GET", session) as response:
            if response.status == 200 and response.content_type == _EVENT_STREAM:
                await on_message(None)
                await self._read_stream(response, SseParser(self._reader.limit), None, on_message)

    async def end(self, session: Session) -> None:
        if session.upstream_id not in (None, UNOPENED):
            async with self._http_request("DELETE", session):
                pass

    async def aclose(self) -> None:
        """The server's sessions are left open, for the next gateway to carry on with."""

    def _http_request(
        self, method: str, session: Session, message: Message | None = None, resume: str | None = None
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        headers = {**message.headers, **self._headers} if message else dict(self._headers)
        # A server that was given the handshake later than the client may have chosen another revision.
        is_usual = headers.get("mcp-protocol-version") in (None, *wire.HANDSHAKE_VERSIONS)
        if session.handshake and is_usual and not (message and message.method == "initialize"):
            headers["mcp-protocol-version"] = session.handshake["protocolVersion"]
        if session.upstream_id is not None:
            headers["mcp-session-id"] = session.upstream_id
        if resume:
            headers["last-event-id"] = resume
        content = message.content if message else b""
        # Our caller keeps the time, since only it knows who is waiting for whom.
        return client.send(self._http, method, self._url, headers, content, patience=None, decompress=True)

    async def _knows_session(self, session: Session) -> bool:
        if session.upstream_id == UNOPENED:
            return False
        try:
            reply = await self.request(session, own_request("ping", {}), ignore)
        except _SessionLost:
            return False
        # The specification asks for a 404, but many servers answer an unknown session with a 400.
        return reply.status != 400 or wire.part(reply.response, "error").get("code") == wire.METHOD_NOT_FOUND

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
            message = wire.error(request.id, wire.GATEWAY_ERROR, f"The server answered HTTP {status}.")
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
                if response.status == 200 and response.content_type == _EVENT_STREAM:
                    return await self._read_stream(response, events, request, on_message)
        except Refusal as refusal:
            if refusal.code is Code.OUTCOME_UNKNOWN:
                raise  # Any other refusal would say that the call was never sent.
        raise cut_short


def _answers(message: Json, request: Message) -> bool:
    return "method" not in message and message.get("id") == request.id
