"""The part of an adapter that also runs inside the hook program, on the agent's machine.

`connect` copies this module and the adapter's `standalone` into the program, so both run on Python 3.8 with
only the standard library. The program compiles them only for the few hooks that need them.
"""

from __future__ import annotations

import json
import re

UNSCREENED = (
    "Anchorgate: The call ran, but its result could not be checked, and is left out. "
    "If the call changes nothing, repeat it later or ask for less."
)

_NAMES = re.compile(rb'"(hook_event_name|tool_name)":\s*"([\w.-]{1,256})"')
_KEYWORD = re.compile(r"[\w.-]{1,64}", re.ASCII)


class Standalone:
    result_event = "PostToolUse"
    headers_cue = b""  # the program calls `headers` only for a payload that contains these bytes

    def withholding(self, tool: str, result: object, stub: str) -> dict[str, object]:
        """The answer that keeps a tool's result from the model, and shows `stub` in its place."""
        return {"decision": "block", "reason": stub}

    def needs_whole_result(self, tool: str) -> bool:
        """Whether `withholding` may fail when it is given only the start of the result."""
        return False

    def headers(self, payload: bytes) -> list[tuple[bytes, bytes]]:
        """Headers that tell the gateway what can be seen only on the agent's machine."""
        return []

    def decodings(self, real: bytes) -> set[bytes]:
        """The files that the harness may open for a resolved path that has a `%` in it."""
        return {real}

    def without_gateway(self, payload: bytes) -> str:
        """What the program prints when the gateway gives no answer. It is empty unless this is a result."""
        fields = fields_of(payload)
        if fields.get("hook_event_name") != self.result_event:
            return ""
        tool = str(fields.get("tool_name"))
        return json.dumps(self.withholding(tool, fields.get("tool_response"), UNSCREENED))


def fields_of(payload: bytes) -> dict[str, object]:
    try:
        return dict(json.loads(payload.decode(errors="replace")))
    except (ValueError, RecursionError):
        return names_in(payload)


def names_in(payload: bytes) -> dict[str, object]:
    """The names of the event and the tool, from a payload that cannot be parsed.

    A harness writes both before the arguments and the result, so the first of each is its own.
    """
    return {name.decode(): value.decode() for name, value in reversed(_NAMES.findall(payload))}


def is_keyword(text: str) -> bool:
    """Whether the text is a name such as a schema asks for, which has no room for a sentence."""
    return _KEYWORD.fullmatch(text) is not None
