"""What every driver is: one thing that a stage does, can prove, and can take back."""

import pwd
from abc import ABC, abstractmethod
from dataclasses import dataclass

from gateway.kill.latch import Stage


class Failed(Exception):
    """Its text is the reason that the operator reads."""


class NotConfigured(Exception):
    """The settings give a step nothing to do."""


@dataclass(frozen=True)
class User:
    name: str
    uid: int
    gid: int

    @classmethod
    def named(cls, name: str) -> "User":
        found = pwd.getpwnam(name)
        return cls(found.pw_name, found.pw_uid, found.pw_gid)


class Measure(ABC):
    """`act` and `undo` may be repeated, also after a crash half-way. All raise Failed or OSError."""

    name: str
    stage: Stage

    @abstractmethod
    def check(self) -> str:
        """Change nothing: say what `act` would do, or raise if it could not."""

    def note(self) -> list[str]:
        """What there is to suspend. It is saved before the first `act`, and kept until `undo`."""
        return []

    @abstractmethod
    def act(self, noted: list[str]) -> None: ...

    @abstractmethod
    def verify(self) -> str:
        """Look at the host, not at what `act` believes."""

    @abstractmethod
    def undo(self, noted: list[str]) -> str:
        """Bring back what was noted and nothing else, and check that it is back."""
