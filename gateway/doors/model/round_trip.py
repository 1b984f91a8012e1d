"""Takes one request to a model through the pipeline, and says no in a way that ends the agent's turn.

Clients answer an error status by retrying, or by falling back to another provider around the gateway. So
when the gateway declines a request, the client gets an ordinary reply of one sentence. An error status is
kept for what a retry can mend, and for a request whose reply is no turn.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote

import aiohttp

from gateway.base.call import Call
from gateway.base.latch import Stage
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal, signed
from gateway.base.web.disconnect import until
from gateway.base.web.problem import Problem
from gateway.diagnosis.conversations.recorder import Turn
from gateway.doors.model.pacing import Pacing
from gateway.doors.model.provider import Provider
from gateway.doors.model.provider_tools import ProviderTool
from gateway.doors.model.relay import Relay
from gateway.doors.model.request import Endpoint, ModelRequest
from gateway.doors.model.usage import Tally
from gateway.doors.routes import Visit
from gateway.doors.services import Services
from gateway.doors.upstreams import objection_to
from gateway.log.encoding import sha256
from gateway.log.records import CallDetails
from gateway.pipeline.attempt import Attempt, ModelUse
from gateway.state.tables import new_id
from gateway.upstream.http.urls import Target

_FAULTS = (
    *(Code.UPSTREAM_UNREACHABLE, Code.OUTCOME_UNKNOWN, Code.CALLER_GONE),
    *(Code.LOG_UNAVAILABLE, Code.STATE_UNAVAILABLE),
)
_STOPPED = "The operator has paused this agent, so this turn ends here."
_INTERRUPTED = "The operator has paused this request, so this turn ends here."


@dataclass
class RoundTrip:
    """It keeps no `Attempt`, which would refer back to it and leave a large body to the garbage collector."""

    _services: Services
    _session: aiohttp.ClientSession
    _pacing: Pacing
    _visit: Visit
    _provider: Provider
    _target: Target
    _headers: dict[str, str]
    _endpoint: Endpoint
    _request: ModelRequest

    def __post_init__(self) -> None:
        self._id, request, dialect = new_id("call"), self._request, self._endpoint.dialect
        self._url = self._provider.url_of(self._target)
        self._tally = Tally(request.body, request.most_output)
        self._relay = Relay(self._visit.exchange, self._id, dialect(request.body) if dialect else None)

    async def run(self) -> None:
        visit, request = self._visit, self._request
        if self._endpoint.dialect is None:
            await self._services.pipeline.run(self._attempt(None))
            return await self._relay.end()
        turn = await self._services.conversations.request(
            visit.agent, visit.session, visit.exchange.headers, request.body, size=request.parsing_cost
        )
        self._relay.listeners += self._tally.read, turn.hear
        try:
            await self._services.pipeline.run(self._attempt(turn))
        except Refusal as refusal:
            await self._decline(turn, refusal)
        else:
            self._pacing.answered(visit.agent)
            await turn.end()
            await self._relay.end()
        finally:
            with suppress(Refusal):
                await turn.end()

    def _attempt(self, turn: Turn | None) -> Attempt:
        """A side route has no turn. It costs nothing, and of the provider's tools only a link may be used."""
        visit, request, provider = self._visit, self._request, self._provider
        call = Call(
            tool=provider.name,
            door="model",
            agent=visit.agent,
            session=turn.session if turn else visit.session,
            method=visit.exchange.method,
            path=self._target.path,
            query=self._target.query_by_name(),
            host=self._url.host,
            port=self._url.port,
            args=request.args or None,
        )
        shown = CallDetails(subagent=turn.subagent) if turn and turn.subagent else CallDetails()
        tools = [tool for tool in request.tools if turn or tool.url]
        usage, fallbacks = self._tally.usage, tuple(request.fallbacks)
        use = ModelUse(provider.name, provider.api, request.model, request.most_output, usage, fallbacks)

        async def prepare() -> None:
            if turn:
                await turn.recorded()
            if provider.login:
                await provider.login.ready()

        return self._attempt_at(
            call,
            shown,
            partial(self._send_with, tools, call, shown),
            id=self._id,
            prepare=prepare,
            objection=partial(
                objection_to, self._services, provider.name, provider.settings, is_waiting=False
            ),
            # A provider's error may repeat the agent's own login, which the log does not know to blank.
            received=partial(self._relay.outcome, quoting=provider.has_key),
            model_use=use if turn else None,
            size=len(request.content),
        )

    def _attempt_at(
        self, call: Call, shown: CallDetails, forward: Callable[[], Awaitable[None]], **more: Any
    ) -> Attempt:
        """An approval is bound to the whole request. The call is judged again until the reply has ended."""
        return Attempt(
            call,
            self._visit.exchange,
            lambda: [self._provider.name, self._url.path, call.args, sha256(self._request.content)],
            forward,
            is_open=lambda: True,
            origin=Origin.GATEWAY,
            token=self._visit.token,
            shown=shown,
            **more,
        )

    async def _send_with(self, tools: Sequence[ProviderTool], within: Call, shown: CallDetails) -> None:
        """Send the request once each of these tools is allowed.

        Each tool's call encloses the next, and the last encloses the sending. So it lasts as long as the
        request does, and gets its approval back if a later tool is refused.
        """
        if not tools:
            return await self._send()
        tool, *later = tools
        name, (host, port) = tool.name(self._provider.name), tool.address
        call = Call(name, "provider", within.agent, within.session, host=host, port=port, args=tool.args)
        attempt = self._attempt_at(call, shown, partial(self._send_with, later, within, shown))
        try:
            await self._services.pipeline.run(attempt)
        except Refusal as refusal:
            if refusal.facts.get("call") == attempt.id and not self._tally.is_sent:
                refusal.facts["tool"] = name
            raise

    async def _send(self) -> None:
        exchange, provider, request = self._visit.exchange, self._provider, self._request
        gateway_url = f"{self._visit.gateway_url}/model/{quote(provider.name)}"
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

    async def _decline(self, turn: Turn, refusal: Refusal) -> None:
        agent, code = self._visit.agent, refusal.facts.get("cut_by", refusal.code)
        if code is Code.STOPPED and not self._services.pipeline.is_stopped(agent, Stage.ISOLATE):
            code = Code.OUTCOME_UNKNOWN  # The gateway is shutting down, and the client should ask again.
        if code is Code.OUTCOME_UNKNOWN and not self._request.tools:  # Asking again does no harm.
            raise Problem(502, code, refusal.detail, **refusal.facts)
        # A client would take our sentence for the summary, and keep it in place of its whole history.
        only_compacts = self._endpoint.only_compacts or self._request.only_compacts
        if code in _FAULTS or only_compacts or turn.asks_for_summary:
            raise refusal
        text = signed(_sentence(code, refusal), refusal.facts)
        turn.answered_by_gateway(text)
        with suppress(Refusal):  # The refusal stands whether or not it can be recorded.
            await turn.recorded()
            await turn.end()
        await self._pacing.declined(agent)
        await self._relay.end_with(text, code, is_streamed=self._request.is_streamed)


def _sentence(code: Code, refusal: Refusal) -> str:
    if code is Code.STOPPED:
        return _STOPPED
    if "cut_by" in refusal.facts:
        return _INTERRUPTED
    if tool := refusal.facts.get("tool"):
        return f"This request lets the provider run `{tool}`, and was not sent. {refusal.detail}"
    return refusal.detail
