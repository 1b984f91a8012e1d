"""All that passes between a gateway and `anchorgate run`, through the folder `sandboxes` in the home.

No sandbox has that folder, and no other account may enter it, so its sockets ask for no token.

    agent.sock, proxy.sock     the agent listener and the forward proxy
    control.sock               a line of `Request`, then a line of `Terms` or of a warden's `Orders`
    agents/NAME/PID.run        locked for as long as that sandbox exists
    agents/NAME/started        there once a sandbox of the agent has started
    agents/NAME/confined       made at each start, and deleted when the agent calls from elsewhere
    agents/NAME/halt           left by `kill --local`, until the gateway has that halt in its latch
    agents/NAME/token          for a command that is no harness
    agents/NAME/snapshots/
"""

import hashlib
import os
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from gateway.base.files import is_at, make_folder, try_lock
from gateway.base.home import Home
from gateway.base.warden_wire import POLL_SECONDS, Report

SocketName = Literal["agent", "proxy", "control"]


class Request(BaseModel):
    """With a report it asks for orders, and without one for the terms of a new sandbox."""

    agent: str | None = None
    token: str | None = None
    reload: bool = False  # Load the policy and the settings first, as `connect` has just changed them.
    run: int = 0  # the process id of `anchorgate run`
    report: Report | None = None


class Terms(BaseModel):
    holder: str | None  # The agent whose token was shown, if it is in force.
    stage: int
    agent_url: str
    proxy_url: str
    # From the settings:
    read: list[Path]
    write: list[Path]
    variables: list[str]
    ports: list[int]
    snapshot: list[Path]
    models: dict[str, str]  # the URL of each model upstream
    model_keys: list[str]  # `digest_of` each key that the gateway holds for one
    # What `sandbox.Layout` needs to know of the gateway:
    secret: list[Path]
    guarded: list[Path]
    workspaces: list[Path]
    written_before: list[Path]


def digest_of(key: str) -> str:
    return hashlib.sha256(os.fsencode(key.strip())).hexdigest()


class SandboxFiles:
    def __init__(self, home: Home) -> None:
        self.root = home.root / "sandboxes"

    def socket_path(self, name: SocketName) -> str:
        """A socket's path is at most 107 bytes long, so it goes through a descriptor. Raises OSError."""
        return f"/proc/self/fd/{self._descriptor}/{name}.sock"

    def listen(self, name: SocketName) -> socket.socket:
        """Only the gateway that has claimed the home may call it."""
        make_folder(self.root)
        self.root.chmod(0o700)
        Path(path := self.socket_path(name)).unlink(missing_ok=True)
        listening = socket.create_server(path, family=socket.AF_UNIX, backlog=2048)
        Path(path).chmod(0o600)
        return listening

    def ask(self, request: Request) -> bytes:
        """The gateway's answer. Raises OSError."""
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as lines:
            connection.settimeout(POLL_SECONDS + 3)
            connection.connect(self.socket_path("control"))
            connection.sendall(request.model_dump_json().encode() + b"\n")
            if not (answer := lines.readline()):
                raise ConnectionError("it closed the connection")
            return answer

    def of(self, agent: str) -> Path:
        return self.root / "agents" / agent

    def agents(self) -> list[str]:
        """Those that have a sandbox, or have ever had one."""
        files = [*self.root.glob("agents/*/started"), *self.root.glob("agents/*/*.run")]
        return sorted({each.parent.name for each in files})

    @contextmanager
    def running(self, agent: str) -> Iterator[None]:
        """The file gets its name only once it is locked, so an unlocked one always means an ended sandbox."""
        folder = self.of(agent)
        make_folder(folder / "snapshots")
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".", delete=False) as draft:
            try_lock(draft.fileno())
            file = Path(draft.name).replace(folder / f"{os.getpid()}.run")
            try:
                yield
            finally:
                file.unlink(missing_ok=True)

    def runs(self, agent: str) -> list[int]:
        found = []
        for file in self.of(agent).glob("*.run"):
            with suppress(FileNotFoundError, ValueError), file.open("rb") as opened:
                if not try_lock(opened.fileno(), shared=True):
                    found.append(int(file.stem))
                elif is_at(opened.fileno(), file):  # A `run` that was killed has left it.
                    file.unlink()
        return sorted(found)

    def note_start(self, agent: str) -> None:
        (self.of(agent) / "confined").touch()
        (self.of(agent) / "started").touch()

    def note_call_from_outside(self, agent: str, called_at: float) -> None:
        """A call counts unless a sandbox has started since. Deleting works on a full disk too."""
        with suppress(FileNotFoundError):
            if not called_at < (file := self.of(agent) / "confined").stat().st_mtime <= time.time():
                file.unlink()

    def is_confined(self, agent: str) -> bool:
        return (self.of(agent) / "confined").exists()

    def has_left(self, agent: str) -> bool:
        """Whether it has run in a sandbox, and may now be running elsewhere."""
        return (self.of(agent) / "started").exists() and not self.is_confined(agent)

    def local_halt(self, agent: str) -> Path:
        return self.of(agent) / "halt"

    @cached_property
    def _descriptor(self) -> int:
        return os.open(self.root, os.O_RDONLY | os.O_DIRECTORY)
