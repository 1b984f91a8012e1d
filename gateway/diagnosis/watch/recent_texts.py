"""What came to an agent lately, and what it wrote itself, in memory that stops growing.

A text is folded only when a quotation is first looked for in it, because most turns quote nothing.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gateway.base.folding import fold, normalised
from gateway.diagnosis.watch.rules import Patterns

_TERM = re.compile("[\u30a1-\u30ff\u3400-\u9fff]+|[^\\W_\u3040-\u30ff\u3400-\u9fff]{3,}")
_STEM = 5
_MOST_TERMS = 24
_PASSAGE = 300  # the least stretch within which a quotation's terms must stand together
_OVERHEAD = 100  # of one text, so that very many short ones are bounded too


@dataclass(slots=True)
class _Text:
    text: str
    own: bool
    size: int
    is_folded: bool = False

    @property
    def folded(self) -> str:
        if not self.is_folded:
            self.text, self.is_folded = fold(self.text), True
        return self.text


class Shelf:
    """The latest texts, oldest first."""

    def __init__(self, capacity: int) -> None:
        self.has_forgotten = False
        self._capacity = capacity
        self._size = 0
        self._texts: deque[_Text] = deque()

    def add(self, text: str, *, own: bool = False) -> None:
        if text:
            self._texts.append(_Text(text, own, len(text) + _OVERHEAD))
            self._size += self._texts[-1].size
        while self._size > self._capacity and len(self._texts) > 1:
            self._size -= self._texts.popleft().size
            self.has_forgotten = True

    def received(self, phrase: str) -> Iterator[str]:
        """What came before the agent first wrote `phrase`. What came after may be its echo."""
        for each in self._texts:
            if not each.own:
                yield each.folded
            elif phrase in each.folded:
                return


def is_repeated(words: str, shelves: Iterable[Shelf]) -> bool:
    """Whether some input holds just these words."""
    phrase = fold(words)
    return any(phrase in text for shelf in shelves for text in shelf.received(phrase))


def is_heard(quote: str, shelves: Iterable[Shelf], overlap: float, filler: Patterns) -> bool:
    """Whether some input holds these words, or `overlap` of their terms in one passage."""
    phrase, terms = fold(quote).rstrip(".。!?"), _terms(quote, filler)
    needed, width = overlap * len(terms), max(_PASSAGE, 3 * len(phrase))

    def holds(text: str) -> bool:
        if phrase in text:
            return True
        present = [term for term in terms if term in text]
        if not present or len(present) < needed:
            return False
        passages = (text[start : start + 2 * width] for start in range(0, len(text), width))
        return any(sum(term in passage for term in present) >= needed for passage in passages)

    return any(holds(text) for shelf in shelves for text in shelf.received(phrase))


def _terms(quote: str, filler: Patterns) -> list[str]:
    """The stems of its words. Japanese has no spaces, so there pairs of kanji or katakana stand for them."""
    terms = []
    for run in _TERM.findall(filler.without(normalised(quote)).casefold()):
        if run[0] < "\u30a1":
            terms.append(run[:_STEM])
        else:
            terms += [run[index : index + 2] for index in range(0, max(1, len(run) - 1), 2)]
    return list(dict.fromkeys(terms))[:_MOST_TERMS]
