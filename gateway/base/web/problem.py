"""RFC 9457 problem replies. A status that SDKs retry is used only where a retry is safe."""

from http import HTTPStatus
from typing import Any

from gateway.base.refusal import Code, Refusal

_STATUS = {
    Code.DENIED: 403,
    Code.REJECTED: 403,
    Code.INPUT_HELD: 403,
    Code.PINNED: 403,
    Code.TOOL_CHANGED: 403,
    Code.LIMIT_REACHED: 403,
    Code.OVER_BUDGET: 403,
    Code.TOO_MANY_PENDING: 403,
    Code.CALLER_GONE: 400,
    Code.CONTENT_UNAVAILABLE: 409,
    Code.APPROVAL_SPENT: 410,
    Code.APPROVAL_EXPIRED: 410,
    Code.APPROVAL_VOID: 410,
    Code.STOPPED: 423,
    Code.OUTCOME_UNKNOWN: 424,
    Code.APPROVAL_PENDING: 428,
    Code.CONTENT_REQUIRED: 428,
    Code.REGROUND_REQUIRED: 428,
    Code.UPSTREAM_UNREACHABLE: 502,
    Code.LOG_UNAVAILABLE: 503,
    Code.STATE_UNAVAILABLE: 503,
}
_HEADERS = {
    401: [(b"www-authenticate", b"Bearer")],
    407: [(b"proxy-authenticate", b'Basic realm="Anchorgate"')],
    408: [(b"connection", b"close")],
}
PROBLEM_SCHEMA = {
    "type": "object",
    "description": "RFC 9457. Programs should go by `code`; some codes bring further fields.",
    "required": ["type", "title", "status", "code", "detail"],
    "properties": {
        **{name: {"type": "string"} for name in ("type", "title", "code", "detail")},
        "status": {"type": "integer"},
    },
}


class Problem(Exception):
    def __init__(self, status: int, code: str, detail: str, **facts: Any) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.facts = facts

    @classmethod
    def of(cls, refusal: Refusal) -> "Problem":
        return cls(_STATUS[refusal.code], refusal.code, refusal.detail, **refusal.facts)

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        """Those that its status calls for, whatever form the body takes."""
        return _HEADERS.get(self.status, [])

    def as_json(self) -> dict[str, Any]:
        head = {"type": "about:blank", "title": HTTPStatus(self.status).phrase, "status": self.status}
        return {**head, "code": self.code, "detail": self.detail, **self.facts}


class UnknownCursor(Problem):
    def __init__(self) -> None:
        super().__init__(422, "invalid_request", "after: no item has this id")


def quoted(text: str) -> str:
    """A caller's own text, short and harmless enough to repeat in a message."""
    return repr(text[:60]) + ("…" if len(text) > 60 else "")
