"""Which folders a line erases, where that takes more than one command's operands to tell."""

from collections.abc import Iterable, Sequence

from gateway.policy.globs import normal_file
from gateway.policy.shell.options import Invocation
from gateway.policy.shell.steps import TREE, Step, is_known

# With one of these, `find` also acts on files that its name test did not match.
_WIDENING = frozenset({"-o", "-or", "!", "-not", ",", "("})
_ACTIONS = frozenset({"-delete", "-exec", "-ok"})


def moved_into(folders: Sequence[str], earlier: Iterable[Step]) -> list[str]:
    """What the earlier steps moved into these folders, and is lost with them."""
    starts = tuple(normal_file(folder).removesuffix("**") for folder in folders)
    movers = (step for step in earlier if step.removes and not step.erases)
    filling = (step for step in movers if any(normal_file(path).startswith(starts) for path in step.writes))
    return [source for step in filling for source in step.removes]


def narrow_to_name(steps: Sequence[Step], found: Invocation) -> None:
    """`find src -name X -delete` erases what is named X, and not all of src. The first step is the search."""
    name = next((word for role, word, _ in found.values if role == "name"), None)
    if name is None or name not in found.own or "/" in name or not is_known(name):
        return
    if _WIDENING.intersection(found.own) or _ACTIONS.intersection(found.own[: found.own.index(name)]):
        return
    searched = {path.removesuffix(TREE).rstrip("/") + TREE for path in (*steps[0].lists, *steps[0].removes)}
    for step in steps:
        step.erases = [f"{path}/{name}" if path in searched else path for path in step.erases]
