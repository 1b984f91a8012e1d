"""Recording what is said to the agent and by it, each text with the origin that its carrier proves.

- A messenger's input is `operator` only if its channel lists the sender. An agent's token proves no author.
- A listed sender's message is held only as an echo.
- An input is answered only once it is recorded, at any kill stage. A bridge that gets no answer asks again.
- A prompt takes an input's origin only if it is that text and no more, or that text in a bridge's frame. If
  containing it were enough, any prompt with an "ok" in it could pass for the operator's.
"""

import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, Unpack

from gateway.base.call import Conversation
from gateway.base.folding import single_spaced
from gateway.base.origin import Origin
from gateway.diagnosis.matching import unframed
from gateway.diagnosis.provenance.prompts import PromptAuthors
from gateway.diagnosis.provenance.recent import RecentRecords
from gateway.diagnosis.screening.holding import Holding
from gateway.diagnosis.screening.releases import Releases
from gateway.diagnosis.screening.rules import ECHO, Finding
from gateway.log import Record
from gateway.log.records import CompactionRecord, InputRecord, TextDetails, TextRecord, without_none
from gateway.pipeline.path import Pipeline
from gateway.pipeline.safeguards import Held
from gateway.state.database import StateUnavailable
from gateway.state.holds import inbox_of
from gateway.state.tables import Hold, NotFound, Source, new_id

Recorded = TextRecord | CompactionRecord
_Role = Literal["prompt", "output", "result", "summary"]

HARNESS_RULE = "harness-marker"
_WAITS_SECONDS = 3600
_MOST_KEPT = 10_000
_LONGEST_RESPACED = 256 * 1024

_NO_SETTINGS = Finding("unknown-channel", "Its channel has no entry under `channels` in the settings.")
UNLISTED = Finding("unlisted-sender", "Its channel holds everyone but the listed operators.")


class Input(NamedTuple):
    id: str
    origin: Origin
    channel: str | None
    sender: str | None
    released_from: str | None = None  # an inbox, if `id` is that of a hold


class Delivery(NamedTuple):
    input: Input
    text: str
    frame: str | None  # nobody has vouched for this part


@dataclass(slots=True)
class _Waiting:
    input: Input
    digest: bytes
    until: float


class PassedInputs:
    """The inputs that were passed on, each until the prompt that delivers it arrives."""

    def __init__(self) -> None:
        self._waiting: dict[str, _Waiting] = {}

    def add(self, passed: Input, text: str, age: float = 0) -> None:
        self._waiting[passed.id] = _Waiting(passed, _digest(text), time.monotonic() + _WAITS_SECONDS - age)
        if len(self._waiting) > _MOST_KEPT:
            del self._waiting[next(iter(self._waiting))]

    def renew(self, channel: str, sender: str, text: str) -> bool:
        """Starts an input's hour anew, as its bridge is about to deliver it. Returns whether there is one."""
        same = (
            each
            for each in self._saying(text)
            if (each.input.channel, each.input.sender) == (channel, sender)
        )
        if waiting := min(same, key=lambda each: each.until, default=None):
            waiting.until = time.monotonic() + _WAITS_SECONDS
        return waiting is not None

    def recover(self, records: Iterable[Record]) -> None:
        """Restores them after a restart. An unacknowledged release is left out, since it is offered again."""
        held: dict[str, Record] = {}
        for record in records:
            match record:
                case {"role": "input", "agent": _}:
                    pass  # It came through that agent's harness, and no bridge will deliver it.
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
                passed = Input(name, Origin(said["origin"]), said.get("channel"), said.get("sender"))
                self.add(passed, text, age.total_seconds())

    def take(self, prompt: str, *, keep: bool = False) -> Delivery | None:
        """The input that this prompt delivers. It waits no longer, unless `keep` says so.

        Of several with the same text, it is the oldest whose sender the frame names, or else the oldest. A
        bridge may change their order, and a stranger's "yes" must not take the origin of the operator's.
        """
        if not self._waiting:
            return None
        for frame, text in filter(None, [(None, prompt), unframed(prompt)]):
            named, now = (frame or "").strip("[]").split(), time.monotonic()
            if found := [each.input for each in self._saying(text) if now < each.until]:
                passed = next((each for each in found if each.sender in named), found[0])
                if not keep:
                    del self._waiting[passed.id]
                return Delivery(passed, text, frame)
        return None

    def _saying(self, text: str) -> list[_Waiting]:
        wanted = _digest(text)
        return [each for each in self._waiting.values() if each.digest == wanted]


def _digest(text: str) -> bytes:
    """A terminal changes line ends and spacing, so they are ignored in a text short enough to be pasted."""
    words = single_spaced(text) if len(text) <= _LONGEST_RESPACED else text.strip()
    return hashlib.sha256(words.encode(errors="replace")).digest()


@dataclass
class Texts:
    _pipeline: Pipeline
    _holding: Holding
    _releases: Releases

    def __post_init__(self) -> None:
        self.passed = PassedInputs()
        self.authors = PromptAuthors()
        self.recent = RecentRecords()
        self._pipeline.watchers.append(self.authors.saw)

    async def input(self, channel: str, sender: str, text: str) -> InputRecord:
        """Screens and records an input. Returns the record, which has `hold` if the text is held."""
        holding, settings = self._holding, self._holding.channels.get(channel)
        listed = settings is not None and sender in settings.operators
        findings = await holding.echo(text)
        if not listed:
            findings += await holding.findings(text, "input")
            if settings is None or settings.others == "hold":
                findings.append(UNLISTED if settings else _NO_SETTINGS)
        origin = Origin.ECHO if ECHO in findings else Origin.OPERATOR if listed else Origin.EXTERNAL
        about: dict[str, Any] = {"origin": origin, "channel": channel, "sender": sender}
        held = await holding.hold(Source.INPUT, text, findings, **about) if findings else None
        entry = InputRecord(
            kind="text",
            id=new_id("text"),
            origin=origin,
            channel=channel,
            sender=sender,
            role="input",
            text=text,
        )
        if held:
            entry["hold"] = held.id
        await self._pipeline.record(entry)
        if not held:
            self.passed.add(Input(entry["id"], origin, channel, sender), text)
        return entry

    async def released_inputs(self, channel: str) -> list[Hold]:
        holds = await self._releases.collect(inbox_of(channel=channel))
        for hold in holds:
            passed = Input(hold.id, Origin(hold.origin), channel, hold.sender, hold.inbox)
            self.passed.add(passed, hold.text or "")
        return holds

    async def prompt(
        self,
        within: Conversation,
        text: str,
        *,
        origin: Origin | None = None,
        typed: bool = False,
        notice: bool = False,
        ref: str | None = None,
        refused: str | None = None,
    ) -> tuple[Recorded, Held | None]:
        """Screens and records a prompt. In a harness's own `notice`, the harness's markers are expected.

        With an `origin`, the harness has told what started the turn, so no bridge's input is looked for.
        """
        holding, may_be_bridged = self._holding, origin is None
        origin = origin or self.authors.origin_of(within.agent, within.session, text, typed=typed)
        from_outside = origin is not Origin.AGENT and not within.subagent
        facts = TextDetails(ref=ref, refused=refused)
        if from_outside and may_be_bridged:
            delivery = await self.delivered_by(text, refused=bool(refused))
            if delivery and not await holding.findings(delivery.frame or "", "prompt"):
                return await self.delivery(within, delivery, **facts), None
        findings = await holding.findings(text, "prompt")
        if notice:  # It is no echo either, although it quotes a subagent's answer.
            findings = [each for each in findings if each.rule != HARNESS_RULE]
        elif from_outside:
            findings += await holding.echo(text, within.agent)
        about: dict[str, Any] = {"origin": origin, "agent": within.agent, "session": within.session}
        held = await holding.withhold(Source.PROMPT, text, findings, **about) if findings else None
        facts = {**facts, **held.facts} if held else facts
        return await self._record("prompt", within, origin, text, **facts), held

    async def delivery(self, within: Conversation, what: Delivery, **facts: Unpack[TextDetails]) -> Recorded:
        """A prompt that brings the agent an input which is on record."""
        facts |= {"delivers": what.input.id, "frame": what.frame}
        return await self._record("prompt", within, what.input.origin, what.text, **facts)

    async def output(self, within: Conversation, text: str) -> Recorded:
        self._holding.sent.note(within.agent, text)  # a bridge may pass it on to a messenger
        return await self._record("output", within, Origin.AGENT, text)

    async def stray_result(self, within: Conversation, text: str, **facts: Unpack[TextDetails]) -> Recorded:
        """A tool's result for which the log has no call."""
        return await self._record("result", within, Origin.TOOL, text, **facts)

    async def compaction(self, within: Conversation, summary: str | None) -> Recorded:
        entry = CompactionRecord(
            kind="compaction",
            id=new_id("text"),
            agent=within.agent,
            session=within.session,
            subagent=within.subagent,
            origin=Origin.SUMMARY,
            text=summary,
        )
        await self._pipeline.record(entry := without_none(entry))
        return entry

    async def late_summary(self, within: Conversation, summary: str | None) -> Recorded:
        """The summary of a compaction that is already on record without it."""
        return await self._record("summary", within, Origin.SUMMARY, summary)

    async def delivered_by(self, prompt: str, *, refused: bool) -> Delivery | None:
        """The input that this prompt delivers. Its arrival is as good as the bridge's acknowledgement."""
        # A refused prompt goes nowhere, so its input waits for the next attempt.
        delivery = self.passed.take(prompt, keep=refused)
        if delivery and not refused and (inbox := delivery.input.released_from):
            with suppress(StateUnavailable, NotFound):
                await self._releases.acknowledge(inbox, delivery.input.id)
        return delivery

    async def _record(
        self,
        role: _Role,
        within: Conversation,
        origin: Origin,
        text: str | None,
        **facts: Unpack[TextDetails],
    ) -> Recorded:
        entry = TextRecord(
            kind="text",
            id=new_id("text"),
            agent=within.agent,
            session=within.session,
            subagent=within.subagent,
            origin=origin,
            role=role,
            **facts,
            text=text,
        )
        await self._pipeline.record(*self.recent.instead_of(entry := without_none(entry)))
        return entry
