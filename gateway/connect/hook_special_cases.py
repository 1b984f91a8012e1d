"""The parts of the hook program that few hooks need, so that the others do not pay for compiling them.

Like the program, this module runs on Python 3.8 with nothing installed.
"""

# These paths are read as a harness reads them, and pathlib would tidy them up.
# ruff: noqa: PTH110, PTH117, PTH118, PTH123

from __future__ import annotations

import json
import os
import re
from datetime import datetime
from urllib.parse import unquote_to_bytes

from gateway.harnesses.standalone import UNSCREENED, replacing

_TRANSCRIPT_TAIL = 4 * 1024 * 1024
_COUNTED = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


def withholding(harness: str, payload: bytes) -> str:
    """The answer that keeps this result from the model. It is empty for a hook that brings no result."""
    hook = _fields_of(payload)
    event, tool = str(hook.get("hook_event_name")), str(hook.get("tool_name"))
    if event not in ("PostToolUse", "AfterTool"):
        return ""
    return json.dumps(replacing(harness, event, tool, hook.get("tool_response"), UNSCREENED))


def is_searched_for(payload: bytes) -> bool:
    """Whether Gemini CLI's `replace` may miss its file, and then take any other whose path ends alike."""
    hook = _fields_of(payload)
    args = hook.get("tool_input")
    if (hook.get("hook_event_name"), hook.get("tool_name")) != ("BeforeTool", "replace"):
        return False
    if not isinstance(args, dict) or args.get("old_string") == "":  # which makes a new file
        return False
    path = str(args.get("file_path"))
    here = os.path.normpath(os.path.join(str(hook.get("cwd")), path))
    return not os.path.isabs(path) and ("%" in here or not os.path.exists(here))


def decodings(real: bytes) -> set[bytes]:
    """Gemini CLI resolves a path more than once, and so also decodes the `%XX` that a link has led to."""
    found: set[bytes] = set()
    while b"%" in real and real not in found:
        found.add(real)
        real = os.path.realpath(unquote_to_bytes(real).replace(b"\0", b""))
    return found | {real}


def usage(payload: bytes) -> list[tuple[bytes, bytes]]:
    """A header with the context's size at the model's last reply, which no hook is told. Empty if unknown."""
    try:
        with open(json.loads(payload)["transcript_path"], "rb") as file:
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


def _fields_of(payload: bytes) -> dict[str, object]:
    try:
        return dict(json.loads(payload.decode(errors="replace")))
    except (ValueError, RecursionError):
        # A harness writes these two before the arguments and the result, so the first of each is its own.
        found = re.findall(rb'"(hook_event_name|tool_name)":\s*"([\w.-]+)"', payload)
        return {name.decode(): value.decode() for name, value in reversed(found)}
