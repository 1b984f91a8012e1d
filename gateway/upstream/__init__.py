"""Reaching the tools: `http` for HTTP services and `mcp` for MCP servers.

- Nothing here judges a call. It sends what the pipeline has let through, once, and never retries.
- What is forwarded is what was judged, so input that a server could read another way is refused.
- The gateway's credentials are added on the way out, and blanked in whatever comes back.
"""
