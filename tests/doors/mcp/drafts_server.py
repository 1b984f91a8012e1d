"""An MCP server on the official SDK. Each draft is a file in the folder that it is given."""

import sys
import time
from pathlib import Path

from mcp.server.mcpserver import MCPServer

server, folder = MCPServer("drafts"), Path(sys.argv[1])


@server.tool()
def get_draft(draft_id: str, full: bool) -> str:
    return f"Fetched at {time.time_ns()}\n{(folder / draft_id).read_text()}"


@server.tool()
def send_draft(draft_id: str) -> str:
    (folder / draft_id).rename(folder / f"{draft_id}.sent")
    return "Sent."


server.run()
