"""File operations that survive a crash or a power cut. What they create is private to its owner."""

import errno
import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_UNSUPPORTED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY, errno.EINVAL)


def sync(descriptor: int, *, data_only: bool = False) -> None:
    """Return once the file or folder is on the disk. With `data_only`, its times and mode may lag.

    On macOS `fsync` stops at the drive's cache, and only F_FULLFSYNC reaches the disk. A file system that
    lacks it, such as a network share, gets the plain sync. Any other failure is raised.
    """
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
        else:
            return
    (getattr(os, "fdatasync", os.fsync) if data_only else os.fsync)(descriptor)


def sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is synced."""
    with opened_folder(folder) as descriptor:
        sync(descriptor)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


@contextmanager
def locked(folder: Path, *, shared: bool = False) -> Iterator[None]:
    """Wait for the lock on the folder itself, which needs no right to write."""
    with opened_folder(folder) as descriptor:
        try_lock(descriptor, shared=shared, wait=True)
        yield


def try_lock(descriptor: int, *, shared: bool = False, wait: bool = False) -> bool:
    """Lock an open file until it is closed. Returns False if another has the lock, and we may not wait."""
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True


def is_at(descriptor: int, path: Path) -> bool:
    """Whether `path` still names the open file."""
    return path.exists() and os.path.samestat(os.fstat(descriptor), path.stat())


def write_all(descriptor: int, data: bytes) -> None:
    """A short write is continued, so that its cause comes out as an error."""
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def write_whole(file: Path, content: bytes, mode: int = 0o600) -> None:
    """A crash leaves either the old content or all of the new."""
    with drafted(file, mode) as draft:
        draft.write(content)


@contextmanager
def drafted(file: Path, mode: int = 0o600) -> Iterator[BinaryIO]:
    """A private file to fill. It is synced and takes the place of `file` if the block ends well."""
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "w+b") as out:
            yield out
            out.flush()
            os.fchmod(descriptor, mode)
            sync(descriptor)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def create_once(file: Path, content: bytes) -> None:
    """Make `file` appear whole and synced. If it exists, or another process is faster, that file stays."""
    if not file.exists():
        descriptor, draft = tempfile.mkstemp(dir=file.parent, prefix=".draft-")
        try:
            write_all(descriptor, content)
            sync(descriptor, data_only=True)
            with suppress(FileExistsError):
                os.link(draft, file)
        finally:
            os.close(descriptor)
            with suppress(PermissionError):  # An append-only folder keeps the draft.
                Path(draft).unlink()
    sync_folder(file.parent)


@contextmanager
def opened_folder(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
