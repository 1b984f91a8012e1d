"""What a forward proxy needs from a connection and ASGI leaves out: the whole target, and the socket."""

from dataclasses import dataclass
from typing import Any, cast

import httptools
from starlette.types import ASGIApp, Scope
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from gateway.base.web.listener import Listener
from gateway.doors.proxy.tunnel import End

_EXTENSION = "anchorgate.proxy"


@dataclass(frozen=True, slots=True)
class Asked:
    target: bytes  # of the request line: a URL, or for CONNECT a host and a port
    client: End | None  # for CONNECT

    @classmethod
    def of(cls, scope: Scope) -> "Asked":
        return cast(Asked, scope["extensions"][_EXTENSION])


class _Connection(HttpToolsProtocol):
    """After a CONNECT nothing more is read as HTTP, whether or not the tunnel opens."""

    _end: End | None = None

    def on_headers_complete(self) -> None:
        if self.parser.get_method() == b"CONNECT":
            self._end = End()
            self._end.connection_made(self.transport)
        asked: Any = Asked(self.url, self._end)
        self.scope["extensions"] = {_EXTENSION: asked}
        self.url = b"/"
        super().on_headers_complete()
        if self._end:
            self.cycle.keep_alive = False

    def data_received(self, data: bytes) -> None:
        if self._end:
            return self._end.data_received(data)
        self._unset_keepalive_if_required()
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserError as error:
            self.send_400_response(str(error))
        except httptools.HttpParserUpgrade as upgrade:
            if self._end and (early := data[upgrade.args[0] :]):
                self._end.data_received(early)

    def eof_received(self) -> bool:  # type: ignore[override]
        """A half-close in an open tunnel. At any other time, a caller that gave up."""
        return self._end is not None and self._end.peer is not None and self._end.eof_received()

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._end:
            self._end.resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._end:
            self._end.connection_lost(exc)


class ProxyListener(Listener):
    """An open tunnel is a request in progress, so the listener's bound on connections counts it."""

    def __init__(self, app: ASGIApp, *, connections: int, read_timeout: float) -> None:
        super().__init__(app, connections=connections, read_timeout=read_timeout)
        self.config.http = type("ProxyConnection", (cast(type, self.config.http), _Connection), {})
