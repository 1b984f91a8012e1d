"""One sandbox, from its start to its end.

Its first process is `init_program`. When that ends, the kernel ends every other process in the PID namespace,
however it has detached itself. The first process also ends with the thread that started it.
"""

import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import BinaryIO

from gateway.base.files import write_all
from gateway.sandbox import bubblewrap, init_program, syscalls
from gateway.sandbox.bubblewrap import CannotConfine
from gateway.sandbox.layout import Layout

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--cap-drop", "ALL"),
    *("--new-session", "--die-with-parent", "--as-pid-1"),
)
_INIT = Path("/etc/anchorgate-init.py")
_PYTHON = Path(sys.executable).resolve()
_START_SECONDS = 30
_RECHECK_MILLISECONDS = 500

INIT_NEEDS = (Path(sys.base_prefix).resolve(), _PYTHON)  # Every layout must let these be read.


@dataclass(frozen=True)
class Plan:
    """What `init_program` reads. It goes over a socket, as any account can read a command line's token."""

    command: Sequence[str]
    environment: Mapping[str, str]
    listen: Sequence[tuple[str, int]]  # on the sandbox's own loopback
    streams: Sequence[int | None]  # the descriptors for input, output and errors; None for its terminal


class Sandbox:
    def __init__(self, layout: Layout, folder: Path, plan: Plan) -> None:
        """Make the sandbox, in which nothing runs until `go`. Raises CannotConfine."""
        self._control, theirs = socket.socketpair()
        with theirs:
            self._bubblewrap, info = _spawn(layout, folder, theirs.fileno(), plan.streams)
        try:
            handed = self._prepare(plan)
            self.pid: int = json.loads(info)["child-pid"]
            self._init = os.pidfd_open(self.pid)
            layout.verify(Path(f"/proc/{self.pid}/root"))
        except BaseException:
            self._bubblewrap.kill()
            raise
        self._covers = layout.covers()
        self.uncovered: Path | None = None  # The file for whose sake the sandbox was ended, if it was.
        self.terminal = handed.pop() if None in plan.streams else None
        self.listeners = [socket.socket(fileno=each) for each in handed]

    def go(self) -> None:
        mounts = Path(f"/proc/{self.pid}/mountinfo").open("rb", buffering=0)  # noqa: SIM115
        threading.Thread(target=self._end_if_uncovered, args=[mounts], daemon=True).start()
        with self._control:
            self._control.sendall(b"\n")

    def close(self) -> None:
        self.signal(signal.SIGKILL)
        self._control.close()
        self._bubblewrap.communicate()

    def signal(self, number: int) -> None:
        """SIGKILL ends everything inside. Any other signal is passed on to the command."""
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._init, number)

    def has_ended(self, within: float | None = 0) -> bool:
        """The kernel reports the first process's end only once every other has ended."""
        ended = select.poll()
        ended.register(self._init, select.POLLIN)
        return bool(ended.poll(None if within is None else within * 1000))

    def status(self) -> int:
        """Wait for the end, and return the command's exit status as a shell would give it."""
        status = self._bubblewrap.wait()
        return status if status >= 0 else 128 - status

    def _end_if_uncovered(self, mounts: BinaryIO) -> None:
        """The kernel wakes us when a mount goes, but not when it follows a file that is renamed."""
        news = select.poll()
        news.register(mounts, select.POLLPRI)
        news.register(self._init, select.POLLIN)
        with mounts:
            while not self.has_ended():
                mounts.seek(0)
                places = {_unescaped(line.split(b" ")[4]) for line in mounts.read().split(b"\n")[:-1]}
                if lost := [each for each in self._covers if bytes(each) not in places]:
                    self.uncovered = lost[0]
                    return self.signal(signal.SIGKILL)
                news.poll(_RECHECK_MILLISECONDS)

    def _prepare(self, plan: Plan) -> list[int]:
        self._control.settimeout(_START_SECONDS)
        wanted = len(plan.listen) + (None in plan.streams)
        with suppress(OSError):
            self._control.sendall(json.dumps(asdict(plan)).encode() + b"\n")
            ready, handed, _, _ = socket.recv_fds(self._control, 1, wanted)
            if ready and len(handed) == wanted:
                return handed
        self._bubblewrap.kill()
        complaint = self._bubblewrap.communicate()[1].decode(errors="replace").strip()
        bubblewrap.check()  # If even an empty sandbox fails, this raises with the cause and the remedy.
        raise CannotConfine(f"The sandbox could not be made: {complaint or 'it did not answer'}")


def _unescaped(place: bytes) -> bytes:
    return re.sub(rb"\\([0-7]{3})", lambda octal: bytes([int(octal[1], 8)]), place)


def _spawn(
    layout: Layout, folder: Path, control: int, streams: Sequence[int | None]
) -> tuple["subprocess.Popen[bytes]", bytes]:
    """Returns bubblewrap's process, and what it says of the sandbox."""
    inherited = [control, *(each for each in streams if each is not None)]
    layout = replace(layout, added={**layout.added, _INIT: Path(init_program.__file__).read_bytes()})
    info, info_to = os.pipe()
    with os.fdopen(info, "rb") as said:
        with ExitStack() as opened:

            def inherit(descriptor: int) -> int:
                opened.callback(os.close, descriptor)
                inherited.append(descriptor)
                return descriptor

            def descriptor_of(content: bytes) -> int:
                write_all(descriptor := inherit(os.memfd_create("content")), content)
                os.lseek(descriptor, 0, os.SEEK_SET)
                return descriptor

            words = [bubblewrap.find(), *_ISOLATION, "--info-fd", str(inherit(info_to))]
            words += ["--seccomp", str(descriptor_of(syscalls.compiled())), *layout.arguments(descriptor_of)]
            words += ["--chdir", str(folder), str(_PYTHON), "-I", "-S", str(_INIT), str(control)]
            process = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env={},
                pass_fds=inherited,
                start_new_session=True,  # Or a Ctrl-C would end bubblewrap, and the command with no warning.
            )
        return process, said.read()
