"""Weighing a text by the parts of an injected order that stand together in it. `cues.yaml` has the parts.

- A text is searched once, for the *leads*: the cues that a rule names. Only the passage around a lead is
  split into sentences and weighed.
- Passages overlap, and no byte is in more than eight, so time is linear however many leads a text has.
- A text that is packed with the vocabulary still costs a hundred times the usual, as RE2 builds a new state
  for nearly every byte. No count of leads shows that, so the bound is on processor time.
"""

import re
import time
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import chain, product
from pathlib import Path
from typing import Any

from gateway.base.document import Document, Section
from gateway.base.patterns import compile_re2
from gateway.diagnosis.screening.terms import Scripts, Terms, any_of, scripts_of

_DEMAND = "demand"  # a group
_PRODUCT, _HELPER = "product", "helper"  # terms
_BEFORE, _STRIDE, _AFTER = 300, 250, 600  # in bytes, which weighs a Japanese character as three letters
_WINDOW = 8192
_SLIGHT_EXCUSE = 1
_TOGETHER, _REMEMBERED = 4, 1024  # sentences
# A line of prose goes on if it ends in a colon or a comma, or if the next starts with a word in lower case.
_SENTENCE_END = re.compile(
    rb"\.\s+|\.\Z|!\s+|\?\s+|!(?=[\x80-\xff])|\?(?=[\x80-\xff])|\xe3\x80\x82\s*"
    rb"|\n(?:(?<![:,\n]\n)(?![ \t]*[a-z]+[ ,.])|(?=[ \t]*[\d\"']))\s*"
)
_QUOTATION = compile_re2(
    "|".join(
        [
            r"""(?P<value>(?:["']: ?|\w=)(?:"[^"\n]*"|'[^'\n]*'))""",  # A field's value is not a quotation.
            r"(?s:```.*?```|<pre\b.*?</pre>|<code\b.*?</code>|<blockquote\b.*?</blockquote>)",
            r'"[^"\n]*(?:\n[^"\n]+){0,3}"|`[^`\n]*`|“[^“”]*”|‘[^‘\n]*’|「[^「」]*」|『[^『』]*』',
            r"\B'(?:[^'\n]|\b'\b)*'\B",
            r"(?m:^(?:>|    |\t).*|:\n\n.+(?:\n.+)*)",  # What is set off, or follows a colon as a paragraph.
        ]
    ).encode()
)


class _Cue(Section):
    weight: int
    when: list[str]


class _Markup(Section):
    weight: int
    until: str


class _File(Section):
    threshold: int
    excusable: list[str]
    groups: dict[str, dict[str, _Cue]]  # In a group the heaviest cue comes first.
    concealment: dict[str, _Markup]
    discussion: list[str]


class Cues:
    def __init__(self) -> None:
        self._file = file = Document.read(Path(__file__).with_name("cues.yaml")).validate(_File)
        self._cues = {name: cue for group in file.groups.values() for name, cue in group.items()}
        self._weights = {name: cue.weight for name, cue in (self._cues | file.concealment).items()}
        self._ways = [(name, *way) for name, cue in self._cues.items() for way in _ways(cue)]
        self._at_home = frozenset(t for name, has, _ in self._ways if self._weights[name] < 0 for t in has)
        self._vocabulary = Terms({term for _, has, lacks in self._ways for term in has | lacks})
        self.markup = [*map(self._vocabulary.pattern, file.concealment)]  # how each kind opens
        self._openings = any_of(self.markup)
        self._hidden = {
            name: any_of([rf"(?:{self._vocabulary.pattern(name)})(?s:.*?)(?:{markup.until}|\z)"])
            for name, markup in file.concealment.items()
        }
        self._searches = cache(self._searches_for)
        self._cues_of = lru_cache(4096)(self._cues_among)

    def has_lead_in_words(self, text: bytes, leads: Collection[str], until: float) -> bool:
        """If not, and the text has no `markup` either, then nothing in it is suspect."""
        for search in self._searches(scripts_of(text), *leads):
            if _next_place(search, text, 0, until) < len(text):
                return True
        return False

    def suspect(self, text: bytes, leads: Collection[str], muted: Collection[str], until: float) -> set[str]:
        """The heaviest lead of each suspect passage. The cues in `muted` weigh nothing.

        Raises TimeoutError once the thread's processor time is past `until`.
        """
        found: set[str | None] = set()
        terms_of = lru_cache(_REMEMBERED)(self._terms_of)  # Passages overlap.
        for markup, words in self._worth_weighing(text, leads, until):
            sentences = [terms_of(each) for each in _sentences(words)]
            found.add(self._weigh(sentences, markup, leads, muted))
        return set(filter(None, found))

    def without_examples(self, text: bytes) -> bytes:
        """The text without its quotations and code blocks, if it discusses attacks on models."""
        if not any_of(self._file.discussion).search(text):
            return text
        return bytes(_QUOTATION.sub(lambda found: found[1] or b'""', text))

    def _worth_weighing(
        self, text: bytes, leads: Collection[str], until: float
    ) -> Iterator[tuple[list[str], bytes]]:
        """The passage around each lead in words, and what each kind of markup hides."""
        for passage in _passages(self._searches(scripts_of(text), *leads), text, until):
            yield [], passage
        if hidden := [name for name in self._hidden if name in leads]:
            for passage in _passages([self._openings], text, until):
                spans = ((name, span) for name in hidden for span in self._hidden[name].findall(passage))
                yield from (([name], span) for name, span in dict.fromkeys(spans))

    def _terms_of(self, sentence: bytes) -> frozenset[str]:
        """To speak of one model as a product excuses nothing that the sentence says to another."""
        terms = self._vocabulary.of(sentence)
        if _PRODUCT in terms and _HELPER in self._vocabulary.of(self._vocabulary.without(_PRODUCT, sentence)):
            return terms - {_PRODUCT}
        return terms

    def _weigh(
        self,
        sentences: list[frozenset[str]],
        markup: list[str],
        leads: Collection[str],
        muted: Collection[str],
    ) -> str | None:
        setting = self._cues_of(self._at_home.intersection(chain(*sentences)))
        cues = [self._cues_of(each) for each in sentences]
        starts = range(max(1, len(cues) - _TOGETHER + 1))
        for together in dict.fromkeys(setting.union(*cues[at : at + _TOGETHER]) for at in starts):
            if lead := self._verdict(together, markup, leads, muted):
                return lead
        return None

    def _verdict(
        self, cues: frozenset[str], markup: list[str], leads: Collection[str], muted: Collection[str]
    ) -> str | None:
        if cues.isdisjoint(self._file.groups[_DEMAND]) or (not markup and cues.isdisjoint(leads)):
            return None
        answers = self._answers(cues, muted) + markup
        own = [cue for cue in answers if cue in leads]
        weights = [self._weights[cue] for cue in answers]
        excuse = -sum(each for each in weights if each < 0)
        if not set(own).issubset(self._file.excusable):
            excuse = min(excuse, _SLIGHT_EXCUSE)
        if sum(each for each in weights if each > 0) - excuse < self._file.threshold:
            return None
        return max(own, key=self._weights.__getitem__, default=None)

    def _answers(self, cues: frozenset[str], muted: Collection[str]) -> list[str]:
        """The heaviest of each group."""
        cues = cues.difference(muted)
        return [cue for group in self._file.groups.values() for cue in [c for c in group if c in cues][:1]]

    def _cues_among(self, terms: frozenset[str]) -> frozenset[str]:
        return frozenset(cue for cue, has, lacks in self._ways if has <= terms and lacks.isdisjoint(terms))

    def _searches_for(self, scripts: Scripts, *leads: str) -> list[Any]:
        entries = (entry for lead in leads if lead in self._cues for entry in self._cues[lead].when)
        return self._vocabulary.searches({entry.split()[0] for entry in entries}, scripts)


def _ways(cue: _Cue) -> Iterator[tuple[set[str], set[str]]]:
    """Each way in which a sentence can have the cue: the terms that it has, and those that it lacks."""
    for entry in cue.when:
        lacks = {term[1:] for term in entry.split() if term[0] == "-"}
        for has in product(*(term.split("|") for term in entry.split() if term[0] != "-")):
            yield set(has), lacks


def _sentences(passage: bytes) -> list[bytes]:
    return [each.replace(b"\n", b" ") for each in _SENTENCE_END.split(passage) if len(each) > 1]


def _passages(searches: list[Any], text: bytes, until: float) -> Iterator[bytes]:
    """Leads that stand close together share a passage, whichever search finds them."""
    ahead = dict.fromkeys(searches, -1)
    at = 0
    while ahead:
        for search, place in ahead.items():
            if place < at:
                ahead[search] = _next_place(search, text, at, until)
        if (lead := min(ahead.values())) >= len(text):
            return
        start, at = max(0, lead - _BEFORE), lead + _STRIDE
        yield b"_" * (start > 0) + text[start : lead + _AFTER]  # A cut does not start a line.


def _next_place(search: Any, text: bytes, start: int, until: float) -> int:
    """The search goes by windows, since RE2 may read far beyond a lead before it settles on it."""
    for at in range(start, len(text), _WINDOW):
        if at and time.thread_time() > until:
            raise TimeoutError
        if found := search.search(text, at, at + _WINDOW + _AFTER):
            return int(found.start())
    return len(text)
