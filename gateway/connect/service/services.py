"""What is kept running, in terms that any service manager can take."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gateway.base.console import ExplainedError
from gateway.base.home import Home

GATEWAY = "anchorgate"
BRIDGE = "anchorgate-bridge"
TMUX_SESSION = "agent"

_LONGEST_NAME = 40  # It also names a socket, whose whole path has room for 107 bytes.


@dataclass(frozen=True)
class Service:
    name: str
    description: str
    command: Sequence[str]
    folder: Path | None = None

    @property
    def is_gateway(self) -> bool:
        return self.name == GATEWAY

    @property
    def pause(self) -> int:
        """The seconds before a restart. Each start of an agent may cost a call to its model."""
        return 3 if self.is_gateway else 10


def gateway(home: Home) -> Service:
    return Service(GATEWAY, "Anchorgate gateway", _anchorgate(home, GATEWAY, "serve", "--no-tokens"))


def agent(home: Home, name: str, flags: Sequence[str], command: Sequence[str], folder: Path) -> Service:
    """With `--wait`, a halted agent stays halted however often its service starts."""
    words = _anchorgate(home, of_agent(name), "run", *flags, "--wait", "--yes", "--", *command)
    return Service(of_agent(name), f"Anchorgate agent {name}", words, folder)


def bridge(home: Home, arguments: Sequence[str], folder: Path) -> Service:
    return Service(BRIDGE, "Anchorgate bridge", _anchorgate(home, BRIDGE, "bridge", *arguments), folder)


def of_agent(name: str) -> str:
    """The name of an agent's service. No two agents get the same."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:_LONGEST_NAME]
    digest = "" if plain == name else f"-{hashlib.sha256(os.fsencode(name)).hexdigest()[:8]}"
    return f"{GATEWAY}-agent-{plain}{digest}"


def variables_file(home: Home, name: str) -> Path:
    return home.services / f"{name}.env"


def in_tmux(service: Service) -> Service:
    """Give the service a terminal, in a tmux server of its own.

    The tmux client stays in the foreground and exits as the command did, so the manager needs to know nothing
    of tmux. The screen goes to the manager's log only if `run` could not start, when it has just the reason.
    """
    if not (tmux := shutil.which("tmux")):
        raise ExplainedError(
            "The agent's terminal needs tmux. Install it, as with `sudo apt install tmux`, "
            "or give --no-tmux if the command needs no terminal."
        )
    command = [re.sub(r";\Z", r"\\;", word) for word in service.command]  # Or it would end the command.
    its_pane = ("-t", "%0")  # The operator may open and close others.
    steps = [
        ["new-session", "-d", "-s", TMUX_SESSION, "-x", "160", "-y", "48", "--", *command],
        ["set-option", "-p", *its_pane, "remain-on-exit", "on"],
        ["set-hook", "-p", *its_pane, "pane-died", "wait-for -S ended"],
        ["wait-for", "ended"],
        ["if-shell", "-F", *its_pane, "#{==:#{pane_dead_status},125}", "capture-pane -t %0 -p -J -S -"],
        ["run-shell", *its_pane, "status=#{pane_dead_status}; exit ${status:-1}"],
        ["kill-server"],
    ]
    words = [word for step in steps for word in (";", *step)][1:]
    return replace(service, command=[tmux, "-u", "-L", service.name, "-f", os.devnull, *words])


def environment() -> dict[str, str]:
    """A manager's own PATH has no npx, uvx or harness, so a service gets this shell's."""
    folders = [each for each in (*os.get_exec_path(), str(Path(sys.executable).parent)) if each[:1] == "/"]
    # fnm and the like put a link for each shell under /run/user, which is gone after a reboot.
    lasting = (os.path.realpath(each) if each.startswith("/run/user/") else each for each in folders)
    return {"PATH": os.pathsep.join(dict.fromkeys(lasting)), "LANG": os.environ.get("LANG") or "C.UTF-8"}


def _anchorgate(home: Home, name: str, *words: str) -> list[str]:
    """`-P` keeps Python from importing out of the working folder, which an agent may write."""
    options = ("--home", str(home.root), "--env-file", str(variables_file(home, name)))
    return [sys.executable, "-P", "-m", "gateway", *options, *words]
