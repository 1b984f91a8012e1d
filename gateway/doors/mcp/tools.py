"""Keeps a tool from the agent while its definition is not one that has been accepted.

A call is checked against the list that its own session gets, since a server may word a tool differently
for each client. A client need not list again after a change, so the gateway does: before a call, whenever the
server has announced a change or restarted, and whenever its last listing is a minute old.
"""

import asyncio
import json
import time
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from gateway.base.refusal import Code, Refusal
from gateway.base.web.exchange import parsing
from gateway.base.web.problem import quoted
from gateway.doors.mcp.request_context import RequestContext
from gateway.doors.mcp.results import texts_in
from gateway.doors.mcp.sessions import SeenTool
from gateway.log import LogUnavailable
from gateway.state.database import StateUnavailable
from gateway.state.definitions import MOST_FOR_A_SERVER, Added, Listed, Standing
from gateway.state.tables import DefinitionState
from gateway.upstream.http.urls import grouped
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import NoList, list_all_tools, unreachable
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_WITHHELD = "The operator has yet to accept this tool's definition. It did not run; carry on with other work."
_ADVICE = "What has changed is withheld until you accept it. `anchorgate tools show` has the difference."
_FRESH_SECONDS = 60
_MOST_WITHHELD = 1000  # that are remembered for one session


class Tools:
    """A server's tools as the session of one request is shown them."""

    def __init__(self, ctx: RequestContext) -> None:
        self._ctx = ctx
        self._session = ctx.session
        self._upstream = ctx.server.name
        self._store = ctx.services.mcp

    def objection(self, name: str) -> Refusal | None:
        """Why this tool may not be called, by what is known without asking the server."""
        seen = self._session.tools.get(name)
        if seen and seen.digests:
            is_served = all(self._store.is_accepted(self._upstream, name, it) for it in seen.digests)
        else:
            accepted = [each.state == DefinitionState.ACCEPTED for each in self._known(name).values()]
            # A server that hides a changed tool from its list does not get it back that way. A session that
            # has no list yet is given one before its call is sent, and that may have an accepted definition.
            is_served = all(accepted) or (seen is None and any(accepted))
        return None if is_served else Refusal(Code.TOOL_CHANGED, _WITHHELD)

    def accepted_since_withheld(self) -> int:
        """How many of the definitions that this session was not given are accepted by now."""
        return sum(self._store.is_accepted(self._upstream, *each) for each in self._session.withheld_tools)

    def listing_key(self, request: Message) -> object:
        """All that a server's list could depend on. Take it before the list is asked for."""
        return self._ctx.server.link.epoch(self._session), _list_request(request)

    def is_stale(self, call: Message) -> bool:
        """Whether to list the tools again before this call. One that was never listed cannot have changed."""
        name = call.params["name"]
        known = len(self._known(name))
        if (seen := self._session.tools.get(name)) is None:
            return known > 0
        is_same = (seen.listing_key, seen.definitions_known) == (self.listing_key(call), known)
        return not is_same or time.monotonic() - seen.at > _FRESH_SECONDS

    async def refresh(self, call: Message) -> None:
        """Get the server ready for a call, and ask it for its tools if their last listing is stale."""
        await self._ctx.ready(call)
        if self.is_stale(call):
            async with self._session.listing:
                if self.is_stale(call):  # Another call of the session may just have asked.
                    await self._list(call)

    async def served(self, tools: list[Any], size: int, listed_under: object) -> list[Json]:
        """The listed tools that the client may see. `listed_under` is the request's `listing_key`."""
        if len(tools) > MOST_FOR_A_SERVER:
            raise unreachable(f"it lists more than {MOST_FOR_A_SERVER:,} tools")
        named = [tool for tool in tools if isinstance(wire.part(tool).get("name"), str)]
        listed = await parsing(size, lambda: [_listed(tool) for tool in named])
        if await self._findings(named):
            pairs = zip(listed, named, strict=True)
            listed = [replace(each, suspect=await self._findings(tool)) for each, tool in pairs]
        try:
            await self._store_news([each for each in listed if self._store.is_news(self._upstream, each)])
        finally:
            self._remember(listed, listed_under)
        return [tool for tool, each in zip(named, listed, strict=True) if self._is_accepted(each)]

    async def _list(self, call: Message) -> None:
        ctx, name = self._ctx, call.params["name"]
        listed_under, (params, headers) = self.listing_key(call), _list_request(call)
        await ctx.record_sent(Message({"method": "tools/list", "params": params}, headers))
        try:
            listing = await list_all_tools(ctx.request, params, headers, ctx.server.size_limit)
        except (NoList, Refusal) as error:
            if isinstance(error, Refusal) and error.code is not Code.OUTCOME_UNKNOWN:
                raise
            raise unreachable("it did not list its tools") from None
        self._session.tools.pop(name, None)
        try:
            await self.served(listing.tools, listing.size, listed_under)
        except Refusal:
            # What could not be stored is not accepted, and the other tools need not suffer for it.
            if self.objection(name):
                raise
        self._session.tools.setdefault(name, self._seen(name, (), listed_under))

    async def _findings(self, value: object) -> str | None:
        await asyncio.sleep(0)  # A list may be very long, and other calls must get a turn.
        findings = await self._ctx.services.holding.findings(await texts_in(value), "result")
        return " ".join(dict.fromkeys(finding.because for finding in findings)) or None

    async def _store_news(self, news: list[Listed]) -> None:
        try:
            if news:
                self._alert(await self._store.add_definitions(self._upstream, news))
        except (LogUnavailable, StateUnavailable):
            if any(each.suspect or each.digest not in self._known(each.name) for each in news):
                detail = "The gateway cannot keep its records just now. The call did not run."
                raise Refusal(Code.STATE_UNAVAILABLE, detail) from None

    def _remember(self, listed: list[Listed], listed_under: object) -> None:
        tools, withheld = self._session.tools, self._session.withheld_tools
        if len(tools) > MOST_FOR_A_SERVER:
            tools.clear()
        if len(withheld) > _MOST_WITHHELD:
            withheld.clear()
        withheld.update((each.name, each.digest) for each in listed if not self._is_accepted(each))
        for name, digests in grouped((each.name, each.digest) for each in listed).items():
            tools[name] = self._seen(name, digests, listed_under)

    def _seen(self, name: str, digests: Collection[str], listed_under: object) -> SeenTool:
        return SeenTool(frozenset(digests), listed_under, len(self._known(name)), time.monotonic())

    def _known(self, name: str) -> Mapping[str, Standing]:
        return self._store.definitions_of(self._upstream, name)

    def _is_accepted(self, tool: Listed) -> bool:
        return self._store.is_accepted(self._upstream, tool.name, tool.digest)

    def _alert(self, added: Added) -> None:
        """Raise one alert for a listing. A name that screening has found suspect is not repeated in it."""
        report, server = self._ctx.services.alerts.report, f"The MCP server `{self._upstream}`"
        if added.is_full:
            text = f"{server} has listed more tools than can be kept, so its newest are withheld."
            report("mcp_server", text, about=f"{self._upstream} full")
        match added.waiting:
            case []:
                return
            case [row] if not row.suspect:
                what = f"{server} has changed its tool {quoted(row.name)}."
            case rows:
                what = f"{server} has changed or suspect tools: {len(rows)}."
        about = wire.digest([self._upstream, sorted(row.name for row in added.waiting)])
        report("tool_changed", f"{what}\n{_ADVICE}", about=about, link="/tools")


def _list_request(request: Message) -> tuple[Json, dict[str, str]]:
    """The parameters and headers with which the client of `request` would ask for the list."""
    headers = request.headers_without("mcp-name", "mcp-param-")
    if not request.stateless:
        return {}, headers
    meta = {key: value for key, value in request.params["_meta"].items() if key in wire.CLIENT_KEYS}
    return {"_meta": meta}, headers | {"mcp-method": "tools/list"}


def _listed(tool: Json) -> Listed:
    definition = wire.encode(tool).decode()
    return Listed(tool["name"], wire.digest(json.loads(definition)), definition)
