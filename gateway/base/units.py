"""Durations and sizes as people write them."""

import re
from datetime import datetime

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_BYTES = {"b": 1, "kb": 10**3, "kib": 2**10, "mb": 10**6, "mib": 2**20, "gb": 10**9, "gib": 2**30}
_QUANTITY = re.compile(r"\s*(\d{1,9}(?:\.\d+)?)\s*([a-z]*)\s*")
_CENTURY = 36500 * 86400


def seconds(text: object) -> float:
    """A bare number is refused: whether `24` means seconds or hours is not ours to guess."""
    if text is None:
        raise ValueError("has no value; give a number and a unit, such as 20s")
    found = _QUANTITY.fullmatch(str(text).lower())
    if found and float(found[1]) == 0:
        return 0.0
    if not found or found[2] not in _SECONDS:
        raise ValueError(f"`{text}` is not a duration; give a number and a unit, such as 20s, 5m, 1h or 7d")
    if (duration := float(found[1]) * _SECONDS[found[2]]) > _CENTURY:
        raise ValueError(f"`{text}` is more than a hundred years")
    return duration


def size(text: object) -> int:
    found = _QUANTITY.fullmatch(str(text).lower())
    if not found or found[2] not in _BYTES:
        raise ValueError(f"`{text}` is not a size; give a number and a unit, such as 512KiB or 16MiB")
    return int(float(found[1]) * _BYTES[found[2]])


def timestamp(utc: datetime) -> str:
    """Always the same width, so that times compare as text."""
    return utc.isoformat(timespec="microseconds").replace("+00:00", "Z")
