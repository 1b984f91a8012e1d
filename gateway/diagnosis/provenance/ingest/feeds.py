"""The files that are being sent to us, each with its reader and the sender's cursor."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

from gateway.base.home import Home
from gateway.base.loose_json import strings
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.provenance.history.on_record import OnRecord
from gateway.diagnosis.provenance.ingest.batch import Backlog, Batch
from gateway.harnesses.events import Event, ToolCall, Unread
from gateway.harnesses.transcripts import Reader, RecentIds, records_in
from gateway.log import Entry, Log

_MOST_FEEDS = 64  # for each agent; a file that is forgotten is sent again from its start
_COPIES = 1000  # older copies are recognised by the log
_HOOK_SECONDS = 10  # the longest that a hook takes to report what a transcript already shows


@dataclass
class _Feed:
    reader: Reader
    cursor: str | None = None
    saved: str | None = None  # the cursor that the log has
    lines: int = 0
    grew_at: float = 0
    backlog: Backlog = field(default_factory=Backlog)


class Feeds:
    """For one thread at a time. It blocks."""

    def __init__(
        self, home: Home, log: Log, on_added: Callable[[Entry], object] = lambda entry: None
    ) -> None:
        self._on_added = on_added
        self._history = History(home)
        self._log = log
        self._feeds: dict[str, dict[str, _Feed]] = {}

    def take(self, agent: str, file: str, after: str | None, until: str | None, text: str) -> dict[str, Any]:
        """Read the text between two cursors, if it is the file's start or follows on what we have.

        With no `until`, only look again at what is waiting. The answer's cursor says where to go on.
        """
        feeds = self._feeds.setdefault(agent, {})
        feed = feeds.pop(file, None)  # and if anything fails, it stays forgotten
        if until and after is None:
            feed = _Feed(Reader(file, seen=RecentIds(_COPIES)))
        if feed is None:
            cursor = None if until else self._history.on_record(agent, lambda known: known.cursor(file))
            return {"cursor": cursor, "waiting": False, "records": 0, "added": 0, "unread": 0}
        records = unread = 0
        if until and after == feed.cursor:
            for line, record in records_in(BytesIO(text.encode()), from_start=after is None):
                events = feed.reader.feed(record, feed.lines + line)
                feed.backlog.events += map(self._recordable, events)
                records, unread = records + 1, unread + any(isinstance(each, Unread) for each in events)
            feed.cursor, feed.lines, feed.grew_at = until, feed.lines + text.count("\n"), time.monotonic()
        counts = self._record(agent, file, feed, records)
        feeds[file] = feed
        if len(feeds) > _MOST_FEEDS:
            del feeds[next(iter(feeds))]
        return {"cursor": feed.cursor, **counts, "records": records, "unread": unread}

    def _recordable(self, event: Event) -> Event:
        """Arguments too deep for the log would stop the file for good, so only their words are kept."""
        if isinstance(event, ToolCall):
            try:
                self._log.redactor.field("args", event.args)
            except ValueError:
                event.args = "\n".join(strings(event.args))
        return event

    def _record(self, agent: str, file: str, feed: _Feed, records: int) -> dict[str, Any]:
        if not feed.backlog.events and feed.saved == feed.cursor:
            return {"waiting": False, "added": 0}
        patient = time.monotonic() - feed.grew_at < _HOOK_SECONDS

        def sort(known: OnRecord) -> Batch:
            batch = Batch(agent, known, self._log.redactor, feed.backlog)
            batch.sort(patient=patient)
            return batch

        batch = self._history.on_record(agent, sort)
        feed.backlog = batch.backlog
        waiting = patient and bool(feed.backlog.events)
        cursor = None if waiting or feed.saved == feed.cursor else feed.cursor
        news: Entry = {"refs": batch.refs, "matched": batch.matched, "unread": batch.unread, "cursor": cursor}
        if batch.entries or any(news.values()):
            summary = {"kind": "admin", "event": "ingested", "agent": agent, "file": file, "records": records}
            self._log.write(*batch.entries, summary | {name: value for name, value in news.items() if value})
            feed.saved = cursor or feed.saved
        for entry in batch.entries:
            self._on_added(entry)
        return {"waiting": waiting, "added": sum("settles" not in entry for entry in batch.entries)}
