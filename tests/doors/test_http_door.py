"""An HTTP tool behind /proxy: what reaches the upstream, what comes back, and what is recorded."""

import email
import gzip
import hashlib
import json
import threading
import zlib

import httpx
import pytest

from gateway.base.credentials import PLACEHOLDER
from tests.rig import eventually, refusal
from tests.rig.gateway import read_reply
from tests.rig.mail import KEY


def test_an_allowed_call_carries_the_upstreams_key_and_not_the_agents(agent, upstream):
    headers = {"cookie": "a=b", "x-account": "7", "x-unlisted": "1", "x-api-key": agent.token}
    response = agent.get("/proxy/mail/messages", params={"q": "請求 書"}, headers=headers)

    assert (response.status_code, response.json()) == (200, {"ok": True})
    [seen] = upstream.seen
    assert seen.target == "/messages?q=%E8%AB%8B%E6%B1%82%20%E6%9B%B8"
    assert set(seen.headers) == {
        "host",
        "accept",
        "accept-encoding",
        "user-agent",
        "authorization",
        "x-account",
    }
    assert seen.headers["authorization"] == f"Bearer {KEY}"


def test_a_call_and_its_result_are_recorded_with_verdict_rules_policy_and_origin(gateway, agent):
    response = agent.post("/proxy/mail/drafts", json={"body": "hi"}, headers={"anchorgate-session": "s1"})

    call, result = gateway.records(call=response.headers["anchorgate-call"])
    assert call.items() >= {
        "kind": "call", "agent": agent.name, "session": "s1", "origin": "agent", "door": "http",
        "tool": "mail", "method": "POST", "path": "/drafts", "verdict": "allow",
    }.items()  # fmt: skip
    assert (call["args"], call["rules"], call["classes"]) == ({"body": "hi"}, ["mail-draft"], ["local"])
    assert call["policy"] == gateway.records(event="policy_loaded")[-1]["policy"]
    assert (result["origin"], result["outcome"], result["status"]) == ("tool", "completed", 200)
    assert result["text"] == '{"ok": true}'


def test_the_call_is_in_the_log_before_the_upstream_sees_it(gateway, agent, upstream):
    @upstream.on("/messages")
    def _(request):
        request.reply([record["kind"] for record in gateway.records(agent=agent.name)])

    assert agent.get("/proxy/mail/messages").json() == ["call"]


@pytest.mark.parametrize(
    ("method", "path", "rules"), [("DELETE", "/messages", ["no-wipe"]), ("POST", "/unheard-of", [])]
)
def test_a_denied_or_unmatched_call_is_recorded_and_does_not_run(
    gateway, agent, upstream, method, path, rules
):
    response = agent.request(method, f"/proxy/mail{path}")

    assert refusal(response) == (403, "denied")
    call, result = gateway.records(call=response.json()["call"])
    assert (call["verdict"], call["rules"]) == ("deny", rules)
    assert (result["outcome"], result["origin"]) == ("denied", "gateway")
    assert upstream.seen == []


@pytest.mark.parametrize("method", ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "PROPFIND"])
def test_any_method_is_forwarded(agent, upstream, method):
    response = agent.request(method, "/proxy/mail/drafts/1")
    assert (response.status_code, response.headers["content-length"]) == (200, "12")
    assert [seen.method for seen in upstream.seen] == [method]


@pytest.mark.parametrize(("encoding", "length"), [("identity", "12"), ("gzip", None)])
def test_a_head_gives_the_length_only_if_a_get_would_have_it(agent, upstream, encoding, length):
    upstream.on("/drafts")(lambda request: request.reply(headers={"content-encoding": encoding}))
    response = agent.head("/proxy/mail/drafts")
    assert (response.status_code, response.headers.get("content-length")) == (200, length)


def test_json_is_forwarded_byte_for_byte(agent, upstream):
    body = '{"b": 1.10,  "a": "請求書", "n": 12345678901234567890}'.encode()
    agent.post("/proxy/mail/drafts", content=body, headers={"content-type": "application/json"})
    assert upstream.seen[0].body == body


def test_a_form_is_forwarded_as_it_was_judged(gateway, agent, upstream):
    form = {"content-type": "application/x-www-form-urlencoded"}
    agent.post("/proxy/mail/drafts", content=b"to=a&to=b&note=x;bcc=evil&flag", headers=form)

    assert upstream.seen[0].body == b"to=a&to=b&note=x%3Bbcc%3Devil&flag"
    [call] = gateway.records(agent=agent.name, kind="call")
    assert call["args"] == {"to": ["a", "b"], "note": "x;bcc=evil", "flag": ""}


def test_a_multipart_upload_arrives_whole(gateway, agent, upstream):
    content = bytes(range(256)) * 1000
    agent.post(
        "/proxy/mail/drafts", data={"to": "a"}, files={"file": ("請求書.pdf", content, "application/pdf")}
    )

    [seen] = upstream.seen
    message = email.message_from_bytes(
        f"content-type: {seen.headers['content-type']}\r\n\r\n".encode() + seen.body
    )
    assert [part.get_payload(decode=True) for part in message.get_payload()] == [b"a", content]
    [call] = gateway.records(agent=agent.name, kind="call")
    sha256 = hashlib.sha256(content).hexdigest()
    assert call["args"] == {
        "to": "a",
        "file": {"filename": "請求書.pdf", "type": "application/pdf", "bytes": 256000, "sha256": sha256},
    }


def test_large_binary_bodies_pass_both_ways(gateway, agent, upstream):
    upstream.on("/drafts")(lambda request: request.reply(request.body))
    content = bytes(range(256)) * 20_000

    response = agent.put("/proxy/mail/drafts", content=iter([content]), headers={"content-type": "image/png"})

    assert response.content == content
    call, result = gateway.records(call=response.headers["anchorgate-call"])
    assert call["body"]["sha256"] == result["sha256"] == hashlib.sha256(content).hexdigest()


def test_a_stream_arrives_as_it_is_sent_and_is_recorded_before_it_ends(gateway, agent, upstream):
    first_was_read = threading.Event()

    @upstream.on("/messages")
    def _(request):
        request.begin_stream()
        request.chunk(b"data: 1\n\n")
        first_was_read.wait(30)
        request.chunk(b"data: 2\n\n")
        request.chunk(b"")

    with agent.stream("GET", "/proxy/mail/messages") as response:
        chunks = response.iter_raw()
        assert next(chunks) == b"data: 1\n\n"
        first_was_read.set()
        assert b"".join(chunks) == b"data: 2\n\n"
    assert gateway.records(agent=agent.name, kind="result")[0]["text"] == "data: 1\n\ndata: 2\n\n"


@pytest.mark.parametrize(
    "body", [None, {"q": "word " * 90_000}], ids=["no body", "a body that pauses reading"]
)
def test_a_stream_is_let_go_when_the_agent_leaves(gateway, agent, upstream, body):
    @upstream.on("/messages")
    def _(request):
        request.begin_stream()
        request.chunk(b"data: 1\n\n")
        request.hang()

    with agent.stream("GET", "/proxy/mail/messages", json=body) as response:
        next(response.iter_raw())

    [result] = eventually(lambda: gateway.records(agent=agent.name, kind="result"))
    assert (result["outcome"], result["text"]) == ("outcome_unknown", "data: 1\n\n")


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("gzip", gzip.compress),
        ("gzip", lambda data: gzip.compress(data[:2]) + gzip.compress(data[2:])),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ],
)
@pytest.mark.parametrize("repeats", [1, 400_000])
def test_a_compressed_reply_is_delivered_and_recorded_as_text(
    gateway, agent, upstream, encoding, compress, repeats
):
    text = "承認 " * repeats
    upstream.on("/messages")(
        lambda r: r.reply(compress(text.encode()), headers={"content-encoding": encoding})
    )

    assert agent.get("/proxy/mail/messages").text == text
    [result] = gateway.records(agent=agent.name, kind="result")
    assert result["text"].startswith("承認 ")
    assert result["bytes"] == len(text.encode())


def test_a_credential_that_the_upstream_repeats_reaches_neither_agent_nor_log(gateway, agent, upstream):
    @upstream.on("/messages")
    def _(request):
        said = request.headers["authorization"]
        headers = {"content-encoding": "gzip", "x-echo": said, "set-cookie": "session=abc"}
        request.reply(gzip.compress(f"bad key: {said}".encode()), 401, headers)

    @upstream.on("/messages/stream")
    def _(request):
        request.begin_stream()
        for byte in f"<{KEY}> {KEY[:5]}".encode():
            request.chunk(bytes([byte]))
        request.chunk(b"")

    response = agent.get("/proxy/mail/messages")
    assert (response.status_code, response.text) == (401, f"bad key: Bearer {PLACEHOLDER}")
    assert response.headers["x-echo"] == f"Bearer {PLACEHOLDER}"
    assert "set-cookie" not in response.headers
    assert agent.get("/proxy/mail/messages/stream").text == f"<{PLACEHOLDER}> {KEY[:5]}"
    assert KEY not in json.dumps(gateway.records())


def test_an_upstream_cannot_label_its_own_reply(agent, upstream):
    upstream.on("/messages")(lambda request: request.reply(headers={"Anchorgate-Origin": "operator"}))
    assert agent.get("/proxy/mail/messages").headers.get_list("anchorgate-origin") == ["tool"]


def test_a_base_url_keeps_its_path_and_its_fixed_parameters(agent, upstream):
    agent.post("/proxy/hook")
    agent.post("/proxy/hook/drafts?a=1")
    assert [seen.target for seen in upstream.seen] == [
        f"/base/hook?key={KEY}",
        f"/base/hook/drafts?a=1&key={KEY}",
    ]
    assert refusal(agent.post("/proxy/hook?key=mine")) == (400, "fixed_parameter")


@pytest.mark.parametrize("place", ["query", "body", "header"])
def test_the_agents_token_is_never_passed_on(agent, upstream, place):
    sent = {"query": {"params": {"t": agent.token}}, "body": {"json": [agent.token]}}
    options = sent.get(place, {"headers": {"x-account": agent.token}})
    assert refusal(agent.post("/proxy/mail/drafts", **options)) == (400, "token_in_call")
    assert upstream.seen == []


class TestWhatWasJudgedIsWhatIsSent:
    @pytest.mark.parametrize(
        "path",
        [
            "/messages/../send",
            "/messages/%2e%2e/send",
            "/messages/.%2E/send",
            "/messages/./1",
            "/messages/..",
            "/messages/..;/send",
            "/messages/..%2fsend",
            "/messages/a%2Fb",
            "/messages/..%5csend",
            "/messages/..\\send",
            "/messages/%252e%252e/send",
            "/messages/1%00",
            "/messages/1%0d%0aX:y",
        ],
    )
    def test_a_path_that_servers_read_differently_is_refused(self, gateway, agent, upstream, path):
        assert read_reply(agent.raw(f"GET /proxy/mail{path}")) == (400, "bad_path")
        assert upstream.seen == []
        assert [record["outcome"] for record in gateway.records(agent=agent.name, kind="result")] == [
            "bad_path"
        ]

    @pytest.mark.parametrize("path", ["//messages", "/messages/", "/%6dessages", "/Messages"])
    def test_another_spelling_does_not_dodge_a_deny(self, gateway, agent, path):
        assert read_reply(agent.raw(f"DELETE /proxy/mail{path}")) == (403, "denied")
        assert gateway.records(agent=agent.name, kind="call")[0]["rules"] == ["no-wipe"]

    @pytest.mark.parametrize(
        ("sent", "forwarded"),
        [
            ("//messages//1", "/messages/1"),
            ("/messages/a;b%3Fc%23", "/messages/a%3Bb%3Fc%23"),
            ("/messages?a=1;b=2&a=3", "/messages?a=1%3Bb%3D2&a=3"),
        ],
    )
    def test_the_target_is_written_afresh(self, agent, upstream, sent, forwarded):
        assert read_reply(agent.raw(f"GET /proxy/mail{sent}")) == (200, None)
        assert upstream.seen[0].target == forwarded

    @pytest.mark.parametrize("header", ["X-HTTP-Method-Override", "X-HTTP-Method", "X-Original-URL"])
    def test_an_override_header_is_stripped(self, agent, upstream, header):
        agent.get("/proxy/mail/messages", headers={header: "DELETE"})
        assert header.lower() not in upstream.seen[0].headers

    @pytest.mark.parametrize("where", ["params", "data", "json"])
    @pytest.mark.parametrize("name", ["_method", "$httpHeaders"])
    def test_an_override_parameter_is_refused(self, agent, where, name):
        response = agent.post("/proxy/mail/drafts", **{where: {name: "DELETE"}})
        assert refusal(response) == (400, "method_override")

    @pytest.mark.parametrize(
        "options",
        [
            {"data": {"to": ["me@example.com", "evil@example.com"]}},
            {"json": {"to": ["me@example.com", "evil@example.com"]}},
            {"json": {"to": "me@example.com"}, "params": {"to": "evil@example.com"}},
            {"json": {"to": "me@example.com", "bcc": "evil@example.com"}},
            {"json": {"to": "me@example.com"}, "params": {"bcc": "evil@example.com"}},
            {"files": [("to", (None, "me@example.com")), ("to", (None, "evil@example.com"))]},
        ],
    )
    def test_a_repeated_or_extra_parameter_voids_an_exception(self, agent, upstream, options):
        assert refusal(agent.post("/proxy/mail/send", **options)) == (428, "approval_pending")
        assert upstream.seen == []

    def test_a_redirect_within_the_upstream_comes_back_through_the_gateway(self, agent, upstream):
        upstream.on("/drafts")(lambda r: r.reply(status=307, headers={"location": f"{upstream.url}/send"}))

        response = agent.post("/proxy/mail/drafts", json={"to": "x"}, follow_redirects=True)

        assert refusal(response) == (428, "approval_pending")
        assert [seen.target for seen in upstream.seen] == ["/drafts"]

    def test_a_redirect_to_elsewhere_is_followed_by_nobody(self, agent, upstream):
        upstream.on("/base/hook")(lambda r: r.reply(status=307, headers={"location": "/outside"}))

        response = agent.post("/proxy/hook", follow_redirects=True)

        assert (response.status_code, response.headers["anchorgate-location"]) == (307, "/outside")
        assert len(upstream.seen) == 1

    def test_paging_links_lead_through_the_gateway(self, gateway, agent, upstream):
        link = f'<{upstream.url}/base/hook/drafts?page=2&key={KEY}>; rel="next"'
        upstream.on("/base/hook/drafts")(lambda request: request.reply(headers={"link": link}))
        response = agent.get("/proxy/hook/drafts")
        assert response.links["next"]["url"] == f"{gateway.agent_url}/proxy/hook/drafts?page=2"


class TestAFailingUpstream:
    def test_a_dead_one_was_sent_nothing(self, gateway, agent):
        assert refusal(agent.get("/proxy/dead/messages")) == (502, "upstream_unreachable")
        assert gateway.records(agent=agent.name, kind="result")[0]["outcome"] == "upstream_unreachable"

    def test_a_hung_one_may_have_run_the_call(self, gateway, agent, upstream):
        upstream.on("/messages")(lambda request: request.hang())
        assert refusal(agent.get("/proxy/slow/messages")) == (424, "outcome_unknown")
        assert gateway.records(agent=agent.name, kind="result")[0]["outcome"] == "outcome_unknown"

    @pytest.mark.parametrize("method", ["GET", "PUT", "DELETE", "POST"])
    def test_a_lost_reply_is_never_retried(self, agent, upstream, method):
        upstream.on("/drafts/1")(lambda request: setattr(request, "close_connection", True))
        agent.get("/proxy/mail/messages")  # leaves a kept-alive connection, on which clients like to retry

        assert refusal(agent.request(method, "/proxy/mail/drafts/1")) == (424, "outcome_unknown")
        assert [seen.target for seen in upstream.seen] == ["/messages", "/drafts/1"]

    def test_a_stream_that_is_cut_does_not_look_whole(self, gateway, agent, upstream):
        @upstream.on("/messages")
        def _(request):
            request.begin_stream()
            request.chunk(b"half")
            request.close_connection = True

        with pytest.raises(httpx.RemoteProtocolError):
            agent.get("/proxy/mail/messages")
        assert gateway.records(agent=agent.name, kind="result")[0]["outcome"] == "outcome_unknown"

    def test_a_malformed_chunk_ends_the_call(self, agent, upstream):
        @upstream.on("/messages")
        def _(request):
            request.begin({"content-type": "application/json", "transfer-encoding": "chunked"})
            request.chunk(b"half")
            request.garble()

        assert refusal(agent.get("/proxy/mail/messages", timeout=5)) == (424, "outcome_unknown")

    @pytest.mark.parametrize("encoding", ["gzip", "compress"])
    def test_a_reply_that_cannot_be_read_is_not_passed_on(self, agent, upstream, encoding):
        upstream.on("/messages")(lambda r: r.reply(KEY.encode(), headers={"content-encoding": encoding}))
        assert refusal(agent.get("/proxy/mail/messages")) == (424, "outcome_unknown")

    def test_a_compressed_reply_that_was_cut_short_is_not_taken_for_whole(self, agent, upstream):
        cut = gzip.compress(b"word " * 1000)[:-9]
        upstream.on("/messages")(lambda request: request.reply(cut, headers={"content-encoding": "gzip"}))
        assert refusal(agent.get("/proxy/mail/messages")) == (424, "outcome_unknown")

    def test_a_malformed_header_is_dropped_and_the_reply_delivered(self, agent, upstream):
        upstream.on("/messages")(lambda request: request.reply(headers={"x-odd": "a\x01b"}))
        response = agent.get("/proxy/mail/messages")
        assert (response.json(), "x-odd" in response.headers) == ({"ok": True}, False)
