"""The MCP endpoint: it reads each HTTP request, finds its session, and hands the message on."""

import asyncio
import secrets
from collections.abc import Collection
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

import aiohttp

from gateway.base.call import LONGEST_NAME, Call
from gateway.base.latch import Stage
from gateway.base.refusal import Code, Refusal
from gateway.base.tool_names import OWN_SERVER
from gateway.base.web.exchange import parsing
from gateway.base.web.problem import Problem, quoted
from gateway.doors.mcp import calls, client_responses, passthrough
from gateway.doors.mcp.own_server import OwnServer
from gateway.doors.mcp.request_context import RequestContext
from gateway.doors.mcp.results import add_news, refusal_response
from gateway.doors.mcp.servers import Server
from gateway.doors.mcp.sessions import DoorSession, Sessions
from gateway.doors.mcp.tasks import Tasks
from gateway.doors.mcp.tools import Tools
from gateway.doors.mcp.transport import Responder, refuse
from gateway.doors.routes import Route, Visit
from gateway.doors.services import Services
from gateway.doors.upstreams import PerUpstream
from gateway.pipeline import Attempt, StoredRequest
from gateway.policy import Verdict
from gateway.state import admission
from gateway.state.settings import Upstream
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import UNOPENED, Reply, agreed_version
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_REQUESTS = calls.METHODS | passthrough.REQUESTS
_LONGEST_HANDSHAKE = 32 * 1024  # It is kept for as long as its session.


class McpDoor:
    def __init__(self, services: Services, http: aiohttp.ClientSession) -> None:
        self._services = services
        self._sessions = Sessions(services.mcp)
        self._own = OwnServer(services, self._run_stored)
        tasks = Tasks(services.mcp, services.log.redactor)

        def server_for(name: str, upstream: Upstream) -> Server | None:
            return Server(name, services, http, self._sessions, tasks) if upstream.mcp else None

        self._servers = PerUpstream(services, server_for, self._retire)
        self._retired: dict[Server, asyncio.Task[None]] = {}  # Each still serves the calls that it was sent.
        self.routes = [
            Route(
                None,
                "/mcp/([^/]+)/?",
                self._serve,
                "An MCP server",
                dict,
                refuse=refuse,
                methods=("POST", "GET", "DELETE"),
                template="/mcp/{upstream}",
                foreign=True,
            )
        ]

    async def aclose(self) -> None:
        await asyncio.gather(
            *(server.link.aclose() for server in (*self._servers.current.values(), *self._retired))
        )

    async def run_stored(self, visit: Visit, stored: StoredRequest, approval_id: str) -> None:
        """Reply with the server's JSON-RPC response. The route that called this words any refusal."""
        reply = await self._run_stored(visit, stored, approval_id)
        await Responder(visit.exchange).end(reply.response)

    def names(self) -> dict[str, Collection[str]]:
        """Each server that is served here, with the tools that it is known to list."""
        listed = {name: self._services.mcp.tool_names(name) for name in self._servers.current}
        return {OWN_SERVER: self._own.tools, **listed}

    def announcement(self, visit: Visit, call: Call, upstream: str, params: Json) -> Attempt:
        """The attempt for a `tools/call` that a harness asks its hook about before it sends it here.

        It is built from the request that would arrive, so both have one digest. One card, one rejection and
        one stored call then answer for either.
        """
        if upstream == OWN_SERVER:
            return Attempt(call, visit.exchange, lambda: call.args)
        session = self._sessions.latest(visit.agent, upstream)
        ctx = self._context(visit, self._server(upstream), session, str(call.session))
        return calls.attempt_for(ctx, calls.expected_request(session, params), call)

    def _server(self, name: str) -> Server:
        if (server := self._servers.current.get(name)) is None:
            raise Problem(404, "unknown_upstream", f"There is no MCP upstream named {quoted(name)}.")
        return server

    def _retire(self, old: Server) -> None:
        self._sessions.server_replaced(old.name, has_moved=old.why_outdated() is not None)
        self._retired[old] = closing = asyncio.create_task(old.close_when_unused())
        closing.add_done_callback(lambda _: self._retired.pop(old))

    async def _serve(self, visit: Visit, name: str) -> None:
        name, method = unquote(name), visit.exchange.method
        server = None if name == OWN_SERVER else self._server(name)
        with server.in_use() if server else nullcontext():
            await (self._post if method == "POST" else self._get_or_delete)(visit, server)

    async def _get_or_delete(self, visit: Visit, server: Server | None) -> None:
        method, session_id = visit.exchange.method, visit.exchange.headers.get("mcp-session-id")
        if server is None or session_id is None or method not in ("GET", "DELETE"):
            raise _only_post()
        await visit.exchange.body()
        session = self._sessions.find(visit.agent, server.name, session_id)
        ctx = self._context(visit, server, session, visit.session)
        if method == "GET":
            session.is_permitted = partial(server.is_open_to, visit.agent, visit.session, visit.token)
            return await self._listen(visit, ctx)
        await passthrough.end_session(ctx)
        await visit.exchange.reply(200, [], b"")

    async def _post(self, visit: Visit, server: Server | None) -> None:
        """With no `server`, the message is for the gateway's own tools."""
        message = await self._read(visit, server)
        responder = Responder(visit.exchange, message)
        if not message.is_request:
            if server:
                await self._notify(self._context_of(message, visit, server, responder), message)
            return await visit.exchange.reply(202, [], b"")
        try:
            with responder.kept_alive():
                if server is None:
                    reply = await self._own.request(visit, message)
                else:
                    reply = await self._request(self._context_of(message, visit, server, responder), message)
        except Refusal as refusal:
            if refusal.code is Code.REJECTED:
                self._services.notices.drop(refusal.facts["approval_id"])  # This answer tells the agent.
            reply = Reply(refusal_response(message, refusal))
        if not (responder.gone.done() or self._services.pipeline.is_stopped(visit.agent, Stage.ISOLATE)):
            await add_news(self._services, visit.agent, visit.session, reply.response)
        await responder.end(reply.response, reply.status, streamed=reply.streamed)

    async def _read(self, visit: Visit, server: Server | None) -> Message:
        name, conversation, method = server.name if server else OWN_SERVER, visit.agent, None
        try:
            conversation = visit.session
            content, passed = await visit.exchange.body(), server.passed_headers if server else ()
            message = await parsing(
                len(content), lambda: Message.parse(content, visit.exchange.headers, passed)
            )
            method = message.method and message.method[:LONGEST_NAME]
            _check(message, visit.token)
        except Problem as problem:
            call = Call(name, "mcp", visit.agent, conversation, method)
            await self._services.pipeline.turn_away(call, problem.code, problem.detail)
            raise
        if server and server.roots is not None:
            return await parsing(len(content), partial(client_responses.with_roots, server.roots, message))
        return message

    def _context(
        self, visit: Visit, server: Server, session: DoorSession, conversation: str
    ) -> RequestContext:
        responder = Responder(visit.exchange)
        return RequestContext(self._services, server, session, conversation, responder, visit.token)

    def _context_of(
        self, message: Message, visit: Visit, server: Server, responder: Responder
    ) -> RequestContext:
        """Find the message's session, and note in it what outlasts the request."""
        name, session_id = server.name, visit.exchange.headers.get("mcp-session-id")
        if message.method == "initialize" and not message.stateless:
            session = DoorSession(visit.agent, name, id=secrets.token_urlsafe(24))
        elif session_id is None or message.stateless:
            session = self._sessions.shared(visit.agent, name, stateless=message.stateless)
        else:
            session = self._sessions.find(visit.agent, name, session_id)
        conversation, headers = visit.session, message.headers
        session.passed_headers = {name: headers[name] for name in headers if name in server.passed_headers}
        session.is_permitted = partial(server.is_open_to, visit.agent, conversation, visit.token)
        return RequestContext(self._services, server, session, conversation, responder, visit.token)

    async def _request(self, ctx: RequestContext, request: Message) -> Reply:
        if request.method == "initialize" and not request.stateless:
            return await self._initialize(ctx, request)
        in_progress = ctx.session.in_progress
        in_progress[request.id] = ctx.responder
        try:
            if request.method in calls.METHODS:
                return await self._call(ctx, request, await calls.call_of(ctx, request))
            return await passthrough.forward(ctx, request)
        finally:
            if in_progress.get(request.id) is ctx.responder:
                del in_progress[request.id]

    async def _call(self, ctx: RequestContext, request: Message, call: Call) -> Reply:
        if request.method == "tools/call" and Tools(ctx).is_stale(request):
            # Finding a change now spares the operator a card. Whatever refuses here refuses the call again.
            with suppress(Refusal):
                async with ctx.while_open():
                    await Tools(ctx).refresh(request)
        elif request.method in wire.ABOUT_A_TASK and call.method != request.method:
            verdict = ctx.server.verdict(call)
            only_asks = request.method != "tasks/update" and not call.answers  # An update needs a grant.
            if verdict is Verdict.ALLOW or (verdict is Verdict.APPROVE and only_asks):
                return await passthrough.follow_up_task(ctx, request, call)
        elif request.method == "completion/complete" and ctx.server.verdict(call) is Verdict.APPROVE:
            # A client asks at every keystroke, and each would be a card.
            refusal = Refusal(Code.DENIED, "There are no completions for what needs the operator's approval.")
            await ctx.record_refused(request, refusal)
            raise refusal
        return await calls.run(ctx, request, call)

    async def _initialize(self, ctx: RequestContext, request: Message) -> Reply:
        session = ctx.session
        ctx.responder.headers = [(b"mcp-session-id", str(session.id).encode())]
        try:
            reply = await passthrough.forward(ctx, request)
            if version := agreed_version(reply):
                session.handshake = {**request.params, "protocolVersion": version}
                await self._sessions.keep(session)
            return reply
        finally:
            if session.handshake is None:
                ctx.responder.headers = []
                await passthrough.end_session(ctx)

    async def _notify(self, ctx: RequestContext, message: Message) -> None:
        """Pass on a notification or a response, neither of which gets a reply."""
        if message.method is None:
            askers = (old for old in self._retired if old.questions.awaits(ctx.session, message.id))
            return await client_responses.respond(replace(ctx, server=next(askers, ctx.server)), message)
        target = message.params.get("requestId") if message.method == "notifications/cancelled" else None
        cancelled = ctx.session.in_progress.get(target) if wire.is_id(target) else None
        if cancelled and cancelled.awaits_approval:
            cancelled.cancel()  # At once, or an approval could overtake the cancellation.
        try:
            return await passthrough.notify(ctx, message)
        finally:
            if cancelled:
                cancelled.cancel()

    async def _listen(self, visit: Visit, ctx: RequestContext) -> None:
        if not ctx.responder.can_stream:
            raise Problem(406, "not_acceptable", "This is a stream; send `Accept: text/event-stream`.")
        try:
            with ctx.responder.kept_alive():
                await passthrough.listen(ctx)
        except Refusal:
            if not visit.exchange.replying:
                raise
        if not visit.exchange.replying:
            raise _only_post()
        await visit.exchange.write(b"", last=True)

    async def _run_stored(self, visit: Visit, stored: StoredRequest, approval_id: str) -> Reply:
        server = self._server(stored.request["upstream"])
        with server.in_use():
            return await self._run_on(server, visit, stored, approval_id)

    async def _run_on(self, server: Server, visit: Visit, stored: StoredRequest, approval_id: str) -> Reply:
        kept = stored.request
        name, session_id = server.name, kept["mcp_session"]
        parse = partial(Message.parse, stored.body, kept["headers"], server.passed_headers)
        request = await parsing(len(stored.body), parse)
        if session_id is None:
            found: DoorSession | None = self._sessions.shared(visit.agent, name, stateless=request.stateless)
        else:
            found = self._sessions.get(visit.agent, name, session_id)
        # If the client has ended its session, one is opened for this call alone.
        session = found or DoorSession(visit.agent, name, kept["handshake"], UNOPENED)
        ctx = self._context(visit, server, session, kept["session"])
        ctx.has_client = False  # Whoever asks is not the client that the server's questions are for.
        try:
            return await calls.run(ctx, request, await calls.call_of(ctx, request), approval_id)
        finally:
            if not found:
                await passthrough.end_session(ctx)


def _check(message: Message, token: str) -> None:
    method = message.method
    if method is not None and method not in (_REQUESTS if message.is_request else passthrough.NOTIFICATIONS):
        raise Problem(404, "unknown_method", f"The method {quoted(method)} is not passed on.")
    if token.encode() in message.content or any(token in text for text in message.headers.values()):
        raise admission.token_in_call()
    if method == "initialize" and len(message.content) > _LONGEST_HANDSHAKE:
        raise Problem(413, "too_large", f"A handshake is at most {_LONGEST_HANDSHAKE:,} bytes.")


def _only_post() -> Problem:
    return Problem(405, "method_not_allowed", "There is no stream to listen to here; send messages by POST.")
