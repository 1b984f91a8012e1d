"""Taking transcripts into the log.

- The sender's word counts for nothing: it sends the file's text, and our readers do the labelling.
  No label of theirs is `operator`.
- Nothing counts twice. What a door or an earlier ingest recorded is matched to its record and left out.
- A transcript can be ahead of the hooks. So an event that a hook may still report waits for a few seconds, or
  until a later event shows that the hook has had its turn. A call waits for its result.
- A transcript's call is a `text` record with the role `call`. A `call` record is one that we judged.
- The log holds all that must last. After a restart a file is read again, and what is known is dropped.
"""

import math
from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from io import BytesIO
from time import monotonic
from typing import Any, Self, cast

from cachetools import LRUCache

from gateway.base.folding import encodable, fold
from gateway.base.home import Home
from gateway.base.loose_json import strings
from gateway.base.origin import Origin
from gateway.base.tool_names import policy_name
from gateway.diagnosis.matching import is_bridged, is_sentence, unframed, unpasted
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.provenance.history.on_record import OnRecord, shifted
from gateway.diagnosis.provenance.index.reports import (
    Report,
    call_key,
    heard_key,
    plain_ref,
    ref_key,
    text_key,
)
from gateway.diagnosis.provenance.transcript_records import as_entry
from gateway.harnesses.events import Compaction, Event, Text, ToolCall, ToolResult, Unread, digest
from gateway.harnesses.transcripts import Reader, RecentIds, needed_a_hook, needed_screening, records_in
from gateway.log import Entry, Log, Redactor
from gateway.log.encoding import now
from gateway.log.records import IngestedRecord, SettlementRecord, TranscriptRecord, without_none

_MOST_FEEDS = 64  # for each agent; a file that is forgotten is sent again from its start
_MOST_OPEN = 1000  # calls without a result, and events that wait
_COPIES = 1000  # older copies are recognised by the log
_HOOK_SECONDS = 10  # the longest that a hook takes to report what a transcript already shows
# After these times no hook is expected any more. A call can queue behind another for long.
_LATEST_HOOK = timedelta(minutes=1)
_LATEST_REQUEST = timedelta(seconds=2)
_IN_USE = timedelta(days=7)  # An agent that used the model door within this time is taken to use it still.
_LATEST_CALL = timedelta(hours=1)
_LATEST_COPY = timedelta(hours=1)  # after that, a typed prompt is not taken for a copy of a held text
# The seconds that may lie between an event and a door's record of it.
_CONTENT_SECONDS = 3600  # when only their content shows that they are the same
_SUMMARY_SECONDS = 120
_CLOCK_SECONDS = 60  # how far the agent's host and ours may disagree


@dataclass
class Backlog:
    events: list[Event] = field(default_factory=list)
    calls: dict[str, str] = field(default_factory=dict)  # our name for each call that has no result yet
    is_from_a_store: bool = False


class Batch:
    """Decides what each new event adds to the log: a record, an origin, nothing, or nothing yet.

    It does not change the backlog that it is given, because a query that fails is run again.
    """

    def __init__(self, agent: str, known: OnRecord, redactor: Redactor, backlog: Backlog) -> None:
        self.entries: list[TranscriptRecord | SettlementRecord] = []
        self.matched: dict[str, str] = {}  # for an event that gets no record: the door's, if there is one
        self.refs: list[str] = []
        self.unread = 0
        self.backlog = Backlog(calls=dict(list(backlog.calls.items())[-_MOST_OPEN:]))
        self._agent, self._known, self._redactor = agent, known, redactor
        self._events = backlog.events
        # A plugin may be off from the start, so its harness counts as connected before any hook has reported.
        self._since = known.connected_since or (known.last_connect if backlog.is_from_a_store else None)
        self._now = now()

    def sort(self, *, may_wait: bool) -> Self:
        """With `may_wait`, an event that a hook may still report goes into the new backlog."""
        sources = [_source(self._agent, event) for event in self._events]
        earlier = [self._known.ingested_as(source) for source in sources]
        reports = self._reports(earlier)
        results = {each.ref: each for each in self._events if isinstance(each, ToolResult)}
        answered = (index for index, each in enumerate(self._events) if isinstance(each, ToolResult))
        proven = max([-1, *reports, *answered])  # up to here, the hooks have had their turn
        for index, (event, source, name) in enumerate(zip(self._events, sources, earlier, strict=True)):
            if name is not None:
                if isinstance(event, ToolCall):
                    self.backlog.calls[event.ref] = name
            elif index in reports:
                self._match(event, source, reports[index])
            elif may_wait and self._model_door_may_follow(event):
                self.backlog.events.append(event)
            elif isinstance(event, ToolCall):
                self._call(event, source, results.get(event.ref), may_wait)
            elif isinstance(event, ToolResult):
                self._result(event, source)
            elif isinstance(event, Unread):
                self.matched[source] = ""
                self.unread += 1
            elif may_wait and index > proven and self._hook_may_follow(event):
                self.backlog.events.append(event)
            else:
                self._text(event, source)
        return self

    def _reports(self, earlier: list[str | None]) -> dict[int, Report]:
        """The doors' records of the new events, by each event's position."""
        reports: dict[int, Report] = {}
        taken: set[str] = set()
        for index, event in enumerate(self._events):
            if earlier[index] is not None or isinstance(event, ToolResult | Unread):
                continue
            if report := self._report_of(event, taken):
                reports[index] = report
                taken.add(report.name)
        return reports

    def _report_of(self, event: Text | ToolCall | Compaction, taken: Container[str]) -> Report | None:
        """A door's record stands for one event only, so a person's second "yes" is not lost in the first."""
        time, since = event.at.time, self._since
        early = bool(time and since and time < since and _apart(time, since) > _CLOCK_SECONDS)
        for key, seconds in self._keys(event):
            reports = [each for each in self._known.reports(key) if each.name not in taken]
            if isinstance(event, Text):
                reports = [each for each in reports if each.session or self._may_deliver(event, each)]
            # What was said before any hook ran can be known only by an id.
            reports = [each for each in reports if not early or _same_ref(event, each)]
            if near := [each for each in reports if _apart(time, each.time) <= seconds]:
                return min(near, key=lambda it: (not _same_ref(event, it), _apart(time, it.time), it.time))
        return self._heard(event, taken) if isinstance(event, Text) else None

    def _heard(self, event: Text, taken: Container[str]) -> Report | None:
        """The model door's record of a text. A message list has no times, and names no session."""
        reports = self._known.reports(heard_key(self._agent, event.role, self._redactor.text(event.text)))
        time, sessions = event.at.time, (event.at.session, self._agent)
        near = (
            each for each in reports if each.name not in taken and _apart(time, each.time) <= _CONTENT_SECONDS
        )
        return min(
            near, key=lambda it: (it.session not in sessions, _apart(time, it.time), it.time), default=None
        )

    def _keys(self, event: Text | ToolCall | Compaction) -> list[tuple[str, float]]:
        """The keys to look up, surest first, each with the seconds that may lie between event and record."""
        agent, session = self._agent, event.at.session
        if isinstance(event, ToolCall):
            by_content = call_key(agent, event.tool, self._redactor.field("args", event.args))
            return [(ref_key(agent, "call", event.ref), math.inf), (by_content, _CONTENT_SECONDS)]
        if isinstance(event, Compaction):
            return [(text_key(agent, session, "summary", ""), _SUMMARY_SECONDS)]
        text = self._redactor.text(event.text)  # as the log's copy is
        # An agent with a loop of its own may name no session, and a message list never does.
        sessions = (session, agent) if session == event.at.file else (session,)
        forms = dict.fromkeys((text, unpasted(text)))
        keys = [(text_key(agent, each, event.role, form), math.inf) for each in sessions for form in forms]
        if event.role == "prompt":  # it may deliver a messenger's input, which may be for any agent
            for form in (text, framed[1]) if (framed := unframed(text)) else (text,):
                keys += [(text_key(whose, None, "prompt", form), _CONTENT_SECONDS) for whose in (agent, None)]
        return keys

    def _may_deliver(self, prompt: Text, said: Report) -> bool:
        """A person may type what a stranger's held message says too, or repeat their own."""
        withheld = prompt.origin is Origin.TERMINAL and self._known.is_held(said)
        return not withheld and not self._known.is_delivered(said, prompt.at.session)

    def _match(self, event: Event, source: str, report: Report) -> None:
        self.matched[source] = report.name
        if isinstance(event, ToolCall):
            self.backlog.calls[event.ref] = report.name
            self.refs.append(event.ref)
        elif isinstance(event, Compaction) and report.open and event.summary and not self._has(event):
            summary = Text(event.at, event.id, Origin.SUMMARY, "summary", event.summary)
            self._add(self._record(summary, source))
        elif isinstance(event, Text) and report.open:
            if (origin := self._author(event, report.time)) is not Origin.UNVERIFIED:
                self._settle(report, origin, event)
        elif (
            isinstance(event, Text) and event.origin is Origin.TERMINAL and self._known.is_the_agents(report)
        ):
            self._settle(report, self._author(event, report.time), event)  # typed, in the words of a schedule

    def _settle(self, prompt: Report, origin: Origin, event: Text) -> None:
        settlement = SettlementRecord(
            kind="text",
            agent=self._agent,
            session=prompt.session,
            file=event.at.file,
            settles=prompt.name,
            origin=origin,
        )
        self.entries.append(settlement)

    def _call(self, call: ToolCall, source: str, result: ToolResult | None, may_wait: bool) -> None:
        time, since = call.at.time, self._since
        connected = bool(time and since and time >= since)
        fresh = self._is_within(call, _LATEST_CALL) and len(self.backlog.events) < _MOST_OPEN
        if result is None and connected and fresh and (may_wait or self._known.has_hooks(call.at.session)):
            self.backlog.events.append(call)
            return
        is_ungated = connected and needed_a_hook(call, result)
        heard = self._known.reports(ref_key(self._agent, "heard", plain_ref(call.ref)))
        if heard and not is_ungated:  # The model door has its words, but cannot tell that it ran unasked.
            self._match(call, source, heard[0])
            return
        name = self.backlog.calls[call.ref] = heard[0].name if heard else f"read_{source}"
        self.refs.append(call.ref)
        record = self._record(call, source)
        record.update({"kind": "text", "role": "call", "call": name, "tool": policy_name(call.tool)})
        record["ungated"] = is_ungated or None
        self._add(record)

    def _result(self, result: ToolResult, source: str) -> None:
        call = self.backlog.calls.pop(result.ref, None)
        stray = self._known.reports(ref_key(self._agent, "result", result.ref))
        is_partial = result.so_far is not None
        if not is_partial and (stray or (call and self._known.has_result(call))):
            self.matched[source] = ""
            return
        record = self._record(result, source)
        record.update({"kind": "text", "role": "result", "call": call or f"read_{source}"})
        record.update({"tool": result.tool and policy_name(result.tool), "failed": result.failed or None})
        judged = is_partial or (call and not call.startswith("read_"))
        if judged and self._known.has_hooks(result.at.session) and needed_screening(result):
            record["unscreened"] = True
        self._add_unless_held(result, record)

    def _text(self, event: Text | Compaction, source: str) -> None:
        if isinstance(event, Text) and event.role == "prompt":
            event = replace(event, origin=self._author(event, self._time(event)))
            self._add_unless_held(event, self._record(event, source))
        elif isinstance(event, Text) and event.role == "output" and self._is_part_of_a_reply(event):
            self.matched[source] = ""
        else:
            self._add(self._record(event, source))

    def _add_unless_held(self, event: Text | ToolResult, record: TranscriptRecord) -> None:
        """A held text stays held. But a stranger cannot hide a person's "OK", or what they type next day."""
        words = fold(self._redactor.text(event.text)) if self._known.held else ""
        typed, since = event.origin is Origin.TERMINAL, shifted(self._time(event), -_LATEST_COPY)
        for time, hold, held in self._known.held:
            if typed and time < since:
                continue
            if held == words and (is_sentence(held) or not typed):
                self.matched[record["source"]] = ""
                return
            if is_sentence(held) and held in words:
                record["hold"] = hold
        self._add(record)

    def _record(self, event: Event, source: str) -> TranscriptRecord:
        fields = as_entry(event)
        fields.pop("door", None)  # no door has seen this call
        fields.update(agent=self._agent, source=source, said_at=event.at.time and self._time(event))
        return cast(TranscriptRecord, fields)

    def _add(self, record: TranscriptRecord) -> None:
        self.entries.append(without_none(record))

    def _author(self, prompt: Text, time: str) -> Origin:
        typed = prompt.origin is Origin.TERMINAL
        own = typed and self._known.passed_to_a_tool(self._redactor.text(prompt.text), time)
        return Origin.UNVERIFIED if own or (typed and is_bridged(prompt.text)) else prompt.origin

    def _has(self, compaction: Compaction) -> bool:
        """The model door may have supplied the summary that a hook lacked."""
        summary, session = self._redactor.text(compaction.summary), str(compaction.at.session)
        return self._known.said_at(summary, session, is_output=False) is not None

    def _is_part_of_a_reply(self, part: Text) -> bool:
        session, text = part.at.session, part.text
        if not is_sentence(encodable(text)) or not self._known.has_hooks(session):
            return False
        return self._known.reply_holding(session, self._redactor.text(text), self._time(part))

    def _hook_may_follow(self, event: Text | Compaction) -> bool:
        reported = isinstance(event, Compaction) or event.role == "output"  # a prompt's hook comes first
        return reported and self._is_within(event, _LATEST_HOOK) and self._known.has_hooks(event.at.session)

    def _model_door_may_follow(self, event: Event) -> bool:
        """A harness writes a text down and sends it to its model at once, so the two would race."""
        if isinstance(event, Unread) or not event.at.time or len(self.backlog.events) >= _MOST_OPEN:
            return False
        return self._is_within(event, _LATEST_REQUEST) and self._known.last_heard >= shifted(
            self._now, -_IN_USE
        )

    def _is_within(self, event: Event, age: timedelta) -> bool:
        return self._time(event) >= shifted(self._now, -age)

    def _time(self, event: Event) -> str:
        """The time is never in the future, or one message could stay the latest for good."""
        return min(event.at.time or self._now, self._now)


def _source(agent: str, event: Event) -> str:
    """The content counts too, because some ids are only a place in a file, and files are replaced."""
    content = getattr(event, "text", None) or getattr(event, "summary", None) or getattr(event, "args", None)
    return digest(agent, event.id, content)


def _same_ref(event: Text | ToolCall | Compaction, report: Report) -> bool:
    return report.ref is not None and not isinstance(event, Compaction) and event.ref == report.ref


def _apart(one: str | None, other: str) -> float:
    return abs((datetime.fromisoformat(one) - datetime.fromisoformat(other)).total_seconds()) if one else 0


@dataclass
class _Feed:
    reader: Reader
    cursor: str | None = None
    saved: str | None = None  # the cursor that the log has
    lines: int = 0
    grew_at: float = 0
    backlog: Backlog = field(default_factory=Backlog)


class Feeds:
    """The files that are being sent to us, each with its reader and cursor. Only one thread may use it."""

    def __init__(
        self, home: Home, log: Log, on_added: Callable[[Entry], object] = lambda entry: None
    ) -> None:
        self._on_added = on_added
        self._history = History(home)
        self._log = log
        self._feeds: dict[str, LRUCache[str, _Feed]] = {}

    def take(self, agent: str, file: str, after: str | None, until: str | None, text: str) -> dict[str, Any]:
        """Read the text between two cursors, if it is the file's start or follows on what we have.

        With no `until`, only look again at what is waiting. The answer's cursor says where to go on.
        """
        feeds = self._feeds.setdefault(agent, LRUCache(_MOST_FEEDS))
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
            feed.cursor, feed.lines, feed.grew_at = until, feed.lines + text.count("\n"), monotonic()
        counts = self._write(agent, file, feed, records)
        feeds[file] = feed
        return {"cursor": feed.cursor, **counts, "records": records, "unread": unread}

    def _recordable(self, event: Event) -> Event:
        """Arguments too deep for the log would stop the file for good, so only their words are kept."""
        if isinstance(event, ToolCall):
            try:
                self._log.redactor.field("args", event.args)
            except ValueError:
                event.args = "\n".join(strings(event.args))
        return event

    def _write(self, agent: str, file: str, feed: _Feed, records: int) -> dict[str, Any]:
        if not feed.backlog.events and feed.saved == feed.cursor:
            return {"waiting": False, "added": 0}
        feed.backlog.is_from_a_store = feed.reader.reads_a_store
        may_wait = monotonic() - feed.grew_at < _HOOK_SECONDS
        batch = self._history.on_record(
            agent, lambda known: Batch(agent, known, self._log.redactor, feed.backlog).sort(may_wait=may_wait)
        )
        feed.backlog = batch.backlog
        waiting = may_wait and bool(feed.backlog.events)
        cursor = None if waiting or feed.saved == feed.cursor else feed.cursor
        if batch.entries or batch.refs or batch.matched or cursor:
            summary = IngestedRecord(kind="admin", event="ingested", agent=agent, file=file, records=records)
            summary.update({"refs": batch.refs or None, "matched": batch.matched or None})
            summary.update({"unread": batch.unread or None, "cursor": cursor})
            self._log.write(*batch.entries, without_none(summary))
            feed.saved = cursor or feed.saved
        for entry in batch.entries:
            self._on_added(entry)
        return {"waiting": waiting, "added": sum("settles" not in entry for entry in batch.entries)}
