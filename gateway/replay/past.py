"""Past calls, from the gateway's log or from transcripts."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

from gateway.call import Call
from gateway.home import Home
from gateway.log import LogUnavailable, Record, expand, without_copy
from gateway.log.record import parse
from gateway.log.segments import is_segment, lines_forward, list_chains
from gateway.provenance.origin import Origin
from gateway.provenance.transcripts import ToolCall, ToolResult, Transcripts
from gateway.tool_names import policy_name

_CALL_FIELDS = tuple(field.name for field in fields(Call))


class Asked(NamedTuple):
    id: str
    call: Call
    time: str | None
    where: str
    verdict: str | None = None  # what the gateway said then


class Ran(NamedTuple):
    """The call went ahead, so it would have spent its approval."""

    id: str


class Past:
    """Each path is a home, a log folder, a segment, a transcript or a folder of transcripts."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._segments: list[Path] = []
        others = []
        for path in dict.fromkeys(paths):
            if (segments := _segments(path)) is None:
                others.append(path)
            else:
                self._segments += segments
        self._transcripts = Transcripts(others)
        self._unread = 0

    @property
    def unread(self) -> int:
        return self._unread + self._transcripts.unread

    def __iter__(self) -> Iterator[Asked | Ran]:
        for segment in dict.fromkeys(self._segments):
            for number, line in enumerate(lines_forward([segment]), start=1):
                try:
                    yield from _logged(parse(line.data), segment, number)
                except (LogUnavailable, LookupError, TypeError, AttributeError):
                    self._unread += 1
        for event in self._transcripts:
            if isinstance(event, ToolCall):
                at = event.at
                call = Call(
                    policy_name(event.tool), "hook", session=at.session, args=event.args, cwd=event.cwd
                )
                yield Asked(event.ref, call, at.time, f"{at.file}:{at.line}")
            elif isinstance(event, ToolResult) and event.origin is Origin.TOOL:
                yield Ran(event.ref)


def _segments(path: Path) -> list[Path] | None:
    """None if the path is no part of a log."""
    if not path.is_dir():
        return [path] if is_segment(path) else None
    home = Home(path)
    for folder in (home.log, path):
        if folder.is_dir() and (chains := list_chains(folder)):
            return [segment for segments in chains.values() for segment in segments]
    return [] if home.settings.exists() else None


def _logged(record: Record | None, segment: Path, line: int) -> Iterator[Asked | Ran]:
    if record is None:
        raise LogUnavailable("not a record")
    match record := without_copy(record):
        case {"kind": "call"} if _came_to_the_policy(record):
            whole = expand(segment.parent, record)
            time = whole.get("said_at", whole["ts"])
            yield Asked(whole["call"], _call(whole), time, f"{segment}:{line}", whole.get("verdict"))
            if whole.get("verdict") == "allow":
                yield Ran(whole["call"])
        case {"kind": "result", "outcome": "completed"} | {"kind": "approval", "event": "spent"}:
            yield Ran(record["call"])


def _came_to_the_policy(record: Record) -> bool:
    """A malformed request never does, under any policy."""
    return bool(record.get("tool")) and not record.get("malformed")


def _call(record: Record) -> Call:
    # The record holds the call as it was judged, so nothing is decoded or normalised a second time.
    given = {name: record[name] for name in _CALL_FIELDS if name in record}
    for name, value in given.items():
        if name != "args" and isinstance(value, list):
            given[name] = tuple(value)
        elif name != "args" and isinstance(value, dict):
            given[name] = {key: tuple(values) for key, values in value.items()}
    return Call(**given)
