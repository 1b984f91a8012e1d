"""Parsing a request as strict JSON, without parsing again the history that the agent's last request had.

Parsing 400 KB would cost more than all else that the door does, and nearly all of it came a moment ago. So
the items of the long lists are remembered with their text. The same text there is the same value,
since an object's text ends by itself. The values are shared between requests, so nobody may change them.
"""

import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from cachetools import LRUCache

from gateway.base.loose_json import Json
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.doors.model.provider_tools import provider_tools

_LONG_LISTS = ("messages", "input", "tools", "system")
_MOST_REMEMBERED = 32 * 2**20  # characters, for all agents together
_OPENING = 4096  # So many characters of a list tell one conversation from another.
_ITEM_OVERHEAD = 200
_UNCOUNTED = 2**20  # A body of this size cannot hold so many values that they would stall the gateway.
_MOST_ITEMS = 20_000
_UNSETTLED = 8  # Clients still change the last few items, for example to move a cache marker.
_KNOWN_ITEM_COST = 32  # An item that is known costs about as much as so many new characters.
_MARK = re.compile(r"[ \t\n\r]*([{}\[\],:])[ \t\n\r]*")


class Parsed(NamedTuple):
    body: Json
    # The same, with only those items in its long lists that would have the provider do something.
    with_tools: Json
    cost: int  # The work on it is like that on a body of this size that is all new.


class _Item(NamedTuple):
    text: str  # with the comma or the bracket after it
    value: Json
    is_last: bool
    has_tools: bool


class _Known(NamedTuple):
    items: list[_Item]
    settled: str  # the text of all but the last few, which one comparison covers
    size: int


class _UnusualError(Exception):
    """The text is not a plain object whose long lists hold objects. It may not be JSON at all."""


@dataclass(slots=True)
class _Source:
    """A request's text, and what reading it has cost. Past `most_cost` it reads as if it ended there."""

    text: str
    most_cost: int | None = None
    cost: int = 0

    def value_at(self, start: int, depth: int) -> tuple[Any, int]:
        if self.most_cost is None:
            value, end = strict_json.value_at(self.text, start, depth=depth)
        else:
            affordable = self.text[start : start + max(0, self.most_cost - self.cost)]
            value, length = strict_json.value_at(affordable, 0, depth=depth)
            end = start + length
        self.cost += end - start + _KNOWN_ITEM_COST
        return value, end


class Parser:
    """Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lists: LRUCache[tuple[str, str, str], _Known] = LRUCache(_MOST_REMEMBERED, lambda it: it.size)

    def parse(self, agent: str, content: bytes) -> Parsed:
        with suppress(_UnusualError, ValueError, RecursionError):
            if len(content) <= _UNCOUNTED or not strict_json.has_too_many_values(content):
                return self._object(agent, _Source(content.decode()))
        body = strict_json.loads(content)  # If it is not JSON, this says why.
        if not isinstance(body, dict):
            raise Problem(400, "bad_json", "The body must be a JSON object.")
        return Parsed(body, body, len(content))

    def parse_if_cheap(self, agent: str, content: bytes, most_cost: int) -> Parsed | None:
        """It is quick enough for an event loop. If it gives None, `parse` has the answer."""
        with suppress(_UnusualError, ValueError, RecursionError, Problem):
            if len(content) <= _UNCOUNTED:
                return self._object(agent, _Source(content.decode(), most_cost))
        return None

    def _object(self, agent: str, source: _Source) -> Parsed:
        body, with_tools, text = Json(), Json(), source.text
        mark, at = _mark(text, 0, "{")
        while mark != "}":
            key, at = source.value_at(at, depth=1)
            if not isinstance(key, str) or key in body:
                raise _UnusualError
            _, at = _mark(text, at, ":")
            if key in _LONG_LISTS and text.startswith("[", at) and not _is_empty_list(text, at):
                items, at = self._items(agent, key, source, at)
                body[key] = [item.value for item in items]
                acting = [item for item in items if item.has_tools]  # These are walked again each time.
                with_tools[key] = [item.value for item in acting]
                source.cost += _KNOWN_ITEM_COST * len(items) + sum(len(item.text) for item in acting)
            else:
                body[key], at = source.value_at(at, depth=1)
                with_tools[key] = body[key]
            mark, at = _mark(text, at, ",}")
        if at < len(text):
            raise _UnusualError
        return Parsed(body, with_tools, source.cost)

    def _items(self, agent: str, key: str, source: _Source, start: int) -> tuple[list[_Item], int]:
        text, items = source.text, list[_Item]()
        name = agent, key, text[start : start + _OPENING]
        with self._lock:
            known = self._lists.get(name, _Known([], "", 0))
        at = first = _mark(text, start, "[")[1]
        if text.startswith(known.settled, at):
            items, at = known.items[:-_UNSETTLED], at + len(known.settled)
        earlier = iter(known.items[len(items) :])
        while not (items and items[-1].is_last):
            if len(items) >= _MOST_ITEMS:
                raise _UnusualError
            if not ((item := next(earlier, None)) and text.startswith(item.text, at)):
                item = _item_at(key, source, at)
            items.append(item)
            at += len(item.text)
        size = 2 * (at - start) + _ITEM_OVERHEAD * len(items)
        if at - start > _OPENING and size <= _MOST_REMEMBERED:
            settled = text[first : at - sum(len(item.text) for item in items[-_UNSETTLED:])]
            with self._lock:
                self._lists[name] = _Known(items, settled, size)
        return items, at


def _item_at(key: str, source: _Source, start: int) -> _Item:
    value, end = source.value_at(start, depth=2)
    if not isinstance(value, dict):
        raise _UnusualError
    mark, end = _mark(source.text, end, ",]")
    return _Item(source.text[start:end], value, mark == "]", bool(provider_tools({key: [value]})))


def _mark(text: str, at: int, expected: str) -> tuple[str, int]:
    """The punctuation at this place, and where the next thing begins."""
    if not (found := _MARK.match(text, at)) or found[1] not in expected:
        raise _UnusualError
    return found[1], found.end()


def _is_empty_list(text: str, at: int) -> bool:
    return text.startswith("]", _mark(text, at, "[")[1])
