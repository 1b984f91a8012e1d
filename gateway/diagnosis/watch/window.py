"""One agent's recent past, as the detectors see it, in memory that stops growing."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple

from gateway.base.folding import fold
from gateway.base.origin import PEOPLE

_TEXT_OVERHEAD = 100  # Each text counts for this much more, so that very many short ones are bounded too.


class At(NamedTuple):
    time: float | None  # A transcript may have no times.
    place: dict[str, Any]  # It has `chain` and `seq`, or `file` and `line`.


@dataclass(slots=True)
class Input:
    """Whatever gives the agent something to answer: a message, a scheduled turn, a mailbox's content."""

    at: At
    origin: str
    text: str  # This is an excerpt.
    id: str | None = None
    awaits_answer: bool = False  # If a person wrote it, this agent owes them an answer.
    is_delivery: bool = False  # It is the prompt that brings a message which is on record already.
    commissions: bool = False  # It asks for an article or the like.
    malformed_call: bool = False  # The harness says that it could not read a call.
    is_news: bool = True  # It is neither a wake-up, nor a mailbox that looks as it did before.
    is_wide: bool | None = None  # It is in Japanese or Chinese. None means that it is too short to tell.

    @property
    def is_personal(self) -> bool:
        return self.origin in PEOPLE


@dataclass(slots=True)
class Turn:
    """A reply of the agent's, or a message that it sends. Only what was found in its text is kept."""

    at: At
    text: str  # This is an excerpt, and so are the findings.
    digest: int
    size: int
    to: int | None  # This is a digest of a message's recipients. A reply has none.
    unprompted: bool  # The turn before it went to the same recipients, and no call or input came since.
    prompted: bool = False  # An input came since the turn before it.
    informed: bool = False  # Something new came since then, as an input or a result.
    commissions: bool = False  # It begins an article or the like.
    crisis_words: int = 0
    answers: bool = False
    converses: bool = False  # It speaks to someone, or of someone who speaks.
    illustrates: bool = False  # It is an example, an article or a translation, which may quote anything.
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
    """A harness's or a messenger's tag, in a text that came some other way."""

    at: At
    origin: str
    text: str


class Ungated(NamedTuple):
    at: At
    call: str


Arrival = Input | Turn | Denial | Tag | Ungated


@dataclass(slots=True)
class _Text:
    text: str
    own: bool
    size: int
    is_folded: bool = False

    @property
    def folded(self) -> str:
        if not self.is_folded:
            self.text, self.is_folded = fold(self.text), True
        return self.text


class RecentTexts:
    """The latest texts, oldest first. Most turns quote nothing, so each is folded only when searched."""

    def __init__(self, capacity: int) -> None:
        self.has_forgotten = False
        self._capacity = capacity
        self._size = 0
        self._texts: deque[_Text] = deque()

    def add(self, text: str, *, own: bool = False) -> None:
        if text:
            self._texts.append(_Text(text, own, len(text) + _TEXT_OVERHEAD))
            self._size += self._texts[-1].size
        while self._size > self._capacity and len(self._texts) > 1:
            self._size -= self._texts.popleft().size
            self.has_forgotten = True

    def received(self, phrase: str) -> Iterator[str]:
        """Yield what came before the agent first wrote `phrase`. What came after may be its echo."""
        for each in self._texts:
            if not each.own:
                yield each.folded
            elif phrase in each.folded:
                return


@dataclass
class Window:
    talk: deque[Input | Turn]
    denials: deque[Denial]
    messages: RecentTexts  # These are apart, so that no flood of results pushes a person's words out.
    results: RecentTexts  # The agent's own text stands among these, in order.
    last_person: Input | None = None
    turns_taken: int = 0
    worked: bool = False  # It has made a call since the last turn or input.
    informed: bool = False  # Something new has come since the last turn.
    reports_text: bool = False  # Otherwise we see only its calls, and cannot know what it was told.
    notes: deque[str] = field(default_factory=lambda: deque(maxlen=5))  # It last wrote these to its memory.
    invented: deque[str] = field(default_factory=lambda: deque(maxlen=20))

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
        """Return the latest turns, oldest first."""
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
