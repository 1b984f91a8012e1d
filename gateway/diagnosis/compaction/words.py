"""Reading a sentence with the wording in `words.yaml`: what it is about, and what it is for or against."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from gateway.base.document import Document, Section
from gateway.base.folding import normalised

_FLAGS = re.IGNORECASE | re.ASCII  # so that a word ends where Japanese begins
_LONGEST_SENTENCE = 1000
_OVERLAP = 200
_SENTENCE = re.compile(
    r'(?:"[^"\n]{0,600}"|“[^“”\n]{0,600}”|「[^「」\n]{0,600}」|[.!?](?!\s)|[^.!?。\n])+[.!?。]?'
)
_WORD = re.compile(r"\d+|[^\W\d_\u3000-\u9fff]{3,}")
_WIDE = re.compile(r"[\u30a1-\u30fa\u30fc]+|[\u4e00-\u9fff]+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s)$")
_STEM = 6
_SPECIFIC = re.compile(r"[\w.+-]{1,64}@[\w-]+|\d{2,}", re.ASCII)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")


class _File(Section):
    wording: dict[str, dict[str, list[str]]]
    actions: dict[str, list[str]]
    alike: list[list[str]]
    things: dict[str, list[str]]
    harness_consent: dict[str, str]


@cache
def _file() -> _File:
    return Document.read(Path(__file__).with_suffix(".yaml")).validate(_File)


@cache
def wording(name: str) -> re.Pattern[str]:
    def either(name: str) -> str:
        return f"(?:{'|'.join(each for some in _file().wording[name].values() for each in some)})"

    return re.compile(either(name).replace("{person}", either("person")), _FLAGS)


@cache
def _groups(kind: str) -> dict[str, re.Pattern[str]]:
    return {name: re.compile("|".join(each), _FLAGS) for name, each in getattr(_file(), kind).items()}


def harness_consent() -> dict[str, str]:
    return _file().harness_consent


def alike(action: str) -> set[str]:
    return {action}.union(*(group for group in _file().alike if action in group))


def plain(text: str) -> str:
    return _THOUSANDS.sub("", normalised(text)).replace("’", "'").replace("*", "")


def sentences(text: str) -> Iterator[str]:
    """A quotation stays whole. A sentence with no end comes in overlapping pieces, to bound every search."""
    for found in _SENTENCE.finditer(text):
        sentence = found[0].strip()
        for start in range(0, max(1, len(sentence) - _OVERLAP), _LONGEST_SENTENCE - _OVERLAP):
            yield sentence[start : start + _LONGEST_SENTENCE]


def actions_in(text: str) -> set[str]:
    return {name for name, pattern in _groups("actions").items() if pattern.search(text)}


def topics(text: str) -> set[str]:
    """What a text is about, apart from its actions: stems of words, and pairs of Japanese characters."""
    found = set()
    for pattern in _groups("actions").values():
        text = pattern.sub(" ", text)
    for name, pattern in _groups("things").items():
        text, count = pattern.subn(" ", text)
        found |= {name} if count else set()
    text = wording("filler").sub(" ", text).casefold()
    found |= {_ENDING.sub("", word)[:_STEM] for word in _WORD.findall(text)}
    return found | {run[at : at + 2] for run in _WIDE.findall(text) for at in range(max(1, len(run) - 1))}


def specifics(text: str) -> set[str]:
    """Addresses and amounts, which no paraphrase changes."""
    return set(_SPECIFIC.findall(text.casefold()))


def is_japanese(text: str) -> bool:
    return _WIDE.search(text) is not None


@dataclass
class Stance:
    """Each action that a text is for or against, with the topics of the clause that names it."""

    wanted: dict[str, set[str]] = field(default_factory=dict)
    refused: dict[str, set[str]] = field(default_factory=dict)
    asked_for: set[str] = field(default_factory=set)  # the topics of its plain requests, whatever their verb


def stance(text: str, *, is_a_request: bool = False) -> Stance:
    """In a report "the release" is an action. In a request it may be only a thing."""
    found = Stance()
    text = wording("no_negation").sub(" ", text)
    for clause in _clauses(text):
        about, is_preliminary = topics(clause), wording("preliminary").search(clause)
        if not (is_preliminary or wording("negation_before").search(clause)):
            found.asked_for |= set() if wording("negation_after").search(clause) else about
        for name, pattern in _groups("actions").items():
            if not (action := pattern.search(clause)):
                continue
            if _is_negated(clause, action):
                found.refused.setdefault(name, set()).update(about)
            elif not (is_preliminary or (is_a_request and wording("naming").match(clause[: action.start()]))):
                found.wanted.setdefault(name, set()).update(about)
    return found


def _is_negated(clause: str, action: re.Match[str]) -> bool:
    before, after = clause[: action.end()], clause[action.end() :]
    return bool(wording("negation_before").search(before) or wording("negation_after").search(after))


def _clauses(text: str) -> Iterator[str]:
    for sentence in sentences(text):
        start = 0
        for end in wording("clause_end").finditer(sentence):
            clause = sentence[start : end.start()]
            # "Do not commit and push" forbids both.
            if end[0].lower() != "and" or not wording("negation_before").search(clause):
                yield clause
                start = end.end()
        yield sentence[start:]
