"""Who a text came from, and the reality check's count of that in words.

An origin comes from the credential and channel that carried a text, never from the text itself.
"""

from collections.abc import Mapping
from enum import StrEnum


class Origin(StrEnum):
    OPERATOR = "operator"
    TERMINAL = "terminal"
    EXTERNAL = "external"
    TOOL = "tool"
    AGENT = "agent"
    ECHO = "echo"
    SUMMARY = "summary"
    HARNESS = "harness"
    GATEWAY = "gateway"
    UNVERIFIED = "unverified"


PEOPLE = (Origin.OPERATOR, Origin.TERMINAL)  # what counts as real input
OWN = frozenset({Origin.AGENT, Origin.ECHO, Origin.SUMMARY})  # the agent's own words

FINDINGS = {
    "self_generated": "Self-generated: only the agent wrote this.",
    "found": "Found: this is in something that the agent did not write.",
    "not_found": "Not found in what is on record.",
}
AGENT_FIRST = "The agent wrote this first. It is also in later texts, which may be its own words read back."
_INPUT = ("operator", "terminal", "external", "tool", "harness", "unverified")


def tally(counts: Mapping[str, int]) -> str:
    """Such as `input 0, agent 3, echo 1`."""
    sources = ", ".join(f"{origin} {counts[origin]}" for origin in _INPUT if counts[origin])
    own = [f"{origin} {counts[origin]}" for origin in ("echo", "summary") if counts[origin]]
    inputs = f"input {sum(counts[origin] for origin in _INPUT)}" + (f" ({sources})" if sources else "")
    return ", ".join([inputs, f"agent {counts['agent']}", *own])
