"""Parsing a request as strict JSON, without parsing again the history that the agent's last request had.

Parsing 400 KB would cost more than all else that the door does, and nearly all of it came a moment ago. So
the items of the long lists are remembered with their text. The same text there is the same value,
since an object's text ends by itself. The values are shared between requests, so nobody may change them.
"""

import codecs
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from cachetools import LRUCache

from gateway.base.loose_json import Json
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.doors.model.provider_tools import has_provider_tools

_LONG_LISTS = ("messages", "input", "tools", "system")
_MOST_REMEMBERED = 32 * 2**20  # bytes, for all agents together
_OPENING = 4096  # So many bytes of a list tell one conversation from another.
_ITEM_OVERHEAD = 200
_UNCOUNTED = 2**20  # A body of this size cannot hold so many values that they would stall the gateway.
_MOST_ITEMS = 20_000
_UNSETTLED = 8  # Clients still change the last few items, for example to move a cache marker.
_MOST_UNSETTLED = 20  # Settling copies the whole text, so it waits for several items.
_KNOWN_ITEM_COST = 32  # An item that is known costs about as much as so many new bytes.
_FIRST_WINDOW, _GROWTH = 4096, 8
_MARK = re.compile(rb"[ \t\n\r]*([{}\[\],])[ \t\n\r]*")
_PLAIN_KEY = re.compile(rb'"([\w.-]+)"[ \t\n\r]*:[ \t\n\r]*')


class Parsed(NamedTuple):
    body: Json
    # The same, with only those items in its long lists that would have the provider do something.
    with_tools: Json
    cost: int  # The work on it is like that on a body of this size that is all new.


class _Item(NamedTuple):
    text: bytes
    value: Json
    has_tools: bool


class _Settled(NamedTuple):
    """The older items of a list. One comparison covers them, and they need no work one by one."""

    text: bytes  # with the comma after each
    items: list[_Item]
    values: list[Json]
    with_tools: list[_Item]

    @classmethod
    def of(cls, text: bytes, items: list[_Item]) -> "_Settled":
        return cls(text, items, [item.value for item in items], [item for item in items if item.has_tools])


class _Known(NamedTuple):
    settled: _Settled
    latest: list[_Item]
    size: int


_UNKNOWN = _Known(_Settled.of(b"", []), [], 0)


class _UnusualError(Exception):
    """The text is not a plain object whose long lists hold objects. It may not be JSON at all."""


@dataclass(slots=True)
class _Source:
    """A request's bytes, and what reading them has cost. Only what is new is decoded."""

    content: bytes
    most_cost: int | None = None
    cost: int = 0

    def value_at(self, start: int, depth: int) -> tuple[Any, int]:
        """A value's end is not known before it is parsed, so it is tried in ever larger windows."""
        window, rest = _FIRST_WINDOW, len(self.content) - start
        affordable = rest if self.most_cost is None else min(rest, max(0, self.most_cost - self.cost))
        while True:
            text, _ = codecs.utf_8_decode(self.content[start : start + min(window, affordable)])
            with suppress(ValueError):
                value, length = strict_json.value_at(text, 0, depth=depth)
                size = length if text.isascii() else len(text[:length].encode())
                self.cost += size + _KNOWN_ITEM_COST
                return value, start + size  # If a number was cut short, no mark follows it.
            if window >= affordable:
                raise _UnusualError
            window *= _GROWTH

    def key_at(self, start: int) -> tuple[str, int]:
        """A key that needs no decoding, and where its value begins."""
        if not (found := _PLAIN_KEY.match(self.content, start)):
            raise _UnusualError
        self.cost += len(found[0])
        return found[1].decode(), found.end()

    def mark_at(self, start: int, expected: bytes) -> tuple[bytes, int]:
        """The punctuation at this place, and where the next thing begins."""
        if not (found := _MARK.match(self.content, start)) or found[1] not in expected:
            raise _UnusualError
        return found[1], found.end()


class Parser:
    """Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lists: LRUCache[tuple[str, str, bytes], _Known] = LRUCache(_MOST_REMEMBERED, lambda it: it.size)

    def parse(self, agent: str, content: bytes) -> Parsed:
        with suppress(_UnusualError, ValueError, RecursionError, Problem):
            if len(content) <= _UNCOUNTED or not strict_json.has_too_many_values(content):
                return self._object(agent, _Source(content))
        body = strict_json.loads(content)  # If it is not JSON, this says why.
        if not isinstance(body, dict):
            raise Problem(400, "bad_json", "The body must be a JSON object.")
        return Parsed(body, body, len(content))

    def parse_if_cheap(self, agent: str, content: bytes, most_cost: int) -> Parsed | None:
        """It is quick enough for an event loop. If it gives None, `parse` has the answer."""
        with suppress(_UnusualError, ValueError, RecursionError, Problem):
            if len(content) <= _UNCOUNTED:
                return self._object(agent, _Source(content, most_cost))
        return None

    def _object(self, agent: str, source: _Source) -> Parsed:
        body, with_tools, content = Json(), Json(), source.content
        mark, at = source.mark_at(0, b"{")
        while mark != b"}":
            key, at = source.key_at(at)
            if key in body:
                raise _UnusualError
            is_list = key in _LONG_LISTS and content.startswith(b"[", at)
            if is_list and not content.startswith(b"]", first := source.mark_at(at, b"[")[1]):
                (settled, latest, _), at = self._items(agent, key, source, first)
                body[key] = settled.values + [item.value for item in latest]
                acting = settled.with_tools + [item for item in latest if item.has_tools]
                with_tools[key] = [item.value for item in acting]  # These are walked again each time.
                source.cost += _KNOWN_ITEM_COST * len(body[key]) + sum(len(item.text) for item in acting)
            else:
                body[key], at = source.value_at(at, depth=1)
                with_tools[key] = body[key]
            mark, at = source.mark_at(at, b",}")
        if at < len(content):
            raise _UnusualError
        return Parsed(body, with_tools, source.cost)

    def _items(self, agent: str, key: str, source: _Source, first: int) -> tuple[_Known, int]:
        content = source.content
        name = agent, key, content[first : first + _OPENING]
        with self._lock:
            settled, earlier, _ = self._lists.get(name, _UNKNOWN)
        if not content.startswith(settled.text, first):
            settled, earlier = _UNKNOWN.settled, settled.items + earlier
        at, mark, latest, starts = first + len(settled.text), b",", list[_Item](), list[int]()
        while mark != b"]":
            if len(settled.items) + len(latest) >= _MOST_ITEMS:
                raise _UnusualError
            item = earlier[len(latest)] if len(latest) < len(earlier) else None
            if not (item and content.startswith(item.text, at)):
                item = _item_at(key, source, at)
            latest.append(item)
            starts.append(at)
            mark, at = source.mark_at(at + len(item.text), b",]")
        if len(latest) > _MOST_UNSETTLED:
            text = content[first : starts[-_UNSETTLED]]
            settled, latest = _Settled.of(text, settled.items + latest[:-_UNSETTLED]), latest[-_UNSETTLED:]
        size = 2 * (at - first) + _ITEM_OVERHEAD * (len(settled.items) + len(latest))
        known = _Known(settled, latest, size)
        if at - first > _OPENING and size <= _MOST_REMEMBERED:
            with self._lock:
                self._lists[name] = known
        return known, at


def _item_at(key: str, source: _Source, start: int) -> _Item:
    value, end = source.value_at(start, depth=2)
    if not isinstance(value, dict):
        raise _UnusualError
    return _Item(source.content[start:end], value, has_provider_tools(key, value))
