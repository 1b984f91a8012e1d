"""Stage 3: every process of the agent's user, and all that descends from one, is stopped and then ended.

- Going by user finds what a walk of parents misses, such as a double-forked child. The walk adds what
  changed its user, such as a child under sudo.
- All are stopped before any is ended, so that none can react to another's end or slip out of the tree.
- A process is signalled through a pidfd, so a reused number never hits a stranger.
"""

import os
import signal
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from gateway.base.latch import Stage
from gateway.warden.measure import Failed, Measure, User, find, locked, run, wait_until

_QUIET_SECONDS = 0.25  # longer than a supervisor's usual pause before a restart
_POLL_SECONDS = 0.05
_ENDING_SECONDS = 5
_MOST_ROUNDS = 10


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    name: str
    state: str
    started: int  # with the number, this tells one process from every other
    uids: tuple[int, int]  # real and saved: the two by which kill(2) tells whose it is


def of_user(user: User, spared: Collection[int] = ()) -> list[Process]:
    """The user's processes and their descendants, except those of the `spared` uids and our own helpers."""

    def is_spared(process: Process) -> bool:
        is_helper = process.parent == os.getpid() != 1  # the first process also adopts every orphan
        return process.pid == 1 or is_helper or process.uids[0] in spared

    return _trees(filterfalse(is_spared, _all()), lambda process: user.uid in process.uids)


def descendants_of(pid: int) -> list[Process]:
    return _trees(_all(), lambda process: process.parent == pid)


def end_grandchildren(pid: int, seconds: float) -> None:
    """End all that descends from the children of `pid`, but not those. Raises Failed."""

    def are_gone() -> bool:
        left[:] = [each for each in descendants_of(pid) if each.parent != pid]
        for process in left:
            _signal(process, signal.SIGKILL)
        return not left

    left: list[Process] = []
    if not wait_until(are_gone, seconds, _POLL_SECONDS):
        raise Failed(f"These do not end: {_listed(left)}")


def _all() -> Iterator[Process]:
    pids = (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit())
    return filter(None, map(_read, pids))


def _trees(among: Iterable[Process], is_root: Callable[[Process], bool]) -> list[Process]:
    children: dict[int, list[Process]] = {}
    found: dict[int, Process] = {}
    for process in among:
        children.setdefault(process.parent, []).append(process)
        if is_root(process):
            found[process.pid] = process
    unwalked = list(found)
    while unwalked:
        for child in children.pop(unwalked.pop(), ()):
            found[child.pid] = child
            unwalked.append(child.pid)
    return list(found.values())


class Processes(Measure):
    name = "processes"
    stage = Stage.HALT

    def __init__(self, user: User, spared: Collection[int], lock: Path) -> None:
        self._user = user
        self._spared = spared
        self._lock = lock  # Without it, another warden's helper would look like the agent coming back.

    def check(self) -> str:
        find("setpriv")  # Without it `_broadcast` would fail in silence.
        return f"Stop and end the processes of {self._user.name}: {_listed(self._targets()) or 'none now'}."

    def act(self, noted: list[str]) -> None:
        with locked(self._lock, patience=1):
            self._targets()  # It raises if this process is among them.
            self._broadcast("STOP")
            stopped: dict[int, Process] = {}
            for _ in range(_MOST_ROUNDS):
                if not (new := {each.pid: each for each in self._targets() if each.pid not in stopped}):
                    break
                for process in new.values():
                    _signal(process, signal.SIGSTOP)
                stopped |= new
            self._broadcast("KILL")
            for process in stopped.values():
                _signal(process, signal.SIGKILL)
            # Another user's process leaves the tree when its parent ends, so these are followed by number.
            wait_until(lambda: not any(map(_still_runs, stopped.values())), _ENDING_SECONDS)
            if left := list(filter(_still_runs, stopped.values())):
                raise Failed(f"These do not end: {_listed(left)}")

    def verify(self) -> str:
        with locked(self._lock, patience=1):
            quiet_until = time.monotonic() + _QUIET_SECONDS
            while not (left := self._targets()):
                if time.monotonic() >= quiet_until:
                    return f"No process of {self._user.name} is left, and none has come back."
                time.sleep(_POLL_SECONDS)
        raise Failed(f"These are running: {_listed(left)}")

    def undo(self, noted: list[str]) -> str:
        return f"Processes of {self._user.name} may run again. Those that were ended stay ended."

    def _targets(self) -> list[Process]:
        found = of_user(self._user, self._spared)
        if any(process.pid == os.getpid() for process in found):
            name = self._user.name
            raise Failed(f"Refused: this process descends from one of {name}, and would end itself")
        return found

    def _broadcast(self, name: str) -> None:
        """The kernel signals all of a user's processes at one instant, which no chain of forks outruns."""
        with suppress(Failed, OSError):  # The agent can signal this helper too, so `act` also goes by a list.
            run("/bin/sh", "-c", f"kill -s {name} -- -1", user=self._user, seconds=0.5)


def _signal(process: Process, number: int) -> None:
    with suppress(ProcessLookupError):
        handle = os.pidfd_open(process.pid)
        try:
            if _still_runs(process):
                signal.pidfd_send_signal(handle, number)
        finally:
            os.close(handle)


def _still_runs(process: Process) -> bool:
    now = _read(process.pid)
    return now is not None and now.started == process.started


def _read(pid: int) -> Process | None:
    """None once it has ended. A zombie counts for as long as another of its threads runs."""
    try:
        text = Path(f"/proc/{pid}/status").read_bytes().decode(errors="replace")
        started = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19])
    except (FileNotFoundError, ProcessLookupError, PermissionError):  # /proc may hide other users' processes.
        return None
    # The kernel escapes a newline in a name, but not the other characters at which `splitlines` breaks.
    status = {key: value.strip() for key, _, value in (line.partition(":") for line in text.split("\n"))}
    if status["State"][0] in "ZX" and int(status["Threads"]) <= 1:
        return None
    real, _, saved, _ = map(int, status["Uid"].split())
    return Process(pid, int(status["PPid"]), status["Name"], status["State"], started, (real, saved))


def _listed(processes: list[Process]) -> str:
    more = f" and {len(processes) - 8} more" if len(processes) > 8 else ""
    return ", ".join(f"{process.name} ({process.pid})" for process in processes[:8]) + more
