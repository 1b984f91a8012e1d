"""What one replica is told holds on the other."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx

from gateway.client import Client
from tests.rig import eventually, mail, postgres, refusal
from tests.rig.postgres import needs_postgres
from tests.server.replicas.replicas_kit import agent_at, read, send, sent

pytestmark = needs_postgres


def test_fifty_racing_retries_of_one_approval_run_once(pair, upstream):
    agents = agent_at(*pair)
    approval = pair[1].approve(send(agents[0]))
    with ThreadPoolExecutor(50) as pool:
        replies = list(pool.map(send, agents * 25))
    assert sorted(reply.status_code for reply in replies) == [200] + [428] * 49
    assert len(sent(upstream)) == 1
    assert sum(len(replica.records(approval=approval, event="spent")) for replica in pair) == 1
    assert [card["repeat_of"] for card in pair[0].cards(agents[0])] == [approval]


def test_an_approval_given_on_one_wakes_the_call_that_waits_on_the_other(pair, patient, upstream):
    b, agent = pair[1], patient.agent()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(send, agent)
        b.approve(eventually(lambda: b.cards(agent))[0]["id"])
        assert waiting.result().status_code == 200
    assert len(sent(upstream)) == 1


def test_a_decision_is_withdrawn_and_a_call_is_run_on_one_replica_for_both(pair, upstream):
    a, b = pair
    agents = agent_at(a, b)
    card = f"/v1/approvals/{send(agents[0]).json()['approval_id']}"
    for verb in ("reject", "approve"):
        a.operator.post(f"{card}/{verb}").raise_for_status()
        b.operator.post(f"{card}/withdraw").raise_for_status()
        a.restart()  # It checks the tables against its own log, which lacks the withdrawal.
        a.wait_until_ready()
        assert refusal(send(agents[0])) == (428, "approval_pending")

    with ThreadPoolExecutor(12) as pool:
        presses = [pool.submit(each.operator.post, f"{card}/approve", json={"run": True}) for each in pair]
        eventually(lambda: sent(upstream))
        repeats = list(pool.map(send, agents * 5))
    repeats.append(send(agents[1]))

    assert 200 in [each.result().status_code for each in presses]
    assert [each.status_code for each in repeats].count(200) == 1
    assert (len(sent(upstream)), a.cards(agents[0])) == (1, [])


def test_a_kill_on_one_stops_both_and_so_does_a_resume_on_the_other(pair, upstream):
    a, b = pair
    agents = agent_at(a, b)
    a.approve(send(agents[0]))
    upstream.on("/messages/slow")(lambda handler: handler.hang())
    with ThreadPoolExecutor() as pool:
        under_way = pool.submit(agents[1].get, "/proxy/mail/messages/slow")
        eventually(lambda: any(seen.target == "/messages/slow" for seen in upstream.seen))
        killed = a.kill(3)
        assert refusal(under_way.result()) == (424, "outcome_unknown")
    assert [refusal(read(agent)) for agent in agents] == [(423, "stopped")] * 2
    for replica in pair:
        eventually(lambda: replica.roll() == {"a": (True, True), "b": (True, True)})  # noqa: B023
        eventually(lambda: all(step["state"] != "running" for step in replica.status()["steps"]))  # noqa: B023
        steps = {step["name"]: step["state"] for step in replica.status()["steps"]}
        assert (steps["replicas"], steps["snapshot"], steps["latch"]) == ("verified",) * 3
        assert replica.status()["epoch"] == killed["epoch"]

    page = b.page("/kill")
    assert ('data-replica="a"' in page, page.count("Order in force")) == (True, 2)

    assert b.resume()["epoch"] > killed["epoch"]
    eventually(lambda: all(read(agent).is_success for agent in agents))
    assert (send(agents[1]).status_code, sent(upstream)) == (428, [])


def test_a_session_of_the_page_and_its_end_hold_on_both(pair):
    a, b = (replica.client(replica.operator_url, None) for replica in pair)
    headers = {"hx-request": "true", "host": "localhost"}  # Both are reached by one address.
    signed_in = a.post("/sign-in", data={"token": pair[0].operator.token}, headers=headers)
    headers["anchorgate-key"] = signed_in.headers["anchorgate-key"]
    headers["cookie"] = signed_in.headers["set-cookie"].partition(";")[0]
    assert b.get("/", headers=headers).status_code == 200
    b.post("/sign-out", headers=headers).raise_for_status()
    eventually(lambda: a.get("/", headers=headers).status_code == 401)


def test_kills_that_race_on_two_replicas_both_stand(pair):
    names = [replica.agent().name for replica in pair]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda replica, name: replica.kill(2, agent=name), pair, names))
    eventually(lambda: all(replica.status()["agents"] == dict.fromkeys(names, 2) for replica in pair))
    eventually(lambda: pair[0].status()["epoch"] == pair[1].status()["epoch"])


def test_a_token_works_everywhere_until_it_is_revoked_anywhere(pair):
    agents = agent_at(*pair)
    assert [read(agent).status_code for agent in agents] == [200, 200]
    assert pair[1].command("token", "revoke", agents[0].name).returncode == 0
    assert [refusal(read(agent)) for agent in agents] == [(401, "unauthenticated")] * 2


def test_a_pin_set_on_one_holds_on_the_other_and_can_be_removed_there(pair):
    a, b = pair
    agents = agent_at(a, b)
    pin = (
        a.operator.post("/v1/pins", json={"agent": agents[0].name, "tool": "mail"}).raise_for_status().json()
    )
    eventually(lambda: read(agents[1]).json().get("code") == "pinned")
    b.operator.delete(f"/v1/pins/{pin['id']}").raise_for_status()
    eventually(lambda: read(agents[0]).is_success)


def test_a_limit_counts_the_calls_at_both(pair):
    replies = [send(agent, to="me@example.com") for agent in agent_at(*pair) * 3]
    assert [reply.status_code for reply in replies] == [200] * 3 + [403] * 3


def test_a_held_sender_is_shunned_at_both_and_a_released_text_is_handed_over_once(pair):
    a, b = pair
    token, agent, text = a.issue("chat", "channel"), b.agent(), "before \0 after"
    bridges = [replica.client(replica.agent_url, token) for replica in pair]
    assert bridges[0].post("/v1/inputs", json={"sender": "x@example.com", "text": text}).json()["held"]
    eventually(lambda: send(agent, to="x@example.com").json()["code"] == "input_held")

    [hold] = b.operator.get("/v1/holds").json()["items"]
    a.operator.post(f"/v1/holds/{hold['id']}/release").raise_for_status()
    [item] = eventually(lambda: bridges[1].get("/v1/inputs/released").json()["items"])
    assert (item["text"], bridges[0].get("/v1/inputs/released").json()["items"]) == (text, [])


def test_a_compaction_reported_at_one_is_owed_its_brief_at_the_other(pair):
    agents = agent_at(*pair)
    hook = {"hook_event_name": "PostCompact", "session_id": "s", "compact_summary": "So far, so good."}
    agents[0].post("/hooks/claude-code", json=hook).raise_for_status()
    eventually(lambda: read(agents[1]).json().get("code") == "reground_required")
    assert read(agents[1]).is_success


def test_an_allowed_call_costs_no_sql(pair):
    a = pair[0]
    agent = a.agent()

    def statements(calls):
        """Queries, and executions of prepared ones, on any connection but the lease's and the indexer's."""
        start = len(a.wire.sent)
        assert all(call().is_success for call in calls)
        signs = (b"anchorgate membership", b"log_format")
        keepers = {connection for connection, data in a.wire.sent if any(sign in data for sign in signs)}
        return sum(
            data[:1] in b"QPB" for connection, data in a.wire.sent[start:] if connection not in keepers
        )

    allowed = [
        lambda: read(agent),
        lambda: agent.post("/v1/calls", json={"tool": "look_up", "args": {}}),
    ] * 10
    assert statements([lambda: send(agent, to="me@example.com")]) > 0
    assert eventually(lambda: statements(allowed) == 0)  # a chore may fall into one round


def test_a_warden_that_calls_one_replica_is_known_to_the_other(pair):
    a, b = pair
    agent, warden = a.agent(), a.client(a.operator_url, a.issue("host", "warden"))
    report = {"epoch": None, "agents": {agent.name: {"stage": 0, "steps": [], "faults": []}}}
    warden.post("/v1/warden", json=report).raise_for_status()
    eventually(lambda: b.status()["wardens"][0]["answering"])
    assert b.status()["wardens"][0]["agents"] == {agent.name: 0}
    assert a.command("token", "revoke", "host").returncode == 0


def test_differing_policies_show(pair):
    a, b = pair

    def policies():
        return {each["policy"] for each in a.status()["replicas"]}

    b.change_policy(mail.POLICY + "unmatched: approve\n")
    eventually(lambda: len(policies()) == 2)
    b.change_policy(mail.POLICY)
    eventually(lambda: len(policies()) == 1)


def test_each_home_writes_chains_of_its_own_and_none_holds_the_password(pair):
    chains = [{record["chain"] for record in replica.records()} for replica in pair]
    assert ("gateway-a" in chains[0], "gateway-b" in chains[1], chains[0] & chains[1]) == (True, True, set())
    password = postgres.cluster().password
    agent = pair[0].agent()
    agent.post("/v1/calls", json={"tool": "take_note", "args": {"text": f"it is {password}"}})
    assert password not in json.dumps(pair[0].records()) + pair[0].output
    assert not pair[0].home.database.exists()


def test_the_proxy_does_not_lead_to_the_database(pair):
    a = pair[0]
    proxy = httpx.Proxy(a.announced("Proxy URL"), auth=("agent", a.agent().token))
    with httpx.Client(proxy=proxy, trust_env=False) as through:
        assert "builtin:gateway-database" in through.get(f"http://localhost:{a.wire.port}/").json()["rules"]


def test_each_replica_proves_itself_to_the_same_token(pair):
    agent = pair[0].agent()
    assert [Client(replica.agent_url, agent.token).take_released() for replica in pair] == [[], []]


def test_racing_calls_at_both_share_one_budget_and_one_alert(pair, upstream):
    tips = (
        "{id: tip, class: local, match: {tool: mail, path: /tips}, budget: {arg: sum, max: 100, per: month}}"
    )
    for replica in pair:
        replica.change_policy(mail.POLICY.replace("actions:\n", f"actions:\n  - {tips}\n"))
    with ThreadPoolExecutor(20) as pool:
        agents = agent_at(*pair) * 10
        replies = list(pool.map(lambda agent: agent.post("/proxy/mail/tips", data={"sum": "14.5"}), agents))

    assert sorted(reply.status_code for reply in replies) == [200] * 6 + [403] * 14
    assert pair[1].operator.get("/v1/budgets").json()["items"][0]["used"] == "87"
    assert len(eventually(lambda: pair[0].alerts("budget_reached"))) == 1
    for replica in pair:
        replica.change_policy(mail.POLICY)
