"""The gate: after a compaction, a conversation's calls are refused until its brief has gone out.

- It can only refuse. A brief changes no verdict and no approval.
- It never strands the agent. The refusal is itself the brief, a brief can always be made, and the gate is
  kept in memory first. What the agent needs in order to think, or to reach its operator, is not refused.
- A brief counts as given only if its caller was still there to take it.
- One compaction arms it once, however many ways it is reported.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Coroutine
from datetime import datetime, timedelta
from enum import Enum, StrEnum, auto
from typing import Any

from gateway.base.background import offload
from gateway.base.call import Call, Conversation
from gateway.base.folding import encodable, fold
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal
from gateway.base.web.disconnect import Caller
from gateway.diagnosis.compaction.briefing import LONGEST_SUMMARY, Brief, Briefing
from gateway.diagnosis.compaction.claims import core_of
from gateway.harnesses.plugin import MESSAGE_TOOL
from gateway.log import Log, Record
from gateway.log.records import RegroundedRecord, without_none
from gateway.policy import Decision, Policy
from gateway.state.compactions import FRESH_COMPACTION, Compaction, Compactions, Debt
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.settings import CompactionTerms
from gateway.state.tables import now

logger = logging.getLogger(__name__)

_ONE_COMPACTION = timedelta(minutes=2)  # between two reports, if one of them has no summary to tell by
_SAVE_SECONDS = 1
_MOST_REMEMBERED = 1000
_IDENTIFYING = 400  # characters of a summary, by which it is known in another's wrapping
_SETTLING_SECONDS = 2  # for a transcript to show who typed the last prompt


class Reporter(StrEnum):
    SESSION_START = "session_start"
    POST_COMPACT = "post_compact"
    TRANSCRIPT = "transcript"
    MODEL_DOOR = "model_door"
    EVENT = "event"
    TOOL = "tool"


_HARNESS = (Reporter.SESSION_START, Reporter.POST_COMPACT, Reporter.TRANSCRIPT, Reporter.MODEL_DOOR)


class News(Enum):
    COMPACTION = auto()
    SUMMARY = auto()  # of a compaction that was known without it
    NONE = auto()


class Regrounding:
    """The pipeline's `Gate`. It is used on the agents' event loop only."""

    def __init__(self, briefing: Briefing, state: StateThread, log: Log, terms: CompactionTerms) -> None:
        self.compactions = Compactions(state.database)
        self.briefing = briefing
        self._state = state
        self._log = log
        self.terms = terms
        self._gathering: dict[tuple[str, bool], asyncio.Task[Brief]] = {}
        self._audited: set[str] = set()
        self._given: deque[tuple[str, str]] = deque(maxlen=_MOST_REMEMBERED)  # agents, with briefs' ids
        self._tasks: set[asyncio.Task[Any]] = set()

    async def compacted(
        self, within: Conversation, summary: str | None, by: Reporter, at: datetime | None = None
    ) -> News:
        """Takes a report of a compaction, and says what was new in it. `at` is for a report that is late."""
        at = at or now()
        summary = await offload(self._kept, summary) if summary and summary.strip() else None
        known = self.compactions.last(within.agent, within.session, within.subagent)
        if known and _is_the_same(known, summary, by, at):
            news = News.SUMMARY if summary and not known.summary else News.NONE
            compaction = known
        else:
            news = News.COMPACTION
            compaction = Compaction(
                agent=within.agent, session=within.session, subagent=within.subagent or ""
            )
            compaction.created_at = max(at, known.created_at) if known else at
            compaction.owed_to_unnamed = by in _HARNESS and not within.subagent
        compaction.reported_by = [*compaction.reported_by, by]
        compaction.summary = compaction.summary or summary
        if news is News.SUMMARY and compaction.debt == Debt.NONE:
            compaction.debt = Debt.NOTE
        if summary and news is not News.NONE:
            self._start(self._audit(compaction))
        await self._keep(compaction)
        return news

    def ingested(self, entry: Record) -> None:
        """Takes every record that a transcript adds."""
        is_compaction = entry["kind"] == "compaction"
        if not (is_compaction or entry.get("role") == "summary") or not entry.get("said_at"):
            return
        within = Conversation(entry["agent"], entry.get("session") or entry["agent"], entry.get("subagent"))
        known = self.compactions.last(within.agent, within.session, within.subagent)
        said_at = datetime.fromisoformat(entry["said_at"])
        if said_at < now() - FRESH_COMPACTION or (known and said_at < known.created_at - _ONE_COMPACTION):
            return
        # A harness writes other summaries too, such as a recap for a person who has been away.
        if is_compaction or (known and not known.summary and said_at < known.created_at + _ONE_COMPACTION):
            self._start(self.compacted(within, entry.get("text"), Reporter.TRANSCRIPT, min(said_at, now())))

    def may_refuse(self, call: Call, decision: Decision, policy: Policy) -> bool:
        """It is asked about every call, so it is quick to say no."""
        if call.agent not in self.compactions.in_debt or call.method in ("CONNECT", "HEAD"):
            return False  # the refusal of these has no body that anyone reads
        if call.via.from_harness and call.tool == MESSAGE_TOOL:
            return False  # nor does the model read why its reply was not delivered
        if call.via.speaks_model:
            return False  # the agent must be able to think, and it meets the gate at its next tool
        if call.via.speaks_mcp and call.method != "tools/call":
            return False  # the client asks these for itself
        is_lifeline = call.via.speaks_http and not policy.exceptions.isdisjoint(decision.rules)
        return not is_lifeline and {call.tool, call.host}.isdisjoint(self.terms.never_refuse)

    async def refuse_if_owed(self, call: Call, subagent: str | None, caller: Caller) -> None:
        """Every call that arrives before the brief has gone out is refused with it."""
        within = Conversation(str(call.agent), str(call.session), subagent)
        own = self.compactions.last(within.agent, within.session, subagent)
        may_be_anyones = _is_unnamed(within) and not call.via.from_harness
        others = self.compactions.of(within.agent) if may_be_anyones else []
        if own and own.debt == Debt.BRIEF:
            brief = await self._give(own, caller, "refusal")
        elif owed := [each for each in others if each.owed_to_unnamed]:
            brief = await self._give_unnamed(owed, caller, "refusal")
        else:
            return
        raise Refusal(Code.REGROUND_REQUIRED, brief.text(refusing=True))

    async def context_for(self, within: Conversation, caller: Caller) -> str | None:
        """The brief, if one is owed, for an answer that can add text to the model's context."""
        own = self.compactions.last(within.agent, within.session, within.subagent)
        if own is None or own.debt == Debt.NONE:
            return None
        is_second = own.debt == Debt.NOTE
        brief = await self._give(own, caller, "context")
        return None if is_second and not brief.has_doubts else brief.text()

    async def asked_for(self, within: Conversation, caller: Caller) -> Brief:
        own = self.compactions.last(within.agent, within.session, within.subagent)
        if _is_unnamed(within) and not (own and own.debt != Debt.NONE):
            harness = [each for each in self.compactions.of(within.agent) if _is_from_a_harness(each)]
            if len(owed := [each for each in harness if each.debt != Debt.NONE]) > 1:
                return await self._give_unnamed(owed, caller, "request")
            own = owed[0] if owed else self.last_of(within)
        if own:
            return await self._give(own, caller, "request")
        brief = await self.briefing.gather(within.agent, within.session, None)
        self._record(brief, within, "request")
        return brief

    def last_of(self, within: Conversation) -> Compaction | None:
        """The conversation's last compaction. For an unnamed session, a harness's counts too."""
        own = self.compactions.last(within.agent, within.session, within.subagent)
        if not _is_unnamed(within):
            return own
        newest_first = self.compactions.of(within.agent)
        return next((each for each in newest_first if each is own or _is_from_a_harness(each)), None)

    def issued(self, agent: str, brief_id: str) -> bool:
        """Whether we gave this brief. One that was only asked for, or that a later one replaced, counts."""
        is_last = any(each.id == brief_id for each in self.compactions.of(agent))
        return is_last or (agent, brief_id) in self._given

    async def _give(self, compaction: Compaction, caller: Caller, how: str) -> Brief:
        brief = await self._brief(compaction)
        if not caller.gone.done() and compaction.debt != Debt.NONE:
            self._record(brief, compaction, how)
            came_meanwhile = compaction.summary and not brief.has_summary
            compaction.debt, compaction.owed_to_unnamed = Debt.NOTE if came_meanwhile else Debt.NONE, False
            await self._keep_if_last(compaction)
        return brief

    async def _give_unnamed(self, compactions: list[Compaction], caller: Caller, how: str) -> Brief:
        """This brief may reach a script or another conversation, so each conversation is still owed one."""
        brief = await self._brief(compactions[0])
        if not caller.gone.done():
            self._record(brief, compactions[0], how)
            for each in compactions:
                each.owed_to_unnamed = False
            await asyncio.gather(*map(self._keep_if_last, compactions))
        return brief

    async def _brief(self, compaction: Compaction) -> Brief:
        """Parallel calls share one brief."""
        key = (compaction.id, bool(compaction.summary))

        async def gather() -> Brief:
            try:
                brief = await self.briefing.gather(compaction.agent, compaction.session, compaction)
            finally:
                del self._gathering[key]
            if brief.is_whole:
                self._audited.add(compaction.id)
            return brief

        if key not in self._gathering:
            self._gathering[key] = self._start(gather())
        return await asyncio.shield(self._gathering[key])

    async def _audit(self, compaction: Compaction) -> None:
        """Audits the summary for the operator, even if the agent never calls again or its brief was cut."""
        await asyncio.sleep(_SETTLING_SECONDS)
        if under_way := self._gathering.get((compaction.id, True)):
            await asyncio.wait([under_way])
        if compaction.id not in self._audited:
            await self.briefing.gather(compaction.agent, compaction.session, compaction, hurried=False)
        self._audited.discard(compaction.id)

    def _record(self, brief: Brief, within: Conversation | Compaction, how: str) -> None:
        self._given.append((within.agent, brief.id))
        record = RegroundedRecord(
            kind="admin",
            event="regrounded",
            origin=Origin.GATEWAY,
            agent=within.agent,
            session=within.session,
            subagent=within.subagent or None,
            brief=brief.id,
            by=how,
            text=brief.text(),
        )
        self._log.post(without_none(record))

    def _kept(self, summary: str) -> str:
        if len(summary) > LONGEST_SUMMARY:
            summary = f"{summary[: LONGEST_SUMMARY // 2]}\n{summary[-LONGEST_SUMMARY // 2 :]}"
        return encodable(self._log.redactor.text(summary).replace("\0", " "))

    async def _keep_if_last(self, compaction: Compaction) -> None:
        if self.compactions.last(compaction.agent, compaction.session, compaction.subagent) is compaction:
            await self._keep(compaction)

    async def _keep(self, compaction: Compaction) -> None:
        """The change is in force at once. If the database is slow or fails, only a restart would lose it."""
        forgotten, copy = self.compactions.put(compaction), Compaction(**compaction.model_dump())

        async def save() -> None:
            try:
                await self._state.run(self.compactions.save, copy, forgotten)
            except StateUnavailable as error:
                logger.warning("A compaction is kept in memory only: %s", error)

        await asyncio.wait([self._start(save())], timeout=_SAVE_SECONDS)

    def _start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task


def _is_the_same(known: Compaction, summary: str | None, by: Reporter, at: datetime) -> bool:
    """Each reporter tells of a compaction once, so its second report is of another compaction."""
    if by in known.reported_by:
        return False
    if summary and known.summary:
        shorter, longer = sorted((fold(core_of(summary)), fold(core_of(known.summary))), key=len)
        return shorter[-_IDENTIFYING:] in longer and at - known.created_at < FRESH_COMPACTION
    return known.debt == Debt.BRIEF or at - known.created_at < _ONE_COMPACTION


def _is_unnamed(within: Conversation) -> bool:
    return within.session == within.agent and not within.subagent


def _is_from_a_harness(compaction: Compaction) -> bool:
    return not compaction.subagent and compaction.reported_by[0] in _HARNESS
