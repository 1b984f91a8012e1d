"""The fields of a call that a `match` can name, what each can hold, and how to find an argument in them.

An argument is found in every spelling that a server may take for it. `to`, `To`, `to[]` and `to[0]` are
repeats of one argument, and `message[to]` is `to` inside `message`. A service that is built on protocol
buffers takes `labelIds` and `label_ids` for one field, and `message.to` in a query for `to` inside `message`.
Rack takes `[to]` and `to]` for `to`, and PHP ends a name at a NUL.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from http import HTTPMethod
from typing import Any

from gateway.base.call import ENCODED_SLASH, Call
from gateway.base.document import suggestion
from gateway.base.doors import DOORS
from gateway.policy.globs import Kind, has_dot_segment, normal_file

FIELDS = {
    "tool": Kind.NAME,
    "door": Kind.NAME,
    "agent": Kind.NAME,
    "session": Kind.NAME,
    "method": Kind.METHOD,
    "host": Kind.HOST,
    "port": Kind.TEXT,
    "path": Kind.PATH,
    "program": Kind.NAME,
    "command": Kind.WORDS,
    "argv": Kind.WORDS,
    "cwd": Kind.FILE,
    "reads": Kind.FILE,
    "writes": Kind.FILE,
    "headers": Kind.TEXT,
    "query": Kind.TEXT,
    "args": Kind.TEXT,
}
BY_NAME = ("args", "query", "headers")  # These fields hold names with their values.

_WEBDAV_METHODS = "PROPFIND PROPPATCH MKCOL MKCALENDAR COPY MOVE LOCK UNLOCK REPORT SEARCH"
_METHODS = {*HTTPMethod, "QUERY", "PURGE", *_WEBDAV_METHODS.split(), "INITIALIZE", "PING"}
UNKNOWN_HOME = "/~"  # Where `~` leads in a step's paths, if the policy sets no `agent_home`.
_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\})(?=/|\Z)")

ABSENT = object()

_BETWEEN_WORDS = re.compile(r"(?<=[^\W_])_(?=[^\W_])")


def expand_home(path: str, home: str | None) -> str:
    found = _HOME.match(path) if home else None
    return f"{home}{path[found.end() :]}" if found else path


def in_any_home(match: dict[str, Any], home: str | None, workspace: Sequence[str] = ()) -> dict[str, Any]:
    """A shipped match, with `~` standing for wherever a home may be, and `./` for each workspace."""
    homes = ["/home/*", "/Users/*", "/root", UNKNOWN_HOME, *([home] if home else [])]
    roots = [folder.removesuffix("/**").rstrip("/") for folder in workspace]

    def spread(globs: list[str]) -> list[str]:
        rooted = [root + glob[1:] for glob in globs if glob.startswith("./") for root in roots]
        globs = [*(glob for glob in globs if not glob.startswith("./")), *rooted]
        return list(dict.fromkeys(expand_home(glob, each) for glob in globs for each in homes))

    files = (name for name in ("reads", "writes") if isinstance(match.get(name), list))
    return match | {name: spread(match[name]) for name in files}


def resolve_file(path: str, cwd: str | None, home: str | None) -> str:
    """Where `path` leads, as far as its text tells. Links are not followed."""
    path = expand_home(path, home)
    if cwd and not path.startswith("/") and not _HOME.match(path):
        path = f"{expand_home(cwd, home)}/{path}"
    return normal_file(path)


def with_resolved_files(call: Call, home: str | None) -> Call:
    if not (call.cwd or call.reads or call.writes):
        return call
    return replace(
        call,
        cwd=call.cwd and resolve_file(call.cwd, None, home),
        reads=tuple(resolve_file(path, call.cwd, home) for path in call.reads),
        writes=tuple(resolve_file(path, call.cwd, home) for path in call.writes),
    )


def checked_pattern(field: str, pattern: str, agent_home: str | None) -> str:
    """`pattern`, ready to compile. It raises ValueError for one that no call could match."""
    wild = "*" in pattern
    if FIELDS[field] is Kind.FILE:
        return _checked_file(pattern, agent_home)
    if field == "path":
        pattern = pattern.replace(ENCODED_SLASH.lower(), ENCODED_SLASH)
        _check_path(pattern)
    elif not pattern and field not in (*BY_NAME, "argv"):
        raise ValueError("empty text can never match")
    elif field == "door" and not wild and pattern not in DOORS:
        raise ValueError(f"unknown door `{pattern}`; {suggestion(pattern, DOORS)}")
    elif field == "method" and not wild and "/" not in pattern and pattern.upper() not in _METHODS:
        raise ValueError(f"unknown method `{pattern}`; {suggestion(pattern, map(str, _METHODS))}")
    elif field == "host" and (re.search(r"[/@\s]", pattern) or pattern.count(":") == 1):
        raise ValueError("a host is a bare name, such as example.com; `port` and `path` are separate fields")
    elif field == "host" and not pattern.isascii():
        raise ValueError("write an international host name in its ASCII form (xn--…)")
    elif field == "port" and not wild and not (pattern.isdecimal() and int(pattern) < 65536):
        raise ValueError(f"`{pattern}` is not a port number")
    elif field == "tool" and re.search(r"[\s,|]", pattern):
        raise ValueError("write several tools as a list, such as [a, b]")
    elif field == "tool" and not unicodedata.is_normalized("NFKC", pattern):
        raise ValueError(f"has full-width characters; write `{unicodedata.normalize('NFKC', pattern)}`")
    return pattern


def _check_path(pattern: str) -> None:
    if not pattern.startswith(("/", "**")) and pattern != "*":
        raise ValueError("an HTTP path starts with /")
    if "?" in pattern:
        raise ValueError("a path holds no `?`; match parameters under `query`")
    if "//" in pattern or has_dot_segment(pattern):
        raise ValueError("a call's path never has doubled slashes or dot segments")
    if re.search(r"%(?!2F)[0-9A-Fa-f]{2}", pattern):
        raise ValueError("paths are compared decoded; write the character instead of its %-escape")
    if re.search(r"\{.*\}|/:\w", pattern):
        raise ValueError("placeholders and {a,b} are not expanded; write * for one segment, or a list")


def _checked_file(pattern: str, agent_home: str | None) -> str:
    if _HOME.match(pattern) and not agent_home:
        raise ValueError("`~` and `$HOME` need `agent_home` in the top policy file")
    pattern = expand_home(pattern, agent_home)
    if not pattern.startswith(("/", "**")) and pattern != "*":
        raise ValueError("files are compared by their full path; start with /, ~/ or **/")
    return normal_file(pattern)


def keys_of(name: str) -> tuple[str, ...]:
    """The keys that a name in bracket form stands for, without list indexes."""
    if "[" not in name:
        return (name,)
    first, *rest = name.replace("]", "").split("[")
    return (first, *(step for step in rest if step and not step.isdecimal()))


def folded(name: str) -> str:
    """One spelling for a name in any case, with or without underscores between its words."""
    return _BETWEEN_WORDS.sub("", name.strip()).casefold()


def find(node: Any, keys: tuple[str, ...], *, fold: bool) -> Iterator[Any]:
    """Every value at `keys`, lists flattened: ABSENT where a branch lacks it, None for an empty list.

    With `fold`, every spelling of a name counts, and `keys` must be `folded` already.
    """
    if isinstance(node, list | tuple):
        if not node:
            yield ABSENT if keys else None
        for item in node:
            yield from find(item, keys, fold=fold)
        return
    if not keys:
        yield node
        return
    found = False
    for name, value in node.items() if isinstance(node, Mapping) else ():
        path = keys_of(folded(name) if fold else name)
        if fold and path[0] != keys[0] and ("[" in name or "]" in name or "\0" in name):
            path = keys_of(folded(name.partition("\0")[0]).lstrip("[]").replace("]", "["))
        if fold and "." in name and (dotted := tuple(".".join(path).split("."))) == keys[: len(dotted)]:
            path = dotted
        if path == keys[: len(path)]:
            found = True
            yield from find(value, keys[len(path) :], fold=fold)
        elif keys == path[: len(keys)]:
            found = True
            yield {path[len(keys)]: value}
    if not found:
        yield ABSENT


def has_only(call: Call, names: frozenset[str]) -> bool:
    """Whether every top-level argument and every query parameter is one of `names`."""
    args = {} if call.args is None else call.args
    if call.opaque_body or not isinstance(args, dict):
        return False
    return all(name in names or keys_of(name)[0] in names for name in (*args, *call.query))


def strings(node: Any) -> Iterator[str]:
    """Every text in a JSON value, keys included."""
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
        elif isinstance(node, dict):
            pending += node
            pending += node.values()
        elif isinstance(node, list):
            pending += node
