"""A small JSON value in a file that needs no free space to change.

The file is allocated once and holds two checksummed copies, overwritten in place one after the other,
so a crash can spoil only one.
"""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from gateway.base.files import sync, write_whole

_COPY_BYTES = 32 * 1024
_OFFSETS = (0, _COPY_BYTES)


def allocate(file: Path, value: object) -> None:
    write_whole(file, _encode(value) * len(_OFFSETS))


def write(file: Path, value: object) -> None:
    """Sync it and read it back. Raises OSError."""
    copy = _encode(value)
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        for offset in _OFFSETS:
            os.pwrite(descriptor, copy, offset)
            sync(descriptor)
    finally:
        os.close(descriptor)
    if read(file) != value:
        raise OSError(f"{file} did not read back as it was written")


def read(file: Path) -> Any:
    """The first sound copy, or None. The first is written first, so it is never the older of the two."""
    stored = file.read_bytes()
    for offset in _OFFSETS:
        checksum, _, content = stored[offset : offset + _COPY_BYTES].rstrip().partition(b" ")
        if hashlib.sha256(content).hexdigest().encode() == checksum:
            return json.loads(content)
    return None


def _encode(value: object) -> bytes:
    content = json.dumps(value, ensure_ascii=False).encode()
    line = hashlib.sha256(content).hexdigest().encode() + b" " + content
    if len(line) >= _COPY_BYTES:
        raise OSError("too much is stopped by name to keep in the latch")
    return line.ljust(_COPY_BYTES - 1) + b"\n"
