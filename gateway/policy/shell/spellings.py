"""The paths that a harness may turn a file tool's path into, after its hook has answered.

A call is judged with all of them, so one more spelling can only restrict it.
"""

import posixpath
import unicodedata
from itertools import pairwise
from urllib.parse import unquote

from gateway.policy.fields import expand_home
from gateway.policy.shell.steps import TooMuch, joined

_GEMINI_TOOLS = frozenset(
    [
        "read_file",
        "read_many_files",
        "write_file",
        "replace",
        "glob",
        "list_directory",
        "grep_search",
        "search_file_content",
    ]
)
_MOST_DECODINGS = 8
# What JavaScript's `trim` removes. Python's `strip` leaves the last of these, and removes a few others.
_BLANKS = (
    "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000"
    + "".join(map(chr, range(0x2000, 0x200B)))
    + "\ufeff"
)


def spellings(tool: str, cwd: str | None, path: str) -> list[str]:
    """The path as it was typed comes first."""
    found = [path, path.strip(), path.strip(_BLANKS)]
    found += [unicodedata.normalize("NFC", each) for each in found]
    if tool in _GEMINI_TOOLS and (path.startswith(("@", "file://")) or "%" in joined(cwd, path)):
        found += [form for each in _without_prefix(path) for form in _decodings(joined(cwd, each))]
    found = [expand_home(each, "~") for each in found]
    # Node and Codex drop `name/..` without a look at the disk, where `name` may be a link.
    found += [posixpath.normpath(each) for each in found if steps_back(each)]
    return list(dict.fromkeys(found))


def steps_back(path: str) -> bool:
    """Whether a `..` follows a name. It then leads to two places: by the text, and by the disk."""
    names = [name for name in path.split("/") if name not in ("", ".")]
    return any(name == ".." and before not in ("..", "~") for before, name in pairwise(names))


def _without_prefix(path: str) -> list[str]:
    """Gemini CLI takes a leading `@` for a mention, and reads what follows from its own folder."""
    if path.startswith("@"):
        return [path, path[1:].lstrip("/\\")]
    if path.startswith("file://"):
        return [path, "/" + path.removeprefix("file://").partition("/")[2]]
    return [path]


def _decodings(path: str) -> list[str]:
    """Gemini CLI decodes `%XX` each time that it resolves a path, which it does several times in a call."""
    found = [path]
    while (decoded := unquote(found[-1]).replace("\0", "")) != found[-1]:
        found.append(decoded)
        if len(found) > _MOST_DECODINGS:
            raise TooMuch
    return found
