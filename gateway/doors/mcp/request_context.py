"""The line between one request's client and its server, for all that passes beside a judged call.

Such a message can still carry the agent's words out or a server's words to the model. So it is recorded
before it is passed on, and a server's is screened first.
"""

from dataclasses import dataclass, field
from typing import Any

from gateway.base.call import Call
from gateway.base.origin import Origin
from gateway.base.refusal import Refusal
from gateway.doors.mcp.results import recorded, texts_in
from gateway.doors.mcp.servers import Server
from gateway.doors.mcp.transport import Answer
from gateway.pipeline import Pipeline
from gateway.pipeline.safeguards import Held
from gateway.policy import Verdict
from gateway.state.tables import new_id
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import Session
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_FRAME = frozenset({"jsonrpc", "id", "method"})


@dataclass(frozen=True, slots=True)
class Line:
    pipeline: Pipeline
    server: Server
    session: Session
    conversation: str  # the session's name in the log
    answer: Answer
    token: str | None = field(default=None, repr=False)  # what stays open ends with it

    def call(self, suffix: str, method: str, args: Any = None) -> Call:
        """A call whose tool is this server's name and `suffix`."""
        return Call(
            self.server.name + suffix, "mcp", self.session.agent, self.conversation, method, args=args
        )

    def resource(self, uri: object) -> Call:
        return self.call(":resource", "resources/read", {"uri": uri})

    def closed(self) -> Refusal | None:
        return self.server.access.closed(self.session.agent, self.conversation)

    def is_barred(self, call: Call) -> bool:
        return self.server.access.verdict(call) is Verdict.DENY

    async def record(self, origin: Origin, message: Json, method: str | None = None, **facts: str) -> str:
        """Returns the record's id. A message with nothing in it, such as a ping, needs none."""
        text_id = new_id("text")
        if said := {key: value for key, value in message.items() if value and key not in _FRAME}:
            whose = {"agent": self.session.agent, "session": self.conversation, "origin": origin}
            about = {"upstream": self.server.name, "method": method or message.get("method", "response")}
            text = recorded(wire.encode(said).decode())
            entry = {"kind": "text", "id": text_id, **whose, "role": "mcp", **about, **facts, **text}
            await self.pipeline.record(entry)
        return text_id

    async def record_sent(self, message: Message, **facts: str) -> None:
        await self.record(Origin.AGENT, {**message.value, "headers": message.extra_headers}, **facts)

    async def screen(self, method: str, said: Any) -> Held | None:
        """Hold what the server has said, if it is suspect. The caller then withholds it."""
        return await self.pipeline.holding.result(self.call("", method), None, await texts_in(said))

    async def pass_on(self, message: Json) -> None:
        """A server's request or notification. A request that is not passed on is answered with an error."""
        if not (self.answer.can_stream and await self._passed_on(message)) and "id" in message:
            why = "The client was not asked." if self.answer.can_stream else "No client is there to answer."
            try:
                await self.decline(message["id"], why, wire.METHOD_NOT_FOUND)
            except Refusal:
                raise Refusal.outcome_unknown("the server's question could not be answered") from None

    async def decline(self, request_id: object, why: str, code: int = wire.GATEWAY_ERROR) -> None:
        """Answer a server's request in our own words, so that it does not wait for the client's."""
        await self.server.link.tell(self.session, Message.of(wire.error(request_id, code, why)))

    async def _passed_on(self, message: Json) -> bool:
        params, method = wire.part(message, "params"), message["method"]
        try:
            task = await self.server.tasks.made_by(self.session, wire.task_of(params))
        except Refusal:
            return False
        about = self.resource(params.get("uri")) if method == "notifications/resources/updated" else task
        if about and self.is_barred(about):
            return False
        held = await self.screen(method, {key: value for key, value in message.items() if key not in _FRAME})
        try:
            await self.record(Origin.TOOL, message, **(held.facts if held else {}))
        except Refusal:
            raise Refusal.outcome_unknown("its reply could not be recorded") from None
        if held:
            return False
        if wire.is_id(message.get("id")):
            self.server.questions.asked(self.session, message, task)
        await self.answer.event(message)
        return True
