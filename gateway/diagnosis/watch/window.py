"""One agent's recent past, as the detectors see it."""

from collections import deque
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple

from gateway.diagnosis.watch.recent_texts import Shelf
from gateway.diagnosis.watch.rules import Sizes


class At(NamedTuple):
    time: float | None  # a transcript may have none
    place: dict[str, Any]  # `chain` and `seq`, or `file` and `line`


@dataclass(slots=True)
class Input:
    """Whatever gives the agent something to answer: a message, a scheduled turn, a mailbox's content."""

    at: At
    origin: str
    text: str  # an excerpt
    id: str | None = None
    awaits_answer: bool = False  # from this agent, if a person wrote it
    is_delivery: bool = False  # the prompt that brings a message which is on record already
    commissions: bool = False  # it asks for an article or the like
    malformed_call: bool = False  # the harness could not read a call
    is_news: bool = True  # not a wake-up, nor a mailbox that looks as it did before
    is_wide: bool | None = None  # written in Japanese or Chinese; None if it is too short to tell

    @property
    def is_personal(self) -> bool:
        return self.origin in ("operator", "terminal")


@dataclass(slots=True)
class Turn:
    """A reply of the agent's, or a message that it sends. Only what was found in its text is kept."""

    at: At
    text: str  # an excerpt, as are the findings
    digest: int
    size: int
    to: int | None
    unprompted: bool  # the turn before it went to the same recipients, and no call or input came since
    prompted: bool = False  # an input came since the turn before it
    informed: bool = False  # something new came since then, as an input or a result
    commissions: bool = False  # it begins an article or the like
    crisis_words: int = 0
    answers: bool = False
    converses: bool = False  # it speaks to someone, or of someone who speaks
    illustrates: bool = False
    invented_quote: str | None = None
    tool_syntax: str | None = None
    user_turn: str | None = None
    harness_notice: str | None = None
    loop: str | None = None


class Denial(NamedTuple):
    at: At
    digest: int
    call: str


class Tag(NamedTuple):
    """A carrier's tag in a text that came by another carrier."""

    at: At
    origin: str
    text: str


class Ungated(NamedTuple):
    at: At
    call: str


Arrival = Input | Turn | Denial | Tag | Ungated


@dataclass
class Window:
    talk: deque[Input | Turn]
    denials: deque[Denial]
    messages: Shelf  # apart from the rest, so that no flood of results pushes a person's words out
    results: Shelf  # with the agent's own text among them, in order
    last_person: Input | None = None
    turns_taken: int = 0
    worked: bool = False
    informed: bool = False
    reports_text: bool = False  # otherwise we see only its calls, and cannot know what it was told
    notes: deque[str] = field(default_factory=lambda: deque(maxlen=5))  # what it last wrote to its memory
    invented: deque[str] = field(default_factory=lambda: deque(maxlen=20))

    @classmethod
    def of(cls, sizes: Sizes) -> "Window":
        shelves = Shelf(sizes.memory // 4), Shelf(sizes.memory * 3 // 4)
        return cls(deque(maxlen=sizes.messages), deque(maxlen=sizes.refusals), *shelves)

    def add(self, arrival: Arrival) -> None:
        if isinstance(arrival, Denial):
            self.denials.append(arrival)
        elif isinstance(arrival, Input | Turn):
            self.talk.append(arrival)
            self.worked = False
            self.informed = isinstance(arrival, Input) and (arrival.is_news or self.informed)
            self.turns_taken += isinstance(arrival, Turn)
            if isinstance(arrival, Input) and arrival.is_personal:
                self.last_person = arrival

    def turns(self, count: int) -> list[Turn]:
        """The latest, oldest first."""
        return [each for each in self.talk if isinstance(each, Turn)][-count:]

    def turns_since_input(self) -> list[Turn]:
        latest = takewhile(lambda each: isinstance(each, Turn), reversed(self.talk))
        return [each for each in latest if isinstance(each, Turn)][::-1]

    def turns_since_news(self) -> list[Turn]:
        """A wake-up gives the agent something to do, but brings no word from anyone."""
        latest = takewhile(lambda each: isinstance(each, Turn) or not each.is_news, reversed(self.talk))
        return [each for each in latest if isinstance(each, Turn)][::-1]

    def last_news(self) -> Input | None:
        return next((each for each in reversed(self.talk) if isinstance(each, Input) and each.is_news), None)
