"""A part of a message as the log holds it."""

from typing import Literal

from gateway.base.call import LONGEST_NAME, Conversation
from gateway.base.loose_json import strings
from gateway.base.tool_names import policy_name
from gateway.base.web.strict_json import is_deeper_than
from gateway.harnesses.model_requests import Kind, Part
from gateway.log.records import HeardRecord, MatchedRecord, without_none
from gateway.state.tables import new_id

_DEEPEST = 32
_ROLES: dict[Kind, Literal["prompt", "output", "summary", "call", "result"]] = {
    Kind.INSTRUCTIONS: "prompt",
    Kind.PROMPT: "prompt",
    Kind.RESULT: "result",
    Kind.OUTPUT: "output",
    Kind.THINKING: "output",
    Kind.CALL: "call",
    Kind.SUMMARY: "summary",
}


def entry_of(within: Conversation, part: Part) -> HeardRecord:
    entry = HeardRecord(
        kind="text",
        id=new_id("text"),
        agent=within.agent,
        session=within.session,
        subagent=within.subagent,
        origin=part.origin,
        door="model",
        role=_ROLES[part.kind],
        thinking=part.kind is Kind.THINKING or None,
        ref=part.ref and part.ref[:LONGEST_NAME],
        tool=part.tool and policy_name(part.tool[:LONGEST_NAME]),
        failed=part.failed or None,
    )
    if part.kind is not Kind.CALL:
        entry["text"] = part.text
    else:  # Arguments that are too deep for the log keep their words.
        entry["args"] = "\n".join(strings(part.args)) if is_deeper_than(part.args, _DEEPEST) else part.args
    return without_none(entry)


def matched_entries(agent: str, matched: dict[str, str]) -> list[MatchedRecord]:
    """Without this, what has been left out for another record's sake would look new after a restart."""
    return [MatchedRecord(kind="admin", event="matched", agent=agent, matched=matched)] if matched else []
