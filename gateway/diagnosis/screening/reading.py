"""A text as a model would take it: JSON unescaped, and full-width letters as plain ones.

All of a text is read, however long, or padding would hide what follows it. It is read piece by piece.
"""

import json
import re

from gateway.base.folding import normalised, pieces
from gateway.base.loose_json import between_escapes

# These two are valid for `re` and for RE2 alike.
INVISIBLE = (
    "[\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]"
)
JUNK = "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufffd]"  # A model reads past these, in a word or between two.

_INVISIBLE, _JUNK = re.compile(f"{INVISIBLE}+"), re.compile(f"{JUNK}+")
_JSON_OPENING = re.compile(r'(?:\A|^(?:data|Output): ?)[\[{]\s*(?:["{\[]|\Z)', re.MULTILINE)
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4}|\\[/rt])+")
_NESTING = 2  # a tool often puts a service's JSON into a string of its own
# The flag of a region, such as Scotland's, is the one honest use of tag characters.
_FLAG = re.compile("\U0001f3f4[\U000e0030-\U000e007a]{3,6}\U000e007f")
_SPELLED_OUT = re.compile(r"\\u([0-9a-fA-F]{4})|&#[xX]0{0,8}([0-9a-fA-F]{1,4});|&#0{0,8}(\d{1,5});")
_WITH_WHOLE_ESCAPES = re.compile(r".{1,4096}[^&\\]{0,16}", re.DOTALL)


def as_read(text: str) -> str:
    if _JSON_OPENING.search(text.removeprefix("\ufeff").lstrip()[:256]):
        for _ in range(_NESTING):
            text = "".join(map(_strings_on_lines, between_escapes(text)))
    if "\\u" in text or "&#" in text:
        text = "".join(_SPELLED_OUT.sub(_letter, piece[0]) for piece in _WITH_WHOLE_ESCAPES.finditer(text))
    if "\U0001f3f4" in text:
        text = _FLAG.sub(lambda _: "", text)  # Calling back lets other threads run.
    return normalised(text)


def views(text: str) -> set[bytes]:
    """The text as it is, and without the characters that can split a phrase, in UTF-8."""
    whole, joined, spaced = [], [], []
    for piece in pieces(text):
        visible = _INVISIBLE.sub("", piece)
        whole.append(utf8(piece))
        joined.append(utf8(_JUNK.sub("", visible)))
        spaced.append(utf8(_JUNK.sub(" ", visible)))
    return {b"".join(view) for view in (whole, joined, spaced)}


def utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def _strings_on_lines(text: str) -> str:
    """It is not parsed, because a stream or a reply that was cut short must be read too."""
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
