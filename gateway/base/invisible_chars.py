"""Characters that a reader would miss or take for others, spelled out wherever a call is shown."""

import re
import unicodedata
from collections.abc import Callable

_UNUSUAL = re.compile(r"[^\t\n -~\u3000-\u303f\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff]")
# Unicode files these as letters, marks or symbols, but they draw nothing.
_BLANK = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_LOOKALIKE = re.compile(r"[\u0370-\u058f\u13a0-\u13ff]")  # Greek, Cyrillic, Armenian and Cherokee
_NAME = re.compile(r"\w+(?:[.@]\w+)*")  # a word, a host or an address
_LATIN = re.compile("[A-Za-z]")


def printable(text: str, stand_in: str = "\ufffd") -> str:
    """For a name or a notification, where it is enough to show that something was there."""
    return "".join(char if char.isprintable() else stand_in for char in text)


def spelled_out(text: str, spell: Callable[[str], str]) -> str:
    """Control, direction and blank characters, and the letters of another alphabet in a Latin name."""

    def if_unseen(found: re.Match[str]) -> str:
        char = found[0]
        return spell(char) if unicodedata.category(char)[0] in "CZ" or _BLANK.match(char) else char

    def if_mixed(name: re.Match[str]) -> str:
        return _LOOKALIKE.sub(lambda letter: spell(letter[0]), name[0]) if _LATIN.search(name[0]) else name[0]

    return _UNUSUAL.sub(if_unseen, _NAME.sub(if_mixed, text) if _LOOKALIKE.search(text) else text)
