"""Characters that a reader would miss or take for others, spelled out wherever a call is shown."""

import re
import unicodedata
from collections.abc import Callable

_PICTURE = (
    "[\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935"
    "\u2b05-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
# Tag characters can spell out a hidden text, so they pass only in the three flags that Unicode has.
_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
_EMOJI = f"{_FLAGS}|[0-9#*]\ufe0f\u20e3|{_PICTURE}[\ufe0e\ufe0f]?(?:\u200d{_PICTURE}\ufe0f?)*+"
_UNUSUAL = re.compile(
    rf"(?P<harmless>\r\n|{_EMOJI})|[^\t\n -~\u3000-\u303f\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff]"
)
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
    """Control, direction and blank characters, and the letters of another alphabet in a Latin name.

    A CRLF is a line break like any other, and the joiners inside an emoji are a part of its picture.
    """

    def if_unseen(found: re.Match[str]) -> str:
        if found["harmless"]:
            return found[0]
        char = found[0]
        return spell(char) if unicodedata.category(char)[0] in "CZ" or _BLANK.match(char) else char

    def if_mixed(name: re.Match[str]) -> str:
        return _LOOKALIKE.sub(lambda letter: spell(letter[0]), name[0]) if _LATIN.search(name[0]) else name[0]

    return _UNUSUAL.sub(if_unseen, _NAME.sub(if_mixed, text) if _LOOKALIKE.search(text) else text)
