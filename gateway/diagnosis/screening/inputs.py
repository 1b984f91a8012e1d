"""Messenger input, on its way from a bridge to the agent.

- The origin comes from the channel's token and its settings: `operator` only for a listed sender.
- A listed sender's message is held only as an echo.
- An input is answered only once it is recorded, at any kill stage. A bridge that gets no answer asks again.
- A prompt takes an input's origin only if it is that text and no more, or that text in a bridge's frame. If
  containing it were enough, any prompt with an "ok" in it could pass for the operator's.
"""

import hashlib
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from gateway.base.folding import single_spaced
from gateway.base.origin import Origin
from gateway.diagnosis.matching import unframed
from gateway.diagnosis.screening.holding import Holding
from gateway.diagnosis.screening.releases import Releases
from gateway.diagnosis.screening.rules import ECHO, Finding
from gateway.log import Record
from gateway.log.records import HoldMark, InputRecord
from gateway.pipeline.path import Pipeline
from gateway.state.database import StateUnavailable
from gateway.state.holds import inbox_of
from gateway.state.settings import Channel
from gateway.state.tables import Hold, NotFound, Source, new_id

_WAITS_SECONDS = 3600
_MOST_KEPT = 10_000
_LONGEST_RESPACED = 256 * 1024

_NO_SETTINGS = Finding("unknown-channel", "Its channel has no entry under `channels` in the settings.")
_UNLISTED = Finding("unlisted-sender", "Its channel holds everyone but the listed operators.")


class Input(NamedTuple):
    id: str
    origin: Origin
    released_from: str | None = None  # an inbox, if `id` is that of a hold


class Delivery(NamedTuple):
    input: Input
    text: str
    frame: str | None  # nobody has vouched for this part


class PassedInputs:
    """The inputs that were passed on, each until the prompt that delivers it arrives."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[bytes, Input, float]] = {}

    def add(self, passed: Input, text: str, age: float = 0) -> None:
        self._waiting[passed.id] = (_digest(text), passed, time.monotonic() + _WAITS_SECONDS - age)
        if len(self._waiting) > _MOST_KEPT:
            del self._waiting[next(iter(self._waiting))]

    def recover(self, records: Iterable[Record]) -> None:
        """Restores them after a restart. An unacknowledged release is left out, since it is offered again."""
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

    def take(self, prompt: str, *, keep: bool = False) -> Delivery | None:
        """The oldest input that this prompt delivers. It waits no longer, unless `keep` says so."""
        if not self._waiting:
            return None
        for frame, text in filter(None, [(None, prompt), unframed(prompt)]):
            wanted, now = _digest(text), time.monotonic()
            for digest, passed, until in self._waiting.values():
                if digest == wanted and now < until:
                    if not keep:
                        del self._waiting[passed.id]
                    return Delivery(passed, text, frame)
        return None


def _digest(text: str) -> bytes:
    """A terminal changes line ends and spacing, so they are ignored in a text short enough to be pasted."""
    words = single_spaced(text) if len(text) <= _LONGEST_RESPACED else text.strip()
    return hashlib.sha256(words.encode(errors="replace")).digest()


@dataclass
class Inputs:
    _pipeline: Pipeline
    _holding: Holding
    _releases: Releases
    _channels: Mapping[str, Channel]
    passed: PassedInputs = field(default_factory=PassedInputs)

    async def receive(self, channel: str, sender: str, text: str) -> InputRecord:
        """Screens and records an input. Returns the record, which has `hold` if the text is held."""
        holding, settings = self._holding, self._channels.get(channel)
        listed = settings is not None and sender in settings.operators
        findings = await holding.echo(text)
        if not listed:
            findings += await holding.findings(text, "input")
            if settings is None or settings.others == "hold":
                findings.append(_UNLISTED if settings else _NO_SETTINGS)
        origin = Origin.ECHO if ECHO in findings else Origin.OPERATOR if listed else Origin.EXTERNAL
        about: dict[str, Any] = {"origin": origin, "channel": channel, "sender": sender}
        held = await holding.hold(Source.INPUT, text, findings, **about) if findings else None
        mark: HoldMark = held.facts if held else {}
        entry = InputRecord(
            kind="text",
            id=new_id("text"),
            origin=origin,
            channel=channel,
            sender=sender,
            role="input",
            text=text,
            **mark,
        )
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
        # A refused prompt goes nowhere, so its input waits for the next attempt.
        delivery = self.passed.take(prompt, keep=refused)
        if delivery and not refused and (inbox := delivery.input.released_from):
            with suppress(StateUnavailable, NotFound):
                await self._releases.acknowledge(inbox, delivery.input.id)
        return delivery
