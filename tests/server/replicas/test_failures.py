"""A replica, the database or the way between them fails: nothing is lost, and nothing extra runs."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from gateway.state.database import Database, StateUnavailable
from tests.rig import eventually, postgres, refusal
from tests.rig.postgres import needs_postgres
from tests.server.replicas.replicas_kit import agent_at, read, send, sent

pytestmark = needs_postgres

UNAVAILABLE = (503, "state_unavailable")


def test_a_replica_that_is_killed_loses_no_approval_and_spends_none_twice(pair, upstream):
    a, b = pair
    agents = agent_at(a, b)
    a.approve(send(agents[0], subject="granted"))
    a.approve(send(agents[0], subject="under way"))
    pending = send(agents[0], subject="pending")
    upstream.on("/send")(lambda handler: handler.hang())
    with ThreadPoolExecutor() as pool:
        under_way = pool.submit(send, agents[0], subject="under way")
        eventually(lambda: sent(upstream))
        a.stop(signal.SIGKILL)
        assert isinstance(under_way.exception(), httpx.TransportError)
    upstream.answers.clear()

    b.approve(pending)
    replies = [send(agents[1], subject=subject) for subject in ("granted", "pending", "under way") * 2]
    assert [reply.status_code for reply in replies] == [200, 200, 428, 428, 428, 428]
    assert len(sent(upstream)) == 3

    b.kill(3)
    eventually(lambda: b.roll() == {"a": (False, False), "b": (True, True)})
    assert "Silent, and so refusing every call: a." in b.command("kill", token=b.operator.token).stdout
    a.start()
    assert refusal(read(agents[0])) == (423, "stopped")


def test_a_crash_of_the_database_loses_no_approval_and_allows_nothing_extra(pair, patient, upstream):
    a, b = pair
    agents = agent_at(a, b)
    a.approve(send(agents[0], subject="spent"))
    assert send(agents[1], subject="spent").is_success
    a.approve(send(agents[0], subject="granted"))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(send, patient.as_agent(agents[0]), subject="waiting")
        card = eventually(lambda: b.cards(agents[0]))[0]
        postgres.cluster().stop(crash=True)
        try:
            assert [refusal(send(agent, subject="granted")) for agent in agents] == [UNAVAILABLE] * 2
        finally:
            postgres.cluster().start()
        for replica in (a, b, patient):
            replica.wait_until_ready()
        b.approve(card["id"])
        assert waiting.result().is_success or send(agents[0], subject="waiting").is_success
    replies = [send(agents[1], subject=subject) for subject in ("granted", "granted", "spent", "waiting")]
    assert ([reply.status_code for reply in replies], len(sent(upstream))) == ([200, 428, 428, 428], 3)


def test_when_the_answer_to_a_commit_is_lost_the_call_waits_and_then_runs_once(pair, upstream):
    a, b = pair
    agents = agent_at(a, b)
    approval = a.approve(send(agents[0]))
    a.wire.lose_the_answer_to_a_commit(of=b"spent_on=")
    assert (refusal(send(agents[0])), sent(upstream)) == (UNAVAILABLE, [])
    eventually(lambda: a.records(approval=approval, event="returned") and b.cards(agents[0], "approved"))
    assert [send(agent).status_code for agent in agents] == [200, 428]


def test_an_operator_hears_of_a_card_and_a_decision_whose_commits_were_not_answered(pair):
    a = pair[0]
    agent = a.agent()
    a.wire.lose_the_answer_to_a_commit(of=b"INTO held_calls")
    assert refusal(send(agent)) == UNAVAILABLE
    pending = eventually(lambda: a.cards(agent))[0]["id"]
    assert pending in a.output
    a.wire.lose_the_answer_to_a_commit(of=b"decided_by=")
    assert "may have been made" in a.operator.post(f"/v1/approvals/{pending}/approve").json()["detail"]
    eventually(lambda: a.cards(agent, "approved"))


def test_a_replica_whose_database_hangs_refuses_at_every_door_and_then_catches_up(pair, upstream):
    a, b = pair
    agent, pinned, revoked = a.agent(), a.agent(), a.agent()
    warden = a.client(a.operator_url, a.issue("away", "warden"))
    upstream.on("/messages/slow")(lambda handler: handler.hang())
    with ThreadPoolExecutor() as pool:
        under_way = pool.submit(agent.get, "/proxy/mail/messages/slow")
        eventually(lambda: any(seen.target == "/messages/slow" for seen in upstream.seen))
        a.wire.hang()
        b.operator.post("/v1/pins", json={"agent": pinned.name, "tool": "mail"}).raise_for_status()
        assert b.command("token", "revoke", revoked.name).returncode == 0
        assert refusal(under_way.result()) == (424, "outcome_unknown")

    assert refusal(read(agent)) == UNAVAILABLE
    assert refusal(agent.post("/v1/calls", json={"tool": "look_up", "args": {}})) == UNAVAILABLE
    hook = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "look_up", "tool_input": {}}
    answer = agent.post("/hooks/claude-code", json=hook).raise_for_status().json()
    assert (answer["hookSpecificOutput"]["permissionDecision"], "continue" in answer) == ("deny", False)
    call = {"name": "check", "arguments": {"phrase": "anything at all"}}
    answer = agent.post(
        "/mcp/anchorgate", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    )
    assert "cannot take calls" in answer.raise_for_status().json()["result"]["content"][0]["text"]
    proxy = httpx.Proxy(a.announced("Proxy URL"), auth=("agent", agent.token))
    with httpx.Client(proxy=proxy, trust_env=False) as through:
        assert refusal(through.get(f"{upstream.url}/messages/1")) == UNAVAILABLE
    assert agent.get("/readyz").status_code == 503
    assert "out of touch" in a.operator.post("/v1/approvals/any/approve").json()["detail"]
    assert refusal(warden.post("/v1/warden", json={"epoch": None, "agents": {}})) == UNAVAILABLE
    assert read(b.as_agent(agent)).is_success

    a.wire.cut()  # so that the news it was sent never arrives
    a.wire.mend()
    eventually(lambda: read(agent).is_success)
    assert (refusal(read(pinned)), read(revoked).status_code) == ((403, "pinned"), 401)
    assert "has lost the database" in a.output
    assert b.command("token", "revoke", "away").returncode == 0


def test_a_kill_without_the_database_holds_at_once_outlasts_a_crash_and_spreads_later(pair):
    a, b = pair
    agents = agent_at(a, b)
    a.wire.cut()
    killed = a.kill(3)
    assert refusal(read(agents[0])) == (423, "stopped")
    eventually(lambda: {"spread": "failed", "latch": "verified"}.items() <= states(a).items())
    assert refusal(a.operator.post("/v1/resume")) == UNAVAILABLE
    a.stop(signal.SIGKILL)

    resumed = b.resume()  # it knows nothing of that kill, so it does not lift it
    a.wire.mend()
    a.start()
    eventually(lambda: read(agents[1]).status_code == 423)
    assert killed["epoch"] < resumed["epoch"] < b.status()["epoch"] == a.status()["epoch"]


def test_a_resume_reaches_a_replica_that_was_away_and_a_spread_kill_does_not_come_back(pair):
    a, b = pair
    agents = agent_at(a, b)
    a.resume()  # now there is a row to update
    a.wire.lose_the_answer_to_a_commit(of=b"history=")
    a.kill(2)
    eventually(lambda: b.status()["stage"] == 2)
    a.wire.cut()
    b.resume()
    a.wire.mend()
    eventually(lambda: read(agents[0]).is_success)
    assert read(agents[1]).is_success


def test_a_writer_that_is_stuck_holds_up_no_kill(pair):
    a, b = pair
    agent = b.agent()
    with closing(Database(a.url)) as database, database.writing() as session:
        session.connection()  # its turn begins
        a.kill(3)
        eventually(lambda: read(agent).status_code == 423)


def test_a_write_outwaits_a_writer_that_is_stuck(pair):
    pin = {"agent": pair[0].agent().name, "tool": "mail"}
    stuck = Database(pair[0].url)
    with closing(stuck), pytest.raises(StateUnavailable), stuck.writing() as session:
        session.connection()  # its turn begins
        assert pair[1].operator.post("/v1/pins", json=pin).is_success


def states(replica):
    return {step["name"]: step["state"] for step in replica.status()["steps"]}
