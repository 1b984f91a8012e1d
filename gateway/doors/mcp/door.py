"""The MCP door.

- A message is parsed once, and judged by its body. A method that we do not know is refused.
- What a server says reaches the client only after it is recorded.
- The agent's token stops here, and the server's credentials and session ids never come back out.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from urllib.parse import unquote

import aiohttp

from gateway.base.call import LONGEST_NAME, Call
from gateway.base.latch import Stage
from gateway.base.refusal import Code, Refusal
from gateway.base.tool_names import OWN_SERVER
from gateway.base.web.exchange import parsing
from gateway.base.web.problem import Problem, quoted
from gateway.doors.mcp import trouble
from gateway.doors.mcp.calls import JUDGED, Calls, ServedTools, call_of
from gateway.doors.mcp.elicitation import respond
from gateway.doors.mcp.lists import Lists
from gateway.doors.mcp.own import own_tools
from gateway.doors.mcp.own.server import OwnServer
from gateway.doors.mcp.passthrough import NOTIFICATIONS, REQUESTS, Unjudged, record_refused, while_open
from gateway.doors.mcp.request_context import Line
from gateway.doors.mcp.results import Results, refuse, refused
from gateway.doors.mcp.roots import with_roots
from gateway.doors.mcp.servers import Access, Server
from gateway.doors.mcp.sessions import Sessions
from gateway.doors.mcp.tasks import Tasks
from gateway.doors.mcp.tools import Tools
from gateway.doors.mcp.transport import Answer
from gateway.doors.routes import About, Route, Visit
from gateway.pipeline import StoredRequest
from gateway.policy import Verdict
from gateway.server.parts import Parts
from gateway.state import admission
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import UNOPENED, Reply, Session, agreed_version
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.transports import link_to

_LONGEST_HANDSHAKE = 32 * 1024  # it is kept for as long as its session
_ABOUT = About("An MCP server", dict, ("POST", "GET", "DELETE"), "/mcp/{upstream}", foreign=True)


@asynccontextmanager
async def mcp_door(parts: Parts, http: aiohttp.ClientSession) -> AsyncIterator["McpDoor"]:
    door = McpDoor(parts, http)
    try:
        yield door
    finally:
        await asyncio.gather(*(server.link.close() for server in door.servers.values()))


class McpDoor:
    def __init__(self, parts: Parts, http: aiohttp.ClientSession) -> None:
        self._pipeline = pipeline = parts.pipeline
        self._sessions = Sessions(pipeline.state)
        self._open: dict[tuple[Session, object], Answer] = {}  # by request id, for a cancellation to find
        results = Results(parts.releases, parts.notices.nudges)
        self._tools = Tools(pipeline, parts.definitions)
        self._calls = Calls(pipeline, self._tools, results)
        self._unjudged = Unjudged(Lists(pipeline.alerts), self._tools, results)
        self._own = OwnServer(pipeline, own_tools(parts, self._run_stored))
        self.servers = dict(_servers(parts, http, self._sessions))
        self.tools = ServedTools(
            pipeline, self._calls, self._sessions, self.servers, self._tools.names, self._own.tools
        )
        self.routes = [Route(None, "/mcp/([^/]+)/?", self._serve, _ABOUT, refuse=refuse)]

    async def run_stored(self, visit: Visit, stored: StoredRequest, approval_id: str) -> None:
        """Answers with the server's JSON-RPC response. Refusals are worded by the route that called."""
        reply = await self._run_stored(visit, stored, approval_id)
        await Answer(visit.exchange).end(reply.response)

    async def _serve(self, visit: Visit, name: str) -> None:
        name, method = unquote(name), visit.exchange.method
        if name != OWN_SERVER and name not in self.servers:
            raise _unknown(name)
        if method == "POST":
            return await self._post(visit, name)
        session_id = visit.exchange.headers.get("mcp-session-id")
        if name == OWN_SERVER or session_id is None or method not in ("GET", "DELETE"):
            raise _only_post()
        await visit.exchange.body()
        session = self._sessions.find(visit.agent, name, session_id)
        line = Line(
            self._pipeline, self.servers[name], session, visit.session, Answer(visit.exchange), visit.token
        )
        if method == "GET":
            return await self._listen(visit, line)
        await self._unjudged.end(line)
        await visit.exchange.reply(200, [], b"")

    async def _post(self, visit: Visit, name: str) -> None:
        message = await self._read(visit, name)
        answer = Answer(visit.exchange, message)
        if not message.is_request:
            if name != OWN_SERVER:
                await self._tell(self._line(visit, name, message, answer), message)
            return await visit.exchange.reply(202, [], b"")
        try:
            with answer.kept_alive():
                if name == OWN_SERVER:
                    reply = await self._own.ask(visit, message)
                else:
                    reply = await self._ask(self._line(visit, name, message, answer), message)
        except Refusal as refusal:
            reply = Reply(refused(message, refusal), 0)
        await answer.end(reply.response, reply.status, streamed=reply.streamed)

    async def _read(self, visit: Visit, name: str) -> Message:
        server, conversation, method = self.servers.get(name), visit.agent, None
        try:
            conversation = visit.session
            content = await visit.exchange.body()
            parse = partial(Message.parse, content, visit.exchange.headers, server.passed if server else ())
            message = await parsing(len(content), parse)
            method = message.method and message.method[:LONGEST_NAME]
            _check(message, visit.token)
        except Problem as problem:
            call = Call(name, "mcp", visit.agent, conversation, method)
            await self._pipeline.turn_away(call, problem.code, problem.detail)
            raise
        if server and server.roots is not None:
            return await parsing(len(content), partial(with_roots, server.roots, message))
        return message

    def _line(self, visit: Visit, name: str, message: Message, answer: Answer) -> Line:
        session_id = visit.exchange.headers.get("mcp-session-id")
        if message.method == "initialize" and not message.stateless:
            session = self._sessions.new(visit.agent, name)
        elif session_id is None or message.stateless:
            session = self._sessions.shared(visit.agent, name, stateless=message.stateless)
        else:
            session = self._sessions.find(visit.agent, name, session_id)
        server = self.servers[name]
        session.passed_headers = {
            name: text for name, text in message.headers.items() if name in server.passed
        }
        session.is_permitted = partial(self._is_permitted, server, visit.agent, visit.session, visit.token)
        return Line(self._pipeline, server, session, visit.session, answer, visit.token)

    def _is_permitted(self, server: Server, agent: str, conversation: str, token: str) -> bool:
        return self._pipeline.authorizer.token_stands(token) and not server.access.closed(agent, conversation)

    async def _ask(self, line: Line, request: Message) -> Reply:
        if request.method == "initialize" and not request.stateless:
            return await self._initialize(line, request)
        with self._cancellable(line, request):
            if request.method in JUDGED:
                return await self._judge(line, request, await call_of(line, request))
            return await self._unjudged.ask(line, request)

    async def _judge(self, line: Line, request: Message, call: Call) -> Reply:
        if request.method == "tools/call" and self._tools.is_stale(line, request):
            # Finding a change now spares the operator a card. Whatever refuses here refuses the call again.
            with suppress(Refusal):
                async with while_open(line):
                    await line.server.ready(line.session, request, line.pass_on)
                    await self._tools.refresh(line, request)
        elif request.method in wire.ABOUT_A_TASK and call.method != request.method:
            verdict = line.server.access.verdict(call)
            only_asks = request.method != "tasks/update" and not call.answers  # an update needs a grant
            if verdict is Verdict.ALLOW or (verdict is Verdict.APPROVE and only_asks):
                return await self._unjudged.follow_up(line, request, call)
        elif request.method == "completion/complete" and line.server.access.verdict(call) is Verdict.APPROVE:
            # A client asks at every keystroke, and each would be a card.
            refusal = Refusal(Code.DENIED, "There are no completions for what needs the operator's approval.")
            await record_refused(line, request, refusal)
            raise refusal
        return await self._calls.run(line, request, call)

    async def _initialize(self, line: Line, request: Message) -> Reply:
        session = line.session
        line.answer.headers = [(b"mcp-session-id", str(session.id).encode())]
        try:
            reply = await self._unjudged.ask(line, request)
            if version := agreed_version(reply):
                session.handshake = {**request.params, "protocolVersion": version}
                await self._sessions.keep(session)
            return reply
        finally:
            if session.handshake is None:
                line.answer.headers = []
                await self._unjudged.end(line)

    async def _tell(self, line: Line, message: Message) -> None:
        if message.method is None:
            return await respond(line, message)
        target = message.params.get("requestId") if message.method == "notifications/cancelled" else None
        answer = self._open.get((line.session, target)) if wire.is_id(target) else None
        if answer and answer.held:
            answer.cancel()  # at once, lest an approval overtake the cancellation
        try:
            return await self._unjudged.tell(line, message)
        finally:
            if answer:
                answer.cancel()

    async def _listen(self, visit: Visit, line: Line) -> None:
        if not line.answer.can_stream:
            raise Problem(406, "not_acceptable", "This is a stream; send `Accept: text/event-stream`.")
        try:
            with line.answer.kept_alive():
                await self._unjudged.listen(line)
        except Refusal:
            if not visit.exchange.replying:
                raise
        if not visit.exchange.replying:
            raise _only_post()
        await visit.exchange.write(b"", last=True)

    async def _run_stored(self, visit: Visit, stored: StoredRequest, approval_id: str) -> Reply:
        kept = stored.request
        name, session_id = kept["upstream"], kept["mcp_session"]
        if name not in self.servers:
            raise _unknown(name)
        server = self.servers[name]
        request = await parsing(
            len(stored.body), partial(Message.parse, stored.body, kept["headers"], server.passed)
        )
        answer = Answer(visit.exchange)
        answer.can_stream = False  # whoever asks is not the client that the server's questions are for
        line = partial(
            Line, self._pipeline, server, conversation=kept["session"], answer=answer, token=visit.token
        )

        async def run(line: Line) -> Reply:
            return await self._calls.run(line, request, await call_of(line, request), approval_id)

        if session_id is None:
            return await run(line(self._sessions.shared(visit.agent, name, stateless=request.stateless)))
        if found := self._sessions.get(visit.agent, name, session_id):
            return await run(line(found))
        # The client has ended its session. So one is opened for this call alone.
        one_off = line(Session(visit.agent, name, handshake=kept["handshake"], upstream_id=UNOPENED))
        try:
            return await run(one_off)
        finally:
            await self._unjudged.end(one_off)

    @contextmanager
    def _cancellable(self, line: Line, request: Message) -> Iterator[None]:
        key = (line.session, request.id)
        self._open[key] = line.answer
        try:
            yield
        finally:
            if self._open.get(key) is line.answer:
                del self._open[key]


def _servers(parts: Parts, http: aiohttp.ClientSession, sessions: Sessions) -> Iterator[tuple[str, Server]]:
    tasks = Tasks(parts.pipeline.state, parts.log.redactor)

    def stopped(agent: str) -> bool:
        return parts.pipeline.flights.is_stopped(agent, Stage.ISOLATE)

    for name, upstream in parts.settings.upstreams.items():
        if upstream.mcp:
            server = Server(
                name,
                link_to(
                    name,
                    parts.settings,
                    http,
                    partial(trouble.report, parts.alerts, parts.log, name),
                    stopped,
                ),
                sessions,
                passed=frozenset(each for each in upstream.pass_headers if not each.startswith("mcp-")),
                silence=upstream.timeout,
                longest_call=upstream.mcp.longest_call,
                limit=parts.settings.limits.body,
                roots=upstream.mcp.roots or [] if upstream.mcp.command else upstream.mcp.roots,
                access=Access(name, parts.pipeline.policy, parts.pins),
                tasks=tasks,
            )
            yield name, server


def _check(message: Message, token: str) -> None:
    method = message.method
    known = (method in JUDGED or method in REQUESTS) if message.is_request else method in NOTIFICATIONS
    if method is not None and not known:
        raise Problem(404, "unknown_method", f"The method {quoted(method)} is not passed on.")
    if token.encode() in message.content or any(token in text for text in message.headers.values()):
        raise admission.token_in_call()
    if method == "initialize" and len(message.content) > _LONGEST_HANDSHAKE:
        raise Problem(413, "too_large", f"A handshake is at most {_LONGEST_HANDSHAKE:,} bytes.")


def _unknown(name: str) -> Problem:
    return Problem(404, "unknown_upstream", f"There is no MCP upstream named {quoted(name)}.")


def _only_post() -> Problem:
    return Problem(405, "method_not_allowed", "There is no stream to listen to here; send messages by POST.")
