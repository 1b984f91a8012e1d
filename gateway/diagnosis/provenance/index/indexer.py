"""Turning the log's records into the index's rows, for either database.

- A batch and the places where it ends are one transaction, so a crash repeats nothing and skips nothing.
- A text's row is never changed. What a later record says about it, such as a release or a settled origin, is
  a fact of its own that a query joins in.
- Records that cannot be read are counted, so that an answer can say what it did not search.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from gateway.base.doors import traits
from gateway.base.folding import encodable, fold
from gateway.base.loose_json import mapping, strings, unescaped
from gateway.base.origin import Origin
from gateway.diagnosis.provenance.briefs import without_briefs
from gateway.diagnosis.provenance.calls import is_asking
from gateway.diagnosis.provenance.index.calls import CallProjection
from gateway.diagnosis.provenance.index.reports import facts_in, is_from_model_door, reports_in
from gateway.diagnosis.provenance.index.store import (
    CANNOT_CHANGE,
    MINUTE,
    Progress,
    Row,
    Store,
    Subject,
    Tally,
    storable,
)
from gateway.harnesses.events import log_time
from gateway.log import Record, without_copy
from gateway.log.follow import FileSource, Place, PlaceLost, Source, Step, steps_after

_CHARACTERS_PER_RECORD = 2000  # A batch ends early if its records are larger than this on average.
_MOST_PENDING = 8 * 2**20  # Rows are written out once they take about this many bytes of memory.
_ROW_OVERHEAD = 1000
_COUNTED_AT_ONCE = 1000
_KEYS = ("ts", "agent", "role")
_LONGEST_KEY = 500  # No door writes a longer one, and PostgreSQL's B-trees might refuse it.
_ORIGINS = frozenset(Origin)
_PLACE = ("chain", "seq", "file", "line", "call", "channel", "sender")
_ASKING = ""  # This is stored as the tool of a call that only asks us about a phrase.
_NO_TOOL = "-"  # And this for a request to the model, whose texts have records of their own.
_LINE_NUMBER = re.compile(r"^ *+\d++[→\t]", re.MULTILINE)
_TALLIED = {"prompt": "input", "summary": "compaction"}


def index_batch(store: Store, source: Source, limit: int | None = None) -> Progress:
    """Add up to `limit` of the records that the store lacks. Raises PlaceLost before it has added any.

    They are read in time order, because a result's row depends on its call, which may be in another chain.
    """
    projection = Projection(store) if store.subject is Subject.TEXTS else CallProjection(store)
    moved, count, oldest, has_more = dict[str, Place](), 0, None, False
    for step in steps_after(source, store.places()):
        if limit is not None and max(count, projection.characters / _CHARACTERS_PER_RECORD) >= limit:
            has_more = True
            break
        projection.add_step(step)
        moved[step.chain], count, oldest = step.place, count + 1, oldest or step.place.ts
    if moved:
        projection.flush()
        store.save_places(moved)
    if store.subject is Subject.TEXTS and len(store.prefixes) == 1:  # A query's tail is not worth counting.
        _count_by_minute(store, *store.prefixes)
    return Progress(count, oldest, has_more)


def _count_by_minute(store: Store, prefix: str) -> None:
    """Count the new texts once there are many, so that a minute has few rows."""
    ((done,),) = store.execute(f"SELECT coalesce(max(last_id), 0) FROM {prefix}minutes")
    ((last_id,),) = store.execute(f"SELECT coalesce(max(id), 0) FROM {prefix}texts")
    if last_id - done >= _COUNTED_AT_ONCE:
        counts = f"""SELECT agent, substr(time, 1, {MINUTE}), origin, count(*), {last_id} FROM {prefix}texts
                     WHERE id > {done} AND {CANNOT_CHANGE} GROUP BY 1, 2, 3"""
        if rows := list(store.execute(counts)):
            store.add("minutes", rows)


def waiting_time(log: Path, places: Mapping[str, Place]) -> float:
    """Return the age in seconds of the oldest record after these places, or 0. It reads one line a chain."""
    times = (step.place.ts for step in steps_after(FileSource(log), places) if step.record)
    try:
        return age(next(times, None))
    except PlaceLost:
        return waiting_time(log, {})


def age(time: str | None) -> float:
    written = log_time(time)
    return max(0.0, (datetime.now(UTC) - datetime.fromisoformat(written)).total_seconds()) if written else 0.0


class Projection:
    """Gathers the rows that records give, and writes them in bulk. Call `flush` after the last record."""

    def __init__(self, store: Store) -> None:
        self.characters = 0
        self._store = store
        self._texts: list[Row] = []
        self._details: list[Row] = []
        self._facts: dict[tuple[str, str | None], str] = {}
        self._reports: dict[Row, Row] = {}
        self._tally: defaultdict[tuple[str, str], Tally] = defaultdict(Tally)
        self._pending = 0

    def add_step(self, step: Step) -> None:
        record = step.record
        if step.archived:
            self.count({}, "archived", step.archived)
        elif record is None or any(len(str(record.get(key))) > _LONGEST_KEY for key in _KEYS):
            self.count({}, "unread")
        else:
            if not step.is_whole:
                self.count(record, "unread")
            self.add(record)

    def add(self, record: Record) -> None:
        if not (record := without_copy(record)):
            return
        if self._pending > _MOST_PENDING:
            self.flush()
        self._pending += _ROW_OVERHEAD
        self._note_reports(record)
        match record:
            case {"kind": "call"} if is_from_model_door(record):
                self._note("call", str(record.get("call")), _NO_TOOL)
            case {"kind": "call"} | {"kind": "text", "role": "call"}:
                self._call(record)
            case {"kind": "result"} | {"kind": "text", "role": "result"}:
                self._result(record)
            case {"kind": "text", "settles": str(name), "origin": str(origin)} if origin in _ORIGINS:
                self._note("settled", name, origin)
            case {"kind": "text", "role": "summary"}:  # This one is no sign of a compaction.
                self._text(record, "recap", record.get("origin"), record.get("text"))
            case {"kind": "text", "delivers": str(name)}:  # Its words were counted as the input's.
                if "refused" not in record:
                    self._note("delivered", f"{record.get('agent')}/{record.get('session')}/{name}", "")
                self._text(record, "prompt", record.get("origin"), None)
            case {"kind": "text"}:
                if "channel" in record and record.get("hold"):
                    self._note("hold", str(record.get("id")), record["hold"])
                role = storable(record.get("role")) or "prompt"
                self._text(record, role, record.get("origin"), record.get("text"))
            case {"kind": "compaction"}:
                self._text(record, "summary", Origin.SUMMARY, record.get("text"))
            case {"kind": "approval", "event": "rejected", "note": str(note), "agent": str()}:
                self._text(record, "note", record.get("origin"), note)
            case {"kind": "hold", "event": "released", "hold": str(hold)}:
                self._note("released", hold, "")
            case {"kind": "admin", "event": "regrounded", "brief": str(brief)}:
                self._note("brief", brief, "")
            case {"kind": "admin", "event": "ingested"}:
                self._ingested(record)
            case {"kind": "approval", "event": "requested", "approval": str(approval), "call": str(call)}:
                self._note("asked", approval, call)
            case {"kind": "admin", "event": "token_issued", "by": "connect", "name": str(agent)}:
                self._note("connected", agent, record["ts"])

    def count(self, record: Record, what: str, count: object = 1, time: str | None = None) -> None:
        tally = self._tally[storable(record.get("agent")) or "", what]
        tally.add(count if isinstance(count, int) else 0, time, time)

    def flush(self) -> None:
        store, prefix = self._store, self._store.prefixes[-1]
        ((last_id,),) = store.execute(f"SELECT coalesce(max(id), 0) FROM {prefix}texts")
        for agent, what, *so_far in store.execute(f"SELECT * FROM {prefix}tally"):
            if (agent, what) in self._tally:
                self._tally[agent, what].add(*so_far)
        tables = {
            "texts": [(number, *row) for number, row in enumerate(self._texts, last_id + 1)],
            "details": [(number, *row) for number, row in enumerate(self._details, last_id + 1)],
            "facts": [(*key, value) for key, value in self._facts.items()],
            "reports": list(self._reports.values()),
            "tally": [(*key, each.count, each.since, each.until) for key, each in self._tally.items()],
        }
        for name, rows in tables.items():
            if rows:
                store.add(name, rows)
        for gathered in (self._texts, self._details, self._facts, self._reports, self._tally):
            gathered.clear()
        self._pending = 0

    def _note_reports(self, record: Record) -> None:
        """Keep what will tell a transcript's ingest, or the model door, that this is on record."""
        for key, value in facts_in(record) if "ts" in record else ():
            self._note("said", key, value)
        if source := record.get("source"):
            self._note("source", str(source), str(record.get("call", "")))
        elif "ts" in record:  # A transcript that is checked without a log has no envelope.
            reports = list(reports_in(record))
            for key, report in reports:
                row = (key, *map(storable, report[:-1]), int(report.open))
                self._reports[row[:2]] = row
            is_hooked = not (traits(record.get("door")).speaks_mcp or is_from_model_door(record))
            if reports and record.get("session") and is_hooked:
                self.count(record, "reported", time=record["ts"])
                self._note("hooked", f"{record.get('agent')}/{record['session']}", "")

    def _ingested(self, batch: Record) -> None:
        self.count(batch, "unread", batch.get("unread"))
        for ref in strings(batch.get("refs")):
            self._note("turn", f"{batch.get('agent')}/{ref}", "")
        for source, name in mapping(batch.get("matched")).items():
            self._note("source", source, name)
            self._note("matched", str(name), "")
        if cursor := batch.get("cursor"):
            self._note("cursor", f"{batch.get('agent')}/{batch.get('file')}", cursor)

    def _call(self, call: Record) -> None:
        if call.get("verdict") == "approve":
            self._note("called", str(call.get("call")), str(call.get("ts")))
        if call.get("verdict") in ("approve", "deny"):
            self._note("verdict", str(call.get("call")), call["verdict"])
        tool = _ASKING if is_asking(call) else storable(call.get("tool")) or "?"
        self._note("call", str(call.get("call")), tool)
        body = mapping(call.get("body")).get("text")
        written = [call.get("path"), call.get("query"), call.get("args"), body]
        text = None if tool == _ASKING else "\n".join(map(unescaped, strings(written)))
        self._text(call, "call", Origin.AGENT, text, tool)

    def _result(self, result: Record) -> None:
        call = storable(str(result.get("call")))
        self._note("result", str(call), "")
        if (tool := self._fact("call", call)) == _NO_TOOL:
            return
        if tool is None:  # Its call is not on record.
            tool = _ASKING if is_asking(result) else storable(result.get("tool"))
        text = "" if tool == _ASKING else unescaped("\n".join(strings(result.get("text"))))
        if tool in ("Read", "Edit", "Write") or "→" in text[:12]:
            # Line numbers would cut a phrase that runs over two lines. The callback lets other threads run.
            text = _LINE_NUMBER.sub(lambda _: "", text)
        if result.get("truncated") or (result.get("bytes") and "text" not in result):
            self.count(result, "cut")
        self._text(result, "result", result.get("origin", Origin.TOOL), text, tool)

    def _text(self, record: Record, role: str, origin: object, text: object, tool: str | None = None) -> None:
        """Even an empty text gets a row, because it marks where a turn began."""
        origin = str(origin) if str(origin) in _ORIGINS else Origin.UNVERIFIED.value
        words = "" if origin == Origin.GATEWAY else storable(text) or ""
        if origin != Origin.AGENT:
            words = without_briefs(words, lambda name: self._fact("brief", name) is not None)
        time = log_time(record.get("said_at")) or storable(record.get("ts")) or ""
        agent, session, subagent, name = (
            storable(record.get(key)) for key in ("agent", "session", "subagent", "id")
        )
        name = None if role in ("output", "summary", "recap") else name  # Nothing can settle these.
        hold = storable(str(record["hold"])) if record.get("hold") else None
        place = json.dumps({key: record[key] for key in _PLACE if key in record})
        self._texts.append((agent, origin, time, hold, name, fold(words)))
        self._details.append((session, subagent, time, role, tool, place, words))
        self.characters += len(words)
        self._pending += 2 * len(words)
        self.count(record, _TALLIED.get(role, role), time=time)

    def _fact(self, kind: str, key: str | None) -> str | None:
        noted = self._facts.get((kind, key))
        return self._store.fact(kind, key) if noted is None else noted

    def _note(self, kind: str, key: str, value: object) -> None:
        self._facts[kind, storable(key)] = encodable(str(value))
