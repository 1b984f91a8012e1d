"""What is known of an agent's processes. The gateway cannot see them, so it asks whatever can.

That an agent's calls are refused says nothing about its processes, so the two are kept apart.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, get_args

from gateway.base.warden_wire import ProcessState


@dataclass(frozen=True)
class Processes:
    state: ProcessState
    detail: str  # It says who knows this, or why nobody does.


class ProcessSource(Protocol):
    def processes(self, agent: str) -> Iterable[Processes]:
        """One answer for each place where it guards the agent, or may. It must neither wait nor do I/O."""


def known_processes(agent: str, sources: Iterable[ProcessSource]) -> Processes:
    """An agent may run in several places, so the least reassuring answer counts."""
    answers = (answer for source in sources for answer in source.processes(agent))
    unguarded = Processes(
        "unknown", "It has neither a sandbox nor a warden, so a kill does not touch its processes."
    )
    return min(answers, key=lambda answer: get_args(ProcessState).index(answer.state), default=unguarded)
