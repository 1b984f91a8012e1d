"""Whether a path that has wildcards of its own, or stands for a whole folder, reaches a file pattern.

`rm -r /srv` reaches `/srv/conf/**`, and `cat ~/.s*/id*` reaches `**/.ssh/**`. A pattern that starts with
`**/` could lie beneath any folder, so a path reaches it only by spelling a part of its first name:
`.e*` and `*GENTS.md` do, but `*` and `*.md` do not.
"""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

_ANY_NAME = re.compile(r"[*?]++(?:\.[^.]*+)?")


def is_wild(path: str) -> bool:
    return "*" in path or "?" in path or "[" in path


def may_match(pattern: str, name: str) -> bool:
    """Whether a pattern from a call can match a short name. Brackets are taken for any one character.

    The pattern is never compiled, as that would take time and memory in step with its length.
    """
    pattern = _without_brackets(pattern)
    if len(pattern) - pattern.count("*") > len(name):
        return False
    first, *parts = pattern.split("*")
    if not parts:
        return len(first) == len(name) and _fits(first, name, 0)
    *middle, last = parts
    at, end = len(first), len(name) - len(last)
    if not (_fits(first, name, 0) and _fits(last, name, end)):
        return False
    for part in filter(None, middle):
        starts = (start for start in range(at, end - len(part) + 1) if _fits(part, name, start))
        if (start := next(starts, None)) is None:
            return False
        at = start + len(part)
    return True


def _fits(part: str, name: str, at: int) -> bool:
    if "?" not in part:
        return name.startswith(part, at)
    return all(wanted in ("?", char) for wanted, char in zip(part, name[at:], strict=False))


def _without_brackets(name: str) -> str:
    start, end = name.find("["), name.rfind("]")
    if not 0 <= start < end:
        return name
    return name[:start] + ("?" if name.count("[") == 1 else "?*") + name[end + 1 :]


def compile_reach(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Both the patterns and the paths are full, normal and case-folded."""
    anchored: dict[str, list[list[str]]] = {}
    floating: dict[str, list[list[str]]] = {}
    for pattern in patterns:
        parts = pattern.removeprefix("/").split("/")
        if parts[0] != "**":
            anchored.setdefault("" if "*" in parts[0] else parts[0], []).append(parts)
        elif len(parts) > 1:
            floating.setdefault(parts[1][:2], []).append(parts[1:])

    def reaches(path: str) -> bool:
        parts = [_without_brackets(name) for name in path.removeprefix("/").split("/")]
        for first in anchored if is_wild(parts[0]) else (parts[0], ""):
            if any(_overlap(parts, pattern) for pattern in anchored.get(first, ())):
                return True
        for index, part in enumerate(parts):
            if _ANY_NAME.fullmatch(part):
                continue
            starts = [part[:2]]
            if is_wild(part[:2]):
                starts = [key for key in floating if part[0] in ("*", "?", key[0])]
            for start in starts:
                if any(_overlap(parts[index:], pattern) for pattern in floating.get(start, ())):
                    return True
        return False

    return reaches


def _overlap(path: list[str], pattern: list[str]) -> bool:
    for name, wanted in zip(path, pattern, strict=False):
        if name == "**" or wanted == "**":
            return True
        if name != wanted and not _same_name(name, wanted):
            return False
    extra = path[len(pattern) :] or pattern[len(path) :]
    return extra in ([], ["**"])


def _same_name(name: str, wanted: str) -> bool:
    if "*" in wanted and fnmatchcase(name, wanted.replace("[", "[[]")):
        return True
    hidden = wanted.startswith(".") and not name.startswith(".")  # the shell's `*` passes over these
    return is_wild(name) and not hidden and may_match(name, wanted.replace("*", "x"))
