"""Keeping a tool from the agent while its definition is not one that has been accepted.

A call is held against what the server lists to that same session, since a server may word a tool differently
for each client. A client need not list again after a change, so the gateway does: before a call, whenever the
server has announced a change or restarted, and whenever its last listing is a minute old.
"""

import asyncio
import hashlib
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
from gateway.doors.mcp.request_context import Line
from gateway.doors.mcp.results import texts_in
from gateway.log import LogUnavailable
from gateway.pipeline import Pipeline
from gateway.state.database import StateUnavailable
from gateway.state.definitions import MOST_FOR_A_SERVER, Added, Definitions, Listed
from gateway.state.tables import DefinitionState
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import NoList, Session, every_tool, unreachable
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
    circumstances: object
    definitions_known: int  # if more are known now, the tool has changed in another session
    at: float


@dataclass(slots=True)
class _View:
    """The server's tools as one session has been shown them."""

    tools: dict[str, _Seen] = field(default_factory=dict)
    withheld: set[tuple[str, str]] = field(default_factory=set)  # names and digests
    listing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Tools:
    def __init__(self, pipeline: Pipeline, definitions: Definitions) -> None:
        self._pipeline = pipeline
        self._definitions = definitions
        self._views: WeakKeyDictionary[Session, _View] = WeakKeyDictionary()

    def names(self, upstream: str) -> Collection[str]:
        return self._definitions.names(upstream)

    def objection(self, session: Session, name: str) -> Refusal | None:
        """Why this tool may not be called, by what is known without asking the server."""
        seen = self._view(session).tools.get(name)
        if seen and seen.digests:
            is_served = all(
                self._definitions.is_accepted(session.upstream, name, each) for each in seen.digests
            )
        else:
            known = self._definitions.of(session.upstream, name).values()
            accepted = [each.state == DefinitionState.ACCEPTED for each in known]
            # A server that hides a changed tool from its list does not get it back that way. A session that
            # has no list yet is given one before its call is sent, and that may have an accepted definition.
            is_served = all(accepted) or (seen is None and any(accepted))
        return None if is_served else Refusal(Code.TOOL_CHANGED, _WITHHELD)

    def accepted_since_withheld(self, session: Session) -> int:
        """How many of the definitions that this session was not given are accepted by now."""
        return sum(
            self._definitions.is_accepted(session.upstream, *each) for each in self._view(session).withheld
        )

    def is_stale(self, line: Line, call: Message) -> bool:
        """A tool that was never listed has no definition that could have changed."""
        name = call.params["name"]
        known = len(self._definitions.of(line.server.name, name))
        if (seen := self._view(line.session).tools.get(name)) is None:
            return known > 0
        is_same = (seen.circumstances, seen.definitions_known) == (circumstances(line, call), known)
        return not is_same or time.monotonic() - seen.at > _FRESH_SECONDS

    async def refresh(self, line: Line, call: Message) -> None:
        """Ask the server for its tools, unless another call of the session just has. It must be ready."""
        async with self._view(line.session).listing:
            if self.is_stale(line, call):
                await self._list(line, call)

    async def served(self, line: Line, tools: list[Any], size: int, asked_in: object) -> list[Json]:
        """The listed tools that the client may see. `asked_in` is the `circumstances` of the request."""
        if len(tools) > MOST_FOR_A_SERVER:
            raise unreachable(f"it lists more than {MOST_FOR_A_SERVER:,} tools")
        named = [tool for tool in tools if isinstance(wire.part(tool).get("name"), str)]
        listed = await self._learn(line, named, size, asked_in)
        return [
            tool
            for tool, each in zip(named, listed, strict=True)
            if self._definitions.is_accepted(line.server.name, each.name, each.digest)
        ]

    async def _list(self, line: Line, call: Message) -> None:
        server, gone, name = line.server, line.answer.gone, call.params["name"]
        asked_in, (params, headers) = circumstances(line, call), _as_its_client(call)
        ask = partial(server.ask, line.session, pass_on=line.pass_on, gone=gone, given_up=gone)
        await line.record_sent(Message.of({"method": "tools/list", "params": params}, headers))
        try:
            listing = await every_tool(ask, params, headers, server.limit)
        except (NoList, Refusal) as error:
            if isinstance(error, Refusal) and error.code is not Code.OUTCOME_UNKNOWN:
                raise
            raise unreachable("it did not list its tools") from None
        view = self._view(line.session)
        view.tools.pop(name, None)
        try:
            await self.served(line, listing.tools, listing.size, asked_in)
        except Refusal:
            # What could not be stored is not accepted, and the other tools need not suffer for it.
            if self.objection(line.session, name):
                raise
        view.tools.setdefault(name, self._seen(line, name, (), asked_in))

    async def _learn(self, line: Line, tools: list[Json], size: int, asked_in: object) -> list[Listed]:
        upstream = line.server.name
        listed = await parsing(size, lambda: [_listed(tool) for tool in tools])
        if await self._findings(tools):
            listed = [
                replace(each, suspect=await self._findings(tool))
                for each, tool in zip(listed, tools, strict=True)
            ]
        try:
            if news := [each for each in listed if self._definitions.is_news(upstream, each)]:
                self._announce(
                    upstream, await self._pipeline.state.run(self._definitions.add, upstream, news)
                )
        except (LogUnavailable, StateUnavailable):
            if any(
                each.suspect or each.digest not in self._definitions.of(upstream, each.name) for each in news
            ):
                detail = "The gateway cannot keep its records just now. The call did not run."
                raise Refusal(Code.STATE_UNAVAILABLE, detail) from None
        finally:
            self._remember(line, listed, asked_in)
        return listed

    async def _findings(self, value: object) -> str | None:
        await asyncio.sleep(0)  # a list may be very long
        findings = await self._pipeline.holding.findings(await texts_in(value), "result")
        return " ".join(dict.fromkeys(finding.because for finding in findings)) or None

    def _remember(self, line: Line, listed: list[Listed], asked_in: object) -> None:
        digests = defaultdict(list)
        for each in listed:
            digests[each.name].append(each.digest)
        view = self._view(line.session)
        if len(view.tools) > MOST_FOR_A_SERVER:
            view.tools.clear()
        if len(view.withheld) > _MOST_WITHHELD:
            view.withheld.clear()
        named = ((each.name, each.digest) for each in listed)
        view.withheld.update(
            each for each in named if not self._definitions.is_accepted(line.server.name, *each)
        )
        view.tools |= {name: self._seen(line, name, each, asked_in) for name, each in digests.items()}

    def _seen(self, line: Line, name: str, digests: Collection[str], asked_in: object) -> _Seen:
        known = len(self._definitions.of(line.server.name, name))
        return _Seen(frozenset(digests), asked_in, known, time.monotonic())

    def _view(self, session: Session) -> _View:
        if session not in self._views:
            self._views[session] = _View()
        return self._views[session]

    def _announce(self, upstream: str, added: Added) -> None:
        """One alert for one listing. A name that screening has found suspect is not repeated in it."""
        report, server = self._pipeline.alerts.report, f"The MCP server `{upstream}`"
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
        about = _digest([upstream, sorted(row.name for row in added.waiting)])
        report("tool_changed", f"{what}\n{advice}", about=about, link="/tools")


def circumstances(line: Line, request: Message) -> object:
    """All that a server's list could depend on. Take it before the list is asked for."""
    return line.server.link.epoch(line.session), _as_its_client(request)


def _as_its_client(request: Message) -> tuple[Json, dict[str, str]]:
    """The parameters and headers with which the client of `request` would ask for the list."""
    headers = {
        name: text
        for name, text in request.headers.items()
        if not name.startswith(("mcp-name", "mcp-param-"))
    }
    if not request.stateless:
        return {}, headers
    meta = {key: value for key, value in request.params["_meta"].items() if key in _CLIENT_KEYS}
    return {"_meta": meta}, headers | {"mcp-method": "tools/list"}


def _listed(tool: Json) -> Listed:
    definition = wire.encode(tool).decode()
    return Listed(tool["name"], _digest(json.loads(definition)), definition)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
