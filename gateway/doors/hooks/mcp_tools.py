"""Which MCP tool a hook asks about. A harness joins a server's name to a tool's, and respells both.

A name decides only which rules are consulted. A call that merely looks like one of a served tool is judged
and recorded all the same, and the MCP door judges again whatever really arrives there.
"""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from gateway.base.call import Call
from gateway.base.tool_names import OWN_SERVER
from gateway.doors.hooks.request import Payload
from gateway.doors.routes import Visit
from gateway.pipeline import Attempt
from gateway.upstream.mcp.wire import Json

# Codex shortens a long name, and tells two that it spells alike apart, with a hash at the end.
_HASHED = re.compile(r"(.+?)_?[0-9a-f]{12}")


class ServedTools(Protocol):
    def names(self) -> Mapping[str, Collection[str]]:
        """Each server that the gateway serves, with the tools that it is known to list."""

    def announcement(self, visit: Visit, call: Call, upstream: str, params: Json) -> Attempt: ...


class McpTool(NamedTuple):
    server: str
    name: str
    is_served: bool = False


def identify(payload: Payload, served: Mapping[str, Collection[str]]) -> McpTool | None:
    """None for a tool that is the harness's own."""
    if payload.mcp_context:
        server, name = payload.mcp_context.server_name, payload.mcp_context.tool_name
        return McpTool(server, name, server in served and (server != OWN_SERVER or name in served[server]))
    if not payload.tool_name.startswith("mcp__"):
        return None
    joined = payload.tool_name.removeprefix("mcp__")
    told = payload.mcp_server.name if payload.mcp_server else None
    # A name that the harness has left as it is comes before one that only became the same.
    for server in sorted(served, key=lambda name: (name != payload.spelling(name), name)):
        rest = joined.removeprefix(f"{payload.spelling(server)}__")
        if told in (None, server) and rest != joined and rest:
            if listed := _listed_as(rest, served[server], payload):
                return McpTool(server, listed, is_served=True)
            # Unless the harness names the server, `wiki__old__erase` may be a tool of `wiki__old`.
            if server != OWN_SERVER and (told or "__" not in rest):
                return McpTool(server, rest, is_served=True)
    return _not_served(joined, told and payload.spelling(told), set(map(payload.spelling, served)))


def _listed_as(spelt: str, listed: Collection[str], payload: Payload) -> str | None:
    if spelt in listed:
        return spelt
    alike = [name for name in listed if payload.spelling(name) == spelt]
    if not alike and (hashed := _HASHED.fullmatch(spelt)):
        alike = [name for name in listed if payload.spelling(name).startswith(hashed[1])]
    return alike[0] if len(alike) == 1 else None


def _not_served(joined: str, told: str | None, served: Collection[str]) -> McpTool | None:
    """The rules of a served server are never lent to another whose name only begins like it."""
    if told and joined.startswith(f"{told}__"):
        return McpTool(told, joined.removeprefix(f"{told}__"))
    server, _, name = joined.partition("__")
    while server in served and "__" in name:
        more, _, name = name.partition("__")
        server = f"{server}__{more}"
    return McpTool(server, name) if server and name else None
