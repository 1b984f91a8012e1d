"""The answer with which each harness keeps a tool's result from the model, and shows a stub instead.

The hook program needs it too, for when the gateway gives no answer. `connect` copies this module into that
program, so it runs on Python 3.8 and imports nothing.
"""

from __future__ import annotations

UNSCREENED = (
    "Anchorgate: The call ran, but its result could not be checked, and is left out. "
    "If the call changes nothing, repeat it later or ask for less."
)

_CONTENT_KEYS = frozenset({"stdout", "stderr", "content", "text", "result", "output"})
_BLOCK_TYPES = ("text", "image", "audio", "resource", "resource_link")
_LONGEST_KEYWORD = 64
_DEEPEST = 32


def replacing(harness: str, event: str, tool: str, result: object, stub: str) -> dict[str, object]:
    if harness != "claude-code":
        return {"decision": "deny" if harness == "gemini" else "block", "reason": stub}
    # An MCP tool's result has no schema, so none of it needs to stay.
    output = [{"type": "text", "text": stub}] if tool.startswith("mcp__") else _in_shape(result, stub, 0)
    return {"hookSpecificOutput": {"hookEventName": event, "updatedToolOutput": output}}


def is_keyword(text: str) -> bool:
    """Whether it is a name, such as a schema asks for, which has no room for a sentence."""
    letters = text[: _LONGEST_KEYWORD + 1].replace("_", "a").replace(".", "a").replace("-", "a")
    return len(text) <= _LONGEST_KEYWORD and letters.isascii() and letters.isalnum()


def _in_shape(value: object, stub: str, depth: int) -> object:
    """Claude Code checks a replacement against the tool's schema, and shows the original if it fails.

    So keys, numbers and keywords such as `"type": "text"` stay, and every other text becomes the stub.
    """
    if isinstance(value, str) or depth > _DEEPEST:
        return stub if value else ""
    if isinstance(value, list):
        if value and isinstance(value[0], dict) and value[0].get("type") in _BLOCK_TYPES:
            return [{"type": "text", "text": stub}]
        return [_in_shape(item, stub, depth + 1) for item in value[:1]]
    if isinstance(value, dict):
        return {
            key: inner if _stays(key, inner) else _in_shape(inner, stub, depth + 1)
            for key, inner in value.items()
            if is_keyword(key) and not key.startswith("persistedOutput")  # where a long output was saved
        }
    return value


def _stays(key: str, value: object) -> bool:
    return isinstance(value, str) and key not in _CONTENT_KEYS and is_keyword(value)
