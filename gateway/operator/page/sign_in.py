"""Signing in, with a one-time link or a token, and signing out."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from gateway.base.role import Identity, Role
from gateway.base.web.problem import Problem
from gateway.operator.gate import Gateway, Operator
from gateway.operator.page.gate import KEY_HEADER, cookie_name, our_cookies
from gateway.operator.page.render import render
from gateway.operator.sessions import SESSION_SECONDS, Sessions
from gateway.server.parts import Parts
from gateway.state import admission

router = APIRouter()

Secret = Annotated[str, Form()]


@router.get("/sign-in")
async def form(request: Request) -> Response:
    return render(request, "sign_in.html")


@router.post("/sign-in")
async def sign_in(request: Request, gateway: Gateway, token: Secret = "", code: Secret = "") -> Response:
    sessions: Sessions = request.app.state.sessions
    token = (sessions.redeem(code) or "") if code else token.strip()
    try:
        identity = _operator(gateway, token)
    except Problem as problem:
        if sessions.count_failure():
            gateway.alerts.report("sign_in_failures", "Many attempts to sign in to the page have failed.")
            # The failures may be an agent's, and the operator still needs to know what is wrong with theirs.
            detail = f"{problem.detail} Too many sign-ins have failed. A valid one still works."
            raise Problem(429, "throttled", detail) from None
        raise
    sessions.end(request.headers.get(KEY_HEADER, ""), our_cookies(request.headers))
    key, cookie = sessions.begin(token)
    how = "link" if code else "token"
    gateway.log.post({"kind": "admin", "event": "signed_in", "by": identity.name, "with": how})
    response = Response(status_code=204, headers={KEY_HEADER: key})
    # Behind a proxy that ends TLS, only the browser knows the scheme.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        cookie_name(request.headers), cookie, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict"
    )
    return response


@router.post("/sign-out")
async def sign_out(request: Request, gateway: Gateway, operator: Operator) -> Response:
    sessions: Sessions = request.app.state.sessions
    sessions.end(request.headers[KEY_HEADER], our_cookies(request.headers))
    gateway.log.post({"kind": "admin", "event": "signed_out", "by": operator})
    response = Response(status_code=204, headers={"hx-redirect": "/"})
    response.delete_cookie(cookie_name(request.headers))
    return response


def _operator(gateway: Parts, token: str) -> Identity:
    if not token:
        raise Problem(
            401, "unauthenticated", "This link is used or has expired. Make another, or use a token."
        )
    # Signing in is on the way to the kill switch. Every other view checks the token afresh.
    identity = admission.identify(token, gateway.keyring, even_if_stale=True)
    if identity.role is not Role.OPERATOR:
        text = f"The {identity.role} token `{identity.name}` was refused at the operator's page."
        gateway.alerts.report("guard_touched", text, identity.name, about="listener")
        raise Problem(403, "forbidden", "This is not an operator's token.")
    return identity
