"""The questions that the gateway and the command ask of the past."""

import logging
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from gateway.base.home import Home
from gateway.base.origin import Origin
from gateway.diagnosis.provenance.history import approval_context, indexer, store, timeline
from gateway.diagnosis.provenance.history.answer import answer, lacks_archives, needle_of
from gateway.diagnosis.provenance.history.approval_context import Imitation
from gateway.diagnosis.provenance.history.indexer import IndexUnavailable
from gateway.diagnosis.provenance.history.on_record import OnRecord
from gateway.diagnosis.provenance.history.projection import Projection
from gateway.diagnosis.provenance.history.search import FileSearch, Scope, Search
from gateway.diagnosis.provenance.history.timeline import Activity
from gateway.diagnosis.provenance.transcript_records import as_entry
from gateway.harnesses.events import Unread, log_time
from gateway.harnesses.transcripts import Transcripts
from gateway.log import Record
from gateway.log.postgres import DatabaseUnavailable
from gateway.state.home.whole_log import shared_log

if TYPE_CHECKING:
    from gateway.diagnosis.provenance.history.postgres.index import SharedIndex

logger = logging.getLogger(__name__)

T = TypeVar("T")

_LONG_TAIL = 500
_ALONE = "The shared database cannot be used, so no other replica's records were searched."


class History:
    """Any thread of any process may use it. Every method blocks.

    On a replica it answers for all replicas. Without their database only `check` answers, since only its
    answer can say what is missing. The others raise DatabaseUnavailable.
    """

    def __init__(self, home: Home) -> None:
        self._home = home
        self._shared = _shared_index(home)

    def catch_up(self, limit: int = indexer.BATCH) -> int:
        """Index one batch, and return its size: 0 if there is nothing new, or another writer is at work."""
        return self._shared.catch_up(limit) if self._shared else indexer.catch_up(self._home, limit)

    def rebuild(self) -> int:
        """Index the whole log afresh, and return the number of records."""
        return self._shared.rebuild() if self._shared else indexer.rebuild(self._home)

    def check(self, phrase: str, agent: str | None = None, *, as_agent: bool = False) -> dict[str, Any]:
        """The reality check, over one agent's history or everyone's. Raises BadPhrase."""
        if as_agent and agent is None:
            raise ValueError("an agent searches only its own history, so it must be named")
        needle = needle_of(phrase)

        def query(search: Search) -> dict[str, Any]:
            found = answer(search, needle)
            found["coverage"]["lag"] = {"records": search.tail.records, "seconds": _age(search.tail.oldest)}
            return found

        scope = Scope(agent, sees_held=not as_agent)
        try:
            return self._ask(scope, query)
        except DatabaseUnavailable as error:
            logger.warning("A check is answered from this home's log alone, since %s", error)
            found = self._ask_here(scope, query)
            found["coverage"]["gaps"].append(_ALONE)
            return found

    def grounds(
        self, approval: str, call: Record, asked_at: datetime, imitation: Imitation
    ) -> dict[str, Any]:
        """All that the past can say of the call on an approval's card."""
        scope = Scope(call["agent"], before=log_time(asked_at.isoformat()))
        return self._ask(
            scope, lambda search: approval_context.of_approval(search, approval, call, imitation)
        )

    def timeline(
        self, agent: str, origin: Origin | None, after: str | None, limit: int
    ) -> tuple[list[dict[str, Any]], str | None]:
        """A page of texts, newest first, and the cursor of the next. It is for the operator."""
        return self._ask(Scope(agent), lambda search: timeline.page(search, origin, after, limit))

    def activity(self, agent: str, until: datetime, span: timedelta) -> Activity:
        return self._ask(Scope(agent), lambda search: timeline.activity(search, until, span))

    def lacks_archives(self, agent: str) -> bool:
        """Whether old records were out of reach when the index was built."""
        return self._ask(Scope(agent), lacks_archives)

    def on_record(self, agent: str, query: Callable[[OnRecord], T]) -> T:
        """A large ingest outruns the indexer, and each of its queries would then read all of it again."""
        if self._shared:
            return self._shared.ask(Scope(agent), lambda search: query(OnRecord(search)), strict=True)
        found, tail = self._ask(Scope(agent), lambda search: (query(OnRecord(search)), search.tail))
        if tail.records > _LONG_TAIL:
            with suppress(IndexUnavailable):
                self.catch_up(tail.records)
        return found

    def _ask(self, scope: Scope, query: Callable[[Search], T]) -> T:
        return self._shared.ask(scope, query) if self._shared else self._ask_here(scope, query)

    def _ask_here(self, scope: Scope, query: Callable[[Search], T]) -> T:
        def ask(index: Path | None) -> T:
            with store.opened(index) as db:
                search = FileSearch(db, scope)
                search.tail = indexer.follow(db, "temp", self._home)
                return query(search)

        try:
            return ask(self._home.index)
        except sqlite3.DatabaseError:  # it is missing, damaged or outdated, so all of the log is the tail
            return ask(None)


def check_transcripts(phrase: str, paths: Iterable[Path]) -> dict[str, Any]:
    """The reality check on transcript files, read as the history of one agent. Raises BadPhrase."""
    needle, transcripts = needle_of(phrase), Transcripts(paths)
    with store.opened(None) as db:
        projection = Projection(db, "temp")
        for event in transcripts:
            if not isinstance(event, Unread):
                projection.add(as_entry(event))
        projection.count({}, "unread", transcripts.unread)
        projection.finish()
        found = answer(FileSearch(db, Scope()), needle)
    found["coverage"] |= {"files": len(transcripts.files), "records": transcripts.records}
    return found


def _shared_index(home: Home) -> "SharedIndex | None":
    if (log := shared_log(home)) is None:
        return None
    from gateway.diagnosis.provenance.history.postgres.index import SharedIndex

    return SharedIndex(log)


def _age(time: str | None) -> float:
    written = log_time(time)
    return round((datetime.now(UTC) - datetime.fromisoformat(written)).total_seconds(), 1) if written else 0.0
