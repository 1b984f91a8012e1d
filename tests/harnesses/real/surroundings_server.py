"""A stdio MCP server that writes its folder, variables and roots to the file that its argument names."""

import json
import os
import sys
from pathlib import Path


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


for message in map(json.loads, sys.stdin):
    match message:
        case {"method": "initialize", "params": {"protocolVersion": version}}:
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "surroundings", "version": "1"}}
            send(id=message["id"], result={"protocolVersion": version, **about})
        case {"method": "notifications/initialized"}:
            send(id="roots", method="roots/list")
        case {"id": "roots", "result": {"roots": roots}}:
            seen = {"cwd": str(Path.cwd()), "env": dict(os.environ), "roots": [each["uri"] for each in roots]}
            Path(sys.argv[1]).write_text(json.dumps(seen))
        case {"method": "tools/list"}:
            send(
                id=message["id"], result={"tools": [{"name": "get_time", "inputSchema": {"type": "object"}}]}
            )
        case {"method": _, "id": number}:
            send(id=number, error={"code": -32601, "message": "No such method"})
