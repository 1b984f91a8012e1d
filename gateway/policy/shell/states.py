"""Where the shell may be, and what its variables may hold, at one point of a line."""

from collections.abc import Iterable
from typing import NamedTuple

from gateway.policy.shell.steps import TooMuch

_MAX_STATES = 256


class State(NamedTuple):
    cwd: str | None
    variables: tuple[tuple[str, str], ...] = ()

    def having(self, name: str, value: str) -> "State":
        return State(self.cwd, tuple(sorted({**dict(self.variables), name: value}.items())))


States = tuple[State, ...]


class Outcome(NamedTuple):
    """The states in which a statement may end, by whether it succeeded."""

    passed: States
    failed: States

    @property
    def any(self) -> States:
        return union(self.passed, self.failed)


def union(*groups: Iterable[State]) -> States:
    states = tuple(dict.fromkeys(state for group in groups for state in group))
    if len(states) > _MAX_STATES:
        raise TooMuch
    return states


def either(*groups: Iterable[State]) -> Outcome:
    states = union(*groups)
    return Outcome(states, states)
