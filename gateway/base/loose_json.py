"""Taking text out of JSON whose shape nobody has promised."""

import json
import re
from collections.abc import Iterator
from itertools import repeat
from typing import Any

Json = dict[str, Any]

_SCALARS = (str, int, float)
_CONTAINERS = (dict, list, tuple)
_ITEM = 16  # What an item of a list or an object counts for, beside its text.
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/nrt])+')
_STRETCH = re.compile(
    r"(?:[^\\]{1,32}|\\u[dD][89abAB]\w\w\\u\w{4}|\\u\w{4}|\\.?){1,512}", re.DOTALL | re.ASCII
)


def word(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Json]:
    """The objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def leaves(value: Any, without: re.Pattern[str] | None = None) -> Iterator[tuple[str, str]]:
    """Each text and number in a JSON value, in order, with the nearest key above it.

    All that is under a key which matches `without` is left out.
    """
    stack: list[Iterator[tuple[str, Any]]] = [iter([("", value)])]
    while stack:
        for key, item in stack[-1]:
            if item is None or (without and without.fullmatch(key)):
                continue
            if isinstance(item, _SCALARS):
                if not isinstance(item, bool):
                    yield key, str(item)
            elif isinstance(item, _CONTAINERS):
                stack.append(iter(item.items()) if isinstance(item, dict) else zip(repeat(key), item))
                break
        else:
            stack.pop()


def strings(value: Any) -> Iterator[str]:
    return (text for _, text in leaves(value))


def is_larger_than(value: Any, size: int) -> bool:
    """Whether its JSON would be about that long or longer. It stops counting there, so it is quick."""
    values = [value]
    for each in values:  # The list grows as it is walked.
        if isinstance(each, str):
            size -= len(each)
        elif isinstance(each, _CONTAINERS) and (size := size - _ITEM * len(each)) >= 0:
            values += each.values() if isinstance(each, dict) else each
        if size < 0:
            return True
    return False


def decoded(value: Any) -> Any:
    """The object or list that a string spells in JSON. Anything else comes back as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def looks_like_json(text: str) -> bool:
    return text[:64].lstrip().startswith(('{"', '["', "[{", "{\n", "[\n"))


def unescaped(text: str) -> str:
    """JSON often spells Japanese as escapes. They are resolved without parsing, as a reply may be cut."""
    if "\\" not in text or not looks_like_json(text):
        return text
    return "".join(_ESCAPES.sub(_spelled, piece) for piece in between_escapes(text))


def between_escapes(text: str) -> Iterator[str]:
    """JSON in short pieces, none of which ends inside an escape or a surrogate pair."""
    return (piece[0] for piece in _STRETCH.finditer(text))


def _spelled(escapes: re.Match[str]) -> str:
    return str(json.loads(f'"{escapes[0]}"'))
