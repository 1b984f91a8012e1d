"""A sandbox's only network. Each of its listening sockets leads to one of the gateway's Unix sockets.

The sockets listen inside the sandbox, but are held out here. So a connection is copied once, and the agent
has no helper of ours to tamper with. Everything is on one thread, which leaves a kill its turn under a flood.
"""

import asyncio
import resource
import socket
import threading
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import uvloop

T = TypeVar("T")

_MOST_CONNECTIONS = 1024
_BLOCK = 2**16
_ANSWER_SECONDS = 5


@dataclass(frozen=True)
class Route:
    path: str  # of a Unix socket
    tunnel: bytes = b""  # A CONNECT request, if the connection is to go through the forward proxy unawares.


class Relay:
    def __init__(self, routes: Iterable[tuple[socket.socket, Route]]) -> None:
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self._most = min(_MOST_CONNECTIONS, most // 4)  # Each takes two descriptors, and a kill needs some.
        self._open: set[asyncio.Task[Any]] = set()
        self._is_cut = False
        self._loop = uvloop.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._servers = [
            self._wait(
                asyncio.start_server(partial(self._serve, route), sock=listening, backlog=_MOST_CONNECTIONS)
            )
            for listening, route in routes
        ]

    def close(self) -> None:
        for server in self._servers:
            self._loop.call_soon_threadsafe(server.close)
        self.cut()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def cut(self) -> None:
        """Break every connection, and each new one until `restore`."""
        self._is_cut = True
        self._wait(self._break_all())

    def restore(self) -> None:
        self._is_cut = False

    def is_cut(self) -> bool:
        return self._is_cut and not self._open

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(_ANSWER_SECONDS)

    async def _break_all(self) -> None:
        for task in self._open:
            task.cancel()
        await asyncio.gather(*self._open, return_exceptions=True)

    async def _serve(self, route: Route, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writers, task = [writer], asyncio.current_task()
        try:
            if task and not self._is_cut and len(self._open) < self._most:
                self._open.add(task)
                with suppress(Exception, asyncio.CancelledError):
                    far_reader, far_writer = await asyncio.open_unix_connection(route.path)
                    writers.append(far_writer)
                    if route.tunnel:
                        far_writer.write(route.tunnel)
                        if (head := await far_reader.readuntil(b"\r\n\r\n")).split()[1] != b"200":
                            writer.write(head)  # The refusal becomes the reply to the agent's request.
                            return await _copy(far_reader, writer)
                    async with asyncio.TaskGroup() as both:
                        both.create_task(_copy(reader, far_writer))
                        both.create_task(_copy(far_reader, writer))
        finally:
            for each in writers:
                each.transport.abort()
            self._open -= {task}


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """When the target has gone, what it has sent is still to be read, such as an early refusal."""
    writer.transport.set_write_buffer_limits(0)  # So `drain` leaves nothing that `abort` would lose.
    with suppress(ConnectionError, RuntimeError):
        while block := await reader.read(_BLOCK):
            writer.write(block)
            await writer.drain()
    with suppress(OSError, RuntimeError):
        writer.write_eof()
