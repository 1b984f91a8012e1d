"""The reply to one MCP request: plain JSON if it can be, and a stream of events once it has to be."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gateway.base.web.exchange import Exchange
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_BEAT_SECONDS = 3
# Some clients refuse a large event but take the same as JSON, so a call that runs is not streamed early.
_BEATS_BEFORE_STREAMING = 8
_PROGRESS_STEP = 1e-9  # progress must rise, and the server's own has yet to come
_JSON = (b"content-type", b"application/json")
_EVENTS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]


class Answer:
    def __init__(self, exchange: Exchange, request: Message | None = None) -> None:
        self.can_stream = "text/event-stream" in exchange.headers.get("accept", "")
        self.headers: list[tuple[bytes, bytes]] = []
        self.held = False
        self.cancelled: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._exchange = exchange
        self._token = request.progress_token if request else None
        self._progress = 0.0
        self._gone: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._timer: asyncio.TimerHandle | None = None
        self._beating: asyncio.Task[None] | None = None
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
        if self.can_stream:
            self._beat_later(1)
        try:
            yield
        finally:
            for pending in (self._timer, self._beating):
                if pending:
                    pending.cancel()

    async def open(self) -> None:
        if not self._exchange.replying:
            await self._write(b": open\n\n")

    async def event(self, message: Json) -> None:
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

    def _beat_later(self, count: int) -> None:
        def start() -> None:
            self._beating = asyncio.create_task(self._beat(count))

        self._timer = asyncio.get_running_loop().call_later(_BEAT_SECONDS, start)

    async def _beat(self, count: int) -> None:
        if self.held and self._token is not None:
            self._progress += _PROGRESS_STEP
            said = {"progressToken": self._token, "progress": self._progress}
            waiting = wire.notification("progress", **said, message="Waiting for the operator's approval.")
            await self._write(_event(waiting))
        elif self.held or self._exchange.replying or count >= _BEATS_BEFORE_STREAMING:
            await self._write(b": waiting\n\n")
        self._beat_later(count + 1)

    async def _write(self, chunk: bytes, *, last: bool = False) -> None:
        if not self._exchange.replying:
            await self._exchange.start(200, [*_EVENTS, *self.headers])
        await self._exchange.write(chunk, last=last)


def _event(message: Json) -> bytes:
    return b"event: message\ndata: %s\n\n" % wire.encode(message)
