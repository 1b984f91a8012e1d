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
from gateway.doors.mcp.continuations import CONTINUING, answers_in, new_values, task_in
from gateway.doors.mcp.request_context import RequestContext
from gateway.doors.mcp.results import LONGEST_RECORDED, body_of, delivered, replayed, texts_in
from gateway.doors.mcp.sessions import DoorSession
from gateway.doors.mcp.tools import Tools
from gateway.log.records import Outcome
from gateway.pipeline import Attempt, Round, StoredRequest
from gateway.pipeline.content.fetched import Fetched, NotFetched, Read
from gateway.pipeline.repeats import AlreadyRan
from gateway.policy.content import Fetch
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import Reply, own_request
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


def expected_request(session: DoorSession, params: Json) -> Message:
    """The `tools/call` that this session's client would send. A harness sends the same headers each time."""
    if session.handshake:
        headers = {"mcp-protocol-version": session.handshake["protocolVersion"]}
    else:
        params = {**params, "_meta": wire.stateless_meta()}
        headers = {**wire.stateless_headers("tools/call"), "mcp-name": wire.to_header(params["name"])}
    return Message(wire.request(0, "tools/call", params), session.passed_headers | headers)


def attempt_for(ctx: RequestContext, request: Message, call: Call) -> Attempt:
    """An attempt that can be judged and approved, but forwards nothing."""

    def stored() -> StoredRequest:
        ctx.responder.awaits_approval = True
        session = ctx.session
        where = {"upstream": ctx.server.name, "mcp_session": session.id, "handshake": session.handshake}
        return StoredRequest(
            {**where, "session": ctx.conversation, "headers": request.headers}, request.content
        )

    def objection() -> Refusal | None:
        # A hook's call loses nothing by new credentials, since its copy is sent with them.
        is_waiting = ctx.responder.awaits_approval and not call.announces_mcp_call
        if refusal := ctx.server.why_outdated(is_waiting=is_waiting):
            return refusal
        return Tools(ctx).objection(request.params["name"]) if request.method == "tools/call" else None

    return Attempt(
        call,
        ctx.responder,
        partial(binding.effect, ctx, request),
        shown={"headers": headers} if (headers := request.extra_headers) else {},
        stored=stored,
        read_for=partial(_read_for, ctx, request),
        objection=objection,
        token=ctx.token,
        wait=LONGEST_WAIT,
        size=len(request.content),
    )


async def run(ctx: RequestContext, request: Message, call: Call, approval_id: str | None = None) -> Reply:
    """Returns the server's reply once it is recorded, or raises Refusal."""
    server, session, responder = ctx.server, ctx.session, ctx.responder
    outcome: Outcome = {}
    attempt = attempt_for(ctx, request, call)
    # The closures never name the attempt. In a reference cycle, a large call would outlast its reply.
    call_id, reply, text = attempt.id, Reply({}), ""
    is_update = request.method == "tasks/update"

    def drop_unbound() -> None:
        nonlocal request
        request = binding.without_unbound(request)

    def asks() -> Round | None:
        if (task_id := request.params["taskId"] if is_update else task_in(reply.response)) is not None:
            return Round(binding.task_update_digest(ctx, request, task_id), None, None)
        if (result := wire.part(reply.response, "result")).get("resultType") == "input_required":
            return _round(ctx, request, result, "inputRequests")
        return None

    async def prepare() -> None:
        responder.awaits_approval = False
        await (Tools(ctx).refresh(request) if request.method == "tools/call" else ctx.ready(request))

    async def forward() -> None:
        nonlocal reply, text
        # A stored call's own id may be in use again by now.
        sent = Message(request.editable() | {"id": call_id}, request.headers) if approval_id else request
        started = time.perf_counter()
        with server.questions.during(session, call):
            # In the handshake revisions a client that hangs up has not cancelled, so we await the outcome.
            reply = await ctx.request(sent, until=None if request.stateless else responder.cancelled)
        text = await texts_in(body_of(reply.response))
        outcome.update(_outcome(reply, text, time.perf_counter() - started))

    attempt.approval_id = approval_id
    attempt.prepare, attempt.forward, attempt.drop_unbound = prepare, forward, drop_unbound
    attempt.received, attempt.whole_text, attempt.is_open = outcome.copy, lambda: text, lambda: ctx.events > 0
    attempt.shown = binding.shown(request)
    if call.method != request.method:
        attempt.shown["sent_as"] = request.method
    attempt.asks, attempt.follows_up = asks, request.method in wire.ABOUT_A_TASK
    if is_update or (request.stateless and any(request.params.get(key) for key in CONTINUING)):
        attempt.continues = _round(ctx, request, request.params, "inputResponses")
    try:
        await ctx.services.pipeline.run(attempt)
    except AlreadyRan as ran:
        if ran.reply is None:
            raise
        return Reply(replayed(request, wire.decode(ran.reply.body), ran.facts["approval_id"]))

    response: Json = reply.response | {"id": request.id}
    if request.method in wire.NAMED_BY and (task_id := task_in(response)) is not None:
        await server.tasks.remember(session, call, len(request.content), task_id)
    response = delivered(request, call_id, response, attempt.held)
    return reply._replace(response=response)


def _round(ctx: RequestContext, request: Message, said: Json, key: str) -> Round:
    """The questions that a result asks, or that a request's parameters answer. They are under `key`."""
    return Round(binding.call_digest(ctx, request), said.get("requestState"), frozenset(wire.part(said, key)))


def _outcome(reply: Reply, text: str, seconds: float) -> Outcome:
    outcome = Outcome(ms=round(seconds * 1000, 2), bytes=reply.size, text=text[:LONGEST_RECORDED])
    if len(text) > LONGEST_RECORDED:
        outcome["truncated"] = True
    if "error" in reply.response or reply.response["result"].get("isError") is True:
        outcome["failed"] = True
    return outcome


def _read_for(ctx: RequestContext, request: Message, fetch: Fetch) -> Read:
    """The read that an action's `content` names, as a call to the same server in the same session."""
    if (tool := fetch.entry.tool) is None:
        raise NotFetched("the policy names an HTTP read for it, and this is an MCP server")
    # The client knows nothing of this request, so it hears nothing of it either.
    ctx = replace(ctx, has_client=False)

    async def send() -> Fetched:
        message, tools = _read_request(binding.without_unbound(request), tool, fetch.args), Tools(ctx)
        await tools.refresh(message)
        if refusal := tools.objection(tool):
            raise refusal
        async with ctx.in_time():
            reply = await ctx.request(message)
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
