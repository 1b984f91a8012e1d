"""What a harness sends to a hook, and what the hook program adds to it."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, Field
from pydantic_core import from_json

from gateway.base.call import LONGEST_NAME, Call, Conversation
from gateway.base.refusal import signed
from gateway.base.tool_names import policy_name
from gateway.base.web import strict_json
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem
from gateway.doors.routes import Visit
from gateway.doors.services import Services
from gateway.harnesses.harness import CLAUDE_CODE, CODEX, Answer, Harness, Moment
from gateway.harnesses.standalone import UNSCREENED, is_keyword, replacing
from gateway.pipeline import Pipeline
from gateway.pipeline.content.files import FileReports, Report
from gateway.upstream.http.urls import grouped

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


# MERGED
# What the hook door screens, and how each harness lets it keep a result from the model.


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


# MERGED
# A hook whose payload the gateway could not take, because it was too large or too deep, or had a bad token.
#
# A harness ignores an answer in the shape of another event, so the event has to be told from what little can
# be read. A tool call or a prompt is then refused, and a result is withheld.


_NAMES = re.compile(rb'"(hook_event_name|tool_name)":\s*"([\w.-]{1,256})"')


@dataclass(frozen=True)
class Unread:
    harness: Harness
    event: str
    tool: str
    result: Any  # as far as it was read

    @classmethod
    def of(cls, harness: Harness, opening: bytes) -> "Unread":
        """`opening` is the start of the payload. When in doubt, the harness was about to run a tool."""
        opening = opening.partition(b"\0")[0]
        # A harness writes these two before the arguments and the result, so the first of each is its own.
        fields: Any = {name.decode(): value.decode() for name, value in reversed(_NAMES.findall(opening))}
        with suppress(ValueError):
            fields = from_json(opening.decode(errors="ignore"), allow_partial="trailing-strings")
        match fields:
            case {"hook_event_name": str(event)} if event in harness.events:
                return cls(
                    harness, event, str(fields.get("tool_name", ""))[:256], fields.get("tool_response")
                )
        return cls(harness, harness.tool_event, "", None)

    @property
    def is_result(self) -> bool:
        return self.harness.events[self.event] is Moment.AFTER_TOOL

    def may_be_shown(self, *, by_program: bool) -> bool:
        """Whether the model may get this result whatever we answer.

        Claude Code takes a stub for a built-in tool only in the shape of the whole result. Our hook program
        has all of it, and makes that stub by itself.
        """
        if not self.is_result or self.harness is not CLAUDE_CODE:
            return False
        return self.event.endswith("Failure") or not (by_program or self.tool.startswith("mcp__"))

    def answer(self, problem: Problem) -> Answer:
        if not self.is_result:
            return self.harness.refusal(self.event, signed(f"Not run. {problem.detail}", problem.facts))
        if self.event.endswith("Failure"):
            return {}
        return replacing(self.harness.name, self.event, self.tool, self.result, UNSCREENED)


def is_from_newer_program(exchange: Exchange) -> bool:
    """The hook program of release 0.1 says `1`, and cannot withhold a result by itself."""
    return exchange.headers.get("anchorgate-hook", "1") != "1"


async def record_unread(services: Services, visit: Visit, harness: Harness, problem: Problem) -> None:
    unread, agent = Unread.of(harness, await visit.exchange.skim()), visit.agent
    reason = f"Its result could not be read. {problem.detail}" if unread.is_result else problem.detail
    await services.pipeline.turn_away(Call(unread.tool, "hook", agent, agent), problem.code, reason)
    if unread.may_be_shown(by_program=is_from_newer_program(visit.exchange)):
        text = f"{agent} may have read a result that could be neither screened nor withheld ({problem.code})."
        services.alerts.report("unscreened_result", text, agent)


async def refuse_guessed_path(pipeline: Pipeline, exchange: Exchange, call: Call) -> None:
    """Gemini CLI looks for a missing file in folders that no hook is told of, so nobody can judge the call.

    Only the hook program can see that the file is missing.
    """
    if "anchorgate-missing" in exchange.headers:
        problem = Problem(422, "invalid_request", "There is no file at this path. Give its absolute path.")
        await pipeline.turn_away(call, problem.code, problem.detail)
        raise problem
