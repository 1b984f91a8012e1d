"""One sandbox, from its start to its end.

Its first process is `init_program`. When that ends, the kernel ends every other process in the PID namespace,
however it has detached itself. The first process also ends with the thread that started it.
"""

import json
import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from gateway.base.files import write_all
from gateway.sandbox import bubblewrap, init_program, syscalls
from gateway.sandbox.bubblewrap import CannotConfine
from gateway.sandbox.layout import Layout

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--cap-drop", "ALL"),
    *("--new-session", "--die-with-parent", "--as-pid-1"),
)
_INIT = Path("/etc/anchorgate-init.py")
_START_SECONDS = 30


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
        self.terminal = handed.pop() if None in plan.streams else None
        self.listeners = [socket.socket(fileno=each) for each in handed]

    def go(self) -> None:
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


def _spawn(
    layout: Layout, folder: Path, control: int, streams: Sequence[int | None]
) -> tuple["subprocess.Popen[bytes]", bytes]:
    """Returns bubblewrap's process, and what it says of the sandbox."""
    inherited = [control, *(each for each in streams if each is not None)]
    python = Path(sys.executable).resolve()
    added = {**layout.added, _INIT: Path(init_program.__file__).read_bytes()}
    layout = replace(layout, read=[*layout.read, Path(sys.base_prefix).resolve(), python], added=added)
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
            words += ["--chdir", str(folder), str(python), "-I", "-S", str(_INIT), str(control)]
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
