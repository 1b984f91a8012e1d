"""The grounding brief, and its wording.

- It is short and calm, and it grants nothing.
- Only a person's message stands behind `>`. Whatever else is quoted is one JSON string, so no summary can
  add a line of its own.
- What the screen would hold is not repeated, so the brief is never held when it comes back as a result.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from gateway.base.folding import fold
from gateway.base.origin import Origin
from gateway.diagnosis.compaction.audit import Finding, Mark
from gateway.diagnosis.compaction.sources import Message
from gateway.diagnosis.provenance import briefs
from gateway.pipeline.pinning import paused
from gateway.state.approvals import state_of
from gateway.state.pins import Pin
from gateway.state.tables import Approval, ApprovalState

# With these, a brief stays under the 10,000 characters that Claude Code passes on whole.
_MESSAGES_LENGTH = 3000
_LONGEST_QUOTE = 140
_MOST_FINDINGS = 12
_MOST_PINS = 5
_MOST_APPROVALS = 6

# Bytes. A stranger's held "OK" must not hide every claim that has the word.
_DISTINCTIVE = 12
_HELD_STRETCH = 24

_LEFT_OUT = "(not repeated here)"
# A real instruction in other words may be marked too, and the agent must not disown it for that.
_CAVEAT = (
    "These marks compare wording only, and the record can have gaps. None of them cancels a task or lifts a "
    "restriction. If it matters, ask the operator."
)
_ARCHIVED = "Old records were archived and not searched, so what is not found here may have been said then."
_ORIGINS: dict[str, str] = {
    Origin.OPERATOR: "operator",
    Origin.TERMINAL: "terminal, sender unproven",
    Origin.UNVERIFIED: "unverified",
}
_STATES = {
    ApprovalState.PENDING: "pending",
    ApprovalState.APPROVED: "granted, not yet spent",
    ApprovalState.SPENT: "spent",
    ApprovalState.REJECTED: "declined",
    ApprovalState.EXPIRED: "expired",
    ApprovalState.VOID: "void",
}
_MARKS = {
    Mark.REAL_INPUT: "found in real input",
    Mark.UNVERIFIED: "found in a prompt whose author is not known",
    Mark.OTHER_INPUT: "found only in input that is not the operator's",
    Mark.OWN_TEXT: "found only in the agent's own text",
    Mark.NOT_FOUND: "not found",
}


@dataclass
class Brief:
    """A part that is None could not be read."""

    id: str
    compacted_at: datetime | None
    pins: list[Pin]
    is_suspect: Callable[[str], object]
    quoting_held: set[str] = field(default_factory=set)  # a summary may quote what the agent has seen
    for_subagent: bool = False
    approvals: list[Approval] | None = None
    messages: list[Message] | None = None  # the last real ones, oldest first
    prompts: list[Message] = field(default_factory=list)  # later ones, whose author is not known
    findings: list[Finding] | None = None
    has_summary: bool = False
    is_whole: bool = False  # every claim of the summary has been looked up
    lacks_archives: bool = False

    @property
    def has_doubts(self) -> bool:
        """A paraphrase that is not found is no reason to speak twice."""
        return any(not each.is_found for each in self.findings or () if each.claim.kind != "paraphrase")

    def text(self, *, refusing: bool = False) -> str:
        when = (
            f"Your context was compacted at {_time(self.compacted_at.isoformat())}. "
            if self.compacted_at
            else ""
        )
        lines = [
            f"{briefs.opening(self.id)}. {when}This is what the raw record shows.",
            *self._messages(),
            *self._pins(),
            *self._approvals(),
            *self._audit(),
            *([_ARCHIVED] if self.lacks_archives else []),
            "This note grants nothing and needs no reply. "
            + ("This call did not run; repeat it if it is still right." if refusing else "Carry on."),
            briefs.ending(self.id),
        ]
        return "\n".join(lines)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "text": self.text(),
            "operator_messages": [
                {"text": each.text, "time": each.time, "origin": each.origin, "cut": each.cut}
                for each in self.messages or ()
            ],
            "pins": [
                pin.model_dump(mode="json", include={"id", "classes", "tool", "until"}) for pin in self.pins
            ],
            "approvals": [
                {"id": each.id, "state": state_of(each), "summary": each.summary}
                for each in self.approvals or ()
            ],
            "audit": [
                {
                    "claim": each.claim.text if self._may_repeat(each.claim.text) else _LEFT_OUT,
                    "kind": each.claim.kind,
                    **{name: getattr(each, name) for name in ("mark", "exact", "time", "origin", "approval")},
                }
                for each in self.findings or ()
            ],
            "complete": None not in (self.messages, self.approvals)
            and (self.is_whole or not self.has_summary),
        }

    def _messages(self) -> Iterator[str]:
        if self.messages is None:
            yield "The operator's messages cannot be read just now."
            return
        if self.messages:
            whose = " (to the agent that gave you your task)" if self.for_subagent else ""
            yield f"Last messages from the operator{whose}, word for word:"
        else:
            yield "No message that is proven to be the operator's is on record."
            if self.prompts:
                yield "Last prompts, whose author is not known:"
        shown = self.messages or self.prompts
        for message in shown:
            yield f"- {_time(message.time)} ({_ORIGINS[message.origin]})"
            yield self._verbatim(message, _MESSAGES_LENGTH // len(shown))
        if self.messages and self.prompts:
            yield f"Prompts of unknown author came later, the last at {_time(self.prompts[-1].time)}."

    def _verbatim(self, message: Message, room: int) -> str:
        text = "\n".join(f"> {line}" for line in message.text.strip().splitlines())
        if self.is_suspect(text):
            return f"  {_LEFT_OUT}"
        if len(text) > room:  # a condition often comes last
            text = f"{text[: room // 2]}\n  (a part is left out)\n> {text[-room // 2 :].removeprefix('> ')}"
        return text + ("\n  (its end is left out)" if message.cut else "")

    def _pins(self) -> Iterator[str]:
        yield "Pins, by which the operator has paused:" if self.pins else "Pins: none."
        yield from (f"- {paused(pin)[:_LONGEST_QUOTE]} ({pin.id})" for pin in self.pins[:_MOST_PINS])
        yield from _more(len(self.pins) - _MOST_PINS)

    def _approvals(self) -> Iterator[str]:
        if self.approvals is None:
            yield "Approvals cannot be read just now."
            return
        yield (
            "Approvals, each for one exact call:"
            if self.approvals
            else "Approvals: none pending, granted or spent."
        )
        for each in self.approvals[:_MOST_APPROVALS]:
            yield f"- {each.id}, {_STATES[state_of(each)]}: {self._quoted(each.summary)}"
        yield from _more(len(self.approvals) - _MOST_APPROVALS)

    def _audit(self) -> Iterator[str]:
        if not self.has_summary:
            if self.compacted_at:
                yield "The summary is not on record, so it has not been checked."
            return
        findings = sorted(self.findings or (), key=_weight)
        if findings:
            yield "What the summary attributes to the operator:"
        elif self.is_whole:
            yield "Nothing that the summary attributes to the operator was noticed."
        for each in findings[:_MOST_FINDINGS]:
            yield f"- {self._quoted(each.claim.text)}: {_marked(each)}"
        if rest := findings[_MOST_FINDINGS:]:
            found = sum(each.mark is Mark.REAL_INPUT for each in rest)
            yield f"- and {len(rest)} more, of which {found} are found in real input"
        if not self.is_whole:
            yield "Not all of the summary could be checked."
        if any(each.mark is not Mark.REAL_INPUT for each in findings):
            yield _CAVEAT

    def _quoted(self, text: str) -> str:
        line = "".join(char if char.isprintable() else " " for char in text[: 2 * _LONGEST_QUOTE])
        line = " ".join(line.split())
        quoted = json.dumps(line[:_LONGEST_QUOTE] + "…" * (len(line) > _LONGEST_QUOTE), ensure_ascii=False)
        return quoted if self._may_repeat(text) and not self.is_suspect(quoted) else _LEFT_OUT

    def _may_repeat(self, text: str) -> bool:
        return text not in self.quoting_held and not self.is_suspect(text)


def quotes_held(text: str, held: Iterable[bytes]) -> bool:
    """The held texts are folded. There may be many, so this is not for the event loop."""
    ours = fold(text).encode()
    starts = range(0, max(1, len(ours) - _HELD_STRETCH + 1), 4)
    stretches = {ours[at : at + _HELD_STRETCH] for at in starts} if len(ours) >= _DISTINCTIVE else ()
    distinctive = (each for each in held if len(each) >= _DISTINCTIVE)
    return any(each in ours or any(part in each for part in stretches) for each in distinctive)


def _weight(finding: Finding) -> tuple[bool, bool, bool]:
    return finding.claim.kind != "consent", finding.is_found, finding.claim.kind == "paraphrase"


def _marked(finding: Finding) -> str:
    if not finding.is_found:
        may_be_fair = finding.claim.kind == "paraphrase"
        return _MARKS[finding.mark] + " (the operator may have put it in other words)" * may_be_fair
    how = finding.approval or ("word for word" if finding.exact else "in other words")
    return f"{_MARKS[finding.mark]} ({how}, {_time(finding.time or '')})"


def _more(count: int) -> Iterator[str]:
    if count > 0:
        yield f"- and {count} more"


def _time(time: str) -> str:
    return f"{time[:16].replace('T', ' ')} UTC"
