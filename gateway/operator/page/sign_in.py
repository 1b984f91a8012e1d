"""Who may use the page: the gate in front of every view, signing in and signing out.

A browser that follows a link gets an empty frame, whoever it is. The frame's script then asks for the same
address with the session's key. So a cookie alone reads nothing, no other site can forge a request, and a
link from another app works although that first request comes without the `SameSite=Strict` cookie.
"""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway.base.role import Identity, Role
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem
from gateway.log.records import SignedInRecord, SignedOutRecord
from gateway.operator.gate import Gate, report_wrong_role
from gateway.operator.page.render import render, render_problem
from gateway.operator.services import Gateway, Operator, Services
from gateway.operator.sessions import SESSION_SECONDS, Sessions
from gateway.state import admission

router = APIRouter()

Secret = Annotated[str, Form()]

_KEY_HEADER = "anchorgate-key"
_ASSETS = "/static/"
_CONTENT_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    b"form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _CONTENT_POLICY),
    (b"x-frame-options", b"DENY"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class PageGate(Gate):
    def __init__(self, app: ASGIApp, services: Services, sessions: Sessions) -> None:
        super().__init__(app, services)
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caching = (b"cache-control", b"no-cache" if scope["path"].startswith(_ASSETS) else b"no-store")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS, caching]
            await send(message)

        await super().__call__(scope, receive, send_with_headers)

    async def _admit(self, exchange: Exchange) -> tuple[ASGIApp, bytes]:
        if exchange.method not in ("GET", "HEAD") and "hx-request" not in exchange.headers:
            raise Problem(403, "bad_origin", "Only the page's own script may send this.")
        body = await exchange.body()
        return self._turn_away(Request(exchange.scope)) or self._app, body

    def _turn_away(self, request: Request) -> Response | None:
        """Return what the caller gets in place of the view, or None if the view may answer."""
        if request.scope["path"].startswith(_ASSETS):
            return None
        if "hx-request" not in request.headers:
            return render(request, "frame.html")
        if request.scope["path"] == "/sign-in":
            return None
        try:
            request.state.operator = self._identify(request)
        except Problem as problem:
            if problem.status != 401:
                return render_problem(request, problem)
            response = render(request, "sign_in.html", 401)
            response.headers.update({"hx-retarget": "body", "hx-reswap": "innerHTML"})
            return response
        return None

    def _identify(self, request: Request) -> Identity:
        token = self._sessions.token_of(*_secrets(request))
        # A broken database must not stand between the operator and the switch.
        is_urgent = request.scope["path"] in ("/kill", "/sign-out")
        identity = admission.identify(token or "", self._services.keyring, even_if_stale=is_urgent)
        if not is_urgent:
            self._refuse_changes_without_lease(request.method)
        return identity


@router.get("/sign-in")
async def form(request: Request) -> Response:
    return render(request, "sign_in.html")


@router.post("/sign-in")
async def sign_in(request: Request, gateway: Gateway, token: Secret = "", code: Secret = "") -> Response:
    sessions: Sessions = request.app.state.sessions
    token = (sessions.redeem(code) or "") if code else token.strip()
    try:
        identity = _identify_operator(gateway, token)
    except Problem as problem:
        if sessions.count_failure():
            gateway.alerts.report("sign_in_failures", "Many attempts to sign in to the page have failed.")
            # The failures may be an agent's, and the operator still needs to know what is wrong with theirs.
            detail = f"{problem.detail} Too many sign-ins have failed. A valid one still works."
            raise Problem(429, "throttled", detail) from None
        raise
    sessions.end(*_secrets(request))
    key, cookie = sessions.begin(token)
    how = "link" if code else "token"
    record: SignedInRecord = {"kind": "admin", "event": "signed_in", "by": identity.name, "with": how}
    gateway.log.post(record)
    response = Response(status_code=204, headers={_KEY_HEADER: key})
    # Behind a proxy that ends TLS, only the browser knows the scheme.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        _cookie_name(request), cookie, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict"
    )
    return response


@router.post("/sign-out")
async def sign_out(request: Request, gateway: Gateway, operator: Operator) -> Response:
    sessions: Sessions = request.app.state.sessions
    sessions.end(*_secrets(request))
    gateway.log.post(SignedOutRecord(kind="admin", event="signed_out", by=operator))
    response = Response(status_code=204, headers={"hx-redirect": "/"})
    response.delete_cookie(_cookie_name(request))
    return response


def _identify_operator(gateway: Services, token: str) -> Identity:
    if not token:
        raise Problem(
            401, "unauthenticated", "This link is used or has expired. Make another, or use a token."
        )
    # Signing in is on the way to the kill switch. Every other view checks the token afresh.
    identity = admission.identify(token, gateway.keyring, even_if_stale=True)
    if identity.role is not Role.OPERATOR:
        report_wrong_role(gateway, identity, "page")
        raise Problem(403, "forbidden", "This is not an operator's token.")
    return identity


def _cookie_name(request: Request) -> str:
    """The cookie is named for the port, so that two gateways on one host do not sign each other out."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"anchorgate-{port}" if port.isascii() and port.isdigit() else "anchorgate"


def _secrets(request: Request) -> tuple[str, list[str]]:
    """The session's key, and every cookie that has our name."""
    ours = _cookie_name(request)
    pairs = (pair.strip().partition("=") for pair in request.headers.get("cookie", "").split(";"))
    return request.headers.get(_KEY_HEADER, ""), [value for name, _, value in pairs if name == ours]
