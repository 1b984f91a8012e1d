"""The way to the gateway: its address, the token, and the only two places where I/O happens.

Every exchange is written once, as a `Flow`: a generator that yields requests and pauses, and is sent the
responses. `run` carries one out by blocking, and `arun` by awaiting.
"""

import asyncio
import json
import logging
import os
import ssl
import time
from collections.abc import Awaitable, Callable, Generator
from functools import cache
from typing import Any, TypeVar, cast

import httpx

from gateway.client.sealing import KEY_HEADER, Seal, key_from, key_in

logger = logging.getLogger("gateway.client")

T = TypeVar("T")

Step = httpx.Request | float | Callable[[], None]  # a number is a pause in seconds, and a function blocks
Flow = Generator[Step, httpx.Response, T]

_DEFAULT_URL = "http://127.0.0.1:8470"


class Unproven(httpx.TransportError):
    """Something answered, and did not prove that it is the gateway."""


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
        """A seal serves once, so this is called each time that a request is sent."""
        if self._key is None:
            request.headers["authorization"] = f"Bearer {self._token}"
            return None
        target = request.url.raw_path.removeprefix(self.url.raw_path.rstrip(b"/"))
        seal = Seal(self._token, self._key, request.method, target, request.headers.raw, request.content)
        request.headers["authorization"] = seal.authorization
        return seal

    def is_proven(self, response: httpx.Response, seal: Seal | None, *, read: bool = True) -> bool:
        """A token from release 0.1 names no key. The first key that a reply offers then stands for good."""
        if seal is None:
            if self._key is None and (offered := key_from(response.headers.get(KEY_HEADER, ""))):
                logger.warning("This token does not name its gateway, so the first answer is trusted.")
                self._key = offered
            return True
        return seal.proves(response.status_code, dict(response.headers), response.content if read else None)

    # A connection for each request, so that a client may be shared among threads, event loops and forks, and
    # has nothing to close. A bare transport follows no redirect and reads no proxy variable.

    def send(self, request: httpx.Request) -> httpx.Response:
        seal = self.authorize(request)
        with httpx.HTTPTransport(verify=self.tls) as transport:
            response = transport.handle_request(request)
            response.read()
        return self._proven(response, seal)

    async def asend(self, request: httpx.Request) -> httpx.Response:
        seal = self.authorize(request)
        async with httpx.AsyncHTTPTransport(verify=self.tls) as transport:
            response = await transport.handle_async_request(request)
            await response.aread()
        return self._proven(response, seal)

    def _proven(self, response: httpx.Response, seal: Seal | None) -> httpx.Response:
        if not self.is_proven(response, seal):
            raise Unproven("The answer does not come from this token's gateway.")
        return response

    @property
    def tls(self) -> ssl.SSLContext:
        return _tls(self.url.scheme)


def run(flow: Flow[T], send: Callable[[httpx.Request], httpx.Response]) -> T:
    try:
        step = next(flow)
        while True:
            if isinstance(step, int | float):
                time.sleep(step)
                step = next(flow)
                continue
            if callable(step):
                step()
                step = next(flow)
                continue
            try:
                response = send(step)
            except httpx.RequestError as error:
                step = flow.throw(error)
            else:
                step = flow.send(response)
    except StopIteration as end:
        return cast(T, end.value)


async def arun(flow: Flow[T], send: Callable[[httpx.Request], Awaitable[httpx.Response]]) -> T:
    try:
        step = next(flow)
        while True:
            if isinstance(step, int | float):
                await asyncio.sleep(step)
                step = next(flow)
                continue
            if callable(step):
                await asyncio.to_thread(step)
                step = next(flow)
                continue
            try:
                response = await send(step)
            except httpx.RequestError as error:
                step = flow.throw(error)
            else:
                step = flow.send(response)
    except StopIteration as end:
        return cast(T, end.value)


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
