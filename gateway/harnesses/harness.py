"""What an adapter says about its harness: which hook events it has, and how it takes an answer.

A harness runs the tool when it does not understand the answer, so the shapes are exact. The defaults are
those of Claude Code's hook protocol, which other harnesses have copied.
"""

from collections.abc import Collection, Mapping
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from gateway.harnesses.events import Format
from gateway.harnesses.payload import Payload
from gateway.harnesses.standalone import Standalone

if TYPE_CHECKING:
    from gateway.harnesses.site import Site

Answer = dict[str, Any]

# `doctor` asks for this tool, which is refused under every policy and makes no card.
PROBE_TOOL = "AnchorgateDoctor"
PROBE_ANSWER = "Anchorgate: This was only a test of the hook."


class Moment(Enum):
    """What a hook event means, whatever the harness calls it."""

    SESSION_START = auto()
    PROMPT = auto()
    BEFORE_TOOL = auto()
    AFTER_TOOL = auto()
    SPEECH = auto()
    TURN_END = auto()
    SUBAGENT_END = auto()
    BEFORE_COMPACTION = auto()
    COMPACTED = auto()


# At these moments the agent must stop if the gateway does not answer. At the end of a turn, the same signal
# would make the harness start another turn.
GATES = frozenset({Moment.PROMPT, Moment.BEFORE_TOOL})


class Harness:
    name: str
    title: str
    site: "type[Site]"
    transcript: type[Format]
    payload: type[Payload]
    standalone = Standalone()

    events: Mapping[str, Moment]
    carry_context: Collection[str]  # the events whose answer can add text for the model
    halt_at: Collection[str]  # the events whose answer can end the turn
    always_shown: Collection[str] = ()  # the events whose result the model gets, whatever the answer

    question_tools: Collection[str] = ()  # these put a question to a person
    scheduling_tools: Collection[str] = ()  # with these, the agent sends itself a prompt later
    unscreened_tools: Collection[str] = ()  # their results hold no outside text that the model is shown
    # A regular expression for the keys of an MCP request's `_meta` that only name the conversation or turn.
    mcp_meta_keys: str | None = None

    @property
    def tool_event(self) -> str:
        return next(event for event, moment in self.events.items() if moment is Moment.BEFORE_TOOL)

    @property
    def can_put_off_compaction(self) -> bool:
        return Moment.BEFORE_COMPACTION in self.events.values()

    def refusal(self, event: str, reason: str) -> Answer:
        """The answer that stops a call or a prompt. It is empty for any other event."""
        return self.blocking(event, reason) if self.events.get(event) in GATES else {}

    def blocking(self, event: str, reason: str) -> Answer:
        """The answer that stops whatever the event announces."""
        if self.events[event] is not Moment.BEFORE_TOOL:
            return {"decision": "block", "reason": reason}
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event, **decision}}

    def halting(self, event: str, answer: Answer, reason: str) -> Answer:
        """Ending the turn does not stop a tool by itself, so this only ever adds to a refusal."""
        return {**answer, "continue": False, "stopReason": reason} if event in self.halt_at else answer

    def with_context(self, event: str, answer: Answer, text: str) -> Answer:
        specific = {"hookEventName": event, **answer.get("hookSpecificOutput", {}), "additionalContext": text}
        return {**answer, "hookSpecificOutput": specific}
