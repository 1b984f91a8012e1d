"""What the gateway's snapshots and the warden's share: a manifest of hashes, and a bound on their size.

The log may be on the same disk, and calls stop when that is full.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

MANIFEST = "manifest.json"
ENTRY_BYTES = 4096  # Even an empty file is taken to cost this much.

_SMALLEST_SNAPSHOT = 16 * ENTRY_BYTES


def room_for_snapshot(store: Path) -> int:
    """The bytes that may be added to `store`. Raises OSError if they are too few to be of use.

    All the snapshots together never take more than they leave free, of space or of inodes. So no number of
    kills fills the disk, and none deletes the evidence of an earlier one.
    """
    entries = used = 0
    for folder, folders, files in os.walk(store):
        for name in (*folders, *files):
            with suppress(FileNotFoundError):
                used += ENTRY_BYTES + Path(folder, name).lstat().st_size
                entries += 1
    disk = os.statvfs(store)
    room = (disk.f_bavail * disk.f_frsize - used) // 2
    if disk.f_files:  # Btrfs has no fixed number of inodes, and reports none.
        room = min(room, (disk.f_favail - entries) // 2 * ENTRY_BYTES)
    if room < _SMALLEST_SNAPSHOT:
        raise OSError(
            f"There is no room for another snapshot. Free some space, or move those in {store} away."
        )
    return room


def sha256_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
