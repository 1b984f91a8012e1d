"""An event as the log would hold it, so that transcripts and the log are searched by the same code."""

from gateway.base.origin import Origin
from gateway.harnesses.events import Compaction, Event, Text, ToolCall, ToolResult
from gateway.log import Record
from gateway.log.records import without_none


def as_entry(event: Event) -> Record:
    """The record names no agent, since only a token can prove one."""
    fields: Record
    match event:
        case Text():
            fields = {"kind": "text", "origin": event.origin, "role": event.role}
            fields |= {"text": event.text, "ref": event.ref}
            if event.role == "thinking":
                fields |= {"role": "output", "thinking": True}
        case ToolCall():
            fields = {"kind": "call", "origin": Origin.AGENT, "door": "hook", "tool": event.tool}
            fields |= {"call": event.ref, "ref": event.ref, "args": event.args, "cwd": event.cwd}
        case ToolResult():
            fields = {"kind": "result", "origin": event.origin, "call": event.ref, "text": event.text}
            fields["outcome"] = "completed" if event.origin is Origin.TOOL else "not_run"
            fields["failed"] = event.failed or None
        case Compaction():
            fields = {"kind": "compaction", "origin": Origin.SUMMARY, "text": event.summary}
        case _:
            fields = {"kind": "admin", "event": "ingested", "records": 1, "unread": 1}
    at = event.at
    fields |= {"session": at.session, "subagent": at.subagent, "said_at": at.time}
    return without_none(fields | {"file": at.file, "line": at.line})
