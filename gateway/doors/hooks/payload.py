"""What a harness sends to a hook, and what the hook program adds to it."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, Field

from gateway.call import Call
from gateway.harness import CODEX, Harness, Moment
from gateway.pipeline.content.files import FileReports, Report
from gateway.pipeline.texts import Conversation
from gateway.relay.target import grouped
from gateway.result_stubs import is_keyword
from gateway.tool_names import policy_name
from gateway.web import strict_json
from gateway.web.problem import Problem
from gateway.web.visit import LONGEST_NAME

Name = Annotated[str, Field(max_length=LONGEST_NAME)]


class _McpTool(BaseModel):
    server_name: Name
    tool_name: Name


class _McpServer(BaseModel):
    name: Name


class Payload(BaseModel):
    """The fields that we read, under one name for all harnesses. The many others are ignored."""

    event: str = Field(alias="hook_event_name")
    session: Name | None = Field(None, alias="session_id")
    subagent: Name | None = Field(None, alias="agent_id")
    agent_type: Any = None
    cwd: str | None = None
    source: Any = None

    prompt: Any = None
    turn: Name | None = Field(None, validation_alias=AliasChoices("prompt_id", "turn_id"))
    last_words: Any = Field(None, validation_alias=AliasChoices("last_assistant_message", "prompt_response"))
    session_crons: list[dict[str, Any]] | None = None
    compact_summary: Any = None
    trigger: Any = None
    context_window: Any = None

    message_id: Name = ""
    index: int = 0
    final: bool = True
    delta: Any = ""

    tool_name: Name = ""
    tool_input: Any = None
    tool_use_id: Name | None = None
    mcp_context: _McpTool | None = None
    mcp_server: _McpServer | None = None
    result: Any = Field(None, validation_alias=AliasChoices("tool_response", "error"))

    @property
    def mcp_tool(self) -> tuple[str, str] | None:
        """The server's name and the tool's, for a tool that comes from an MCP server."""
        if self.mcp_context:
            return self.mcp_context.server_name, self.mcp_context.tool_name
        server, _, name = policy_name(self.tool_name).partition(".")
        return (server, name) if name and self.tool_name.startswith("mcp__") else None

    @property
    def tool(self) -> str:
        return ".".join(self.mcp_tool) if self.mcp_tool else self.tool_name

    def spelling(self, name: str) -> str:
        """How the harness writes the name of an MCP server or tool within `tool_name`."""
        return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)

    @property
    def failed(self) -> bool:
        """Gemini CLI has no event of its own for a failure."""
        from_gemini = isinstance(self.result, dict) and "llmContent" in self.result
        return self.event.endswith("Failure") or (from_gemini and bool(self.result.get("error")))

    @property
    def window(self) -> int | None:
        """The size of the model's context window, in tokens."""
        size = (
            self.context_window.get("context_window_size") if isinstance(self.context_window, dict) else None
        )
        return size if isinstance(size, int) and 0 < size < 2**53 else None

    @property
    def ref(self) -> str:
        """What ties a result to its call. Gemini CLI gives no id, so there the call itself serves."""
        if self.tool_use_id:
            return self.tool_use_id
        whole = json.dumps([self.session, self.tool_name, self.tool_input], sort_keys=True)
        return f"input:{hashlib.sha256(whole.encode()).hexdigest()[:32]}"


class _CodexPayload(Payload):
    def spelling(self, name: str) -> str:
        """Codex makes an identifier of the name, so `my-files` arrives as `my_files`."""
        return re.sub(r"\W", "_", name, flags=re.ASCII)


@dataclass(frozen=True)
class Hook:
    payload: Payload
    moment: Moment | None  # None for an event that we have no use for
    content: bytes
    resolved: dict[str, tuple[str, ...]] | None  # None until the hook program has been asked
    files: list[Report] | None = None  # the same, for the files that a guarded call uses

    def call(self, within: Conversation) -> Call:
        tool, args, cwd = self.payload.tool, self.payload.tool_input, self.payload.cwd
        return Call(
            tool, "hook", within.agent, within.session, args=args, cwd=cwd, resolved=self.resolved or {}
        )


def read_hook(harness: Harness, body: bytes) -> Hook:
    """The body is the payload, then perhaps NUL-ended pairs of a path and what it really is.

    A pair with an empty path has what the call's files hold, as JSON.
    """
    content, asked, pairs = body.partition(b"\0")
    try:
        value = strict_json.loads(content)
    except Problem:
        # Only a tool call is judged. A result that was cut in mid-character must still be recorded.
        value = _leniently(content)
        if harness.events.get(event_of(harness, content)) is Moment.BEFORE_TOOL:
            raise
    payload = strict_json.validated(_CodexPayload if harness is CODEX else Payload, value)
    moment = harness.events.get(payload.event)
    if moment is Moment.BEFORE_TOOL and not payload.tool_name:
        raise Problem(422, "invalid_request", "tool_name: Field required")
    if moment is None and payload.event.lower() in ("pretooluse", "beforetool"):
        raise Problem(422, "invalid_request", f"This event is not one of {harness.title}'s.")
    resolved = _resolved(pairs) if asked else None
    told = resolved.pop("", None) if resolved else None
    return Hook(payload, moment, content, resolved, _files(told[0]) if told else None)


def event_of(harness: Harness, body: bytes) -> str:
    """When in doubt, it was about to run a tool."""
    value = _leniently(body.partition(b"\0")[0])
    event = value.get("hook_event_name") if isinstance(value, dict) else None
    return event if isinstance(event, str) and event in harness.events else harness.tool_event


def text_of(value: Any) -> str:
    """The words in a result, whose shape differs from tool to tool."""
    if isinstance(value, dict) and "llmContent" in value:
        value = value["llmContent"]  # the rest is the same again, for the terminal
    return "\n".join(_words(value))


def _words(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            is_media = value.get("type") in ("image", "audio", "base64") or "mimeType" in value
            for name, each in reversed(value.items()):
                is_label = name == "type" and isinstance(each, str) and is_keyword(each)
                if not (is_label or (is_media and name in ("base64", "data") and _is_base64(each))):
                    waiting += [each] if is_keyword(name) else [each, name]  # a key can hold a sentence too
        elif isinstance(value, list):
            waiting += reversed(value)
        elif isinstance(value, str) and value:
            yield value


def _is_base64(value: Any) -> bool:
    return isinstance(value, str) and value.isascii() and " " not in value


def _leniently(content: bytes) -> Any:
    if not strict_json.has_too_many_values(content):
        with suppress(ValueError, RecursionError):
            return json.loads(content.decode(errors="replace"))
    return None


def _files(told: str) -> list[Report]:
    return strict_json.validated(FileReports, {"files": strict_json.loads(told.encode())}).files


def _resolved(pairs: bytes) -> dict[str, tuple[str, ...]]:
    *fields, rest = pairs.decode(errors="replace").split("\0")
    if rest or len(fields) % 2:
        raise Problem(400, "invalid_request", "The list of resolved paths is cut short.")
    return {
        typed: tuple(real) for typed, real in grouped(zip(fields[::2], fields[1::2], strict=True)).items()
    }
