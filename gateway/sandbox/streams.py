"""A sandbox's input and output. It gets neither the operator's terminal nor a descriptor of a file.

With the terminal it could type into the operator's shell. With a file's descriptor it could open that file
again through /proc, for reading and writing. So it has a terminal and pipes of its own, and threads copy.
A thread that waits for a blocked console holds up nothing else.
"""

import fcntl
import os
import select
import stat
import termios
import threading
import time
import tty
from contextlib import suppress
from typing import Any

from gateway.base.files import write_all

_BLOCK = 2**16
_QUIET_SECONDS = 0.05
_LONGEST_DISCARD_SECONDS = 1
# A program that is killed cannot undo these: the second screen, a hidden cursor, colours, and the reporting
# of the mouse, the focus, pastes and keys. What is left of its screen below the cursor is erased.
_USUAL_MODES = b"\x1b[?1047l\x1b[?25h\x1b[0m\x1b[?1000;1002;1003;1006;1004;2004l\x1b[<u\x1b[>4m\r\n\x1b[J"


class Streams:
    def __init__(self) -> None:
        self._terminals = [each for each in (1, 2, 0) if os.isatty(each)]
        self._master: int | None = None
        self._modes: list[Any] | None = None
        self._outputs: list[threading.Thread] = []
        self._copies: list[tuple[int, int]] = []
        self.inside = [self._stand_in(0), self._stand_in(1)]  # None stands for the sandbox's own terminal.
        is_merged = os.path.sameopenfile(1, 2)  # Two pipes would lose the order of the lines.
        self.inside.append(self.inside[1] if is_merged else self._stand_in(2))

    def connect(self, master: int | None) -> None:
        """Begin to copy, once the sandbox has its ends. `master` is that of its terminal, if it has one."""
        self._close_inside()
        for source, target in self._copies:
            self._copy(source, target)
        if master is None:
            return
        self._master, outer = master, self._terminals[0]
        modes = termios.tcgetattr(outer)
        termios.tcsetattr(master, termios.TCSANOW, modes)
        self.resize()
        self._copy(master, outer)
        if _is_in_foreground(0):
            self._modes = modes
            tty.setraw(0, termios.TCSANOW)
            if (
                1 not in self._terminals
            ):  # The next program in the pipeline writes plain lines to the terminal.
                raw = termios.tcgetattr(0)
                termios.tcsetattr(0, termios.TCSANOW, [raw[0], modes[tty.OFLAG], *raw[2:]])
            self._copy(0, master)

    def close(self) -> None:
        """Leave the operator's terminal as it was."""
        self._close_inside()
        if self._modes:
            with suppress(termios.error, OSError):
                _discard_replies()
                termios.tcsetattr(0, termios.TCSANOW, self._modes)

    def resize(self) -> None:
        if self._master is not None:
            with suppress(OSError):
                size = fcntl.ioctl(self._terminals[0], termios.TIOCGWINSZ, bytes(8))
                fcntl.ioctl(self._master, termios.TIOCSWINSZ, size)

    def drain(self, *, was_killed: bool) -> None:
        """Once the sandbox has ended, wait until all that it wrote is out."""
        for thread in self._outputs:
            thread.join()
        if was_killed and self._terminals:
            with suppress(OSError):
                write_all(self._terminals[0], _USUAL_MODES)

    def _close_inside(self) -> None:
        for descriptor in {each for each in self.inside if each is not None}:
            os.close(descriptor)
        self.inside = []

    def _stand_in(self, standard: int) -> int | None:
        if standard in self._terminals:
            return None
        if stat.S_IFMT(os.fstat(standard).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK):
            return os.dup(standard)
        read, write = os.pipe()
        self._copies.append((read, standard) if standard else (standard, write))
        return write if standard else read

    def _copy(self, source: int, target: int) -> None:
        def copy() -> None:
            with suppress(OSError):
                while block := os.read(source, _BLOCK):
                    write_all(target, block)
            if (
                pipe := source or target
            ) != self._master:  # The command must learn that the other end is gone.
                os.close(pipe)

        thread = threading.Thread(target=copy, daemon=True)
        thread.start()
        if source:
            self._outputs.append(thread)


def _is_in_foreground(descriptor: int) -> bool:
    with suppress(OSError):
        return os.tcgetpgrp(descriptor) == os.getpgrp()
    return os.isatty(descriptor)  # A terminal that does not control us has no background.


def _discard_replies() -> None:
    """A terminal answers some output with input, which the operator's shell would take as typed."""
    deadline = time.monotonic() + _LONGEST_DISCARD_SECONDS
    while select.select([0], [], [], _QUIET_SECONDS)[0] and time.monotonic() < deadline:
        termios.tcflush(0, termios.TCIFLUSH)
