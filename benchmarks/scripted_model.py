"""A model that streams one sentence, in three dialects: `python -m benchmarks.scripted_model PORT`."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import uvicorn
from starlette.types import Receive, Scope, Send

from benchmarks.echo import body_of

Json = dict[str, Any]

ANSWER = "I will read the next part."
_TASK = {"role": "user", "content": "Review the policy engine."}
_SCHEMA = {"type": "object", "properties": {"part": {"type": "string"}}}
_FUNCTION = {"name": "read", "parameters": _SCHEMA}


@dataclass(frozen=True)
class Dialect:
    name: str
    path: str
    maker: str
    model: str
    base: str  # What its maker's SDK has in the base URL.
    history_key: str
    fixed: Json  # The rest of a request.
    turn: Callable[[str, str], list[object]]  # A reply with a call of this id, and the call's result.
    events: list[Json]

    def request(self, history: list[object]) -> Json:
        return {"model": self.model, "stream": True, **self.fixed, self.history_key: [_TASK, *history]}


def _messages() -> Dialect:
    def turn(call: str, result: str) -> list[object]:
        use = {"type": "tool_use", "id": call, "name": "read", "input": {"part": call}}
        return [
            {"role": "assistant", "content": [{"type": "text", "text": ANSWER}, use]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call, "content": result}]},
        ]

    model, usage = "claude-sonnet-4-5", {"input_tokens": 100_000, "output_tokens": 8}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": []}
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": ANSWER}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
    fixed = {"max_tokens": 1000, "tools": [{"name": "read", "input_schema": _SCHEMA}]}
    return Dialect("Messages", "/v1/messages", "anthropic", model, "", "messages", fixed, turn, events)


def _chat() -> Dialect:
    def turn(call: str, result: str) -> list[object]:
        function = {"name": "read", "arguments": json.dumps({"part": call})}
        calls = [{"id": call, "type": "function", "function": function}]
        return [
            {"role": "assistant", "content": ANSWER, "tool_calls": calls},
            {"role": "tool", "tool_call_id": call, "content": result},
        ]

    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "gpt-4.1"}
    events: list[Json] = [
        {**head, "choices": [{"index": 0, "delta": {"role": "assistant", "content": ANSWER}}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
        {**head, "choices": [], "usage": {"prompt_tokens": 100_000, "completion_tokens": 8}},
    ]
    fixed = {
        "stream_options": {"include_usage": True},
        "tools": [{"type": "function", "function": _FUNCTION}],
    }
    path = "/v1/chat/completions"
    return Dialect("Chat Completions", path, "openai", "gpt-4.1", "/v1", "messages", fixed, turn, events)


def _responses() -> Dialect:
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}

    def turn(call: str, result: str) -> list[object]:
        made = {
            "type": "function_call",
            "call_id": call,
            "name": "read",
            "arguments": json.dumps({"part": call}),
        }
        return [said, made, {"type": "function_call_output", "call_id": call, "output": result}]

    item = {"id": "msg_1", "status": "completed", **said}
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-5"}
    usage = {"input_tokens": 100_000, "output_tokens": 8, "total_tokens": 100_008}
    events: list[Json] = [
        {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {
            "type": "response.completed",
            "response": {**head, "status": "completed", "output": [item], "usage": usage},
        },
    ]
    fixed = {"store": False, "tools": [{"type": "function", **_FUNCTION}]}
    return Dialect("Responses", "/v1/responses", "openai", "gpt-5", "/v1", "input", fixed, turn, events)


DIALECTS = (_messages(), _chat(), _responses())


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    await body_of(receive)
    if not (dialect := next((each for each in DIALECTS if each.path == scope["path"]), None)):
        await send({"type": "http.response.start", "status": 404})
        return await send({"type": "http.response.body"})
    await send(
        {"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/event-stream")]}
    )
    for event in dialect.events:
        name = f"event: {event['type']}\n" if "type" in event else ""
        await send(
            {
                "type": "http.response.body",
                "body": f"{name}data: {json.dumps(event)}\n\n".encode(),
                "more_body": True,
            }
        )
    await send({"type": "http.response.body", "body": b"" if "type" in event else b"data: [DONE]\n\n"})


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[1]), lifespan="off", log_level="error", timeout_keep_alive=300)
