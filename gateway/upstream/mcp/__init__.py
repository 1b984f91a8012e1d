"""Speaking MCP: its messages, and the links to servers over HTTP and stdio. Nothing here judges a call."""
