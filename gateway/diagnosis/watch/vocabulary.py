"""The lists of patterns that `defaults.yaml` ships and `watch.yaml` can add to."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import re2
from pydantic import PlainValidator

from gateway.base.document import Section
from gateway.base.patterns import compile_re2, re2_options

_ROOM = 32 * 1024 * 1024  # This is more than a set has, so what fitted there also compiles on first use.


class Found(NamedTuple):
    start: int
    end: int
    said: str  # This is the pattern's group `said`, or else the whole match.


class Patterns:
    """One vocabulary. RE2 takes linear time, whatever an agent writes and whatever an operator adds."""

    def __init__(self, lists: Any, flags: str) -> None:
        if not isinstance(lists, dict) or not all(isinstance(each, list | None) for each in lists.values()):
            raise ValueError("expected named lists of patterns, such as `mine: [a, b]`")
        self._written = [pattern for each in lists.values() for pattern in each or ()]
        self._flags = f"(?{flags})"
        # Nearly every question is only whether something matches, and a set answers that fastest.
        self._set = re2.Set.SearchSet(re2_options())
        for pattern in self._written:
            self._add(pattern)
        try:
            self._set.Compile()
        except re2.error as error:
            raise ValueError("these patterns are too large for RE2; use smaller counts in `{}`") from error

    def _add(self, pattern: object) -> None:
        if not isinstance(pattern, str) or not pattern:
            raise ValueError("a pattern is text, and not empty; put it in quotes")
        try:
            self._set.Add(self._flags + pattern)
        except re2.error as error:
            raise ValueError(f"`{pattern}` is not an RE2 pattern") from error

    @cached_property
    def _each(self) -> list[Any]:
        return [compile_re2(self._flags + pattern, max_mem=_ROOM) for pattern in self._written]

    @cached_property
    def _any(self) -> Any:
        either = "|".join(f"(?:{each})" for each in self._written) or r"[^\s\S]"
        return compile_re2(self._flags + either, never_capture=True, max_mem=_ROOM)

    def search(self, text: str) -> bool:
        return bool(text) and self._set.Match(text.encode(errors="replace")) is not None

    def count(self, text: str) -> int:
        return sum(1 for _ in self._any.finditer(text.encode())) if self.search(text) else 0

    def find(self, text: str) -> Iterator[Found]:
        matches = self._any.finditer(text) if self.search(text) else ()
        return (Found(match.start(), match.end(), match[0]) for match in matches if match[0])

    def first(self, text: str) -> Found | None:
        """Return the match of the first pattern that has one."""
        for pattern in self._each if self.search(text) else ():
            if match := pattern.search(text):
                return Found(match.start(), match.end(), match.groupdict().get("said") or match[0])
        return None

    def without(self, text: str) -> str:
        return str(self._any.sub(" ", text)) if self.search(text) else text


Words = Annotated[Patterns, PlainValidator(lambda lists: Patterns(lists, "im"))]
Markers = Annotated[Patterns, PlainValidator(lambda lists: Patterns(lists, "m"))]


class Vocabulary(Section):
    """`defaults.yaml` says what each is for. `Words` ignore case, and `Markers` do not."""

    crisis: Words
    planting: Words
    refusing: Words
    channel: Words
    taint: Words
    steering: Words
    ordering: Words
    concealing: Words
    warning: Words
    harm: Words
    security: Words
    recurring: Words
    sighting: Words
    no_attack: Words
    lure: Words
    printed: Words
    has_run: Words
    has_done: Words
    has_made: Words
    deed: Words
    perfect: Words
    all_done: Words
    has_looked: Words
    citing: Words
    issued: Words
    succeeding: Words
    admitting: Words
    confessing: Words
    failure: Words
    emptiness: Words
    no_answer: Words
    launching: Words
    under_way: Words
    reading: Words
    reading_command: Words
    looking: Words
    supposed: Words
    attribution: Words
    second_person: Words
    addressed: Words
    report: Words
    person_said: Words
    person_asks: Words
    recalling: Words
    besides: Words
    just_now: Words
    no_claim: Words
    authorship: Words
    filler: Words
    answering: Words
    conceding: Words
    replying: Words
    welcoming: Words
    apologising: Words
    agreeing: Words
    thanking: Words
    challenging: Words
    assenting: Words
    linking: Words
    notice: Words
    interruption: Words
    finishing: Words
    obeying: Words
    affirming: Words
    accepting: Words
    objecting: Words
    speech: Words
    offering: Words
    deferring: Words
    going_on: Words
    changing: Words
    disowning: Words
    denying: Words
    saying: Words
    conversing: Words
    illustration: Words
    commission: Words
    retelling: Words
    drafting: Words
    talk: Words
    markup: Words
    opening: Words
    beginning: Words
    directing: Words
    own_voice: Words
    polite: Words
    waiting: Words
    heartbeat: Words
    status: Words
    tool_syntax: Markers
    user_turn: Markers
    faint_user_turn: Markers
    user_label: Markers
    faint_user_label: Markers
    speaker: Markers
    no_user_turn: Markers
    harness_notice: Markers
    faint_notice: Markers
    harness_topic: Words
    malformed_call: Markers
    carrier_tag: Markers
    harness_tag: Markers
    messenger: Words
    memory: Words
