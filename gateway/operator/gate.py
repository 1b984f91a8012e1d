"""The checks that every request passes before it reaches a route.

`Gate` has those that the API and the page share. `ApiGate` adds the API's: a token, and its role.
"""

from abc import ABC, abstractmethod

from fastapi import FastAPI
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway.base import warden_wire
from gateway.base.role import Identity, Role
from gateway.base.web import strict_json
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem
from gateway.operator.services import Services
from gateway.state import admission

_LARGEST_BODY = 64 * 1024
# Only these routes admit a role other than the operator's. They also work while the database is broken,
# which must neither stand between the operator and the kill switch nor hide that it is broken.
_URGENT_ROUTES = {
    "/v1/kill": (Role.STOP, Role.OPERATOR),
    "/metrics": (Role.METRICS, Role.OPERATOR),
    warden_wire.ROUTE: (Role.WARDEN,),
}
_POSTS_THAT_CHANGE_NOTHING = ("/v1/check", "/v1/sign-in-links")


class Gate(ABC):
    """Refuses malformed requests and those from other sites, and bounds the size of the body."""

    def __init__(self, app: FastAPI, services: Services) -> None:
        self._app = app
        self._services = services
        self._limits = services.settings.limits.model_copy(update={"body": _LARGEST_BODY})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope = {**scope, "state": {"services": self._services}}
        exchange = Exchange(scope, receive, send, self._limits)
        try:
            exchange.read_headers()
            admission.check_site(exchange, self._services.settings.listen.names)
            app, body = await self._admit(exchange)
        except Problem as problem:
            return await exchange.reply_problem(problem)

        async def replay() -> Message:
            return {"type": "http.request", "body": body}

        return await app(scope, replay, send)

    @abstractmethod
    async def _admit(self, exchange: Exchange) -> tuple[ASGIApp, bytes]:
        """Return what answers the request, and the request's body. Raise a `Problem` to refuse it."""

    def _refuse_changes_without_lease(self, method: str) -> None:
        """A replica without its lease may have missed the revocation of the caller's token."""
        membership = self._services.membership
        if method not in ("GET", "HEAD") and membership and not membership.holds_lease():
            detail = "This replica is out of touch with the others, so nothing was changed. Ask another."
            raise Problem(503, "state_unavailable", detail)


class ApiGate(Gate):
    async def _admit(self, exchange: Exchange) -> tuple[ASGIApp, bytes]:
        scope = exchange.scope
        if scope["path"] == "/healthz":
            return JSONResponse({"status": "ok"}), b""
        scope["state"]["operator"] = self._identify(exchange)
        if body := await exchange.body():
            strict_json.loads(body)
        # The body is JSON, whatever it was labelled: a bare `curl -d` must be able to stop an agent.
        others = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope["headers"] = [*others, (b"content-type", b"application/json")]
        return self._app, body

    def _identify(self, exchange: Exchange) -> Identity:
        path = exchange.scope["path"]
        scheme, _, token = exchange.headers.get("authorization", "").partition(" ")
        # Only Bearer is accepted: a browser would remember Basic credentials and send them for any page.
        token = token.strip() if scheme.lower() == "bearer" else ""
        identity = admission.identify(token, self._services.keyring, even_if_stale=path in _URGENT_ROUTES)
        if identity.role not in _URGENT_ROUTES.get(path, (Role.OPERATOR,)):
            report_wrong_role(self._services, identity, "listener")
            raise admission.forbidden(identity)
        if path not in _URGENT_ROUTES and path not in _POSTS_THAT_CHANGE_NOTHING:
            self._refuse_changes_without_lease(exchange.method)
        return identity


def report_wrong_role(services: Services, identity: Identity, place: str) -> None:
    text = f"The {identity.role} token `{identity.name}` was refused at the operator's {place}."
    services.alerts.report("guard_touched", text, identity.name, about="listener")
