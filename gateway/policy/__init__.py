"""The policy engine: `load_policy` compiles YAML files, and `decide` judges a call by the result."""

from gateway.policy.builtin import Protected
from gateway.policy.decision import Decision, Limit, Verdict, destination
from gateway.policy.judge import (
    OWN_TOOL,
    decide,
    incidental_args,
    names_host,
    paths_to_resolve,
    paths_written,
)
from gateway.policy.load import Policy, load_policy

__all__ = [
    "OWN_TOOL",
    "Decision",
    "Limit",
    "Policy",
    "Protected",
    "Verdict",
    "decide",
    "destination",
    "incidental_args",
    "load_policy",
    "names_host",
    "paths_to_resolve",
    "paths_written",
]
