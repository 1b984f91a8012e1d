"""One budget through the real doors, and as the operator sees it."""

import json
from contextlib import closing

from tests.doors.mcp.mcp_kit import STDIO, Mcp, code, said, settings
from tests.rig import Gateway, eventually, refusal

POLICY = """\
actions:
  - id: pay
    class: billing
    match: {tool: [bank, "shop.send*"]}
    budget: {arg: amount, max: 100, per: month}
"""


def test_a_budget_holds_across_the_doors_and_shows_on_the_card(tmp_path, upstream):
    upstreams = {"bank": {"url": upstream.url}, "shop": {"mcp": {"command": STDIO}}}
    with closing(Gateway(tmp_path / "home", settings(upstreams), POLICY).start()) as gateway:
        agent, operator = gateway.agent(), gateway.operator
        shop = Mcp(agent, "shop")

        def hook():
            asked = {
                "hook_event_name": "PreToolUse",
                "tool_name": "mcp__shop__send",
                "tool_input": {"amount": 60, "text": "Paid."},
            }
            return agent.post("/hooks/claude-code", json=asked).json()

        def pay(form):
            return agent.post(
                "/proxy/bank/", content=form, headers={"content-type": "application/x-www-form-urlencoded"}
            )

        card = pay("amount=50").json()["approval_id"]
        assert "waiting for the operator" in json.dumps(hook())
        gateway.approve(gateway.cards(agent)[0]["id"])
        assert "deny" not in json.dumps(hook())
        assert said(shop.call("send", amount=60, text="Paid.")) == "Paid."

        assert refusal(pay("amount=1&amount=40")) == (403, "over_budget")
        assert refusal(pay("amount=NaN")) == (403, "denied")
        assert code(shop.call("send", amount=41)) == "over_budget"
        assert [each["id"] for each in gateway.cards(agent)] == [card]
        [shown] = operator.get(f"/v1/approvals/{card}").json()["budgets"]
        assert (shown["used"], shown["amount"], shown["fits"]) == ("60", "50", False)

        corrected = gateway.command("budgets", "set", "pay", "10.5", token=operator.token)
        assert corrected.stdout.splitlines()[1].split()[:4] == ["pay", "amount", "10.5", "89.5"]
        assert refusal(operator.post("/v1/budgets/pay", json={"used": "-1"})) == (422, "invalid_request")
        gateway.approve(card)
        assert pay("amount=50").status_code == 200

        ran = operator.post(
            f"/v1/approvals/{pay('amount=30').json()['approval_id']}/approve", json={"run": True}
        )
        assert ran.is_success
        assert eventually(lambda: pay("amount=30").headers.get("anchorgate-replayed"))
        assert operator.get("/v1/budgets").json()["items"][0]["used"] == "90.5"
