"""The parts of a command that its program's description does not list as safe.

Programs have too many options that write, run or connect for a list of those to be complete. So the
description lists the safe ones, and an entry with `only_known` permits nothing beyond them.
"""

import re
from collections.abc import Iterator

from gateway.policy.shell.knowledge import Knowledge, regex
from gateway.policy.shell.options import Invocation
from gateway.policy.shell.steps import is_known

_URL = re.compile(r"(?:[\w-]++=)?[A-Za-z][\w+]*+://")
_QUESTIONS = ("--help", "--version")
_SHORT_QUESTIONS = ("-h", "-v", "-V", "-version")  # Beside other words, these may mean something else.
_SETTING = re.compile(r"[A-Za-z_]\w*+=")
# In these roles a word is data, or is read as a host already. In any other, a URL may be fetched.
_MAY_BE_URL = ("text", "pattern", "script", "data", "url", "host", "remote", "line", "pair", "patch", "name")


def unknowns(found: Invocation, knowledge: Knowledge) -> Iterator[tuple[str, str]]:
    """A short name and the word itself, for the first unknown of each kind."""
    entry = found.entry
    word = next((word for word in found.unlisted if word not in _QUESTIONS), None)
    if word and not entry.any_flag and not (found.own == [word] and word in _SHORT_QUESTIONS):
        flag = word.partition("=")[0] if word.startswith("--") or entry.single_dash else word[:2]
        yield f"{found.name} with {flag if is_known(flag) else 'a flag'}, which is not known", word
    if name := unknown_task(found, knowledge) or _unknown_operand(found):
        yield f"{found.name} with a task or argument that is not known", name
    if url := next(
        (word for role, word, _ in found.values if role not in _MAY_BE_URL and _URL.match(word)), ""
    ):
        yield f"{found.name} with a URL", url
    if entry.loads_project and not found.commands:  # Some then open a shell, and read commands from a pipe.
        yield f"{found.name} with no command", ""


def unknown_task(found: Invocation, knowledge: Knowledge) -> str | None:
    """The name in a subcommand's place, as in `npm run NAME`, if it is not that of a known task."""
    known = found.entry.known_operands
    is_task = (
        found.entry.operands == ("argument",) and len(found.path) > 1 and not knowledge.knows(found.name)
    )
    return found.path[-1] if known and is_task and not regex(known)(found.path[-1]) else None


def _unknown_operand(found: Invocation) -> str | None:
    if found.entry.known_operands is None:
        return None
    if "task" in found.entry.operands or "argument" in found.entry.operands:
        words = [word for role, word, _ in found.values if role == "task" and not _SETTING.match(word)]
    else:
        words = [*found.operands, *(word for role, word, _ in found.values if role in ("attached", "task"))]
    return next((word for word in words if not regex(found.entry.known_operands)(word)), None)
