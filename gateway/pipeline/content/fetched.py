"""An upstream's reply to a fetch: what the approval is bound to, and what the card shows of it.

All of a reply is bound except what the policy says to ignore, so a field that nobody foresaw is bound too.
"""

import base64
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gateway.base.call import Call
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.log.encoding import sha256
from gateway.pipeline.content.item import Allowance, Content, Extent, Item
from gateway.pipeline.content.mail import abridged, parse_mail
from gateway.policy import content as policy
from gateway.policy.globs import TextTest
from gateway.policy.shell.knowledge import regex

_MOST_LINES = 10_000  # of one reply that `ignore_lines` is tried on


class NotFetched(Exception):
    """The message completes a sentence for the agent, so it holds none of the upstream's words."""


@dataclass(frozen=True, slots=True)
class Fetched:
    content: bytes
    is_mail: bool = False  # the reply says that it is `message/rfc822`


@dataclass(frozen=True, slots=True)
class Read:
    """A fetch as a door has translated it. The pipeline judges and records `call` before it calls `send`."""

    call: Call
    name: str  # for the card
    send: Callable[[], Awaitable[Fetched]]


def content_of(name: str, reply: Fetched, entry: policy.Content) -> Content:
    item, allowance = Item(source="upstream", name=name, extent=Extent.WHOLE), Allowance()
    value = _parsed(reply)
    if value is None:
        bound = reply.content
        if not (reply.is_mail and _show_mail(item, bound, allowance)):
            item.extent = Extent.DIGEST
    else:
        for field in entry.ignore:
            _pop(value, field.split("."))
        if entry.ignore_lines:
            value = _Lines(regex(entry.ignore_lines)).without(value)
        bound = json.dumps(value, sort_keys=True).encode()
        if entry.mail and _show_mail(item, _base64_at(value, entry.mail), allowance):
            _pop(value, entry.mail.split("."))
        if not isinstance(value, str):
            item.fields = _abridged(value, allowance)
        elif allowance.take(value):
            item.text = value
        else:
            item.extent = Extent.DIGEST
    if allowance.ran_out and item.extent is Extent.WHOLE:
        item.extent = Extent.PARTLY
    item.bytes, item.sha256 = len(reply.content), sha256(bound)
    return Content([item], [[name, item.sha256]])


def _parsed(reply: Fetched) -> Any:
    """JSON, or else text, or else None."""
    if reply.is_mail:
        return None
    try:
        value = strict_json.loads(reply.content)
    except Problem:
        value = None
    if isinstance(value, dict | list) and value:
        return value
    try:
        return None if b"\0" in reply.content else reply.content.decode()
    except UnicodeDecodeError:
        return None


def _show_mail(item: Item, content: bytes | None, allowance: Allowance) -> bool:
    if mail := parse_mail(content) if content else None:
        item.headers, item.parts = abridged(mail, allowance)
    return mail is not None


def _base64_at(value: Any, field: str) -> bytes | None:
    for key in field.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    if not isinstance(value, str):
        return None
    digits = value.replace("\r", "").replace("\n", "").rstrip("=")
    try:
        return base64.b64decode(digits + "=" * (-len(digits) % 4), altchars=b"-_", validate=True)
    except ValueError:
        return None


def _pop(value: Any, keys: Sequence[str]) -> None:
    """Remove a field from every element of the lists on the way. A key may itself hold dots."""
    if isinstance(value, list):
        for each in value:
            _pop(each, keys)
    elif isinstance(value, dict):
        value.pop(".".join(keys), None)
        if len(keys) > 1:
            _pop(value.get(keys[0]), keys[1:])


@dataclass
class _Lines:
    _is_volatile: TextTest
    _left: int = _MOST_LINES

    def without(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.without(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.without(each) for each in value]
        if not isinstance(value, str) or self._left <= 0:
            return value
        lines = value.split("\n", self._left)
        rest = [lines.pop()] if len(lines) > self._left else []
        self._left -= len(lines)
        return "\n".join([line for line in lines if not self._is_volatile(line.removesuffix("\r"))] + rest)


def _abridged(value: Any, allowance: Allowance) -> Any:
    """Without empty values, and without those that the card has no room for."""
    if isinstance(value, dict):
        pairs = ((key, _abridged(each, allowance)) for key, each in value.items())
        return {key: each for key, each in pairs if each is not None and allowance.take(key)} or None
    if isinstance(value, list):
        return [each for each in (_abridged(each, allowance) for each in value) if each is not None] or None
    return value if value not in (None, "") and allowance.take(str(value), is_a_row=True) else None
