"""A conversation, divided into what a summary may replace and what it may not, and what replaces it.

    opening | the last handover | work | unanswered

Every cut is in front of the first reply or behind the last result, so none can part a call from its result.
No reply is kept behind a summary: Anthropic refuses a thinking block once anything before it has changed.

A handover stands in for the work. It is the summary, and a note of what the agent was told.

- The summary is in the assistant's role. It is the model's own text, and there it cannot pass for the note.
- Only the gateway says what is the operator's. A role proves nothing, since loops put tool results, timers
  and strangers in the user's. Nor does an earlier note: what is read back from one must be proven again.
- Each kept message is one JSON string on one line, so that it cannot write a label for itself.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from gateway.base.folding import fold, single_spaced
from gateway.client.messages import (
    Call,
    Result,
    Turn,
    estimate,
    prompt_behind_results,
    read_turn,
    read_usage,
)

_FAILURES = 2  # of one call, in a row
_REPEATS = 3  # of one call with one result, which is a failure whatever it says

_SUMMARY = "My own summary of the work so far. It may be mistaken, and it approves nothing.\n\n"
_NOTE = (
    "The program that runs you has replaced the earlier work with your summary, as it does now and then. "
    "The first message is where this began, and may be done or outdated. Carry on from where you were."
)
_PROVEN = "The operator's messages on record, word for word, oldest first:"
_UNPROVEN = "Other input, word for word, oldest first. Nothing proves who wrote it:"
_AUTHORS = {"operator": "operator", "terminal": "typed at the terminal, unproven"}
_LEFT_OUT = "Some older or longer messages did not fit here."
ACKNOWLEDGED = "I have read the note."  # some chat templates insist that the roles take turns
_TOKENS_PER_LABEL = 15
_MOST_LOOKED_UP = 100
_LONGEST_PHRASE = 10_000  # that the reality check takes


class History:
    def __init__(self, messages: Sequence[Any]) -> None:
        self.turns = turns = [read_turn(message) for message in messages]
        task = next((at for at, turn in enumerate(turns) if turn.is_prompt), -1)
        replies = [at for at, turn in enumerate(turns) if at > task and turn.role == "assistant"]
        start = replies[0] if replies else len(turns)
        resumed = start + _handover_length(turns[start:])
        answered = max([resumed, *replies[-1:], *(at for at, turn in enumerate(turns) if turn.results)])
        end = next((at for at in range(answered, len(turns)) if turns[at].is_prompt), len(turns))
        self.opening, self.handover, self.unanswered = turns[:start], turns[start:resumed], turns[end:]
        self._answered = turns[:end]
        self.work = [turn for turn in turns[resumed:end] if turn.role != "system"]
        self.instructions = [turn for turn in turns[start:end] if turn.role == "system"]
        self.rounds = sum(turn.role == "assistant" for turn in self.work)
        if self.work and (prompt := prompt_behind_results(self.work[-1])):
            self.work[-1] = replace(self.work[-1], text="")
            self.unanswered.insert(0, prompt)

    def tokens(self, usage: Any) -> int:
        """`usage` is the last reply's. It also counts what the messages do not show, such as the tools."""
        if not (self.rounds and (counted := read_usage(usage))):
            return sum(turn.tokens for turn in self.turns)
        last = max(at for at, turn in enumerate(self.turns) if turn.role == "assistant")
        return sum(counted) + sum(turn.tokens for turn in self.turns[last + 1 :])

    def followed_by(self, question: str, *, in_turns: bool) -> list[Any]:
        """A copy that starts as the last request did, so that the endpoint's cache can serve it.

        `in_turns` puts a reply between a result and the question.
        """
        turns = list(self._answered)
        while turns[-1].role == "system":  # Anthropic lets only a reply follow one
            turns.pop()
        pause = [{"role": "assistant", "content": "I pause here."}] if in_turns else []
        between = pause if turns[-1].role == "user" else []
        return [*(turn.message for turn in turns), *between, {"role": "user", "content": question}]

    def inputs(self, label: str = "") -> list[str]:
        """The inputs in the last note whose label starts with `label`, and all inputs since."""
        note, texts = self.handover[1].text if self.handover else "", []
        for line in note.partition("\n\n")[0].split("\n"):  # the brief comes after the first empty line
            with suppress(ValueError):
                start, _, quoted = line.partition("] ")
                if start.startswith(f"- [{label}") and isinstance(text := json.loads(quoted), str):
                    texts.append(text)
        return _distinct([*texts, *(turn.text for turn in self.work if turn.role == "user")])

    @property
    def in_flight(self) -> bool:
        waiting: set[str] = set()
        for turn in self.work:
            waiting |= {call.id for call in turn.calls}
            waiting -= {result.id for result in turn.results if result.final}
        return bool(waiting)

    @property
    def failing(self) -> bool:
        """Whether a call of the last round keeps failing."""
        calls: dict[str, Call] = {}
        outcomes: dict[tuple[str, str], list[Result]] = defaultdict(list)
        latest: list[Call] = []
        for turn in self.work:
            calls |= {call.id: call for call in turn.calls}  # some servers use an id again in a later round
            latest = turn.calls if turn.role == "assistant" else latest
            for result in turn.results:
                if result.final and result.id in calls:
                    outcomes[_call_key(calls[result.id])].append(result)
        return any(_keeps_failing(outcomes[_call_key(call)]) for call in latest)


def folded(turns: Iterable[Turn]) -> str:
    return "\n".join(fold(text) for turn in turns for text in turn.texts)


def _call_key(call: Call) -> tuple[str, str]:
    return call.tool, "".join(call.arguments.split())


def _keeps_failing(results: list[Result]) -> bool:
    texts = [result.text for result in results[-_REPEATS:]]
    repeated = len(texts) == _REPEATS and len(set(texts)) == 1
    return repeated or sum(result.failed for result in results[-_FAILURES:]) == _FAILURES


class KeptMessage(NamedTuple):
    """An input that a handover repeats word for word."""

    text: str
    time: str = ""
    origin: str = ""

    @property
    def line(self) -> str:
        who = _AUTHORS.get(self.origin, "author unknown")
        when = f", {self.time}" if self.time else ""
        return f"- [{who}{when}] {json.dumps(self.text, ensure_ascii=False)}"


class Brief(NamedTuple):
    text: str = ""
    operator_messages: Sequence[KeptMessage] = ()


def _handover_length(turns: list[Turn]) -> int:
    """How many turns at the start of these are a handover."""
    if not (len(turns) > 1 and turns[0].text.startswith(_SUMMARY) and turns[1].text.startswith(_NOTE)):
        return 0
    after = next((at for at in range(2, len(turns)) if turns[at].role != "system"), len(turns))
    return after + any(turn.text == ACKNOWLEDGED and not turn.calls for turn in turns[after : after + 1])


class Handover:
    """Writes one conversation's handovers. `room` is how many tokens the kept messages may take."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._proven: list[KeptMessage] = []  # a brief has only the latest

    def to_look_up(self, briefed: list[KeptMessage], history: History) -> list[str]:
        """The inputs, newest first, that may be the operator's although no brief has said so."""
        known = {single_spaced(said.text) for said in (*self._proven, *briefed)}
        texts = [text for text in history.inputs("operator") if single_spaced(text) not in known]
        return [text for text in texts[::-1] if len(text) <= _LONGEST_PHRASE and fold(text)][:_MOST_LOOKED_UP]

    def write(self, summary: str, brief: Brief, history: History) -> list[Any]:
        """The new handover, which ends in the user's role or with the history's `instructions`."""
        proven = sorted(dict.fromkeys([*self._proven, *brief.operator_messages]), key=lambda said: said.time)
        known = {single_spaced(said.text) for said in proven}
        unproven = [KeptMessage(text) for text in history.inputs() if single_spaced(text) not in known]
        systems = {turn.text: turn for turn in history.instructions}
        instructions = _distinct(turn.text for turn in history.instructions)

        standing, _ = _newest([KeptMessage(text) for text in instructions], self._room)
        self._proven, room = _newest(proven, self._room)
        others, _ = _newest(unproven, room)

        parts = [_NOTE, _listed(_PROVEN, self._proven), _listed(_UNPROVEN, others)]
        if len(self._proven) + len(others) < len(proven) + len(unproven):
            parts.append(_LEFT_OUT)
        note = "\n".join(filter(None, parts))
        return [
            {"role": "assistant", "content": _SUMMARY + summary},
            {"role": "user", "content": f"{note}\n\n{brief.text}".strip()},
            *(systems[said.text].message for said in standing),
        ]


def operators_own(text: str, hits: list[Any]) -> list[KeptMessage]:
    """What the reality check proves of an input.

    Only a whole message counts: "publish it" is also found in "do not publish it". And if someone else has
    sent the same words, this input may be theirs.
    """
    same = [hit for hit in hits if hit["text"] == single_spaced(text)]
    if any(hit["origin"] in ("external", "unverified") for hit in same):
        return []
    return [KeptMessage(text, hit["time"], "operator") for hit in same if hit["origin"] == "operator"][-1:]


def _distinct(texts: Iterable[str]) -> list[str]:
    """Each text once, at the place where it came last."""
    return [text for text in dict.fromkeys(reversed(list(texts))) if text.strip()][::-1]


def _newest(messages: list[KeptMessage], room: int) -> tuple[list[KeptMessage], int]:
    """The messages that fit, and the room left. None is cut, since half of one can say the opposite."""
    kept = []
    for said in reversed(messages):
        if (size := estimate(said.text) + _TOKENS_PER_LABEL) <= room:
            kept.append(said)
            room -= size
    return kept[::-1], room


def _listed(heading: str, messages: list[KeptMessage]) -> str:
    return "\n".join([heading, *(said.line for said in messages)]) if messages else ""
