"""Checking a server's lists and its other responses that are no call's: endless pages, and suspect words.

A suspect item of a list, or suspect `instructions`, is withheld alone, so that the rest of the server stays
of use. If anything else in a response is suspect, the whole response is withheld.
"""

import asyncio
from typing import Any

from gateway.base.origin import Origin
from gateway.doors.mcp.request_context import RequestContext
from gateway.doors.mcp.results import texts_in
from gateway.pipeline import Held
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_MOST_PAGES = 1000  # that are remembered of one list
_MOST_HELD = 20  # With more suspect items than this, a list is withheld whole.


class Cursors:
    """Remembers which page of a list leads to which, so that a client is not sent round in a circle."""

    def __init__(self) -> None:
        self._leads_to: dict[tuple[str, str, str | None], dict[str, str]] = {}

    def end_if_circular(self, ctx: RequestContext, request: Message, result: Json) -> None:
        name, asked, following = ctx.server.name, request.params.get("cursor"), result.get("nextCursor")
        leads_to = self._leads_to.setdefault((ctx.session.agent, name, request.method), {})
        if asked is None or len(leads_to) >= _MOST_PAGES:
            leads_to.clear()
        if not isinstance(asked, str) or not isinstance(following, str):
            return
        page, cursor = wire.digest(asked), wire.digest(following)
        leads_to.pop(page, None)
        ahead = cursor
        while ahead in leads_to:  # This ends, since a step that would close a circle is never stored.
            ahead = leads_to[ahead]
        if ahead != page:
            leads_to[page] = cursor
            return
        del result["nextCursor"]
        text = f"The MCP server `{name}` repeats a cursor, so its {request.method} was ended."
        ctx.services.alerts.report("mcp_server", text, about=f"{name} cursor")


async def screen_response(ctx: RequestContext, method: str, response: Json) -> Held | None:
    """Take the suspect parts out of `response`. Returns a hold if none of it may be passed on."""
    result = wire.part(response, "result")
    unscreened = dict(result)
    if "instructions" in result and await _hold_if_suspect(ctx, method, unscreened.pop("instructions")):
        del result["instructions"]
    if isinstance(items := result.get(key := wire.LISTS.get(method, "")), list):
        if method == "tools/list":  # Each tool was screened with its definition.
            del unscreened[key]
        else:
            result[key], unscreened[key] = await _screen_items(ctx, method, items)
    return await ctx.screen(method, [unscreened, wire.without(response, "jsonrpc", "id", "result")])


async def _screen_items(ctx: RequestContext, method: str, items: list[Any]) -> tuple[list[Any], list[Any]]:
    """Returns the items that stay, and those among them that have not been screened."""
    if not await ctx.services.holding.findings(await texts_in(items), "result"):
        return items, []
    kept: list[Any] = []
    for index, item in enumerate(items):
        if index - len(kept) >= _MOST_HELD:
            return kept + items[index:], items[index:]
        if not await _hold_if_suspect(ctx, method, item):
            kept.append(item)
        await asyncio.sleep(0)  # A list may be very long, and other calls must get a turn.
    return kept, []


async def _hold_if_suspect(ctx: RequestContext, method: str, part: Any) -> bool:
    if held := await ctx.screen(method, part):
        await ctx.record(Origin.TOOL, {"result": part}, method, **held.facts)
    return held is not None
