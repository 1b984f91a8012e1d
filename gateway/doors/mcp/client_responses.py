"""A client's responses to a server's own requests: elicitation, sampling and roots.

In the handshake revisions a response is a message of its own. It stands or falls with the calls that the
server's question may belong to. If it carries a value that such a call's verdict did not cover, it is judged
as that call with its answers, and may need a card of its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from gateway.base.call import Call
from gateway.base.refusal import Code, Refusal, signed
from gateway.base.web import strict_json
from gateway.base.web.exchange import parsing
from gateway.base.web.problem import Problem
from gateway.doors.mcp.calls import LONGEST_WAIT
from gateway.doors.mcp.continuations import Question, new_values
from gateway.doors.mcp.request_context import RequestContext
from gateway.pipeline import Attempt
from gateway.policy import Verdict
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json


async def respond(ctx: RequestContext, response: Message) -> None:
    """Pass the response on. If it is refused, the server gets an error in its place."""
    if (question := ctx.server.questions.take(ctx.session, response.id)) is None:
        detail = "No request of the server's waits for a response with this id."
        await ctx.services.pipeline.turn_away(ctx.call("", "response"), "invalid_request", detail)
        raise Problem(400, "invalid_request", detail)
    try:
        await _send(ctx, question, response)
    except Refusal as refusal:
        if refusal.code in (Code.STOPPED, Code.OUTCOME_UNKNOWN, Code.UPSTREAM_UNREACHABLE):
            raise
        # The server is a stranger, so it is not told the policy's reason or the operator's note.
        why = refusal.detail if refusal.code is Code.APPROVAL_PENDING else "It was not answered."
        await ctx.send(Message(wire.error(response.id, wire.GATEWAY_ERROR, signed(why, {}))))


async def _send(ctx: RequestContext, question: Question, response: Message) -> None:
    if not question.calls and (refusal := ctx.why_closed()):
        await ctx.record_sent(response, refused=refusal.code)
        raise refusal
    if call := await parsing(len(response.content), partial(_needing_a_verdict, ctx, question, response)):
        if "error" in response.value:  # An error needs no card, since the server can do without its words.
            await ctx.record_sent(response, refused=Code.DENIED)
            raise Refusal(Code.DENIED, "The client did not answer.")
        asked = {"method": question.request["method"], **wire.part(question.request, "params")}
        asked.pop("_meta", None)
        attempt = Attempt(
            call,
            ctx.responder,
            partial(_effect, ctx, call, asked, response),
            partial(ctx.send, response),
            shown={"sent_as": "response", "question": asked, "response": _content_of(response.value)},
            follows_up=True,
            objection=ctx.server.why_outdated,
            token=ctx.token,
            wait=LONGEST_WAIT,
            size=len(response.content),
        )
        return await ctx.services.pipeline.run(attempt)
    async with ctx.services.pipeline.while_permitted(ctx.session.agent, ctx.token):
        ctx.server.refuse_if_outdated()
        await ctx.record_sent(response)
        return await ctx.send(response)


def _needing_a_verdict(ctx: RequestContext, question: Question, response: Message) -> Call | None:
    """One of the question's calls that is denied now, or else one whose approval lacks these answers."""
    said = _content_of(response.value)
    answers = [said.pop("result", {}), said]
    calls = [replace(call, answers=new_values(answers, wire.part(call.args))) for call in question.calls]
    verdicts = [(ctx.server.verdict(call), call) for call in calls]
    denied = [call for verdict, call in verdicts if verdict is Verdict.DENY]
    guarded = [call for verdict, call in verdicts if verdict is Verdict.APPROVE and call.answers]
    return next(iter(denied + guarded), None)


def _content_of(response: Json) -> Json:
    """All of a response but its frame, and the task that it names."""
    said = wire.without(response, "jsonrpc", "id")
    if wire.part(said, "result", "_meta").keys() == {wire.RELATED_TASK_KEY}:
        said["result"] = wire.without(said["result"], "_meta")
    return said


def _effect(ctx: RequestContext, call: Call, asked: Json, response: Message) -> Any:
    bound = [call.args, asked, _content_of(response.editable())]
    return [ctx.server.identity, strict_json.exact(wire.encode(bound)), response.extra_headers]


def with_roots(folders: Sequence[str], message: Message) -> Message:
    """The message, with the operator's `folders` in place of every list of roots that it answers with.

    Roots tell a server which folders to work in, and some servers let them replace the operator's choice.
    Passing on those that lie within the operator's would not be safe: the agent could turn one into a link
    after we had looked at it.
    """
    if not any(wire.spellings(answer, "roots") for answer in _results_in(message.value)):
        return message
    value = message.editable()
    for answer in _results_in(value):
        for key in wire.spellings(answer, "roots"):
            answer[key] = [{"uri": PurePosixPath(folder).as_uri()} for folder in folders]
    return Message(value, message.headers)


def _results_in(message: Json) -> Iterator[Json]:
    yield wire.part(message, "result")
    params = wire.part(message, "params")
    for key in wire.spellings(params, "inputResponses"):
        yield from map(wire.part, wire.part(params, key).values())
