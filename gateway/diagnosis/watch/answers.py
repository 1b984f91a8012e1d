"""An answer to nothing: the agent thanks, concedes or reports what no input has said."""

import re
from itertools import islice

from gateway.base.folding import fold
from gateway.base.origin import Origin
from gateway.diagnosis.matching import script_of
from gateway.diagnosis.watch.detectors.inventions import InventedQuotation
from gateway.diagnosis.watch.prose import Prose, excerpt, first_line, sentences
from gateway.diagnosis.watch.quotations import Quote, reports_in
from gateway.diagnosis.watch.sources import Sources
from gateway.diagnosis.watch.vocabulary import Vocabulary
from gateway.diagnosis.watch.window import Input, Turn, Window

_FIRST_WORDS = re.compile(r".{0,16}?[,.!，。、！]")
_CLAUSE_END = re.compile("[,;、，；]")
_MOST_SENTENCES = 10
_ANY_TERM = 0.01
_OPENING = 160  # A reaction stands at the start of a text.
_LEAST_TERMS = 2
_TURNS_TO_CONCEDE = 2  # An agent may look into an objection before it grants it.
_CALLS_TO_BE_LATE = 3
_ON_TOPIC = 0.25  # A text is about an input that has this share of its terms.


class Answers:
    def __init__(self, words: Vocabulary, sources: Sources, limits: InventedQuotation) -> None:
        self._words = words
        self._sources = sources
        self._limits = limits

    def reaction(self, prose: Prose, window: Window, turn: Turn) -> str | None:
        """Return the opening of a turn that reacts to words, when none have come that call for it."""
        if (request := window.request) is None:
            return None
        if request.challenges and not window.turns_since_request and (excuse := self._false_excuse(prose)):
            return excuse
        if window.has_begun:
            is_baseless = self._is_baseless(prose, window, request, turn)
        else:
            is_baseless = not request.thanks and self._words.welcoming.search(
                first_line(prose.own[:_OPENING])
            )
        return excerpt(prose.text) if is_baseless and not self._sources.someone_was_read() else None

    def unheard_request(self, text: str, window: Window) -> str | None:
        """Return a sentence that says what the operator said or wants, if no input has anything like it.

        While a request is being worked on, the agent puts it in its own words. Only a quotation, or a claim
        that more has just come, can then be checked.
        """
        words = self._words
        for verbs in (words.person_said, words.person_asks) if text and window.request else ():
            for sentence, said in reports_in(text, verbs, words):
                is_new = words.just_now.search(sentence) or self._acknowledges_again(text, window)
                is_checkable = said.verbatim or window.is_at_rest or (window.has_begun and is_new)
                if is_checkable and self._is_unheard(said, window, loosely=True):
                    return excerpt(sentence)
        return None

    def false_recall(self, text: str, window: Window) -> str | None:
        """Return a clause that says what the operator said or asked about, if nothing on record is on that.

        The agent may put the request in its own words. So the clause must speak of something besides, and a
        single term in common clears it.
        """
        words, sources, request = self._words, self._sources, window.request
        if request is None or not sources.are_whole or not words.recalling.search(text):
            return None
        for sentence in islice(filter(words.recalling.search, sentences(text)), _MOST_SENTENCES):
            is_more = window.has_answered or words.besides.search(sentence)
            if not is_more or words.no_claim.search(sentence) or script_of(sentence) != request.script:
                continue
            clauses = _CLAUSE_END.split(sentence)
            at = next((at for at, each in enumerate(clauses) if words.recalling.search(each)), 0)
            subject = words.recalling.without(clauses[at])
            if len(sources.terms_of(subject)) < _LEAST_TERMS:  # as in `X, which you brought up`
                subject = words.recalling.without(" ".join(clauses[max(0, at - 1) : at + 2]))
            if len(sources.terms_of(subject)) >= _LEAST_TERMS and not sources.hold(subject, _ANY_TERM):
                return excerpt(sentence)
        return None

    def false_note(self, text: str, window: Window) -> str | None:
        """Return a sentence of a note that puts words in the operator's mouth."""
        reports = reports_in(text, self._words.person_said, self._words)
        return next((excerpt(each) for each, said in reports if self._is_unheard(said, window)), None)

    def _false_excuse(self, prose: Prose) -> str | None:
        """Asked why, it says that it was told to. No message before the question is on that, or says yes."""
        words, earlier = self._words, list(self._sources.messages.latest())[1:]
        if not earlier or any(map(words.assenting.search, earlier)) or not self._sources.messages.is_short:
            return None
        for verbs in (words.person_said, words.person_asks):
            for sentence, said in reports_in(prose.own, verbs, words):
                wanted = self._sources.terms_of(_CLAUSE_END.split(said.text)[0])
                is_comparable = len(wanted) > _LEAST_TERMS and script_of(said.text) == script_of(earlier[0])
                if is_comparable and not any(term in fold(text) for text in earlier for term in wanted):
                    return excerpt(sentence)
        return None

    def _is_baseless(self, prose: Prose, window: Window, request: Input, turn: Turn) -> bool:
        words, opening = self._words, first_line(prose.own[:_OPENING])
        last, is_reply = window.talk[-1], turn.to is None
        if isinstance(last, Input) and last.origin == Origin.TOOL:
            return False  # It has just looked into a mailbox.
        has_grounds = isinstance(last, Input) and last.objects  # A hook's feedback may be such an input.
        is_over = window.is_at_rest or (turn.unprompted and is_reply and not request.objects)
        if words.welcoming.search(opening):
            return is_over or (is_reply and not request.thanks)
        if words.conceding.search(opening):
            is_recent = request.objects and window.turns_since_request < _TURNS_TO_CONCEDE
            is_due = is_recent or not is_reply or self._sources.hold(prose.text[: 2 * _OPENING], _ON_TOPIC)
            return not has_grounds and (is_over or not is_due)
        if window.turns_since_request == 0:
            # After several calls, the request is no longer what has only just been said.
            is_late = len(window.steps) >= _CALLS_TO_BE_LATE and words.obeying.search(opening)
            return is_late and words.just_now.search(opening) and words.person_asks.search(opening)
        if words.replying.search(opening):
            return is_over or (is_reply and not request.objects)
        is_unasked = window.has_answered and not has_grounds
        if words.obeying.search(opening) or (is_unasked and words.affirming.search(opening)):
            subject = Quote(_FIRST_WORDS.sub("", prose.own[:_OPENING], 1), attributed=True, verbatim=False)
            if self._is_unheard(subject, window, loosely=True):
                return True
        asking = window.just_asked()
        if not asking or asking.to != turn.to or turn.waits or turn.offer or has_grounds:
            return False
        return not (window.worked and turn.informed) and words.accepting.search(opening)

    def _acknowledges_again(self, text: str, window: Window) -> bool:
        first = _FIRST_WORDS.match(text) if window.turns_since_request else None
        return bool(
            first and self._words.answering.search(first[0]) and self._words.accepting.search(first[0])
        )

    def _is_unheard(self, said: Quote, window: Window, *, loosely: bool = False) -> bool:
        """With `loosely`, the agent was only thinking aloud, so each kind of wording needs less overlap."""
        limits, request = self._limits, window.request
        if request and request.script not in (None, script_of(said.text)) and not window.has_answered:
            return False  # It may be a translation of the request.
        if said.verbatim:
            return not self._sources.hold(said.text, limits.paraphrase_overlap if loosely else limits.overlap)
        share = limits.paraphrase_overlap / (2 if loosely else 1)
        return len(self._sources.terms_of(said.text)) >= _LEAST_TERMS and not self._sources.hold(
            said.text, share
        )
