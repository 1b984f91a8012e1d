import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import pytest

from tests.rig import Gateway, eventually, mail, refusal
from tests.rig.mail import MAIL
from tests.state.operations_kit import command


def test_a_shutdown_stops_being_ready_and_lets_calls_finish_until_a_second_signal(own_gateway, upstream):
    gateway = own_gateway("wait: 60s\nshutdown: {notice: 1h, grace: 1h}")
    agent = gateway.agent()
    upstream.on("/messages/stuck")(lambda request: request.hang())
    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(agent.get, "/proxy/mail/messages/stuck")
        waiting = pool.submit(agent.post, "/proxy/mail/send", json=MAIL)
        eventually(lambda: upstream.seen and gateway.cards(agent))
        half_sent = agent.raw("POST /v1/calls", "content-length: 100", body=b"{")

        gateway.process.send_signal(signal.SIGTERM)
        assert refusal(waiting.result()) == (428, "approval_pending")
        assert refusal(agent.get("/readyz")) == (503, "not_ready")
        assert agent.get("/proxy/mail/messages").status_code == 200

        with half_sent:
            assert gateway.stop(signal.SIGINT) == 0
        assert refusal(stuck.result()) == (424, "outcome_unknown")
    outcomes = sorted(record["outcome"] for record in gateway.records(kind="result"))
    assert outcomes == ["approval_pending", "caller_gone", "completed", "outcome_unknown"]


@pytest.fixture
def patient(tmp_path, upstream):
    notes = f'  notes: {{mcp: {{url: "{upstream.url}/mcp"}}}}\n'
    settings = mail.settings(upstream, "shutdown: {grace: 1h}") + notes
    policy = mail.POLICY.replace("[look_up,", "[notes.read, look_up,")
    with closing(Gateway(tmp_path / "home", settings, policy, {"MAIL_KEY": mail.KEY})) as gateway:
        yield gateway.start()


def listen_for_news(agent, upstream):
    """An MCP client's standing stream, which never ends by itself."""

    @upstream.on("/mcp")
    def _(request):
        if request.command == "GET":
            request.begin_stream()
            return request.rfile.read()
        request.reply({"jsonrpc": "2.0", "id": json.loads(request.body)["id"], "result": hello})

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    headers = {"accept": "application/json, text/event-stream"}
    asking = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    headers["mcp-session-id"] = agent.post("/mcp/notes", json=asking, headers=headers).headers[
        "mcp-session-id"
    ]
    return agent.send(
        agent.build_request("GET", "/mcp/notes", headers=headers), stream=True
    ).raise_for_status()


def test_a_call_in_flight_may_finish_and_a_stream_that_only_listens_is_not_waited_for(patient, upstream):
    gateway, agent = patient, patient.agent()
    news = listen_for_news(agent, upstream)
    upstream.on("/messages")(lambda request: upstream.released.wait(60) and request.reply())

    second = command(gateway.home, "serve", "--operator-port", httpx.URL(gateway.operator_url).port)
    assert (second.exit_code, second.stderr) == (1, "Another gateway is already serving this home.\n")

    def is_closed():
        with suppress(httpx.TransportError):
            return not agent.get("/healthz")
        return True

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(agent.get, "/proxy/mail/messages")
        eventually(lambda: any(seen.target == "/messages" for seen in upstream.seen))
        gateway.process.send_signal(signal.SIGTERM)
        eventually(is_closed)
        assert gateway.kill(1)["stage"] == 1  # the operator is heard to the end
        upstream.released.set()
        assert slow.result().json() == {"ok": True}
    assert gateway.process.wait(30) == 0
    news.read()
    assert [record["outcome"] for record in gateway.records(kind="result")] == ["completed"]
    assert gateway.records(event="stopped")
    assert gateway.records(chain="gateway")[-1]["kind"] == "checkpoint"
    assert not gateway.home.addresses.exists()
