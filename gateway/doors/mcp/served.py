"""The tools that this door serves, as the hook door needs them.

A harness asks its hook before it sends a tool call here. The hook's attempt is built from the request that
would arrive, so both have one digest: one card, one rejection and one stored call answer for either.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from gateway.call import Call
from gateway.doors.mcp.answer import Answer
from gateway.doors.mcp.calls import Calls
from gateway.doors.mcp.line import Line
from gateway.doors.mcp.server import Server
from gateway.doors.mcp.sessions import Sessions
from gateway.mcp import wire
from gateway.mcp.link import Session
from gateway.mcp.message import Message
from gateway.mcp.wire import Json
from gateway.pipeline import Attempt, Pipeline
from gateway.tool_names import OWN_SERVER
from gateway.web.visit import Visit


@dataclass(frozen=True)
class ServedTools:
    pipeline: Pipeline
    calls: Calls
    sessions: Sessions
    servers: Mapping[str, Server]
    listed_by: Callable[[str], Collection[str]]  # the names of the tools that an upstream has listed
    own: Collection[str]

    def names(self) -> dict[str, Collection[str]]:
        return {OWN_SERVER: self.own} | {name: self.listed_by(name) for name in self.servers}

    def announcement(self, visit: Visit, call: Call, upstream: str, params: Json) -> Attempt:
        """`params` are those of the coming `tools/call`."""
        if upstream == OWN_SERVER:
            return Attempt(call, visit.exchange, lambda: call.args)
        # A client that has no session speaks the stateless revision.
        session = self.sessions.latest(visit.agent, upstream)
        session = session or self.sessions.shared(visit.agent, upstream, stateless=True)
        answer = Answer(visit.exchange)
        line = Line(self.pipeline, self.servers[upstream], session, str(call.session), answer, visit.token)
        return self.calls.announcement(line, _request(session, params), call)


def _request(session: Session, params: Json) -> Message:
    """An approval is bound to the headers that are passed on, and a harness sends the same each time."""
    if session.handshake:
        headers = {**session.passed_headers, "mcp-protocol-version": session.handshake["protocolVersion"]}
        return Message.of(wire.request(0, "tools/call", params), headers)
    meta = {wire.VERSION_KEY: wire.STATELESS_VERSION, "io.modelcontextprotocol/clientCapabilities": {}}
    headers = {
        **session.passed_headers,
        "mcp-protocol-version": wire.STATELESS_VERSION,
        "mcp-method": "tools/call",
        "mcp-name": wire.to_header(params["name"]),
    }
    return Message.of(wire.request(0, "tools/call", {**params, "_meta": meta}), headers)
