"""The test's end of levers.c: numbers in a file that both processes map."""

import ctypes
import mmap
import subprocess
from pathlib import Path


class Levers(ctypes.Structure):
    _fields_ = (
        ("clock_offset", ctypes.c_int64),  # seconds
        ("is_full", ctypes.c_int64),  # then files can grow by `room` bytes in all
        ("room", ctypes.c_int64),
        ("good_syncs", ctypes.c_int64),  # after so many, the next `bad_syncs` fail
        ("bad_syncs", ctypes.c_int64),
        ("sync_microseconds", ctypes.c_int64),  # a slow disk, which widens every race
        ("crash_in", ctypes.c_int64),  # SIGKILL within a write or around a sync, so many from now
        ("tears_the_log", ctypes.c_int64),  # then `crash_in` counts only writes to the log
        ("log_synced", ctypes.c_int64),  # read only: the segment's number << 32, plus its durable bytes
        ("failures", ctypes.c_int64),  # read only: how many writes and syncs were failed
        ("servers_die", ctypes.c_int64),  # for stdio servers: each ends before this byte of a reply
    )

    @classmethod
    def at(cls, file):
        file.write_bytes(bytes(ctypes.sizeof(cls)))
        with file.open("r+b") as opened:
            return cls.from_buffer(mmap.mmap(opened.fileno(), 0))

    def release(self):
        self.clock_offset = self.is_full = self.bad_syncs = self.crash_in = 0


def build(folder):
    """The library to preload."""
    library, source = folder / "levers.so", Path(__file__).with_name("levers.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-Wall", "-o", library, source, "-ldl"], check=True)
    return library
