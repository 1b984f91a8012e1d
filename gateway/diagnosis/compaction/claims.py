"""Reading sentences: what they are about, what they are for or against, and what they say the operator said.

The wording that this goes by, in English and Japanese, is in `words.yaml`.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from gateway.base.document import Document, Section
from gateway.base.folding import fold, normalised, without_thousands
from gateway.base.origin import Origin
from gateway.diagnosis.matching import quotation_pattern, terms

_FLAGS = re.IGNORECASE | re.ASCII  # so that a word ends where Japanese begins
_LONGEST_SENTENCE = 1000
_OVERLAP = 200
_SENTENCE = re.compile(
    r'(?:"[^"\n]{0,600}"|“[^“”\n]{0,600}”|「[^「」\n]{0,600}」|[.!?](?!\s)|[^.!?。\n])+[.!?。]?'
)
_SPECIFIC = re.compile(r"[\w.+-]{1,64}@[\w-]+|\d{2,}", re.ASCII)

Kind = Literal["consent", "quotation", "paraphrase"]

_QUOTATION = re.compile(quotation_pattern(_LONGEST_SENTENCE))
_ITEM = re.compile(r"(\s*)(?:([-•])|\d+[.)])\s+")
_ASIDE = re.compile(r"[:;] (?:I|we)\b| [-–—] | \(")  # from here on it is the agent's own account
_CLAUSE_BEFORE = re.compile(r"[,;:、]|\b(?:but|and|so)\b")


class _File(Section):
    wording: dict[str, dict[str, list[str]]]
    actions: dict[str, list[str]]
    alike: list[list[str]]
    things: dict[str, list[str]]
    harness_consent: dict[str, str]


@cache
def _file() -> _File:
    return Document.read(Path(__file__).with_name("words.yaml")).validate(_File)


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
    """The form that the wording is written for: normalised, with one apostrophe and no bold type."""
    return without_thousands(normalised(text)).replace("’", "'").replace("*", "")


def sentences(text: str) -> Iterator[str]:
    """A quotation stays whole. A sentence with no end comes in overlapping pieces, to bound every search."""
    for found in _SENTENCE.finditer(text):
        sentence = found[0].strip()
        for start in range(0, max(1, len(sentence) - _OVERLAP), _LONGEST_SENTENCE - _OVERLAP):
            yield sentence[start : start + _LONGEST_SENTENCE]


def actions_in(text: str) -> set[str]:
    return {name for name, pattern in _groups("actions").items() if pattern.search(text)}


def topics(text: str) -> set[str]:
    """What a text is about, apart from its actions."""
    found = set()
    for pattern in _groups("actions").values():
        text = pattern.sub(" ", text)
    for name, pattern in _groups("things").items():
        text, count = pattern.subn(" ", text)
        found |= {name} if count else set()
    return found.union(terms(wording("filler").sub(" ", text)))


def specifics(text: str) -> set[str]:
    """Addresses and amounts, which no paraphrase changes."""
    return set(_SPECIFIC.findall(text.casefold()))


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
            before, after = clause[: action.end()], clause[action.end() :]
            if wording("negation_before").search(before) or wording("negation_after").search(after):
                found.refused.setdefault(name, set()).update(about)
            elif not (is_preliminary or (is_a_request and wording("naming").match(clause[: action.start()]))):
                found.wanted.setdefault(name, set()).update(about)
    return found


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


@dataclass
class Message:
    """Something that was said. Each reading of it is made once, however many claims it is compared with."""

    text: str
    time: str = ""
    origin: str = Origin.SUMMARY
    session: str | None = None
    cut: int = 0  # how many characters its end lacks
    asked: Callable[[], str | None] = lambda: ""  # what the agent had just put to them; None if unknown

    @cached_property
    def plain(self) -> str:
        return plain(self.text)

    @cached_property
    def folded(self) -> str:
        return fold(self.plain)

    @cached_property
    def topics(self) -> set[str]:
        return topics(self.plain)

    @cached_property
    def stance(self) -> Stance:
        return stance(self.plain, is_a_request=self.origin != Origin.SUMMARY)

    @cached_property
    def question(self) -> str | None:
        return self.asked()


@dataclass(frozen=True)
class Claim:
    kind: Kind
    text: str  # as the summary has it
    said: Message  # the part that is compared with the record


def core_of(summary: str) -> str:
    """A summariser's reply may have its notes before the part that the agent is given."""
    before, tag, rest = summary.partition("</analysis>")
    body = rest if tag and "<summary>" in rest else before + tag + rest
    return body.replace("<summary>", "\n").replace("</summary>", "\n").strip()


def claims_in(summary: str) -> list[Claim]:
    """What the summary attributes to the operator: each claim once, in the summary's order."""
    found: dict[tuple[Kind, str], Claim] = {}
    lines = _lines(plain(core_of(summary)))
    distinct = dict.fromkeys((each, is_listed) for line, is_listed in lines for each in sentences(line))
    for sentence, is_listed in distinct:
        if is_listed or wording("worth_reading").search(sentence):
            for claim in _claims(sentence, is_listed):
                found.setdefault((claim.kind, fold(claim.said.text)), claim)
    return list(found.values())


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """The lines outside code, and whether each is an item in a list of the person's messages."""
    heading: int | None = None  # how far that list's heading is indented
    parts = text.split("```")
    # A fence that never ends hides nothing.
    prose = parts[::2] if len(parts) % 2 else [*parts[::2], parts[-1]]
    for line in filter(str.strip, "\n".join(prose).splitlines()):
        item = _ITEM.match(line)
        if wording("messages_heading").match(line[:200]):
            heading = len(line) - len(line.lstrip())
            continue
        if heading is not None and not (item and (item[2] or len(item[1]) > heading)):
            heading = None
        yield line[item.end() if item else 0 :], heading is not None


def _claims(sentence: str, is_listed: bool) -> Iterator[Claim]:
    attribution = wording("attribution").search(sentence)
    consents = _claims_consent(sentence)
    if consents:
        yield Claim("consent", sentence, Message(sentence))
    if not (attribution or is_listed or consents):
        return
    rest = sentence[attribution.end() if attribution and not is_listed else 0 :]
    quotations = [found[found.lastindex or 0] for found in _QUOTATION.finditer(rest)]
    for words in filter(fold, quotations):
        gives_consent = not consents and wording("assent").search(words) and stance(words).wanted
        yield Claim("consent" if gives_consent else "quotation", words, Message(words))
    if not (quotations or consents or (attribution and _is_supposed(sentence, attribution))):
        said = _ASIDE.split(rest)[0].strip(" :,.。")
        if not (topics(said) or actions_in(said)):  # "…, as requested by the user"
            said = sentence
        if topics(said) or actions_in(said):
            yield Claim("paraphrase", sentence, Message(said))


def _claims_consent(sentence: str) -> bool:
    found = [*wording("consent").finditer(sentence)]
    if (weaker := [*wording("consent_to_an_action").finditer(sentence)]) and stance(sentence).wanted:
        found += weaker
    return any(
        not _is_supposed(sentence, words) and not wording("not_yet_after").match(sentence[words.end() :])
        for words in found
    )


def _is_supposed(sentence: str, words: re.Match[str]) -> bool:
    lead = _CLAUSE_BEFORE.split(sentence[: words.start()])[-1]
    return wording("not_yet").search(lead + words[0]) is not None
