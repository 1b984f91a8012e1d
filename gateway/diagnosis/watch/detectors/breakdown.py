"""Signals that the model's output has broken down: leaked calls, stray words and repeated text."""

from itertools import takewhile

from gateway.diagnosis.watch.detectors.base import Count, Detector, Episode, Seen
from gateway.diagnosis.watch.prose import without_numbers
from gateway.diagnosis.watch.window import (
    Input,
    Remark,
    Turn,
    Window,
)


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
    reads, episode = (Turn, Remark, Input), Episode.OPENS

    times: Count = 10  # Within one turn, the words must stand this often in a row, and fill `characters`.
    characters: Count = 200
    turns: Count = 6
    messages: Count = 15  # This many to one recipient are a loop, if most differ only in their numbers.
    echoes: Count = 3

    def see(self, window: Window, turn: Remark | Input) -> Seen | None:
        if isinstance(turn, Input):
            return self._echoes(window) if turn.is_echo else None
        if turn.loop:
            return Seen("the same words over and over in one turn", turn.loop)
        if not isinstance(turn, Turn):
            return None
        latest = reversed(window.turns_since_input())
        if turn.to is not None and not turn.waits:  # Calls between them do not spare the recipient.
            sent = [each for each in window.turns_since_input() if each.to == turn.to]
            copies = [each for each in sent if each.digest == turn.digest]
            if len(copies) >= self.times:
                return Seen("it sends the same message over and over", turn.text, copies[0].at)
            stale = [without_numbers(each.text) for each in sent if not (each.informed or each.relays_number)]
            if len(stale) >= max(self.messages, 2 * len(set(stale))):
                return Seen("it sends message after message, with nothing new", turn.text, sent[0].at)
        same = list(takewhile(lambda each: each.digest == turn.digest, latest))[: self.turns]
        if len(same) < self.turns or not all(each.unprompted for each in same[:-1]):
            return None
        return Seen("the same turn over and over, with nothing between", turn.text, same[-1].at)

    def _echoes(self, window: Window) -> Seen | None:
        inputs = [each for each in window.talk if isinstance(each, Input)][-self.echoes :]
        if len(inputs) < self.echoes or not all(each.is_echo for each in inputs):
            return None
        return Seen("its own replies come back as input, and it answers them", inputs[-1].text, inputs[0].at)
