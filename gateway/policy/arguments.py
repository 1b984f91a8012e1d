"""Finding an argument by name, in every spelling that a server may take for it.

`to`, `To`, `to[]` and `to[0]` are repeats of one argument, and `message[to]` is `to` inside `message`.
A service that is built on protocol buffers, as Google's are, takes `labelIds` and `label_ids` for one field,
and `message.to` in a query for `to` inside `message`.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from gateway.call import Call

ABSENT = object()

_BETWEEN_WORDS = re.compile(r"(?<=[^\W_])_(?=[^\W_])")


def steps(name: str) -> tuple[str, ...]:
    """The keys that a name in bracket form stands for, without list indexes."""
    if "[" not in name:
        return (name,)
    first, *rest = name.replace("]", "").split("[")
    return (first, *(step for step in rest if step and not step.isdecimal()))


def folded(name: str) -> str:
    """One spelling for a name in any case, with or without underscores between its words."""
    return _BETWEEN_WORDS.sub("", name.strip()).casefold()


def find(node: Any, keys: tuple[str, ...], *, fold: bool) -> Iterator[Any]:
    """Every value at `keys`, lists flattened: ABSENT where a branch lacks it, None for an empty list.

    With `fold`, every spelling of a name counts, and `keys` must be `folded` already.
    """
    if isinstance(node, list | tuple):
        if not node:
            yield ABSENT if keys else None
        for item in node:
            yield from find(item, keys, fold=fold)
        return
    if not keys:
        yield node
        return
    found = False
    for name, value in node.items() if isinstance(node, Mapping) else ():
        path = steps(folded(name) if fold else name)
        if fold and "." in name and (dotted := tuple(".".join(path).split("."))) == keys[: len(dotted)]:
            path = dotted
        if path == keys[: len(path)]:
            found = True
            yield from find(value, keys[len(path) :], fold=fold)
        elif keys == path[: len(keys)]:
            found = True
            yield {path[len(keys)]: value}
    if not found:
        yield ABSENT


def has_only(call: Call, names: frozenset[str]) -> bool:
    """Whether every top-level argument and every query parameter is one of `names`."""
    args = {} if call.args is None else call.args
    if call.opaque_body or not isinstance(args, dict):
        return False
    return all(name in names or steps(name)[0] in names for name in (*args, *call.query))


def strings(node: Any) -> Iterator[str]:
    """Every text in a JSON value, keys included."""
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
        elif isinstance(node, dict):
            pending += node
            pending += node.values()
        elif isinstance(node, list):
            pending += node
