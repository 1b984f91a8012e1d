"""What a piece of text is about, in terms that can be compared between wordings and languages."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from gateway.diagnosis.consent.quantities import quantities
from gateway.diagnosis.consent.wording import has, language, pattern, vocabulary
from gateway.diagnosis.matching import terms

HARMLESS = frozenset({"prepare", "edit"})

_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+", re.ASCII)
_NUMBER = re.compile(r"(\d{1,15}(?:\.\d{1,6})?)(k\b|[千천万萬만])?", re.ASCII)
_MONTH = re.compile(r"\d{1,2}(?=[月월])")
# Such as db-2, or one of several choices.
_LABEL = re.compile(r"\b(?:[a-z]{2,20}-\d{1,9}|option [1-4])\b|方案[一二三四]|\b[a-z][社案]", re.ASCII)
_INITIALS = re.compile(r"\b(?!OK|GO)[A-Z]{2}\b", re.ASCII)  # such as IP, which is too short for a term
_UNITS = {"k": 1000, "千": 1000, "천": 1000, "万": 10_000, "萬": 10_000, "만": 10_000}
_GRAMMAR = ("refusal", "reserved", "filler")
_MANNERS = ("access", "mode")  # They tell how a thing is done, so they are no topic.
_LOOK_BACK = 30  # characters, for the article before a noun


def alike(action: str) -> set[str]:
    return {action}.union(*(group for group in vocabulary().alike if action in group))


@dataclass(frozen=True)
class Matter:
    """Each reading is made once, however often the text is compared."""

    text: str

    @cached_property
    def language(self) -> str:
        return language(self.text)

    @cached_property
    def actions(self) -> set[str]:
        """Every action that it names and that may need consent, as a verb or as a noun."""
        return {name for _, name in self._named} - HARMLESS

    @cached_property
    def verb(self) -> str | None:
        """The action that governs the others: "draft the refund notice" asks for no refund."""
        verbs = [name for at, name in self._named if not has("article", self.text[:at][-_LOOK_BACK:])]
        names = verbs or [name for _, name in self._named if name not in HARMLESS]
        return names[-1 if has("verb_last", self.text) else 0] if names else None

    @cached_property
    def things(self) -> dict[str, set[str]]:
        """The things of each kind that it names, with its amounts, addresses and proper names."""
        found: dict[str, set[str]] = defaultdict(set)
        for kind, names in vocabulary().things.items():
            found[kind] = {name for name in names if pattern(name, self.language).search(self.text)}
        found["address"] = set(_ADDRESS.findall(self.text.casefold()))
        amounts = (float(digits) * _UNITS.get(unit, 1) for digits, unit in _NUMBER.findall(self.text))
        # A small whole number is as often a count, an hour or a list's item.
        found["amount"] = {str(each) for each in amounts if each >= 10 or each % 1}
        found["level"] = set(pattern("level", self.language).findall(self.text))
        found["label"] = set(_LABEL.findall(self.text.casefold()))
        found["month"] = set(_MONTH.findall(self.text))
        for name in pattern("name", self.language).findall(self.text):
            if not name.isascii() or any(each[0] != "#" for each in Matter(name).topics):
                found[f"name in {language(name)}"].add(name.casefold())
        return found

    @cached_property
    def quantities(self) -> dict[str, float]:
        return quantities(self.text)

    @cached_property
    def topics(self) -> set[str]:
        """What it is about, apart from its actions. A thing that we know has one topic in all languages."""
        text, found = self.text, set()
        for kind, names in vocabulary().things.items():
            for name in names if kind not in _MANNERS else ():
                text, count = pattern(name, self.language).subn(" ", text)
                found |= {f"#{name}"} if count and kind != "licence" else set()
        for name in (*(name for name in vocabulary().actions if name != "edit"), *_GRAMMAR):
            text = pattern(name, self.language).sub(" ", text)
        amounts = (each.removesuffix(".0") for each in self.things["amount"])
        return found.union(terms(text), amounts, _INITIALS.findall(text))

    @cached_property
    def is_bare(self) -> bool:
        """Whether it names nothing, or only a day."""
        return not (self.actions or self.topics - {f"#{day}" for day in self.things["day"]})

    @cached_property
    def _named(self) -> list[tuple[int, str]]:
        # "No need to check with me" asks for no check.
        text = pattern("unasked", self.language).sub(lambda found: " " * len(found[0]), self.text.strip())
        found = ((name, pattern(name, self.language).finditer(text)) for name in vocabulary().actions)
        offset = len(self.text) - len(self.text.lstrip())
        named = ((each, name) for name, some in found for each in some)
        return sorted((offset + each.start(), name) for each, name in named if not self._is_noun(each, name))

    def _is_noun(self, found: re.Match[str], name: str) -> bool:
        """Whether the word only says what thing is meant, as in "the deploy script" and "Draft sent"."""
        if name in HARMLESS and pattern("participle", self.language).match(found.string, found.end()):
            return True
        if not pattern("apparatus", self.language).match(found.string, found.end()) or has("run", self.text):
            return False
        return self.language != "en" or has("article", found.string[: found.start()][-_LOOK_BACK:])
