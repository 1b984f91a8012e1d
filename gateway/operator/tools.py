"""The names by which an operator's pin may address a tool."""

from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from sqlmodel import select

from gateway.base.document import suggestion
from gateway.base.tool_names import is_part_of, policy_name, server_of
from gateway.base.web.problem import Problem, quoted
from gateway.operator.policy import entries_of
from gateway.policy.match import listed
from gateway.server.parts import Parts
from gateway.state.database import StateUnavailable
from gateway.state.tables import Approval, McpTool

_FORWARD_PROXY = "net"


def known_tools(gateway: Parts) -> list[str]:
    """Those that the settings or the policy name, that an MCP server has listed, or that have had a card."""
    names = {_FORWARD_PROXY, *gateway.settings.upstreams, *gateway.policy.current.knowledge.tools}
    for glob in _globs(gateway):
        names.add(server_of(glob) if "*" in glob else glob)
    with suppress(StateUnavailable), gateway.database.reading() as session:
        names.update(map(".".join, session.exec(select(McpTool.upstream, McpTool.name))))
        names.update(line.partition(" ")[0] for line in session.exec(select(Approval.summary).distinct()))
    return sorted({policy_name(name) for name in names if name and "*" not in name}, key=str.casefold)


def check_known_tool(gateway: Parts, tool: str) -> None:
    """A mistyped name would report success and pause nothing."""
    known = known_tools(gateway)
    if not (any(is_part_of(name, tool) for name in known) or _may_exist(gateway, tool, known)):
        detail = f"No tool is named {quoted(tool)}, so nothing was pinned; {suggestion(tool, known)}"
        raise Problem(422, "unknown_tool", detail)


def _may_exist(gateway: Parts, tool: str, known: list[str]) -> bool:
    """Whether a pattern of the policy fits it. The gateway cannot list the tools of an agent's process."""
    server = server_of(tool)
    if "." in policy_name(tool) and _has_listed_its_tools(gateway, server):
        return False
    has_server = any(is_part_of(name, server) for name in known)
    globs = (glob for glob in _globs(gateway) if has_server or not glob.startswith("*"))
    return any(fnmatchcase(policy_name(tool).casefold(), glob.casefold()) for glob in globs)


def _has_listed_its_tools(gateway: Parts, server: str) -> bool:
    with gateway.database.reading() as session:
        return session.exec(select(McpTool).where(McpTool.upstream == server)).first() is not None


def _globs(gateway: Parts) -> Iterator[str]:
    for entry in entries_of(gateway.policy.current):
        yield from listed(entry.written.get("match", {}).get("tool"))
