"""The HTTP/1.1 client that forwards calls.

It sends a request once, with the headers that it is given. It never retries, follows a redirect, keeps a
cookie or decompresses. A general client has to be kept from each of those, and took a fifth of a call's time.
"""

import asyncio
import re
import socket
import ssl
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

import aiohappyeyeballs
from cachetools import TTLCache
from yarl import URL

from gateway.base.refusal import Code, Refusal
from gateway.upstream.http.response import Broken, Connection, Response

_CONNECT_SECONDS = 10
_NEXT_ADDRESS_SECONDS = 0.25  # RFC 8305 recommends this wait before a host's next address is tried too.
_ADDRESS_SECONDS, _MOST_HOSTS = 10, 1000  # A host that has moved is found after this time.
# Shorter than servers keep an idle connection: sending on one just as it closes is an unknown outcome.
_IDLE_SECONDS = 1.5
_USUALLY_BODILESS = frozenset({"GET", "HEAD", "OPTIONS", "TRACE"})
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")

_Place = tuple[str, str, ssl.SSLContext | None]  # a scheme, a host with its port, and who vouches for it


class Pool:
    """The connections that wait for another request. It is used on one event loop."""

    def __init__(self, *, keeps_alive: bool = True) -> None:
        self.keeps_alive = keeps_alive
        self._idle: defaultdict[_Place, deque[Connection]] = defaultdict(deque)  # the oldest first
        self._sweep: asyncio.TimerHandle | None = None
        self._lookups: TTLCache[tuple[str, int], asyncio.Task[Any]] = TTLCache(_MOST_HOSTS, _ADDRESS_SECONDS)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.keeps_alive = False
        for idle in self._idle.values():
            while idle:
                idle.pop().transport.abort()

    def take(self, place: _Place) -> Connection | None:
        idle, stale = self._idle.get(place), asyncio.get_running_loop().time() - _IDLE_SECONDS
        while idle and idle[-1].idle_since > stale:
            if not (connection := idle.pop()).transport.is_closing():
                return connection
        return None

    def keep(self, place: _Place, connection: Connection) -> None:
        if not self.keeps_alive:
            return connection.transport.abort()
        loop = asyncio.get_running_loop()
        connection.idle_since = loop.time()
        self._idle[place].append(connection)
        self._sweep = self._sweep or loop.call_later(_IDLE_SECONDS, self._close_stale)

    async def connect(self, url: URL, tls: ssl.SSLContext | None, seconds: float) -> Connection:
        if url.scheme not in ("http", "https") or not (url.raw_host and url.port):
            raise _unreachable("its address is not an HTTP URL")
        tls = (tls or await asyncio.to_thread(_system_authorities)) if url.scheme == "https" else None
        try:
            async with asyncio.timeout(seconds):
                addresses = await self._look_up(url.raw_host, url.port)
                opened = await aiohappyeyeballs.start_connection(
                    addresses, happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS
                )
                name = url.raw_host.rstrip(".") if tls else None
                _, connection = await asyncio.get_running_loop().create_connection(
                    Connection, sock=opened, ssl=tls, server_hostname=name
                )
        except ssl.SSLError:
            raise _unreachable("its certificate or TLS set-up was not accepted") from None
        except (OSError, UnicodeError):
            raise _unreachable("no connection could be made") from None
        return connection

    async def _look_up(self, host: str, port: int) -> Any:
        """Calls share a look-up, since each takes one of the loop's few threads for as long as it hangs."""

        def forget_if_failed(lookup: asyncio.Task[Any]) -> None:
            if lookup.cancelled() or lookup.exception():
                self._lookups.pop((host, port), None)

        if (lookup := self._lookups.get((host, port))) is None:
            asking = asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
            lookup = self._lookups[host, port] = asyncio.create_task(asking)
            lookup.add_done_callback(forget_if_failed)
        return await asyncio.shield(lookup)

    def _close_stale(self) -> None:
        loop = asyncio.get_running_loop()
        for place, idle in list(self._idle.items()):
            while idle and idle[0].idle_since <= loop.time() - _IDLE_SECONDS:
                idle.popleft().transport.close()
            if not idle:
                del self._idle[place]
        self._sweep = loop.call_later(_IDLE_SECONDS, self._close_stale) if self._idle else None


@dataclass(slots=True, repr=False)
class Sending:
    """Entering it sends the request and gives the response, which can be read until the block ends.

    Failures become refusals that say whether anything was sent. They never quote the system's message,
    which can hold a host or a credential.
    """

    pool: Pool
    method: str
    url: URL
    headers: Mapping[str, str]  # They may have a `host`, but none of those that frame the body.
    content: bytes
    # It bounds the wait for the reply to begin, and each silence within it. With None the caller keeps the
    # time, and only connecting is bounded here.
    patience: float | None = None
    tls: ssl.SSLContext | None = None  # With None, a certificate is checked against the system's authorities.
    _place: _Place = field(init=False)
    _connection: Connection = field(init=False)

    async def __aenter__(self) -> Response:
        url, head = self.url, self._head()
        self._place = (url.scheme, url.raw_authority, self.tls)
        self._connection = connection = self.pool.take(self._place) or await self.pool.connect(
            url, self.tls, min(self.patience or _CONNECT_SECONDS, _CONNECT_SECONDS)
        )
        if connection.transport.is_closing():
            raise _unreachable("it hung up at once")
        response = Response(connection, self.method, url, self.headers, self.patience)
        try:
            connection.transport.writelines((head, self.content))
            await response.begun()
        except BaseException as error:
            await self.__aexit__(type(error), error, None)
            raise
        return response

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        response, self._connection.response = self._connection.response, None
        if response and response.release():
            self.pool.keep(self._place, self._connection)
        if isinstance(error, TimeoutError):
            how_long = f"for {self.patience:g} seconds" if self.patience else "too long"
            raise Refusal.outcome_unknown(f"the upstream was silent {how_long}") from None
        if isinstance(error, Broken):
            raise Refusal.outcome_unknown("its reply was cut short or could not be read") from None

    def _head(self) -> bytes:
        headers = {"host": self.url.host_port_subcomponent or "", **self.headers}
        if self.content or self.method not in _USUALLY_BODILESS:
            headers["content-length"] = str(len(self.content))
        if not self.pool.keeps_alive:
            headers["connection"] = "close"
        lines = [f"{self.method} {self.url.raw_path_qs or '/'} HTTP/1.1", *map(": ".join, headers.items())]
        if _CONTROL.search("".join(lines)):  # A line break would begin a header that nobody has judged.
            raise _unreachable("one of the request's headers has a control character")
        return "\r\n".join([*lines, "", ""]).encode(errors="surrogateescape")


@cache
def _system_authorities() -> ssl.SSLContext:
    return ssl.create_default_context()


def _unreachable(why: str) -> Refusal:
    return Refusal(Code.UPSTREAM_UNREACHABLE, f"The upstream cannot be reached: {why}. Nothing was sent.")
