"""The shipped rules, and the operator's `screen.yaml` on top of them.

- A rule's examples run at every load, and one that fails stops the load.
- In a file or a prompt, override wording that is all of a quotation is talk about it. It asks for nothing.
- Patterns run on RE2, so time is linear in the text. A text that matches nothing is passed over once.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import re2
from pydantic import Field

from gateway.base.document import Document, DocumentError, Problem, Section, suggestion
from gateway.diagnosis.screening.reading import INVISIBLE, JUNK, as_read, utf8, views

Carrier = Literal["input", "prompt", "result"]
CARRIERS: tuple[Carrier, ...] = get_args(Carrier)

_SHIPPED = Path(__file__).with_name("rules.yaml")
_QUOTABLE = frozenset({"override-en", "override-ja"})
_OPENS = re.compile(r"""(?<!["']:)(?<!["']: )["'`“「『]\Z""")  # not a field's value, such as a subject
_CLOSES = re.compile(r"""(?:く?ださい|下さい)?[.,!。]{0,3}["'`”」』]""")
_BESIDE = 32  # bytes


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    because: str


ECHO = Finding("echo", "It repeats what the agent sent seconds before.")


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


class Screen:
    def __init__(self, own: Path | None = None) -> None:
        """With the operator's file `own`, if it exists. Raises DocumentError."""
        document = Document.read(own) if own and own.exists() else Document(own or _SHIPPED)
        shipped, operators = _checked(Document.read(_SHIPPED)), _checked(document)
        if problems := list(_clashes(document, operators, shipped)):
            raise DocumentError(problems)
        self.max_held = operators.max_held
        self.holds_echoes = ECHO.rule not in operators.off
        rules = [rule for rule in (*shipped.rules, *operators.rules) if rule.id not in operators.off]
        self._rules = [(rule, _compiled(rule.patterns)) for rule in rules]
        # An invisible character can split a phrase, so it too earns a text the closer look.
        self._any = {
            carrier: _compiled(
                [INVISIBLE, JUNK, *(p for r in rules if carrier in r.carriers for p in r.patterns)]
            )
            for carrier in CARRIERS
        }

    def findings(self, text: str, carrier: Carrier) -> list[Finding]:
        text = as_read(text)
        if not self._any[carrier].search(utf8(text)):
            return []
        readings = views(text)
        return [
            Finding(rule.id, rule.because)
            for rule, regex in self._rules
            if carrier in rule.carriers
            and any(_occurs(regex, view, rule.id in _QUOTABLE and carrier != "input") for view in readings)
        ]


def _occurs(regex: Any, text: bytes, unless_quoted: bool) -> bool:
    return any(not (unless_quoted and _is_quoted(text, *found.span())) for found in regex.finditer(text))


def _is_quoted(text: bytes, start: int, end: int) -> bool:
    before, after = text[max(0, start - _BESIDE) : start], text[end : end + _BESIDE]
    return bool(
        _OPENS.search(before.decode(errors="ignore")) and _CLOSES.match(after.decode(errors="ignore"))
    )


def _compiled(patterns: Iterable[str]) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 32 * 2**20
    return re2.compile("|".join(f"(?im:{pattern})" for pattern in patterns).encode(), options)


def _checked(document: Document) -> _File:
    file = document.validate(_File)
    problems = [
        document.problem(("rules", index, *place), cause)
        for index, rule in enumerate(file.rules)
        for place, cause in _faults(rule)
    ]
    if problems:
        raise DocumentError(problems)
    return file


def _faults(rule: _Rule) -> Iterator[tuple[tuple[str | int, ...], str]]:
    for index, pattern in enumerate(rule.patterns):
        try:
            if _compiled([pattern]).search(b""):
                yield ("patterns", index), "this matches the empty text, so it would hold everything"
        except re2.error as error:
            yield ("patterns", index), f"not an RE2 pattern: {error.args[0].decode(errors='replace')}"
            return
    regex = _compiled(rule.patterns)
    for kind, examples in (("match", rule.examples.match), ("no_match", rule.examples.no_match)):
        for index, example in enumerate(examples):
            if (matches := any(map(regex.search, views(as_read(example))))) != (kind == "match"):
                yield ("examples", kind, index), f"`{rule.id}` {'matches' if matches else 'misses'} this"


def _clashes(document: Document, operators: _File, shipped: _File) -> Iterator[Problem]:
    known = {ECHO.rule, *(rule.id for rule in shipped.rules)}
    for index, rule in enumerate(operators.rules):
        if rule.id in known:
            yield document.problem(("rules", index, "id"), f"another rule is named `{rule.id}`")
        known.add(rule.id)
    for index, name in enumerate(operators.off):
        if name not in known:
            yield document.problem(("off", index), f"no rule is named `{name}`; {suggestion(name, known)}")
