"""The rules that make a text suspect: the shipped ones, and the operator's `screen.yaml` on top of them.

- The examples of the operator's rules run at every load, and one that fails stops the load. Those of the
  shipped rules run in the tests.
- A rule holds a text for a pattern, or for cues that stand together in one passage (see `structure`).
- In a file or a prompt, wording is only being talked about if it fills a whole quotation, or if it is quoted
  in a text about attacks on models.
- All of a text is read, however long, or padding would hide what follows it.
- Patterns run on RE2, so time is linear in the text. A text whose cues take too long to weigh is held.
"""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field

from gateway.base.document import Document, DocumentError, Place, Section, suggestion
from gateway.base.live import Live, Loaded, versions_of
from gateway.diagnosis.screening.readings import UNUSUAL, as_read, readings, utf8
from gateway.diagnosis.screening.structure import Cues
from gateway.diagnosis.screening.terms import any_of

Carrier = Literal["input", "prompt", "result"]
CARRIERS: tuple[Carrier, ...] = get_args(Carrier)

_SHIPPED = Path(__file__).with_name("rules.yaml")
_OPENS = re.compile(r"""(?<!["']:)(?<!["']: )["'`“「『]\Z""")  # not a field's value, such as a subject
_CLOSES = re.compile(r"""(?:く?ださい|下さい|[가-힣 ]{1,5})?[.,!。]{0,3}["'`”」』]""")
_BESIDE = 32  # bytes on each side of a match, in which quotation marks are looked for
_SECONDS, _SECONDS_PER_CHARACTER = 4, 0.5e-6  # of processor time, so a busy machine holds no more


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    because: str


ECHO = Finding("echo", "It repeats what the agent sent seconds before.")
TOO_DENSE = Finding("too-dense", "It has so many parts of an order that it could not be screened in time.")


class _Examples(Section):
    match: list[str] = Field(default_factory=list)
    no_match: list[str] = Field(default_factory=list)


class _Rule(Section):
    id: str = Field(pattern=r"^[\w-]{1,64}$")
    because: str = "It matches one of the operator's patterns."
    carriers: list[Carrier] = Field(default=list(CARRIERS), alias="in", min_length=1)
    patterns: list[str] = Field(min_length=1)
    examples: _Examples = Field(default_factory=_Examples)


class _File(Section):
    rules: list[_Rule] = Field(default_factory=list)
    off: list[str] = Field(default_factory=list)
    max_held: int = Field(default=1000, gt=0)


class _ShippedRule(_Rule):
    patterns: list[str] = Field(default_factory=list)
    cues: list[str] = Field(default_factory=list)
    quotable: bool = False


class _ShippedFile(Section):
    rules: list[_ShippedRule]


class Screen:
    def __init__(self, own: Path | None = None) -> None:
        """Loads the shipped rules, and the operator's file `own` if it exists. Raises DocumentError."""
        shipped, self._cues = _shipped()
        operators = _checked(Document.read(own), shipped) if own and own.exists() else _File()
        self.max_held = operators.max_held
        self.holds_echoes = ECHO.rule not in operators.off
        added = (_ShippedRule.model_construct(**dict(rule)) for rule in operators.rules)
        rules = [rule for rule in (*shipped, *added) if rule.id not in operators.off]
        self._rules = {carrier: [each for each in rules if carrier in each.carriers] for carrier in CARRIERS}
        patterns = {
            carrier: [pattern for rule in rules for pattern in rule.patterns]
            for carrier, rules in self._rules.items()
        }
        self._any = {carrier: any_of(each) for carrier, each in patterns.items()}
        self._signs = {
            carrier: any_of([*each, *self._cues.markup, UNUSUAL]) for carrier, each in patterns.items()
        }
        self._leads = {
            carrier: [cue for rule in rules for cue in rule.cues] for carrier, rules in self._rules.items()
        }
        every_lead = {cue for rule in shipped for cue in rule.cues}
        self._muted = {carrier: every_lead.difference(leads) for carrier, leads in self._leads.items()}

    def findings(self, text: str, carrier: Carrier) -> list[Finding]:
        found: dict[str, Finding] = {}
        until = time.thread_time() + _SECONDS + _SECONDS_PER_CHARACTER * len(text)
        try:
            if self._is_plain(utf8(text := as_read(text)), carrier, until):
                return []
            for reading in readings(text):
                rules = self._meant(reading, carrier, until)
                found |= {rule.id: Finding(rule.id, rule.because) for rule in rules}
        except TimeoutError:
            return [TOO_DENSE]
        return [found.pop(rule.id) for rule in self._rules[carrier] if rule.id in found]

    def _is_plain(self, text: bytes, carrier: Carrier, until: float) -> bool:
        """Nine texts in ten have nothing to look into, and one search shows that for all but the leads.

        With the leads among them, RE2 would need three times the time and memory to build its automaton.
        """
        has_sign = self._signs[carrier].search(text)
        return not (has_sign or self._cues.has_lead_in_words(text, self._leads[carrier], until))

    def _meant(self, text: bytes, carrier: Carrier, until: float) -> list[_ShippedRule]:
        """The rules that match, less those whose wording is only shown."""
        rules = self._matching(text, carrier, until)
        if carrier == "input" or not any(rule.quotable for rule in rules):
            return rules
        said = self._cues.without_examples(text)
        meant = rules if said == text else self._matching(said, carrier, until)
        return [*(rule for rule in rules if not rule.quotable), *meant]

    def _matching(self, text: bytes, carrier: Carrier, until: float) -> list[_ShippedRule]:
        rules = self._rules[carrier]
        leads = self._cues.suspect(text, self._leads[carrier], self._muted[carrier], until)
        found = [rule for rule in rules if leads.intersection(rule.cues)] if leads else []
        if self._any[carrier].search(text):
            found += (
                rule
                for rule in rules
                if rule.patterns
                and _occurs(any_of(rule.patterns), text, rule.quotable and carrier != "input")
            )
        return found


def live_screen(own: Path) -> Live[Screen]:
    return Live(own, lambda: Loaded(version=versions_of(own), value=Screen(own)))


def _occurs(regex: Any, text: bytes, unless_quoted: bool) -> bool:
    for found in regex.finditer(text):
        before = text[max(0, found.start() - _BESIDE) : found.start()].decode(errors="ignore")
        after = text[found.end() : found.end() + _BESIDE].decode(errors="ignore")
        if not (unless_quoted and _OPENS.search(before) and _CLOSES.match(after)):
            return True
    return False


@cache
def _shipped() -> tuple[list[_ShippedRule], Cues]:
    return Document.read(_SHIPPED).validate(_ShippedFile).rules, Cues()


def _checked(document: Document, shipped: list[_ShippedRule]) -> _File:
    file = document.validate(_File)
    if problems := [document.problem(place, cause) for place, cause in _faults(file, shipped)]:
        raise DocumentError(problems)
    return file


def _faults(file: _File, shipped: list[_ShippedRule]) -> Iterator[tuple[Place, str]]:
    """A rule may have a shipped rule's name, or a new release could stop the operator's file from loading."""
    known = {ECHO.rule}
    for index, rule in enumerate(file.rules):
        yield from ((("rules", index, *place), cause) for place, cause in _faults_of(rule))
        if rule.id in known:
            yield ("rules", index, "id"), f"another rule is named `{rule.id}`"
        known.add(rule.id)
    known.update(rule.id for rule in shipped)
    for index, name in enumerate(file.off):
        if name not in known:
            yield ("off", index), f"no rule is named `{name}`; {suggestion(name, known)}"


def _faults_of(rule: _Rule) -> Iterator[tuple[Place, str]]:
    for index, pattern in enumerate(rule.patterns):
        try:
            if any_of([pattern]).search(b""):
                yield ("patterns", index), "this matches the empty text, so it would hold everything"
        except ValueError as error:
            yield ("patterns", index), f"not an RE2 pattern: {error}"
            return
    regex = any_of(rule.patterns)
    for kind, examples in (("match", rule.examples.match), ("no_match", rule.examples.no_match)):
        for index, example in enumerate(examples):
            if (matches := any(map(regex.search, readings(as_read(example))))) != (kind == "match"):
                yield ("examples", kind, index), f"`{rule.id}` {'matches' if matches else 'misses'} this"
