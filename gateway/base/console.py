"""The console of a long-running process: text that is safe to show, and output that never blocks.

A terminal stops taking output after Ctrl-S, and a pipe does once it is full. Whoever wrote to one would wait,
and every other thread would then wait for the logging lock. So a thread of its own does the writing.
"""

import atexit
import io
import logging
import os
import select
import sys
import threading
import unicodedata
from collections import deque
from contextlib import suppress
from typing import Any, TextIO

_BACKLOG_BYTES = 2**20
_EXIT_SECONDS = 1.0
_DROPPED = b"%d line(s) are missing here, because nothing was reading this console.\n"


class ExplainedError(Exception):
    """A failure whose message tells the operator what is wrong. A command prints it, with no traceback."""


def visible(text: str) -> str:
    """Spell out control and direction characters, so that an agent's text cannot drive the terminal."""
    if text.isprintable():
        return text
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in hidden else char for char in text)


def log_to_console() -> None:
    """From now on nothing waits for standard error: no log record, no warning and no traceback."""
    if sys.__stderr__ and sys.stderr is sys.__stderr__:
        sys.stderr = non_blocking(sys.__stderr__)
    handler = logging.StreamHandler()
    handler.setFormatter(_Visible("%(asctime)s %(message)s", "%H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("gateway").setLevel(logging.INFO)
    # Anyone can make uvicorn warn, once for each malformed request.
    logging.getLogger("uvicorn.error").setLevel(logging.ERROR)


def non_blocking(stream: TextIO) -> TextIO:
    """A stream to the same place that keeps a bounded backlog, and drops what does not fit in it."""
    if not stream:  # Python has None for a stream that was closed when the process started.
        return stream
    stream.flush()
    backlog = _Backlog(stream.fileno())
    text = io.TextIOWrapper(backlog, stream.encoding, "backslashreplace", line_buffering=True)
    atexit.register(backlog.wait_until_written)
    atexit.register(text.flush)  # The last to be registered runs first.
    return text


class _Visible(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n    ".join(map(visible, super().format(record).split("\n")))


class _Backlog(io.RawIOBase):
    """The descriptor stays in blocking mode, because the shell and other programs share that setting."""

    name = "<console>"

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._waiting: deque[bytes] = deque()
        self._size = 0  # It includes what is being written.
        self._dropped = 0
        self._changed = threading.Condition()
        threading.Thread(target=self._write_out, name="console", daemon=True).start()

    def write(self, data: Any) -> int:
        data = bytes(data)
        with self._changed:
            # Dropping goes on until the backlog is empty, so that there is one gap and its note stands in it.
            if self._dropped or self._size > _BACKLOG_BYTES:
                self._dropped += data.count(b"\n")
            else:
                self._queue(data)
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def isatty(self) -> bool:
        return os.isatty(self._descriptor)

    def wait_until_written(self) -> None:
        """It waits only a moment, so that an unread console does not keep the process from ending."""
        with self._changed:
            self._changed.wait_for(lambda: not self._size, _EXIT_SECONDS)

    def _queue(self, data: bytes) -> None:
        self._waiting.append(data)
        self._size += len(data)
        self._changed.notify_all()

    def _write_out(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                data = b"".join(self._waiting)
                self._waiting.clear()
            with suppress(OSError):  # A console that is gone loses its text, and stops nothing.
                _write_all(self._descriptor, data)
            with self._changed:
                self._size -= len(data)
                if self._dropped and not self._size:
                    self._queue(_DROPPED % self._dropped)
                    self._dropped = 0
                self._changed.notify_all()


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # Another program that shares the console has made it non-blocking.
            select.select([], [descriptor], [])
