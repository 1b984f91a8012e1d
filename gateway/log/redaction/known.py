"""Finds the gateway's own credentials in bytes, however they are spelled. The log and the replies share it.

- Each character may be plain, or escaped as JSON, a URL or HTML would escape it. NULs may stand between the
  characters, as they do in UTF-16 and UTF-32.
- A password that could occur by chance, such as `postgres` or `4711`, counts only as a word of its own, and
  not as a key in JSON. Blanking it inside other words would damage names and data.
- A long credential is known by its two ends. Access tokens run to thousands of characters, and a few of those
  would make a pattern that is too large to compile.
"""

import base64
import heapq
import re
import string
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import re2

from gateway.base.patterns import re2_options

Span = tuple[int, int]

_SCHEMES = ("bearer", "basic", "token", "bot")
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t"}
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos"}
_UNFINISHED_ESCAPE = r"(?:[\\%&\x80-\xff][\\%#\w\x80-\xff]*)?\z"
_LONGEST_SPELLING = 16  # bytes for one character
_COULD_BE_CHANCE = re.compile(r".{1,5}|[A-Z]?[a-z]{1,15}|[A-Z]{1,15}|[0-9]{1,11}", re.DOTALL)
# Anything shorter is in every text, and blanking it would tell what it is.
_TOO_SHORT = re.compile(r".{0,2}|[A-Za-z]{3}|[0-9]{3}", re.DOTALL)
_IN_WORD_BEFORE = re.compile(rb"(?:\w-?|[0-9]\.)\Z")
_ESCAPE_BEFORE = re.compile(rb"(?:\\[nrt]|\\u[0-9a-fA-F]{4}|%[0-9a-fA-F]{2}|\x1b\[[0-9;]*m|\s-[a-zA-Z])\Z")
_IN_WORD_AFTER = re.compile(rb'-?\w|\.[0-9]|\\*": ?["\\{\[\w]')
_BESIDE = 24  # bytes
_END = 48  # So many characters at each end stand for a credential that has over three times as many.
_IN_ESCAPES = string.ascii_letters + string.digits + "\\%&#;+\0"


def _options(size: int) -> Any:
    """The memory is a ceiling, and grows with the credentials to be found."""
    return re2_options(encoding=re2.Options.Encoding.LATIN1, max_mem=16 * 2**20 + 128 * size)


def compile_bytes(pattern: str) -> Any:
    """RE2 takes linear time and lets other threads run. On bytes it can read any input, UTF-8 or not."""
    return re2.compile(pattern.encode(), _options(len(pattern)))


def compile_set(patterns: list[str]) -> Any:
    """Its `Match` tells in one pass which of the patterns occur."""
    searched = re2.Set.SearchSet(_options(sum(map(len, patterns))))
    for pattern in patterns:
        searched.Add(pattern.encode())
    searched.Compile()
    return searched


def literal(data: bytes) -> str:
    return "".join(f"\\x{byte:02x}" for byte in data)


class KnownSecrets:
    def __init__(self, secrets: Iterable[str], charset: str | None = None) -> None:
        """`charset` names one more encoding to look in, for a reply that declares it."""
        given = [secret.strip() for secret in secrets]
        plain = {bare for secret in given if not _TOO_SHORT.fullmatch(bare := _without_scheme(secret))}
        self.words = frozenset(filter(_COULD_BE_CHANCE.fullmatch, plain))
        # The spellings in which even ASCII has other bytes, each with its encoding.
        self.recoded = dict(pair for secret in plain for pair in _recoded(secret, charset))
        encoded = {form for secret in {*given, *plain} if len(secret) >= 6 for form in _in_base64(secret)}
        distinctive: set[str | bytes] = {*(plain - self.words), *encoded, *self.recoded}
        long = {secret for secret in distinctive if len(secret) > 3 * _END}
        self._longest = max(map(len, distinctive | self.words), default=0)
        self._distinctive = [*map(_characters, distinctive - long)]
        self._words = [*map(_characters, self.words)]
        self._heads = [_characters(head) for head in {secret[:_END] for secret in long}]
        self._tails = [_characters(secret[-_END:]) for secret in long]
        self._middle = _bytes_of(long)
        self._anywhere, self._as_a_word = _search_for(self._distinctive), _search_for(self._words)
        # Any head goes with any tail, so that a search ends at the first tail and its time stays linear.
        by_ends = f"(?:{_any_of(self._heads)}){self._middle}*?(?:{_any_of(self._tails)})"
        self._by_ends = compile_bytes(by_ends) if long else None
        self._any = compile_set([_any_of(self._distinctive + self._words + self._heads)]) if plain else None

    def spans(self, data: bytes) -> Iterable[Span]:
        """Where they stand, in order."""
        if not self._any or not self._any.Match(data):  # A set answers faster than a search does.
            return ()
        words = (span for span in _found(self._as_a_word, data) if _is_alone(data, *span))
        return merged([_found(self._anywhere, data), _found(self._by_ends, data), words])

    def unfinished(self, data: bytes) -> int:
        """Where an end of `data` starts that more bytes could make a credential. Its length if none does."""
        if not self._any:
            return len(data)
        reach = _LONGEST_SPELLING * self._longest
        return int(self._at_the_end.search(data, max(0, len(data) - reach)).start())

    @cached_property
    def _at_the_end(self) -> Any:
        beginnings = (
            r"\x00*".join(f"(?:{character}|{_UNFINISHED_ESCAPE})" for character in secret)
            for secret in self._distinctive
            + self._words
            + [[*head, f"{self._middle}*"] for head in self._heads]
        )
        return compile_bytes(rf"(?:{'|'.join(beginnings)})\x00*\z")


# The log and every upstream's replies are searched for the same credentials, so they share the patterns.
known_secrets = lru_cache(maxsize=16)(KnownSecrets)


def merged(sources: Iterable[Iterable[Span]]) -> Iterator[Span]:
    """Each source is in order, and so is the result. Spans that overlap become one.

    A text can hold millions, so they are never all in memory.
    """
    spans = heapq.merge(*sources)
    if (first := next(spans, None)) is None:
        return
    start, end = first
    for next_start, next_end in spans:
        if next_start >= end:
            yield start, end
            start = next_start
        end = max(end, next_end)
    yield start, end


def _found(pattern: Any, data: bytes) -> Iterator[Span]:
    return (found.span() for found in (pattern.finditer(data) if pattern else ()))


def _without_scheme(secret: str) -> str:
    """Of `Bearer abc`, the credential is `abc`."""
    scheme, _, rest = secret.partition(" ")
    return rest.strip() if scheme.lower() in _SCHEMES and rest else secret


def _in_base64(secret: str) -> set[bytes]:
    data = secret.encode(errors="surrogatepass")
    return {encode(data).rstrip(b"=") for encode in (base64.b64encode, base64.urlsafe_b64encode)}


def _recoded(secret: str, charset: str | None) -> Iterator[tuple[bytes, str]]:
    encodings = [] if secret.isascii() else ["utf-16-le", "utf-16-be", "latin-1"]
    if charset and not charset.startswith(("utf-8", "utf-16", "utf-32")):
        encodings.append(charset)
    for encoding in encodings:
        with suppress(UnicodeError):
            if (data := secret.encode(encoding)) != secret.encode():
                yield data, encoding


def _bytes_of(secrets: Iterable[str | bytes]) -> str:
    """The class of all the bytes with which these can be spelled."""
    written = (each if isinstance(each, bytes) else each.encode(errors="surrogatepass") for each in secrets)
    return f"[{literal(bytes(sorted(set(_IN_ESCAPES.encode()).union(*written))))}]"


def _characters(secret: str | bytes) -> list[str]:
    """A pattern for each character of a text, or for each byte of a spelling that has no variants."""
    if isinstance(secret, bytes):
        return [literal(bytes([byte])) for byte in secret]
    return [_spellings(character) for character in secret]


@lru_cache(maxsize=1024)
def _spellings(character: str) -> str:
    data, code = character.encode(errors="surrogatepass"), ord(character)
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escaped = [
        "".join(rf"\\+u{unit}" for unit in units),
        "".join(f"%(?:25)?{byte:02x}" for byte in data),
        f"&#(?:0*{code}|x0*{code:x});",
    ]
    if character in _ENTITIES:
        escaped.append(f"&{_ENTITIES[character]};")
    if character == " ":
        escaped.append(r"\+")
    if character.isascii() and not character.isalnum():
        escaped.append(r"\\+" + _SHORT_ESCAPES.get(character, literal(data)))
    return f"(?:(?i:{'|'.join(escaped)})|{literal(data)})"


def _any_of(secrets: list[list[str]]) -> str:
    """The longest comes first, so that a credential which starts with another is found whole."""
    return "|".join(r"\x00*".join(secret) for secret in sorted(secrets, key=len, reverse=True))


def _search_for(secrets: list[list[str]]) -> Any:
    return compile_bytes(_any_of(secrets)) if secrets else None


def _is_alone(data: bytes, start: int, end: int) -> bool:
    before = data[max(0, start - _BESIDE) : start].replace(b"\0", b"")
    after = data[end : end + _BESIDE].replace(b"\0", b"")
    starts_here = not _IN_WORD_BEFORE.search(before) or _ESCAPE_BEFORE.search(before)
    return bool(starts_here) and not _IN_WORD_AFTER.match(after)
