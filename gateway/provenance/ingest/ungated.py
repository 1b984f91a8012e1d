"""Whether a call or a result that no door recorded should have come to one. Only the result can tell."""

import re

from gateway.provenance.origin import Origin
from gateway.provenance.transcripts import ToolCall, ToolResult
from gateway.result_stubs import UNSCREENED

# The model's provider runs these, or the harness shows them to no hook.
_HOOKLESS = frozenset({"web_search", "web_fetch", "update_plan", "write_stdin", "request_user_input"})
_TURNED_DOWN = re.compile(
    r"<tool_use_error>|PreToolUse:\S+ hook error|Command blocked by PreToolUse hook|Tool execution blocked"
    r"|unsupported (custom tool )?call|failed to parse function arguments|apply_patch verification failed"
    r"|aborted|\[Operation Cancelled\]"
)
# Codex's words for an MCP call that got no result, as when the gateway was down or turned it away.
_MCP_ERROR = re.compile(r"(Wall time: .*\nOutput:\s+)?tool call error: ")


def went_around(call: ToolCall, result: ToolResult | None) -> bool:
    if call.tool in _HOOKLESS:
        return False
    if result is None:
        return True
    if call.tool.startswith("mcp__") and _MCP_ERROR.match(result.text):
        return False
    return _ran(result)


def went_unscreened(result: ToolResult) -> bool:
    """Given a result that no hook reported: whether the model read a tool's words in it."""
    if result.partial:
        return bool(result.text.partition("\nOutput:\n")[2].strip())
    # Claude Code shows a failed call's output whatever a hook says, so there a stub's text proves nothing.
    withheld = not result.failed and UNSCREENED in result.text[: 2 * len(UNSCREENED)]
    return result.tool not in _HOOKLESS and _ran(result) and not withheld


def _ran(result: ToolResult) -> bool:
    # A harness checks a call before it asks a hook. A failure with an exit code is from one that ran.
    rejected = result.failed and not result.text.startswith("Exit code")
    return result.origin is Origin.TOOL and not rejected and not _TURNED_DOWN.match(result.text)
