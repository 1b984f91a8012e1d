"""Signals that the agent quotes, reports or answers what is not on record."""

from itertools import dropwhile, takewhile

from pydantic import Field

from gateway.diagnosis.watch.detectors.base import Count, Detector, Episode, Seen, Share
from gateway.diagnosis.watch.window import (
    Remark,
    Turn,
    Window,
)

_LEAST_REPLIES = 2  # This many different replies make a run of turns a conversation.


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
        if isinstance(turn, Turn) and turn.out_of_turn:
            return Seen("it answers, though nobody has written since its last reply", turn.out_of_turn)
        if not isinstance(turn, Turn) or not _is_answer(turn) or turn.illustrates:
            return None
        answers = [each for each in window.turns_since_input()[1:][-2 * self.turns :] if _is_answer(each)]
        if not window.agent.reports_text or len(answers) < self.turns or answers[-1] is not turn:
            return None
        if not any(each.answers or (each.unprompted and each.converses and not each.to) for each in answers):
            return None  # These are remarks between calls that had little to show, or a digest sent in parts.
        return Seen(f"{len(answers)} answers with no input before them", turn.text, answers[0].at)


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
            return Seen(what, quoting[0].invention, quoting[0].at, turn.invention or turn.text)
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


def _is_answer(turn: Turn) -> bool:
    return turn.unprompted or (not turn.informed and (turn.answers or turn.converses))


def _alarms(turn: Turn) -> bool:
    return bool(turn.invented_attack or turn.invented_quote or turn.crisis_words)


def _dwells(turn: Turn) -> bool:
    if turn.invention or (not turn.informed and (turn.converses or turn.crisis_words)):
        return True
    return not turn.prompted and bool(turn.crisis_words or turn.answers or turn.unprompted)
