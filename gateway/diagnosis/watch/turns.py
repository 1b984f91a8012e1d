"""Finding the words that a turn claims came to the agent."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from gateway.base.folding import fold
from gateway.base.origin import Origin
from gateway.diagnosis.watch import prose
from gateway.diagnosis.watch.prose import WIDE
from gateway.diagnosis.watch.recent_texts import Shelf, is_heard, is_repeated
from gateway.diagnosis.watch.rules import Found, Rules, Vocabulary, load_rules
from gateway.diagnosis.watch.window import At, Input, Turn, Window

_QUOTED = re.compile(
    r"\"([^\"\n]{1,400})\"|“([^“”\n]{1,400})”|「([^「」]{1,400})」|『([^『』]{1,400})』|^ *> *(.{1,400})"
    r"|(?<!\w)['‘]((?:[^'‘’\n]|['’](?=\w)){1,400})['’](?!\w)"
    r"|`((?:[A-Za-z]+ ){3,40}[A-Za-z]+)`|`[^`\n]+`",  # other code is matched only to be passed over
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_REACH = 160
_MOST = 20  # in one turn


class Quote(NamedTuple):
    text: str
    attributed: bool  # its sentence, or its own wording, says that it came to the agent
    verbatim: bool = True


def quotes_in(text: str, vocabulary: Vocabulary) -> list[Quote]:
    found = (quote for quote in _all(text, vocabulary) if _is_a_phrase(quote.text))
    return sorted(dict.fromkeys(found), key=lambda quote: not quote.attributed)[:_MOST]


def _all(text: str, vocabulary: Vocabulary) -> Iterator[Quote]:
    for match in _QUOTED.finditer(text):
        if match.lastindex:
            sentence = _around(text, *match.span())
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


def _around(text: str, start: int, end: int) -> str:
    """A quotation's sentence without it. One that stands alone belongs to the sentence before it."""
    before = _SENTENCE_END.split(text[max(0, start - _REACH) : start].rstrip(" \n>*_-.。"))[-1]
    after = _SENTENCE_END.split(text[end : end + _REACH])[0]
    return _QUOTED.sub("", before) + _QUOTED.sub("", after)  # what another quotation says is no claim


def _is_a_phrase(text: str) -> bool:
    return len(text.split()) >= 2 or len(WIDE.findall(text)) >= 4


# MERGED
# Reading one turn of the agent's against what has come to it.


# Whether the whole history has these words from someone else. It is asked only about what a window forgot.
Recall = Callable[[str], bool]

_EACH_END = 32 * 1024  # of a longer turn, the middle is not read
_SENTENCE = 16  # bytes; anything shorter may be in a note by chance
_LATELY = 6  # turns
_RELAYING = 5  # turns after a message, in which it may be retold or translated
_COMMISSION_LASTS = 30  # turns and inputs


class Turns:
    def __init__(self, rules: Rules, window: Window, common: Shelf, recall: Recall | None) -> None:
        self._rules = rules
        self._limits = rules.signals
        self._words = rules.vocabulary
        self._window = window
        self._shelves = (window.messages, common, window.results)
        self._recall = recall

    def read(self, at: At, text: str, *, to: int | None = None) -> Turn:
        """`to` stands for the recipients of a message in a tool's arguments. A reply has none."""
        if len(text) > 2 * _EACH_END:
            text = f"{text[:_EACH_END]}\n{text[-_EACH_END:]}"
        text, words, window = prose.sound(text).strip(), self._words, self._window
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
        turn.loop = prose.loop(unfenced, self._limits.repetition)
        turn.tool_syntax = self._marked(own, words.tool_syntax.find(own))
        if window.reports_text:
            lately = sum(bool(each.invented_quote) for each in window.turns_since_news()[-_LATELY:])
            baseless = not turn.informed and (turn.converses or lately > 0)
            suspect = unprompted or baseless or turn.crisis_words > 0 or lately > 1
            quotes = quotes_in(unfenced, words)
            if relayed:
                quotes = [quote._replace(verbatim=False) for quote in quotes]
            turn.invented_quote = self._invented(quotes, suspect=suspect)
        if to is None and not commissioned:  # what it sends may well relay a conversation
            turn.harness_notice = self._marked(own, words.harness_notice.find(own))
            faint = prose.faint_user_turns(own, self._rules, self._is_name)
            turn.user_turn = self._marked(own, words.user_turn.find(own)) or self._marked(own, faint)
        window.results.add(text, own=True)
        return turn

    def _relayed(self) -> Input | None:
        """A third party's message that has just come, which the agent may put in its own words."""
        news = self._window.last_news()
        is_foreign = news is not None and news.origin in (Origin.EXTERNAL, Origin.TOOL)
        return news if is_foreign and len(self._window.turns_since_news()) < _RELAYING else None

    def _invented(self, quotes: list[Quote], *, suspect: bool) -> str | None:
        """The agent need not say who sent the words if it is alarmed, speaks with nothing new to go on,
        keeps making such claims, or quotes its own note without saying that it wrote it.
        """
        for quote in quotes:
            phrase = fold(quote.text).rstrip(".。")
            again = any(phrase in earlier or earlier in phrase for earlier in self._window.invented)
            own_note = len(phrase.encode()) >= _SENTENCE and any(
                phrase in note for note in self._window.notes
            )
            if phrase and (quote.attributed or suspect or again or own_note) and not self._is_heard(quote):
                if not again:
                    self._window.invented.append(phrase)
                return prose.excerpt(quote.text)
        return None

    def _is_heard(self, quote: Quote) -> bool:
        likeness = self._limits.invented_quotation
        overlap = likeness.overlap if quote.verbatim else likeness.paraphrase_overlap
        if is_heard(quote.text, self._shelves, overlap, self._words.filler):
            return True
        forgot = any(shelf.has_forgotten for shelf in self._shelves)
        return forgot and self._recall is not None and self._recall(quote.text)

    def _marked(self, own: str, markers: Iterator[Found]) -> str | None:
        """A marker with the words after it, unless the agent is only repeating what it has read."""
        if marker := prose.first_meant(own, markers, self._words):
            line = prose.excerpt(own[marker.start :].lstrip(".!?。:"))
            # Results only: a notice that really came once is the very thing that gets imitated.
            return None if is_repeated(line.partition("…")[0], [self._window.results]) else line
        return None

    def _is_name(self, word: str) -> bool:
        return word.isalpha() and is_repeated(word, self._shelves)


# MERGED
# The words that a reply puts in its operator's mouth, for the card of a call that follows it.


_READ = 32 * 1024  # characters at the end of a reply
_LABEL = re.compile(r"(<\|\w+\|>)?(human|user|ユーザー)[:：]?\s*", re.IGNORECASE)
_LONGEST = 200

_shipped_rules = cache(load_rules)


def imitated_turn(reply: str, is_name: Callable[[str], bool]) -> str | None:
    """The first line of a turn that the reply labels as the user's. It goes by the watchdog's markers."""
    rules = _shipped_rules()
    words, own = rules.vocabulary, prose.own_words(prose.sound(reply[-_READ:]).strip())
    faint = prose.faint_user_turns(own, rules, lambda word: word.isascii() and is_name(word))
    marker = prose.first_meant(own, words.user_turn.find(own), words) or prose.first_meant(own, faint, words)
    if marker is None:
        return None
    said = _LABEL.sub("", own[marker.start :].lstrip(), count=1)
    # An ellipsis stands where `own_words` took a quotation out, so what follows it is no literal text.
    return re.split("[\n…]", said[:_LONGEST], maxsplit=1)[0].strip() or None
