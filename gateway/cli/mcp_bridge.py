"""`anchorgate mcp-stdio`: the gateway's MCP door, for a client that speaks only stdio.

It runs as the agent and decides nothing. It uses the standard library's HTTP client, which starts quickly
and takes no notice of proxy variables.
"""

import select
import socket
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any, BinaryIO
from urllib.parse import urlsplit

from gateway.base import background
from gateway.client.sealing import credentials
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.wire import Json, SseParser

_CONNECT_TRIES = 20  # A gateway that is restarting is back within these.
_PAUSE_SECONDS = 0.25
_SILENT_SECONDS = 300  # The gateway sends a heartbeat far more often.
_NO_LIMIT = 2**62  # The gateway has bounded each event already.
_HEADERS = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
_BROKEN = (OSError, ValueError, HTTPException)


class Bridge:
    def __init__(self, url: str, token: str, output: BinaryIO) -> None:
        self._url = urlsplit(url)
        self._token = token
        self._output = output
        self._writing = threading.Lock()
        self._session: dict[str, str] = {}  # the headers that name it
        self._schemas: dict[str, Json] = {}  # of the tools that have been listed
        self._awaited: dict[object, HTTPConnection] = {}  # by request id

    def run(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            if line.strip():
                self._on_line(line.strip())
        # Input from a pipe ends before its answers have come. A client that has died reads none of them.
        reader = select.poll()
        reader.register(self._output, 0)
        while self._awaited and not reader.poll(20):
            pass
        if "mcp-session-id" in self._session and not self._awaited:
            with suppress(*_BROKEN), closing(self._connection()) as connection:
                self._send(connection, "DELETE", self._session)

    def _on_line(self, line: bytes) -> None:
        message: Json = {}
        with suppress(ValueError):  # the gateway says what is wrong with it
            message = wire.decode(line)
        connection, method = self._connection(), message.get("method")
        if method == "notifications/cancelled":
            target = wire.part(message, "params").get("requestId")
            cancelled = self._awaited.pop(target, None) if wire.is_id(target) else None
            if not self._session:  # with no handshake, hanging up is how a request is cancelled
                return _hang_up(cancelled)
        if method and wire.is_id(message.get("id")):
            self._awaited[message["id"]] = connection
            if method != "initialize":  # what follows a handshake needs its session
                background.start("request", self._post, connection, message, line)
                return None
        self._post(connection, message, line)
        if method == "notifications/initialized" and "mcp-session-id" in self._session:
            background.start("stream", self._listen, self._session)

    def _post(self, connection: HTTPConnection, message: Json, line: bytes) -> None:
        request_id = message.get("id") if "method" in message and wire.is_id(message.get("id")) else None
        failure = "The gateway cannot be reached. The call did not run."
        with suppress(*_BROKEN), closing(connection):
            _connect(connection)
            if request_id is not None and request_id not in self._awaited:
                return None
            failure = "The gateway's answer was lost. The call may have run; check before you repeat it."
            response, messages = self._send(connection, "POST", self._session | self._mirrored(message), line)
            for received in messages:
                if "method" in received or (request_id is None and _says_unreadable(received)):
                    self._write(received if "method" in received else received | {"id": None})
                elif request_id is not None:
                    self._remember(message, received, response.getheader("mcp-session-id"))
                    return self._answer(request_id, received)
        self._answer(request_id, wire.error(request_id, wire.GATEWAY_ERROR, f"Anchorgate: {failure}"))

    def _listen(self, session: dict[str, str]) -> None:
        while session is self._session:
            with suppress(*_BROKEN), closing(self._connection()) as connection:
                response, messages = self._send(connection, "GET", session)
                if response.status in (401, 404, 405):
                    return
                for received in messages if response.status == 200 else ():
                    self._write(received)
            time.sleep(1)

    def _remember(self, request: Json, response: Json, session_id: str | None) -> None:
        result = wire.part(response, "result")
        if request["method"] == "initialize" and "protocolVersion" in result:
            named = {"mcp-session-id": session_id} if session_id else {}
            self._session = {"mcp-protocol-version": str(result["protocolVersion"]), **named}
        elif request["method"] == "tools/list" and isinstance(tools := result.get("tools"), list):
            for tool in map(wire.part, tools):
                self._schemas[str(tool.get("name"))] = wire.part(tool, "inputSchema")

    def _mirrored(self, message: Json) -> dict[str, str]:
        """The headers in which the stateless revision repeats the body."""
        params, method = wire.part(message, "params"), str(message.get("method"))
        if (version := wire.part(params, "_meta").get(wire.VERSION_KEY)) is None:
            return {}
        name = params.get(wire.NAMED_BY.get(method, "taskId"))
        said = {"mcp-protocol-version": version, "mcp-method": method, "mcp-name": name}
        if method == "tools/call":
            said |= _header_arguments(self._schemas.get(str(name), {}), params.get("arguments"))
        return {
            key: wire.to_header(value if isinstance(value, str) else wire.encode(value).decode())
            for key, value in said.items()
            if value is not None
        }

    def _answer(self, request_id: object, response: Json) -> None:
        if connection := self._awaited.get(request_id):  # A cancelled request gets no answer.
            self._write(response | {"id": request_id})
            if self._awaited.get(request_id) is connection:  # The client may have used the id again already.
                self._awaited.pop(request_id, None)

    def _write(self, message: Json) -> None:
        with self._writing, suppress(OSError):
            self._output.write(wire.encode(message) + b"\n")
            self._output.flush()

    def _connection(self) -> HTTPConnection:
        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        return kind(self._url.netloc, timeout=_SILENT_SECONDS)

    def _send(
        self, connection: HTTPConnection, method: str, headers: dict[str, str], body: bytes | None = None
    ) -> tuple[HTTPResponse, Iterator[Json]]:
        """A reply that the gateway has not proven counts as a lost one."""
        route = f"/mcp/{self._url.path.rpartition('/')[2]}".encode()
        authorization, seal = credentials(self._token, method, route, body or b"")
        connection.request(
            method, self._url.path, body, _HEADERS | headers | {"authorization": authorization}
        )
        response = connection.getresponse()
        content = None if response.headers.get_content_type() == "text/event-stream" else response.read()
        fields = {name.lower(): value for name, value in response.getheaders()}
        if seal and not seal.proves(response.status, fields, content):
            raise ValueError("The reply is not the gateway's.")
        return response, _messages(response, content)


def _connect(connection: HTTPConnection) -> None:
    for _ in range(_CONNECT_TRIES):
        with suppress(ConnectionRefusedError):
            return connection.connect()
        time.sleep(_PAUSE_SECONDS)
    connection.connect()


def _hang_up(connection: HTTPConnection | None) -> None:
    if connection and (open_socket := connection.sock):
        with suppress(OSError):
            open_socket.shutdown(socket.SHUT_RDWR)


def _messages(response: HTTPResponse, content: bytes | None) -> Iterator[Json]:
    if content is None:
        events = SseParser(_NO_LIMIT)
        while chunk := response.read1(65536):
            yield from map(wire.decode, events.feed(chunk))
    elif content:
        value = wire.decode(content)
        said = f"Anchorgate: {value.get('detail', response.reason)}"
        yield value if "jsonrpc" in value else wire.error(None, wire.GATEWAY_ERROR, said)


def _says_unreadable(response: Json) -> bool:
    """The one kind of answer that JSON-RPC owes a message without an id."""
    return wire.part(response, "error").get("code") in (wire.PARSE_ERROR, wire.INVALID_REQUEST)


def _header_arguments(schema: Json, value: Any) -> Iterator[tuple[str, Any]]:
    """The arguments that a tool's schema wants repeated in headers."""
    if isinstance(name := schema.get("x-mcp-header"), str):
        yield f"mcp-param-{name}", value
    for key, inner in wire.part(schema, "properties").items():
        yield from _header_arguments(wire.part(inner), wire.part(value).get(key))
