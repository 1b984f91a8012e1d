"""The messages that pass without a verdict. Each leaves the machine, so isolation refuses and cuts it."""

import asyncio
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace

from gateway.doors.mcp.calls import call_of
from gateway.doors.mcp.line import Line
from gateway.doors.mcp.lists import Lists
from gateway.doors.mcp.results import Results, text_of
from gateway.doors.mcp.tools import Tools, circumstances
from gateway.kill.latch import Stage
from gateway.mcp import wire
from gateway.mcp.link import Reply
from gateway.mcp.message import Message
from gateway.mcp.wire import Json
from gateway.pipeline.holding import Held
from gateway.provenance.origin import Origin
from gateway.refusal import Refusal
from gateway.web.leaving import upon

REQUESTS = frozenset(
    "initialize server/discover ping logging/setLevel completion/complete "  # noqa: SIM905
    "tools/list prompts/list resources/list resources/templates/list "
    "resources/subscribe resources/unsubscribe subscriptions/listen "
    # A task is made by a call that was judged. These only follow it up.
    "tasks/get tasks/result tasks/update tasks/cancel tasks/list".split()
)
NOTIFICATIONS = frozenset(
    f"notifications/{name}"
    for name in ("initialized", "cancelled", "progress", "roots/list_changed", "tasks/status")
)
_TASK_RESULTS = ("tasks/get", "tasks/result")


class Unjudged:
    def __init__(self, lists: Lists, tools: Tools, results: Results) -> None:
        self._lists = lists
        self._tools = tools
        self._results = results

    async def ask(self, line: Line, request: Message) -> Reply:
        async with _flight(line):
            await _record_sent(line, request)
            await line.server.ready(line.session, request, line.pass_on)
            gone, asked_in = line.answer.gone, circumstances(line, request)
            reply = await line.server.ask(line.session, request, line.pass_on, gone, given_up=gone)
            result = wire.part(reply.response, "result")
            if request.method == "tools/list" and isinstance(result.get("tools"), list):
                result["tools"] = await self._tools.served(line, result["tools"], reply.size, asked_in)
            held = await _screened(line, request, reply) if request.method in _TASK_RESULTS else None
            facts = held.facts if held else {}
            text_id = await line.record(Origin.TOOL, reply.response, request.method, **facts)
        if str(request.method).endswith("/list"):
            self._lists.end_if_circular(line.session, request, result)
        elif request.method in _TASK_RESULTS:
            response = await self._results.deliver(request, line.session.agent, text_id, reply.response, held)
            return replace(reply, response=response)
        return reply

    async def tell(self, line: Line, message: Message) -> None:
        async with _flight(line):
            await _record_sent(line, message)
            async with line.server.in_time():
                await line.server.link.tell(line.session, message)

    async def listen(self, line: Line) -> None:
        async def hear(message: Json | None) -> None:
            await (line.answer.open() if message is None else line.pass_on(message))

        with suppress(TimeoutError):
            async with _flight(line, listens=True), asyncio.timeout(None) as scope:
                with upon([line.answer.gone], lambda: scope.reschedule(0)):
                    await line.server.link.listen(line.session, hear)

    async def end(self, line: Line) -> None:
        await line.server.sessions.forget(line.session)
        with suppress(Refusal):  # for the client it is over either way
            async with _flight(line), line.server.in_time():
                await line.server.link.end(line.session)


def _flight(line: Line, *, listens: bool = False) -> AbstractAsyncContextManager[None]:
    return line.pipeline.flights.flight(line.session.agent, Stage.ISOLATE, listens=listens)


async def _screened(line: Line, request: Message, reply: Reply) -> Held | None:
    return await line.pipeline.holding.result(call_of(line, request), None, text_of(reply.response))


async def _record_sent(line: Line, message: Message) -> None:
    await line.record(Origin.AGENT, {**message.value, "headers": message.extra_headers})
