"""Speaking MCP to servers: its messages, and a `Link` for each transport, Streamable HTTP and stdio."""
