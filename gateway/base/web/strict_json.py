"""JSON that every parser reads the same way. Whatever two parsers could disagree on is refused."""

import json
import math
from collections import Counter
from collections.abc import Collection
from decimal import Decimal
from typing import Any, NoReturn, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from gateway.base.web.problem import Problem, quoted

ModelT = TypeVar("ModelT", bound=BaseModel)

MAX_DEPTH = 64
MAX_VALUES = 200_000
_MOST_DIGITS = 400
_VISIBLE_LOSS = Decimal("1e-6")
_PIECE = 64 * 1024


class Strict(BaseModel):
    """What an agent sends. An ignored key, say a misspelt `args`, would get a verdict on another call."""

    model_config = ConfigDict(extra="forbid", strict=True)


def utf8(content: bytes, what: str) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        raise Problem(400, "bad_encoding", f"{what} is not UTF-8 (at byte {error.start}).") from None


def loads(content: bytes) -> Any:
    if has_too_many_values(content):
        raise Problem(413, "too_large", f"The JSON has more than {MAX_VALUES:,} values.")
    text = utf8(content, "The body").removeprefix("\ufeff")
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        _refuse(f"{error.msg} at line {error.lineno}, column {error.colno}")
    except RecursionError:
        _refuse_depth()
    _check(value, text, MAX_DEPTH)
    return value


def value_at(text: str, start: int, *, depth: int) -> tuple[Any, int]:
    """A value that stands so deep in a larger text, and where it ends. Bad syntax is a ValueError."""
    value, end = _DECODER.raw_decode(text, start)
    _check(value, text[start:end], MAX_DEPTH - depth)
    return value, end


def _check(value: Any, text: str, levels: int) -> None:
    may_be_deep = len(text) > _PIECE or text.count("{") + text.count("[") > levels
    if may_be_deep and is_deeper_than(value, levels):
        _refuse_depth()
    if ("\\ud" in text or "\\uD" in text) and _has_half_a_pair(value):
        raise Problem(400, "bad_encoding", "The JSON holds half of a UTF-16 surrogate pair.")


def has_too_many_values(content: bytes) -> bool:
    """Asked before parsing: millions of tiny values cost a gigabyte, and hold up even a kill.

    It counts the separators outside strings, piece by piece, so that other threads get their turns.
    """
    if len(content) <= MAX_VALUES:
        return False
    start = separators = quotes = 0
    while start < len(content) and separators <= MAX_VALUES:
        piece = content[start : start + _PIECE].replace(b"\\\\", b"")
        start += _PIECE + piece.endswith(b"\\")  # What a last backslash escapes is passed over.
        parts = piece.replace(b'\\"', b"").split(b'"')
        outside = b"".join(parts[quotes % 2 :: 2])
        separators += sum(map(outside.count, b",[{"))
        quotes += len(parts) - 1
    return separators > MAX_VALUES


def is_deeper_than(value: Any, depth: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(depth):
        children = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [child for group in children for child in group if isinstance(child, dict | list)]):
            return False
    return True


def exact(content: bytes) -> Any:
    """For a digest of JSON that `loads` has accepted: numbers stay as written, and cannot pass for text."""
    return _tagged(_as_written(content))


def exact_args(content: bytes, key: str, without: Collection[str]) -> Any:
    """The same for the arguments under `key`, less those that do not change the effect."""
    args = _as_written(content).get(key) or {}
    return _tagged(
        {name: args[name] for name in args if name not in without} if isinstance(args, dict) else args
    )


def validated(model: type[ModelT], value: Any) -> ModelT:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise invalid(error.errors()) from None


def invalid(errors: Any) -> Problem:
    """From pydantic's list of errors."""
    causes = (f"{'.'.join(map(str, each['loc']))[:60] or 'body'}: {each['msg']}" for each in errors[:5])
    return Problem(422, "invalid_request", "; ".join(causes))


def _has_half_a_pair(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_has_half_a_pair, (*value, *value.values())))
    if isinstance(value, list):
        return any(map(_has_half_a_pair, value))
    try:
        if isinstance(value, str) and not value.isascii():
            value.encode()
    except UnicodeEncodeError:
        return True
    return False


def _as_written(content: bytes) -> Any:
    return json.loads(content.decode("utf-8-sig"), parse_float=lambda literal: (literal,))


def _tagged(value: Any) -> Any:
    if isinstance(value, tuple):
        return {"number": value[0]}
    if isinstance(value, list):
        return [_tagged(item) for item in value]
    if not isinstance(value, dict):
        return value
    pairs = [(key, _tagged(item)) for key, item in value.items()]
    # Some servers fold the case of keys and let the last one win. Then, and only then, order matters.
    return (
        {"ordered": pairs} if len({key.casefold() for key in value}) < len(value) else {"object": dict(pairs)}
    )


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        [(twice, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Problem(400, "duplicate_key", f"The JSON has the key {quoted(twice)} twice in one object.")
    return value


def _short(literal: str) -> str:
    """Reading and writing an integer take quadratic time, during which no other thread runs."""
    if len(literal) > _MOST_DIGITS:
        _refuse("a number has too many digits")
    return literal


def _fraction(literal: str) -> float:
    number = float(_short(literal))
    if not math.isfinite(number):
        _refuse(f"the number {quoted(literal)} is out of range")
    # The policy and the card see the float, while the upstream gets the digits.
    if abs(number) > 1e9 and abs(Decimal(literal) - Decimal(repr(number))) > _VISIBLE_LOSS:
        _refuse(f"the number {quoted(literal)} cannot be shown exactly; send it as text")
    return number


def _refuse(why: str) -> NoReturn:
    raise Problem(400, "bad_json", f"The body is not valid JSON: {why}.")


def _refuse_depth() -> NoReturn:
    raise Problem(400, "too_deep", f"The JSON is nested more than {MAX_DEPTH} levels deep.")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_int=lambda literal: int(_short(literal)),
    parse_float=_fraction,
    parse_constant=lambda word: _refuse(f"{word} is not a number"),
)
