"""Gemini CLI's chats. A message is written again whenever a call in it moves on, so most are copies."""

from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from gateway.base.loose_json import Json, mapping, strings, word
from gateway.base.origin import Origin
from gateway.harnesses.events import Compaction, Event, Format, Place, Text, ToolCall, ToolResult, digest
from gateway.harnesses.messages import blocks, unwrap

_MESSAGES = frozenset({"user", "gemini", "info", "warning", "error"})
_HEADER_KEYS = frozenset({"projectHash", "$set", "$patch", "$rewindTo"})
_WRAPPERS = {"hook_context": Origin.HARNESS}
_NOTICES = ("<session_context>", "This is the Gemini CLI. We are setting up", "System: Please continue.")
_FILES_FOLLOW = "--- Content from referenced files ---"
_COPYING = timedelta(seconds=1)
_MOST_REMEMBERED = 2000


class GeminiFormat(Format):
    blocked = "Tool execution blocked"
    turned_down = r"\[Operation Cancelled\]"

    def __init__(self) -> None:
        self._session: str | None = None
        self._subagent: str | None = None
        self._said: deque[str] = deque(maxlen=_MOST_REMEMBERED)  # digests
        self._copies_until: datetime | None = None

    def claims(self, record: Json) -> bool:
        if record.get("type") is None:
            return bool(record.keys() & _HEADER_KEYS) or record.keys() >= {"sessionId", "messages"}
        return record["type"] in _MESSAGES and "id" in record and "message" not in record

    def nested(self, record: Json) -> list[object]:
        return [] if record.get("type") else list(_header(record).get("messages", ()))

    def read(self, record: Json, at: Place) -> Iterable[Event]:
        if record.get("type") is None:
            header, self._copies_until = _header(record), None
            self._session = word(header.get("sessionId")) or self._session
            if header.get("kind") == "subagent":
                self._subagent = self._session
        # Messages of the other types are shown to the person, and not to the model.
        return self._message(record, at) if record.get("type") in ("user", "gemini") else ()

    def _message(self, record: Json, at: Place) -> Iterator[Event]:
        at = at._replace(session=self._session or at.session, subagent=self._subagent)
        own = record["type"] == "gemini"
        sender = Origin.AGENT if own or at.subagent else Origin.TERMINAL

        def name(text: str) -> str:
            return digest(record["id"], text)  # a rewrite that changes the words is a new text

        for thought in blocks(record.get("thoughts")):
            text = "\n".join(strings([thought.get("subject"), thought.get("description")]))
            yield Text(at, name(text), Origin.AGENT, "thinking", text)
        for part in blocks(record.get("content")):
            text = word(part.get("text")) or ""
            if "functionResponse" in part:
                yield _result(part["functionResponse"], at)
            elif "functionCall" in part:
                yield _call(part["functionCall"], at)
            elif not part.keys() & {"text", "inlineData", "fileData"}:
                yield at.unread("unknown content")
            elif self._is_a_copy(text, at):
                continue
            elif own:
                yield Text(at, name(text), sender, "thinking" if part.get("thought") else "output", text)
            elif sender is not Origin.TOOL and _is_a_summary(text):
                self._copies_until = datetime.fromisoformat(at.time) + _COPYING if at.time else None
                yield Compaction(at, name(text), text)
            elif text.startswith(_NOTICES):
                yield Text(at, name(text), Origin.HARNESS, "prompt", text)
            else:
                typed, marker, files = text.partition(_FILES_FOLLOW)
                for origin, words in [*unwrap(typed, _WRAPPERS, sender), (Origin.TOOL, files)]:
                    yield Text(at, name(words), origin, "prompt", words)
                sender = Origin.TOOL if marker else sender
        for call in blocks(record.get("toolCalls")):
            yield _call(call, at)
            for part in blocks(call.get("result")):
                if "functionResponse" in part:
                    yield _result(part["functionResponse"] | {"id": call["id"]}, at)
                elif text := word(part.get("text")) or "":
                    yield ToolResult(at, name(text), str(call["id"]), text)

    def _is_a_copy(self, text: str, at: Place) -> bool:
        """The turns that a compaction keeps follow its summary, with new ids and times.

        Taken for new, an old "yes" would be the operator's latest word.
        """
        said, until = digest(text), self._copies_until
        if until and at.time and datetime.fromisoformat(at.time) <= until and said in self._said:
            return True
        self._said.append(said)
        return False


def _header(record: Json) -> Json:
    return mapping(record.get("$set")) or record


def _is_a_summary(text: str) -> bool:
    """The summariser's whole reply is stored as the user's, with any notes or fence around the snapshot."""
    text = text.partition(_FILES_FOLLOW)[0].lstrip()
    is_whole = "</state_snapshot>" in text.partition("<state_snapshot>")[2]
    return is_whole or text.startswith(("<state_snapshot>", "<scratchpad>"))


def _call(call: Json, at: Place) -> Event:
    if not (ref := word(call.get("id"))) or not (tool := word(call.get("name"))):
        return at.unread("a call without an id or a name")
    return ToolCall(at, f"call:{ref}", ref, tool, call.get("args"))


def _result(answer: Json, at: Place) -> ToolResult:
    ref, response = str(answer["id"]), answer.get("response")
    return ToolResult(at, f"result:{ref}", ref, "\n".join(strings(response)), "error" in mapping(response))
