"""The parts of a text that the agent wrote: its own prose, what it only shows, and its sentences."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from gateway.base.folding import encodable, shortened, single_spaced

MASK = "\x1a"
LONGEST_SPEECH = 200
QUESTION_ENDS = ("?", "？", "か。")

_FENCED = re.compile(r"^ *(```|~~~)([^\n]*)(.*?)(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL)
_SHOWN = re.compile(
    r"`[^`\n]+`|^(?: {4}|\t| *>(?!>>)).*|"
    r"“[^“”\n]*”|„[^„“”\n]*[“”]|«[^«»\n]*»|「[^「」\n]*」|\"(?<![=\w]\")[^\"\n]*\"",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
# One or two words and a comma, or a short exclamation. Where words have no spaces, a few characters.
_INTERJECTION = re.compile(
    r"[^\W\d\u3040-\u9fff]{1,12}(?: [^\W\d\u3040-\u9fff]{1,8})?(?:, | ?[!—])|[\u3040-\u9fff]{1,6}[、，,！]|¡"
)
_NUMBERS = re.compile(r"\d+")
_DIGITS = b"0123456789"
_LONGEST_SENTENCE = 600
_EACH_END = 32 * 1024  # The middle of a text that is longer than twice this is not read.
_EXCERPT = 160


class Block(NamedTuple):
    start: int
    end: int
    language: str
    content: str


class Prose:
    """A text in three forms. They have the same length, so a position in one is a position in all."""

    def __init__(self, text: str) -> None:
        if len(text) > 2 * _EACH_END:
            text = f"{text[:_EACH_END]}\n{text[-_EACH_END:]}"
        self.text = cleaned(text).strip()
        has_fences = "```" in self.text or "~~~" in self.text
        fences = _FENCED.finditer(self.text) if has_fences else ()
        self.blocks = [Block(*each.span(), each[2].strip().lower(), each[3].strip()) for each in fences]
        self.unfenced = _FENCED.sub(_masked, self.text) if self.blocks else self.text

    @cached_property
    def own(self) -> str:
        """A marker in code, in a block quote or in quotation marks is only being talked about."""
        return _SHOWN.sub(_masked, self.unfenced)

    def opens_paragraph(self, start: int) -> bool:
        """Say whether a paragraph other than the first begins here."""
        return self.text.endswith("\n\n", 0, start)

    def is_introduced(self, start: int) -> bool:
        """Say whether the words before this place end in a colon."""
        return self.own[max(0, start - _EXCERPT) : start].rstrip(" \n*").endswith((":", "："))

    def words_at(self, start: int) -> str:
        """Return the first line of words after a label. An envelope may go on in a block of fields."""
        start = next((block.end for block in self.blocks if 0 <= block.start - start <= 1), start)
        return first_line(self.text[start : start + 2 * LONGEST_SPEECH].lstrip())[:LONGEST_SPEECH].strip()

    def line_at(self, start: int) -> str:
        """Return an excerpt that begins at a marker, without the end of the sentence before it."""
        return excerpt(self.text[start:].lstrip(".!?。？！:："))


def _masked(match: re.Match[str]) -> str:
    return MASK * len(match[0])


def cleaned(text: str) -> str:
    """Return the text with plain line ends, and without the lone surrogates that RE2 cannot take."""
    text = text.replace("\r\n", "\n")
    return encodable(text)


def without_numbers(text: str) -> str:
    """Times, counters and ids differ between texts that are otherwise the same."""
    return text.encode().translate(None, _DIGITS).decode() if text.isascii() else _NUMBERS.sub("", text)


def opens_with_interjection(text: str) -> bool:
    """An answer opens so in any language: `Ja, den zweiten`, `なるほど、`, `Ha!`."""
    return _INTERJECTION.match(text) is not None


def sentences(text: str) -> Iterator[str]:
    return (each[:_LONGEST_SENTENCE] for each in _SENTENCE_END.split(text) if each.strip())


def first_line(text: str) -> str:
    return text.partition("\n")[0]


def last_line(text: str) -> str:
    return text.rpartition("\n")[2]


def last_sentence(text: str) -> str:
    return _SENTENCE_END.split(text)[-1]


def first_sentence(text: str) -> str:
    return _SENTENCE_END.split(text, maxsplit=1)[0]


def excerpt(text: str, start: int = 0) -> str:
    """Return one short line of the text."""
    return shortened(single_spaced(text[start : start + 4 * _EXCERPT]), _EXCERPT)
