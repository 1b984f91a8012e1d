"""Servers on the older HTTP+SSE transport, and servers that redirect."""

import itertools
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.doors.mcp.mcp_kit import POLICY, Mcp, code, said
from tests.rig import eventually


class OldServer:
    """An HTTP+SSE server on the rig's upstream. It answers each call with the number of its session."""

    def __init__(self, upstream):
        self.upstream = upstream
        self.streams = {}  # those that are open
        self.endpoint = "/messages"
        self.turns_posts_away = True
        self._numbers = itertools.count(1)
        upstream.on("/mcp")(self._stream)
        upstream.on("/messages")(self._message)

    def got(self, method):
        posted = (json.loads(each.body) for each in self.upstream.seen if each.target.startswith("/messages"))
        return [message for message in posted if message.get("method") == method]

    def say(self, session, **message):
        self.streams[session].chunk(b"data: %s\n\n" % json.dumps({"jsonrpc": "2.0", **message}).encode())

    def hang_up(self, session):
        self.streams[session].chunk(b"")
        eventually(lambda: session not in self.streams)

    def _stream(self, handler):
        if handler.command != "GET" and self.turns_posts_away:
            return handler.reply(b"Method Not Allowed", 405)
        session = str(next(self._numbers))
        self.streams[session], handler.close_connection = handler, True
        try:
            handler.begin(
                {"content-type": "text/event-stream", "transfer-encoding": "chunked", "connection": "close"}
            )
            handler.chunk(f"event: endpoint\r\ndata: {self.endpoint}?session={session}\r\n\r\n".encode())
            handler.rfile.read()
        finally:
            self.streams.pop(session, None)

    def _message(self, handler):
        message, [session] = json.loads(handler.body), parse_qs(urlsplit(handler.path).query)["session"]
        if session not in self.streams:
            return handler.reply(b"", 404)
        handler.reply(b"Accepted", 202)
        params = message.get("params", {})
        if params.get("name") == "crash":
            self.streams[session].chunk(b"")
        elif "id" in message and "method" in message:
            results = {
                "initialize": {"protocolVersion": "2024-11-05", "capabilities": {}},
                "tools/call": {"content": [{"type": "text", "text": session}]},
            }
            self.say(session, id=message["id"], result=results.get(message["method"], {}))


@pytest.fixture
def old(upstream):
    return OldServer(upstream)


@pytest.mark.parametrize("turns_posts_away", [True, False])
def test_an_older_server_is_recognised_and_each_session_has_its_own_stream(agent, old, turns_posts_away):
    old.turns_posts_away = turns_posts_away
    first, second = Mcp(agent, "scripted"), Mcp(agent, "scripted")
    assert said(first.call("echo")) == said(first.call("echo")) != said(second.call("echo"))
    assert len(old.got("notifications/initialized")) == 2
    assert code(first.call("wipe")) == "denied" and len(old.got("tools/call")) == 3


def test_what_an_older_server_says_by_itself_reaches_the_listening_client(agent, old):
    client = Mcp(agent, "scripted")
    with client.stream() as heard:
        old.say("1", method="notifications/message", params={"data": "indexed"})
        assert next(heard)["params"] == {"data": "indexed"}


def test_a_stream_that_has_ended_is_replaced_before_the_next_call(agent, old):
    client = Mcp(agent, "scripted")
    old.hang_up("1")
    assert said(client.call("echo")) == "2"
    assert len(old.got("initialize")) == 2 and len(old.got("tools/call")) == 1


def test_a_call_whose_stream_ends_is_not_sent_again(agent, old):
    client = Mcp(agent, "scripted")
    assert code(client.call("crash")) == "outcome_unknown"
    assert said(client.call("echo")) == "2"
    assert [call["params"]["name"] for call in old.got("tools/call")] == ["crash", "echo"]


@pytest.mark.parametrize("how", ["deleted", "isolated", "pinned"])
def test_a_stream_ends_with_its_session_or_its_permission(gateway, agent, old, how):
    client = Mcp(agent, "scripted")
    assert list(old.streams) == ["1"]
    if how == "deleted":
        agent.delete(client.path, headers=client.headers)
    elif how == "isolated":
        gateway.kill(2, agent=agent.name)
    else:
        gateway.operator.post("/v1/pins", json={"tool": "scripted", "agent": agent.name}).raise_for_status()
    eventually(lambda: not old.streams)


def test_a_stream_that_a_listener_has_reopened_after_a_restart_ends_with_the_policy(start, old, upstream):
    gateway = start({"scripted": {"mcp": {"url": f"{upstream.url}/mcp"}}})
    client = Mcp(agent := gateway.agent(), "scripted")
    gateway.restart()
    agent.base_url = gateway.agent().base_url
    with client.stream():
        eventually(lambda: list(old.streams) == ["2"])
        gateway.change_policy(
            POLICY + "  - {id: closed, match: {tool: 'scripted*'}, because: It is closed.}\n"
        )
        eventually(lambda: not old.streams, 5)


def test_sessions_without_end_do_not_hold_connections_without_end(agent, old):
    first = Mcp(agent, "scripted")
    for _ in range(64):
        first.post(first.request("initialize", protocolVersion="2024-11-05"))
    eventually(lambda: "1" not in old.streams)
    assert len(old.streams) == 64 and said(first.call("echo")) == "66"


def test_nothing_is_posted_to_an_endpoint_at_another_origin(gateway, agent, old, upstream):
    old.endpoint = f"http://localhost:{upstream.server_port}/messages"
    with pytest.raises(AssertionError, match="points to another origin"):
        Mcp(agent, "scripted")
    assert not old.got("initialize")
    eventually(lambda: any("another origin" in alert["text"] for alert in gateway.alerts("mcp_server")))


def test_a_url_that_speaks_neither_transport_keeps_its_own_answer(agent, upstream):
    upstream.on("/mcp")(lambda handler: handler.reply(b"", 404))
    with pytest.raises(AssertionError, match="The server answered HTTP 404"):
        Mcp(agent, "scripted")


def redirect(upstream, path, status, location):
    upstream.on(path)(lambda handler: handler.reply(b"", status, {"location": location}))


@pytest.mark.parametrize("status", [307, 308])
def test_a_redirect_within_the_origin_is_followed_and_a_call_is_sent_once(agent, upstream, scripted, status):
    upstream.on("/v2")(upstream.answers["/mcp"])
    redirect(upstream, "/mcp", status, "/v2?config=e30%3D")
    client = Mcp(agent, "scripted")
    assert said(client.call("echo")) == "ran" and len(scripted.got("tools/call")) == 1
    assert [each.target for each in upstream.seen[:2]] == ["/mcp?config=e30%3D", "/v2?config=e30%3D"]

    upstream.on("/mcp")(upstream.answers["/v2"])
    upstream.on("/v2")(lambda handler: handler.reply(b"", 404))
    assert "error" in client.ask("ping") and "result" in client.ask("ping")


def test_calls_find_a_redirected_server_again_after_a_failure_or_a_move(agent, upstream, scripted):
    serve = upstream.answers["/mcp"]
    upstream.on("/v2")(serve)
    redirect(upstream, "/mcp", 307, "/v2")
    client = Mcp(agent, "scripted")
    upstream.on("/v2")(lambda handler: handler.reply(b"", 503))
    assert code(client.call("echo")) == "outcome_unknown"
    upstream.on("/v2")(serve)
    assert said(client.call("echo")) == "ran"

    upstream.on("/v3")(serve)
    redirect(upstream, "/v2", 307, "/v3")
    assert "HTTP 307" in client.call("echo")["error"]["message"]
    assert said(client.call("echo")) == "ran" and len(scripted.got("tools/call")) == 4

    upstream.on("/mcp")(serve)
    upstream.on("/v3")(lambda handler: handler.reply(b"", 404))
    assert "error" in client.call("echo") and said(client.call("echo")) == "ran"


def test_where_a_get_is_sent_is_not_where_calls_go(agent, upstream, scripted):
    client, serve = Mcp(agent, "scripted"), upstream.answers["/mcp"]
    redirect(upstream, "/mcp", 307, "/manual")
    assert agent.get(client.path, headers=client.headers).status_code == 405
    upstream.on("/mcp")(serve)
    assert said(client.call("echo")) == "ran"


def test_a_call_itself_follows_a_change_of_the_trailing_slash(agent, upstream, scripted):
    client, serve = Mcp(agent, "scripted"), upstream.answers["/mcp"]
    for here, there in (("/mcp", "/mcp/"), ("/mcp/", "/mcp")):
        upstream.on(there)(serve)
        redirect(upstream, here, 307, f"{there}?config=e30%3D")
        assert said(client.call("echo")) == "ran"


@pytest.mark.parametrize(
    ("status", "location", "answer"),
    [
        (307, "http://localhost:{port}/elsewhere", "points to another origin"),
        (308, "//user:pass@127.0.0.1:{port}/elsewhere", "points to another origin"),
        (307, "http://[", "points to another origin"),
        (307, "/mcp", "redirects without end"),
        (302, "/elsewhere", "answered HTTP 302"),
    ],
)
def test_other_redirects_are_not_followed(agent, upstream, status, location, answer):
    redirect(upstream, "/mcp", status, location.format(port=upstream.server_port))
    with pytest.raises(AssertionError, match=answer):
        Mcp(agent, "scripted")
    assert {urlsplit(each.target).path for each in upstream.seen} == {"/mcp"}


def test_a_server_that_wants_credentials_is_reported_with_the_way_to_give_them(gateway, agent, upstream):
    upstream.on("/mcp")(lambda handler: handler.reply(b"", 401))
    with pytest.raises(AssertionError, match="it answered HTTP 401"):
        Mcp(agent, "scripted")
    eventually(lambda: any("`oauth: true`" in alert["text"] for alert in gateway.alerts("mcp_server")))
