"""The one description of a tool call. Every door builds it, and a policy's `match` uses its field names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import compress
from operator import attrgetter
from typing import Any

from gateway.base.doors import DOORS, UNKNOWN_DOOR, Traits

LONGEST_NAME = 256  # In characters, for a tool or a session.
ENCODED_SLASH = "%2F"  # The one escape that a call's path may keep.


@dataclass(frozen=True, slots=True)
class Call:
    """What the agent asks to do. It holds no label or finding, so neither can reach a verdict."""

    tool: str
    door: str = "api"
    agent: str | None = None
    session: str | None = None

    method: str | None = None
    path: str | None = None  # percent-decoded, with no dot segments or doubled slashes
    query: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    host: str | None = None
    port: int | None = None

    args: Any = None  # any JSON value; a repeated form field is a list
    opaque_body: bool = False  # a body is forwarded that `args` does not describe

    cwd: str | None = None
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    program: str | None = None
    argv: tuple[str, ...] = ()  # the words after the program
    # The real paths, on the agent's disk, of those that `paths_to_resolve` names. They can only restrict.
    resolved: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The forwarded headers that can change what an HTTP call means, by their names in lower case.
    headers: Mapping[str, str] = field(default_factory=dict)

    # The values with which a client answers an MCP server's questions about this call, by their names.
    answers: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    encoded_slashes: bool = False  # The path has a `%2F`, which its upstream takes for part of a segment.

    @property
    def via(self) -> Traits:
        """The traits of the door that it came in by."""
        return DOORS.get(self.door, UNKNOWN_DOOR)

    @property
    def command(self) -> tuple[str, ...]:
        return (self.program, *self.argv) if self.program else ()

    @property
    def announces_mcp_call(self) -> bool:
        """Whether a hook asks about a call that its harness will then send to the MCP door."""
        return self.via.from_harness and (self.method or "").lower() == "tools/call"

    def as_json(self) -> dict[str, Any]:
        """The fields that say something, in the shape that `policy explain` reads back."""
        values = _values_of(self)
        fields = dict(compress(zip(self.__slots__, values, strict=True), values))
        if self.args is not None:
            fields["args"] = self.args
        return fields


_values_of = attrgetter(*Call.__slots__)


@dataclass(frozen=True, slots=True)
class Conversation:
    agent: str
    session: str
    subagent: str | None = None
