"""Codex's rollout files. The conversation is in the `response_item` records, which `event_msg` repeats."""

import re
from collections.abc import Iterator

from gateway.base.loose_json import Json, mapping, word
from gateway.base.origin import Origin
from gateway.harnesses.codex.code_mode import SCRIPT, Scripts, command_line
from gateway.harnesses.events import Compaction, Event, Format, Place, Text, ToolCall, ToolResult, digest
from gateway.harnesses.messages import all_by, blocks, read_blocks, read_item, text_of, unwrap

# The kinds of record and of item that hold no words, or repeat another's. With those that `read` names, they
# are all that Codex's `RolloutItem` and `ResponseItem` have.
_SILENT = frozenset(
    {"event_msg", "world_state", "token_usage_record", "security_risk_score", "retained_context"}
    | {"dynamic_tools_updated", "inter_agent_communication_metadata", "ghost_snapshot", "additional_tools"}
    | {"tool_search_output", "configuration_update", "compaction_trigger", "other"}
    | {"compaction", "compaction_summary", "context_compaction"}  # encrypted; `compacted` marks the moment
)
# The model's provider runs these. Each has the tool's name, and the field with its arguments.
_HOSTED = {
    "web_search_call": ("web_search", "action"),
    "tool_search_call": ("tool_search", "arguments"),
    "image_generation_call": ("image_generation", "revised_prompt"),
}
_SHELLS = frozenset({"shell", "shell_command", "exec_command", "container.exec"})
_STILL_RUNNING = re.compile(r"(?:(?:Chunk ID|Wall time): .*\n){1,2}Process running with session ID \d+\n")
_MCP_ERROR = re.compile(r"(Wall time: .*\nOutput:\s+)?tool call error: ")
_WRAPPERS = {
    "user_shell_command": Origin.TOOL,
    "subagent_notification": Origin.AGENT,
    **dict.fromkeys(
        ("environment_context", "user_instructions", "turn_aborted", "skill", "hook_prompt", "goal_context"),
        Origin.HARNESS,
    ),
}


class CodexFormat(Format):
    hookless_tools = (
        *(tool for tool, _ in _HOSTED.values()),
        *(SCRIPT, "update_plan", "write_stdin", "request_user_input"),
    )
    blocked = "(?:Command|Tool call) blocked by PreToolUse hook"
    turned_down = (
        "unsupported (custom tool )?call|failed to parse function arguments"
        "|apply_patch verification failed|aborted"
    )

    def __init__(self) -> None:
        self._session: str | None = None
        self._subagent: str | None = None
        self._cwd: str | None = None
        self._turn: str | None = None
        self._scripts = Scripts()

    def claims(self, record: Json) -> bool:
        return "payload" in record

    def read(self, record: Json, at: Place) -> Iterator[Event]:
        kind, payload = record["type"], record["payload"]
        at = at._replace(session=self._session or at.session, subagent=self._subagent)
        if kind == "event_msg" and payload.get("type") == "item_completed":
            yield from self._scripts.completed(mapping(payload.get("item")), at, self._cwd)
        elif kind == "event_msg" and payload.get("type") in ("task_complete", "turn_aborted"):
            yield from self._scripts.finish()
        elif kind in _SILENT or (kind == "response_item" and payload.get("type") in _SILENT):
            return
        elif kind == "session_meta":
            self._begin(payload)
        elif kind == "turn_context":
            self._cwd, self._turn = word(payload.get("cwd")) or self._cwd, word(payload.get("turn_id"))
        elif kind == "compacted":
            summary = text_of(payload.get("message"))
            yield Compaction(at, digest(at.time, summary), summary)
        elif kind == "inter_agent_communication":
            yield Text(at, digest(at.time, payload), Origin.AGENT, "prompt", text_of(payload["content"]))
        elif kind == "realtime_item":
            if payload["type"] == "transcript_segment":  # of a spoken conversation, where anyone may be heard
                if payload["role"] == "user":
                    yield Text(at, payload["id"], Origin.UNVERIFIED, "prompt", text_of(payload["text"]))
                else:
                    yield Text(at, payload["id"], Origin.AGENT, "output", text_of(payload["text"]))
        elif kind == "response_item":
            name = word(payload.get("id")) or digest(at.time or at[:2], payload)
            if payload["type"] == "message":
                yield from self._message(payload, at, name)
            elif payload["type"] == "agent_message":  # from another agent of this conversation
                readable = [each for each in blocks(payload["content"]) if "text" in each]
                yield Text(at, name, Origin.AGENT, "prompt", text_of(readable))
            elif isinstance(event := self._item(payload, at, name), ToolResult):
                yield from self._scripts.ended(event)
            elif not (isinstance(event, ToolCall) and self._scripts.started(event)):
                yield event
        else:
            yield at.unread("unknown record", kind)

    def finish(self) -> Iterator[Event]:
        return self._scripts.finish()

    def _begin(self, meta: Json) -> None:
        if self._session:  # a fork repeats its parent's header
            return
        self._session, self._cwd = word(meta.get("session_id")) or word(meta.get("id")), word(meta.get("cwd"))
        if "subagent" in mapping(meta.get("source")) or meta.get("thread_source") == "subagent":
            self._subagent = word(meta.get("id"))

    def _message(self, message: Json, at: Place, name: str) -> Iterator[Event]:
        facts = mapping(message.get("internal_chat_message_metadata_passthrough"))
        labels = [mapping(each.get("provenance")) for each in blocks(facts.get("content_item_metadata"))]
        sender = Origin.AGENT if at.subagent else Origin.TERMINAL

        def labelled(index: int, text: str) -> Iterator[tuple[Origin, str]]:
            label = labels[index].get("type") if index < len(labels) else None
            if label == "user":
                yield sender, text
            elif label == "harness":
                yield Origin.HARNESS, text
            else:
                yield from authors(text, Origin.UNVERIFIED if label else sender)

        role, turn = message["role"], word(facts.get("turn_id")) or self._turn
        writers = (
            labelled if role == "user" else all_by(Origin.AGENT if role == "assistant" else Origin.HARNESS)
        )
        return read_blocks(message["content"], at, name, writers, own=role == "assistant", ref=turn)

    def _item(self, item: Json, at: Place, name: str) -> Event:
        if named := (_HOSTED | {"local_shell_call": ("shell", "action")}).get(item["type"]):
            item = item | {"type": "function_call", "name": named[0], "arguments": item.get(named[1])}
        event = read_item(item, at, name)
        if isinstance(event, ToolCall):
            event.id += digest(event.args)  # some providers number their calls afresh in each reply
            group = word(item.get("namespace")) or "functions"
            if group.startswith("mcp__"):
                event.tool = f"{group.removesuffix('__')}__{event.tool}"
            elif group != "functions":
                event.tool = group + event.tool  # the hook puts nothing between them
            self._as_hook_reports(event)
        elif isinstance(event, ToolResult):
            event.id += digest(event.text)
            event.undelivered = _MCP_ERROR.match(event.text) is not None
            if _STILL_RUNNING.match(event.text):
                event.so_far = event.text.partition("\nOutput:\n")[2]
        return event

    def _as_hook_reports(self, call: ToolCall) -> None:
        args = mapping(call.args)
        call.cwd = word(args.get("workdir")) or self._cwd
        if call.tool == "apply_patch":
            call.args = {"command": args.get("input", call.args)}
        elif call.tool in _SHELLS and (line := command_line(args.get("cmd", args.get("command")))):
            call.tool, call.args = "Bash", {"command": line}


def authors(text: str, sender: Origin) -> Iterator[tuple[Origin, str]]:
    """The parts of a prompt that has no label, by author."""
    if text.startswith("# AGENTS.md instructions"):
        return iter([(Origin.HARNESS, text)])
    return unwrap(text, _WRAPPERS, sender)
