"""The policy engine: `load_policy` compiles YAML files, and `decide` judges a call by the result.

`schema` has the keys of a file, and `sources` and `load` compile it into `rules`, each with a `match`.
`judge` decides. It has `shell` split a call into steps, and also asks `builtin` and the `workspace`.
`suggest` extends a file to an MCP server, with one of the `packs` or with `drafts`.

- A verdict depends on the call and the policy alone, so this package knows nothing of ours but the call and
  a few helpers in `gateway.base`.
- An entry that permits matches strictly, and one that restricts matches loosely.
- A call that matches nothing, or that cannot be judged, does not run.
"""

from gateway.policy.builtin import Protected
from gateway.policy.decision import Decision, Limit, Verdict, destination
from gateway.policy.judge import (
    OWN_TOOL,
    decide,
    incidental_args,
    is_unmatched,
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
    "is_unmatched",
    "load_policy",
    "names_host",
    "paths_to_resolve",
    "paths_written",
]
