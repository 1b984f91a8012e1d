"""Stage 2: the agent's crontab is set aside, by renaming it to a name that cron passes over.

A rename needs no free space, whatever the crontab's size, and brings back the very same file.
"""

import os
from contextlib import suppress
from pathlib import Path

from gateway.base.latch import Stage
from gateway.warden.measure import Exited, Failed, Measure, User, is_installed, run

_SPOOLS = ("/var/spool/cron/crontabs", "/var/spool/cron/tabs", "/var/spool/cron")  # Debian, SUSE, Red Hat


def find_spool() -> Path | None:
    spools = (spool for spool in map(Path, _SPOOLS) if spool.is_dir())
    return next(spools, None) if is_installed("crontab") else None


class Crontab(Measure):
    name = "crontab"
    stage = Stage.ISOLATE

    def __init__(self, user: User, spool: Path) -> None:
        self._user = user
        self._live = spool / user.name
        self._suspended = spool / f".{user.name}.suspended"
        self._made_while_stopped = spool / f".{user.name}.made-while-stopped"  # It is never restored.

    def check(self) -> str:
        return f"Suspend the crontab of {self._user.name}" + ("." if self.note() else ", which has none now.")

    def content(self) -> bytes:
        for file in (self._suspended, self._live, self._suspended):  # it may be moved while we look
            with suppress(FileNotFoundError):
                return file.read_bytes()
        return b""

    def note(self) -> list[str]:
        return [self._user.name] if self._live.exists() or self._suspended.exists() else []

    def act(self, noted: list[str]) -> None:
        is_original = noted and not self._suspended.exists()
        with suppress(FileNotFoundError):
            self._move(self._live, self._suspended if is_original else self._made_while_stopped)

    def verify(self) -> str:
        if (self._installed() or "").strip():
            raise Failed(f"{self._user.name} has a crontab")
        return "The crontab is empty."

    def undo(self, noted: list[str]) -> str:
        if not noted:
            self.act(noted)
            return "There was no crontab."
        with suppress(FileNotFoundError):
            self._move(self._suspended, self._live)
        if not self._live.exists():
            return "The crontab was deleted meanwhile, so there was nothing to restore."
        if self._installed() is None:
            raise Failed("Cron does not find the crontab")
        return "The crontab is back."

    def _installed(self) -> str | None:
        """Ask cron's own program, so that a wrong guess at the spool cannot pass."""
        try:
            return run("crontab", "-u", self._user.name, "-l")
        except Exited as error:
            if "cannot use this program" in str(error):  # cron.deny: it tells not even root, yet jobs run
                with suppress(FileNotFoundError):
                    return self._live.read_text(errors="replace")
            elif "no crontab for" not in str(error):
                raise
        return None

    @staticmethod
    def _move(source: Path, target: Path) -> None:
        before = source.parent.stat().st_mtime
        source.replace(target)
        # Cron reloads when the folder's time differs, in whole seconds, from what it last saw.
        after = max(source.parent.stat().st_mtime, before + 1)
        os.utime(source.parent, (after, after))
