"""A scripted model behind Chat Completions and Messages, unstreamed. It refuses what the real APIs do."""

import json
import uuid
from dataclasses import dataclass

import httpx

from tests.rig.model import Use
from tests.rig.upstream import Upstream

PATHS = {"openai": "/v1/chat/completions", "anthropic": "/v1/messages"}


@dataclass
class Cut:
    """A reply that runs into the limit on output."""

    text: str


class Chat(Upstream):
    """`script(body)` gives a text, a list of `Use`, a `Cut`, or an HTTP status to fail with."""

    def reset(self):
        super().reset()
        self.window = 10**9
        self.script = lambda body: "Done."
        self.requests = []
        self.malformed = []
        self.billed = []  # for each reply: its prompt's tokens, those from the cache, and its own
        self._cache = []
        for api, path in PATHS.items():
            self.answers[path] = lambda request, api=api: self._answer(api, request)

    def _answer(self, api, request):
        self.requests.append(body := json.loads(request.body))
        if fault := (_openai_fault if api == "openai" else _anthropic_fault)(body):
            self.malformed.append(fault)
            return request.reply({"error": {"message": fault}}, 400)
        prompt = [body.get("tools"), body.get("system"), *body["messages"]]
        if (size := _tokens(prompt)) > self.window:
            words = "maximum context length exceeded" if api == "openai" else "prompt is too long"
            return request.reply({"error": {"message": words}}, 400)
        if isinstance(step := self.script(body), int):
            return request.reply({"error": {"message": f"No: {request.headers}"}}, step, {"retry-after": 0})
        cached = max((_tokens(old) for old in self._cache if prompt[: len(old)] == old), default=0)
        self._cache.append(prompt)
        self.billed.append((size, cached, len(str(step)) // 4))
        request.reply((_openai if api == "openai" else _anthropic)(step, body, *self.billed[-1]))


def asking(chat, api, http):
    """What a user's loop calls, with an `httpx.Client`."""
    return lambda messages: checked(http.post(chat.url + PATHS[api], json=body_of(api, messages)))


def body_of(api, messages):
    fixed = {"system": "Be brief.", "max_tokens": 100} if api == "anthropic" else {}
    return {"model": "scripted", "tools": [{"name": "look_up"}], "messages": messages, **fixed}


def checked(response):
    if response.is_error:
        raise httpx.HTTPError(response.text)
    return response.json()


def last_words(body):
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else json.dumps(content)


def _tokens(value):
    return len(json.dumps(value, ensure_ascii=False)) // 4


def _parts(step):
    if isinstance(step, list):
        return "", [(f"call_{uuid.uuid4().hex[:8]}", use) for use in step if isinstance(use, Use)]
    return getattr(step, "text", step), []


def _openai(step, body, size, cached, output):
    text, uses = _parts(step)
    message = {"role": "assistant", "content": text or None}
    if uses:
        message["tool_calls"] = [
            {
                "id": name,
                "type": "function",
                "function": {"name": use.tool, "arguments": json.dumps(use.args)},
            }
            for name, use in uses
        ]
    ending = "length" if isinstance(step, Cut) else "tool_calls" if uses else "stop"
    usage = {"prompt_tokens": size, "completion_tokens": output}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {**usage, "prompt_tokens_details": {"cached_tokens": cached}},
    }


def _anthropic(step, body, size, cached, output):
    text, uses = _parts(step)
    blocks = [{"type": "thinking", "thinking": "Let me see.", "signature": _signature(body["messages"])}]
    blocks += [{"type": "text", "text": text}] if text else []
    blocks += [{"type": "tool_use", "id": name, "name": use.tool, "input": use.args} for name, use in uses]
    return {
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": "max_tokens" if isinstance(step, Cut) else "tool_use" if uses else "end_turn",
        "usage": {"input_tokens": size - cached, "cache_read_input_tokens": cached, "output_tokens": output},
    }


def _signature(messages):
    return uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(messages, sort_keys=True)).hex


def _openai_fault(body):
    waiting = set()
    for message in body["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "a tool message answers no call of the message before it"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        elif message.get("content") is None and not message.get("tool_calls"):
            return "a message has no content"
        else:
            waiting = {call["id"] for call in message.get("tool_calls") or ()}
    return "a call has no tool message" if waiting else None


def _anthropic_fault(body):
    messages, waiting = body["messages"], set()
    if "max_tokens" not in body or messages[-1]["role"] == "assistant":
        return "max_tokens is required, and the last message may not be the assistant's"
    for at, message in enumerate(messages):
        if not message["content"] or message["role"] not in ("user", "assistant", "system"):
            return "a message is empty, or has an unknown role"
        blocks = message["content"] if isinstance(message["content"], list) else []
        answers = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if set(answers) != waiting or any(block["type"] != "tool_result" for block in blocks[: len(answers)]):
            return "the results of all calls, and no others, must come first in the next message"
        if any(b["type"] == "thinking" and b["signature"] != _signature(messages[:at]) for b in blocks):
            return "what precedes a thinking block has changed"
        waiting = {block["id"] for block in blocks if block["type"] == "tool_use"}
    return "a call has no result" if waiting else None
