"""Bad input gets a quick, specific 4xx, reaches no upstream, and leaves the gateway serving."""

import socket
from contextlib import ExitStack

import pytest

from tests.rig import eventually, refusal
from tests.rig.gateway import read_reply

JSON, FORM = "application/json", "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data; boundary=b"
PART = b'--b\r\nContent-Disposition: form-data; name="to"\r\n%s\r\nx\r\n--b--\r\n'

BAD_JSON = {
    "cut short": (b'{"to": ', "bad_json"),
    "trailing text": (b"{} {}", "bad_json"),
    "duplicate key": (b'{"to": "a", "to": "b"}', "duplicate_key"),
    "duplicate key, escaped": (b'{"a": {"to": 1, "t\\u006f": 2}}', "duplicate_key"),
    "NaN": (b'{"amount": NaN}', "bad_json"),
    "infinity": (b'{"amount": -Infinity}', "bad_json"),
    "overflow": (b'{"amount": 1e999}', "bad_json"),
    "digits that a card would lose": (b"[12345678901234567890.12]", "bad_json"),
    "endless number": (b"9" * 5000, "bad_json"),
    "deep": (b"[" * 65 + b"]" * 65, "too_deep"),
    "very deep": (b'{"a":' * 10_000, "too_deep"),
    "bad UTF-8": (b'{"to": "\xff"}', "bad_encoding"),
    "UTF-16": ('{"to": "a"}'.encode("utf-16"), "bad_encoding"),
    "half a surrogate": (b'{"to": "\\ud83d"}', "bad_encoding"),
}
BAD_BODIES = {
    "JSON as a form": (FORM, b'{"to": "a"}', 415, "bad_content_type"),
    "JSON as text": ("text/plain", b'{"to": "a", "to": "b"}', 415, "bad_content_type"),
    "no type": (None, b"to=a", 415, "bad_content_type"),
    "two types": (f"{JSON}, {FORM}", b"{}", 415, "bad_content_type"),
    "type in a parameter": (f'{JSON}; x="{FORM}"', b"{}", 415, "bad_content_type"),
    "another charset": (f"{JSON}; charset=utf-7", b"{}", 415, "bad_content_type"),
    "a form as JSON": (JSON, b"to=a", 400, "bad_json"),
    "form, bad UTF-8": (FORM, b"to=%ff", 400, "bad_encoding"),
    "form, bad escape": (FORM, b"to=%u0041", 400, "bad_encoding"),
    "form, endless": (FORM, b"a=1&" * 20_000, 400, "too_many_fields"),
    "no boundary": ("multipart/form-data", PART % b"", 415, "bad_content_type"),
    "two boundaries": (f"{MULTIPART}; boundary=c", PART % b"", 415, "bad_content_type"),
    "multipart, cut short": (MULTIPART, (PART % b"")[:-8], 400, "bad_multipart"),
    "multipart, noise": (MULTIPART, b"noise", 400, "bad_multipart"),
    "multipart, encoded": (MULTIPART, PART % b"Content-Transfer-Encoding: base64\r\n", 400, "bad_multipart"),
    "multipart, two names": (
        MULTIPART,
        PART % b"Content-Disposition: form-data; name=c\r\n",
        400,
        "bad_multipart",
    ),
}


@pytest.fixture(scope="module")
def agent(lasting_gateway):
    return lasting_gateway.agent()


@pytest.fixture(autouse=True)
def nothing_runs(agent, upstream):
    yield
    assert upstream.seen == []
    assert agent.get("/healthz").status_code == 200


@pytest.mark.parametrize("case", BAD_JSON)
def test_bad_json_is_refused_at_every_door(gateway, agent, case):
    content, code = BAD_JSON[case]
    for client, path in [(agent, "/proxy/mail/drafts"), (agent, "/v1/calls"), (gateway.operator, "/v1/kill")]:
        assert refusal(client.post(path, content=content, headers={"content-type": JSON})) == (400, code)


@pytest.mark.parametrize("case", BAD_BODIES)
def test_a_body_that_could_be_read_two_ways_is_refused(agent, case):
    content_type, content, *expected = BAD_BODIES[case]
    headers = {"content-type": content_type} if content_type else {}
    assert refusal(agent.post("/proxy/mail/drafts", content=content, headers=headers)) == tuple(expected)


def test_values_are_counted_and_commas_in_text_are_not(agent):
    assert refusal(agent.post("/proxy/mail/unmatched", json=[[]] * 200_001)) == (413, "too_large")
    assert refusal(agent.post("/proxy/mail/unmatched", json=['\\",' * 300_000])) == (403, "denied")


def test_large_bodies_share_a_bounded_room_and_give_it_back(own_gateway):
    agent = own_gateway("limits: {body: 100KiB, read_timeout: 60s}").agent()
    large = {"content": b"x" * 100_000, "headers": {"content-type": "text/csv"}}
    with ExitStack() as unfinished:
        for _ in range(8):
            unfinished.enter_context(
                agent.raw("POST /proxy/mail/x", "content-length: 100001", body=large["content"])
            )
        eventually(lambda: refusal(agent.post("/proxy/mail/x", **large)) == (503, "busy"))
    eventually(lambda: agent.post("/proxy/mail/x", **large).status_code == 403)


def test_a_compressed_request_is_refused(agent):
    response = agent.post("/proxy/mail/drafts", json={}, headers={"content-encoding": "gzip"})
    assert refusal(response) == (415, "bad_content_type")


def test_a_declared_size_over_the_limit_is_refused_before_the_body_is_sent(agent):
    connection = agent.raw("POST /proxy/mail/drafts", f"content-length: {16 * 2**20 + 1}")
    assert read_reply(connection) == (413, "too_large")


def test_a_chunked_body_is_refused_once_it_passes_the_limit(agent):
    response = agent.post("/proxy/mail/drafts", content=iter([b"x" * 2**20] * 17))
    assert refusal(response) == (413, "too_large")
    assert "16,777,216" in response.json()["detail"]


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (["content-length: 2", "transfer-encoding: chunked"], (400, "bad_http")),
        (["content-length: 2", "content-length: 3"], (400, "bad_http")),
        (["content-type: a/b", "content-type: c/d"], (400, "bad_header")),
        (["x-account: \xff"], (400, "bad_encoding")),
        (["anchorgate-session: " + "s" * 300], (400, "bad_header")),
        (["connection: upgrade", "upgrade: h2c", "content-length: 2"], (400, "bad_header")),
    ],
)
def test_ambiguous_headers_are_refused(agent, headers, expected):
    assert read_reply(agent.raw("POST /proxy/mail/drafts", *headers)) == expected


def test_endless_headers_are_refused(agent):
    connection = socket.create_connection((agent.base_url.host, agent.base_url.port))
    connection.sendall(b"GET / HTTP/1.1\r\nx: " + b"a" * 66_000)
    assert read_reply(connection) == (431, "too_large")


def test_a_slow_sender_is_cut_off(own_gateway):
    agent = own_gateway("limits: {read_timeout: 300ms}").agent()
    slow_head = socket.create_connection((agent.base_url.host, agent.base_url.port))
    slow_head.sendall(b"POST /proxy/mail/drafts HTTP/1.1\r\n")
    slow_body = agent.raw("POST /proxy/mail/drafts", "content-length: 100", body=b"{")
    assert [read_reply(slow_head), read_reply(slow_body)] == [(408, "too_slow")] * 2


def test_a_body_that_never_ends_is_not_forwarded_in_part(agent):
    connection = agent.raw(
        "POST /proxy/mail/drafts", "content-type: text/plain", "content-length: 9", body=b"half"
    )
    connection.shutdown(socket.SHUT_WR)
    with connection:
        assert connection.recv(1) == b""


def test_a_pipelined_request_is_left_for_the_client_to_send_again(agent):
    second = (
        f"GET /proxy/mail/messages HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {agent.token}\r\n\r\n"
    )
    with agent.raw("GET /healthz", body=second.encode()) as connection:
        replies = connection.makefile("rb").read()
    assert replies.count(b"HTTP/1.1 ") == 1
    assert b"connection: close" in replies


@pytest.mark.parametrize(
    "body",
    [[], {}, {"tool": ""}, {"tool": 5}, {"tool": "look_up", "args": []}, {"tool": "look_up", "arg": {}}],
)
def test_a_malformed_call_says_what_is_wrong(agent, body):
    assert refusal(agent.post("/v1/calls", json=body)) == (422, "invalid_request")


def test_unknown_places_are_told_apart(agent):
    assert refusal(agent.get("/proxy/nowhere/x")) == (404, "unknown_upstream")
    assert refusal(agent.get("/nowhere")) == (404, "not_found")
    assert refusal(agent.get("/v1/calls")) == (405, "method_not_allowed")
