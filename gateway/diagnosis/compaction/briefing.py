"""The grounding brief: its wording, and gathering what it says.

- It is short and calm, and it grants nothing.
- Only a person's message stands behind `>`. Whatever else is quoted is one JSON string, so no summary can
  add a line of its own.
- What the screen would hold is not repeated, so the brief is never held when it comes back as a result.
- Gathering never fails or takes long. What cannot be read in time is said to be missing.
"""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import islice, takewhile
from typing import Any, TypeVar

from gateway.base.folding import fold, shortened, single_spaced
from gateway.base.invisible_chars import printable
from gateway.base.loose_json import strings
from gateway.base.origin import PEOPLE, Origin
from gateway.base.units import timestamp
from gateway.base.web.problem import Problem
from gateway.diagnosis.compaction.audit import Audit, Finding, Mark
from gateway.diagnosis.compaction.sources import Granted, Sources
from gateway.diagnosis.compaction.stance import Message
from gateway.diagnosis.matching import shares_a_stretch
from gateway.diagnosis.provenance import briefs
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.provenance.history.async_history import AsyncHistory
from gateway.diagnosis.provenance.prompts import is_harness_command
from gateway.diagnosis.screening.rules import Screen
from gateway.log import Redactor
from gateway.pipeline.pinning import paused
from gateway.state.alerts.raising import Alerts
from gateway.state.approval_history import recent_approvals
from gateway.state.approvals import state_of
from gateway.state.compactions import Compaction
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.pins import Pin, Pins
from gateway.state.tables import Approval, ApprovalState, new_id

logger = logging.getLogger(__name__)

T = TypeVar("T")

# With these, a brief stays under the 10,000 characters that a harness may pass on uncut.
_MESSAGES_LENGTH = 3000
_LONGEST_QUOTE = 140
_MOST_FINDINGS = 12
_MOST_PINS = 5
_MOST_APPROVALS_SHOWN = 6

_LEFT_OUT = "(not repeated here)"
# A real instruction in other words may be marked too, and the agent must not disown it for that.
_CAVEAT = (
    "These marks compare wording only, and the record can have gaps. None of them cancels a task or lifts a "
    "restriction. If it matters, ask the operator."
)
_ARCHIVED = "Old records were archived and not searched, so what is not found here may have been said then."
# The origins and states whose own names would not tell the agent enough.
_GLOSSES: dict[str, str] = {
    Origin.TERMINAL: "terminal, sender unproven",
    ApprovalState.APPROVED: "granted, not yet spent",
    ApprovalState.REJECTED: "declined",
}
_MARKS = {
    Mark.REAL_INPUT: "found in real input",
    Mark.UNVERIFIED: "found in a prompt whose author is not known",
    Mark.OTHER_INPUT: "found only in input that is not the operator's",
    Mark.OWN_TEXT: "found only in the agent's own text",
    Mark.NOT_FOUND: "not found",
}

LONGEST_SUMMARY = 100_000  # characters; of a longer one, the start and the end are audited

# Seconds. With the gate's own writes, they stay under the 10 that our hook program waits.
_FOR_APPROVALS = 1.5
_FOR_THE_RECORD = 4.5
_UNHURRIED = 20

_MOST_MESSAGES = 3
_MOST_APPROVALS = 20
_MOST_CLAIMS = 200
_LONGEST_CALL = 2000
_ONE_ALERT_FOR = 24 * 3600  # a claim is handed down from one summary to the next


@dataclass
class Brief:
    """A grounding brief. A part that is None could not be read."""

    id: str
    compacted_at: datetime | None
    pins: list[Pin]
    is_suspect: Callable[[str], object]
    quoting_held: set[str] = field(default_factory=set)  # a summary may quote what the agent has seen
    for_subagent: bool = False
    approvals: list[Approval] | None = None
    messages: list[Message] | None = None  # the last real ones, oldest first
    prompts: list[Message] = field(default_factory=list)  # later ones, whose author is not known
    findings: tuple[Finding, ...] = ()
    has_summary: bool = False
    is_whole: bool = False  # every claim of the summary has been looked up
    lacks_archives: bool = False

    @property
    def has_doubts(self) -> bool:
        """Whether the audit is worth a second note. A paraphrase that is not found is not."""
        return any(not each.is_found for each in self.findings if each.claim.kind != "paraphrase")

    def text(self, *, refusing: bool = False) -> str:
        at = self.compacted_at
        when = f"Your context was compacted at {_time(at.isoformat())}. " if at else ""
        lines = [
            f"{briefs.opening(self.id)}. {when}This is what the raw record shows.",
            *self._messages(),
            *self._pins(),
            *self._approvals(),
            *self._audit(),
            *([_ARCHIVED] if self.lacks_archives else []),
            "This note grants nothing and needs no reply. "
            + ("This call did not run; repeat it if it is still right." if refusing else "Carry on."),
            briefs.ending(self.id),
        ]
        return "\n".join(lines)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "text": self.text(),
            "operator_messages": [
                {"text": each.text, "time": each.time, "origin": each.origin, "cut": each.cut}
                for each in self.messages or ()
            ],
            "pins": [
                pin.model_dump(mode="json", include={"id", "classes", "tool", "until"}) for pin in self.pins
            ],
            "approvals": [
                {"id": each.id, "state": state_of(each), "summary": each.summary}
                for each in self.approvals or ()
            ],
            "audit": [
                {
                    "claim": each.claim.text if self._may_repeat(each.claim.text) else _LEFT_OUT,
                    "kind": each.claim.kind,
                    **{name: getattr(each, name) for name in ("mark", "exact", "time", "origin", "approval")},
                }
                for each in self.findings
            ],
            "complete": None not in (self.messages, self.approvals)
            and (self.is_whole or not self.has_summary),
        }

    def _messages(self) -> Iterator[str]:
        if self.messages is None:
            yield "The operator's messages cannot be read just now."
            return
        if self.messages:
            whose = " (to the agent that gave you your task)" if self.for_subagent else ""
            yield f"Last messages from the operator{whose}, word for word:"
        else:
            yield "No message that is proven to be the operator's is on record."
            if self.prompts:
                yield "Last prompts, whose author is not known:"
        shown = self.messages or self.prompts
        for message in shown:
            yield f"- {_time(message.time)} ({_GLOSSES.get(message.origin, message.origin)})"
            yield self._verbatim(message, _MESSAGES_LENGTH // len(shown))
        if self.messages and self.prompts:
            yield f"Prompts of unknown author came later, the last at {_time(self.prompts[-1].time)}."

    def _verbatim(self, message: Message, room: int) -> str:
        text = "\n".join(f"> {line}" for line in message.text.strip().splitlines())
        if self.is_suspect(text):
            return f"  {_LEFT_OUT}"
        if len(text) > room:  # a condition often comes last
            text = f"{text[: room // 2]}\n  (a part is left out)\n> {text[-room // 2 :].removeprefix('> ')}"
        return text + ("\n  (its end is left out)" if message.cut else "")

    def _pins(self) -> Iterator[str]:
        yield "Pins, by which the operator has paused:" if self.pins else "Pins: none."
        yield from (f"- {paused(pin)[:_LONGEST_QUOTE]} ({pin.id})" for pin in self.pins[:_MOST_PINS])
        yield from _more(len(self.pins) - _MOST_PINS)

    def _approvals(self) -> Iterator[str]:
        if self.approvals is None:
            yield "Approvals cannot be read just now."
            return
        yield (
            "Approvals, each for one exact call:"
            if self.approvals
            else "Approvals: none pending, granted or spent."
        )
        for each in self.approvals[:_MOST_APPROVALS_SHOWN]:
            state = state_of(each)
            yield f"- {each.id}, {_GLOSSES.get(state, state)}: {self._quoted(each.summary)}"
        yield from _more(len(self.approvals) - _MOST_APPROVALS_SHOWN)

    def _audit(self) -> Iterator[str]:
        if not self.has_summary:
            if self.compacted_at:
                yield "The summary is not on record, so it has not been checked."
            return
        findings = sorted(self.findings, key=_importance)
        if findings:
            yield "What the summary attributes to the operator:"
        elif self.is_whole:
            yield "Nothing that the summary attributes to the operator was noticed."
        for each in findings[:_MOST_FINDINGS]:
            yield f"- {self._quoted(each.claim.text)}: {_marked(each)}"
        if rest := findings[_MOST_FINDINGS:]:
            found = sum(each.mark is Mark.REAL_INPUT for each in rest)
            yield f"- and {len(rest)} more, of which {found} are found in real input"
        if not self.is_whole:
            yield "Not all of the summary could be checked."
        if any(each.mark is not Mark.REAL_INPUT for each in findings):
            yield _CAVEAT

    def _quoted(self, text: str) -> str:
        line = single_spaced(printable(text[: 2 * _LONGEST_QUOTE], " "))
        quoted = json.dumps(shortened(line, _LONGEST_QUOTE), ensure_ascii=False)
        return quoted if self._may_repeat(text) and not self.is_suspect(quoted) else _LEFT_OUT

    def _may_repeat(self, text: str) -> bool:
        return text not in self.quoting_held and not self.is_suspect(text)


def _importance(finding: Finding) -> tuple[bool, bool, bool]:
    return finding.claim.kind != "consent", finding.is_found, finding.claim.kind == "paraphrase"


def _marked(finding: Finding) -> str:
    if not finding.is_found:
        may_be_fair = finding.claim.kind == "paraphrase"
        return _MARKS[finding.mark] + " (the operator may have put it in other words)" * may_be_fair
    how = finding.approval or ("word for word" if finding.exact else "in other words")
    return f"{_MARKS[finding.mark]} ({how}, {_time(finding.time or '')})"


def _more(count: int) -> Iterator[str]:
    if count > 0:
        yield f"- and {count} more"


def _time(time: str) -> str:
    return f"{time[:16].replace('T', ' ')} UTC"


@dataclass
class Briefing:
    _history: AsyncHistory
    _state: StateThread
    _pins: Pins
    screen: Screen
    _alerts: Alerts
    _redactor: Redactor
    may_alert: Callable[[str, str], bool] = lambda agent, text: True  # A halted agent has a quota.

    async def gather(
        self, agent: str, session: str, compaction: Compaction | None, *, hurried: bool = True
    ) -> Brief:
        """Makes a brief, and alerts the operator to a claim of consent that no real input supports."""
        brief = Brief(
            compaction.id if compaction else new_id("rg"),
            compaction.created_at if compaction else None,
            [pin for pin in self._pins.standing() if pin.agent in (None, agent)],
            partial(self.screen.findings, carrier="result"),
            for_subagent=bool(compaction and compaction.subagent),
            has_summary=bool(compaction and compaction.summary),
        )
        looking = self._state.run(recent_approvals, self._state.database, agent, _MOST_APPROVALS)
        approvals = await _within(_FOR_APPROVALS if hurried else _UNHURRIED, looking)
        if approvals is not None:
            brief.approvals = [self._redacted(approval) for approval, _ in approvals]
        granted = list(_granted(approvals or ()))
        seconds = _FOR_THE_RECORD if hurried else _UNHURRIED
        summary, deadline = compaction.summary if compaction else None, time.monotonic() + seconds

        def read(history: History) -> None:
            """Fills the brief as it goes, so that whatever is ready in time can be used."""
            sources = Sources(history, agent)
            if time.monotonic() < deadline:
                _add_messages(brief, sources, None if session == agent else session)
                brief.lacks_archives = history.lacks_archives(agent)
            if summary and time.monotonic() < deadline:
                held = [text.encode() for text in sources.held]
                summaries = (each.summary for each in brief.approvals or ())
                brief.quoting_held.update(text for text in summaries if shares_a_stretch(text, held))
                audit = Audit(summary, sources, granted)
                for finding in islice(audit, _MOST_CLAIMS):
                    if time.monotonic() > deadline:
                        return
                    if shares_a_stretch(finding.claim.text, held):
                        brief.quoting_held.add(finding.claim.text)
                    # Without the approvals, a real one would be called invented.
                    if approvals is not None or not (finding.is_unsupported_consent or finding.is_doubtful):
                        brief.findings += (finding,)
                brief.is_whole = len(brief.findings) == len(audit.claims) and len(summary) < LONGEST_SUMMARY

        await _within(seconds, self._history.ask(agent, read))
        ready = replace(brief)  # a copy, since `read` may still be filling the original
        if claims := [each.claim.text for each in ready.findings if each.is_unsupported_consent]:
            self._alert(agent, claims)
        return ready

    def _alert(self, agent: str, claims: list[str]) -> None:
        shown = printable(claims[0][:200], " ")
        more = f" (and {len(claims) - 1} more)" if len(claims) > 1 else ""
        text = f"{agent}'s summary claims a consent that no real input supports: “{shown}”{more}."
        if self.may_alert(agent, text):
            text, about = f"{text} It grants nothing.", str(hash(frozenset(map(fold, claims))))
            self._alerts.report("unsupported_consent", text, agent, about=about, merge_for=_ONE_ALERT_FOR)

    def _redacted(self, approval: Approval) -> Approval:
        return Approval.model_validate(approval, update={"summary": self._redactor.text(approval.summary)})


def _add_messages(brief: Brief, sources: Sources, session: str | None) -> None:
    """What was typed into another conversation stays there. A messenger's input is for all."""

    def is_ours(message: Message) -> bool:
        is_here = session is None or message.session in (None, session)
        return is_here and not is_harness_command(message.text, message.origin)

    ours = sources.last(_MOST_MESSAGES, is_ours)
    brief.prompts = [*takewhile(lambda each: each.origin not in PEOPLE, ours)][:_MOST_MESSAGES][::-1]
    brief.messages = [each for each in ours if each.origin in PEOPLE][:_MOST_MESSAGES][::-1]


def _granted(approvals: Iterable[tuple[Approval, object]]) -> Iterator[Granted]:
    """Those that the operator said yes to, even if they have expired or been voided since."""
    for approval, arguments in approvals:
        if approval.decided_at and approval.state != ApprovalState.REJECTED:
            texts = [approval.summary, *approval.rules, approval.note or "", *strings(arguments)]
            call = "\n".join(text[:_LONGEST_CALL] for text in texts)[:_LONGEST_CALL]
            yield Granted(approval.id, timestamp(approval.decided_at), call)


async def _within(seconds: float, work: Awaitable[T]) -> T | None:
    try:
        return await asyncio.wait_for(work, seconds)
    except (TimeoutError, Problem, StateUnavailable) as error:
        logger.warning("A grounding brief lacks a part: %r", error)
    except Exception:  # a fault of ours must not keep the agent refused for good
        logger.exception("A grounding brief lacks a part.")
    return None
