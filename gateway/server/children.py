"""Work that `serve` runs in a process of its own, so that it never competes for the interpreter's lock.

- A child that ends is started again, after a pause that grows while it keeps failing.
- One that reports no progress within its `patience` is frozen. It is killed and started again, with twice
  the patience, so that work which is only slow is finished in the end. See `gateway.base.liveness`.
- One that is run `every` so often is meant to end, and only its failure is told.
- One that `rests` ends when it has nothing to do, and is started again by `wake`.
- A child ends with the gateway. Its standard input is a pipe that only the gateway holds, so even
  `kill -9` closes it. One that `lingers` gets that many seconds to notice, and to end by itself.
- Starting waits for nothing, and closing for no more than a moment.

The child runs this file first, so it imports nothing heavy.
"""

import logging
import os
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Self

from gateway.base import liveness
from gateway.base.console import log_to_console

logger = logging.getLogger(__name__)

_SHORTEST_PAUSE = 0.5
_LONGEST_PAUSE = 60.0
_LISTEN_SECONDS = 1.5
_MOST_PATIENCE = 8  # The patience grows to this many times what it was at first.
_GRACE_SECONDS = 1.0  # A child has this long after SIGTERM.
# `-m` looks in the working folder first, and the gateway's own may be one that the agent can write.
_PACKAGES = Path(__file__).parents[2]


@dataclass
class Child:
    """Keeps `python -m MODULE ARGS…` running inside a `with` block. Paths in `args` must be absolute."""

    name: str
    module: str
    args: Sequence[str] = ()
    _: KW_ONLY
    delay: float = 0
    niceness: int = 0
    lingers: float = 0
    every: float = 0
    rests: bool = False
    patience: float = 120
    on_end: Callable[[str], object] = logger.warning
    on_frozen: Callable[[str], object] = logger.warning

    def __post_init__(self) -> None:
        self._most_patience = _MOST_PATIENCE * self.patience
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self._closed, self._woken = threading.Event(), threading.Event()
        self._starting = threading.Lock()
        self._thread = threading.Thread(target=self._supervise, name=self.name, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self._closed.set()
        self.wake()
        if self._process:
            self._process.terminate()
            self._thread.join(_GRACE_SECONDS)
            self._process.kill()
            self._thread.join(_GRACE_SECONDS)  # The supervising thread reaps it.

    def wake(self) -> None:
        """It does nothing to a child that still runs, so call it for as long as there may be work."""
        self._woken.set()

    def _supervise(self) -> None:
        pause, failing_pause = self.delay, _SHORTEST_PAUSE
        while not self._closed.wait(pause):
            started = time.monotonic()
            how = self._run()
            self._woken.clear()
            if self._closed.is_set():
                return
            if self.rests and self._process and self._process.returncode == 0:
                self._woken.wait()
                pause = 0
                continue
            if time.monotonic() - started > _LONGEST_PAUSE:
                failing_pause = _SHORTEST_PAUSE
            pause, failing_pause = self.every or failing_pause, min(2 * failing_pause, _LONGEST_PAUSE)
            if how is None:
                continue
            if not self.every:
                self.on_end(f"The {self.name} {how}, and is started again in {pause:g} s.")
            elif self._process is None or self._process.returncode:
                self.on_end(f"The {self.name} {how}. The gateway's console says why.")

    def _run(self) -> str | None:
        """How the child ended, or None if there is nothing more to tell."""
        with self._starting:
            if self._closed.is_set():
                return None
            try:
                self._process, reports = self._start()
            except OSError as error:
                self._process = None  # Otherwise the last run's success would stand for this one.
                return f"could not start ({error})"
        with self._process as process, reports:
            if not self._freezes(reports):
                return f"ended with status {process.wait()}"
            process.kill()
            # This is told before the wait, which lasts for as long as the kernel keeps the process.
            self.on_frozen(
                f"The {self.name} has made no progress for {self.patience:g} s, so it is being replaced."
            )
        self.patience = min(2 * self.patience, self._most_patience)
        return None

    def _start(self) -> tuple[subprocess.Popen[bytes], socket.socket]:
        ours, theirs = socket.socketpair()
        arguments = [str(theirs.fileno()), str(self.niceness), str(self.lingers), self.module, *self.args]
        with theirs:
            try:
                # In a session of its own, so that Ctrl-C reaches only the gateway, which then ends it.
                process = subprocess.Popen(
                    [sys.executable, "-m", __name__, *arguments],
                    stdin=subprocess.PIPE,
                    pass_fds=[theirs.fileno()],
                    cwd=_PACKAGES,
                    start_new_session=True,
                )
            except OSError:
                ours.close()
                raise
        return process, ours

    def _freezes(self, reports: socket.socket) -> bool:
        """Listen until the child has ended, or has been silent for too long."""
        silence = liveness.Silence()
        reports.settimeout(min(_LISTEN_SECONDS, self.patience / 2))
        while silence.measure() < self.patience:
            with suppress(TimeoutError):
                if not reports.recv(4096):
                    return False
                silence.reset()
        return True


class OptionalChild:
    """A child that the settings ask for. It is started, replaced or ended as they change."""

    def __init__(self) -> None:
        self._child: Child | None = None

    def keep(self, wanted: Child | None) -> None:
        if wanted is None or self._child is None or wanted.args != self._child.args:
            self.close()
            self._child = wanted.__enter__() if wanted else None

    def wake(self) -> None:
        if self._child:
            self._child.wake()

    def close(self) -> None:
        if self._child:
            self._child.__exit__()
            self._child = None


def _end_with_the_parent(lingers: float) -> None:
    while os.read(0, 1024):
        pass
    time.sleep(lingers)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    log_to_console()
    liveness.report_to(int(sys.argv[1]))
    os.nice(int(sys.argv[2]))
    threading.Thread(target=_end_with_the_parent, args=(float(sys.argv[3]),), daemon=True).start()
    sys.argv = sys.argv[4:]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
