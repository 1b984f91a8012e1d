"""The link to a server at a URL. Each handshake finds out which of the two HTTP transports it speaks.

As the specification advises, the handshake is posted to the URL. If that is turned away, the URL is asked for
an HTTP+SSE stream. Such a session ends with its stream, and so with the gateway. It is therefore stored as
one that the server has yet to be told of.
"""

from collections.abc import Callable
from contextlib import suppress

from gateway.base.refusal import Refusal
from gateway.state.settings import Upstream
from gateway.upstream.mcp.endpoint import Endpoint
from gateway.upstream.mcp.http_link import HttpLink, NotStreamable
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
)
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.sse_link import NotSse, SseLink


class UrlLink:
    def __init__(
        self, upstream: Upstream, endpoint: Endpoint, reader: Reader, stopped: Callable[[str], bool]
    ) -> None:
        self.identity = endpoint.identity
        self._endpoint = endpoint
        self._login = endpoint.login
        self._http = HttpLink(endpoint, reader)
        self._sse = SseLink(upstream, endpoint, reader, stopped)

    def is_ready(self, session: Session) -> bool:
        if self._login and not self._login.is_ready:
            return False
        if self._sse.serves(session):
            return not session.reconnecting.locked() and self._sse.is_fresh(session)
        return not self._endpoint.may_have_moved and self._http.is_ready(session)

    def epoch(self, session: Session) -> object:
        return self._transport(session).epoch(session)

    async def ready(self, session: Session, request: Message, on_message: ToClient) -> None:
        if self._login:
            await self._login.ready()
        async with session.reconnecting:
            if self._sse.serves(session) and await self._sse.answers(session):
                return
            if session.handshake and not await self._http.knows(session):
                await self._reopen(session)
            elif self._endpoint.may_have_moved:
                with suppress(Refusal):  # Only where the ping is redirected to matters.
                    await self._http.request(session, own_request("ping", {}), ignore)

    async def request(self, session: Session, request: Message, on_message: OnMessage) -> Reply:
        if session.upstream_id == UNOPENED:
            return await self._sse.request(session, request, on_message)
        try:
            return await self._http.request(session, request, on_message)
        except NotStreamable as turned_away:
            try:
                await self._sse.connect(session)
            except NotSse:
                return turned_away.reply
        session.upstream_id = UNOPENED
        return await self._sse.request(session, request, on_message)

    async def send(self, session: Session, message: Message) -> None:
        await self._transport(session).send(session, message)

    async def listen(self, session: Session, on_message: OnMessage) -> None:
        await self.ready(session, own_request("ping", {}), ignore)
        await self._transport(session).listen(session, on_message)

    async def end(self, session: Session) -> None:
        await self._transport(session).end(session)

    async def aclose(self) -> None:
        """Streamable HTTP sessions are left open, for the next gateway to carry on with."""
        await self._sse.aclose()

    def _transport(self, session: Session) -> HttpLink | SseLink:
        return self._sse if self._sse.serves(session) else self._http

    async def _reopen(self, session: Session) -> None:
        """The old id stays until there is a new one, so that a failure here is tried again."""
        assert session.handshake
        reopened = Session(session.agent, session.upstream)
        try:
            version = await initialize(self, reopened, session.handshake)
        except BaseException:
            await self._sse.end(reopened)
            raise
        self._sse.hand_over(reopened, session)
        session.handshake = session.handshake | {"protocolVersion": version}
        session.upstream_id, session.heard_at = reopened.upstream_id, reopened.heard_at
