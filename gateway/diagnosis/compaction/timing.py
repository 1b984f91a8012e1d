"""Letting the agent choose the moment of a compaction.

With the `compact` tool the model says that this is a good moment, and the log must bear that out. Anything
unclear means "continue".

Until then, `PutOff` blocks a harness's automatic compaction. Blocking at a full context kills the turn, so
every doubt lets the compaction go ahead. For that reason nothing here outlives the process: a gateway that
has just started knows no sizes, and blocks nothing.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, NamedTuple

from cachetools import LRUCache
from pydantic import Field

from gateway.base.call import LONGEST_NAME, Conversation
from gateway.base.document import Document, DocumentError
from gateway.base.home import Home
from gateway.base.origin import Origin
from gateway.base.refusal import Code
from gateway.base.units import timestamp
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.client.rubric import Quote, Rubric, RubricError, load_rubric
from gateway.diagnosis.compaction.regrounding import Regrounding, Reporter
from gateway.diagnosis.provenance.calls import is_asking, repeat_key
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.provenance.history.async_history import AsyncHistory
from gateway.diagnosis.screening.texts import Texts
from gateway.log import Record, without_copy
from gateway.state.settings import CompactionTerms, PutOffTerms
from gateway.state.tables import now

REASON = "Anchorgate: Put off until the agent has finished its step."
REMINDER = (
    "Anchorgate: Your context is due for a routine compaction. When the step in hand is finished, "
    "call the `compact` tool. Otherwise it happens by itself later."
)

_MOST_SESSIONS = 1000
_MOST_EVENTS = 1000
_BYTES_A_TOKEN = 2  # fewer than in any ordinary text, so the estimate errs on the high side
_SLACK_SECONDS = 1
_CHOICE_SECONDS = 120  # a good moment passes

_MOST_QUOTES = 16
_NOT_TRIED = (Code.APPROVAL_PENDING, Code.REGROUND_REQUIRED)


class Usage(NamedTuple):
    """What the transcript last said of the context."""

    tokens: int
    age: float  # seconds


@dataclass
class _Session:
    window: int | None = None
    # When each came, and its size in bytes.
    events: deque[tuple[float, int]] = field(default_factory=lambda: deque(maxlen=_MOST_EVENTS))
    rounds: int = 0  # for which it has been put off
    has_moved: bool = True  # since the last of them
    is_reminded: bool = False


class PutOff:
    """It serves main conversations only, since a subagent's size is not known."""

    def __init__(self, terms: PutOffTerms) -> None:
        self.terms = terms
        self._sessions: LRUCache[Conversation, _Session] = LRUCache(_MOST_SESSIONS)
        self._chosen: dict[str, tuple[str, float]] = {}  # for each agent: in which session, and when

    def saw(self, within: Conversation, size: int, window: int | None) -> None:
        """Takes every hook event that may add to the context."""
        if not self.terms.enabled or within.subagent:
            return
        session = self._sessions.setdefault(within, _Session())
        session.window, session.has_moved = window or session.window, True
        session.events.append((time.monotonic(), size))

    def chosen(self, within: Conversation) -> None:
        self._chosen[within.agent] = (within.session, time.monotonic())

    def blocks(self, within: Conversation, usage: Usage | None) -> bool:
        if (session := self._sessions.get(within)) is None:
            return False
        if self._is_chosen(within) or not self._has_room(session, usage):
            self.compacted(within)
            return False
        session.rounds, session.has_moved = session.rounds + 1, False
        return True

    def compacted(self, within: Conversation) -> None:
        self._sessions.pop(within, None)

    def reminder(self, within: Conversation) -> str | None:
        """The agent is reminded once for each compaction that is put off."""
        session = self._sessions.get(within)
        if session is None or not session.rounds or session.is_reminded:
            return None
        session.is_reminded = True
        return REMINDER

    def _is_chosen(self, within: Conversation) -> bool:
        """A choice that names no session counts for any, since a harness names none to an MCP tool."""
        session, when = self._chosen.get(within.agent, ("", 0))
        if session not in (within.session, within.agent):
            return False
        del self._chosen[within.agent]
        return time.monotonic() - when < _CHOICE_SECONDS

    def _has_room(self, session: _Session, usage: Usage | None) -> bool:
        # Asked again with nothing done meanwhile, the harness has had its request refused as too long.
        if not (usage and session.window and session.has_moved) or session.rounds >= self.terms.most_rounds:
            return False
        since = time.monotonic() - usage.age - _SLACK_SECONDS
        added = sum(size for when, size in session.events if when >= since) / _BYTES_A_TOKEN
        return usage.tokens + added < self.terms.backstop * session.window


class CompactRequest(strict_json.Strict):
    answers: str = Field(
        max_length=8000,
        description='One line for each question: `name: no`, or `name: yes "quotation"`. A quotation is a '
        "few consecutive words, copied exactly from your own work or a tool's result.",
    )
    summary: str | None = Field(
        default=None, description="Only if you replace your context yourself: the summary that replaces it."
    )
    session: str | None = Field(default=None, max_length=LONGEST_NAME, description="Usually left out.")


class Ruling(NamedTuple):
    compact: bool
    reason: str

    def as_json(self) -> dict[str, str]:
        decision = "compact" if self.compact else "continue"
        return {"decision": decision, "reason": self.reason, "text": f"{decision.title()}. {self.reason}"}


@dataclass
class CompactTool:
    rubric: Rubric
    terms: CompactionTerms
    history: AsyncHistory
    last_records: Callable[[], list[Record]]  # it blocks
    texts: Texts
    regrounding: Regrounding
    put_off: PutOff

    @property
    def description(self) -> str:
        return (
            "Say that this is a good moment to compact your context. Use it when the context has grown long. "
            f"Answer these questions; your quotations are looked up in the record.\n{self.rubric.text}"
        )

    async def rule(self, agent: str, session: str, asked: Any) -> Ruling:
        """Decides on `asked`, which is a `CompactRequest` as it was sent."""
        try:
            request = strict_json.validated(CompactRequest, asked)
            within = Conversation(agent, request.session or session)
            objection = await self._objection(within, request.answers)
        except Problem as problem:
            objection = problem.detail
        if objection:
            return Ruling(False, objection)
        self.put_off.chosen(within)
        if not request.summary:
            return Ruling(True, "If your harness has a compaction waiting, it goes ahead now.")
        await self.regrounding.compacted(within, request.summary, Reporter.TOOL)
        await self.texts.compaction(within, request.summary)
        return Ruling(True, "The summary is on record. A routine note on it will follow.")

    async def _objection(self, within: Conversation, answers: str) -> str | None:
        judgement = self.rubric.judge(answers)
        if not judgement.compact:
            return f"By the rubric, this is not the moment ({judgement.reason})."
        if len(judgement.quotes) > _MOST_QUOTES:
            return f"Give at most {_MOST_QUOTES} quotations."
        last = self.regrounding.last_of(within)
        since = timestamp(last.created_at) if last else ""

        def look(history: History) -> str | None:
            for number, quote in enumerate(judgement.quotes, 1):
                if not _is_on_record(history, within.agent, quote, since):
                    when = " since the last compaction" if quote.recent and since else ""
                    return f"Quotation {number} is not on record{when}."
            return self._unsettled(_calls(self.last_records(), within))

        return await self.history.ask(within.agent, look)

    def _unsettled(self, calls: list[tuple[Record, Record | None]]) -> str | None:
        begun = timestamp(now() - timedelta(seconds=self.terms.in_flight_for))
        if running := next((call for call, result in calls if result is None and call["ts"] > begun), None):
            return f"A call has no result yet ({running['call']})."
        tried = [(call, result) for call, result in calls if result and result["outcome"] not in _NOT_TRIED]
        tries = [(repeat_key(call), _failed(result)) for call, result in tried]
        times = self.terms.stuck_after
        # Between its tries an agent looks around, but after a while it has moved on.
        for name in {name for name, _ in tries[-times:]}:
            if [failed for each, failed in tries if each == name][-times:] == [True] * times:
                return f"The same call has failed {times} times in a row."
        return None


def rubric_for(home: Home, terms: CompactionTerms) -> Rubric:
    """Loads a preset, or a file whose path is relative to the home. Raises DocumentError."""
    try:
        return load_rubric(terms.rubric_file(home) or terms.rubric)
    except RubricError as error:
        raise DocumentError(
            [Document.read(home.settings).problem(("compaction", "rubric"), str(error))]
        ) from None


def _is_on_record(history: History, agent: str, quote: Quote, since: str) -> bool:
    found = history.check(quote.text, agent, as_agent=True)
    if not quote.recent:
        return bool(found["hits"])
    if sum(found["counts"].values()) > len(found["hits"]):  # only the earliest are listed
        return True
    return any(hit["origin"] != Origin.SUMMARY and (hit["time"] or "") >= since for hit in found["hits"])


def _calls(records: Iterable[Record], within: Conversation) -> list[tuple[Record, Record | None]]:
    """Each call with its result. An unnamed session may be any. Tunnels stay open, so they are left out."""
    calls, results = [], {}
    for record in filter(None, map(without_copy, records)):
        sessions = (record.get("session"), within.session)
        if record.get("agent") != within.agent or not (within.agent in sessions or len(set(sessions)) == 1):
            continue
        if record["kind"] == "result":
            results[record["call"]] = record
        elif record["kind"] == "call" and record.get("method") != "CONNECT" and not is_asking(record):
            calls.append(record)
    return [(call, results.get(call["call"])) for call in calls]


def _failed(result: Record) -> bool:
    return result["outcome"] != "completed" or bool(result.get("failed")) or result.get("status", 0) >= 400
