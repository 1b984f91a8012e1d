"""Reading a hook's request: the harness's payload, and what the hook program adds to it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from gateway.base.call import LONGEST_NAME, Call, Conversation
from gateway.base.loose_json import mapping
from gateway.base.refusal import signed
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.harnesses.harness import Answer, Harness, Moment, Payload
from gateway.harnesses.registry import HARNESSES
from gateway.harnesses.standalone import UNSCREENED, names_in
from gateway.pipeline.content.files import FileReports, Report

_TOOL_EVENTS = frozenset(each.tool_event.lower() for each in HARNESSES.values())


@dataclass(frozen=True)
class Hook:
    harness: Harness
    payload: Payload
    moment: Moment | None  # None for an event that we have no use for
    content: bytes
    resolved: dict[str, tuple[str, ...]] | None  # None until the hook program has been asked
    files: list[Report] | None = None  # the same, for the files that a guarded call uses

    def call(self, within: Conversation) -> Call:
        tool, args, cwd = self.payload.tool, self.payload.tool_input, self.payload.cwd
        return Call(
            tool, "hook", within.agent, within.session, args=args, cwd=cwd, resolved=self.resolved or {}
        )


def read_hook(harness: Harness, body: bytes) -> Hook:
    """The body is the payload, then perhaps NUL-ended pairs of a path and what it really is.

    A pair with an empty path has what the call's files hold, as JSON.
    """
    content, asked, pairs = body.partition(b"\0")
    try:
        value = strict_json.loads(content)
    except Problem:
        # Only a tool call is judged. A result that was cut in mid-character must still be recorded.
        value = _leniently(content)
        if harness.events[_event_of(harness, value)] is Moment.BEFORE_TOOL:
            raise
    payload = strict_json.validated(harness.payload, value)
    moment = harness.events.get(payload.event)
    if moment is Moment.BEFORE_TOOL and not payload.tool_name:
        raise Problem(422, "invalid_request", "tool_name: Field required")
    if moment is None and payload.event.lower() in _TOOL_EVENTS:
        raise Problem(422, "invalid_request", f"This event is not one of {harness.title}'s.")
    resolved = _resolved(pairs) if asked else None
    told = resolved.pop("", None) if resolved else None
    return Hook(harness, payload, moment, content, resolved, _files(told[0]) if told else None)


@dataclass(frozen=True)
class Unreadable:
    """A hook whose payload we could not take, because it was too large or too deep, or had a bad token.

    A harness ignores an answer in the shape of another event, so the event has to be told from what little
    can be read. A tool call or a prompt is then refused, and a result is withheld.
    """

    harness: Harness
    event: str
    tool: str
    result: Any  # as far as it was read

    @classmethod
    def of(cls, harness: Harness, opening: bytes) -> "Unreadable":
        """`opening` is the start of the request's body."""
        opening = opening.partition(b"\0")[0]
        try:
            fields = mapping(from_json(opening.decode(errors="ignore"), allow_partial="trailing-strings"))
        except ValueError:
            fields = names_in(opening)
        tool = str(fields.get("tool_name", ""))[:LONGEST_NAME]
        return cls(harness, _event_of(harness, fields), tool, fields.get("tool_response"))

    @property
    def is_result(self) -> bool:
        return self.harness.events[self.event] is Moment.AFTER_TOOL

    def may_be_shown(self, *, program_withholds: bool) -> bool:
        """Whether the model may get this result whatever we answer. Only the hook program has all of it."""
        needs_program = self.is_result and self.harness.standalone.needs_whole_result(self.tool)
        return self.event in self.harness.always_shown or (needs_program and not program_withholds)

    def answer(self, problem: Problem) -> Answer:
        if self.is_result and self.event not in self.harness.always_shown:
            return self.harness.standalone.withholding(self.tool, self.result, UNSCREENED)
        return self.harness.refusal(self.event, signed(f"Not run. {problem.detail}", problem.facts))


def _event_of(harness: Harness, fields: Any) -> str:
    """When in doubt, the harness was about to run a tool."""
    event = mapping(fields).get("hook_event_name")
    return event if isinstance(event, str) and event in harness.events else harness.tool_event


def _leniently(content: bytes) -> Any:
    if not strict_json.has_too_many_values(content):
        with suppress(ValueError, RecursionError):
            return json.loads(content.decode(errors="replace"))
    return None


def _files(told: str) -> list[Report]:
    return strict_json.validated(FileReports, {"files": strict_json.loads(told.encode())}).files


def _resolved(pairs: bytes) -> dict[str, tuple[str, ...]]:
    *fields, rest = pairs.decode(errors="replace").split("\0")
    if rest or len(fields) % 2:
        raise Problem(400, "invalid_request", "The list of resolved paths is cut short.")
    resolved: dict[str, list[str]] = {}
    for typed, real in zip(fields[::2], fields[1::2], strict=True):
        resolved.setdefault(typed, []).append(real)
    return {typed: tuple(reals) for typed, reals in resolved.items()}
