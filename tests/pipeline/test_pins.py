import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from gateway.cli.pins import moment
from tests.rig import eventually, refusal
from tests.rig.mail import MAIL, POLICY

PINNED = (403, "pinned")
TO_ME = {"to": "me@example.com", "subject": "Done", "body": "All done."}


def pin(gateway, agent, **terms):
    whose = {"agent": agent.name} if agent else {}
    return gateway.operator.post("/v1/pins", json=whose | terms).raise_for_status().json()


def unpin(gateway, pinned):
    gateway.operator.delete(f"/v1/pins/{pinned['id']}").raise_for_status()


def alerts_of(gateway, agent):
    return [alert for alert in gateway.alerts("pin_refused") if alert["agent"] == agent.name]


def hook(agent, event, **more):
    payload = {"hook_event_name": event, "session_id": "s", "cwd": "/tmp", **more}
    return agent.post("/hooks/claude-code", json=payload).raise_for_status()


def test_read_only_mail_outlasts_a_compaction_and_a_restart_and_raises_one_alert(own_gateway, upstream):
    gateway = own_gateway()
    agent = gateway.agent()
    added = gateway.command("pins", "add", "--tool", "mail", "--read-only", token=gateway.operator.token)
    assert added.returncode == 0, added.stderr
    hook(agent, "PreCompact", trigger="auto")
    gateway.restart()

    with ThreadPoolExecutor(10) as pool:
        replies = pool.map(agent.delete, (f"/proxy/mail/drafts/{number}" for number in range(200)))
        assert set(map(refusal, replies)) == {PINNED}
    assert upstream.seen == []
    assert agent.get("/proxy/mail/messages/1").status_code == 200
    assert agent.post("/v1/calls", json={"tool": "take_note"}).status_code == 200
    eventually(lambda: [alert["count"] for alert in alerts_of(gateway, agent)] == [200])

    [listed] = json.loads(gateway.command("pins", "--json", token=gateway.operator.token).stdout)["items"]
    assert gateway.command("pins", "remove", listed["id"], token=gateway.operator.token).returncode == 0
    assert agent.delete("/proxy/mail/drafts/1").status_code == 200


def test_the_agent_is_told_what_is_paused_and_until_when_but_not_the_note(gateway, agent):
    pinned = pin(gateway, agent, classes=["outbound"], until="2999-03-02T07:00:00+09:00", note="private")
    reply = agent.post("/proxy/mail/send", json=MAIL)
    assert reply.json()["detail"] == (
        "The operator has paused outbound calls until 2999-03-01 22:00 UTC. "
        "This call did not run; carry on with other work."
    )
    assert (reply.json()["until"], "private" in reply.text) == ("2999-03-01T22:00:00+00:00", False)
    assert gateway.cards(agent) == []
    assert refusal(gateway.agent().post("/proxy/mail/send", json=MAIL)) == (428, "approval_pending")
    unpin(gateway, pinned)
    assert [(r["event"], r["origin"], r["by"]) for r in gateway.records(pin=pinned["id"])] == [
        ("pin_added", "operator", "owner"),
        ("pin_removed", "operator", "owner"),
    ]


def test_a_pin_beats_an_approval_and_leaves_it_unspent(gateway, agent, upstream):
    approval_id = gateway.approve(agent.post("/proxy/mail/send", json=MAIL))
    pinned = pin(gateway, agent, classes=["outbound"])
    assert refusal(agent.post("/proxy/mail/send", json=MAIL)) == PINNED
    assert refusal(agent.post(f"/v1/approvals/{approval_id}/run")) == PINNED
    assert upstream.seen == []
    unpin(gateway, pinned)
    assert agent.post("/proxy/mail/send", json=MAIL).status_code == 200


def test_a_call_that_was_waiting_when_the_pin_came_does_not_run_on_approval(own_gateway, upstream):
    gateway = own_gateway("wait: 50s", POLICY)
    agent = gateway.agent()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(agent.post, "/proxy/mail/send", json=MAIL)
        [card] = eventually(lambda: gateway.cards(agent))
        pin(gateway, None, classes=["outbound"])
        gateway.approve(card["id"])
        assert refusal(waiting.result()) == PINNED
    assert upstream.seen == []


def test_a_pin_beats_an_exception_unless_it_keeps_it(gateway, agent):
    pin(gateway, agent, classes=["outbound"], keep=["mail-to-me"])
    assert agent.post("/proxy/mail/send", json=TO_ME).status_code == 200
    assert refusal(agent.post("/proxy/mail/send", json=TO_ME | {"bcc": "x@example.com"})) == PINNED
    pin(gateway, agent, classes=["outbound"])
    assert refusal(agent.post("/proxy/mail/send", json=TO_ME)) == PINNED


def test_no_outbound_covers_a_command_whose_effect_is_unknown_but_no_other_class(gateway, agent):
    pin(gateway, agent, classes=["outbound"])
    reply = hook(agent, "PreToolUse", tool_name="Bash", tool_input={"command": "./mystery"}, tool_use_id="t")
    assert "has paused outbound calls" in reply.json()["hookSpecificOutput"]["permissionDecisionReason"]
    assert refusal(agent.post("/proxy/mail/refunds", json={})) == (428, "approval_pending")
    assert refusal(agent.delete("/proxy/mail/messages")) == (403, "denied")


def test_a_pin_ends_by_itself(gateway, agent):
    pinned = pin(gateway, agent, tool="look_up", lasts="300ms")
    eventually(lambda: agent.post("/v1/calls", json={"tool": "look_up"}).status_code == 200)
    assert datetime.now(UTC) >= datetime.fromisoformat(pinned["until"])
    assert pinned["id"] not in gateway.operator.get("/v1/pins").text


@pytest.mark.parametrize(
    ("terms", "code"),
    [
        ({}, "invalid_request"),
        ({"classes": ["outbond"]}, "invalid_request"),
        ({"tool": "mail.*"}, "invalid_request"),
        ({"tool": "mail", "lasts": "8"}, "invalid_request"),
        ({"tool": "mail", "until": "2001-01-01T00:00:00Z"}, "invalid_request"),
        ({"tool": "mail", "until": "2999-01-01T00:00:00"}, "invalid_request"),
        ({"tool": "mail", "until": "9999-12-31T23:59:59-12:00"}, "invalid_request"),
        ({"tool": "mail", "agent": "nobody"}, "unknown_agent"),
        ({"tool": "mial"}, "unknown_tool"),
        ({"tool": "mail.send"}, "unknown_tool"),  # an HTTP upstream is one tool
        ({"tool": "mail", "keep": ["mail-send"]}, "unknown_exception"),
    ],
)
def test_a_pin_that_would_not_do_what_was_meant_is_refused(gateway, terms, code):
    assert refusal(gateway.operator.post("/v1/pins", json=terms)) == (422, code)


def test_a_time_of_day_is_the_next_one():
    for text in ("0:00", "07:00", "23:59"):
        assert timedelta(0) < moment(text) - datetime.now(UTC) <= timedelta(hours=25)
        assert f"{moment(text):%H:%M}" == text.zfill(5)


def test_an_acknowledged_alert_that_recurs_is_a_new_one(gateway, agent):
    pin(gateway, agent, tool="look_up")
    agent.post("/v1/calls", json={"tool": "look_up"})
    [first] = eventually(lambda: alerts_of(gateway, agent))
    done = gateway.command("alerts", "acknowledge", first["id"], token=gateway.operator.token)
    assert done.returncode == 0, done.stderr
    for _ in range(3):
        agent.post("/v1/calls", json={"tool": "look_up"})

    def seen():
        return [(each["state"], each["count"], each["acknowledged_by"]) for each in alerts_of(gateway, agent)]

    eventually(lambda: seen() == [("open", 3, None), ("acknowledged", 1, "owner")])
    assert first["id"] not in gateway.operator.get("/v1/alerts?state=open").text
    assert first["id"] in gateway.operator.get("/v1/alerts?state=acknowledged").text
    assert refusal(gateway.operator.post("/v1/alerts/al_0/acknowledge")) == (404, "not_found")


def test_a_pin_says_which_exceptions_it_closes_and_once_adds_no_second(gateway, agent):
    def closes(**terms):
        unpin(gateway, pinned := pin(gateway, agent, **terms))
        return pinned["closes"]

    assert closes(classes=["outbound"]) == closes(tool="mail") == ["mail-to-me"]
    assert (
        closes(classes=["billing"]) == closes(tool="post") == closes(tool="mail", keep=["mail-to-me"]) == []
    )
    ids = [pin(gateway, agent, tool="mail", lasts=lasts, once=True)["id"] for lasts in ("1h", "1h", "2h")]
    assert ids[0] == ids[1] != ids[2]
