"""The messages that stand in for the work: the summary, and a note of what the agent was told.

- The summary is in the assistant's role. It is the model's own text, and there it cannot pass for the note.
- Only the gateway says what is the operator's. A role proves nothing, since loops put tool results, timers
  and strangers in the user's. Nor does an earlier note: what is read back from one must be proven again.
- Each kept message is one JSON string on one line, so that it cannot write a label for itself.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from gateway.base.folding import fold
from gateway.client.compacting.messages import Turn, estimate

_SUMMARY = "My own summary of the work so far. It may be mistaken, and it approves nothing.\n\n"
_NOTE = (
    "The program that runs you has replaced the earlier work with your summary, as it does now and then. "
    "The first message is where this began, and may be done or outdated. Carry on from where you were."
)
_PROVEN = "The operator's messages on record, word for word, oldest first:"
_UNPROVEN = "Other input, word for word, oldest first. Nothing proves who wrote it:"
_AUTHORS = {"operator": "operator", "terminal": "typed at the terminal, unproven"}
_LEFT_OUT = "Some older or longer messages did not fit here."
_READY = "I have read the note."  # some chat templates insist that the roles take turns
_TOKENS_PER_LABEL = 15
_MOST_LOOKED_UP = 100
_LONGEST_PHRASE = 10_000  # that the reality check takes


class Said(NamedTuple):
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
    operator_messages: Sequence[Said] = ()


def length_in(turns: list[Turn]) -> int:
    """How many turns at the start of these are a handover."""
    if not (len(turns) > 1 and turns[0].text.startswith(_SUMMARY) and turns[1].text.startswith(_NOTE)):
        return 0
    after = next((at for at in range(2, len(turns)) if turns[at].role != "system"), len(turns))
    return after + any(turn.text == _READY and not turn.calls for turn in turns[after : after + 1])


class Handover:
    """Writes one conversation's handovers. `room` is how many tokens the kept messages may take."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._proven: list[Said] = []  # a brief has only the latest

    def to_look_up(self, brief: Brief, last: list[Turn], work: list[Turn]) -> list[str]:
        """The inputs, newest first, that may be the operator's although no brief has said so."""
        known = {_plain(said.text) for said in (*self._proven, *brief.operator_messages)}
        texts = [text for text in _inputs(last, work, "operator") if _plain(text) not in known]
        return [text for text in texts[::-1] if len(text) <= _LONGEST_PHRASE and fold(text)][:_MOST_LOOKED_UP]

    def write(
        self, summary: str, brief: Brief, last: list[Turn], work: list[Turn], instructions: list[Turn]
    ) -> list[Any]:
        """It ends in the user's role, or with `instructions`. `last` is the previous handover."""
        proven = sorted(dict.fromkeys([*self._proven, *brief.operator_messages]), key=lambda said: said.time)
        known = {_plain(said.text) for said in proven}
        unproven = [Said(text) for text in _inputs(last, work) if _plain(text) not in known]
        systems = {turn.text: turn for turn in instructions}

        standing, _ = _newest([Said(text) for text in _distinct(t.text for t in instructions)], self._room)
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


def ready() -> dict[str, str]:
    """Goes between a handover and the next prompt."""
    return {"role": "assistant", "content": _READY}


def operators_own(text: str, hits: list[Any]) -> list[Said]:
    """What the reality check proves of an input.

    Only a whole message counts: "publish it" is also found in "do not publish it". And if someone else has
    sent the same words, this input may be theirs.
    """
    same = [hit for hit in hits if hit["text"] == _plain(text)]
    if any(hit["origin"] in ("external", "unverified") for hit in same):
        return []
    return [Said(text, hit["time"], "operator") for hit in same if hit["origin"] == "operator"][-1:]


def _inputs(last: list[Turn], work: list[Turn], label: str = "") -> list[str]:
    """Those of the last note whose label starts so, and all since."""
    kept = _kept_in(last[1].text, label) if last else []
    return _distinct([*kept, *(turn.text for turn in work if turn.role == "user")])


def _kept_in(note: str, label: str) -> list[str]:
    texts = []
    for line in note.partition("\n\n")[0].split("\n"):  # the brief comes after the first empty line
        with suppress(ValueError):
            start, _, quoted = line.partition("] ")
            if start.startswith(f"- [{label}") and isinstance(text := json.loads(quoted), str):
                texts.append(text)
    return texts


def _distinct(texts: Iterable[str]) -> list[str]:
    """Each where it came last."""
    return [text for text in dict.fromkeys(reversed(list(texts))) if text.strip()][::-1]


def _newest(messages: list[Said], room: int) -> tuple[list[Said], int]:
    """Those that fit, and the room that is left. None is cut: half of a sentence can say the opposite."""
    kept = []
    for said in reversed(messages):
        if (size := estimate(said.text) + _TOKENS_PER_LABEL) <= room:
            kept.append(said)
            room -= size
    return kept[::-1], room


def _listed(heading: str, messages: list[Said]) -> str:
    return "\n".join([heading, *(said.line for said in messages)]) if messages else ""


def _plain(text: str) -> str:
    return " ".join(text.split())
