"""One client request's surroundings: its server, its session, and the reply that is being written.

Messages that are no calls pass through here too, in both directions. They can still carry the agent's words
out or a server's words to the model, so each is recorded before it is passed on, and a server's is screened.
"""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Unpack

from gateway.base.call import Call
from gateway.base.latch import Stage
from gateway.base.origin import Origin
from gateway.base.refusal import Refusal
from gateway.doors.mcp.results import recorded, texts_in
from gateway.doors.mcp.servers import Server
from gateway.doors.mcp.transport import Responder
from gateway.doors.services import Services
from gateway.log.records import McpTextRecord, TextDetails
from gateway.pipeline import Held
from gateway.policy import Verdict
from gateway.state.tables import new_id
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import Reply, Session
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_FRAME = ("jsonrpc", "id", "method")


@dataclass(frozen=True, slots=True)
class RequestContext:
    services: Services
    server: Server
    session: Session
    conversation: str  # the session's name in the log
    responder: Responder
    token: str = field(repr=False)  # What stays open ends with it.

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
            if refusal := self.why_closed():
                raise refusal

        return self.services.pipeline.while_permitted(self.session.agent, self.token, check, listens=listens)

    async def record(
        self, origin: Origin, message: Json, method: str | None = None, **facts: Unpack[TextDetails]
    ) -> str:
        """Returns the record's id. A message with nothing in it, such as a ping, needs no record."""
        text_id = new_id("text")
        if said := {key: value for key, value in message.items() if value and key not in _FRAME}:
            kept = recorded(wire.encode(said).decode())
            entry = McpTextRecord(
                kind="text",
                id=text_id,
                agent=self.session.agent,
                session=self.conversation,
                origin=origin,
                role="mcp",
                upstream=self.server.name,
                method=method or message.get("method", "response"),
                text=kept["text"],
            )
            if "truncated" in kept:
                entry["truncated"] = True
            marked: McpTextRecord = {**entry, **facts}
            await self.services.pipeline.record(marked)
        return text_id

    async def record_sent(self, message: Message, **facts: Unpack[TextDetails]) -> None:
        await self.record(Origin.AGENT, {**message.value, "headers": message.extra_headers}, **facts)

    async def record_refused(self, message: Message, refusal: Refusal) -> None:
        """An isolated agent hears that it is stopped, whatever else refuses it."""
        self.services.pipeline.refuse_if_stopped(self.session.agent, Stage.ISOLATE)
        await self.record_sent(message, refused=refusal.code)

    async def screen(self, method: str, said: Any) -> Held | None:
        """Hold what the server has said, if it is suspect. The caller then withholds it."""
        return await self.services.holding.result(self.call("", method), None, await texts_in(said))

    async def ready(self, request: Message) -> None:
        await self.server.ready(self.session, request, self.to_client)

    async def request(self, request: Message) -> Reply:
        """Send a request to the server, and give it up if the client leaves."""
        gone = self.responder.gone
        return await self.server.request(self.session, request, self.to_client, gone, given_up=gone)

    async def decline(self, request_id: object, why: str, code: int = wire.GATEWAY_ERROR) -> None:
        """Answer a server's request in our own words, so that it does not wait for the client's."""
        await self.server.link.send(self.session, Message.of(wire.error(request_id, code, why)))

    async def to_client(self, message: Json) -> None:
        """Pass on a server's request or notification. A request that is not passed on gets an error."""
        can_stream = self.responder.can_stream
        if not (can_stream and await self._pass_if_permitted(message)) and "id" in message:
            why = "The client was not asked." if can_stream else "No client is there to answer."
            try:
                await self.decline(message["id"], why, wire.METHOD_NOT_FOUND)
            except Refusal:
                raise Refusal.outcome_unknown("the server's question could not be answered") from None

    async def _pass_if_permitted(self, message: Json) -> bool:
        params, method = wire.part(message, "params"), message["method"]
        try:
            task = await self.server.tasks.made_by(self.session, wire.task_of(params))
        except Refusal:
            return False
        about = self.resource(params.get("uri")) if method == "notifications/resources/updated" else task
        if about and self.server.verdict(about) is Verdict.DENY:
            return False
        held = await self.screen(method, wire.without(message, *_FRAME))
        try:
            await self.record(Origin.TOOL, message, **(held.facts if held else {}))
        except Refusal:
            raise Refusal.outcome_unknown("its reply could not be recorded") from None
        if held:
            return False
        if wire.is_id(message.get("id")):
            self.server.questions.asked(self.session, message, task)
        await self.responder.event(message)
        return True
