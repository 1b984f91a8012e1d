"""Real parts for tests: a gateway process, an upstream that remembers what it saw, and the command."""

import time

from tests.rig.gateway import Agent, Gateway, anchorgate
from tests.rig.upstream import Upstream

__all__ = ["Agent", "Gateway", "Upstream", "anchorgate", "eventually", "refusal"]


def eventually(look, seconds=20):
    """The first truthy result of `look()`. The time limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    pause = 0.01
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause := min(1.3 * pause, 0.15))  # Looking takes the processor from what is awaited.
    return found


def refusal(response):
    assert response.headers["content-type"] == "application/problem+json", response.text
    problem = response.json()
    assert problem["status"] == response.status_code
    return response.status_code, problem["code"]
