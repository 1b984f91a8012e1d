"""Takes a request to a model through the pipeline, and says no in a way that ends the agent's turn.

Clients answer an error status by retrying, or by falling back to another provider around the gateway. So
when the gateway declines a request, the client gets an ordinary reply of one sentence. An error status is
kept for what a retry can mend, for a malformed request, and for a request whose reply is no turn.
"""

import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from urllib.parse import quote, unquote

import aiohttp

from gateway.base.call import LONGEST_NAME, Call
from gateway.base.latch import Stage
from gateway.base.loose_json import Json
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal, signed
from gateway.base.web.disconnect import until
from gateway.base.web.exchange import Exchange, parsing
from gateway.base.web.problem import Problem, quoted
from gateway.diagnosis.conversations.recorder import Turn
from gateway.doors.model import headers
from gateway.doors.model.provider import Provider
from gateway.doors.model.provider_tools import ProviderTool
from gateway.doors.model.relay import Relay
from gateway.doors.model.request import Endpoint, ModelRequest, endpoint_of
from gateway.doors.model.usage import Tally
from gateway.doors.routes import Route, Visit
from gateway.doors.services import Services
from gateway.doors.upstreams import PerUpstream, objection_to
from gateway.log.encoding import sha256
from gateway.log.records import CallDetails
from gateway.pipeline.attempt import Attempt, ModelUse
from gateway.state import admission
from gateway.state.settings import Upstream
from gateway.upstream.http.urls import Target, encode_pairs

OrdinaryCall = Callable[[Visit, str, str, Mapping[str, str]], Awaitable[None]]

_FAULTS = (
    *(Code.UPSTREAM_UNREACHABLE, Code.OUTCOME_UNKNOWN, Code.CALLER_GONE),
    *(Code.LOG_UNAVAILABLE, Code.STATE_UNAVAILABLE),
)
_STOPPED = "The operator has paused this agent, so this turn ends here."
_INTERRUPTED = "The operator has paused this request, so this turn ends here."
_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 413: "request_too_large"}


class ModelDoor:
    def __init__(self, services: Services, session: aiohttp.ClientSession, ordinary: OrdinaryCall) -> None:
        """`ordinary` takes the provider's other paths, such as files and batches, to the HTTP door."""
        self._services = services
        self._session = session
        self._ordinary = ordinary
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
        return Provider(upstream, upstream.model, login, self._services.settings.secrets)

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
            trip = endpoint and await self._read(visit, name, provider, target, endpoint)
        except Problem as problem:
            call = Call(name[:LONGEST_NAME], "model", visit.agent, session, exchange.method, path)
            await self._services.pipeline.turn_away(call, problem.code, problem.detail)
            raise
        await (trip.run() if trip else self._ordinary(visit, raw_name, path, own_login))

    async def _read(
        self, visit: Visit, name: str, provider: Provider, target: Target, endpoint: Endpoint
    ) -> "_RoundTrip":
        if visit.token in target.path + encode_pairs(target.query):
            raise admission.token_in_call()
        provider.refuse_fixed_parameters(target)
        content = await visit.exchange.body()
        request = await parsing(len(content), lambda: ModelRequest(content, visit.token))
        return _RoundTrip(self._services, self._session, visit, name, provider, target, endpoint, request)


class _RoundTrip:
    """One request and its reply."""

    def __init__(
        self,
        services: Services,
        session: aiohttp.ClientSession,
        visit: Visit,
        name: str,
        provider: Provider,
        target: Target,
        endpoint: Endpoint,
        request: ModelRequest,
    ) -> None:
        self._services = services
        self._session = session
        self._visit = visit
        self._name = name
        self._provider = provider
        self._endpoint = endpoint
        self._request = request
        self._url = url = provider.url_of(target)
        exchange = visit.exchange
        self._headers = headers.forwarded(exchange.headers, visit.token, provider)
        if request.content:
            self._headers["content-type"] = "application/json"
        self._turn: Turn | None = None
        self._tally = Tally(request.body, request.most_output)
        call = Call(
            tool=name,
            door="model",
            agent=visit.agent,
            session=visit.session,
            method=exchange.method,
            path=target.path,
            query=target.query_by_name(),
            host=url.host,
            port=url.port,
            args=request.args or None,
        )
        self._attempt = attempt = self._attempt_at(call, CallDetails(), partial(self._send_with, 0))
        attempt.objection = partial(objection_to, services, name, provider.settings, is_waiting=False)
        attempt.prepare = self._prepare
        self._relay = Relay(
            exchange, attempt.id, endpoint.dialect and endpoint.dialect(request.body), self._hear
        )
        # A provider's error may repeat the agent's own login, which the log does not know to blank.
        attempt.received = partial(self._relay.outcome, quoting=provider.has_key)

    async def run(self) -> None:
        if self._endpoint.dialect is None:
            await self._services.pipeline.run(self._attempt)
            return await self._relay.end()
        visit, request, attempt = self._visit, self._request, self._attempt
        self._turn = turn = await self._services.conversations.request(
            visit.agent, visit.session, visit.exchange.headers, request.body, size=len(request.content)
        )
        attempt.call = replace(attempt.call, session=turn.session)
        if turn.subagent:
            attempt.shown["subagent"] = turn.subagent
        attempt.model_use = ModelUse(
            self._name, self._provider.api, request.model, request.most_output, self._tally.usage
        )
        attempt.size = len(request.content)
        try:
            await self._services.pipeline.run(attempt)
        except Refusal as refusal:
            await self._decline(turn, refusal)
        else:
            await turn.end()
            await self._relay.end()
        finally:
            with suppress(Refusal):
                await turn.end()

    async def _prepare(self) -> None:
        if self._turn:
            await self._turn.recorded()
        if self._provider.login:
            await self._provider.login.ready()

    def _attempt_at(self, call: Call, shown: CallDetails, forward: Callable[[], Awaitable[None]]) -> Attempt:
        """An approval is bound to the whole request, and is judged again for as long as the reply takes."""
        return Attempt(
            call,
            self._visit.exchange,
            lambda: [self._name, self._url.path, call.args, sha256(self._request.content)],
            forward,
            is_open=lambda: True,
            origin=Origin.GATEWAY,
            token=self._visit.token,
            shown=shown,
        )

    async def _send_with(self, allowed: int) -> None:
        """Send the request once all its provider's tools are allowed, of which so many are by now.

        Each tool's call encloses the next, and the last encloses the request. So it ends when the request
        does, and gets its approval back if another tool is refused.
        """
        if allowed == len(self._request.tools):
            return await self._send()
        tool, own = self._request.tools[allowed], self._attempt
        attempt = self._attempt_at(
            self._call_of(tool), own.shown.copy(), partial(self._send_with, allowed + 1)
        )
        try:
            await self._services.pipeline.run(attempt)
        except Refusal as refusal:
            if refusal.facts.get("call") == attempt.id and not self._tally.is_sent:
                refusal.facts["tool"] = attempt.call.tool
            raise

    def _call_of(self, tool: ProviderTool) -> Call:
        (host, port), own = tool.address, self._attempt.call
        return Call(
            tool.name(self._name), "provider", own.agent, own.session, host=host, port=port, args=tool.args
        )

    async def _send(self) -> None:
        exchange, provider, request = self._visit.exchange, self._provider, self._request
        gateway_url = f"{self._visit.gateway_url}/model/{quote(self._name)}"
        sending = provider.send(self._session, exchange.method, self._url, self._headers, request.content)
        self._tally.sending()
        try:
            async with until(exchange.gone, Refusal.outcome_unknown("the caller left")), sending as response:
                if response.status >= 300:
                    self._tally.not_billed()
                relayed = provider.reply_headers(response, self._url, gateway_url)
                scrubber = provider.scrubber(response.status)
                await self._relay.take(response, relayed, scrubber, is_streamed=request.is_streamed)
        except Refusal as refusal:
            if refusal.code is Code.UPSTREAM_UNREACHABLE:
                self._tally.not_billed()
            raise

    def _hear(self, data: Json) -> None:
        if self._turn:
            self._tally.read(data)
            self._turn.hear(data)

    async def _decline(self, turn: Turn, refusal: Refusal) -> None:
        code = refusal.facts.get("cut_by", refusal.code)
        if code is Code.STOPPED and not self._services.pipeline.is_stopped(self._visit.agent, Stage.ISOLATE):
            code = Code.OUTCOME_UNKNOWN  # The gateway is shutting down, and the client should ask again.
        if code is Code.OUTCOME_UNKNOWN and not self._request.tools:  # Asking again does no harm.
            raise Problem(502, code, refusal.detail, **refusal.facts)
        # A client would take our sentence for the summary, and keep it in place of its whole history.
        if code in _FAULTS or self._endpoint.only_compacts or turn.asks_for_summary:
            raise refusal
        text = signed(_sentence(code, refusal), refusal.facts)
        turn.answered_by_gateway(text)
        with suppress(Refusal):  # The refusal stands whether or not it can be recorded.
            await turn.end()
        await self._relay.end_with(text, code, is_streamed=self._request.is_streamed)


def _sentence(code: Code, refusal: Refusal) -> str:
    if code is Code.STOPPED:
        return _STOPPED
    if "cut_by" in refusal.facts:
        return _INTERRUPTED
    if tool := refusal.facts.get("tool"):
        return f"This request lets the provider run `{tool}`, and was not sent. {refusal.detail}"
    return refusal.detail


async def _refuse(exchange: Exchange, problem: Problem) -> None:
    """One body serves as a problem of ours, and as an error of either provider."""
    if exchange.replying:
        return  # The reply stays unfinished, which breaks the connection.
    kind = _ERROR_TYPES.get(problem.status, "api_error" if problem.status >= 500 else "invalid_request_error")
    error = {"type": kind, "code": problem.code, "message": signed(problem.detail, problem.facts)}
    ours = [(b"content-type", b"application/json"), (b"anchorgate-origin", b"gateway")]
    if problem.status < 500:
        ours.append((b"x-should-retry", b"false"))
    body = problem.as_json() | {"type": "error", "error": error}
    await exchange.reply(problem.status, [*ours, *problem.headers], json.dumps(body).encode())
