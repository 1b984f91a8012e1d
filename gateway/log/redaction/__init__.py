"""Takes credentials out of text and JSON before they are written.

- A secret is known by its value (`known`), its label (`labels`), its form or place (`shapes`), or its
  service's format (`vendors`).
- Only the secret goes. Its label and the prose around it stay searchable, and so does whatever could be a
  command (`commands`).
- Time is linear in the input. Whole texts are searched by RE2, which lets other threads run, and Python looks
  only at a bounded stretch around each find.
- The input is never changed; `value` returns a copy that is plain JSON.
"""

import math
import re
from collections.abc import Callable, Container, Iterable, Mapping
from functools import cache, lru_cache, partial
from typing import Any

from gateway.base.credentials import Secrecy, secrecy
from gateway.log.redaction import labels, shapes, vendors
from gateway.log.redaction.commands import inert_length
from gateway.log.redaction.known import KnownSecrets, Span, compile_set, merged
from gateway.log.redaction.secrets import Secrets

REDACTED = "[redacted]"

_MARK = REDACTED.encode()
_SHORT = 128
_LONGEST_SECRET = 16 * 1024
_DEEPEST = 200  # Deeper values might be written, and then be too deep for a reader to parse.
_LISTS = (list, tuple, set, frozenset)
_OBJECTS = (dict, Mapping)  # Asking about the abstract class is slow, so the usual one comes first.
# These are the values of `Authorization` and `Cookie`, and any value that is one word with no substitution.
_ALL_SECRET = re.compile(
    rb"(?:[A-Z][\w-]++ |bearer |basic |token )?(?:[^\s`$]|\$(?![({]))++"
    rb"|[\w.-]++=[^\s`]*+(?: [\w.-]++(?:=[^\s`]*+|;|$))++"
)
_FINDERS: list[tuple[str, Callable[[bytes], Iterable[Span]]]] = [
    (labels.PATTERN, labels.spans),
    *((pattern, partial(shapes.spans, index)) for index, pattern in enumerate(shapes.PATTERNS)),
]


_is_own_secret = lru_cache(maxsize=256)(shapes.is_secret_key)  # It is asked only about records' own fields.


@cache
def _patterns() -> Any:
    return compile_set([pattern for pattern, _ in _FINDERS])


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets = Secrets(secrets)
        # Most short texts are keys, names and headers that recur in every record.
        self._short_text = lru_cache(maxsize=1024)(self._text)
        self._short_key = lru_cache(maxsize=1024)(self._key)

    def text(self, text: str) -> str:
        return (self._short_text if len(text) <= _SHORT else self._text)(text, self.secrets.known)

    def _text(self, text: str, known: KnownSecrets) -> str:
        data = text.encode(errors="surrogatepass")
        # One pass tells which finders have work to do. Most text holds nothing.
        occurring, by_value, by_vendor = _patterns().Match(data), known.spans(data), vendors.spans(data)
        if not (occurring or by_value or by_vendor):
            return text
        result, done, found = bytearray(), 0, (_FINDERS[index][1](data) for index in occurring or ())
        for start, end in merged([by_value, by_vendor, *found]):
            result += data[done : _start_of_character(data, start)] + _MARK
            done = _start_of_character(data, end)
        return (result + data[done:]).decode(errors="surrogatepass") if result else text

    def record(self, fields: Mapping[str, Any], spared: Container[str]) -> dict[str, Any]:
        """Each `field` of a record, but for the `spared`. Most are short texts, which cost one look-up."""
        short_text, known, result = self._short_text, self.secrets.known, dict(fields)
        for key, value in fields.items():
            if key not in spared:
                is_short = isinstance(value, str) and len(value) <= _SHORT and not _is_own_secret(key)
                result[key] = short_text(value, known) if is_short else self.field(key, value)
        return result

    def field(self, key: str, value: Any) -> Any:
        """Redact a record's own field. Its name is ours, so one such as `key` or `pin` hints at nothing."""
        if _is_own_secret(key):
            return self._field(key, value, 0)
        return self.text(value) if isinstance(value, str) else self.value(value)

    def _field(self, key: str, value: Any, depth: int) -> Any:
        if value is None or isinstance(value, bool) or value == "":
            return value
        if shapes.is_card_key(key):
            value = _without_cards(value)
        if not (level := secrecy(key)):
            return self.value(value, depth)
        _refuse_if_too_deep(depth)
        if isinstance(value, list | tuple):
            items = [self._field(key, item, depth + 1) for item in value]
            return (
                REDACTED if level is Secrecy.CERTAIN and items and items == [REDACTED] * len(items) else items
            )
        if isinstance(value, Mapping):
            return self._object(value, depth + 1, key if level is Secrecy.CERTAIN else None)
        text = _as_text(value)
        if len(text) > _LONGEST_SECRET and " " in text:
            return self.text(text)
        data = text[:_LONGEST_SECRET].encode(errors="surrogatepass")
        if level is Secrecy.POSSIBLE and not labels.could_be_under(key, data):
            return self.value(value, depth)
        if _ALL_SECRET.fullmatch(data) or (length := inert_length(data, is_quoted=True)) == len(data):
            return REDACTED
        rest = self.text(text[len(data[:length].decode(errors="surrogatepass")) :])
        return REDACTED + rest if length else rest

    def value(self, value: Any, depth: int = 0) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if value is None or isinstance(value, int):
            return REDACTED if (words := self.secrets.known.words) and str(value) in words else value
        if isinstance(value, float):
            return value if math.isfinite(value) else str(value)
        _refuse_if_too_deep(depth)
        if isinstance(value, _LISTS):
            return self._list(value, depth + 1)
        if isinstance(value, _OBJECTS):
            return self._object(value, depth + 1)
        return self.text(_as_text(value))

    def _object(self, mapping: Mapping[Any, Any], depth: int, under: str | None = None) -> dict[str, Any]:
        """`under` is a secret's name that stands above the object, and then counts for each of its values."""
        result: dict[str, Any] = {}
        known = self.secrets.known
        for key, value in mapping.items():
            label = str(key)
            name, is_plain = (self._short_key if len(label) <= _SHORT else self._key)(label, known)
            while name in result:  # Two keys that redact alike must not hide one another's value.
                name += f"#{len(result)}"
            if label in ("value", "Value"):  # Lists of variables and headers often come as names and values.
                label = next(
                    (str(mapping[key]) for key in ("name", "Name", "key", "Key") if key in mapping), label
                )
            elif is_plain and not under and isinstance(value, str):
                result[name] = self.text(value)
                continue
            result[name] = self._field(under or label, value, depth)
        return result

    def _key(self, label: str, known: KnownSecrets) -> tuple[str, bool]:
        """The key as it is written, and whether it says nothing about its value."""
        name = label if label in known.words else self._text(label, known)
        return name, not (secrecy(label) or shapes.is_card_key(label))

    def _list(self, items: Iterable[Any], depth: int) -> list[Any]:
        result: list[Any] = []
        option = None
        for item in items:
            if option is None and isinstance(item, str) and not item.startswith("--"):
                result.append(self.text(item))
                continue
            match item:
                case [str(key), str(value)]:  # Headers, queries and forms come as lists of pairs.
                    result.append([self.text(key), self._field(key, value, depth)])
                case str() if option and not item.startswith("-"):
                    result.append(self._field(option, item, depth))
                case _:
                    result.append(self.value(item, depth))
            option = item if isinstance(item, str) and item.startswith("--") and "=" not in item else None
        return result


def _start_of_character(data: bytes, offset: int) -> int:
    """A finder reads bytes, so a span can end in the middle of a character."""
    while offset < len(data) and data[offset] & 0xC0 == 0x80:
        offset -= 1
    return offset


def _refuse_if_too_deep(depth: int) -> None:
    if depth >= _DEEPEST:
        raise ValueError(f"a value is nested more than {_DEEPEST} deep")


def _as_text(value: Any) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _without_cards(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_without_cards(item) for item in value]
    return REDACTED if isinstance(value, str | int) and shapes.is_card_number(str(value)) else value
