"""Transports that send an HTTP tool's requests through `/proxy`, and wait for their approvals.

- Every request goes to the gateway or nowhere. The token is put on a copy, which httpx never sees, so no
  redirect, log line or error of the caller's can carry it off.
- SDKs repeat a request after a transport's error or a 5xx. So they get one only if nothing was sent, and
  whatever may have run without the gateway's word on it is answered `outcome_unknown`.
- httpx2 is a fork of httpx with the same interface, whose clients take only its own classes. So a call is
  sent with the library that its request came from.
"""

import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any, cast
from urllib.parse import quote

import httpx

from gateway.client.clients import BaseClient
from gateway.client.errors import PROBLEM, Refused, is_refusal, is_relayed
from gateway.client.link import AWAITING, BLOCKING, Mode, http_url, run_blocking

_REPLACED = (b"authorization", b"host", b"content-length", b"transfer-encoding")


class _BaseTransport:
    _mode: Mode

    def __init__(self, client: BaseClient, upstreams: Mapping[str, str] | None = None) -> None:
        self._flows, self._link = replace(client._flows, mode=self._mode), client._flows.link
        self._pools: dict[ModuleType, Any] = {}
        routes = [
            (http_url(url), f"/proxy/{quote(name, safe='')}") for name, url in (upstreams or {}).items()
        ]
        routes.append((self._link.at(b"/proxy"), "/proxy"))  # the gateway's links lead here
        self._routes = sorted(routes, key=lambda route: -len(route[0].raw_path))

    async def _handle(self, request: httpx.Request) -> httpx.Response:
        await self._mode.read(request)
        return await self._flows.until_decided(partial(self._send, self._through_gateway(request)))

    async def _close(self) -> None:
        for pool in self._pools.values():
            await self._mode.close(pool)

    async def _send(self, call: httpx.Request) -> httpx.Response:
        if (library := _library_of(call)) not in self._pools:
            self._pools.setdefault(library, self._mode.transport(library, self._link.tls))
        seal = self._link.authorize(call)
        try:
            response = await self._mode.send(self._pools[library], call)
            if not (relayed := is_relayed(response)):  # an upstream's reply is left to be streamed
                await self._mode.read(response)
        except (library.ConnectError, library.ConnectTimeout, library.PoolTimeout):
            raise
        except library.RequestError:
            return _unknown(library)
        if (relayed or is_refusal(response)) and self._link.is_proven(response, seal, read=not relayed):
            return response
        await self._mode.close(response)
        return _unknown(library)

    def _through_gateway(self, asked: httpx.Request) -> httpx.Request:
        """The body has been read, so that a repeat is the same bytes even if they came from a stream."""
        headers = [pair for pair in asked.headers.raw if pair[0].lower() not in _REPLACED]
        if (session := self._flows.session.get()) and "anchorgate-session" not in asked.headers:
            headers.append((b"anchorgate-session", session.encode()))
        timeouts = dict(asked.extensions.get("timeout", {}))
        if timeouts.get("read") is not None:  # httpx's default is shorter than the gateway holds a call
            timeouts["read"] = max(timeouts["read"], self._link.timeout)
        call: httpx.Request = _library_of(asked).Request(
            asked.method,
            str(self._url_for(asked.url)),
            headers=headers,
            content=asked.content,
            extensions={"timeout": timeouts},
        )
        return call

    def _url_for(self, url: httpx.URL) -> httpx.URL:
        for base, prefix in self._routes:
            root = base.raw_path.rstrip(b"/")
            if (url.scheme, url.netloc) == (base.scheme, base.netloc) and url.raw_path.startswith(root):
                rest = url.raw_path.removeprefix(root)
                if rest[:1] in (b"", b"/", b"?"):
                    return self._link.at(prefix.encode() + rest)
        raise Refused("unknown_upstream", f"This URL on {url.host} belongs to no upstream. Nothing was sent.")


class Transport(_BaseTransport, httpx.BaseTransport):
    """For `httpx.Client(transport=…)`. `upstreams` maps names in gateway.yaml to the tool's base URLs."""

    _mode = BLOCKING

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return run_blocking(self._handle(request))

    def close(self) -> None:
        run_blocking(self._close())


class AsyncTransport(_BaseTransport, httpx.AsyncBaseTransport):
    """`Transport` for `httpx.AsyncClient`."""

    _mode = AWAITING

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        return await self._handle(request)

    async def aclose(self) -> None:
        await self._close()


def _library_of(request: object) -> ModuleType:
    return httpx if isinstance(request, httpx.Request) else sys.modules["httpx2"]


def _unknown(library: ModuleType) -> httpx.Response:
    detail = "The call was sent, and its answer was lost. It may have run, so check before you repeat it."
    problem = {"status": 424, "code": "outcome_unknown", "detail": detail}
    return cast(httpx.Response, library.Response(424, json=problem, headers={"content-type": PROBLEM}))
