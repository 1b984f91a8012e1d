"""Reading and writing a harness's JSON, JSON5, TOML and YAML settings, keeping the user's own layout.

The libraries for JSON5 and TOML are imported where they are used, since a gateway seldom needs either.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from gateway.base.console import ExplainedError
from gateway.base.document import Document, DocumentError
from gateway.harnesses.settings_edit import Json5Editor, YamlEditor

Table = MutableMapping[str, Any]

_JSON5 = ("openclaw.json",)  # Nothing else in such a file's name says so.
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


class CannotConnect(ExplainedError):
    """The settings cannot be read or edited. Nothing has been changed."""


@contextmanager
def as_owner_of(folder: Path | None, file: Path | None = None) -> Iterator[None]:
    """When root works in someone's folder, it takes on their identity.

    What it creates is then theirs, and a link that they planted leads nowhere they could not go themselves.
    If root owns the folder, we act as the first other owner on the way to `file`.
    """
    way = [folder.resolve(), *reversed(file.parents if file else ())] if folder and os.geteuid() == 0 else []
    owners = (each.lstat() for each in way if os.path.lexists(each))
    owner = next((each for each in owners if each.st_uid != 0), None)
    if owner is None:
        yield
        return
    group, groups = os.getegid(), os.getgroups()
    os.setgroups([])
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
        os.setgroups(groups)


def read(file: Path, owner: Path | None) -> str | None:
    try:
        with as_owner_of(owner, file):
            return file.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise CannotConnect(f"{file} is not UTF-8; save it as that.") from None


def parse(file: Path, text: str | None) -> Table:
    text = (text or "").removeprefix("\ufeff")
    try:
        if file.suffix == ".toml":
            return _toml(text)
        if file.suffix == ".yaml":
            # This names the line of a mistake, and refuses what aliases would blow up.
            data = {} if Document.parse(text.encode(), file).data is None else yaml.safe_load(text)
        elif file.name in _JSON5:
            data = deepcopy(_json5(text if text.strip() else "{}"))
        else:
            text = without_comments(text).strip(" \t") if text.strip() else "{}"
            data = json.loads(text, object_pairs_hook=_unique)
    except DocumentError as error:
        raise CannotConnect(str(error)) from None
    except json.JSONDecodeError as error:
        raise CannotConnect(f"{file}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise CannotConnect(f"{file}: {str(error).replace('<string>:', 'line ')}") from None
    if not isinstance(data, dict):
        raise CannotConnect(f"{file}: expected an object of settings")
    return data


def render(file: Path, data: Table, like: str | None) -> str:
    """Keeps the indentation and line ends of `like`, and returns it unchanged if it says the same."""
    if like is not None and plain(parse(file, like)) == plain(data):
        return like
    if file.suffix == ".toml":
        import tomlkit

        text = tomlkit.dumps(data)
    elif _is_edited_in_place(file) and like and re.search(r"(?m)^[^#\n]*[{:]", like):
        text = _edited(file, like, data)
    elif file.suffix == ".yaml":  # It is new, or has only comments.
        dumped = yaml.safe_dump(data, allow_unicode=True, sort_keys=False)
        text = _checked(file, f"{like.rstrip()}\n{dumped}" if like else dumped, data)
    else:
        indent = re.search(r"^[ \t]+(?=\")", like or "", re.MULTILINE)
        text = json.dumps(data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        text = text.encode(errors="backslashreplace").decode()  # half a surrogate pair stays an escape
    return re.sub(r"\r?\n", "\r\n", text) if "\r\n" in (like or "") else text


def loses_comments(file: Path, text: str) -> bool:
    return file.suffix == ".json" and not _is_edited_in_place(file) and without_comments(text) != text


def _is_edited_in_place(file: Path) -> bool:
    return file.suffix == ".yaml" or file.name in _JSON5


def _edited(file: Path, like: str, data: Table) -> str:
    body = like.removeprefix("\ufeff")
    editor = (YamlEditor if file.suffix == ".yaml" else Json5Editor)(body.replace("\r\n", "\n"))
    try:
        return _checked(file, like.removesuffix(body) + editor.edited(parse(file, like), data), data)
    except (yaml.YAMLError, StopIteration, LookupError):
        return _checked(file, like, data)


def _checked(file: Path, text: str, data: Table) -> str:
    with suppress(CannotConnect):
        if parse(file, text) == data:
            return text
    raise CannotConnect(
        f"{file} cannot be edited without changing other settings. "
        "The usual cause is an anchor, or a block of text at its very end."
    )


def _toml(text: str) -> Table:
    import tomlkit.exceptions

    try:
        return tomlkit.parse(text)
    except tomlkit.exceptions.TOMLKitError as error:
        raise ValueError(error) from None


@lru_cache(maxsize=8)
def _json5(text: str) -> Any:
    """The library is slow, and such a file is often plain JSON."""
    with suppress(json.JSONDecodeError):
        return json.loads(text, object_pairs_hook=_unique)
    import json5

    return json5.loads(text, object_pairs_hook=_unique)


def without_comments(text: str) -> str:
    """Gemini CLI allows comments in JSON. Line breaks stay, so that an error's line is right."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


def table(parent: Table, *keys: str) -> Table:
    """The table at a path of keys. Missing tables are made."""
    for key in keys:
        if parent.get(key) is None:
            parent[key] = {}
        parent = parent[key]
        if not isinstance(parent, MutableMapping):
            raise CannotConnect(f"`{key}` should hold a table of settings")
    return parent


def at(value: Any, *keys: str) -> Any:
    """The value at a path of keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def plain(value: Any) -> Any:
    """The value without tomlkit's wrappers."""
    return value.unwrap() if hasattr(value, "unwrap") else value


def _unique(members: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    pairs = list(members)
    keys = [key for key, _ in pairs]
    if len(set(keys)) < len(keys):
        raise ValueError(
            f"the key `{max(keys, key=keys.count)}` is given twice, and rewriting would lose one"
        )
    return dict(pairs)
