"""One HTTP request and its reply, straight on ASGI: a framework here would halve the calls per second."""

import asyncio
import json
import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from starlette.types import Receive, Scope, Send

from gateway.base.background import caller, offload
from gateway.base.web import strict_json
from gateway.base.web.connection import ARRIVED, GONE
from gateway.base.web.problem import Problem

Parsed = TypeVar("Parsed")
RawHeaders = Iterable[tuple[bytes, bytes]]

PARSE_INLINE = 64 * 1024

_SLOWEST_RATE = 64 * 1024  # Each such amount of bytes buys a sender one more second.
_NAME = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_PEEK_BYTES = 256 * 1024
_LARGEST_BODIES_AT_ONCE = 8
_SINGLE = frozenset({"authorization", "content-type", "host", "origin", "x-api-key", "anchorgate-session"})

# The size of each caller's large bodies, by request. Only the agents' event loop takes bodies that large.
_reserved: dict[str, dict[asyncio.Task[Any], int]] = {}


class Limits(Protocol):
    @property
    def body(self) -> int: ...

    @property
    def read_timeout(self) -> float: ...


@dataclass(slots=True, eq=False, repr=False)
class Exchange:
    scope: Scope
    _receive: Receive
    send: Send
    _limits: Limits
    headers: dict[str, str] = field(default_factory=dict)
    replying: bool = False
    _content: bytes | None = None
    _first_chunks: list[bytes] = field(default_factory=list)
    _received: int = 0
    _more: bool = True

    @property
    def method(self) -> str:
        return str(self.scope["method"])

    def read_headers(self) -> None:
        """Names are lower case. Values are bytes read as Latin-1, and repeats are joined."""
        for raw_name, raw_value in self.scope["headers"]:
            name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
            if name in self.headers:
                if name in _SINGLE:
                    raise Problem(400, "bad_header", f"The {name} header is given twice.")
                value = f"{self.headers[name]}, {value}"
            self.headers[name] = value

    async def body(self) -> bytes:
        return await self._body(self._limits.body)

    async def peek(self) -> bytes:
        """The body as far as a refusal needs it, to be worded in the caller's protocol. It may be empty."""
        if self._content is None:
            with suppress(Problem):
                await self._body(_PEEK_BYTES)
        return self._content or b""

    async def drain(self) -> bytes:
        """The start of a body of any size. The rest is read and dropped, for as long as `read_timeout`.

        This is for a caller that must hear a refusal, and reads none before it has sent all.
        """
        with suppress(Problem, TimeoutError):
            async with asyncio.timeout(self._limits.read_timeout):
                while self._more:
                    await self._next_chunk()
        return b"".join(self._first_chunks)[:_PEEK_BYTES]

    async def json(self) -> tuple[Any, bytes]:
        """The body as JSON, and as sent. The content type is not asked for, so a bare `curl -d` works."""
        content = await self.body()
        return await parsing(len(content), lambda: strict_json.loads(content)), content

    async def json_as(self, model: type[strict_json.ModelT]) -> strict_json.ModelT:
        return strict_json.validated(model, (await self.json())[0])

    @property
    def gone(self) -> asyncio.Future[Any]:
        gone: asyncio.Future[Any] = self.scope[GONE]
        return gone

    async def start(self, status: int, headers: RawHeaders) -> None:
        self.replying = True
        # On an upstream's malformed header uvicorn would hang up, which clients take as a reason to retry.
        headers = [
            (name, value) for name, value in headers if _NAME.fullmatch(name) and not _CONTROL.search(value)
        ]
        await self.send({"type": "http.response.start", "status": status, "headers": headers})

    async def write(self, chunk: bytes, *, last: bool = False) -> None:
        await self.send({"type": "http.response.body", "body": chunk, "more_body": not last})

    async def reply(self, status: int, headers: RawHeaders, content: bytes) -> None:
        await self.start(status, [*headers, (b"content-length", b"%d" % len(content))])
        await self.write(content, last=True)

    async def reply_json(self, value: Any, headers: RawHeaders = ()) -> None:
        await self.reply(200, [(b"content-type", b"application/json"), *headers], json.dumps(value).encode())

    async def reply_problem(self, problem: Problem) -> None:
        """A reply that has begun is left unfinished instead, which breaks the connection."""
        if self.replying:
            return
        headers = [(b"content-type", b"application/problem+json"), (b"anchorgate-origin", b"gateway")]
        await self.reply(problem.status, [*headers, *problem.headers], json.dumps(problem.as_json()).encode())

    async def _body(self, limit: int) -> bytes:
        self._content = b""  # A body can be read only once, even if that fails.
        declared = int(self.headers.get("content-length", 0))
        if declared > limit:
            raise _too_large(limit)
        if self.headers.get("content-encoding", "identity").lower() != "identity":
            raise Problem(415, "bad_content_type", "A compressed request cannot be judged; send it plain.")
        if self.headers.get("transfer-encoding", "chunked").lower() != "chunked":
            raise Problem(400, "bad_header", "The only transfer encoding that is accepted is chunked.")
        if "upgrade" in self.headers and (declared or "transfer-encoding" in self.headers):
            # The HTTP parser drops the body of such a request, and an emptied call must not be sent on.
            raise Problem(400, "bad_header", "A request with a body cannot ask for an upgrade; use HTTP/1.1.")
        try:
            self._content = await self._read(limit)
        except TimeoutError:
            raise Problem(408, "too_slow", "The request's body arrived too slowly.") from None
        return self._content

    async def _read(self, limit: int) -> bytes:
        chunks, size = [], 0
        started = latest = time.monotonic()
        while True:
            if ARRIVED in self.scope:
                chunks.append(await self._next_chunk())
            else:
                async with asyncio.timeout(latest + self._limits.read_timeout - time.monotonic()):
                    chunks.append(await self._next_chunk())
            if (size := size + len(chunks[-1])) > limit:
                raise _too_large(limit)
            if size > PARSE_INLINE:
                _reserve(size, _LARGEST_BODIES_AT_ONCE * self._limits.body)
            if not self._more:
                self._first_chunks = [b"".join(chunks)]
                return self._first_chunks[0]
            latest = min(time.monotonic(), started + size / _SLOWEST_RATE)

    async def _next_chunk(self) -> bytes:
        self._more = False  # Nobody must wait for more after a failure.
        message = await self._receive()
        if message["type"] != "http.request":
            raise Problem(400, "caller_gone", "The caller left before its request ended.")
        chunk: bytes = message["body"]
        if self._received < _PEEK_BYTES:
            self._first_chunks.append(chunk)
        self._received += len(chunk)
        self._more = message["more_body"]
        return chunk


def _reserve(size: int, room: int) -> None:
    """Count a large body against the room that all requests share, until its request has ended.

    A caller can always send one, so neither another agent nor a stranger can take all the room from it.
    """
    task, own = asyncio.current_task(), _reserved.setdefault(caller.get(), {})
    assert task is not None
    if task not in own:
        task.add_done_callback(own.pop)
    own[task] = size
    is_only_one = size == sum(own.values())
    if not is_only_one and sum(sum(sizes.values()) for sizes in _reserved.values()) > room:
        own[task] = 0
        raise Problem(503, "busy", "The gateway is busy with other large requests. Nothing was sent.")


async def parsing(size: int, parse: Callable[[], Parsed]) -> Parsed:
    """A large body is parsed on another thread, so that other calls go on meanwhile."""
    return parse() if size <= PARSE_INLINE else await offload(parse)


def _too_large(limit: int) -> Problem:
    return Problem(413, "too_large", f"The body is larger than the limit of {limit:,} bytes.")
