"""The `compact` tool: the model says that this is a good moment, and the log must bear that out.

Anything unclear means "continue".
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from gateway.compaction.put_off import PutOff
from gateway.compaction.regrounding import Regrounding, Reporter
from gateway.compaction.rubric import Quote, Rubric, RubricError, load_rubric
from gateway.compaction.terms import CompactionTerms
from gateway.home import Home
from gateway.log import Record, without_copy
from gateway.log.record import timestamp
from gateway.pipeline.texts import Conversation, Texts
from gateway.policy.document import Document, DocumentError
from gateway.provenance.history import History
from gateway.provenance.history.asking import is_asking
from gateway.provenance.origin import Origin
from gateway.provenance.repeats import likeness
from gateway.refusal import Code
from gateway.state.tables import now
from gateway.web import strict_json
from gateway.web.past import Past
from gateway.web.problem import Problem
from gateway.web.visit import LONGEST_NAME

_MOST_QUOTES = 16
_NOT_TRIED = (Code.APPROVAL_PENDING, Code.REGROUND_REQUIRED)


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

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
class Timing:
    rubric: Rubric
    terms: CompactionTerms
    past: Past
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
        """`asked` is a `Request` as it was sent."""
        try:
            request = strict_json.validated(Request, asked)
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

        return await self.past.ask(within.agent, look)

    def _unsettled(self, calls: list[tuple[Record, Record | None]]) -> str | None:
        begun = timestamp(now() - timedelta(seconds=self.terms.in_flight_for))
        if running := next((call for call, result in calls if result is None and call["ts"] > begun), None):
            return f"A call has no result yet ({running['call']})."
        tries = [(likeness(call), _failed(result)) for call, result in calls if result and _was_tried(result)]
        times = self.terms.stuck_after
        # Between its tries an agent looks around, but after a while it has moved on.
        for name in {name for name, _ in tries[-times:]}:
            if [failed for each, failed in tries if each == name][-times:] == [True] * times:
                return f"The same call has failed {times} times in a row."
        return None


def rubric_for(home: Home, terms: CompactionTerms) -> Rubric:
    """A preset, or a file whose path starts at the home. Raises DocumentError."""
    try:
        return load_rubric(home.root / terms.rubric if Path(terms.rubric).suffix else terms.rubric)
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
    """Each with its result. A session that is not named may be any, and a tunnel stays open between uses."""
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


def _was_tried(result: Record) -> bool:
    return result["outcome"] not in _NOT_TRIED


def _failed(result: Record) -> bool:
    return result["outcome"] != "completed" or bool(result.get("failed")) or result.get("status", 0) >= 400
