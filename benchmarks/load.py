"""A closed-loop load driver for loopback. A call counts only if its own text comes back."""

import asyncio
import itertools
import json
import re
import time
from dataclasses import dataclass
from typing import Any

from gateway.upstream.mcp.wire import STATELESS_VERSION, VERSION_KEY

_LENGTH = re.compile(rb"(?i)content-length: *(\d+)")
_CLIENT = {"name": "bench", "version": "1"}
_META = {
    VERSION_KEY: STATELESS_VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": _CLIENT,
}
_numbers = itertools.count(1)

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@dataclass(frozen=True)
class Target:
    port: int
    path: str
    token: str = "none"
    revision: str | None = None  # of MCP; None for plain HTTP


class Driver:
    """One client, and one MCP session if there is such a thing, over a connection for each call at once."""

    def __init__(self, target: Target) -> None:
        self._target = target
        headers = {
            "host": f"127.0.0.1:{target.port}",
            "authorization": f"Bearer {target.token}",
            "content-type": "application/json",
        }
        if target.revision:
            headers |= {
                "accept": "application/json, text/event-stream",
                "mcp-protocol-version": target.revision,
            }
        if target.revision == STATELESS_VERSION:
            headers |= {"mcp-method": "tools/call", "mcp-name": "echo"}
        lines = [f"POST {target.path} HTTP/1.1", *map(": ".join, headers.items()), ""]
        self._head = "\r\n".join(lines).encode()

    async def open(self) -> "Driver":
        if self._target.revision not in (None, STATELESS_VERSION):
            connection = await self._connect()
            hello = {"protocolVersion": self._target.revision, "capabilities": {}, "clientInfo": _CLIENT}
            head, _ = await self._post(connection, _message(id=0, method="initialize", params=hello))
            self._head += b"".join(re.findall(rb"(?i)mcp-session-id:.*\r\n", head))
            await self._post(connection, _message(method="notifications/initialized"))
            connection[1].close()
        return self

    async def latencies(self, at_once: int, seconds: float, words: int = 40, **more: Any) -> list[float]:
        """Each connection makes calls for `seconds`, and at least one."""
        deadline = time.perf_counter() + seconds
        each = await asyncio.gather(*(self._calls(deadline, "word " * words, more) for _ in range(at_once)))
        return list(itertools.chain(*each))

    async def _calls(self, deadline: float, filler: str, more: dict[str, Any]) -> list[float]:
        connection = await self._connect()
        found: list[float] = []
        while time.perf_counter() < deadline or not found:
            text = f"call {(number := next(_numbers))} {filler}"
            request = self._request(number, {"text": text, **more})
            started = time.perf_counter()
            head, body = await self._post(connection, request)
            found.append(time.perf_counter() - started)
            if not head.startswith(b"HTTP/1.1 200") or text.encode() not in body:
                raise RuntimeError(f"a wrong reply: {(head + body)[:2000]!r}")
        connection[1].close()
        return found

    def _request(self, number: int, arguments: dict[str, Any]) -> bytes:
        if self._target.revision is None:
            return json.dumps(arguments).encode()
        meta = {"_meta": _META} if self._target.revision == STATELESS_VERSION else {}
        return _message(
            id=number, method="tools/call", params={"name": "echo", "arguments": arguments, **meta}
        )

    async def _connect(self) -> Connection:
        return await asyncio.open_connection("127.0.0.1", self._target.port)

    async def _post(self, connection: Connection, request: bytes) -> tuple[bytes, bytes]:
        reader, writer = connection
        writer.write(b"%scontent-length: %d\r\n\r\n%s" % (self._head, len(request), request))
        head, chunks = await reader.readuntil(b"\r\n\r\n"), []
        if length := _LENGTH.search(head):
            return head, await reader.readexactly(int(length[1]))
        while chunk := (await reader.readexactly(int(await reader.readline(), 16) + 2))[:-2]:
            chunks.append(chunk)
        return head, b"".join(chunks)


def _message(**fields: Any) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **fields}).encode()
