"""Screening what is on its way to the agent, and withholding what is suspect.

- It runs after the verdict and apart from it. A hold can refuse a call; nothing here can allow one.
- A text that matches nothing costs no SQL.
- A suspect text is withheld even when its hold cannot be stored.
- The agent is told that something is held, and never what or why. Neither is the notifier: it may be the
  very messenger that the agent reads.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import Field

from gateway.base.background import offload
from gateway.base.call import Call
from gateway.base.folding import address, encodable
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal
from gateway.base.web.problem import Problem
from gateway.base.web.strict_json import Strict
from gateway.diagnosis.provenance.history.answer import LONGEST_PHRASE
from gateway.diagnosis.provenance.history.async_history import AsyncHistory
from gateway.diagnosis.screening.outgoing import SentMessages, addressees, is_echo
from gateway.diagnosis.screening.rules import ECHO, Carrier, Finding, Screen
from gateway.log import Log
from gateway.log.records import HoldDetails
from gateway.pipeline.safeguards import Held
from gateway.policy import Decision
from gateway.policy.schema import CLASSES_THAT_RUN
from gateway.state.alerts.raising import Alerts
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.holds import Holds, hold_entry, inbox_of
from gateway.state.settings import Channel
from gateway.state.tables import Hold, Source, new_id

_SCREEN_INLINE = 2 * 1024  # The costliest text of this length takes some tens of milliseconds.
_LARGEST_MESSAGE = 256 * 1024
_LOCAL_CLASSES = frozenset(CLASSES_THAT_RUN)

_REPORTED = Finding("reported", "The agent reported it.")


class Report(Strict):
    text: str = Field(
        min_length=1, max_length=100_000, description="The suspect words, as exactly as you can."
    )
    note: str | None = Field(default=None, max_length=2000, description="Where you saw them, and any doubt.")


@dataclass
class Holding:
    """The pipeline's `Screening`. It is used on the agents' event loop only."""

    screen: Screen
    _holds: Holds
    _state: StateThread
    _log: Log
    _alerts: Alerts
    _history: AsyncHistory
    channels: Mapping[str, Channel]

    def __post_init__(self) -> None:
        self.sent = SentMessages()
        self.may_store: Callable[[str | None, str], bool] = lambda agent, text: True  # See `log_quota`.

    async def findings(self, text: str, carrier: Carrier) -> list[Finding]:
        if len(text) <= _SCREEN_INLINE:
            return self.screen.findings(text, carrier)
        return await offload(self.screen.findings, text, carrier)

    async def echo(self, text: str, agent: str | None = None) -> list[Finding]:
        """An input is compared with every agent's messages, and a prompt only with those of `agent`."""
        if not self.screen.holds_echoes or not (messages := self.sent.recent(agent)):
            return []
        # A prompt that is quoted in a command is how an agent starts another.
        return [ECHO] if await offload(partial(is_echo, text, messages, in_commands=not agent)) else []

    async def result(self, call: Call, call_id: str | None, text: str, *, seen: bool = False) -> Held | None:
        """Holds a suspect result. `seen` says that it has reached the agent, or will whatever we answer."""
        if not (findings := await self.findings(text, "result")):
            return None
        about = {"agent": call.agent, "session": call.session, "tool": call.tool, "call": call_id}
        return await self.withhold(Source.RESULT, text, findings, origin=Origin.TOOL, seen=seen, **about)

    async def withhold(
        self, source: Source, text: str, findings: Sequence[Finding], *, seen: bool = False, **about: Any
    ) -> Held | None:
        """Like `hold`, but the text is withheld even if its hold cannot be stored."""
        try:
            if self.may_store(about.get("agent"), text):
                return await self.hold(source, text, findings, seen=seen, **about)
        except StateUnavailable as error:
            self._alerts.report(Code.STATE_UNAVAILABLE, f"Suspect texts are only in the log: {error}")
        return Held(new_id("hold"), source, seen)

    async def hold(self, source: Source, text: str, findings: Sequence[Finding], **about: Any) -> Held | None:
        """Stores a hold, or returns None if this very text was released before. Raises StateUnavailable."""
        rules = [finding.rule for finding in findings]
        asked = Hold(
            inbox=inbox_of(agent=about.get("agent"), channel=about.get("channel")),
            source=source,
            address=address(about.get("sender", "")) or None,
            rules=rules,
            reason=" ".join(dict.fromkeys(finding.because for finding in findings)),
            size=len(text),
            text=encodable(text),
            **about,
        )
        if (hold := await self._state.run(self._holds.add, asked)) is None:
            return None
        # Any other text has a record of its own. A report must not: it would count as evidence for itself.
        quoted = text if source is Source.REPORT else None
        facts = HoldDetails(source=source, rules=rules, seen=hold.seen, call=about.get("call"), text=quoted)
        self._log.post(hold_entry(hold, "held", **facts))
        self._announce(hold)
        return Held(hold.id, source, hold.seen)

    async def report(self, agent: str, session: str, report: Report) -> Held:
        """Takes what the agent hands over instead of answering it. Raises StateUnavailable.

        The operator gets the reality check with it. The agent gets the same calm words whatever that found.
        """
        check, phrase = None, report.text[:LONGEST_PHRASE]
        with suppress(Problem):  # the report is worth having even when it cannot be checked
            check = await self._history.ask(agent, lambda history: history.check(phrase, agent))
        about = {"agent": agent, "session": session, "origin": Origin.AGENT, "note": report.note}
        held = await self.hold(Source.REPORT, report.text, [_REPORTED], seen=True, check=check, **about)
        assert held, "only a prompt or a result passes for having been released"
        return held

    def let_through(self, call: Call, decision: Decision, size: int) -> None:
        edits_files = call.via.from_harness and _LOCAL_CLASSES.issuperset(decision.classes)
        if call.agent and decision.classes != ("read",) and not edits_files and size <= _LARGEST_MESSAGE:
            self.sent.note(call.agent, [call.args, dict(call.query)])

    def refuse_if_for_a_held_sender(self, call: Call, decision: Decision) -> None:
        if not self._holds.addresses or decision.classes == ("read",):
            return
        operators = {address(sender) for channel in self.channels.values() for sender in channel.operators}
        held, to = self._holds.addresses - operators, addressees(call)
        # A message to the operator may well mention the sender, and so may a file's name.
        only_named = _LOCAL_CLASSES.issuperset(decision.classes) or operators & (to.named | to.possible)
        if held & (to.named if only_named else to.named | to.possible) or (held and not to.is_whole):
            detail = (
                "Calls to this recipient wait until the operator has looked at something. It did not run."
            )
            raise Refusal(Code.INPUT_HELD, detail)

    def _announce(self, hold: Hold) -> None:
        """Alerts merge, so a flood is one message. After a decision, the next hold is news again."""
        if hold.source == Source.REPORT:
            signal, what = "suspect_reported", f"{hold.agent} reports a text as suspect"
        elif hold.text is None:
            signal, what = "inbox_full", f"The inbox of {hold.inbox} is overflowing"
        elif hold.seen:
            signal = "suspect_seen"
            what = f"{hold.agent} has seen a suspect result that could not be withheld"
        else:
            signal, what = "input_held", f"A suspect {hold.source} is held for {hold.inbox}"
        text = f"{what} ({hold.id}). `anchorgate holds` lists it, and any that follow."
        self._alerts.report(
            signal, text, hold.agent, about=f"{hold.inbox}/{self._holds.decisions}", link=f"/holds/{hold.id}"
        )
