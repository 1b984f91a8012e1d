"""What reading a call yields: steps to judge, doubts about what could not be read, and the work spent."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from gateway.policy.globs import is_wild

# These stand for text that exists only once the line runs. They are Unicode noncharacters, unlike any text.
UNKNOWN = "\ufdd0"
UNKNOWN_WORDS = "\ufdd1"  # unquoted, so it may become any number of words
TOKEN = "\ufdd2"  # a date, a number or a revision; or nothing, if its command fails
# After UNKNOWN, these say that the text is the value which a variable had before the line began.
AGENT_TOKEN = "\ufdd3"
GATEWAY_URL = "\ufdd4"

TREE = "/**"  # ends a path that stands for a folder and all that is in it

_MAX_STEPS = 1_000
# All the work on one call is counted in characters handled, and other work by what it costs in comparison.
# A count gives the same verdict on a busy machine, which a deadline would not.
_MAX_WORK = 2_000_000

Resolved = Mapping[str, tuple[str, ...]]


class Glob(str):
    """A word that the shell replaces with the names that it matches."""


class Listing(str):
    """A command's output that names files: some of those that these patterns match."""


class TooMuch(Exception):
    """The call is too long or too deeply nested to follow."""


def is_known(word: str) -> bool:
    return UNKNOWN not in word and UNKNOWN_WORDS not in word and TOKEN not in word


def joined(folder: str | None, path: str) -> str:
    """`path` as seen from `folder`. A `..` stays, since only the disk knows where it leads."""
    if not folder or path.startswith(("/", "~/")) or path == "~":
        return path
    return folder if path == "." else f"{folder.rstrip('/')}/{path}"


@dataclass(slots=True)
class Step:
    """One command, one redirect, or the work of one tool."""

    name: str  # for people: the program and its subcommand, with no arguments
    cwd: str | None
    program: str | None = None
    argv: tuple[str, ...] = ()
    needs_entry: bool = True  # false for a wrapper or a redirect, which an entry can only restrict

    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    removes: list[str] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)  # only names and sizes are read
    hosts: list[tuple[str, int | None]] = field(default_factory=list)
    erases: list[str] = field(default_factory=list)  # folders that are lost with all that is in them

    # An entry with `only_known` does not permit a step that has either of these.
    unknowns: list[tuple[str, str]] = field(default_factory=list)  # what its description does not list
    launcher: "Step | None" = None  # The command that starts it, and runs the project's code to do so.

    for_gateway: bool = False  # It only makes requests that the agent listener will judge.

    # For the built-in rules alone.
    addresses: list[str] = field(default_factory=list)
    processes: list[str] = field(default_factory=list)
    environment: tuple[str, ...] = ()
    stdin: str = ""

    def paths(self) -> list[str]:
        return [*self.reads, *self.writes, *self.removes, *self.lists]


@dataclass(slots=True)
class Reading:
    steps: list[Step] = field(default_factory=list)
    doubts: list[tuple[str, str]] = field(default_factory=list)  # a short name, and the text in doubt
    cut_short: bool = False  # the call was too much to follow, so it may hold steps that were never read
    # A word so far may differ from what was read, as `$(mktemp)` does. That cannot change what kind of
    # command it is, but it can change where a request goes.
    inexact: bool = False
    number: str = "0"  # This stands in for every number that exists only once the line runs.
    has_number: bool = False
    work: int = 0

    def any_number(self) -> str:
        self.has_number = True
        return self.number

    def affords(self, work: int) -> bool:
        """Count the work, and say whether the call is still within its bound."""
        self.work += work
        return self.work <= _MAX_WORK

    def spend(self, work: int) -> None:
        if not self.affords(work):
            raise TooMuch

    def add(self, step: Step) -> Step:
        if len(self.steps) >= _MAX_STEPS:
            raise TooMuch
        self.steps.append(step)
        return step

    def doubt(self, name: str, text: str = "") -> None:
        if len(self.doubts) >= _MAX_STEPS:
            raise TooMuch
        self.spend(len(text))
        self.doubts.append((name, text))

    def doubt_credential(self) -> None:
        self.doubt("a variable that may hold a credential")

    def doubt_syntax(self, text: str) -> None:
        self.doubt("shell syntax that cannot be followed", text)


def affordable(steps: Sequence[Step], resolved: Resolved) -> int:
    """How many of the steps, from the first on, can be judged within the bound on work.

    The weights are in the unit of `Reading.spend`. They need only be right to within a small factor.
    """
    judging = Reading()
    for count, step in enumerate(steps):
        if not _affords(judging, step, resolved):
            return count
    return len(steps)


def _affords(judging: Reading, step: Step, resolved: Resolved) -> bool:
    """The entries are tried once for each host, and again for each file that changes."""
    rounds = max(len(set(step.hosts)), 1)
    words = (*step.argv, *step.environment, *step.processes, *step.addresses, step.stdin)
    once = 900 + sum(80 + len(word) // 4 for word in words)
    cwd = len(step.cwd or "")
    for path in _with_real(step.reads, resolved):
        once += _weight(path)
        if not judging.affords(rounds * (_weight(path) + cwd)):
            return False
    for path in _with_real((*step.writes, *step.removes, *step.erases), resolved):
        if not judging.affords(rounds * (2 * _weight(path) + cwd) + once // 3):
            return False
    listed = _with_real((*step.lists, step.cwd or ""), resolved)
    return all(judging.affords(_weight(path) // 4) for path in listed) and judging.affords(rounds * once)


def _with_real(paths: Iterable[str], resolved: Resolved) -> Iterable[str]:
    for path in paths:
        yield path
        yield from resolved.get(path.removesuffix(TREE) or "/", ())


def _weight(path: str) -> int:
    """A path with wildcards is compared with the patterns name by name."""
    if not is_wild(path):
        return 200 + len(path)
    names = path.split("/")
    wild_starts = sum(is_wild(name[:2]) and name != "**" for name in names)
    return 400 + 10 * len(path) + 150 * len(names) + 5_000 * wild_starts
