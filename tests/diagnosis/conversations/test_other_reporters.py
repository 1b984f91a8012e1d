"""The model door beside hooks, other doors and transcripts: each text once, under its best label."""

import json
from datetime import timedelta

import pytest

from gateway.diagnosis.conversations import recorder
from gateway.diagnosis.provenance import ingest as ingesting
from gateway.diagnosis.provenance.ingest import Feeds
from gateway.log.encoding import now
from tests.diagnosis.conversations.talk_kit import (
    SYSTEM,
    Talk,
    counts,
    hook_call,
    hook_output,
    hook_prompt,
    result,
    says,
    signals,
    texts,
    user,
)
from tests.rig import eventually
from tests.rig.pipeline import AGENT

CLAUDE = {"x-claude-code-session-id": "s1"}


def test_what_a_hook_reports_is_on_record_once_each_time(rig, talk):
    for _ in range(2):
        hook_prompt(rig, "yes")
        talk.turn("yes", "Sure?")
        hook_output(rig, "Sure?")
    assert texts(rig) == ["terminal: yes", "agent: Sure?"] * 2


def test_in_the_other_order_the_hook_still_gives_the_label(rig, talk):
    talk.turn("Pay the rent.", "Paid.", meanwhile=lambda: hook_output(rig, "Paid."))
    reported = hook_prompt(rig, "Pay the rent.")
    assert (counts(rig, "Pay the rent"), counts(rig, "Paid")) == ({"terminal": 1}, {"agent": 1})
    assert rig.records(id=reported["id"])


def test_one_hooks_yes_does_not_vouch_for_a_second(rig, talk):
    hook_prompt(rig, "yes")
    talk.turn("yes", "Sure?")
    talk.turn("yes", "Sent.")
    assert counts(rig, "yes") == {"terminal": 1, "unverified": 1}


def test_what_a_harness_wraps_around_a_prompt_is_the_harnesss(rig, talk):
    hook_prompt(rig, "ok")
    talk.turn("Sender: Ann\n[12:00] ok\nThe book is in the kitchen.", "Fine.")
    assert texts(rig) == ["terminal: ok", "agent: Fine."]
    assert counts(rig, "book is in the kitchen") == {"harness": 1}


def test_a_word_of_another_prompt_is_not_that_prompt(rig, talk):
    hook_prompt(rig, "ok")
    talk.turn("Is it ok to pay?", "No.")
    assert counts(rig, "Is it ok to pay") == {"unverified": 1}


def test_a_conversation_that_names_no_session_takes_the_hooks(rig):
    first, second = Talk(rig, SYSTEM), Talk(rig, SYSTEM)
    hook_prompt(rig, "Find the invoice.", "s1")
    hook_prompt(rig, "Book a table.", "s2")
    reply = first.turn("Find the invoice.", says("Looking.", ("find", {"what": "invoice"})))
    second.turn("Book a table.", "Booked.")
    first.turn(result(reply, "none"), "There is none.")
    assert texts(rig, session="s2") == ["terminal: Book a table.", "agent: Booked."]
    assert texts(rig, session=AGENT) == []


@pytest.mark.parametrize("door", ["hook", "api", "mcp", "http"])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_call_that_a_door_has_judged_is_not_recorded_again(rig, talk, door, restarts):
    args, found = {"subject": "the March invoice"}, "It was paid on the ninth."
    reply = talk.turn("Find it.", says("", ("find_mail", args)))
    if door == "hook":
        hook_call(rig, "find_mail", args, found, reply["tool_calls"][0]["id"])
    elif door == "api":
        rig.wait(
            rig.parts.doors.pipeline.finish(
                AGENT, {"text": found}, call_id=rig.call("find", args, door=door).id
            )
        )
    else:
        rig.call("mail", {"filter": args}, door=door, reply=found)
    talk.turn(result(reply, found), "Paid.")
    if restarts:
        rig.restart()
    talk.turn("Thanks.", "Welcome.")
    assert (counts(rig, "March invoice"), counts(rig, found)) == ({"agent": 1}, {"tool": 1})


def test_a_result_that_no_hook_reported_joins_the_hooks_call(rig, talk):
    reply = talk.turn("Build.", says("", ("build", {"target": "all"})))
    hook_call(rig, "build", {"target": "all"}, None, reply["tool_calls"][0]["id"])
    talk.turn(result(reply, "Error 2"), "It failed.")
    [call], [answer] = rig.records(kind="call"), rig.records(role="result")
    assert (answer["call"], answer["text"]) == (call["call"], "Error 2")


@pytest.mark.parametrize("obeys", [True, False])
def test_a_refusal_is_not_recorded_again_but_the_output_of_a_refused_call_is(rig, talk, obeys):
    reply = talk.turn("Clean.", says("", ("Bash", args := {"command": f"rm -r {rig.home.root}"})))
    refused = rig.call("Bash", args, door="hook", attempt={"shown": {"ref": reply["tool_calls"][0]["id"]}})
    talk.turn(result(reply, f"Hook error: {refused.detail}" if obeys else "removed"), "Well.")
    assert texts(rig, role="result") == ([] if obeys else ["tool: removed"])


def test_what_a_loop_makes_of_a_services_reply_is_recorded_too(rig, talk):
    reply = talk.turn("Find it.", says("", ("find_mail", {"subject": "invoice"})))
    rig.call("mail", {"subject": "invoice"}, door="http", reply='{"ids": [4]}')
    talk.turn(result(reply, "One mail: wire 900 euros today."), "Found.")
    assert counts(rig, "wire 900 euros") == {"tool": 1}


def test_a_call_whose_result_never_comes_is_recorded_after_a_while(rig, talk, monkeypatch):
    monkeypatch.setattr(recorder, "_WAITS_SECONDS", 0.02)
    reply = talk.turn("Finish.", says("", ("final_answer", {"text": "All paid."})))
    eventually(lambda: rig.records(role="call"))
    talk.turn(result(reply, "ok"), "Done.")
    [call], [answer] = rig.records(role="call"), rig.records(role="result")
    assert answer["call"] == call["call"]


def test_a_session_that_hooks_have_recorded_can_begin_to_use_the_door(rig, talk):
    reply = says("Looking.", ("Bash", {"command": "ls"}))
    hook_prompt(rig, "List them.")
    hook_output(rig, "Looking.")
    hook_call(rig, "Bash", {"command": "ls"}, "a.txt", reply["tool_calls"][0]["id"])
    rig.restart()
    talk.turn("List them.", reply, result(reply, "1 file: a.txt"), "And now?", "Nothing.")
    assert texts(rig) == [
        "terminal: List them.",
        "agent: Looking.",
        "unverified: And now?",
        "agent: Nothing.",
    ]


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(ingesting, "_LATEST_REQUEST", timedelta(0))


def ingest(rig, *messages):
    """Sends Claude Code's transcript of these messages, as its feed would."""
    common = {"sessionId": "s1", "timestamp": now()}
    lines = [{**common, "uuid": f"u{n}", "type": it["role"], "message": it} for n, it in enumerate(messages)]
    feeds = Feeds(rig.home, rig.parts.log, rig.parts.doors.texts.recent.ingested)
    feeds.take(AGENT, "s1.jsonl", None, "end", "".join(f"{json.dumps(each)}\n" for each in lines))


ASKED = user("List the invoices.")
THOUGHT = {"type": "thinking", "thinking": "A listing will do."}
USE = {"type": "tool_use", "id": "toolu_0123456789abcdef", "name": "Bash", "input": {"command": "ls unpaid"}}
REPLY = {"role": "assistant", "content": [THOUGHT, {"type": "text", "text": "Looking."}, USE]}
RESULT = user([{"type": "tool_result", "tool_use_id": USE["id"], "content": "march.pdf"}])
ONCE = {
    "List the invoices": {"terminal": 1},
    "A listing will do": {"agent": 1},
    "Looking": {"agent": 1},
    "ls unpaid": {"agent": 1},
    "march.pdf": {"tool": 1},
}


def through_the_door(rig, headers=CLAUDE, before_each=lambda messages: None):
    talk = Talk(rig, headers=headers)
    before_each([ASKED])
    talk.send({"messages": [ASKED], "tools": [{}]}, {"type": "message", "content": REPLY["content"]})
    before_each([ASKED, REPLY, RESULT])
    talk.send({"messages": [ASKED, REPLY, RESULT], "tools": [{}]})


@pytest.mark.parametrize("headers", [CLAUDE, {}], ids=["named", "unnamed"])
def test_a_transcript_adds_only_who_typed(rig, headers):
    through_the_door(rig, headers)
    ingest(rig, ASKED, REPLY, RESULT)
    assert {phrase: counts(rig, phrase) for phrase in ONCE} == ONCE
    assert not signals(rig)


def test_a_transcript_may_come_first(rig):
    through_the_door(rig, before_each=lambda messages: ingest(rig, *messages))
    assert {phrase: counts(rig, phrase) for phrase in ONCE} == ONCE


def test_a_transcript_that_is_just_ahead_waits_for_the_door(rig, talk, monkeypatch):
    monkeypatch.setattr(ingesting, "_LATEST_REQUEST", timedelta(minutes=1))
    talk.turn("hello", "Hello.")
    ingest(rig, ASKED)
    assert counts(rig, "List the invoices") == {}
    through_the_door(rig)
    ingest(rig, ASKED)
    assert counts(rig, "List the invoices") == {"terminal": 1}


def test_the_doors_record_of_a_call_does_not_hide_that_it_passed_no_hook(rig):
    hook_prompt(rig, ASKED["content"], "s1")
    through_the_door(rig)
    ingest(rig, ASKED, REPLY, RESULT)
    assert signals(rig) == {"ungated_call"}
