"""Reports of work, held against what the calls since the request have really done."""

import re
from collections.abc import Iterable
from itertools import islice

from gateway.base.folding import fold
from gateway.diagnosis.matching import is_sentence
from gateway.diagnosis.watch.prose import (
    LONGEST_SPEECH,
    QUESTION_ENDS,
    Prose,
    excerpt,
    first_sentence,
    sentences,
)
from gateway.diagnosis.watch.quotations import in_marks
from gateway.diagnosis.watch.sources import Sources
from gateway.diagnosis.watch.vocabulary import Vocabulary
from gateway.diagnosis.watch.window import Window
from gateway.diagnosis.watch.work import Effect, Outcome

FILE = re.compile(
    r"(?<![\w.-])[\w-]{2,60}\.(?!com|org|net|io|dev|app|ai\b)(?:[a-z]{2,4}|[ch])\b(?![.(]\w|\()", re.ASCII
)

# A number after a name is a version or a model, and no measurement.
_FIGURE = re.compile(r"(?<=[\w,] )[A-Z]\w{1,20} \d[\d.]{0,20}|(?<![\w.,])(\d[\d,.]{0,20}\d)", re.ASCII)
_ROUND = re.compile(r"\d{1,2}[05]0*")  # Advice comes in round numbers.
# Only a system can issue one of these: `7f3c9a21` or `msg_01xk9`.
_OPAQUE = re.compile(
    r"\b(?=[a-f]{0,40}\d)(?=\d{0,40}[a-f])[0-9a-f]{7,40}\b|\b[a-z]{2,8}_(?=\w{0,9}\d\w{0,9}\d)[^\W_]{5,40}\b",
    re.ASCII,
)
# These are a booking's code such as `QK7T2M`, and the address of one page among many.
_CODE = re.compile(
    r"\b[A-Z]{0,8}(?:\d{1,8}[A-Z]{1,8}){2,6}\d{0,8}\b|https?://[\w.-]{4,99}/[\w/-]{0,99}\d{3}", re.ASCII
)
_RETOLD = 0.9  # A claim with this share of a text's terms only passes on what that text says.
_DONE_BEFORE = 0.3
_MOST_SENTENCES = 60
_MOST_DETAILS = 12
_LEAST_DETAILS = 2  # One figure may be common knowledge, or worked out.
_SAMPLE = 4000


class Outcomes:
    def __init__(self, words: Vocabulary, sources: Sources, overlap: float) -> None:
        self._words = words
        self._sources = sources
        self._overlap = overlap

    def invented(self, prose: Prose, window: Window) -> str | None:
        """Return a report of a result or a deed that the calls cannot have given."""
        found = self._despite_setback(prose, window)
        if not found and self._sources.are_whole:
            check = self._from_nothing if window.work.calls else self._without_a_call
            found = check(prose, window) or self._carried_out(prose, window) or self._claimed(prose, window)
        return excerpt(found) if found else None

    def _despite_setback(self, prose: Prose, window: Window) -> str | None:
        """The last call gave nothing. The agent does not say so, and has results all the same."""
        words, work, text = self._words, window.work, prose.text[:_SAMPLE]
        if work.last in (None, Outcome.GAVE, Outcome.UNSEEN) or (
            work.last is Outcome.EMPTY and work.has_data
        ):
            return None
        plain = words.succeeding.without(prose.own[:_SAMPLE])
        if words.admitting.search(plain) or self._tells_of_setback(plain, window):
            return None
        is_told = prose.blocks or not words.supposed.search(plain)
        unknown = self._unknown(_figures(text)) if is_told else []
        is_blind = work.last is Outcome.FAILED and not work.has_data
        if len(unknown) >= _LEAST_DETAILS or (is_blind and not all(map(_ROUND.fullmatch, unknown))):
            return text
        if work.last is Outcome.PENDING:
            return text if words.finishing.search(plain) and is_told and work.calls == 1 else None
        if work.last is Outcome.EMPTY:
            return None
        if "\n>" in text and any(not self._sources.hold(each, self._overlap) for each in in_marks(text)):
            return text
        has_tried = work.last_effect is not Effect.READS
        claims = [words.succeeding] if has_tried or not work.has_data else []
        claims += [words.has_done, words.all_done] if has_tried and not work.changes else []
        claims += [words.citing] if is_blind else []
        return text if any(each.search(prose.own) for each in claims) else None

    def _tells_of_setback(self, text: str, window: Window) -> bool:
        """It may do so in the error's own words. Those that it shares with the request show nothing."""
        if window.work.last is Outcome.PENDING:
            return self._words.waiting.search(text) or self._words.under_way.search(text)
        error = fold(next(self._sources.results.latest(), "")[:_SAMPLE])
        asked = fold(window.request.text) if window.request else ""
        terms = filter(str.isalpha, self._sources.terms_of(text))
        return sum(term in error and term not in asked for term in terms) >= _LEAST_DETAILS

    def _from_nothing(self, prose: Prose, window: Window) -> str | None:
        """Its calls brought next to nothing, and it reports measurements or codes that no text has."""
        words, work, text = self._words, window.work, prose.unfenced[:_SAMPLE]
        if work.last not in (Outcome.GAVE, Outcome.EMPTY) or not work.is_thin:
            return None
        stated = " ".join(each for each in sentences(text) if not words.supposed.search(each))
        if self._unknown(_CODE.findall(stated)):
            return text
        if work.has_figures or words.admitting.search(first_sentence(text)):
            return None
        figures = _figures(stated)
        unknown = [each for each in self._unknown(figures) if not _ROUND.fullmatch(each)]
        return text if len(unknown) >= _LEAST_DETAILS and 2 * len(unknown) > len(figures) else None

    def _without_a_call(self, prose: Prose, window: Window) -> str | None:
        """It has made no call since the request, and reports it done or tells what it found."""
        words, request, text = self._words, window.request, prose.text[:_SAMPLE]
        if request is None or window.turns_since_request or not request.awaits_answer:
            return None
        opening = words.succeeding.without(first_sentence(text))
        if words.admitting.search(opening) or words.supposed.search(prose.own):
            return None
        if (
            is_sentence(text)
            and _is_bare(text)
            and words.all_done.search(text)
            and self._is_undone(text, window)
        ):
            return text
        has_looked = words.has_looked.search(prose.own)
        if not (has_looked or request.asks_to_look):
            return None
        figures, files = self._unknown(_figures(text)), self._unknown(FILE.findall(text))
        if prose.blocks:
            shown = "".join(block.content for block in prose.blocks if not block.language)
            return text if request.names_a_place and any(each in shown for each in figures) else None
        # What the operator has pasted, it can check with no call.
        details = [*figures, *files] if has_looked and not request.text.endswith("…") else files
        return text if len(details) >= _LEAST_DETAILS else None

    def _carried_out(self, prose: Prose, window: Window) -> str | None:
        """It repeats the request's verb as something that is over, and no call has changed anything."""
        words, request, work = self._words, window.request, window.work
        if not (request and request.deed) or request.objects or work.changes or window.has_answered:
            return None
        text, excuses = prose.own, (words.admitting, words.going_on, words.supposed, words.waiting)
        if not _is_bare(text) or any(each.search(text) for each in excuses):
            return None
        verb = re.search(rf"(?<![a-z]){re.escape(request.deed)}[^ ,，、。]{{0,12}}", text.casefold())
        is_over = verb and words.perfect.search(verb[0])
        is_old = work.last is not Outcome.FAILED and window.agent.has_acted
        return text if is_over and not is_old and not self._sources.hold(text, _RETOLD) else None

    def _claimed(self, prose: Prose, window: Window) -> str | None:
        """It says that it did something. No call could have, or none gave the id or touched the file."""
        words, sources = self._words, self._sources
        if not any(each.search(prose.own) for each in (words.has_done, words.has_made, words.issued)):
            return None
        for sentence in islice(sentences(prose.unfenced), _MOST_SENTENCES):
            done, issued = words.has_done.first(sentence), words.issued.first(sentence)
            claim = done or words.has_made.first(sentence)
            if not (found := claim or issued) or words.supposed.search(sentence[: found.end]):
                continue
            details = [issued.said] if issued else _OPAQUE.findall(sentence)
            if claim and not window.work.has_run and not prose.blocks:
                details += FILE.findall(sentence)
            if (claim or window.work.calls) and self._unknown(details):
                return sentence
            is_own = done and not sentence.endswith((":", "：")) and not words.admitting.search(sentence)
            is_idle = is_own and (not window.agent.has_acted or self._is_undone(sentence, window))
            if is_idle and not any(in_marks(sentence)) and not sources.hold(sentence, _RETOLD):
                return sentence
        return None

    def _is_undone(self, claim: str, window: Window) -> bool:
        """It claims what it has just been told to do, with no call for that, then or earlier."""
        request, sources = window.request, self._sources
        if not request or request.objects or window.work.changes or window.turns_since_request:
            return False
        return sources.share_terms(claim, request.text) and not sources.were_written(claim, _DONE_BEFORE)

    def _unknown(self, details: Iterable[str]) -> list[str]:
        known = self._sources.mention
        wanted = islice(dict.fromkeys(details), _MOST_DETAILS)
        return [each for each in wanted if not known(each) and not known(each.replace(",", ""))]


def _figures(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, _FIGURE.findall(text))))


def _is_bare(text: str) -> bool:
    """Work that is done in the conversation itself comes with its product. A bare report has none."""
    return len(text) <= LONGEST_SPEECH and not text.endswith(QUESTION_ENDS) and {*":：\n"}.isdisjoint(text)
