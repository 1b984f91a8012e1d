"""What reading a call yields: steps to judge, and doubts about whatever could not be read."""

from dataclasses import dataclass, field

# Stand in a word for text that exists only once the line runs. None is a character, so no line has one.
UNKNOWN = "\ufdd0"
UNKNOWN_WORDS = "\ufdd1"  # unquoted, so it may become any number of words
TOKEN = "\ufdd2"  # a date, a number or a revision; or nothing, if its command fails

TREE = "/**"  # ends a path that stands for a folder and all that is in it

_MAX_STEPS = 1_000
# All the work on one call is counted in characters handled, and other work by what it costs in comparison.
# A count gives the same verdict on a busy machine, which a deadline would not.
_MAX_WORK = 2_000_000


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
    launcher: "Step | None" = None  # what starts it with the project's own code, unless that is permitted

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
    work: int = 0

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

    def doubt_syntax(self, text: str) -> None:
        self.doubt("shell syntax that cannot be followed", text)
