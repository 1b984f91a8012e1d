"""Reading text: the vocabularies, which parts are the agent's own prose, and whether a text loops."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from pydantic import PlainValidator

from gateway.base.document import Section
from gateway.base.folding import shortened, single_spaced
from gateway.base.patterns import compile_re2
from gateway.diagnosis.matching import WIDE

_FENCED = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL)
_SHOWN = re.compile(
    r"`[^`\n]+`|^(?: {4}|\t| *>).*|“[^“”\n]*”|「[^「」\n]*」|(?<![=\w])\"[^\"\n]*\"", re.MULTILINE
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_SAMPLE, _TOO_SHORT = 400, 20  # A text's script is told from this many characters, and not from fewer.
_PROBE, _STRIDE, _LONGEST_UNIT = 16, 48, 400
_EXCERPT = 160


class Found(NamedTuple):
    start: int
    said: str  # This is the pattern's group `said`, or else the whole match.


class Patterns:
    """One vocabulary. RE2 takes linear time, whatever an agent writes and whatever an operator adds."""

    def __init__(self, lists: Any, flags: str) -> None:
        if not isinstance(lists, dict) or not all(isinstance(each, list | None) for each in lists.values()):
            raise ValueError("expected named lists of patterns, such as `mine: [a, b]`")
        written = [pattern for each in lists.values() for pattern in each or ()]
        self._each = [_compiled(pattern, flags) for pattern in written]
        self._any = _compiled("|".join(f"(?:{each})" for each in written) or r"[^\s\S]", flags, groups=False)

    def search(self, text: str) -> bool:
        return self._any.search(text) is not None

    def find(self, text: str) -> Iterator[Found]:
        return (Found(match.start(), match[0]) for match in self._any.finditer(text))

    def first(self, text: str) -> Found | None:
        """Return the match of the first pattern that has one."""
        for pattern in self._each if self.search(text) else ():
            if match := pattern.search(text):
                return Found(match.start(), match.groupdict().get("said") or match[0])
        return None

    def without(self, text: str) -> str:
        return str(self._any.sub(" ", text))


def _compiled(pattern: object, flags: str, *, groups: bool = True) -> Any:
    if not isinstance(pattern, str) or not pattern:
        raise ValueError("a pattern is text, and not empty; put it in quotes")
    try:
        return compile_re2(f"(?{flags}){pattern}", never_capture=not groups)
    except ValueError as error:
        raise ValueError(f"`{pattern}` is not an RE2 pattern") from error


Words = Annotated[Patterns, PlainValidator(lambda lists: Patterns(lists, "im"))]
Markers = Annotated[Patterns, PlainValidator(lambda lists: Patterns(lists, "m"))]


class Vocabulary(Section):
    """`defaults.yaml` says what each is for. `Words` ignore case, and `Markers` do not."""

    crisis: Words
    attribution: Words
    addressed: Words
    report: Words
    authorship: Words
    no_claim: Words
    filler: Words
    answering: Words
    conversing: Words
    illustration: Words
    commission: Words
    tool_syntax: Markers
    user_turn: Markers
    faint_user_turn: Markers
    no_user_turn: Markers
    harness_notice: Markers
    malformed_call: Markers
    carrier_tag: Markers
    harness_tag: Markers
    messenger: Words
    memory: Words


def cleaned(text: str) -> str:
    """Return the text with plain line ends, and without the lone surrogates that RE2 cannot take."""
    text = text.replace("\r\n", "\n")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def is_wide(text: str) -> bool | None:
    """Say whether a text is in Japanese or Chinese, or return None if it is too short to tell."""
    sample = text[:_SAMPLE]
    return None if len(sample) < _TOO_SHORT else 10 * len(WIDE.findall(sample)) > len(sample)


def unfenced(text: str) -> str:
    return _FENCED.sub("…", text)


def own_words(text: str) -> str:
    """Remove code, block quotes and quotations, since a marker in those is only being talked about."""
    return _SHOWN.sub("…", unfenced(text))


def loop(text: str, least_times: int, least_characters: int) -> str | None:
    """Find words that stand many times in a row. Ruled lines, padding and a table's rows do not count."""
    for start in range(0, len(text) - least_characters + 1, _STRIDE):
        again = text.find(text[start : start + _PROBE], start + 1, start + _LONGEST_UNIT)
        unit = text[start:again] if again > 0 else ""
        if any(map(str.isalpha, unit)) and "|" not in unit:
            # We may have started inside the first of them.
            times = max(least_times - 1, least_characters // len(unit))
            if text.startswith(unit * times, start):
                return unit
    return None


def excerpt(text: str, start: int = 0) -> str:
    """Return one short line of the text."""
    return shortened(single_spaced(text[start : start + 4 * _EXCERPT]), _EXCERPT)
