"""Who may use the page: sessions, the gate in front of every view, signing in and signing out.

- A session has two secrets, and neither is worth anything alone. A browser sends the cookie to every port of
  our host, an agent's own web server included. It keeps the key for our port only, but scripts can read it.
- Neither signing in nor using a session needs the database or the disk. `gateway.state.sessions` says how.
- Only the operator's event loop touches the links.

A browser that follows a link gets an empty frame, whoever it is. The frame's script then asks for the same
address with the session's key. So a cookie alone reads nothing, no other site can forge a request, and a
link from another app works although that first request comes without the `SameSite=Strict` cookie.
"""

import asyncio
import hashlib
import secrets
import time
from collections import deque
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from typing import Annotated

from cachetools import TTLCache
from fastapi import APIRouter, Form, Header, Request, Response
from pydantic import BaseModel, Field
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway.base.role import Identity, Role
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem
from gateway.log.records import SignedInRecord
from gateway.operator.gate import Gate, report_wrong_role
from gateway.operator.page.render import render, render_problem
from gateway.operator.services import Gateway, Operator, Services, provided
from gateway.state import admission
from gateway.state.database import StateUnavailable
from gateway.state.sessions import SESSION_SECONDS, Sessions

router = APIRouter()
api_router = APIRouter()

Secret = Annotated[str, Form()]

_LINK_SECONDS = 5 * 60
_MOST_LINKS = 256  # Beyond that, the least recently used is dropped.
_SIGN_OUT_SECONDS = 1  # A sign-out waits this long for the database.
_FAILURES_A_MINUTE = 10  # counted for all callers together, since an agent may share the operator's address
_KEY_HEADER = "anchorgate-key"
_ASSETS = "/static/"
_CONTENT_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    b"form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"anchorgate-page", b"1"),  # By this the script tells our answers from those of a proxy.
    (b"content-security-policy", _CONTENT_POLICY),
    (b"x-frame-options", b"DENY"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class Links:
    """One-time links, each for a token. They are looked up by their hash, so timing tells nothing of them."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._tokens: MutableMapping[bytes, str] = TTLCache(_MOST_LINKS, _LINK_SECONDS, clock)

    def make(self, token: str) -> str:
        self._tokens[_hash(code := secrets.token_urlsafe())] = token
        return code

    def redeem(self, code: str) -> str | None:
        return self._tokens.pop(_hash(code), None)


class SignIns:
    def __init__(self, services: Services) -> None:
        self.links = Links()
        self.sessions = Sessions(services.database, services.keyring, services.log)
        self._failures: deque[float] = deque(maxlen=_FAILURES_A_MINUTE + 1)

    def count_failure(self) -> bool:
        """Return whether too many sign-ins have failed. A valid one is never throttled."""
        self._failures.append(now := time.monotonic())
        return len(self._failures) > _FAILURES_A_MINUTE and now - self._failures[0] < 60


TheSignIns = Annotated[SignIns, provided("app.state.sign_ins")]


def _hash(code: str) -> bytes:
    return hashlib.sha256(code.encode(errors="replace")).digest()


class PageGate(Gate):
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
        sign_ins: SignIns = self._app.state.sign_ins
        session = request.state.session = sign_ins.sessions.find(*_secrets(request))
        token = session.token if session else ""
        # A broken database must not stand between the operator and the switch.
        is_urgent = request.scope["path"] in ("/kill", "/sign-out")
        identity = admission.identify(token, self._services.keyring, even_if_stale=is_urgent)
        if not is_urgent:
            self._refuse_changes_without_lease(request.method)
        return identity


class Link(BaseModel):
    path: str = Field(
        description="On the operator's listener. The secret is the fragment, which no GET sends."
    )
    url: str | None = Field(description="The path at `listen.public_url`, if that is set.")
    expires_in: int = Field(description="Seconds.")


@api_router.post("/v1/sign-in-links")
async def make_link(
    gateway: Gateway, sign_ins: TheSignIns, authorization: Annotated[str, Header(include_in_schema=False)]
) -> Link:
    """A link that signs one browser in to the page, as the holder of this token."""
    code = sign_ins.links.make(authorization.partition(" ")[2].strip())
    path, public = f"/sign-in#{code}", gateway.settings.listen.public_url
    return Link(path=path, url=public and public + path, expires_in=_LINK_SECONDS)


@router.get("/sign-in")
async def form(request: Request) -> Response:
    return render(request, "sign_in.html")


@router.post("/sign-in")
async def sign_in(
    request: Request, gateway: Gateway, sign_ins: TheSignIns, token: Secret = "", code: Secret = ""
) -> Response:
    token = (sign_ins.links.redeem(code) or "") if code else token.strip()
    try:
        identity = _identify_operator(gateway, token)
    except Problem as problem:
        if sign_ins.count_failure():
            gateway.alerts.report("sign_in_failures", "Many attempts to sign in to the page have failed.")
            # The failures may be an agent's, and the operator still needs to know what is wrong with theirs.
            detail = f"{problem.detail} Too many sign-ins have failed. A valid one still works."
            raise Problem(429, "throttled", detail) from None
        raise
    if replaced := sign_ins.sessions.find(*_secrets(request)):
        sign_ins.sessions.end(replaced, identity.name)
    key, cookie = sign_ins.sessions.begin(token)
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
async def sign_out(request: Request, sign_ins: TheSignIns, operator: Operator) -> Response:
    stored = sign_ins.sessions.end(request.state.session, operator)
    with suppress(StateUnavailable, TimeoutError):  # It has ended here, and the log carries it on.
        await asyncio.wait_for(asyncio.wrap_future(stored), _SIGN_OUT_SECONDS)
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
