"""Bad clients and bad servers each get a proper error, and other calls carry on."""

import json
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.base.credentials import PLACEHOLDER
from gateway.base.document import DocumentError
from gateway.base.home import Home
from gateway.state.settings import load_settings
from gateway.upstream.mcp.wire import SseParser
from tests.doors.mcp.mcp_kit import KEY, STATELESS, Mcp, code, label, last, said
from tests.rig import eventually

CALL = '{"jsonrpc":"2.0","id":7,"method":"tools/call","params":%s}'
ECHO = CALL % '{"name":"echo"}'
BAD = {
    "a batch": (f"[{ECHO}]", 400, -32600, None),
    "no JSON": ("{", 400, -32700, None),
    "a key twice": (CALL % '{"name":"echo","name":"wipe"}', 400, -32700, 7),
    "a key in another case": (CALL % '{"name":"echo","Name":"wipe"}', 400, -32700, 7),
    "a method in another case": (
        '{"jsonrpc":"2.0","id":7,"method":"ping","METHOD":"tools/call"}',
        400,
        -32700,
        7,
    ),
    "deep nesting": (
        CALL % ('{"name":"echo","arguments":{"a":' + "[" * 5000 + "]" * 5000 + "}}"),
        400,
        -32700,
        None,
    ),
    "too much": (CALL % f'{{"name":"{"x" * 300_000}"}}', 413, -32600, None),
    "a call with no id": (ECHO.replace('"id":7,', ""), 400, -32601, None),
    "a null id": (ECHO.replace("7", "null"), 400, -32600, None),
    "a call that is also a result": (ECHO.replace('"id"', '"result":{},"id"'), 400, -32600, 7),
    "an unknown method": (ECHO.replace("tools/call", "tools/run"), 200, -32601, 7),
    "no name": (CALL % "{}", 400, -32602, 7),
    "a padded name": (CALL % '{"name":"wipe "}', 400, -32602, 7),
    "arguments as a list": (CALL % '{"name":"echo","arguments":[1]}', 400, -32602, 7),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_message_is_refused_recorded_and_not_sent(gateway, agent, upstream, case):
    body, status, number, request_id = BAD[case]
    response = agent.post("/mcp/scripted", content=body)
    assert (response.status_code, response.json()["error"]["code"]) == (status, number)
    assert response.json()["id"] == request_id
    assert gateway.records(kind="call", agent=agent.name)[0]["verdict"] == "deny"
    assert upstream.seen == []


@pytest.mark.parametrize("header", ["mcp-name", "mcp-method", "mcp-protocol-version"])
def test_a_header_that_disagrees_with_the_body_is_refused(agent, upstream, header):
    client = Mcp(agent, "scripted", STATELESS)
    response = client.post(client.tool_call("echo"), **{header: "other"})
    assert (response.status_code, response.json()["error"]["code"], upstream.seen) == (400, -32020, [])


def test_strangers_and_unknown_upstreams_get_http_statuses(gateway, agent):
    response = gateway.client(gateway.agent_url, "forged").post("/mcp/web", content=ECHO)
    assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
    assert agent.post("/mcp/web", content=ECHO, headers={"origin": "http://evil.example"}).status_code == 403
    assert agent.post("/mcp/nowhere", content=ECHO).status_code == 404
    assert agent.get("/mcp/anchorgate").status_code == 405


@pytest.mark.parametrize("name", ["dead", "missing"])
def test_a_server_that_is_not_there_costs_no_approval(gateway, agent, name):
    client = Mcp(agent, name, STATELESS)
    gateway.approve(label(client.call("send"))["approval_id"])
    assert code(client.call("send")) == "upstream_unreachable"
    assert len(gateway.cards(agent, "approved")) == 1


def test_an_oversized_reply_fails_alone(client):
    with client.stream(client.request("tools/call", name="test_tool_with_logging")) as other:
        next(other)
        for streamed in (False, True):
            response = client.call("large", size=300_000, streamed=streamed)
            assert "larger than the limit" in response["error"]["message"]
        assert said(list(other)[-1]) == "Logged."


def test_endless_events_end_in_an_error(agent, server):
    assert "without end" in Mcp(agent, server).call("chatter", size=30_000)["error"]["message"]


def test_a_silent_server_is_given_up(agent, server):
    client = Mcp(agent, f"hasty-{server}")
    response = client.call("echo", sleep=30)
    assert (code(response), "silent for 1.5 seconds" in response["error"]["message"]) == (
        "outcome_unknown",
        True,
    )
    assert said(client.call("echo", text="next")) == "next"


def test_a_question_whose_client_has_died_does_not_keep_a_process_busy(gateway, agent):
    client = Mcp(agent, "hasty-local")
    with client.stream(client.tool_call("test_elicitation")) as stream:
        next(stream)
    [result] = eventually(lambda: gateway.records(kind="result", agent=agent.name))
    assert "silent for 1.5 seconds" in result["reason"]


def test_a_server_that_talks_but_never_answers_is_given_up(agent):
    assert "took over 3 seconds" in Mcp(agent, "hasty-web").call("chatter", size=1)["error"]["message"]


@pytest.mark.parametrize("tool", ["crash", "endless_line", "freeze"])
def test_a_broken_child_fails_its_call_and_is_replaced_with_the_same_handshake(gateway, agent, tool):
    client = Mcp(agent, "hasty-local" if tool == "freeze" else "local", capabilities={"sampling": {}})
    before = json.loads(said(client.call("about")))
    assert code(client.call(tool)) == "outcome_unknown"
    after = json.loads(said(client.call("about")))
    assert after["process"] != before["process"] and after["handshake"] == before["handshake"]
    if tool == "crash":
        assert eventually(lambda: "ended with status 3. 'out of cheese'" in gateway.output)


def test_noise_on_a_childs_output_is_reported_and_passed_over(gateway, agent):
    client = Mcp(agent, "local")
    noise = [f"Starting with {KEY}", "[1]", '{"level":"info"}', '{"jsonrpc":"2.0","id":999,"result":{}}']
    answer = '{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"fine"}]}}'
    assert said(client.call("verbatim", lines=[*noise, answer])) == "fine"
    assert eventually(lambda: f"on its output. 'Starting with {PLACEHOLDER}'" in gateway.output)
    assert "could not be read" in client.call("verbatim", lines=[answer[:-5] + "noise"])["error"]["message"]
    assert said(client.call("echo", text="next")) == "next"


def test_a_reply_nested_too_deeply_to_write_again_fails_alone(agent):
    client = Mcp(agent, "local")

    def nested(depth):
        answer = '{"jsonrpc":"2.0","id":ID,"result":{"structuredContent":%s}}'
        return client.call("verbatim", lines=[answer % ("[" * depth + "]" * depth)])

    for depth in range(940, 1000, 4):  # somewhere here Python's parser and writer part ways
        assert "could not be read" in nested(depth)["error"]["message"]
    assert "structuredContent" in nested(200)["result"]


def endless_event(handler):
    handler.begin_stream()
    handler.chunk(b"data: ")
    for _ in range(10_000):
        handler.chunk(b"x" * 10_000)


def cut_short(handler):
    handler.begin_stream()
    handler.chunk(b'data: {"jsonrpc":"2.0","id":7,"res')
    handler.close_connection = True


def garbled(content_type, handler):
    handler.begin({"content-type": content_type, "transfer-encoding": "chunked"})
    handler.garble()


ANSWERS = {
    "a malformed chunk": (partial(garbled, "application/json"), "cut short"),
    "a malformed chunk in a stream": (partial(garbled, "text/event-stream"), "cut short"),
    "an endless event": (endless_event, "larger than the limit"),
    "half an event": (cut_short, "cut short"),
    "a hang-up": (lambda handler: setattr(handler, "close_connection", True), "cut short"),
    "an error page": (lambda handler: handler.reply(b"<html>", 502), "HTTP 502"),
    "another call's answer": (lambda handler: handler.reply({"id": 8, "result": {}}), "not an answer"),
    "a demand for a login": (lambda handler: handler.reply(b"", 401), "answered HTTP 401"),
    "a redirect": (lambda handler: handler.reply(b"", 307, {"location": "/other"}), "answered HTTP 307"),
}


@pytest.mark.parametrize("case", ANSWERS)
def test_a_bad_answer_becomes_an_error_and_the_call_is_not_sent_again(agent, upstream, case):
    answer, words = ANSWERS[case]
    upstream.on("/mcp")(answer)
    response = agent.post("/mcp/scripted", content=ECHO)
    assert (response.status_code, response.json()["id"], len(upstream.seen)) == (200, 7, 1)
    assert words in response.json()["error"]["message"]


def test_an_escape_in_the_servers_url_arrives_as_it_was_written(agent, upstream):
    agent.post("/mcp/scripted", content=ECHO)
    # If another test has left a redirect behind, a ping comes first.
    assert {each.target for each in upstream.seen} == {"/mcp?config=e30%3D"}


def test_a_stream_that_the_server_breaks_off_is_resumed_and_not_repeated(agent, upstream):
    @upstream.on("/mcp")
    def _(handler):
        rest = b'data: {"jsonrpc":"2.0","id":7,"result":{"content":[{"type":"text","text":"late"}]}}\n\n'
        handler.begin_stream()
        handler.chunk(b"id: e1\nretry: 10\ndata:\n\n" if handler.command == "POST" else rest)
        handler.chunk(b"")

    assert said(last(agent.post("/mcp/scripted", content=ECHO))) == "late"
    assert [(each.method, each.headers.get("last-event-id")) for each in upstream.seen] == [
        ("POST", None),
        ("GET", "e1"),
    ]


@settings(deadline=None)
@given(st.sampled_from([b"\n", b"\r", b"\r\n"]), st.lists(st.integers(1, 9), min_size=70, max_size=70))
def test_events_read_the_same_however_the_stream_is_cut(ending, sizes):
    stream = ending.join([b": hi", b"", b"id: 4", b"data: a", b"data:b", b"", b"data: c", b"", b"data: d"])
    events, found = SseParser(100), []
    for size in sizes:
        chunk, stream = stream[:size], stream[size:]
        found += events.feed(chunk)
    assert (found, events.last_id) == ([b"a\nb", b"c"], "4")


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("{mcp: {url: 'http://127.0.0.1:1', env: {A: b}}}", "`env` goes with `command`"),
        ("{mcp: {command: [x]}, headers: {A: b}}", "under `mcp.env`"),
        ("{mcp: {command: [x], env: {A=B: c}}}", "not the name of an environment variable"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(tmp_path, written, cause):
    Home(tmp_path).settings.write_text(f"upstreams: {{a: {written}}}")
    with pytest.raises(DocumentError, match=cause):
        load_settings(Home(tmp_path))


def test_credentials_written_out_in_an_environment_count_as_secrets(tmp_path):
    env = {"API_KEY": "abcdefgh", "DATABASE": "postgres://me:hunter22@db/x", "REGION": "ap-northeast-1"}
    Home(tmp_path).settings.write_text(
        json.dumps({"upstreams": {"a": {"mcp": {"command": ["x"], "env": env}}}})
    )
    assert load_settings(Home(tmp_path)).secrets == {"abcdefgh", "hunter22"}
