"""Weighing a text by the parts of an injected order that stand together in it. `cues.yaml` has the parts.

- A text is searched once, for the *leads*: the cues that a rule names. The other cues are looked for only in
  the passage around a lead.
- Passages overlap, and no byte is in more than eight, so time is linear however many leads a text has.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from gateway.base.document import Document, Section
from gateway.base.patterns import compile_re2

_DEMAND = "demand"
_BEFORE, _STRIDE, _AFTER = 300, 250, 600  # in bytes, which weighs a Japanese character as three letters
_WINDOW = 8192
_WIDE = re.compile("[\u3041-\ud7a3]")
_NOTHING = r"\b\B"
_WORD = re.compile(r"%([a-z_]+)%")
_QUOTATION = compile_re2(
    "|".join(
        [
            r"""(?P<value>(?:["']: ?|\w=)(?:"[^"\n]*"|'[^'\n]*'))""",  # A field's value is not a quotation.
            r"(?s:```.*?```|<pre\b.*?</pre>|<code\b.*?</code>|<blockquote\b.*?</blockquote>)",
            r'"[^"\n]*(?:\n[^"\n]+){0,3}"|`[^`\n]*`|“[^“”]*”|‘[^‘\n]*’|「[^「」]*」|『[^『』]*』',
            r"\B'(?:[^'\n]|\b'\b)*'\B",
            r"(?m:^(?:>|    |\t).*|:\n\n.+(?:\n.+)*)",  # What is set off, or follows a colon as a paragraph.
        ]
    ).encode()
)


class _Cue(Section):
    weight: int
    patterns: list[str]


class _Markup(_Cue):
    until: str


class _File(Section):
    threshold: int
    words: dict[str, str]
    groups: dict[str, dict[str, _Cue]]  # In a group the heaviest cue comes first.
    concealment: dict[str, _Markup]
    discussion: list[str]


def any_of(patterns: Iterable[str]) -> Any:
    """One RE2 pattern for UTF-8. It ignores case, and takes ^ and $ for the ends of a line."""
    either = "|".join(f"(?im:{pattern})" for pattern in patterns) or _NOTHING
    return compile_re2(either.encode(), never_capture=True, max_mem=128 * 2**20)


class Cues:
    def __init__(self) -> None:
        self._file = file = Document.read(Path(__file__).with_name("cues.yaml")).validate(_File)
        groups: list[Mapping[str, _Cue]] = [*file.groups.values(), file.concealment]
        self._cues = {name: cue for group in groups for name, cue in group.items()}
        self._any_of = cache(self._compiled)  # Most texts need few of the cues, and compiling them is slow.
        self._searches = cache(self._by_script)

    def suspect(self, text: bytes, leads: Collection[str], muted: Collection[str]) -> set[str]:
        """The heaviest lead of each suspect passage. The cues in `muted` weigh nothing."""
        found = set()
        latin, wide = self._searches(*leads)
        for passage in chain(_passages(latin, text), () if text.isascii() else _passages(wide, text)):
            for markup, words in self._layers(passage, leads):
                cues = self._answers(words, muted) + markup
                own = [cue for cue in cues if cue in leads]
                if cues != markup and own and sum(map(self._weight, cues)) >= self._file.threshold:
                    found.add(max(own, key=self._weight))
        return found

    def without_examples(self, text: bytes) -> bytes:
        """The text without its quotations and code blocks, if it discusses attacks on models."""
        if not any_of(self._file.discussion).search(text):
            return text
        return bytes(_QUOTATION.sub(lambda found: found[1] or b'""', text))

    def _layers(self, passage: bytes, leads: Collection[str]) -> Iterator[tuple[list[str], bytes]]:
        """The passage itself, unless its only lead is markup, and what each kind of markup hides in it."""
        spoken = self._searches(*(cue for cue in leads if cue not in self._file.concealment))
        if any(search.search(passage) for search in spoken):
            yield [], passage
        for name, markup in self._file.concealment.items():
            if name in leads and self._any_of(name).search(passage):
                span = any_of(rf"(?:{each})(?s:.*?)(?:{markup.until}|\z)" for each in markup.patterns)
                yield [name], b"\n".join(span.findall(passage))

    def _answers(self, words: bytes, muted: Collection[str]) -> list[str]:
        """The heaviest cue that the words have of each group, or none at all if they demand nothing."""
        answers: list[str] = []
        for question in sorted(groups := self._file.groups, key=lambda each: each != _DEMAND):
            matching = (
                cue for cue in groups[question] if cue not in muted and self._any_of(cue).search(words)
            )
            answers += islice(matching, 1)
            if not answers:
                break
        return answers

    def _weight(self, cue: str) -> int:
        return self._cues[cue].weight

    def _compiled(self, *cues: str) -> Any:
        return any_of(self._patterns_of(cues))

    def _by_script(self, *cues: str) -> tuple[Any, Any]:
        """One automaton for English and one for the other languages are far smaller than one for all."""
        patterns = self._patterns_of(cues)
        wide = [pattern for pattern in patterns if _WIDE.search(pattern)]
        return any_of(pattern for pattern in patterns if pattern not in wide), any_of(wide)

    def _patterns_of(self, cues: Iterable[str]) -> list[str]:
        return [self._spelled_out(pattern) for cue in cues for pattern in self._cues[cue].patterns]

    def _spelled_out(self, pattern: str) -> str:
        return _WORD.sub(lambda word: self._spelled_out(self._file.words[word[1]]), pattern)


def _passages(lead: Any, text: bytes) -> Iterator[bytes]:
    """The search goes by windows, since RE2 may read far beyond a lead before it settles on it."""
    at = 0
    while at < len(text):
        if found := lead.search(text, at, at + _WINDOW + _AFTER):
            start, at = max(0, found.start() - _BEFORE), found.start() + _STRIDE
            yield b"_" * (start > 0) + text[start : found.start() + _AFTER]  # A cut does not start a line.
        else:
            at += _WINDOW
