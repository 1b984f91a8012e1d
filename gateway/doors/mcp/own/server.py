"""`/mcp/anchorgate`, a server of both eras that keeps no sessions.

Its tools take the path of any other call. They need no entry in the policy, but a deny or a pin refuses them,
and so does a halt.
"""

from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from gateway.base.call import Call
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal
from gateway.base.tool_names import OWN_SERVER
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem, quoted
from gateway.doors.mcp.own.tool import Said, Tool
from gateway.doors.mcp.results import labelled, text_result
from gateway.doors.routes import Visit
from gateway.pipeline import Attempt, Outcome, Pipeline
from gateway.state.database import StateUnavailable
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import Reply
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}


class OwnServer:
    def __init__(self, pipeline: Pipeline, tools: Iterable[Tool[Any]]) -> None:
        self._pipeline = pipeline
        self.tools = {tool.name: tool for tool in tools}
        self._info = {"name": OWN_SERVER, "version": version("anchorgate")}

    async def ask(self, visit: Visit, request: Message) -> Reply:
        asked = wire.part(request.params, "_meta").get(wire.VERSION_KEY)
        if request.stateless and asked != wire.STATELESS_VERSION:
            data = {"supported": [wire.STATELESS_VERSION], "requested": asked}
            response = wire.error(request.id, wire.UNSUPPORTED_VERSION, "Unsupported protocol version.", data)
            return Reply(response, 0, 400)
        result = await self._result(visit, request)
        if request.stateless:
            result["resultType"] = "complete"
        return Reply(wire.result(request.id, result), 0)

    async def _result(self, visit: Visit, request: Message) -> Json:
        match request.method, request.stateless:
            case "tools/call", _:
                return await self._call(visit, request)
            case "tools/list", stateless:
                tools = [tool.definition() for tool in self.tools.values()]
                return {"tools": tools, **(_UNCACHED if stateless else {})}
            case "server/discover", True:
                offer = {"supportedVersions": [wire.STATELESS_VERSION], "capabilities": {"tools": {}}}
                return {**offer, **_UNCACHED, "_meta": {"io.modelcontextprotocol/serverInfo": self._info}}
            case "initialize", False:
                asked = request.params.get("protocolVersion")
                agreed = asked if asked in wire.HANDSHAKE_VERSIONS else wire.HANDSHAKE_VERSIONS[0]
                return {"protocolVersion": agreed, "capabilities": {"tools": {}}, "serverInfo": self._info}
            case "ping", False:
                return {}
        raise Problem(404, "unknown_method", f"This server has only tools, and no {request.method}.")

    async def _call(self, visit: Visit, request: Message) -> Json:
        name, arguments = request.params["name"], request.params.get("arguments") or {}
        call = Call(f"{OWN_SERVER}.{name}", "mcp", visit.agent, visit.session, request.method, args=arguments)
        said = Said("")
        outcome: Outcome = {}

        async def forward() -> None:
            nonlocal said
            said, failed = await self._run(visit, name, arguments)
            outcome.update(text=said.text, **({"failed": True} if failed else {}))

        attempt = Attempt(
            call,
            visit.exchange,
            lambda: arguments,
            forward,
            received=outcome.copy,
            origin=Origin.GATEWAY,
            size=len(request.content),
        )
        try:
            await self._pipeline.run(attempt)
        except Refusal:
            if said.relayed is None:  # otherwise that call has run and is on record, whatever failed since
                raise
        if said.relayed is not None:
            # The held call may have been of the other era.
            return {key: value for key, value in said.relayed.items() if key != "resultType"}
        result = text_result(request, said.text, failed="failed" in outcome)
        return labelled(result, Origin.GATEWAY, attempt.id)

    async def _run(self, visit: Visit, name: str, arguments: Json) -> tuple[Said, bool]:
        if (tool := self.tools.get(name)) is None:
            return Said(f"There is no tool named {quoted(name)}."), True
        try:
            return await tool.run(visit, strict_json.validated(tool.arguments, arguments)), False
        except Problem as problem:
            return Said(problem.detail), True
        except StateUnavailable:
            raise Refusal(Code.STATE_UNAVAILABLE, "The gateway cannot look that up just now.") from None
