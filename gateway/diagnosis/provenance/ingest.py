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
import re
from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from io import BytesIO
from time import monotonic
from typing import Any

from gateway.base.folding import fold
from gateway.base.home import Home
from gateway.base.loose_json import strings
from gateway.base.origin import Origin
from gateway.base.tool_names import policy_name
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.provenance.history.on_record import OnRecord, shifted
from gateway.diagnosis.provenance.history.reports import Report, call_key, ref_key, text_key
from gateway.diagnosis.provenance.transcript_records import as_entry
from gateway.harnesses.events import Compaction, Event, Text, ToolCall, ToolResult, Unread, digest
from gateway.harnesses.transcripts import Reader, RecentIds, needed_a_hook, needed_screening, records_in
from gateway.log import Entry, Log, Redactor
from gateway.log.encoding import now

_MOST_OPEN = 1000
_DISTINCTIVE_BYTES = 16
_LATEST_HOOK = timedelta(minutes=1)  # for a text; a call can queue behind another for far longer
_LATEST_CALL = timedelta(hours=1)
_LATEST_COPY = timedelta(hours=1)  # of a held text, in a typed prompt
_FRAME = re.compile(r"^<channel\b[^<>]*>|</channel>$|^\[[^\]\n]*\]")  # a bridge's
_HOUR = 3600
_COMPACTING = 120  # seconds between a summary's time and its hook's
_CLOCKS = 60  # how far the agent's host and ours may disagree
_MOST_FEEDS = 64  # for each agent; a file that is forgotten is sent again from its start
_COPIES = 1000  # older copies are recognised by the log
_HOOK_SECONDS = 10  # the longest that a hook takes to report what a transcript already shows


@dataclass
class Backlog:
    events: list[Event] = field(default_factory=list)
    calls: dict[str, str] = field(default_factory=dict)  # our name for each call that has no result yet


class Batch:
    """It leaves the backlog that it is given as it is, because a query that fails is run again."""

    def __init__(self, agent: str, known: OnRecord, redactor: Redactor, backlog: Backlog) -> None:
        self.entries: list[Entry] = []
        self.matched: dict[str, str] = {}  # for an event that gets no record: the door's, if there is one
        self.refs: list[str] = []
        self.unread = 0
        self.backlog = Backlog(calls=dict(list(backlog.calls.items())[-_MOST_OPEN:]))
        self._agent, self._known, self._redactor = agent, known, redactor
        self._events = backlog.events
        self._now = now()

    def sort(self, *, patient: bool) -> None:
        sources = [_source(self._agent, event) for event in self._events]
        earlier = [self._known.ingested_as(source) for source in sources]
        twins = self._twins(earlier)
        results = {each.ref: each for each in self._events if isinstance(each, ToolResult)}
        answered = (index for index, each in enumerate(self._events) if isinstance(each, ToolResult))
        proven = max([-1, *twins, *answered])  # up to here, the hooks have had their turn
        for index, (event, source, name) in enumerate(zip(self._events, sources, earlier, strict=True)):
            if name is not None:
                if isinstance(event, ToolCall):
                    self.backlog.calls[event.ref] = name
            elif index in twins:
                self._match(event, source, twins[index])
            elif isinstance(event, ToolCall):
                self._call(event, source, results.get(event.ref), patient)
            elif isinstance(event, ToolResult):
                self._result(event, source)
            elif isinstance(event, Unread):
                self.matched[source] = ""
                self.unread += 1
            elif patient and index > proven and self._hook_may_follow(event):
                self.backlog.events.append(event)
            else:
                self._text(event, source)

    def _twins(self, earlier: list[str | None]) -> dict[int, Report]:
        twins: dict[int, Report] = {}
        taken: set[str] = set()
        for index, event in enumerate(self._events):
            if earlier[index] is not None or isinstance(event, ToolResult | Unread):
                continue
            if twin := twin_of(event, self._agent, self._known, self._redactor, taken):
                twins[index] = twin
                taken.add(twin.name)
        return twins

    def _match(self, event: Event, source: str, twin: Report) -> None:
        self.matched[source] = twin.name
        if isinstance(event, ToolCall):
            self.backlog.calls[event.ref] = twin.name
            self.refs.append(event.ref)
        elif isinstance(event, Compaction) and twin.open and event.summary:
            self._add(Text(event.at, event.id, Origin.SUMMARY, "summary", event.summary), source)
        elif isinstance(event, Text) and twin.open:
            if (origin := self._author(event, twin.time)) is not Origin.UNVERIFIED:
                self._settle(twin, origin, event)
        elif isinstance(event, Text) and event.origin is Origin.TERMINAL and self._known.is_the_agents(twin):
            self._settle(twin, self._author(event, twin.time), event)  # typed, in the words of a schedule

    def _settle(self, prompt: Report, origin: Origin, event: Text) -> None:
        whose = {"agent": self._agent, "session": prompt.session, "file": event.at.file}
        self.entries.append({"kind": "text", **whose, "settles": prompt.name, "origin": origin})

    def _call(self, call: ToolCall, source: str, result: ToolResult | None, patient: bool) -> None:
        time, since = call.at.time, self._known.connected_since
        connected = bool(time and since and time >= since)
        fresh = self._is_within(call, _LATEST_CALL) and len(self.backlog.events) < _MOST_OPEN
        if result is None and connected and fresh and (patient or self._known.has_hooks(call.at.session)):
            self.backlog.events.append(call)
            return
        name = self.backlog.calls[call.ref] = f"read_{source}"
        self.refs.append(call.ref)
        marks = {"ungated": True} if connected and needed_a_hook(call, result) else {}
        self._add(call, source, role="call", call=name, tool=policy_name(call.tool), **marks)

    def _result(self, result: ToolResult, source: str) -> None:
        call = self.backlog.calls.pop(result.ref, None)
        stray = self._known.reports(ref_key(self._agent, "result", result.ref))
        is_partial = result.so_far is not None
        if not is_partial and (stray or (call and self._known.has_result(call))):
            self.matched[source] = ""
        else:
            facts = {"tool": result.tool and policy_name(result.tool), "failed": result.failed or None}
            judged = is_partial or (call and not call.startswith("read_"))
            if judged and self._known.has_hooks(result.at.session) and needed_screening(result):
                facts["unscreened"] = True
            self._inbound(result, source, role="result", call=call or f"read_{source}", **facts)

    def _text(self, event: Text | Compaction, source: str) -> None:
        if isinstance(event, Compaction):
            self._add(event, source)
        elif event.role == "prompt":
            self._inbound(replace(event, origin=self._author(event, self._time(event))), source)
        elif event.role == "output" and self._is_part_of_a_reply(event):
            self.matched[source] = ""
        else:
            self._add(event, source)

    def _inbound(self, event: Text | ToolResult, source: str, **fields: object) -> None:
        """A held text stays held. But a stranger cannot hide a person's "OK", or what they type next day."""
        words = fold(self._redactor.text(event.text)) if self._known.held else ""
        typed, since = event.origin is Origin.TERMINAL, shifted(self._time(event), -_LATEST_COPY)
        for time, hold, held in self._known.held:
            if typed and time < since:
                continue
            distinctive = len(held.encode()) >= _DISTINCTIVE_BYTES
            if held == words and (distinctive or not typed):
                self.matched[source] = ""
                return
            if distinctive and held in words:
                fields["hold"] = hold
        self._add(event, source, **fields)

    def _add(self, event: Event, source: str, **fields: object) -> None:
        entry = as_entry(event) | {"agent": self._agent, "source": source, **fields}
        if isinstance(event, ToolCall | ToolResult):
            entry |= {"kind": "text", "door": None}
        if event.at.time:
            entry["said_at"] = self._time(event)
        self.entries.append({name: value for name, value in entry.items() if value is not None})

    def _author(self, prompt: Text, time: str) -> Origin:
        typed = prompt.origin is Origin.TERMINAL
        own = typed and self._known.passed_to_a_tool(self._redactor.text(prompt.text), time)
        return Origin.UNVERIFIED if own else prompt.origin

    def _is_part_of_a_reply(self, part: Text) -> bool:
        session, text = part.at.session, part.text
        if len(text.encode(errors="replace")) < _DISTINCTIVE_BYTES or not self._known.has_hooks(session):
            return False
        return self._known.reply_holding(session, self._redactor.text(text), self._time(part))

    def _hook_may_follow(self, event: Text | Compaction) -> bool:
        reported = isinstance(event, Compaction) or event.role == "output"  # a prompt's hook comes first
        return reported and self._is_within(event, _LATEST_HOOK) and self._known.has_hooks(event.at.session)

    def _is_within(self, event: Event, age: timedelta) -> bool:
        return self._time(event) >= shifted(self._now, -age)

    def _time(self, event: Event) -> str:
        """Never in the future, or one message could stay "the last" for good."""
        return min(event.at.time or self._now, self._now)


def _source(agent: str, event: Event) -> str:
    """The content counts too, because some ids are only a place in a file, and files are replaced."""
    content = getattr(event, "text", None) or getattr(event, "summary", None) or getattr(event, "args", None)
    return digest(agent, event.id, content)


def twin_of(
    event: Text | ToolCall | Compaction,
    agent: str,
    known: OnRecord,
    redactor: Redactor,
    taken: Container[str],
) -> Report | None:
    """Each report stands for one event, so a person's second "yes" is not lost in the first."""
    time, since = event.at.time, known.connected_since
    early = bool(time and since and time < since and _apart(time, since) > _CLOCKS)
    for key, within in _keys(event, agent, redactor):
        reports = [each for each in known.reports(key) if each.name not in taken]
        if isinstance(event, Text):
            reports = [each for each in reports if each.session or _may_deliver(event, each, known)]
        # What was said before any hook ran can be known only by an id.
        reports = [each for each in reports if not early or _same_ref(event, each)]
        if near := [each for each in reports if _apart(time, each.time) <= within]:
            return min(
                near, key=lambda each: (not _same_ref(event, each), _apart(time, each.time), each.time)
            )
    return None


def _keys(event: Text | ToolCall | Compaction, agent: str, redactor: Redactor) -> list[tuple[str, float]]:
    """The surest first, each with how many seconds may lie between the two. The log's copy is redacted."""
    session = event.at.session
    if isinstance(event, ToolCall):
        by_content = call_key(agent, event.tool, redactor.field("args", event.args))
        return [(ref_key(agent, "call", event.ref), math.inf), (by_content, _HOUR)]
    if isinstance(event, Compaction):
        return [(text_key(agent, session, "summary", ""), _COMPACTING)]
    text = redactor.text(event.text)
    # An agent with a loop of its own may name no session, and a message list never does.
    sessions = (session, agent) if session == event.at.file else (session,)
    keys = [(text_key(agent, each, event.role, text), math.inf) for each in sessions]
    if event.role == "prompt":  # a messenger's input, which may be for any agent
        forms = dict.fromkeys([text, _FRAME.sub("", text.strip())])
        keys += [(text_key(whose, None, "prompt", form), _HOUR) for form in forms for whose in (agent, None)]
    return keys


def _may_deliver(prompt: Text, said: Report, known: OnRecord) -> bool:
    """A person may type what a stranger's held message says too, or repeat their own."""
    withheld = prompt.origin is Origin.TERMINAL and known.is_held(said)
    return not withheld and not known.is_delivered(said, prompt.at.session)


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
            feed.cursor, feed.lines, feed.grew_at = until, feed.lines + text.count("\n"), monotonic()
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
        patient = monotonic() - feed.grew_at < _HOOK_SECONDS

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
