"""CONNECT tunnels, and the listener that takes a client's socket over from the HTTP server for one.

A tunnel is two sockets, each written with what the other reads.

- Nothing queues here. While one side has anything left to write, the other is not read.
- Each direction ends by itself. A tunnel that is cut is reset, so that it never looks finished.
"""

import asyncio
import socket
import struct
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

import httptools
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from gateway.base.refusal import Code, Refusal
from gateway.base.web.disconnect import until
from gateway.base.web.listener import Listener
from gateway.doors.proxy.destination import Address
from gateway.doors.proxy.dialer import HostAddresses, unreachable
from gateway.log.records import Outcome

IDLE_SECONDS = 15 * 60  # longer than model APIs let a request take
EXTENSION = "anchorgate.proxy"  # the ASGI extension that holds a `ProxyRequest`

_CONNECT_SECONDS = 10
_MOST_EARLY = 64 * 1024
_DISCARD_ON_CLOSE = struct.pack("ii", 1, 0)


class TunnelEnd(asyncio.Protocol):
    """One socket of a tunnel. What arrives before it is joined to the other is kept for it."""

    transport: asyncio.Transport

    def __init__(self) -> None:
        loop = asyncio.get_running_loop()
        self.gone: asyncio.Future[None] = loop.create_future()
        self.at_eof: asyncio.Future[None] = loop.create_future()
        self.relayed = 0  # bytes that were read here and written to the peer
        self.active_at = time.monotonic()
        self.peer: TunnelEnd | None = None
        self._early = bytearray()

    def join(self, peer: "TunnelEnd") -> None:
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
            self.relayed += len(data)
            self.active_at = time.monotonic()
            self.peer.transport.write(data)
            if self.peer.transport.get_write_buffer_size():
                self.transport.pause_reading()

    def eof_received(self) -> bool:
        if not self.at_eof.done():
            self.at_eof.set_result(None)
        return True

    def resume_writing(self) -> None:
        if self.peer and not self.peer.at_eof.done():
            self.peer.transport.resume_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self.gone.set_result(None)


class Tunnel:
    def __init__(self, addresses: HostAddresses, client: TunnelEnd) -> None:
        self._addresses = addresses
        self._client = client
        self._host = TunnelEnd()
        self._address: Address | None = None
        self._opened_at: float | None = None
        self._ended = "cut"

    async def run(self, label: bytes) -> None:
        """Returns when the tunnel has ended, all but the client's socket: that waits for `close`."""
        left = Refusal(Code.CALLER_GONE, "The caller left before the tunnel opened.")
        try:
            async with until(self._client.gone, left):
                await self._addresses.dial(self._connect)
            if self._client.transport.is_closing():
                raise left
            if self._host.transport.is_closing():
                raise unreachable("it dropped the connection")
            self._client.transport.write(b"HTTP/1.1 200 Connection Established\r\n%s\r\n" % label)
            self._opened_at = time.monotonic()
            self._client.join(self._host)
            self._host.join(self._client)
            self._ended = await self._wait_for_end()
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
            "bytes_sent": self._client.relayed,
            "bytes_received": self._host.relayed,
            "ms": round((time.monotonic() - self._opened_at) * 1000, 2),
            "ended": self._ended,
        }

    async def close(self) -> None:
        self._client.transport.close()
        await asyncio.shield(self._client.gone)

    async def _connect(self, address: Address) -> None:
        self._host = host = TunnelEnd()
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                loop = asyncio.get_running_loop()
                await loop.create_connection(lambda: host, str(address), self._addresses.call.port or 0)
        except OSError:
            raise unreachable("no connection could be made") from None
        self._address = address

    async def _wait_for_end(self) -> str:
        """The bytes move in the ends' callbacks. This passes on a half-close, and says how it ended."""
        client, host = self._client, self._host
        sending = {client.at_eof: host, host.at_eof: client}
        while True:
            patience = max(client.active_at, host.active_at) + IDLE_SECONDS - time.monotonic()
            if patience <= 0:
                return "idle"
            events = (*sending, client.gone, host.gone)
            await asyncio.wait(events, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            if client.at_eof.done() and host.at_eof.done():
                return "closed"
            if client.transport.is_closing() or host.transport.is_closing():
                return "reset"
            for at_eof in [each for each in sending if each.done()]:
                sending.pop(at_eof).transport.write_eof()


@dataclass(frozen=True, slots=True)
class ProxyRequest:
    """What a forward proxy needs of a request, and ASGI leaves out."""

    target: bytes  # of the request line: a URL, or for CONNECT a host and a port
    client: TunnelEnd | None  # for CONNECT


class _Connection(HttpToolsProtocol):
    """After a CONNECT nothing more is read as HTTP, whether or not the tunnel opens."""

    _end: TunnelEnd | None = None

    def on_headers_complete(self) -> None:
        if self.parser.get_method() == b"CONNECT":
            self._end = TunnelEnd()
            self._end.connection_made(self.transport)
        asked: Any = ProxyRequest(self.url, self._end)
        self.scope["extensions"] = {EXTENSION: asked}
        self.url = b"/"
        super().on_headers_complete()
        if self._end:
            self.cycle.keep_alive = False

    def data_received(self, data: bytes) -> None:
        if self._end:
            return self._end.data_received(data)
        self._unset_keepalive_if_required()
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserError as error:
            self.send_400_response(str(error))
        except httptools.HttpParserUpgrade as upgrade:
            if self._end and (early := data[upgrade.args[0] :]):
                self._end.data_received(early)

    def eof_received(self) -> bool:  # type: ignore[override]
        """In an open tunnel this is a half-close. At any other time the caller has given up."""
        return self._end is not None and self._end.peer is not None and self._end.eof_received()

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._end:
            self._end.resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._end:
            self._end.connection_lost(exc)


class ProxyListener(Listener):
    """An open tunnel is a request in progress, so the listener's bound on connections counts it."""

    def __init__(self, app: ASGIApp, *, connections: int, read_timeout: float) -> None:
        super().__init__(app, connections=connections, read_timeout=read_timeout)
        self.config.http = type("ProxyConnection", (cast(type, self.config.http), _Connection), {})
