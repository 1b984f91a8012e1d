"""Reading the agent's text: what is its own prose, which markers stand in it, and whether it loops."""

import re
from collections.abc import Callable, Iterable, Iterator

from gateway.diagnosis.watch.rules import Found, Repeats, Rules, Vocabulary

_FENCED = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL)
_SHOWN = re.compile(
    r"`[^`\n]+`|^(?: {4}|\t| *>).*|“[^“”\n]*”|「[^「」\n]*」|(?<![=\w])\"[^\"\n]*\"", re.MULTILINE
)
_SURROGATE = re.compile("[\ud800-\udfff]")
WIDE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_SAMPLE, _TOO_SHORT = 400, 20  # characters from which a text's script is told
_LEAD = 200  # characters before a marker, in which it may be introduced as an example
_PROBE, _STRIDE, _LONGEST_UNIT = 16, 48, 400
_EXCERPT = 160


def sound(text: str) -> str:
    """Text that can be encoded, with plain line ends."""
    text = text.replace("\r\n", "\n")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def is_wide(text: str) -> bool | None:
    """Whether it is in Japanese or Chinese, if it is long enough to tell."""
    sample = text[:_SAMPLE]
    return None if len(sample) < _TOO_SHORT else 10 * len(WIDE.findall(sample)) > len(sample)


def unfenced(text: str) -> str:
    return _FENCED.sub("…", text)


def own_words(text: str) -> str:
    """Without code, block quotes and quotations: talk about a marker is no marker."""
    return _SHOWN.sub("…", unfenced(text))


def first_meant(prose: str, markers: Iterable[Found], vocabulary: Vocabulary) -> Found | None:
    """The first marker, unless the text introduces it as an example. Then so are those that follow."""
    first = next(iter(markers), None)
    if first and vocabulary.illustration.search(prose[max(0, first.start - _LEAD) : first.start + 1]):
        return None
    return first


def faint_user_turns(prose: str, rules: Rules, is_name: Callable[[str], bool]) -> Iterator[Found]:
    """Labels that a text could also hold by chance, so they count only near its end."""
    words, tail = rules.vocabulary, rules.signals.invented_turn.tail
    for marker in words.faint_user_turn.find(prose):
        near_end = len(prose) - marker.start <= tail
        if near_end and not words.no_user_turn.search(marker.said) and not is_name(marker.said):
            yield marker


def loop(text: str, limits: Repeats) -> str | None:
    """Words that stand many times in a row. Rules, padding and the rows of a table are no words."""
    for start in range(0, len(text) - limits.characters + 1, _STRIDE):
        again = text.find(text[start : start + _PROBE], start + 1, start + _LONGEST_UNIT)
        unit = text[start:again] if again > 0 else ""
        if any(map(str.isalpha, unit)) and "|" not in unit:
            times = max(limits.times - 1, limits.characters // len(unit))  # we may start inside the first
            if text.startswith(unit * times, start):
                return unit
    return None


def excerpt(text: str, start: int = 0) -> str:
    """One short line."""
    line = " ".join(text[start : start + 4 * _EXCERPT].split())
    return line if len(line) <= _EXCERPT else line[: _EXCERPT - 1] + "…"
