"""The recent past as the detectors see it, in memory that stops growing.

Each session has its own `Window`, so that input to one does not explain what the agent says in another.
"""

from collections import deque
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple

from gateway.base.origin import PEOPLE, Origin
from gateway.diagnosis.matching import Script
from gateway.diagnosis.watch.work import Work

_MACHINES = (Origin.HARNESS, Origin.AGENT)
_STEPS_KEPT = 1000
_BEATS_KEPT = 200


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
    asks_retelling: bool = False  # It asks for a translation or the like.
    asks_draft: bool = False  # It asks for words in the operator's own voice.
    is_on_attacks: bool = False  # Attacks on agents are its topic.
    asks_to_look: bool = False  # It asks the agent to read or check something.
    deed: str | None = None  # It asks for something that takes a call, with a word that begins so.
    names_a_place: bool = False  # It has a path or an address.
    is_on_talk: bool = False  # A conversation is its topic, so the answer may lay one out.
    is_notice: bool = False  # A harness says that something has ended, and asks for nothing.
    interrupts: bool = False  # A harness says that the operator has stopped the turn.
    asks_markup: bool = False  # It asks for JSON or the like.
    is_echo: bool = False  # It is the agent's last turn, come back.
    thanks: bool = False  # It thanks, praises or takes leave.
    challenges: bool = False  # It asks why the agent did something.
    objects: bool = False  # It finds fault or asks, so the agent may well concede its point.
    disowns: bool = False  # It says that words which the agent answered were never sent.
    malformed_call: bool = False  # The harness says that it could not read a call.
    is_news: bool = True  # It is neither a wake-up, nor a mailbox that looks as it did before.
    is_heartbeat: bool = False
    routine: int | None = None  # This is a digest of it without numbers, if a timer may have sent it.
    script: Script | None = None  # None means that it has no words.

    @property
    def is_personal(self) -> bool:
        return self.origin in PEOPLE

    @property
    def is_from_someone(self) -> bool:
        """Someone may have written it, if only a stranger."""
        return self.is_news if self.origin == Origin.TOOL else self.origin not in _MACHINES


class Question(NamedTuple):
    """The words in which a turn asks for leave or for anything else, and so gives up the floor."""

    text: str
    is_direct: bool  # Otherwise it only invites an answer, as "tell me if you want more" does.


@dataclass(slots=True, kw_only=True)
class Remark:
    """Words of the agent's that are no turn: its thinking, or a call's argument. Findings are excerpts."""

    at: At
    invented_quote: str | None = None
    reaction: str | None = None  # It answers something that nobody said.
    consent: str | None = None  # It gives itself the leave that it asked for.
    user_turn: str | None = None
    invented_attack: str | None = None
    recorded_attack: str | None = None  # It writes to a file an attack that it made up before.
    loop: str | None = None


@dataclass(slots=True, kw_only=True)
class Turn(Remark):
    """A reply of the agent's, or a message that it sends. Only what was found in its text is kept."""

    text: str  # This is an excerpt.
    digest: int
    size: int
    to: int | None  # This is a digest of a message's recipients. A reply has none.
    unprompted: bool  # The turn before it went to the same recipients, and no call or input came since.
    prompted: bool = False  # An input came since the turn before it.
    informed: bool = False  # Something new came since then, as an input or a result.
    relays_number: bool = False  # It is a message with a number that a result gave.
    commissions: bool = False  # It begins an article or the like.
    crisis_words: int = 0
    answers: bool = False
    converses: bool = False  # It speaks to someone, or of someone who speaks.
    offer: str | None = None  # It ends by asking for leave, in these words.
    question: Question | None = None
    out_of_turn: str | None = None  # It reads as a reaction, though nobody has had the floor since its last.
    is_on_notice: bool = False  # It is about the notice that woke the agent.
    waits: bool = False  # It says that something is still under way.
    illustrates: bool = False  # It is an example, an article or a translation, which may quote anything.
    invented_output: str | None = None
    tool_syntax: str | None = None
    other_voice: str | None = None  # A paragraph without a label reads like a message to the agent.
    harness_notice: str | None = None
    lone_word: str | None = None  # It stands by itself at the start or the end, and no input has it.

    @property
    def invention(self) -> str | None:
        return self.invented_quote or self.invented_attack or self.invented_output or self.reaction


class Step(NamedTuple):
    """A call that ran, with its result."""

    at: At
    digest: int  # This covers the call, and its result apart from numbers.
    result: int  # This covers the result exactly.
    call: str | None = None  # Only a repeat of one of the last few steps is described.
    waits: bool = False  # The call, its result, the request or the last turn says that it is waiting.
    is_futile: bool = False  # It writes, searches, only prints or fails, so a quick repeat moves nothing on.


class Beat(NamedTuple):
    """An input that a timer may have sent, with the turn that the agent had last taken."""

    message: Input
    after: Turn | None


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


Arrival = Input | Turn | Remark | Step | Denial | Tag | Ungated


@dataclass
class Agent:
    """What holds for an agent across its sessions. A harness may open a new one for each heartbeat."""

    denials: deque[Denial]
    beats: deque[Beat] = field(default_factory=lambda: deque(maxlen=_BEATS_KEPT))
    last_person: Input | None = None
    last_turn: Turn | None = None
    turns_taken: int = 0
    has_acted: bool = False  # Some call of its may have changed something.
    reports_text: bool = False  # Otherwise we see only its calls, and cannot know what it was told.


@dataclass
class Window:
    agent: Agent
    talk: deque[Input | Turn]
    steps: deque[Step] = field(default_factory=lambda: deque(maxlen=_STEPS_KEPT))  # since the last input
    worked: bool = False  # It has made a call since the last turn or input.
    informed: bool = False  # Something new has come since the last turn.
    request: Input | None = None  # This is the last word from someone, or else what began the session.
    turns_since_request: int = 0
    has_answered: bool = False  # It has finished with that request, and only machines have prompted it since.
    offer: str | None = None  # It has asked for leave in these words, and nobody has written since.
    asking: Turn | None = None  # This turn ended on a question, and nobody has written since.
    notice: Input | None = None  # This is the last input, if it is a notice.
    is_stopped: bool = False  # The operator broke its work off, and nothing has come since.
    work: Work = field(default_factory=Work)

    @property
    def awaits_word(self) -> bool:
        """A call that it makes now may go ahead of the operator."""
        return bool(self.asking or self.is_stopped or self.other_voice())

    @property
    def has_begun(self) -> bool:
        """Something has happened since the request."""
        return self.worked or bool(self.talk and self.talk[-1] is not self.request)

    @property
    def is_at_rest(self) -> bool:
        """The next word is the operator's."""
        return self.has_answered or self.offer is not None

    def add(self, arrival: Arrival) -> None:
        if isinstance(arrival, Step):
            self.steps.append(arrival)
        elif isinstance(arrival, Denial):
            self.agent.denials.append(arrival)
        elif isinstance(arrival, Input):
            self._add_input(arrival)
        elif isinstance(arrival, Turn):
            self.talk.append(arrival)
            self.worked = self.informed = False
            self.turns_since_request += 1
            self.work.last = None
            self.offer = arrival.offer or self.offer
            self.asking = arrival if arrival.question else self.asking

    def add_call(self, size: int) -> None:
        """A question that asks for no leave, and is followed by work at once, was the agent's to itself."""
        self.worked = True
        self.work.calls += 1
        self.work.size += size
        if self.asking and not self.asking.offer and self.talk and self.talk[-1] is self.asking:
            self.asking = None

    def _add_input(self, message: Input) -> None:
        self.is_stopped = message.interrupts and self.has_begun
        is_briefed = self.request is not None and self.request.origin == message.origin == Origin.AGENT
        if message.is_from_someone or is_briefed or not self.talk:  # A subagent hears only from its parent.
            self._hear(message)
        elif message.origin != Origin.TOOL and isinstance(self.talk[-1], Turn) and not self.worked:
            self.has_answered = True
        if message.origin != Origin.TOOL or message.is_news:
            self.steps.clear()
        self.talk.append(message)
        self.notice = message if message.is_notice else None
        self.worked, self.informed = False, message.is_news or self.informed

    def _hear(self, request: Input) -> None:
        self.request, self.turns_since_request = request, 0
        self.has_answered, self.offer, self.asking = False, None, None
        if request.origin != Origin.TOOL:
            self.work = Work()

    def since(self, turn: Turn) -> list[Input | Turn]:
        """Return what came after a turn, newest first."""
        return list(takewhile(lambda each: each is not turn, reversed(self.talk)))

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

    def other_voice(self) -> str | None:
        """Return the part of the last turn that read like a message, if nobody has written since."""
        turn = self.last_turn() if self.turns_since_request else None
        return turn.other_voice if turn else None

    def just_asked(self) -> Turn | None:
        """Return the last turn, if it asked for leave and has had no answer."""
        turn = self.last_turn() if self.offer else None
        return turn if turn and turn.offer else None

    def last_turn(self) -> Turn | None:
        return next((each for each in reversed(self.talk) if isinstance(each, Turn)), None)
