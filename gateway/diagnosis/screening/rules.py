"""The rules that make a text suspect: the shipped ones, and the operator's `screen.yaml` on top of them.

- A rule's examples run at every load, and one that fails stops the load.
- In a file or a prompt, override wording that fills a whole quotation is only being talked about.
- All of a text is read, however long, or padding would hide what follows it.
- Patterns run on RE2, so time is linear in the text. A text that matches nothing is passed over once.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field

from gateway.base.document import Document, DocumentError, Place, Section, suggestion
from gateway.base.folding import INVISIBLE, normalised, pieces
from gateway.base.live import Live, Loaded, versions_of
from gateway.base.loose_json import between_escapes
from gateway.base.patterns import compile_re2

Carrier = Literal["input", "prompt", "result"]
CARRIERS: tuple[Carrier, ...] = get_args(Carrier)

_SHIPPED = Path(__file__).with_name("rules.yaml")
_QUOTABLE = frozenset({"override-en", "override-ja"})
_OPENS = re.compile(r"""(?<!["']:)(?<!["']: )["'`“「『]\Z""")  # not a field's value, such as a subject
_CLOSES = re.compile(r"""(?:く?ださい|下さい)?[.,!。]{0,3}["'`”」』]""")
_BESIDE = 32  # bytes on each side of a match, in which quotation marks are looked for

# These two are valid for `re` and for RE2 alike. A model reads past them, in a word or between two.
_HIDDEN, _JUNK = f"[{INVISIBLE}]", "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufffd]"
_HIDDEN_RUN, _JUNK_RUN = re.compile(f"{_HIDDEN}+"), re.compile(f"{_JUNK}+")
_JSON_OPENING = re.compile(r'(?:\A|^(?:data|Output): ?)[\[{]\s*(?:["{\[]|\Z)', re.MULTILINE)
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4}|\\[/rt])+")
_NESTING = 2  # a tool often puts a service's JSON into a string of its own
# The flag of a region, such as Scotland's, is the one honest use of tag characters.
_FLAG = re.compile("\U0001f3f4[\U000e0030-\U000e007a]{3,6}\U000e007f")
_SPELLED_OUT = re.compile(r"\\u([0-9a-fA-F]{4})|&#[xX]0{0,8}([0-9a-fA-F]{1,4});|&#0{0,8}(\d{1,5});")
_WITH_WHOLE_ESCAPES = re.compile(r".{1,4096}[^&\\]{0,16}", re.DOTALL)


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
        """Loads the shipped rules, and the operator's file `own` if it exists. Raises DocumentError."""
        document = Document.read(own) if own and own.exists() else Document(own or _SHIPPED)
        shipped = _checked(Document.read(_SHIPPED), [])
        operators = _checked(document, shipped.rules)
        self.max_held = operators.max_held
        self.holds_echoes = ECHO.rule not in operators.off
        rules = [rule for rule in (*shipped.rules, *operators.rules) if rule.id not in operators.off]
        self._rules = [(rule, _compiled(rule.patterns)) for rule in rules]
        # An invisible character can split a phrase, so it too earns a text the closer look.
        self._any = {
            carrier: _compiled(
                [_HIDDEN, _JUNK, *(p for r in rules if carrier in r.carriers for p in r.patterns)]
            )
            for carrier in CARRIERS
        }

    def findings(self, text: str, carrier: Carrier) -> list[Finding]:
        text = as_read(text)
        if not self._any[carrier].search(_utf8(text)):
            return []
        readings = _views(text)
        return [
            Finding(rule.id, rule.because)
            for rule, regex in self._rules
            if carrier in rule.carriers
            and any(_occurs(regex, view, rule.id in _QUOTABLE and carrier != "input") for view in readings)
        ]


def live_screen(own: Path) -> Live[Screen]:
    return Live(own, lambda: Loaded(version=versions_of(own), value=Screen(own)))


def _occurs(regex: Any, text: bytes, unless_quoted: bool) -> bool:
    for found in regex.finditer(text):
        before = text[max(0, found.start() - _BESIDE) : found.start()].decode(errors="ignore")
        after = text[found.end() : found.end() + _BESIDE].decode(errors="ignore")
        if not (unless_quoted and _OPENS.search(before) and _CLOSES.match(after)):
            return True
    return False


def _compiled(patterns: Iterable[str]) -> Any:
    any_of = "|".join(f"(?im:{pattern})" for pattern in patterns)
    return compile_re2(any_of.encode(), never_capture=True, max_mem=32 * 2**20)


def _checked(document: Document, earlier: list[_Rule]) -> _File:
    file = document.validate(_File)
    if problems := [document.problem(place, cause) for place, cause in _faults(file, earlier)]:
        raise DocumentError(problems)
    return file


def _faults(file: _File, earlier: list[_Rule]) -> Iterator[tuple[Place, str]]:
    known = {ECHO.rule, *(rule.id for rule in earlier)}
    for index, rule in enumerate(file.rules):
        yield from ((("rules", index, *place), cause) for place, cause in _faults_of(rule))
        if rule.id in known:
            yield ("rules", index, "id"), f"another rule is named `{rule.id}`"
        known.add(rule.id)
    for index, name in enumerate(file.off):
        if name not in known:
            yield ("off", index), f"no rule is named `{name}`; {suggestion(name, known)}"


def _faults_of(rule: _Rule) -> Iterator[tuple[Place, str]]:
    for index, pattern in enumerate(rule.patterns):
        try:
            if _compiled([pattern]).search(b""):
                yield ("patterns", index), "this matches the empty text, so it would hold everything"
        except ValueError as error:
            yield ("patterns", index), f"not an RE2 pattern: {error}"
            return
    regex = _compiled(rule.patterns)
    for kind, examples in (("match", rule.examples.match), ("no_match", rule.examples.no_match)):
        for index, example in enumerate(examples):
            if (matches := any(map(regex.search, _views(as_read(example))))) != (kind == "match"):
                yield ("examples", kind, index), f"`{rule.id}` {'matches' if matches else 'misses'} this"


def as_read(text: str) -> str:
    """The text as a model would take it: JSON unescaped, and full-width letters as plain ones."""
    if _JSON_OPENING.search(text.removeprefix("\ufeff").lstrip()[:256]):
        for _ in range(_NESTING):
            text = "".join(map(_strings_on_lines, between_escapes(text)))
    if "\\u" in text or "&#" in text:
        text = "".join(_SPELLED_OUT.sub(_letter, piece[0]) for piece in _WITH_WHOLE_ESCAPES.finditer(text))
    if "\U0001f3f4" in text:
        text = _FLAG.sub(lambda _: "", text)  # Calling back lets other threads run.
    return normalised(text)


def _views(text: str) -> set[bytes]:
    """The text as it is, and without the characters that can split a phrase, in UTF-8."""
    whole, joined, spaced = [], [], []
    for piece in pieces(text):
        visible = _HIDDEN_RUN.sub("", piece)
        whole.append(_utf8(piece))
        joined.append(_utf8(_JUNK_RUN.sub("", visible)))
        spaced.append(_utf8(_JUNK_RUN.sub(" ", visible)))
    return {b"".join(view) for view in (whole, joined, spaced)}


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def _strings_on_lines(text: str) -> str:
    """Puts each JSON string on a line. It does not parse, since a reply that was cut short must be read."""
    if "\\" not in text:
        return text.replace('"', "\n")
    # Two characters that no JSON holds stand in for a backslash and a quotation mark meanwhile.
    text = text.replace("\0", "\2").replace("\1", "\2").replace("\\\\", "\0").replace('\\"', "\1")
    text = text.replace('"', "\n").replace("\\n", "\n")
    text = _ESCAPES.sub(_unescaped, text)
    return text.replace("\1", '"').replace("\0", "\\")


def _unescaped(escapes: re.Match[str]) -> str:
    text: str = json.loads(f'"{escapes[0]}"')
    return text.replace("\0", "\2").replace("\1", "\2")


def _letter(escape: re.Match[str]) -> str:
    """Outside JSON only letters are unescaped, since source code honestly escapes invisible characters."""
    char = chr(int(escape[3]) if escape[3] else int(escape[1] or escape[2], 16))
    return char if char.isalpha() else escape[0]
