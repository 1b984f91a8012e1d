"""Turns what a proxy's client asks for into a call to the tool `net`, and the answer back."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from starlette.types import Receive, Scope, Send

from gateway.base.call import Call
from gateway.base.refusal import Refusal
from gateway.base.role import Role
from gateway.base.web.disconnect import until
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem
from gateway.doors.proxy import plain
from gateway.doors.proxy.destination import Destination, split_url
from gateway.doors.proxy.dialer import Dialer, HostAddresses
from gateway.doors.proxy.tunnel import ProxyRequest, Tunnel, TunnelEnd
from gateway.doors.routes import Visit
from gateway.doors.services import Services
from gateway.pipeline import Attempt
from gateway.state import admission
from gateway.state.admission import as_problem
from gateway.upstream.http.reply import Reply
from gateway.upstream.http.request import Request


class ProxyDoor:
    def __init__(self, services: Services, agents_ports: Collection[int]) -> None:
        self._services = services
        self._pipeline = services.pipeline
        self._limits = services.settings.limits
        self._dialer = Dialer(services, agents_ports)
        self._session = plain.new_session()

    async def aclose(self) -> None:
        await self._session.close()
        self._dialer.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = Exchange(scope, receive, send, self._limits)
        try:
            exchange.read_headers()
            return await self._serve(self._admit(exchange), ProxyRequest.of(scope))
        except Exception as error:
            problem = as_problem(error)
        if problem.status == 401:  # git sends no password until it is asked for one with a proxy's 407.
            problem = Problem(407, problem.code, problem.detail)
        await exchange.reply_problem(problem)

    def _admit(self, exchange: Exchange) -> Visit:
        if not (token := _secret_in(exchange.headers.get("proxy-authorization", ""))):
            raise Problem(401, "unauthenticated", "Send an agent's token as the proxy password.")
        identity = self._services.identify(token)
        if identity.role is not Role.AGENT:
            raise admission.forbidden(identity)
        return Visit(exchange, identity.name, token)

    async def _serve(self, visit: Visit, asked: ProxyRequest) -> None:
        call = Call("net", "proxy", visit.agent, visit.agent, visit.exchange.method)
        try:
            call = replace(call, session=visit.session)
            to, path, query = (
                (Destination.parse(asked.target), b"", b"") if asked.client else split_url(asked.target)
            )
            call = replace(call, host=to.host, port=to.port)
            if asked.client:
                relay = partial(self._tunnel, visit, call, asked.client)
            else:
                relay = partial(self._plain, visit, call, to, await self._read(visit, path, query))
        except Problem as problem:
            await self._pipeline.turn_away(call, problem.code, problem.detail)
            raise
        await relay()

    async def _read(self, visit: Visit, path: bytes, query: bytes) -> Request:
        request = await plain.read(visit.exchange, path, query, self._limits.body)
        if request.contains(visit.token) or visit.token in _secret_in(
            request.headers.get("authorization", "")
        ):
            raise admission.token_in_call()
        return request

    async def _plain(self, visit: Visit, call: Call, to: Destination, request: Request) -> None:
        exchange, target, body = visit.exchange, request.target, request.body
        call = replace(
            call, path=target.path, query=target.query_by_name(), args=body.args, opaque_body=body.opaque
        )
        addresses = HostAddresses(self._dialer, call, exchange)

        async def forward() -> None:
            # The connection to the host ends with the caller's, so one bound counts both.
            async with until(exchange.gone, Refusal.outcome_unknown("the caller left before its reply")):
                await addresses.dial(partial(plain.send, self._session, request, to, reply))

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

    async def _tunnel(self, visit: Visit, call: Call, client: TunnelEnd) -> None:
        addresses = HostAddresses(self._dialer, call, client)
        tunnel = Tunnel(addresses, client)
        attempt = Attempt(
            call,
            client,
            lambda: [call.method, call.host, call.port],
            prepare=addresses.look_up,
            received=tunnel.received,
            is_open=lambda: True,
            token=visit.token,
            objection=addresses.objection,
        )
        attempt.forward = partial(tunnel.run, b"anchorgate-call: %s\r\n" % attempt.id.encode())
        try:
            await self._pipeline.run(attempt)
        except Refusal:
            if not tunnel.opened:
                raise
            client.reset()
        finally:
            if tunnel.opened:
                await tunnel.close()


def _secret_in(credentials: str) -> str:
    scheme, _, value = credentials.partition(" ")
    return admission.basic_secret(value) if scheme.lower() == "basic" else value.strip()
