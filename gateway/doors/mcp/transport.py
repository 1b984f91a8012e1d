"""The server's side of Streamable HTTP: a reply is plain JSON if it can be, and a stream once it must be."""

import asyncio
import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from gateway.base.origin import Origin
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_HEARTBEAT_SECONDS = 3
# Some clients refuse a large event but take the same as JSON, so a call that runs is not streamed early.
_HEARTBEATS_BEFORE_STREAMING = 8
_PROGRESS_STEP = 1e-9  # Progress must rise, and the server's own has yet to come.
_WAITING = "Waiting for the operator's approval."
_JSON = (b"content-type", b"application/json")
_EVENTS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]
_ERROR_CODES = {
    **dict.fromkeys(("bad_json", "bad_encoding", "duplicate_key", "too_deep"), wire.PARSE_ERROR),
    **dict.fromkeys(("batch", "invalid_request", "too_large"), wire.INVALID_REQUEST),
    "unknown_method": wire.METHOD_NOT_FOUND,
    "invalid_params": wire.INVALID_PARAMS,
    "header_mismatch": wire.HEADER_MISMATCH,
}
_LONGEST_PEEK = 256 * 1024  # A larger refused message is not parsed to find its id.


class Responder:
    """Writes the reply to one HTTP request, and keeps it alive while its call waits."""

    def __init__(self, exchange: Exchange, request: Message | None = None) -> None:
        self.can_stream = "text/event-stream" in exchange.headers.get("accept", "")
        self.headers: list[tuple[bytes, bytes]] = []
        self.awaits_approval = False
        self._loop = asyncio.get_running_loop()
        self.cancelled: asyncio.Future[None] = self._loop.create_future()
        self._exchange = exchange
        self._request = request
        self._progress = 0.0
        self._gone: asyncio.Future[Any] = self._loop.create_future()
        exchange.gone.add_done_callback(self._leave)

    @property
    def gone(self) -> asyncio.Future[Any]:
        """Done once the client has hung up or cancelled."""
        return self._exchange.gone if self._exchange.gone.done() else self._gone

    def cancel(self) -> None:
        if not self.cancelled.done():
            self.cancelled.set_result(None)
            self._leave(self.cancelled)

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Most replies come before the first heartbeat, so until then there is a timer and no task."""
        beating: asyncio.TimerHandle | asyncio.Task[None] | None = None

        def start() -> None:
            nonlocal beating
            beating = asyncio.create_task(self._heartbeats())

        if self.can_stream:
            beating = self._loop.call_later(_HEARTBEAT_SECONDS, start)
        try:
            yield
        finally:
            if beating:
                beating.cancel()

    async def open(self) -> None:
        if not self._exchange.replying:
            await self._write(b": open\n\n")

    async def event(self, message: Json) -> None:
        """A server's progress of 0 is dropped once we have sent our own, since progress may not fall."""
        progress = wire.part(message, "params").get("progress")
        if not (self._progress and message["method"] == "notifications/progress" and progress == 0):
            await self._write(_event(message))

    async def end(self, response: Json, status: int = 200, *, streamed: bool = False) -> None:
        if self._exchange.replying or (streamed and self.can_stream):
            await self._write(_event(response), last=True)
        else:
            await self._exchange.reply(status, [_JSON, *self.headers], wire.encode(response))

    def _leave(self, _why: asyncio.Future[Any]) -> None:
        if not self._gone.done():
            self._gone.set_result(None)

    async def _heartbeats(self) -> None:
        token = self._request.progress_token if self._request else None
        for count in itertools.count(1):
            if self.awaits_approval and token is not None:
                self._progress += _PROGRESS_STEP
                params = {"progressToken": token, "progress": self._progress, "message": _WAITING}
                await self._write(_event(wire.notification("progress", **params)))
            elif self.awaits_approval or self._exchange.replying or count >= _HEARTBEATS_BEFORE_STREAMING:
                await self._write(b": waiting\n\n")
            await asyncio.sleep(_HEARTBEAT_SECONDS)

    async def _write(self, chunk: bytes, *, last: bool = False) -> None:
        if not self._exchange.replying:
            await self._exchange.start(200, [*_EVENTS, *self.headers])
        await self._exchange.write(chunk, last=last)


def _event(message: Json) -> bytes:
    return b"event: message\ndata: %s\n\n" % wire.encode(message)


async def refuse(exchange: Exchange, problem: Problem) -> None:
    """Refuse a request that never became a call. The HTTP status stays, since MCP gives it meaning."""
    if exchange.replying:
        return
    sent: Json = {}
    if len(content := await exchange.peek()) <= _LONGEST_PEEK:
        with suppress(ValueError):
            sent = wire.decode(content)
    request_id = sent.get("id") if wire.is_id(sent.get("id")) and "method" in sent else None
    label = {wire.LABEL_KEY: {"origin": Origin.GATEWAY, "code": problem.code}}
    code = _ERROR_CODES.get(problem.code, wire.GATEWAY_ERROR)
    response = wire.error(request_id, code, f"Anchorgate: {problem.detail}", {"_meta": label})
    status = problem.status
    if code == wire.METHOD_NOT_FOUND and wire.VERSION_KEY not in wire.part(sent, "params", "_meta"):
        status = 400 if request_id is None else 200  # After a handshake, a 404 says that the session is over.
    await exchange.reply(status, [_JSON, *problem.headers], wire.encode(response))
