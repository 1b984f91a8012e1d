"""A model that always reads one more file, in three dialects: `python -m benchmarks.scripted_model PORT`."""

import json
import re
import sys
from abc import ABC, abstractmethod
from typing import Any

import uvicorn
from starlette.types import Receive, Scope, Send

from benchmarks.echo import body_of

Json = dict[str, Any]

_TASK = {"role": "user", "content": "Review the policy engine."}
_SCHEMA = {"type": "object", "properties": {"part": {"type": "integer"}}}
_FUNCTION = {"name": "read", "parameters": _SCHEMA}
_CALL_ID = re.compile(rb"call_(\d+)")


def words(number: int) -> str:
    return f"I will read part {number}."


def _function(number: int) -> Json:
    return {"name": "read", "arguments": json.dumps({"part": number})}


class Dialect(ABC):
    name: str
    path: str
    maker: str
    model: str
    base = "/v1"  # What its maker's SDK has in the base URL.

    @abstractmethod
    def request(self, history: list[Json]) -> Json: ...

    @abstractmethod
    def turn(self, number: int, result: str) -> list[Json]:
        """The model's reply of this number as a history has it, and the result of its call."""

    @abstractmethod
    def events(self, number: int) -> list[Json]:
        """The same reply as a stream."""


class Messages(Dialect):
    name, path, maker, model, base = "Messages", "/v1/messages", "anthropic", "claude-sonnet-4-5", ""

    def request(self, history: list[Json]) -> Json:
        tools = [{"name": "read", "input_schema": _SCHEMA}]
        return {"model": self.model, "max_tokens": 1000, "tools": tools, "messages": [_TASK, *history]}

    def turn(self, number: int, result: str) -> list[Json]:
        use = {"type": "tool_use", "id": f"call_{number}", "name": "read", "input": {"part": number}}
        return [
            {"role": "assistant", "content": [{"type": "text", "text": words(number)}, use]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": use["id"], "content": result}],
            },
        ]

    def events(self, number: int) -> list[Json]:
        (text, use), usage = (
            self.turn(number, "")[0]["content"],
            {"input_tokens": 100_000, "output_tokens": 20},
        )
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": self.model}
        blocks = [
            (text | {"text": ""}, {"type": "text_delta", "text": text["text"]}),
            (use | {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(use["input"])}),
        ]
        events: list[Json] = [
            {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
        ]
        for index, (block, delta) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
            events.append({"type": "content_block_stop", "index": index})
        ending = {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage}
        return [*events, ending, {"type": "message_stop"}]


class ChatCompletions(Dialect):
    name, path, maker, model = "Chat Completions", "/v1/chat/completions", "openai", "gpt-4.1"

    def request(self, history: list[Json]) -> Json:
        fixed = {
            "stream_options": {"include_usage": True},
            "tools": [{"type": "function", "function": _FUNCTION}],
        }
        return {"model": self.model, **fixed, "messages": [_TASK, *history]}

    def turn(self, number: int, result: str) -> list[Json]:
        call = {"id": f"call_{number}", "type": "function", "function": _function(number)}
        return [
            {"role": "assistant", "content": words(number), "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "content": result},
        ]

    def events(self, number: int) -> list[Json]:
        [call] = self.turn(number, "")[0]["tool_calls"]
        head = {
            "id": f"chatcmpl-{number}",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": self.model,
        }
        steps: list[Json] = [
            {"delta": {"role": "assistant", "content": words(number)}},
            {"delta": {"tool_calls": [{"index": 0, **call}]}},
            {"delta": {}, "finish_reason": "tool_calls"},
        ]
        last = {**head, "choices": [], "usage": {"prompt_tokens": 100_000, "completion_tokens": 20}}
        return [*({**head, "choices": [{"index": 0, **step}]} for step in steps), last]


class Responses(Dialect):
    name, path, maker, model = "Responses", "/v1/responses", "openai", "gpt-5"

    def request(self, history: list[Json]) -> Json:
        tools = [{"type": "function", **_FUNCTION}]
        return {"model": self.model, "store": False, "tools": tools, "input": [_TASK, *history]}

    def turn(self, number: int, result: str) -> list[Json]:
        return [
            {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": words(number)}],
            },
            {"type": "function_call", "call_id": f"call_{number}", **_function(number)},
            {"type": "function_call_output", "call_id": f"call_{number}", "output": result},
        ]

    def events(self, number: int) -> list[Json]:
        items = [{"id": f"item_{number}_{n}", **item} for n, item in enumerate(self.turn(number, "")[:2])]
        head = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": self.model}
        usage = {"input_tokens": 100_000, "output_tokens": 20, "total_tokens": 100_020}
        return [
            {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}},
            *(
                {"type": "response.output_item.done", "output_index": n, "item": it}
                for n, it in enumerate(items)
            ),
            {
                "type": "response.completed",
                "response": {**head, "status": "completed", "output": items, "usage": usage},
            },
        ]


DIALECTS = {each.path: each for each in (Messages(), ChatCompletions(), Responses())}


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    body, dialect = await body_of(receive), DIALECTS.get(scope["path"])
    if not (dialect and (last := _CALL_ID.match(body, body.rfind(b'"call_') + 1))):
        await send({"type": "http.response.start", "status": 404})
        return await send({"type": "http.response.body"})
    await send(
        {"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/event-stream")]}
    )
    for event in dialect.events(int(last[1]) + 1):
        name = f"event: {event['type']}\n" if "type" in event else ""
        written = f"{name}data: {json.dumps(event)}\n\n"
        await send({"type": "http.response.body", "body": written.encode(), "more_body": True})
    await send({"type": "http.response.body", "body": b"" if name else b"data: [DONE]\n\n"})


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[1]), lifespan="off", log_level="error", timeout_keep_alive=300)
