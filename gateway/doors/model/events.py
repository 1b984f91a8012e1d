"""Server-sent events, each with the bytes that it came in, so that it can be passed on unchanged."""

import json
import re
from itertools import pairwise
from typing import NamedTuple

from gateway.base.loose_json import Json, mapping, word

DONE = b"[DONE]"  # It ends a stream of Chat Completions.

_LINE_END = rb"(?:\r\n|\n|\r(?!\n))"
_BLANK_LINE = re.compile(_LINE_END + _LINE_END)  # Written with `{2}`, it is searched for far more slowly.
_LONGEST_BLANK_LINE = 4


class Event(NamedTuple):
    raw: bytes
    data: Json  # It is empty for a comment, and for whatever is not a JSON object.
    name: str | None  # its `type`, or else `[DONE]`

    @classmethod
    def read(cls, raw: bytes) -> "Event":
        lines = raw.removeprefix(b"\xef\xbb\xbf").splitlines()
        data = b"\n".join([line[5:] for line in lines if line.startswith(b"data:")]).strip()
        value = json_object(text := data.decode(errors="replace"))
        return cls(raw, value, text if data == DONE else word(value.get("type")))


def json_object(content: bytes | str) -> Json:
    try:
        return mapping(json.loads(content))
    except (ValueError, RecursionError):
        return {}


def written(data: Json) -> bytes:
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


class Splitter:
    def __init__(self) -> None:
        self.rest = bytearray()  # The start of an event that has not ended yet.

    def feed(self, chunk: bytes) -> list[bytes]:
        searched = max(0, len(self.rest) - _LONGEST_BLANK_LINE)
        self.rest += chunk
        ends = [0, *(found.end() for found in _BLANK_LINE.finditer(self.rest, searched))]
        events = [bytes(self.rest[start:end]) for start, end in pairwise(ends)]
        del self.rest[: ends[-1]]
        return events
