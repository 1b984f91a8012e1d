"""Patterns: the globs in a policy, and the wildcards in a call. Matching takes linear time.

In a policy's glob, `*` and `**` are the only special characters. It is compiled strictly where a match
permits something, and loosely where it restricts:
- Strictly, a star cannot be stretched over a second recipient, another host or a parent folder.
- Loosely, the spellings that a server may take for the same thing all match.

A path in a call may have the shell's wildcards. It comes from the agent, so it is never compiled.
"""

import posixpath
import re
from collections.abc import Callable, Iterable
from enum import Enum, auto
from fnmatch import fnmatchcase
from itertools import takewhile

import re2

from gateway.base.patterns import compile_re2

TextTest = Callable[[str], bool]

_STARS = re.compile(r"\*+")
_PATH_TOKENS = re.compile(r"(/\*\*(?=/|$)|^\*\*/|\*+)")
_PATH_STARS = {"/**": "(?:/.*)?", "**/": "(?:.*/)?"}
_SEGMENT_PARAMETERS = re.compile(r";[^/]*")
_DOT_SEGMENT = re.compile(r"(?:^|[/\\]|%2f|%5c)(?:\.|%2e){1,2}(?:$|[/\\;?#]|%2f|%5c)", re.IGNORECASE)

_WORD = r"[\pL\pN._+-]*"
_LINE = r"[^\p{Cc}\p{Zl}\p{Zp}]*"
_LABELS = r"[A-Za-z0-9._-]*"
_URL_TAIL = r"[^\p{Cc}\pZ\\]*"
_BETWEEN_ADDRESSES = r"""[\s\pZ,;:<>()"']"""

_ANY_NAME = re.compile(r"[*?]++(?:\.[^.]*+)?")


class Kind(Enum):
    """What a field holds, which settles what counts as the same text."""

    NAME = auto()
    METHOD = auto()
    HOST = auto()
    PATH = auto()
    FILE = auto()
    TEXT = auto()
    WORDS = auto()


def plain_host(host: str) -> str:
    return host.lower().strip("[]").rstrip(".")


def loose_path(path: str) -> str:
    if ";" in path:
        path = re.sub("/+", "/", _SEGMENT_PARAMETERS.sub("", path))
    return path.casefold().rstrip("/") or "/"


def normal_file(path: str) -> str:
    path = posixpath.normpath(path)
    return path[1:] if path.startswith("//") else path


def literal_start(glob: str) -> str:
    """The segments of a path before the first one that has a star."""
    return "/".join(takewhile(lambda segment: "*" not in segment, glob.split("/")))


def has_dot_segment(path: str) -> bool:
    return ("." in path or "%" in path) and _DOT_SEGMENT.search(path) is not None


def _loose_text(text: str) -> str:
    text = text.strip().casefold()
    return normal_file(text) if text.startswith("/") else text


def folding(kind: Kind, strict: bool) -> Callable[[str], str]:
    """What is done to both a pattern and a value before they are compared."""
    if kind is Kind.HOST:
        return plain_host
    if kind is Kind.METHOD:
        return str.upper
    if strict or kind in (Kind.NAME, Kind.WORDS):
        return str
    return {Kind.PATH: loose_path, Kind.FILE: str.casefold, Kind.TEXT: _loose_text}[kind]


def compile_regex(pattern: str, *, ignore_case: bool = False, dot_is_any: bool = True) -> TextTest:
    """Test the whole of a text. A bad pattern raises ValueError."""
    regex = compile_re2(
        pattern.encode(), never_capture=True, case_sensitive=not ignore_case, dot_nl=dot_is_any
    )
    return lambda text: regex.fullmatch(text.encode(errors="replace")) is not None


def compile_globs(patterns: Iterable[str], kind: Kind, strict: bool, *, stars: bool = True) -> TextTest:
    """Test a text against any of `patterns`. Without `stars`, every character stands for itself."""
    fold = folding(kind, strict)
    literals: set[str] = set()
    prefixes: list[str] = []
    regexes: list[str] = []
    for pattern in map(fold, patterns):
        stem, wild = pattern.rstrip("*"), stars and "*" in pattern
        if kind is Kind.TEXT and not strict and "@" in pattern:
            address = _loose_stars(pattern) if wild else re2.escape(pattern)
            regexes.append(rf"(?:.*{_BETWEEN_ADDRESSES})?{address}\.?(?:{_BETWEEN_ADDRESSES}.*)?")
        elif not wild:
            literals.add(pattern)
        elif not stem:
            return lambda text: True
        elif kind is Kind.NAME and "*" not in stem:
            prefixes.append(stem)
        elif kind in (Kind.PATH, Kind.FILE) and "*" not in stem and pattern.endswith("/**"):
            literals.add(stem[:-1])
            prefixes.append(stem)
        else:
            regexes.append(_translate(pattern, kind, strict))

    starts = tuple(prefixes)
    if not regexes and not starts:
        return literals.__contains__ if fold is str else lambda text: fold(text) in literals
    regex = compile_regex("|".join(regexes)) if regexes else None
    may_climb = strict and kind in (Kind.TEXT, Kind.FILE)

    def test(text: str) -> bool:
        text = fold(text)
        if text in literals:
            return True
        found = text.startswith(starts) or (regex is not None and regex(text))
        return found and not (may_climb and has_dot_segment(text))

    return test


def _translate(glob: str, kind: Kind, strict: bool) -> str:
    if kind in (Kind.PATH, Kind.FILE):
        return _path(glob)
    if strict and kind is Kind.HOST:
        return _fill(glob, _LABELS)
    if strict and kind is Kind.TEXT:
        return _strict_text(glob)
    if kind is Kind.TEXT:
        return _loose_stars(glob)
    return _fill(glob, ".*")


def _loose_stars(glob: str) -> str:
    """A star is anything, and `**` between slashes is also no folder at all, as it is where it permits."""
    parts = _PATH_TOKENS.split(glob)
    return "".join(
        _PATH_STARS.get(part, ".*") if at % 2 else re2.escape(part) for at, part in enumerate(parts)
    )


def _strict_text(glob: str) -> str:
    """An argument has no declared type, so the glob's own shape says how far a star reaches."""
    if "://" in glob:
        scheme, _, rest = glob.partition("://")
        host, slash, tail = rest.partition("/")
        if not slash and host.endswith("*") and host.rstrip("*")[-1:].isalnum():
            # `https://example.com*` means that site, and not example.com.evil.test.
            return _fill(f"{scheme}://{host.rstrip('*')}", _LABELS) + f"(?:[/?#]{_URL_TAIL})?"
        return _fill(f"{scheme}://{host}", _LABELS) + _fill(slash + tail, _URL_TAIL)
    if "@" in glob:
        return _fill(glob, _WORD)
    if "/" in glob and " " not in glob:
        first, slash, rest = glob.partition("/")
        could_be_host = "." in first
        return _fill(first, _WORD) + _path(slash + rest) if could_be_host else _path(glob)
    return ".*".join(_fill(part, _LINE if " " in glob else _WORD) for part in glob.split("**"))


def _path(glob: str) -> str:
    parts = _PATH_TOKENS.split(glob)  # literal text, with a token at every odd index
    regex = re2.escape(parts[0])
    for before, token, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        if token != "*":
            regex += _PATH_STARS.get(token, ".*")
        else:
            regex += "[^/]+" if before.endswith("/") and after[:1] in ("", "/") else "[^/]*"
        regex += re2.escape(after)
    return str(regex)


def _fill(glob: str, star: str) -> str:
    return star.join(map(re2.escape, _STARS.split(glob)))


def is_wild(path: str) -> bool:
    return "*" in path or "?" in path or "[" in path


def may_match(pattern: str, name: str) -> bool:
    """Whether a pattern from a call can match a short name. Brackets are taken for any one character."""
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
    """Test whether a path that has wildcards, or stands for a whole folder, reaches any of `patterns`.

    `rm -r /srv` reaches `/srv/conf/**`, and `cat ~/.s*/id*` reaches `**/.ssh/**`. A pattern that starts with
    `**/` could lie beneath any folder, so a path reaches it only by spelling a part of its first name:
    `.e*` and `*GENTS.md` do, but `*` and `*.md` do not. Patterns and paths are full, normal and case-folded.
    """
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
