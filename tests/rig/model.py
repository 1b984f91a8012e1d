"""A scripted model that speaks the Anthropic, OpenAI Responses, Chat Completions and Gemini APIs."""

import json
import re
import uuid
from dataclasses import dataclass

from tests.rig.upstream import Upstream

_QUOTES_HISTORY = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"  # A `#name` in such a message is an old one.


@dataclass
class Use:
    """A step in which the model calls a tool. A step that is text is said instead."""

    tool: str
    args: dict | str
    saying: str | None = None
    namespace: str | None = None  # how Codex's API names an MCP server, or a group of its own tools


class Model(Upstream):
    """The newest `#name` in a conversation picks a script, and each reply since moves it on one step."""

    def __init__(self):
        super().__init__()
        self.scripts = {}
        self.context_tokens = 100  # the usage that is reported, by which a harness knows when to compact
        self.answers = _Routes(self)

    def heard(self):
        """Everything that was sent to the model, as one text."""
        return "\n".join(
            json.dumps(json.loads(seen.body), ensure_ascii=False) for seen in self.seen if seen.body
        )

    def step(self, turns):
        """`turns` is a list of (whether the model said it, its text)."""
        replies = 0
        for is_reply, text in reversed(turns):
            if is_reply:
                replies += 1
            elif text.lstrip().startswith(_QUOTES_HISTORY):
                continue
            elif names := [name for name in re.findall(r"#(\w+)", text) if name in self.scripts]:
                script = self.scripts[names[-1]]
                step = script[replies] if replies < len(script) else "Done."
                return step() if callable(step) else step
        return "Done."


class _Routes:
    def __init__(self, model):
        self._model = model

    def get(self, path, _default):
        routes = {"/messages": _anthropic, "/responses": _openai, "GenerateContent": _gemini}
        routes |= {":generateContent": _gemini_router, "/chat/completions": _chat}
        for ending, answer in routes.items():
            if path.endswith(ending):
                return lambda request, answer=answer: answer(self._model, request, json.loads(request.body))
        return lambda request: request.reply({}, 404)


def _stream(request, events, last=None):
    request.begin_stream()
    for event in events:
        name = f"event: {event['type']}\n" if "type" in event else ""
        request.chunk(f"{name}data: {json.dumps(event)}\n\n".encode())
    if last:
        request.chunk(last)
    request.chunk(b"")


def _words(content):
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text") or part.get("encrypted_content", "") for part in content or ())


def _anthropic(model, request, body):
    turns = [(message["role"] == "assistant", _words(message["content"])) for message in body["messages"]]
    step = model.step(turns) if body.get("tools") else "Done."
    usage = {"input_tokens": model.context_tokens, "output_tokens": 10}
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
    }
    events = [{"type": "message_start", "message": {**message, "content": [], "usage": usage}}]
    blocks = []
    if words := step.saying if isinstance(step, Use) else step:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": words}))
    if isinstance(step, Use):
        use = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step.tool, "input": {}}
        blocks.append((use, {"type": "input_json_delta", "partial_json": json.dumps(step.args)}))
    for index, (block, delta) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": "tool_use" if isinstance(step, Use) else "end_turn"}
    _stream(
        request,
        [*events, {"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}],
    )


def _openai(model, request, body):
    replies = ("function_call", "custom_tool_call")
    step = model.step(
        [
            (i.get("type") in replies or i.get("role") == "assistant", _words(i.get("content")))
            for i in body["input"]
        ]
    )
    if isinstance(step, Use):
        item = {"call_id": f"call_{uuid.uuid4().hex}", **_openai_call(step, direct_tools(body))}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    if not body.get("stream"):
        return request.reply(
            {**response, "model": body["model"], "output": [{"id": uuid.uuid4().hex, **item}]}
        )
    _stream(
        request,
        [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {**response, "usage": usage}},
        ],
    )


def _chat(model, request, body):
    turns = [
        (message["role"] == "assistant", _words(message.get("content")))
        for message in body["messages"]
        if message["role"] in ("user", "assistant")
    ]
    step = model.step(turns) if body.get("tools") else "Done."
    message = {"role": "assistant", "content": step.saying if isinstance(step, Use) else step}
    if isinstance(step, Use):
        call = {"name": step.tool, "arguments": json.dumps(step.args)}
        message["tool_calls"] = [
            {"index": 0, "id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": call}
        ]
    ending = {"index": 0, "finish_reason": "tool_calls" if isinstance(step, Use) else "stop"}
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 0, "model": body["model"]}
    usage = {"prompt_tokens": model.context_tokens, "completion_tokens": 10}
    usage["total_tokens"] = sum(usage.values())
    if not body.get("stream"):
        choice = {**ending, "message": message}
        return request.reply({**head, "object": "chat.completion", "choices": [choice], "usage": usage})
    head["object"] = "chat.completion.chunk"
    chunks = [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{**ending, "delta": {}}]},
        {**head, "choices": [], "usage": usage},
    ]
    _stream(request, chunks, last=b"data: [DONE]\n\n")


def direct_tools(body):
    """The tools that a request to the Responses API offers, each with its namespace."""
    listed = [tool for each in (body, *body["input"]) for tool in each.get("tools") or ()]
    return {
        (group["name"] if "tools" in group else None, tool.get("name") or tool["type"]): tool
        for group in listed
        for tool in group.get("tools", [group])
    }


def _openai_call(step, offered):
    """Codex's default models reach most tools only from a script, which they give to the tool `exec`."""
    if ("functions", "exec") in offered and (step.namespace or "functions", step.tool) not in offered:
        name = re.sub(r"\W", "_", "__".join(filter(None, (step.namespace, step.tool))))
        step = Use("exec", f"text(await tools.{name}({json.dumps(step.args)}));")
    call = {"namespace": step.namespace, "name": step.tool}
    if isinstance(step.args, str):
        return {"type": "custom_tool_call", **call, "input": step.args}
    return {"type": "function_call", **call, "arguments": json.dumps(step.args)}


def _gemini_router(model, request, body):
    """By default Gemini CLI first asks a small model how hard the prompt is."""
    part = {"text": json.dumps({"complexity_reasoning": "Easy.", "complexity_score": 1})}
    request.reply({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})


def _gemini(model, request, body):
    step = model.step([(turn["role"] == "model", _words(turn["parts"])) for turn in body["contents"]])
    part = (
        {"functionCall": {"name": step.tool, "args": step.args}} if isinstance(step, Use) else {"text": step}
    )
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    _stream(request, [{"candidates": [candidate], "usageMetadata": {"totalTokenCount": 110}}])
