"""The questions that the gateway, the watchdog and the commands ask about what is on record."""

import logging
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from gateway.base.home import Home
from gateway.base.loose_json import Json
from gateway.base.origin import Origin
from gateway.diagnosis.provenance.history import calls, timeline
from gateway.diagnosis.provenance.history.activity import Activity, activity
from gateway.diagnosis.provenance.history.answer import answer, needle_of
from gateway.diagnosis.provenance.history.approval_context import Imitation, of_approval
from gateway.diagnosis.provenance.history.calls import CallFilter
from gateway.diagnosis.provenance.history.on_record import OnRecord
from gateway.diagnosis.provenance.history.search import Search
from gateway.diagnosis.provenance.index import sqlite
from gateway.diagnosis.provenance.index.indexer import age
from gateway.diagnosis.provenance.index.projection import Projection
from gateway.diagnosis.provenance.index.store import BATCH, Index, Store
from gateway.diagnosis.provenance.transcript_records import as_entry
from gateway.harnesses.events import Unread, log_time
from gateway.harnesses.transcripts import Transcripts
from gateway.log import Record
from gateway.log.postgres import DatabaseUnavailable
from gateway.state.home.whole_log import shared_log

logger = logging.getLogger(__name__)

T = TypeVar("T")

_ALONE = "The shared database cannot be used, so no other replica's records were searched."
_WHAT_HAPPENED = ("door", "method", "host", "port", "path", "outcome", "open", "status", "failed", "reason")


class History:
    """Any thread of any process may use it. Every method blocks, and may raise OSError.

    On a replica it answers for all replicas. Without their database only `check` answers, since only its
    answer can say what is missing. The others raise DatabaseUnavailable.
    """

    def __init__(self, home: Home) -> None:
        self._local = sqlite.FileIndex(home)
        self._index: Index = self._local
        if log := shared_log(home):
            from gateway.diagnosis.provenance.index.postgres import SharedIndex  # It needs psycopg.

            self._index = SharedIndex(log)

    def catch_up(self, limit: int = BATCH) -> int:
        return self._index.catch_up(limit)

    def rebuild(self) -> int:
        return self._index.rebuild()

    def lag(self) -> float:
        return self._index.lag()

    def check(self, phrase: str, agent: str | None = None, *, as_agent: bool = False) -> dict[str, Any]:
        """The reality check, over one agent's history or everyone's. Raises BadPhrase."""
        if as_agent and agent is None:
            raise ValueError("an agent searches only its own history, so it must be named")
        needle_of(phrase)  # A bad phrase is refused before anything is read.

        def query(store: Store) -> dict[str, Any]:
            found, tail = answer(Search(store, agent, sees_held=not as_agent), phrase), store.tail
            found["coverage"]["lag"] = {"records": tail.records, "seconds": round(age(tail.oldest), 1)}
            _add_discards(store, [*found["hits"], *found["near"], found["first"] or {}])
            return found

        try:
            return self._index.ask(query)
        except DatabaseUnavailable as error:
            logger.warning("A check is answered from this home's log alone, since %s", error)
            found = self._local.ask(query)
            found["coverage"]["gaps"].append(_ALONE)
            return found

    def approval_context(
        self, approval: str, call: Record, asked_at: datetime, imitation: Imitation
    ) -> dict[str, Any]:
        """What led up to the call on an approval's card."""
        scope = partial(Search, agent=call["agent"], before=log_time(asked_at.isoformat()))
        return self._index.ask(lambda store: of_approval(scope(store), approval, call, imitation))

    def timeline(
        self, agent: str, origin: Origin | None, after: str | None, limit: int
    ) -> tuple[list[dict[str, Any]], str | None]:
        """A page of texts, newest first, and the cursor of the next. It is for the operator."""

        def query(store: Store) -> tuple[list[dict[str, Any]], str | None]:
            texts, cursor = timeline.page(Search(store, agent), origin, after, limit)
            made = {text["call"]: text for text in texts if text["role"] == "call" and "call" in text}
            for name, call in calls.summaries(store, made).items():
                made[name] |= {key: call[key] for key in _WHAT_HAPPENED if key in call}
            _add_discards(store, texts)
            return texts, cursor

        return self._index.ask(query)

    def calls(self, wanted: CallFilter, after: str | None, limit: int) -> calls.CallPage:
        return self._index.ask(lambda store: calls.page(store, wanted, after, limit), hurried=True)

    def call(self, name: str) -> Json | None:
        return self._index.ask(lambda store: calls.one(store, name), hurried=True)

    def activity(self, agent: str, until: datetime, span: timedelta) -> Activity:
        return self._index.ask(lambda store: activity(Search(store, agent), until, span))

    def lacks_archives(self, agent: str) -> bool:
        """Whether old records were out of reach when the index was built."""
        return self._index.ask(lambda store: Search(store, agent).tallies()["archived"].count > 0)

    def on_record(self, agent: str, query: Callable[[OnRecord], T]) -> T:
        return self._index.ask(lambda store: query(OnRecord(Search(store, agent))), for_ingest=True)


def _add_discards(store: Store, texts: list[Json]) -> None:
    """A text that the operator has discarded is held no longer, though no agent will ever see it."""
    for text in texts:
        if "hold" in text and store.fact("discarded", text["hold"]) is not None:
            text["discarded"] = text.pop("held")


def check_transcripts(phrase: str, paths: Iterable[Path]) -> dict[str, Any]:
    """The reality check on transcript files, read as the history of one agent. Raises BadPhrase."""
    needle_of(phrase)  # A bad phrase is refused before anything is read.
    transcripts = Transcripts(paths)
    with sqlite.temporary() as store:
        projection = Projection(store)
        for event in transcripts:
            if not isinstance(event, Unread):
                projection.add(as_entry(event))
        projection.count({}, "unread", transcripts.unread)
        projection.flush()
        found = answer(Search(store), phrase)
    found["coverage"] |= {"files": len(transcripts.files), "records": transcripts.records}
    return found
