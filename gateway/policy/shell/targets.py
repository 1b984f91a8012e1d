"""The files and hosts that an argument names, whether a program's or a tool's."""

import posixpath
import re
import unicodedata
from itertools import pairwise
from urllib.parse import unquote

from gateway.policy.fields import expand_home
from gateway.policy.globs import is_wild, may_match, plain_host
from gateway.policy.shell.knowledge import Knowledge
from gateway.policy.shell.steps import (
    TOKEN,
    TREE,
    UNKNOWN,
    UNKNOWN_WORDS,
    Reading,
    Step,
    TooMuch,
    is_known,
    joined,
)

_MAX_PATH = 4096
_HOST = r"(?P<host>[A-Za-z0-9_.-]++|\[[0-9A-Fa-f:.]++\])"
# A backslash, a second `@` or an escape in the host is read differently by different clients.
_URL = re.compile(
    rf"(?:(?P<scheme>[A-Za-z][\w+]*+)://)?(?:[\w.:~+-]++@)?{_HOST}(?::(?P<port>\d{{1,5}}))?(?:[/?#].*)?",
    re.DOTALL | re.ASCII,
)
_SCP = re.compile(rf"(?:[\w.+-]++@)?{_HOST}:(?![:/]/|:).*", re.DOTALL | re.ASCII)
_FORGE_PATH = re.compile(r"(?P<host>[\w-]++(?:\.[\w-]++)++)/[^/]+/[^/]+", re.ASCII)
FILE_URL = re.compile(r"file:(?://[^/]*)?([^?#]*)", re.IGNORECASE)
# To bash and to gawk, these files are connections.
_SOCKET = re.compile(r"(?:/dev/(?:tcp|udp)|/inet[46]?/(?:tcp|udp)/[^/]*)/([^/]+)/(.+)")
_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443, "ssh": 22}
_PATCH_PATH = re.compile(r"\*\*\*\s*(?:(Add|Update|Delete|Move)\s+File|Move to) *:(.*)", re.IGNORECASE)
_ARROW = re.compile(r"(?<=.)->")  # between the two paths of a move

_MOST_DECODINGS = 8
_TYPOGRAPHIC_SPACES = "".join(map(chr, range(0x2000, 0x200B)))
# What JavaScript's `trim` removes. Python's `strip` leaves the last of these, and removes a few others.
_BLANKS = f"\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000{_TYPOGRAPHIC_SPACES}\ufeff"


class Targets:
    def __init__(self, reading: Reading, knowledge: Knowledge) -> None:
        self._reading = reading
        self._devices = knowledge.shell.devices

    def file(self, step: Step, paths: list[str], word: str, *, tree: bool = False) -> None:
        """Add `word` to `paths`, which is one of the step's lists."""
        self._reading.spend(200 + len(word) + len(step.cwd or ""))
        if TOKEN in word:
            for token in ("0", ""):
                self.file(step, paths, word.replace(TOKEN, token), tree=tree)
            return
        if len(word) > _MAX_PATH and is_known(word):  # Some programs shorten a path before they open it.
            word = posixpath.normpath(word)
        if not word or word in self._devices or (len(word) > _MAX_PATH and paths is step.reads):
            return
        if socket := _SOCKET.fullmatch(word):
            self._reading.doubt("a connection made through a file's name")
            self.url(step, f"{socket[1]}:{socket[2]}")
            return
        if not is_known(word) or "\0" in word or len(word) > _MAX_PATH or _may_climb(word):
            if paths is not step.lists:
                self._reading.doubt(f"{step.name} on a path that is not known", word)
            word = word[:_MAX_PATH].replace(UNKNOWN_WORDS, UNKNOWN).replace("\0", UNKNOWN)
            if word.startswith(UNKNOWN):
                word = f"/{word}"
        path = joined(step.cwd, word)
        paths.append(path.rstrip("/") + TREE if tree and not path.endswith(TREE) else path)

    def into(self, step: Step, target: str, sources: list[str], *, tree: bool) -> None:
        """A copy's target is a new name or a folder, and mostly only the disk knows which."""
        path = posixpath.normpath(joined(step.cwd, target))
        is_folder = len(sources) > 1 or target.endswith(("/", "/.")) or path.count("/") < 2
        if not is_folder and not f"{step.cwd}/".startswith(f"{path}/"):
            self.file(step, step.writes, target, tree=tree)
        for source in sources or ["*"]:
            name = posixpath.basename(source.rstrip("/"))
            self.file(step, step.writes, f"{target.rstrip('/')}/{name}", tree=tree)

    def url(self, step: Step, word: str, usual_port: int | None = None) -> None:
        """`usual_port` is the one that the program takes for an address with no scheme and no port."""
        self._reading.spend(200 + len(word))
        step.addresses.append(word)
        if local := FILE_URL.match(word):
            self.file(step, step.reads, unquote(local[1]))
            self._reading.doubt(f"{step.name} on a file: address")
        elif (found := _URL.fullmatch(word)) and UNKNOWN_WORDS not in word:
            port = _PORTS.get(found["scheme"].lower()) if found["scheme"] else usual_port
            port = int(found["port"]) if found["port"] else port
            step.hosts.append((plain_host(found["host"]), port))
        else:
            self._reading.doubt(f"{step.name} to an address that is not known", word)

    def remote(self, step: Step, word: str) -> bool:
        """Note the host if `word` is a URL, `host:path` or `host/owner/name`, and say whether it was."""
        if "://" in word or "::" in word or not is_known(word.partition("/")[0]):
            self.url(step, word)
        elif found := _SCP.fullmatch(word):
            step.hosts.append((plain_host(found["host"]), _PORTS["ssh"]))
        elif found := _FORGE_PATH.fullmatch(word):
            step.hosts.append((plain_host(found["host"]), _PORTS["https"]))
        else:
            return False
        return True

    def patch(self, step: Step, patch: str) -> None:
        """Every line that could be a header counts, however it is indented."""
        self._reading.spend(5 * patch.count("\n"))
        headers = [found for line in patch.split("\n") if (found := _PATCH_PATH.match(line.strip()))]
        if not headers or not is_known(patch):
            self._reading.doubt("a patch that cannot be read", patch)
        for header in headers:
            verb, named = (header[1] or "").lower(), header[2].strip()
            paths = step.removes if verb == "delete" else step.writes
            for path in map(str.strip, _ARROW.split(named, maxsplit=1) if verb == "move" else [named]):
                self.file(step, paths, path)
                if steps_back(path):  # A harness may drop `name/..` without a look at the disk
                    self.file(step, paths, posixpath.normpath(path))


def _may_climb(word: str) -> bool:
    """In older shells `.*` matches `..`."""
    folders = word.split("/")[:-1]
    return any(name[:1] == "." and is_wild(name) and may_match(name, "..") for name in folders)


def spellings(path: str, cwd: str | None, *, decoded: bool) -> list[str]:
    """The paths that a harness may turn a file tool's path into, after its hook has answered.

    A call is judged with all of them, so one more can only restrict it. The path as typed comes first.
    With `decoded`, the tool is one of `tools_that_decode_paths`.
    """
    found = [path, path.strip(), path.strip(_BLANKS)]
    found += [unicodedata.normalize("NFC", each) for each in found]
    if decoded and (path.startswith(("@", "file://")) or "%" in joined(cwd, path)):
        found += [form for each in _without_prefix(path) for form in _decodings(joined(cwd, each))]
    found = [expand_home(each, "~") for each in found]
    # Harnesses drop `name/..` without a look at the disk, where `name` may be a link.
    found += [posixpath.normpath(each) for each in found if steps_back(each)]
    return list(dict.fromkeys(found))


def steps_back(path: str) -> bool:
    """Whether a `..` follows a name. It then leads to two places: by the text, and by the disk."""
    names = [name for name in path.split("/") if name not in ("", ".")]
    return any(name == ".." and before not in ("..", "~") for before, name in pairwise(names))


def _without_prefix(path: str) -> list[str]:
    """A leading `@` is taken for a mention, and what follows it is read from the working folder."""
    if path.startswith("@"):
        return [path, path[1:].lstrip("/\\")]
    if path.startswith("file://"):
        return [path, "/" + path.removeprefix("file://").partition("/")[2]]
    return [path]


def _decodings(path: str) -> list[str]:
    """The harness decodes `%XX` each time that it resolves a path, which it does several times in a call."""
    found = [path]
    while (decoded := unquote(found[-1]).replace("\0", "")) != found[-1]:
        found.append(decoded)
        if len(found) > _MOST_DECODINGS:
            raise TooMuch
    return found
