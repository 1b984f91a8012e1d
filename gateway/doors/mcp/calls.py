"""The requests that have a verdict of their own: tool calls, and those about a resource or a prompt."""

import time
from dataclasses import replace
from functools import partial

from gateway.call import Call
from gateway.doors.mcp import binding
from gateway.doors.mcp.continuations import CONTINUING, answered_in, asked_in, task_in
from gateway.doors.mcp.fetching import read_for
from gateway.doors.mcp.line import Line
from gateway.doors.mcp.results import Results, body_of, recorded, texts_in
from gateway.doors.mcp.tools import Tools
from gateway.mcp import wire
from gateway.mcp.link import Reply
from gateway.mcp.message import Message
from gateway.pipeline import Attempt, Outcome, Pipeline, Stored
from gateway.pipeline.grants import Round
from gateway.refusal import Refusal
from gateway.state.tables import new_id

LONGEST_WAIT = 50.0  # common clients give up after 60 seconds, whatever progress they are told of


class Calls:
    def __init__(self, pipeline: Pipeline, tools: Tools, results: Results) -> None:
        self._pipeline = pipeline
        self._tools = tools
        self._results = results

    def announcement(self, line: Line, request: Message, call: Call) -> Attempt:
        """The attempt as far as it can be judged and approved. It forwards nothing."""

        def stored() -> Stored:
            line.answer.held = True
            session = line.session
            where = {"upstream": line.server.name, "mcp_session": session.id, "handshake": session.handshake}
            return Stored(
                {**where, "session": line.conversation, "headers": request.headers}, request.content
            )

        return Attempt(
            call,
            line.answer,
            partial(binding.effect, line, request),
            shown={"headers": request.extra_headers} if request.extra_headers else {},
            stored=stored,
            read_for=partial(read_for, self._tools, line, request),
            objection=partial(self._objection, line, request),
            token=line.token,
            wait=LONGEST_WAIT,
            size=len(request.content),
        )

    async def run(self, line: Line, request: Message, call: Call, approval_id: str | None = None) -> Reply:
        """Returns the server's reply once it is recorded, or raises Refusal."""
        server, session, answer = line.server, line.session, line.answer
        replies: list[Reply] = []
        outcome: Outcome = {}
        # The closures never name the attempt: in a cycle, a large call would outlast its reply.
        call_id, text, is_stream = new_id("call"), "", False
        is_update = request.method == "tasks/update"

        async def pass_on(message: wire.Json) -> None:
            nonlocal is_stream
            is_stream = True
            await line.pass_on(message)

        def drop_unbound() -> None:
            nonlocal request
            request = binding.without_unbound(request)

        def asks() -> Round | None:
            response = replies[0].response
            if (task_id := request.params["taskId"] if is_update else task_in(response)) is not None:
                return Round(binding.updates_of(line, request, task_id), None, None)
            return asked_in(response, partial(binding.whole_call, line, request))

        async def prepare() -> None:
            answer.held = False
            await server.ready(session, request, line.pass_on)
            if request.method == "tools/call" and self._tools.is_stale(line, request):
                await self._tools.refresh(line, request)

        async def forward() -> None:
            nonlocal text
            # In the handshake revisions a client that hangs up has not cancelled, so we wait for the outcome.
            given_up = answer.gone if request.stateless else answer.cancelled
            # A stored call's own id may be in use again by now.
            sent = (
                Message.of(request.editable() | {"id": call_id}, request.headers) if approval_id else request
            )
            started = time.perf_counter()
            with server.questions.during(session, call):
                replies.append(await server.ask(session, sent, pass_on, answer.gone, given_up))
            text = await texts_in(body_of(replies[0].response))
            outcome.update(_outcome(replies[0], text, time.perf_counter() - started))

        continues = is_update or (request.stateless and any(request.params.get(key) for key in CONTINUING))
        attempt = replace(
            self.announcement(line, request, call),
            prepare=prepare,
            forward=forward,
            received=outcome.copy,
            whole_text=lambda: text,
            is_open=lambda: is_stream,
            shown=binding.shown(request)
            | ({} if call.method == request.method else {"sent_as": request.method}),
            approval_id=approval_id,
            continues=answered_in(request.params, binding.whole_call(line, request)) if continues else None,
            asks=asks,
            drop_unbound=drop_unbound,
            id=call_id,
        )
        await self._pipeline.run(attempt)
        response: wire.Json = replies[0].response | {"id": request.id}
        if request.method in wire.NAMED_BY and (task_id := task_in(response)) is not None:
            await server.tasks.note(session, call, len(request.content), task_id)
        response = await self._results.deliver(request, attempt.agent, attempt.id, response, attempt.held)
        return replace(replies[0], response=response)

    def _objection(self, line: Line, request: Message) -> Refusal | None:
        is_a_tool = request.method == "tools/call"
        return self._tools.objection(line.session, request.params["name"]) if is_a_tool else None


def _outcome(reply: Reply, text: str, seconds: float) -> Outcome:
    failed = "error" in reply.response or reply.response["result"].get("isError") is True
    facts = {"ms": round(seconds * 1000, 2), "bytes": reply.size, **recorded(text)}
    return facts | {"failed": True} if failed else facts
