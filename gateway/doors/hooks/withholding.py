"""What the hook door screens, and how each harness lets it keep a result from the model."""

import re

from gateway.doors.hooks.payload import Payload
from gateway.harness import CLAUDE_CODE, Answer, Harness
from gateway.result_stubs import replacing

# Their results repeat the agent's own arguments, and whole files that the model is not shown.
_OWN_WORDS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit", "TodoWrite"})
_NOTICE = re.compile(r"\s*(<(\w+-notification|system-reminder)>|\[SYSTEM NOTIFICATION)")


def is_notice(prompt: str) -> bool:
    """A harness sends its own notices through the prompt hook, and nothing there tells them from a copy."""
    return _NOTICE.match(prompt) is not None


def is_screened(harness: Harness, payload: Payload) -> bool:
    return not (harness is CLAUDE_CODE and payload.tool_name in _OWN_WORDS)


def can_withhold(payload: Payload) -> bool:
    """Claude Code shows a failed call's output whatever the hook answers."""
    return not payload.event.endswith("Failure")


def withholding(harness: Harness, payload: Payload, stub: str) -> Answer:
    return replacing(harness.name, payload.event, payload.tool_name, payload.result, stub)
