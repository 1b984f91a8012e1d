"""Screening a server's reply to a request that is no call, such as a list or a handshake.

A suspect item of a list, or suspect `instructions`, is withheld alone, so that the rest of the server stays
of use. If anything else in a reply is suspect, the whole reply is withheld.
"""

import asyncio
from typing import Any

from gateway.doors.mcp.line import Line
from gateway.doors.mcp.results import texts_in
from gateway.mcp import wire
from gateway.mcp.wire import Json
from gateway.pipeline.holding import Held
from gateway.provenance.origin import Origin

_MOST_HELD = 20  # items of one list; with more, the reply is withheld whole


async def screen_reply(line: Line, method: str, response: Json) -> Held | None:
    """Take the suspect parts out of `response`. Returns a hold if none of it may be passed on."""
    result = wire.part(response, "result")
    rest = dict(result)
    if "instructions" in result and await _is_withheld(line, method, rest.pop("instructions")):
        del result["instructions"]
    if isinstance(items := result.get(key := wire.LISTS.get(method, "")), list):
        if method == "tools/list":  # each was screened with its definition
            del rest[key]
        else:
            result[key], rest[key] = await _sifted(line, method, items)
    envelope = {name: value for name, value in response.items() if name not in ("jsonrpc", "id", "result")}
    return await line.screen(method, [rest, envelope])


async def _sifted(line: Line, method: str, items: list[Any]) -> tuple[list[Any], list[Any]]:
    """The items that stay, and those among them that have not been screened."""
    if not await line.pipeline.holding.findings(await texts_in(items), "result"):
        return items, []
    kept: list[Any] = []
    for index, item in enumerate(items):
        if index - len(kept) >= _MOST_HELD:
            return kept + items[index:], items[index:]
        if not await _is_withheld(line, method, item):
            kept.append(item)
        await asyncio.sleep(0)  # a list may be very long
    return kept, []


async def _is_withheld(line: Line, method: str, part: Any) -> bool:
    if held := await line.screen(method, part):
        await line.record(Origin.TOOL, {"result": part}, method, **held.facts)
    return held is not None
