"""A client's response to a server's question, such as an elicitation, in the handshake revisions.

It stands or falls with the calls that the question may belong to. If it carries a value that such a call's
verdict did not cover, it is judged as that call with its answers, and may need a card of its own.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from gateway.base.call import Call
from gateway.base.refusal import Code, Refusal, signed
from gateway.base.web import strict_json
from gateway.base.web.exchange import parsing
from gateway.base.web.problem import Problem
from gateway.doors.mcp.calls import LONGEST_WAIT
from gateway.doors.mcp.continuations import Question, new_values
from gateway.doors.mcp.request_context import Line
from gateway.pipeline import Attempt
from gateway.policy import Verdict
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json


async def respond(line: Line, response: Message) -> None:
    """Pass the response on. If it is refused, the server gets an error in its place."""
    if (question := line.server.questions.take(line.session, response.id)) is None:
        detail = "No request of the server's waits for a response with this id."
        await line.pipeline.turn_away(line.call("", "response"), "invalid_request", detail)
        raise Problem(400, "invalid_request", detail)
    try:
        await _send(line, question, response)
    except Refusal as refusal:
        if refusal.code in (Code.STOPPED, Code.OUTCOME_UNKNOWN, Code.UPSTREAM_UNREACHABLE):
            raise
        # The server is a stranger, so it is not told the policy's reason or the operator's note.
        is_pending = refusal.code is Code.APPROVAL_PENDING
        async with line.server.in_time():
            await line.decline(
                response.id, signed(refusal.detail if is_pending else "It was not answered.", {})
            )


async def _send(line: Line, question: Question, response: Message) -> None:
    async def forward() -> None:
        async with line.server.in_time():
            await line.server.link.tell(line.session, response)

    if not question.calls and (refusal := line.closed()):
        await line.record_sent(response, refused=refusal.code)
        raise refusal
    if call := await parsing(len(response.content), partial(_needing_a_verdict, line, question, response)):
        if "error" in response.value:  # an error needs no card, since the server can do without its words
            await line.record_sent(response, refused=Code.DENIED)
            raise Refusal(Code.DENIED, "The client did not answer.")
        asked = {"method": question.request["method"], **wire.part(question.request, "params")}
        asked.pop("_meta", None)
        attempt = Attempt(
            call,
            line.answer,
            partial(_effect, line, call, asked, response),
            forward,
            shown={"sent_as": "response", "question": asked, "response": _said(response.value)},
            token=line.token,
            wait=LONGEST_WAIT,
            size=len(response.content),
        )
        return await line.pipeline.run(attempt)
    async with line.pipeline.authorizer.while_permitted(line.session.agent, line.token, lambda: None):
        await line.record_sent(response)
        return await forward()


def _needing_a_verdict(line: Line, question: Question, response: Message) -> Call | None:
    """One of the question's calls that is barred now, or else one whose approval lacks these answers."""
    said = _said(response.value)
    answers = [said.pop("result", {}), said]
    calls = [replace(call, answers=new_values(answers, wire.part(call.args))) for call in question.calls]
    verdicts = [(line.server.access.verdict(call), call) for call in calls]
    barred = [call for verdict, call in verdicts if verdict is Verdict.DENY]
    guarded = [call for verdict, call in verdicts if verdict is Verdict.APPROVE and call.answers]
    return next(iter(barred + guarded), None)


def _said(response: Json) -> Json:
    """All of a response but its frame, and the task that it names."""
    said = {key: value for key, value in response.items() if key not in ("jsonrpc", "id")}
    if wire.part(said, "result", "_meta").keys() == {wire.RELATED_TASK_KEY}:
        said["result"] = {key: value for key, value in said["result"].items() if key != "_meta"}
    return said


def _effect(line: Line, call: Call, asked: Json, response: Message) -> Any:
    bound = [call.args, asked, _said(response.editable())]
    return [line.server.link.identity, strict_json.exact(wire.encode(bound)), response.extra_headers]
