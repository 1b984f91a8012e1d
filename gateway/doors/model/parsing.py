"""Parsing a request as strict JSON, without parsing again the history that the agent's last request had.

Parsing 400 KB would cost more than all else that the door does, and nearly all of it came a moment ago. So
the items of the long lists are remembered with their text. The same text there is the same value,
since an object's text ends by itself. The values are shared between requests, so nobody may change them.
"""

import re
import threading
from typing import NamedTuple

from cachetools import LRUCache

from gateway.base.loose_json import Json
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.doors.model.provider_tools import provider_tools

_LONG_LISTS = ("messages", "input", "tools", "system")
_MOST_REMEMBERED = 16 * 2**20  # characters, for all agents together
_OPENING = 4096  # So many characters of a list tell one conversation from another.
_ITEM_OVERHEAD = 200
_UNCOUNTED = 2**20  # A body of this size cannot hold so many values that they would stall the gateway.
_MOST_ITEMS = 20_000
_MARK = re.compile(r"[ \t\n\r]*([{}\[\],:])[ \t\n\r]*")


class Parsed(NamedTuple):
    body: Json
    # The same, with only those items in its long lists that would have the provider do something.
    with_tools: Json


class _Item(NamedTuple):
    text: str  # with the comma or the bracket after it
    value: Json
    is_last: bool
    has_tools: bool


class _Known(NamedTuple):
    items: list[_Item]
    size: int


class _UnusualError(Exception):
    """The text is not a plain object whose long lists hold objects. It may not be JSON at all."""


class Parser:
    """Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lists: LRUCache[tuple[str, str, str], _Known] = LRUCache(_MOST_REMEMBERED, lambda it: it.size)

    def parse(self, agent: str, content: bytes) -> Parsed:
        try:
            if len(content) > _UNCOUNTED and strict_json.has_too_many_values(content):
                raise _UnusualError
            return self._object(agent, content.decode())
        except (_UnusualError, ValueError, RecursionError):
            body = strict_json.loads(content)  # If it is not JSON, this says why.
        if not isinstance(body, dict):
            raise Problem(400, "bad_json", "The body must be a JSON object.")
        return Parsed(body, body)

    def _object(self, agent: str, text: str) -> Parsed:
        parsed, (mark, at) = Parsed({}, {}), _mark(text, 0, "{")
        while mark != "}":
            key, at = strict_json.value_at(text, at, depth=1)
            if not isinstance(key, str) or key in parsed.body:
                raise _UnusualError
            _, at = _mark(text, at, ":")
            if key in _LONG_LISTS and text.startswith("[", at) and not _is_empty_list(text, at):
                items, at = self._items(agent, key, text, at)
                parsed.body[key] = [item.value for item in items]
                parsed.with_tools[key] = [item.value for item in items if item.has_tools]
            else:
                parsed.body[key], at = strict_json.value_at(text, at, depth=1)
                parsed.with_tools[key] = parsed.body[key]
            mark, at = _mark(text, at, ",}")
        if at < len(text):
            raise _UnusualError
        return parsed

    def _items(self, agent: str, key: str, text: str, start: int) -> tuple[list[_Item], int]:
        name, items = (agent, key, text[start : start + _OPENING]), list[_Item]()
        with self._lock:
            earlier = iter(self._lists.get(name, _Known([], 0)).items)
        _, at = _mark(text, start, "[")
        while True:
            if not ((item := next(earlier, None)) and text.startswith(item.text, at)):
                item = _item_at(key, text, at)
            items.append(item)
            at += len(item.text)
            if item.is_last:
                break
            if len(items) >= _MOST_ITEMS:
                raise _UnusualError
        if _OPENING < (size := at - start + _ITEM_OVERHEAD * len(items)) <= _MOST_REMEMBERED:
            with self._lock:
                self._lists[name] = _Known(items, size)
        return items, at


def _item_at(key: str, text: str, start: int) -> _Item:
    value, end = strict_json.value_at(text, start, depth=2)
    if not isinstance(value, dict):
        raise _UnusualError
    mark, end = _mark(text, end, ",]")
    return _Item(text[start:end], value, mark == "]", bool(provider_tools({key: [value]})))


def _mark(text: str, at: int, expected: str) -> tuple[str, int]:
    """The punctuation at this place, and where the next thing begins."""
    if not (found := _MARK.match(text, at)) or found[1] not in expected:
        raise _UnusualError
    return found[1], found.end()


def _is_empty_list(text: str, at: int) -> bool:
    return text.startswith("]", _mark(text, at, "[")[1])
