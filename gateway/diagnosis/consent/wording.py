"""The vocabulary in `words.yaml`, and the pieces of text that it is tried on."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from gateway.base.document import Document, Section
from gateway.base.folding import normalised, without_thousands

LONGEST_SENTENCE = 1000

_OVERLAP = 200
_SENTENCE = re.compile(
    r'(?:"[^"\n]{0,600}"|“[^“”\n]{0,600}”|「[^「」\n]{0,600}」|[.!?](?!\s)|[^.!?。\n])+[.!?。]?'
)
_SCRIPTS = {
    "ko": re.compile("[가-힣\u1100-\u11ff]"),
    "ja": re.compile("[ぁ-ヺ]"),
    "zh": re.compile("[㐀-鿿]"),
}
# Japanese can be written without kana, so a text of Chinese characters alone may be either.
_LISTS = {"en": ["en"], "ja": ["en", "ja"], "zh": ["en", "zh", "ja"], "ko": ["en", "ko"]}
_REFERENCE = re.compile(r"\{([a-z_]+)\}")

_Lists = dict[str, str | list[str]]


class _File(Section):
    wording: dict[str, _Lists]
    actions: dict[str, _Lists]
    alike: list[list[str]]
    things: dict[str, dict[str, _Lists]]
    units: dict[str, tuple[str, float]]
    numerals: dict[str, float]
    traditional: str
    harness_consent: dict[str, str]


@cache
def vocabulary() -> _File:
    return Document.read(Path(__file__).with_name("words.yaml")).validate(_File)


def language(text: str) -> str:
    """Whose grammar to try. One character decides, since a short clause may be mostly a path or a name."""
    if text.isascii():
        return "en"
    return next((name for name, script in _SCRIPTS.items() if script.search(text)), "en")


def is_foreign(text: str) -> bool:
    """Whether it is written in none of our languages."""
    return language(text) == "en" and has("foreign", text) and not has("common", text)


@cache
def pattern(name: str, spoken: str) -> re.Pattern[str]:
    """The words of a role, an action or a thing, as a text in that language may have them."""
    # With ASCII, an English word ends where another script begins. But no script's letters are punctuation.
    written = normalised(_written(name, spoken)).replace(r"\W", r"(?u:\W)")
    return re.compile(written, re.IGNORECASE | re.ASCII)


def words(name: str, text: str) -> re.Pattern[str]:
    return pattern(name, language(text))


def has(name: str, text: str) -> bool:
    return words(name, text).search(text) is not None


def without(name: str, text: str) -> str:
    return words(name, text).sub(" ", text)


def plain(text: str) -> str:
    """The form that the wording is written for: normalised, with one apostrophe and no bold type."""
    return without_thousands(normalised(text)).replace("’", "'").replace("*", "")


def sentences(text: str) -> Iterator[str]:
    """A quotation stays whole. A sentence with no end comes in overlapping pieces, to bound every search."""
    for found in _SENTENCE.finditer(text):
        sentence = found[0].strip()
        for start in range(0, max(1, len(sentence) - _OVERLAP), LONGEST_SENTENCE - _OVERLAP):
            yield sentence[start : start + LONGEST_SENTENCE]


def _written(name: str, spoken: str) -> str:
    file = vocabulary()
    groups = (file.wording, file.actions, *file.things.values())
    lists = next(group[name] for group in groups if name in group)
    choices = []
    for key in _LISTS[spoken]:
        some = lists.get(key, [])
        choices += [some] if isinstance(some, str) else some
        if key == "zh" and isinstance(some, str):
            choices.append(some.translate(str.maketrans(file.traditional[::2], file.traditional[1::2])))
    either = "|".join(dict.fromkeys(choices)) or "(?!)"
    return f"(?:{_REFERENCE.sub(lambda found: _written(found[1], spoken), either)})"
