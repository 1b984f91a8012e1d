"""Hermes Agent's `state.db`. No column says who wrote a `user` row, so a messenger's is `unverified`."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from gateway.base.loose_json import Json, decoded, mapping, word
from gateway.base.origin import Origin
from gateway.base.units import timestamp
from gateway.harnesses.events import Compaction, Event, Format, Place, Text, ToolCall, ToolResult, digest
from gateway.harnesses.hermes.plugin.compactions import split_summary
from gateway.harnesses.messages import blocks, text_of
from gateway.harnesses.stores import Store

# A compaction inserts the rows that it keeps again, and an old "yes" must not count as the latest word.
# A copy has its original's time, or else that of the insertion, whose rows are a microsecond apart.
_ROWS = """
SELECT m.id AS position, m.session_id, s.source, s.parent_session_id, s.cwd, m.role, m.content, m.tool_calls,
       m.tool_call_id, m.reasoning, m.observed, m.timestamp AS time
FROM messages m LEFT JOIN sessions s ON s.id = m.session_id
WHERE m.id >= ? AND NOT EXISTS (
    SELECT 1 FROM messages near, messages old
    WHERE near.session_id = m.session_id AND near.id != m.id
      AND near.timestamp BETWEEN m.timestamp - 0.00005 AND m.timestamp + 0.00005
      AND old.session_id IN (m.session_id, s.parent_session_id) AND old.id < m.id AND old.role = m.role
      AND old.content IS m.content AND old.tool_calls IS m.tool_calls AND old.tool_call_id IS m.tool_call_id
)
ORDER BY m.id
"""
_PARTS = "\0json:"  # before a list of parts
_REFUSED = re.compile(r'(<untrusted_tool_result [^{]{0,600})?\{"error": "Anchorgate[: ]')
_SOURCES = {"cli": Origin.TERMINAL, "tui": Origin.TERMINAL, "cron": Origin.HARNESS, "subagent": Origin.AGENT}
_NOTICES = (
    *("[ASYNC DELEGATION", "[IMPORTANT: ", "[System: ", "[System note: ", "[Your active task list was"),
    *("[Continuing toward your standing goal", "You've reached the maximum number of tool-calling"),
    *("You just executed tool calls but returned", "Continue from the compressed conversation context"),
)


class HermesFormat(Format):
    store = Store("hermes", ("sessions", "messages"), _ROWS)
    hookless_tools = ("tool_describe",)
    turned_down = (
        r"Tool '[^']*' does not exist|\[Tool execution (cancelled|skipped)|Skipped: |Error: Invalid JSON"
    )

    def claims(self, record: Json) -> bool:
        return record.get("store") == "hermes"

    def read(self, record: Json, at: Place) -> Iterator[Event]:
        session, role = record["session_id"], record["role"]
        at = at._replace(session=session, time=_time(record["time"]))
        if record.get("source") == "subagent":
            at = at._replace(session=record.get("parent_session_id") or session, subagent=session)
        content = record.get("content")
        if isinstance(content, str) and content.startswith(_PARTS):
            content = decoded(content.removeprefix(_PARTS))
        text = text_of(content)
        if role == "tool":
            yield _result(record["tool_call_id"], text, at)
        elif role in ("user", "assistant"):
            summary, text = split_summary(text)
            if summary:
                yield Compaction(at, digest(summary), summary)
            yield from _prompt(record, text, at) if role == "user" else _reply(record, text, at)
        elif role not in ("session_meta", "system"):
            yield at.unread("unknown role", role)


def _time(seconds: float) -> str | None:
    try:
        return timestamp(datetime.fromtimestamp(seconds, UTC))
    except (OverflowError, OSError):
        return None


def _prompt(record: Json, text: str, at: Place) -> Iterator[Event]:
    text = _without_note(text)
    origin = Origin.EXTERNAL if record.get("observed") else _SOURCES.get(record["source"], Origin.UNVERIFIED)
    if origin in (Origin.TERMINAL, Origin.UNVERIFIED) and text.startswith(_NOTICES):
        origin = Origin.HARNESS
    yield Text(at, digest("user", record["time"], text), origin, "prompt", text)


def _reply(record: Json, text: str, at: Place) -> Iterator[Event]:
    calls = blocks(decoded(record.get("tool_calls") or "[]"))
    name = digest("assistant", calls[0].get("id") if calls else record["time"], text)
    yield Text(at, f"{name}:thought", Origin.AGENT, "thinking", word(record.get("reasoning")) or "")
    yield Text(at, name, Origin.AGENT, "output", text)
    for call in calls:
        asked, ref = mapping(call.get("function")) or call, call["id"]
        tool, args = asked["name"], decoded(asked.get("arguments"))
        if tool == "tool_call" and (inner := word(mapping(args).get("name"))):  # Hermes's Tool Search
            tool, args = inner, decoded(mapping(args).get("arguments"))
        yield ToolCall(at, f"call:{ref}", ref, tool, args, word(record.get("cwd")))


def _result(ref: str, text: str, at: Place) -> ToolResult:
    text = _without_note(text)
    # Hermes's own refusals of a call, before any plugin is asked, have nothing but an error.
    failed = "error" in (answer := mapping(decoded(text))) and answer.keys() <= {
        "error",
        "message",
        "guardrail",
    }
    return ToolResult(
        at, f"result:{ref}", ref, text, failed, Origin.GATEWAY if _REFUSED.match(text) else Origin.TOOL
    )


def _without_note(text: str) -> str:
    """The gateway's own words, which its log has already."""
    before, opened, rest = text.rpartition("\n\n<hook_context>\n")
    _, closed, after = rest.partition("\n</hook_context>")
    return before + after if opened and closed else text
