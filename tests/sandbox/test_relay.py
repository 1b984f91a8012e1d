"""The relay between a sandbox's listener and a Unix socket, here both in the test's own process."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

from gateway.sandbox import relay
from gateway.sandbox.relay import Relay, Route
from tests.rig import eventually


@pytest.fixture
def ends(tmp_path, monkeypatch):
    """`connect` returns both ends of a new connection: the agent's, and the gateway's."""
    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    monkeypatch.setattr(relay, "_MOST_CONNECTIONS", 3)
    inside = socket.create_server(("127.0.0.1", 0))
    address, opened = inside.getsockname(), []

    def dial():
        opened.append(socket.create_connection(address, timeout=20))
        return opened[-1]

    def connect():
        near = dial()
        opened.append(far := gateway.accept()[0])
        far.settimeout(20)
        return near, far

    with (
        socket.create_server("far.sock", family=socket.AF_UNIX) as gateway,
        closing(Relay([(inside, Route("far.sock"))])) as made,
    ):
        gateway.settimeout(20)
        yield SimpleNamespace(relay=made, connect=connect, dial=dial)
    for each in opened:
        each.close()


def rest_of(end):
    blocks = []
    with suppress(ConnectionResetError):
        while block := end.recv(2**16):
            blocks.append(block)
    return b"".join(blocks)


def send_and_close(end, content):
    end.sendall(content)
    end.shutdown(socket.SHUT_WR)


def test_large_bodies_pass_whole_and_a_half_close_leaves_the_other_way_open(ends):
    near, far = ends.connect()
    with ThreadPoolExecutor(1) as pool:
        for source, target in ((near, far), (far, near)):
            pool.submit(send_and_close, source, content := os.urandom(2**23))
            assert rest_of(target) == content


def test_a_reader_that_waits_holds_the_sender_back_and_a_cut_still_ends_it(ends):
    _, far = ends.connect()
    far.settimeout(0.2)
    with pytest.raises(TimeoutError):
        far.sendall(bytes(2**26))
    ends.relay.cut()
    assert (ends.relay.is_cut(), rest_of(far), rest_of(ends.dial())) == (True, b"", b"")


def test_a_refusal_that_comes_during_the_upload_arrives(ends):
    near, far = ends.connect()
    near.settimeout(0.2)
    with pytest.raises(TimeoutError):
        near.sendall(bytes(2**26))
    near.settimeout(20)
    with far:
        far.sendall(b"too large")
    assert rest_of(near) == b"too large"


def test_connections_are_bounded_and_an_ended_one_makes_room(ends):
    pairs = [ends.connect() for _ in range(3)]
    assert rest_of(ends.dial()) == b""
    for end in pairs[0]:
        end.close()
    eventually(lambda: len(ends.relay._open) == 2)
    near, far = ends.connect()
    near.sendall(b"x")
    assert far.recv(1) == b"x"
