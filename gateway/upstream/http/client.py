"""The HTTP client that forwards calls. It never retries, follows a redirect, or keeps a cookie."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext
from functools import cache

import aiohttp
from yarl import URL

from gateway.base.refusal import Code, Refusal

_CONNECT_SECONDS = 10
_SLOWEST_RATE = 64 * 1024  # bytes a second
# Shorter than servers keep an idle connection: sending on one just as it closes is an unknown outcome.
_IDLE_SECONDS = 1.5
_UNTIMED = nullcontext()


def new_session(connector: aiohttp.TCPConnector | None = None) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector or aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS),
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
