"""`/mcp/{upstream}`: MCP servers behind the pipeline, and the gateway's own tools at `/mcp/anchorgate`.

`door` reads each message and sends it one of three ways:

- `calls`: a request about a tool, a resource, a prompt or a task gets a verdict of its own.
- `passthrough`: a handshake, a list, a ping or a notification passes while the agent may use the server.
- `client_responses`: a client's response to a server's request stands or falls with the call behind it.

Two kinds of revision are served. In the handshake revisions a client opens a session with `initialize`. In
the stateless revision each request says in `_meta` what the handshake would have said.

- A message is parsed once, and judged by its body. A method that we do not know is refused.
- What a server says reaches the client only after it is screened and recorded.
- The agent's token stops here, and the server's credentials and session ids never come back out.
"""
