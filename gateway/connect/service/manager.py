"""What `service` needs of a service manager."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gateway.base.console import ExplainedError
from gateway.connect.service.services import GATEWAY, Service

MARK = "Written by `anchorgate service install`, which replaces any change to this file."

_LONGEST_SECONDS = 120  # systemd gives a service 90 to stop.


class Manager(ABC):
    """Each method takes a service's name, and raises ExplainedError if the manager refuses."""

    folder: Path
    suffix: str

    def file(self, name: str) -> Path:
        return self.folder / f"{name}{self.suffix}"

    def installed(self) -> list[str]:
        """The services that we wrote. The gateway is last, since the others end best while it runs."""
        names = []
        for file in self.folder.glob(f"{GATEWAY}*{self.suffix}"):
            with suppress(OSError):
                if MARK.encode() in file.read_bytes():
                    names.append(file.stem)
        return sorted(names, reverse=True)

    @abstractmethod
    def check(self) -> None:
        """Raise, with what to do about it, unless this account has a manager that answers."""

    @abstractmethod
    def unit(self, service: Service, environment: Mapping[str, str]) -> str:
        """The content of the service's file."""

    @abstractmethod
    def is_running(self, name: str) -> bool:
        """False while it waits for a restart."""

    @abstractmethod
    def start(self, name: str) -> None:
        """Start it as its file now says, unless it is running, and whenever the manager starts."""

    @abstractmethod
    def stop(self, name: str) -> None:
        """Returns once it has ended. It need not exist."""

    @abstractmethod
    def remove(self, name: str) -> None:
        """Stop it for good, and delete its file."""

    @abstractmethod
    def start_at_boot(self) -> str:
        """Arrange that the manager starts with the machine. Returns a sentence on when it will."""

    @abstractmethod
    def last_output(self, name: str) -> str:
        """It is empty if this account may not read it."""

    @abstractmethod
    def output_command(self, name: str) -> str:
        """What the operator can type to see its output."""


def ask(*words: str, env: Mapping[str, str] | None = None) -> "subprocess.CompletedProcess[str]":
    """A program that is missing or hangs counts as one that failed."""
    try:
        return subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            env=env,
            timeout=_LONGEST_SECONDS,
        )
    except FileNotFoundError:
        return subprocess.CompletedProcess(words, 127, "", f"there is no {words[0]}")
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(words, 124, "", f"{words[0]} did not answer")


def demand(done: "subprocess.CompletedProcess[str]") -> None:
    if done.returncode:
        raise ExplainedError(f"`{' '.join(done.args)}` failed: {done.stderr.strip()}")
