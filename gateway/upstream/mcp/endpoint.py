"""An MCP server's URL, and the HTTP requests that go to it.

- Our credentials go to the URL's own origin and nowhere else, whatever the server names.
- A 307 or 308 is followed for a handshake, a ping or a list. Where it led is remembered, so that calls go
  straight there. If that place fails or redirects a call, a ping finds the way again before the next one.
- A server can also redirect a call that it has run. So a call follows only a change of the trailing slash,
  which a router makes before anything runs.
- For the same reason a 401 brings a second try, with a new token, only for what is no call.
"""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus

import aiohttp
from yarl import URL

from gateway.state.settings import Upstream
from gateway.upstream.http import client
from gateway.upstream.http.urls import BaseUrl, Target
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import ReportFailure, unreachable
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json
from gateway.upstream.oauth.failures import Unauthorized
from gateway.upstream.oauth.login import Login

EVENT_STREAM = "text/event-stream"

_MOST_TRIES = 5
_REDIRECTS = (HTTPStatus.TEMPORARY_REDIRECT, HTTPStatus.PERMANENT_REDIRECT)
_NO_CALLS = frozenset({"initialize", "server/discover", "ping", *wire.LISTS})


class Endpoint:
    def __init__(
        self,
        upstream: Upstream,
        http: aiohttp.ClientSession,
        report: ReportFailure,
        login: Login | None = None,
    ) -> None:
        assert upstream.mcp and upstream.mcp.url
        base = BaseUrl(upstream.mcp.url)
        self.identity = str(base.url)
        self.headers = {
            "accept": f"application/json, {EVENT_STREAM}",
            "accept-encoding": "identity",
            "content-type": "application/json",
            "user-agent": "anchorgate",
            **base.credentials,
            **upstream.headers,
        }
        self._configured = self._latest = base.join(Target("/", ()), bare=True)
        self.may_have_moved = False
        self.login = login
        self._http = http
        self._tls = upstream.tls
        self._report = report

    def resolve(self, asked: URL, link: str) -> URL:
        """A link in the reply to `asked`. Raises Refusal if it leaves the server's origin."""
        with suppress(ValueError):
            url = asked.join(URL(link, encoded=link.isascii() and link.isprintable() and " " not in link))
            if _is_at_the_origin(url, asked):
                return url
        self._report("points to another origin, which is not followed. Check its `url`.", link)
        raise unreachable("it points to another origin")

    @asynccontextmanager
    async def send(
        self, method: str, headers: Mapping[str, str], message: Message | None = None, to: URL | None = None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Send a request to the endpoint, or `to` a URL from `resolve`. The caller keeps the time."""
        url, content = to or self._latest, message.content if message else b""
        may_repeat = message is None or message.method in _NO_CALLS
        may_renew = may_repeat and self.login is not None
        is_remembered = url != self._configured
        for _ in range(_MOST_TRIES):
            sent = await self.login.authorize(headers) if self.login else headers
            async with client.send(
                self._http, method, url, sent, content, patience=None, decompress=True, tls=self._tls
            ) as response:
                location = response.headers.get("location") if response.status in _REDIRECTS else None
                if location and (may_repeat or _only_mends_a_slash(url, location)):
                    url, is_remembered = self.resolve(url, location), False
                    continue
                if to is None and method == "POST":  # A GET may be sent to a page for people.
                    is_gone = is_remembered and (response.status in (404, 410) or response.status >= 500)
                    self._latest = self._configured if is_gone else url
                    self.may_have_moved = is_gone or bool(location)
                if self.login:
                    self.login.answered(response)
                if response.status != HTTPStatus.UNAUTHORIZED or not may_repeat:
                    yield response
                    return
                if self.login is None:
                    self._report("wants credentials. Check its `headers`, or give it `oauth: true`.", "")
                if not may_renew:
                    challenge = ", ".join(response.headers.getall("www-authenticate", ()))
                    raise Unauthorized(unreachable("it answered HTTP 401").detail, challenge)
                may_renew = False
        self._latest = self._configured
        raise unreachable("it redirects without end")


def _only_mends_a_slash(asked: URL, location: str) -> bool:
    with suppress(ValueError):
        url = asked.join(URL(location))
        return _is_at_the_origin(url, asked) and f"{asked.path}/" in (url.path, f"{url.path}//")
    return False


def _is_at_the_origin(url: URL, of: URL) -> bool:
    return (url.scheme, url.host, url.port) == (of.scheme, of.host, of.port) and url.user is None


def turned_away(request_id: object, status: int) -> Json:
    """Stands for the response to a request that got only an HTTP status."""
    return wire.error(request_id, wire.GATEWAY_ERROR, f"The server answered HTTP {status}.")
