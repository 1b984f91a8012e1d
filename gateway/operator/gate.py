"""What every request passes before any of the operator's routes, so that no route can forget it."""

from typing import Annotated

from fastapi import Depends, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway.base import warden_wire
from gateway.base.role import Identity, Role
from gateway.base.web import strict_json
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem
from gateway.diagnosis.provenance.history.async_history import AsyncHistory
from gateway.server.parts import Parts
from gateway.state import admission

LARGEST_BODY = 64 * 1024
# Every other route is for operators only.
_ROLES = {
    "/v1/kill": (Role.STOP, Role.OPERATOR),
    "/metrics": (Role.METRICS, Role.OPERATOR),
    warden_wire.ROUTE: (Role.WARDEN,),
}
_ONLY_ASKING = ("/v1/check", "/v1/sign-in-links")


class Gate:
    def __init__(self, app: ASGIApp, parts: Parts) -> None:
        self._app = app
        self._parts = parts
        self._names = frozenset(name.lower() for name in parts.settings.listen.names)
        self._limits = parts.settings.limits.model_copy(update={"body": LARGEST_BODY})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = Exchange(scope, receive, send, self._limits)
        try:
            exchange.read_headers()
            admission.check_site(exchange, self._names)
            if scope["path"] == "/healthz":
                return await exchange.reply_json({"status": "ok"})
            identity = self._admit(exchange)
            if content := await exchange.body():
                strict_json.loads(content)
        except Problem as problem:
            return await exchange.reply_problem(problem)

        async def replay() -> Message:
            return {"type": "http.request", "body": content}

        # The body is JSON, whatever it was labelled: a bare `curl -d` must be able to stop an agent.
        headers = [header for header in scope["headers"] if header[0] != b"content-type"]
        headers.append((b"content-type", b"application/json"))
        state = {"parts": self._parts, "operator": identity}
        return await self._app({**scope, "headers": headers, "state": state}, replay, send)

    def _admit(self, exchange: Exchange) -> Identity:
        path = exchange.scope["path"]
        # A broken database must not stand between the operator and the switch, or hide that it is broken.
        urgent = path in ("/v1/kill", warden_wire.ROUTE, "/metrics")
        scheme, _, token = exchange.headers.get("authorization", "").partition(" ")
        # Only Bearer: a browser would remember Basic credentials and send them for any page.
        token = token.strip() if scheme.lower() == "bearer" else ""
        identity = admission.identify(token, self._parts.keyring, even_if_stale=urgent)
        if identity.role not in _ROLES.get(path, (Role.OPERATOR,)):
            text = f"The {identity.role} token `{identity.name}` was refused at the operator's listener."
            self._parts.alerts.report("guard_touched", text, identity.name, about="listener")
            raise admission.forbidden(identity)
        if not urgent and path not in _ONLY_ASKING:
            refuse_changes_without_lease(self._parts, exchange.method)
        return identity


def refuse_changes_without_lease(parts: Parts, method: str) -> None:
    """The token may have been revoked meanwhile, and the database may answer all the same."""
    if method not in ("GET", "HEAD") and parts.membership and not parts.membership.holds_lease():
        detail = "This replica is out of touch with the others, so nothing was changed. Ask another."
        raise Problem(503, "state_unavailable", detail)


# Coroutines, because FastAPI would queue plain functions for its thread pool.
async def _parts(request: Request) -> Parts:
    parts: Parts = request.state.parts
    return parts


async def _operator(request: Request) -> str:
    identity: Identity = request.state.operator
    return identity.name


async def _role(request: Request) -> Role:
    identity: Identity = request.state.operator
    return identity.role


async def _past(request: Request) -> AsyncHistory:
    past: AsyncHistory = request.app.state.past
    return past


ThePast = Annotated[AsyncHistory, Depends(_past)]
Gateway = Annotated[Parts, Depends(_parts)]
Operator = Annotated[str, Depends(_operator)]
CallersRole = Annotated[Role, Depends(_role)]
