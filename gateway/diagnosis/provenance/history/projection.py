"""From log records to rows.

A row is never changed. What a later record says about it (a release, a settled origin) is a fact of its
own that a query joins in, so the order in which chains are read does not matter.
"""

import json
import re
import sqlite3
from dataclasses import dataclass

from gateway.base.folding import fold
from gateway.base.loose_json import mapping, strings, unescaped
from gateway.base.origin import Origin
from gateway.diagnosis.provenance.briefs import without_briefs
from gateway.diagnosis.provenance.history import store
from gateway.diagnosis.provenance.history.asking import is_asking
from gateway.diagnosis.provenance.history.reports import reports_in
from gateway.diagnosis.provenance.history.store import storable
from gateway.harnesses.events import log_time
from gateway.log import Record, without_copy

_ORIGINS = frozenset(Origin)
_PLACE = ("chain", "seq", "file", "line", "call", "channel", "sender")
_ASKING = ""  # kept in place of a call's tool
_LINE_NUMBER = re.compile(r"^ *+\d++[→\t]", re.MULTILINE)
_TALLIED = {"prompt": "input", "summary": "compaction"}


@dataclass
class _Count:
    count: int = 0
    since: str | None = None
    until: str | None = None


class Projection:
    def __init__(self, db: sqlite3.Connection, part: str) -> None:
        self.characters = 0
        self._db = db
        self._part = part
        self._first = self._next = db.execute(
            f"SELECT coalesce(max(id), 0) + 1 FROM {part}.texts"
        ).fetchone()[0]
        self._tally: dict[tuple[str, str], _Count] = {}

    def add(self, record: Record) -> None:
        if not (record := without_copy(record)):
            return
        self._file(record)
        match record:
            case {"kind": "call"} | {"kind": "text", "role": "call"}:
                self._call(record)
            case {"kind": "result"} | {"kind": "text", "role": "result"}:
                self._result(record)
            case {"kind": "text", "settles": str(name), "origin": str(origin)} if origin in _ORIGINS:
                self._note("settled", name, origin)
            case {"kind": "text", "role": "summary"}:  # a summary, but no sign of a compaction
                self._text(record, "recap", record.get("origin"), record.get("text"))
            case {"kind": "text", "delivers": str(name)}:  # its words count as the input's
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
        tally = self._tally.setdefault((storable(record.get("agent")) or "", what), _Count())
        tally.count += count if isinstance(count, int) else 0
        if time:
            tally.since, tally.until = min(tally.since or time, time), max(tally.until or time, time)

    def finish(self) -> None:
        self._db.executemany(
            f"""INSERT INTO {self._part}.tally VALUES (?, ?, ?, ?, ?) ON CONFLICT (agent, what) DO UPDATE SET
                count = count + excluded.count,
                since = coalesce(min(since, excluded.since), since, excluded.since),
                until = coalesce(max(until, excluded.until), until, excluded.until)""",
            [(*key, tally.count, tally.since, tally.until) for key, tally in self._tally.items()],
        )
        if self._part == "main" and store.has_grams(self._db):
            added = "SELECT id, folded FROM main.texts WHERE id >= ?"
            self._db.execute(f"INSERT INTO grams (rowid, folded) {added}", (self._first,))

    def _file(self, record: Record) -> None:
        """Keep what tells a later transcript that this is on record already."""
        if source := record.get("source"):
            self._note("source", str(source), str(record.get("call", "")))
        elif "ts" in record:  # a record of the log's, and not a transcript's event
            reports = list(reports_in(record))
            rows = [(key, *map(storable, report[:-1]), report.open) for key, report in reports]
            self._db.executemany(f"REPLACE INTO {self._part}.reports VALUES (?, ?, ?, ?, ?, ?)", rows)
            if reports and record.get("session") and record.get("door") != "mcp":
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
        written = [
            call.get("path"),
            call.get("query"),
            call.get("args"),
            mapping(call.get("body")).get("text"),
        ]
        text = None if tool == _ASKING else "\n".join(map(unescaped, strings(written)))
        self._text(call, "call", Origin.AGENT, text, tool)

    def _result(self, result: Record) -> None:
        call = storable(str(result.get("call")))
        self._note("result", str(call), "")
        tool = self._fact("call", call)
        if tool is None:  # its call is not on record
            tool = _ASKING if is_asking(result) else storable(result.get("tool"))
        text = "" if tool == _ASKING else unescaped("\n".join(strings(result.get("text"))))
        if tool in ("Read", "Edit", "Write") or "→" in text[:12]:
            # They would cut a phrase that runs over two lines. Calling back lets other threads run meanwhile.
            text = _LINE_NUMBER.sub(lambda _: "", text)
        if result.get("truncated") or (result.get("bytes") and "text" not in result):
            self.count(result, "cut")
        self._text(result, "result", result.get("origin", Origin.TOOL), text, tool)

    def _text(self, record: Record, role: str, origin: object, text: object, tool: str | None = None) -> None:
        """Even an empty text gets a row, because it marks where a turn began."""
        origin = str(origin) if str(origin) in _ORIGINS else Origin.UNVERIFIED.value
        words = "" if origin == Origin.GATEWAY else storable(text) or ""
        if origin != Origin.AGENT:
            words = without_briefs(words, self._is_a_brief)
        time = log_time(record.get("said_at")) or storable(record.get("ts")) or ""
        agent, session, subagent, name = (
            storable(record.get(key)) for key in ("agent", "session", "subagent", "id")
        )
        name = None if role in ("output", "summary", "recap") else name  # nothing can settle these
        hold = storable(str(record["hold"])) if record.get("hold") else None
        place = json.dumps({key: record[key] for key in _PLACE if key in record})
        self._db.execute(
            f"INSERT INTO {self._part}.texts VALUES (?, ?, ?, ?, ?, ?, ?)",
            (self._next, agent, origin, time, hold, name, fold(words)),
        )
        self._db.execute(
            f"INSERT INTO {self._part}.details VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (self._next, session, subagent, time, role, tool, place, words),
        )
        self._next += 1
        self.characters += len(words)
        self.count(record, _TALLIED.get(role, role), time=time)

    def _is_a_brief(self, name: str) -> bool:
        return self._fact("brief", name) is not None

    def _fact(self, kind: str, key: str | None) -> str | None:
        return store.look_up(self._db, kind, key)

    def _note(self, kind: str, key: str, value: str) -> None:
        self._db.execute(
            f"REPLACE INTO {self._part}.facts VALUES (?, ?, ?)", (kind, storable(key), str(value))
        )
