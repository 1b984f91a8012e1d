"""A listening socket served by uvicorn."""

import asyncio
import math
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import formatdate
from typing import cast

import uvicorn
from starlette.types import ASGIApp

from gateway.base.web.connection import Connection
from gateway.base.web.slots import Slots, source_of

_IDLE_SECONDS = 75  # Clients keep a connection for less, so they are the ones to close it.
_CLOSE_SECONDS = 1.5
_MOST_ACCEPTS = 32  # In one turn of the loop.
_MOST_HANDSHAKES = 4  # They are costly, and a kill needs some twenty turns, so a turn must stay short.
_TURNS_TO_SPEAK = 16  # Under a flood, a newcomer keeps its slot for at least this many turns of the loop.
_RETRY_SECONDS = 0.1
_TICK_SECONDS = 0.5


class Listener(uvicorn.Server):
    """It accepts connections itself, because the event loop would tell of one only after its handshake."""

    def __init__(
        self, app: ASGIApp, *, connections: int, read_timeout: float, tls: ssl.SSLContext | None = None
    ) -> None:
        config = uvicorn.Config(
            app,
            http=Connection,
            interface="asgi3",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_IDLE_SECONDS,
        )
        super().__init__(config)
        self._slots = Slots(connections)
        self._read_timeout = read_timeout
        self._tls = tls
        self._is_accepting = True
        self._deadline = math.inf
        self._loop: asyncio.AbstractEventLoop | None = None
        self._closing = asyncio.Event()
        self._next_tick: asyncio.Handle | None = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        for listening in sockets or ():
            listening.setblocking(False)
            self._listen(listening)

    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second, though nobody is connected."""
        self._loop = asyncio.get_running_loop()
        if not self.should_exit:
            await self._closing.wait()

    def close(self) -> None:
        """Take no more connections, and let the requests finish. Safe from any thread."""
        self.should_exit = True
        if self._loop:
            with suppress(RuntimeError):  # The loop has ended already.
                self._loop.call_soon_threadsafe(self._closing.set)

    def close_soon(self) -> None:
        """Close, and give the requests that are left only a last moment."""
        self._deadline = min(self._deadline, time.monotonic() + _CLOSE_SECONDS)
        self.close()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn's own limit is fixed before the shutdown begins, and a second signal must shorten ours."""
        self._is_accepting = False
        for listening in sockets or ():
            asyncio.get_running_loop().remove_reader(listening)
        closing = asyncio.create_task(super().shutdown(sockets))
        while not closing.done():
            await asyncio.wait([closing], timeout=0.1)
            if time.monotonic() >= self._deadline:
                for connection in self._slots.occupants:
                    connection.drop()
            if time.monotonic() >= self._deadline + _CLOSE_SECONDS:
                for task in self.server_state.tasks:
                    task.cancel()
        closing.result()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the process, which has more than one listener to stop."""
        yield

    def _listen(self, listening: socket.socket) -> None:
        if self._is_accepting:
            asyncio.get_running_loop().add_reader(listening, self._accept, listening)

    def _accept(self, listening: socket.socket) -> None:
        loop, protocol = asyncio.get_running_loop(), cast(type[Connection], self.config.http)
        most = _MOST_HANDSHAKES if self._tls else _MOST_ACCEPTS
        for _ in range(min(most, 1 + self._slots.capacity // _TURNS_TO_SPEAK)):
            try:
                accepted, address = listening.accept()
            except (BlockingIOError, ConnectionError):
                return
            except OSError:  # Descriptors or memory have run out, and trying again at once would spin.
                loop.remove_reader(listening)
                loop.call_later(_RETRY_SECONDS, self._listen, listening)
                return
            connection = protocol(
                self.config, self.server_state, {}, loop, slots=self._slots, read_timeout=self._read_timeout
            )
            source = "from a sandbox" if listening.family == socket.AF_UNIX else source_of(address[0])
            connection.open(accepted, source, self._tls)
            if self._next_tick is None:
                self._tick()

    def _tick(self) -> None:
        """Keep the replies' date current and drop clients that do not read, for as long as there are any."""
        self.server_state.default_headers = [(b"date", formatdate(usegmt=True).encode())]
        for connection in list(self.server_state.connections):
            cast(Connection, connection).drop_if_unread()
        is_in_use = self._slots.occupants or self.server_state.connections
        self._next_tick = (
            asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick) if is_in_use else None
        )
