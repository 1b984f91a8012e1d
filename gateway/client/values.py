"""Python's values as the gateway sees them: an argument exactly or not at all, a result as well as can be."""

import dataclasses
import json
import math
import sys
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

_MOST_BITS = 14_000  # Python neither writes nor reads a much longer integer


class Unfaithful(ValueError):
    """JSON would show the operator something other than what the tool gets."""


def as_json(value: object) -> Any:
    match value:
        case Enum():
            return as_json(value.value)
        case int() if value.bit_length() > _MOST_BITS:
            raise Unfaithful("a number with too many digits")
        case None | bool() | int():
            return value
        case float() if math.isfinite(value):
            return value
        case float():
            raise Unfaithful(f"the number {value}")
        case str():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise Unfaithful("half of a surrogate pair") from None
            return value
        case date() | time():
            return value.isoformat()
        case Decimal() | UUID() | PurePath():
            return as_json(str(value))
        case list() | tuple():
            return [as_json(item) for item in value]
        case dict() if all(isinstance(key, str) for key in value):
            return {as_json(key): as_json(item) for key, item in value.items()}
        case dict():
            raise Unfaithful("a key that is not text")
    if (fields := _fields(value)) is None:
        raise Unfaithful(f"a value of the type {type(value).__name__}")
    return as_json(fields)


def as_text(result: object) -> str:
    """It never raises, since the tool has run."""
    if isinstance(result, str):
        return result
    try:
        shown = _shown(result) if isinstance(result, bytes | BaseException) else None
        return shown or json.dumps(result, ensure_ascii=False, default=_shown)
    except Exception:
        try:
            return str(result)
        except Exception:
            return f"<{type(result).__name__}>"


def _shown(value: object) -> Any:
    if isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}"
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return _fields(value) or _attributes(value) or str(value)


def _attributes(value: object) -> dict[str, Any] | None:
    """An object that says nothing of itself as text can still carry text into a graph's state."""
    kind = type(value)
    is_mute = kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__
    return getattr(value, "__dict__", None) if is_mute else None


def _fields(value: Any) -> dict[str, Any] | None:
    """Not `model_dump`, whose serializers and exclusions can hide what the tool will read."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    # If nobody has imported pydantic, this is none of its models.
    if (pydantic := sys.modules.get("pydantic")) and isinstance(value, pydantic.BaseModel):
        return {**(value.__pydantic_private__ or {}), **(value.model_extra or {}), **vars(value)}
    return None
