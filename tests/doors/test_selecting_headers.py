def test_a_call_for_another_account_is_refused_and_not_run_on_ours(agent, upstream):
    response = agent.get("/proxy/mail/messages", headers={"Stripe-Account": "acct_1"})
    assert (response.status_code, response.json()["code"], upstream.seen) == (400, "unpassed_header", [])


def test_the_apis_version_is_passed_on(agent, upstream):
    agent.get("/proxy/mail/messages", headers={"Stripe-Version": "2025-01-01"})
    assert upstream.seen[0].headers["stripe-version"] == "2025-01-01"


def test_an_approval_is_bound_to_the_apis_version(gateway, agent):
    for version in ("1", "1", "2"):
        agent.post("/proxy/mail/send", json={"to": "a@b.example"}, headers={"Stripe-Version": version})
    assert sorted(card["call"]["headers"]["stripe-version"] for card in gateway.cards(agent)) == ["1", "2"]
