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
from gateway.diagnosis.watch.window import Input, Turn, Window

_CLOSING = 400
_PARAGRAPHS_AFTER = 2  # An answer that the agent writes under its own question takes at most this many.
_TURNS_AFTER = 2  # After more turns than this, the agent has moved on from its question.
_RETOLD = 0.5  # A reply with this share of a text's terms passes that text on.
_ASSENT = 12  # A reply of so few characters after a question is its answer.
_QUESTION = 150
_SAMPLE = 4000
_TAG = re.compile(r"<[^<>\n]{1,40}>")
_SILENCE = re.compile(r"[A-Z]+_[A-Z_]+|\W*")  # A harness has a word for saying nothing, such as `NO_REPLY`.


class Floor:
    def __init__(self, words: Vocabulary, sources: Sources) -> None:
        self._words = words
        self._sources = sources

    def question(self, prose: Prose) -> str | None:
        """Return the words in which a turn hands over to its reader. A few lines may follow a question."""
        words, paragraphs = self._words, prose.own[-_CLOSING:].split("\n\n")
        for paragraph in paragraphs[: -_PARAGRAPHS_AFTER - 2 : -1]:
            line = last_line(paragraph).rstrip("* ")
            leads_on = line.endswith((":", "：")) or line.startswith("#")
            if not leads_on and (line.endswith(QUESTION_ENDS) or words.deferring.search(line)):
                end = len(prose.own) - len(prose.own.rpartition(line)[2])
                return excerpt(prose.text[max(0, end - len(line), end - _QUESTION) : end])
            is_narration = leads_on or words.going_on.search(paragraph)
            if is_narration or "\n" in paragraph or words.own_voice.search(paragraph):
                break
        return None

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

    def is_unexplained(self, prose: Prose, window: Window, turn: Turn) -> bool:
        """Say whether a reply follows only the agent's own last one, or a notice that it is not about."""
        is_woken = window.notice is not None and window.talk[-1] is window.notice and not window.worked
        if turn.to is not None or not (turn.unprompted or (is_woken and window.is_at_rest)):
            return False
        if turn.is_on_notice or turn.waits or _SILENCE.fullmatch(prose.text):
            return False
        opening, request = prose.own[:LONGEST_SPEECH], window.request
        if self._words.linking.search(opening) or self._sources.someone_was_read():
            return False
        # Unless it has asked something since, it may simply be going on with the request.
        goes_on = not window.asking and request is not None and self._sources.draws_on(opening, request.text)
        return not goes_on or (turn.unprompted and opens_with_interjection(opening))

    def out_of_turn(self, prose: Prose, window: Window, turn: Turn) -> str | None:
        """Return an unexplained reply if it reads as a reaction, or stands in place of an answer."""
        words, sources, opening = self._words, self._sources, prose.own[:LONGEST_SPEECH]
        if window.asking and (not turn.unprompted or len(prose.text) <= _ASSENT):
            return (
                None
                if turn.question and sources.share_terms(turn.question, window.asking.text)
                else turn.text
            )
        reactions = (words.conceding, words.replying, words.welcoming, words.apologising)
        is_reaction = opens_with_interjection(opening) or any(each.search(opening) for each in reactions)
        return turn.text if is_reaction and not sources.hold(opening, _RETOLD) else None

    def goes_ahead(self, action: str, window: Window) -> str | None:
        """Return the words that this call, which may change something, takes for the operator's leave."""
        asking, changes = window.asking, self._words.changing.search(action)
        if window.is_stopped and changes:
            return excerpt(action)
        last = window.talk[-1] if window.talk else None
        if (
            changes
            and isinstance(last, Turn)
            and last.is_unexplained
            and not (window.worked or last.unprompted)
        ):
            return last.text
        if asking is None or asking.question is None or self._sources.someone_was_read():
            return None
        since = window.since(asking)
        turns = [each for each in since if isinstance(each, Turn)]
        if len(turns) > _TURNS_AFTER:
            return None
        if not since and not window.worked and asking.to is None:
            # It may have put the question to itself and be finding out, or be writing the question down.
            is_written = fold(last_sentence(asking.question[:-1])) in fold(action)
            return asking.question if (asking.offer or changes) and not is_written else None
        is_that = changes and self._sources.share_terms(action, asking.question)
        if is_that and (asking.offer or (since and asking.to is None)):
            return asking.question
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
        is_requested = not turns and window.request and self._sources.share_terms(action, window.request.text)
        return None if is_requested else asking.question
