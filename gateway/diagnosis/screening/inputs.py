"""Messenger inputs that were passed on, until the prompt that delivers each of them arrives.

A prompt delivers an input only if it is that text and no more, or that text in a bridge's frame. If holding
it were enough, any prompt with an "ok" in it could take over an operator's origin.
"""

import hashlib
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from gateway.base.origin import Origin
from gateway.diagnosis.screening.holding import Holding
from gateway.diagnosis.screening.releases import Releases
from gateway.diagnosis.screening.rules import ECHO, Finding
from gateway.log import Entry, Record
from gateway.pipeline.path import Pipeline
from gateway.state.database import StateUnavailable
from gateway.state.holds import UnknownHold, inbox_of
from gateway.state.settings import Channel
from gateway.state.tables import Hold, Source, new_id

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


class PassedInputs:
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


# MERGED
# Messenger input, on its way from a bridge to the agent.
#
# - The origin comes from the channel's token and its settings: `operator` only for a listed sender.
# - A listed sender's message is held only as an echo.
# - An input is answered only once it is recorded, at any kill stage. A bridge that gets no answer asks again.


_NO_SETTINGS = Finding("unknown-channel", "Its channel has no entry under `channels` in the settings.")
_UNLISTED = Finding("unlisted-sender", "Its channel holds everyone but the listed operators.")


class Inputs:
    def __init__(
        self, pipeline: Pipeline, holding: Holding, releases: Releases, channels: Mapping[str, Channel]
    ) -> None:
        self._pipeline = pipeline
        self._holding = holding
        self._releases = releases
        self._channels = channels
        self.passed = PassedInputs()

    async def receive(self, channel: str, sender: str, text: str) -> Entry:
        """The record, which has `hold` if the text is held."""
        holding, settings = self._holding, self._channels.get(channel)
        listed = settings is not None and sender in settings.operators
        findings = await holding.echo(text)
        if not listed:
            findings += await holding.findings(text, "input")
            if settings is None or settings.others == "hold":
                findings.append(_UNLISTED if settings else _NO_SETTINGS)
        origin = Origin.ECHO if ECHO in findings else Origin.OPERATOR if listed else Origin.EXTERNAL
        about = {"origin": origin, "channel": channel, "sender": sender}
        held = await holding.hold(Source.INPUT, text, findings, **about) if findings else None
        entry: Entry = {"kind": "text", "id": new_id("text"), **about, "role": "input", "text": text}
        entry |= held.facts if held else {}
        await self._pipeline.record(entry)
        if not held:
            self.passed.add(Input(entry["id"], origin), text)
        return entry

    async def released(self, channel: str) -> list[Hold]:
        holds = await self._releases.collect(inbox_of(channel=channel))
        for hold in holds:
            self.passed.add(Input(hold.id, Origin(hold.origin), hold.inbox), hold.text or "")
        return holds

    async def delivered_by(self, prompt: str, *, refused: bool) -> Delivery | None:
        """The input that this prompt delivers. Its arrival is as good as the bridge's acknowledgement."""
        if refused:  # it goes nowhere, so its input waits for the next attempt
            return self.passed.find(prompt)
        delivery = self.passed.take(prompt)
        if delivery and (inbox := delivery.input.released_from):
            with suppress(StateUnavailable, UnknownHold):
                await self._releases.acknowledge(inbox, delivery.input.id)
        return delivery
