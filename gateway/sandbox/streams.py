"""A sandbox's input and output. It gets none of the operator's descriptors.

With the terminal it could type into the operator's shell. A file or a pipe it could open again through /proc,
the other way round, and so add a line to a script that a shell is reading. So it has a terminal and pipes of
its own, and threads copy. A thread that waits for a blocked console holds up nothing else.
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

_BLOCK = 2**16
_QUIET_SECONDS = 0.05
_LONGEST_DISCARD_SECONDS = 1
_KEYBOARD_POLL_SECONDS = 0.1
# A program that is killed cannot undo these: the second screen, a hidden cursor, colours, and the reporting
# of the mouse, the focus, pastes and keys. What is left of its screen below the cursor is erased.
_USUAL_MODES = b"\x1b[?1047l\x1b[?25h\x1b[0m\x1b[?1000;1002;1003;1006;1004;2004l\x1b[<u\x1b[>4m\r\n\x1b[J"


def fill_closed_streams() -> None:
    """Call it before any file is opened, or that file would take a closed stream's number and be copied."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) in (0, 1, 2):
        pass
    os.close(descriptor)


class Streams:
    def __init__(self) -> None:
        self._terminals = [each for each in (1, 2, 0) if os.isatty(each)]
        self._master: int | None = None
        self._modes: list[Any] | None = None  # The terminal's own, while we have its keyboard.
        self._changing_modes = threading.Lock()
        self._is_closed = threading.Event()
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
        if _is_free(outer):
            termios.tcsetattr(master, termios.TCSANOW, termios.tcgetattr(outer))
        self.resize()
        self._copy(master, outer)
        if 0 in self._terminals and not self._take_keyboard(master):
            threading.Thread(target=self._await_keyboard, args=[master], daemon=True).start()

    def close(self) -> None:
        """Leave the operator's terminal as it was."""
        self._close_inside()
        with self._changing_modes, suppress(termios.error, OSError):
            self._is_closed.set()
            if self._modes:
                _discard_replies(0)
                termios.tcsetattr(0, termios.TCSANOW, self._modes)
            elif self._master is not None and _is_free(self._terminals[0]):
                _discard_replies(self._terminals[0])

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
                _write(self._terminals[0], _USUAL_MODES)

    def _take_keyboard(self, master: int) -> bool:
        with self._changing_modes:
            if self._is_closed.is_set() or not _is_free(0):
                return False
            self._modes = termios.tcgetattr(0)
            tty.setraw(0, termios.TCSANOW)
            if 1 not in self._terminals:  # The next program in a pipeline writes plain lines to the terminal.
                raw = termios.tcgetattr(0)
                raw[tty.OFLAG] = self._modes[tty.OFLAG]
                termios.tcsetattr(0, termios.TCSANOW, raw)
        self.resize()
        self._copy(0, master)
        return True

    def _await_keyboard(self, master: int) -> None:
        """No signal tells of `fg` for a job that is running, nor of a pager's end."""
        with suppress(termios.error):
            while not (self._is_closed.wait(_KEYBOARD_POLL_SECONDS) or self._take_keyboard(master)):
                pass

    def _close_inside(self) -> None:
        for descriptor in {each for each in self.inside if each is not None}:
            os.close(descriptor)
        self.inside = []

    def _stand_in(self, standard: int) -> int | None:
        if standard in self._terminals:
            return None
        read, write = os.pipe()
        self._copies.append((read, standard) if standard else (standard, write))
        return write if standard else read

    def _copy(self, source: int, target: int) -> None:
        inner_end = source or target

        def copy() -> None:
            with suppress(OSError):
                while block := _read(source):
                    _write(target, block)
            if inner_end != self._master:  # The command must learn that the other end is gone.
                os.close(inner_end)

        thread = threading.Thread(target=copy, daemon=True)
        thread.start()
        if source:
            self._outputs.append(thread)


def _read(source: int) -> bytes:
    """This and `_write` also wait where another program, as Node does, has made the stream non-blocking."""
    while True:
        with suppress(BlockingIOError):
            return os.read(source, _BLOCK)
        select.select([source], [], [])


def _write(target: int, block: bytes) -> None:
    while block:
        try:
            block = block[os.write(target, block) :]
        except BlockingIOError:
            select.select([], [target], [])


def _is_free(terminal: int) -> bool:
    """It is not while we are a background job, or while a pager after us in a pipeline reads single keys."""
    with suppress(OSError):  # A terminal that does not control us has no background.
        if os.tcgetpgrp(terminal) != os.getpgrp():
            return False
    is_piped = stat.S_ISFIFO(os.fstat(1).st_mode)
    return not is_piped or bool(termios.tcgetattr(terminal)[tty.LFLAG] & termios.ICANON)


def _discard_replies(terminal: int) -> None:
    """A terminal answers some output with input, which the operator's shell would take as typed."""
    deadline = time.monotonic() + _LONGEST_DISCARD_SECONDS
    while True:
        is_quiet = not select.select([terminal], [], [], _QUIET_SECONDS)[0]
        termios.tcflush(terminal, termios.TCIFLUSH)  # `select` does not see a line that has no end yet.
        if is_quiet or time.monotonic() > deadline:
            return
