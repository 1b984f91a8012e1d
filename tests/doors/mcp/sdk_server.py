"""The official Python SDK's server: HTTP+SSE at `/sse`, and Streamable HTTP behind a 307 at `/mounted`."""

import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from starlette.applications import Starlette
from starlette.routing import Mount

server = MCPServer("sdk", log_level="ERROR")


@server.tool()
async def echo(message: str, context: Context) -> str:
    await context.report_progress(1, 1)
    return f"Echo: {message}"


streamable = server.streamable_http_app(streamable_http_path="/")
routes = [Mount("/mounted", streamable), *server.sse_app().routes]
app = Starlette(routes=routes, lifespan=lambda app: server.session_manager.run())
uvicorn.run(app, port=int(sys.argv[1]), log_level="error")
