"""Which folders a line erases, where that takes more than one command's operands to tell."""

import re
from collections.abc import Callable, Iterable, Sequence

from gateway.policy.globs import normal_file
from gateway.policy.shell.options import Invocation
from gateway.policy.shell.steps import TREE, Step, is_known

# With one of these, `find` also acts on files that its name test did not match.
_WIDENING = frozenset({"-o", "-or", "!", "-not", ",", "("})
_ACTIONS = frozenset({"-delete", "-exec", "-ok"})
_FILE_NAME = re.compile(r"[^/]\.[A-Za-z]\w{0,6}\Z")


def moved_to_be_erased(step: Step, may_erase: Callable[[str], bool]) -> list[str]:
    """The folders that it moves to where any later call may erase them unasked.

    A decision never looks at the disk, so a name with an extension is taken for a file's.
    """
    targets = [path for path in step.writes if path.endswith(TREE)]
    if not targets or not all(map(may_erase, targets)):
        return []
    moved = (path for path in step.removes if path.endswith(TREE))
    return [path for path in moved if not _FILE_NAME.search(path.removesuffix(TREE))]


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
