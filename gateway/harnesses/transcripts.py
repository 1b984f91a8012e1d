"""Reading transcript files of any known format into one stream of events.

- A label comes from the fields and wrappers that the harness wrote. None can be `operator`.
- A person's words are never labelled as the agent's for want of evidence.
- A record that is broken or unknown becomes an `Unread` event. Nothing in a file raises.
- A copy has the same `id` as its original, and is passed on once.

`Transcripts` finds files and splits them into records. `Reader` takes records from any source, one at a time.
"""

import json
import re
from base64 import b64decode
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from cachetools import FIFOCache

from gateway.base.loose_json import Json, decoded, mapping, strings, word
from gateway.base.origin import Origin
from gateway.base.zstd import zstd
from gateway.harnesses.events import Event, Format, Place, Text, ToolCall, ToolResult, Unread, log_time
from gateway.harnesses.messages import MessageList
from gateway.harnesses.registry import HARNESSES, QUESTION_TOOLS, SCHEDULING_TOOLS, STORES
from gateway.harnesses.standalone import UNSCREENED
from gateway.harnesses.stores import STORE_SUFFIXES, StoreFile, is_database

_FORMATS: list[type[Format]] = [
    *(harness.transcript for harness in HARNESSES.values()),
    MessageList,
]
_HOOKLESS = frozenset(tool for each in _FORMATS for tool in each.hookless_tools)
_BLOCKED = "|".join(each.blocked for each in _FORMATS if each.blocked)
_OUR_REFUSAL = re.compile(f"({_BLOCKED}): Anchorgate: ")
_NOT_RUN = re.compile("|".join([_BLOCKED, *(each.turned_down for each in _FORMATS if each.turned_down)]))
_QUOTED = re.compile(r"'([^']+)'|\"([^\"]+)\"")
_DISTINCTIVE_BYTES = 12  # a person may well type anything shorter too
_OPEN_CALLS = 1000
# What a record of the wrong shape raises when it is taken apart.
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError, zstd.ZstdError)
# A line, or a file that is one JSON document, is held in memory whole. A larger one is left unread.
_LARGEST = 128 * 1024 * 1024
_OPENING = 64 * 1024
_BATCH = 1024 * 1024  # of a store's rows
_ZSTD = b"\x28\xb5\x2f\xfd"
_USUAL_RATIO = 20  # Over time, what is unpacked may be this many times the size of what was packed.
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder(strict=False)


class RecentIds:
    """Remembers at least the latest `size` ids, in memory that stops growing."""

    def __init__(self, size: int = 100_000) -> None:
        self._size = size
        self._newer: set[int] = set()
        self._older: set[int] = set()

    def __contains__(self, name: Hashable) -> bool:
        return hash(name) in self._newer or hash(name) in self._older

    def is_new(self, name: Hashable) -> bool:
        key = hash(name)
        known = key in self._newer or key in self._older
        if len(self._newer) >= self._size:
            self._older, self._newer = self._newer, set()
        self._newer.add(key)
        return not known


class Reader:
    """Reads one file. It must be fed from the start, since some harnesses name the session only there."""

    def __init__(self, file: str, *, seen: RecentIds | None = None) -> None:
        self._file = file
        self._seen = seen or RecentIds()
        self._formats = [each() for each in _FORMATS]
        self._tools: FIFOCache[str, str] = FIFOCache(_OPEN_CALLS)  # by each call's `ref`
        self._scheduled: deque[str] = deque(maxlen=100)
        self._keyed_in: deque[str] = deque(maxlen=10)
        self._room = 2 * _LARGEST  # for unpacking; a row that swells gets half, and leaves some for others
        self.reads_a_store = False

    def feed(self, record: object, line: int) -> list[Event]:
        """The events that this record completes. Pass None for a line that is not JSON."""
        match record:
            case {"store": str(), "position": int(position)}:
                self.reads_a_store, line = True, position
        return self._new_events(self._read(record, Place(self._file, line)))

    def finish(self) -> list[Event]:
        """The events that were waiting for a later record, when none will come."""
        return self._new_events(event for each in self._formats for event in each.finish())

    def _read(self, record: object, at: Place) -> Iterator[Event]:
        try:
            if isinstance(record, list):
                for each in record:
                    yield from self._read(each, at)
            elif isinstance(record, dict):
                if "store" in record:
                    record = {name: self._unpacked(value) for name, value in record.items()}
                time = log_time(record.get("timestamp")) or at.time
                yield from self._read_one(record, Place(at.file, at.line, time))
            else:
                yield at.unread("not a JSON record")
        except _MALFORMED:
            yield at.unread("a malformed record")

    def _unpacked(self, value: object) -> object:
        """The text of a store's BLOB. Any other value stays as it is."""
        if not (encoded := word(mapping(value).get("base64"))):
            return value
        data = b64decode(encoded)
        if data.startswith(_ZSTD):
            self._room = min(2 * _LARGEST, self._room + _USUAL_RATIO * len(data))
            data = (unpacking := zstd.ZstdDecompressor()).decompress(data, self._room // 2)
            self._room -= len(data)
            if not unpacking.eof:
                raise ValueError("It is cut short, or too large.")
        return data.decode(errors="replace")

    def _read_one(self, record: Json, at: Place) -> Iterator[Event]:
        for known in self._formats:
            if known.claims(record):
                yield from known.read(record, at)
                for each in known.nested(record):
                    yield from self._read(each, at)
                return
        yield at.unread("unknown record", record.get("type") or "")

    def _new_events(self, events: Iterable[Event]) -> list[Event]:
        """Drops copies and blank texts, and corrects the origins that depend on earlier events."""
        fresh: list[Event] = []
        for event in events:
            if (isinstance(event, Text) and not event.text.strip()) or not self._seen.is_new(event.id):
                continue
            fresh.append(event)
            if isinstance(event, ToolCall):
                self._remember(event)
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

    def _remember(self, call: ToolCall) -> None:
        self._tools[call.ref] = call.tool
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


def needed_a_hook(call: ToolCall, result: ToolResult | None) -> bool:
    """Whether a hook should have been asked about this call. Only its result can tell that it never ran."""
    if call.tool in _HOOKLESS:
        return False
    return result is None or (_has_run(result) and not (result.undelivered and call.tool.startswith("mcp__")))


def needed_screening(result: ToolResult) -> bool:
    """Whether the model has read a tool's own words in this result."""
    if result.so_far is not None:
        return bool(result.so_far.strip())
    # A harness may show a failed call's output whatever a hook says, so there the stub's text proves nothing.
    withheld = not result.failed and UNSCREENED in result.text[: 2 * len(UNSCREENED)]
    return result.tool not in _HOOKLESS and _has_run(result) and not withheld


def prompt_parts(text: str) -> list[str]:
    """The pieces into which a reader splits this prompt by author. It is empty if none splits it."""
    return next((parts for each in _FORMATS if (parts := each.prompt_parts(text)) != [text]), [])


def _has_run(result: ToolResult) -> bool:
    # A harness checks a call before it asks a hook. A failure with an exit code is from a call that ran.
    rejected = result.failed and not result.text.startswith("Exit code")
    return result.origin is Origin.TOOL and not rejected and not _NOT_RUN.match(result.text)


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
        for line, record in self._records(file):
            events = reader.feed(record, line)
            self.records += 1
            self.unread += any(isinstance(event, Unread) for event in events)
            yield from events
        yield from reader.finish()

    def _records(self, file: Path) -> Iterator[tuple[int, Any]]:
        if is_database(file):
            yield from _rows(file)
            self.bytes_read += file.stat().st_size
            return
        with file.open("rb", buffering=1024 * 1024) as stream:
            yield from records_in(stream)
            self.bytes_read += stream.tell()


def _rows(file: Path) -> Iterator[tuple[int, Any]]:
    if (store := StoreFile.of(file, STORES)) is None:
        raise OSError("it has no transcripts in a form that is known")
    position = 0
    while rows := store.records(position, _BATCH):
        yield from ((0, row) for row in rows)
        position = rows[-1]["position"] + 1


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
    try:
        return _DECODER.decode(line.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # The folder of a harness with a store also has its keys and sign-ins, in JSON files.
    for site in (each.site for each in HARNESSES.values() if each.transcript.store):
        patterns = f"{site.transcripts} {site.older_transcripts}".split()
        own = sorted(file for pattern in patterns for file in path.glob(pattern))
        if path.name == site.folder or (own and (path / site.settings_file).exists()):
            return own
    return sorted(filter(_is_transcript, path.rglob("*.*")))


def _is_transcript(file: Path) -> bool:
    if file.suffix not in STORE_SUFFIXES:
        return file.suffix in (".json", ".jsonl") and not file.name.endswith(".meta.json") and file.is_file()
    try:
        return is_database(file) and StoreFile.of(file, STORES) is not None
    except OSError:
        return True  # Its reader says why it cannot be read.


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
