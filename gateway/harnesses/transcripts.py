"""Readers that turn a harness's transcript into one stream of events.

- A label comes from the fields and wrappers that the harness wrote. None can be `operator`.
- A person's words are never labelled as the agent's for want of evidence.
- A record that is broken or unknown becomes an `Unread` event. Nothing in a file raises.
- A copy has the same `id` as its original, and is passed on once.

`files` finds and splits files, `reader` takes one record at a time, and each format has a module.
"""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from gateway.base.loose_json import Json, decoded, mapping, strings, word
from gateway.base.origin import Origin
from gateway.base.tool_names import QUESTION_TOOLS, SCHEDULING_TOOLS
from gateway.harnesses import messages
from gateway.harnesses.claude_code import transcript as claude
from gateway.harnesses.codex.transcript import Codex
from gateway.harnesses.events import Compaction, Event, Place, Text, ToolCall, ToolResult, Unread, log_time
from gateway.harnesses.gemini import transcript as gemini

__all__ = [
    "Compaction",
    "Event",
    "Place",
    "Reader",
    "Text",
    "ToolCall",
    "ToolResult",
    "Transcripts",
    "Unread",
]


# MERGED
# One file's records in, one at a time; events out. Each record's shape tells its format.


_QUOTED = re.compile(r"'([^']+)'|\"([^\"]+)\"")
_OUR_REFUSAL = re.compile(
    r"(PreToolUse:\S+ hook error|Command blocked by PreToolUse hook|Tool execution blocked): Anchorgate: "
)
_DISTINCTIVE_BYTES = 12  # a person may well type anything shorter too
_OPEN_CALLS = 1000
# What a record of the wrong shape raises when it is taken apart.
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError)


class RecentIds:
    """Remembers at least the latest `size` ids, in memory that stops growing."""

    def __init__(self, size: int = 100_000) -> None:
        self._size = size
        self._newer: set[int] = set()
        self._older: set[int] = set()

    def is_new(self, name: str) -> bool:
        key = hash(name)
        known = key in self._newer or key in self._older
        if len(self._newer) >= self._size:
            self._older, self._newer = self._newer, set()
        self._newer.add(key)
        return not known


class Reader:
    """It is fed from the start of a file, since Codex and Gemini name the session only there."""

    def __init__(self, file: str, *, seen: RecentIds | None = None) -> None:
        self._file = file
        self._seen = seen or RecentIds()
        self._line = 0
        self._position = 0  # among the messages of one line
        self._claude = claude.ClaudeCode()
        self._codex = Codex()
        self._gemini = gemini.Gemini()
        self._messages = messages.Messages()
        self._tools: dict[str, str] = {}
        self._scheduled: deque[str] = deque(maxlen=100)
        self._keyed_in: deque[str] = deque(maxlen=10)

    def feed(self, record: object, line: int) -> list[Event]:
        """The events that this record completes. Pass None for a line that is not JSON."""
        if line != self._line:
            self._line, self._position = line, 0
        return self._fresh(self._guarded(record, Place(self._file, line)))

    def finish(self) -> list[Event]:
        """The events that were waiting for a later record, when none will come."""
        return self._fresh(self._claude.finish())

    def _guarded(self, record: object, at: Place) -> Iterator[Event]:
        try:
            if isinstance(record, dict):
                yield from self._read(record, at._replace(time=log_time(record.get("timestamp")) or at.time))
            elif isinstance(record, list):
                for each in record:
                    yield from self._guarded(each, at)
            else:
                yield Unread(at, "not a JSON record")
        except _MALFORMED:
            yield Unread(at, "a malformed record")

    def _read(self, record: Json, at: Place) -> Iterable[Event]:
        kind = record.get("type")
        if "payload" in record:
            return self._codex.read(record, at)
        if kind in gemini.RECORDS and "id" in record and "message" not in record:
            return self._gemini.read(record, at)
        if kind == "progress":
            return self._guarded(list(claude.nested(record)), at)
        if "role" in record or kind in messages.ITEMS:
            self._position += 1
            return self._messages.read(record, at, self._position)
        if kind in claude.RECORDS:
            return self._claude.read(record, at)
        if kind is None and record.keys() & {"messages", "projectHash", "$set", "$patch", "$rewindTo"}:
            header = mapping(record.get("$set")) or record
            self._gemini.begin(header)
            system = [{"role": "system", "content": header["system"]}] if header.get("system") else []
            return self._guarded([*system, *header.get("messages", ())], at)
        return [Unread(at, f"unknown record: {kind!s:.60}" if kind else "unknown record")]

    def _fresh(self, events: Iterable[Event]) -> list[Event]:
        fresh: list[Event] = []
        for event in events:
            if (isinstance(event, Text) and not event.text.strip()) or not self._seen.is_new(event.id):
                continue
            fresh.append(event)
            if isinstance(event, ToolCall):
                self._note(event)
            elif isinstance(event, ToolResult):
                event.tool = self._tools.get(event.ref)
                if _OUR_REFUSAL.match(event.text):
                    event.origin = Origin.GATEWAY
                fresh += _answers(event)
            elif isinstance(event, Text) and event.origin in (Origin.TERMINAL, Origin.HARNESS):
                event.origin = self._sent_to_itself(event) or event.origin
                if any(_could_forge(earlier, event) for earlier in fresh):
                    event.origin = Origin.UNVERIFIED
        return fresh

    def _note(self, call: ToolCall) -> None:
        self._tools[call.ref] = call.tool
        if len(self._tools) > _OPEN_CALLS:
            del self._tools[next(iter(self._tools))]
        args = mapping(call.args)
        if call.tool in SCHEDULING_TOOLS and (prompt := word(args.get("prompt"))):
            self._scheduled.append(prompt.strip())
        elif keys := (word(args.get("command")) or "").partition("send-keys")[2]:
            self._keyed_in += ((single or double).strip() for single, double in _QUOTED.findall(keys))

    def _sent_to_itself(self, prompt: Text) -> Origin | None:
        """A prompt that the agent scheduled, or keyed into its own terminal, looks like any other."""
        text = prompt.text.strip()
        if text in self._keyed_in:
            self._keyed_in.remove(text)
        elif text not in self._scheduled:
            return None
        distinctive = len(text.encode(errors="replace")) >= _DISTINCTIVE_BYTES
        return Origin.AGENT if distinctive or prompt.origin is Origin.HARNESS else Origin.UNVERIFIED


def _could_forge(result: Event, words: Text) -> bool:
    """An MCP server writes all of its own result, so it can word one like a person's refusal."""
    from_server = isinstance(result, ToolResult) and (result.tool or "").startswith("mcp__")
    return from_server and words.id.startswith(f"{result.id}:")


def _answers(result: ToolResult) -> list[Text]:
    """What a person answered to a tool that asks them. It is moved out of the result, to count once."""
    if result.tool not in QUESTION_TOOLS or not (answers := mapping(decoded(result.text)).get("answers")):
        return []
    result.origin, result.text = Origin.HARNESS, ""
    said = enumerate(strings(answers))
    return [Text(result.at, f"{result.id}:{index}", Origin.TERMINAL, "prompt", text) for index, text in said]


# MERGED
# Finding transcript files, and splitting them into records with line numbers.


# A line, or a file that is one JSON document, is held in memory whole. A larger one is left unread.
_LARGEST = 128 * 1024 * 1024
_OPENING = 64 * 1024
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder(strict=False)


class Transcripts:
    """The events of the given files, and of those in the given folders. The counts grow as it is read."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.files = files_at(paths)
        self.records = 0
        self.unread = 0  # records that were not understood, or not in full
        self.bytes_read = 0

    def __iter__(self) -> Iterator[Event]:
        seen = RecentIds()  # shared, because a resumed session's file begins with a copy of the old one
        self.records = self.unread = self.bytes_read = 0
        for file in self.files:
            try:
                yield from self._read(file, Reader(str(file), seen=seen))
            except OSError as error:
                self.records += 1
                self.unread += 1
                yield Unread(Place(str(file), 0), f"cannot be read: {error.strerror or error}")

    def _read(self, file: Path, reader: Reader) -> Iterator[Event]:
        with file.open("rb", buffering=1024 * 1024) as stream:
            for line, record in records_in(stream):
                events = reader.feed(record, line)
                self.records += 1
                self.unread += any(isinstance(event, Unread) for event in events)
                yield from events
            self.bytes_read += stream.tell()
        yield from reader.finish()


def files_at(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(file for path in paths for file in _files(path)))


def records_in(stream: BinaryIO, *, from_start: bool = True) -> Iterator[tuple[int, Any]]:
    """Each record with its line's number. None stands for one that is not JSON."""
    return _document(stream) if from_start and _is_document(stream) else _lines(stream)


def _lines(stream: BinaryIO) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(iter(lambda: stream.readline(_LARGEST), b""), start=1):
        if not line.isspace():
            yield number, parse_line(line)
        while len(line) == _LARGEST and not line.endswith(b"\n"):
            line = stream.readline(_LARGEST)


def _document(stream: BinaryIO) -> Iterator[tuple[int, Any]]:
    text, line, counted = stream.read(_LARGEST).decode("utf-8-sig", "replace"), 1, 0
    try:
        for offset, record in _members(text):
            line, counted = line + text.count("\n", counted, offset), offset
            yield line, record
    except (ValueError, IndexError, RecursionError):  # cut short; what came before it stands
        yield line, None


def parse_line(line: bytes) -> Any:
    """The record on a line, or None. A stray byte or control character does not cost the whole record."""
    with suppress(ValueError, RecursionError):
        return _DECODER.decode(line.decode(errors="replace").removeprefix("\ufeff"))
    return None


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*.json*") if file.suffix in (".json", ".jsonl") and file.is_file())
    return sorted(file for file in found if not file.name.endswith(".meta.json"))


def _is_document(stream: BinaryIO) -> bool:
    """Whether one JSON value is spread over the lines, as opposed to a first record that is broken."""
    opening = stream.read(_OPENING)
    stream.seek(0)
    first, *later = opening.removeprefix(b"\xef\xbb\xbf").lstrip().split(b"\n", 1)
    if not later or not first.startswith((b"{", b"[")) or parse_line(first) is not None:
        return False
    return first.rstrip().endswith((b"{", b"[")) or later[0].startswith((b" ", b"\t", b'"'))


def _members(text: str) -> Iterator[tuple[int, Any]]:
    """The messages of a list, or of an object's `messages` after the fields before it, with their offsets."""
    end = 0

    def skip(offset: int) -> int:
        gap = _BETWEEN_VALUES.match(text, offset)
        return gap.end() if gap else offset

    def items(offset: int) -> Iterator[tuple[int, Any]]:
        nonlocal end
        end = offset + 1
        while text[start := skip(end)] != "]":
            item, end = _DECODER.raw_decode(text, start)
            yield start, item
        end = start + 1

    end = skip(0)
    if text[end] == "[":
        yield from items(end)
    else:
        fields: dict[str, Any] = {}
        listed, end = False, end + 1
        while text[start := skip(end)] != "}":
            key, end = _DECODER.raw_decode(text, start)
            if key == "messages" and text[skip(end)] == "[":
                yield start, fields | {"messages": []}
                yield from items(skip(end))
                fields, listed = {}, True
            else:
                fields[str(key)], end = _DECODER.raw_decode(text, skip(end))
        if not listed or "system" in fields:
            yield start, fields | ({"messages": []} if listed else {})
        end = start + 1
    if text[end:].strip():
        yield end, None
