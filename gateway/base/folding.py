"""The normal forms of a text. `gateway.diagnosis.matching` compares texts in these forms.

- The search index stores what `fold` returns, and keys made from it. A change of its output needs a new
  version of the index.
- Anyone may have written the text, so the work is linear in its length, and is done piece by piece. Python's
  C code keeps the interpreter's lock until it returns, and between two pieces a kill gets its turn.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache

SWOLLEN = "\ufdd0"  # It stands for a character that was not expanded. Unicode keeps it for such inner use.

# Characters that draw nothing, as the inside of a character class that both `re` and RE2 accept.
INVISIBLE = (
    "\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef"
)

_IGNORED = re.compile(
    f"[\\s\x00-\x1f\x7f-\x9f,、\"'`«»‘-‟‹›「」『』〝-〟{INVISIBLE}\ud800-\udfff{SWOLLEN}\ufffd-\uffff]+"
)
_IGNORED_ASCII = bytes(code for code in range(128) if _IGNORED.match(chr(code)))
_LOWER_CASE = bytes(range(256)).lower()
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_PHONE = re.compile(r"\+[\d ().-]+")

_STRIDE = 1024  # characters that are folded at once, on the way to an excerpt
_CONTEXT = 80  # characters on each side of an excerpt
_LONGEST_EXCERPT = 40_000

_PIECE = 4096
_REACH = 256  # A piece ends within so many characters after its usual length.
_SPACE = re.compile("[ \n]")
_MOST_MARKS = 30  # in a row, as in the Stream-Safe Text Format of Unicode's Annex 15
_JOINER = "\u034f"
_MOST_GROWTH, _FREE_GROWTH = 3, 256


def fold(text: str) -> str:
    """The text without width, case, spacing, commas, quotation marks or invisible characters."""
    if text.isascii():
        return fold_ascii(text.encode()).decode()
    return "".join(_without_ignored(_normalised(piece).casefold()) for piece in pieces(text))


def fold_ascii(utf8: bytes) -> bytes:
    """What `fold` does to the ASCII characters. It leaves the others as they are."""
    return utf8.translate(_LOWER_CASE, _IGNORED_ASCII)


def folded_sizes(texts: Sequence[str]) -> list[int]:
    """The length in UTF-8 of each text's folded form. It is quicker than folding many short ones in turn."""
    joined = b"\xff".join([(text if text.isascii() else fold(text)).encode() for text in texts])
    return [*map(len, fold_ascii(joined).split(b"\xff"))] if texts else []  # UTF-8 never has this byte.


def fold_words(text: str) -> str:
    """The text without width or case. Words stay apart, so that a pattern can tell 500 from 1500."""
    return "".join(without_thousands(_normalised(piece).casefold()) for piece in pieces(text))


def address(text: str) -> str:
    """One spelling for a sender or a recipient: a phone number's digits, or a name without case or `@`."""
    text = text.strip().casefold()
    return re.sub(r"\D", "", text) if _PHONE.fullmatch(text) else text.lstrip("@")


def without_thousands(text: str) -> str:
    """1,500 becomes 1500."""
    return _THOUSANDS.sub("", text)


def single_spaced(text: str) -> str:
    """The text on one line, with one space between words."""
    return " ".join(text.split())


def encodable(text: str) -> str:
    """Half a surrogate pair, which JSON can carry but UTF-8 and databases cannot, becomes `?`."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def shortened(text: str, length: int) -> str:
    """At most `length` characters, the last of which is `…` if any are left out."""
    return text if len(text) <= length else text[: length - 1] + "…"


def normalised(text: str) -> str:
    """The text in Unicode's form NFKC. It departs from that only for two things that no language has.

    - Sorting combining marks takes quadratic time, so a long run of them is broken up by invisible joiners.
    - One character can stand for eighteen. Where a piece would grow more than threefold, each character that
      stands for more than three becomes `SWOLLEN`. Screening holds such a text.
    """
    return text if text.isascii() else "".join(map(_normalised, pieces(text)))


def pieces(text: str) -> Iterator[str]:
    """The text in short parts. Each ends between words if it can, and else not inside a letter."""
    start = 0
    while start < len(text):
        end = start + _PIECE
        if space := _SPACE.search(text, end, end + _REACH):
            end = space.start()
        else:
            end += next((at for at, char in enumerate(text[end : end + _REACH]) if not _attaches(char)), 0)
        yield text[start:end]
        start = end


def excerpt(text: str, start: int, end: int) -> str:
    """The part of `text` that folds to the given range, with some context, on one line."""
    left = max(0, _unfolded(text, start) - _CONTEXT)
    right = min(_unfolded(text, end) + _CONTEXT, left + _LONGEST_EXCERPT)
    return "…" * (left > 0) + single_spaced(text[left:right]) + "…" * (right < len(text))


def _without_ignored(piece: str) -> str:
    """Most of them are ASCII spaces, which `re` is slow to take out one by one."""
    rest = fold_ascii(piece.encode(errors="ignore")).decode()
    return rest if rest.isascii() else _IGNORED.sub("", rest)


def _normalised(piece: str) -> str:
    if piece.isascii():
        return piece
    piece = _long_runs().sub(_broken_up, piece)
    if len(unicodedata.normalize("NFKD", piece)) > _MOST_GROWTH * len(piece) + _FREE_GROWTH:
        piece = piece.translate(_swelling())
    return unicodedata.normalize("NFKC", piece)


@cache
def _attaches(char: str) -> bool:
    """Whether normalising may join it to the character before: a mark, or the end of a Hangul syllable."""
    first = unicodedata.normalize("NFKD", char)[0]
    return unicodedata.category(first)[0] == "M" or "\u1160" <= first <= "\u11ff"


@cache
def _long_runs() -> re.Pattern[str]:
    """It takes every character of the second plane for a mark, since `re` is slow with a list of those."""
    marks = "".join(filter(_is_sorted_as_a_mark, map(chr, range(0x300, 0x10000))))
    return re.compile(f"[{marks}\U00010000-\U0001ffff]{{{_MOST_MARKS}}}")


def _broken_up(run: re.Match[str]) -> str:
    return run[0] + _JOINER if _is_sorted_as_a_mark(run[0][-1]) else run[0]


def _is_sorted_as_a_mark(char: str) -> bool:
    return unicodedata.combining(unicodedata.normalize("NFKD", char)[0]) != 0


@cache
def _swelling() -> dict[int, str]:
    sizes = ((code, len(unicodedata.normalize("NFKD", chr(code)))) for code in range(0x20000))
    return {code: SWOLLEN for code, size in sizes if size > _MOST_GROWTH}


def _unfolded(text: str, offset: int) -> int:
    """The position in `text` that corresponds to an offset in its folded form."""
    start = 0
    while start + _STRIDE < len(text) and (length := len(fold(text[start : start + _STRIDE]))) <= offset:
        start, offset = start + _STRIDE, offset - length
    part = text[start : start + _STRIDE]
    return start + bisect_right(range(len(part)), offset, key=lambda end: len(fold(part[: end + 1])))
