"""Reads a request for the model or for a side route. Any other path goes on as an ordinary call."""

import json
from collections.abc import Awaitable, Callable, Mapping
from urllib.parse import unquote

import aiohttp

from gateway.base.background import offload
from gateway.base.call import LONGEST_NAME, Call
from gateway.base.refusal import signed
from gateway.base.web.exchange import PARSE_INLINE, Exchange
from gateway.base.web.problem import Problem, quoted
from gateway.doors.model import headers
from gateway.doors.model.pacing import Pacing
from gateway.doors.model.parsing import Parsed, Parser
from gateway.doors.model.provider import Provider
from gateway.doors.model.request import Endpoint, ModelRequest, decompressed, endpoint_of, without_token
from gateway.doors.model.round_trip import RoundTrip
from gateway.doors.routes import Route, Visit
from gateway.doors.services import Services
from gateway.doors.upstreams import PerUpstream
from gateway.state import admission
from gateway.state.settings import Upstream
from gateway.upstream.http.client import new_session
from gateway.upstream.http.urls import Target, encode_pairs

OrdinaryCall = Callable[[Visit, str, str, Mapping[str, str]], Awaitable[None]]

_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 413: "request_too_large"}
_IDLE_SECONDS = 4  # Local model servers keep an idle connection for five.


def provider_session() -> aiohttp.ClientSession:
    """Its connections outlast a short tool call, since a TLS handshake takes longer than all the door's work.

    If a provider closes one just as it is used, the client is told to ask again.
    """
    return new_session(aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS))


class ModelDoor:
    def __init__(self, services: Services, session: aiohttp.ClientSession, ordinary: OrdinaryCall) -> None:
        """`ordinary` takes the provider's other paths, such as files and batches, to the HTTP door."""
        self._services = services
        self._session = session
        self._ordinary = ordinary
        self._pacing = Pacing()
        self._parser = Parser()
        self._providers = PerUpstream(services, self._provider)
        self.routes = [
            Route(
                None,
                "/model/([^/]*)(.*)",
                self._serve,
                "Call a model",
                dict,
                refuse=_refuse,
                methods=("GET", "POST", "DELETE"),
                template="/model/{upstream}/{path}",
                foreign=True,
            )
        ]

    def _provider(self, name: str, upstream: Upstream) -> Provider | None:
        if upstream.model is None:
            return None
        login = self._services.logins.of(name, upstream)
        return Provider(name, upstream, upstream.model, login, self._services.settings.secrets)

    async def _serve(self, visit: Visit, raw_name: str, path: str) -> None:
        exchange, name, session = visit.exchange, unquote(raw_name), visit.agent
        if exchange.headers.get("upgrade", "").lower() == "websocket":
            # On this status a client that prefers a WebSocket uses HTTP at once.
            raise Problem(426, "no_websocket", "A model is reached over HTTP here.")
        try:
            session = visit.session
            if (provider := self._providers.current.get(name)) is None:
                raise Problem(404, "unknown_upstream", f"There is no model upstream named {quoted(name)}.")
            sent = path.encode("latin-1"), exchange.scope["query_string"]
            # The SDKs encode the slash in a name such as `org/model`.
            target = Target.parse(*sent, encoded_slashes=True)
            own_login = headers.own_login(exchange.headers, visit.token, provider)
            endpoint = endpoint_of(exchange.method, target.path)
            trip = endpoint and await self._read(visit, provider, target, endpoint)
        except Problem as problem:
            call = Call(name[:LONGEST_NAME], "model", visit.agent, session, exchange.method, path)
            await self._services.pipeline.turn_away(call, problem.code, problem.detail)
            raise
        await (trip.run() if trip else self._ordinary(visit, raw_name, path, own_login))

    async def _read(self, visit: Visit, provider: Provider, target: Target, endpoint: Endpoint) -> RoundTrip:
        if visit.token in target.path + encode_pairs(target.query):
            raise admission.token_in_call()
        provider.refuse_fixed_parameters(target)
        if is_compressed := visit.exchange.headers.get("content-encoding") == "zstd":
            del visit.exchange.headers["content-encoding"]
        content = await visit.exchange.body()
        if is_compressed:
            content = await offload(decompressed, content, self._services.settings.limits.body)
        request = await self._request(visit.agent, without_token(content, visit.token))
        passed = headers.forwarded(visit.exchange.headers, visit.token, provider)
        if content:
            passed["content-type"] = "application/json"
        shared = self._services, self._session, self._pacing
        return RoundTrip(*shared, visit, provider, target, passed, endpoint, request)

    async def _request(self, agent: str, content: bytes) -> ModelRequest:
        """A history that is mostly known costs less to read than to hand to another thread."""
        parsed = self._parser.parse_if_cheap(agent, content, PARSE_INLINE) if content else Parsed({}, {}, 0)
        if parsed and parsed.cost <= PARSE_INLINE:
            return ModelRequest(content, parsed)
        return await offload(lambda: ModelRequest(content, parsed or self._parser.parse(agent, content)))


async def _refuse(exchange: Exchange, problem: Problem) -> None:
    """One body serves as a problem of ours, and as an error of either provider."""
    if exchange.replying:
        return  # The reply stays unfinished, which breaks the connection.
    kind = _ERROR_TYPES.get(problem.status, "api_error" if problem.status >= 500 else "invalid_request_error")
    error = {"type": kind, "code": problem.code, "message": signed(problem.detail, problem.facts)}
    ours = [(b"content-type", b"application/problem+json"), (b"anchorgate-origin", b"gateway")]
    if problem.status < 500:
        ours.append((b"x-should-retry", b"false"))
    body = problem.as_json() | {"type": "error", "error": error}
    await exchange.reply(problem.status, [*ours, *problem.headers], json.dumps(body).encode())
