"""Taking a call apart into fields, and comparing two texts in bounded time, whatever an agent sends."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any, Literal, NamedTuple

_LARGEST = 100_000  # characters of JSON
_MOST_IN_NAMES = 10 * _LARGEST
_MOST_PAIRS = 1_000_000  # beyond this, all between the common start and the common end counts as replaced

Change = Literal["added", "removed", "same"]


class Field(NamedTuple):
    name: str
    value: str
    is_text: bool = True  # so that the number 5 can be told from the text "5"


def can_compare(call: dict[str, Any] | None) -> bool:
    """Whether the call is text, and small enough."""
    if call is None or "text" not in call.get("body", {"text": ""}):
        return False
    if len(json.dumps(call, ensure_ascii=False)) > _LARGEST:
        return False
    # Each value is shown under its whole path, so a long key above many values multiplies the size.
    return all(size <= _MOST_IN_NAMES for size in accumulate(len(each.name) for each in fields(call)))


def fields(value: Any, name: str = "") -> Iterator[Field]:
    """Yield every leaf under its path. An unusual key is quoted, so that it cannot pose as another path."""
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            step = key if re.fullmatch(r"[\w-]+", key) else json.dumps(key, ensure_ascii=False)
            yield from fields(inner, f"{name}.{step}" if name else step)
    elif isinstance(value, list) and value:
        for index, inner in enumerate(value):
            yield from fields(inner, f"{name}[{index}]")
    elif isinstance(value, str) and value:
        yield Field(name, value)
    else:
        yield Field(name, json.dumps(value), is_text=False)


def entry_rows(written: Any, name: str = "") -> Iterator[Field]:
    """Lay out an entry of the policy, with each plain list on one row."""
    if isinstance(written, dict) and written:
        for key, inner in written.items():
            yield from entry_rows(inner, f"{name}.{key}" if name else key)
    else:
        yield Field(name, ", ".join(each.value for each in fields(written)))


def compare(old: list[str], new: list[str], *, closely: bool = True) -> list[tuple[Change, list[str]]]:
    """Split words or lines into runs. All but the added runs make `old`, and all but the removed `new`."""
    start = _common(old, new)
    end = _common(old[start:][::-1], new[start:][::-1])
    was, now = old[start : len(old) - end], new[start : len(new) - end]
    runs: list[tuple[Change, list[str]]] = [("same", new[:start])]
    if not closely or len(was) * len(now) > _MOST_PAIRS:
        runs += [("removed", was), ("added", now)]
    else:
        for what, was_from, was_to, now_from, now_to in SequenceMatcher(None, was, now).get_opcodes():
            if what != "equal":
                runs.append(("removed", was[was_from:was_to]))
            runs.append(("same" if what == "equal" else "added", now[now_from:now_to]))
    runs.append(("same", new[len(new) - end :]))
    return [(change, run) for change, run in runs if run]


def _common(old: list[str], new: list[str]) -> int:
    differing = (at for at, (ours, theirs) in enumerate(zip(old, new, strict=False)) if ours != theirs)
    return next(differing, min(len(old), len(new)))
