"""Claude Code's transcripts, from version 1.0 on.

A message typed during a turn is first a `queue-operation`. Depending on the version, it then becomes a `user`
record, an attachment, or nothing more. So it waits here until we know which, and gives one event.
"""

import re
from collections import deque
from collections.abc import Iterator

from gateway.base.loose_json import Json, mapping, strings, word
from gateway.base.origin import Origin
from gateway.harnesses.events import Compaction, Event, Format, Place, Text, ToolCall, ToolResult, digest
from gateway.harnesses.messages import all_by, blocks, inside, read_blocks, text_of, unwrap


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# These are known to hold bookkeeping, or only copies of what other records say.
_SILENT_RECORDS = _names("""
    agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route
    api-request-shape atis-latch attribution-snapshot call-started cost-state custom-title declined-call
    file-history-snapshot last-prompt mode permission-mode pr-link summary tag tools-used worktree-state
""")
_SILENT_SYSTEM = _names("""
    api_error bridge_status informational microcompact_boundary scheduled_task_fire stop_hook_summary
    turn_duration
""")
_SILENT_ATTACHMENTS = _names("""
    agent_listing_delta already_read_file auto_mode command_permissions compact_file_reference date
    date_change deferred_tools_delta deferred_tools_record environment hook_deferred_tool
    hook_error_during_execution hook_non_blocking_error hook_stopped_continuation model plan_mode
    plan_mode_exit prompt_snapshot remote_session_change session_context silent_turn_reminder
    skill_listing task_reminder task_status todo_reminder
""")
_FILE_ATTACHMENTS = _names("directory edited_text_file file nested_memory selected_lines_in_ide")
_HOOK_ATTACHMENTS = _names("hook_additional_context hook_blocking_error hook_success")
_OURS = re.compile(r"\W*anchorgate\b", re.IGNORECASE)
_LONGEST_QUEUE = 64
_RECORDS = {*_SILENT_RECORDS, "user", "assistant", "system", "attachment", "progress", "queue-operation"}
_WRAPPERS = {
    "bash-input": Origin.TERMINAL,
    "user-memory-input": Origin.TERMINAL,
    "channel": Origin.EXTERNAL,
    "teammate-message": Origin.AGENT,
    **dict.fromkeys(
        ("bash-stdout", "bash-stderr", "local-command-stdout", "local-command-stderr", "ide_selection"),
        Origin.TOOL,
    ),
    **dict.fromkeys(
        ("task-notification", "agent-notification", "bash-notification", "system-reminder"), Origin.HARNESS
    ),
    **dict.fromkeys(
        ("local-command-caveat", "ide_opened_file", "ide_diagnostics", "user-prompt-submit-hook"),
        Origin.HARNESS,
    ),
}
_KINDS = {
    "channel": Origin.EXTERNAL,
    "coordinator": Origin.AGENT,
    "task-notification": Origin.HARNESS,
    "auto-continuation": Origin.HARNESS,
    "observer-activity": Origin.HARNESS,
}
_NOTICES = ("[Request interrupted", "Caveat: The messages below were generated", "Stop hook feedback:")
_NOTIFICATIONS = ("<task-notification>", "<agent-notification>", "<bash-notification>")
_PLAN = "Implement the following plan:"
_REJECTED = "The user doesn't want to proceed with this tool use."
_REASON = re.compile(r"the user said:\s*|reason for the rejection:\s*")
_NO_REASON = "The user wants to clarify these questions."

_SUMMARY_OPENING = "This session is being continued from a previous conversation"


class ClaudeCodeFormat(Format):
    blocked = r"PreToolUse:\S+ hook error"
    turned_down = "<tool_use_error>"

    def __init__(self) -> None:
        self._queued: list[tuple[Place, str]] = []
        self._flushed: deque[str] = deque(maxlen=_LONGEST_QUEUE)  # from the queue; a copy may yet follow
        self._boundary: Compaction | None = None  # its summary is in a later record

    def claims(self, record: Json) -> bool:
        """Other formats have the types `user` and `assistant` too, but with no `message` inside."""
        kind = record.get("type")
        return kind in _RECORDS and "role" not in record and (kind != "user" or "message" in record)

    def read(self, record: Json, at: Place) -> Iterator[Event]:
        kind = record["type"]
        if kind in _SILENT_RECORDS:
            return
        subagent = (word(record.get("agentId")) or "sidechain") if record.get("isSidechain") else None
        at = at._replace(session=word(record.get("sessionId")) or at.session, subagent=subagent)
        name = word(record.get("uuid")) or digest(at.session, at.time or at[:2], record.get("message"))
        match kind:
            case "user":
                yield from self._user(record, at, name)
            case "assistant":
                yield from self._assistant(record, at, name)
            case "attachment":
                yield from self._attachment(record, at, name)
            case "system":
                yield from self._system(record, at, name)
            case "queue-operation":
                yield from self._queue(record, at)

    def nested(self, record: Json) -> Iterator[Json]:
        """A `progress` record holds a subagent's records. Some versions keep them nowhere else."""
        if record["type"] != "progress":
            return
        data = mapping(record.get("data"))
        shared = {key: record.get(key) for key in ("sessionId", "cwd", "timestamp")}
        for inner in [*blocks(data.get("normalizedMessages")), mapping(data.get("message"))]:
            if inner.get("type") in ("user", "assistant"):
                yield shared | inner | {"isSidechain": True, "agentId": data.get("agentId")}

    @staticmethod
    def prompt_parts(text: str) -> list[str]:
        return [part for _, part in authors({}, text)]

    def finish(self) -> Iterator[Event]:
        yield from self._flush_queued()
        yield from self._flush_boundary()

    def _assistant(self, record: Json, at: Place, name: str) -> Iterator[Event]:
        yield from self._flush_boundary()
        if not at.subagent:
            self._flushed.clear()  # from here on, the same words are a new message
        message = record["message"]
        origin = Origin.HARNESS if message.get("model") == "<synthetic>" else Origin.AGENT
        for event in read_blocks(message["content"], at, name, all_by(origin), own=True):
            if isinstance(event, ToolCall):
                event.cwd = word(record.get("cwd"))
            yield event

    def _user(self, record: Json, at: Place, name: str) -> Iterator[Event]:
        content, turn = record["message"]["content"], word(record.get("promptId"))
        unmarked = isinstance(content, str) and content.startswith(_SUMMARY_OPENING)
        if record.get("isCompactSummary") or (unmarked and not _is_typed(record)):
            self._boundary = None
            yield Compaction(at, name, text_of(content))
            return
        if at.subagent and any(block.get("type") == "tool_result" for block in blocks(content)):
            record = record | {"isSidechain": False}  # text beside a result is not the subagent's task
        for event in self._prompt(content, record, at, name, turn):
            if isinstance(event, ToolResult):
                yield from _result(event, record, turn)
            else:
                yield event

    def _prompt(
        self, content: object, labels: Json, at: Place, name: str, turn: str | None
    ) -> Iterator[Event]:
        def unseen_parts(_: int, text: str) -> list[tuple[Origin, str]]:
            parts = list(authors(labels, text))
            if at.subagent:
                return parts
            forms = {text.strip(), *(part.strip() for _, part in parts)}
            for entry in self._queued:
                if entry[1] in forms:
                    self._queued.remove(entry)
                    return parts
            if copies := forms.intersection(self._flushed):
                self._flushed.remove(copies.pop())
                return []
            return parts

        return read_blocks(content, at, name, unseen_parts, own=False, ref=turn)

    def _attachment(self, record: Json, at: Place, name: str) -> Iterator[Event]:
        attached = record["attachment"]
        kind = attached["type"]
        if kind == "queued_command":
            labels = {"isSidechain": record.get("isSidechain"), **attached}
            yield from self._prompt(attached["prompt"], labels, at, name, word(record.get("promptId")))
        elif kind in _FILE_ATTACHMENTS:
            text = "\n".join(strings(attached.get("content") or attached.get("snippet")))
            yield Text(at, name, Origin.TOOL, "prompt", text)
        elif kind in _HOOK_ATTACHMENTS:
            for index, text in enumerate(strings(attached.get("content") or attached.get("blockingError"))):
                origin = Origin.GATEWAY if _OURS.match(text) else Origin.HARNESS
                yield Text(at, f"{name}:{index}", origin, "prompt", text)
        elif kind not in _SILENT_ATTACHMENTS:
            yield at.unread("unknown attachment", kind)

    def _system(self, record: Json, at: Place, name: str) -> Iterator[Event]:
        match record.get("subtype"):
            case "compact_boundary":
                yield from self._flush_boundary()
                self._boundary = Compaction(at, name, "")
            case "away_summary":
                yield Text(at, name, Origin.SUMMARY, "summary", text_of(record["content"]))
            case "local_command":
                yield from self._prompt(record["content"], {}, at, name, None)
            case str(kind) if kind not in _SILENT_SYSTEM:
                yield at.unread("unknown system record", kind)

    def _queue(self, record: Json, at: Place) -> Iterator[Event]:
        match record["operation"]:
            case "enqueue":
                if len(self._queued) >= _LONGEST_QUEUE:
                    yield from self._flush_queued()
                texts = (text_of(block).strip() for block in blocks(record.get("content")))
                self._queued += [(at, text) for text in texts if text]
            case "remove" if "commandUuid" not in record:  # with that id, an attachment follows
                yield from self._flush_queued()
            case "popAll":  # taken back into the editor, so never sent
                taken = text_of(record.get("content"))
                self._queued = [entry for entry in self._queued if entry[1] not in taken]

    def _flush_queued(self) -> Iterator[Event]:
        queued, self._queued = self._queued, []
        for at, text in queued:
            self._flushed.append(text)
            name = digest(at.time or at[:2], text)
            for part, (origin, words) in enumerate(authors({}, text)):
                yield Text(at, f"{name}.{part}", origin, "prompt", words)

    def _flush_boundary(self) -> Iterator[Event]:
        if self._boundary:
            yield self._boundary
            self._boundary = None


def _result(result: ToolResult, record: Json, turn: str | None) -> Iterator[Event]:
    """A result, and the words of a person that the harness put inside it."""
    said: list[str] = []
    details = mapping(record.get("toolUseResult"))
    if result.failed and (declined := _rejection(result.text)):
        result.origin, (result.text, *said) = Origin.HARNESS, declined
    elif "answers" in details and "questions" in details:
        notes = (mapping(note).get("notes") for note in mapping(details.get("annotations")).values())
        said = list(strings([details["answers"], *notes]))
        result.origin, result.text = Origin.HARNESS, ""  # the rest repeats the agent's questions
    elif record.get("toolDenialKind"):
        result.origin = Origin.HARNESS
    yield result
    for index, text in enumerate(said):
        yield Text(result.at, f"{result.id}:{index}", Origin.TERMINAL, "prompt", text, turn)


def authors(labels: Json, text: str) -> Iterator[tuple[Origin, str]]:
    """The parts of a prompt, by author. `labels` is the record or attachment that carried it.

    Fewer than one `user` record in ten is a person's. Newer versions say so in fields, which win. Older ones
    leave only the wrappers and openings of the text.
    """
    sender = _sender(labels)
    if labels.get("planContent"):
        yield Origin.AGENT, text
    elif sender is Origin.EXTERNAL or (sender is Origin.TERMINAL and _is_typed(labels)):
        yield sender, text
    elif text.startswith(("<command-name>", "<command-message>")):
        name = inside("command-name", text) or inside("command-message", text)
        yield sender, f"{name} {inside('command-args', text)}".strip()
    elif text.startswith(_NOTICES):
        yield Origin.HARNESS, text
    elif text.startswith(_PLAN):
        yield Origin.AGENT, text
    else:
        if text.startswith(_NOTIFICATIONS) and sender is Origin.TERMINAL:
            sender = Origin.HARNESS  # it adds a line after the element
        for origin, part in unwrap(text, _WRAPPERS, sender):
            if origin is Origin.TERMINAL:
                yield sender, part
            elif part.startswith("<task-notification>") and (answer := inside("result", part)):
                yield origin, part.replace(f"<result>{answer}</result>", "")
                yield Origin.AGENT, answer  # a subagent's
            else:
                yield origin, part


def _is_typed(labels: Json) -> bool:
    """Whether the fields say that all of the text was typed, whatever tags it holds."""
    human = mapping(labels.get("origin")).get("kind") == "human" or labels.get("promptSource") == "typed"
    return human and labels.get("rowSource") != "local"


def _sender(labels: Json) -> Origin:
    kind = mapping(labels.get("origin")).get("kind")
    if kind == "human":
        return Origin.TERMINAL
    if kind is not None:
        return _KINDS.get(kind, Origin.UNVERIFIED)
    if labels.get("turnOrigin") == "scheduled":
        return Origin.AGENT
    if labels.get("isMeta") or labels.get("rowSource") in ("harness", "hook"):
        return Origin.HARNESS
    if labels.get("promptSource") == "system" or labels.get("commandMode") == "task-notification":
        return Origin.HARNESS
    if labels.get("isSidechain"):
        return Origin.AGENT
    if labels.get("promptSource") == "sdk" or labels.get("hostSaysNotTyped"):
        return Origin.UNVERIFIED  # `claude -p`, which a cron job runs as easily as a person
    return Origin.TERMINAL


def _rejection(result: str) -> tuple[str, str] | None:
    """The harness's notice and the person's reason, if this failed result says that they declined."""
    if not result.startswith((_REJECTED, _NOTICES[0])):
        return None
    notice, *reason = _REASON.split(result, maxsplit=1)
    return (notice, reason[0]) if reason and not reason[0].startswith(_NO_REASON) else (result, "")
