"""Turning the log's records into the rows of texts, with the facts and counts that queries need beside them.

- A text's row is never changed. What a later record says about it, such as a release or a settled origin, is
  a fact of its own that a query joins in.
- Records that cannot be read are counted, so that an answer can say what it did not search.
"""

import json
import re
from collections import defaultdict

from gateway.base.doors import traits
from gateway.base.folding import encodable, fold
from gateway.base.loose_json import mapping, strings, unescaped
from gateway.base.origin import Origin
from gateway.diagnosis.provenance.briefs import without_briefs
from gateway.diagnosis.provenance.calls import is_asking
from gateway.diagnosis.provenance.index.calls import Calls, has_a_row, written
from gateway.diagnosis.provenance.index.reports import facts_in, is_from_model_door, reports_in
from gateway.diagnosis.provenance.index.store import LONGEST_FILTER, Row, Store, Tally, TextRow, storable
from gateway.harnesses.events import log_time
from gateway.log import Record, without_copy

_MOST_PENDING = 8 * 2**20  # Rows are written out once they take about this many bytes of memory.
_ROW_OVERHEAD = 1000
_ORIGINS = {origin.value: origin.value for origin in Origin}
_PLACE = ("file", "line", "channel", "sender")
_ASKING = ""  # This is stored as the tool of a call that only asks us about a phrase.
_NO_TOOL = "-"  # And this stands for that of a request to the model, whose texts have records of their own.
_LINE_NUMBER = re.compile(r"^ *+\d++[→\t]", re.MULTILINE)
_TALLIED = {"prompt": "input", "summary": "compaction"}


class Projection:
    """Gathers the rows that records give, and writes them in bulk. Call `flush` after the last record."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._id = store.last_id()
        self._calls = Calls(store)
        self._texts: list[TextRow] = []
        self._facts: dict[tuple[str, str | None], str] = {}
        self._reports: dict[Row, Row] = {}
        self._tally: defaultdict[tuple[str, str], Tally] = defaultdict(Tally)
        self._characters = 0
        self._flush_at = self._size() + _MOST_PENDING

    @property
    def characters(self) -> int:
        return self._characters + self._calls.characters

    def add(self, record: Record) -> None:
        self._next_id()
        text = None
        if original := without_copy(record):
            self._note_reports(original)
            text = self._read(original)
        self._calls.add(self._id, record, text)

    def add_text(self, row: TextRow) -> None:
        """Add a row from another index, under a new id."""
        self._next_id()
        self._texts.append(row._replace(id=self._id))
        self._characters += len(row.text)

    def count(self, record: Record, what: str, count: object = 1, time: str | None = None) -> None:
        tally = self._tally[storable(record.get("agent")) or "", what]
        tally.add(count if isinstance(count, int) else 0, time, time)

    def flush(self) -> None:
        store, times = self._store, defaultdict[tuple[str | None, str], list[str]](list)
        for text in self._texts:
            times[text.agent, text.role].append(text.time)
        for (agent, role), said in times.items():
            since = min(filter(None, said), default=None)
            self._tally[agent or "", _TALLIED.get(role, role)].add(len(said), since, max(said))
        for agent, what, *so_far in store.execute(f"SELECT * FROM {store.prefixes[-1]}tally"):
            if (agent, what) in self._tally:
                self._tally[agent, what].add(*so_far)
        store.add_searched(self._texts, self._calls.rows())
        store.add("facts", [(*key, value) for key, value in self._facts.items()])
        store.add("reports", list(self._reports.values()))
        store.add("tally", [(*key, each.count, each.since, each.until) for key, each in self._tally.items()])
        for gathered in (self._texts, self._facts, self._reports, self._tally):
            gathered.clear()
        self._flush_at = self._size() + _MOST_PENDING

    def _next_id(self) -> None:
        if self._size() > self._flush_at:
            self.flush()
        self._id += 1

    def _size(self) -> int:
        """It grows by about as many bytes as a record's rows take in memory."""
        return self._id * _ROW_OVERHEAD + 3 * (self._characters + self._calls.characters)

    def _read(self, record: Record) -> TextRow | None:
        kind = record["kind"]
        match record.get("role") if kind == "text" and record.get("role") in ("call", "result") else kind:
            case "call":
                return self._call(record)
            case "result":
                return self._result(record)
        match record:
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
            case {"kind": "hold", "event": "discarded", "hold": str(hold)}:
                self._note("discarded", hold, "")
            case {"kind": "admin", "event": "regrounded", "brief": str(brief)}:
                self._note("brief", brief, "")
            case {"kind": "admin", "event": "ingested"}:
                self._ingested(record)
            case {"kind": "approval", "event": "requested", "approval": str(approval), "call": str(call)}:
                self._note("asked", approval, call)
            case {"kind": "admin", "event": "token_issued", "by": "connect", "name": str(agent)}:
                self._note("connected", agent, record["ts"])
        return None

    def _note_reports(self, record: Record) -> None:
        """Keep what will tell a transcript's ingest, or the model door, that this is on record."""
        if record["kind"] == "result" and "source" not in record:
            return  # Its call stands for it.
        for key, value in facts_in(record) if "ts" in record else ():
            self._note("said", key, value)
        if source := record.get("source"):
            self._note("source", str(source), str(record.get("call", "")))
        elif "ts" in record:  # A transcript that is checked without a log has no envelope.
            reports = list(reports_in(record))
            for key, report in reports:
                row = (key, *map(storable, report[:-1]), int(report.open))
                self._reports[row[:2]] = row
            door = traits(record.get("door"))
            if reports and record.get("session") and not (door.speaks_mcp or door.speaks_model):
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

    def _call(self, call: Record) -> TextRow | None:
        tool = _tool_of(call, is_judged=call["kind"] == "call")
        if not has_a_row(call):
            self._note("call", str(call.get("call")), tool)
        if tool == _NO_TOOL:
            return None
        if (verdict := call.get("verdict")) in ("approve", "deny"):
            self._note("verdict", str(call.get("call")), verdict)
        if verdict == "approve":
            self._note("called", str(call.get("call")), str(call.get("ts")))
        return self._text(call, "call", Origin.AGENT, None if tool == _ASKING else written(call), tool)

    def _result(self, result: Record) -> TextRow | None:
        name = str(result.get("call"))
        known = self._calls.find(name) if len(name) <= LONGEST_FILTER else None
        if not known or result["kind"] != "result":  # Otherwise the call's row says that it has ended.
            self._note("result", name, "")
        tool = _tool_of(known.fields, is_judged=True) if known else self._fact("call", storable(name))
        if tool == _NO_TOOL:
            return None
        if tool is None:  # Its call is not on record.
            tool = _ASKING if is_asking(result) else storable(result.get("tool"))
        returned = "" if tool == _ASKING else result.get("text")
        text = unescaped(returned if isinstance(returned, str) else "\n".join(strings(returned)))
        if tool in ("Read", "Edit", "Write") or "→" in text[:12]:
            # Line numbers would cut a phrase that runs over two lines. The callback lets other threads run.
            text = _LINE_NUMBER.sub(lambda _: "", text)
        if result.get("truncated") or (result.get("bytes") and "text" not in result):
            self.count(result, "cut")
        return self._text(result, "result", result.get("origin", Origin.TOOL), text, tool)

    def _text(
        self, record: Record, role: str, origin: object, text: object, tool: str | None = None
    ) -> TextRow:
        """Even an empty text gets a row, because it marks where a turn began."""
        origin = _ORIGINS.get(str(origin), "unverified")
        words = "" if origin == "gateway" else storable(text) or ""
        if origin != "agent":
            words = without_briefs(words, self._was_issued)
        may_be_settled = role == "prompt" or (origin == "unverified" and role not in ("output", "recap"))
        row = TextRow(
            self._id,
            storable(record.get("agent")),
            origin,
            ("said_at" in record and log_time(record["said_at"])) or storable(record.get("ts")) or "",
            storable(str(record["hold"])) if record.get("hold") else None,
            storable(record.get("id")) if may_be_settled else None,
            storable(record.get("session")),
            storable(record.get("subagent")),
            role,
            tool,
            storable(record.get("chain")),
            seq if isinstance(seq := record.get("seq"), int) and abs(seq) < 2**63 else None,
            storable(record.get("call")),
            None if record.keys().isdisjoint(_PLACE) else json.dumps(_place(record)),
            fold(words),
            words,
        )
        self._texts.append(row)
        self._characters += len(words)
        return row

    def _was_issued(self, brief: str) -> bool:
        return self._fact("brief", brief) is not None

    def _fact(self, kind: str, key: str | None) -> str | None:
        noted = self._facts.get((kind, key))
        return self._store.fact(kind, key) if noted is None else noted

    def _note(self, kind: str, key: str, value: object) -> None:
        self._facts[kind, storable(key)] = encodable(str(value))


def _place(record: Record) -> Record:
    return {key: record[key] for key in _PLACE if key in record}


def _tool_of(call: Record, *, is_judged: bool) -> str:
    """At the model door, a call that is judged is a request to the model, and any other is in its reply."""
    if is_judged and is_from_model_door(call):
        return _NO_TOOL
    return _ASKING if is_asking(call) else storable(call.get("tool")) or "?"
