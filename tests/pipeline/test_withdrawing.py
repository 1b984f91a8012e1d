"""Taking a decision back, and what the operator is told of an approval that nobody used."""

import shutil
from contextlib import closing
from datetime import timedelta

import pytest
from sqlmodel import update

from gateway.state.approvals import WrongState
from gateway.state.database import open_database
from gateway.state.tables import Approval, now
from tests.rig import eventually, refusal
from tests.rig.mail import MAIL, POLICY


def send(agent):
    return agent.post("/proxy/mail/send", json=MAIL)


def decide(gateway, approval_id, verb, **body):
    return gateway.operator.post(f"/v1/approvals/{approval_id}/{verb}", json=body or None)


def age(rig):
    with rig.parts.database.writing() as session:
        session.exec(update(Approval).values(expires_at=now() - timedelta(seconds=1)))


def test_a_decision_can_be_withdrawn_until_it_is_spent(gateway, agent, upstream):
    card = send(agent).json()["approval_id"]
    assert refusal(decide(gateway, card, "withdraw")) == (409, "not_decided")

    for verb in ("approve", "reject"):
        decide(gateway, card, verb, note="A slip of the thumb.").raise_for_status()
        withdrawn = decide(gateway, card, "withdraw").json()
        assert (withdrawn["state"], withdrawn["note"], withdrawn["decided_by"]) == ("pending", None, None)
        again = send(agent)
        assert (again.status_code, again.json()["approval_id"]) == (428, card)
        assert "anchorgate-approvals" not in again.headers
    assert upstream.seen == []

    gateway.approve(card)
    assert send(agent).status_code == 200
    assert refusal(decide(gateway, card, "withdraw")) == (409, "approval_spent")
    assert [each["by"] for each in gateway.records(approval=card, event="withdrawn")] == ["owner"] * 2


def test_a_rejected_call_that_comes_back_says_so_with_the_note(gateway, agent):
    def rejected_before(**changes):
        card = agent.post("/proxy/mail/send", json=MAIL | changes).json()["approval_id"]
        return gateway.operator.get(f"/v1/approvals/{card}").json()["rejected_before"]

    decide(gateway, rejected := send(agent).json()["approval_id"], "reject", note="Not before Monday.")
    with closing(open_database(gateway.home)) as database, database.writing() as session:
        session.exec(update(Approval).filter_by(id=rejected).values(expires_at=now()))

    found = [rejected_before(), rejected_before(body="Attached!")]
    assert [(each["id"], each["note"], each["is_same"]) for each in found] == [
        (rejected, "Not before Monday.", is_same) for is_same in (True, False)
    ]
    assert rejected_before(to="x@y.test", subject="Lunch", body="At noon?") is None
    shown = gateway.command("approvals", "show", gateway.cards(agent)[-1]["id"], token=gateway.operator.token)
    assert f"rejected before, on {rejected} by owner: Not before Monday." in shown.stdout


def test_the_command_withdraws(gateway, agent):
    card = gateway.approve(send(agent))
    done = gateway.command("approvals", "withdraw", card, token=gateway.operator.token)
    assert done.stdout.startswith(f"{card}  pending"), done.stderr


def test_a_rejection_that_has_run_out_cannot_displace_the_calls_new_card(rig):
    rig = rig()
    rejected = rig.reject(rig.call("post"))
    age(rig)
    newer = rig.call("post").facts["approval_id"]

    with pytest.raises(WrongState):
        rig.parts.approvals.withdraw(rejected, by="owner")
    assert [card.id for card in rig.cards()] == [newer]


@pytest.mark.parametrize("then", ["nothing", "approved again"])
def test_a_database_from_before_the_withdrawal_does_not_bring_the_approval_back(rig, tmp_path, then):
    rig = rig()
    card = rig.approve(rig.call("post"))
    rig.restart(lambda: shutil.copy(rig.home.database, tmp_path / "old.db"))
    rig.parts.approvals.withdraw(card, by="owner")
    if then == "approved again":
        rig.approve(card)

    rig.restart(lambda: shutil.copy(tmp_path / "old.db", rig.home.database))

    assert rig.call("post").code == "approval_pending"
    assert rig.records(event="reconciled")[-1]["mended"] == {"withdrawn": [card]}


@pytest.mark.parametrize("has_restarted", [False, True])
def test_a_card_ends_when_a_changed_policy_lets_its_repeat_run(rig, has_restarted):
    rig = rig()
    approved, pending, other = (rig.call("post", {"n": number}).facts["approval_id"] for number in range(3))
    rig.approve(approved)
    rig.change_policy(POLICY.replace("id: post, class: outbound", "id: post, class: local"))
    if has_restarted:
        rig.restart()

    def repeat():
        assert [rig.call("post", {"n": number}).code for number in range(2)] == ["ran", "ran"]
        return len(rig.cards("void")) == 2

    eventually(repeat)

    assert {card.id: card.outcome["code"] for card in rig.cards("void")} == {
        approved: "allowed",
        pending: "allowed",
    }
    assert [card.id for card in rig.cards()] == [other]


def test_a_card_ends_likewise_if_its_tools_name_has_a_space(rig):
    policy = POLICY.replace("[post, send_email]", "[post*]")
    rig = rig(policy)
    card = rig.call("post a note").facts["approval_id"]
    rig.change_policy(policy.replace("id: post, class: outbound", "id: post, class: local"))
    rig.restart()

    assert rig.call("post a note").code == "ran"
    assert [each.id for each in rig.cards("void")] == [card]


def test_the_operator_hears_of_approvals_that_lapsed_and_of_no_other_card(rig):
    rig = rig()
    approved = [rig.approve(rig.call("post", {"n": number})) for number in range(3)]
    others = [rig.reject(rig.call("post", {"n": 3})), rig.call("post", {"n": 4}).facts["approval_id"]]
    age(rig)

    rig.call("post", {"n": 0})  # This finds its own approval overdue, before the sweep does.
    rig.parts.approvals.sweep()
    rig.parts.approvals.sweep()
    rig.restart()

    texts = [alert["text"] for alert in rig.records(signal="approval_lapsed")]
    assert [[card for card in approved + others if card in text] for text in texts] == [
        approved[:1],
        approved[1:],
    ]
