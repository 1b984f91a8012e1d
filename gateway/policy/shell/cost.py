"""What judging a call's steps will cost, worked out before any entry is tried.

The weights are in the unit of `Reading.spend`. They need only be right to within a small factor.
"""

from collections.abc import Iterable, Mapping, Sequence

from gateway.policy.shell.steps import TREE, Reading, Step
from gateway.policy.wildcards import is_wild

Resolved = Mapping[str, tuple[str, ...]]


def affordable(steps: Sequence[Step], resolved: Resolved) -> int:
    """How many of the steps, from the first on, can be judged within the bound on work."""
    judging = Reading()
    for count, step in enumerate(steps):
        if not _affords(judging, step, resolved):
            return count
    return len(steps)


def _affords(judging: Reading, step: Step, resolved: Resolved) -> bool:
    """The entries are tried once for each host, and again for each file that changes."""
    rounds = max(len(set(step.hosts)), 1)
    words = (*step.argv, *step.environment, *step.processes, *step.addresses, step.stdin)
    once = 900 + sum(80 + len(word) // 4 for word in words)
    cwd = len(step.cwd or "")
    for path in _with_real(step.reads, resolved):
        once += _weight(path)
        if not judging.affords(rounds * (_weight(path) + cwd)):
            return False
    for path in _with_real((*step.writes, *step.removes, *step.erases), resolved):
        if not judging.affords(rounds * (2 * _weight(path) + cwd) + once // 3):
            return False
    listed = _with_real((*step.lists, step.cwd or ""), resolved)
    return all(judging.affords(_weight(path) // 4) for path in listed) and judging.affords(rounds * once)


def _with_real(paths: Iterable[str], resolved: Resolved) -> Iterable[str]:
    for path in paths:
        yield path
        yield from resolved.get(path.removesuffix(TREE) or "/", ())


def _weight(path: str) -> int:
    """A path with wildcards is compared with the patterns name by name."""
    if not is_wild(path):
        return 200 + len(path)
    names = path.split("/")
    return (
        400
        + 10 * len(path)
        + 150 * len(names)
        + 5_000 * sum(is_wild(name[:2]) and name != "**" for name in names)
    )
