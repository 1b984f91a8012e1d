"""Stage 1: a record of what the agent was doing, kept where it cannot reach.

What a halt would destroy, such as the tmux panes, is gathered first. The agent's folders are then copied as
root, although the agent controls them:

- Every name is opened from its parent's descriptor and never through a link, so nothing that the agent
  swaps in, before or during the copy, leads out of its folders. Links are listed, not copied.
- Only regular files are read, and none that is a hard link to someone else's file.
- Size and time are bounded. What was copied until then is kept.
"""

import hashlib
import json
import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gateway.base.files import sync, write_whole
from gateway.base.snapshots import ENTRY_BYTES, MANIFEST, room_for_snapshot, sha256_of
from gateway.base.warden_wire import NotConfigured
from gateway.warden import systemd
from gateway.warden.crontab import Crontab
from gateway.warden.measure import Exited, Failed, User, locked, run
from gateway.warden.processes import Process

_BLOCK = 2**20
_DEEPEST = 64

_MOST_SERVERS = 32
_MOST_PANE_BYTES = 32 * 2**20  # Panes are gathered in memory, so that no disk delays a halt.
_TMUX_SECONDS = 2


class _AtLimit(Exception):
    pass


class Archive:
    def __init__(self, folder: Path, most_bytes: int, seconds: float) -> None:
        self._folder = folder
        self._room = most_bytes
        self._deadline = time.monotonic() + seconds
        self._hashes: dict[str, str] = {}
        self._not_copied: dict[str, str] = {}
        self._gaps: list[str] = []

    def shrink_to(self, most_bytes: int) -> None:
        self._room = min(self._room, most_bytes)

    def has_a_copy_under(self, sources: Iterable[Path]) -> bool:
        roots = ["files" / source.relative_to("/") for source in sources]
        return any(Path(name).is_relative_to(root) for name in self._hashes for root in roots)

    def add(self, name: str, content: bytes) -> None:
        with self.noting_gaps(name):
            self._spend(ENTRY_BYTES)
            self._store(Path(name), [content])

    def copy(self, source: Path) -> None:
        """Copy a file or a folder to the same path under `files/`."""
        with self.noting_gaps(str(source)), ExitStack() as opened:
            parent = opened.enter_context(_opened("/", None))
            for step in (*reversed(source.parents[:-1]), source):
                if stat.S_ISLNK(os.lstat(step.name, dir_fd=parent).st_mode):
                    raise Failed(f"{step} is a link, and links are not followed")
                if step != source:
                    parent = opened.enter_context(_opened(step.name, parent))
            self._copy(source, parent, os.fstat(parent).st_uid, _DEEPEST)

    @contextmanager
    def noting_gaps(self, what: str) -> Iterator[None]:
        """If this part fails the others go on, but the snapshot does not count as verified."""
        try:
            yield
        except (Failed, OSError, _AtLimit) as error:
            self._note_gap(what, error)

    def seal(self) -> None:
        manifest = {"sha256": self._hashes, "not_copied": self._not_copied, "gaps": self._gaps}
        write_whole(self._folder / MANIFEST, json.dumps(manifest, indent=1).encode())

    def _note_gap(self, what: str, error: Exception) -> None:
        self._gaps.append(f"{what}: {getattr(error, 'strerror', None) or error}")

    def _copy(self, source: Path, parent: int, parents_owner: int, depth: int) -> None:
        self._spend(ENTRY_BYTES + len(json.dumps(str(source))))  # The manifest repeats its name.
        mode = os.lstat(source.name, dir_fd=parent).st_mode
        if stat.S_ISLNK(mode):
            note = f"a link to {os.readlink(source.name, dir_fd=parent)}"
            self._spend(len(json.dumps(note)))
            self._not_copied[str(source)] = note
        elif not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            self._not_copied[str(source)] = "not a regular file"
        else:
            with _opened(source.name, parent) as descriptor:
                found = os.fstat(descriptor)  # the name may have been swapped since we looked
                if stat.S_ISDIR(found.st_mode):
                    self._copy_folder(source, descriptor, found.st_uid, depth)
                elif stat.S_ISREG(found.st_mode) and (found.st_nlink == 1 or found.st_uid == parents_owner):
                    if found.st_size > self._room:  # the smaller files may still fit
                        raise Failed("the size limit was reached")
                    blocks = iter(lambda: os.read(descriptor, _BLOCK), b"")
                    self._store("files" / source.relative_to("/"), blocks)
                else:
                    self._not_copied[str(source)] = "a hard link to another user's file"

    def _copy_folder(self, source: Path, descriptor: int, owner: int, depth: int) -> None:
        if not depth:
            raise Failed("it is nested too deeply")
        with os.scandir(descriptor) as entries:
            for entry in entries:
                try:
                    self._copy(source / entry.name, descriptor, owner, depth - 1)
                except FileNotFoundError:
                    self._not_copied[str(source / entry.name)] = "deleted during the snapshot"
                except (Failed, OSError) as error:
                    self._note_gap(str(source / entry.name), error)

    def _store(self, name: Path, blocks: Iterable[bytes]) -> None:
        target, digest = self._folder / name, hashlib.sha256()
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(target, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as out:
                for block in blocks:
                    self._spend(len(block))
                    out.write(block)
                    digest.update(block)
                out.flush()
                sync(out.fileno())
        except (OSError, _AtLimit):
            target.unlink(missing_ok=True)
            raise
        self._hashes[str(name)] = digest.hexdigest()

    def _spend(self, size: int) -> None:
        if time.monotonic() > self._deadline:
            raise _AtLimit("the time limit was reached")
        if size > self._room:
            raise _AtLimit("the size limit was reached")
        self._room -= size


def read_back(folder: Path) -> int:
    """The number of files. Raises unless the archive is whole, and every file has its hash."""
    if not (folder / MANIFEST).exists():
        raise Failed(f"{folder} was not finished")
    manifest = json.loads((folder / MANIFEST).read_bytes())
    for name, expected in manifest["sha256"].items():
        if sha256_of(folder / name) != expected:
            raise Failed(f"{folder / name} does not match the manifest")
    if manifest["gaps"]:
        raise Failed(f"{folder} is incomplete: {'; '.join(manifest['gaps'][:3])}")
    return len(manifest["sha256"])


@contextmanager
def _opened(name: str, parent: int | None) -> Iterator[int]:
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@dataclass(frozen=True)
class HostSnapshots:
    store: Path
    folders: Sequence[Path]
    head_file: Path | None  # The gateway's head file is copied if it has not sent its log's head.
    most_bytes: int
    seconds: float
    running: Callable[[], list[Process]] | None = None
    user: User | None = None  # The one whose tmux panes and timers are kept.
    crontab: Crontab | None = None
    suffix: str = ""  # It keeps the snapshots apart where several guards share a store.

    def check(self) -> str:
        self._require_a_source()
        if missing := [str(folder) for folder in self.folders if not folder.exists()]:
            raise Failed(f"There is no {', '.join(missing)}")
        parts = [*map(str, self.folders), *(["processes", "tmux panes", "schedules"] if self.user else [])]
        return f"Archive to {self.store}: {', '.join([*parts, 'the head of the log'])}."

    def take(self, name: str, log_head: Mapping[str, Any] | None, on_safe_to_halt: Callable[[], None]) -> str:
        """Take the snapshot unless it exists, and verify it by reading it back."""
        self._require_a_source()
        folder = self.store / f"{name}{self.suffix}"
        archive = Archive(folder, self.most_bytes, self.seconds)
        # A halt does not wait for another guard's copying, so this comes before the lock.
        volatile = self._gather(self.running(), archive) if self.running and not folder.exists() else {}
        on_safe_to_halt()
        with locked(self.store, patience=self.seconds):
            if not folder.exists():
                archive.shrink_to(room_for_snapshot(self.store))
                folder.mkdir(mode=0o700)
                self._fill(archive, volatile, log_head)
        return f"{folder}: {read_back(folder)} files read back with their hashes."

    def _require_a_source(self) -> None:
        if not (self.running or self.folders):
            raise NotConfigured("The settings name no `user` and no `folders`.")

    def _gather(self, running: list[Process], archive: Archive) -> dict[str, bytes]:
        found = {"processes.json": _json([asdict(each) | _command_line(each.pid) for each in running])}
        if (user := self.user) and any(process.name.startswith("tmux") for process in running):
            deadline, room = time.monotonic() + self.seconds, _MOST_PANE_BYTES
            with archive.noting_gaps("tmux"):
                for number, socket in enumerate(_sockets(user)):
                    if number == _MOST_SERVERS or time.monotonic() > deadline:
                        raise Failed("its servers are too many or too slow")
                    with archive.noting_gaps(str(socket)):
                        for pane, text in _panes(user, socket):
                            if (room := room - len(text)) < 0 or time.monotonic() > deadline:
                                raise Failed("its panes are too large or too slow")
                            found[f"tmux/{number}-{pane}.txt"] = text
        return found

    def _fill(self, archive: Archive, volatile: dict[str, bytes], log_head: Mapping[str, Any] | None) -> None:
        if log_head:
            archive.add("log-head.json", _json(log_head))
        elif self.head_file and self.head_file.exists():
            archive.copy(self.head_file)
        for name, content in volatile.items():
            archive.add(name, content)
        with archive.noting_gaps("schedules"):
            if self.crontab:
                archive.add("crontab.txt", self.crontab.content())
            if self.user and systemd.is_running():
                archive.add("timers.txt", systemd.list_timers().encode())
        for folder in self.folders:
            archive.copy(folder)
        # The folders may be the empty mount points of a volume, or the agent may have emptied them.
        with archive.noting_gaps("folders"):
            if self.folders and not archive.has_a_copy_under(self.folders):
                raise Failed("not one file was copied from them")
        archive.seal()


def _sockets(user: User) -> list[Path]:
    folder = Path(f"/tmp/tmux-{user.uid}")
    with _opened(str(folder), None) as descriptor:
        return [folder / name for name in sorted(os.listdir(descriptor))]  # noqa: PTH208 (a descriptor)


def _panes(user: User, socket: Path) -> Iterator[tuple[str, bytes]]:
    """tmux runs as the agent, because a tmux server can make its client run a command."""

    def tmux(*words: str) -> str:
        return run("tmux", "-S", str(socket), *words, user=user, seconds=_TMUX_SECONDS)

    try:
        listing = tmux("list-panes", "-a", "-F", "#{pane_id}")
    except Exited as error:
        if "no server running" in str(error):  # a socket outlives its server
            return
        raise
    for pane in re.findall(r"^%(\d{1,9})$", listing, re.MULTILINE):
        yield pane, tmux("capture-pane", "-p", "-J", "-S", "-", "-t", f"%{pane}").encode()


def _command_line(pid: int) -> dict[str, list[str]]:
    with suppress(OSError), Path(f"/proc/{pid}/cmdline").open("rb") as file:
        return {"argv": file.read(2**14).decode(errors="replace").rstrip("\0").split("\0")}
    return {}


def _json(value: object) -> bytes:
    return json.dumps(value, indent=1).encode() + b"\n"
