"""Changing a YAML file that a person wrote. It is edited as text, so their comments and layout stay."""

import re
from typing import Any

import yaml

from gateway.base.console import ExplainedError

_NO_FOLDING = 2**30
_BOM = "\ufeff"


def set_key(text: str, key: str, value: Any) -> str:
    """Append a top-level key that the text lacks."""
    line = f"{key}: {flow(value)}"
    _block_root(text.removeprefix(_BOM), f"Add this line yourself:\n  {line}")
    return _appended(text, line)


def add_entry(text: str, key: str, entry: Any, name: str | None = None) -> str:
    """Add to the list under the top-level `key`; with `name`, to the table there."""
    line = f"- {flow(entry)}" if name is None else f"{flow(name)}: {flow(entry)}"
    return add_lines(text, key, [(line, "")])


def add_lines(text: str, key: str, lines: list[tuple[str, str]]) -> str:
    """Put entries first under the top-level `key`. Each is a line in block style, with a comment for it."""
    if not lines:
        return text
    body = text.removeprefix(_BOM)
    bom = text.removesuffix(body)
    block = [f"{line}  # {comment}" if comment else line for line, comment in lines]
    root = _block_root(body, "\n  ".join([f"Add this under `{key}` yourself:", *block]))
    found = next((pair for pair in (root.value if root else ()) if pair[0].value == key), None)
    if found is None:
        return _appended(text, "\n  ".join([f"{key}:", *block]))
    heading, value = found
    if isinstance(value, yaml.CollectionNode) and value.flow_style and value.value:
        at = value.value[0][0] if isinstance(value, yaml.MappingNode) else value.value[0]
        items = "".join(f"{line.removeprefix('- ')}, " for line, _ in lines)
        return bom + body[: at.start_mark.index] + items + body[at.start_mark.index :]
    indent = 2
    if isinstance(value, yaml.CollectionNode) and value.value:
        indent = _indent_after(body, heading)
    else:  # It is left empty, or written as `null` or `[]`.
        body = body[: value.start_mark.index].rstrip(" ") + body[value.end_mark.index :]
    body = _ended(body)
    at = body.index("\n", heading.end_mark.index) + 1
    inserted = "".join(f"{' ' * indent}{line}\n" for line in block)
    return _like(text, f"{bom}{body[:at]}{inserted}{body[at:]}")


def remove_entry(text: str, key: str, entry_id: str) -> str:
    """Take the entry with this `id` out of the list under the top-level `key`, if it is there."""
    body, advice = text.removeprefix(_BOM), f"Take `{entry_id}` out of `{key}` yourself."
    root = _block_root(body, advice)
    lists = (value for name, value in (root.value if root else ()) if name.value == key)
    for entries in (each for each in lists if isinstance(each, yaml.SequenceNode)):
        for entry in (each for each in entries.value if isinstance(each, yaml.MappingNode)):
            if any((name.value, value.value) == ("id", entry_id) for name, value in entry.value):
                if entries.flow_style:
                    raise ExplainedError(f"`{key}` is not in YAML's block style. {advice}")
                start = body.rfind("\n", 0, body.rindex("-", 0, entry.start_mark.index)) + 1
                end = _ended(body).index("\n", _end_of(entry) - 1) + 1
                return text.removesuffix(body) + body[:start] + body[end:]
    return text


def _end_of(node: yaml.Node) -> int:
    """A collection in block style ends only where the next node starts, after any comments on that one."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end_of(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return int(node.end_mark.index)


def flow(value: Any) -> str:
    """The value as YAML on one line."""
    style: dict[str, Any] = {"default_flow_style": True, "allow_unicode": True, "sort_keys": False}
    text: str = yaml.safe_dump([value], width=_NO_FOLDING, **style).strip()
    if "\n" in text:  # Only double quotes can hold a line break as an escape.
        text = yaml.safe_dump([value], width=_NO_FOLDING, default_style='"', **style).strip()
    return text[1:-1]


def _indent_after(body: str, heading: yaml.Node) -> int:
    """A node's own column will not do, since that of a list with an anchor is the anchor's."""
    lines = body[heading.end_mark.index :].splitlines()[1:]
    first = next(line for line in lines if line.strip() and not line.lstrip().startswith("#"))
    return len(first) - len(first.lstrip(" "))


def _block_root(body: str, advice: str) -> yaml.MappingNode | None:
    root = yaml.compose(body)
    if root is None or (isinstance(root, yaml.MappingNode) and not root.flow_style):
        return root
    raise ExplainedError(f"The file is not in YAML's block style. {advice}")


def _appended(text: str, lines: str) -> str:
    """The lines go before a `...` that ends the document."""
    ended = _ended(text)
    at = end.start() if (end := re.search(r"^\.\.\.\s", ended, re.MULTILINE)) else len(ended)
    return _like(text, f"{ended[:at]}{lines}\n{ended[at:]}")


def _ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


def _like(original: str, text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in original else text
