"""Changing values in JSON5 or YAML that a person wrote. Only the text of what changes is touched.

Libraries give the meaning of both formats, but none keeps all of a file's comments and layout. So this finds
where each value stands, and edits the text there. The caller checks that the result means what it should.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import yaml

from gateway.base.document_edit import flow

Keys = tuple[Any, ...]

_GONE = object()
_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_NO_FOLDING = 2**30


@dataclass
class _Node:
    start: int
    end: int
    is_bracketed: bool = False
    members: "list[_Member]" = field(default_factory=list)


@dataclass
class _Member:
    key: object  # an index, in a list
    start: int
    value: _Node


class _Editor(ABC):
    comment: ClassVar[str]

    def __init__(self, text: str) -> None:
        self.text = text

    def edited(self, old: Any, new: Any) -> str:
        for keys, value in _differences(old, new, ()):
            self._apply(keys, value, new)
        return self.text

    @abstractmethod
    def _root(self) -> _Node: ...

    @abstractmethod
    def _written(self, value: Any, indent: str | None) -> str:
        """A value within brackets. With no `indent` it is on one line."""

    def _apply(self, keys: Keys, value: Any, new: Any) -> None:
        parent, wanted = self._root(), new
        for key in keys[:-1]:
            member, wanted = _member(parent, key), wanted[key]
            # What an alias or a merge stands for is spelled out, and so is a block that would be left empty.
            if member is None or not (member.value.is_bracketed or (member.value.members and wanted)):
                return self._set(parent, key, wanted)
            parent = member.value
        if value is not _GONE:
            self._set(parent, keys[-1], value)
        elif member := _member(parent, keys[-1]):
            self._remove(parent, member)

    def _set(self, parent: _Node, key: object, value: Any) -> None:
        if member := _member(parent, key):
            written = self._written(value, self._indent_in(parent))
            gap = " " if member.value.start == member.value.end else ""
            return self._splice(member.value.start, member.value.end, gap + written)
        indent, close = self._indent_in(parent), parent.end - 1
        written = self._written(value, indent)
        if not isinstance(key, int):
            written = f"{self._written(key, None)}: {written}"
        last = parent.members[-1].value.end if parent.members else None
        has_comma = last is not None and self._comma_after(last) is not None
        lead = f"\n{indent}" if indent is not None else " " if last else ""
        at = len(self.text[:close].rstrip())
        self._splice(at, at, lead + written + ("," if has_comma else ""))
        if last is not None and not has_comma:
            self._splice(last, last, ",")

    def _remove(self, parent: _Node, member: _Member) -> None:
        comma = self._comma_after(member.value.end)
        if comma is not None:
            self._splice(comma, comma + 1, "")
        self._cut(member.start, member.value.end)
        if comma is None and len(parent.members) > 1:  # The one before it is now the last.
            before = self._comma_after(parent.members[-2].value.end) or 0
            self._splice(before, before + 1, "")

    def _cut(self, start: int, end: int) -> None:
        """A line goes too if nothing is left on it."""
        before, after = self.text[:start], self.text[end:]
        if re.search(r"(\A|\n)[ \t]*\Z", before[-200:]) and (rest := re.match(r"[ \t]*(\n|\Z)", after)):
            self.text = before.rstrip(" \t") + after[rest.end() :]
        elif before.rstrip(" \t").endswith(","):
            self.text = before.rstrip(" \t") + after
        else:
            self.text = before + after.lstrip(" \t")

    def _comma_after(self, end: int) -> int | None:
        found = re.compile(rf"(?:\s|{self.comment})*+,", re.DOTALL).match(self.text, end)
        return found.end() - 1 if found else None

    def _indent_in(self, parent: _Node) -> str | None:
        """The indentation of its members, or None if they share a line with its brackets."""
        if "\n" not in self.text[parent.start : parent.end]:
            return None
        at = parent.members[-1].start if parent.members else parent.end - 1
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line.removesuffix(line.lstrip(" \t")) + ("" if parent.members else "  ")

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]


class Json5Editor(_Editor):
    """What it adds is plain JSON, so a file that was plain JSON stays so."""

    comment = r"//[^\n]*|/\*.*?\*/"
    _TOKEN = re.compile(rf"{comment}|({_STRING}|[\[\]{{}}]|[^\s\[\]{{}}:,/\"']+)", re.DOTALL)

    def _root(self) -> _Node:
        tokens = (each for each in self._TOKEN.finditer(self.text) if each[1])
        return self._node(next(tokens), tokens)

    def _node(self, first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
        node = _Node(first.start(), first.end(), is_bracketed=first[0] in ("{", "["))
        while node.is_bracketed:
            token = next(tokens)
            if token[0] in ("}", "]"):
                node.end = token.end()
                break
            if first[0] == "[":
                node.members.append(_Member(len(node.members), token.start(), self._node(token, tokens)))
                continue
            key = token[0][1:-1] if token[0][0] in "\"'" else token[0]
            if "\\" in key:
                import json5

                (key,) = json5.loads(f"{{{token[0]}: 0}}")
            node.members.append(_Member(key, token.start(), self._node(next(tokens), tokens)))
        return node

    def _written(self, value: Any, indent: str | None) -> str:
        text = json.dumps(value, indent=None if indent is None else 2, ensure_ascii=False)
        return text.replace("\n", f"\n{indent}").encode(errors="backslashreplace").decode()


class YamlEditor(_Editor):
    comment = r"#[^\n]*"

    def _root(self) -> _Node:
        events = iter(yaml.parse(self.text, yaml.SafeLoader))
        return self._node(next(each for each in events if isinstance(each, yaml.NodeEvent)), events)

    def _node(self, first: Any, events: Iterator[Any]) -> _Node:
        start, end = first.start_mark.index, first.end_mark.index
        if not isinstance(first, yaml.CollectionStartEvent):  # A block of text ends with its line breaks.
            return _Node(start, start + len(self.text[start:end].rstrip()))
        node = _Node(start, end, is_bracketed=bool(first.flow_style))
        for event in events:
            after = event.end_mark.index
            if isinstance(event, yaml.CollectionEndEvent):
                node.end = after if node.is_bracketed else node.members[-1].value.end
                break
            opening = self._node(event, events)
            if isinstance(first, yaml.MappingStartEvent):
                key = event.value if isinstance(event, yaml.ScalarEvent) else None
                node.members.append(_Member(key, opening.start, self._node(next(events), events)))
            else:
                at = opening.start if node.is_bracketed else self._dash_before(opening.start)
                node.members.append(_Member(len(node.members), at, opening))
        return node

    def _dash_before(self, item: int) -> int:
        line = item
        while line > 0:
            line = self.text.rfind("\n", 0, line - 1) + 1
            if dash := re.compile(r" *-").match(self.text, line, item):
                return dash.end() - 1
        return item

    def _written(self, value: Any, indent: str | None) -> str:
        return flow(value)

    def _set(self, parent: _Node, key: object, value: Any) -> None:
        member, is_block = _member(parent, key), bool(value) and isinstance(value, dict | list)
        was_block = bool(member and member.value.members and not member.value.is_bracketed)
        if parent.is_bracketed or (member and not (is_block or was_block)):
            return super()._set(parent, key, value)
        first = parent.members[0].start
        indent = " " * (first - self.text.rfind("\n", 0, first) - 1)
        style: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": _NO_FOLDING}
        block = yaml.safe_dump([value] if isinstance(key, int) else {key: value}, **style)
        block = block.rstrip("\n").replace("\n", f"\n{indent}")
        if member:
            self._splice(member.start, member.value.end, block)
        else:
            at = parent.end + len(self.text[parent.end :].partition("\n")[0])
            self._splice(at, at, f"\n{indent}{block}")

    def _remove(self, parent: _Node, member: _Member) -> None:
        if parent.is_bracketed:
            super()._remove(parent, member)
        else:
            self._cut(member.start, member.value.end)


def _member(parent: _Node, key: object) -> _Member | None:
    return next((each for each in parent.members if each.key == key), None)


def _differences(old: Any, new: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    """Each place with its new value. What is added comes before what is removed, so no block runs empty."""
    if old == new and type(old) is type(new) and not isinstance(old, dict):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in new.items():
            yield from _differences(old.get(key, _GONE), value, (*keys, key))
        yield from (((*keys, key), _GONE) for key in old if key not in new)
    elif isinstance(old, list) and isinstance(new, list) and _keeps_order(old, new):
        added = [each for each in new if each not in old]
        yield from (((*keys, len(old) + index), each) for index, each in enumerate(added))
        yield from (((*keys, index), _GONE) for index in reversed(range(len(old))) if old[index] not in new)
    else:
        yield keys, new


def _keeps_order(old: Sequence[Any], new: Sequence[Any]) -> bool:
    """Whether `new` is `old` with some items taken out, and others appended."""
    return new == [*(each for each in old if each in new), *(each for each in new if each not in old)]
