"""The line between one request's client and its server, for all that passes without a verdict.

Such a message can still carry the agent's words out or a server's words to the model, so it is recorded
before it is passed on.
"""

from dataclasses import dataclass, field

from gateway.doors.mcp.answer import Answer
from gateway.doors.mcp.results import recorded
from gateway.doors.mcp.server import Server
from gateway.mcp import wire
from gateway.mcp.link import Session
from gateway.mcp.message import Message
from gateway.mcp.wire import Json
from gateway.pipeline import Pipeline
from gateway.provenance.origin import Origin
from gateway.refusal import Refusal
from gateway.state.tables import new_id

_FRAME = frozenset({"jsonrpc", "id", "method"})


@dataclass(frozen=True, slots=True)
class Line:
    pipeline: Pipeline
    server: Server
    session: Session
    conversation: str  # the session's name in the log
    answer: Answer
    token: str | None = field(default=None, repr=False)  # what stays open ends with it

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

    async def pass_on(self, message: Json) -> None:
        """A server's request or notification."""
        if self.answer.can_stream:
            try:
                await self.record(Origin.TOOL, message)
            except Refusal:
                raise Refusal.outcome_unknown("its reply could not be recorded") from None
            await self.answer.event(message)
        elif "id" in message:
            nobody = wire.error(message["id"], wire.METHOD_NOT_FOUND, "No client is there to answer.")
            try:
                await self.server.link.tell(self.session, Message.of(nobody))
            except Refusal:
                raise Refusal.outcome_unknown("the server's question could not be answered") from None
