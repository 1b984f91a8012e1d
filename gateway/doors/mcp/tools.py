"""Keeps a tool from the agent while its definition is not one that has been accepted.

A call is checked against the list that its own session gets, since a server may word a tool differently
for each client. A client need not list again after a change, so the gateway does: before a call, whenever the
server has announced a change or restarted, and whenever its last listing is a minute old.
"""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from gateway.base.refusal import Code, Refusal
from gateway.base.web.exchange import parsing
from gateway.base.web.problem import quoted
from gateway.doors.mcp.request_context import RequestContext
from gateway.doors.mcp.results import texts_in
from gateway.doors.services import Services
from gateway.log import LogUnavailable
from gateway.state.database import StateUnavailable
from gateway.state.definitions import MOST_FOR_A_SERVER, Added, Listed
from gateway.state.tables import DefinitionState
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import NoList, Session, list_all_tools, unreachable
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_WITHHELD = "The operator has yet to accept this tool's definition. It did not run; carry on with other work."
_FRESH_SECONDS = 60
_MOST_WITHHELD = 1000  # that are remembered for one session
# What a stateless request says about its client, in place of a handshake.
_CLIENT_KEYS = (
    wire.VERSION_KEY,
    *(f"io.modelcontextprotocol/client{key}" for key in ("Capabilities", "Info")),
)


class _Seen(NamedTuple):
    """What one listing said about one tool."""

    digests: frozenset[str]  # none if the tool was not in it
    listing_key: object
    definitions_known: int  # if more are known now, the tool has changed in another session
    at: float


@dataclass(slots=True)
class _View:
    """The server's tools as one session has been shown them."""

    tools: dict[str, _Seen] = field(default_factory=dict)
    withheld: set[tuple[str, str]] = field(default_factory=set)  # names and digests
    listing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Tools:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.mcp
        self._views: WeakKeyDictionary[Session, _View] = WeakKeyDictionary()

    def objection(self, session: Session, name: str) -> Refusal | None:
        """Why this tool may not be called, by what is known without asking the server."""
        seen = self._view(session).tools.get(name)
        if seen and seen.digests:
            is_served = all(self._store.is_accepted(session.upstream, name, it) for it in seen.digests)
        else:
            known = self._store.definitions_of(session.upstream, name).values()
            accepted = [each.state == DefinitionState.ACCEPTED for each in known]
            # A server that hides a changed tool from its list does not get it back that way. A session that
            # has no list yet is given one before its call is sent, and that may have an accepted definition.
            is_served = all(accepted) or (seen is None and any(accepted))
        return None if is_served else Refusal(Code.TOOL_CHANGED, _WITHHELD)

    def accepted_since_withheld(self, session: Session) -> int:
        """How many of the definitions that this session was not given are accepted by now."""
        return sum(self._store.is_accepted(session.upstream, *each) for each in self._view(session).withheld)

    def is_stale(self, ctx: RequestContext, call: Message) -> bool:
        """Whether to list the tools again before this call. One that was never listed cannot have changed."""
        name = call.params["name"]
        known = len(self._store.definitions_of(ctx.server.name, name))
        if (seen := self._view(ctx.session).tools.get(name)) is None:
            return known > 0
        is_same = (seen.listing_key, seen.definitions_known) == (listing_key(ctx, call), known)
        return not is_same or time.monotonic() - seen.at > _FRESH_SECONDS

    async def refresh(self, ctx: RequestContext, call: Message) -> None:
        """Ask the server for its tools, unless another call of the session just has. It must be ready."""
        async with self._view(ctx.session).listing:
            if self.is_stale(ctx, call):
                await self._list(ctx, call)

    async def served(
        self, ctx: RequestContext, tools: list[Any], size: int, listed_under: object
    ) -> list[Json]:
        """The listed tools that the client may see. `listed_under` is the request's `listing_key`."""
        if len(tools) > MOST_FOR_A_SERVER:
            raise unreachable(f"it lists more than {MOST_FOR_A_SERVER:,} tools")
        named = [tool for tool in tools if isinstance(wire.part(tool).get("name"), str)]
        listed = await self._learn(ctx, named, size, listed_under)
        return [
            tool
            for tool, each in zip(named, listed, strict=True)
            if self._store.is_accepted(ctx.server.name, each.name, each.digest)
        ]

    async def _list(self, ctx: RequestContext, call: Message) -> None:
        name = call.params["name"]
        listed_under, (params, headers) = listing_key(ctx, call), _list_request(call)
        await ctx.record_sent(Message.of({"method": "tools/list", "params": params}, headers))
        try:
            listing = await list_all_tools(ctx.request, params, headers, ctx.server.size_limit)
        except (NoList, Refusal) as error:
            if isinstance(error, Refusal) and error.code is not Code.OUTCOME_UNKNOWN:
                raise
            raise unreachable("it did not list its tools") from None
        view = self._view(ctx.session)
        view.tools.pop(name, None)
        try:
            await self.served(ctx, listing.tools, listing.size, listed_under)
        except Refusal:
            # What could not be stored is not accepted, and the other tools need not suffer for it.
            if self.objection(ctx.session, name):
                raise
        view.tools.setdefault(name, self._seen(ctx, name, (), listed_under))

    async def _learn(
        self, ctx: RequestContext, tools: list[Json], size: int, listed_under: object
    ) -> list[Listed]:
        upstream = ctx.server.name
        listed = await parsing(size, lambda: [_listed(tool) for tool in tools])
        if await self._findings(tools):
            listed = [
                replace(each, suspect=await self._findings(tool))
                for each, tool in zip(listed, tools, strict=True)
            ]
        try:
            if news := [each for each in listed if self._store.is_news(upstream, each)]:
                self._alert(upstream, await self._store.add_definitions(upstream, news))
        except (LogUnavailable, StateUnavailable):
            known = partial(self._store.definitions_of, upstream)
            if any(each.suspect or each.digest not in known(each.name) for each in news):
                detail = "The gateway cannot keep its records just now. The call did not run."
                raise Refusal(Code.STATE_UNAVAILABLE, detail) from None
        finally:
            self._remember(ctx, listed, listed_under)
        return listed

    async def _findings(self, value: object) -> str | None:
        await asyncio.sleep(0)  # A list may be very long, and other calls must get a turn.
        findings = await self._services.holding.findings(await texts_in(value), "result")
        return " ".join(dict.fromkeys(finding.because for finding in findings)) or None

    def _remember(self, ctx: RequestContext, listed: list[Listed], listed_under: object) -> None:
        digests = defaultdict(list)
        for each in listed:
            digests[each.name].append(each.digest)
        view = self._view(ctx.session)
        if len(view.tools) > MOST_FOR_A_SERVER:
            view.tools.clear()
        if len(view.withheld) > _MOST_WITHHELD:
            view.withheld.clear()
        named = ((each.name, each.digest) for each in listed)
        view.withheld.update(each for each in named if not self._store.is_accepted(ctx.server.name, *each))
        view.tools |= {name: self._seen(ctx, name, each, listed_under) for name, each in digests.items()}

    def _seen(self, ctx: RequestContext, name: str, digests: Collection[str], listed_under: object) -> _Seen:
        known = len(self._store.definitions_of(ctx.server.name, name))
        return _Seen(frozenset(digests), listed_under, known, time.monotonic())

    def _view(self, session: Session) -> _View:
        if session not in self._views:
            self._views[session] = _View()
        return self._views[session]

    def _alert(self, upstream: str, added: Added) -> None:
        """Raise one alert for a listing. A name that screening has found suspect is not repeated in it."""
        report, server = self._services.alerts.report, f"The MCP server `{upstream}`"
        if added.is_full:
            text = f"{server} has listed more tools than can be kept, so its newest are withheld."
            report("mcp_server", text, about=f"{upstream} full")
        match added.waiting:
            case []:
                return
            case [row] if not row.suspect:
                what = f"{server} has changed its tool {quoted(row.name)}."
            case rows:
                what = f"{server} has changed or suspect tools: {len(rows)}."
        advice = (
            "What has changed is withheld until you accept it. `anchorgate tools show` has the difference."
        )
        about = wire.digest([upstream, sorted(row.name for row in added.waiting)])
        report("tool_changed", f"{what}\n{advice}", about=about, link="/tools")


def listing_key(ctx: RequestContext, request: Message) -> object:
    """All that a server's list could depend on. Take it before the list is asked for."""
    return ctx.server.link.epoch(ctx.session), _list_request(request)


def _list_request(request: Message) -> tuple[Json, dict[str, str]]:
    """The parameters and headers with which the client of `request` would ask for the list."""
    headers = request.headers_without("mcp-name", "mcp-param-")
    if not request.stateless:
        return {}, headers
    meta = {key: value for key, value in request.params["_meta"].items() if key in _CLIENT_KEYS}
    return {"_meta": meta}, headers | {"mcp-method": "tools/list"}


def _listed(tool: Json) -> Listed:
    definition = wire.encode(tool).decode()
    return Listed(tool["name"], wire.digest(json.loads(definition)), definition)
