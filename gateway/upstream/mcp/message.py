"""One message from a client. Whatever a server could read differently from us is refused."""

from collections.abc import Collection, Mapping
from typing import Any, Final

from gateway.base.call import LONGEST_NAME
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem, quoted
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.wire import Json

_ENVELOPE_KEYS = frozenset({"jsonrpc", "id", "method", "params", "result", "error"})
_JUDGED_KEYS = frozenset({"name", "uri", "arguments", "_meta"})
_REFERENCES = {"ref/prompt": "name", "ref/resource": "uri"}
_SUBSCRIPTIONS = frozenset({"resourceSubscriptions", "taskIds"})
_VERSION_HEADER = "mcp-protocol-version"


class Message:
    def __init__(self, value: Json, headers: Mapping[str, str] | None = None, content: bytes = b"") -> None:
        self.value: Final = value
        self.content: Final = content or wire.encode(value)  # as it is forwarded
        self.headers: Final = {} if headers is None else headers  # those that are forwarded with it
        self.method: Final[str | None] = value.get("method")  # None for a response
        self.id: Final[str | int | None] = value.get("id")  # None for a notification
        self.is_request: Final = self.method is not None and self.id is not None
        self.params: Final = wire.part(value, "params")
        self.stateless: Final = wire.VERSION_KEY in wire.part(self.params, "_meta")

    @classmethod
    def parse(cls, content: bytes, headers: Mapping[str, str], passed: Collection[str] = ()) -> "Message":
        value = strict_json.loads(content)
        _check_envelope(value)
        kept = {name: headers[name] for name in (_VERSION_HEADER, *passed) if name in headers}
        message = cls(value, kept, content.removeprefix(b"\xef\xbb\xbf"))
        if message.method in wire.NAMED_BY:
            _check_call(message.params, wire.NAMED_BY[message.method])
        elif message.stateless and message.method in wire.ABOUT_A_RESOURCE:
            raise Problem(404, "unknown_method", f"This revision has no {message.method}.")
        elif message.is_request:
            _check_subject(str(message.method), message.params)
        if message.stateless:
            kept |= _mirrored(message, headers)
        elif message.is_request and kept.get(_VERSION_HEADER) == wire.STATELESS_VERSION:
            raise Problem(400, "invalid_params", f"params._meta lacks {wire.VERSION_KEY}.")
        if not all(text.isascii() for text in kept.values()):
            raise Problem(400, "bad_header", "A header that is passed on to the server must be ASCII.")
        return message

    @property
    def progress_token(self) -> str | int | None:
        token = wire.part(self.params, "_meta").get("progressToken")
        return token if wire.is_id(token) else None

    @property
    def extra_headers(self) -> dict[str, str]:
        """The forwarded headers that say something which we have not found in the body."""
        repeats = (_VERSION_HEADER, "mcp-method", "mcp-name")
        return {name: text for name, text in self.headers.items() if name not in repeats}

    def headers_without(self, *prefixes: str) -> dict[str, str]:
        return {name: text for name, text in self.headers.items() if not name.startswith(prefixes)}

    def editable(self) -> Json:
        """A copy to change and encode. Unlike `value`, it keeps every digit of every number."""
        return wire.decode(self.content)


def _check_envelope(value: Any) -> None:
    if isinstance(value, list):
        raise Problem(400, "batch", "Batches are not accepted; send one message at a time.")
    if not isinstance(value, dict) or value.get("jsonrpc") != "2.0":
        raise _invalid('it is not an object with "jsonrpc": "2.0"')
    _check_spelling(value, _ENVELOPE_KEYS)
    if ("method" in value) + ("result" in value) + ("error" in value) != 1:
        raise _invalid("it needs exactly one of method, result and error")
    if not isinstance(value.get("method", ""), str) or not isinstance(value.get("params") or {}, dict):
        raise _invalid("method is text and params is an object")
    has_id = wire.is_id(value.get("id")) and len(str(value["id"])) <= LONGEST_NAME
    if not has_id and ("id" in value or "method" not in value):
        raise _invalid(f"id is an integer or a text of up to {LONGEST_NAME} characters")


def _check_call(params: Json, named_by: str) -> None:
    _check_spelling(params, _JUDGED_KEYS)
    name = params.get(named_by)
    if not isinstance(name, str) or not name:
        raise Problem(400, "invalid_params", f"params.{named_by} is required, as text.")
    if named_by == "name" and (len(name) > LONGEST_NAME or name != name.strip() or not name.isprintable()):
        raise Problem(400, "invalid_params", f"{quoted(name)} is not a name.")
    if not isinstance(params.get("arguments"), dict | None):
        raise Problem(400, "invalid_params", "params.arguments is an object.")


def _check_subject(method: str, params: Json) -> None:
    """The resources, the prompt or the tasks that a request is about must be plain to see."""
    if method in wire.ABOUT_A_RESOURCE:
        _check_call(params, "uri")
    elif method in wire.ABOUT_A_TASK:
        _check_text(params, "taskId")
    elif method == "completion/complete":
        _check_spelling(params, {"ref", "argument", "context"})
        _check_spelling(wire.part(params, "context"), {"arguments"})
        _check_spelling(wire.part(params, "argument"), {"value"})
        _check_text(params, "argument", "name")
        if (kind := _check_text(params, "ref", "type")) not in _REFERENCES:
            raise Problem(400, "invalid_params", "params.ref.type is ref/prompt or ref/resource.")
        _check_text(params, "ref", _REFERENCES[kind])
    elif method == "subscriptions/listen":
        _check_spelling(params, {"notifications"})
        _check_spelling(asked := wire.part(params, "notifications"), _SUBSCRIPTIONS)
        for key in _SUBSCRIPTIONS:
            items = asked.get(key) or []
            if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
                raise Problem(400, "invalid_params", f"params.notifications.{key} is a list of texts.")


def _check_text(params: Json, *keys: str) -> str:
    holder = wire.part(params, *keys[:-1])
    _check_spelling(holder, keys[-1:])
    if not isinstance(text := holder.get(keys[-1]), str):
        raise Problem(400, "invalid_params", f"params.{'.'.join(keys)} is required, as text.")
    return text


def _check_spelling(value: Json, keys: Collection[str]) -> None:
    """Some parsers ignore the case of keys, and would take `Name` for the `name` that we judged."""
    folded = set(map(str.casefold, keys))
    for key in value.keys() - keys:
        if key.casefold() in folded:
            raise Problem(400, "duplicate_key", f"The key {quoted(key)} could be taken for another.")


def _mirrored(message: Message, headers: Mapping[str, str]) -> dict[str, str]:
    """The headers that repeat the body. Nothing is decided by them, but a server's router may be."""
    expected = {_VERSION_HEADER: message.params["_meta"][wire.VERSION_KEY], "mcp-method": message.method}
    if message.method in wire.NAMED_BY:
        expected["mcp-name"] = message.params[wire.NAMED_BY[message.method]]
    elif "mcp-name" in headers:
        expected["mcp-name"] = message.params.get("taskId")
    for name, text in expected.items():
        if name not in headers or wire.from_header(headers[name]) != text:
            raise Problem(400, "header_mismatch", f"The {name} header is missing or differs from the body.")
    return {name: text for name, text in headers.items() if name in expected or name.startswith("mcp-param-")}


def _invalid(why: str) -> Problem:
    return Problem(400, "invalid_request", f"This is not a JSON-RPC message: {why}.")
