"""systemd's manager for one user."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from gateway.base.console import ExplainedError
from gateway.connect.service.manager import MARK, Manager, ask, demand
from gateway.connect.service.services import GATEWAY, Service

_PLAIN = re.compile(r"[\w/.,:=+@-]+", re.ASCII)
_IN_FOLDER = ("/bin/sh", "-c", 'cd "$0" && exec "$@"')
_LINES_SHOWN = 15

_UNIT = """\
# {mark}
[Unit]
Description={service.description}
{order}StartLimitIntervalSec=0

[Service]
Type=exec
{program}
{endings}
RestartSec={service.pause}
OOMPolicy=continue
SyslogIdentifier={service.name}

[Install]
WantedBy=default.target
"""
# Not `Requires`: a restart of the gateway must not end an agent, nor take the bridge's /stop away.
_AFTER_THE_GATEWAY = f"Wants={GATEWAY}.service\nAfter={GATEWAY}.service\n"
# With `mixed`, the gateway's MCP servers get no signal while their calls have time to finish.
_GATEWAYS_ENDINGS = "ExecReload=/bin/sh -c 'kill -HUP $MAINPID'\nKillMode=mixed\nRestart=always"
_OTHERS_ENDINGS = "Restart=on-failure"


class Systemd(Manager):
    suffix = ".service"

    def __init__(self) -> None:
        self.folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
        # `su` and cron leave this unset, though the manager may well be running.
        self._environment = {"XDG_RUNTIME_DIR": f"/run/user/{os.getuid()}", **os.environ}

    def check(self) -> None:
        done = self._systemctl("show", "--property=Version")
        if done.returncode == 0:
            return
        if Path("/run/systemd/system").is_dir():
            remedy = f"Start one with `sudo loginctl enable-linger {os.getuid()}`, and try again."
        else:
            remedy = (
                "This machine does not run systemd. Under WSL, set `systemd=true` in /etc/wsl.conf. "
                "Elsewhere, have your own supervisor run `anchorgate serve`, or use Docker Compose."
            )
        raise ExplainedError(f"This account has no service manager ({done.stderr.strip()}).\n{remedy}")

    def unit(self, service: Service, environment: Mapping[str, str]) -> str:
        lines = [f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()]
        command, folder = [*service.command], str(service.folder or "/")
        # systemd takes no quoting in a folder, and refuses some characters in a program's path.
        if not (_PLAIN.fullmatch(folder) and _PLAIN.fullmatch(command[0])):
            command[:0] = [*_IN_FOLDER, folder if service.folder else "."]
        elif service.folder:
            lines.append(f"WorkingDirectory={folder}")
        lines.append("ExecStart=" + " ".join(_quoted(word.replace("$", "$$")) for word in command))
        return _UNIT.format(
            mark=MARK,
            service=service,
            order="" if service.is_gateway else _AFTER_THE_GATEWAY,
            program="\n".join(lines),
            endings=_GATEWAYS_ENDINGS if service.is_gateway else _OTHERS_ENDINGS,
        )

    def is_running(self, name: str) -> bool:
        return self._systemctl("is-active", self.file(name).name).returncode == 0

    def start(self, name: str) -> None:
        # By its path, which the manager links to if it has another XDG_CONFIG_HOME than this shell.
        demand(self._systemctl("enable", str(self.file(name))))
        demand(self._systemctl("start", self.file(name).name))

    def stop(self, name: str) -> None:
        done = self._systemctl("stop", self.file(name).name)
        if self.is_running(name):
            demand(done)

    def remove(self, name: str) -> None:
        self.stop(name)
        self._systemctl("reset-failed", self.file(name).name)
        demand(self._systemctl("disable", self.file(name).name))
        self.file(name).unlink(missing_ok=True)
        demand(self._systemctl("daemon-reload"))

    def start_at_boot(self) -> str:
        user = str(os.getuid())
        if ask("loginctl", "show-user", user, "--property=Linger").stdout.strip() != "Linger=yes":
            done = ask("loginctl", "--no-ask-password", "enable-linger", user)
            if done.returncode:
                raise ExplainedError(
                    f"It will end when you log out, and not start at boot ({done.stderr.strip()}).\n"
                    f"To mend that, run `sudo loginctl enable-linger {user}`."
                )
        return "It starts at boot, and keeps running when you log out."

    def last_output(self, name: str) -> str:
        unit = f"--user-unit={self.file(name).name}"
        return ask("journalctl", unit, "--quiet", "--output=cat", f"--lines={_LINES_SHOWN}").stdout.strip()

    def output_command(self, name: str) -> str:
        return f"journalctl --user-unit {name}"

    def _systemctl(self, *words: str) -> "subprocess.CompletedProcess[str]":
        return ask("systemctl", "--user", *words, env=self._environment)


def _quoted(word: str) -> str:
    """One word of a unit's line, in which systemd finds no specifier, separator or line break."""
    if _PLAIN.fullmatch(word):
        return word
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    spelled = (
        char if char.isprintable() else "".join(f"\\x{byte:02x}" for byte in os.fsencode(char))
        for char in escaped
    )
    return f'"{"".join(spelled)}"'
