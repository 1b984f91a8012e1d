"""The connection to the gateway, and the two ways of waiting for it.

Every exchange is written once, as a coroutine that does all its waiting through a `Mode`. `AWAITING` hands
each wait to asyncio. `BLOCKING` does it on the spot and never suspends, so `run_blocking` can take such a
coroutine to its end with no event loop, even in a thread where one is running.
"""

import asyncio
import json
import logging
import os
import ssl
import time
from collections.abc import Callable, Coroutine
from functools import cache
from types import ModuleType
from typing import Any, TypeVar, cast

import httpx

from gateway.client.errors import Unavailable
from gateway.client.sealing import KEY_HEADER, Seal, key_from, key_in

T = TypeVar("T")

logger = logging.getLogger("gateway.client")

_DEFAULT_URL = "http://127.0.0.1:8470"
_UNREACHABLE = "The gateway did not answer. Nothing ran; try later."
_UNPROVEN = "What answered is not this agent's gateway. Nothing ran; try later."


class _Blocking:
    def transport(self, library: ModuleType, tls: ssl.SSLContext) -> Any:
        return library.HTTPTransport(verify=tls)

    async def send(self, transport: Any, request: httpx.Request) -> httpx.Response:
        return cast(httpx.Response, transport.handle_request(request))

    async def read(self, message: httpx.Request | httpx.Response) -> None:
        message.read()

    async def close(self, opened: Any) -> None:
        opened.close()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251 (blocking is this mode's purpose)

    async def call(self, blocking: Callable[[], T]) -> T:
        return blocking()


class _Awaiting:
    def transport(self, library: ModuleType, tls: ssl.SSLContext) -> Any:
        return library.AsyncHTTPTransport(verify=tls)

    async def send(self, transport: Any, request: httpx.Request) -> httpx.Response:
        return cast(httpx.Response, await transport.handle_async_request(request))

    async def read(self, message: httpx.Request | httpx.Response) -> None:
        await message.aread()

    async def close(self, opened: Any) -> None:
        await opened.aclose()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def call(self, blocking: Callable[[], T]) -> T:
        return await asyncio.to_thread(blocking)


Mode = _Blocking | _Awaiting
BLOCKING, AWAITING = _Blocking(), _Awaiting()


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine that waits only through `BLOCKING`."""
    try:
        work.send(None)
    except StopIteration as end:
        return cast(T, end.value)
    work.close()
    raise RuntimeError("A blocking call tried to wait for an event loop.")


class Link:
    def __init__(self, url: str | None, token: str | None, timeout: float) -> None:
        self.url = http_url(url or os.environ.get("ANCHORGATE_URL") or _DEFAULT_URL)
        self.timeout = timeout
        # Never ANCHORGATE_TOKEN: that is the operator's, and has no place in an agent's process.
        token = (os.environ.get("ANCHORGATE_AGENT_TOKEN", "") if token is None else token).strip()
        if not (token and token.isascii() and token.isprintable()):
            raise ValueError("This needs an agent's token: set ANCHORGATE_AGENT_TOKEN, or pass `token`.")
        self._token = token
        self._key = key_in(token)

    def at(self, target: bytes) -> httpx.URL:
        return self.url.copy_with(raw_path=self.url.raw_path.rstrip(b"/") + target)

    def request(self, method: str, path: str, body: dict[str, Any] | None = None) -> httpx.Request:
        headers = {"content-type": "application/json", **({} if self._key else {KEY_HEADER: "?"})}
        # Half of a surrogate pair becomes `?`. A call's arguments have been refused for one before this.
        content = b"" if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace")
        extensions = {"timeout": httpx.Timeout(self.timeout).as_dict()}
        return httpx.Request(
            method, self.at(path.encode()), headers=headers, content=content, extensions=extensions
        )

    def authorize(self, request: httpx.Request) -> Seal | None:
        """Adds the credentials. A seal is valid once, so this is called each time that a request is sent."""
        if self._key is None:
            request.headers["authorization"] = f"Bearer {self._token}"
            return None
        target = request.url.raw_path.removeprefix(self.url.raw_path.rstrip(b"/"))
        seal = Seal(self._token, self._key, request.method, target, request.headers.raw, request.content)
        request.headers["authorization"] = seal.authorization
        return seal

    def is_proven(self, response: httpx.Response, seal: Seal | None, *, read: bool = True) -> bool:
        """Whether the gateway gave this reply.

        A token from release 0.1 names no key, so the first key that a reply offers is trusted from then on.
        """
        if seal is None:
            if self._key is None and (offered := key_from(response.headers.get(KEY_HEADER, ""))):
                logger.warning("This token does not name its gateway, so the first answer is trusted.")
                self._key = offered
            return True
        return seal.proves(response.status_code, dict(response.headers), response.content if read else None)

    async def send(self, request: httpx.Request, mode: Mode) -> httpx.Response:
        """Each request has its own connection, so threads, event loops and forks can share a client.

        A bare transport follows no redirect and reads no proxy variable, so the token goes nowhere else.
        """
        seal, transport = self.authorize(request), mode.transport(httpx, self.tls)
        try:
            response = await mode.send(transport, request)
            await mode.read(response)
        except httpx.RequestError as error:
            raise Unavailable("unreachable", _UNREACHABLE) from error
        finally:
            await mode.close(transport)
        if not self.is_proven(response, seal):
            raise Unavailable("bad_answer", _UNPROVEN)
        return response

    @property
    def tls(self) -> ssl.SSLContext:
        return _tls(self.url.scheme)


def http_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or url.fragment:
        # It is not repeated, since what is wrong with it may be a password.
        raise ValueError("A URL here is http:// or https://, a host and perhaps a path, and nothing else.")
    return url


@cache
def _tls(scheme: str) -> ssl.SSLContext:
    """Loading the authorities takes longer than many calls, so it is done once, and only for HTTPS."""
    return httpx.create_ssl_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
