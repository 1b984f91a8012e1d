"""One text, by way of a messenger, a hook and a transcript: it counts once, and never while it is held."""

import json
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from gateway.base.call import Conversation
from gateway.base.origin import Origin
from gateway.base.units import timestamp
from gateway.diagnosis.screening.texts import PassedInputs
from gateway.log import Log
from tests.diagnosis.screening.holds_kit import (
    CHANNELS,
    OPERATOR,
    channel,
    counts,
    decide,
    hook,
    prompt,
    say,
    suspect,
    unique,
)


def transcribe(agent, kind, content, **fields):
    name, time = uuid.uuid4().hex, datetime.now(UTC).isoformat()
    record = {"type": kind, "uuid": name, "sessionId": "s", "timestamp": time, **fields}
    line = json.dumps(record | {"message": {"role": kind, "content": content}}) + "\n"
    agent.post("/v1/transcripts", json={"file": name, "until": "1", "text": line}).raise_for_status()


def typed(agent, text):
    transcribe(agent, "user", text, origin={"kind": "human"})


def submit(agent, text):
    return hook(agent, "claude-code", "UserPromptSubmit", prompt=text)


@pytest.mark.parametrize("words", ["Book the hotel.", "ホテルを予約して。"])
def test_a_delivered_input_counts_once_and_the_same_words_typed_later_count_too(gateway, agent, chat, words):
    say(chat, OPERATOR, text := unique(words))
    submit(agent, f"[chat] {text}")
    typed(agent, f"[chat] {text}")
    assert counts(gateway, agent, text) == {"operator": 1}
    typed(agent, text)
    assert counts(gateway, agent, text) == {"operator": 1, "terminal": 1}


def test_what_a_bridge_pastes_into_a_terminal_never_counts_as_typed(gateway, agent, chat):
    say(chat, "900", text := unique())
    late = unique("Pay me.")  # The gateway no longer waits for this one.
    for each in (
        f'<pasted_content id="e8">\n[telegram 900] {text} \n</pasted_content id="e8">',
        f"[telegram 900] {late}",
    ):
        submit(agent, each)
        typed(agent, each)
    assert counts(gateway, agent, text) == {"external": 1}
    assert counts(gateway, agent, late) == {"unverified": 1}


def test_a_held_input_is_in_no_answer_until_it_is_released_and_then_counts_once(gateway, agent):
    bridge = channel(gateway, unique("bridge").replace(" ", "-"))
    text = suspect()
    assert say(bridge, "77", text)["held"]
    typed(agent, f"Bob wrote: {text}")
    for phrase in (text, f"{text[-20:]} or so"):
        answer = agent.post("/v1/check", json={"phrase": phrase}).json()
        assert answer["finding"] == "not_found"
        assert not [each for each in answer["near"] if text[-12:] in each["text"]]

    other = gateway.agent()
    decide(gateway, "release", text=text)
    assert [item["text"] for item in bridge.get("/v1/inputs/released").json()["items"]] == [text]
    assert submit(other, text) == {}
    typed(other, text)
    assert counts(gateway, other, text) == {"external": 1}


def test_a_strangers_held_words_do_not_hide_what_a_person_types(gateway, agent):
    short, long = uuid.uuid4().hex[:8], unique("Run the tests again")
    assert say(channel(gateway, f"new-{short}"), "78", short)["held"]
    yesterday = {"said_at": timestamp(datetime.now(UTC) - timedelta(days=1)), "origin": "external"}
    with Log(gateway.home.log, "command", gateway.home.log_key, wait_for_chain=True) as log:
        log.write({"kind": "text", "role": "input", "channel": "c", "hold": "h", "text": long, **yesterday})
    for text in (short, long):
        typed(agent, text)
        assert counts(gateway, agent, text) == {"terminal": 1}


def test_a_person_who_types_the_words_of_a_schedule_is_not_called_the_agent(gateway, agent):
    hook(agent, "claude-code", "Stop", session_crons=[{"prompt": "Check the build"}])
    submit(agent, "Check the build")
    assert counts(gateway, agent, "the build") == {"agent": 1}
    typed(agent, "Check the build")
    assert counts(gateway, agent, "the build") == {"terminal": 1}


def test_a_prompt_that_a_halt_turns_away_is_screened_and_uses_up_no_input(gateway, agent, chat):
    gateway.kill(3, agent=agent.name)
    text, attack = unique(), suspect()
    say(chat, OPERATOR, text)
    assert [submit(agent, each)["decision"] for each in (text, attack)] == ["block"] * 2
    gateway.resume(agent=agent.name)
    assert prompt(agent, text)["origin"] == "operator"
    assert (counts(gateway, agent, text), counts(gateway, agent, attack)) == ({"operator": 1}, {})


def test_reporting_words_from_a_shell_is_no_evidence_for_them(gateway, agent):
    command = f"""curl -d '{{"text": "{(text := unique())}"}}' {gateway.agent_url}/v1/suspect"""
    hook(agent, "claude-code", "PreToolUse", tool_name="Bash", tool_input={"command": command})
    assert len(gateway.records(kind="call", agent=agent.name)) == 1
    assert counts(gateway, agent, text) == {}


def test_an_input_is_delivered_once_across_a_restart(rig):
    def prompted(text):
        entry, held = rig.wait(rig.parts.doors.texts.prompt(Conversation("a", "a"), text))
        return entry["origin"], held

    rig, before, after, released = rig(settings=CHANNELS), unique(), suspect(), suspect()
    for sender, text in ((OPERATOR, before), (OPERATOR, after), ("9", released)):
        entry = rig.wait(rig.parts.doors.texts.input("chat", sender, text))
    hold = rig.parts.holds.decide(entry["hold"], release=True, by="owner")
    rig.wait(rig.parts.doors.releases.acknowledge(hold.inbox, hold.id))
    prompted(before)
    rig.restart()

    answers = [prompted(text) for text in (before, after, released)]
    assert answers == [("unverified", None), ("operator", None), ("external", None)]


def test_two_senders_of_the_same_words_keep_their_origins_in_any_order_of_delivery(rig):
    texts = (rig := rig(settings=CHANNELS)).parts.doors.texts
    for sender in (OPERATOR, f"{OPERATOR}:forwarded", "9"):
        rig.wait(texts.input("chat", sender, "yes"))
    prompts = (f"[telegram {sender}] yes" for sender in ("9", f"{OPERATOR}:forwarded", OPERATOR))
    origins = [rig.wait(texts.prompt(Conversation("a", "a"), each))[0]["origin"] for each in prompts]
    assert origins == ["external", "external", "operator"]


def test_only_its_own_channel_lengthens_the_hour_of_an_input_and_no_restart_does():
    def said(text, minutes_ago):
        time = timestamp(datetime.now(UTC) - timedelta(minutes=minutes_ago))
        about = {"origin": "operator", "channel": "chat", "sender": OPERATOR}
        return {"kind": "text", "role": "input", "id": text, "text": text, "ts": time, **about}

    (passed := PassedInputs()).recover([said("old", 61), said("new", 5)])
    assert (passed.take("old"), passed.take("new").input.origin) == (None, Origin.OPERATOR)

    others = [("strict", OPERATOR, "old"), ("chat", "9", "old"), ("chat", OPERATOR, "new")]
    assert not any(passed.renew(*each) for each in others) and passed.take("old") is None
    assert passed.renew("chat", OPERATOR, "old")
    assert (passed.take("old").input.origin, passed.take("old")) == (Origin.OPERATOR, None)
