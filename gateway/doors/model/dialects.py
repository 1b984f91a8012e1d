"""The replies of Anthropic's Messages, and of OpenAI's Chat Completions and Responses.

An object follows one reply. It is shown each event that has been sent on. So it can tell at any time how the
part that the client has would be ended with a sentence of ours. If the client has nothing yet, that ending is
a whole reply.

A provider may send any JSON, so nothing here relies on a field being there or having its type.
"""

import time
from abc import ABC, abstractmethod
from typing import Any
from uuid import uuid4

from gateway.base.loose_json import Json, mapping, objects, word
from gateway.doors.model.events import DONE, Event, written


class Dialect(ABC):
    _LAST_EVENTS: tuple[bytes, ...]  # By one of these a client knows that the reply is over.

    def __init__(self, request: Json) -> None:
        self._request = request
        self._model = word(request.get("model")) or ""
        self.is_in_call = False  # The client has a part of a tool call.
        self.has_ended = False  # The last event has arrived.

    def arrived(self, events: list[bytes]) -> int:
        """Returns how many of them come before the reply's last event. Few have to be parsed for that."""
        for index, raw in enumerate(events):
            for name in self._LAST_EVENTS:
                if self.has_ended or (name in raw and Event.read(raw).name == name.decode()):
                    self.has_ended = True
                    return index
        return len(events)

    @abstractmethod
    def sent(self, data: Json) -> None: ...

    @abstractmethod
    def ending(self, text: str) -> bytes | None:
        """The events that end the turn with `text`. None if the client would keep something unusable."""

    @abstractmethod
    def whole(self, text: str) -> Json:
        """A reply that is not streamed, and ends the turn with `text`."""


class Messages(Dialect):
    _LAST_EVENTS = (b"message_stop",)
    _has_started = False
    _blocks = 0
    _last_block: object = None  # its type
    _is_open = False
    _has_stop_reason = False

    def sent(self, data: Json) -> None:
        match data.get("type"):
            case "message_start":
                self._has_started = True
            case "content_block_start":
                self._blocks += 1
                self._last_block, self._is_open = mapping(data.get("content_block")).get("type"), True
                self.is_in_call |= self._last_block == "tool_use"
            case "content_block_stop":
                self._is_open = self.is_in_call = False
            case "message_delta":
                self._has_stop_reason = True

    def ending(self, text: str) -> bytes | None:
        if self._has_stop_reason:
            return written({"type": "message_stop"})
        # The provider refuses a history that has thinking with no signature, or its own call with no result.
        lacks_result = self._last_block in ("server_tool_use", "mcp_tool_use")
        if lacks_result or (self._is_open and self._last_block != "text"):
            return None
        events: list[Json] = []
        if not self._has_started:
            message: Json = {**self.whole(text), "content": [], "stop_reason": None}
            events.append({"type": "message_start", "message": message})
        # An open block is carried on, since the provider would also refuse one that has stayed empty.
        index = self._blocks - self._is_open
        if not self._is_open:
            block = {"type": "text", "text": ""}
            events.append({"type": "content_block_start", "index": index, "content_block": block})
        delta = {"type": "text_delta", "text": f"\n\n{text}" if self._is_open else text}
        stop = {"stop_reason": "end_turn", "stop_sequence": None}
        events += [
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 0}},
            {"type": "message_stop"},
        ]
        return b"".join(map(written, events))

    def whole(self, text: str) -> Json:
        return {
            "id": f"msg_{uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": self._model,
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }


class ChatCompletions(Dialect):
    _LAST_EVENTS = (DONE,)

    def __init__(self, request: Json) -> None:
        super().__init__(request)
        self._head = {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": self._model}
        self._calling: set[int] = set()
        self._is_finished: dict[int, bool] = {}  # for each choice that the client has seen

    def sent(self, data: Json) -> None:
        for choice in objects(data.get("choices")):
            if not self._is_finished:
                self._head |= {key: data[key] for key in self._head if data.get(key)}
            if not self._is_finished.get(index := _index(choice)):
                self._is_finished[index] = bool(choice.get("finish_reason"))
            delta = mapping(choice.get("delta"))
            if choice.get("finish_reason"):
                self._calling.discard(index)
            elif delta.get("tool_calls") or delta.get("function_call"):
                self._calling.add(index)
        self.is_in_call = bool(self._calling)

    def ending(self, text: str) -> bytes:
        delta = {"content": f"\n\n{text}"} if self._is_finished else {"role": "assistant", "content": text}
        chunks: list[Json] = [
            {"choices": [{"index": index, **step}]}
            for index, is_finished in (self._is_finished or {0: False}).items()
            for step in ({"delta": delta, "finish_reason": None}, {"delta": {}, "finish_reason": "stop"})
            if not is_finished
        ]
        if mapping(self._request.get("stream_options")).get("include_usage"):
            chunks.append({"choices": [], "usage": self.whole(text)["usage"]})
        head = {**self._head, "object": "chat.completion.chunk"}
        return b"".join(written(head | chunk) for chunk in chunks) + b"data: [DONE]\n\n"

    def whole(self, text: str) -> Json:
        message = {"role": "assistant", "content": text, "refusal": None}
        return {
            **self._head,
            "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        }


class Responses(Dialect):
    _LAST_EVENTS = (b"response.completed", b"response.incomplete", b"response.failed")
    # These are no calls for the client to run. An item of any other kind may be one.
    _PLAIN_ITEMS = (
        *("message", "reasoning", "compaction", "web_search_call", "file_search_call"),
        *("code_interpreter_call", "image_generation_call", "mcp_call", "mcp_list_tools"),
    )

    def __init__(self, request: Json) -> None:
        super().__init__(request)
        self._calling: set[int] = set()
        self._created: Json | None = None
        self._next_number = self._next_index = 0
        self._done: list[Json] = []
        self._open: tuple[int, Json, list[str]] | None = None  # a message, with its index and text so far

    def sent(self, data: Json) -> None:
        self._next_number = max(self._next_number, _index(data, "sequence_number") + 1)
        match data:
            case {"type": "response.created", "response": dict(response)}:
                self._created = response
            case {"type": "response.output_item.added", "item": dict(item)}:
                if item.get("type") == "message":
                    self._open = (self._next_index, item, [])
                elif item.get("type") not in self._PLAIN_ITEMS:
                    self._calling.add(_index(data, "output_index"))
                self._next_index += 1
            case {"type": "response.output_text.delta", "delta": str(text)} if self._open:
                self._open[2].append(text)
            case {"type": "response.output_item.done", "item": dict(item)}:
                self._done.append(item)
                self._calling.discard(_index(data, "output_index"))
                if item.get("type") == "message":
                    self._open = None
        self.is_in_call = bool(self._calling)

    def ending(self, text: str) -> bytes:
        whole, output = self.whole(text), list(self._done)
        [message], events = whole["output"], list[Json]()
        if self._created is None:
            begun: Json = {**whole, "status": "in_progress", "output": [], "usage": None}
            events.append({"type": "response.created", "response": begun})
        if self._open:
            index, item, pieces = self._open
            output.append(item | {"status": "completed", "content": [_output_text("".join(pieces))]})
            events.append({"type": "response.output_item.done", "output_index": index, "item": output[-1]})
        ended = {"status": "completed", "output": [*output, message], "usage": whole["usage"]}
        at_item = {"output_index": self._next_index}
        at_part = {**at_item, "item_id": message["id"], "content_index": 0}
        empty = message | {"status": "in_progress", "content": []}
        events += [
            {"type": "response.output_item.added", **at_item, "item": empty},
            {"type": "response.content_part.added", **at_part, "part": _output_text("")},
            {"type": "response.output_text.delta", **at_part, "delta": text, "logprobs": []},
            {"type": "response.output_text.done", **at_part, "text": text, "logprobs": []},
            {"type": "response.content_part.done", **at_part, "part": _output_text(text)},
            {"type": "response.output_item.done", **at_item, "item": message},
            {"type": "response.completed", "response": (self._created or whole) | ended},
        ]
        numbered = enumerate(events, self._next_number)
        return b"".join(written(event | {"sequence_number": number}) for number, event in numbered)

    def whole(self, text: str) -> Json:
        message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "status": "completed"}
        return {
            # A client that chains its requests goes on from this id, which the provider must know.
            "id": word(self._request.get("previous_response_id")) or f"resp_{uuid4().hex}",
            "object": "response",
            "created_at": int(time.time()),
            "model": self._model,
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "output": [message | {"content": [_output_text(text)]}],
            "parallel_tool_calls": False,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": 0,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": 0,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": 0,
            },
        }


def _output_text(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}


def _index(data: Json, key: str = "index") -> int:
    index: Any = data.get(key)
    return index if isinstance(index, int) else 0
