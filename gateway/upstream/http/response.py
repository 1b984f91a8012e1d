"""A reply from an upstream, and the connection that it arrives on. llhttp parses it, through httptools.

- A reply has ended only if its framing says so. One that is cut short raises `Broken`, after what did arrive.
- A connection serves another request only if the last was sent whole, and nothing came but its whole reply.
- Memory is bounded: a head has a limit, and a body is not read faster than it is taken.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from email.message import Message
from functools import lru_cache
from typing import cast

import httptools
from multidict import CIMultiDict
from yarl import URL

_LONGEST_HEAD = 128 * 1024
_MOST_HEADERS = 256
_LONGEST_TYPE = 1024  # The standard library parses a media type's parameters in quadratic time.
_MOST_UNREAD = 128 * 1024
_SLOWEST_RATE = 64 * 1024  # Each such amount of bytes that is still to be sent buys a server one more second.


class Broken(Exception):
    """The reply was cut short, or is not HTTP."""


class Connection(asyncio.Protocol):
    transport: asyncio.Transport
    response: "Response | None" = None  # It is None while the connection is idle.
    idle_since = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self.response:
            self.response.feed(data)
        else:  # The next request would take this for its reply.
            self.transport.abort()

    def resume_writing(self) -> None:
        if self.response:
            self.response.wake()

    def connection_lost(self, exc: Exception | None) -> None:
        if self.response:
            self.response.hung_up(is_clean=exc is None)


class Response:
    """Iterating over it gives the body as it was sent, piece by piece. One task reads it at a time."""

    status = 0  # It is 0 until the head is whole.
    content_type = "application/octet-stream"  # in lower case, without parameters
    charset: str | None = None
    content_length: int | None = None
    has_ended = False  # All of it has arrived, so reading will not wait.

    _is_broken = _keeps_alive = _ends_with_connection = False
    _head_bytes = _unread_bytes = 0
    _framing_bytes = 0  # These have come since the head or the last piece of the body.
    _waiter: asyncio.Future[None] | None = None

    def __init__(
        self, connection: Connection, method: str, url: URL, sent: Mapping[str, str], patience: float | None
    ) -> None:
        """`patience` bounds the wait for the head, and each silence after it."""
        self.url = url
        self.request_headers = sent
        self.raw_headers: list[tuple[bytes, bytes]] = []
        self.headers: CIMultiDict[str] = CIMultiDict()
        self._transport = connection.transport
        self._method = method
        self._patience = patience
        self._unread: list[bytes] = []
        parser = httptools.HttpResponseParser(self)
        # Browsers accept these three slips of old servers. None of them moves the end of a reply.
        parser.set_dangerous_leniencies(
            lenient_headers=True, lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )
        self._parser = parser
        connection.response = self

    async def begun(self) -> None:
        """Wait for the head. Raises Broken or TimeoutError."""
        while not self.status:
            await self._more()

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self

    async def __anext__(self) -> bytes:
        while not self._unread:
            if self.has_ended:
                raise StopAsyncIteration
            await self._more()
        if self._unread_bytes > _MOST_UNREAD and not self._is_broken:
            self._transport.resume_reading()
        piece, self._unread, self._unread_bytes = b"".join(self._unread), [], 0
        return piece

    def close(self) -> None:
        """Hang up. Whoever waits for more of the reply gets `Broken`."""
        if not self._is_broken:
            self._is_broken, self._keeps_alive = True, False
            self._transport.abort()
            self.wake()

    def release(self) -> bool:
        """Be done with the reply. Returns whether its connection can be used again, and else closes it."""
        del self._parser  # It refers to this object, and the cycle would keep both in memory.
        is_taken = self._unread_bytes <= _MOST_UNREAD  # Otherwise reading is paused.
        if self.has_ended and self._keeps_alive and is_taken and not self._transport.get_write_buffer_size():
            self._is_broken = True  # Nothing that is done to this reply may reach the next one.
            return True
        self.close()
        return False

    async def _more(self) -> None:
        if self._is_broken:
            raise Broken
        loop = asyncio.get_running_loop()
        self._waiter = waiter = loop.create_future()
        if self._patience is None:
            return await waiter
        sending = 0 if self.status else self._transport.get_write_buffer_size() / _SLOWEST_RATE
        timer = loop.call_later(self._patience + sending, _time_out, waiter)
        try:
            await waiter
        finally:
            timer.cancel()

    # The connection calls these.

    def feed(self, data: bytes) -> None:
        self._framing_bytes += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.close()
        if self._framing_bytes > 2 * _LONGEST_HEAD:
            self.close()
        elif self._unread_bytes > _MOST_UNREAD and not self._is_broken:
            self._transport.pause_reading()
        if self.status:
            self.wake()

    def hung_up(self, *, is_clean: bool) -> None:
        self.has_ended |= is_clean and self._ends_with_connection and not self._is_broken
        self.close()

    def wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    # The parser calls these. An exception in one stops it.

    def on_message_begin(self) -> None:
        if self.status:
            raise Broken

    def on_header(self, name: bytes, value: bytes) -> None:
        self._head_bytes += len(name) + len(value)
        if not self.status:  # Trailers are dropped.
            self.raw_headers.append((name, value := value.rstrip(b" \t")))
            self.headers.add(name.decode("latin-1"), value.decode(errors="surrogateescape"))

    def on_headers_complete(self) -> None:
        status, headers = self._parser.get_status_code(), self.headers
        if status < 100 or self._head_bytes > _LONGEST_HEAD or len(headers) > _MOST_HEADERS:
            raise Broken
        if status < 200 and status != 101:  # An interim reply says nothing that we need.
            self.raw_headers.clear()
            return headers.clear()
        if media_type := headers.get("content-type"):
            self.content_type, self.charset = _parse_media_type(media_type)
        if length := headers.get("content-length"):
            self.content_length = int(length)
        self.status, self._framing_bytes = status, 0
        if self._method == "HEAD":  # The parser would wait for the body that the head describes.
            self.has_ended = True
        elif self.content_length is None:
            codings = ",".join(headers.getall("transfer-encoding", ()))
            self._ends_with_connection = "chunked" not in codings.lower()

    def on_body(self, piece: bytes) -> None:
        if self.has_ended:
            raise Broken
        self._unread.append(piece)
        self._unread_bytes += len(piece)
        self._framing_bytes = 0

    def on_message_complete(self) -> None:
        if self.status and not self.has_ended:
            self.has_ended, self._keeps_alive = True, self._parser.should_keep_alive()


def _time_out(waiter: asyncio.Future[None]) -> None:
    if not waiter.done():
        waiter.set_exception(TimeoutError())


@lru_cache(maxsize=64)
def _parse_media_type(header: str) -> tuple[str, str | None]:
    if len(header) > _LONGEST_TYPE:
        raise Broken
    message = Message()
    message["content-type"] = header.encode("ascii", errors="replace").decode()
    is_valid = header.partition(";")[0].count("/") == 1
    return message.get_content_type() if is_valid else Response.content_type, message.get_content_charset()
