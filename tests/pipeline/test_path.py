"""The path of a call, with no server."""

import pytest

from gateway.base.call import Call
from gateway.base.refusal import Refusal
from gateway.state.pins import Pin
from tests.rig import eventually, mail

SEND = {"door": "http", "method": "POST", "path": "/send"}


def test_an_allowed_call_is_on_record_before_it_is_sent_and_has_its_result_after(rig):
    rig, on_record = rig(), []

    async def forward():
        on_record.extend(record["kind"] for record in rig.records(agent="secretary"))

    ran = rig.call("mail", door="http", method="GET", path="/messages/1", attempt={"forward": forward})

    assert (ran.code, on_record) == ("ran", ["call"])
    assert [(each["outcome"], each["text"]) for each in rig.records(kind="result")] == [("completed", "ok")]


def test_a_call_that_matches_nothing_is_denied_and_not_sent(rig):
    rig = rig()

    assert rig.call("mail", door="http", method="PUT", path="/filters").code == "denied"
    assert (rig.sent, rig.cards()) == ([], [])


def test_an_approval_outlasts_a_restart_and_is_spent_once(rig):
    rig = rig()
    rig.approve(rig.call("mail", mail.MAIL, **SEND))
    rig.restart()

    assert [rig.call("mail", mail.MAIL, **SEND).code for _ in range(2)] == ["ran", "approval_pending"]
    assert len(rig.sent) == 1


def test_a_kill_voids_an_approval(rig):
    rig = rig()
    rig.approve(rig.call("mail", mail.MAIL, **SEND))
    rig.kill(2)
    assert rig.call("mail", mail.MAIL, **SEND).code == "stopped"
    rig.resume()

    assert (rig.call("mail", mail.MAIL, **SEND).code, rig.sent) == ("approval_pending", [])


def test_a_deny_that_is_saved_while_a_call_waits_beats_its_approval(rig):
    rig = rig(settings="wait: 60s")
    waiting = rig.begin(rig.calling("mail", mail.MAIL, **SEND))
    [card] = eventually(rig.cards)
    rig.change_policy(mail.POLICY + "  - {id: no-mail, match: {tool: mail, path: /send}}\n")
    rig.approve(card.id)

    assert (waiting.result().code, rig.sent) == ("denied", [])


@pytest.mark.parametrize("code", ["pinned", "denied"])
def test_a_standing_check_refuses_once_a_pin_or_a_deny_covers_its_call(rig, code):
    rig, call = rig(), Call("look_up", agent="secretary")
    standing_check = rig.parts.doors.pipeline.standing_check
    check = standing_check(call)
    check()

    if code == "pinned":
        rig.parts.pins.add(Pin(tool="look_up", created_by="owner"))
    else:
        rig.change_policy(mail.POLICY + "  - {id: no-look-up, match: {tool: look_up}}\n")

    for refuses in (check, lambda: standing_check(call)):
        with pytest.raises(Refusal) as refused:
            refuses()
        assert refused.value.code == code
