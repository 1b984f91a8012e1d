"""Putting a model's reply together from its events, into the messages that a later request will send back."""

from collections import defaultdict
from typing import Any

from gateway.base.loose_json import Json, mapping, word
from gateway.harnesses.messages import blocks

_LONGEST = 16 * 2**20  # characters of a stream's pieces, each of which counts for `_PIECE` more
_PIECE = 16
_MOST_BLOCKS = 1000
_STREAMED = ("text", "thinking", "partial_json")
_SPOKEN = ("content", "reasoning_content", "reasoning", "refusal")
# For each event of Responses that adds to an item: the item's type, and the field that it adds to.
_ITEM_DELTAS = {
    "response.output_text.delta": ("message", "content"),
    "response.refusal.delta": ("message", "content"),
    "response.reasoning_text.delta": ("reasoning", "content"),
    "response.reasoning_summary_text.delta": ("reasoning", "summary"),
}


class _Growing:
    """An object whose texts arrive in pieces."""

    def __init__(self, start: Json | None = None) -> None:
        self.start = start or {}
        self.pieces: defaultdict[str, list[str]] = defaultdict(list)

    def whole(self) -> Json:
        grown = {name: (word(self.start.get(name)) or "") + "".join(it) for name, it in self.pieces.items()}
        return self.start | grown


class Reply:
    """It takes the events of any of the three APIs, or a whole reply, and changes none of them."""

    def __init__(self) -> None:
        self.id: str | None = None
        self.is_whole = False
        self._room = _LONGEST
        self._blocks: dict[str, _Growing] = {}  # Messages
        self._choices: dict[str, _Growing] = {}  # Chat Completions
        self._calls: dict[tuple[str, str], _Growing] = {}
        self._items: dict[str, _Growing] = {}  # Responses
        self._done: list[Json] = []

    def add(self, event: Json) -> None:
        kind, index = str(event.get("type")), str(event.get("index"))
        if "choices" in event:
            for choice in blocks(event["choices"]):
                self._choice(choice)
        elif kind == "content_block_delta":
            block, delta = self._blocks.get(index), mapping(event.get("delta"))
            if block and delta.get("type") == "compaction_delta":  # Each has the whole summary.
                block.start = block.start | {"content": delta.get("content")}
            else:
                self._grow(block, delta, _STREAMED)
        elif kind == "content_block_start":
            self._open(self._blocks, index, mapping(event.get("content_block")))
        elif kind == "message_stop":
            self.is_whole = True
        elif kind == "message":
            self._done, self.is_whole = [{"role": "assistant", "content": event.get("content")}], True
        elif kind.startswith("response."):
            self._response_event(kind, event)
        elif event.get("object") == "response.compaction":  # Its other items are kept from the request.
            summaries = [
                each for each in blocks(event.get("output")) if "compaction" in str(each.get("type"))
            ]
            self._response(event | {"output": summaries})
        elif "output" in event:
            self._response(event)

    def messages(self) -> list[Json]:
        content = [each.whole() for each in self._blocks.values()]
        content = [
            each | {"arguments": each["partial_json"]} if each.get("partial_json") else each
            for each in content
        ]
        found = [{"role": "assistant", "content": content}] if content else []
        for name, choice in self._choices.items():
            calls = (each.whole() for (of, _), each in self._calls.items() if of == name)
            asked = [{"id": call.get("id"), "function": call} for call in calls]
            found.append(choice.whole() | {"role": "assistant", "tool_calls": asked})
        return [*found, *self._done, *(each.whole() for each in self._items.values())]

    def _choice(self, choice: Json) -> None:
        self.is_whole |= bool(choice.get("finish_reason"))
        if "message" in choice and "delta" not in choice:
            self._done.append(mapping(choice["message"]) | {"role": "assistant"})
            self.is_whole = True
            return
        name, delta = str(choice.get("index") or 0), mapping(choice.get("delta"))
        self._grow(self._open(self._choices, name, {}), delta, _SPOKEN)
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for piece in blocks(delta.get("tool_calls")) + legacy:
            asked = mapping(piece.get("function") or piece.get("custom"))
            # Some servers number no calls, and send each whole.
            key = name, str(piece.get("index", piece.get("id")))
            call = self._open(self._calls, key, {"id": piece.get("id") or asked.get("name")})
            self._grow(call, asked, ("name", "arguments", "input"))

    def _response_event(self, kind: str, event: Json) -> None:
        if kind in _ITEM_DELTAS:
            item, field = _ITEM_DELTAS[kind]
            start = {"type": item, "role": "assistant"} if item == "message" else {"type": item}
            self._grow(self._open(self._items, item, start), {field: event.get("delta")}, (field,))
        elif kind == "response.output_item.done" and len(self._done) < _MOST_BLOCKS:
            self._done.append(done := mapping(event.get("item")))
            self._items.pop(str(done.get("type")), None)
        elif kind in ("response.completed", "response.incomplete"):
            self._response(mapping(event.get("response")))

    def _response(self, response: Json) -> None:
        """Some providers repeat every item here, and others none."""
        self.id, self.is_whole = word(response.get("id")), response.get("status") not in ("queued", "failed")
        if len(output := blocks(response.get("output"))) >= max(1, len(self._done)):
            self._done, self._items = output, {}

    def _open(self, among: dict[Any, _Growing], key: object, start: Json) -> _Growing | None:
        if key not in among and len(among) < _MOST_BLOCKS:
            among[key] = _Growing(start)
        return among.get(key)

    def _grow(self, growing: _Growing | None, delta: Json, fields: tuple[str, ...]) -> None:
        for field in fields:
            if growing and self._room > 0 and (piece := word(delta.get(field))):
                growing.pieces[field].append(piece)
                self._room -= len(piece) + _PIECE
