"""Stage 1: what the agent was doing, kept where it cannot reach. What a halt destroys is gathered first."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gateway.kill.host import processes, systemd
from gateway.kill.host.archive import Archive, read_back
from gateway.kill.host.crontab import Crontab
from gateway.kill.host.locks import locked
from gateway.kill.host.measure import Failed, NotConfigured, User
from gateway.kill.host.programs import Exited, run
from gateway.kill.room import room_for_snapshot

_MOST_SERVERS = 32
_MOST_PANE_BYTES = 32 * 2**20  # they are held in memory, so that no disk delays a halt
_TMUX_SECONDS = 2


@dataclass(frozen=True)
class Evidence:
    store: Path
    folders: Sequence[Path]
    user: User | None
    crontab: Crontab | None
    head_file: Path | None  # the gateway's own, for when it has not told us its log's head
    most_bytes: int
    seconds: float

    def check(self) -> str:
        self._require_a_source()
        if missing := [str(folder) for folder in self.folders if not folder.exists()]:
            raise Failed(f"There is no {', '.join(missing)}")
        parts = [*map(str, self.folders), *(["processes", "tmux panes", "schedules"] if self.user else [])]
        return f"Archive to {self.store}: {', '.join([*parts, 'the head of the log'])}."

    def take(self, name: str, log_head: Mapping[str, Any] | None, on_safe_to_halt: Callable[[], None]) -> str:
        """One that exists is only verified."""
        self._require_a_source()
        folder = self.store / name
        with locked(self.store, patience=self.seconds):
            if not folder.exists():
                archive = Archive(folder, self.most_bytes, self.seconds)
                fleeting = self._gather(self.user, archive) if self.user else {}
                on_safe_to_halt()
                archive.shrink_to(room_for_snapshot(self.store))
                folder.mkdir(mode=0o700)
                self._fill(archive, fleeting, log_head)
        on_safe_to_halt()
        return f"{folder}: {read_back(folder)} files read back with their hashes."

    def _require_a_source(self) -> None:
        if not (self.user or self.folders):
            raise NotConfigured("The settings name no `user` and no `folders`.")

    def _gather(self, user: User, archive: Archive) -> dict[str, bytes]:
        running = processes.of_user(user)
        found = {"processes.json": _json([asdict(each) | _command_line(each.pid) for each in running])}
        if any(process.name.startswith("tmux") for process in running):
            deadline, room = time.monotonic() + self.seconds, _MOST_PANE_BYTES
            with archive.noting_gaps("tmux"):
                for number, socket in enumerate(_sockets(user)):
                    if number == _MOST_SERVERS or time.monotonic() > deadline:
                        raise Failed("its servers are too many or too slow")
                    with archive.noting_gaps(str(socket)):
                        for pane, text in _panes(user, socket):
                            if (room := room - len(text)) < 0 or time.monotonic() > deadline:
                                raise Failed("its panes are too large or too slow")
                            found[f"tmux/{number}-{pane}.txt"] = text
        return found

    def _fill(self, archive: Archive, fleeting: dict[str, bytes], log_head: Mapping[str, Any] | None) -> None:
        if log_head:
            archive.add("log-head.json", _json(log_head))
        elif self.head_file and self.head_file.exists():
            archive.copy(self.head_file)
        for name, content in fleeting.items():
            archive.add(name, content)
        with archive.noting_gaps("schedules"):
            if self.crontab:
                archive.add("crontab.txt", self.crontab.content())
            if self.user and systemd.is_running():
                archive.add("timers.txt", systemd.list_timers().encode())
        for folder in self.folders:
            archive.copy(folder)
        # The folders may be the empty mount points of a volume, or the agent may have emptied them.
        with archive.noting_gaps("folders"):
            if self.folders and not archive.has_a_copy_under(self.folders):
                raise Failed("not one file was copied from them")
        archive.seal()


def _sockets(user: User) -> list[Path]:
    folder = Path(f"/tmp/tmux-{user.uid}")
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        return [folder / name for name in sorted(os.listdir(descriptor))]  # noqa: PTH208 (a descriptor)
    finally:
        os.close(descriptor)


def _panes(user: User, socket: Path) -> Iterator[tuple[str, bytes]]:
    """Asked as the agent: a tmux server can make its client run a command."""

    def tmux(*words: str) -> str:
        return run("tmux", "-S", str(socket), *words, user=user, seconds=_TMUX_SECONDS)

    try:
        listing = tmux("list-panes", "-a", "-F", "#{pane_id}")
    except Exited as error:
        if "no server running" in str(error):  # a socket outlives its server
            return
        raise
    for pane in re.findall(r"^%(\d{1,9})$", listing, re.MULTILINE):
        yield pane, tmux("capture-pane", "-p", "-J", "-S", "-", "-t", f"%{pane}").encode()


def _command_line(pid: int) -> dict[str, list[str]]:
    with suppress(OSError), Path(f"/proc/{pid}/cmdline").open("rb") as file:
        return {"argv": file.read(2**14).decode(errors="replace").rstrip("\0").split("\0")}
    return {}


def _json(value: object) -> bytes:
    return json.dumps(value, indent=1).encode() + b"\n"
