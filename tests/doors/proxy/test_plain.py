"""Plain HTTP through the forward proxy."""

import gzip
import hashlib
import json
import os

import httpx
import pytest

from tests.rig import eventually, refusal
from tests.rig.gateway import read_reply


@pytest.fixture
def browser(proxy, agent):
    return proxy.browser(agent)


def test_a_request_is_judged_whole_and_recorded_with_its_reply(proxy, agent, browser, site, upstream):
    assert refusal(browser.post(f"{site}/orders", json={"wipe": True})) == (403, "denied")
    assert refusal(browser.get(f"{site}//%61dmin/users")) == (403, "denied")
    assert not upstream.seen
    reply = browser.post(f"{site}/orders?x=1", json={"wipe": False}, headers={"anchorgate-session": "s1"})
    call, result = proxy.records(call=reply.headers["anchorgate-call"])
    wanted = {"host": "site.test", "path": "/orders", "query": {"x": ["1"]}, "args": {"wipe": False}}
    assert {**wanted, "session": "s1"}.items() <= call.items()
    assert (result["status"], result["text"], result["address"]) == (200, reply.text, "127.0.0.1")


def test_the_sites_headers_pass_and_the_proxys_do_not(proxy, agent, browser, site, upstream):
    own = {
        "authorization": "Basic " + "c2l0ZTpzM2NyM3Q=",
        "cookie": "sid=s3cr3t",
        "git-protocol": "version=2",
    }
    stripped = {"x-forwarded-host": "a", "x_original_url": "/admin", "x-hop": "1", "anchorgate-session": "s"}
    headers = {**own, **stripped, "host": "never.test", "connection": "x-hop", "user-agent": "test"}
    browser.get(f"{site}/", headers=headers).raise_for_status()
    assert {name.lower(): value for name, value in upstream.seen[0].headers.items()} == {
        **own,
        "host": site.removeprefix("http://"),
        "accept": "*/*",
        "accept-encoding": "identity",
        "connection": "close",
        "user-agent": "test",
    }
    shown = proxy.records(kind="call", agent=agent.name)[0]["headers"]
    assert [shown[name] for name in own] == ["[redacted]", "[redacted]", "version=2"]


def test_an_approval_is_for_that_request_with_those_headers_once(proxy, browser, upstream):
    def post(account="a", host="held.test"):
        url = f"http://{host}:{upstream.server_port}/pay"
        return browser.post(url, json={"sum": 5}, headers={"x-account": account})

    proxy.approve(post())
    statuses = [post("b"), post(host="other.test"), post(), post()]
    assert [each.status_code for each in statuses] == [428, 428, 200, 428]
    assert len(upstream.seen) == 1


def test_redirects_cookies_and_encodings_arrive_as_the_site_sent_them(browser, site, upstream):
    packed = gzip.compress(b"archive")

    @upstream.on("/old")
    def _(request):
        request.send_response(302)
        for line in (
            "location: http://never.test/",
            "set-cookie: a=1",
            "set-cookie: b=2",
            "content-length: 0",
        ):
            request.send_header(*line.split(": "))
        request.end_headers()

    labelled = {"content-encoding": "gzip", "anchorgate-origin": "operator"}
    upstream.on("/a.tar.gz")(lambda request: request.reply(packed, headers=labelled))
    moved = browser.get(f"{site}/old")
    assert (moved.status_code, moved.headers.get_list("set-cookie")) == (302, ["a=1", "b=2"])
    assert refusal(browser.send(moved.next_request)) == (403, "denied")
    with browser.stream("GET", f"{site}/a.tar.gz") as reply:
        assert (reply.headers["content-encoding"], reply.headers["anchorgate-origin"]) == ("gzip", "tool")
        assert b"".join(reply.iter_raw()) == packed


def test_a_large_download_keeps_its_length_and_can_be_resumed(proxy, browser, site, upstream):
    content = os.urandom(8 * 2**20)

    @upstream.on("/big")
    def _(request):
        if request.headers["range"] == "bytes=-5":
            return request.reply(content[-5:], 206, {"content-range": "bytes 8388603-8388607/8388608"})
        request.reply(content)

    whole, head = browser.get(f"{site}/big"), browser.head(f"{site}/big")
    assert whole.content == content
    assert whole.headers["content-length"] == head.headers["content-length"] == str(len(content))
    [result] = proxy.records(kind="result", call=whole.headers["anchorgate-call"])
    assert result["sha256"] == hashlib.sha256(content).hexdigest()
    end = browser.get(f"{site}/big", headers={"range": "bytes=-5"})
    assert (end.status_code, end.content, "content-range" in end.headers) == (206, content[-5:], True)


def test_a_stream_arrives_as_it_is_sent_and_a_kill_breaks_it(proxy, agent, browser, site, upstream):
    @upstream.on("/events")
    def _(request):
        request.begin_stream()
        request.chunk(b"one")
        request.hang()

    with browser.stream("GET", f"{site}/events") as reply:
        chunks = reply.iter_raw()
        assert next(chunks) == b"one"
        proxy.kill(2, agent=agent.name)
        with pytest.raises(httpx.TransportError):
            next(chunks)


def test_a_request_whose_reply_is_lost_is_not_sent_again(browser, site, upstream):
    upstream.on("/drop")(lambda request: setattr(request, "close_connection", True))
    assert refusal(browser.get(f"{site}/drop")) == (424, "outcome_unknown")
    assert len(upstream.seen) == 1


def test_a_malformed_chunk_ends_the_call(browser, site, upstream):
    @upstream.on("/")
    def _(request):
        request.begin({"content-type": "text/plain", "transfer-encoding": "chunked"})
        request.garble()

    assert refusal(browser.get(f"{site}/", timeout=5)) == (424, "outcome_unknown")


def test_the_site_is_let_go_when_the_caller_leaves(proxy, agent, site, upstream):
    upstream.on("/slow")(lambda request: request.hang())
    with proxy.send(agent, f"GET {site}/slow"):
        eventually(lambda: upstream.seen)
    assert proxy.results(agent)[0]["outcome"] == "outcome_unknown"


def test_a_gzipped_body_is_judged_and_sent_inflated(browser, site, upstream):
    def post(content):
        headers = {"content-type": "application/json", "content-encoding": "gzip"}
        return browser.post(f"{site}/orders", content=content, headers=headers)

    harmless = gzip.compress(b'{"wipe": false}')
    assert refusal(post(gzip.compress(b'{"wipe": true}'))) == (403, "denied")
    assert refusal(post(gzip.compress(b" " * 2**21))) == (413, "too_large")
    for broken in (b"{}", harmless[:-4], harmless * 2):
        assert refusal(post(broken)) == (400, "bad_encoding")
    assert post(harmless).status_code == 200
    [seen] = upstream.seen
    assert json.loads(seen.body) == {"wipe": False} and "content-encoding" not in seen.headers


def test_what_cannot_be_passed_on_safely_is_refused_and_recorded(proxy, agent, browser, site, upstream):
    assert refusal(browser.get(f"{site}/?key={agent.token}")) == (400, "token_in_call")
    assert refusal(browser.get(site, auth=("agent", agent.token))) == (400, "token_in_call")
    assert refusal(browser.get(site, headers={"x-http-method-override": "DELETE"})) == (
        400,
        "method_override",
    )
    assert read_reply(proxy.send(agent, f"GET {site}/a/../admin")) == (400, "bad_path")
    for target in ("/", site.replace("http", "https"), site.replace("//", "//never.test@")):
        assert read_reply(proxy.send(agent, f"GET {target}")) == (400, "bad_destination")
    records = proxy.records(agent=agent.name)
    assert len(records) == 14 and agent.token not in json.dumps(records) and not upstream.seen
