"""Messenger inputs that were passed on, until the prompt that delivers each of them arrives.

A prompt delivers an input only if it is that text and no more, or that text in a bridge's frame. If holding
it were enough, any prompt with an "ok" in it could take over an operator's origin.
"""

import hashlib
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from gateway.log import Record
from gateway.provenance.origin import Origin

_SECONDS = 3600
_MOST_KEPT = 10_000
_LONGEST_RESPACED = 256 * 1024
_FRAMES = (
    re.compile(r"(\[[^\]\n]{1,200}\])(.*)", re.DOTALL),
    re.compile(r"(<channel\b[^<>]{0,500}>)(.*)</channel>", re.DOTALL),
)


class Input(NamedTuple):
    id: str
    origin: Origin
    released_from: str | None = None  # an inbox, if `id` is that of a hold


class Delivery(NamedTuple):
    input: Input
    text: str
    frame: str | None  # nobody has vouched for this part


class Passed:
    def __init__(self) -> None:
        self._waiting: dict[str, tuple[bytes, Input, float]] = {}

    def add(self, passed: Input, text: str, age: float = 0) -> None:
        self._waiting[passed.id] = (_digest(text), passed, time.monotonic() + _SECONDS - age)
        if len(self._waiting) > _MOST_KEPT:
            del self._waiting[next(iter(self._waiting))]

    def recover(self, records: Iterable[Record]) -> None:
        """After a restart. A released input that its bridge has not acknowledged is offered again anyway."""
        held: dict[str, Record] = {}
        for record in records:
            match record:
                case {"kind": "text", "role": "input", "hold": str(hold)}:
                    held[hold] = record
                case {"kind": "text", "role": "input", "id": str(name)}:
                    self._restore(name, record, record["ts"])
                case {"kind": "hold", "event": "delivered", "hold": str(hold)} if hold in held:
                    self._restore(hold, held[hold], record["ts"])
                case {"kind": "text", "delivers": str(name)} if "refused" not in record:
                    self._waiting.pop(name, None)

    def _restore(self, name: str, said: Record, passed_at: str) -> None:
        if isinstance(text := said.get("text"), str):  # a very long one is not in its record
            with suppress(KeyError, TypeError, ValueError):  # an odd record lends its origin to no prompt
                age = datetime.now(UTC) - datetime.fromisoformat(passed_at)
                self.add(Input(name, Origin(said["origin"])), text, age.total_seconds())

    def take(self, prompt: str) -> Delivery | None:
        """Each input once."""
        if delivery := self.find(prompt):
            del self._waiting[delivery.input.id]
        return delivery

    def find(self, prompt: str) -> Delivery | None:
        """Of equal inputs, the oldest."""
        if not self._waiting:
            return None
        readings: list[tuple[str | None, str]] = [(None, prompt)]
        framed = (shape.fullmatch(prompt.strip()) for shape in _FRAMES)
        readings += [(found[1], found[2].strip()) for found in framed if found]
        for frame, text in readings:
            wanted, now = _digest(text), time.monotonic()
            for digest, passed, until in self._waiting.values():
                if digest == wanted and now < until:
                    return Delivery(passed, text, frame)
        return None


def _digest(text: str) -> bytes:
    """A terminal changes line ends and spacing. Only a text that a person could paste is allowed that."""
    words = " ".join(text.split()) if len(text) <= _LONGEST_RESPACED else text.strip()
    return hashlib.sha256(words.encode(errors="replace")).digest()
