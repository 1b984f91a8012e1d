"""File operations that say when they are durable. Everything is private to its owner."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gateway.base import files


def sync(fd: int) -> None:
    files.sync(fd, data_only=True)


def sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is synced."""
    fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        files.sync(fd)
    finally:
        os.close(fd)


@contextmanager
def locked(folder: Path, *, shared: bool = False) -> Iterator[None]:
    """Waits for its turn. The lock is on the folder itself, so a reader needs no right to write."""
    fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(fd, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield
    finally:
        os.close(fd)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def write_all(fd: int, data: bytes) -> None:
    """A short write is continued, so that its cause comes out as an error."""
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(fd, rest) :]


def create_once(path: Path, data: bytes) -> None:
    """Make `path` appear whole and synced. If it exists, or another process is faster, that file stays."""
    if not path.exists():
        fd, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
        try:
            write_all(fd, data)
            sync(fd)
            with suppress(FileExistsError):
                os.link(draft, path)
        finally:
            os.close(fd)
            with suppress(PermissionError):  # An append-only folder keeps the draft.
                Path(draft).unlink()
    sync_folder(path.parent)


def is_at(fd: int, path: Path) -> bool:
    """Whether `path` still names the open file."""
    return path.exists() and os.path.samestat(os.fstat(fd), path.stat())
