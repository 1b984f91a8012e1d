"""What a client gets from a server that is closed to its agent.

Most clients never try again to connect to a server that has refused them, and a pin is lifted in the morning.
So the gateway answers in the server's place, as one that offers nothing. The server itself is given the
handshake at the session's first request after it has opened.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from gateway.base.call import Call
from gateway.base.latch import Stage
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal
from gateway.base.web.disconnect import upon
from gateway.doors.mcp.lists import Lists, screen_reply
from gateway.doors.mcp.request_context import Line
from gateway.doors.mcp.results import Results, body_of, label_of, texts_in
from gateway.doors.mcp.tools import Tools, circumstances
from gateway.policy import Verdict
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import UNOPENED, Reply
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_ONE_ALERT_FOR = 24 * 3600  # seconds


def stand_in(line: Line, request: Message, refusal: Refusal) -> Reply:
    """Raises `refusal` for a request that has no empty answer."""
    _alert_if_unmentioned(line, refusal)
    if (result := _empty_result(line, request)) is None:
        raise refusal
    if request.method != "ping":
        line.session.has_missed_lists = True
        result["_meta"] = label_of(refusal)
    if request.stateless:
        result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    elif request.method == "initialize":
        line.session.upstream_id = UNOPENED
    return Reply(wire.result(request.id, result), 0)


def _empty_result(line: Line, request: Message) -> Json | None:
    if request.method in wire.LISTS:
        return {wire.LISTS[request.method]: []}
    if request.stateless:
        return None
    if request.method == "initialize":
        asked = request.params.get("protocolVersion")
        return {
            "protocolVersion": asked if asked in wire.HANDSHAKE_VERSIONS else wire.HANDSHAKE_VERSIONS[0],
            "capabilities": {kind: {"listChanged": True} for kind in wire.OFFERS},
            "serverInfo": {"name": line.server.name, "version": "unknown"},
        }
    return {} if request.method == "ping" else None


def _alert_if_unmentioned(line: Line, refusal: Refusal) -> None:
    """A deny rule or a pin is deliberate, but a server that no entry names may be an oversight."""
    if refusal.code is Code.DENIED and refusal.facts["rules"] == line.pipeline.policy().unmatched.rules:
        agent, name = line.session.agent, line.server.name
        text = (
            f"The policy lets {agent} use nothing of the MCP server `{name}`, "
            "so nothing passes between them.\n"
            f"`anchorgate policy suggest {name}` drafts actions for its tools."
        )
        line.pipeline.alerts.report("mcp_server", text, agent, about=name, merge_for=_ONE_ALERT_FOR)


# MERGED
# The messages with no verdict of their own: those about a whole server, and those that follow a task up.
#
# Each passes only while its server is open to the agent, or its task's call still stands. It is cut as soon
# as
# that ends, or the agent is isolated, or its token ends.


REQUESTS = frozenset(
    {"initialize", "server/discover", "ping", "logging/setLevel", "subscriptions/listen", *wire.LISTS}
)
NOTIFICATIONS = frozenset(
    f"notifications/{name}"
    for name in ("initialized", "cancelled", "progress", "roots/list_changed", "tasks/status")
)
_LOOK_SECONDS = 0.25  # between two looks at what the operator may have changed


class Unjudged:
    def __init__(self, lists: Lists, tools: Tools, results: Results) -> None:
        self._lists = lists
        self._tools = tools
        self._results = results

    async def ask(self, line: Line, request: Message) -> Reply:
        if refusal := line.closed():
            await record_refused(line, request, refusal)
            return stand_in(line, request, refusal)
        method, listens = str(request.method), request.method == "subscriptions/listen"
        async with while_open(line, listens=listens):
            sent = await _with_permitted_subscriptions(line, request) if listens else request
            await line.record_sent(sent)
            await line.server.ready(line.session, sent, line.pass_on)
            gone, asked_in = line.answer.gone, circumstances(line, sent)
            wants_news = listens and wire.part(sent.params, "notifications").get("toolsListChanged") is True
            with (
                self._announcing(line, _meta={wire.SUBSCRIPTION_KEY: sent.id})
                if wants_news
                else nullcontext()
            ):
                reply = await line.server.ask(line.session, sent, line.pass_on, gone, given_up=gone)
            result = wire.part(reply.response, "result")
            if isinstance(items := result.get(key := wire.LISTS.get(method, "")), list):
                self._lists.end_if_circular(line.session, request, result)
                result[key] = await self._permitted(line, method, items, reply.size, asked_in)
                if len(result[key]) < len(items) and "ttlMs" in result:
                    result["ttlMs"] = 0  # the operator may change this at any moment
            held = await screen_reply(line, method, reply.response)
            await line.record(Origin.TOOL, reply.response, method, **(held.facts if held else {}))
        if held:
            return replace(reply, response=wire.error(request.id, wire.GATEWAY_ERROR, held.stub))
        return reply

    async def follow_up(self, line: Line, request: Message, made_by: Call) -> Reply:
        """A request about a task, which adds nothing that the verdict on `made_by` did not cover."""
        agent, pipeline, gone = line.session.agent, line.pipeline, line.answer.gone
        async with pipeline.authorizer.while_permitted(agent, line.token, _Standing(line, made_by).check):
            await line.record_sent(request)
            await line.server.ready(line.session, request, line.pass_on)
            with line.server.questions.during(line.session, made_by):
                reply = await line.server.ask(line.session, request, line.pass_on, gone, given_up=gone)
            held = await pipeline.holding.result(made_by, None, await texts_in(body_of(reply.response)))
            facts = held.facts if held else {}
            text_id = await line.record(Origin.TOOL, reply.response, request.method, **facts)
        return replace(
            reply, response=await self._results.deliver(request, agent, text_id, reply.response, held)
        )

    async def tell(self, line: Line, message: Message) -> None:
        """A notification has no reply in which a refusal could go, so one to a closed server is dropped."""
        if refusal := line.closed():
            return await record_refused(line, message, refusal)
        async with while_open(line):
            await line.record_sent(message)
            async with line.server.in_time():
                return await line.server.link.tell(line.session, message)

    async def listen(self, line: Line) -> None:
        async def hear(message: Json | None) -> None:
            await (line.answer.open() if message is None else line.pass_on(message))

        async with _until_the_client_leaves(line):
            if line.session.has_missed_lists:
                await _announce_opening(line)
            async with while_open(line, listens=True):
                with self._announcing(line):
                    await line.server.link.listen(line.session, hear)

    async def end(self, line: Line) -> None:
        """This carries no text, so even a closed server is told."""
        await line.server.sessions.forget(line.session)
        with suppress(Refusal):  # for the client it is over either way
            async with line.pipeline.flights.flight(line.session.agent, Stage.ISOLATE), line.server.in_time():
                await line.server.link.end(line.session)

    async def _permitted(
        self, line: Line, method: str, items: list[Any], size: int, asked_in: object
    ) -> list[Any]:
        if method == "tools/list":
            return await self._tools.served(line, items, size, asked_in)
        if method == "tasks/list":
            return [task for task in items if await _stands(line, wire.part(task).get("taskId"))]
        return items

    @contextmanager
    def _announcing(self, line: Line, **params: Any) -> Iterator[None]:
        """Tell the listening client to list again whenever the operator accepts a tool that it has missed."""

        async def watch() -> None:
            told = self._tools.accepted_since_withheld(line.session)
            while True:
                await asyncio.sleep(_LOOK_SECONDS)
                before, told = told, self._tools.accepted_since_withheld(line.session)
                if told != before:
                    await line.answer.event(wire.notification("tools/list_changed", **params))

        watching = asyncio.create_task(watch())
        try:
            yield
        finally:
            watching.cancel()


class _Standing:
    """Whether a call would be refused now. It is judged anew only when the policy has changed."""

    def __init__(self, line: Line, call: Call) -> None:
        self._pipeline, self._call = line.pipeline, call
        self._policy = line.pipeline.policy()
        self._decision = line.pipeline.authorizer.refuse_unless_permitted(call)

    def check(self) -> None:
        if (policy := self._pipeline.policy()) is not self._policy:
            self._policy, self._decision = (
                policy,
                self._pipeline.authorizer.refuse_unless_permitted(self._call),
            )
        self._pipeline.authorizer.pinning.refuse_if_pinned(self._call, self._decision, policy)


def while_open(line: Line, *, listens: bool = False) -> AbstractAsyncContextManager[None]:
    agent = line.session.agent
    check = partial(line.server.access.refuse_if_closed, agent, line.conversation)
    return line.pipeline.authorizer.while_permitted(agent, line.token, check, listens=listens)


async def record_refused(line: Line, message: Message, refusal: Refusal) -> None:
    """An isolated agent hears that it is stopped, whatever else refuses it."""
    line.pipeline.flights.refuse_if_stopped(line.session.agent, Stage.ISOLATE)
    await line.record_sent(message, refused=refusal.code)


@asynccontextmanager
async def _until_the_client_leaves(line: Line) -> AsyncIterator[None]:
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as scope:
            with upon([line.answer.gone], lambda: scope.reschedule(0)):
                yield


async def _announce_opening(line: Line) -> None:
    """Wait, with no connection to the server, until it opens. Then tell the client to list again."""
    async with line.pipeline.authorizer.while_permitted(
        line.session.agent, line.token, lambda: None, listens=True
    ):
        await line.answer.open()
        while line.closed():  # noqa: ASYNC110 (a pin's time ends with no signal)
            await asyncio.sleep(_LOOK_SECONDS)
        line.session.has_missed_lists = False
        for kind in wire.OFFERS:
            await line.answer.event(wire.notification(f"{kind}/list_changed"))


async def _with_permitted_subscriptions(line: Line, request: Message) -> Message:
    """A server acknowledges only the subscriptions that it gets, so the client learns which were left out."""
    asked, kept = wire.part(request.params, "notifications"), {}
    if uris := asked.get("resourceSubscriptions"):
        kept["resourceSubscriptions"] = [uri for uri in uris if await _is_allowed(line, uri)]
    if tasks := asked.get("taskIds"):
        kept["taskIds"] = [task_id for task_id in tasks if await _stands(line, task_id)]
    if all(asked[key] == value for key, value in kept.items()):
        return request
    await line.record_sent(request, refused="in_part")
    value = request.editable()
    value["params"]["notifications"] |= kept
    return Message.of(value, request.headers)


async def _is_allowed(line: Line, uri: str) -> bool:
    await asyncio.sleep(0)  # there may be very many
    return line.server.access.verdict(line.resource(uri)) is Verdict.ALLOW


async def _stands(line: Line, task_id: object) -> bool:
    await asyncio.sleep(0)
    made_by = await line.server.tasks.made_by(line.session, task_id)
    return made_by is not None and not line.is_barred(made_by)
