"""The httpx transports between a tool and a real gateway."""

import asyncio
import io
import threading
from functools import partial

import httpx
import httpx2
import pytest

from gateway.client import (
    ApprovalPending,
    AsyncTransport,
    Client,
    OutcomeUnknown,
    Refused,
    Transport,
    raise_for_refusal,
)
from tests.client.client_kit import SUSPECT, card_of, connect, meanwhile
from tests.rig import mail, refusal

MAIL = "https://mail.example/v1"  # never dialled: the transport sends everything to the gateway
UPSTREAMS = {"mail": MAIL, "slow": f"{MAIL}/slow/"}


def blocking(library, client, method, url, chunks=None, **options):
    content = iter(chunks) if chunks else None
    with library.Client(transport=Transport(client, UPSTREAMS), follow_redirects=True) as http:
        return http.request(method, url, content=content, **options)


def awaiting(library, client, method, url, chunks=None, **options):
    async def stream():
        for chunk in chunks:
            yield chunk

    async def ask():
        async with library.AsyncClient(
            transport=AsyncTransport(client, UPSTREAMS), follow_redirects=True
        ) as http:
            return await http.request(method, url, content=stream() if chunks else None, **options)

    return asyncio.run(ask())


@pytest.fixture(params=[httpx, httpx2], ids=lambda library: library.__name__)
def library(request):
    return request.param


@pytest.fixture(params=[blocking, awaiting])
def send(request, library):
    return partial(request.param, library)


only_httpx = pytest.mark.parametrize("library", [httpx], ids=["httpx"])  # for the slower tests


def test_a_tools_own_urls_go_through_the_gateway(gateway, agent, upstream, send):
    client = connect(agent, session="朝")

    reply = send(client, "GET", f"{MAIL}/messages/a%20b?q=請求", headers={"Authorization": "Bearer old-key"})
    send(client, "GET", f"{client.url}/proxy/mail/messages/2")

    assert reply.json() == {"ok": True}
    assert agent.token not in repr([reply.request.headers.raw, reply.url])
    assert [seen.target for seen in upstream.seen] == ["/messages/a%20b?q=%E8%AB%8B%E6%B1%82", "/messages/2"]
    assert upstream.seen[0].headers["authorization"] == f"Bearer {mail.KEY}"
    assert {call["session"] for call in gateway.records(agent=agent.name, kind="call")} == {"朝"}


@only_httpx
def test_any_other_url_is_not_sent(gateway, agent, upstream, send):
    for url in (
        upstream.url,
        f"{MAIL}0/messages/1",
        f"{MAIL}/../v2",
        "http://mail.example/v1",
        gateway.agent_url,
    ):
        with pytest.raises(Refused) as refused:
            send(connect(agent), "GET", url)
        assert refused.value.code == "unknown_upstream"
    assert upstream.seen == gateway.records(agent=agent.name, kind="call") == []


def test_the_token_reaches_no_proxy_and_no_redirects_target(agent, upstream, send, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, upstream.url)
    monkeypatch.setenv("no_proxy", "")
    upstream.on("/messages/old")(lambda request: request.reply(b"", 302, {"location": "/messages/new"}))
    upstream.on("/proxy/mail/x")(lambda request: request.reply(b"", 307, {"location": f"{upstream.url}/out"}))

    connect(agent).record_output("Looking.")
    assert send(connect(agent), "GET", f"{MAIL}/messages/old").status_code == 200
    assert [seen.target for seen in upstream.seen] == ["/messages/old", "/messages/new"]
    assert agent.token not in repr(upstream.seen)

    # As if something before the gateway sent it elsewhere.
    assert send(Client(upstream.url, "t"), "GET", f"{MAIL}/x").status_code == 424
    assert upstream.seen[-1].target == "/proxy/mail/x"


@pytest.mark.parametrize(("body", "library"), [("stream", httpx2), ("multipart", httpx)])
def test_a_body_that_can_be_read_once_is_sent_once_approved(gateway, agent, upstream, send, body):
    options = {
        "stream": {
            "chunks": [b'{"text": ', b'"the invoice"}'],
            "headers": {"content-type": "application/json"},
        },
        "multipart": {"files": {"file": ("a.txt", io.BytesIO(b"the invoice"))}},
    }[body]

    call = meanwhile(lambda: send(connect(agent, wait=60), "POST", f"{MAIL}/send", **options))
    gateway.approve(card_of(gateway, agent))

    assert call.result().status_code == 200
    assert [b"the invoice" in seen.body for seen in upstream.seen] == [True]


@only_httpx
def test_when_the_wait_is_over_the_answer_is_the_gateways(agent, upstream, send):
    reply = send(connect(agent, wait=0.1), "POST", f"{MAIL}/send", json=mail.MAIL)

    assert (refusal(reply), upstream.seen) == ((428, "approval_pending"), [])
    with pytest.raises(ApprovalPending):
        raise_for_refusal(reply)


@only_httpx
@pytest.mark.parametrize("detail", ["Wait.", SUSPECT])
def test_an_upstreams_own_428_is_neither_waited_for_nor_repeated(agent, upstream, send, detail):
    lookalike = {"code": "approval_pending", "detail": detail, "approval_id": "ap_1"}
    headers = {"content-type": "application/problem+json", "anchorgate-origin": "gateway"}
    upstream.on("/drafts/1")(lambda request: request.reply(lookalike, 428, headers))

    reply = send(connect(agent, wait=60), "POST", f"{MAIL}/drafts/1")

    raise_for_refusal(reply)
    assert (reply.status_code, len(upstream.seen)) == (428, 1)


@pytest.mark.parametrize(
    "answer",
    [lambda request: request.connection.shutdown(2), lambda request: request.reply(b"Gateway Timeout", 504)],
    ids=["the gateway dies", "a load balancer gives up"],
)
def test_a_lost_answer_is_nothing_that_an_sdk_would_retry(upstream, send, answer):
    upstream.on("/proxy/mail/send")(answer)

    reply = send(Client(upstream.url, "t"), "POST", f"{MAIL}/send", json=mail.MAIL)

    with pytest.raises(OutcomeUnknown, match="may have run"):
        raise_for_refusal(reply)
    assert (reply.status_code, len(upstream.seen)) == (424, 1)


def test_a_call_that_was_never_sent_fails_with_the_librarys_own_error(dead_port, library, send):
    with pytest.raises(library.ConnectError):
        send(Client(f"http://127.0.0.1:{dead_port}", "t"), "POST", f"{MAIL}/send")


@only_httpx
def test_a_call_that_may_have_run_is_not_repeated_nor_cut_by_a_short_timeout(agent, upstream, send):
    upstream.on("/drafts/1")(lambda request: request.hang())

    reply = send(
        connect(agent, wait=60), "POST", f"{MAIL}/slow/drafts/1", timeout=httpx.Timeout(30, read=0.01)
    )

    with pytest.raises(OutcomeUnknown, match="may have run"):
        raise_for_refusal(reply)
    assert len(upstream.seen) == 1


def test_a_reply_is_streamed(agent, upstream):
    first_arrived = threading.Semaphore(0)

    @upstream.on("/messages/live")
    def events(request):
        request.begin_stream()
        request.chunk(b"data: 1\n")
        request.chunk(b"data: 2\n" if first_arrived.acquire(timeout=20) else b"held back\n")
        request.chunk(b"")

    def arrived(line):
        if line == "data: 1":
            first_arrived.release()
        return line

    async def awaited():
        async with (
            httpx.AsyncClient(transport=AsyncTransport(connect(agent), UPSTREAMS)) as http,
            http.stream("GET", f"{MAIL}/messages/live") as reply,
        ):
            return [arrived(line) async for line in reply.aiter_lines()]

    with (
        httpx.Client(transport=Transport(connect(agent), UPSTREAMS)) as http,
        http.stream("GET", f"{MAIL}/messages/live") as reply,
    ):
        assert [arrived(line) for line in reply.iter_lines()] == ["data: 1", "data: 2"]
    assert asyncio.run(awaited()) == ["data: 1", "data: 2"]


@only_httpx
def test_after_a_compaction_the_brief_is_the_answer(agent, upstream, send):
    client = connect(agent, session="s1", wait=60)
    client.record_summary("We were sorting the mail.")

    reply = send(client, "GET", f"{MAIL}/messages/1")

    assert (refusal(reply), upstream.seen) == ((428, "reground_required"), [])
