"""The agent listener: admission, and which door is where. None of the operator's powers exists here."""

import re
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import aclosing, asynccontextmanager
from functools import cache

from starlette.types import Receive, Scope, Send

from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem
from gateway.client.sealing import KEY_HEADER
from gateway.doors import Services
from gateway.doors.api import ApiDoor
from gateway.doors.hooks import HookDoor
from gateway.doors.http import HttpDoor
from gateway.doors.inputs import InputDoor
from gateway.doors.mcp.door import McpDoor
from gateway.doors.model.door import ModelDoor, provider_session
from gateway.doors.model.other_paths import count_cost
from gateway.doors.routes import Route, Visit, openapi_document
from gateway.doors.transcripts import TranscriptDoor
from gateway.pipeline.notices import Notices
from gateway.server import seals
from gateway.server.lifecycle import Readiness
from gateway.server.operator_runs import OperatorRuns
from gateway.state import admission
from gateway.state.keys import Keyring
from gateway.state.settings import Settings
from gateway.upstream.http.client import new_session


@asynccontextmanager
async def agent_app(
    services: Services, keyring: Keyring, readiness: Readiness, operator_runs: OperatorRuns
) -> AsyncIterator["AgentApp"]:
    """The listener's application. The doors' connections and processes end with the block."""
    async with (
        new_session() as session,
        provider_session() as to_providers,
        aclosing(McpDoor(services, session)) as mcp,
    ):
        http = HttpDoor(services, session, count_cost)
        # A hook stores only a call that its harness would have sent to the MCP door.
        run_stored = {"http": http.run_stored, "mcp": mcp.run_stored, "hook": mcp.run_stored}
        routes = [
            *http.routes,
            *mcp.routes,
            *ModelDoor(services, to_providers, http.call).routes,
            *HookDoor(services, mcp).routes,
            *ApiDoor(services, run_stored).routes,
            *TranscriptDoor(services).routes,
            *InputDoor(services).routes,
        ]
        async with operator_runs.through(run_stored):
            yield AgentApp(services.current_settings, keyring, readiness, routes, services.notices)


class AgentApp:
    def __init__(
        self,
        settings: Callable[[], Settings],
        keyring: Keyring,
        readiness: Readiness,
        routes: Iterable[Route],
        notices: Notices,
    ) -> None:
        self._notices = notices
        self._readiness = readiness
        self._keyring = keyring
        self._settings = settings
        self._limits = settings().limits
        self._spent = seals.SpentSeals()
        self._document = cache(lambda: openapi_document(route for _, route in self._routes))
        described = Route("GET", "/openapi.json", self._describe, "This document")
        self._routes = [(re.compile(route.path.encode()), route) for route in (*routes, described)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sealed = None
        if seal := seals.seal_on(scope):
            sealed = seals.SealedRequest(seal, scope, receive, send)
            receive, send = sealed.receive, sealed.send
        exchange = Exchange(scope, receive, send, self._limits)
        route, groups = self._find(scope["raw_path"])
        try:
            return await self._serve(exchange, sealed, route, groups)
        except Exception as error:
            problem = admission.as_problem(error)
        await (route.refuse if route else Exchange.reply_problem)(exchange, problem)

    async def _describe(self, visit: Visit) -> None:
        await visit.exchange.reply_json(self._document())

    def _find(self, path: bytes) -> tuple[Route | None, list[str]]:
        for pattern, route in self._routes:
            if found := pattern.fullmatch(path):
                return route, [group.decode("latin-1") for group in found.groups()]
        return None, []

    async def _serve(
        self, exchange: Exchange, sealed: seals.SealedRequest | None, route: Route | None, groups: list[str]
    ) -> None:
        exchange.read_headers()
        token = sealed.open(self._keyring.gateway_key) if sealed else admission.presented_token(exchange)
        admission.check_site(exchange, self._settings().listen.names)
        if exchange.scope["raw_path"] in (b"/healthz", b"/readyz") and exchange.method in ("GET", "HEAD"):
            if exchange.scope["raw_path"] == b"/readyz" and not await self._readiness.is_ready():
                raise Problem(503, "not_ready", "The gateway is not taking calls just now.")
            return await exchange.reply_json({"status": "ok"})
        identity = admission.identify(token, self._keyring)
        if sealed:
            sealed.spend(self._spent)  # Only now, so that a caller with no token cannot fill the memory.
        elif KEY_HEADER in exchange.headers and (key := self._keyring.gateway_key):
            exchange.send = seals.offering(key, exchange.send)
        if route is None:
            raise Problem(404, "not_found", "There is no such route. HTTP tools are at /proxy/{upstream}/…")
        if identity.role is not route.role:
            raise admission.forbidden(identity)
        if route.method not in (None, exchange.method):
            raise Problem(405, "method_not_allowed", f"This route takes {route.method}.")
        exchange.send = self._notices.on_replies(identity, exchange.send)
        await route.serve(Visit(exchange, identity.name, token), *groups)
