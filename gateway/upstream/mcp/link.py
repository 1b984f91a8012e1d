"""A `Link` is the way to one MCP server. This is its interface, and what every transport needs for it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from gateway.base.refusal import Code, Refusal
from gateway.base.web.exchange import parsing
from gateway.base.web.strict_json import is_deeper_than
from gateway.state.tables import new_id
from gateway.upstream.http.scrub import Scrubber
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

# Takes a request or a notification from a server.
ToClient = Callable[[Json], Awaitable[None]]
# Takes those too, and None for any other sign of life.
OnMessage = Callable[[Json | None], Awaitable[None]]
# Takes what the operator should know in our own words, and then whatever the server wrote about it.
ReportFailure = Callable[[str, str], None]

_DEEPEST = 256  # Python can parse a little more than it can write again.
_MOST_PAGES = 1000

UNOPENED = "unopened"  # the `upstream_id` of a session that the server has yet to be told of

RESTARTED = "The server had just restarted. The call did not run; repeat it."

OWN_HANDSHAKE = {
    "protocolVersion": wire.HANDSHAKE_VERSIONS[0],
    "capabilities": {},
    "clientInfo": {"name": "anchorgate", "version": "1"},
}


@dataclass(eq=False)
class Session:
    """A client's conversation with one server. It outlives the server's own session, and its process."""

    agent: str
    upstream: str
    handshake: Json | None = None  # the parameters of `initialize`, to be sent again to a restarted server
    upstream_id: str | None = None  # never shown to the client
    heard_at: float = 0  # when the server last showed that it knows `upstream_id`
    is_permitted: Callable[[], bool] = lambda: True  # whether its latest request would pass now
    reconnecting: asyncio.Lock = field(default_factory=asyncio.Lock)


class Reply(NamedTuple):
    response: Json
    size: int = 0  # as the server sent it, in bytes
    status: int = 200
    streamed: bool = False


class Link(Protocol):
    """It sends a message once, and raises Refusal when that fails."""

    identity: Any  # what an approval is bound to

    def is_ready(self, session: Session) -> bool:
        """Whether `ready` is known to have nothing to do."""

    def epoch(self, session: Session) -> object:
        """A value that changes whenever the server restarts, or announces that its tools have changed."""

    async def ready(self, session: Session, request: Message, on_message: ToClient) -> None:
        """Make sure that the server is up and knows the session. `request` is not sent."""

    async def request(self, session: Session, request: Message, on_message: OnMessage) -> Reply: ...

    async def send(self, session: Session, message: Message) -> None:
        """Pass on a notification or a response. One for a session that the server has lost is dropped."""

    async def listen(self, session: Session, on_message: OnMessage) -> None:
        """Pass on what the server says by itself. If it has no such stream, return without a sign of life."""

    async def end(self, session: Session) -> None: ...

    async def aclose(self) -> None: ...


async def ignore(_message: Json | None) -> None:
    """No client waits on a request of our own, so what the server says meanwhile is dropped."""


def own_request(method: str, params: Json, headers: Mapping[str, str] | None = None) -> Message:
    return Message(wire.request(new_id("anchorgate"), method, params), headers)


async def initialize(link: Link, session: Session, handshake: Json) -> str:
    """Open a session with the server. Returns the revision that it chose."""
    reply = await link.request(session, own_request("initialize", handshake), ignore)
    if (version := agreed_version(reply)) is None:
        raise unreachable("it refused to open a session")
    await link.send(session, Message(wire.notification("initialized"), {"mcp-protocol-version": version}))
    return version


def agreed_version(reply: Reply) -> str | None:
    version = wire.part(reply.response, "result").get("protocolVersion")
    return version if isinstance(version, str) and version.isascii() and version.isprintable() else None


def unreachable(why: str) -> Refusal:
    return Refusal(Code.UPSTREAM_UNREACHABLE, f"The server cannot be reached: {why}. The call did not run.")


class Reader:
    """Parses a server's messages, and takes out our credentials and any label that it gave itself."""

    def __init__(self, secrets: Iterable[str], limit: int) -> None:
        self.limit = limit
        self.scrub = Scrubber(secrets).whole

    async def read(self, content: bytes) -> Json | None:
        """Returns None for what is not a JSON-RPC message."""
        with suppress(ValueError):
            return await parsing(len(content), lambda: self._parse(content))
        return None

    def _parse(self, content: bytes) -> Json:
        message = wire.decode(content)
        if content.count(b"{") + content.count(b"[") > _DEEPEST and is_deeper_than(message, _DEEPEST):
            raise ValueError("nested too deeply")
        if b"\\u00" in content:  # An escape can hide a credential or a label from a search of the bytes.
            content = wire.encode(message)
        if (scrubbed := self.scrub(content)) != content:
            message = wire.decode(scrubbed)
        kinds = [key for key in ("method", "result", "error") if message.get(key) is not None]
        if len(kinds) != 1 or not isinstance(message[kinds[0]], str if kinds == ["method"] else dict):
            raise ValueError("not a JSON-RPC message")
        for null in {"method", "result", "error"}.difference(kinds):
            message.pop(null, None)
        if b"anchorgate" in content:
            _unlabel(message)
        return message

    def too_large(self) -> Refusal:
        return Refusal.outcome_unknown(f"its reply was larger than the limit of {self.limit:,} bytes")


def _unlabel(message: Json) -> None:
    pending: list[Any] = [message]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            wire.part(node, "_meta").pop(wire.LABEL_KEY, None)
            pending += node.values()
        elif isinstance(node, list):
            pending += node


class NoList(Exception):
    """The server answered with something else. The exception's text is the server's own."""


class Listing(NamedTuple):
    tools: list[Any]
    size: int
    is_whole: bool  # False if the pages went round in a circle, or did not end


async def list_all_tools(
    request: Callable[[Message], Awaitable[Reply]], params: Json, headers: Mapping[str, str], limit: int
) -> Listing:
    """Ask for page after page, each with `params` and `headers`, until `limit` bytes have come."""
    tools: list[Any] = []
    cursors: list[Any] = []
    size = 0
    while len(cursors) < _MOST_PAGES and size <= limit:
        paged = params | ({"cursor": cursors[-1]} if cursors else {})
        reply = await request(own_request("tools/list", paged, headers))
        result = wire.part(reply.response, "result")
        if not isinstance(page := result.get("tools"), list):
            raise NoList(wire.part(reply.response, "error").get("message", ""))
        tools += page
        size += reply.size
        if (cursor := result.get("nextCursor")) is None:
            return Listing(tools, size, is_whole=True)
        if cursor in cursors:
            break
        cursors.append(cursor)
    return Listing(tools, size, is_whole=False)
