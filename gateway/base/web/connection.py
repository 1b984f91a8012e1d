"""One client's connection: uvicorn's HTTP/1.1, with the bounds that uvicorn leaves out."""

import asyncio
import json
import socket
import ssl
from collections.abc import Awaitable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, cast

from uvicorn._types import ASGIReceiveCallable, ASGISendCallable, Scope
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from gateway.base.role import Identity, Role
from gateway.base.web.problem import Problem
from gateway.base.web.slots import Slots

ARRIVED = "anchorgate.arrived"  # A request's scope has this key once its last byte has come.
GONE = "anchorgate.gone"  # Under this key it has a future, done once the client has left or has its reply.

_LONGEST_HEAD = 64 * 1024
_MOST_HEADERS = 256
_FREE_CHUNKS, _BYTES_A_CHUNK = 2048, 256
_FIRST_BYTES = 8 * 1024  # They hold a usual head, and fewer chunks than are free.
_UNREAD_TIMEOUTS = 3  # An unread reply gets several, since cutting it may lose the result of a call that ran.
_BUSY = Problem(503, "busy", "The gateway is busy. Nothing was sent.")
_TOO_LARGE = Problem(431, "too_large", "The request's URL and headers are too large.")

_current: ContextVar["Connection"] = ContextVar("connection")


class _Coalescing:
    """A reply's transport. It sends the head with the body, if that follows in the same turn of the loop."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is None:
            self._head = data
            self._loop.call_soon(self._flush)
        else:
            self._flush(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def _flush(self, more: bytes = b"") -> None:
        head, self._head = self._head or b"", b""
        if (head or more) and not self._transport.is_closing():
            self._transport.writelines((head, more))


class _StopParsing(Exception):
    pass


def credit(identity: Identity) -> None:
    """Count the request that is being served as this caller's. Raises Problem if it has too many."""
    if connection := _current.get(None):
        connection.credit(identity)


def caller_over_network() -> str | None:
    """The name of the token on the request that is being served, unless that came from a sandbox."""
    connection = _current.get(None)
    return connection.caller_over_network if connection else None


class Connection(HttpToolsProtocol):
    """No wait for the client is endless, and what it sends costs little until it has shown a token."""

    _deadline: asyncio.TimerHandle | None = None
    _head_bytes: int | None = None  # It is None while neither a head nor a chunk's framing is arriving.
    _chunks = _body_bytes = 0
    _ignores_input = _dropped = False
    _caller: str | None = None  # The name of the token on the request in progress.
    _gone: asyncio.Future[None] | None = None
    _unread = (0, 0.0)  # How many bytes of a reply wait for the client, and since when.

    def __init__(self, *args: Any, slots: Slots, read_timeout: float) -> None:
        super().__init__(*args)
        self._slots = slots
        self._read_timeout = read_timeout
        self._app, self.app = self.app, self._serve

    def open(self, accepted: socket.socket, source: str, tls: ssl.SSLContext | None) -> None:
        """The slot is taken before the TLS handshake, which a client can drag out as well as a request."""
        self._socket = accepted
        self._is_from_sandbox = accepted.family == socket.AF_UNIX
        accepted.setblocking(False)
        if self._slots.take(self, source):
            self._opening = self.loop.create_task(self._open(tls))
            return
        with accepted, suppress(OSError):
            if not tls:
                accepted.send(_as_reply(_BUSY))

    @property
    def caller_over_network(self) -> str | None:
        return None if self._is_from_sandbox else self._caller

    def drop(self) -> None:
        self._dropped = True
        if self.transport:
            self.transport.abort()
        else:  # The loop may own the descriptor already, and closes it once it sees the end.
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def credit(self, identity: Identity) -> None:
        if self._caller is not None or not self._serving or self.cycle.disconnected:
            return
        # An operator is never turned away, since the request may be a kill.
        if self._slots.requests[identity.name] >= self._slots.most and identity.role is not Role.OPERATOR:
            raise Problem(_BUSY.status, _BUSY.code, _BUSY.detail)
        self._caller = identity.name
        self._slots.requests[identity.name] += 1
        if self.cycle.more_body:
            self._slots.expose(self, identity.name)
        else:
            self._slots.protect(self)

    def drop_if_unread(self) -> None:
        """The listener calls this now and then. An open tunnel has a limit of its own."""
        is_tunnel = self._serving and self.scope.get("method") == "CONNECT"
        if is_tunnel and not self.transport.is_closing():
            return
        size, now = self.transport.get_write_buffer_size(), self.loop.time()
        if not size or size != self._unread[0]:
            self._unread = (size, now)
        elif now - self._unread[1] > _UNREAD_TIMEOUTS * self._read_timeout:
            self.drop()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if self._dropped:
            transport.abort()
        else:
            self._expect_request()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_expecting()
        self._end_request()
        self._slots.release(self)
        super().connection_lost(exc)

    def resume_writing(self) -> None:
        self._unread = (0, 0.0)
        super().resume_writing()

    def data_received(self, data: bytes) -> None:
        """A body's chunks are bounded until its token is seen, so the application gets the head first."""
        if not self._serving and len(data) > _FIRST_BYTES:
            self._parse(data[:_FIRST_BYTES])
            data = cast(bytes, memoryview(data)[_FIRST_BYTES:])
            if self._serving and b"transfer-encoding" in dict(self.headers):
                self.flow.pause_reading()
                self.loop.call_soon(self.flow.resume_reading)
                self.loop.call_soon(self._parse, data)
                return
        self._parse(data)

    def on_message_begin(self) -> None:
        if self._serving:
            raise _StopParsing
        self._head_bytes = self._chunks = self._body_bytes = 0
        super().on_message_begin()
        self._gone = cast(dict[str, Any], self.scope)[GONE] = self.loop.create_future()

    def on_header(self, name: bytes, value: bytes) -> None:
        if len(self.headers) >= _MOST_HEADERS:
            self._refuse(_TOO_LARGE)
            raise _StopParsing
        super().on_header(name, value)

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        self._stop_expecting()
        super().on_headers_complete()
        if self.parser.get_method() != b"CONNECT":  # A tunnel writes to the transport itself.
            self.cycle.transport = cast(asyncio.Transport, _Coalescing(self.transport, self.loop))

    def on_body(self, body: bytes) -> None:
        """Each chunk costs a call of this method, so a stranger may not send a body byte by byte."""
        self._head_bytes = None
        self._chunks += 1
        self._body_bytes += len(body)
        if self._caller is None and self._chunks > _FREE_CHUNKS + self._body_bytes // _BYTES_A_CHUNK:
            self._refuse(Problem(400, "bad_http", "The request's body comes in too many small chunks."))
            raise _StopParsing
        if len(body) > _FIRST_BYTES and b"transfer-encoding" not in dict(self.headers):
            # uvicorn would copy it into a bytearray and out again. Such a body has one piece for each read.
            self.cycle.body = cast(bytearray, bytes(self.cycle.body))
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = None
        cast(dict[str, Any], self.scope)[ARRIVED] = True
        if self._caller is not None:
            self._slots.protect(self)
        super().on_message_complete()
        self.flow.resume_reading()  # A large body has paused it, and only reading shows that a client leaves.

    def on_response_complete(self) -> None:
        self._end_request()
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        if self._serving and not self.cycle.more_body:
            # Behind a pipelined request uvicorn cannot see a caller leave. So the first request is
            # answered and the connection closed, which tells the client to send the rest again.
            self._ignores_input, self.cycle.keep_alive = True, False
        else:
            self._refuse(Problem(400, "bad_http", "The request is not valid HTTP/1.1."))

    @property
    def _serving(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _parse(self, data: bytes) -> None:
        if self._ignores_input or self.transport.is_closing():
            return
        if self._head_bytes is None and self.cycle and self.cycle.more_body:
            self._head_bytes = 0  # Trailers come where a body was expected, and are bounded as a head is.
        super().data_received(data)
        if not self._serving:
            self._expect_request()
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > _LONGEST_HEAD:
                self._refuse(_TOO_LARGE)

    async def _open(self, tls: ssl.SSLContext | None) -> None:
        try:
            if not self._is_from_sandbox:
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            timeout = self._read_timeout if tls else None
            await self.loop.connect_accepted_socket(
                lambda: self, self._socket, ssl=tls, ssl_handshake_timeout=timeout
            )
        except OSError:  # The client has left, or its handshake has failed.
            self._slots.release(self)

    def _serve(self, scope: Scope, receive: ASGIReceiveCallable, send: ASGISendCallable) -> Awaitable[None]:
        _current.set(self)
        return cast(Awaitable[None], self._app(scope, receive, send))

    def _end_request(self) -> None:
        if self._gone and not self._gone.done():
            self._gone.set_result(None)
        if self._caller is not None:
            self._slots.requests[self._caller] -= 1
            self._slots.expose(self, self._caller)
            self._caller = None

    def _expect_request(self) -> None:
        if self._deadline is None:
            late = Problem(408, "too_slow", "The request's headers arrived too slowly.")
            self._deadline = self.loop.call_later(self._read_timeout, self._refuse, late)

    def _stop_expecting(self) -> None:
        if self._deadline is not None:
            self._deadline.cancel()
            self._deadline = None

    def _refuse(self, problem: Problem) -> None:
        if not self.transport.is_closing():
            self.transport.write(_as_reply(problem))
            self.transport.close()


def _as_reply(problem: Problem) -> bytes:
    body = json.dumps(problem.as_json()).encode()
    head = b"content-type: application/problem+json\r\nconnection: close\r\ncontent-length: %d\r\n\r\n"
    return STATUS_LINE[problem.status] + head % len(body) + body
