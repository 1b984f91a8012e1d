"""Taking turns with another warden process, such as `kill --local` beside the service."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(path: Path, patience: float) -> Iterator[bool]:
    """Yields whether the lock was got. The block runs either way.

    Neither a stuck process must stop a kill, nor a disk that was too full to make `path`.
    """
    got, deadline = False, time.monotonic() + patience
    with ExitStack() as opened:
        with suppress(OSError):
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # It may be a FIFO.
            opened.callback(os.close, descriptor)
            while not (got := _try(descriptor)) and time.monotonic() < deadline:
                time.sleep(0.005)
        yield got


def _try(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
