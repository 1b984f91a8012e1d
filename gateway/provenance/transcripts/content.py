"""A message's content: its blocks, and the elements that a harness wraps around a prompt."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from gateway.provenance.loose_json import Json, mapping, strings, word
from gateway.provenance.origin import Origin

# Blocks that hold no text to search.
MEDIA = frozenset(
    {"image", "image_url", "input_image", "input_audio", "input_file", "file", "redacted_thinking"}
)

_OPENING_TAG = re.compile(r"\s*+<([\w-]++)[^<>\n]*+>")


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
