"""How well `policy suggest` classes the tools of real MCP servers."""
