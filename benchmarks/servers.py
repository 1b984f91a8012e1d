"""Starting the servers that a benchmark compares, on loopback, and ending them afterwards."""

import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from gateway.base.home import Home

_START_SECONDS = 180
_GLANCE_SECONDS = 1.1  # longer than the gateway's children sleep between two looks at the log
_IDLE_SHARE = 0.1  # of one core


class Servers(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.processes: dict[int, psutil.Process] = {}  # by port

    def folder(self) -> Path:
        # Not the system's temporary folder, which may be in memory and so would make syncing free.
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix=".bench-", dir=Path.cwd())))

    def start(self, port: int, *command: object) -> int:
        process = self.enter_context(subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL))
        self.callback(process.terminate)
        self.processes[port] = psutil.Process(process.pid)
        deadline = time.monotonic() + _START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return port
            time.sleep(0.01)
        raise RuntimeError(f"{command} did not start")

    def gateway(self, settings: str, policy: str, home: Home | None = None) -> tuple[int, str]:
        """The gateway as shipped: its agent port, and an agent's token."""
        home = home or Home(self.folder())
        home.settings.write_text(settings)
        home.policy.write_text(policy)
        command = [*_anchorgate(home), "token", "issue", "bench", "--role", "agent"]
        token = subprocess.check_output(command, text=True).strip()
        return self.serve(home), token

    def serve(self, home: Home) -> int:
        ports = ("--agent-port", port := free_port(), "--operator-port", 0, "--proxy-port", 0)
        return self.start(port, *_anchorgate(home), "serve", *ports)

    def cpu_seconds(self, port: int) -> float:
        """Of the server on this port, with all its children."""
        server, total = self.processes[port], 0.0
        for process in (server, *server.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:2])
        return total

    def settle(self, port: int) -> float:
        """Wait out the server's background work, which would slow the next one. Returns its CPU time."""
        before = self.cpu_seconds(port)
        while True:
            time.sleep(_GLANCE_SECONDS)
            if (now := self.cpu_seconds(port)) - before < _IDLE_SHARE * _GLANCE_SECONDS:
                return now
            before = now


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return int(taken.getsockname()[1])


def _anchorgate(home: Home) -> list[str]:
    return [sys.executable, "-m", "gateway", "--home", str(home.root)]
