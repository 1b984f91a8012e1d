"""Large fields, stored once under their SHA-256.

A record names them in its top-level `blobs`, which no entry can set, so an agent's data cannot
pose as a reference.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from importlib.resources.abc import Traversable
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

from gateway.base import files
from gateway.log.encoding import Record, sha256
from gateway.log.segments import LogUnavailable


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


def discard(blob: Path, stored_before: float) -> None:
    """Remove a blob that no record names, unless a writer has stored it again since."""
    with suppress(FileNotFoundError), files.locked(blob.parent):
        if blob.stat().st_mtime < stored_before:
            blob.unlink()


def paths(folder: Path, record: Record) -> dict[str, Path]:
    """Where each of the record's large fields is. Raises LogUnavailable if a reference is malformed."""
    return {field: folder / _name(reference) for field, reference in _references(record).items()}


def check(folder: Traversable, record: Record) -> None:
    """Raises LogUnavailable if one of the record's blobs is missing or changed."""
    for reference in _references(record).values():
        path = folder / _name(reference)
        try:
            with path.open("rb") as file:
                digest = hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()
        except OSError as error:
            raise LogUnavailable(
                f"blobs/{path.name} cannot be read: {error.strerror or 'it is missing'}"
            ) from error
        if digest != reference["sha256"]:
            raise LogUnavailable(f"blobs/{path.name} was changed")


def expand(folder: Traversable, record: Record) -> Record:
    """The record with its large fields put back. Raises LogUnavailable if one is missing or changed."""
    if "blobs" not in record:
        return record
    check(folder, record)
    large = {
        field: json.loads((folder / _name(ref)).read_bytes()) for field, ref in _references(record).items()
    }
    return {field: value for field, value in record.items() if field != "blobs"} | large


def _references(record: Record) -> dict[str, Any]:
    references = record.get("blobs", {})
    if not isinstance(references, dict):
        raise LogUnavailable("its blob references are malformed")
    return references


def _name(reference: Any) -> str:
    match reference:
        case {"sha256": str(digest)} if re.fullmatch("[0-9a-f]{64}", digest):
            return f"blobs/{digest}.json"
    raise LogUnavailable("its blob references are malformed")
