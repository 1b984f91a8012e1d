"""What the doors have recorded, filed under keys by which a transcript's account of the same thing is found.

A hook and a transcript share an id only for some calls. Everything else is known by its content.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gateway.base.doors import traits
from gateway.base.folding import fold
from gateway.base.loose_json import word
from gateway.harnesses.events import digest
from gateway.harnesses.transcripts import prompt_parts
from gateway.log import Record

_MADE_UP_REF = "input:"  # The hook door's id for a call begins with this if the harness gave none.


class Report(NamedTuple):
    """Something that reached a door, and that a transcript may tell of again."""

    name: str  # the id of a call or a text, with `#` and a number for a part of one
    time: str
    session: str | None
    ref: str | None
    open: bool  # A transcript may yet supply this prompt's author, or this compaction's summary.


def ref_key(agent: object, role: str, ref: object) -> str:
    return digest(agent, role, ref)


def call_key(agent: object, tool: object, args: Any) -> str:
    """Each harness joins an MCP server's name to its tool's in a way of its own."""
    name = re.sub(r"^(mcp[\W_]+)+|[\W_]", "", str(tool))
    return digest(agent, "call", name, json.dumps(args or {}, sort_keys=True))


def text_key(agent: object, session: object, role: object, text: str) -> str:
    return digest(agent, session, role, fold(text))


def reports_in(record: Record) -> Iterator[tuple[str, Report]]:
    agent, session, ref = (word(record.get(field)) for field in ("agent", "session", "ref"))
    name = str(record.get("call" if record["kind"] in ("call", "result") else "id"))
    report = Report(name, record["ts"], session, ref, open=False)
    match record:
        case {"kind": "call", "door": door} if traits(door).in_process or traits(door).speaks_mcp:
            if ref and not ref.startswith(_MADE_UP_REF):
                yield ref_key(agent, "call", ref), report
            else:
                yield call_key(agent, record.get("tool"), record.get("args")), report
        case {"kind": "text", "role": "result"}:
            yield ref_key(agent, "result", ref), report
        case {"kind": "compaction"}:
            yield text_key(agent, session, "summary", ""), report._replace(open=not record.get("text"))
        case {"kind": "text", "role": "output", "text": str(text)}:
            yield text_key(agent, session, "output", text), report
        case {"kind": "text", "text": str(text)} if "channel" in record and not session:
            yield text_key(agent, None, "prompt", text), report
        case {"kind": "text", "role": "prompt", "text": str(text)}:
            if frame := word(record.get("frame")):  # what a bridge put around the input that this delivers
                text = frame + text + ("</channel>" if frame.startswith("<channel") else "")
            unknown = record.get("origin") == "unverified" and not record.get("delivers")
            yield text_key(agent, session, "prompt", text), report._replace(open=unknown)
            # A hook reports whole what a transcript's reader splits by author.
            for index, part in enumerate(prompt_parts(text)):
                yield text_key(agent, session, "prompt", part), report._replace(name=f"{name}#{index}")
