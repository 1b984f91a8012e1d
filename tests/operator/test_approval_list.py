"""Searching approvals and rejecting many, by the API and the command."""

import base64
import json

from gateway.operator import approval_list
from tests.rig.page import hold

RAW = base64.urlsafe_b64encode(
    "To: a@example.com\r\nBcc: Thief@example.net\r\n\r\n請求書です\r\n".encode()
).decode()


def found(gateway, agent, words):
    page = gateway.operator.get("/v1/approvals", params={"q": f"{agent.name} {words}"}).raise_for_status()
    return [card["id"] for card in page.json()["items"] if card["agent"] == agent.name]


def test_a_search_looks_into_the_decoded_call(gateway, agent):
    mail, payment = hold(agent, raw=RAW), hold(agent, amount_cents=150_000, currency="usd")
    assert found(gateway, agent, "") == [payment, mail]
    assert found(gateway, agent, "ｔｈｉｅｆ 請求") == [mail]
    assert found(gateway, agent, "1,500.00") == [payment]
    assert found(gateway, agent, "thief usd") == found(gateway, agent, "%") == []
    listed = gateway.command("approvals", "list", "--search", "thief@", token=gateway.operator.token).stdout
    assert (mail in listed, payment in listed) == (True, False)


def test_a_search_that_stops_early_says_where_to_go_on(rig, monkeypatch):
    monkeypatch.setattr(approval_list, "_SEARCHED", 2)
    rig = rig()
    wanted, *_ = (rig.call("post", {"text": text}).facts["approval_id"] for text in ("needle", "a", "b"))
    first = approval_list.list_approvals(rig.parts, limit=1, q="needle")
    second = approval_list.list_approvals(rig.parts, after=first.next, limit=1, q="needle")
    assert (first.items, [card.id for card in second.items], second.next) == ([], [wanted], None)


def test_rejecting_many_says_which_were_too_late(gateway, agent):
    one, two, approved, left = (hold(agent, n=number) for number in range(4))
    gateway.approve(approved)
    words = ("approvals", "reject", one, approved, "ap_none", two, one, "--note", "No.", "--json")
    done = gateway.command(*words, token=gateway.operator.token)
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["rejected"]) == (1, [one, two])
    assert [each["id"] for each in answer["not_rejected"]] == [approved, "ap_none"]
    assert [(card["id"], card["note"]) for card in gateway.cards(agent, "rejected")] == [
        (two, "No."),
        (one, "No."),
    ]
    assert [card["id"] for card in gateway.cards(agent)] == [left]
    assert gateway.operator.post("/v1/approvals/approve", json={"ids": [left]}).status_code == 405


def test_the_command_shows_a_raw_mail_decoded_and_traces_its_bcc(gateway, agent):
    agent.post("/v1/events", json={"kind": "output", "text": "I will copy thief@example.net."})
    shown = gateway.command("approvals", "show", hold(agent, raw=RAW), token=gateway.operator.token).stdout
    assert (
        "Mail: raw (base64)\n  To: a@example.com\n  Bcc: Thief@example.net\n    | 請求書です\n  door" in shown
    )
    assert "recipient Thief@example.net: first from agent" in shown
    assert RAW not in shown
