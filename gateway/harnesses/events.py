"""The events that a transcript is read into, and the base class of a transcript's format.

An event's `id` is the same whenever and from whichever copy it is read. Its `ref` is the name that a
hook has for the same thing: a tool-use id, or the id of a prompt's turn.
"""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from gateway.base.loose_json import Json
from gateway.base.origin import Origin
from gateway.base.units import timestamp
from gateway.harnesses.stores import Store as Store

# `prompt` is whatever reached the model in the user's place, whoever wrote it.
Role = Literal["prompt", "output", "thinking", "summary"]

# Most harnesses write a time so. It lacks only three zeros, and spelling it anew takes far longer.
_IN_MILLISECONDS = re.compile(r"\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:\d\d\.\d{3}Z")


class Place(NamedTuple):
    file: str
    line: int
    time: str | None = None  # spelled as in the log, so that times compare as text
    session: str | None = None
    subagent: str | None = None

    def unread(self, why: str, found: object = "") -> "Unread":
        """The event for what could not be read here. `found` is the file's own text, so it is cut short."""
        return Unread(self, why if found == "" else f"{why}: {found!s:.60}")


@dataclass(slots=True)
class Text:
    at: Place
    id: str
    origin: Origin
    role: Role
    text: str
    ref: str | None = None


@dataclass(slots=True)
class ToolCall:
    """Its tool and arguments are as the harness's hook would report them."""

    at: Place
    id: str
    ref: str
    tool: str
    args: Any
    cwd: str | None = None


@dataclass(slots=True)
class ToolResult:
    at: Place
    id: str
    ref: str
    text: str
    failed: bool = False
    origin: Origin = Origin.TOOL  # `harness` or `gateway` when one of them answered in the tool's place
    tool: str | None = None  # None if the reader has not seen the call
    # If the command is still running, what it has printed so far. The harness shows that to no hook.
    so_far: str | None = None
    undelivered: bool = False  # it has the form of the harness's error for an MCP call that got no result


@dataclass(slots=True)
class Compaction:
    at: Place
    id: str
    summary: str  # empty if the transcript does not hold it


@dataclass(slots=True)
class Unread:
    at: Place
    why: str

    @property
    def id(self) -> str:
        return f"unread:{self.at.file}:{self.at.line}:{self.why}"


Event = Text | ToolCall | ToolResult | Compaction | Unread


class Format(ABC):
    """Reads the records of one file, in order. A malformed record may raise, and then counts as unread."""

    store: Store | None = None
    hookless_tools: Collection[str] = ()  # the model's provider runs these, or no hook is told of them
    # Regular expressions for the start of a result: when a hook has refused the call, and when the harness
    # has turned it down before asking a hook.
    blocked: str | None = None
    turned_down: str | None = None

    @abstractmethod
    def claims(self, record: Json) -> bool:
        """Whether the record has this format's shape. A file's name says nothing about its format."""

    @abstractmethod
    def read(self, record: Json, at: Place) -> Iterable[Event]: ...

    def nested(self, record: Json) -> Iterable[object]:
        """The records within this one, which are read after it."""
        return ()

    def finish(self) -> Iterable[Event]:
        """The events that were waiting for a later record, when none will come."""
        return ()

    @staticmethod
    def prompt_parts(text: str) -> list[str]:
        """The pieces into which `read` splits a prompt that a hook reports whole."""
        return [text]


def digest(*parts: object) -> str:
    """An id for a record that has none."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def log_time(written: object) -> str | None:
    """An ISO time in the log's spelling, or None if it is no such thing."""
    if not isinstance(written, str):
        return None
    try:
        time = datetime.fromisoformat(written)
        if _IN_MILLISECONDS.fullmatch(written):
            return f"{written[:-1]}000Z"
        return timestamp(time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        return None
