"""launchd's agents for one user of macOS."""

import os
import plistlib
import shlex
import time
from collections.abc import Mapping
from pathlib import Path

from gateway.base.console import ExplainedError
from gateway.base.files import make_folder
from gateway.connect.service.manager import MARK, Manager, ask, demand
from gateway.connect.service.services import Service

_STOP_SECONDS = 30
_LINES_SHOWN = 15


class Launchd(Manager):
    suffix = ".plist"

    def __init__(self) -> None:
        self.folder = Path.home() / "Library/LaunchAgents"
        self._logs = Path.home() / "Library/Logs/anchorgate"
        self._domain = f"gui/{os.getuid()}"

    def check(self) -> None:
        if (done := ask("launchctl", "print", self._domain)).returncode:
            raise ExplainedError(
                f"This account has no service manager ({done.stderr.strip()}).\n"
                "Log in to it at the Mac's own screen, and try again."
            )

    def unit(self, service: Service, environment: Mapping[str, str]) -> str:
        folder, log = str(service.folder or Path.home()), str(self._log(service.name))
        for word in (*service.command, *environment.values(), folder):
            if any((char < " " and char not in "\t\n") or "\ud800" <= char <= "\udfff" for char in word):
                raise ExplainedError(f"launchd's files cannot hold every character of {word!r}.")
        job = {
            "Label": service.name,
            "ProgramArguments": [*service.command],
            "WorkingDirectory": folder,
            "EnvironmentVariables": dict(environment),
            "RunAtLoad": True,
            "KeepAlive": service.is_gateway or {"SuccessfulExit": False},
            "ThrottleInterval": service.pause,
            "ExitTimeOut": _STOP_SECONDS,
            "ProcessType": "Interactive",  # Otherwise macOS throttles its processor time and its disk.
            "StandardOutPath": log,
            "StandardErrorPath": log,
        }
        return plistlib.dumps(job, sort_keys=False).decode().replace("<plist", f"<!-- {MARK} -->\n<plist", 1)

    def is_running(self, name: str) -> bool:
        state = self._state(name)
        return "\tstate = running" in state or "(never exited)" in state

    def start(self, name: str) -> None:
        make_folder(self._logs)
        demand(ask("launchctl", "enable", f"{self._domain}/{name}"))
        if not self._state(name):
            demand(ask("launchctl", "bootstrap", self._domain, str(self.file(name))))

    def stop(self, name: str) -> None:
        ask("launchctl", "bootout", f"{self._domain}/{name}")
        deadline = time.monotonic() + 2 * _STOP_SECONDS
        while self._state(name):  # `bootout` may return first, and `bootstrap` would then fail.
            if time.monotonic() > deadline:
                raise ExplainedError(f"launchd has not stopped {name}.")
            time.sleep(0.2)

    def remove(self, name: str) -> None:
        self.stop(name)
        self.file(name).unlink()

    def start_at_boot(self) -> str:
        return "It starts when you log in. For it to start at boot, switch on macOS's automatic login."

    def last_output(self, name: str) -> str:
        return ask("tail", "-n", str(_LINES_SHOWN), str(self._log(name))).stdout.strip()

    def output_command(self, name: str) -> str:
        return f"tail {shlex.quote(str(self._log(name)))}"

    def _log(self, name: str) -> Path:
        return self._logs / f"{name}.log"

    def _state(self, name: str) -> str:
        """It is empty for a job that is not loaded."""
        done = ask("launchctl", "print", f"{self._domain}/{name}")
        return "" if done.returncode else done.stdout
