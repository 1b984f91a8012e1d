"""A stdio MCP server with one tool for each of its arguments. Each tool repeats its `text`."""

import json
import sys

SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}, "amount": {"type": "number"}}}


def result(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "named", "version": "1"}}
        return {"protocolVersion": params["protocolVersion"], **about}
    if method == "tools/list":
        names = enumerate(sys.argv[1:])
        return {
            "tools": [{"name": name, "description": f"Tool {n}", "inputSchema": SCHEMA} for n, name in names]
        }
    return (
        {"content": [{"type": "text", "text": params["arguments"]["text"]}]}
        if method == "tools/call"
        else None
    )


for message in map(json.loads, sys.stdin):
    if "id" in message:
        found = result(message["method"], message.get("params"))
        answer = {"result": found} if found else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
