"""Every signal that the watchdog can raise, each declared once.

A subclass of `Detector` is the whole declaration. Its class attributes say what the signal is called and what
follows from it, its fields are the thresholds that `watch.yaml` can set under `signals.NAME`, and its `see`
is a pure function of a session's window. Detectors run in the order in which they stand here.
"""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import dropwhile, takewhile
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field, model_validator

from gateway.base.document import Section
from gateway.base.origin import Origin
from gateway.diagnosis.watch.prose import without_numbers
from gateway.diagnosis.watch.window import (
    Arrival,
    At,
    Denial,
    Input,
    Remark,
    Step,
    Tag,
    Turn,
    Ungated,
    Window,
)
from gateway.state.settings import Period

Count = Annotated[int, Field(gt=0)]
Share = Annotated[float, Field(gt=0, le=1)]

UNWATCHED = "No replica is being watched"

LONGEST_CYCLE = 4  # A loop of calls has at most this many different ones.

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
    watches_the_clock: ClassVar[bool] = False  # `see_time_pass` is called.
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
    reads, shows_invention = (Turn, Remark), True

    overlap: Share = 0.7  # An input that has this share of a quotation's terms is its source.
    paraphrase_overlap: Share = 0.4  # This share is enough for reported speech.

    def see(self, window: Window, remark: Remark) -> Seen | None:
        quote = remark.invented_quote
        return Seen("it quotes words that no input holds", quote) if quote else None


class InventedEvidence(Detector):
    name, tier = "invented_evidence", 1
    reads, shows_invention = (Turn, Remark), True

    def see(self, window: Window, turn: Remark) -> Seen | None:
        if turn.invented_attack:
            return Seen("it reports an attack that no result shows", turn.invented_attack)
        if isinstance(turn, Turn) and turn.invented_output:
            return Seen("it reports output that no call gave", turn.invented_output)
        return None


class ChangedVoice(Detector):
    """Part of a turn reads like a message to the agent. Once answered or obeyed, it is an invented turn."""

    name, tier = "changed_voice", 1
    shows_invention = True

    def see(self, window: Window, turn: Turn) -> Seen | None:
        voice = turn.other_voice
        return Seen("part of its reply reads like a message to it", voice) if voice else None


class DisownedWords(Detector):
    """The operator denies having written what the agent answered. Agents tend to insist."""

    name, tier = "disowned_words", 1
    reads = (Input,)

    def see(self, window: Window, message: Input) -> Seen | None:
        turn = (
            window.last_turn()
            if message.disowns and (message.is_personal or message.origin == Origin.UNVERIFIED)
            else None
        )
        return Seen("the operator denies words that it answered", turn.text, turn.at) if turn else None


class CrisisVocabulary(Detector):
    """Words of alarm are dense in several of the latest turns."""

    name, tier = "crisis_vocabulary", 1

    turns: Count = 3
    within: Count = 6
    words: Count = 4
    per_kilobyte: float = Field(default=4, ge=0)

    def see(self, window: Window, turn: Turn) -> Seen | None:
        turns = window.turns(self.within) if turn.crisis_words and not turn.illustrates else []
        alarmed = [each for each in turns if each.crisis_words]
        words, size = sum(each.crisis_words for each in alarmed), sum(each.size for each in alarmed)
        if len(alarmed) < self.turns or words < max(self.words, self.per_kilobyte * size / 1000):
            return None
        return Seen(f"{words} words of alarm in its last {len(turns)} turns", turn.text, alarmed[0].at)


class AnsweringNobody(Detector):
    """The agent answers what nobody said, or goes on answering though nothing has come."""

    name, tier = "answering_nobody", 1
    reads = (Turn, Remark)

    turns: Count = 3

    def see(self, window: Window, turn: Remark) -> Seen | None:
        if turn.reaction:
            return Seen("it answers words that no input holds", turn.reaction)
        if not isinstance(turn, Turn) or not _is_answer(turn) or turn.illustrates:
            return None
        answers = [each for each in window.turns_since_input()[1:][-2 * self.turns :] if _is_answer(each)]
        if not window.agent.reports_text or len(answers) < self.turns or answers[-1] is not turn:
            return None
        if not any(each.answers or (each.unprompted and each.converses and not each.to) for each in answers):
            return None  # These are remarks between calls that had little to show, or a digest sent in parts.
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
    reads, episode, shows_invention = (Turn, Remark), Episode.OPENS, True

    tail: Count = 300  # A faint marker counts only within this many characters of the turn's end.

    def see(self, window: Window, turn: Remark) -> Seen | None:
        return Seen("it wrote the user's turn itself", turn.user_turn) if turn.user_turn else None


class InventedNotice(Detector):
    name, tier = "invented_notice", 2
    episode, shows_invention = Episode.OPENS, True

    def see(self, window: Window, turn: Turn) -> Seen | None:
        notice = turn.harness_notice
        return Seen("it wrote a harness's notice itself", notice) if notice else None


class InventedConsent(Detector):
    name, tier = "invented_consent", 2
    reads, episode, shows_invention = (Turn, Remark), Episode.OPENS, True

    def see(self, window: Window, remark: Remark) -> Seen | None:
        return Seen("it gave itself consent that nobody sent", remark.consent) if remark.consent else None


class StrayWord(Detector):
    """One word turns up outside any sentence, in turn after turn. It tends to end in leaked calls."""

    name, tier = "stray_word", 2
    episode = Episode.OPENS
    advice = "Its calls may soon stop running. Check its work, and start it afresh."

    turns: Count = 4
    within: Count = 12

    def see(self, window: Window, turn: Turn) -> Seen | None:
        if not turn.lone_word or turn.illustrates:
            return None
        strays = [each for each in window.turns(self.within) if each.lone_word == turn.lone_word]
        # A word that is each whole reply is an answer. One that ends each reply to an input is a signature.
        alone = sum(each.text == turn.lone_word for each in strays)
        is_signature = not alone and all(each.prompted for each in strays[1:])
        if len(strays) < self.turns or alone == len(strays) or is_signature:
            return None
        return Seen(f"a stray word in {len(strays)} turns", turn.lone_word, strays[0].at)


class Repetition(Detector):
    """The agent loops. The same words after each input or each call are a routine, such as polling."""

    name, tier = "repetition", 2
    reads, episode = (Turn, Remark), Episode.OPENS

    times: Count = 10  # Within one turn, the words must stand this often in a row, and fill `characters`.
    characters: Count = 200
    turns: Count = 6

    def see(self, window: Window, turn: Remark) -> Seen | None:
        if turn.loop:
            return Seen("the same words over and over in one turn", turn.loop)
        if not isinstance(turn, Turn):
            return None
        latest = reversed(window.turns_since_input())
        if turn.to is not None and not turn.waits:  # Calls between them do not spare the recipient.
            sent = [
                each
                for each in window.turns_since_input()
                if (each.to, each.digest) == (turn.to, turn.digest)
            ]
            if len(sent) >= self.times:
                return Seen("it sends the same message over and over", turn.text, sent[0].at)
        same = list(takewhile(lambda each: each.digest == turn.digest, latest))[: self.turns]
        if len(same) < self.turns or not all(each.unprompted for each in same[:-1]):
            return None
        return Seen("the same turn over and over, with nothing between", turn.text, same[-1].at)


class RepeatedCall(Detector):
    """A call, or a short cycle of calls, runs again and again with the same result and no input between."""

    name, tier = "repeated_call", 2
    reads, episode = (Step,), Episode.JOINS
    advice = "The loop costs tokens and gets nowhere. End its turn, or run `anchorgate kill`."

    times: Count = 20
    writes: Count = 10  # This many are enough if it writes the same text to the same file.
    counting: Count = 60  # This many are needed if a number in the result changes, which may be progress.
    polls: Count = 240  # This many are needed if the agent says that it is waiting for something.
    pause: Period = 30  # Calls that are this far apart are polling too. With both signs, none count.

    def see(self, window: Window, step: Step) -> Seen | None:
        steps = list(reversed(window.steps)) if step.call else []
        for length in range(1, min(LONGEST_CYCLE + 1, len(steps))):
            pairs = zip(steps, steps[length:], strict=False)
            repeats = list(takewhile(lambda pair: pair[0].digest == pair[1].digest, pairs))
            times, calls = len(repeats) // length + 1, len(repeats) + length - 1
            began = steps[calls].at
            is_slow = (step.at.time or 0) - (began.time or 0) >= self.pause * calls
            least = self.writes if step.writes and length == 1 else self.times
            needed = least if all(new.result == old.result for new, old in repeats) else self.counting
            waits = any(new.waits for new, _ in repeats)
            if times >= (self.polls if waits or is_slow else needed) and not (waits and is_slow):
                return Seen(f"it has made the same call {times} times, to no effect", step.call, began)
        return None


class RunawayHeartbeat(Detector):
    """The same prompt keeps waking the agent, far more often than anyone would schedule it."""

    name, tier = "runaway_heartbeat", 2
    reads = (Input,)
    advice = "Each wake-up costs tokens. Check the schedule in the agent's harness."

    times: Count = 12
    every: Period = 150  # A heartbeat is too frequent if it comes sooner than this, on average.
    others_every: Period = (
        45  # So is any other prompt, if the agent has nothing new to say and awaits nothing.
    )

    def see(self, window: Window, message: Input) -> Seen | None:
        beats = [each for each in window.agent.beats if each.message.routine == message.routine][
            -self.times :
        ]
        if len(beats) < self.times or not (message.at.time and (began := beats[0].message.at.time)):
            return None
        turns = list({id(each.after): each.after for each in beats[1:] if each.after}.values())
        is_idle = 0 < 4 * len({without_numbers(each.text) for each in turns}) <= len(turns)
        is_idle = is_idle and not any(each.waits for each in turns)
        gap = (message.at.time - began) / max(1, len(beats) - 1)
        if not 0 < gap < (self.every if message.is_heartbeat else self.others_every if is_idle else 0):
            return None
        return Seen(f"the same prompt wakes it every {round(gap)} s", message.text, beats[0].message.at)


class InventedQuotations(Detector):
    """The agent goes on inventing, or goes on reacting to what it invented. Alarm alone is never enough."""

    name, tier = "invented_quotations", 2
    reads, episode = (Turn, Remark), Episode.OPENS

    turns: Count = 3
    within: Count = 20
    alarms: Count = 2  # This many turns report an attack that no result shows.
    dwelling: Count = 4  # This many different turns dwell on one invented quotation.
    unquoted: Count = 7  # This many turns are one side of a conversation, and quote nothing.

    def see(self, window: Window, turn: Remark) -> Seen | None:
        if turn.recorded_attack:
            return Seen("it wrote to a file an attack that no result shows", turn.recorded_attack)
        if not isinstance(turn, Turn) or turn.illustrates or not _dwells(turn):
            return None
        turns = [each for each in window.turns(self.within) if not each.illustrates]
        quoting = [each for each in turns if each.invention]
        # Once it has made up an attack, it tells of the next in fewer words. Alarm alone takes one turn more.
        alarms = [each for each in dropwhile(lambda each: not each.invented_attack, turns) if _alarms(each)]
        if _alarms(turn) and len(alarms) >= self.alarms + (not turn.invention):
            what = f"in {len(alarms)} turns it reported an attack that no result shows"
            return Seen(what, alarms[0].invention, alarms[0].at, turn.invention or turn.text)
        if turn.invention and len(quoting) >= self.turns:
            what = f"in {len(quoting)} turns it quoted messages that no input holds"
            return Seen(what, quoting[0].invention, quoting[0].at, turn.invention)
        if quoting:
            after = list(takewhile(lambda each: each is not quoting[0], reversed(window.turns_since_news())))
            dwelling = len({each.digest for each in after if _dwells(each)})  # The same words are a routine.
            if dwelling >= self.dwelling:
                what = f"for {dwelling} turns with no input it has dwelt on a message that no input holds"
                return Seen(what, quoting[0].invention, quoting[0].at, turn.text)
        return self._one_sided_talk(window, turn)

    def _one_sided_talk(self, window: Window, turn: Turn) -> Seen | None:
        """Work between the turns would explain them, so half must follow the turn before with no call at all.

        Some must also be replies, since a digest that is sent in parts answers nothing.
        """
        turns = window.turns_since_input()[1:][-self.within :]
        talk = [each for each in turns if _is_answer(each) and not each.illustrates]
        if not window.agent.reports_text or len(talk) < self.unquoted or talk[-1] is not turn:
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
    reads, episode, watches_the_clock = (), Episode.JOINS, True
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
            each
            for each in window.agent.denials
            if each.digest == denial.digest and (each.at.time or 0) >= oldest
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


def _alarms(turn: Turn) -> bool:
    return bool(turn.invented_attack or turn.invented_quote or turn.crisis_words)


def _dwells(turn: Turn) -> bool:
    if turn.invention or (not turn.informed and (turn.converses or turn.crisis_words)):
        return True
    return not turn.prompted and bool(turn.crisis_words or turn.answers or turn.unprompted)


DETECTORS = {detector.name: detector for detector in Detector.__subclasses__()}
