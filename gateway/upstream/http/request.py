"""One HTTP request: what the policy sees of it, what an approval is bound to, and what is forwarded.

A body that is JSON or a form becomes the call's arguments. Any other is opaque, and is bound by its hash.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gateway.base.web import strict_json
from gateway.base.web.problem import Problem, quoted
from gateway.base.web.strict_json import utf8
from gateway.log.records import CallDetails
from gateway.upstream.http import multipart
from gateway.upstream.http.urls import Target, encode_pairs, grouped, parse_pairs

_TOKEN = r"[\w!#$%&'*+.^`|~-]+"
_PARAMETER = re.compile(rf'\s*;\s*({_TOKEN})=(?:({_TOKEN})|"([ !#-\[\]-~]*)")', re.ASCII)
_MEDIA_TYPE = re.compile(rf"({_TOKEN}/{_TOKEN})((?:{_PARAMETER.pattern})*)\s*;?", re.ASCII)
_JSON_TYPE = re.compile(r"(application|text)/(json|.+\+json|x-amz-json-.+)")
_OPENS_LIKE_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*[{\[]")
_SHOWN_TEXT = 2**20
# These differ between retries of one call and do not change what it does, so approvals ignore them.
_INCIDENTAL = frozenset(
    {"user-agent", "traceparent", "tracestate", "x-request-id", "idempotency-key", "x-idempotency-key"}
)
PASSED_HEADERS = _INCIDENTAL | {
    *("accept", "accept-language", "last-event-id", "range"),
    *("if-match", "if-none-match", "if-modified-since", "if-unmodified-since", "if-range"),
}
# Parameters with which common frameworks let a request change its own method.
# Google's `$httpHeaders` sets any header, that of the method among them.
_METHOD_OVERRIDES = frozenset(
    {"_method", ".method", "_httpmethod", "$httpmethod", "$httpheaders", "x-http-method-override"}
)


@dataclass(frozen=True, slots=True)
class Body:
    content_type: str | None
    content: bytes
    effect: Callable[[], Any]
    args: Any = None
    opaque: bool = False


def _parse_body(content_type: str | None, content: bytes) -> Body:
    if not content:
        return Body(content_type, b"", lambda: [content_type])
    if content_type is None:
        raise _wrong_type("A request with a body needs a Content-Type header.")
    kind, parameters = _media_type(content_type)
    if _JSON_TYPE.fullmatch(kind):
        return _json(kind, _unambiguous(parameters), content)
    if kind == "application/x-www-form-urlencoded":
        _unambiguous(parameters)
        return _form(kind, content)
    if kind.startswith("multipart/"):
        if not (boundary := parameters.get("boundary")):
            raise _wrong_type("A multipart Content-Type needs a boundary.")
        if kind == "multipart/form-data":
            return _form_data(content, boundary)
        pieces = content.split(b"--" + boundary.encode())
        label = [kind, {**parameters, "boundary": None}]
        return Body(content_type, content, lambda: [*label, [*map(_sha256, pieces)]], opaque=True)
    if kind == "text/plain" and _OPENS_LIKE_JSON.match(content) and _is_json(content):
        raise _mislabelled(kind)
    return Body(content_type, content, lambda: [content_type, _sha256(content)], opaque=True)


def _describe(content_type: str | None, content: bytes) -> dict[str, Any]:
    """How bytes that are not arguments appear in the log and to the operator."""
    facts = {"type": content_type, "bytes": len(content), "sha256": _sha256(content)}
    if len(content) <= _SHOWN_TEXT and b"\0" not in content:
        facts["text"] = content.decode(errors="backslashreplace")
    return facts


def _json(kind: str, parameters: Mapping[str, str], content: bytes) -> Body:
    """Strict JSON has one reading, so its bytes are forwarded as they came and a signature still holds."""
    content_type = "; ".join([kind, *(f"{name}={value}" for name, value in parameters.items())])
    return Body(
        content_type, content, lambda: [content_type, strict_json.exact(content)], strict_json.loads(content)
    )


def _form(kind: str, content: bytes) -> Body:
    if _OPENS_LIKE_JSON.match(content):
        raise _mislabelled(kind)
    pairs = parse_pairs(content, "The form")
    args = _args((name, value or "") for name, value in pairs)
    return Body(kind, encode_pairs(pairs).encode(), lambda: [kind, pairs], args)


def _form_data(content: bytes, boundary: str) -> Body:
    parts = multipart.parse(content, boundary)

    def effect() -> Any:
        return [[part.name, part.filename, part.content_type, _sha256(part.content)] for part in parts]

    return Body(*multipart.encode(parts), effect, _args((part.name, _value(part)) for part in parts))


def _value(part: multipart.Part) -> Any:
    if part.filename is not None:
        return {"filename": part.filename, **_describe(part.content_type, part.content)}
    kind, parameters = _media_type(part.content_type or "text/plain")
    if part.name == "_charset_":  # a form's way of naming the charset of all its fields
        parameters = {"charset": part.content.decode("latin-1")}
    _unambiguous(parameters)
    if _JSON_TYPE.fullmatch(kind):
        return strict_json.loads(part.content)
    if kind.startswith("text/"):
        return strict_json.utf8(part.content, f"The field {quoted(part.name)}")
    return _describe(part.content_type, part.content)


def _args(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    return {name: values[0] if len(values) == 1 else values for name, values in grouped(fields).items()}


@lru_cache(maxsize=64)
def _media_type(header: str) -> tuple[str, Mapping[str, str]]:
    if not (found := _MEDIA_TYPE.fullmatch(header)):
        raise _wrong_type(f"The Content-Type {quoted(header)} is not one media type.")
    given = [(name.lower(), bare or in_quotes) for name, bare, in_quotes in _PARAMETER.findall(found[2])]
    if len(dict(given)) < len(given):
        raise _wrong_type("The Content-Type gives a parameter twice.")
    return found[1].lower(), dict(given)


def _unambiguous(parameters: Mapping[str, str]) -> Mapping[str, str]:
    """Refuse parameters that could make a server read the body another way than we did."""
    if parameters.get("charset", "utf-8").lower() not in ("utf-8", "utf8", "us-ascii"):
        raise _wrong_type(f"Send arguments as UTF-8, not {quoted(parameters['charset'])}.")
    if not all(re.fullmatch(_TOKEN, value) for value in parameters.values()):
        raise _wrong_type("A Content-Type's parameters must be single words here.")
    return parameters


def _is_json(content: bytes) -> bool:
    """JSON that we would refuse for a duplicate key or the like is still JSON to a lenient server."""
    try:
        strict_json.loads(content)
    except Problem as problem:
        return problem.code != "bad_json"
    return True


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _mislabelled(kind: str) -> Problem:
    return _wrong_type(
        f"The body looks like JSON but is labelled {kind}; send Content-Type: application/json."
    )


def _wrong_type(detail: str) -> Problem:
    return Problem(415, "bad_content_type", detail)


class Request:
    def __init__(
        self, method: str, target: Target, headers: Mapping[str, str], content: bytes, passed: Collection[str]
    ) -> None:
        """Parse a request. Of its headers only `passed` are kept, and the content type is the body's."""
        self.method = method
        self.target = target
        self.headers = {name: _text(name, value) for name, value in headers.items() if name in passed}
        self.headers.pop("content-type", None)
        self.body = body = _parse_body(headers.get("content-type"), content)
        names = [*(name for name, _ in target.query), *(body.args if isinstance(body.args, dict) else ())]
        if any(name.strip().lower() in _METHOD_OVERRIDES for name in names):
            raise Problem(400, "method_override", "A parameter overrides the method; use that method itself.")

    def forwarded_headers(self) -> dict[str, str]:
        return self.headers | ({"content-type": self.body.content_type} if self.body.content_type else {})

    def effect(self) -> Any:
        headers = {name: value for name, value in self.headers.items() if name not in _INCIDENTAL}
        return [self.method, self.target.path, self.target.query, headers, self.body.effect()]

    def shown(self) -> CallDetails:
        """What is forwarded beyond the fields of the call."""
        shown: CallDetails = {"headers": self.forwarded_headers()}
        if self.body.opaque:
            shown["body"] = _describe(self.body.content_type, self.body.content)
        return shown

    def contains(self, secret: str) -> bool:
        """Whether `secret`, which has no character that URLs escape, would be forwarded."""
        head = (self.target.path, encode_pairs(self.target.query), *self.forwarded_headers().values())
        return any(secret in text for text in head) or secret.encode() in self.body.content


def _text(name: str, value: str) -> str:
    return value if value.isascii() else utf8(value.encode("latin-1"), f"The {name} header")
