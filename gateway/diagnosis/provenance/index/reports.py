"""What the doors have recorded, filed under keys by which a transcript's account of the same thing is found.

A hook and a transcript share an id only for some calls. Everything else is known by its content.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from gateway.base.call import LONGEST_NAME
from gateway.base.doors import traits
from gateway.base.folding import fold
from gateway.base.loose_json import mapping, word
from gateway.harnesses.events import digest
from gateway.harnesses.transcripts import prompt_parts
from gateway.log import Record

_MADE_UP_REF = "input:"  # The hook door's id for a call begins with this if the harness gave none.
_JOINTS = re.compile(r"^(mcp[\W_]+)+|[\W_]")
_SORTED = json.JSONEncoder(sort_keys=True, check_circular=False)
_PUNCTUATION = re.compile(r"[\W_]")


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
    return digest(agent, "call", _JOINTS.sub("", str(tool)), _SORTED.encode(args or {}))


def text_key(agent: object, session: object, role: object, text: str) -> str:
    return digest(agent, session, role, fold(text))


def heard_key(agent: object, role: object, text: str) -> str:
    """The model door may not know a text's session."""
    return digest(agent, "heard", role, fold(text))


def said_key(agent: object, text: str, *, is_output: bool = False) -> str:
    """The key of the time at which a text was last recorded, by whatever way it came."""
    return digest(agent, "said", is_output, fold(text))


def named_call_key(agent: object, ref: object) -> str:
    """The key of the id of the record that has the call which the model named so."""
    return ref_key(agent, "named", plain_ref(ref))


def plain_ref(ref: object) -> str | None:
    """A client may drop the punctuation from a call's id when it sends the history again."""
    return _PUNCTUATION.sub("", ref[:LONGEST_NAME]) if isinstance(ref, str) else None


def is_from_model_door(record: Mapping[str, Any]) -> bool:
    return traits(record.get("door")).speaks_model


def facts_in(record: Record) -> Iterator[tuple[str, str]]:
    """By these keys the model door learns that a history is on record, each with its value."""
    agent, text = record.get("agent"), record.get("text")
    if is_from_model_door(record):
        yield ref_key(agent, "heard", None), record["ts"]
    if (record["kind"] == "call" or record.get("role") == "call") and (ref := word(record.get("ref"))):
        yield named_call_key(agent, ref), str(record.get("call"))
    elif record["kind"] in ("text", "compaction") and isinstance(text, str):
        is_output = record.get("role") == "output"
        yield said_key(agent, _framed(record, text), is_output=is_output), record["ts"]
        if is_output and record.get("origin") == "agent":
            yield ref_key(agent, "spoke", None), record["ts"]
    elif record.get("event") == "matched":
        yield from (
            (key, str(value) or record["ts"]) for key, value in mapping(record.get("matched")).items()
        )


def reports_in(record: Record) -> Iterator[tuple[str, Report]]:
    agent, session, ref = word(record.get("agent")), word(record.get("session")), word(record.get("ref"))
    name = str(record.get("call" if record["kind"] in ("call", "result") else "id"))
    report = Report(name, record["ts"], session, ref, open=False)
    match record:
        case {"kind": "call", "door": door} if traits(door).in_process or traits(door).speaks_mcp:
            if ref and not ref.startswith(_MADE_UP_REF):
                yield ref_key(agent, "call", ref), report
            else:
                yield call_key(agent, record.get("tool"), record.get("args")), report
        case {"kind": "text"} if is_from_model_door(record):
            yield from _heard(record, report)
        case {"kind": "text", "role": "result"}:
            yield ref_key(agent, "result", ref), report
        case {"kind": "compaction"}:
            yield text_key(agent, session, "summary", ""), report._replace(open=not record.get("text"))
        case {"kind": "text", "role": "output", "text": str(text)}:
            yield text_key(agent, session, "output", text), report
        case {"kind": "text", "text": str(text)} if "channel" in record and not session:
            yield text_key(agent, None, "prompt", text), report
        case {"kind": "text", "role": "prompt", "text": str(text)}:
            text = _framed(record, text)
            unknown = record.get("origin") == "unverified" and not record.get("delivers")
            yield text_key(agent, session, "prompt", text), report._replace(open=unknown)
            # A hook reports whole what a transcript's reader splits by author.
            for index, part in enumerate(prompt_parts(text)):
                yield text_key(agent, session, "prompt", part), report._replace(name=f"{name}#{index}")


def _heard(record: Record, report: Report) -> Iterator[tuple[str, Report]]:
    """The model door's record of a call proves no verdict, so it has a key of its own."""
    agent, role, text = record.get("agent"), record.get("role"), record.get("text")
    if role == "call":
        yield ref_key(agent, "heard", plain_ref(report.ref)), report._replace(name=str(record.get("call")))
    elif role == "result" and "call" not in record:
        yield ref_key(agent, "result", report.ref), report
    elif role in ("prompt", "output") and isinstance(text, str):
        is_open = role == "prompt" and "delivers" not in record
        role = "thinking" if record.get("thinking") else role
        yield heard_key(agent, role, _framed(record, text)), report._replace(open=is_open)


def _framed(record: Record, text: str) -> str:
    """A prompt with what a bridge put around the input that it delivers."""
    frame = word(record.get("frame")) or ""
    return frame + text + ("</channel>" if frame.startswith("<channel") else "")
