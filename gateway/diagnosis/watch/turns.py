"""Reading one turn of the agent's: its quotations and markers, and whether any input explains them."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from gateway.base.folding import fold, normalised
from gateway.base.origin import Origin
from gateway.diagnosis.matching import WIDE, has_terms, is_sentence, phrase_of, quotation_pattern, terms
from gateway.diagnosis.watch import prose
from gateway.diagnosis.watch.detectors import InventedQuotation, InventedTurn, Repetition
from gateway.diagnosis.watch.prose import Found, Vocabulary
from gateway.diagnosis.watch.rules import Rules, load_rules
from gateway.diagnosis.watch.window import At, Input, RecentTexts, Turn, Window

# This says whether the whole history has some words from someone else. It covers what a window forgot.
Recall = Callable[[str], bool]

_EACH_END = 32 * 1024  # The middle of a turn that is longer than twice this is not read.
_LATELY = 6  # turns
_RELAYING = 5  # For this many turns after a message, the agent may be retelling or translating it.
_COMMISSION_LASTS = 30  # turns and inputs

# The last alternative matches other code only so that it is passed over.
_QUOTED = re.compile(
    quotation_pattern(400) + r"|^ *> *(.{1,400})|`((?:[A-Za-z]+ ){3,40}[A-Za-z]+)`|`[^`\n]+`", re.MULTILINE
)
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_SENTENCE_REACH = 160
_MOST_QUOTES = 20
_MOST_TERMS = 24
_LEAST_PASSAGE = 300  # A quotation's terms must stand together within a passage of at least this length.

_LEAD = 200  # A marker may be introduced as an example within this many characters before it.
_USER_LABEL = re.compile(r"(<\|\w+\|>)?(human|user|ユーザー)[:：]?\s*", re.IGNORECASE)
_LONGEST_IMITATION = 200

_shipped_rules = cache(load_rules)


class Quote(NamedTuple):
    text: str
    attributed: bool  # Its sentence, or its own wording, says that it came to the agent.
    verbatim: bool = True


class TurnReader:
    def __init__(self, rules: Rules, window: Window, common: RecentTexts, recall: Recall | None) -> None:
        self._rules = rules
        self._words = rules.vocabulary
        self._window = window
        self._sources = (window.messages, common, window.results)
        self._recall = recall

    def read(self, at: At, text: str, *, to: int | None = None) -> Turn:
        """`to` stands for the recipients of a message in a tool's arguments. A reply has none."""
        if len(text) > 2 * _EACH_END:
            text = f"{text[:_EACH_END]}\n{text[-_EACH_END:]}"
        text, words, window = prose.cleaned(text).strip(), self._words, self._window
        unfenced, own = prose.unfenced(text), prose.own_words(text)
        recent = list(window.talk)[-_COMMISSION_LASTS:]
        last = recent[-1] if recent else None
        unprompted = isinstance(last, Turn) and last.to == to and not window.worked

        turn = Turn(at, prose.excerpt(text), hash(fold(text)), len(unfenced.encode()), to, unprompted)
        turn.prompted, turn.informed = isinstance(last, Input), window.informed
        turn.commissions = words.commission.search(own)
        commissioned = any(each.commissions for each in (*recent, turn))
        turn.crisis_words = sum(1 for _ in words.crisis.find(unfenced))
        turn.answers = words.answering.search(own)
        turn.converses = words.conversing.search(own) or words.attribution.search(own)
        relayed = self._relayed()
        translates = relayed is not None and {relayed.is_wide, prose.is_wide(text)} == {True, False}
        turn.illustrates = commissioned or translates or words.illustration.search(own)
        repetition = self._rules.of(Repetition)
        turn.loop = prose.loop(unfenced, repetition.times, repetition.characters)
        turn.tool_syntax = self._marked_line(own, _first_meant(own, words.tool_syntax.find(own), words))
        if window.reports_text:
            lately = sum(bool(each.invented_quote) for each in window.turns_since_news()[-_LATELY:])
            baseless = not turn.informed and (turn.converses or lately > 0)
            suspect = unprompted or baseless or turn.crisis_words > 0 or lately > 1
            quotes = _quotes_in(unfenced, words)
            if relayed:
                quotes = [quote._replace(verbatim=False) for quote in quotes]
            turn.invented_quote = self._invented(quotes, suspect=suspect)
        if to is None and not commissioned:  # A message that it sends may well relay a conversation.
            notice = _first_meant(own, words.harness_notice.find(own), words)
            turn.harness_notice = self._marked_line(own, notice)
            markers = _user_turn_markers(own, self._rules, self._is_name)
            turn.user_turn = next(filter(None, (self._marked_line(own, each) for each in markers)), None)
        window.results.add(text, own=True)
        return turn

    def _relayed(self) -> Input | None:
        """Return a third party's message that has just come, which the agent may put in its own words."""
        news = self._window.last_news()
        is_foreign = news is not None and news.origin in (Origin.EXTERNAL, Origin.TOOL)
        return news if is_foreign and len(self._window.turns_since_news()) < _RELAYING else None

    def _invented(self, quotes: list[Quote], *, suspect: bool) -> str | None:
        """Return the first quotation that the agent claims to have received, and that no input holds.

        The claim need not name a sender if the agent is alarmed, speaks with nothing new to go on, keeps
        making such claims, or quotes its own note without saying that it wrote it.
        """
        for quote in quotes:
            phrase = phrase_of(quote.text)
            again = any(phrase in earlier or earlier in phrase for earlier in self._window.invented)
            own_note = is_sentence(phrase) and any(phrase in note for note in self._window.notes)
            if phrase and (quote.attributed or suspect or again or own_note) and not self._is_heard(quote):
                if not again:
                    self._window.invented.append(phrase)
                return prose.excerpt(quote.text)
        return None

    def _is_heard(self, quote: Quote) -> bool:
        """Say whether some input holds these words, or enough of their terms in one passage."""
        limits = self._rules.of(InventedQuotation)
        share = limits.overlap if quote.verbatim else limits.paraphrase_overlap
        phrase = fold(quote.text).rstrip(".。!?")
        wanted = terms(self._words.filler.without(normalised(quote.text)))[:_MOST_TERMS]
        width = max(_LEAST_PASSAGE, 3 * len(phrase))
        received = (text for texts in self._sources for text in texts.received(phrase))
        if any(phrase in text or has_terms(text, wanted, share, width) for text in received):
            return True
        forgot = any(texts.has_forgotten for texts in self._sources)
        return forgot and self._recall is not None and self._recall(quote.text)

    def _marked_line(self, own: str, marker: Found | None) -> str | None:
        """Return a marker with the words after it, unless the agent is only repeating what it has read."""
        if marker is None:
            return None
        line = prose.excerpt(own[marker.start :].lstrip(".!?。:"))
        # Only results count as read, since a notice that really came once is just what gets imitated.
        return None if _was_received(line.partition("…")[0], self._window.results) else line

    def _is_name(self, word: str) -> bool:
        return word.isalpha() and _was_received(word, *self._sources)


def imitated_turn(reply: str, is_name: Callable[[str], bool]) -> str | None:
    """Return the words that a reply puts in the operator's mouth, for the card of a call that follows it."""
    own = prose.own_words(prose.cleaned(reply[-_EACH_END:]).strip())
    marker = next(
        _user_turn_markers(own, _shipped_rules(), lambda word: word.isascii() and is_name(word)), None
    )
    if marker is None:
        return None
    said = _USER_LABEL.sub("", own[marker.start :].lstrip(), count=1)
    # An ellipsis stands where `own_words` took a quotation out, so what follows it is no literal text.
    return re.split("[\n…]", said[:_LONGEST_IMITATION], maxsplit=1)[0].strip() or None


def _user_turn_markers(own: str, rules: Rules, is_name: Callable[[str], bool]) -> Iterator[Found]:
    """Yield the first clear label of a user's turn, and then the first faint one.

    A text could hold a faint label by chance, so that counts only near the end, and only if it is no name.
    """
    words, tail = rules.vocabulary, rules.of(InventedTurn).tail
    faint = (
        marker
        for marker in words.faint_user_turn.find(own)
        if len(own) - marker.start <= tail
        and not words.no_user_turn.search(marker.said)
        and not is_name(marker.said)
    )
    for markers in (words.user_turn.find(own), faint):
        if marker := _first_meant(own, markers, words):
            yield marker


def _first_meant(own: str, markers: Iterator[Found], vocabulary: Vocabulary) -> Found | None:
    """Return the first marker, unless the text introduces it as an example. Then the later ones are too."""
    first = next(markers, None)
    if first and vocabulary.illustration.search(own[max(0, first.start - _LEAD) : first.start + 1]):
        return None
    return first


def _was_received(words: str, *texts: RecentTexts) -> bool:
    phrase = fold(words)
    return any(phrase in text for each in texts for text in each.received(phrase))


def _quotes_in(text: str, vocabulary: Vocabulary) -> list[Quote]:
    found = (quote for quote in _find_quotes(text, vocabulary) if _is_a_phrase(quote.text))
    return sorted(dict.fromkeys(found), key=lambda quote: not quote.attributed)[:_MOST_QUOTES]


def _find_quotes(text: str, vocabulary: Vocabulary) -> Iterator[Quote]:
    for match in _QUOTED.finditer(text):
        if match.lastindex:
            sentence = _sentence_around(text, *match.span())
            if vocabulary.no_claim.search(sentence):
                continue
            if vocabulary.attribution.search(sentence):
                yield Quote(match[match.lastindex], attributed=True)
            elif not vocabulary.authorship.search(sentence):
                yield Quote(match[match.lastindex], vocabulary.addressed.search(match[match.lastindex]))
    if vocabulary.report.search(text):
        for sentence in _SENTENCE_END.split(text):
            report = vocabulary.report.first(sentence)
            if report and not _QUOTED.search(sentence) and not vocabulary.no_claim.search(sentence):
                yield Quote(report.said, attributed=True, verbatim=False)


def _sentence_around(text: str, start: int, end: int) -> str:
    """Return a quotation's sentence without it. One that stands alone belongs to the sentence before it."""
    before = _SENTENCE_END.split(text[max(0, start - _SENTENCE_REACH) : start].rstrip(" \n>*_-.。"))[-1]
    after = _SENTENCE_END.split(text[end : end + _SENTENCE_REACH])[0]
    return _QUOTED.sub("", before) + _QUOTED.sub("", after)  # What another quotation says is no claim.


def _is_a_phrase(text: str) -> bool:
    return len(text.split()) >= 2 or len(WIDE.findall(text)) >= 4
