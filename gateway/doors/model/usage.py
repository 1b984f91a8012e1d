"""What one request has used: the provider's figures, or an estimate where it gave none.

A client can keep the figures from coming, by not asking for them or by hanging up first. That must not be a
way around the budget, so an estimate errs on the high side.
"""

import time

from gateway.base.loose_json import Json, leaves, mapping, objects, word
from gateway.log.records import Usage

_BYTES_PER_TOKEN = 3  # English has about four.
_TOKENS_PER_SECOND = 100  # Reasoning is billed and often not shown, so only the time tells of it.
_TOKENS_PER_IMAGE = 3000
_STORED_HISTORY = 100_000  # The request only names it, so its length is unknown.
_NO_LIMIT = 128_000  # About the most that a model writes in one reply.
USUAL_MOST_OUTPUT = 32_000
_WRITTEN = frozenset(
    {"text", "thinking", "partial_json", "content", "delta", "arguments", "reasoning", "reasoning_content"}
)


class Tally:
    """Reads the figures of all three dialects, whose names do not clash."""

    def __init__(self, request: Json, most_output: int | None) -> None:
        self._request = request
        self._most_output = most_output or _NO_LIMIT
        self._sent_at: float | None = None
        self._figures: Json = {}
        self._model: str | None = None
        self._is_final = self._has_failed = self._is_answered = False
        self._written = 0

    @property
    def is_sent(self) -> bool:
        return self._sent_at is not None

    def sending(self) -> None:
        self._sent_at = time.monotonic()

    def not_billed(self) -> None:
        self._sent_at = None

    def read(self, data: Json) -> None:
        """Takes each event of a stream, or a whole reply."""
        self._is_answered, kind = True, word(data.get("type")) or ""
        reply = mapping(data.get("response") or (kind == "message_start" and data.get("message")) or data)
        self._model = word(reply.get("model")) or self._model
        self._has_failed |= bool(reply.get("error")) or kind == "error"
        if tier := word(reply.get("service_tier")):
            self._figures["service_tier"] = tier
        if figures := mapping(reply.get("usage")):
            self._figures |= {name: value for name, value in figures.items() if value is not None}
        written = 0
        if not kind.startswith("response.") or kind.endswith(".delta"):  # Its other events only repeat.
            said = [data.get(key) for key in ("choices", "content", "output")]
            texts = leaves([said, {"delta": data.get("delta")}])
            written = sum(_size(text) for key, text in texts if key in _WRITTEN)
        self._written += written
        # Some servers give running figures, which the next piece of text outdates.
        self._is_final = (bool(figures) and kind != "message_start") or (self._is_final and not written)

    def usage(self) -> Usage | None:
        if self._sent_at is None:
            return None
        usage = _counted(self._figures)
        if self._model:
            usage["model"] = self._model
        if self._is_final and usage["input_tokens"]:
            return usage
        if self._has_failed and not (self._written or usage["input_tokens"]):
            return None
        unseen = min(self._unseen(time.monotonic() - self._sent_at), self._most_output)
        usage["input_tokens"] = usage["input_tokens"] or estimated_input(self._request)
        usage["output_tokens"] = max(usage["output_tokens"], self._written // _BYTES_PER_TOKEN + 1, unseen)
        usage["estimated"] = True
        return usage

    def _unseen(self, seconds: float) -> int:
        """The output that the provider may have written without showing it."""
        if self._request.get("background"):  # It goes on after the connection has ended.
            return self._most_output
        by_time = int(seconds * _TOKENS_PER_SECOND)
        if self._is_answered or self._request.get("stream"):
            return by_time
        # Many providers finish a reply that is not streamed, and bill for it, after we have left.
        return max(by_time, USUAL_MOST_OUTPUT)


def estimated_input(request: Json) -> int:
    """An image is billed by its size in pixels, which is far less than its base64 would be as text."""
    tokens = sum(
        min(_size(text), _TOKENS_PER_IMAGE * _BYTES_PER_TOKEN) if _is_image(key, text) else _size(text)
        for key, text in leaves(request)
    )
    is_continued = any(request.get(key) for key in ("previous_response_id", "conversation", "thread"))
    return tokens // _BYTES_PER_TOKEN + 1 + _STORED_HISTORY * is_continued


def _is_image(key: str, text: str) -> bool:
    if key == "data":  # These are how PNG, JPEG, GIF and WebP begin in base64.
        return text.startswith(("iVBORw0KGg", "/9j/", "R0lGOD", "UklGR"))
    return key in ("url", "image_url") and text.startswith("data:image/")


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _counted(figures: Json) -> Usage:
    # A compaction, an advisor or a fallback within the request is listed only among the iterations.
    iterations = objects(figures.get("iterations"))

    def total(*path: str) -> int:
        return max(_number(figures, *path), sum(_number(each, *path) for each in iterations))

    # Anthropic's `input_tokens` leaves out what came from the cache or went into it, and OpenAI's does not.
    read, written = total("cache_read_input_tokens"), total("cache_creation_input_tokens")
    details = mapping(figures.get("input_tokens_details") or figures.get("prompt_tokens_details"))
    inputs = total("prompt_tokens") or total("input_tokens") + read + written
    # Some providers count reasoning only in the total.
    outputs = max(total("completion_tokens"), total("output_tokens"), total("total_tokens") - inputs)
    usage = Usage(input_tokens=inputs, output_tokens=outputs)
    if read := read or _number(details, "cached_tokens"):
        usage["cache_read_tokens"] = read
    if written := written or _number(details, "cache_write_tokens"):
        usage["cache_write_tokens"] = written
    if for_an_hour := total("cache_creation", "ephemeral_1h_input_tokens"):
        usage["cache_write_1h_tokens"] = for_an_hour
    if searches := total("server_tool_use", "web_search_requests"):
        usage["web_searches"] = searches
    if tier := {key: value[:40] for key in ("service_tier", "speed") if (value := word(figures.get(key)))}:
        usage["tier"] = tier
    return usage


def _number(figures: object, *path: str) -> int:
    for key in path:
        figures = mapping(figures).get(key)
    return int(figures) if isinstance(figures, int | float) and 0 < figures < 2**63 else 0
