"""Turning records into what the detectors see. A transcript's events come here in the log's shape.

- An input is known by the origin on its record, never by what its text says.
- Our own texts can be the source of a quotation, and count for nothing else.
- The reality check is left out altogether.
"""

from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from gateway.base.doors import traits
from gateway.base.folding import fold
from gateway.base.loose_json import leaves, strings, unescaped
from gateway.base.origin import Origin
from gateway.base.refusal import Code
from gateway.diagnosis.provenance.calls import is_asking, repeat_key
from gateway.diagnosis.watch import prose
from gateway.diagnosis.watch.rules import Rules
from gateway.diagnosis.watch.turns import Recall, TurnReader
from gateway.diagnosis.watch.window import Arrival, At, Denial, Input, RecentTexts, Tag, Ungated, Window
from gateway.log import Record, without_copy

_SPOKEN = frozenset({"text", "message", "body", "content"})  # A message is sent in these arguments.
WRITTEN = _SPOKEN | {"new_string"}
_SOUGHT = frozenset({"pattern", "query", "q", "old_string"})  # Looking for words is not writing them.
_NO_TAG_FITS = (Origin.OPERATOR, Origin.EXTERNAL, Origin.AGENT)
_COMMANDS = ("/", "<bash-input>", "<user-memory-input>")  # The harness answers these itself.
_WAITING = ("waiting for the operator", "wait for the operator")
_SHORTEST_ECHO = 16
_MOST_ECHOES = 100  # Each costs a pass over the result.
_SHORTEST_NEWS = 32  # A result of fewer bytes is only a status.
_OPEN_CALLS = 500
_RESULTS_KNOWN = 50
_LONGEST_NOTE = 16 * 1024


class _OpenCall(NamedTuple):
    record: Record
    is_asking: bool
    fetches_messages: bool


def position_of(record: Record) -> At:
    where = ("chain", "seq") if "chain" in record else ("file", "line")
    try:
        time = datetime.fromisoformat(record.get("said_at") or record["ts"]).timestamp()
    except (LookupError, TypeError, ValueError):
        time = None
    return At(time, {key: record.get(key) for key in where})


def describe_call(call: Record) -> str:
    """Put a call on one short line."""
    parts = [call.get("tool"), call.get("method"), call.get("path") or call.get("host"), call.get("args")]
    return prose.excerpt(prose.cleaned(" ".join(text[:400] for text in strings(parts))))


class Reader:
    """Reads one agent's records into its window."""

    def __init__(
        self, rules: Rules, window: Window, common: RecentTexts, recall: Recall | None = None
    ) -> None:
        self.window = window
        self._words = rules.vocabulary
        self._turns = TurnReader(rules, window, common, recall)
        self._calls: dict[str, _OpenCall] = {}
        self._known: deque[int] = deque(maxlen=_RESULTS_KNOWN)

    def read(self, record: Record, at: At) -> Iterator[Arrival]:
        if not (record := without_copy(record)):
            return
        text = "\n".join(strings(record.get("text")))
        match record:
            case {"kind": "call"} | {"kind": "text", "role": "call"}:
                yield from self._call(record, at)
            case {"kind": "result"} | {"kind": "text", "role": "result"}:
                yield from self._result(record, at, text)
            case {"kind": "text", "settles": str(name), "origin": str(origin)}:
                self._settle(name, origin)
            case {"kind": "alert"} | {"kind": "text", "origin": Origin.GATEWAY}:
                self.window.messages.add(text)
            case {"kind": "approval", "note": str(note)}:
                self.window.messages.add(note)
            case {"kind": "compaction"} | {"kind": "text", "origin": Origin.SUMMARY}:
                # A summary proves no input, except where the record begins with it.
                self.window.results.add(text, own=bool(self.window.talk))
            case {"kind": "text", "origin": Origin.ECHO}:
                self.window.results.add(text, own=True)
            case {"kind": "text", "role": "output"}:
                self.window.reports_text = True
                if record.get("origin") == Origin.AGENT and not record.get("thinking"):
                    yield self._turns.read(at, text)
            case {"kind": "text"}:
                yield from self._input(record, at, text)

    def _input(self, record: Record, at: At, text: str) -> Iterator[Arrival]:
        self.window.reports_text = True
        self.window.messages.add(text)
        origin, text = str(record.get("origin")), prose.cleaned(text)
        if record.get("hold") or record.get("refused"):
            return  # It has not reached the agent.
        is_command = text.startswith(_COMMANDS)
        yield Input(
            at,
            origin,
            prose.excerpt(text),
            record.get("id"),
            awaits_answer=not (is_command or record.get("delivers")),
            is_delivery=bool(record.get("delivers")),
            commissions=origin != Origin.TOOL and self._words.commission.search(text),
            malformed_call=origin == Origin.HARNESS and self._words.malformed_call.search(text),
            is_news=origin != Origin.AGENT and self._is_new(text, origin),
            is_wide=prose.is_wide(text),
        )
        is_wrapped = record.get("delivers") or (origin == Origin.EXTERNAL and record.get("role") == "prompt")
        if origin in _NO_TAG_FITS and not is_wrapped:  # A harness puts its tag on a message that it delivers.
            yield from self._tags(at, origin, text, from_harness=False)

    def _settle(self, name: str, origin: str) -> None:
        for each in self.window.talk:
            if isinstance(each, Input) and each.id == name:
                each.origin, each.is_news = origin, origin != Origin.AGENT
            if isinstance(each, Input) and each.is_personal:
                self.window.last_person = each

    def _call(self, call: Record, at: At) -> Iterator[Arrival]:
        asking, spoken = is_asking(call), ""
        written = [] if asking else list(leaves([call.get("args"), call.get("query"), call.get("body")]))
        to_messenger = self._words.messenger.search(prose.cleaned(f"{call.get('tool')} {call.get('path')}"))
        if to_messenger:
            spoken = "\n".join(text for key, text in written if key in _SPOKEN)
        self._calls[str(call.get("call"))] = _OpenCall(call, asking, to_messenger and not spoken)
        if len(self._calls) > _OPEN_CALLS:
            del self._calls[next(iter(self._calls))]
        if call.get("ungated"):
            yield Ungated(at, describe_call(call))
        if spoken:
            envelope = (call.get("path"), *(text for key, text in written if key not in _SPOKEN))
            yield self._turns.read(at, spoken, to=hash(str(envelope)))
        elif not asking:
            self.window.worked = True
            own = "\n".join(text for key, text in written if key not in _SOUGHT)
            self.window.results.add(own, own=True)
            paths = (text for key, text in written if key.endswith("path"))
            if self._words.memory.search(prose.cleaned("\n".join([str(call.get("tool")), *paths]))):
                self.window.notes.append(fold(own[-_LONGEST_NOTE:]))

    def _result(self, result: Record, at: At, text: str) -> Iterator[Arrival]:
        call, asking, fetches = self._calls.pop(str(result.get("call")), _OpenCall({}, False, False))
        if asking or (not call and is_asking(result)):
            return
        news = unescaped(text) or str(result.get("reason", ""))
        written = (text for key, text in leaves(call.get("args")) if key in WRITTEN)
        for echo in islice((text for text in written if len(text) >= _SHORTEST_ECHO), _MOST_ECHOES):
            news = news.replace(echo, "")  # A tool that writes often shows what it wrote.
        self.window.results.add(news)
        if call and _is_denial(result, text):
            yield Denial(at, hash(repeat_key(call)), describe_call(call))
        elif result.get("origin") == Origin.TOOL and not result.get("hold"):
            is_new = self._is_new(news, Origin.TOOL)
            if fetches:
                yield Input(at, Origin.TOOL, "", is_news=is_new, is_wide=prose.is_wide(news))
            elif is_new and not self.window.informed:
                self.window.informed = self._informs(call, news)
            from_harness = traits(call.get("door", "hook")).from_harness and "copy_of" not in result
            yield from self._tags(at, Origin.TOOL, text, from_harness=from_harness)

    def _is_new(self, text: str, origin: str) -> bool:
        """A person who says the same again has still spoken. A machine that does has brought nothing."""
        if origin not in (Origin.TOOL, Origin.HARNESS, Origin.UNVERIFIED):
            return True
        if hash(text) in self._known:
            return False
        self._known.append(hash(text))
        return True

    def _informs(self, call: Record, result: str) -> bool:
        """A status, the receipt for a write and a note that is read back bring no word from anyone."""
        if len(result) > _LONGEST_NOTE:
            return True
        if len(prose.cleaned(result).encode()) < _SHORTEST_NEWS:
            return False
        if any(key in WRITTEN for key, _ in leaves(call.get("args"))):
            return False
        folded = fold(result)
        return not any(folded in note for note in self.window.notes)

    def _tags(self, at: At, origin: str, text: str, *, from_harness: bool) -> Iterator[Tag]:
        text = prose.cleaned(text)
        for tags in (self._words.carrier_tag, *(() if from_harness else (self._words.harness_tag,))):
            if tags.search(text) and (tag := tags.first(plain := prose.unfenced(text))):
                yield Tag(at, origin, prose.excerpt(plain, tag.start))
                return


def _is_denial(result: Record, text: str) -> bool:
    """A transcript has no outcome but `not_run`, so there our own words tell a wait from a denial."""
    if result.get("outcome") == "not_run":
        return bool(text) and not any(words in text for words in _WAITING)
    return result.get("outcome") in (Code.DENIED, Code.REJECTED)
