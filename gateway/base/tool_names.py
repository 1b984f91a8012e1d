"""A policy has one name for an MCP tool, whichever door or transcript reports the call."""

OWN_SERVER = "anchorgate"  # the MCP server of the gateway's own tools


def policy_name(tool: str) -> str:
    """`server.tool` for a harness's `mcp__server__tool`. Any other name stays as it is."""
    server, _, name = tool.removeprefix("mcp__").partition("__")
    return f"{server}.{name}" if tool.startswith("mcp__") and server and name else tool


def server_of(tool: str) -> str:
    """`mail` for `mail.trash`, for `mail:resource`, and for `mail` itself."""
    return policy_name(tool).replace(":", ".").partition(".")[0]


def is_part_of(tool: str, whole: str) -> bool:
    """`mail` stands for `mail.trash` and `mail:resource` too, in any case and by either name."""
    tool, whole = policy_name(tool).casefold(), policy_name(whole).casefold()
    return tool == whole or tool.startswith((f"{whole}.", f"{whole}:"))
