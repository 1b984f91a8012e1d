"""The HTTP client that forwards calls. It never retries, follows a redirect, or keeps a cookie."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext
from functools import cache, partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from yarl import URL

from gateway.base.refusal import Code, Refusal

_CONNECT_SECONDS = 10
_SLOWEST_RATE = 64 * 1024  # bytes a second
# Shorter than servers keep an idle connection: sending on one just as it closes is an unknown outcome.
_IDLE_SECONDS = 1.5
_UNTIMED = nullcontext()


class _Connection(ResponseHandler):
    """In two cases aiohttp stops its read timer and leaves the reader of a body waiting for ever."""

    def set_exception(self, exc: BaseException, *cause: Any) -> None:
        """A malformed chunk is reported only to whoever waits for a reply's head."""
        super().set_exception(exc, *cause)
        if isinstance(exc, aiohttp.http.HttpProcessingError) and self._payload and not self._payload.is_eof():
            self._payload.set_exception(aiohttp.ClientPayloadError("the body is malformed"))

    def eof_received(self) -> None:
        """The timer goes on, since the connection stays until the server has read all that we sent."""


def new_session(connector: aiohttp.TCPConnector | None = None) -> aiohttp.ClientSession:
    connector = connector or aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS)
    connector._factory = partial(_Connection, loop=asyncio.get_running_loop())  # type: ignore[assignment]
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        skip_auto_headers=("User-Agent", "Content-Type", "Accept"),
        middlewares=(_only_once,),
        max_line_size=32 * 1024,
        max_field_size=32 * 1024,
    )


@asynccontextmanager
async def send(
    session: aiohttp.ClientSession,
    method: str,
    url: URL,
    headers: Mapping[str, str],
    content: bytes,
    patience: float | None,
    *,
    decompress: bool = False,
    tls: ssl.SSLContext | None = None,
) -> AsyncIterator[aiohttp.ClientResponse]:
    """Send a request once. `patience` bounds the wait for the reply to begin, and each silence within it.

    With None the caller keeps the time, and only connecting is bounded here. Without `tls`, a certificate is
    checked against the system's authorities.

    Failures become refusals that say whether anything was sent. They never quote the library's message,
    which can hold a URL with a credential in it.
    """
    connecting = min(patience or _CONNECT_SECONDS, _CONNECT_SECONDS)
    try:
        # A server that never reads what we send would never start the read timer.
        seconds = patience and connecting + patience + len(content) / _SLOWEST_RATE
        async with asyncio.timeout(seconds) if seconds else _UNTIMED:
            response = await session.request(
                method,
                url,
                headers=headers,
                data=content or None,
                allow_redirects=False,
                ssl=tls or True,
                auto_decompress=decompress,
                timeout=_timeout(connecting, patience),
            )
        try:
            yield response
        finally:
            response.release()
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        why = (
            "its certificate or TLS set-up was not accepted"
            if isinstance(error, aiohttp.ClientSSLError)
            else "no connection could be made"
        )
        raise Refusal(
            Code.UPSTREAM_UNREACHABLE, f"The upstream cannot be reached: {why}. Nothing was sent."
        ) from None
    except TimeoutError:
        how_long = f"for {patience:g} seconds" if patience else "too long"
        raise Refusal.outcome_unknown(f"the upstream was silent {how_long}") from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError):
        raise Refusal.outcome_unknown("its reply was cut short or could not be read") from None


@cache
def _timeout(connecting: float, silence: float | None) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(connect=connecting, sock_read=silence)


async def _only_once(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """On these two errors aiohttp would send a GET, PUT or DELETE again, unless it sees another error."""
    try:
        return await handler(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientError("the connection was lost") from error
