"""Finding the notions of `terms.yaml` in a text, in whatever language it says them.

The states of an automaton multiply with its patterns, so the terms are shared out among several. Those for
other scripts are apart from those for Latin letters, and most texts do not need them.
"""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal

import re2
from pydantic import RootModel

from gateway.base.document import Document
from gateway.base.patterns import compile_re2, re2_options

_Language = Literal["en", "latin", "markup", "ja", "zh", "ko", "other"]
_Script = tuple[_Language, ...]
Scripts = tuple[_Script, ...]
_LATIN: _Script = ("en", "latin", "markup")
_OTHERS: _Script = ("ja", "zh", "ko", "other")
# In UTF-8, Cyrillic, Arabic, kana, Han and Hangul start with one of these bytes.
_NOT_OTHERS = bytes(set(range(256)) - {0xD0, 0xD1, 0xD8, 0xD9, *range(0xE3, 0xEE)})
_IN_WORDS = ("en", "latin")
_SEARCHES, _SETS = 2, 4  # for each script; a search reads all of a text, and a set only a sentence
_NOTHING = r"\b\B"
_REFERENCE = re.compile(r"%([a-z_]+)%")
_OPTIONS = {"never_capture": True, "max_mem": 128 * 2**20}


def any_of(patterns: Iterable[str]) -> Any:
    """One RE2 pattern for UTF-8. It ignores case, and takes ^ and $ for the ends of a line."""
    either = "|".join(f"(?im:{pattern})" for pattern in patterns) or _NOTHING
    return compile_re2(either.encode(), **_OPTIONS)


def scripts_of(text: bytes) -> Scripts:
    return (_LATIN,) if text.isascii() or not text.translate(None, _NOT_OTHERS) else (_LATIN, _OTHERS)


class Terms:
    def __init__(self, names: Iterable[str]) -> None:
        """`names` are the terms to look for. The others are only parts of these."""
        document = Document.read(Path(__file__).with_name("terms.yaml"))
        self._terms = document.validate(RootModel[dict[str, dict[_Language, str]]]).root
        self._names = set(names)
        self._sets = cache(self._sets_for)  # Compiling is slow, and many a command never screens.
        self._anywhere = cache(lambda name: any_of([self.pattern(name, _LATIN + _OTHERS)]))

    def of(self, sentence: bytes) -> frozenset[str]:
        sets = (each for script in scripts_of(sentence) for each in self._sets(script))
        return frozenset([names[index] for names, each in sets for index in each.Match(sentence) or ()])

    def without(self, name: str, sentence: bytes) -> bytes:
        return bytes(self._anywhere(name).sub(b" ", sentence))

    def searches(self, names: Iterable[str], scripts: Scripts) -> list[Any]:
        """The patterns that find any of these terms between them."""
        return [
            any_of(self.pattern(name, script) for name in few)
            for script in scripts
            for few in _shared_out(names, _SEARCHES)
        ]

    def _sets_for(self, script: _Script) -> list[tuple[list[str], Any]]:
        sets = []
        for few in _shared_out(self._names, _SETS):
            each = re2.Set.SearchSet(re2_options(**_OPTIONS))
            for name in few:
                each.Add(f"(?im:{self.pattern(name, script)})")
            each.Compile()
            sets.append((few, each))
        return sets

    def pattern(self, name: str, script: _Script = _LATIN) -> str:
        patterns = []
        for language in filter(self._terms[name].__contains__, script):
            pattern = self._spelled_out(name, language).replace(" ", r"(?:\s+)")
            patterns.append(rf"(?:^|\b|\W){pattern}(?:\b|\W|$)" if language in _IN_WORDS else pattern)
        return "|".join(patterns) or _NOTHING

    def _spelled_out(self, name: str, language: _Language) -> str:
        pattern = self._terms[name].get(language) or self._terms[name]["markup"]
        pattern = pattern.replace("\n", "").replace("’", "['’]")
        return f"({_REFERENCE.sub(lambda found: self._spelled_out(found[1], language), pattern)})"


def _shared_out(names: Iterable[str], shares: int) -> list[list[str]]:
    ordered = sorted(names)
    return [ordered[start::shares] for start in range(shares)]
