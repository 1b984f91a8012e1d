"""Upstreams that are added, changed and removed under a running gateway, with calls and sessions open."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from gateway.base.credentials import PLACEHOLDER
from tests.doors.mcp.mcp_kit import POLICY, STDIO, Mcp, Scripted, code, has_ended, said
from tests.rig import Gateway, eventually, refusal

ACTIONS = """\
actions:
  - {id: read, class: read, match: {tool: mail, method: GET}}
  - {id: mail-send, class: outbound, match: {tool: mail, method: POST}}
"""


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    policy = POLICY.replace("actions:\n", ACTIONS)
    with closing(Gateway(tmp_path_factory.mktemp("home"), "wait: 0s", policy).start()) as gateway:
        gateway.database = gateway.home.settings.read_text().removeprefix("wait: 0s")
        yield gateway


def serve(gateway, wait="0s", **upstreams):
    gateway.home.settings.write_text(f"wait: {wait}\nupstreams: {json.dumps(upstreams)}{gateway.database}")
    files = gateway.operator.post("/v1/config/reload").json()["items"]
    assert not any(file["error"] or file["needs_restart"] for file in files), files


def local(**more):
    return {"mcp": {"command": STDIO, **more}}


def about(client):
    return json.loads(said(client.call("about")))


def test_a_rotated_key_is_used_and_both_keys_are_blanked(gateway, agent, upstream, tmp_path):
    (key := tmp_path / "key").write_text("first words\n")
    upstream.on("/echo")(lambda request: request.reply(b"first words, second words"))
    assert refusal(agent.get("/proxy/mail/echo")) == (404, "unknown_upstream")
    serve(gateway, mail={"url": upstream.url, "headers": {"X-Key": f"${{file:{key}}}"}})
    gateway.approve(agent.post("/proxy/mail/send"))

    key.write_text("second words\n")
    gateway.process.send_signal(signal.SIGHUP)

    eventually(lambda: agent.get("/proxy/mail/") and upstream.seen[-1].headers["x-key"] == "second words")
    assert agent.get("/proxy/mail/echo").text == f"{PLACEHOLDER}, {PLACEHOLDER}"
    assert agent.post("/proxy/mail/send").status_code == 200
    assert " words" not in json.dumps(gateway.records())


def test_an_approval_is_not_spent_at_either_url_once_the_name_has_moved(gateway, agent, upstream):
    serve(gateway, wait="30s", mail={"url": f"{upstream.url}/old"})
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(agent.post, "/proxy/mail/send")
        [card] = eventually(lambda: gateway.cards(agent))
        serve(gateway, mail={"url": f"{upstream.url}/new"})
        gateway.approve(card["id"])
        assert refusal(waiting.result()) == (502, "upstream_unreachable")

    assert refusal(agent.post(f"/v1/approvals/{card['id']}/run"))[1] == "approval_void"
    assert agent.post("/proxy/mail/send").json()["approval_id"] != card["id"]
    assert upstream.seen == []


def test_a_stream_outlives_a_new_key_but_not_its_upstream(gateway, agent, upstream):
    @upstream.on("/events")
    def events(request):
        request.begin_stream()
        while not upstream.released.wait(0.05):
            request.chunk(b"data: news\n\n")

    serve(gateway, mail={"url": upstream.url})
    with agent.stream("GET", "/proxy/mail/events") as response:
        chunks = response.iter_raw()
        serve(gateway, mail={"url": upstream.url, "headers": {"X-Key": "another-key-1"}})
        assert all(next(chunks) for _ in range(8))
        serve(gateway)
        [result] = eventually(lambda: gateway.records(kind="result", agent=agent.name))
    assert (result["outcome"], result["cut_by"]) == ("outcome_unknown", "upstream_unreachable")


def test_a_session_keeps_its_process_until_that_server_changes(gateway, agent):
    serve(gateway, notes=local(env={"MODE": "a"}))
    client = Mcp(agent, "notes")
    first = about(client)
    serve(gateway, notes=local(env={"MODE": "a"}), other=local())
    assert about(client)["process"] == first["process"]

    with client.stream() as news:
        serve(gateway, notes=local(env={"MODE": "b"}))
        assert list(news) == []
    with client.stream() as news:
        assert next(news)["method"].endswith("list_changed")
    second = about(client)
    assert (second["env"]["MODE"], second["handshake"]) == ("b", first["handshake"])
    eventually(lambda: has_ended(first["process"]))

    serve(gateway)
    eventually(lambda: has_ended(second["process"]))
    assert client.post(client.tool_call("about")).status_code == 404


def test_a_call_under_way_finishes_in_the_old_process(gateway, agent):
    serve(gateway, notes=local(env={"API_KEY": "first-key-1"}))
    client = Mcp(agent, "notes", capabilities={"elicitation": {}})
    with client.stream(client.tool_call("test_elicitation")) as messages:
        question = next(messages)
        serve(gateway, notes=local(env={"API_KEY": "second-key-2"}))
        client.post({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "decline"}})
        assert "decline" in said(next(messages))


def test_a_session_moves_to_another_server_and_its_approvals_do_not(gateway, agent, upstream):
    scripted = Scripted(upstream)
    serve(gateway, notes=local())
    client = Mcp(agent, "notes")
    assert code(client.call("send")) == "approval_pending"
    gateway.approve(gateway.cards(agent)[0]["id"])

    serve(gateway, notes={"mcp": {"url": f"{upstream.url}/mcp"}})

    assert said(client.call("echo")) == "ran"
    assert scripted.got("initialize")[0]["params"]["clientInfo"]["name"] == agent.name
    assert code(client.call("send")) == "approval_pending"


def test_an_approval_outlives_a_new_credential_but_not_another_variable(gateway, agent):
    serve(gateway, notes=local(env={"DATABASE": "staging", "API_KEY": "first-key-1"}))
    client = Mcp(agent, "notes")
    client.call("send")
    gateway.approve(gateway.cards(agent)[0]["id"])

    serve(gateway, notes=local(env={"DATABASE": "live", "API_KEY": "first-key-1"}))
    assert code(client.call("send")) == "approval_pending"
    serve(gateway, notes=local(env={"DATABASE": "staging", "API_KEY": "second-key-2"}))
    assert code(client.call("send")) is None


def test_an_approval_is_bound_to_the_host_of_a_url_that_is_a_credential(gateway, agent, upstream, tmp_path):
    for host in ("localhost", "127.0.0.1"):
        (tmp_path / "url").write_text(f"http://{host}:{upstream.server_port}/webhook")
        serve(gateway, mail={"url": f"${{file:{tmp_path}/url}}"})
        reply = agent.post("/proxy/mail")
        assert reply.status_code == 428
        gateway.approve(reply)


def test_the_command_says_which_file_is_not_in_force(gateway):
    serve(gateway)
    gateway.home.watch_rules.write_text("with_serve: false\nkil: {}")

    done = gateway.command("reload", token=gateway.operator.token)

    assert done.returncode == 1
    assert "gateway.yaml is in force.\n" in done.stdout
    assert "watch.yaml:2: kil: unknown key" in done.stdout
    gateway.home.watch_rules.write_text("with_serve: false")
