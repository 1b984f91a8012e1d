"""`/proxy/{upstream}/{path}`: a reverse proxy for HTTP tools, which holds their credentials."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, unquote

import aiohttp

from gateway.base.background import offload
from gateway.base.call import ENCODED_SLASH, LONGEST_NAME, Call
from gateway.base.credentials import credentials_in
from gateway.base.refusal import Refusal, signed
from gateway.base.web.exchange import Exchange, parsing
from gateway.base.web.problem import Problem, quoted
from gateway.doors.routes import Route, Visit
from gateway.doors.services import Services
from gateway.doors.upstreams import HttpUpstream, PerUpstream, objection_to
from gateway.pipeline import Attempt, StoredRequest
from gateway.pipeline.content.fetched import Fetched, NotFetched, Read
from gateway.pipeline.repeats import AlreadyRan
from gateway.policy.content import Fetch
from gateway.policy.headers import to_pass
from gateway.state import admission
from gateway.state.settings.model_api import ModelApi
from gateway.upstream.http.reply import Reply
from gateway.upstream.http.reply_body import inflated, is_compressed, read_whole
from gateway.upstream.http.request import PASSED_HEADERS, Request
from gateway.upstream.http.scrub import Scrubber
from gateway.upstream.http.urls import Target, encode_pairs


@dataclass(frozen=True, slots=True)
class _Sent:
    """A request as the agent sent it. It is also what an approval stores, to be parsed again when spent."""

    upstream: str
    session: str
    method: str
    path: str
    query: str
    headers: Mapping[str, str]


class HttpDoor:
    def __init__(
        self,
        services: Services,
        session: aiohttp.ClientSession,
        count_cost: Callable[[Attempt, ModelApi], None],
    ) -> None:
        """`count_cost` holds a call to a model's provider to that upstream's budget."""
        self._count_cost = count_cost
        self._services = services
        self._pipeline = services.pipeline
        self._screening = services.holding
        self._session = session
        self._scrubber = Scrubber(services.log.redactor.secrets)
        self._largest = services.settings.limits.body
        self._upstreams = PerUpstream(
            services,
            lambda name, it: (
                HttpUpstream(it, it.http_url, services.logins.of(name, it)) if it.http_url else None
            ),
        )
        self.routes = [
            Route(
                None,
                "/proxy/([^/]*)(.*)",
                self._serve,
                "Call an HTTP tool",
                dict,
                refuse=_refuse,
                methods=("GET", "POST", "PUT", "PATCH", "DELETE"),
                template="/proxy/{upstream}/{path}",
                foreign=True,
            )
        ]

    async def _serve(self, visit: Visit, name: str, path: str) -> None:
        await self.call(visit, name, path, None)

    async def call(self, visit: Visit, name: str, path: str, own_login: Mapping[str, str] | None) -> None:
        """The model door hands over a provider's other paths, with the headers of the agent's own login.

        Those are forwarded, and are neither recorded nor stored. So only the agent can send such a call.
        """
        exchange = visit.exchange
        name, query = unquote(name), exchange.scope["query_string"].decode("latin-1")
        session = visit.agent
        try:
            session = visit.session
            if own_login is None and (named := self._services.settings.upstreams.get(name)) and named.model:
                raise Problem(404, "unknown_upstream", f"This upstream is a model; it is at /model/{name}.")
            headers = {key: value for key, value in exchange.headers.items() if key not in (own_login or ())}
            sent = _Sent(name, session, exchange.method, path, query, headers)
            upstream, request = await self._parse(visit, sent, await exchange.body())
        except Problem as problem:
            call = Call(name[:LONGEST_NAME], "http", visit.agent, session, exchange.method, path)
            await self._pipeline.turn_away(call, problem.code, problem.detail)
            raise
        await self._run(visit, sent, upstream, request, None, own_login or {})

    async def run_stored(self, visit: Visit, stored: StoredRequest, approval_id: str) -> None:
        sent = _Sent(**stored.request)
        await self._run(visit, sent, *await self._parse(visit, sent, stored.body), approval_id, {})

    async def _parse(self, visit: Visit, sent: _Sent, content: bytes) -> tuple[HttpUpstream, Request]:
        if (upstream := self._upstreams.current.get(sent.upstream)) is None:
            detail = f"There is no HTTP upstream named {quoted(sent.upstream)}."
            raise Problem(404, "unknown_upstream", detail)
        path, query = sent.path.encode("latin-1"), sent.query.encode("latin-1")
        target = Target.parse(path, query, encoded_slashes=upstream.encoded_slashes)
        try:
            passed = to_pass(sent.method, sent.headers, sent.upstream, upstream.passed, upstream.added)
        except ValueError as error:
            raise Problem(400, "unpassed_header", str(error)) from None
        request = await parsing(
            len(content), lambda: Request(sent.method, target, sent.headers, content, passed)
        )
        if request.contains(visit.token):
            raise admission.token_in_call()
        upstream.refuse_fixed_parameters(target)
        return upstream, request

    async def _run(
        self,
        visit: Visit,
        sent: _Sent,
        upstream: HttpUpstream,
        request: Request,
        approval_id: str | None,
        own_login: Mapping[str, str],
    ) -> None:
        body, target, awaits_approval = request.body, request.target, False
        model, url = upstream.settings.model, upstream.url_of(target, bare=not sent.path)
        call = Call(
            tool=sent.upstream,
            door="http",
            agent=visit.agent,
            session=sent.session,
            method=request.method,
            path=target.path,
            encoded_slashes=upstream.encoded_slashes and ENCODED_SLASH in target.path,
            query=target.query_by_name(),
            host=url.host,
            port=url.port,
            args=body.args,
            opaque_body=body.opaque,
            headers={name: value for name, value in request.headers.items() if name not in PASSED_HEADERS},
        )

        def effect() -> Any:
            # What we add is bound too, less the credentials: the logged digest could test guesses.
            added = json.dumps([str(url), {**own_login, **upstream.added}], sort_keys=True).encode()
            bound = self._scrubber.whole(added).decode()
            # A URL that is a credential as a whole, as a webhook's is, still binds its host.
            return [bound if str(url.origin()) in bound else [bound, url.host, url.port], request.effect()]

        def objection() -> Refusal | None:
            is_waiting = awaits_approval and not visit.exchange.replying
            return objection_to(self._services, sent.upstream, upstream.settings, is_waiting=is_waiting)

        def stored() -> StoredRequest:
            nonlocal awaits_approval
            awaits_approval = True
            passed = {name: sent.headers[name] for name in request.headers}
            if body.content_type:  # We wrote the body afresh, with a boundary of our own.
                passed["content-type"] = body.content_type
            return StoredRequest(asdict(replace(sent, headers=passed)), body.content)

        async def forward() -> None:
            headers = {**request.forwarded_headers(), **own_login, **upstream.added}
            gateway = f"{visit.gateway_url}/{'model' if model else 'proxy'}/{quote(sent.upstream)}"
            reply.start_clock()
            async with upstream.send(self._session, request.method, url, headers, body.content) as response:
                await reply.relay(response, upstream.reply_headers(response, url, gateway))

        attempt = Attempt(
            call,
            visit.exchange,
            effect,
            forward,
            prepare=upstream.login.ready if upstream.login else None,
            shown=request.shown(),
            token=visit.token,
            stored=None if own_login else stored,
            approval_id=approval_id,
            objection=objection,
            read_for=partial(self._read_for, upstream, call),
            size=len(body.content),
            body=body.content,
        )
        reply = Reply(visit.exchange, attempt, self._screening, self._scrubber_for(upstream, own_login))
        if model:
            self._count_cost(attempt, model)
        try:
            await self._pipeline.run(attempt)
        except AlreadyRan as ran:
            if ran.reply is None:
                raise
            return await visit.exchange.reply(
                ran.reply.status, ran.headers(visit.gateway_url), ran.reply.body
            )
        await reply.end(attempt.held)

    def _scrubber_for(self, upstream: HttpUpstream, own_login: Mapping[str, str]) -> Scrubber:
        if own_login:  # The reply is recorded, and may repeat the login.
            found = (secret for header in own_login.items() for secret in credentials_in(*header))
            return Scrubber({*self._services.log.redactor.secrets, *found})
        return Scrubber(upstream.login.secrets) if upstream.login else self._scrubber

    def _read_for(self, upstream: HttpUpstream, call: Call, fetch: Fetch) -> Read:
        """The read that an action's `content` names. It keeps only the headers that select content."""
        if fetch.path is None:
            raise NotFetched("the policy names an MCP tool for it, and this is an HTTP upstream")
        target = Target(fetch.path, fetch.query)
        url, limit = upstream.url_of(target), self._largest

        async def send() -> Fetched:
            headers = {"accept": "application/json, */*;q=0.5", "cache-control": "no-cache"}
            headers |= {**call.headers, **upstream.added}
            async with upstream.send(self._session, "GET", url, headers, b"") as response:
                if response.status != HTTPStatus.OK:
                    raise NotFetched(f"the upstream answered its read with status {response.status}")
                chunks = response.content.iter_any()
                async with asyncio.timeout(upstream.timeout):  # for the whole body, however it trickles
                    content = await read_whole(inflated(chunks) if is_compressed(response) else chunks, limit)
            if content is None:
                raise NotFetched(f"it is larger than the limit of {limit:,} bytes")
            scrubbed = await offload(self._scrubber_for(upstream, {}).whole, content)
            return Fetched(scrubbed, is_mail=response.content_type == "message/rfc822")

        read = replace(
            call, method="GET", path=target.path, query=target.query_by_name(), args=None, opaque_body=False
        )
        query = f"?{encode_pairs(target.query)}" if target.query else ""
        return Read(read, f"GET {target.path}{query}", send)


async def _refuse(exchange: Exchange, problem: Problem) -> None:
    """SDKs take their exception's text from `error.message`, and the model often sees only that text."""
    error = {"code": problem.code, "message": signed(problem.detail, problem.facts)}
    await exchange.reply_problem(
        Problem(problem.status, problem.code, problem.detail, **problem.facts, error=error)
    )
