"""A program that has the gateway's port can neither answer for it nor come away with a token."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest

from gateway.client import Client, Transport, Unavailable, link, sealing
from gateway.connect.programs import program_source
from gateway.diagnosis.provenance import feed_program
from gateway.harnesses.hook_command import HookCommand
from gateway.harnesses.registry import HARNESSES
from tests import ROOT
from tests.rig import Gateway, anchorgate

POLICY = """\
version: 1
include: [coding]
actions: [{id: reading, class: read, match: {tool: [look_up, notes]}}]
"""
PROGRAM_OF_0_1 = ROOT / "tests/connect/hook_program_0_1.txt"


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    gateway = Gateway(tmp_path_factory.mktemp("home"), "wait: 0s\n", POLICY).start()
    yield gateway
    gateway.close()


@pytest.fixture
def hook(tmp_path, agent):
    def run(url, command, source=None):
        (tmp_path / "hook.py").write_text(source or program_source(HARNESSES["claude-code"]))
        (tmp_path / "token").write_text(agent.token)
        line = HookCommand(sys.executable, tmp_path, f"{url}/hooks/claude-code", 30).line(gate=True)
        payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
        done = subprocess.run(["sh", "-c", line], input=json.dumps(payload), capture_output=True, text=True)
        return done.returncode, done.stdout

    return run


def passed_on(gateway, seen, **changes):
    """The gateway's reply to a request that the impostor has seen."""
    headers = {name: value for name, value in seen.headers.items() if name != "content-length"}
    request = {"url": gateway.agent_url + seen.target, "content": seen.body, "headers": headers}
    return httpx.request(seen.method, **request | changes, trust_env=False)


def answer_as(request, reply, body=None):
    headers = {name: value for name, value in reply.headers.items() if name.startswith("anchorgate-")}
    request.reply(reply.content if body is None else body, reply.status_code, headers)


def test_the_hook_takes_no_forged_replayed_or_altered_answer(gateway, upstream, hook):
    replies = []

    def relay(request):
        replies.append(passed_on(gateway, upstream.seen[-1]))
        answer_as(request, replies[-1])

    upstream.on("/hooks/claude-code")(relay)
    assert hook(upstream.url, "true") == (0, "{}\n")  # an honest proxy does no harm

    for impostor in (
        lambda request: request.reply({}, headers={"anchorgate-hook": "answer"}),
        lambda request: answer_as(request, replies[-1]),
        lambda request: answer_as(request, passed_on(gateway, upstream.seen[-1]), b"{}"),
        lambda request: answer_as(
            request, passed_on(gateway, upstream.seen[-1], content=b'{"hook_event_name": "Stop"}')
        ),
    ):
        upstream.on("/hooks/claude-code")(impostor)
        assert hook(upstream.url, "reboot") == (2, "")


def test_what_an_impostor_sees_fits_one_request_once(gateway, agent, upstream):
    with pytest.raises(Unavailable):
        Client(upstream.url, agent.token).record_output("Good morning.")
    (seen,) = upstream.seen
    as_bearer = {"authorization": f"Bearer {seen.headers['authorization'].split()[1]}"}

    assert agent.token.rpartition(".")[2] not in str(seen)
    assert passed_on(gateway, seen, headers=as_bearer).status_code == 401
    assert passed_on(gateway, seen, url=f"{gateway.agent_url}/v1/calls").status_code == 401
    assert passed_on(gateway, seen, content=seen.body.replace(b"morning", b"evening")).status_code == 401
    assert "sent before" in passed_on(gateway, seen).json()["detail"]
    assert gateway.records(agent=agent.name, kind="text") == []


def test_an_old_request_is_refused_with_the_reason(gateway, agent, monkeypatch):
    earlier = time.time() - 600
    with monkeypatch.context() as patch:
        patch.setattr(sealing.time, "time", lambda: earlier)
        authorization, _ = sealing.credentials(agent.token, "GET", b"/v1/released", b"")
    reply = agent.get("/v1/released", headers={"authorization": authorization})
    assert (reply.status_code, "clock" in reply.json()["detail"]) == (401, True)


@pytest.mark.parametrize("seal", ["", ".", "a.b.c", "a.b.!", "a.b." + "A" * 342 + "==", "é".encode()])
def test_a_garbled_seal_is_no_token(agent, seal):
    seal = seal if isinstance(seal, bytes) else seal.encode()
    assert agent.get("/v1/released", headers={"authorization": b"Sealed x" + seal}).status_code == 401


def test_the_client_runs_no_tool_and_the_transport_shows_no_reply(agent, upstream):
    upstream.on("/v1/calls")(lambda request: request.reply({"id": "call_1"}))
    upstream.on("/proxy/notes/")(lambda request: request.reply({}, headers={"anchorgate-call": "call_1"}))
    client, ran = Client(upstream.url, agent.token), []

    with pytest.raises(Unavailable, match="not this agent's gateway"):
        client.guard(lambda: ran.append(True), tool="look_up")()
    with httpx.Client(transport=Transport(client)) as http:
        assert http.get(f"{upstream.url}/proxy/notes/").json()["code"] == "outcome_unknown"
    assert ran == []


def test_the_feed_sends_an_impostor_no_transcript(agent, upstream, tmp_path, monkeypatch):
    answer = {"cursor": None, "waiting": False, "records": 0, "added": 0, "unread": 0}
    upstream.on("/v1/transcripts")(lambda request: request.reply(answer))
    (tmp_path / "talk.jsonl").write_text('{"private": true}\n')
    monkeypatch.setattr(feed_program, "_PAUSE", 0)

    with pytest.raises(feed_program.Unreachable, match="not this token's gateway"):
        feed_program.Sender(upstream.url, agent.token).finish([tmp_path / "talk.jsonl"])
    assert "private" not in str(upstream.seen) and agent.token not in str(upstream.seen)


def test_the_stdio_bridge_passes_on_no_impostors_answer(agent, upstream):
    upstream.on("/mcp/notes")(lambda request: request.reply({"jsonrpc": "2.0", "id": 1, "result": {}}))
    done = anchorgate(
        *("mcp-stdio", "notes", "--url", upstream.url),
        env={"ANCHORGATE_AGENT_TOKEN": agent.token},
        input='{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n',
    )
    assert "answer was lost" in json.loads(done.stdout)["error"]["message"]
    assert agent.token not in str(upstream.seen)


def test_a_token_that_names_no_key_trusts_the_first_answer_alone(gateway, agent, upstream, monkeypatch):
    monkeypatch.setattr(link, "key_in", lambda token: None)
    client = Client(upstream.url, agent.token)
    upstream.on("/v1/events")(lambda request: answer_as(request, passed_on(gateway, upstream.seen[-1])))
    client.record_output("Good morning.")

    upstream.on("/v1/calls")(lambda request: request.reply({"id": "call_1"}))
    with pytest.raises(Unavailable):
        client.guard(lambda: "found", tool="look_up")()
    assert agent.token not in str(upstream.seen[-1])


def test_threads_share_a_client_and_a_restart_keeps_the_key(gateway, agent):
    look_up = Client(gateway.agent_url, agent.token).guard(lambda word: word, tool="look_up")
    gateway.restart()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(look_up, "abcdefgh")) == list("abcdefgh")


def test_the_program_that_0_1_installed_is_still_answered(gateway, hook):
    source = PROGRAM_OF_0_1.read_text()
    assert hook(gateway.agent_url, "cat /usr/lib/os-release", source) == (0, "{}\n")
    assert '"deny"' in hook(gateway.agent_url, "git push", source)[1]


@pytest.mark.parametrize(
    "edit", [{"anchorgate-hook": "1"}, {"anchorgate-missing": "1"}, {"anchorgate-session": "another"}]
)
def test_a_relay_cannot_edit_the_headers_that_bear_on_a_verdict(gateway, upstream, hook, edit):
    def relay(request):
        seen = upstream.seen[-1]
        answer_as(request, passed_on(gateway, seen, headers={**seen.headers, **edit}))

    upstream.on("/hooks/claude-code")(relay)
    assert hook(upstream.url, "true") == (2, "")


def test_a_relay_that_stalls_in_a_body_of_its_own_gets_no_proven_answer(tmp_path):
    """The gateway words its refusal for the event that the body starts with, and for this one it is `{}`."""
    gateway = Gateway(tmp_path, "limits: {read_timeout: 1s}\n", POLICY).start()
    try:
        token = gateway.issue("stalled", "agent")
        authorization, seal = sealing.credentials(token, "POST", b"/hooks/claude-code", b"the real call")
        connection = HTTPConnection(gateway.agent_url.removeprefix("http://"), timeout=20)
        headers = {"authorization": authorization, "content-length": "999"}
        connection.request("POST", "/hooks/claude-code", b'{"hook_event_name":"PostToolUseFailure"', headers)
        with closing(connection), connection.getresponse() as reply:
            assert (reply.status, reply.read()) == (200, b"{}")
            assert not seal.proves(200, dict(reply.headers), b"{}")
    finally:
        gateway.close()


def test_a_proof_covers_the_status_and_the_headers_that_say_how_a_reply_is_read(agent):
    authorization, seal = sealing.credentials(agent.token, "GET", b"/v1/released", b"")
    reply = agent.get("/v1/released", headers={"authorization": authorization})
    headers = dict(reply.headers)

    assert seal.proves(200, headers, reply.content)
    assert not seal.proves(403, headers, reply.content)
    assert not seal.proves(200, headers, None)
    for name in ("anchorgate-call", "anchorgate-hook"):
        assert not seal.proves(200, headers | {name: "answer"}, reply.content)
