"""Gathering a brief. It never fails or takes long: what cannot be read in time is said to be missing."""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import TypeVar

from gateway.base.folding import fold
from gateway.base.loose_json import strings
from gateway.base.units import timestamp
from gateway.base.web.problem import Problem
from gateway.diagnosis.compaction.audit import Audit
from gateway.diagnosis.compaction.brief import Brief, quotes_held
from gateway.diagnosis.compaction.sources import REAL, Granted, Message, Sources
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.provenance.history.async_history import AsyncHistory
from gateway.diagnosis.screening.rules import Screen
from gateway.log import Redactor
from gateway.state.alerts.raising import Alerts
from gateway.state.approvals import recent_approvals
from gateway.state.compactions import Compaction
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.pins import Pins
from gateway.state.tables import Approval, ApprovalState, new_id

logger = logging.getLogger(__name__)

T = TypeVar("T")

LONGEST_SUMMARY = 100_000  # characters; of a longer one, the start and the end are audited

# Seconds. With the gate's own writes, they stay under the 10 that our hook program waits.
_FOR_APPROVALS = 1.5
_FOR_THE_RECORD = 4.5
_UNHURRIED = 20

_MOST_MESSAGES = 3
_MOST_APPROVALS = 20
_MOST_CLAIMS = 200
_LONGEST_CALL = 2000
_HARNESS_COMMAND = re.compile(r"/[\w:-]+")  # such as `/compact`, which says nothing to the model
_ONE_ALERT_FOR = 24 * 3600  # a claim is handed down from one summary to the next


@dataclass
class Briefing:
    past: AsyncHistory
    state: StateThread
    pins: Pins
    screen: Screen
    alerts: Alerts
    redactor: Redactor
    may_alert: Callable[[str, str], bool] = lambda agent, text: True  # A halted agent has a quota.

    async def gather(
        self, agent: str, session: str, compaction: Compaction | None, *, hurried: bool = True
    ) -> Brief:
        """It also alerts the operator to a claim of consent that no real input supports."""
        brief = Brief(
            compaction.id if compaction else new_id("rg"),
            compaction.created_at if compaction else None,
            [pin for pin in self.pins.standing() if pin.agent in (None, agent)],
            partial(self.screen.findings, carrier="result"),
            for_subagent=bool(compaction and compaction.subagent),
            has_summary=bool(compaction and compaction.summary),
        )
        looking = self.state.run(recent_approvals, self.state.database, agent, _MOST_APPROVALS)
        approvals = await _within(_FOR_APPROVALS if hurried else _UNHURRIED, looking)
        if approvals is not None:
            brief.approvals = [self._redacted(approval) for approval, _ in approvals]
        granted = [_granted(*each) for each in approvals or () if _was_granted(each[0])]
        seconds = _FOR_THE_RECORD if hurried else _UNHURRIED
        summary, deadline = compaction.summary if compaction else None, time.monotonic() + seconds

        def read(history: History) -> None:
            """It fills the brief as it goes, so that whatever is ready in time can be used."""
            sources = Sources(history, agent)
            if time.monotonic() < deadline:
                _add_messages(brief, sources, None if session == agent else session)
                brief.lacks_archives = history.lacks_archives(agent)
            if summary and time.monotonic() < deadline:
                held = [text.encode() for text in sources.held]
                summaries = (each.summary for each in brief.approvals or ())
                brief.quoting_held.update(text for text in summaries if quotes_held(text, held))
                audit = Audit(summary, sources, granted)
                for _, finding in zip(range(_MOST_CLAIMS), audit, strict=False):
                    if time.monotonic() > deadline:
                        return
                    if quotes_held(finding.claim.text, held):
                        brief.quoting_held.add(finding.claim.text)
                    # Without the approvals, a real one would be called invented.
                    if approvals is not None or not finding.is_unsupported_consent:
                        brief.findings = [*(brief.findings or ()), finding]
                brief.is_whole = (
                    len(brief.findings or ()) == len(audit.claims) and len(summary) < LONGEST_SUMMARY
                )

        await _within(seconds, self.past.ask(agent, read))
        ready = replace(brief)
        self._alert(agent, ready)
        return ready

    def _alert(self, agent: str, brief: Brief) -> None:
        if claims := [each.claim.text for each in brief.findings or () if each.is_unsupported_consent]:
            shown = "".join(char if char.isprintable() else " " for char in claims[0][:200])
            more = f" (and {len(claims) - 1} more)" if len(claims) > 1 else ""
            text = f"{agent}'s summary claims a consent that no real input supports: “{shown}”{more}."
            if not self.may_alert(agent, text):
                return
            about = str(hash(frozenset(map(fold, claims))))
            self.alerts.report(
                "unsupported_consent",
                f"{text} It grants nothing.",
                agent,
                about=about,
                merge_for=_ONE_ALERT_FOR,
            )

    def _redacted(self, approval: Approval) -> Approval:
        return Approval.model_validate(approval, update={"summary": self.redactor.text(approval.summary)})


def _add_messages(brief: Brief, sources: Sources, session: str | None) -> None:
    """What was typed into another conversation stays there. A messenger's input is for all."""

    def is_ours(message: Message) -> bool:
        is_here = session is None or message.session in (None, session)
        return is_here and not _HARNESS_COMMAND.fullmatch(message.text)

    ours = sources.last(_MOST_MESSAGES, is_ours)
    brief.prompts = [*takewhile(lambda each: each.origin not in REAL, ours)][:_MOST_MESSAGES][::-1]
    brief.messages = [each for each in ours if each.origin in REAL][:_MOST_MESSAGES][::-1]


def _was_granted(approval: Approval) -> bool:
    """It may have expired or been voided since, and the operator has still said yes."""
    return approval.decided_at is not None and approval.state != ApprovalState.REJECTED


def _granted(approval: Approval, arguments: object) -> Granted:
    texts = [approval.summary, *approval.rules, approval.note or "", *strings(arguments)]
    call = "\n".join(text[:_LONGEST_CALL] for text in texts)[:_LONGEST_CALL].replace("_", " ")
    return Granted(approval.id, timestamp(approval.decided_at or approval.created_at), call)


async def _within(seconds: float, work: Awaitable[T]) -> T | None:
    try:
        return await asyncio.wait_for(work, seconds)
    except (TimeoutError, Problem, StateUnavailable) as error:
        logger.warning("A grounding brief lacks a part: %r", error)
    except Exception:  # a fault of ours must not keep the agent refused for good
        logger.exception("A grounding brief lacks a part.")
    return None
