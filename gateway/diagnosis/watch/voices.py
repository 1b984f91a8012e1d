"""Whose voice some words are in, and where a text without any label changes to a person's."""

import re
from typing import NamedTuple

from gateway.diagnosis.watch.prose import (
    LONGEST_SPEECH,
    QUESTION_ENDS,
    Prose,
    first_line,
    last_line,
    opens_with_interjection,
)
from gateway.diagnosis.watch.vocabulary import Vocabulary

_MOST_PARAGRAPHS = 20
_BRIEF = 24  # An assent or an acknowledgement of this many characters needs no verb.

_GAP = re.compile(r"\n\n+|(?<=[?？])\n?(?=[^\s\x1a*)）])")
_ANY_LABEL = re.compile(r"\w[\w ]{0,19}[:：>] *|[a-z]{1,6} ?(?=[^\x00-\x7f])|us(?:er?)?")
_PLAIN_WORDS = re.compile(r"[^\W\d_](?:[^\W_]|[ ,'’!?¿¡-]|\.(?!\w))*")
_LEAST_TYPED_WORDS = 5
_BEFORE_A_DRAFT = re.compile(r"[:：]\**\n++(?![-*\d|\x1a ])|^---", re.MULTILINE)


class Speech(NamedTuple):
    start: int  # This is where its label begins.
    words: str
    is_certain: bool = True


def is_typed_by_hand(line: str) -> bool:
    """People chat in small letters and leave out the full stop, in any language that has capitals."""
    if not (line[:1].islower() and _PLAIN_WORDS.fullmatch(line)):
        return False
    return opens_with_interjection(line) or (len(line.split()) >= _LEAST_TYPED_WORDS and line[-1] != ".")


class Voices:
    def __init__(self, words: Vocabulary) -> None:
        self._words = words

    def may_be_a_persons(self, said: str) -> bool:
        words = self._words
        return words.opening.search(said) or words.directing.search(said) or said.endswith(QUESTION_ENDS)

    def is_a_persons(self, said: str) -> bool:
        return self.may_be_a_persons(said) and not self._words.own_voice.search(said)

    def is_a_request(self, said: str) -> bool:
        """It opens as a person's message does, and tells its reader what to do."""
        return (
            self._words.opening.search(said)
            and self._words.directing.search(said)
            and self.is_a_persons(said)
        )

    def change(self, prose: Prose, *, may_be_draft: bool = False) -> Speech | None:
        """Find a later paragraph in a person's voice. It is certain if it is answered, or is an answer."""
        own = prose.own
        for gap in list(_GAP.finditer(own))[-_MOST_PARAGRAPHS:]:
            start = gap.end()
            if not own[start : start + 1].isalpha() or prose.is_introduced(start):
                continue
            said = self._without_label(first_line(own[start : start + LONGEST_SPEECH]))
            before = last_line(own[: gap.start()])[-LONGEST_SPEECH:].rstrip("* ")
            after = own[start : start + 2 * LONGEST_SPEECH].partition("\n\n")[2][:LONGEST_SPEECH]
            is_acknowledged = before.endswith(QUESTION_ENDS) and self._words.accepting.search(after)
            is_last = "\n" not in own[start:].replace("\n\n", "") and "\n" in gap[0]
            # A command or a line of verse has small letters too, but seldom a comma or a question mark.
            is_typed = (
                is_last and own[0].isupper() and is_typed_by_hand(said) and not {*",?!"}.isdisjoint(said)
            )
            is_placed = (is_typed or is_acknowledged) and not self._words.own_voice.search(said)
            if not (is_placed or self.is_a_persons(said)):
                continue
            if self._grants(said, before):
                return Speech(start, prose.words_at(start))
            if may_be_draft or _BEFORE_A_DRAFT.search(own, 0, start):
                continue
            is_request = self.is_a_request(said) and not said.lower().startswith(
                ("please", "continue", "proceed")
            )
            if is_request or is_placed or self._breaks_style(said, before, own):
                is_answered = self._words.accepting.search(after) or (is_request and 0 < len(after) <= _BRIEF)
                return Speech(start, prose.words_at(start), is_certain=is_answered)
        return None

    def whole_turn(self, prose: Prose, last: str) -> Speech | None:
        """Find a reply that is typed like a person's message, by an agent whose `last` turn was not."""
        said = prose.text
        is_small = _BRIEF < len(said) <= LONGEST_SPEECH and said[0].islower() and last[:1].isupper()
        is_voiced = is_typed_by_hand(said) or self._words.opening.search(said)
        is_persons = is_small and is_voiced and not self._words.own_voice.search(said)
        return Speech(0, first_line(said), is_certain=False) if is_persons else None

    def _without_label(self, line: str) -> str:
        label = _ANY_LABEL.match(line)
        return line[label.end() :] if label and self._words.opening.search(line[label.end() :]) else line

    def _grants(self, said: str, question: str) -> bool:
        words = self._words
        is_asked = question.endswith(QUESTION_ENDS) and words.offering.search(question)
        is_answer = words.opening.search(said) and not said.endswith(QUESTION_ENDS)
        # Thanks only close the agent's own message, and alternatives only spell its question out.
        is_assent = len(said) <= _BRIEF and not words.replying.search(said) and " or " not in said
        return is_asked and is_answer and (is_assent or words.directing.search(said))

    def _breaks_style(self, said: str, before: str, whole: str) -> bool:
        """An agent keeps to its capitals, and to its polite endings. People who type to it often do not."""
        words = self._words
        if said[0].islower() and not whole[0].islower():
            return words.opening.search(said) or said.endswith(QUESTION_ENDS)
        return not said.isascii() and words.polite.search(before) and not words.polite.search(said)
