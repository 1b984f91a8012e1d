"""What the hook program needs for Claude Code: a stub that fits a tool's schema, and the context's size."""

from __future__ import annotations

import json
import os
from datetime import datetime

from gateway.harnesses.standalone import Standalone, is_keyword

_CONTENT_KEYS = frozenset({"stdout", "stderr", "content", "text", "result", "output"})
_BLOCK_TYPES = ("text", "image", "audio", "resource", "resource_link")
_DEEPEST = 32
_TRANSCRIPT_TAIL = 4 * 1024 * 1024
_COUNTED = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


class ClaudeCodeStandalone(Standalone):
    headers_cue = b'"hook_event_name":"PreCompact"'

    def withholding(self, tool: str, result: object, stub: str) -> dict[str, object]:
        as_text = [{"type": "text", "text": stub}]
        output = _in_shape(result, stub, 0) if self.needs_whole_result(tool) else as_text
        return {"hookSpecificOutput": {"hookEventName": self.result_event, "updatedToolOutput": output}}

    def needs_whole_result(self, tool: str) -> bool:
        """An MCP tool's result has no schema, so none of it needs to stay."""
        return not tool.startswith("mcp__")

    def headers(self, payload: bytes) -> list[tuple[bytes, bytes]]:
        """The context's size at the model's last reply, which only the transcript tells."""
        try:
            with open(json.loads(payload)["transcript_path"], "rb") as file:  # noqa: PTH123
                file.seek(max(0, os.fstat(file.fileno()).st_size - _TRANSCRIPT_TAIL))
                lines = file.read().split(b"\n")[:-1]
            for record in (json.loads(line) for line in reversed(lines) if b'"usage"' in line):
                if record["type"] == "assistant" and not record.get("isSidechain"):
                    tokens = sum(record["message"]["usage"].get(name) or 0 for name in _COUNTED)
                    said_at = datetime.fromisoformat(record["timestamp"].replace("Z", "+00:00"))
                    age = (datetime.now(said_at.tzinfo) - said_at).total_seconds()
                    return [(b"anchorgate-usage", b"tokens=%d, age=%d" % (tokens, age + 1))]
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            pass
        return []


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
