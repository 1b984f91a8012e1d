"""The harnesses that we know: which hook events each has, and the shape in which it takes an answer.

Every harness runs the tool when it does not understand the answer, so these shapes are exact.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

Answer = dict[str, Any]

# `doctor` asks for this tool, which is refused under every policy and makes no card.
PROBE_TOOL = "AnchorgateDoctor"
PROBE_ANSWER = "Anchorgate: This was only a test of the hook."


class Moment(Enum):
    SESSION_START = auto()
    PROMPT = auto()
    BEFORE_TOOL = auto()
    AFTER_TOOL = auto()
    SPEECH = auto()
    TURN_END = auto()
    SUBAGENT_END = auto()
    BEFORE_COMPACTION = auto()
    COMPACTED = auto()


# Where the gateway's silence must stop the agent. At a turn's end the same signal would force another turn.
GATES = frozenset({Moment.PROMPT, Moment.BEFORE_TOOL})


@dataclass(frozen=True)
class Harness:
    name: str
    title: str
    events: Mapping[str, Moment]
    carry_context: frozenset[str]  # the events whose answer can add text for the model
    halt_at: frozenset[str]  # the events whose answer can end the turn
    plain_decisions: bool = False

    @property
    def tool_event(self) -> str:
        return next(event for event, moment in self.events.items() if moment is Moment.BEFORE_TOOL)

    def refusal(self, event: str, reason: str) -> Answer:
        if self.events.get(event) not in GATES:
            return {}
        if self.plain_decisions:
            return {"decision": "deny", "reason": reason}
        if self.events[event] is Moment.PROMPT:
            return {"decision": "block", "reason": reason}
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event, **decision}}

    def halting(self, event: str, answer: Answer, reason: str) -> Answer:
        """Ending the turn does not stop a tool by itself, so this only ever adds to a refusal."""
        return {**answer, "continue": False, "stopReason": reason} if event in self.halt_at else answer

    def with_context(self, event: str, answer: Answer, text: str) -> Answer:
        specific = {"hookEventName": event, **answer.get("hookSpecificOutput", {}), "additionalContext": text}
        return {**answer, "hookSpecificOutput": specific}


CLAUDE_CODE = Harness(
    "claude-code",
    "Claude Code",
    events={
        "SessionStart": Moment.SESSION_START,
        "UserPromptSubmit": Moment.PROMPT,
        "PreToolUse": Moment.BEFORE_TOOL,
        "PreSkillShellCommand": Moment.BEFORE_TOOL,
        "PostToolUse": Moment.AFTER_TOOL,
        "PostToolUseFailure": Moment.AFTER_TOOL,
        "MessageDisplay": Moment.SPEECH,
        "Stop": Moment.TURN_END,
        "SubagentStop": Moment.SUBAGENT_END,
        "PreCompact": Moment.BEFORE_COMPACTION,
        "PostCompact": Moment.COMPACTED,
    },
    carry_context=frozenset(
        {"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"}
    ),
    halt_at=frozenset({"PreToolUse", "PostToolUse", "PostToolUseFailure"}),
)
CODEX = Harness(
    "codex",
    "Codex",
    events={
        "SessionStart": Moment.SESSION_START,
        "UserPromptSubmit": Moment.PROMPT,
        "PreToolUse": Moment.BEFORE_TOOL,
        "PostToolUse": Moment.AFTER_TOOL,
        "Stop": Moment.TURN_END,
        "SubagentStop": Moment.SUBAGENT_END,
        "PostCompact": Moment.COMPACTED,
    },
    carry_context=frozenset({"SessionStart", "UserPromptSubmit", "PostToolUse"}),
    halt_at=frozenset({"PostToolUse"}),  # before a tool, Codex takes it for a broken answer and runs the tool
)
GEMINI = Harness(
    "gemini",
    "Gemini CLI",
    events={
        "SessionStart": Moment.SESSION_START,
        "BeforeAgent": Moment.PROMPT,
        "BeforeTool": Moment.BEFORE_TOOL,
        "AfterTool": Moment.AFTER_TOOL,
        "AfterAgent": Moment.TURN_END,
    },
    carry_context=frozenset({"SessionStart", "BeforeAgent", "AfterTool"}),
    halt_at=frozenset({"BeforeTool", "AfterTool"}),
    plain_decisions=True,
)
HARNESSES = {harness.name: harness for harness in (CLAUDE_CODE, CODEX, GEMINI)}
