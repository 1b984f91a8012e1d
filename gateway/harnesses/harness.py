"""A harness's hook protocol: which events it has, what it sends with them, and how it takes an answer.

A harness runs the tool when it does not understand the answer, so the shapes are exact. The defaults are
those of Claude Code's hook protocol, which other harnesses have copied.
"""

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping
from enum import Enum, auto
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pydantic import AliasChoices, BaseModel, Field

from gateway.base.call import LONGEST_NAME
from gateway.base.tool_names import OWN_SERVER, policy_name
from gateway.harnesses.events import Format
from gateway.harnesses.standalone import Standalone, is_keyword

if TYPE_CHECKING:
    from gateway.harnesses.site import Site

Name = Annotated[str, Field(max_length=LONGEST_NAME)]
Answer = dict[str, Any]

# `doctor` asks for this tool, which is refused under every policy and makes no card.
PROBE_TOOL = "AnchorgateDoctor"
PROBE_ANSWER = "Anchorgate: This was only a test of the hook."


class McpTool(NamedTuple):
    server: str
    name: str
    is_served: bool = False  # by the gateway


class _McpServer(BaseModel):
    name: Name


class Payload(BaseModel):
    """What a hook is sent, as far as we read it. The many other fields are ignored."""

    event: str = Field(alias="hook_event_name")
    session: Name | None = Field(None, alias="session_id")
    subagent: Name | None = Field(None, alias="agent_id")
    agent_type: Any = None
    cwd: str | None = None
    source: Any = None

    prompt: Any = None
    turn: Name | None = Field(None, alias="prompt_id")
    last_words: Any = Field(None, alias="last_assistant_message")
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
    mcp_server: _McpServer | None = None
    result: Any = Field(None, validation_alias=AliasChoices("tool_response", "error"))

    @property
    def tool(self) -> str:
        """The name by which a policy knows the tool."""
        return ".".join(self.mcp_names) if self.mcp_names else policy_name(self.tool_name)

    @property
    def mcp_names(self) -> tuple[str, str] | None:
        """The exact names of the MCP server and of its tool, if the harness sends them."""
        return None

    @staticmethod
    def spelling(name: str) -> str:
        """How the harness writes the name of an MCP server or tool within `tool_name`."""
        return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)

    def shortened(self, spelt: str) -> str | None:
        """How the tool's name begins, if the harness may have cut it short."""
        return None

    def mcp_tool(self, served: Mapping[str, Collection[str]]) -> McpTool | None:
        """`served` has the gateway's servers with their known tools. Returns None for a built-in tool.

        A harness joins a server's name to its tool's, and respells both. The name decides only which rules
        are consulted: the MCP door judges again whatever really arrives there.
        """
        if self.mcp_names:
            server, name = self.mcp_names
            return McpTool(
                server, name, server in served and (server != OWN_SERVER or name in served[server])
            )
        if not self.tool_name.startswith("mcp__"):
            return None
        joined = self.tool_name.removeprefix("mcp__")
        told = self.mcp_server.name if self.mcp_server else None
        # A name that the harness has left as it is comes before one that only became the same.
        for server in sorted(served, key=lambda name: (name != self.spelling(name), name)):
            rest = joined.removeprefix(f"{self.spelling(server)}__")
            if told in (None, server) and rest != joined and rest:
                if listed := self._listed_as(rest, served[server]):
                    return McpTool(server, listed, is_served=True)
                # Unless the harness names the server, `wiki__old__erase` may be a tool of `wiki__old`.
                if server != OWN_SERVER and (told or "__" not in rest):
                    return McpTool(server, rest, is_served=True)
        return _not_served(joined, told and self.spelling(told), set(map(self.spelling, served)))

    def _listed_as(self, spelt: str, listed: Collection[str]) -> str | None:
        if spelt in listed:
            return spelt
        alike = [name for name in listed if self.spelling(name) == spelt]
        if not alike and (start := self.shortened(spelt)):
            alike = [name for name in listed if self.spelling(name).startswith(start)]
        return alike[0] if len(alike) == 1 else None

    @property
    def ref(self) -> str:
        """What ties a result to its call. Where the harness gives no id, the call itself serves."""
        if self.tool_use_id:
            return self.tool_use_id
        whole = json.dumps([self.session, self.tool_name, self.tool_input], sort_keys=True)
        return f"input:{hashlib.sha256(whole.encode()).hexdigest()[:32]}"

    @property
    def result_text(self) -> str:
        return text_of(self.result)

    @property
    def failed(self) -> bool:
        return False

    @property
    def is_notice(self) -> bool:
        """Whether the prompt has the form of a notice from the harness itself. Anyone can copy that form."""
        return False

    @property
    def window(self) -> int | None:
        """The size of the model's context window, in tokens."""
        match self.context_window:
            case {"context_window_size": int(size)} if 0 < size < 2**53:
                return size
        return None


def _not_served(joined: str, told: str | None, served: Collection[str]) -> McpTool | None:
    """The rules of a served server are never lent to another whose name only begins like it."""
    if told and joined.startswith(f"{told}__"):
        return McpTool(told, joined.removeprefix(f"{told}__"))
    server, _, name = joined.partition("__")
    while server in served and "__" in name:
        more, _, name = name.partition("__")
        server = f"{server}__{more}"
    return McpTool(server, name) if server and name else None


def text_of(value: Any) -> str:
    """All the words in a field, whatever its shape. Only labels and encoded media are left out."""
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


class Moment(Enum):
    """What a hook event means, whatever the harness calls it."""

    SESSION_START = auto()
    PROMPT = auto()
    BEFORE_TOOL = auto()
    AFTER_TOOL = auto()
    SPEECH = auto()
    TURN_END = auto()
    SUBAGENT_END = auto()
    BEFORE_COMPACTION = auto()
    COMPACTED = auto()
    # Only a plugin reports these.
    MESSAGE_IN = auto()
    MESSAGE_OUT = auto()
    BEFORE_MODEL = auto()
    WAIT = auto()
    RELEASED = auto()


# At these moments the agent must stop if the gateway does not answer. At the end of a turn, the same signal
# would make the harness start another turn.
GATES = frozenset({Moment.PROMPT, Moment.BEFORE_TOOL, Moment.MESSAGE_IN, Moment.MESSAGE_OUT})


class Harness:
    name: str
    title: str
    site: "type[Site]"
    transcript: type[Format]
    payload: type[Payload]
    standalone = Standalone()

    events: Mapping[str, Moment]
    carry_context: Collection[str]  # the events whose answer can add text for the model
    halt_at: Collection[str]  # the events whose answer can end the turn
    always_shown: Collection[str] = ()  # the events whose result the model gets, whatever the answer

    # Those that it offers its model by default, by the names that a hook gets. `doctor` judges each.
    tools: Collection[str] = ()
    question_tools: Collection[str] = ()  # these put a question to a person
    scheduling_tools: Collection[str] = ()  # with these, the agent sends itself a prompt later
    unscreened_tools: Collection[str] = ()  # their results hold no outside text that the model is shown
    # A regular expression for the keys of an MCP request's `_meta` that only name the conversation or turn.
    mcp_meta_keys: str | None = None

    @property
    def tool_event(self) -> str:
        return next(event for event, moment in self.events.items() if moment is Moment.BEFORE_TOOL)

    @property
    def can_put_off_compaction(self) -> bool:
        return Moment.BEFORE_COMPACTION in self.events.values()

    def server_name(self, name: str) -> str:
        """What its hook calls an MCP server that has this name in its settings."""
        return self.payload.spelling(name)

    def size_of(self, context: str) -> int:
        """How the harness measures the text that a hook adds, to cut it. JavaScript counts UTF-16 units."""
        return len(context.encode("utf-16-le", "replace")) // 2

    def refusal(self, event: str, reason: str) -> Answer:
        """The answer that stops a call or a prompt. It is empty for any other event."""
        return self.blocking(event, reason) if self.events.get(event) in GATES else {}

    def blocking(self, event: str, reason: str) -> Answer:
        """The answer that stops whatever the event announces."""
        if self.events[event] is not Moment.BEFORE_TOOL:
            return {"decision": "block", "reason": reason}
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event, **decision}}

    def halting(self, event: str, answer: Answer, reason: str) -> Answer:
        """Ending the turn does not stop a tool by itself, so this only ever adds to a refusal."""
        return {**answer, "continue": False, "stopReason": reason} if event in self.halt_at else answer

    def with_context(self, event: str, answer: Answer, text: str) -> Answer:
        specific = {"hookEventName": event, **answer.get("hookSpecificOutput", {}), "additionalContext": text}
        return {**answer, "hookSpecificOutput": specific}

    def with_pending(self, answer: Answer, approval: str) -> Answer:
        """Names the approval that a refused call waits for, if the harness can go on waiting for it."""
        return answer
