"""Adding to the operator's YAML by inserting text, so that every comment and quirk of theirs stays."""

import difflib
from collections.abc import Collection
from typing import Any

import yaml

from gateway.harnesses.settings_files import CannotConnect

_NO_FOLDING = 2**30


def set_key(text: str, key: str, value: Any) -> str:
    """Append a top-level key that the text lacks."""
    line = f"{key}: {_flow(value)}"
    _block_root(text.removeprefix("\ufeff"), f"Add this line yourself:\n  {line}")
    return _like(text, f"{_ended(text)}{line}\n")


def add_entry(text: str, key: str, entry: Any, name: str | None = None) -> str:
    """Add to the list under the top-level `key`; with `name`, to the table there."""
    body = text.removeprefix("\ufeff")
    bom = text.removesuffix(body)
    item = _flow(entry) if name is None else f"{_flow(name)}: {_flow(entry)}"
    line = item if name else f"- {item}"
    root = _block_root(body, f"Add this under `{key}` yourself:\n  {line}")
    found = next((pair for pair in (root.value if root else ()) if pair[0].value == key), None)
    if found is None:
        return _like(text, f"{_ended(text)}{key}:\n  {line}\n")
    heading, value = found
    if isinstance(value, yaml.CollectionNode) and value.flow_style:
        at = value.start_mark.index + 1
        return bom + body[:at] + item + (", " if value.value else "") + body[at:]
    indent = 2
    if isinstance(value, yaml.CollectionNode):
        indent = value.start_mark.column
    else:  # left empty, or written as `null`
        body = body[: value.start_mark.index] + body[value.end_mark.index :]
    body = _ended(body)
    at = body.index("\n", heading.end_mark.index) + 1
    return _like(text, f"{bom}{body[:at]}{' ' * indent}{line}\n{body[at:]}")


def revert(now: str, before: str, after: str, keep: Collection[str] = ()) -> str:
    """Take back the lines that changed from `before` to `after`, where they still stand as written."""
    old, new, lines = (text.splitlines(keepends=True) for text in (before, after, now))
    changes = difflib.SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes()
    for kind, old_from, old_to, new_from, new_to in changes:
        ours = new[new_from:new_to]
        had = "".join(old[old_from:old_to])
        kept = [line for line in ours if any(text in line and text not in had for text in keep)]
        if kind == "replace" and not kept and "".join(ours) in (joined := "".join(lines)):
            lines = joined.replace("".join(ours), had, 1).splitlines(keepends=True)
        elif kind == "insert":
            # A heading that we added stays: the operator may have put entries of their own under it.
            gone = [line for line in ours if line not in kept and not line.rstrip().endswith(":")]
            lines = [line for line in lines if line not in gone]
    return "".join(lines)


def _block_root(body: str, advice: str) -> yaml.MappingNode | None:
    root = yaml.compose(body)
    if root is None or (isinstance(root, yaml.MappingNode) and not root.flow_style):
        return root
    raise CannotConnect(f"The file is not in YAML's block style. {advice}")


def _flow(value: Any) -> str:
    return yaml.safe_dump(
        [value], default_flow_style=True, width=_NO_FOLDING, allow_unicode=True, sort_keys=False
    ).strip()[1:-1]


def _ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


def _like(original: str, text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in original else text
