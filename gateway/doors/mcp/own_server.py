"""`/mcp/anchorgate`, the gateway's own MCP server. It speaks every revision, and keeps no sessions.

Its tools take the path of any other call. They need no entry in the policy, but a deny or a pin refuses them,
and so does a halt.
"""

from importlib.metadata import version

from gateway.base.call import Call
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal
from gateway.base.tool_names import OWN_SERVER
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem, quoted
from gateway.doors.mcp.own_tools import Output, OwnTools, RunStored
from gateway.doors.mcp.results import labelled, text_result
from gateway.doors.routes import Visit
from gateway.doors.services import Services
from gateway.log.records import Outcome
from gateway.pipeline import Attempt
from gateway.state.database import StateUnavailable
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import Reply
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json


class OwnServer:
    def __init__(self, services: Services, run_stored: RunStored) -> None:
        self._pipeline = services.pipeline
        self.tools = {tool.name: tool for tool in OwnTools(services, run_stored).all}
        self._info = {"name": OWN_SERVER, "version": version("anchorgate")}

    async def request(self, visit: Visit, request: Message) -> Reply:
        asked = wire.part(request.params, "_meta").get(wire.VERSION_KEY)
        if request.stateless and asked != wire.STATELESS_VERSION:
            data = {"supported": [wire.STATELESS_VERSION], "requested": asked}
            response = wire.error(request.id, wire.UNSUPPORTED_VERSION, "Unsupported protocol version.", data)
            return Reply(response, status=400)
        result = await self._result(visit, request)
        if request.stateless:
            result["resultType"] = "complete"
        return Reply(wire.result(request.id, result))

    async def _result(self, visit: Visit, request: Message) -> Json:
        match request.method, request.stateless:
            case "tools/call", _:
                return await self._call(visit, request)
            case "tools/list", stateless:
                tools = [tool.definition() for tool in self.tools.values()]
                return {"tools": tools, **(wire.UNCACHED if stateless else {})}
            case "server/discover", True:
                offer = {"supportedVersions": [wire.STATELESS_VERSION], "capabilities": {"tools": {}}}
                return {**offer, **wire.UNCACHED, "_meta": {"io.modelcontextprotocol/serverInfo": self._info}}
            case "initialize", False:
                agreed = wire.negotiated_version(request.params)
                return {"protocolVersion": agreed, "capabilities": {"tools": {}}, "serverInfo": self._info}
            case "ping", False:
                return {}
        raise Problem(404, "unknown_method", f"This server has only tools, and no {request.method}.")

    async def _call(self, visit: Visit, request: Message) -> Json:
        name, arguments = request.params["name"], request.params.get("arguments") or {}
        call = Call(f"{OWN_SERVER}.{name}", "mcp", visit.agent, visit.session, request.method, args=arguments)
        output = Output("")
        outcome: Outcome = {}

        async def forward() -> None:
            nonlocal output
            output, failed = await self._run(visit, name, arguments)
            outcome.update({"text": output.text, "failed": True} if failed else {"text": output.text})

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
            if output.relayed is None:  # Otherwise that call has run and is on record, whatever failed since.
                raise
        if output.relayed is not None:
            # The held call may have been of another revision.
            return wire.without(output.relayed, "resultType")
        result = text_result(request, output.text, failed="failed" in outcome)
        return labelled(result, Origin.GATEWAY, attempt.id)

    async def _run(self, visit: Visit, name: str, arguments: Json) -> tuple[Output, bool]:
        if (tool := self.tools.get(name)) is None:
            return Output(f"There is no tool named {quoted(name)}."), True
        try:
            return await tool.run(visit, strict_json.validated(tool.arguments, arguments)), False
        except Problem as problem:
            return Output(problem.detail), True
        except StateUnavailable:
            raise Refusal(Code.STATE_UNAVAILABLE, "The gateway cannot look that up just now.") from None
