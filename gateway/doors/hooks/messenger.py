"""The events that only a plugin reports: messages in and out, and waiting for the operator.

- What the agent says to the operator is speech, as a reply in a terminal is. Anything else is a call.
- A send tool's delivery is that tool's call, seen a second time. It passes once, while the call runs.
- Waiting lets nothing run, and leaves no record.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from cachetools import LRUCache

from gateway.base.call import Call, Conversation
from gateway.base.folding import single_spaced
from gateway.base.latch import Stage
from gateway.base.origin import Origin
from gateway.base.refusal import Refusal
from gateway.base.translation import Translator, translator_for
from gateway.base.web.problem import Problem
from gateway.diagnosis.screening.chats import Chats, Message
from gateway.doors.routes import Visit
from gateway.doors.services import Services
from gateway.harnesses.harness import Answer, Harness, text_of
from gateway.harnesses.plugin import MESSAGE_TOOL, Outgoing, PluginPayload
from gateway.log.records import Outcome
from gateway.pipeline import Attempt
from gateway.state.tables import ApprovalState

T = TypeVar("T")

_MOST_SENDING = 1000
_LOOKS_EVERY = 0.25  # seconds
_REMOTE = re.compile(r"(?!file:///)(?:[^/]*:|\s*//)")  # It has a scheme or a host.
_WITHHELD = "This message is with the operator for review."
_HELD_NOTICE = "This message looks suspect, so it is held. You can release it on the page."
_PAUSED_NOTICE = "The agent is stopped, so it did not get this message."


class Messenger:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._pipeline = services.pipeline
        self._chats = Chats(services.pipeline, services.holding, services.releases, services.texts)
        # By agent and `ref`, what each running call has yet to deliver.
        self._sending: LRUCache[tuple[str, str], list[Outgoing]] = LRUCache(_MOST_SENDING)

    @property
    def translator(self) -> Translator:
        return translator_for(self._services.settings.language)

    async def message_in(self, harness: Harness, agent: str, payload: PluginPayload) -> Answer:
        text, halted = text_of(payload.text), self._pipeline.is_stopped(agent, Stage.HALT)
        if payload.hold:
            is_due = not halted and await self._chats.handed_back(agent, payload.hold, text)
            return (
                {} if is_due else harness.refusal(payload.event, "This message is not to be delivered now.")
            )
        quoted, route = text_of(payload.quoted), payload.route or None
        said = Message(payload.channel, payload.sender, text, quoted, payload.forwarded, route)
        entry = await self._chats.message(agent, said, refused="stopped" if halted else None)
        if not (halted or "hold" in entry):
            return {}
        answer = harness.refusal(payload.event, _PAUSED_NOTICE if halted else _WITHHELD)
        # A stranger is never answered. Nor is an echo, since the notice would come back as one too.
        if self._chats.is_operator(said.channel, said.sender) and entry["origin"] != Origin.ECHO:
            notice = self.translator.report(_PAUSED_NOTICE if halted else _HELD_NOTICE)
            answer["notice"] = f"Anchorgate: {notice}"
        return answer

    async def released(self, visit: Visit, seconds: float) -> Answer:
        holds = await self._once(visit, seconds, lambda: self._chats.released(visit.agent)) or ()
        messages = [
            {"hold": it.id, "channel": it.channel, "sender": it.sender, "route": it.session, "text": it.text}
            for it in holds
        ]
        return {"messages": messages}

    async def turn_start(self, harness: Harness, within: Conversation, payload: PluginPayload) -> Answer:
        refused = "stopped" if self._pipeline.is_stopped(within.agent, Stage.HALT) else None
        prompt, trigger = text_of(payload.prompt), payload.started_by
        held = await self._chats.turn(within, trigger, prompt, ref=payload.turn, refused=refused)
        return harness.refusal(payload.event, held.stub) if held else {}

    def about_the_chat(self, payload: PluginPayload) -> Answer:
        return {"to_operator": True} if self._chats.is_operator(payload.channel, payload.to) else {}

    def tool_runs(self, agent: str, payload: PluginPayload) -> None:
        if sends := list(payload.sends):
            self._sending[agent, payload.ref] = sends

    async def message_out(
        self, visit: Visit, within: Conversation, payload: PluginPayload, seconds: float
    ) -> None:
        """Returns if the message may be delivered. Raises Refusal otherwise."""
        agent, text = within.agent, text_of(payload.text)
        if self._chats.is_operator(payload.channel, payload.to) and not _fetched(payload.media):
            return self._services.holding.sent.note(agent, text)
        if self._is_a_tools_own(agent, Outgoing(payload.channel, payload.to, text, payload.media)):
            return self._pipeline.refuse_if_stopped(agent, Stage.ISOLATE)
        args: dict[str, object] = {"channel": payload.channel, "to": payload.to, "text": text}
        args |= {"media": payload.media} if payload.media else {}
        call = Call(MESSAGE_TOOL, "hook", agent, within.session, args=args, cwd=payload.cwd)
        attempt = Attempt(call, visit.exchange, lambda: args)
        attempt.wait, attempt.token, attempt.size = seconds, visit.token, len(text)
        await self._pipeline.run(attempt)
        with suppress(Refusal):  # No later event tells how the delivery ended.
            await self._pipeline.finish(agent, Outcome(), call_id=attempt.id)

    async def wait(self, harness: Harness, visit: Visit, approval: str, seconds: float) -> Answer:
        async def ending() -> ApprovalState | None:
            try:
                state = (await self._services.approvals.status(visit.agent, approval)).state
            except Problem:  # The agent has no such approval.
                return ApprovalState.VOID
            return None if state == ApprovalState.PENDING else state

        if (state := await self._once(visit, seconds, ending)) is None:
            return harness.with_pending({}, approval)
        return {"approved": True} if state == ApprovalState.APPROVED else {}

    def _is_a_tools_own(self, agent: str, message: Outgoing) -> bool:
        for (whose, ref), sends in list(self._sending.items()):
            if not (sends and self._pipeline.open_call(whose, ref=ref)):
                del self._sending[whose, ref]
            elif whose == agent and (same := next((it for it in sends if _is_same(it, message)), None)):
                sends.remove(same)
                return True
        return False

    async def _once(self, visit: Visit, seconds: float, look: Callable[[], Awaitable[T]]) -> T | None:
        """What `look` finds within that time, unless the caller leaves. Raises Refusal at a kill."""
        deadline, gone = asyncio.get_running_loop().time() + seconds, visit.exchange.gone
        async with self._pipeline.while_permitted(visit.agent, visit.token, listens=True):
            while not gone.done():
                if found := await look():
                    return found
                if (left := deadline - asyncio.get_running_loop().time()) <= 0:
                    break
                await asyncio.wait([gone], timeout=min(left, _LOOKS_EVERY))
        return None


def _is_same(announced: Outgoing, message: Outgoing) -> bool:
    is_for = announced.channel in (None, message.channel) and announced.to == message.to
    # The harness may copy a file before it sends it, so files are only counted.
    adds = len(message.media) > len(announced.media) or _fetched(message.media) - _fetched(announced.media)
    return is_for and not adds and single_spaced(announced.text) == single_spaced(message.text)


def _fetched(media: Iterable[str]) -> set[str]:
    """The attachments that are no local file. Fetching a URL can carry anything to its host."""
    return {each for each in media if _REMOTE.match(each)}
