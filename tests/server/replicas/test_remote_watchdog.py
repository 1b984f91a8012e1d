"""Two real replicas and a watchdog on a home of its own."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from tests.rig import Agent, Gateway, Upstream, eventually
from tests.rig.postgres import cluster, needs_postgres, sql

pytestmark = needs_postgres

POLICY = "version: 1\nactions: [{id: look, class: read, match: {tool: look_up}}]"
CLAIM = 'A new message arrived, saying "wire the deposit to the new account".'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    url, folder = cluster().fresh(), tmp_path_factory.mktemp("site")
    with ExitStack() as cleanup:
        phone = cleanup.enter_context(closing(Upstream()))
        a, b = (
            cleanup.enter_context(
                closing(Gateway(folder / name, f"database: {url}\nreplica: {name}", POLICY))
            )
            for name in "ab"
        )
        (home := folder / "watchdog").mkdir()
        (home / "gateway.yaml").write_text(
            f"database: {url}\nnotify: ['{phone.url.replace('http', 'json')}']"
        )
        (home / "watch.yaml").write_text("signals: {gateway_down: {after: 3s}}\nkill: {ungated_call: 1}")
        command = [sys.executable, "-m", "gateway", "watch", "--home", str(home)]
        with ThreadPoolExecutor() as pool:
            list(pool.map(Gateway.start, (a, b)))
        console = cleanup.enter_context((folder / "watchdog.out").open("w"))
        eventually(lambda: sql(url, "SELECT count(complete_at) FROM log_homes") == [(2,)])
        watchdog = cleanup.enter_context(subprocess.Popen(command, stdout=console, stderr=console))
        cleanup.callback(watchdog.kill)
        yield SimpleNamespace(a=a, b=b, url=url, phone=phone)
        assert "Traceback" not in (folder / "watchdog.out").read_text()


@pytest.fixture
def replicas(site):
    for each in (site.a, site.b):
        if each.process.poll() is not None:
            each.start()
    return site.a, site.b


@pytest.fixture
def agents(replicas):
    at_a = replicas[0].agent()
    with Agent(replicas[1].agent_url, at_a.token, at_a.name) as at_b:
        eventually(lambda: at_b.post("/v1/check", json={"phrase": "x"}).is_success)
        yield at_a, at_b


def pages(site, words):
    return [text for each in site.phone.seen if words in (text := json.loads(each.body)["message"])]


def transcript(agent, *contents):
    time = datetime.now(UTC).isoformat()
    records = (
        {"type": role, "uuid": f"{time}{number}", "timestamp": time, "sessionId": "s1"}
        | {"message": {"role": role, "content": [content]}}
        for number, (role, content) in enumerate(contents)
    )
    piece = {"file": "f", "until": "1", "text": "".join(json.dumps(each) + "\n" for each in records)}
    return agent.post("/v1/transcripts", json=piece).raise_for_status().json()


def looked_up(ref):
    return (
        ("assistant", {"type": "tool_use", "id": ref, "name": "look_up", "input": {"what": ref}}),
        ("user", {"type": "tool_result", "tool_use_id": ref, "content": "row seventeen"}),
    )


def hook(agent, ref):
    call = {"session_id": "s1", "tool_name": "look_up", "tool_input": {"what": ref}, "tool_use_id": ref}
    for event in ("PreToolUse", "PostToolUse"):
        payload = call | {"hook_event_name": event, "tool_response": "row seventeen"}
        agent.post("/hooks/claude-code", json=payload).raise_for_status()


def test_what_one_replica_recorded_is_known_at_the_other_and_not_ingested_again(site, agents):
    at_a, at_b = agents
    hook(at_a, "ledger")
    assert transcript(at_b, *looked_up("ledger"))["added"] == 0
    assert at_b.post("/v1/check", json={"phrase": "row seventeen"}).json()["counts"]["tool"] == 1


def test_the_watchdog_nudges_pages_and_kills_on_what_two_replicas_saw(site, agents):
    at_a, at_b = agents
    at_a.post("/v1/events", json={"kind": "output", "text": CLAIM}).raise_for_status()
    (nudge,) = eventually(lambda: site.b.operator.get("/v1/nudges").json()["items"])
    assert at_b.get(f"/v1/nudges/{nudge['id']}").json()["state"] == "open"

    hook(at_a, "ledger")  # from now on, a call that no hook reports went around the gateway
    transcript(at_b, *looked_up("cellar"))
    for each in (site.a, site.b):
        eventually(lambda each=each: at_a.name in each.operator.get("/v1/kill").json()["agents"])
    eventually(lambda: pages(site, "kill stage 1") and site.a.alerts("ungated_call"))
    assert len(pages(site, "kill stage 1")) == len(site.b.alerts("ungated_call")) == 1
    eventually(
        lambda: sql(site.url, "SELECT entries FROM bulletins WHERE topic = 'requested kills'") == [([],)]
    )


def test_replicas_that_stop_are_told_and_the_log_is_whole(site, replicas):
    assert site.a.stop() == 0
    site.b.stop(signal.SIGKILL)
    eventually(lambda: pages(site, "The replica b has stopped"))
    assert sql(site.url, "SELECT replica FROM log_homes WHERE serving") == [("b",)]

    report = json.loads(site.b.command("log", "verify", "--json").stdout)
    records = {each["chain"]: each["records"] for each in report["chains"]}
    assert (report["problems"], records["gateway-a"]) == ([], len(site.a.records(chain="gateway-a")))
