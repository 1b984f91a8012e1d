"""Turning the log's records into one row for each call, which says what became of it.

- A call's row is written when the call is recorded, and replaced when a later record tells more. It keeps its
  id, so the ids are in the order of the calls.
- Until its `result` is on record a call is `open`, and its outcome is what the records so far imply.
- A record may have any fields, such as a later release's. None of them may stop the indexing.
"""

import json
from collections.abc import Iterator
from itertools import islice

from gateway.base.folding import encodable, fold, shortened
from gateway.base.loose_json import Json, leaves, unescaped, word
from gateway.base.refusal import Code
from gateway.diagnosis.provenance.index.store import LONGEST_FILTER, RAN, Row, Store
from gateway.log import Record
from gateway.log.follow import Step

_ENVELOPE = frozenset({"v", "kind", "prev", "ts", "call", "origin"})
_OF_THE_CALL = frozenset({*_ENVELOPE, "chain", "seq", "agent", "session", "outcome", "reason", "policy"})
_IN_A_LIST = ("status", "failed", "approval", "forwarded_as")  # These fields of a result are the call's too.
_SEARCHED = ("tool", "method", "host", "port", "path", "rules", "reason", "session")
_SEARCHED_WITH_KEYS = ("query", "args", "params", "argv")
_LONGEST_LISTED = 2000  # characters of JSON in one field
_ABRIDGED_KEYS, _ABRIDGED_VALUE = 8, 200
_LONGEST_RESULT = 4000
_MOST_PENDING = 8 * 2**20  # Rows are written out once their texts have this many characters.
_ROW_OVERHEAD = 1000


class CallProjection:
    """Gathers the rows that records give, and writes them in bulk. Call `flush` after the last record."""

    def __init__(self, store: Store) -> None:
        self.characters = 0
        self._store = store
        self._calls: dict[str, tuple[int, Json]] = {}
        self._discards: dict[str, str] = {}
        self._pending = 0
        queries = (f"SELECT coalesce(max(id), 0) FROM {prefix}outcomes" for prefix in store.prefixes)
        self._last_id = max(number for query in queries for (number,) in store.execute(query))

    def add_step(self, step: Step) -> None:
        if self._pending > _MOST_PENDING:
            self.flush()
        match record := step.record or {}:
            case {"kind": "call", "call": str(name)} if len(name) <= LONGEST_FILTER:
                self._add(name, record)
            case {"kind": "result", "call": str(name)}:
                self._end(name, record)
            case {"kind": "approval", "event": "requested", "call": str(name), "approval": str(approval)}:
                self._update(name, {"approval": approval})
            case {"kind": "approval", "event": "spent", "call": str(name), "approval": str(approval)}:
                self._update(name, {"approval": approval, "outcome": RAN})
            case {"kind": "hold", "event": "discarded", "hold": str(hold)}:
                self._discards[_key(hold)] = record["ts"]

    def flush(self) -> None:
        rows = sorted(_row(*each) for each in self._calls.values())
        for table, added in (("outcomes", rows), ("discards", list(self._discards.items()))):
            if added:
                self._store.add(table, added)
        self._calls, self._discards, self._pending = {}, {}, 0

    def _add(self, name: str, record: Record) -> None:
        call = {"id": name, "time": record["ts"]} | {k: v for k, v in record.items() if k not in _ENVELOPE}
        call |= {"outcome": _implied_outcome(record), "open": True}
        if approval := record.get("covered_by"):
            call["approval"] = approval
        # The log repeats a record if it cannot tell that the first write succeeded.
        if self._find(name) is None:
            self._last_id += 1
            self._hold(self._last_id, call)
        if original := word(record.get("copy_of")):
            self._update(original, {"forwarded_as": name})

    def _end(self, name: str, result: Record) -> None:
        """A call that a hook let through to the MCP door has the outcome of its copy there."""
        facts = {key: value for key, value in result.items() if key not in _OF_THE_CALL}
        if len(text := word(facts.get("text")) or "") > _LONGEST_RESULT:
            facts |= {"text": text[:_LONGEST_RESULT], "truncated": True}
        facts.pop("other_readings", None)
        outcome = word(result.get("outcome")) or Code.OUTCOME_UNKNOWN
        news: Json = {"open": False, "outcome": RAN if outcome == "completed" else outcome, "result": facts}
        news |= {key: result[key] for key in (*_IN_A_LIST, "reason") if key in result}
        if outcome == Code.APPROVAL_PENDING:  # "It is waiting" would be untrue once the card is decided.
            news.pop("reason", None)
        if "forwarded_as" in result and (known := self._find(name)) and not known[1]["open"]:
            return
        self._update(name, news)
        if original := word(result.get("copy_of")):
            self._update(original, news)

    def _update(self, name: str, news: Json) -> None:
        if known := self._find(name):
            self._hold(known[0], known[1] | news)

    def _find(self, name: str) -> tuple[int, Json] | None:
        return self._calls.get(name) or self._store.call(name)

    def _hold(self, number: int, call: Json) -> None:
        if call["id"] not in self._calls:
            size = sum(len(text) for _, text in leaves(call.get("args")))
            self.characters += size
            self._pending += size + _ROW_OVERHEAD
        self._calls[call["id"]] = number, call


def _implied_outcome(call: Record) -> str:
    if call.get("verdict") == "deny":
        return Code.DENIED
    return Code.APPROVAL_PENDING if call.get("verdict") == "approve" and "covered_by" not in call else RAN


def _row(number: int, call: Json) -> Row:
    """A list reads only `summary`, so whatever is large goes into `rest`."""
    summary, rest = {key: value for key, value in call.items() if key != "result"}, {}
    if len(listed := _json(summary)) > _LONGEST_LISTED:
        rest = {key: value for key, value in summary.items() if len(_json(value)) > _LONGEST_LISTED}
        listed = _json(summary | {key: _abridged(value) for key, value in rest.items()} | _cut(rest))
    if "result" in call:
        rest["result"] = call["result"]
    keys = (_key(call.get(key)) for key in ("id", "agent", "tool", "outcome"))
    return number, *keys, listed, fold("|".join(_searched(call))), _json(rest)


def _cut(fields: Json) -> Json:
    return {"cut": list(fields)} if fields else {}


def _abridged(value: object) -> object:
    if isinstance(value, dict):
        first = islice(value.items(), _ABRIDGED_KEYS)
        return {shortened(key, _ABRIDGED_VALUE): _short(inner) for key, inner in first}
    return [*map(_short, value[:_ABRIDGED_KEYS])] if isinstance(value, list) else _short(value)


def _short(value: object) -> object:
    text = value if isinstance(value, str) else _json(value)
    return value if len(text) <= _ABRIDGED_VALUE else shortened(text, _ABRIDGED_VALUE)


def _searched(call: Json) -> Iterator[str]:
    body = call.get("body")
    plain = [*map(call.get, _SEARCHED), body.get("text") if isinstance(body, dict) else None]
    yield from (unescaped(text) for _, text in leaves(plain))
    yield f"{call.get('host')}:{call.get('port')}" if "host" in call else ""
    for key, text in leaves([*map(call.get, _SEARCHED_WITH_KEYS)]):
        yield f"{key[:_ABRIDGED_VALUE]}={unescaped(text)}"


def _key(value: object) -> str:
    return encodable((word(value) or "")[:LONGEST_FILTER])


def _json(value: object) -> str:
    return encodable(json.dumps(value, ensure_ascii=False, separators=(",", ":")))
