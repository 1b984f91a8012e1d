"""Putting a harness behind the gateway (`connect`), and checking that it still is (`doctor`).

- Every change is planned and shown before it is made, and a receipt lets `--undo` take it back.
- The agent may have written any of its own files. So root reads them as their owner, and runs no hook that
  is not exactly what we installed. An MCP server is tried only once the operator has agreed to its command.
- `hook_program` and the feed run on the agent's machine, on Python 3.8 with nothing installed.

What differs by harness comes from its adapter in `gateway.harnesses`.
"""
