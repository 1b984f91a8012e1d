"""CONNECT, and where the proxy agrees to go."""

import os
import socket
import threading
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlsplit

import pytest

from tests.doors.proxy.proxy_kit import Proxy, read_all
from tests.rig import eventually, refusal
from tests.rig.gateway import read_reply


def connect(proxy, agent, authority):
    return read_reply(proxy.send(agent, f"CONNECT {authority}"))


def test_a_tunnel_is_recorded_before_it_opens_and_its_bytes_when_it_ends(proxy, agent, host):
    with proxy.tunnel(agent, f"SITE.test.:{host.port}", then=b"early ") as client, host.accept() as server:
        [call] = proxy.records(agent=agent.name)
        wanted = {"tool": "net", "door": "proxy", "method": "CONNECT", "host": "site.test", "port": host.port}
        assert {**wanted, "verdict": "allow"}.items() <= call.items()
        client.sendall(b"question")
        client.shutdown(socket.SHUT_WR)
        assert read_all(server) == b"early question"
        server.sendall(b"answer")
        server.close()
        assert read_all(client) == b"answer"
        [result] = proxy.records(kind="result", call=call["call"])
    counts = {"bytes_sent": 14, "bytes_received": 6, "address": "127.0.0.1"}
    assert {"outcome": "completed", "ended": "closed", **counts}.items() <= result.items()
    [listed] = proxy.operator.get("/v1/calls", params={"agent": agent.name, "q": "site.test"}).json()["items"]
    assert {**wanted, "id": call["call"], "outcome": "ran", "open": False}.items() <= listed.items()


def test_the_host_can_speak_first_and_finish_first(proxy, agent, host):
    with proxy.tunnel(agent, f"site.test:{host.port}") as client, host.accept() as server:
        server.sendall(b"hello")
        server.shutdown(socket.SHUT_WR)
        assert read_all(client) == b"hello"
        client.sendall(b"still here")
        client.close()
        assert read_all(server) == b"still here"


@pytest.mark.parametrize("upload", [True, False])
def test_a_side_that_does_not_read_holds_the_other_back_and_loses_nothing(proxy, agent, host, upload):
    with proxy.tunnel(agent, f"site.test:{host.port}") as client, host.accept() as server:
        writer, reader = (client, server) if upload else (server, client)
        block, sent = os.urandom(2**20), bytearray()
        writer.settimeout(0.3)
        with pytest.raises(TimeoutError):
            while len(sent) < 128 * 2**20:
                sent += block[: writer.send(block)]
        writer.shutdown(socket.SHUT_WR)
        reader.shutdown(socket.SHUT_WR)
        assert read_all(reader) == sent


def test_a_host_that_breaks_off_breaks_the_client_off(proxy, agent, host):
    with proxy.tunnel(agent, f"site.test:{host.port}", then=b"unread") as client:
        with host.accept() as server:
            server.recv(1)
        with pytest.raises(ConnectionResetError):
            read_all(client)
    assert proxy.results(agent)[0]["ended"] == "reset"


def test_stage_2_cuts_open_tunnels_and_refuses_new_ones(proxy, agent, host):
    with proxy.tunnel(agent, f"site.test:{host.port}", then=b"x") as client, host.accept() as server:
        assert server.recv(1) == b"x"
        proxy.kill(2, agent=agent.name)
        for end in (client, server):
            with pytest.raises(ConnectionResetError):
                read_all(end)
    result = proxy.results(agent)[0]
    assert (result["outcome"], result["ended"], result["bytes_sent"]) == ("outcome_unknown", "cut", 1)
    assert connect(proxy, agent, f"site.test:{host.port}") == (423, "stopped")
    assert not host.was_dialled


def test_only_an_agents_token_is_let_in(proxy, host):
    with proxy.send(None, f"CONNECT site.test:{host.port}") as connection:
        reply = read_all(connection)
    assert reply.startswith(b"HTTP/1.1 407 ") and b"proxy-authenticate: Basic " in reply
    for credentials in ("Basic !", "Basic YTpi", "Bearer x"):
        wrong = proxy.send(None, f"CONNECT site.test:{host.port}", f"proxy-authorization: {credentials}")
        assert read_reply(wrong) == (407, "unauthenticated")
    assert connect(proxy, proxy.operator, f"site.test:{host.port}") == (403, "forbidden")
    assert not host.was_dialled


def test_a_name_is_not_looked_up_until_its_call_is_let_through(proxy, agent, host):
    before = proxy.looked_up
    assert connect(proxy, agent, f"never.test:{host.port}") == (403, "denied")
    assert connect(proxy, agent, f"secret.held.test:{host.port}") == (428, "approval_pending")
    assert refusal(proxy.browser(agent).get("http://secret.held.test/")) == (428, "approval_pending")
    assert connect(proxy, agent, "site.test") == (400, "bad_destination")
    assert proxy.looked_up == before and not host.was_dialled
    assert len(proxy.records(kind="result", agent=agent.name)) == 4


def test_retries_share_a_card_and_an_approval_opens_one_tunnel_to_that_port(proxy, agent, host, dead_port):
    for _ in range(2):
        assert connect(proxy, agent, f"held.test:{host.port}") == (428, "approval_pending")
    [card] = proxy.cards(agent)
    proxy.approve(card["id"])
    assert connect(proxy, agent, f"held.test:{dead_port}") == (428, "approval_pending")
    with proxy.tunnel(agent, f"held.test:{host.port}"):
        assert connect(proxy, agent, f"held.test:{host.port}") == (428, "approval_pending")


def test_an_unreachable_host_is_a_502_and_uses_up_no_approval(proxy, agent, dead_port):
    assert connect(proxy, agent, "gone.test:443") == (502, "upstream_unreachable")
    connect(proxy, agent, f"held.test:{dead_port}")
    proxy.approve(proxy.cards(agent)[0]["id"])
    assert connect(proxy, agent, f"held.test:{dead_port}") == (502, "upstream_unreachable")
    assert len(proxy.cards(agent, "approved")) == 1


def test_the_address_that_was_checked_is_the_one_dialled(proxy, agent, host):
    proxy.tunnel(agent, f"moving.test:{host.port}").close()
    assert host.was_dialled and proxy.looked_up.count("moving.test") == 1
    assert connect(proxy, agent, f"moving.test:{host.port}") == (403, "denied")


def test_the_next_address_is_tried_when_one_does_not_answer(proxy, agent, host, upstream):
    proxy.tunnel(agent, f"two.test:{host.port}").close()
    assert host.was_dialled
    assert proxy.browser(agent).get(f"http://two.test:{upstream.server_port}/").status_code == 200


def test_neither_a_wildcard_nor_an_approval_leads_to_a_private_address(proxy, agent, host):
    assert connect(proxy, agent, f"public.test:{host.port}") == (428, "approval_pending")
    proxy.approve(proxy.cards(agent)[0]["id"])
    for name in ("public.test", "a.wide.test", "closed.test"):
        assert connect(proxy, agent, f"{name}:{host.port}") == (403, "denied")
    assert refusal(proxy.browser(agent).get(f"http://a.wide.test:{host.port}/")) == (403, "denied")
    assert [each["outcome"] for each in proxy.results(agent)[1:]] == ["denied"] * 4
    assert not host.was_dialled


def test_an_unnamed_private_address_is_refused_without_asking_the_operator(proxy, agent, host):
    for spelling in ("127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "[::1]", "LocalHost."):
        assert read_reply(proxy.send(agent, f"GET http://{spelling}:{host.port}/")) == (403, "denied")
    assert [each["outcome"] for each in proxy.results(agent)] == ["denied"] * 6
    assert not proxy.cards(agent) and not host.was_dialled
    proxy.tunnel(agent, f"0x7f.1:{host.port}").close()  # the policy names it for tunnels


@pytest.mark.parametrize("name", ["127.0.0.1", "site.test"])
def test_the_gateways_own_ports_are_closed_even_under_a_named_host(proxy, agent, name):
    for port in (urlsplit(proxy.agent_url).port, proxy.port, urlsplit(proxy.operator_url).port):
        assert connect(proxy, agent, f"{name}:{port}") == (403, "denied")
    assert eventually(lambda: [each for each in proxy.alerts("guard_touched") if each["agent"] == agent.name])


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """Few descriptors, little patience with silence, and calls that wait for their approval."""
    proxy = Proxy(tmp_path_factory.mktemp("small"), "wait: 30s", idle=1.5, descriptors=256)
    yield proxy
    proxy.close()


def test_a_waiting_tunnel_opens_when_it_is_approved(small, host):
    agent = small.agent()
    with small.send(agent, f"CONNECT held.test:{host.port}", then=b"early") as client:
        card = eventually(lambda: small.cards(agent))[0]
        assert not host.was_dialled
        small.approve(card["id"])
        with host.accept() as server:
            assert server.recv(5) == b"early" and client.recv(12) == b"HTTP/1.1 200"


def test_a_caller_that_gave_up_spends_no_approval(small, host):
    agent = small.agent()
    with small.send(agent, f"CONNECT held.test:{host.port}", then=b"early"):
        card = eventually(lambda: small.cards(agent))[0]
    small.results(agent)
    small.approve(card["id"])
    assert small.cards(agent, "approved") and not host.was_dialled


def test_tunnels_are_bounded_in_number_and_silence_and_a_flood_leaves_the_operator_served(small, host):
    agent, done = small.agent(), threading.Event()
    with ExitStack() as stack:
        tunnels = []

        def chatter():
            while not done.wait(0.1):
                for each in tunnels.copy():
                    each.sendall(b".")

        talker = threading.Thread(target=chatter)
        talker.start()
        try:
            for _ in range(256 // 4 // 4):
                tunnels.append(stack.enter_context(small.tunnel(agent, f"site.test:{host.port}")))
            assert read_reply(small.send(agent, f"CONNECT site.test:{host.port}")) == (503, "busy")
            small.tunnel(small.agent(), f"site.test:{host.port}").close()  # Another agent still has room.
            for _ in range(400):
                with suppress(ConnectionError):
                    stack.enter_context(small.send(agent, f"CONNECT site.test:{host.port}"))
            assert small.client(small.operator_url, small.operator.token).get("/v1/kill").status_code == 200
            assert agent.get("/healthz").status_code == 200
        finally:
            done.set()
            talker.join()
        assert [each["ended"] for each in small.results(agent, len(tunnels))] == ["idle"] * len(tunnels)
    small.tunnel(agent, f"site.test:{host.port}").close()


def test_a_shutdown_cuts_open_tunnels_and_records_them(tmp_path, host):
    with closing(Proxy(tmp_path, "wait: 0s\nshutdown: {grace: 0s}")) as proxy:
        agent = proxy.agent()
        with proxy.tunnel(agent, f"site.test:{host.port}"):
            assert proxy.stop() == 0
        assert proxy.results(agent)[0]["ended"] == "cut"
