"""One client request's surroundings: its server, its session, and the reply that is being written.

Messages that are no calls pass through here too, in both directions. They can still carry the agent's words
out or a server's words to the model, so each is recorded before it is passed on, and a server's is screened.
Every exchange with the server is bounded in time and size.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Unpack

from gateway.base.call import Call
from gateway.base.latch import Stage
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal
from gateway.base.web.disconnect import Event, upon
from gateway.doors.mcp.results import LONGEST_RECORDED, texts_in
from gateway.doors.mcp.servers import Server
from gateway.doors.mcp.sessions import DoorSession
from gateway.doors.mcp.transport import Responder
from gateway.doors.services import Services
from gateway.log.records import McpTextRecord, TextDetails
from gateway.pipeline import Held
from gateway.policy import Verdict
from gateway.state.tables import new_id
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import Reply, unreachable
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_FRAME = ("jsonrpc", "id", "method")
_MOST_EVENTS = 100_000  # before one response


@dataclass(slots=True)
class RequestContext:
    services: Services
    server: Server
    session: DoorSession
    conversation: str  # the session's name in the log
    responder: Responder
    token: str = field(repr=False)  # What stays open ends with it.
    has_client: bool = True  # Without one, the server's questions are declined and its notifications dropped.
    events: int = 0  # how many messages the server has sent while it works on the latest request

    def call(self, suffix: str, method: str, args: Any = None) -> Call:
        """A call whose tool is this server's name and `suffix`."""
        tool = self.server.name + suffix
        return Call(tool, "mcp", self.session.agent, self.conversation, method, args=args)

    def resource(self, uri: object) -> Call:
        return self.call(":resource", "resources/read", {"uri": uri})

    def why_closed(self) -> Refusal | None:
        return self.server.why_closed(self.session.agent, self.conversation)

    def while_open(self, *, listens: bool = False) -> AbstractAsyncContextManager[None]:
        """Run a block for as long as this agent may use the server."""

        def check() -> None:
            self.server.refuse_if_outdated(is_waiting=listens)
            if refusal := self.why_closed():
                raise refusal

        return self.services.pipeline.while_permitted(self.session.agent, self.token, check, listens=listens)

    async def record_sent(self, message: Message, **facts: Unpack[TextDetails]) -> None:
        said = {**message.value, "headers": message.extra_headers}
        await self._record(Origin.AGENT, said, message.method, **facts)

    async def record_heard(self, message: Json, method: str | None, held: Held | None) -> str:
        return await self._record(Origin.TOOL, message, method, **(held.facts if held else {}))

    async def record_refused(self, message: Message, refusal: Refusal) -> None:
        """An isolated agent hears that it is stopped, whatever else refuses it."""
        self.services.pipeline.refuse_if_stopped(self.session.agent, Stage.ISOLATE)
        await self.record_sent(message, refused=refusal.code)

    async def screen(self, method: str, said: Any) -> Held | None:
        """Hold what the server has said, if it is suspect. The caller then withholds it."""
        return await self.services.holding.result(self.call("", method), None, await texts_in(said))

    async def ready(self, request: Message) -> None:
        """Get the server ready for a request. Whatever fails here, the request itself was not sent."""
        server, session = self.server, self.session
        if server.link.is_ready(session):
            return
        known_as = session.upstream_id
        try:
            # One period is for finding that the server is lost, and one for starting again.
            async with asyncio.timeout(2 * server.longest_silence):
                await server.link.ready(session, request, self.to_client)
        except (TimeoutError, Refusal) as error:
            if isinstance(error, Refusal) and error.code is not Code.OUTCOME_UNKNOWN:
                raise
            raise unreachable("it is busy, or did not open a session") from None
        if session.upstream_id != known_as:
            await server.sessions.save(session)

    async def request(self, request: Message, until: Event | None = None) -> Reply:
        """Send a request to the server. It is given up once `until` is done, or else if the client leaves."""
        server, gone, clock = self.server, self.responder.gone, asyncio.get_running_loop().time
        given_up = until or gone
        endless = request.method == "subscriptions/listen"
        latest, self.events, size = clock() + server.longest_call, 0, 0
        # A person may take long over a server's question, and `tasks/result` waits by design.
        may_be_silent = request.method == "tasks/result"

        def deadline() -> float | None:
            if given_up.done():
                return 0
            if endless and self.events:
                return None
            if may_be_silent and not gone.done():
                return latest
            return min(latest, clock() + server.longest_silence)

        def reset_timer() -> None:
            if not scope.expired():
                scope.reschedule(deadline())

        async def on_message(message: Json | None) -> None:
            nonlocal size, may_be_silent
            if message is None:
                return reset_timer()
            self.events, size = self.events + 1, size + len(wire.encode(message))
            if not endless and (self.events > _MOST_EVENTS or size > server.size_limit):
                raise Refusal.outcome_unknown("the server sent events without end")
            may_be_silent = "id" in message or request.method == "tasks/result"
            reset_timer()
            await self.to_client(message)

        try:
            async with asyncio.timeout_at(deadline()) as scope:
                with upon((gone, given_up), reset_timer):
                    return await server.link.request(self.session, request, on_message)
        except TimeoutError:
            if given_up.done():
                raise Refusal.outcome_unknown("the client cancelled it") from None
            if scope.when() == latest:
                raise Refusal.outcome_unknown(f"it took over {server.longest_call:g} seconds") from None
            raise self._silent() from None

    async def send(self, message: Message) -> None:
        """Send the server a notification or a response."""
        async with self.in_time():
            await self.server.link.send(self.session, message)

    @asynccontextmanager
    async def in_time(self) -> AsyncIterator[None]:
        """Give a block as long as the server may be silent."""
        try:
            async with asyncio.timeout(self.server.longest_silence):
                yield
        except TimeoutError:
            raise self._silent() from None

    def _silent(self) -> Refusal:
        return Refusal.outcome_unknown(f"the server was silent for {self.server.longest_silence:g} seconds")

    async def to_client(self, message: Json) -> None:
        """Pass on a server's request or notification. A request that is not passed on gets an error."""
        can_ask = self.has_client and self.responder.can_stream
        if not (can_ask and await self._pass_if_permitted(message)) and "id" in message:
            why = "The client was not asked." if can_ask else "No client is there to answer."
            try:
                await self.send(Message(wire.error(message["id"], wire.METHOD_NOT_FOUND, why)))
            except Refusal:
                raise Refusal.outcome_unknown("the server's question could not be answered") from None

    async def _pass_if_permitted(self, message: Json) -> bool:
        params, method = wire.part(message, "params"), message["method"]
        task_id = params.get("taskId") or wire.part(params, "_meta", wire.RELATED_TASK_KEY).get("taskId")
        try:
            task = await self.server.tasks.made_by(self.session, task_id)
        except Refusal:
            return False
        about = self.resource(params.get("uri")) if method == "notifications/resources/updated" else task
        if about and self.server.verdict(about) is Verdict.DENY:
            return False
        held = await self.screen(method, wire.without(message, *_FRAME))
        try:
            await self.record_heard(message, method, held)
        except Refusal:
            raise Refusal.outcome_unknown("its reply could not be recorded") from None
        if held:
            return False
        if wire.is_id(message.get("id")):
            self.server.questions.asked(self.session, message, task)
        await self.responder.event(message)
        return True

    async def _record(
        self, by: Origin, message: Json, method: str | None, **facts: Unpack[TextDetails]
    ) -> str:
        """Returns the record's id. A message with nothing in it, such as a ping, needs no record."""
        text_id = new_id("text")
        if said := {key: value for key, value in message.items() if value and key not in _FRAME}:
            text = wire.encode(said).decode()
            entry = McpTextRecord(
                kind="text",
                id=text_id,
                agent=self.session.agent,
                session=self.conversation,
                origin=by,
                role="mcp",
                upstream=self.server.name,
                method=method or "response",
                text=text[:LONGEST_RECORDED],
            )
            if len(text) > LONGEST_RECORDED:
                entry["truncated"] = True
            marked: McpTextRecord = {**entry, **facts}
            await self.services.pipeline.record(marked)
        return text_id
