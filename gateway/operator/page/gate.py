"""What every request for the page passes, so that no view can forget it.

A browser that follows a link gets an empty frame, whoever it is. The frame's script then asks for the same
address with the session's key. So a cookie alone reads nothing, no other site can forge a request, and a
link from another app works although that first request comes without the `SameSite=Strict` cookie.
"""

from collections.abc import Mapping

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway.base.role import Identity
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem
from gateway.operator.gate import LARGEST_BODY, refuse_changes_without_lease
from gateway.operator.page.render import render
from gateway.operator.sessions import Sessions
from gateway.server.parts import Parts
from gateway.state import admission

KEY_HEADER = "anchorgate-key"

_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    b"form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-frame-options", b"DENY"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class PageGate:
    def __init__(self, app: ASGIApp, parts: Parts, sessions: Sessions) -> None:
        self._app = app
        self._parts = parts
        self._sessions = sessions
        self._names = frozenset(name.lower() for name in parts.settings.listen.names)
        self._limits = parts.settings.limits.model_copy(update={"body": LARGEST_BODY})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_asset = scope["path"].startswith("/static/")

        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = (b"cache-control", b"no-cache" if is_asset else b"no-store")
                message["headers"] = [*message["headers"], *_HEADERS, caching]
            await send(message)

        exchange = Exchange(scope, receive, guarded, self._limits)
        try:
            exchange.read_headers()
            admission.check_site(exchange, self._names)
            if exchange.method not in ("GET", "HEAD") and "hx-request" not in exchange.headers:
                raise Problem(403, "bad_origin", "Only the page's own script may send this.")
            content = await exchange.body()
        except Problem as problem:
            return await exchange.reply_problem(problem)

        async def replay() -> Message:
            return {"type": "http.request", "body": content}

        scope = {**scope, "state": {"parts": self._parts}}
        app = self._app if is_asset else self._turn_away(Request(scope)) or self._app
        return await app(scope, replay, guarded)

    def _turn_away(self, request: Request) -> Response | None:
        if "hx-request" not in request.headers:
            return render(request, "frame.html")
        if request.scope["path"] == "/sign-in":
            return None
        try:
            request.state.operator = self._admit(request)
        except Problem as problem:
            if problem.status != 401:
                return render(request, "problem.html", problem.status, problem=problem)
            response = render(request, "sign_in.html", 401)
            response.headers.update({"hx-retarget": "body", "hx-reswap": "innerHTML"})
            return response
        return None

    def _admit(self, request: Request) -> Identity:
        token = self._sessions.token_of(request.headers.get(KEY_HEADER, ""), our_cookies(request.headers))
        # A broken database must not stand between the operator and the switch.
        stale_will_do = request.scope["path"] in ("/kill", "/sign-out")
        identity = admission.identify(token or "", self._parts.keyring, even_if_stale=stale_will_do)
        if not stale_will_do:
            refuse_changes_without_lease(self._parts, request.method)
        return identity


def cookie_name(headers: Mapping[str, str]) -> str:
    """Named for the port, so that two gateways on one host do not sign each other out."""
    port = headers.get("host", "").rpartition(":")[2]
    return f"anchorgate-{port}" if port.isascii() and port.isdigit() else "anchorgate"


def our_cookies(headers: Mapping[str, str]) -> list[str]:
    ours = cookie_name(headers)
    pairs = (pair.strip().partition("=") for pair in headers.get("cookie", "").split(";"))
    return [value for name, _, value in pairs if name == ours]
