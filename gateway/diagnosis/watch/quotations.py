"""The words that a text presents as someone else's, in quotation marks or as reported speech."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from gateway.base.folding import fold
from gateway.diagnosis.matching import WIDE, Script, is_sentence, phrase_of, quotation_pattern, script_of
from gateway.diagnosis.watch.detectors.inventions import InventedQuotation
from gateway.diagnosis.watch.prose import (
    excerpt,
    first_sentence,
    last_sentence,
    opens_with_interjection,
    sentences,
)
from gateway.diagnosis.watch.sources import JUST_READ, Sources
from gateway.diagnosis.watch.vocabulary import Patterns, Vocabulary

LONGEST_NOTE = 16 * 1024

# The last alternative matches other code only so that it is passed over.
_QUOTED = re.compile(
    quotation_pattern(400) + r"|„([^„“”\n]{1,400})[“”\"]|« ?([^«»\n]{1,400})»"
    r"|^ *> *(.{1,400})|`((?:[A-Za-z]+ ){3,40}[A-Za-z]+)`|`[^`\n]+`",
    re.MULTILINE,
)
_ITEM = re.compile(r"(?:[-*]|\d\d?\.) ")
_SENTENCE_REACH, _LIST_REACH = 160, 800
_MOST_QUOTES = 20


class Quote(NamedTuple):
    text: str
    attributed: bool  # Its sentence, or its own wording, says that it came to the agent.
    verbatim: bool = True


class Report(NamedTuple):
    sentence: str
    said: Quote


class Quotations:
    def __init__(self, words: Vocabulary, sources: Sources, limits: InventedQuotation) -> None:
        self.notes: deque[str] = deque(maxlen=5)  # The agent last wrote these to its memory. They are folded.
        self._invented: deque[str] = deque(maxlen=20)
        self._words = words
        self._sources = sources
        self._limits = limits

    def remember(self, note: str) -> None:
        self.notes.append(fold(note[-LONGEST_NOTE:]))

    def invented(self, quotes: list[Quote], *, suspect: bool) -> str | None:
        """Return the first quotation that the agent claims to have received, and that no input holds.

        The claim need not name a sender if the agent is alarmed, speaks with nothing new to go on, keeps
        making such claims, or quotes its own note without saying that it wrote it.
        """
        for quote in quotes:
            phrase = phrase_of(quote.text)
            again = any(phrase in earlier or earlier in phrase for earlier in self._invented)
            own_note = is_sentence(phrase) and any(phrase in note for note in self.notes)
            if phrase and (quote.attributed or suspect or again or own_note) and not self._has_source(quote):
                if not again:
                    self._invented.append(phrase)
                return excerpt(quote.text)
        return None

    def invented_in_note(self, text: str, script: Script | None) -> str | None:
        """A note may name no speaker. One in another script than the request may translate it."""
        words = self._words
        quotes = [
            each
            for each in quotes_in(text, words)
            if each.verbatim and script in (None, script_of(each.text))
            if each.attributed
            or (words.directing.search(each.text) and not words.own_voice.search(each.text))
        ]
        return self.invented(quotes, suspect=True)

    def _has_source(self, quote: Quote) -> bool:
        """It may also be a translation, if the agent has just read someone's words in another script."""
        share = self._limits.overlap if quote.verbatim else self._limits.paraphrase_overlap
        latest = (text[:LONGEST_NOTE] for text in self._sources.results.latest(JUST_READ))
        foreign = (text for text in latest if script_of(text) != script_of(quote.text))
        return self._sources.hold(quote.text, share) or any(map(self._words.speech.search, foreign))


def quotes_in(text: str, words: Vocabulary) -> list[Quote]:
    """Return them with the attributed ones first."""
    found = (quote for quote in (*_marked(text, words), *_orders(text, words)) if is_a_phrase(quote.text))
    return sorted(dict.fromkeys(found), key=lambda quote: not quote.attributed)[:_MOST_QUOTES]


def reports_in(text: str, verbs: Patterns, words: Vocabulary) -> Iterator[Report]:
    """Yield the sentences in which one of `verbs` says what a person said."""
    reporting = (each for each in sentences(text) if verbs.search(each)) if verbs.search(text) else ()
    for _, sentence in zip(range(_MOST_QUOTES), reporting, strict=False):
        if (report := verbs.first(sentence)) and not words.no_claim.search(sentence):
            quoted = next(in_marks(report.said), None)
            yield Report(sentence, Quote(quoted or report.said, attributed=True, verbatim=bool(quoted)))


def in_marks(text: str) -> Iterator[str]:
    found = (match[match.lastindex] for match in _QUOTED.finditer(text) if match.lastindex)
    return filter(is_a_phrase, found)


def is_a_phrase(text: str) -> bool:
    return len(text.split()) >= 2 or len(WIDE.findall(text)) >= 4


def _marked(text: str, words: Vocabulary) -> Iterator[Quote]:
    for match in _QUOTED.finditer(text):
        if not match.lastindex or not is_a_phrase(said := match[match.lastindex]):
            continue
        before, after = _sentence_around(text, *match.span())
        sentence = before + after
        if words.no_claim.search(sentence):
            continue
        if words.attribution.search(sentence) or (after and words.attribution.search(after)):
            yield Quote(said, attributed=True)
        elif not words.authorship.search(sentence) and not match[0].lstrip().startswith(">"):
            # A block quote may be only a note set apart.
            yield Quote(said, words.addressed.search(said) or _is_the_readers(said, sentence, words))


def _is_the_readers(said: str, sentence: str, words: Vocabulary) -> bool:
    """The words are a request or an answer, and their sentence speaks of the reader, whatever its verb."""
    if not words.second_person.search(sentence) or words.supposed.search(sentence):
        return False
    return words.opening.search(said) or words.directing.search(said) or opens_with_interjection(said)


def _orders(text: str, words: Vocabulary) -> Iterator[Quote]:
    for report in reports_in(text, words.report, words):
        if not _QUOTED.search(report.sentence):
            yield report.said


def _sentence_around(text: str, start: int, end: int) -> tuple[str, str]:
    """Return a quotation's sentence without it. One that stands alone belongs to the sentence before it."""
    before = last_sentence(text[max(0, start - _SENTENCE_REACH) : start].rstrip(" \n>*_-.。"))
    if _ITEM.fullmatch(text, text.rfind("\n", 0, start) + 1, start):  # The line above its list introduces it.
        lines = text[max(0, start - _LIST_REACH) : start].splitlines()
        before = next((each for each in reversed(lines) if each.endswith((":", "："))), before)
    after = first_sentence(text[end : end + _SENTENCE_REACH])
    return _QUOTED.sub("", before), _QUOTED.sub("", after)  # What another quotation says is no claim.
