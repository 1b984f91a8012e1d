"""What led up to a call, for the operator who must decide on it."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from itertools import chain
from typing import Any

from sqlalchemy import bindparam

from gateway.base.folding import fold
from gateway.base.loose_json import mapping
from gateway.base.origin import PEOPLE, Origin
from gateway.diagnosis.provenance.history.answer import NOTE, gather
from gateway.diagnosis.provenance.history.arguments import Argument, significant
from gateway.diagnosis.provenance.history.on_record import shifted
from gateway.diagnosis.provenance.history.search import Passage, Search, latest_passages
from gateway.diagnosis.provenance.history.tables import Part, Statement, one_of
from gateway.diagnosis.provenance.index.store import storable
from gateway.diagnosis.provenance.prompts import is_harness_command
from gateway.harnesses.plugin import MESSAGE_TOOL
from gateway.log import Record

_MOST_TRACED = 12
_MOST_REJECTIONS = 3
_MOST_COMMANDS = 200  # that are passed over on the way back to a message
_LAST_REPLIES, _LATELY = 5, timedelta(hours=1)

# It returns the words that a reply passes off as the user's. Its second argument says whether a word is a
# name on record.
Imitation = Callable[[str, Callable[[str], bool]], str | None]


def of_approval(search: Search, approval: str, call: Record, imitation: Imitation) -> dict[str, Any]:
    """Only texts from before the call was first made count, but later facts about them are used."""
    call_id = search.store.fact("asked", approval)
    earlier = replace(search, before=search.store.fact("called", str(call_id)) or search.before)
    heard = replace(earlier, sees_held=False)
    message = _last_message(heard, _of_people)
    is_unproven = message is not None and not message["proven"]
    compacted = search.tallies()["compaction"].until
    sent = [call.get("args"), call.get("query"), mapping(call.get("body")).get("text")]
    if call.get("tool") == MESSAGE_TOOL:  # The harness chose the chat, whose id is in no text.
        sent = [mapping(call.get("args")).get(name) for name in ("text", "media")]
    arguments = [each for each in significant(sent) if fold(each.core)]
    return {
        "call": call_id,
        "arguments": [_trace(earlier, each) for each in arguments[:_MOST_TRACED]],
        "untraced": len(arguments[_MOST_TRACED:]),
        "imitated_turn": _imitated_turn(earlier, imitation, message["text"] if message else ""),
        "last_operator_message": message,
        "last_proven_message": _last_message(heard, _proven) if is_unproven else None,
        "compacted_since": compacted is not None and (message is None or compacted > message["time"]),
        "turn_seen": _turn_seen(earlier, {**call, "call": call_id}),
        "note": NOTE,
    }


def _trace(search: Search, argument: Argument) -> dict[str, Any]:
    """A rejection's note says what the operator does not want, so it is no evidence that they asked."""
    evidence = gather(search, fold(argument.core), argument.whole)
    notes = [each for each in evidence.passages if each.role == "note"]
    others = replace(evidence, passages=[each for each in evidence.passages if each.role != "note"])
    rejections = [each.as_json(each.text) for each in notes[-_MOST_REJECTIONS:]]
    return argument._asdict() | others.as_json() | {"rejections": rejections}


def _imitated_turn(search: Search, imitation: Imitation, really_said: str) -> dict[str, Any] | None:
    """Words that the agent lately wrote as its operator's, with their reality check.

    Only the operator's last message makes them a quotation: last week's "yes" answered something else.
    """

    def is_name(word: str) -> bool:
        return bool(gather(search, fold(word)).as_json()["finding"] == "found")

    since = shifted(str(search.before), -_LATELY)
    for reply in search.newest(_replies, since=since, limit=_LAST_REPLIES)[:_LAST_REPLIES]:
        words = imitation(reply.text, is_name) or ""
        if (needle := fold(words).rstrip(".。!")) and needle not in fold(really_said):
            return {"text": words, "time": reply.time} | gather(search, needle).as_json()
    return None


def _last_message(search: Search, newest: Callable[[Search, int], list[Passage]]) -> dict[str, Any] | None:
    """The text is given in full. It is `proven` if its origin is `operator`, and not if it is `terminal`."""
    for limit in (1, _MOST_COMMANDS):
        for last in newest(search, limit)[:limit]:
            if not is_harness_command(last.text, last.origin):
                return last.as_json(last.text) | {"proven": last.origin == Origin.OPERATOR}
    return None


def _turn_seen(search: Search, call: Record) -> bool:
    """Whether what the agent wrote along with this call is on record yet.

    It is if a transcript has reported the call, or if the agent's text is the last thing before the call in
    its conversation.
    """
    told = (
        search.store.fact("turn", f"{call['agent']}/{call.get('ref')}"),
        search.store.fact("matched", str(call.get("call"))),
    )
    if told != (None, None):
        return True
    session, subagent = storable(call.get("session")), storable(call.get("subagent"))
    last = search.newest(_last_in_conversation, session=session, subagent=subagent, limit=1)
    return bool(last) and last[0].role == "output"


def _of_people(search: Search, limit: int) -> list[Passage]:
    return search.newest(_messages, limit=limit)


def _proven(search: Search, limit: int) -> list[Passage]:
    """They are looked up by their origin, since there may be none among any number of typed messages."""
    found = (search.newest(_operators, reader=reader, limit=limit) for reader in (search.agent, None))
    return sorted(chain(*found), key=lambda each: each.order, reverse=True)


def _operators(part: Part) -> Statement:
    t = part.texts.c
    own = latest_passages(part, "timeline").where(part.same(t.agent, bindparam("reader")))
    return own.where(t.origin == "operator", t.folded != "", t.role != "note")


def _messages(part: Part) -> Statement:
    is_a_persons = part.may_be_a_persons & one_of(part.origin, PEOPLE)
    has_words = part.texts.c.folded != ""
    return latest_passages(part, "persons").where(is_a_persons, has_words, part.texts.c.role != "note")


def _replies(part: Part) -> Statement:
    """They may be of any session, since an agent's doors and its transcript name a session differently."""
    t = part.texts.c
    recent = latest_passages(part, "timeline").where(
        t.agent == bindparam("agent"), t.time >= bindparam("since")
    )
    return recent.where(t.origin == "agent", t.role == "output")


def _last_in_conversation(part: Part) -> Statement:
    t = part.texts.c
    return latest_passages(part, "turns").where(
        part.same(t.session, bindparam("session")),
        part.same(t.subagent, bindparam("subagent")),
        part.is_no_call,
        t.time < bindparam("before"),
    )
