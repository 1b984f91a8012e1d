"""From a client's request to the call that the policy judges.

- Only a tool's name follows a dot, so no rule for a tool can match anything else of a server's.
- A request about a resource or a prompt is judged as reading that resource or getting that prompt.
- A request about a task is judged as the call that made the task.
"""

import json
import re
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from gateway.base.call import Call
from gateway.base.refusal import Refusal
from gateway.base.tool_names import OWN_SERVER
from gateway.doors.mcp import binding
from gateway.doors.mcp.binding import without_unbound
from gateway.doors.mcp.continuations import CONTINUING, answered_in, answers_in, asked_in, new_values, task_in
from gateway.doors.mcp.request_context import Line
from gateway.doors.mcp.results import Results, body_of, recorded, texts_in
from gateway.doors.mcp.servers import Server
from gateway.doors.mcp.sessions import Sessions
from gateway.doors.mcp.tools import Tools
from gateway.doors.mcp.transport import Answer
from gateway.doors.routes import Visit
from gateway.pipeline import Attempt, Outcome, Pipeline, StoredRequest
from gateway.pipeline.content.fetched import Fetched, NotFetched, Read
from gateway.pipeline.grants import Round
from gateway.policy.content import Fetch
from gateway.state.tables import new_id
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import Reply, Session, own_request
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

JUDGED = frozenset({*wire.NAMED_BY, *wire.ABOUT_A_TASK, *wire.ABOUT_A_RESOURCE, "completion/complete"})

_VARIABLE = re.compile(r"\{[+]?(\w{1,100})\*?\}")  # in a URI template
_MOST_VARIABLES = 8


async def call_of(line: Line, request: Message) -> Call:
    """The request's method is one of `JUDGED`."""
    call = await _subject(line, request)
    arguments = call.args if call.method == "tools/call" else wire.part(call.args, "arguments")
    answers = new_values(answers_in(request.params), wire.part(arguments))
    return replace(call, answers=answers) if answers else call


async def _subject(line: Line, request: Message) -> Call:
    params = request.params
    match request.method:
        case "tools/call":
            return line.call(f".{params['name']}", "tools/call", params.get("arguments") or {})
        case "prompts/get":
            return _prompt(line, params["name"], params.get("arguments") or {})
        case "resources/read" | "resources/subscribe" | "resources/unsubscribe":
            return line.resource(params["uri"])
        case "completion/complete":
            return _completed(line, params)
        case _:
            made_by = await line.server.tasks.made_by(line.session, params["taskId"])
            return made_by or line.call(":task", str(request.method), params)


def _prompt(line: Line, name: str, arguments: Any) -> Call:
    return line.call(":prompt", "prompts/get", {"name": name, "arguments": arguments})


def _completed(line: Line, params: Json) -> Call:
    """The prompt or the resource as it stands with what has been typed so far."""
    ref, argument = params["ref"], params["argument"]
    typed = wire.part(params, "context", "arguments") | {argument["name"]: argument.get("value")}
    if ref["type"] == "ref/prompt":
        return _prompt(line, ref["name"], typed)

    def value(variable: re.Match[str]) -> str:
        return text if isinstance(text := typed.get(variable[1]), str) and text else variable[0]

    return line.resource(_VARIABLE.sub(value, ref["uri"], count=_MOST_VARIABLES))


# MERGED
# The read that an action's `content` names, as a call to a tool of the same server in the same session.


def read_for(tools: Tools, line: Line, request: Message, fetch: Fetch) -> Read:
    """`request` is the guarded call, whose `_meta` and headers may say whose content is meant."""
    server, session, tool = line.server, line.session, fetch.entry.tool
    if tool is None:
        raise NotFetched("the policy names an HTTP read for it, and this is an MCP server")

    async def decline(message: Json) -> None:
        """The client knows nothing of this request, so it hears nothing of it either."""
        if "id" in message:
            nobody = wire.error(message["id"], wire.METHOD_NOT_FOUND, "No client is there to answer.")
            await server.link.tell(session, Message.of(nobody))

    async def send() -> Fetched:
        message, gone = _message(without_unbound(request), tool, fetch.args), line.answer.gone
        await server.ready(session, message, decline)
        await tools.refresh(line, message)
        if refusal := tools.objection(session, tool):
            raise refusal
        async with server.in_time():
            reply = await server.ask(session, message, decline, gone, gone)
        return Fetched(_content(wire.part(reply.response, "result")))

    call = Call(
        f"{server.name}.{tool}", "mcp", session.agent, line.conversation, "tools/call", args=fetch.args
    )
    return Read(call, f"{call.tool} {json.dumps(fetch.args, ensure_ascii=False)}", send)


def _message(request: Message, tool: str, args: Json) -> Message:
    meta = {key: value for key, value in wire.part(request.params, "_meta").items() if key != "progressToken"}
    headers = {name: text for name, text in request.headers.items() if not name.startswith("mcp-param-")}
    if request.stateless:
        headers |= {"mcp-method": "tools/call", "mcp-name": wire.to_header(tool)}
    params = {"name": tool, "arguments": args, **({"_meta": meta} if meta else {})}
    return Message.of(own_request("tools/call", params).value, headers)


def _content(result: Json) -> bytes:
    """The result in its plainest form. Its text only repeats its structured content, if it has that."""
    blocks = result.get("content")
    if result.get("isError") or not isinstance(blocks, list):
        raise NotFetched("the server answered its read with an error or a question")
    match result.get("structuredContent"):
        case {"result": str(text), **others} if not others:  # how the SDKs wrap a tool's plain text
            return text.encode(errors="backslashreplace")
        case dict(structured) if structured:
            return wire.encode(structured)
    texts = [block.get("text") if isinstance(block, dict) else None for block in blocks]
    if all(isinstance(text, str) for text in texts):
        return "\n".join(map(str, texts)).encode(errors="backslashreplace")
    return wire.encode({"content": blocks})


# MERGED
# The requests that have a verdict of their own: tool calls, and those about a resource or a prompt.


LONGEST_WAIT = 50.0  # common clients give up after 60 seconds, whatever progress they are told of


class Calls:
    def __init__(self, pipeline: Pipeline, tools: Tools, results: Results) -> None:
        self._pipeline = pipeline
        self._tools = tools
        self._results = results

    def announcement(self, line: Line, request: Message, call: Call) -> Attempt:
        """The attempt as far as it can be judged and approved. It forwards nothing."""

        def stored() -> StoredRequest:
            line.answer.held = True
            session = line.session
            where = {"upstream": line.server.name, "mcp_session": session.id, "handshake": session.handshake}
            return StoredRequest(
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


# MERGED
# The tools that this door serves, as the hook door needs them.
#
# A harness asks its hook before it sends a tool call here. The hook's attempt is built from the request that
# would arrive, so both have one digest: one card, one rejection and one stored call answer for either.


@dataclass(frozen=True)
class ServedTools:
    pipeline: Pipeline
    calls: Calls
    sessions: Sessions
    servers: Mapping[str, Server]
    listed_by: Callable[[str], Collection[str]]  # the names of the tools that an upstream has listed
    own: Collection[str]

    def names(self) -> dict[str, Collection[str]]:
        return {OWN_SERVER: self.own} | {name: self.listed_by(name) for name in self.servers}

    def announcement(self, visit: Visit, call: Call, upstream: str, params: Json) -> Attempt:
        """`params` are those of the coming `tools/call`."""
        if upstream == OWN_SERVER:
            return Attempt(call, visit.exchange, lambda: call.args)
        # A client that has no session speaks the stateless revision.
        session = self.sessions.latest(visit.agent, upstream)
        session = session or self.sessions.shared(visit.agent, upstream, stateless=True)
        answer = Answer(visit.exchange)
        line = Line(self.pipeline, self.servers[upstream], session, str(call.session), answer, visit.token)
        return self.calls.announcement(line, _request(session, params), call)


def _request(session: Session, params: Json) -> Message:
    """An approval is bound to the headers that are passed on, and a harness sends the same each time."""
    if session.handshake:
        headers = {**session.passed_headers, "mcp-protocol-version": session.handshake["protocolVersion"]}
        return Message.of(wire.request(0, "tools/call", params), headers)
    meta = {wire.VERSION_KEY: wire.STATELESS_VERSION, "io.modelcontextprotocol/clientCapabilities": {}}
    headers = {
        **session.passed_headers,
        "mcp-protocol-version": wire.STATELESS_VERSION,
        "mcp-method": "tools/call",
        "mcp-name": wire.to_header(params["name"]),
    }
    return Message.of(wire.request(0, "tools/call", {**params, "_meta": meta}), headers)
