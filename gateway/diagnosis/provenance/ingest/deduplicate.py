"""Finding the record that a door made of the thing that a transcript tells of."""

import math
import re
from collections.abc import Container
from datetime import datetime

from gateway.base.origin import Origin
from gateway.diagnosis.provenance.history.on_record import OnRecord
from gateway.diagnosis.provenance.history.reports import Report, call_key, ref_key, text_key
from gateway.harnesses.events import Compaction, Text, ToolCall
from gateway.log import Redactor

_FRAME = re.compile(r"^<channel\b[^<>]*>|</channel>$|^\[[^\]\n]*\]")  # a bridge's
_HOUR = 3600
_COMPACTING = 120  # seconds between a summary's time and its hook's
_CLOCKS = 60  # how far the agent's host and ours may disagree


def twin_of(
    event: Text | ToolCall | Compaction,
    agent: str,
    known: OnRecord,
    redactor: Redactor,
    taken: Container[str],
) -> Report | None:
    """Each report stands for one event, so a person's second "yes" is not lost in the first."""
    time, since = event.at.time, known.connected_since
    early = bool(time and since and time < since and _apart(time, since) > _CLOCKS)
    for key, within in _keys(event, agent, redactor):
        reports = [each for each in known.reports(key) if each.name not in taken]
        if isinstance(event, Text):
            reports = [each for each in reports if each.session or _may_deliver(event, each, known)]
        # What was said before any hook ran can be known only by an id.
        reports = [each for each in reports if not early or _same_ref(event, each)]
        if near := [each for each in reports if _apart(time, each.time) <= within]:
            return min(
                near, key=lambda each: (not _same_ref(event, each), _apart(time, each.time), each.time)
            )
    return None


def _keys(event: Text | ToolCall | Compaction, agent: str, redactor: Redactor) -> list[tuple[str, float]]:
    """The surest first, each with how many seconds may lie between the two. The log's copy is redacted."""
    session = event.at.session
    if isinstance(event, ToolCall):
        by_content = call_key(agent, event.tool, redactor.field("args", event.args))
        return [(ref_key(agent, "call", event.ref), math.inf), (by_content, _HOUR)]
    if isinstance(event, Compaction):
        return [(text_key(agent, session, "summary", ""), _COMPACTING)]
    text = redactor.text(event.text)
    # An agent with a loop of its own may name no session, and a message list never does.
    sessions = (session, agent) if session == event.at.file else (session,)
    keys = [(text_key(agent, each, event.role, text), math.inf) for each in sessions]
    if event.role == "prompt":  # a messenger's input, which may be for any agent
        forms = dict.fromkeys([text, _FRAME.sub("", text.strip())])
        keys += [(text_key(whose, None, "prompt", form), _HOUR) for form in forms for whose in (agent, None)]
    return keys


def _may_deliver(prompt: Text, said: Report, known: OnRecord) -> bool:
    """A person may type what a stranger's held message says too, or repeat their own."""
    withheld = prompt.origin is Origin.TERMINAL and known.is_held(said)
    return not withheld and not known.is_delivered(said, prompt.at.session)


def _same_ref(event: Text | ToolCall | Compaction, report: Report) -> bool:
    return report.ref is not None and not isinstance(event, Compaction) and event.ref == report.ref


def _apart(one: str | None, other: str) -> float:
    return abs((datetime.fromisoformat(one) - datetime.fromisoformat(other)).total_seconds()) if one else 0
