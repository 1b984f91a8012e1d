"""Signals that words stand in the operator's or the harness's name, and came from neither."""

from gateway.base.origin import Origin
from gateway.diagnosis.watch.detectors.base import Count, Detector, Episode, Seen
from gateway.diagnosis.watch.window import (
    Input,
    Remark,
    Tag,
    Turn,
    Window,
)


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


class MisplacedTag(Detector):
    name, tier = "misplaced_tag", 1
    reads = (Tag,)

    def see(self, window: Window, tag: Tag) -> Seen | None:
        return Seen(f"a harness's or messenger's tag in a text of origin {tag.origin}", tag.text)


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
