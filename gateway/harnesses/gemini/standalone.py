"""What the hook program needs for Gemini CLI, which rewrites a file's path after its hook has answered."""

# These paths are read as Gemini CLI reads them, and pathlib would tidy them up.
# ruff: noqa: PTH110, PTH117, PTH118

from __future__ import annotations

import os
from urllib.parse import unquote_to_bytes

from gateway.harnesses.standalone import Standalone, fields_of


class GeminiStandalone(Standalone):
    result_event = "AfterTool"
    headers_cue = b'"replace"'

    def withholding(self, tool: str, result: object, stub: str) -> dict[str, object]:
        return {"decision": "deny", "reason": stub}

    def headers(self, payload: bytes) -> list[tuple[bytes, bytes]]:
        """Says that `replace` may miss its file. It would then change any other whose path ends alike."""
        fields = fields_of(payload)
        args = fields.get("tool_input")
        if (fields.get("hook_event_name"), fields.get("tool_name")) != ("BeforeTool", "replace"):
            return []
        if not isinstance(args, dict) or args.get("old_string") == "":  # which makes a new file
            return []
        path = str(args.get("file_path"))
        here = os.path.normpath(os.path.join(str(fields.get("cwd")), path))
        may_miss = not os.path.isabs(path) and ("%" in here or not os.path.exists(here))
        return [(b"anchorgate-missing", b"1")] if may_miss else []

    def decodings(self, real: bytes) -> set[bytes]:
        """Gemini CLI resolves a path more than once, and so also decodes the `%XX` that a link has led to."""
        found: set[bytes] = set()
        while b"%" in real and real not in found:
            found.add(real)
            real = os.path.realpath(unquote_to_bytes(real).replace(b"\0", b""))
        return found | {real}
