"""The requests that get a verdict of their own, from the `Call` that is judged to the server's response.

- Only a tool's name follows a dot, so no rule for a tool can match anything else of a server's.
- A request about a resource or a prompt is judged as reading that resource or getting that prompt.
- A request about a task is judged as the call that made the task.
"""

import json
import re
import time
from dataclasses import replace
from functools import partial
from typing import Any

from gateway.base.call import Call
from gateway.base.refusal import Refusal
from gateway.doors.mcp import binding
from gateway.doors.mcp.continuations import CONTINUING, answered_in, answers_in, asked_in, new_values, task_in
from gateway.doors.mcp.request_context import RequestContext
from gateway.doors.mcp.results import body_of, deliver, recorded, texts_in
from gateway.doors.mcp.tools import Tools
from gateway.log.records import Outcome
from gateway.pipeline import Attempt, Round, StoredRequest
from gateway.pipeline.content.fetched import Fetched, NotFetched, Read
from gateway.policy.content import Fetch
from gateway.state.tables import new_id
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import Reply, Session, own_request
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

METHODS = frozenset({*wire.NAMED_BY, *wire.ABOUT_A_TASK, *wire.ABOUT_A_RESOURCE, "completion/complete"})
LONGEST_WAIT = 50.0  # Common clients give up after 60 seconds, whatever progress they are told of.

_VARIABLE = re.compile(r"\{[+]?(\w{1,100})\*?\}")  # in a URI template
_MOST_VARIABLES = 8


async def call_of(ctx: RequestContext, request: Message) -> Call:
    """The call that the policy judges, for a request whose method is one of `METHODS`."""
    params = request.params
    match request.method:
        case "tools/call":
            call = ctx.call(f".{params['name']}", "tools/call", params.get("arguments") or {})
        case "prompts/get":
            call = _prompt(ctx, params["name"], params.get("arguments") or {})
        case "resources/read" | "resources/subscribe" | "resources/unsubscribe":
            call = ctx.resource(params["uri"])
        case "completion/complete":
            call = _being_completed(ctx, params)
        case _:
            made_by = await ctx.server.tasks.made_by(ctx.session, params["taskId"])
            call = made_by or ctx.call(":task", str(request.method), params)
    arguments = call.args if call.method == "tools/call" else wire.part(call.args, "arguments")
    answers = new_values(answers_in(params), wire.part(arguments))
    return replace(call, answers=answers) if answers else call


def _prompt(ctx: RequestContext, name: str, arguments: Any) -> Call:
    return ctx.call(":prompt", "prompts/get", {"name": name, "arguments": arguments})


def _being_completed(ctx: RequestContext, params: Json) -> Call:
    """The prompt or the resource as it stands with what has been typed so far."""
    ref, argument = params["ref"], params["argument"]
    typed = wire.part(params, "context", "arguments") | {argument["name"]: argument.get("value")}
    if ref["type"] == "ref/prompt":
        return _prompt(ctx, ref["name"], typed)

    def value(variable: re.Match[str]) -> str:
        return text if isinstance(text := typed.get(variable[1]), str) and text else variable[0]

    return ctx.resource(_VARIABLE.sub(value, ref["uri"], count=_MOST_VARIABLES))


def expected_request(session: Session, params: Json) -> Message:
    """The `tools/call` that this session's client would send. A harness sends the same headers each time."""
    if session.handshake:
        headers = {"mcp-protocol-version": session.handshake["protocolVersion"]}
    else:
        params = {**params, "_meta": wire.stateless_meta()}
        headers = {**wire.stateless_headers("tools/call"), "mcp-name": wire.to_header(params["name"])}
    return Message.of(wire.request(0, "tools/call", params), session.passed_headers | headers)


def attempt_for(ctx: RequestContext, tools: Tools, request: Message, call: Call) -> Attempt:
    """An attempt that can be judged and approved, but forwards nothing."""

    def stored() -> StoredRequest:
        ctx.responder.awaits_approval = True
        session = ctx.session
        where = {"upstream": ctx.server.name, "mcp_session": session.id, "handshake": session.handshake}
        return StoredRequest(
            {**where, "session": ctx.conversation, "headers": request.headers}, request.content
        )

    def objection() -> Refusal | None:
        return (
            tools.objection(ctx.session, request.params["name"]) if request.method == "tools/call" else None
        )

    return Attempt(
        call,
        ctx.responder,
        partial(binding.effect, ctx, request),
        shown={"headers": request.extra_headers} if request.extra_headers else {},
        stored=stored,
        read_for=partial(_read_for, ctx, tools, request),
        objection=objection,
        token=ctx.token,
        wait=LONGEST_WAIT,
        size=len(request.content),
    )


async def run(
    ctx: RequestContext, tools: Tools, request: Message, call: Call, approval_id: str | None = None
) -> Reply:
    """Returns the server's reply once it is recorded, or raises Refusal."""
    server, session, responder = ctx.server, ctx.session, ctx.responder
    replies: list[Reply] = []
    outcome: Outcome = {}
    # The closures never name the attempt. In a reference cycle, a large call would outlast its reply.
    call_id, text, is_stream = new_id("call"), "", False
    is_update = request.method == "tasks/update"

    async def to_client(message: Json) -> None:
        nonlocal is_stream
        is_stream = True
        await ctx.to_client(message)

    def drop_unbound() -> None:
        nonlocal request
        request = binding.without_unbound(request)

    def asks() -> Round | None:
        response = replies[0].response
        if (task_id := request.params["taskId"] if is_update else task_in(response)) is not None:
            return Round(binding.task_update_digest(ctx, request, task_id), None, None)
        return asked_in(response, partial(binding.call_digest, ctx, request))

    async def prepare() -> None:
        responder.awaits_approval = False
        await server.ready(session, request, ctx.to_client)
        if request.method == "tools/call" and tools.is_stale(ctx, request):
            await tools.refresh(ctx, request)

    async def forward() -> None:
        nonlocal text
        # In the handshake revisions a client that hangs up has not cancelled, so we wait for the outcome.
        given_up = responder.gone if request.stateless else responder.cancelled
        # A stored call's own id may be in use again by now.
        sent = Message.of(request.editable() | {"id": call_id}, request.headers) if approval_id else request
        started = time.perf_counter()
        with server.questions.during(session, call):
            replies.append(await server.request(session, sent, to_client, responder.gone, given_up))
        text = await texts_in(body_of(replies[0].response))
        outcome.update(_outcome(replies[0], text, time.perf_counter() - started))

    attempt = attempt_for(ctx, tools, request, call)
    attempt.id, attempt.approval_id = call_id, approval_id
    attempt.prepare, attempt.forward, attempt.drop_unbound = prepare, forward, drop_unbound
    attempt.received, attempt.whole_text, attempt.is_open = outcome.copy, lambda: text, lambda: is_stream
    attempt.shown = binding.shown(request)
    if call.method != request.method:
        attempt.shown["sent_as"] = request.method
    attempt.asks = asks
    if is_update or (request.stateless and any(request.params.get(key) for key in CONTINUING)):
        attempt.continues = answered_in(request.params, binding.call_digest(ctx, request))
    await ctx.services.pipeline.run(attempt)

    response: Json = replies[0].response | {"id": request.id}
    if request.method in wire.NAMED_BY and (task_id := task_in(response)) is not None:
        await server.tasks.remember(session, call, len(request.content), task_id)
    response = await deliver(ctx.services, request, session.agent, call_id, response, attempt.held)
    return replace(replies[0], response=response)


def _outcome(reply: Reply, text: str, seconds: float) -> Outcome:
    failed = "error" in reply.response or reply.response["result"].get("isError") is True
    outcome: Outcome = {"ms": round(seconds * 1000, 2), "bytes": reply.size, **recorded(text)}
    return {**outcome, "failed": True} if failed else outcome


def _read_for(ctx: RequestContext, tools: Tools, request: Message, fetch: Fetch) -> Read:
    """The read that an action's `content` names, as a call to the same server in the same session."""
    server, session, tool = ctx.server, ctx.session, fetch.entry.tool
    if tool is None:
        raise NotFetched("the policy names an HTTP read for it, and this is an MCP server")

    async def decline(message: Json) -> None:
        """The client knows nothing of this request, so it hears nothing of it either."""
        if "id" in message:
            await ctx.decline(message["id"], "No client is there to answer.", wire.METHOD_NOT_FOUND)

    async def send() -> Fetched:
        message, gone = _read_request(binding.without_unbound(request), tool, fetch.args), ctx.responder.gone
        await server.ready(session, message, decline)
        await tools.refresh(ctx, message)
        if refusal := tools.objection(session, tool):
            raise refusal
        async with server.in_time():
            reply = await server.request(session, message, decline, gone, gone)
        return Fetched(_content(wire.part(reply.response, "result")))

    call = ctx.call(f".{tool}", "tools/call", fetch.args)
    return Read(call, f"{call.tool} {json.dumps(fetch.args, ensure_ascii=False)}", send)


def _read_request(guarded: Message, tool: str, args: Json) -> Message:
    """It takes over the guarded call's `_meta` and headers, which may say whose content is meant."""
    meta = wire.without(wire.part(guarded.params, "_meta"), "progressToken")
    headers = guarded.headers_without("mcp-param-")
    if guarded.stateless:
        headers |= {"mcp-method": "tools/call", "mcp-name": wire.to_header(tool)}
    params = {"name": tool, "arguments": args, **({"_meta": meta} if meta else {})}
    return own_request("tools/call", params, headers)


def _content(result: Json) -> bytes:
    """The result in its plainest form. If it has structured content, its text only repeats that."""
    blocks = result.get("content")
    if result.get("isError") or not isinstance(blocks, list):
        raise NotFetched("the server answered its read with an error or a question")
    match result.get("structuredContent"):
        case {"result": str(text), **others} if not others:  # This is how the SDKs wrap a tool's plain text.
            return text.encode(errors="backslashreplace")
        case dict(structured) if structured:
            return wire.encode(structured)
    texts = [wire.part(block).get("text") for block in blocks]
    if all(isinstance(text, str) for text in texts):
        return "\n".join(map(str, texts)).encode(errors="backslashreplace")
    return wire.encode({"content": blocks})
