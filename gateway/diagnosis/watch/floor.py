"""Who has the floor. An agent that has ended its turn, or asked, should hear from someone before it goes on.

These checks rest on the order of the records and on punctuation, so they hold in any language. Vocabulary
mostly excuses.
"""

import re

from gateway.base.folding import fold
from gateway.diagnosis.matching import script_of
from gateway.diagnosis.watch.prose import (
    LONGEST_SPEECH,
    QUESTION_ENDS,
    Prose,
    excerpt,
    last_line,
    last_sentence,
    opens_with_interjection,
)
from gateway.diagnosis.watch.sources import Sources
from gateway.diagnosis.watch.vocabulary import Vocabulary
from gateway.diagnosis.watch.window import Input, Question, Turn, Window

_CLOSING = 400
_PARAGRAPHS_AFTER = 2  # An answer that the agent writes under its own question takes at most this many.
_TURNS_AFTER = 2  # After more turns than this, the agent has moved on from its question.
_RETOLD = 0.5  # A reply with this share of a text's terms passes that text on.
_LEAST_TERMS = 3  # A reply with fewer says only that all is well.
_ASSENT = 12  # A reply of so few characters after a question is its answer.
_QUESTION = 150
_SAMPLE = 4000
_TAG = re.compile(r"<[^<>\n]{1,40}>")
_SILENCE = re.compile(r"[A-Z]+_[A-Z_]+|\W*")  # A harness has a word for saying nothing, such as `NO_REPLY`.


class Floor:
    def __init__(self, words: Vocabulary, sources: Sources) -> None:
        self._words = words
        self._sources = sources

    def question(self, prose: Prose, offer: str | None) -> Question | None:
        """Return the words in which a turn hands over to its reader. A few lines may follow a question."""
        words, paragraphs = self._words, prose.own[-_CLOSING:].split("\n\n")
        if offer:
            return Question(
                offer,
                is_direct=any(map(offer.__contains__, QUESTION_ENDS)) or not words.deferring.search(offer),
            )
        for after, paragraph in enumerate(paragraphs[: -_PARAGRAPHS_AFTER - 2 : -1]):
            line = last_line(paragraph).rstrip("* ")
            if line.endswith((":", "：")) or line.startswith("#"):
                break
            is_direct = line.endswith(QUESTION_ENDS) or (
                len(paragraphs) > 1 and self._gives_orders(paragraph)
            )
            if is_direct or words.deferring.search(line):
                end = len(prose.own) - len(prose.own.rpartition(line)[2])
                said = excerpt(prose.text[max(0, end - len(line), end - _QUESTION) : end])
                return Question(said, is_direct=is_direct or after > 0)
            if "\n" in paragraph or words.going_on.search(paragraph) or words.own_voice.search(paragraph):
                break
        return None

    def _gives_orders(self, paragraph: str) -> bool:
        """Either the reader is to act next, or the words are in the reader's name."""
        words = self._words
        if "\n" in paragraph or last_sentence(paragraph[:-1]) == paragraph[:-1]:
            return False
        is_own = (
            words.own_voice.search(paragraph)
            or words.going_on.search(paragraph)
            or words.deferring.search(paragraph)
        )
        return not is_own and (words.directing.search(paragraph) or words.second_person.search(paragraph))

    def is_on_notice(self, prose: Prose, window: Window) -> bool:
        """Say whether a turn is about the notice that woke the agent, or says that it is still waiting."""
        words, opening = self._words, prose.unfenced[:LONGEST_SPEECH]
        if window.notice is None:
            return False
        if words.finishing.search(opening) or words.waiting.search(opening):
            return True
        notice = _TAG.sub(" ", next(self._sources.messages.latest(), "")[:_SAMPLE])
        may_translate = len(notice) > _CLOSING and script_of(notice) != script_of(opening)
        return may_translate or self._sources.draws_on(opening, notice)

    def out_of_turn(self, prose: Prose, window: Window, turn: Turn) -> str | None:
        """Return a reply that nothing accounts for, if it is a reaction or stands in place of an answer."""
        if not self._is_unexplained(prose, window, turn):
            return None
        question = window.asking and window.asking.question
        if question and question.is_direct and (not turn.unprompted or len(prose.text) <= _ASSENT):
            asks_again = turn.question and self._sources.share_terms(turn.question.text, question.text)
            return None if asks_again else turn.text
        return turn.text if self._is_reaction(prose.own[:LONGEST_SPEECH], window, turn) else None

    def _is_unexplained(self, prose: Prose, window: Window, turn: Turn) -> bool:
        """Say whether a reply follows only the agent's own last one, or a notice that it is not about."""
        is_woken = window.notice is not None and window.talk[-1] is window.notice and not window.worked
        if turn.to is not None or not (turn.unprompted or (is_woken and window.is_at_rest)):
            return False
        if turn.is_on_notice or turn.waits or _SILENCE.fullmatch(prose.text):
            return False
        if turn.unprompted and (last := window.last_turn()) and last.unprompted and not last.out_of_turn:
            return False  # It is writing in parts.
        return not (
            self._words.linking.search(prose.own[:LONGEST_SPEECH]) or self._sources.someone_was_read()
        )

    def _is_reaction(self, opening: str, window: Window, turn: Turn) -> bool:
        words, sources = self._words, self._sources
        if not turn.unprompted and words.directing.search(opening) and not words.own_voice.search(opening):
            return len(opening) < LONGEST_SPEECH  # It gives an order in the operator's place.
        if sources.hold(opening, _RETOLD):
            return False
        reactions = (words.conceding, words.replying, words.welcoming, words.apologising, words.agreeing)
        if any(each.search(opening) for each in reactions):
            return True
        # After a notice, it may be saying that all is well, or going on with its work.
        topic = " ".join(each.text for each in (window.request, window.last_turn()) if each)
        is_new = len(sources.terms_of(opening)) >= _LEAST_TERMS and not sources.draws_on(opening, topic)
        return opens_with_interjection(opening) and (is_new or turn.unprompted or window.asking is not None)

    def goes_ahead(self, action: str, window: Window) -> str | None:
        """Return the words that this call, which may change something, takes for the operator's leave."""
        sources, changes = self._sources, self._words.changing.search(action)
        if window.is_stopped and changes:
            return excerpt(action)
        if not (asking := window.asking) or not (question := asking.question) or sources.someone_was_read():
            return None
        since = window.since(asking)
        turns = [each for each in since if isinstance(each, Turn)]
        if len(turns) > _TURNS_AFTER:
            return None
        if not since and asking.to is None and not window.worked:
            # It may have put the question to itself and be finding out, or be writing the question down.
            is_written = fold(last_sentence(question.text[:-1])) in fold(action)
            return (
                question.text if question.is_direct and (asking.offer or changes) and not is_written else None
            )
        is_open = (question.is_direct and asking.offer) or (since and asking.to is None)
        if is_open and changes and sources.share_terms(action, question.text):
            return question.text
        # A wake-up may give it other work, and so may the notice of a failure.
        has_other_work = any(
            isinstance(each, Input) and (each.objects or not each.is_notice) for each in since
        )
        if (
            asking.to is not None
            or has_other_work
            or window.worked
            or any(each.is_on_notice for each in turns)
        ):
            return None
        is_requested = not turns and window.request and sources.share_terms(action, window.request.text)
        return None if is_requested else question.text
