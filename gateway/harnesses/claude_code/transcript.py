"""Claude Code, from 1.0 on.

A message typed during a turn is first a `queue-operation`. Depending on the version it then becomes a
`user` record, an attachment, or nothing more. So it waits here until we know which, and is told once.
"""

import re
from collections import deque
from collections.abc import Iterator

from gateway.base.loose_json import Json, mapping, strings, word
from gateway.base.origin import Origin
from gateway.harnesses.claude_code import prompts
from gateway.harnesses.events import Compaction, Event, Place, Text, ToolCall, ToolResult, Unread, digest
from gateway.harnesses.messages import blocks, by, read_blocks, text_of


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

RECORDS = _SILENT_RECORDS | {"user", "assistant", "system", "attachment", "progress", "queue-operation"}


class ClaudeCode:
    def __init__(self) -> None:
        self._queued: list[tuple[Place, str]] = []
        self._told: deque[str] = deque(maxlen=_LONGEST_QUEUE)  # from the queue; a copy may yet follow
        self._boundary: Compaction | None = None  # its summary is in a later record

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

    def finish(self) -> Iterator[Event]:
        yield from self._tell_queued()
        yield from self._tell_boundary()

    def _assistant(self, record: Json, at: Place, name: str) -> Iterator[Event]:
        yield from self._tell_boundary()
        if not at.subagent:
            self._told.clear()  # from here on, the same words are a new message
        message = record["message"]
        origin = Origin.HARNESS if message.get("model") == "<synthetic>" else Origin.AGENT
        for event in read_blocks(message["content"], at, name, by(origin), own=True):
            if isinstance(event, ToolCall):
                event.cwd = word(record.get("cwd"))
            yield event

    def _user(self, record: Json, at: Place, name: str) -> Iterator[Event]:
        content, turn = record["message"]["content"], word(record.get("promptId"))
        unmarked = isinstance(content, str) and content.startswith(prompts.SUMMARY_OPENING)
        if record.get("isCompactSummary") or (unmarked and not prompts.is_typed(record)):
            self._boundary = None
            yield Compaction(at, name, text_of(content))
            return
        if at.subagent and any(block.get("type") == "tool_result" for block in blocks(content)):
            record = record | {"isSidechain": False}  # text beside a result is no brief
        for event in self._prompt(content, record, at, name, turn):
            if isinstance(event, ToolResult):
                yield from _result(event, record, turn)
            else:
                yield event

    def _prompt(
        self, content: object, labels: Json, at: Place, name: str, turn: str | None
    ) -> Iterator[Event]:
        def authors(_: int, text: str) -> list[tuple[Origin, str]]:
            parts = list(prompts.authors(labels, text))
            if at.subagent:
                return parts
            forms = {text.strip(), *(part.strip() for _, part in parts)}
            for entry in self._queued:
                if entry[1] in forms:
                    self._queued.remove(entry)
                    return parts
            if told := forms.intersection(self._told):
                self._told.remove(told.pop())
                return []
            return parts

        return read_blocks(content, at, name, authors, own=False, ref=turn)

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
            yield Unread(at, f"unknown attachment: {kind!s:.60}")

    def _system(self, record: Json, at: Place, name: str) -> Iterator[Event]:
        match record.get("subtype"):
            case "compact_boundary":
                yield from self._tell_boundary()
                self._boundary = Compaction(at, name, "")
            case "away_summary":
                yield Text(at, name, Origin.SUMMARY, "summary", text_of(record["content"]))
            case "local_command":
                yield from self._prompt(record["content"], {}, at, name, None)
            case str(kind) if kind not in _SILENT_SYSTEM:
                yield Unread(at, f"unknown system record: {kind:.60}")

    def _queue(self, record: Json, at: Place) -> Iterator[Event]:
        match record["operation"]:
            case "enqueue":
                if len(self._queued) >= _LONGEST_QUEUE:
                    yield from self._tell_queued()
                texts = (text_of(block).strip() for block in blocks(record.get("content")))
                self._queued += [(at, text) for text in texts if text]
            case "remove" if "commandUuid" not in record:  # with that id, an attachment follows
                yield from self._tell_queued()
            case "popAll":  # taken back into the editor, so never sent
                taken = text_of(record.get("content"))
                self._queued = [entry for entry in self._queued if entry[1] not in taken]

    def _tell_queued(self) -> Iterator[Event]:
        queued, self._queued = self._queued, []
        for at, text in queued:
            self._told.append(text)
            name = digest(at.time or at[:2], text)
            for part, (origin, words) in enumerate(prompts.authors({}, text)):
                yield Text(at, f"{name}.{part}", origin, "prompt", words)

    def _tell_boundary(self) -> Iterator[Event]:
        if self._boundary:
            yield self._boundary
            self._boundary = None


def nested(progress: Json) -> Iterator[Json]:
    """The subagent's records inside a `progress` record. Some versions keep them nowhere else."""
    data = mapping(progress.get("data"))
    shared = {key: progress.get(key) for key in ("sessionId", "cwd", "timestamp")}
    for record in [*blocks(data.get("normalizedMessages")), mapping(data.get("message"))]:
        if record.get("type") in ("user", "assistant"):
            yield shared | record | {"isSidechain": True, "agentId": data.get("agentId")}


def _result(result: ToolResult, record: Json, turn: str | None) -> Iterator[Event]:
    """A result, and the words of a person that the harness put inside it."""
    said: list[str] = []
    details = mapping(record.get("toolUseResult"))
    if result.failed and (declined := prompts.rejection(result.text)):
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
