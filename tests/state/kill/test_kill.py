"""The kill switch, as far as the gateway itself reaches."""

import hashlib
import json
import shutil
import socket
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import pytest

from tests.rig import eventually, refusal
from tests.rig.mail import MAIL

STOPPED = (423, "stopped")


def steps(gateway):
    """Once none is running."""

    def settled():
        found = {step["name"]: step for step in gateway.operator.get("/v1/kill").json()["steps"]}
        return all(step["state"] != "running" for step in found.values()) and found

    return eventually(settled)


def statuses(agent):
    tools = ("look_up", "search_web", "take_note", "post")
    answers = {tool: agent.post("/v1/calls", json={"tool": tool}).status_code for tool in tools}
    return {"proxy": agent.get("/proxy/mail/messages").status_code, **answers}


def test_each_stage_refuses_more(gateway, agent):
    gateway.kill(1)
    assert statuses(agent) == {"proxy": 200, "look_up": 200, "search_web": 200, "take_note": 200, "post": 428}
    gateway.kill(2)
    assert statuses(agent) == {"proxy": 423, "look_up": 200, "search_web": 423, "take_note": 423, "post": 423}
    gateway.kill(3)
    assert set(statuses(agent).values()) == {423}
    assert len(gateway.records(agent=agent.name, outcome="stopped")) == 9


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_one_bare_curl_stops_everything(gateway, agent):
    curl = [
        "curl",
        "-sf",
        "--noproxy",
        "*",
        "-X",
        "POST",
        f"{gateway.operator_url}/v1/kill",
        "-d",
        '{"stage": 2}',
    ]
    answer = subprocess.run(
        [*curl, "-H", f"Authorization: Bearer {gateway.operator.token}"], capture_output=True
    )
    assert json.loads(answer.stdout)["stage"] == 2
    assert refusal(agent.get("/proxy/mail/messages")) == STOPPED


def test_stage_one_snapshots_the_state(gateway, agent):
    approval_id = agent.post("/proxy/mail/send", json=MAIL).json()["approval_id"]
    gateway.kill(1)

    found = steps(gateway)
    assert {name: step["state"] for name, step in found.items()} == {
        "latch": "verified",
        "record": "verified",
        "snapshot": "verified",
        "host": "not_configured",
    }
    folder = Path(found["snapshot"]["detail"])
    manifest = json.loads((folder / "manifest.json").read_text())
    assert set(manifest) == {"kill.json", "log-head.json", "00-gateway.yaml", "01-policy.yaml", "state.db"}
    assert all(
        hashlib.sha256((folder / name).read_bytes()).hexdigest() == manifest[name] for name in manifest
    )
    with closing(sqlite3.connect(f"file:{folder}/state.db?immutable=1", uri=True)) as copy:
        assert copy.execute("select state from approvals where id = ?", [approval_id]).fetchall() == [
            ("pending",)
        ]


def test_stage_two_voids_approvals_for_good(gateway, agent, upstream):
    approved = gateway.approve(agent.post("/proxy/mail/send", json=MAIL))
    pending = agent.post("/proxy/mail/refunds", json={}).json()["approval_id"]

    gateway.kill(2)
    steps(gateway)
    assert {card["id"] for card in gateway.cards(agent, "void")} == {approved, pending}
    gateway.resume()

    assert refusal(agent.post(f"/v1/approvals/{approved}/run")) == (410, "approval_void")
    assert refusal(gateway.operator.post(f"/v1/approvals/{pending}/approve")) == (410, "approval_void")
    assert (agent.post("/proxy/mail/send", json=MAIL).status_code, upstream.seen) == (428, [])


def test_stage_two_cuts_calls_in_flight(gateway, agent, upstream):
    upstream.on("/messages/hung")(lambda request: request.hang())

    @upstream.on("/messages/stream")
    def _(request):
        request.begin_stream()
        request.chunk(b"data: 1\n\n")
        request.hang()

    with ThreadPoolExecutor() as pool, agent.stream("GET", "/proxy/mail/messages/stream") as stream:
        hung = pool.submit(agent.get, "/proxy/mail/messages/hung")
        eventually(lambda: len(upstream.seen) == 2)
        gateway.kill(2)
        assert refusal(hung.result()) == (424, "outcome_unknown")
        with pytest.raises(httpx.RemoteProtocolError):
            stream.read()
    assert steps(gateway)["cut_calls"]["detail"] == "2 cut in flight"
    assert len(gateway.records(agent=agent.name, outcome="outcome_unknown")) == 2


def test_a_call_that_waits_for_approval_is_stopped_too(own_gateway):
    gateway = own_gateway("wait: 50s")
    agent = gateway.agent()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(agent.post, "/proxy/mail/send", json=MAIL)
        eventually(lambda: gateway.cards(agent))
        gateway.kill(2)
        assert refusal(waiting.result()) == STOPPED


def test_no_call_that_starts_after_the_answer_is_forwarded(gateway, agent, upstream):
    answered = threading.Event()

    def call_until_stopped(_):
        for _ in range(5000):
            if agent.get("/proxy/mail/messages", params={"late": answered.is_set()}).status_code == 423:
                return True
        return False

    with ThreadPoolExecutor(8) as pool:
        stopped = pool.map(call_until_stopped, range(8))
        eventually(lambda: len(upstream.seen) > 50)
        gateway.kill(2)
        answered.set()
        assert all(stopped)
    assert {seen.target for seen in upstream.seen} == {"/messages?late=false"}


def test_a_lower_stage_never_undoes_a_higher_and_every_order_raises_the_epoch(gateway):
    answers = [gateway.kill(3), gateway.kill(3), gateway.kill(1), gateway.resume()]
    assert [answer["stage"] for answer in answers] == [3, 3, 3, 0]
    assert [answer["epoch"] - answers[0]["epoch"] for answer in answers] == [0, 1, 2, 3]
    [record] = gateway.records(kind="kill", event="resume", epoch=answers[3]["epoch"])
    assert (record["by"], record["origin"]) == ("owner", "operator")


def test_one_agent_can_be_stopped_alone(gateway, agent):
    bystander = gateway.agent()
    gateway.approve(bystander.post("/proxy/mail/send", json=MAIL))

    assert gateway.kill(3, agent=agent.name)["agents"] == {agent.name: 3}
    assert refusal(agent.get("/proxy/mail/messages")) == STOPPED
    assert bystander.post("/proxy/mail/send", json=MAIL).status_code == 200

    gateway.kill(2)
    assert refusal(gateway.operator.post("/v1/resume", json={"agent": agent.name})) == (409, "still_stopped")
    gateway.resume()
    assert agent.get("/proxy/mail/messages").status_code == 200


@pytest.mark.parametrize(
    ("order", "code"),
    [
        ({}, "invalid_request"),
        ({"stage": 0}, "invalid_request"),
        ({"stage": 4}, "invalid_request"),
        ({"stage": True}, "invalid_request"),
        ({"stage": 2, "agnet": "x"}, "invalid_request"),
        ({"stage": 2, "agent": "nobody"}, "unknown_agent"),
    ],
)
def test_an_order_that_would_stop_nobody_is_not_reported_as_a_success(gateway, order, code):
    assert refusal(gateway.operator.post("/v1/kill", json=order)) == (422, code)


def test_the_stage_is_latched_across_a_crash_until_the_operator_resumes(own_gateway, upstream):
    gateway = own_gateway()
    agent = gateway.agent()
    gateway.approve(agent.post("/proxy/mail/send", json=MAIL))
    epoch = gateway.kill(2)["epoch"]
    gateway.restart()

    assert "kill stage 2" in gateway.output
    assert gateway.operator.get("/v1/kill").json()["epoch"] == epoch
    assert refusal(agent.post("/proxy/mail/send", json=MAIL)) == STOPPED
    gateway.resume()
    gateway.restart()
    assert (agent.post("/proxy/mail/send", json=MAIL).status_code, upstream.seen) == (428, [])


def test_a_damaged_latch_fails_closed(own_gateway):
    gateway = own_gateway()
    agent = gateway.agent()
    gateway.kill(2)
    sound = gateway.home.latch.read_bytes()

    gateway.home.latch.write_bytes(b"torn" + sound[4:])
    gateway.restart()
    assert gateway.operator.get("/v1/kill").json()["stage"] == 2

    gateway.home.latch.write_bytes(b"")
    gateway.restart()
    assert refusal(agent.post("/v1/calls", json={"tool": "look_up"})) == STOPPED
    eventually(lambda: gateway.alerts("latch_unreadable"))
    gateway.resume()
    assert agent.get("/proxy/mail/messages").status_code == 200


def test_it_works_with_the_database_locked_and_resume_waits_for_the_voiding(own_gateway, upstream):
    gateway = own_gateway()
    agent = gateway.agent()
    gateway.approve(agent.post("/proxy/mail/send", json=MAIL))

    with closing(sqlite3.connect(gateway.home.database, isolation_level=None)) as squatter:
        squatter.execute("begin immediate")
        assert gateway.kill(2)["stage"] == 2
        assert refusal(agent.post("/proxy/mail/send", json=MAIL)) == STOPPED
        assert refusal(gateway.operator.post("/v1/resume")) == (503, "state_unavailable")
        assert steps(gateway)["void_approvals"]["state"] == "failed"

    gateway.resume()
    assert (agent.post("/proxy/mail/send", json=MAIL).status_code, upstream.seen) == (428, [])


def test_it_works_while_the_agents_port_is_flooded(own_gateway):
    gateway = own_gateway(descriptors=200)
    agent = gateway.agent()
    with ExitStack() as flood:
        for _ in range(400):
            flood.enter_context(socket.create_connection((agent.base_url.host, agent.base_url.port)))
        assert agent.get("/proxy/mail/messages").status_code == 200
        assert gateway.kill(3)["stage"] == 3
        assert steps(gateway)["latch"]["state"] == "verified"


def test_a_home_that_lost_its_latch_starts_halted_and_one_that_lost_its_policy_does_not_start(own_gateway):
    gateway = own_gateway()
    epoch = gateway.kill(3)["epoch"]
    gateway.home.latch.unlink()
    gateway.restart()
    status = gateway.operator.get("/v1/kill").json()
    assert (status["stage"], status["epoch"] > epoch) == (3, True)

    gateway.stop()
    gateway.home.policy.unlink()
    assert "policy.yaml is gone" in gateway.command("serve").stderr


def test_a_revoked_agents_waiting_call_does_not_run_and_it_can_still_be_stopped_by_name(
    own_gateway, upstream
):
    gateway = own_gateway("wait: 50s")
    agent = gateway.agent()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(agent.post, "/proxy/mail/send", json=MAIL)
        [card] = eventually(lambda: gateway.cards(agent))
        gateway.command("token", "revoke", agent.name)
        gateway.approve(card["id"])
        assert (refusal(waiting.result()), upstream.seen) == ((403, "denied"), [])
    assert gateway.kill(3, agent=agent.name)["stage"] == 3
