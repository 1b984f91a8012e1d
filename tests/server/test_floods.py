"""Nobody can keep the operator, or another agent, from a listener by holding or flooding its connections."""

import json
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from gateway.base.web import tls
from gateway.base.web.slots import Slots, source_of
from tests.rig import eventually, refusal
from tests.rig.gateway import read_reply

PATIENT = "wait: 0s\nlimits: {read_timeout: 100s}"
SIGN_IN = b"POST /sign-in HTTP/1.1\r\nhost: localhost\r\nhx-request: 1\r\n"
STALLS = {
    "silence": b"",
    "a head": b"POST /v1/kill HTTP/1.1\r\nhost: localhost\r\nx-",
    "a sign-in's body": SIGN_IN + b"content-length: 9\r\n\r\nt",
    "a page's body": b"GET / HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\nt",
    "a hook's body": b"POST /hooks/codex HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{",
    "a refused tunnel": b"CONNECT localhost:1 HTTP/1.1\r\nhost: localhost:1\r\n\r\n",
}


def connect(url, first=b""):
    address = urlsplit(str(url))
    connection = socket.create_connection((address.hostname, address.port), timeout=30)
    with suppress(ConnectionError):
        connection.sendall(first)
    return connection


def is_open(gateway, connection):
    ours = connection.getsockname()
    return any(each.raddr == ours for each in psutil.Process(gateway.process.pid).net_connections())


class Occupant:
    is_dropped = False

    def drop(self):
        self.is_dropped = True


def test_the_holder_with_the_most_loses_its_oldest_and_a_request_in_progress_is_safe():
    slots, occupants = Slots(4), [Occupant() for _ in range(7)]
    for occupant, holder in zip(occupants, ["operator", *["flood"] * 6], strict=True):
        assert slots.take(occupant, holder)
        slots.protect(occupants[1])
    assert [each.is_dropped for each in occupants] == [False, False, True, True, False, False, False]

    for occupant in slots.occupants:
        slots.protect(occupant)
    assert not slots.take(Occupant(), "flood")


def test_one_machine_is_one_source():
    assert source_of("127.0.0.1") == source_of("127.9.9.9") == source_of("::1")
    assert source_of("2001:db8::1") == source_of("2001:db8::2") != source_of("2001:db8:0:1::1")
    assert source_of("192.0.2.1") != source_of("192.0.2.2")


def test_stalled_strangers_lock_none_of_the_three_listeners(own_gateway, upstream):
    gateway = own_gateway(PATIENT, descriptors=400)
    agent, proxy = gateway.agent(), gateway.announced("Proxy URL")
    tunnel = f"CONNECT localhost:1 HTTP/1.1\r\nproxy-authorization: Bearer {agent.token}\r\n\r\n".encode()
    for stall, first in STALLS.items():
        with ExitStack() as flood:
            for url in [gateway.operator_url, gateway.agent_url, proxy] * 150:
                flood.enter_context(connect(url, first))
            operator = gateway.client(gateway.operator_url, gateway.operator.token)
            assert operator.post("/v1/kill", json={"stage": 1}).json()["stage"] == 1, stall
            assert gateway.client(gateway.agent_url, agent.token).get("/proxy/mail/messages").is_success, (
                stall
            )
            assert read_reply(connect(proxy, tunnel)) == (403, "denied"), stall


def test_a_flood_cuts_neither_a_call_in_flight_nor_a_callers_slow_body(own_gateway, upstream):
    upstream.on("/messages/slow")(lambda request: (upstream.released.wait(), request.reply()))
    gateway = own_gateway(PATIENT, descriptors=400)
    agent = gateway.agent()
    slow = agent.raw("POST /v1/calls", "content-length: 19", body=b'{"tool": ')
    with ThreadPoolExecutor() as pool, ExitStack() as flood:
        in_flight = pool.submit(agent.get, "/proxy/mail/messages/slow")
        eventually(lambda: upstream.seen)
        for _ in range(300):
            flood.enter_context(connect(gateway.agent_url, STALLS["a hook's body"]))
        slow.sendall(b'"look_up"}')
        upstream.released.set()
        assert (read_reply(slow), in_flight.result().status_code) == ((200, None), 200)


def test_one_agents_calls_leave_room_for_another_agent(own_gateway, upstream):
    upstream.on("/messages/slow")(lambda request: request.hang())
    gateway = own_gateway("limits: {connections: 8}")
    greedy, other = gateway.agent(), gateway.agent()
    with ExitStack() as calls:
        for _ in range(8):
            calls.enter_context(greedy.raw("GET /proxy/mail/messages/slow"))
        eventually(lambda: len(upstream.seen) == 8)
        assert refusal(greedy.get("/proxy/mail/messages/slow")) == (503, "busy")
        assert other.get("/proxy/mail/messages").status_code == 200
    upstream.released.set()
    eventually(lambda: greedy.get("/proxy/mail/messages").is_success)


def test_one_agents_large_bodies_leave_room_for_another_agents(own_gateway):
    gateway = own_gateway("limits: {body: 100KiB, read_timeout: 100s}")
    greedy, other = gateway.agent(), gateway.agent()
    large = {"kind": "output", "text": "a" * 90_000}
    with ExitStack() as bodies:
        for _ in range(8):
            bodies.enter_context(greedy.raw("POST /v1/events", "content-length: 102400", body=b" " * 102_000))
        eventually(lambda: greedy.post("/v1/events", json=large).status_code == 503)
        assert other.post("/v1/events", json=large).status_code == 200


def test_a_client_that_never_reads_its_reply_loses_its_connection(own_gateway, upstream):
    upstream.on("/messages/large")(lambda request: request.reply(body=b"a" * 12 * 2**20))
    gateway = own_gateway("limits: {read_timeout: 300ms}")
    with gateway.agent().raw("GET /proxy/mail/messages/large") as deaf:
        assert deaf.recv(12) == b"HTTP/1.1 200"
        eventually(lambda: not is_open(gateway, deaf))


CHUNKED = SIGN_IN + b"transfer-encoding: chunked\r\n\r\n"


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (b"GET / HTTP/1.1\r\n" + b"a:\r\n" * 1000, (431, "too_large")),
        (CHUNKED + b"1\r\na\r\n" * 3000, (400, "bad_http")),
        (CHUNKED + b"0\r\ntrailer: " + b"a" * 2**20, (431, "too_large")),
    ],
    ids=["many headers", "tiny chunks", "an endless trailer"],
)
def test_what_is_costly_to_parse_is_not_taken_from_a_stranger(gateway, sent, expected):
    assert read_reply(connect(gateway.operator_url, sent)) == expected


@pytest.fixture
def certificate(tmp_path):
    """One file with a certificate and its key."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=gate.example")
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    public = builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
    (file := tmp_path / "tls.pem").write_bytes(
        public + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    return str(file)


def test_unfinished_handshakes_do_not_lock_the_operators_port(own_gateway, certificate):
    files = json.dumps({"certificate": certificate, "key": certificate})
    gateway = own_gateway(f"{PATIENT}\nlisten: {{operator_tls: {files}}}", descriptors=400)
    hello = ssl.MemoryBIO()
    with suppress(ssl.SSLWantReadError):
        ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), hello).do_handshake()
    with ExitStack() as flood:
        for first in [b"", b"\x16\x03", hello.read()] * 150:
            flood.enter_context(connect(gateway.operator_url, first))
        assert gateway.agent().get("/proxy/mail/messages").status_code == 200
        assert gateway.command("kill", "--stage", "1", token=gateway.operator.token).returncode == 0
        assert gateway.stop() == 0


@pytest.mark.parametrize(("curve", "is_taken"), [("prime256v1", True), ("secp384r1", False)])
def test_a_stranger_cannot_choose_a_costly_key_exchange(certificate, curve, is_taken):
    client, hello = ssl.create_default_context(), ssl.MemoryBIO()
    client.set_ecdh_curve(curve)
    with suppress(ssl.SSLWantReadError):
        client.wrap_bio(ssl.MemoryBIO(), hello).do_handshake()
    server = tls.load(Path(certificate), Path(certificate)).context

    with pytest.raises(ssl.SSLError) as outcome:
        server.wrap_bio(hello, ssl.MemoryBIO(), server_side=True).do_handshake()

    assert (outcome.type is ssl.SSLWantReadError) == is_taken


def test_a_caller_with_a_token_may_stream_a_body_in_small_chunks(gateway):
    body = json.dumps({"tool": "look_up", "args": {"text": "word " * 4000}}).encode()
    chunks = b"".join(b"1\r\n%c\r\n" % byte for byte in body) + b"0\r\n\r\n"
    head = f"POST /v1/calls HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {gateway.agent().token}\r\n"
    request = head.encode() + b"transfer-encoding: chunked\r\n\r\n" + chunks

    with connect(gateway.agent_url, request) as connection:
        assert read_reply(connection) == (200, None)


def test_an_operators_own_unfinished_requests_do_not_turn_its_kill_away(own_gateway):
    gateway = own_gateway(PATIENT, descriptors=400)
    head = f"POST /v1/pins HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {gateway.operator.token}\r\n"
    with ExitStack() as requests:
        for _ in range(150):
            requests.enter_context(
                connect(gateway.operator_url, head.encode() + b"content-length: 9\r\n\r\n{")
            )
        assert gateway.kill(1)["stage"] == 1
