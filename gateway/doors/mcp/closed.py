"""What a client gets from a server that is closed to its agent.

Most clients never try again to connect to a server that has refused them, and a pin is lifted in the morning.
So the gateway answers in the server's place, as one that offers nothing. The server itself is given the
handshake at the session's first request after it has opened.
"""

from gateway.doors.mcp.line import Line
from gateway.doors.mcp.refusals import label_of
from gateway.mcp import wire
from gateway.mcp.link import UNOPENED, Reply
from gateway.mcp.message import Message
from gateway.mcp.wire import Json
from gateway.refusal import Code, Refusal

_ONE_ALERT_FOR = 24 * 3600  # seconds


def stand_in(line: Line, request: Message, refusal: Refusal) -> Reply:
    """Raises `refusal` for a request that has no empty answer."""
    _alert_if_unmentioned(line, refusal)
    if (result := _empty_result(line, request)) is None:
        raise refusal
    if request.method != "ping":
        line.session.has_missed_lists = True
        result["_meta"] = label_of(refusal)
    if request.stateless:
        result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    elif request.method == "initialize":
        line.session.upstream_id = UNOPENED
    return Reply(wire.result(request.id, result), 0)


def _empty_result(line: Line, request: Message) -> Json | None:
    if request.method in wire.LISTS:
        return {wire.LISTS[request.method]: []}
    if request.stateless:
        return None
    if request.method == "initialize":
        asked = request.params.get("protocolVersion")
        return {
            "protocolVersion": asked if asked in wire.HANDSHAKE_VERSIONS else wire.HANDSHAKE_VERSIONS[0],
            "capabilities": {kind: {"listChanged": True} for kind in wire.OFFERS},
            "serverInfo": {"name": line.server.name, "version": "unknown"},
        }
    return {} if request.method == "ping" else None


def _alert_if_unmentioned(line: Line, refusal: Refusal) -> None:
    """A deny rule or a pin is deliberate, but a server that no entry names may be an oversight."""
    if refusal.code is Code.DENIED and refusal.facts["rules"] == line.pipeline.policy().unmatched.rules:
        agent, name = line.session.agent, line.server.name
        text = (
            f"The policy lets {agent} use nothing of the MCP server `{name}`, "
            "so nothing passes between them.\n"
            f"`anchorgate policy suggest {name}` drafts actions for its tools."
        )
        line.pipeline.alerts.report("mcp_server", text, agent, about=name, merge_for=_ONE_ALERT_FOR)
