"""The sandbox of a stdio MCP server that the gateway starts.

A server keeps the machine's files and network, since nobody has said which of them it needs. It loses:

- the gateway's home and every file with a key, which it can neither read nor replace;
- the right to change the gateway's rules, its code and its units;
- the right to change the files that the account's shells, harnesses and other servers run, if they exist;
- all other processes, with their environment and memory, and the account's terminals, where tokens are typed;
- the sockets on which the account's service manager and tmux would run a command outside the sandbox.
"""

import json
import os
import site
import stat
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import gateway
from gateway.sandbox import bubblewrap
from gateway.sandbox.bubblewrap import CannotConfine
from gateway.sandbox.paths import is_within, trace
from gateway.sandbox.server_command import ServerCommand

_ISOLATION = ("--unshare-user", "--unshare-pid", "--cap-drop", "ALL", "--new-session", "--die-with-parent")
_HARDWARE = "shm dri kfd nvidia* snd video* bus serial ttyUSB* ttyACM* hidraw* i2c-* spidev* gpio* kvm"

_working_bubblewrap = cache(bubblewrap.check)  # A failure is not cached, so a remedy needs no restart.


@dataclass(frozen=True)
class Guarded:
    """What one server is kept from."""

    home: Path
    own_folder: Path  # The one place in the home that it may use.
    keys: frozenset[Path]
    read_only: frozenset[Path]
    # Those that exist at its start are read-only. A later edit of one must not cost the server its state.
    run_by_others: Callable[[], Iterable[Path]]
    agent_folders: frozenset[Path]  # It runs nothing from these.


@dataclass(frozen=True)
class _Place:
    """A mount lasts only as long as the file that it covers, so the inode is part of what was covered."""

    path: Path
    inode: int
    is_folder: bool


@dataclass(frozen=True)
class Sandbox:
    """Once `around` gives one that is not equal to this, this one no longer guards all that it should."""

    _home: Path
    _own_folder: Path
    _hidden: tuple[_Place, ...]
    _read_only: tuple[_Place, ...]
    _agent_folders: frozenset[Path]
    _run_by_others: Callable[[], Iterable[Path]] = field(compare=False)

    @classmethod
    def around(cls, guarded: Guarded) -> "Sandbox":
        """Looks at the disk. Raises CannotConfine or OSError."""
        _working_bubblewrap()
        home = guarded.home.resolve()
        linked = [entry for entry in home.iterdir() if entry.is_symlink()]
        secret = [guarded.home, *linked, *guarded.keys]
        hidden = _outermost([*secret, *_sockets()])
        read_only = _outermost([*guarded.read_only, *_gateways_own()], outside=hidden)
        for path in (*secret, *guarded.read_only):
            _refuse_loose_links(path, (*hidden, *read_only))
        own_folder = home / guarded.own_folder.relative_to(guarded.home)
        return cls(home, own_folder, hidden, read_only, guarded.agent_folders, guarded.run_by_others)

    def start(self, command: ServerCommand, **options: Any) -> "Confined":
        """`options` are those of Popen. Raises CannotConfine, OSError or ValueError."""
        command = command.kept_from(self._agent_folders, self._own_folder)
        if "HOME" in command.variables and Path(os.path.realpath(command.variables["HOME"])) == self._home:
            # npx and uvx keep their caches there.
            command = replace(command, variables={**command.variables, "HOME": str(self._own_folder)})
        if str(self._own_folder) in (str(command.folder), command.variables.get("HOME")):
            self._own_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._refuse_hidden(command)
        if not command.program():  # From inside, this would look like a crash with a call under way.
            raise FileNotFoundError(
                f"No such file or directory, or it is not executable: {command.words[0]!r}"
            )
        # Keys must not be in bubblewrap's arguments, which anyone can read. Nor may the variables be in its
        # own environment, since it would obey LD_PRELOAD before there is a sandbox.
        settings = [word for name, value in command.variables.items() for word in ("--setenv", name, value)]
        with _in_memory([*self._mounts(), *settings]) as arguments:
            return Confined(arguments.fileno(), command.words, cwd=command.folder, **options)

    def _mounts(self) -> Iterator[str]:
        named = (*(place.path for place in self._read_only), *self._run_by_others())
        read_only = _outermost(named, outside=self._hidden)
        yield from ("--dev-bind", "/", "/")
        # A mount point cannot be renamed, even if another mount covers it. So no folder on the way can be
        # swapped for another. The outermost comes last, which leaves files free to move within it.
        on_the_way = {each for place in (*self._hidden, *read_only) for each in place.path.parents[:-1]}
        for folder in sorted(on_the_way, reverse=True):
            yield from ("--dev-bind", str(folder), str(folder))
        yield from ("--proc", "/proc", "--dev", "/dev")
        for device in (each for pattern in _HARDWARE.split() for each in Path("/dev").glob(pattern)):
            yield from ("--dev-bind-try", str(device), str(device))
        for place in read_only:
            yield from ("--ro-bind", str(place.path), str(place.path))
        for place in self._hidden:
            path = str(place.path)
            if not place.is_folder:
                yield from ("--ro-bind", os.devnull, path)
                continue
            yield from ("--tmpfs", path)
            if place.path == self._home:
                yield from ("--bind-try", str(self._own_folder), str(self._own_folder))
            yield from ("--remount-ro", path)  # What was written there would be lost without a word.

    def _refuse_hidden(self, command: ServerCommand) -> None:
        """A server that finds its file missing may start afresh, or fail without saying why."""
        is_chosen = command.folder != Path.cwd()
        words = (str(command.folder) if is_chosen else "", *command.words, *command.variables.values())
        for name in filter(None, (word.rpartition("=")[2] for word in words)):
            path = command.folder / name
            if os.path.exists(path):  # noqa: PTH110 (Path's raises for a word that is too long)
                real = path.resolve()
                if real.is_relative_to(self._home) and not real.is_relative_to(self._own_folder):
                    raise CannotConfine(
                        f"Its settings name {real}, but the gateway's home is hidden from it. "
                        f"Move what it needs to {self._own_folder}, or out of the home."
                    )


class Confined(subprocess.Popen[bytes]):
    """bubblewrap's process. It exits with the server's status, and all in the sandbox ends when it does."""

    def __init__(self, arguments: int, command: Sequence[str], **options: Any) -> None:
        self._report = _in_memory([])
        report = self._report.fileno()
        words = [*_ISOLATION, "--info-fd", str(report), "--args", str(arguments), "--", *command]
        try:
            super().__init__([_working_bubblewrap(), *words], env={}, pass_fds=(arguments, report), **options)
        except BaseException:
            self._report.close()
            raise

    def inner_group(self) -> int | None:
        """The server's process group, if it has begun. Its id is safe to signal until this process exits."""
        with suppress(ValueError):
            return int(json.loads(os.pread(self._report.fileno(), 4096, 0))["child-pid"])
        return None

    def close(self) -> None:
        self._report.close()


def _in_memory(words: Sequence[str]) -> BinaryIO:
    if any("\0" in word for word in words):
        raise ValueError("embedded null byte")
    content = b"".join(os.fsencode(word) + b"\0" for word in words)
    file = os.fdopen(os.memfd_create("bubblewrap"), "w+b")
    file.write(content)
    file.seek(0)
    return file


def _sockets() -> list[Path]:
    runtime = {f"/run/user/{os.getuid()}", os.environ.get("XDG_RUNTIME_DIR")}
    temporary = {"/tmp", os.environ.get("TMUX_TMPDIR")}
    return [
        *(Path(folder, name) for folder in runtime if folder for name in ("bus", "systemd")),
        *(Path(folder, f"tmux-{os.getuid()}") for folder in temporary if folder),
    ]


def _gateways_own() -> list[Path]:
    """What the gateway's next start would run."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))  # noqa: PTH111
    packages = Path(gateway.__file__).parents[1]
    return [
        *map(Path, (sys.prefix, sys.base_prefix, site.getusersitepackages())),
        packages,
        config / "systemd",
    ]


def _outermost(paths: Iterable[Path], outside: Sequence[_Place] = ()) -> tuple[_Place, ...]:
    """Those that exist, by their real names, and without any that lies in another."""
    places: list[_Place] = []
    for path in sorted({Path(os.path.realpath(each)) for each in paths}):
        if not _is_within(path, (*places, *outside)):
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                found = path.stat()
                places.append(_Place(path, found.st_ino, stat.S_ISDIR(found.st_mode)))
    return tuple(places)


def _is_within(path: Path, places: Iterable[_Place]) -> bool:
    return is_within(path, (place.path for place in places))


def _refuse_loose_links(path: Path, fixed: Sequence[_Place]) -> None:
    """Nothing can be mounted on a link, so a server could point it at a file of its own."""
    real, links = trace(path.absolute())
    for link in links:
        # Root can write any folder, and so would be refused even for /var/run.
        is_the_systems = link.parent.stat().st_uid == 0 and os.geteuid() == 0
        if os.access(link.parent, os.W_OK) and not is_the_systems and not _is_within(link, fixed):
            raise CannotConfine(
                f"It could replace {path} by changing the link {link}. "
                f"Give the gateway the real path, {real}."
            )
