"""Turning the log's records into one row for each call, which says what became of it.

- A call's row is written when the call is recorded, and replaced when a later record tells more. It keeps its
  id, so the ids are in the order of the calls.
- Until its `result` is on record a call is `open`, and its outcome is what the records so far imply.
- What the row of a text has already, a call's row neither searches nor stores again.
- A record may have any fields, such as a later release's. None of them may stop the indexing.
"""

import json
from itertools import islice

from gateway.base.folding import encodable, fold, shortened
from gateway.base.loose_json import Json, leaves, mapping, strings, unescaped, word
from gateway.base.refusal import Code
from gateway.diagnosis.provenance.index.store import (
    LONGEST_FILTER,
    OF_THE_RESULT,
    RAN,
    CallRow,
    KnownCall,
    Store,
    TextRow,
)
from gateway.log import Record

_ENVELOPE = ("v", "kind", "prev", "ts", "call", "origin")
_OF_THE_CALL = frozenset({*_ENVELOPE, "chain", "seq", "agent", "session", "outcome", "reason", "policy"})
_NOT_OF_A_RESULT = _OF_THE_CALL | {"other_readings"}
_IN_A_LIST = ("status", "failed", "approval", "forwarded_as", "reason")  # A result's are the call's too.
_LABELS = ("tool", "method", "reason", "session")
_WITH_KEYS = ("query", "args", "params")
_LONGEST_LISTED = 2000  # characters of JSON in one field
_ABRIDGED_KEYS, _ABRIDGED_VALUE = 8, 200
_LONGEST_RESULT = 4000
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))


class Calls:
    """Gathers the calls that records begin or change, until `rows` takes them."""

    def __init__(self, store: Store) -> None:
        self.characters = 0  # of the arguments that no text has
        self._store = store
        self._calls: dict[str, KnownCall] = {}

    def find(self, name: str) -> KnownCall | None:
        if name not in self._calls and (stored := self._store.call(name)):
            self._calls[name] = stored
        return self._calls.get(name)

    def add(self, number: int, record: Record, text: TextRow | None) -> None:
        """`number` is the record's id in the index, and `text` is its row among the texts, if it has one."""
        kind = record["kind"]
        if kind == "call" and has_a_row(record):
            self._begin(number, record, is_in_a_text=bool(text and text.text))
        elif kind == "result" and isinstance(record.get("call"), str):
            self._end(record, text)
        elif kind == "approval":
            match record:
                case {"event": "requested", "call": str(name), "approval": str(approval)}:
                    self._update(name, {"approval": approval})
                case {"event": "spent", "call": str(name), "approval": str(approval)}:
                    self._update(name, {"approval": approval, "outcome": RAN})

    def rows(self) -> list[CallRow]:
        calls, self._calls = self._calls, {}
        return sorted(map(_row, calls.values()))

    def _begin(self, number: int, record: Record, *, is_in_a_text: bool) -> None:
        # The log repeats a record if it cannot tell that the first write succeeded.
        if self.find(name := record["call"]) is None:
            call = {"id": name, "time": record["ts"], **record}
            for key in _ENVELOPE:
                call.pop(key, None)
            call |= {"id": name, "outcome": _implied_outcome(record), "open": True}
            if approval := record.get("covered_by"):
                call["approval"] = approval
            searched = [] if is_in_a_text else [written(record)]
            if "params" in call or "argv" in call:
                searched += strings([call.get("params"), call.get("argv")])
            folded = fold("|".join(searched)) if searched else ""
            self.characters += len(folded)
            self._calls[name] = KnownCall(number, call, folded)
        if original := word(record.get("copy_of")):
            self._update(original, {"forwarded_as": name})

    def _end(self, result: Record, text: TextRow | None) -> None:
        """A call that a hook let through to the MCP door has the outcome of its copy there."""
        name = result["call"]
        if "forwarded_as" in result and (known := self.find(name)) and not known.fields["open"]:
            return
        facts = {key: value for key, value in result.items() if key not in _NOT_OF_A_RESULT}
        outcome = word(result.get("outcome")) or Code.OUTCOME_UNKNOWN
        news: Json = {"open": False, "outcome": RAN if outcome == "completed" else outcome, "result": facts}
        for key in _IN_A_LIST:
            if key in result:
                news[key] = result[key]
        if outcome == Code.APPROVAL_PENDING:  # "It is waiting" would be untrue once the card is decided.
            news.pop("reason", None)
        news["result_text"] = None
        if words := word(facts.get("text")):
            if len(words) > _LONGEST_RESULT:
                facts |= {"text": words[:_LONGEST_RESULT], "truncated": True}
            if text and text.text.startswith(facts["text"]):
                news["result_text"], facts["text"] = (text.id, len(facts["text"])), ""
        self._update(name, news)
        if original := word(result.get("copy_of")):
            self._update(original, news)

    def _update(self, name: str, news: Json) -> None:
        if known := self.find(name):
            known.fields.update(news)


def has_a_row(call: Record) -> bool:
    name = call.get("call")
    return call["kind"] == "call" and isinstance(name, str) and len(name) <= LONGEST_FILTER and "ts" in call


def written(call: Record) -> str:
    """What the agent wrote in a call."""
    parts = call.get("path"), call.get("query"), call.get("args"), mapping(call.get("body")).get("text")
    return "\n".join([unescaped(text) for _, text in leaves([each for each in parts if each is not None])])


def _implied_outcome(call: Record) -> str:
    if call.get("verdict") == "deny":
        return Code.DENIED
    return Code.APPROVAL_PENDING if call.get("verdict") == "approve" and "covered_by" not in call else RAN


def _row(known: KnownCall) -> CallRow:
    """A list reads only `summary`, so whatever is large goes into `rest`."""
    number, call, folded = known
    summary, rest = _json(call), ""
    if len(summary) > _LONGEST_LISTED:
        result = {key: call.pop(key) for key in OF_THE_RESULT if key in call}
        large = {key: value for key, value in call.items() if len(_json(value)) > _LONGEST_LISTED}
        summary = _json(call | {key: _abridged(value) for key, value in large.items()} | _cut(large))
        rest = _json(result | large)
    keys = _key(call["id"]), _key(call.get("agent")), _key(call.get("tool")), _key(call["outcome"])
    return CallRow(number, *keys, _labels(call), summary, folded, rest)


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


def _labels(call: Json) -> str:
    """What a search finds a call by, and what recurs from one call to the next."""
    labels = [call[key] for key in _LABELS if key in call]
    if "host" in call:
        labels.append(f"{call['host']}:{call.get('port')}")
    if isinstance(rules := call.get("rules"), list):
        labels += rules
    with_keys = [call[key] for key in _WITH_KEYS if key in call]
    labels += {key[:_ABRIDGED_VALUE]: None for key, _ in leaves(with_keys)}
    return fold("|".join([label for label in labels if isinstance(label, str)]))


def _key(value: object) -> str:
    return encodable(value[:LONGEST_FILTER]) if isinstance(value, str) else ""


def _json(value: object) -> str:
    return encodable(_ENCODER.encode(value))
