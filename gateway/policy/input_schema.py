"""The arguments that a tool's JSON Schema declares, at any depth. The work on a schema is bounded."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gateway.base.loose_json import Json, mapping

LONGEST_TEXT = 1000  # No more of a name or a description is read.

_MOST_STEPS = 20_000  # for one tool
_ALTERNATIVES = ("anyOf", "oneOf", "allOf", "then", "else", "items", "prefixItems")


@dataclass(frozen=True)
class Argument:
    name: str
    forms: list[Json]  # Its schema, with its alternatives and its items.
    siblings: Collection[str]
    is_required: bool

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.name)

    @cached_property
    def about(self) -> str:
        return next(iter(self._declared("description")), "").lower()

    @cached_property
    def choices(self) -> list[str]:
        lists = (each["enum"] for each in self.forms if isinstance(each.get("enum"), list))
        return [*self._declared("const"), *(str(choice) for each in lists for choice in each)]

    @property
    def is_flag(self) -> bool:
        return "boolean" in self._declared("type")

    @property
    def is_list(self) -> bool:
        return "array" in self._declared("type")

    @cached_property
    def is_free(self) -> bool:
        """Whether it can hold text of the caller's choosing."""
        typed = (
            each["type"] for each in self.forms if "type" in each and not {"enum", "const"} & each.keys()
        )
        types = {word for each in typed for word in words_of(str(each))} - {"null", "array"}
        return bool(types - {"boolean", "number", "integer"}) or not (types or self.choices)

    def has_format(self, *formats: str) -> bool:
        return any(each in formats for each in self._declared("format"))

    def _declared(self, key: str) -> list[str]:
        return [str(each[key])[:LONGEST_TEXT] for each in self.forms if key in each]


def words_of(name: str) -> list[str]:
    """The words of a name in snake, kebab or camel case."""
    found = re.findall(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", name[:LONGEST_TEXT])
    return [word.lower() for word in found]


def arguments_of(schema: Any) -> list[Argument] | None:
    """Returns None if it is no schema, is too large, or refers to something that it does not hold."""
    try:
        return _Walk(schema).arguments() if isinstance(schema, dict) else None
    except _Unreadable:
        return None


class _Unreadable(Exception):
    pass


class _Walk:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._steps = 0

    def arguments(self) -> list[Argument]:
        found, pending, seen = [], self._forms(self._root), set()
        while pending:
            if id(schema := pending.pop()) in seen:
                continue
            seen.add(id(schema))
            named, required = mapping(schema.get("properties")), schema.get("required")
            needed = set(map(str, required)) if isinstance(required, list) else set()
            for name, each in named.items():
                found.append(Argument(name, forms := self._forms(each), named, name in needed))
                pending += forms
            unnamed = [schema.get("additionalProperties"), *mapping(schema.get("patternProperties")).values()]
            pending += self._forms(unnamed)
        return found

    def _forms(self, schema: Any) -> list[Json]:
        forms: dict[int, Json] = {}
        pending = [schema]
        while pending:
            self._steps += 1
            if self._steps > _MOST_STEPS:
                raise _Unreadable
            if isinstance(node := pending.pop(), list):
                pending += node
            elif isinstance(node, dict) and id(node) not in forms:
                forms[id(node)] = node
                self._steps += len(node["enum"]) // 10 if isinstance(node.get("enum"), list) else 0
                pending += (node[key] for key in _ALTERNATIVES if key in node)
                pending += [self._target(str(node["$ref"]))] if "$ref" in node else []
        return list(forms.values())

    def _target(self, reference: str) -> Any:
        start, *steps = reference[:LONGEST_TEXT].split("/")
        node: Any = self._root if start == "#" else None
        for step in steps:
            keyed = {str(at): each for at, each in enumerate(node[:100])} if isinstance(node, list) else node
            node = mapping(keyed).get(step.replace("~1", "/").replace("~0", "~"))
        if node is None:
            raise _Unreadable
        return node
