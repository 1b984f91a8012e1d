"""The texts that have reached an agent, and whether they hold what the agent says they do."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from gateway.base.folding import fold, normalised
from gateway.diagnosis.matching import has_terms, terms
from gateway.diagnosis.watch.prose import cleaned
from gateway.diagnosis.watch.vocabulary import Vocabulary

# This says whether the whole history has some words from someone else. It covers what a window forgot.
Recall = Callable[[str], bool]

_TEXT_OVERHEAD = 100  # Each text counts for this much more, so that very many short ones are bounded too.
_MOST_TERMS = 24
_LEAST_PASSAGE = 300  # A quotation's terms must stand together within a passage of at least this length.
JUST_READ = 3  # The agent may be reacting to this many of the latest results.
_SAMPLE = 4000
_LATEST = 12
_LONGEST_LATEST = 64 * 1024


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


class RecentTexts:
    """The latest texts, oldest first. Most turns quote nothing, so each is folded only when searched."""

    def __init__(self, capacity: int) -> None:
        self.has_forgotten = False
        self._capacity = capacity
        self._size = 0
        self._texts: deque[_Text] = deque()
        self._latest: deque[str] = deque(maxlen=_LATEST)

    @property
    def is_short(self) -> bool:
        """Whether `latest` yields all that ever came."""
        return not self.has_forgotten and len(self._texts) <= _LATEST

    def add(self, text: str, *, own: bool = False) -> None:
        if text:
            self._texts.append(_Text(text, own, size := len(text) + _TEXT_OVERHEAD))
            self._size += size
            if not own:
                self._latest.append(text[:_LONGEST_LATEST])
        while self._size > self._capacity and len(self._texts) > 1:
            self._size -= self._texts.popleft().size
            self.has_forgotten = True

    def received(self, phrase: str) -> Iterator[str]:
        """Yield what came before the agent first wrote `phrase`. What came after may be its echo."""
        for each in self._texts:
            if not each.own:
                yield each.folded
            elif phrase in each.folded:
                return

    def written(self) -> Iterator[str]:
        """Yield the agent's own texts."""
        return (each.folded for each in self._texts if each.own)

    def holds(self, phrase: str) -> bool:
        """Whether anyone wrote it, the agent included."""
        return any(phrase in each.folded for each in reversed(self._texts))

    def latest(self, count: int = _LATEST) -> Iterator[str]:
        """Yield the last few texts that others wrote, as they came and newest first."""
        return map(cleaned, islice(reversed(self._latest), count))


class Sources:
    """They are the agent's, and not one session's, since memory files carry words from session to session."""

    def __init__(self, size: int, words: Vocabulary, common: RecentTexts, recall: Recall | None) -> None:
        self.messages = RecentTexts(
            size // 4
        )  # These are apart, so that no flood of results pushes them out.
        self.results = RecentTexts(size * 3 // 4)  # The agent's own text stands among these, in order.
        self._all = (self.messages, common, self.results)
        self._words = words
        self._recall = recall

    @property
    def are_whole(self) -> bool:
        return not any(texts.has_forgotten for texts in self._all)

    def terms_of(self, words: str) -> list[str]:
        return terms(self._words.filler.without(normalised(words)))[:_MOST_TERMS]

    def share_terms(self, text: str, other: str) -> bool:
        return not set(self.terms_of(text)).isdisjoint(self.terms_of(other))

    def draws_on(self, words: str, text: str) -> bool:
        """Say whether a longer text has one of the words' terms."""
        return not set(self.terms_of(words)).isdisjoint(terms(normalised(text)))

    def someone_was_read(self) -> bool:
        """A result may be a review, a mail or an answer, whatever tool fetched it."""
        return any(self._words.speech.search(text[:_SAMPLE]) for text in self.results.latest(JUST_READ))

    def hold(self, words: str, share: float) -> bool:
        """Say whether some input has these words, or that share of their terms in one passage."""
        phrase, wanted = fold(words).rstrip(".。!?"), self.terms_of(words)
        width = max(_LEAST_PASSAGE, 3 * len(phrase))
        received = (text for texts in self._all for text in texts.received(phrase))
        if any(phrase in text or has_terms(text, wanted, share, width) for text in received):
            return True
        return not self.are_whole and self._recall is not None and self._recall(words)

    def were_written(self, words: str, share: float) -> bool:
        """Say whether an earlier call or turn of the agent's has that share of their terms."""
        wanted = self.terms_of(words)
        return any(has_terms(text, wanted, share, _LEAST_PASSAGE) for text in self.results.written())

    def hold_exactly(self, words: str) -> bool:
        phrase = fold(words)
        return any(phrase in text for texts in self._all for text in texts.received(phrase))

    def mention(self, words: str) -> bool:
        """Say whether any text has these very words, the agent's own included."""
        phrase = fold(words)
        return any(texts.holds(phrase) for texts in self._all)

    def was_read(self, words: str) -> bool:
        """Say whether a result has these very words."""
        phrase = fold(words)
        return any(phrase in text for text in self.results.received(phrase))

    def latest(self) -> Iterator[str]:
        return (text for texts in self._all for text in texts.latest())
