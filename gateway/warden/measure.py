"""A measure is one thing that a stage does on the host, can verify, and can undo.

This module has the interface, the measure that the settings spell out as three commands, and what all
measures are built from: running a program, waiting and locking, each with a bound on its time.
"""

import os
import pwd
import select
import shlex
import shutil
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gateway.base.console import ExplainedError
from gateway.warden.firewall import try_lock

_PATH = "/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/sbin:/usr/local/bin"
_MOST_OUTPUT = 4 * 2**20
_POLL_SECONDS = 0.05


class Failed(ExplainedError):
    """A step failed. The message is the reason that the operator reads."""


class Exited(Failed):
    """A program ended with a status other than 0."""


@dataclass(frozen=True)
class User:
    name: str
    uid: int
    gid: int

    @classmethod
    def named(cls, name: str) -> "User":
        found = pwd.getpwnam(name)
        return cls(found.pw_name, found.pw_uid, found.pw_gid)


class Measure(ABC):
    """`act` and `undo` may be repeated, also after a crash half-way. All raise Failed or OSError."""

    name: str
    stage: int  # It is in force from this stage on.

    @abstractmethod
    def check(self) -> str:
        """Change nothing: say what `act` would do, or raise if it could not."""

    def note(self) -> list[str]:
        """List what there is to suspend. It is saved before the first `act`, and kept until `undo`."""
        return []

    @abstractmethod
    def act(self, noted: list[str]) -> None: ...

    @abstractmethod
    def verify(self) -> str:
        """Look at the host itself, and raise unless the measure is in force."""

    @abstractmethod
    def undo(self, noted: list[str]) -> str:
        """Bring back what was noted and nothing else, and check that it is back."""


@dataclass
class Commands(Measure):
    name: str
    stage: int
    to_act: Sequence[str]
    to_verify: Sequence[str]  # Status 0 means that the measure is in force.
    to_undo: Sequence[str]
    seconds: float

    def check(self) -> str:
        for command in (self.to_act, self.to_verify, self.to_undo):
            find(command[0])
        return f"Run `{shlex.join(self.to_act)}`."

    def note(self) -> list[str]:
        """What was already stopped is not ours to start again."""
        return [] if self._is_in_force() else [self.name]

    def act(self, noted: list[str]) -> None:
        if not self._is_in_force():  # The command need not be safe to repeat.
            run(*self.to_act, seconds=self.seconds)

    def verify(self) -> str:
        run(*self.to_verify, seconds=self.seconds)
        return f"`{shlex.join(self.to_verify)}` agrees."

    def undo(self, noted: list[str]) -> str:
        if not noted:
            return "It was so before the kill, and is left so."
        run(*self.to_undo, seconds=self.seconds)
        if self._is_in_force():
            raise Failed(f"It is still in force after `{shlex.join(self.to_undo)}`")
        return f"Undone by `{shlex.join(self.to_undo)}`."

    def _is_in_force(self) -> bool:
        try:
            self.verify()
        except Failed:
            return False
        return True


def find(program: str) -> str:
    if found := shutil.which(program, path=_PATH):
        return found
    raise Failed(f"`{program}` is not installed")


def is_installed(program: str) -> bool:
    return shutil.which(program, path=_PATH) is not None


def run(*words: str, user: User | None = None, env: Mapping[str, str] = {}, seconds: float = 10) -> str:
    """Run a program with no shell and none of our environment. Returns its output, errors included."""
    deadline = time.monotonic() + seconds
    with subprocess.Popen(
        [*(_as_user(user) if user else []), find(words[0]), *words[1:]],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd="/",
        env={"PATH": _PATH, "LC_ALL": "C.UTF-8", **env},
        start_new_session=True,
    ) as process:
        try:
            output = _read(process, deadline).decode(errors="replace")
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise Failed(f"`{words[0]}` did not finish within {seconds:g} s") from None
    if process.returncode:
        raise Exited(f"`{words[0]}` ended with status {process.returncode}: {output.strip()}".rstrip(": "))
    return output


def _as_user(user: User) -> list[str]:
    """Popen's `user` would wait for ever if the agent stopped the child before its exec."""
    return [find("setpriv"), f"--reuid={user.uid}", f"--regid={user.gid}", "--clear-groups", "--no-new-privs"]


def _read(process: "subprocess.Popen[bytes]", deadline: float) -> bytes:
    """Read until the program ends, even if something that it started keeps the pipe open."""
    assert process.stdout
    output = bytearray()
    while time.monotonic() < deadline:
        has_ended = process.poll() is not None
        if select.select([process.stdout], [], [], 0 if has_ended else _POLL_SECONDS)[0]:
            if not (more := os.read(process.stdout.fileno(), 2**16)):
                break
            output += more[: _MOST_OUTPUT - len(output)]
        elif has_ended:
            break
    return bytes(output)


def wait_until(is_done: Callable[[], bool], seconds: float, pause: float = 0.005) -> bool:
    """Returns whether it came true in time. It is always asked at least once."""
    deadline = time.monotonic() + seconds
    while not (done := is_done()) and time.monotonic() < deadline:
        time.sleep(pause)
    return done


@contextmanager
def locked(path: Path, patience: float) -> Iterator[bool]:
    """Take turns with another warden process, such as `kill --local`, and yield whether the lock was taken.

    The block runs either way: neither a stuck process nor a disk too full to create `path` may stop a kill.
    """
    taken = False
    with ExitStack() as opened:
        with suppress(OSError):
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # It may be a FIFO.
            opened.callback(os.close, descriptor)
            taken = wait_until(lambda: try_lock(descriptor), patience)
        yield taken
