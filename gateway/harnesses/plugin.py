"""The protocol between the hook door and a harness that loads a plugin of ours in place of hook commands.

The plugin only carries. For each event it runs the hook program, which seals the request, resolves paths,
reads a card's files and starts the transcript feed. `hook.json`, beside the plugin, says how:

    {"command": ["/usr/bin/python3", "-I", "-S", ".../hook.py", "http://.../hooks/NAME"], "seconds": 30}

The plugin appends a number of seconds to `command`, writes one JSON object to its standard input, and reads
one from its standard output. The number is `seconds` for `PreToolUse`, `MessageOut`, `Wait` and
`Released`, or less if the harness is less patient, and 10 for any other event. The gateway waits until five
seconds before that, and the program gives up at that time.

Every payload has `hook_event_name` first, then `tool_name` if there is one. Where they are known it has
`session_id` (as in the transcript), `agent_id` (only in a subagent), `cwd` and `transcript_path`.

| Event | Its fields | `decision: "block"` means |
| --- | --- | --- |
| `MessageIn` | `channel`, `sender`, `text`, `forwarded`, `quoted`, `route` | Keep it from the model |
| `Released` | | |
| `TurnStart` | `trigger`, `prompt`, `prompt_id`, `channel`, `to` | Do not run it, nor show its prompt |
| `ModelRequest` | | |
| `PreToolUse` | `tool_name`, `tool_input`, `tool_use_id` | Do not run it; `reason` is its result |
| `PostToolUse` | The same, `tool_response`, `is_error` | `reason` takes the result's place |
| `AgentText` | `text`: one whole message of the model | |
| `MessageOut` | `channel`, `to`, `text`, `media` | Do not deliver it |
| `Wait` | `approval` | |
| `PostCompact` | `compact_summary` | |
| `TurnEnd` | | |

An answer of `{}` means "go on". Beside `decision` and `reason`, an answer may have:

- `context`, at `TurnStart`, `ModelRequest` and `PostToolUse`: a brief, a nudge, a decision or a released
  result. It is given once, so the plugin must show it to the model. A plugin that cannot add text to a
  request does not send `ModelRequest`.
- `continue: false` with `stopReason`: the agent is halted, so end its turn.
- `notice`, with a blocked `MessageIn`: words of ours for the sender. Without it, the sender hears nothing.
- `to_operator: true`, at `TurnStart`: the chat that `channel` and `to` name is the operator's.
- `messages`, at `Released`: each `{hold, channel, sender, route, text}` that the operator has released. The
  plugin asks for them again and again, with a pause in between. It sends each as a `MessageIn` with its
  `hold`, and delivers it if that passes.
- `pending`, with a blocked `PreToolUse` or `MessageOut`: the id of the approval that it waits for. The plugin
  may pass the refusal on, or else send `Wait` for as long as the answer repeats `pending`, and then send the
  first payload again. Only the answer to that lets anything run. `Wait` leaves no record.
- `approved: true`, at `Wait`: it has ended with an approval. After a lapse, asking again makes a new card.

If the program fails, is late or prints anything but an object, the plugin acts as if the answer were
`block`, with words of its own. It tells the sender of a message that was not delivered.
"""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import Field, field_validator

from gateway.harnesses.harness import Answer, Harness, Moment, Name, Payload

if TYPE_CHECKING:
    from gateway.harnesses.plugin_site import PluginSite

# A message to anyone but the operator is judged as a call of this tool, with the fields of `MessageOut`.
MESSAGE_TOOL = "chat_message"


class Trigger(StrEnum):
    """What started a turn. A plugin that cannot tell says `unknown`."""

    MESSAGE = "message"  # its prompt holds the text of one or more `MessageIn`, each on lines of its own
    TERMINAL = "terminal"  # typed at the harness's own command line
    HEARTBEAT = "heartbeat"
    SCHEDULE = "schedule"  # a cron job or a reminder
    SUBAGENT_TASK = "subagent_task"
    SUBAGENT_ANSWER = "subagent_answer"
    BACKGROUND = "background"  # a command has ended
    HARNESS = "harness"  # its own housekeeping, such as a review of its memory
    UNKNOWN = "unknown"


class Outgoing(NamedTuple):
    """A message that a tool will hand to the harness, which then reports it as a `MessageOut`."""

    channel: str | None  # None if the call leaves that to the harness
    to: str
    text: str
    media: Sequence[str] = ()  # the paths or URLs of attachments


class PluginPayload(Payload):
    channel: Name = ""  # such as `telegram`
    sender: Name = ""  # the id that the channel's server reported, with no prefix
    to: Name = ""  # the chat's id, which in a direct chat is the other side's `sender`
    text: Any = None
    forwarded: bool = False  # the sender may not be the author
    quoted: Any = None  # what else of others' words comes with the message, such as the one it replies to
    route: Name = ""  # whatever the plugin needs to find the chat again
    hold: Name = ""
    media: list[str] = Field(default_factory=list)  # the paths or URLs of attachments
    approval: Name = ""
    is_error: bool = False

    @field_validator("channel", "sender", "to", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> object:
        return "" if value is None else str(value) if type(value) is int else value

    @property
    def failed(self) -> bool:
        return self.is_error

    @property
    def started_by(self) -> Trigger:
        return Trigger(self.trigger) if self.trigger in list(Trigger) else Trigger.UNKNOWN

    @property
    def sends(self) -> Collection[Outgoing]:
        """What this tool call delivers. While the call runs, each passes once with no card of its own."""
        return ()


class PluginHarness(Harness):
    site: "type[PluginSite]"
    payload: type[PluginPayload] = PluginPayload

    events: Mapping[str, Moment] = {
        "MessageIn": Moment.MESSAGE_IN,
        "Released": Moment.RELEASED,
        "TurnStart": Moment.PROMPT,
        "ModelRequest": Moment.BEFORE_MODEL,
        "PreToolUse": Moment.BEFORE_TOOL,
        "PostToolUse": Moment.AFTER_TOOL,
        "AgentText": Moment.SPEECH,
        "MessageOut": Moment.MESSAGE_OUT,
        "Wait": Moment.WAIT,
        "PostCompact": Moment.COMPACTED,
        "TurnEnd": Moment.TURN_END,
    }
    carry_context = ("TurnStart", "ModelRequest", "PostToolUse")
    halt_at = tuple(events)

    def blocking(self, event: str, reason: str) -> Answer:
        return {"decision": "block", "reason": reason}

    def with_context(self, event: str, answer: Answer, text: str) -> Answer:
        return {**answer, "context": text}

    def with_pending(self, answer: Answer, approval: str) -> Answer:
        return {**answer, "pending": approval}
