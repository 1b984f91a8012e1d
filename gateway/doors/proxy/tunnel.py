"""A CONNECT tunnel: two sockets, each written with what the other reads.

- Nothing queues here. While one side has anything left to write, the other is not read.
- Each direction ends by itself. A tunnel that is cut is reset, so that it never looks finished.
"""

import asyncio
import socket
import struct
import time
from contextlib import suppress
from typing import cast

from gateway.base.refusal import Code, Refusal
from gateway.base.web.disconnect import until
from gateway.doors.proxy.destination import Address
from gateway.doors.proxy.dialer import Route, unreachable
from gateway.pipeline import Outcome

IDLE_SECONDS = 15 * 60  # longer than model APIs let a request take

_CONNECT_SECONDS = 10
_MOST_EARLY = 64 * 1024
_DISCARD_ON_CLOSE = struct.pack("ii", 1, 0)


class End(asyncio.Protocol):
    """One socket of a tunnel. What arrives before it is joined to the other is kept for it."""

    transport: asyncio.Transport

    def __init__(self) -> None:
        loop = asyncio.get_running_loop()
        self.gone: asyncio.Future[None] = loop.create_future()
        self.said_all: asyncio.Future[None] = loop.create_future()
        self.passed_on = 0  # bytes
        self.active_at = time.monotonic()
        self.peer: End | None = None
        self._early = bytearray()

    def join(self, peer: "End") -> None:
        self.peer = peer
        self.transport.resume_reading()
        if self._early:
            self.data_received(bytes(self._early))
            self._early.clear()

    def reset(self) -> None:
        if not self.transport.is_closing():
            with suppress(OSError):
                connection = self.transport.get_extra_info("socket")
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _DISCARD_ON_CLOSE)
        self.transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.set_write_buffer_limits(0)

    def data_received(self, data: bytes) -> None:
        if self.peer is None:
            self._early += data
            if len(self._early) > _MOST_EARLY:
                self.transport.pause_reading()
        elif not self.peer.transport.is_closing():
            self.passed_on += len(data)
            self.active_at = time.monotonic()
            self.peer.transport.write(data)
            if self.peer.transport.get_write_buffer_size():
                self.transport.pause_reading()

    def eof_received(self) -> bool:
        if not self.said_all.done():
            self.said_all.set_result(None)
        return True

    def resume_writing(self) -> None:
        if self.peer and not self.peer.said_all.done():
            self.peer.transport.resume_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self.gone.set_result(None)


class Tunnel:
    def __init__(self, route: Route, client: End) -> None:
        self._route = route
        self._client = client
        self._host = End()
        self._address: Address | None = None
        self._opened_at: float | None = None
        self._ended = "cut"

    async def run(self, label: bytes) -> None:
        """Returns when the tunnel has ended, all but the client's socket: that waits for `close`."""
        left = Refusal(Code.CALLER_GONE, "The caller left before the tunnel opened.")
        try:
            async with until(self._client.gone, left):
                await self._route.dial(self._connect)
            if self._client.transport.is_closing():
                raise left
            if self._host.transport.is_closing():
                raise unreachable("it dropped the connection")
            self._client.transport.write(b"HTTP/1.1 200 Connection Established\r\n%s\r\n" % label)
            self._opened_at = time.monotonic()
            self._client.join(self._host)
            self._host.join(self._client)
            self._ended = await self._carry()
        finally:
            if self._ended == "closed":
                self._host.transport.close()
            elif self._address:
                self._host.reset()
                if self.opened:
                    self._client.reset()

    @property
    def opened(self) -> bool:
        return self._opened_at is not None

    def received(self) -> Outcome:
        if self._opened_at is None:
            return {}
        return {
            "address": str(self._address),
            "bytes_sent": self._client.passed_on,
            "bytes_received": self._host.passed_on,
            "ms": round((time.monotonic() - self._opened_at) * 1000, 2),
            "ended": self._ended,
        }

    async def close(self) -> None:
        self._client.transport.close()
        await asyncio.shield(self._client.gone)

    async def _connect(self, address: Address) -> None:
        self._host = host = End()
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                loop = asyncio.get_running_loop()
                await loop.create_connection(lambda: host, str(address), self._route.call.port or 0)
        except OSError:
            raise unreachable("no connection could be made") from None
        self._address = address

    async def _carry(self) -> str:
        """The bytes move in the ends' callbacks. This passes on a half-close, and says how it ended."""
        client, host = self._client, self._host
        speaking = {client.said_all: host, host.said_all: client}
        while True:
            patience = max(client.active_at, host.active_at) + IDLE_SECONDS - time.monotonic()
            if patience <= 0:
                return "idle"
            events = (*speaking, client.gone, host.gone)
            await asyncio.wait(events, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            if client.said_all.done() and host.said_all.done():
                return "closed"
            if client.transport.is_closing() or host.transport.is_closing():
                return "reset"
            for said_all in [each for each in speaking if each.done()]:
                speaking.pop(said_all).transport.write_eof()
