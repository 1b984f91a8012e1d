"""Reading the messages of Anthropic Messages, OpenAI Chat Completions and OpenAI Responses into one form.

The three are told apart by shape. No shape raises, and a block of an unknown type still gives its words.
Images, files and encrypted parts are left out.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from gateway.base.loose_json import Json, decoded, leaves, mapping, word
from gateway.base.origin import Origin
from gateway.harnesses.events import digest
from gateway.harnesses.messages import MEDIA, blocks
from gateway.harnesses.model_clients import ModelClient

_LABELS = "type|id|status|call_id|cache_control|media_type|detail"
_NO_WORDS = re.compile(rf"{_LABELS}|encrypted_\w+|signature|file_data|image_url")
_NO_ARGUMENTS = re.compile(rf"{_LABELS}|output|results?|outputs|error")
_SILENT = frozenset({"additional_tools", "compaction_trigger", "item_reference", "mcp_list_tools"})
_OUTCOMES = ("output", "outputs", "results", "error")
_SUMMARIES = frozenset({"compaction", "compaction_summary"})
# A client that has no place for an image may spell it out in a tool's result.
_ENCODED = re.compile(r'(base64,|"(?:data|b64_json|blob)": ?")[A-Za-z0-9+/]{4096,}+=*')


class Kind(Enum):
    INSTRUCTIONS = auto()
    PROMPT = auto()
    RESULT = auto()
    OUTPUT = auto()
    THINKING = auto()
    CALL = auto()
    SUMMARY = auto()


@dataclass(slots=True, eq=False)
class Part:
    """One text of a message. The origin of what stands in the model's place is only what it claims to be."""

    kind: Kind
    origin: Origin
    text: str
    ref: str | None = None  # the id of a call, or of the call that a result answers
    tool: str | None = None
    args: Any = None
    failed: bool = False
    may_be_a_reply: bool = (
        False  # A summary that stands in the model's place may be its answer to a question.
    )

    @property
    def is_the_models(self) -> bool:
        return self.kind in (Kind.OUTPUT, Kind.THINKING, Kind.CALL)


def messages_of(request: Json) -> list[Json]:
    """The request's messages or items, after its instructions."""
    listed = request.get("messages", request.get("input"))
    if not isinstance(listed, list):
        listed = [{"role": "user", "content": listed}]
    instructions = request.get("system") or request.get("instructions")
    first = [{"role": "system", "content": instructions}] if instructions else []
    return first + [each for each in listed if isinstance(each, dict)]


def is_reply(message: Json) -> bool:
    """Whether it stands in the model's place."""
    if "role" in message:
        return str(message["role"]) == "assistant"
    kind = str(message.get("type"))
    return kind == "reasoning" or kind.endswith("_call")


def offers_tools(request: Json, messages: list[Json]) -> bool:
    return bool(request.get("tools") or request.get("functions")) or any("tools" in each for each in messages)


def opening_of(message: Json, length: int) -> str:
    return "\n".join(str(each.get("text", ""))[:length] for each in blocks(message.get("content"))[:4])


def parts_of(message: Json, client: ModelClient) -> list[Part]:
    """Blank texts are left out, but an empty result still answers its call."""
    parts = _message(message, client) if "role" in message else _block(message, client, "user")
    return [
        part for part in parts if part.kind in (Kind.RESULT, Kind.SUMMARY) or part.tool or part.text.strip()
    ]


def _message(message: Json, client: ModelClient) -> Iterator[Part]:
    role, content = str(message["role"]), message.get("content")
    if role in ("tool", "function"):
        yield from _result(content, word(message.get("tool_call_id")) or word(message.get("name")), client)
        return
    if role == "assistant":
        thought = message.get("reasoning_content") or message.get("reasoning")
        yield Part(Kind.THINKING, Origin.AGENT, _words(thought))
        spoken = message.get("refusal") or mapping(message.get("audio")).get("transcript")
        content = _joined([*blocks(content), *blocks(spoken)])
    for block in blocks(content):
        yield from _block(block, client, role)
    for call in blocks(message.get("tool_calls")):
        yield _call(mapping(call.get("function") or call.get("custom")) | {"id": call.get("id")})
    if legacy := mapping(message.get("function_call")):
        yield _call(legacy | {"id": legacy.get("name")})


def _joined(content: list[Json]) -> list[Json]:
    """A provider splits one answer into a block for each citation."""
    runs: list[Json | list[str]] = []
    for block in content:
        if not isinstance(text := block.get("text"), str):
            runs.append(block)
        elif runs and isinstance(runs[-1], list):
            runs[-1].append(text)
        else:
            runs.append([text])
    return [{"type": "text", "text": "".join(each)} if isinstance(each, list) else each for each in runs]


def _block(block: Json, client: ModelClient, role: str) -> Iterator[Part]:
    kind = str(block.get("type"))
    if kind in MEDIA or kind in _SILENT:
        return
    if kind in _SUMMARIES:
        # OpenAI's item shows no words, so its blob stands for them. Anthropic's block has failed without any.
        text, sealed = _words(block.get("content")), block.get("encrypted_content")
        if text or (sealed and role != "assistant"):
            yield Part(Kind.SUMMARY, Origin.SUMMARY, text, None if text else digest(sealed))
    elif kind in ("thinking", "reasoning"):
        thought = [block.get(field) for field in ("thinking", "summary", "content")]
        yield Part(Kind.THINKING, Origin.AGENT, "\n".join(filter(None, map(_words, thought))))
    elif kind.endswith(("tool_use", "_call")):
        yield (call := _call(block))
        if outcome := _words([block[field] for field in _OUTCOMES if field in block]):
            yield Part(Kind.RESULT, Origin.TOOL, outcome, call.ref)  # The provider has run it.
    elif kind.endswith(("tool_result", "_output")):
        ref = word(block.get("tool_use_id")) or word(block.get("call_id"))
        content = block.get("content", block.get("output"))
        yield from _result(content, ref, client, failed=block.get("is_error") is True)
    elif kind in ("document", "search_result"):
        yield Part(Kind.PROMPT, Origin.TOOL, _words(block))
    else:
        yield from _text(_words(block), client, role)


def _text(text: str, client: ModelClient, role: str) -> Iterator[Part]:
    if client.is_summary(text):
        yield Part(Kind.SUMMARY, Origin.SUMMARY, text, may_be_a_reply=role == "assistant")
    elif role == "assistant":
        yield Part(Kind.OUTPUT, Origin.AGENT, text)
    elif role in ("system", "developer"):
        yield from (Part(Kind.INSTRUCTIONS, *each) for each in client.instructions(text))
    else:
        yield from (Part(Kind.PROMPT, *each) for each in client.prompt(text))


def _call(block: Json) -> Part:
    tool = word(block.get("name")) or str(block.get("type")).removesuffix("_call")
    if "arguments" in block or "input" in block:
        args = decoded(block["arguments"]) if "arguments" in block else block["input"]
    else:
        args = {name: value for name, value in block.items() if not _NO_ARGUMENTS.fullmatch(name)}
    try:
        text = json.dumps(args, sort_keys=True, ensure_ascii=False)  # Clients reorder and respace them.
    except RecursionError:
        args = text = str(block["arguments"])
    return Part(
        Kind.CALL, Origin.AGENT, text, word(block.get("call_id")) or word(block.get("id")), tool, args
    )


def _result(content: Any, ref: str | None, client: ModelClient, *, failed: bool = False) -> Iterator[Part]:
    (_, output), *others = client.result(_words(content))
    yield Part(Kind.RESULT, Origin.TOOL, output, ref, failed=failed)
    yield from (Part(Kind.PROMPT, origin, text, ref) for origin, text in others)


def _words(content: Any) -> str:
    text = content if isinstance(content, str) else "\n".join(filter(None, map(_words_in, blocks(content))))
    return _ENCODED.sub(r"\1…", text) if len(text) > 4096 else text


def _words_in(block: Json) -> str:
    if isinstance(text := block.get("text"), str):
        return text
    if str(block.get("type")) in MEDIA or mapping(block.get("source")).get("type") == "base64":
        return ""
    if isinstance(inner := block.get("content"), list | dict):
        return "\n".join(filter(None, (_words_in(block | {"content": None}), _words(inner))))
    return "\n".join(text for _, text in leaves(block, without=_NO_WORDS))
