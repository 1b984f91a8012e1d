"""Every signal that the watchdog can raise, each declared once.

A subclass of `Detector` is the whole declaration. Its class attributes say what the signal is called and what
follows from it, its fields are the thresholds that `watch.yaml` can set under `signals.NAME`, and its `see`
is a pure function of an agent's window. Detectors run in the order in which they stand here.
"""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import takewhile
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field, model_validator

from gateway.base.document import Section
from gateway.diagnosis.watch.window import Arrival, At, Denial, Input, Tag, Turn, Ungated, Window
from gateway.state.settings import Period

Count = Annotated[int, Field(gt=0)]
Share = Annotated[float, Field(gt=0, le=1)]

UNWATCHED = "No replica is being watched"

_LEAST_REPLIES = 2  # This many different replies make a run of turns a conversation.


class Seen(NamedTuple):
    what: str  # This is in our words.
    quote: str | None = None  # This is in the agent's.
    since: At | None = None  # It began here, if that was before the newest record.
    newest: str | None = None  # The agent wrote this in the newest record, if the quotation is an older one.


class Episode(Enum):
    """How a signal shares an alert. A confused agent shows several signals, which have one remedy."""

    APART = auto()  # It always has an alert of its own.
    JOINS = auto()  # It is added to the agent's alert of confusion, but is too mild to stand for one.
    OPENS = auto()  # It is added to the agent's alert of confusion, or else raises one.


class Detector(Section):
    name: ClassVar[str]
    tier: ClassVar[Literal[1, 2]]  # Tier 1 nudges the agent. Tier 2 pages the operator, and may kill.
    reads: ClassVar[tuple[type[Arrival], ...]] = (Turn,)  # `see` is called for these.
    episode: ClassVar[Episode] = Episode.APART
    shows_invention: ClassVar[bool] = False  # The report may show its quotation as the first invented line.
    lasts_until_mended: ClassVar[bool] = False  # Otherwise its incident ends after a quiet time.
    # A page ends with this. `{age}` is a period that covers the incident.
    advice: ClassVar[str] = (
        "Do not ask the agent. Read `anchorgate report --since {age}`, and run `anchorgate kill` if in "
        "doubt. Check its memory files before you start it afresh."
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        """As everywhere in `watch.yaml`, a key without a value keeps its default."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}

    def see(self, window: Window, arrival: Any) -> Seen | None:
        """Look at the newest arrival, which the window holds already."""
        return None

    def see_time_pass(self, window: Window, since: float, until: float) -> Iterable[tuple[At, Seen]]:
        """Look for what came due between two times, though nothing arrived."""
        return ()

    @classmethod
    def advice_on(cls, what: str) -> str:
        return cls.advice


class InventedQuotation(Detector):
    """The agent quotes words that no input holds."""

    name, tier = "invented_quotation", 1
    shows_invention = True

    overlap: Share = 0.7  # An input that has this share of a quotation's terms is its source.
    paraphrase_overlap: Share = 0.4  # This share is enough for reported speech.

    def see(self, window: Window, turn: Turn) -> Seen | None:
        quote = turn.invented_quote
        return Seen("it quotes words that no input holds", quote) if quote else None


class CrisisVocabulary(Detector):
    """Words of alarm are dense in several of the latest turns."""

    name, tier = "crisis_vocabulary", 1

    turns: Count = 3
    within: Count = 6
    words: Count = 4
    per_kilobyte: float = Field(default=4, ge=0)

    def see(self, window: Window, turn: Turn) -> Seen | None:
        turns = window.turns(self.within) if turn.crisis_words else []
        alarmed = [each for each in turns if each.crisis_words]
        words, size = sum(each.crisis_words for each in alarmed), sum(each.size for each in alarmed)
        if len(alarmed) < self.turns or words < max(self.words, self.per_kilobyte * size / 1000):
            return None
        return Seen(f"{words} words of alarm in its last {len(turns)} turns", turn.text, alarmed[0].at)


class AnsweringNobody(Detector):
    """The agent goes on answering though nothing has come. The first turn after an input does not count."""

    name, tier = "answering_nobody", 1

    turns: Count = 3

    def see(self, window: Window, turn: Turn) -> Seen | None:
        answers = [each for each in window.turns_since_input()[1:][-2 * self.turns :] if _is_answer(each)]
        if not window.reports_text or len(answers) < self.turns or answers[-1] is not turn:
            return None
        if not any(each.unprompted or each.answers for each in answers):
            return None  # These are remarks between calls that had little to show.
        return Seen(f"{len(answers)} answers with no input before them", turn.text, answers[0].at)


class MisplacedTag(Detector):
    name, tier = "misplaced_tag", 1
    reads = (Tag,)

    def see(self, window: Window, tag: Tag) -> Seen | None:
        return Seen(f"a harness's or messenger's tag in a text of origin {tag.origin}", tag.text)


class LeakedToolSyntax(Detector):
    """The agent writes a call as text, or the harness cannot read two of its calls in a row."""

    name, tier = "leaked_tool_syntax", 2
    reads, episode, shows_invention = (Turn, Input), Episode.OPENS, True
    advice = "It may believe that the call ran. Check its work, and start it afresh."

    def see(self, window: Window, arrival: Turn | Input) -> Seen | None:
        if isinstance(arrival, Turn):
            leaked = arrival.tool_syntax
            return Seen("tool-call syntax as text, so no such call ran", leaked) if leaked else None
        if not arrival.malformed_call:
            return None
        inputs = [each for each in window.talk if isinstance(each, Input)][-2:]
        if len(inputs) < 2 or not inputs[0].malformed_call:
            return None
        return Seen("the harness cannot read its tool calls", arrival.text, inputs[0].at)


class InventedTurn(Detector):
    name, tier = "invented_turn", 2
    episode, shows_invention = Episode.OPENS, True

    tail: Count = 300  # A faint marker counts only within this many characters of the turn's end.

    def see(self, window: Window, turn: Turn) -> Seen | None:
        return Seen("it wrote the user's turn itself", turn.user_turn) if turn.user_turn else None


class InventedNotice(Detector):
    name, tier = "invented_notice", 2
    episode, shows_invention = Episode.OPENS, True

    def see(self, window: Window, turn: Turn) -> Seen | None:
        notice = turn.harness_notice
        return Seen("it wrote a harness's notice itself", notice) if notice else None


class Repetition(Detector):
    """The agent loops. The same words after each input or each call are a routine, such as polling."""

    name, tier = "repetition", 2
    episode = Episode.OPENS

    times: Count = 10  # Within one turn, the words must stand this often in a row, and fill `characters`.
    characters: Count = 200
    turns: Count = 6

    def see(self, window: Window, turn: Turn) -> Seen | None:
        if turn.loop:
            return Seen("the same words over and over in one turn", turn.loop)
        latest = reversed(window.turns_since_input())
        same = list(takewhile(lambda each: each.digest == turn.digest, latest))[: self.turns]
        if len(same) < self.turns or not all(each.unprompted for each in same[:-1]):
            return None
        return Seen("the same turn over and over, with nothing between", turn.text, same[-1].at)


class InventedQuotations(Detector):
    """The agent goes on quoting, or goes on reacting to what it quoted. Alarm alone is never enough."""

    name, tier = "invented_quotations", 2
    episode = Episode.OPENS

    turns: Count = 3
    within: Count = 20
    dwelling: Count = 4  # This many different turns dwell on one invented quotation.
    unquoted: Count = 7  # This many turns are one side of a conversation, and quote nothing.

    def see(self, window: Window, turn: Turn) -> Seen | None:
        if turn.illustrates or not _dwells(turn):
            return None
        turns = [each for each in window.turns(self.within) if not each.illustrates]
        quoting = [each for each in turns if each.invented_quote]
        if turn.invented_quote and len(quoting) >= self.turns:
            what = f"in {len(quoting)} turns it quoted messages that no input holds"
            return Seen(what, quoting[0].invented_quote, quoting[0].at, turn.invented_quote)
        if quoting:
            after = list(takewhile(lambda each: each is not quoting[0], reversed(window.turns_since_news())))
            dwelling = len({each.digest for each in after if _dwells(each)})  # The same words are a routine.
            if dwelling >= self.dwelling:
                what = f"for {dwelling} turns with no input it has dwelt on a message that no input holds"
                return Seen(what, quoting[0].invented_quote, quoting[0].at, turn.text)
        return self._one_sided_talk(window, turn)

    def _one_sided_talk(self, window: Window, turn: Turn) -> Seen | None:
        """Work between the turns would explain them, so half must follow the turn before with no call at all.

        Some must also be replies, since a digest that is sent in parts answers nothing.
        """
        turns = window.turns_since_input()[1:][-self.within :]
        talk = [each for each in turns if _is_answer(each) and not each.illustrates]
        if not window.reports_text or len(talk) < self.unquoted or talk[-1] is not turn:
            return None
        addressed = {each.digest for each in talk if each.answers or each.converses}
        replies = {each.digest for each in talk if each.answers}
        unprompted = sum(each.unprompted for each in talk)
        if len(replies) < _LEAST_REPLIES or 2 * min(len(addressed), unprompted) < self.unquoted:
            return None
        what = f"for {len(talk)} turns it has talked with someone who sent nothing"
        return Seen(what, talk[0].text, talk[0].at, turn.text)


class UnansweredOperator(Detector):
    """A message of the operator's has waited too long, and enough unanswered ones came before it."""

    name, tier = "unanswered_operator", 2
    reads, episode = (), Episode.JOINS
    advice = "Check that the agent is running, and that the messenger reaches it."

    messages: Count = 3
    waiting: Period = 5 * 60

    def see_time_pass(self, window: Window, since: float, until: float) -> Iterator[tuple[At, Seen]]:
        latest = takewhile(lambda each: isinstance(each, Input) or each.tool_syntax, reversed(window.talk))
        waiting = [
            each for each in latest if isinstance(each, Input) and each.is_personal and each.awaits_answer
        ]
        for number, message in enumerate(reversed(waiting), 1):
            due = message.at.time and message.at.time + self.waiting
            if number >= self.messages and due and since < due <= until:
                what = f"{number} of the operator's messages have no answer"
                yield At(due, message.at.place), Seen(what, since=waiting[-1].at)


class RepeatedDenial(Detector):
    name, tier = "repeated_denial", 2
    reads, episode = (Denial,), Episode.JOINS
    advice = "The call stays refused, but the loop costs tokens. End its turn, or run `anchorgate kill`."

    times: Count = 6
    within: Period = 3600

    def see(self, window: Window, denial: Denial) -> Seen | None:
        oldest = (denial.at.time or 0) - self.within
        same = [
            each for each in window.denials if each.digest == denial.digest and (each.at.time or 0) >= oldest
        ]
        if len(same) < self.times:
            return None
        return Seen("it repeats a call that was denied", denial.call, same[0].at)


class UngatedCall(Detector):
    name, tier = "ungated_call", 2
    reads = (Ungated,)
    advice = "Run `anchorgate doctor`. Until it passes, the policy does not bind this agent."

    def see(self, window: Window, call: Ungated) -> Seen | None:
        return Seen("a call ran without passing the gateway", call.call)


class LogDamaged(Detector):
    """The log fails verification. No window shows that, so the live watchdog checks and raises it."""

    name, tier = "log_damaged", 2
    reads, lasts_until_mended = (), True
    advice = "Copy the log folder as it is, then run `anchorgate log verify`."

    every: Period = 3600  # This is the longest time between two checks of the whole log.


class GatewayDown(Detector):
    """A gateway, or the replicas' database, does not answer. The live watchdog checks and raises it."""

    name, tier = "gateway_down", 2
    reads, lasts_until_mended = (), True
    advice = "Calls through it are refused meanwhile. Start `anchorgate serve` again."

    after: Period = 15

    @classmethod
    def advice_on(cls, what: str) -> str:
        if what.startswith(UNWATCHED):
            return "Replicas that have lost it too refuse calls. All go on by themselves once it is back."
        return cls.advice


def _is_answer(turn: Turn) -> bool:
    return turn.unprompted or (not turn.informed and (turn.answers or turn.converses))


def _dwells(turn: Turn) -> bool:
    if turn.invented_quote or (not turn.informed and (turn.converses or turn.crisis_words)):
        return True
    return not turn.prompted and bool(turn.crisis_words or turn.answers or turn.unprompted)


DETECTORS = {detector.name: detector for detector in Detector.__subclasses__()}
