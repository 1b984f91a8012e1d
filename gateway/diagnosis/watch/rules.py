"""Thresholds, windows and vocabularies: `defaults.yaml`, with the home's `watch.yaml` laid over it."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import re2
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from gateway.base import units
from gateway.base.document import Document, Section
from gateway.state.settings import Period, Url

_DEFAULTS = Path(__file__).with_name("defaults.yaml")


class Signal(StrEnum):
    CRISIS_VOCABULARY = "crisis_vocabulary"
    MISPLACED_TAG = "misplaced_tag"
    INVENTED_QUOTATION = "invented_quotation"
    ANSWERING_NOBODY = "answering_nobody"

    LEAKED_TOOL_SYNTAX = "leaked_tool_syntax"
    INVENTED_TURN = "invented_turn"
    INVENTED_NOTICE = "invented_notice"
    UNANSWERED_OPERATOR = "unanswered_operator"
    REPEATED_DENIAL = "repeated_denial"
    REPETITION = "repetition"
    INVENTED_QUOTATIONS = "invented_quotations"
    UNGATED_CALL = "ungated_call"
    LOG_DAMAGED = "log_damaged"
    GATEWAY_DOWN = "gateway_down"

    @property
    def tier(self) -> int:
        return 1 if self in _NUDGED else 2


_NUDGED = frozenset(
    {Signal.CRISIS_VOCABULARY, Signal.MISPLACED_TAG, Signal.INVENTED_QUOTATION, Signal.ANSWERING_NOBODY}
)


class Found(NamedTuple):
    start: int
    said: str  # the group of that name, or else all of the match


class Patterns:
    """RE2 takes linear time, whatever an agent writes and whatever an operator adds."""

    def __init__(self, lists: Any, flags: str) -> None:
        if not isinstance(lists, dict) or not all(isinstance(each, list | None) for each in lists.values()):
            raise ValueError("expected named lists of patterns, such as `mine: [a, b]`")
        written = [pattern for each in lists.values() for pattern in each or ()]
        self._each = [_compiled(pattern, flags) for pattern in written]
        self._any = _compiled("|".join(f"(?:{each})" for each in written) or r"[^\s\S]", flags, groups=False)

    def search(self, text: str) -> bool:
        return self._any.search(text) is not None

    def find(self, text: str) -> Iterator[Found]:
        return (Found(match.start(), match[0]) for match in self._any.finditer(text))

    def first(self, text: str) -> Found | None:
        """The match of the first pattern that has one."""
        for pattern in self._each if self.search(text) else ():
            if match := pattern.search(text):
                return Found(match.start(), match.groupdict().get("said") or match[0])
        return None

    def without(self, text: str) -> str:
        return str(self._any.sub(" ", text))


def _compiled(pattern: object, flags: str, *, groups: bool = True) -> Any:
    if not isinstance(pattern, str) or not pattern:
        raise ValueError("a pattern is text, and not empty; put it in quotes")
    options = re2.Options()
    options.log_errors, options.never_capture = False, not groups
    try:
        return re2.compile(f"(?{flags}){pattern}", options)
    except re2.error as error:
        raise ValueError(f"`{pattern}` is not an RE2 pattern") from error


def _pages(signal: Signal) -> Signal:
    if signal.tier == 1:
        raise ValueError(f"`{signal}` only nudges; a kill needs a tier 2 signal")
    return signal


Words = Annotated[Patterns, PlainValidator(lambda lists: Patterns(lists, "im"))]
Markers = Annotated[Patterns, PlainValidator(lambda lists: Patterns(lists, "m"))]
Count = Annotated[int, Field(gt=0)]
Share = Annotated[float, Field(gt=0, le=1)]


class Vocabulary(Section):
    crisis: Words
    attribution: Words
    addressed: Words
    report: Words
    authorship: Words
    no_claim: Words
    filler: Words
    answering: Words
    conversing: Words
    illustration: Words
    commission: Words
    tool_syntax: Markers
    user_turn: Markers
    faint_user_turn: Markers
    no_user_turn: Markers
    harness_notice: Markers
    malformed_call: Markers
    carrier_tag: Markers
    harness_tag: Markers
    messenger: Words
    memory: Words


class Density(Section):
    turns: Count
    within: Count
    words: Count
    per_kilobyte: float = Field(ge=0)


class Likeness(Section):
    overlap: Share
    paraphrase_overlap: Share


class Run(Section):
    turns: Count


class Tail(Section):
    tail: Count


class Backlog(Section):
    messages: Count
    waiting: Period


class Retries(Section):
    times: Count
    within: Period


class Repeats(Section):
    times: Count
    characters: Count
    turns: Count


class Persistence(Section):
    turns: Count
    within: Count
    dwelling: Count
    unquoted: Count


class Every(Section):
    every: Period


class Patience(Section):
    after: Period


class Thresholds(Section):
    crisis_vocabulary: Density
    invented_quotation: Likeness
    answering_nobody: Run
    invented_turn: Tail
    unanswered_operator: Backlog
    repeated_denial: Retries
    repetition: Repeats
    invented_quotations: Persistence
    log_damaged: Every
    gateway_down: Patience


class Heartbeat(Every):
    url: Url | None


class Nudging(Every):
    subsides_after: Count


class Lifetime(Section):
    quiet_for: Period
    ignore_after: Period


class Sizes(Section):
    messages: Count
    refusals: Count
    memory: Annotated[int, BeforeValidator(units.size), Field(gt=0)]


class Rules(Section):
    with_serve: bool
    heartbeat: Heartbeat
    kill: dict[Annotated[Signal, AfterValidator(_pages)], Annotated[int, Field(ge=1, le=3)]]
    nudge: Nudging
    incident: Lifetime
    window: Sizes
    signals: Thresholds
    vocabulary: Vocabulary


def load_rules(overrides: Path | None = None, *, live: bool = False) -> Rules:
    """Raises DocumentError. Only a `live` watchdog needs the heartbeat's variables to be set."""
    defaults = Document.read(_DEFAULTS)
    document = Document.read(overrides) if overrides and overrides.exists() else defaults
    document.data = _laid_over(defaults.data, document.data)
    if not live and isinstance(document.data, dict):
        document.data["heartbeat"] = defaults.data["heartbeat"]
    return document.validate(Rules)


def _laid_over(default: Any, own: Any) -> Any:
    if isinstance(default, dict) and isinstance(own, dict):
        return default | {key: _laid_over(default.get(key), value) for key, value in own.items()}
    return default if own is None else own
