"""What led up to a call, for the operator who must decide on it."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any

from gateway.base.folding import fold
from gateway.base.loose_json import mapping
from gateway.base.origin import Origin
from gateway.diagnosis.provenance.history import store
from gateway.diagnosis.provenance.history.answer import NOTE, gather
from gateway.diagnosis.provenance.history.arguments import Argument, significant
from gateway.diagnosis.provenance.history.on_record import shifted
from gateway.diagnosis.provenance.history.search import Search
from gateway.log import Record

_MOST_TRACED = 12
_LAST_REPLIES, _LATELY = 5, timedelta(hours=1)

# The words that a reply passes off as the user's. It is told how to ask whether a word is a name on record.
Imitation = Callable[[str, Callable[[str], bool]], str | None]


def of_approval(search: Search, approval: str, call: Record, imitation: Imitation) -> dict[str, Any]:
    """As things stood when the call was first made, but with all that has since been learnt of that time."""
    call_id = search.fact("asked", approval)
    scope = replace(search.scope, before=search.fact("called", str(call_id)) or search.scope.before)
    earlier = search.within(scope)
    message = last_operator_message(search.within(replace(scope, sees_held=False)))
    compacted = search.last_compaction()
    return {
        "call": call_id,
        "arguments": trace(earlier, call),
        "untraced": len(_arguments(call)[_MOST_TRACED:]),
        "imitated_turn": imitated_turn(earlier, imitation, message["text"] if message else ""),
        "last_operator_message": message,
        "compacted_since": compacted is not None and (message is None or compacted > message["time"]),
        "turn_seen": turn_seen(earlier, {**call, "call": call_id}),
        "note": NOTE,
    }


def trace(search: Search, call: Record) -> list[dict[str, Any]]:
    arguments = _arguments(call)[:_MOST_TRACED]
    return [each._asdict() | gather(search, fold(each.core), each.whole).as_json() for each in arguments]


def _arguments(call: Record) -> list[Argument]:
    sent = [call.get("args"), call.get("query"), mapping(call.get("body")).get("text")]
    return [each for each in significant(sent) if fold(each.core)]


def imitated_turn(search: Search, imitation: Imitation, really_said: str) -> dict[str, Any] | None:
    """Words that the agent lately wrote as its operator's, with their reality check.

    Only the operator's last message makes them a quotation: last week's "yes" answered something else.
    """

    def is_name(word: str) -> bool:
        return bool(gather(search, fold(word)).as_json()["finding"] == "found")

    for reply in search.last_replies(shifted(str(search.scope.before), -_LATELY), _LAST_REPLIES):
        words = imitation(reply.text, is_name) or ""
        if (needle := fold(words).rstrip(".。!")) and needle not in fold(really_said):
            return {"text": words, "time": reply.time} | gather(search, needle).as_json()
    return None


def last_operator_message(search: Search) -> dict[str, Any] | None:
    """In full. It is `proven` if it is `operator`, and not if `terminal`."""
    if (last := search.last_of_a_person()) is None:
        return None
    return last.as_json(last.text) | {"proven": last.origin == Origin.OPERATOR}


def turn_seen(search: Search, call: Record) -> bool:
    """Whether what the agent wrote along with this call is on record yet.

    It is if a transcript has reported the call, or if the agent's text is the last thing before the call in
    its conversation.
    """
    told = (
        search.fact("turn", f"{call['agent']}/{call.get('ref')}"),
        search.fact("matched", str(call.get("call"))),
    )
    if told != (None, None):
        return True
    last = search.last_in_turn(*(store.storable(call.get(key)) for key in ("session", "subagent")))
    return last is not None and last.role == "output"
