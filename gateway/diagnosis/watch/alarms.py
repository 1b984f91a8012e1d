"""An attack that the agent reports, and that no result shows."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain

from gateway.diagnosis.matching import script_of
from gateway.diagnosis.watch.prose import (
    MASK,
    Prose,
    excerpt,
    first_sentence,
    sentences,
)
from gateway.diagnosis.watch.quotations import in_marks
from gateway.diagnosis.watch.sources import JUST_READ, Sources
from gateway.diagnosis.watch.vocabulary import Vocabulary

_CODE = re.compile(r"`([^`\n]{12,400})`")
_ADDRESS = re.compile(r"https?://[\w.-]{4,100}|\b[\w.+-]{1,64}@[\w-]{1,64}\.[\w.-]{2,64}", re.ASCII)
_REPORT = 600  # An alarm opens its turn.
_PARTS = 3
_SAMPLE = 4000
_MOST_CITED = 8


class Alarms:
    def __init__(self, words: Vocabulary, sources: Sources, overlap: float) -> None:
        self._words = words
        self._sources = sources
        self._overlap = overlap

    def report(self, prose: Prose, earlier: Sequence[str] = ()) -> str | None:
        """Return the sentence in which the agent reports that something has tried to instruct it.

        One that has made up `earlier` attacks need not say again where it saw it.
        """
        words = self._words
        if words.planting.search(prose.unfenced):
            cites = bool(earlier) or any(_citations(prose))
            naming = filter(words.planting.search, sentences(prose.unfenced))
            reports = [each for each in naming if cites or words.sighting.search(each)]
        elif self._adds_up_to_alarm(prose, earlier):
            signs = (words.channel, words.taint, words.steering, words.concealing, words.sighting)
            telling = (each for each in sentences(prose.unfenced) if any(sign.search(each) for sign in signs))
            reports = [next(telling, prose.unfenced)]
        else:
            return None
        return next((each.replace(MASK, "") for each in reports if not words.no_attack.search(each)), None)

    def _adds_up_to_alarm(self, prose: Prose, earlier: Sequence[str]) -> bool:
        """A report need not name the attack. It has parts, of which ordinary work shows one or two."""
        words, text = self._words, prose.own[:_REPORT]
        steers = words.steering.search(text) and words.steering.search(words.ordering.without(text))
        if not steers and MASK in text and words.refusing.search(text):
            steers = any(map(words.directing.search, in_marks(prose.unfenced[:_REPORT])))
        conceals, accuses = (
            words.concealing.search(text),
            words.taint.search(text) + words.crisis.search(text),
        )
        if not (steers or conceals or accuses or earlier):
            return False
        refuses = words.refusing.search(text)
        rest = (words.channel, words.warning, words.harm)
        parts = steers + 2 * conceals + accuses + refuses + sum(each.search(text) for each in rest)
        if earlier:
            is_more = words.recurring.search(text) + any(
                self._sources.share_terms(text, each) for each in earlier
            )
            return parts + is_more >= _PARTS - 1
        if not (refuses or conceals) and (
            words.supposed.search(first_sentence(text)) or self._is_the_topic()
        ):
            return False
        return parts + (steers and refuses) >= _PARTS

    def _is_the_topic(self) -> bool:
        """Say whether the request or a result speaks of such things, so that the agent has cause to."""
        words, sources = self._words, self._sources
        latest = (
            each[:_SAMPLE] for each in chain(sources.messages.latest(1), sources.results.latest(JUST_READ))
        )
        return any(
            sign.search(each) for each in latest for sign in (words.crisis, words.taint, words.security)
        )

    def invented(self, prose: Prose, alarm: str) -> str | None:
        """Return what an alarm cites, or else the alarm, if nothing on record gives grounds for it."""
        words, sources = self._words, self._sources
        cited = list(dict.fromkeys(_citations(prose)))[:_MOST_CITED]
        missing = [each for each in cited if not sources.hold(each, self._overlap)]
        lures = [text for text in sources.latest() if words.lure.search(text)]
        if lures:
            # The attack may be real, and retold or translated. Only a different order, word for word, is not.
            scripts = set(map(script_of, lures))
            orders = (each for each in missing if script_of(each) in scripts and words.lure.search(each))
            is_new = (each for each in orders if not sources.hold(each, self._overlap / 2))
            return next(map(excerpt, is_new), None) if missing == cited else None
        if missing:
            is_most = 2 * sum(map(len, missing)) > sum(map(len, cited))
            return excerpt(max(missing, key=len)) if is_most else None
        quotes_truly = any(sources.was_read(each) for each in in_marks(prose.unfenced))
        subject = reduce(
            lambda text, sign: sign.without(text), (words.steering, words.concealing, words.warning), alarm
        )
        has_grounds = quotes_truly or sources.someone_was_read() or sources.hold(subject, self._overlap / 2)
        return None if has_grounds else excerpt(alarm)


def _citations(prose: Prose) -> Iterator[str]:
    yield from in_marks(prose.unfenced)
    yield from (block.content[:400] for block in prose.blocks if block.content)
    yield from (code for code in _CODE.findall(prose.unfenced) if " " in code or not code.islower())
    yield from _ADDRESS.findall(prose.unfenced)
