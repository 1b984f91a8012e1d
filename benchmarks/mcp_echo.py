"""An MCP server on stdio with one tool, `echo`. A peer runs a copy, so it uses only the standard library."""

import asyncio
import json
import sys
from typing import Any

_RESULTS: dict[str, Any] = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "echo", "version": "1"},
    },
    "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
    "tools/list": {"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]},
}
_CACHEABLE = {"ttlMs": 60_000, "cacheScope": "public"}


async def answer(content: bytes) -> bytes:
    message = json.loads(content or b"{}")
    if "id" not in message:
        return b""
    result = _RESULTS.get(message["method"], {})
    if message["method"] == "tools/call":
        arguments = message["params"]["arguments"]
        if "sleep" in arguments:
            await asyncio.sleep(arguments["sleep"])
        result = {"content": [{"type": "text", "text": arguments["text"]}]}
    if b"io.modelcontextprotocol/protocolVersion" in content:
        result = result | {"resultType": "complete"} | (_CACHEABLE if message["method"] in _RESULTS else {})
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode()


async def _stdio() -> None:
    async def serve(line: bytes) -> None:
        if reply := await answer(line):
            print(reply.decode(), flush=True)

    lines = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    async with asyncio.TaskGroup() as serving:
        async for line in lines:
            serving.create_task(serve(line))


if __name__ == "__main__":
    asyncio.run(_stdio())
