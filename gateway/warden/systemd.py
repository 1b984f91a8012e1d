"""The agent's systemd timers (stage 2) and services (stage 3).

A unit is stopped, and barred by a drop-in whose condition never holds. `systemctl mask` would not do:
it cannot mask a unit whose own file is in /etc.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from gateway.base.files import write_whole
from gateway.base.latch import Stage
from gateway.warden.measure import Exited, Failed, Measure, User, run, wait_until

UNIT_NAME = re.compile(r"[\w:][\w:.@\\-]{0,250}", re.ASCII)

_FOLDERS = (Path("/etc/systemd/system"), Path("/run/systemd/system"))  # The second is for a full disk.
_BAR_NAME = "zz-anchorgate-stopped.conf"
_BAR = b"# Removed by `anchorgate resume`.\n[Unit]\nConditionPathExists=!/\n"
_AT_REST = ("inactive", "failed")
_SETTLING_SECONDS = 10
_POLL_SECONDS = 0.05
_MOST_USER_TIMERS = 64  # Their names must fit in the latch.

_systemctl = partial(run, "systemctl", "--no-pager", "--no-ask-password")


def is_running() -> bool:
    return _FOLDERS[1].is_dir()  # the test of sd_booted(3)


def manager_of(user: User) -> str:
    return f"user@{user.uid}.service"


class Units(Measure):
    """System units that the settings name."""

    def __init__(self, name: str, stage: Stage, units: Sequence[str]) -> None:
        self.name, self.stage, self._units = name, stage, units

    def check(self) -> str:
        if missing := [unit for unit in self._units if _show(unit)["LoadState"] == "not-found"]:
            raise Failed(f"systemd does not know {', '.join(missing)}")
        return f"Stop {', '.join(self._units)}, and bar each from starting."

    def note(self) -> list[str]:
        return [unit for unit in self._units if _show(unit)["ActiveState"] not in _AT_REST]

    def act(self, noted: list[str]) -> None:
        for unit in self._units:  # one by one, so that a mistyped name spares no other
            with suppress(Exited):
                _systemctl("stop", "--no-block", unit)
                if unit.endswith(".service"):
                    _systemctl("kill", "--signal=SIGKILL", unit)  # A stop alone would wait for it to end.
        for unit in self._units:
            _bar(unit)
        _systemctl("daemon-reload")
        wait_until(lambda: not self.note(), _SETTLING_SECONDS, _POLL_SECONDS)

    def verify(self) -> str:
        for unit in self._units:
            shown = _show(unit)
            if shown["LoadState"] == "not-found":
                raise Failed(f"systemd does not know {unit}")
            if shown["ActiveState"] not in _AT_REST:
                raise Failed(f"{unit} is {shown['ActiveState']}")
            if _BAR_NAME not in shown["DropInPaths"] and shown["LoadState"] != "masked":
                raise Failed(f"{unit} could be started again")
        return f"Stopped, and barred from starting: {', '.join(self._units)}."

    def undo(self, noted: list[str]) -> str:
        for bar in (folder / f"{unit}.d" / _BAR_NAME for folder in _FOLDERS for unit in self._units):
            if bar.exists():
                bar.unlink()
                with suppress(OSError):  # it stays if it has other drop-ins
                    bar.parent.rmdir()
        _systemctl("daemon-reload")
        if noted:
            _systemctl("start", *noted, seconds=90)
        return f"Started again: {', '.join(noted)}." if noted else "None had been running."


class UserTimers(Measure):
    """The timers of the agent's own `systemd --user`, which it can make without asking anyone."""

    name = "user_timers"
    stage = Stage.ISOLATE

    def __init__(self, user: User) -> None:
        self._user = user
        self._systemctl = partial(
            _systemctl, "--user", user=user, env={"XDG_RUNTIME_DIR": f"/run/user/{user.uid}"}
        )

    def check(self) -> str:
        return f"Stop the user timers of {self._user.name}: {', '.join(self._active()) or 'none now'}."

    def note(self) -> list[str]:
        return self._active()[:_MOST_USER_TIMERS]

    def act(self, noted: list[str]) -> None:
        if active := self._active():
            with suppress(Exited):  # a halt may end the manager meanwhile
                self._systemctl("stop", *active)

    def verify(self) -> str:
        if active := self._active():
            raise Failed(f"These are active: {', '.join(active)}")
        return "No user timer is active."

    def undo(self, noted: list[str]) -> str:
        if not noted:
            return "None had been running."
        _systemctl("start", manager_of(self._user), seconds=90)
        for timer in noted:
            with suppress(Exited):
                self._systemctl("start", timer)
        if lost := sorted({*noted} - {*self._active()}):
            return f"These cannot be started again, as is so of any transient timer: {', '.join(lost)}."
        return f"Started again: {', '.join(noted)}."

    def _active(self) -> list[str]:
        if not self._has_manager():
            return []
        try:
            listing = self._systemctl("list-units", "--type=timer", "--state=active", "--plain", "--full")
        except Exited:
            if wait_until(lambda: not self._has_manager(), 1, _POLL_SECONDS):
                return []
            raise
        names = (line.split()[0] for line in listing.splitlines() if line.strip())
        return [name for name in names if name.endswith(".timer") and UNIT_NAME.fullmatch(name)]

    def _has_manager(self) -> bool:
        return _show(manager_of(self._user))["ActiveState"] == "active"


def list_timers() -> str:
    return _systemctl("list-timers", "--all", "--full")


def _show(unit: str) -> dict[str, str]:
    shown = dict.fromkeys(("LoadState", "ActiveState", "DropInPaths"), "")
    lines = _systemctl("show", f"--property={','.join(shown)}", unit).splitlines()
    return shown | {key: value for key, _, value in (line.partition("=") for line in lines)}


def _bar(unit: str) -> None:
    for folder in _FOLDERS:
        with suppress(OSError):
            (folder / f"{unit}.d").mkdir(exist_ok=True)
            return write_whole(folder / f"{unit}.d" / _BAR_NAME, _BAR, 0o644)
