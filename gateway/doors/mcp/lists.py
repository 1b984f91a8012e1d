"""Ending a server's list whose pages go round in a circle."""

import asyncio
import hashlib
from typing import Any

from gateway.base.origin import Origin
from gateway.doors.mcp.request_context import Line
from gateway.doors.mcp.results import texts_in
from gateway.pipeline.safeguards import Held
from gateway.state.alerts.raising import Alerts
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import Session
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_MOST_PAGES = 1000  # that are remembered of one list


class Lists:
    def __init__(self, alerts: Alerts) -> None:
        self._alerts = alerts
        self._leads_to: dict[tuple[str, str, str | None], dict[str, str]] = {}

    def end_if_circular(self, session: Session, request: Message, result: Json) -> None:
        if self._goes_round(session, request, result):
            del result["nextCursor"]
            text = f"The MCP server `{session.upstream}` repeats a cursor, so its {request.method} was ended."
            self._alerts.report("mcp_server", text, about=f"{session.upstream} cursor")

    def _goes_round(self, session: Session, request: Message, result: Json) -> bool:
        asked, following = request.params.get("cursor"), result.get("nextCursor")
        leads_to = self._leads_to.setdefault((session.agent, session.upstream, request.method), {})
        if asked is None or len(leads_to) >= _MOST_PAGES:
            leads_to.clear()
        if not isinstance(asked, str) or not isinstance(following, str):
            return False
        page, cursor = _digest(asked), _digest(following)
        leads_to.pop(page, None)
        ahead = cursor
        while ahead in leads_to:  # this ends, since a step that would close a circle is never stored
            ahead = leads_to[ahead]
        if ahead != page:
            leads_to[page] = cursor
        return ahead == page


def _digest(cursor: str) -> str:
    return hashlib.sha256(cursor.encode(errors="replace")).hexdigest()


# MERGED
# Screening a server's reply to a request that is no call, such as a list or a handshake.
#
# A suspect item of a list, or suspect `instructions`, is withheld alone, so that the rest of the server stays
# of use. If anything else in a reply is suspect, the whole reply is withheld.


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
