"""Following a path's links, and finding the files that a program needs in order to start."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gateway.sandbox.bubblewrap import CannotConfine

_MOST_LINKS = 40  # The kernel follows no more.
_MOST_INTERPRETERS = 4
_LONGEST_FIRST_LINE = 256


def is_within(path: Path, folders: Iterable[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


def trace(path: Path) -> tuple[Path, list[Path]]:
    """Where an absolute path leads, and the real place of each link on the way."""
    real, ahead = Path("/"), list(path.parts)
    links: list[Path] = []
    while ahead:
        name = ahead.pop(0)
        step = real.parent if name == ".." else real / name
        if not os.path.islink(step):  # noqa: PTH114 (pathlib raises where we may not look)
            real = step
        elif len(links) < _MOST_LINKS:
            links.append(step)
            ahead[:0] = step.readlink().parts
        else:
            raise CannotConfine(f"The links in {path} form a loop.")
    return real, links


def needed_to_start(name: str, search_path: str, untrusted: Sequence[Path]) -> Iterator[Path]:
    """A program's installation and its interpreter's, which users often keep in their homes.

    It stops at a file that an agent could have written, since that could name any secret as its interpreter.
    """
    for program in programs_of(name, search_path):
        real, links = trace(program)
        if any(is_within(each, untrusted) for each in (real, *links)):
            return
        yield from (program, *map(installation, (program, real)))


def programs_of(name: str, search_path: str) -> Iterator[Path]:
    """The file that a command names, and then each interpreter that the one before names."""
    for _ in range(_MOST_INTERPRETERS):
        if not ((found := shutil.which(name, path=search_path)) and Path(found).is_file()):
            return
        yield (program := Path(found).absolute())
        name = interpreter_of(program)


def installation(program: Path) -> Path:
    """The folder of npm's packages, the version manager, the virtual environment or the program's prefix."""
    for folder in reversed(program.parents):
        if folder.name == "node_modules":
            return folder
    prefix = program.parent.parent
    is_shim = program.parent.name == "shims" or program.name.endswith("-shim")
    has_libraries = all((prefix / each).is_dir() for each in ("lib", "include"))
    is_in_prefix = program.parent.name == "bin" and (has_libraries or (prefix / "pyvenv.cfg").exists())
    holds_more = Path.home().resolve().is_relative_to(prefix.resolve()) or prefix.name == ".local"
    return prefix if (is_shim or is_in_prefix) and not holds_more else program


def interpreter_of(script: Path) -> str:
    """The program that its `#!` line names, also through `env`. It is empty if there is none."""
    with suppress(OSError), script.open("rb") as file:
        if file.read(2) == b"#!":
            words = os.fsdecode(file.readline(_LONGEST_FIRST_LINE)).split()
            named = (
                word for word in words if Path(word).name != "env" and word[0] != "-" and "=" not in word
            )
            return next(named, "")
    return ""
