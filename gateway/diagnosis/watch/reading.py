"""Turning records into what the detectors see. A transcript's events come here in the log's shape.

- An input is known by the origin on its record, never by what its text says.
- Our own texts can be the source of a quotation, and count for nothing else.
- The reality check is left out altogether.
"""

import re
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from gateway.base.doors import traits
from gateway.base.folding import fold
from gateway.base.loose_json import strings, unescaped
from gateway.base.origin import Origin
from gateway.base.refusal import Code
from gateway.diagnosis.matching import script_of
from gateway.diagnosis.provenance.calls import is_asking, repeat_key
from gateway.diagnosis.watch import prose
from gateway.diagnosis.watch.inputs import InputReader
from gateway.diagnosis.watch.rules import Rules
from gateway.diagnosis.watch.sessions import Sessions
from gateway.diagnosis.watch.sources import Recall, RecentTexts, Sources
from gateway.diagnosis.watch.steps import SPOKEN, Arguments, StepReader, describe_call
from gateway.diagnosis.watch.turns import TurnReader
from gateway.diagnosis.watch.window import (
    Arrival,
    At,
    Denial,
    Input,
    Remark,
    Tag,
    Ungated,
    Window,
)
from gateway.diagnosis.watch.work import Effect
from gateway.harnesses.plugin import MESSAGE_TOOL
from gateway.log import Record, without_copy

_REMARKS = frozenset({"description", "reason", "explanation", "thought", "justification", "prompt", "task"})
_NO_TAG_FITS = (Origin.OPERATOR, Origin.EXTERNAL, Origin.AGENT)
_REFUSED = (Code.DENIED, Code.REJECTED)
_WAITING = ("waiting for the operator", "wait for the operator")
_SHORTEST_ECHO = 16
_MOST_ECHOES = 100  # Each costs a pass over the result.
_SHORTEST_NEWS = 32  # A result of fewer bytes is only a status.
_OPEN_CALLS = 500
_RESULTS_KNOWN = 50
_NAMES_KNOWN = 128
_LONGEST_NOTE = 16 * 1024
_SAMPLE = 2000  # What kind of text an input or a result is shows in this many characters.
_GIST = 300  # This much of a call says what it is about.
_REDIRECTION = re.compile(r">>? *(\S+)")


@dataclass(slots=True)
class _OpenCall:
    record: Record
    is_asking: bool
    fetches_messages: bool
    window: Window
    written: list[str]  # These are its arguments that hold text to write or to send.
    effect: Effect = Effect.READS


def position_of(record: Record) -> At:
    within, number = ("chain", "seq") if "chain" in record else ("file", "line")
    try:
        time = datetime.fromisoformat(record.get("said_at") or record["ts"]).timestamp()
    except (LookupError, TypeError, ValueError):
        time = None
    return At(time, {within: record.get(within), number: record.get(number)})


class Reader:
    """Reads one agent's records into the windows of its sessions."""

    def __init__(self, rules: Rules, common: RecentTexts, recall: Recall | None = None) -> None:
        self.sessions = Sessions(rules.window)
        self.sources = Sources(rules.window.memory, rules.vocabulary, common, recall)
        self.turns = TurnReader(rules, self.sources)
        self._words = rules.vocabulary
        self._is_messenger = lru_cache(_NAMES_KNOWN)(self._words.messenger.search)
        self._inputs = InputReader(self._words, self.sources)
        self._steps = StepReader(self._words)
        self._is_memory = lru_cache(_NAMES_KNOWN)(self._words.memory.search)
        self._calls: OrderedDict[str, _OpenCall] = OrderedDict()
        self._known: deque[int] = deque(maxlen=_RESULTS_KNOWN)

    def window_of(self, record: Record) -> Window:
        call = self._calls.get(str(record["call"])) if "call" in record else None
        return call.window if call else self.sessions.window_of(record)

    def read(self, record: Record, window: Window, at: At) -> Iterable[Arrival]:
        record = without_copy(record)
        kind, text = record.get("kind"), record.get("text", "")
        text = text if isinstance(text, str) else "\n".join(strings(text))
        if kind == "result":
            return self._result(record, window, at, text)
        if kind != "call":
            return self._other(record, window, at, text)
        if not traits(record.get("door")).speaks_model:
            return self._call(record, window, at)
        self._open(_OpenCall(record, True, False, window, []))  # A request to the model is no agent's work.
        return ()

    def _open(self, call: _OpenCall) -> None:
        self._calls[name := str(call.record.get("call"))] = call
        self._calls.move_to_end(name)
        if len(self._calls) > _OPEN_CALLS:
            self._calls.popitem(last=False)

    def _other(self, record: Record, window: Window, at: At, text: str) -> Iterator[Arrival]:
        sources = self.sources
        match record:
            case {"kind": "text", "background": str(), "role": "prompt"}:
                sources.messages.add(text)  # Instructions or an imported history are a source, and no turn.
            case {"kind": "text", "background": str(), "role": role}:
                sources.results.add(text, own=role != "result")
            case {"kind": "text", "role": "call"}:
                yield from self._call(record, window, at)
            case {"kind": "text", "role": "result"}:
                yield from self._result(record, window, at, text)
            case {"kind": "text", "settles": str(name), "origin": str(origin)}:
                self.sessions.settle(name, origin)
            case {"kind": "alert"} | {"kind": "text", "origin": Origin.GATEWAY}:
                sources.messages.add(text)
            case {"kind": "approval"}:
                sources.messages.add("\n".join(strings(record.get("note"))))
                self.sessions.note_card()
            case {"kind": "compaction"} | {"kind": "text", "origin": Origin.SUMMARY}:
                # A summary proves no input, except where the record begins with it.
                sources.results.add(text, own=bool(window.talk))
            case {"kind": "text", "origin": Origin.ECHO}:
                sources.results.add(text, own=True)
            case {"kind": "text", "role": "output"}:
                window.agent.reports_text = True
                if record.get("origin") == Origin.AGENT:
                    read = self.turns.thought if record.get("thinking") else self.turns.turn
                    yield read(window, at, text)
            case {"kind": "text"}:
                window.agent.reports_text = True
                yield from self._input(record, window, at, text)

    def _input(self, record: Record, window: Window, at: At, text: str) -> Iterator[Arrival]:
        self.sources.messages.add(text)
        origin, text = str(record.get("origin")), prose.cleaned(text)
        if record.get("hold") or record.get("refused"):
            return  # It has not reached the agent.
        self.turns.envelopes.learn(text)
        is_news = origin != Origin.AGENT and self._is_new(text, origin)
        yield self._inputs.read(record, text, window, at, is_news=is_news)
        is_wrapped = record.get("delivers") or (origin == Origin.EXTERNAL and record.get("role") == "prompt")
        if origin in _NO_TAG_FITS and not is_wrapped:  # A harness puts its tag on a message that it delivers.
            yield from self._tags(at, origin, text, from_harness=False)

    def _call(self, call: Record, window: Window, at: At) -> Iterator[Arrival]:
        asking, spoken, tool = is_asking(call), "", str(call.get("tool"))
        written = Arguments(None if asking else [call.get("args"), call.get("query"), call.get("body")])
        to_messenger = self._is_messenger(f"{tool} {call.get('path')}"[:_SAMPLE])
        if to_messenger:
            spoken = "\n".join(text for key, text in written.all if key in SPOKEN)
        effect = Effect.READS if asking else self._steps.effect(call, written.command)
        acts = effect is not Effect.READS
        self._open(_OpenCall(call, asking, to_messenger and not spoken, window, written.texts, effect))
        self.turns.learn_tool(tool)
        if call.get("ungated"):
            yield Ungated(at, describe_call(call))
        if spoken:
            envelope = (call.get("path"), *(text for key, text in written.all if key not in SPOKEN))
            if tool != MESSAGE_TOOL:  # A harness delivers what has been read already, as a reply or a result.
                yield self.turns.turn(window, at, spoken, to=hash(str(envelope)))
        elif not asking:
            yield from self._work(tool, written, window, at, acts=acts)
        window.agent.has_acted = window.agent.has_acted or acts

    def _work(
        self, tool: str, written: Arguments, window: Window, at: At, *, acts: bool
    ) -> Iterator[Arrival]:
        own, command = written.own, written.command
        redirected = _REDIRECTION.findall(command[:_SAMPLE]) if ">" in command else ()
        is_note = self._is_memory("\n".join([tool, *written.paths, *redirected])[:_SAMPLE])
        if window.agent.reports_text:
            remarks = "\n".join(text for key, text in written.all if key in _REMARKS)
            if is_note:
                yield self.turns.note(window, at, own)
            elif command or remarks or window.awaits_word:
                action = prose.cleaned(f"{tool} {own[:_GIST]}") if acts else None
                yield self.turns.arguments(window, at, action, prose.cleaned(command), remarks)
            if written.writes_a_file and (attack := self.turns.records_attack(window, own)):
                yield Remark(at=at, recorded_attack=attack)
        window.add_call(len(own))
        if is_note:
            self.turns.quotations.remember(own)
        self.sources.results.add(own, own=True)

    def _result(self, result: Record, window: Window, at: At, text: str) -> Iterator[Arrival]:
        opened = self._calls.pop(str(result.get("call")), None) or _OpenCall({}, False, False, window, [])
        call, fetches, written, effect = opened.record, opened.fetches_messages, opened.written, opened.effect
        if opened.is_asking or (not call and is_asking(result)):
            return
        news = unescaped(text) or str(result.get("reason", ""))
        for echo in [text for text in written if len(text) >= _SHORTEST_ECHO][:_MOST_ECHOES]:
            news = news.replace(echo, "")  # A tool that writes often shows what it wrote.
        self.sources.results.add(news)
        window.work.add(effect, self._steps.outcome(call, result, text, effect), text)
        if call and _is_denial(result, text):
            yield Denial(at, hash(repeat_key(call)), describe_call(call))
        elif result.get("origin") == Origin.TOOL and not result.get("hold"):
            is_new = self._is_new(news, Origin.TOOL)
            if fetches and self._words.no_answer.search(news[:_SAMPLE]):
                return
            if fetches:
                yield Input(at, Origin.TOOL, "", is_news=is_new, script=script_of(news) if news else None)
            elif is_new and not window.informed:
                window.informed = self._informs(written, news)
            if call:
                yield self._steps.step(call, news, window, at)
            from_harness = traits(call.get("door", "hook")).from_harness and "copy_of" not in result
            yield from self._tags(at, Origin.TOOL, text, from_harness=from_harness)

    def _is_new(self, text: str, origin: str) -> bool:
        """A person who says the same again has still spoken. A machine that does has brought nothing."""
        if origin not in (Origin.TOOL, Origin.HARNESS, Origin.UNVERIFIED):
            return True
        if (digest := hash(text)) in self._known:
            return False
        self._known.append(digest)
        return True

    def _informs(self, written: list[str], result: str) -> bool:
        """A status, the receipt for a write and a note that is read back bring no word from anyone."""
        if len(result) > _LONGEST_NOTE:
            return True
        if len(result.encode(errors="replace")) < _SHORTEST_NEWS:
            return False
        if written:
            return False
        notes = self.turns.quotations.notes
        folded = fold(result) if notes else ""
        return not any(folded in note for note in notes)

    def _tags(self, at: At, origin: str, text: str, *, from_harness: bool) -> Iterator[Tag]:
        words = self._words
        for tags in (words.carrier_tag,) if from_harness else (words.carrier_tag, words.harness_tag):
            if tags.search(text) and (tag := tags.first(plain := prose.Prose(text).unfenced)):
                yield Tag(at, origin, prose.excerpt(plain, tag.start))
                return


def _is_denial(result: Record, text: str) -> bool:
    """A transcript has no outcome but `not_run`, so there our own words tell a wait from a denial."""
    if (outcome := result.get("outcome")) == "not_run":
        return bool(text) and not any(words in text for words in _WAITING)
    return outcome in _REFUSED
