"""Copying, as root, from folders that the agent controls.

- Every name is opened from its parent's descriptor and never through a link, so nothing that the agent
  swaps in, before or during the copy, leads out of its folders. Links are listed, not copied.
- Only regular files are read, and none that is a hard link to someone else's file.
- Size and time are bounded. What was copied until then is kept.
"""

import hashlib
import json
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gateway.files import sync, write_whole
from gateway.kill.host.measure import Failed
from gateway.kill.room import ENTRY_BYTES

MANIFEST = "manifest.json"

_BLOCK = 2**20
_DEEPEST = 64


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
        """A file or a folder, to the same path under `files/`."""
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
        """A part that fails costs no other part, but the snapshot is then not called verified."""
        try:
            yield
        except (Failed, OSError, _AtLimit) as error:
            self._gaps.append(f"{what}: {getattr(error, 'strerror', None) or error}")

    def seal(self) -> None:
        manifest = {"sha256": self._hashes, "not_copied": self._not_copied, "gaps": self._gaps}
        write_whole(self._folder / MANIFEST, json.dumps(manifest, indent=1).encode())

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
                    self._gaps.append(f"{source / entry.name}: {getattr(error, 'strerror', None) or error}")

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
        with (folder / name).open("rb") as content:
            if hashlib.file_digest(content, "sha256").hexdigest() != expected:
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
