"""From a card to an entry in the policy, by the route and by the command."""

from tests.rig import mail


def ask(agent, path="/send", **changes):
    return agent.post(f"/proxy/mail{path}", json=mail.MAIL | changes, headers={"x-account": "work"})


def suggestion(gateway, pending):
    return gateway.operator.get(f"/v1/approvals/{pending.json()['approval_id']}/suggestion").json()


def test_the_commands_output_can_be_pasted_and_does_what_it_says(gateway, agent):
    rejected = ask(agent, subject="Not this").json()["approval_id"]
    gateway.operator.post(f"/v1/approvals/{rejected}/reject")
    ask(agent, to="other@example.com")
    pending = ask(agent)

    week = suggestion(gateway, pending)["last_week"]
    by_state = {"pending": 1, "rejected": 1}
    assert week == {"cards": 3, "spared": 2, "by_state": by_state, "rejected": [rejected], "is_whole": True}
    assert "moves money" in suggestion(gateway, ask(agent, "/refunds"))["why_not"]

    done = gateway.command(
        "approvals", "suggest", pending.json()["approval_id"], token=gateway.operator.token
    )
    assert rejected in done.stdout and "x-account: work" in done.stdout
    gateway.change_policy(mail.POLICY.replace("exceptions:\n", f"exceptions:\n{done.stdout}"))

    assert [ask(agent, body="New.").status_code, ask(agent, to="other@example.com").status_code] == [200, 428]
    assert "already lets" in suggestion(gateway, pending)["why_not"]
