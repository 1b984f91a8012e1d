"""OpenClaw's transcripts: the rows of its SQLite store, and the JSONL files of its older releases.

Both hold the same entries, which form a tree by `id` and `parentId`. They are read in the order of writing.
A message that the owner forwarded is stored as if they had typed it, so none counts as a person's.
"""

import re
from collections.abc import Iterator

from gateway.base.loose_json import Json, decoded, mapping, word
from gateway.base.origin import Origin
from gateway.harnesses.events import (
    Compaction,
    Event,
    Format,
    Place,
    Text,
    ToolCall,
    ToolResult,
    digest,
    log_time,
)
from gateway.harnesses.messages import all_by, blocks, read_blocks, text_of
from gateway.harnesses.openclaw.tools import SCRIPT, WRAPPER, hook_name
from gateway.harnesses.stores import Store

_SUMMARIES = frozenset({"compaction", "branch_summary"})
# The model never sees these.
_BOOKKEEPING = frozenset(
    {"custom", "label", "leaf", "model_change", "reset", "session_info", "thinking_level_change"}
)
_ENTRIES = _SUMMARIES | _BOOKKEEPING | {"message", "custom_message"}
_INNER_CALL = "openclaw.nested-tool.v1"
_MOST_WAITING = 100
_MARKER = re.compile(r"\[OpenClaw [\w ]{1,40}\]")  # It stands for a wake-up's text, which is not stored.


class OpenClawFormat(Format):
    store = Store(
        "openclaw",
        ("transcript_events",),
        "SELECT rowid AS position, session_id, coalesce(event_json, event_zstd) AS event "
        "FROM transcript_events WHERE rowid >= ? ORDER BY rowid",
    )

    def __init__(self) -> None:
        self._session: str | None = None
        self._inner: list[tuple[object, ToolResult]] = []  # each with the id of its wrapper's call

    def claims(self, record: Json) -> bool:
        kind = record.get("type")
        if kind == "session":
            return "id" in record
        is_entry = kind in _ENTRIES and "role" not in record and ("parentId" in record or bool(self._session))
        return is_entry or record.get("store") == "openclaw"

    def read(self, record: Json, at: Place) -> Iterator[Event]:
        session = self._session
        if "store" in record:
            session, record = word(record["session_id"]), mapping(decoded(record["event"]))
            at = at._replace(time=log_time(record.get("timestamp")))
        elif record["type"] == "session":
            session = self._session = word(record["id"])
        kind, at = record["type"], at._replace(session=session or at.file)
        # An entry's id may be short, and is unique only within its session.
        name = digest(at.session, record.get("id") or at.line)
        if kind == "message":
            yield from self._message(record["message"], at, name)
        elif kind == "custom_message":
            yield Text(at, name, Origin.HARNESS, "prompt", text_of(record.get("content")))
        elif kind in _SUMMARIES:
            yield Compaction(at, name, text_of(record.get("summary")))
        elif kind not in _BOOKKEEPING | {"session"}:
            yield at.unread("unknown record", kind)

    def finish(self) -> list[ToolResult]:
        return [result for _, result in self._inner]

    def _message(self, message: Json, at: Place, name: str) -> Iterator[Event]:
        """An inner call's result is stored before it is screened, so it waits for its wrapper's."""
        if message.get("customType") == _INNER_CALL:
            inner = message["details"]
            call, result = (
                inner["toolCallId"],
                {**mapping(inner.get("result")), "isError": inner.get("isError")},
            )
            yield ToolCall(at, f"{name}:call", call, hook_name(inner["toolName"]), inner.get("input"))
            self._inner.append((inner.get("parentToolCallId"), _result(result, at, name, call)))
            if len(self._inner) > _MOST_WAITING:
                yield self._inner.pop(0)[1]
            return
        waiting, self._inner = self._inner, []
        for wrapper, each in waiting:
            if each.at.session == at.session and message.get("toolCallId") in (wrapper, None):
                yield each
            else:
                self._inner.append((wrapper, each))
        yield from _shown(message, at, name)


def _shown(message: Json, at: Place, name: str) -> Iterator[Event]:
    content = message.get("content")
    match message.get("role"):
        case "user":
            yield from read_blocks(content, at, name, all_by(_author(message)), own=False)
        case "assistant" if message.get("provider") == "openclaw":
            pass  # a copy of what was delivered to a chat
        case "assistant":
            yield from _reply(blocks(content), at, name)
        case "toolResult" if message.get("toolName") != WRAPPER:
            yield _result(message, at, name, word(message.get("toolCallId")) or name)
        case "toolResult":
            pass  # It repeats the result of the call inside.
        case "custom":
            yield from read_blocks(content, at, name, all_by(Origin.HARNESS), own=False)
        case role:
            yield at.unread("unknown role", role)


def _author(message: Json) -> Origin:
    facts = mapping(message.get("__openclaw"))
    match mapping(message.get("provenance")).get("kind"):
        case "inter_session":
            return Origin.AGENT
        case "internal_system":  # Anything but a bare marker may be a job's prompt, which the agent wrote.
            return Origin.HARNESS if _MARKER.fullmatch(text_of(message.get("content"))) else Origin.UNVERIFIED
    is_stranger = facts.get("senderId") and facts.get("senderIsOwner") is False
    return Origin.EXTERNAL if is_stranger else Origin.UNVERIFIED


def _reply(parts: list[Json], at: Place, name: str) -> Iterator[Event]:
    for index, part in enumerate(parts):
        here = f"{name}:{index}"
        if part.get("type") != "toolCall":
            yield from read_blocks([part], at, here, all_by(Origin.AGENT), own=True)
        elif (tool := part["name"]) != WRAPPER:
            args = decoded(part.get("arguments"))
            is_script = tool == "exec" and "code" in mapping(args)
            yield ToolCall(
                at, here, word(part.get("id")) or here, SCRIPT if is_script else hook_name(tool), args
            )


def _result(result: Json, at: Place, name: str, call: str) -> ToolResult:
    text, details = text_of(result.get("content")), mapping(result.get("details"))
    if details.get("status") == "blocked":
        origin = Origin.GATEWAY if text.startswith("Anchorgate") else Origin.HARNESS
        return ToolResult(at, name, call, text, failed=True, origin=origin)
    failed = result.get("isError") is True
    # Only its exit code shows that a command which failed has run.
    if failed and isinstance(code := details.get("exitCode"), int):
        text = f"Exit code {code}\n{text}"
    return ToolResult(at, name, call, text, failed=failed)
