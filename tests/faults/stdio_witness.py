"""An MCP server that the gateway runs. It notes each call in a file, as `witness` does in the history.

Its arguments are that file, the levers' file, and the offsets there of `log_synced` and `servers_die`.
"""

import json
import os
import sys
import time


def result_of(request):
    """What either MCP server answers."""
    match request["method"]:
        case "initialize":
            version, about = request["params"]["protocolVersion"], {"name": "witness", "version": "1"}
            return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
        case "tools/list":
            return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ("look", "send")]}
        case "tools/call":
            return {"content": [{"type": "text", "text": "ran"}]}
    return {}


def main(notes, levers, log_synced, servers_die):
    notes, levers = os.open(notes, os.O_WRONLY | os.O_APPEND), os.open(levers, os.O_RDONLY)

    def lever(offset):
        return int.from_bytes(os.pread(levers, 8, int(offset)), sys.byteorder)

    for line in sys.stdin:
        if "id" not in (request := json.loads(line)):
            continue
        answer = json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result_of(request)}) + "\n"
        if request["method"] == "tools/call":
            note = [request["params"]["arguments"]["mark"], time.time_ns(), lever(log_synced)]
            os.write(notes, f"{json.dumps(note)}\n".encode())
            if length := lever(servers_die):
                os.write(1, answer[: length - 1].encode())
                return
        os.write(1, answer.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
