"""Making a write survive a power cut, and writing a file so that a crash leaves all of it or none."""

import errno
import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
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


def write_whole(file: Path, content: bytes, mode: int = 0o600) -> None:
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
