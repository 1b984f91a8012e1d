"""Delivery to a command that runs once for each message, and reads it on its standard input."""

import math
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from subprocess import DEVNULL, PIPE

from gateway.base import background
from gateway.cli.bridge import notices
from gateway.cli.bridge.delivery import NotStarted, TurnFailed

_DID_NOT_START = 125  # as `anchorgate run`, `env` and `docker run` say it
# It reads a process group's id, and ends that group unless a second line comes before the pipe closes.
# SIGTERM goes first, so that a harness can end the commands that it has started in groups of their own.
_KEEPER = """
trap '' TERM HUP INT
read -r group && ! read -r _ || exit
kill -s TERM -- -"$group"
for _ in 1 2 3 4 5 6 7 8 9 10; do kill -s 0 -- -"$group" || exit; sleep 0.2; done
kill -s KILL -- -"$group"
"""


class Command:
    def __init__(self, words: list[str], seconds: float) -> None:
        if not shutil.which(words[0]):
            raise ValueError(f"There is no program `{words[0]}` to run.")
        self._words = words
        self._seconds = seconds or math.inf
        self._interrupted = threading.Event()

    def deliver(self, frame: str, text: str, begin: Callable[[], None]) -> None:
        self._interrupted.clear()
        begin()
        try:
            with _running(self._words) as process:
                status = self._await_end(process, (frame + text).encode())
        except OSError as error:
            raise NotStarted(notices.cannot_start(error.strerror)) from None
        if status == _DID_NOT_START:
            raise NotStarted(notices.exited(status))
        if status:
            raise TurnFailed(notices.exited(status))

    def interrupt(self) -> None:
        self._interrupted.set()

    def _await_end(self, process: "subprocess.Popen[bytes]", prompt: bytes) -> int:
        deadline = time.monotonic() + self._seconds
        # A thread writes, since a command that does not read would block a long text for ever.
        turn = background.start("turn", process.communicate, prompt)
        while turn.is_alive():
            if self._interrupted.is_set():
                raise TurnFailed(notices.CUT_SHORT)
            if time.monotonic() > deadline:
                raise TurnFailed(notices.TIMED_OUT)
            turn.join(0.1)
        return process.wait()


@contextmanager
def _running(words: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    """The command's process group is ended if the block raises, and if the bridge dies, even by `kill -9`.

    The command has a session of its own, so it cannot type into the bridge's terminal.
    """
    script = ["/bin/sh", "-c", _KEEPER, "anchorgate-keeper"]
    with subprocess.Popen(script, bufsize=0, stdin=PIPE, stderr=DEVNULL, start_new_session=True) as keeper:
        assert keeper.stdin
        process = subprocess.Popen(words, stdin=PIPE, start_new_session=True)
        try:
            keeper.stdin.write(b"%d\n" % process.pid)
            yield process
            keeper.stdin.write(b"ended\n")
        finally:
            keeper.stdin.close()
            process.wait()  # One that we may not signal, as behind sudo, keeps its turn until it ends.
