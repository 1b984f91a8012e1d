"""Asking a server for all of its tools, page by page."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

from gateway.mcp import wire
from gateway.mcp.link import Reply
from gateway.mcp.message import Message
from gateway.mcp.wire import Json
from gateway.state.tables import new_id

_MOST_PAGES = 1000


class NoList(Exception):
    """The server answered with something else. The exception's text is the server's own."""


class Listing(NamedTuple):
    tools: list[Any]
    size: int
    is_whole: bool  # False if the pages went round in a circle, or did not end


async def every_tool(
    ask: Callable[[Message], Awaitable[Reply]], params: Json, headers: Mapping[str, str], limit: int
) -> Listing:
    """Each request carries `params` and `headers`. No page is asked for beyond `limit` bytes."""
    tools: list[Any] = []
    cursors: list[Any] = []
    size = 0
    while len(cursors) < _MOST_PAGES and size <= limit:
        paged = params | ({"cursor": cursors[-1]} if cursors else {})
        reply = await ask(Message.of(wire.request(new_id("anchorgate"), "tools/list", paged), headers))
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
