"""Who a text came from, and the reality check's count of that in words.

An origin comes from the credential and channel that carried a text, never from the text itself.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any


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


def tally(found: Mapping[str, Any]) -> str:
    """A finding's counts, such as `input 0, agent 3, echo 1`. A `+` follows one that is a lower bound."""
    counts, at_least = found["counts"], set(found.get("at_least", ()))

    def counted(name: str, *origins: str) -> str:
        return f"{name} {sum(counts[each] for each in origins)}{'' if at_least.isdisjoint(origins) else '+'}"

    sources = ", ".join(counted(origin, origin) for origin in _INPUT if counts[origin])
    own = [counted(origin, origin) for origin in ("echo", "summary") if counts[origin]]
    inputs = counted("input", *_INPUT) + (f" ({sources})" if sources else "")
    return ", ".join([inputs, counted("agent", "agent"), *own])
