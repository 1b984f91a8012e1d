"""MCP's constants and framing: JSON-RPC, its headers, and server-sent events.

Only the standard library is used, since `mcp-stdio` must start quickly.
"""

import hashlib
import json
import re
import secrets
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
STATELESS_VERSION = "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
# What a stateless request says about its client, in place of a handshake.
CLIENT_KEYS = (VERSION_KEY, CAPABILITIES_KEY, "io.modelcontextprotocol/clientInfo")
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"
RELATED_TASK_KEY = "io.modelcontextprotocol/related-task"
LABEL_KEY = "anchorgate/label"
TOOLS_CHANGED = "notifications/tools/list_changed"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
HEADER_MISMATCH = -32020
MISSING_CAPABILITY = -32021
UNSUPPORTED_VERSION = -32022
GATEWAY_ERROR = -31000  # It is ours, so it lies outside the range that JSON-RPC and MCP reserve.

# The parameter that the Mcp-Name header repeats.
NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
ABOUT_A_RESOURCE = ("resources/subscribe", "resources/unsubscribe")
ABOUT_A_TASK = ("tasks/get", "tasks/result", "tasks/update", "tasks/cancel")
# The key under which each list has its items.
LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "tasks/list": "tasks",
}
UNCACHED = {"ttlMs": 0, "cacheScope": "private"}
OFFERS = ("tools", "prompts", "resources")  # the capabilities whose lists can change

# `json` cannot write a number verbatim. So it goes out as a string behind this mark, and is then unquoted.
_MARK = secrets.token_hex(16)
_MARKED = re.compile(f'"{_MARK}([^"]*)"')
_WRAPPED = re.compile(r"=\?base64\?(.*)\?=")


@dataclass(frozen=True, slots=True)
class _Exact:
    """A number that a float would write differently."""

    literal: str


def _number(literal: str) -> float | _Exact:
    return number if repr(number := float(literal)) == literal else _Exact(literal)


_DECODER = json.JSONDecoder(parse_float=_number)
_ENCODER = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=lambda exact: _MARK + exact.literal
)


def decode(content: bytes) -> Json:
    """A JSON object that `encode` writes back with every number as it was. Raises ValueError."""
    try:
        value = _DECODER.decode(content.decode(errors="replace").removeprefix("\ufeff"))
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("not an object")
    return value


def encode(value: Any) -> bytes:
    """JSON on one line. Half a surrogate pair, as JavaScript leaves when it cuts a text, stays an escape."""
    text = _ENCODER.encode(value)
    return (_MARKED.sub(r"\1", text) if _MARK in text else text).encode(errors="backslashreplace")


def part(value: Any, *keys: str) -> Json:
    """The object under `keys`, or an empty one if the other side put something else there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def without(value: Json, *keys: str) -> Json:
    rest = dict(value)
    for key in keys:
        rest.pop(key, None)
    return rest


def spellings(value: Json, key: str) -> list[str]:
    """The keys that a server could take for `key`, since some ignore letter case."""
    return [name for name in value if name.casefold() == key.casefold()]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def is_id(value: Any) -> bool:
    return type(value) in (str, int)


def request(request_id: str | int, method: str, params: Json) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


def notification(method: str, **params: Any) -> Json:
    return {"jsonrpc": "2.0", "method": f"notifications/{method}", **({"params": params} if params else {})}


def result(request_id: Any, value: Json) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "result": value}


def error(request_id: Any, code: int, message: str, data: Any = None) -> Json:
    more = {} if data is None else {"data": data}
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message, **more}}


def negotiated_version(params: Json) -> Any:
    """The revision with which we answer an `initialize`: the client's if we know it, or else our newest."""
    asked = params.get("protocolVersion")
    return asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[0]


def stateless_meta() -> Json:
    return {VERSION_KEY: STATELESS_VERSION, CAPABILITIES_KEY: {}}


def stateless_headers(method: str) -> dict[str, str]:
    return {"mcp-protocol-version": STATELESS_VERSION, "mcp-method": method}


def stateless_status(response: Json) -> int:
    """The HTTP status that the stateless revision gives a response."""
    code = part(response, "error").get("code")
    if code in (INVALID_REQUEST, INVALID_PARAMS, HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION):
        return 400
    return 404 if code == METHOD_NOT_FOUND else 200


def to_header(text: str) -> str:
    plain = text.isascii() and text.isprintable() and text == text.strip() and not _WRAPPED.fullmatch(text)
    return text if plain else f"=?base64?{b64encode(text.encode(errors='replace')).decode()}?="


def from_header(value: str) -> str | None:
    wrapped = _WRAPPED.fullmatch(value)
    try:
        return b64decode(wrapped[1], validate=True).decode() if wrapped else value
    except ValueError:
        return None


class SseParser:
    """Parses server-sent events from pieces of any size. It holds no more than `limit` bytes of one event."""

    def __init__(self, limit: int) -> None:
        self.last_id: str | None = None
        self.endpoint: bytes | None = None  # where an HTTP+SSE server takes messages, once it has said so
        self.retry = 1.0  # seconds that the server wants between a stream's end and its resumption
        self._limit = limit
        self.start_over()

    def start_over(self) -> None:
        """A new stream begins, and what the last one left unfinished is void."""
        self._line = bytearray()
        self._data = bytearray()
        self._id: str | None = None
        self._kind = b""
        self._after_return = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that `chunk` completes. Raises ValueError for one that is too large."""
        rest = chunk.removeprefix(b"\n") if self._after_return else chunk
        self._after_return = chunk.endswith(b"\r")
        complete = []
        for piece in rest.splitlines(keepends=True):
            self._line += piece
            if len(self._line) + len(self._data) > self._limit:
                raise ValueError("an event is too large")
            if piece.endswith((b"\r", b"\n")):
                line, self._line = bytes(self._line.rstrip(b"\r\n")), bytearray()
                if line:
                    self._field(line)
                elif data := self._end_event():
                    complete.append(data)
        return complete

    def _field(self, line: bytes) -> None:
        name, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
        value = value.removeprefix(b" ")
        if name == b"data":
            self._data += value + b"\n"
        elif name == b"event":
            self._kind = value
        elif name == b"id" and value.isascii() and value.decode().isprintable():
            self._id = value.decode()
        elif name == b"retry" and value.isdigit() and len(value) < 10:
            self.retry = int(value) / 1000

    def _end_event(self) -> bytes:
        data, self._data = bytes(self._data.strip()), bytearray()
        self.last_id = self._id or self.last_id
        kind, self._kind = self._kind, b""
        if kind == b"endpoint":
            self.endpoint = self.endpoint or data
            return b""
        return data
