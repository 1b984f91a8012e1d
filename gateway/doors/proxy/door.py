"""Turns what a proxy's client asks for into a call to the tool `net`, and the answer back.

In a plain request the client owns its credentials for the site. So its headers pass, as do the site's
cookies and redirects.
"""

import zlib
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import aiohttp
from starlette.types import Receive, Scope, Send

from gateway.base.call import Call
from gateway.base.refusal import Refusal
from gateway.base.role import Role
from gateway.base.web.disconnect import until
from gateway.base.web.exchange import Exchange, parsing
from gateway.base.web.problem import Problem
from gateway.doors.proxy.destination import Address, Destination, split_url
from gateway.doors.proxy.dialer import Dialer, HostAddresses
from gateway.doors.proxy.tunnel import EXTENSION, IDLE_SECONDS, ProxyRequest, Tunnel, TunnelEnd
from gateway.doors.routes import Visit
from gateway.doors.services import Services
from gateway.pipeline import Attempt
from gateway.state import admission
from gateway.upstream.http import client
from gateway.upstream.http.reply import Reply, headers_to_relay, hop_by_hop
from gateway.upstream.http.request import Request
from gateway.upstream.http.urls import BaseUrl, Target

_SET_BY_US = frozenset({"host", "content-length", "expect", "accept-encoding"})
# With these a server would act on another host, path or method than the one that was judged.
_REROUTING = frozenset({"forwarded", "x-forwarded-host", "x-host", "x-original-url", "x-rewrite-url"})
_METHOD_OVERRIDES = frozenset({"x-http-method-override", "x-http-method", "x-method-override"})


class ProxyDoor:
    def __init__(self, services: Services, agents_ports: Collection[int]) -> None:
        self._services = services
        self._pipeline = services.pipeline
        self._limits = services.settings.limits
        self._dialer = Dialer(services, agents_ports)
        # No connection is kept, so none is shared between agents or left uncounted.
        self._session = client.new_session(aiohttp.TCPConnector(limit=0, force_close=True))

    async def aclose(self) -> None:
        await self._session.close()
        self._dialer.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = Exchange(scope, receive, send, self._limits)
        try:
            exchange.read_headers()
            return await self._serve(self._admit(exchange), scope["extensions"][EXTENSION])
        except Exception as error:
            problem = admission.as_problem(error)
        if problem.status == 401:  # git sends no password until it is asked for one with a proxy's 407.
            problem = Problem(407, problem.code, problem.detail)
        await exchange.reply_problem(problem)

    def _admit(self, exchange: Exchange) -> Visit:
        if not (token := _secret_in(exchange.headers.get("proxy-authorization", ""))):
            raise Problem(401, "unauthenticated", "Send an agent's token as the proxy password.")
        identity = self._services.identify(token)
        if identity.role is not Role.AGENT:
            raise admission.forbidden(identity)
        exchange.send = self._services.notices.on_replies(identity, exchange.send)
        return Visit(exchange, identity.name, token)

    async def _serve(self, visit: Visit, asked: ProxyRequest) -> None:
        call = Call("net", "proxy", visit.agent, visit.agent, visit.exchange.method)
        try:
            call = replace(call, session=visit.session)
            if asked.client:
                to = Destination.parse(asked.target)
                relay = partial(self._tunnel, visit, replace(call, host=to.host, port=to.port), asked.client)
            else:
                to, path, query = split_url(asked.target)
                call = replace(call, host=to.host, port=to.port)
                request = await _read_plain(visit, path, query, self._limits.body)
                relay = partial(self._plain, visit, call, to, request)
        except Problem as problem:
            await self._pipeline.turn_away(call, problem.code, problem.detail)
            raise
        await relay()

    async def _plain(self, visit: Visit, call: Call, to: Destination, request: Request) -> None:
        exchange, target, body = visit.exchange, request.target, request.body
        call = replace(
            call, path=target.path, query=target.query_by_name(), args=body.args, opaque_body=body.opaque
        )
        addresses = HostAddresses(self._dialer, call, exchange)
        # An uncompressed reply suits every client, and can be read in the log.
        headers = request.forwarded_headers() | {"host": to.authority, "accept-encoding": "identity"}

        async def send_to(address: Address) -> None:
            url = BaseUrl(f"http://{Destination(str(address), to.port).authority}").join(target)
            reply.start_clock()
            async with client.send(
                self._session, request.method, url, headers, body.content, IDLE_SECONDS
            ) as response:
                dropped = hop_by_hop(",".join(response.headers.getall("connection", ())))
                kept = headers_to_relay(response, dropped, "proxy-")
                await reply.relay(response, kept, IDLE_SECONDS, address=str(address))

        async def forward() -> None:
            # The connection to the host ends with the caller's, so one bound counts both.
            async with until(exchange.gone, Refusal.outcome_unknown("the caller left before its reply")):
                await addresses.dial(send_to)

        attempt = Attempt(
            call,
            exchange,
            lambda: [to.host, to.port, request.effect()],
            forward,
            prepare=addresses.look_up,
            token=visit.token,
            shown=request.shown(),
            objection=addresses.objection,
            size=len(body.content),
            body=body.content,
        )
        reply = Reply(exchange, attempt, self._services.holding)
        await self._pipeline.run(attempt)
        await reply.end(attempt.held)

    async def _tunnel(self, visit: Visit, call: Call, caller: TunnelEnd) -> None:
        addresses = HostAddresses(self._dialer, call, caller)
        tunnel = Tunnel(addresses, caller)
        attempt = Attempt(
            call,
            caller,
            lambda: [call.method, call.host, call.port],
            prepare=addresses.look_up,
            received=tunnel.received,
            is_open=lambda: True,
            token=visit.token,
            objection=addresses.objection,
        )
        headers = ((b"anchorgate-call", attempt.id.encode()), self._services.notices.header(visit.agent))
        attempt.forward = partial(tunnel.run, b"".join(b"%s: %s\r\n" % each for each in headers if each))
        try:
            await self._pipeline.run(attempt)
        except Refusal:
            if not tunnel.opened:
                raise
            caller.reset()
        finally:
            if tunnel.opened:
                await tunnel.close()


async def _read_plain(visit: Visit, path: bytes, query: bytes, limit: int) -> Request:
    exchange = visit.exchange
    if exchange.scope["http_version"] != "1.1":
        raise Problem(400, "bad_http", "Plain requests are relayed for HTTP/1.1 only.")
    target, headers = Target.parse(path, query), exchange.headers
    # Servers in the CGI tradition read `_` as `-`.
    names = {name: name.replace("_", "-") for name in headers}
    if not _METHOD_OVERRIDES.isdisjoint(names.values()):
        raise Problem(400, "method_override", "A header overrides the method; use that method itself.")
    # git compresses its larger requests. Such a body is judged, and sent on, inflated.
    gzipped = headers.get("content-encoding", "").lower() in ("gzip", "x-gzip")
    if gzipped:
        del headers["content-encoding"]
    content = await exchange.body()
    if gzipped and content:
        content = await parsing(limit, partial(_inflate, content, limit))
    dropped = hop_by_hop(headers.get("connection", "")) | _SET_BY_US | _REROUTING
    passed = {
        name
        for name in headers
        if names[name] not in dropped and not names[name].startswith(("proxy-", "anchorgate-"))
    }
    request = await parsing(len(content), lambda: Request(exchange.method, target, headers, content, passed))
    if request.contains(visit.token) or visit.token in _secret_in(request.headers.get("authorization", "")):
        raise admission.token_in_call()
    return request


def _inflate(content: bytes, limit: int) -> bytes:
    inflater = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)
    broken = Problem(400, "bad_encoding", "The body is not one whole gzip stream.")
    try:
        plain = inflater.decompress(content, limit + 1)
    except zlib.error:
        raise broken from None
    if len(plain) > limit:
        raise Problem(413, "too_large", f"The body inflates to more than the limit of {limit:,} bytes.")
    if not inflater.eof or inflater.unused_data:
        raise broken
    return plain


def _secret_in(credentials: str) -> str:
    scheme, _, value = credentials.partition(" ")
    return admission.basic_secret(value) if scheme.lower() == "basic" else value.strip()
