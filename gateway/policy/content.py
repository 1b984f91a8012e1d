"""An action's `content`: how to fetch what a call acts on by id, such as the draft that it sends.

- An entry applies as loosely as its action does, so no spelling of a call escapes the fetch.
- A value from the call fills one path segment, one parameter or one argument, so it cannot steer the fetch.
- Nothing here fetches or permits. The pipeline judges the fetch as it judges any call.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from pydantic import Field, model_validator

from gateway.base.call import ENCODED_SLASH, Call
from gateway.base.document import Place, Section
from gateway.policy.fields import ABSENT, find, folded, strings
from gateway.policy.match import Match, Mistake, compile_match
from gateway.policy.shell.knowledge import Regex

_PLACEHOLDER = re.compile(r"\{([\w.-]+)\}")
_LITERAL = re.compile(r"true|false|0|[1-9][0-9]{0,14}")
_LONGEST_VALUE = 1024
# No server reads one of these as structure. A leading dot or `$` could be a dot segment or an OData keyword.
_SEGMENT = re.compile(r"[\w@=+~-][\w@=+~.-]*")


class Content(Section):
    """What the call acts on, and the read on the same upstream that returns it."""

    when: dict[str, Any] | None = Field(None, description="A match, whose path may capture {name} segments.")
    get: str | None = Field(None, description="An HTTP path and query, such as /drafts/{args.id}.")
    tool: str | None = Field(None, description="A tool of the same MCP server, without the server's name.")
    args: dict[str, Any] = Field(default_factory=dict, description="The arguments of that tool.")
    mail: str | None = Field(None, description="The field of the reply that holds a mail in base64.")
    ignore: list[str] = Field(
        default_factory=list, description="Fields of the reply that change by themselves."
    )
    ignore_lines: Regex | None = Field(None, description="The same, for the lines of a reply that is text.")

    @model_validator(mode="after")
    def _names_one_read(self) -> "Content":
        if (self.get is None) == (self.tool is None):
            raise ValueError("give either `get` for an HTTP upstream, or `tool` for an MCP server")
        if self.get is not None and self.args:
            raise ValueError("`args` goes with `tool`; write an HTTP read's parameters in `get`")
        if self.get is not None and not self.get.startswith("/"):
            raise ValueError("`get` is a path on the call's own upstream, so it starts with /")
        if self.tool is not None and _PLACEHOLDER.search(self.tool):
            raise ValueError("`tool` is a fixed name; only `args` can take values from the call")
        return self


class UnclearReference(Exception):
    """The call does not name its content in exactly one way. The message completes a sentence."""


@dataclass(frozen=True)
class Fetch:
    """One read, with the call's values filled in."""

    entry: Content
    path: str | None = None  # percent-decoded, as in a `Call`
    query: tuple[tuple[str, str], ...] = ()
    args: dict[str, Any] = field(default_factory=dict)  # of `entry.tool`


@dataclass(frozen=True)
class ContentRule:
    entry: Content
    # One for each path of `when`: its match, and the position of each segment that it captures.
    cases: tuple[tuple[Match, Mapping[str, int]], ...]

    def fetch_for(self, call: Call) -> Fetch | None:
        """None if this entry is for other calls. Raises UnclearReference."""
        for match, captures in self.cases:
            if match(call) is not False:
                return self._filled(call, captures)
        return None

    def _filled(self, call: Call, captures: Mapping[str, int]) -> Fetch:
        def value(name: str) -> str | int:
            return _segment(call, captures[name]) if name in captures else _argument(call, name)

        def segment(found: re.Match[str]) -> str:
            text = str(value(found[1]))
            # Only a segment of the call's own path has shown that the upstream takes an encoded slash there.
            pieces = text.split(ENCODED_SLASH) if found[1] in captures else [text]
            if not all(map(_SEGMENT.fullmatch, pieces)) or len(text) > _LONGEST_VALUE:
                raise UnclearReference(f"`{found[1].removeprefix('args.')}` is not a plain id")
            return text

        def filled(written: Any) -> Any:
            if isinstance(written, dict):
                return {name: filled(each) for name, each in written.items()}
            if isinstance(written, list):
                return [filled(each) for each in written]
            if not isinstance(written, str):
                return written
            if whole := _PLACEHOLDER.fullmatch(written):
                return value(whole[1])
            if self.entry.tool and _LITERAL.fullmatch(written):  # a policy's values are all read as text
                return json.loads(written)
            # Inside a longer text, such as a search expression, a value could otherwise add terms.
            return _PLACEHOLDER.sub(segment, written)

        if self.entry.get is None:
            return Fetch(self.entry, args=filled(self.entry.args))
        path, _, query = self.entry.get.partition("?")
        pairs = tuple((name, str(filled(text))) for name, text in parse_qsl(query, keep_blank_values=True))
        return Fetch(self.entry, _PLACEHOLDER.sub(segment, path), pairs)


def compile_content(entry: Content, place: Place, agent_home: str | None) -> ContentRule:
    """Compile, or raise a Mistake or a group of them."""
    when = entry.when or {"tool": "*"}
    paths = when["path"] if isinstance(when.get("path"), list) else [when.get("path")]
    used = {name for text in strings([entry.get, entry.args]) for name in _PLACEHOLDER.findall(text)}
    cases = []
    for path in paths or [[]]:
        captures = _captures(path, (*place, "when", "path")) if isinstance(path, str) else {}
        if unknown := sorted(name for name in used - captures.keys() if not name.startswith("args.")):
            cause = f"`{{{unknown[0]}}}` is neither `{{args.NAME}}` nor a segment of each path in `when`"
            raise Mistake((*place, "get" if entry.get else "args"), cause)
        written = {**when, "path": _PLACEHOLDER.sub("*", path)} if isinstance(path, str) else when
        match = compile_match(written, (*place, "when"), strict=False, agent_home=agent_home)
        cases.append((match, captures))
    return ContentRule(entry, tuple(cases))


def _captures(path: str, place: Place) -> dict[str, int]:
    segments = path.split("/")
    captures = {found[1]: at for at, each in enumerate(segments) if (found := _PLACEHOLDER.fullmatch(each))}
    if len(captures) != path.count("{"):
        raise Mistake(place, "a `{name}` is a whole segment, and each has a name of its own")
    if any("**" in each for each in segments[: max(captures.values(), default=0)]):
        raise Mistake(place, "a `{name}` cannot follow `**`, which leaves its position open")
    return captures


def _segment(call: Call, position: int) -> str:
    segments = (call.path or "").split("/")
    # Matching passes over a `;parameter`, which could shift the segments.
    if ";" in (call.path or "") or position >= len(segments):
        raise UnclearReference("the path can be read in more than one way")
    return segments[position]


def _argument(call: Call, name: str) -> str | int:
    """Whichever spelling or repeat of the argument a server goes by, it must find this one value."""
    name = name.removeprefix("args.")
    if call.opaque_body:
        raise UnclearReference(f"`{name}` cannot be found in a body of this type")
    # A server may ignore `ID`, or a query beside a body, so the value must also be there as written.
    source = call.query if call.args is None else call.args
    first = next(find(source, tuple(name.split(".")), fold=False), ABSENT)
    if first is ABSENT:
        raise UnclearReference(f"the call has no `{name}`")
    spellings = find((call.args, call.query), tuple(folded(name).split(".")), fold=True)
    if any(each is not ABSENT and each != first for each in spellings):
        raise UnclearReference(f"the call gives `{name}` more than once")
    if isinstance(first, str | int) and not isinstance(first, bool) and 0 < len(str(first)) <= _LONGEST_VALUE:
        return first
    raise UnclearReference(f"`{name}` is not a plain id")
