"""Messages in the shapes of the Anthropic and OpenAI APIs, which most harnesses store too."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from gateway.base.loose_json import Json, decoded, mapping, strings, word
from gateway.base.origin import Origin
from gateway.harnesses.events import Compaction, Event, Format, Place, Text, ToolCall, ToolResult, digest

# Blocks that hold no text to search.
MEDIA = frozenset(
    {"image", "image_url", "input_image", "input_audio", "input_file", "file", "redacted_thinking"}
)

_OPENING_TAG = re.compile(r"\s*+<([\w-]++)[^<>\n]*+>")
# Who wrote which part of a block of text, given the block's position in its message.
Authors = Callable[[int, str], Iterable[tuple[Origin, str]]]

_ROLES = {
    "user": Origin.TERMINAL,
    "assistant": Origin.AGENT,
    "system": Origin.HARNESS,
    "developer": Origin.HARNESS,
}
_TEXTS = frozenset({"text", "input_text", "output_text", "refusal"})
_CALLS = frozenset({"tool_use", "server_tool_use", "mcp_tool_use", "function_call", "custom_tool_call"})
_OUTPUTS = frozenset({"function_call_output", "custom_tool_call_output", "local_shell_call_output"})
_ITEMS = _CALLS | _OUTPUTS | {"reasoning"}


def blocks(content: Any) -> list[Json]:
    """A message's content as a list of blocks. A bare string is one text block."""
    items = content if isinstance(content, list) else [] if content is None else [content]
    return [{"type": "text", "text": item} if isinstance(item, str) else mapping(item) for item in items]


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    readable = (block for block in blocks(content) if block.get("type") not in MEDIA)
    return "\n".join(word(block.get("text")) or _unlabelled(block) for block in readable)


def _unlabelled(block: Json) -> str:
    if mapping(block.get("source")).get("type") == "base64":
        return ""
    return "\n".join(strings({key: value for key, value in block.items() if key != "type"}))


def inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]


def unwrap(text: str, wrappers: Mapping[str, Origin], rest: Origin) -> Iterator[tuple[Origin, str]]:
    """Split off the elements that a harness puts in front of a prompt. What follows them is `rest`."""
    start = 0
    while (tag := _OPENING_TAG.match(text, start)) and tag[1] in wrappers:
        closing = f"</{tag[1]}>"
        if (end := text.find(closing, tag.end())) < 0:
            # Either the harness's text was cut short, or a person began a sentence with its tag.
            rest = Origin.UNVERIFIED if rest is Origin.TERMINAL else rest
            break
        yield wrappers[tag[1]], text[start : end + len(closing)].lstrip()
        start = end + len(closing)
    if text[start:].strip():
        yield rest, text[start:].lstrip() if start else text


def all_by(origin: Origin) -> Authors:
    return lambda _, text: [(origin, text)]


def read_blocks(
    content: object, at: Place, name: str, authors: Authors, *, own: bool, ref: str | None = None
) -> Iterator[Event]:
    """The events of one message, which `name` identifies. With `own`, the model wrote it."""
    for index, block in enumerate(blocks(content)):
        kind, here = str(block.get("type")), f"{name}:{index}"
        if kind in _TEXTS:
            for part, (origin, text) in enumerate(authors(index, text_of(block.get("text") or block))):
                yield Text(at, f"{here}.{part}", origin, "output" if own else "prompt", text, ref)
        elif kind == "thinking":
            yield Text(at, here, Origin.AGENT, "thinking", text_of(block.get("thinking")))
        elif kind == "compaction":
            yield Compaction(at, here, text_of(block.get("content")))
        elif kind in ("document", "search_result"):
            yield Text(at, here, Origin.TOOL, "prompt", text_of(block), ref)
        elif kind.endswith("tool_result"):
            call = word(block.get("tool_use_id")) or here
            text = text_of(block.get("content"))
            yield ToolResult(at, f"result:{call}", call, text, failed=block.get("is_error") is True)
        elif kind not in MEDIA:
            yield read_item(block, at, here)


def read_item(item: Json, at: Place, name: str) -> Event:
    """A call, an output or a piece of reasoning."""
    kind, call = item.get("type"), word(item.get("call_id")) or word(item.get("id")) or name
    if kind in _CALLS and (tool := word(item.get("name"))):
        args = decoded(item["arguments"]) if "arguments" in item else item.get("input")
        return ToolCall(at, f"call:{call}", call, tool, args)
    if kind in _OUTPUTS:
        return ToolResult(at, f"result:{call}", call, text_of(item.get("output")))
    if kind == "reasoning":
        thought = text_of([*blocks(item.get("summary")), *blocks(item.get("content"))])
        return Text(at, name, Origin.AGENT, "thinking", thought)
    return at.unread("unknown content", kind)


class MessageList(Format):
    """A plain list of messages, as an agent's own loop keeps it. Only the `user` role says who typed."""

    hookless_tools = ("web_search", "web_fetch")

    def __init__(self) -> None:
        self._line = 0
        self._position = 0  # among the messages of that line

    def claims(self, record: Json) -> bool:
        kind = record.get("type")
        return "role" in record or kind in _ITEMS or (kind is None and "messages" in record)

    def nested(self, record: Json) -> list[object]:
        if not _is_header(record):
            return []
        system = [{"role": "system", "content": record["system"]}] if record.get("system") else []
        return [*system, *record["messages"]]

    def read(self, record: Json, at: Place) -> Iterator[Event]:
        if _is_header(record):
            return
        self._line, self._position = at.line, self._position + 1 if at.line == self._line else 1
        # Such lists reuse ids like `call_1`, and repeat messages like "yes": only the place tells them apart.
        name = digest(at.file, at.line, self._position)
        at = at._replace(session=at.session or at.file)
        for event in self._events(record, at, name):
            if isinstance(event, ToolCall | ToolResult):
                event.id = f"{name}:{event.id}"
            yield event

    def _events(self, record: Json, at: Place, name: str) -> Iterator[Event]:
        role, content = record.get("role"), record.get("content")
        if role is None:
            yield read_item(record, at, name)
        elif role in ("tool", "function"):
            call = word(record.get("tool_call_id")) or word(record.get("name")) or name
            yield ToolResult(at, f"result:{call}", call, text_of(content))
        elif role not in _ROLES:
            yield at.unread("unknown role", role)
        elif content is None and role != "assistant":
            yield at.unread("a message without content")
        else:
            yield Text(at, name, Origin.AGENT, "thinking", text_of(record.get("reasoning_content")))
            yield from read_blocks(content, at, name, all_by(_ROLES[role]), own=role == "assistant")
            calls = blocks(record.get("tool_calls"))
            if legacy := mapping(record.get("function_call")):
                calls.append({"id": legacy.get("name"), "function": legacy})
            for index, call_block in enumerate(calls):
                asked = mapping(call_block.get("function") or call_block.get("custom"))
                item = asked | {"type": "function_call", "id": call_block.get("id")}
                yield read_item(item, at, f"{name}:call{index}")


def _is_header(record: Json) -> bool:
    return "role" not in record and record.get("type") is None
