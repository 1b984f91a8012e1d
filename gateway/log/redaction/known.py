"""Finds the gateway's own credentials in bytes, however they are spelled. The log and the replies share it.

- Each character may be plain, or escaped as JSON, a URL or HTML would escape it. NULs may stand between the
  characters, as they do in UTF-16 and UTF-32.
- A password that could occur by chance, such as `postgres` or `4711`, counts only as a word of its own, and
  not as a key in JSON. Blanking it inside other words would damage names and data.
"""

import base64
import heapq
import re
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
        exact = [[literal(bytes([byte])) for byte in data] for data in {*encoded, *self.recoded}]
        self._distinctive = [*map(_characters, plain - self.words), *exact]
        self._words = [*map(_characters, self.words)]
        self._anywhere, self._as_a_word = _search_for(self._distinctive), _search_for(self._words)
        self._any = compile_set([_any_of(self._distinctive + self._words)]) if plain else None

    def spans(self, data: bytes) -> Iterable[Span]:
        """Where they stand, in order."""
        if not self._any or not self._any.Match(data):  # A set answers faster than a search does.
            return ()
        words = (span for span in _found(self._as_a_word, data) if _is_alone(data, *span))
        return merged([_found(self._anywhere, data), words])

    def unfinished(self, data: bytes) -> int:
        """Where an end of `data` starts that more bytes could make a credential. Its length if none does."""
        if not (secrets := self._distinctive + self._words):
            return len(data)
        reach = _LONGEST_SPELLING * max(map(len, secrets))
        return int(self._at_the_end.search(data, max(0, len(data) - reach)).start())

    @cached_property
    def _at_the_end(self) -> Any:
        beginnings = (
            r"\x00*".join(f"(?:{character}|{_UNFINISHED_ESCAPE})" for character in secret)
            for secret in self._distinctive + self._words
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


def _characters(secret: str) -> list[str]:
    return [_spellings(character) for character in secret]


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
