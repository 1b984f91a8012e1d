"""Session files whose entries form a tree by `id` and `parentId`, as several always-on harnesses keep them.

They are read in the order of the file. An owner, a stranger and a heartbeat all have the role `user` there,
so such a message is `unverified`.
"""

from collections.abc import Iterator

from gateway.base.loose_json import Json, word
from gateway.base.origin import Origin
from gateway.harnesses.events import Compaction, Event, Format, Place, Text, ToolResult, digest
from gateway.harnesses.messages import all_by, blocks, read_blocks, text_of

_SUMMARIES = frozenset({"compaction", "branch_summary"})
# The model never sees these.
_BOOKKEEPING = frozenset({"custom", "label", "model_change", "session_info", "thinking_level_change"})
_ENTRIES = _SUMMARIES | _BOOKKEEPING | {"message", "custom_message"}
_ROLES = {"user": Origin.UNVERIFIED, "assistant": Origin.AGENT, "custom": Origin.HARNESS}


class SessionTree(Format):
    def __init__(self) -> None:
        self._session: str | None = None

    def claims(self, record: Json) -> bool:
        kind = record.get("type")
        if kind == "session":
            return "id" in record
        return kind in _ENTRIES and "role" not in record and ("parentId" in record or bool(self._session))

    def read(self, record: Json, at: Place) -> Iterator[Event]:
        kind = record["type"]
        if kind == "session":
            self._session = word(record["id"])
        at = at._replace(session=self._session or at.file)
        # An entry's id is short, and unique only within its session.
        name = digest(at.session, record.get("id") or at.line)
        if kind == "message":
            yield from _message(record["message"], at, name)
        elif kind == "custom_message":
            yield Text(at, name, Origin.HARNESS, "prompt", text_of(record.get("content")))
        elif kind in _SUMMARIES:
            yield Compaction(at, name, text_of(record.get("summary")))


def _message(message: Json, at: Place, name: str) -> Iterator[Event]:
    role, content = message.get("role"), message.get("content")
    if role == "toolResult":
        call = word(message.get("toolCallId")) or name
        yield ToolResult(at, name, call, text_of(content), failed=message.get("isError") is True)
    elif role in _ROLES:
        parts = [
            each | {"type": "tool_use"} if each.get("type") == "toolCall" else each
            for each in blocks(content)
        ]
        yield from read_blocks(parts, at, name, all_by(_ROLES[role]), own=role == "assistant")
    else:
        yield at.unread("unknown role", role)
