"""Large fields, stored once under their SHA-256.

A record names them in its top-level `blobs`, which no entry can set, so an agent's data cannot
pose as a reference.
"""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from gateway.base import files
from gateway.log.encoding import Record, sha256
from gateway.log.segments import LogUnavailable

Store = Callable[[str], bytes | None]  # It gives the blob of a name, or None if that is missing.


def store(folder: Path, data: bytes) -> dict[str, Any]:
    """Returns the reference once the blob is synced."""
    reference = {"sha256": sha256(data), "bytes": len(data)}
    path = folder / _name(reference)
    # `make_folder` would also make the log folder, which must not come back if it has gone.
    if not path.parent.is_dir():
        path.parent.mkdir(mode=0o700, exist_ok=True)
        files.sync_folder(folder)
    with files.locked(path.parent, shared=True):
        with suppress(FileNotFoundError, PermissionError):
            os.utime(path)  # This tells `discard` that the blob is wanted again.
        files.create_once(path, data)
    return reference


def discard(blob: Path, stored_before: float) -> bool:
    """Remove a blob that no record names. Returns False if it stays, since a writer has stored it again."""
    with suppress(FileNotFoundError), files.locked(blob.parent):
        if blob.stat().st_mtime >= stored_before:
            return False
        blob.unlink()
    return True


def names(record: Record) -> dict[str, str]:
    """Each large field's file within the log folder. Raises LogUnavailable if a reference is malformed."""
    references = record.get("blobs", {})
    if not isinstance(references, dict):
        raise LogUnavailable("its blob references are malformed")
    return {field: _name(reference) for field, reference in references.items()}


def digest_of(name: str) -> str:
    return Path(name).stem


def read(source: Store, name: str) -> bytes:
    """Raises LogUnavailable if the blob is missing or changed."""
    try:
        data = source(name)
    except OSError as error:
        raise LogUnavailable(f"{name} cannot be read: {error.strerror}") from error
    if data is None:
        raise LogUnavailable(f"{name} cannot be read: it is missing")
    if sha256(data) != digest_of(name):
        raise LogUnavailable(f"{name} was changed")
    return data


def expand(source: Store, record: Record) -> Record:
    """The record with its large fields put back. Raises LogUnavailable if one is missing or changed."""
    if "blobs" not in record:
        return record
    large = {field: json.loads(read(source, name)) for field, name in names(record).items()}
    return {field: value for field, value in record.items() if field != "blobs"} | large


def _name(reference: Any) -> str:
    match reference:
        case {"sha256": str(digest)} if re.fullmatch("[0-9a-f]{64}", digest):
            return f"blobs/{digest}.json"
    raise LogUnavailable("its blob references are malformed")
