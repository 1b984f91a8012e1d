"""What was recorded in the last minutes, so that the model door and the other reporters do not repeat it.

The model door sees a text within moments of a hook, in either order. That is too soon to ask the index.

- A record stands for one report of the other side, so a second "yes" is not lost in the first.
- A report that is left out never takes a better label with it. It settles the earlier record's origin.
- It is used on the agents' event loop only. What it keeps of each agent, and compares, is bounded.
"""

import re
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from itertools import islice
from typing import Any

from gateway.base.call import Conversation
from gateway.base.doors import Traits, traits
from gateway.base.folding import fold
from gateway.base.loose_json import strings, unescaped
from gateway.base.origin import Origin
from gateway.diagnosis.matching import is_sentence, unpasted
from gateway.diagnosis.provenance.history.on_record import shifted
from gateway.diagnosis.provenance.index.reports import is_from_model_door, plain_ref
from gateway.log import Entry
from gateway.log.encoding import now
from gateway.log.records import SettlementRecord, TextRecord

_MOST_TEXTS, _MOST_CALLS = 64, 256
_LONGEST = 64 * 1024
_MOST_WORDS, _LONGEST_WORD = 16, 400  # of a call's arguments
_QUEUED_SECONDS = 3600  # A prompt that a hook has reported may wait so long for its turn.
_LATE_SECONDS = 60  # Any other report follows the first within this time.
_HEAD = 500
_REASON = 40
_MOST_PLACES = 8  # at which a short prompt is tried in a longer text
_WRAPPING = 400  # A harness or a loop puts about this many characters around a tool's result.
_TELLING = 4  # Shorter arguments are in another call by chance.
_LABELS = re.compile(r"\s*(?:(?:\[[^\]\n]{1,200}\]|<[^<>\n]{1,500}>) *)*")


@dataclass(eq=False)
class _Text:
    id: str
    within: Conversation
    role: str
    origin: str
    text: str  # its start
    digest: int
    frame: str
    is_heard: bool  # by the model door
    at: float = field(default_factory=time.monotonic)


@dataclass(eq=False)
class KnownCall:
    """A call that a door has judged, or that a transcript has shown."""

    id: str
    within: Conversation
    via: Traits
    tool: str
    ref: str | None
    words: list[str]
    at: float = field(default_factory=time.monotonic)
    result: str | None = None  # its start
    result_size: int = 0
    refusal: str | None = None
    is_held: bool = False
    is_taken: bool = False

    @cached_property
    def folded(self) -> list[str]:
        return [_plain(each) for each in self.words]

    def returned(self, text: str, *, is_same_call: bool) -> bool:
        """Whether its record has what the model got. A script or a loop may have made more of the reply."""
        if self.result is None:
            return False
        if self.refusal is not None:  # A harness that has run the call all the same shows other words.
            return _plain(self.refusal) in _plain(unescaped(text[: _HEAD + _WRAPPING]))
        if self.is_held or (is_same_call and not self.via.speaks_http):
            return True
        ours, theirs = (_plain(unescaped(each[: _HEAD + _WRAPPING])) for each in (text, self.result))
        is_as_long = len(text) <= 1.2 * self.result_size + _WRAPPING
        return is_as_long and (ours == theirs or (is_sentence(theirs) and theirs[: _HEAD // 2] in ours))


class RecentRecords:
    def __init__(self) -> None:
        self._texts: dict[str, deque[_Text]] = defaultdict(lambda: deque(maxlen=_MOST_TEXTS))
        self._calls: dict[str, deque[KnownCall]] = defaultdict(lambda: deque(maxlen=_MOST_CALLS))

    def saw(self, record: Mapping[str, Any]) -> None:
        """Takes every record of a door. It is on the path of each call, so it only takes notes."""
        kind, agent = record["kind"], record.get("agent")
        role = record.get("role") if kind == "text" else kind
        if not agent or traits(record.get("door")).any_host:
            return
        within = Conversation(agent, record.get("session") or agent, record.get("subagent"))
        if role in ("prompt", "output"):
            self._text(within, record)
        elif role == "call" and not is_from_model_door(record) and "copy_of" not in record:
            self._call(within, record)
        elif role == "result" and "forwarded_as" not in record:
            self._result(agent, record)

    def ingested(self, record: Mapping[str, Any]) -> None:
        """Takes every record that a transcript adds. Most are too old for any request to repeat."""
        if record.get("said_at", "") >= shifted(now(), timedelta(seconds=-_LATE_SECONDS)):
            self.saw(record)

    def instead_of(self, report: TextRecord) -> tuple[Entry, ...]:
        """What a hook's report adds to the log. If the model door has its text, it takes that record's id."""
        text, role = report.get("text") or "", report["role"]
        if not report.keys().isdisjoint(("hold", "refused", "delivers")):
            return (report,)
        heard = self._waiting(report["agent"], role, _LATE_SECONDS, is_heard=True)
        if role == "prompt":
            heard = [each for each in heard if each.within.session in (report["session"], report["agent"])]
        if not (same := _saying(text, heard) or (role == "output" and _replying(text, heard))):
            return (report,)
        first = same[0]
        self._forget(same)
        report["id"] = first.id
        if report["origin"] in (first.origin, Origin.UNVERIFIED):
            return ()
        agent, session, origin = report["agent"], first.within.session, report["origin"]
        return (SettlementRecord(kind="text", agent=agent, session=session, settles=first.id, origin=origin),)

    def take_output(self, agent: str, text: str) -> bool:
        """Whether a hook has reported this reply while it was still being streamed."""
        same = _saying(text, self._waiting(agent, "output", _LATE_SECONDS, is_heard=False))
        self._forget(same)
        return bool(same)

    def take_prompts(
        self, agent: str, session: str | None, texts: list[str]
    ) -> tuple[list[str | None], Conversation | None]:
        """Matches the texts of one request to the prompts that were reported for it.

        Returns what is left of each text, or None for one without a match, and the prompts' conversation.
        """
        waiting = self._waiting(agent, "prompt", _QUEUED_SECONDS, is_heard=False)
        waiting = [each for each in waiting if session is None or each.within.session in (session, agent)]
        rests: list[str | None] = [None] * len(texts)
        taken: list[_Text] = []
        for index, text in enumerate(texts if waiting else ()):
            if same := _saying(text, waiting):
                rests[index] = ""
                waiting.remove(*same)
                taken += same
        stripped = [text.strip() for text in texts]
        for prompt in waiting:  # A harness wraps a prompt, or the door has split what a hook reports whole.
            for index, text in enumerate(texts):
                rest = text if rests[index] is None else str(rests[index])
                if prompt not in taken and (left := _without(prompt.text, rest)) is not None:
                    rests[index] = left.replace(prompt.frame, "", 1)
                elif rests[index] is None and _without(stripped[index], prompt.text) is not None:
                    rests[index] = ""
                else:
                    continue
                taken.append(prompt)
        self._forget(list(dict.fromkeys(taken)))
        return rests, taken[-1].within if taken else None

    def take_call(
        self, agent: str, since: float, ref: str | None, tool: str, args: Any
    ) -> tuple[KnownCall, bool] | None:
        """The record of a call that the model made, and whether it is that call and not one of its steps."""
        calls = [each for each in self._calls[agent] if each.at >= since and not each.is_taken]
        if not calls:
            return None
        ref, words = plain_ref(ref), [_plain(each) for each in _words_of(args)]
        call = next((each for each in calls if ref and each.ref == ref), None)
        call = call or next((each for each in calls if _is_same(each, tool, words)), None)
        if call:
            call.is_taken = True
            return call, True
        script = _plain("".join(each[:_LONGEST] for each in islice(strings(args), _MOST_WORDS)))
        steps = (each for each in calls if each.via.from_harness and _is_step(each, script))
        return next(((each, False) for each in steps), None)

    def has_hooks(self, agent: str) -> bool:
        return any(each.via.from_harness for each in self._calls[agent])

    def _text(self, within: Conversation, record: Mapping[str, Any]) -> None:
        text = record.get("text")
        if isinstance(text, str) and record.keys().isdisjoint(("hold", "refused", "thinking", "background")):
            name, frame = record.get("id", ""), record.get("frame") or ""
            role, origin, is_heard = record["role"], record["origin"], is_from_model_door(record)
            known = _Text(name, within, role, origin, text[:_LONGEST].strip(), _digest(text), frame, is_heard)
            self._texts[within.agent].append(known)

    def _call(self, within: Conversation, record: Mapping[str, Any]) -> None:
        words = _words_of([record.get("path"), record.get("query"), record.get("args")])
        via, ref = traits(record.get("door")), plain_ref(record.get("ref"))
        self._calls[within.agent].append(
            KnownCall(record["call"], within, via, record.get("tool", ""), ref, words)
        )

    def _result(self, agent: str, record: Mapping[str, Any]) -> None:
        name, text = record.get("copy_of") or record.get("call"), record.get("text") or ""
        if call := next((each for each in reversed(self._calls[agent]) if each.id == name), None):
            call.result, call.result_size = text[: _HEAD + _WRAPPING], len(text)
            call.is_held = "hold" in record
            call.refusal = (
                record.get("reason", "")[:_REASON] if record.get("origin") == Origin.GATEWAY else None
            )

    def _waiting(self, agent: str, role: str, seconds: float, *, is_heard: bool) -> list[_Text]:
        since, texts = time.monotonic() - seconds, self._texts[agent]
        return [each for each in texts if (each.role, each.is_heard) == (role, is_heard) and each.at >= since]

    def _forget(self, texts: list[_Text]) -> None:
        for each in texts:
            self._texts[each.within.agent].remove(each)


def _digest(text: str) -> int:
    """A harness changes line ends and spacing, and marks what was pasted."""
    return hash("".join(unpasted(text).split()) if len(text) <= _LONGEST else text.strip())


def _saying(text: str, among: list[_Text]) -> list[_Text]:
    wanted = _digest(text) if among else None
    return [each for each in among if each.digest == wanted][:1]


def _replying(text: str, heard: list[_Text]) -> list[_Text]:
    """A hook may report the last few messages as one, or one without the tags that its harness takes out."""
    for count in range(2, min(len(heard), 4) + 1):
        if _digest("".join(each.text for each in heard[-count:])) == _digest(text):
            return heard[-count:]
    return [each for each in heard[-1:] if _without(text.strip(), each.text) is not None]


def _without(inner: str, outer: str) -> str | None:
    """The outer text less the inner, if that is a sentence in it, or fills a line but for labels."""
    end = 4 * _LONGEST
    for _ in range(_MOST_PLACES if inner else 0):
        if (start := outer.rfind(inner, 0, end)) < 0:
            break
        stop, end = start + len(inner), start + len(inner) - 1
        before, after = outer[max(0, start - _HEAD) : start], outer[stop : stop + _HEAD]
        around = before.rpartition("\n")[2], after.partition("\n")[0]
        if is_sentence(inner[:_HEAD]) or all(map(_LABELS.fullmatch, around)):
            return outer[:start] + outer[stop:]
    return None


def _words_of(args: Any) -> list[str]:
    words: Iterator[str] = islice(strings(args), _MOST_WORDS)
    return [each[:_LONGEST_WORD] for each in words]


def _plain(text: str) -> str:
    """A script escapes what it passes on."""
    return fold(text.replace("\\n", "").replace("\\", ""))


def _is_same(call: KnownCall, tool: str, words: list[str]) -> bool:
    """Each door has its own name for a tool, and a loop may move an argument into a path."""
    ours, theirs = (re.sub(r"[\W_]", "", each).lower() for each in (tool, call.tool))
    is_named_alike = bool(theirs) and (ours.endswith(theirs) or theirs.endswith(ours))
    is_telling = is_named_alike or sum(map(len, words)) >= _TELLING
    return is_telling and all(any(word in each for each in call.folded) for word in words)


def _is_step(call: KnownCall, script: str) -> bool:
    longest = max(call.folded, key=len, default="")
    return bool(longest) and longest in script
