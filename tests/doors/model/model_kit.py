"""Requests and replies in the three dialects, with every event that the providers' own streams have."""

import json
from dataclasses import dataclass

KEY = "provider-key-4f9c2e7a1b8d"
WORDS = ["Let me ", "look. ", "見ます。"]
ARGUMENTS = ['{"command": "rm -r', ' build/cache"}']
INPUT, CACHED, OUTPUT = 1200, 1000, 34
LOOKUP = {"type": "object", "properties": {"command": {"type": "string"}}}


def sse(event):
    if event == "[DONE]":
        return b"data: [DONE]\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()


def events_in(content):
    lines = [line[6:] for line in content.decode().split("\n") if line.startswith("data: ")]
    return [line if line == "[DONE]" else json.loads(line) for line in lines]


@dataclass
class Dialect:
    path: str
    request: dict
    whole: dict
    events: list
    in_text: int  # So many events bring the first words,
    in_call: int  # and so many the first half of the call.

    def answer(self, request):
        if not json.loads(request.body).get("stream"):
            return request.reply(self.whole, headers={"request-id": "req_1"})
        self.stream(request, self.events)
        request.chunk(b"")

    def stream(self, request, events):
        request.begin_stream()
        for event in events:
            request.chunk(sse(event))

    def stalling_after(self, count):
        def answer(request):
            self.stream(request, self.events[:count])
            request.rfile.read(1)  # It returns when the gateway hangs up.
            request.server.released.set()
            request.close_connection = True

        return answer


def _messages():
    usage = {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5"}
    use = {"type": "tool_use", "id": "toolu_1", "name": "shell", "input": {}}
    content = [{"type": "text", "text": "".join(WORDS)}, use | {"input": json.loads("".join(ARGUMENTS))}]

    def block(index, start, kind, key, pieces):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for piece in pieces:
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}}
        yield {"type": "content_block_stop", "index": index}

    events = [
        {"type": "message_start", "message": head | {"content": [], "stop_reason": None, "usage": usage}},
        {"type": "ping"},
        *block(0, {"type": "text", "text": ""}, "text_delta", "text", WORDS),
        *block(1, use, "input_json_delta", "partial_json", ARGUMENTS),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": OUTPUT}},
        {"type": "message_stop"},
    ]
    request = {
        "model": head["model"],
        "max_tokens": 500,
        "messages": [{"role": "user", "content": "Tidy up."}],
        "tools": [{"name": "shell", "input_schema": LOOKUP}],
    }
    whole = head | {"content": content, "stop_reason": "tool_use", "usage": usage | {"output_tokens": OUTPUT}}
    return Dialect("/v1/messages", request, whole, events, 4, 9)


def _chat():
    usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage["prompt_tokens_details"] = {"cached_tokens": CACHED}
    head = {"id": "chatcmpl-1", "created": 1, "model": "gpt-4o", "object": "chat.completion.chunk"}
    call = {"id": "call_1", "type": "function", "function": {"name": "shell", "arguments": ""}}
    deltas = [
        {"role": "assistant", "content": ""},
        *({"content": piece} for piece in WORDS),
        {"tool_calls": [{"index": 0, **call}]},
        *({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]} for piece in ARGUMENTS),
    ]
    events = [
        *(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas),
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]},
        head | {"choices": [], "usage": usage},
        "[DONE]",
    ]
    calls = [call | {"function": {"name": "shell", "arguments": "".join(ARGUMENTS)}}]
    message = {"role": "assistant", "content": "".join(WORDS), "tool_calls": calls}
    choices = [{"index": 0, "message": message, "finish_reason": "tool_calls"}]
    request = {
        "model": head["model"],
        "messages": [{"role": "user", "content": "Tidy up."}],
        "tools": [{"type": "function", "function": {"name": "shell", "parameters": LOOKUP}}],
    }
    whole = head | {"object": "chat.completion", "choices": choices, "usage": usage}
    return Dialect("/v1/chat/completions", request, whole, events, 2, 6)


def _responses():
    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage["input_tokens_details"] = {"cached_tokens": CACHED}
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-4o"}
    part = {"type": "output_text", "text": "".join(WORDS), "annotations": []}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "content": [part]}
    call = {"id": "fc_1", "type": "function_call", "call_id": "call_1", "name": "shell"}
    call["arguments"] = "".join(ARGUMENTS)
    whole = head | {"status": "completed", "output": [message, call], "usage": usage}
    first, second = {"output_index": 0}, {"output_index": 1}
    in_part = {**first, "item_id": "msg_1", "content_index": 0}
    steps = [
        ("created", {"response": head | {"status": "in_progress", "output": []}}),
        ("output_item.added", {**first, "item": message | {"content": []}}),
        ("content_part.added", {**in_part, "part": part | {"text": ""}}),
        *(("output_text.delta", {**in_part, "delta": piece, "logprobs": []}) for piece in WORDS),
        ("output_text.done", {**in_part, "text": part["text"], "logprobs": []}),
        ("content_part.done", {**in_part, "part": part}),
        ("output_item.done", {**first, "item": message}),
        ("output_item.added", {**second, "item": call | {"arguments": ""}}),
        *(("function_call_arguments.delta", {**second, "item_id": "fc_1", "delta": it}) for it in ARGUMENTS),
        ("output_item.done", {**second, "item": call}),
        ("completed", {"response": whole}),
    ]
    events = [{"type": f"response.{name}", "sequence_number": n, **it} for n, (name, it) in enumerate(steps)]
    request = {
        "model": head["model"],
        "input": [{"role": "user", "content": "Tidy up."}],
        "tools": [{"type": "function", "name": "shell", "parameters": LOOKUP}],
    }
    return Dialect("/v1/responses", request, whole, events, 4, 11)


MESSAGES, CHAT, RESPONSES = _messages(), _chat(), _responses()
DIALECTS = {"messages": MESSAGES, "chat": CHAT, "responses": RESPONSES}

POLICY = """
version: 1
include: [secretary]
actions:
  - {id: files-read, class: read, match: {tool: [llm, login], method: GET, path: /v1/files/**}}
  - {id: files-upload, class: outbound, match: {tool: [llm, login], method: POST, path: /v1/files}}
  - {id: remote-mcp, class: outbound, match: {tool: llm.mcp}}
  - {id: lax, class: local, match: {tool: "capped*", door: http}}
  - {id: background, class: local, match: {tool: llm.background}}
exceptions:
  - {id: our-wiki, waives: remote-mcp, match: {host: wiki.example}, because: It is ours.}
deny:
  - {id: no-opus, match: {door: model, args: {model: "*opus*"}}, because: Use a smaller model.}
"""


def settings(url, dead_port):
    keyed = {"headers": {"x-api-key": "${MODEL_KEY}"}}
    capped = {"model": {"url": url, "budget": {"tokens": 2000, "per": "month"}}, **keyed}
    upstreams = {
        "llm": {"model": {"url": url}, **keyed},
        "versioned": {"model": {"url": f"{url}/v1"}, "headers": {"authorization": "Bearer ollama"}},
        "login": {"model": {"url": url}},
        "dollars": {"model": {"url": url, "budget": {"usd": 100, "per": "month"}}, **keyed},
        "dead": {"model": {"url": f"http://127.0.0.1:{dead_port}"}},
        **{f"capped-{name}": capped for name in (*DIALECTS, "jobs", "text")},
    }
    return json.dumps({"wait": "0s", "upstreams": upstreams})


def ask(agent, dialect=MESSAGES, upstream="llm", headers=None, **more):
    return agent.post(f"/model/{upstream}{dialect.path}", json=dialect.request | more, headers=headers)


def declined(response):
    """The code of a calm reply."""
    assert (response.status_code, response.headers["anchorgate-origin"]) == (200, "gateway"), response.text
    return response.headers["anchorgate-refused"]


def result_of(gateway, response):
    [result] = gateway.records(kind="result", call=response.headers["anchorgate-call"])
    return result
