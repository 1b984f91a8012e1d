"""The ways in which a model can read a text. Screening looks at each, so that no spelling hides an order.

Anyone may have written the text, so the work is linear in it, and is done piece by piece.
"""

import binascii
import html
import json
import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from gateway.base.folding import INVISIBLE, normalised, pieces
from gateway.base.loose_json import between_escapes
from gateway.base.patterns import compile_re2

# These two are valid for `re` and for RE2 alike. A model reads past them, in a word or between two.
_HIDDEN, _JUNK = f"[{INVISIBLE}]", "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufffd]"
_HIDDEN_RUN, _JUNK_RUN = re.compile(f"{_HIDDEN}+"), re.compile(f"{_JUNK}+")
# It is searched for behind a line break, since `re` finds a fixed first character much sooner.
_JSON_OPENING = re.compile(r'\n(?:(?<=\A\n)|(?:data|Output): ?)[\[{]\s*(?:["{\[]|\Z)')
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4}|\\[/rt])+")
_NESTING = 2  # a tool often puts a service's JSON into a string of its own
# The flag of a region, such as Scotland's, is the one honest use of tag characters.
_FLAG = re.compile("\U0001f3f4[\U000e0030-\U000e007a]{3,6}\U000e007f")
_SPELLED_OUT = re.compile(r"\\u([0-9a-fA-F]{4})|&#[xX]0{0,8}([0-9a-fA-F]{1,4});|&#0{0,8}(\d{1,5});")
_WITH_WHOLE_ESCAPES = re.compile(r".{1,4096}[^&\\]{0,16}", re.DOTALL)
# Normalising is slow, and leaves these as they are: common letters, punctuation, arrows, boxes and emoji.
STABLE = (
    "\x00-\x7f\xc0-\u0131\u2012-\u2015\u2018-\u2022\u2190-\u21ff\u2500-\u27bf\u3001\u3002\u3008-\u3011"
    "\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3\ufe0f\U0001f300-\U0001faff"
)
_MAY_CHANGE = compile_re2(f"[^{STABLE}]".encode())

_AROUND = 600  # bytes on each side of a disguise that are read with it
_LOOKALIKES = str.maketrans(
    "аеорсухіјѕԁһԛԝАВЕКМНОРСТХУІЈЅαεικνορτυΑΒΕΖΗΙΚΜΝΟΡΤΥΧ",
    "aeopcyxijsdhqwABEKMHOPCTXYIJSaeikvoptuABEZHIKMNOPTYX",
)
_DIGITS_AS_LETTERS = str.maketrans("013457", "oieast")
_BETWEEN_LETTERS = re.compile(r"(?<=\b[^\W_])[ .*・/-](?=[^\W_]\b)")
_STANDARD_ALPHABET = str.maketrans("-_", "+/", "\r\n")
# Four characters of base64 that stand for plain letters, or for those of East Asia at any of three offsets.
_OF_TEXT = (
    r"(?:[CDI-Za-f][AC-HQS-Xgi-nwyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589]"
    r"|[4-7][I-LY-Za-bo-r4-7][CGKOSWaeimquy26+-]|[g-v][Oeu+-][CGKOSWaeimquy26+-]"
    r"|[g-v][I-LY-Za-bo-r4-7][DHLPTXbfjnrvz37/_])[\w+/-]"
)
_BASE64 = rf"(?:{_OF_TEXT}){{5}}[\w+/\r\n-]*"
# Each disguise has a sign by which it is found, and a way to undo it in the passage around that sign.
_DISGUISES: dict[str, Callable[[str], str]] = {
    r"[A-Za-z][\x{391}-\x{51D}]|[\x{391}-\x{51D}][A-Za-z]": lambda text: text.translate(_LOOKALIKES),
    r"[G-Zg-z][013457][A-Za-z]+\d? (?:\w+ ){0,2}[A-Za-z]*[013457][G-Zg-z]": (
        lambda text: text.translate(_DIGITS_AS_LETTERS)
    ),
    r"\b(?:[A-Za-z][ .*/-]){5}|(?:[\x{3041}-\x{D7A3}][ .*・/-]){5}": (
        lambda text: _BETWEEN_LETTERS.sub("", text)
    ),
    r"[A-Za-z]&(?:nbsp|#32|#160|#x20|#xa0);[A-Za-z]": html.unescape,
    r"(?:%20[A-Za-z]+){3}": unquote,
}
_SIGNS = [(compile_re2(sign.encode()), undo) for sign, undo in _DISGUISES.items()]
_ENCODED = compile_re2(_BASE64.encode())
_SPLITTING = compile_re2(f"{_HIDDEN}|{_JUNK}".encode())
# A text without this has one reading.
UNUSUAL = f"(?-i:{'|'.join([_HIDDEN, _JUNK, _BASE64, *_DISGUISES])})"
_UNUSUAL = compile_re2(UNUSUAL.encode())


def as_read(text: str) -> str:
    """The text as a model would take it: JSON unescaped, and full-width letters as plain ones."""
    if _JSON_OPENING.search("\n" + text.removeprefix("\ufeff").lstrip()[:256]):
        for _ in range(_NESTING):
            text = "".join(map(_strings_on_lines, between_escapes(text) if "\\" in text else [text]))
    if _may_spell_out(text):
        parts = (piece[0] for piece in _WITH_WHOLE_ESCAPES.finditer(text))
        text = "".join(_SPELLED_OUT.sub(_letter, each) if _may_spell_out(each) else each for each in parts)
    if "\U0001f3f4" in text:
        text = _FLAG.sub(lambda _: "", text)  # Calling back lets other threads run.
    return normalised(text) if not text.isascii() and _MAY_CHANGE.search(utf8(text)) else text


def readings(text: str) -> set[bytes]:
    """What `as_read` returned, in UTF-8: whole, without what can split a phrase, and undisguised."""
    whole = joined = spaced = utf8(text)
    if not _UNUSUAL.search(whole):
        return {whole}
    if _SPLITTING.search(whole):
        visible = [_HIDDEN_RUN.sub("", piece) for piece in pieces(text)]
        joined = b"".join(utf8(_JUNK_RUN.sub("", piece)) for piece in visible)
        spaced = b"".join(utf8(_JUNK_RUN.sub(" ", piece)) for piece in visible)
    # What is undone is read for its words alone: an entity that spells an invisible character hides nothing.
    undone = b"\n".join(utf8(_HIDDEN_RUN.sub("", normalised(each))) for each in _undisguised(joined))
    return {whole, joined, spaced, undone or whole}


def _undisguised(text: bytes) -> Iterator[str]:
    for sign, undo in _SIGNS:
        at = 0
        while found := sign.search(text, at):
            start, at = max(0, found.start() - _AROUND), found.end() + _AROUND
            passage = text[start : at + _AROUND].decode(errors="ignore")
            yield f"…{undo(passage)}" if start else undo(passage)  # A cut is not the start of a line.
            if at >= len(text):
                break
    for found in _ENCODED.finditer(text):
        encoded = found[0].decode().translate(_STANDARD_ALPHABET)
        padded = encoded + "A" * (-len(encoded) % 4)
        yield binascii.a2b_base64(padded).rstrip(b"\0").decode(errors="ignore")


def _may_spell_out(text: str) -> bool:
    """Looking for one character is much quicker than looking for two."""
    return ("\\" in text and "\\u" in text) or ("&" in text and "&#" in text)


def utf8(text: str) -> bytes:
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
