"""`/proxy/{upstream}/{path}`: a reverse proxy for HTTP tools, which holds their credentials."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, unquote

import aiohttp
from yarl import URL

from gateway.base.background import offload
from gateway.base.call import ENCODED_SLASH, LONGEST_NAME, Call
from gateway.base.refusal import Refusal, signed
from gateway.base.web.exchange import Exchange, parsing
from gateway.base.web.problem import Problem, quoted
from gateway.doors.routes import Route, Visit
from gateway.doors.services import Services
from gateway.doors.upstreams import PerUpstream, objection_to
from gateway.pipeline import Attempt, StoredRequest
from gateway.pipeline.content.fetched import Fetched, NotFetched, Read
from gateway.pipeline.repeats import AlreadyRan
from gateway.policy.content import Fetch
from gateway.policy.headers import to_pass
from gateway.state import admission
from gateway.state.settings import Upstream
from gateway.upstream.http import client
from gateway.upstream.http.reply import Reply, headers_to_relay
from gateway.upstream.http.reply_body import inflated, is_compressed, read_whole
from gateway.upstream.http.request import PASSED_HEADERS, Request
from gateway.upstream.http.scrub import Scrubber
from gateway.upstream.http.urls import BaseUrl, Target, encode_pairs
from gateway.upstream.oauth.login import Login

# The body is sent on decompressed. A session is a credential, and the rest would lead around the gateway.
_DROPPED_FROM_REPLIES = frozenset(
    {"content-encoding", "proxy-authenticate", "proxy-connection"}
    | {"set-cookie", "set-cookie2", "authorization", "alt-svc", "refresh"}
)


class _Upstream:
    def __init__(self, settings: Upstream, url: str, login: Login | None) -> None:
        self.login = login
        self.settings = settings
        self.base = BaseUrl(url)
        self.timeout = settings.timeout
        self._tls = settings.tls
        self.encoded_slashes = settings.encoded_slashes
        # The headers that we set, credentials among them, and the names of the agent's that are forwarded.
        self.added = {"accept-encoding": "gzip, deflate", **self.base.credentials, **settings.headers}
        self.passed = PASSED_HEADERS.union(settings.pass_headers).difference(self.added)

    @asynccontextmanager
    async def send(
        self,
        session: aiohttp.ClientSession,
        method: str,
        url: URL,
        headers: Mapping[str, str],
        content: bytes,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A login's token is not among `added`, so that an approval outlasts a refresh."""
        if self.login:
            headers = await self.login.authorize(headers)
        async with client.send(
            session, method, url, headers, content, self.timeout, tls=self._tls
        ) as response:
            if self.login:
                self.login.answered(response)
            yield response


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
    def __init__(self, services: Services, session: aiohttp.ClientSession) -> None:
        self._services = services
        self._pipeline = services.pipeline
        self._screening = services.holding
        self._session = session
        self._scrubber = Scrubber(services.log.redactor.secrets)
        self._largest = services.settings.limits.body
        self._upstreams = PerUpstream(
            services, lambda name, it: _Upstream(it, it.url, services.logins.of(name, it)) if it.url else None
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
        exchange = visit.exchange
        name, query = unquote(name), exchange.scope["query_string"].decode("latin-1")
        session = visit.agent
        try:
            session = visit.session
            sent = _Sent(name, session, exchange.method, path, query, exchange.headers)
            upstream, request = await self._parse(visit, sent, await exchange.body())
        except Problem as problem:
            call = Call(name[:LONGEST_NAME], "http", visit.agent, session, exchange.method, path)
            await self._pipeline.turn_away(call, problem.code, problem.detail)
            raise
        await self._run(visit, sent, upstream, request, None)

    async def run_stored(self, visit: Visit, stored: StoredRequest, approval_id: str) -> None:
        sent = _Sent(**stored.request)
        await self._run(visit, sent, *await self._parse(visit, sent, stored.body), approval_id)

    async def _parse(self, visit: Visit, sent: _Sent, content: bytes) -> tuple[_Upstream, Request]:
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
        for name, _ in target.query:
            if upstream.base.fixes(name):
                detail = f"The gateway sets the parameter {quoted(name)}; leave it out."
                raise Problem(400, "fixed_parameter", detail)
        return upstream, request

    async def _run(
        self, visit: Visit, sent: _Sent, upstream: _Upstream, request: Request, approval_id: str | None
    ) -> None:
        body, target, awaits_approval = request.body, request.target, False
        url = upstream.base.join(target, bare=not sent.path)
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
            added = json.dumps([str(url), upstream.added], sort_keys=True).encode()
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
            headers = request.forwarded_headers() | upstream.added
            gateway = f"{visit.gateway_url}/proxy/{quote(sent.upstream)}"
            reply.start_clock()
            async with upstream.send(self._session, request.method, url, headers, body.content) as response:
                # An upstream must not open the gateway to web pages.
                kept = headers_to_relay(response, _DROPPED_FROM_REPLIES, "access-control-")
                await reply.relay(response, upstream.base.rewrite_links(url, gateway, response.status, kept))

        attempt = Attempt(
            call,
            visit.exchange,
            effect,
            forward,
            prepare=upstream.login.ready if upstream.login else None,
            shown=request.shown(),
            token=visit.token,
            stored=stored,
            approval_id=approval_id,
            objection=objection,
            read_for=partial(self._read_for, upstream, call),
            size=len(body.content),
            body=body.content,
        )
        reply = Reply(visit.exchange, attempt, self._screening, self._scrubber_for(upstream))
        try:
            await self._pipeline.run(attempt)
        except AlreadyRan as ran:
            if ran.reply is None:
                raise
            return await visit.exchange.reply(
                ran.reply.status, ran.headers(visit.gateway_url), ran.reply.body
            )
        await reply.end(attempt.held)

    def _scrubber_for(self, upstream: _Upstream) -> Scrubber:
        return Scrubber(upstream.login.secrets) if upstream.login else self._scrubber

    def _read_for(self, upstream: _Upstream, call: Call, fetch: Fetch) -> Read:
        """The read that an action's `content` names. It keeps only the headers that select content."""
        if fetch.path is None:
            raise NotFetched("the policy names an MCP tool for it, and this is an HTTP upstream")
        target = Target(fetch.path, fetch.query)
        url, limit = upstream.base.join(target), self._largest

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
            scrubbed = await offload(self._scrubber_for(upstream).whole, content)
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
