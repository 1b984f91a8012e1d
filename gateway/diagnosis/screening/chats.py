"""Messages that reach an agent through its harness's own messengers, and the turns that they start.

- A message is `operator` only if its channel lists the sender, and the sender wrote it.
- It is input for that agent alone, since it comes under the agent's token.
- A prompt takes a message's origin only for that message's words, and only in a turn that a message started.
  A heartbeat, a schedule and a subagent's answer are never a person's, whatever they say.
"""

import re
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from gateway.base.call import Conversation
from gateway.base.origin import Origin
from gateway.diagnosis.screening.holding import Holding
from gateway.diagnosis.screening.releases import Releases
from gateway.diagnosis.screening.rules import ECHO
from gateway.diagnosis.screening.texts import UNLISTED, Delivery, Input, Texts
from gateway.harnesses.plugin import Trigger
from gateway.log.records import HoldMark, InputRecord, without_none
from gateway.pipeline.path import Pipeline
from gateway.pipeline.safeguards import Held
from gateway.state.holds import chats_of
from gateway.state.tables import Hold, NotFound, Source, new_id

_WAITS_SECONDS = 3600
_MOST_WAITING = 50  # for each agent
_LONGEST = 64 * 1024  # A longer message lends its origin to no prompt.
_MOST_SEARCHED = 1024 * 1024
_LONGEST_LABELS = 200
_LABELS = re.compile(r"(?m)^ *+(?:\[[^\]\n]++\] *+)*+\Z")  # such as the sender's name in a group
_LINE_END = re.compile(r"(?m)[ \t\r]{0,80}$")
_AUTHORS = {
    Trigger.HEARTBEAT: Origin.HARNESS,
    Trigger.HARNESS: Origin.HARNESS,
    Trigger.SUBAGENT_TASK: Origin.AGENT,
    Trigger.SUBAGENT_ANSWER: Origin.AGENT,
    Trigger.BACKGROUND: Origin.TOOL,
}


class Message(NamedTuple):
    channel: str
    sender: str
    text: str
    quoted: str = ""  # others' words that come with it
    is_forwarded: bool = False
    route: str | None = None  # how the harness finds its chat again


class _Waiting(NamedTuple):
    input: Input
    text: str
    until: float


@dataclass
class Chats:
    """Used on the agents' event loop only."""

    _pipeline: Pipeline
    _holding: Holding
    _releases: Releases
    _texts: Texts

    def __post_init__(self) -> None:
        self._waiting: dict[str, deque[_Waiting]] = defaultdict(lambda: deque(maxlen=_MOST_WAITING))

    def is_operator(self, channel: str, account: str) -> bool:
        settings = self._holding.channels.get(channel)
        return settings is not None and account in settings.operators

    async def message(self, agent: str, said: Message, *, refused: str | None = None) -> InputRecord:
        """Screens and records a message. Returns the record, which has `hold` if the message is withheld."""
        holding, settings = self._holding, self._holding.channels.get(said.channel)
        listed = self.is_operator(said.channel, said.sender)
        findings = await holding.echo(said.text, agent)
        if ECHO in findings:
            origin = Origin.ECHO
        elif not said.sender or (listed and said.is_forwarded):
            origin = Origin.UNVERIFIED
        else:
            origin = Origin.OPERATOR if listed else Origin.EXTERNAL
        if origin is not Origin.OPERATOR:
            findings += await holding.findings(said.text, "input")
        if not listed and settings and settings.others == "hold":
            findings.append(UNLISTED)
        text = said.text
        if said.quoted and (in_quotation := await holding.findings(said.quoted, "result")):
            findings, text = findings + in_quotation, f"{said.quoted}\n\n{text}"
            origin = Origin.UNVERIFIED if origin is Origin.OPERATOR else origin
        about: dict[str, Any] = {"agent": agent, "channel": said.channel, "sender": said.sender}
        mark: HoldMark = {}
        if findings:
            held = await holding.withhold(
                Source.INPUT, text, findings, origin=origin, session=said.route, **about
            )
            mark = held.facts if held else {}
        entry = InputRecord(
            kind="text",
            id=new_id("text"),
            agent=agent,
            origin=origin,
            channel=said.channel,
            sender=said.sender,
            role="input",
            refused=refused,
            text=text,
            **mark,
        )
        await self._pipeline.record(entry := without_none(entry))
        if not (mark or refused):
            self._await_turn(agent, Input(entry["id"], origin, said.channel, said.sender), text)
            if said.quoted:  # It counts as an attached file does, so the agent's own words in it are an echo.
                await self._texts.stray_result(Conversation(agent, agent), said.quoted)
        return entry

    async def released(self, agent: str) -> list[Hold]:
        """Each is offered again after a minute, until it has been `handed_back`."""
        return await self._releases.collect(chats_of(agent))

    async def handed_back(self, agent: str, hold_id: str, text: str) -> bool:
        """Whether this is a released message on its way to the agent. Each passes once."""
        with suppress(NotFound):
            if hold := await self._releases.take(chats_of(agent), hold_id, text):
                self._await_turn(agent, Input(hold.id, Origin(hold.origin), hold.channel, hold.sender), text)
                return True
        return False

    async def turn(
        self, within: Conversation, trigger: Trigger, prompt: str, *, ref: str | None, refused: str | None
    ) -> Held | None:
        """Screens and records a turn's prompt. Returns its hold, if it is withheld."""
        texts, origin = self._texts, _AUTHORS.get(trigger)
        if trigger is Trigger.MESSAGE:
            origin = Origin.UNVERIFIED
            deliveries, rest = self._split(within.agent, prompt)
            unvouched = "\n".join([*(each.frame or "" for each in deliveries), rest])
            if deliveries and not await self._holding.findings(unvouched, "prompt"):
                delivered = {each.input.id for each in deliveries}
                for each in [each for each in self._waiting[within.agent] if each.input.id in delivered]:
                    self._waiting[within.agent].remove(each)
                for delivery in deliveries:
                    await texts.delivery(within, delivery, ref=ref, refused=refused)
                prompt = rest
        elif trigger is Trigger.SCHEDULE:
            is_own = texts.authors.has_scheduled(within.agent, prompt)
            origin = Origin.AGENT if is_own else Origin.UNVERIFIED
        if not prompt.strip():
            return None
        _, held = await texts.prompt(
            within,
            prompt,
            origin=origin,
            typed=trigger is Trigger.TERMINAL,
            notice=trigger in _AUTHORS or trigger is Trigger.SCHEDULE,
            ref=ref,
            refused=refused,
        )
        return held

    def _await_turn(self, agent: str, passed: Input, text: str) -> None:
        if 0 < len(text := text.strip()) <= _LONGEST:
            self._waiting[agent].append(_Waiting(passed, text, time.monotonic() + _WAITS_SECONDS))

    def _split(self, agent: str, prompt: str) -> tuple[list[Delivery], str]:
        """The messages in a prompt, each with what stands before it as its frame, and what follows them.

        Where two could be meant, the longer is taken. A stranger's comes before the same words of the
        operator's, so that it never takes their origin.
        """
        now, searched = time.monotonic(), prompt[:_MOST_SEARCHED]
        backwards = searched[::-1]
        waiting = [each for each in self._waiting[agent] if now < each.until]
        waiting.sort(key=lambda each: (-len(each.text), each.input.origin is Origin.OPERATOR))
        found: dict[int, _Waiting] = {}
        for each in waiting:
            for start in _places_of(each.text, searched, backwards):
                end = start + len(each.text)
                if all(end <= at or at + len(other.text) <= start for at, other in found.items()):
                    found[start] = each
                    break
        deliveries, end = [], 0
        for start, each in sorted(found.items(), key=lambda pair: pair[0]):
            deliveries.append(Delivery(each.input, each.text, prompt[end:start].strip() or None))
            end = start + len(each.text)
        return deliveries, prompt[end:]


def _places_of(text: str, prompt: str, backwards: str) -> Iterator[int]:
    """Where the text fills whole lines, labels aside. Only its last few occurrences are tried.

    `backwards` is the prompt reversed, since `find` takes linear time and `rfind` may take quadratic.
    """
    wanted, passed = text[::-1], 0
    for _ in range(_MOST_WAITING):
        if (found := backwards.find(wanted, passed)) < 0:
            return
        passed = found + len(text)
        start = len(prompt) - passed
        starts_a_line = _LABELS.search(prompt, max(0, start - _LONGEST_LABELS), start)
        if starts_a_line and _LINE_END.match(prompt, start + len(text)):
            yield start
