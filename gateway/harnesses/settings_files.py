"""Editing other people's JSON and TOML settings, and taking an edit back."""

import json
import re
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

Table = MutableMapping[str, Any]

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_ABSENT = object()


class CannotConnect(Exception):
    """Nothing has been changed."""


def parse(file: Path, text: str | None) -> Table:
    text = (text or "").removeprefix("\ufeff")
    try:
        if file.suffix == ".toml":
            return tomlkit.parse(text)
        data = json.loads(
            without_comments(text).strip(" \t") if text.strip() else "{}", object_pairs_hook=_unique
        )
    except json.JSONDecodeError as error:
        raise CannotConnect(f"{file}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (TOMLKitError, ValueError, RecursionError) as error:
        raise CannotConnect(f"{file}: {error}") from None
    if not isinstance(data, dict):
        raise CannotConnect(f"{file}: expected an object of settings")
    return data


def render(file: Path, data: Table, like: str | None) -> str:
    """In the indentation and line ends of `like`; and as `like` itself when that already says the same."""
    if like is not None and plain(parse(file, like)) == plain(data):
        return like
    if file.suffix == ".toml":
        text = tomlkit.dumps(data)
    else:
        indent = re.search(r"^[ \t]+(?=\")", like or "", re.MULTILINE)
        text = json.dumps(data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        text = text.encode(errors="backslashreplace").decode()  # half a surrogate pair stays an escape
    return re.sub(r"\r?\n", "\r\n", text) if "\r\n" in (like or "") else text


def without_comments(text: str) -> str:
    """Gemini CLI allows them in JSON. Line breaks stay, so that an error's line is right."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


def table(parent: Table, key: str) -> Table:
    """The table under `key`, made if there is none."""
    if parent.get(key) is None:
        parent[key] = {}
    found = parent[key]
    if not isinstance(found, MutableMapping):
        raise CannotConnect(f"`{key}` should hold a table of settings")
    return found


def at(value: Any, *keys: str) -> Any:
    """The value at a path of keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def plain(value: Any) -> Any:
    return value.unwrap() if hasattr(value, "unwrap") else value


def revert(now: Table, before: dict[str, Any], after: dict[str, Any]) -> None:
    """Take back what changed from `before` to `after`, and keep whatever else has changed since."""
    for key in {**before, **after}:
        was, became, found = before.get(key, _ABSENT), after.get(key, _ABSENT), now.get(key, _ABSENT)
        if was == became:
            continue
        if plain(found) == became:
            if was is _ABSENT:
                del now[key]
            else:
                now[key] = was
        elif isinstance(found, MutableMapping) and isinstance(became, dict):
            revert(found, was if isinstance(was, dict) else {}, became)
        elif isinstance(found, list) and isinstance(became, list):
            added = [item for item in became if not isinstance(was, list) or item not in was]
            for index in reversed(range(len(found))):
                if plain(found[index]) in added:
                    del found[index]


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    if len(set(keys)) < len(keys):
        raise ValueError(
            f"the key `{max(keys, key=keys.count)}` is given twice, and rewriting would lose one"
        )
    return dict(pairs)
