"""No record, no call: through crashes and failing storage."""

import itertools
import os
import resource
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from gateway.base.home import Home
from tests.rig import eventually, refusal
from tests.rig.mail import MAIL

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@contextmanager
def log_cannot_grow(gateway):
    """The gateway may write no file beyond the present end of its log."""
    [segment] = gateway.home.log.glob("gateway-*.jsonl")
    before = resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (segment.stat().st_size, -1))
    yield
    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, before)


def test_after_a_crash_under_load_every_call_that_the_upstream_saw_is_in_the_log(own_gateway, upstream):
    gateway = own_gateway()
    agent, numbers = gateway.agent(), itertools.count()

    def call_until_it_dies(_):
        with suppress(httpx.TransportError):
            for _ in range(2000):
                agent.get(f"/proxy/mail/messages/{next(numbers)}")

    for calls in (100, 250, 400):
        with ThreadPoolExecutor(16) as pool:
            pool.map(call_until_it_dies, range(16))
            eventually(lambda calls=calls: len(upstream.seen) > calls)
            gateway.stop(signal.SIGKILL)
        recorded = {record["path"] for record in gateway.records(kind="call")}
        assert {seen.target for seen in upstream.seen} <= recorded
        assert gateway.command("log", "verify").returncode == 0
        gateway.start()

    assert gateway.stop() == 0
    assert gateway.command("log", "verify").returncode == 0
    calls, results = (
        sorted(record["call"] for record in gateway.records(kind=kind)) for kind in ("call", "result")
    )
    assert calls == results


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_call_in_flight_when_the_gateway_ends_is_recorded_as_unknown(own_gateway, upstream, how):
    upstream.on("/send")(lambda request: request.hang())
    gateway = own_gateway("wait: 0s\nshutdown: {grace: 0s}")
    agent = gateway.agent()
    gateway.approve(agent.post("/proxy/mail/send", json=MAIL))
    with ThreadPoolExecutor() as pool:
        in_flight = pool.submit(agent.post, "/proxy/mail/send", json=MAIL)
        eventually(lambda: upstream.seen)
        gateway.stop(how)
        assert "Traceback" not in gateway.output
        if how is signal.SIGTERM:
            assert refusal(in_flight.result()) == (424, "outcome_unknown")
    gateway.start()

    eventually(lambda: gateway.records(outcome="outcome_unknown"))
    assert (agent.post("/proxy/mail/send", json=MAIL).status_code, len(upstream.seen)) == (428, 1)


@linux_only
def test_while_the_log_cannot_be_written_nothing_runs_and_nothing_is_lost(own_gateway, upstream):
    gateway = own_gateway()
    agent = gateway.agent()
    gateway.approve(agent.post("/proxy/mail/send", json=MAIL))

    with log_cannot_grow(gateway):
        assert refusal(agent.get("/proxy/mail/messages")) == (503, "log_unavailable")
        assert refusal(agent.post("/proxy/mail/send", json=MAIL)) == (503, "log_unavailable")
        assert refusal(agent.post("/v1/calls", json={"tool": "look_up"})) == (503, "log_unavailable")
        assert upstream.seen == []
        assert "storage is failing" in gateway.output

    eventually(lambda: agent.post("/proxy/mail/send", json=MAIL).status_code == 200)
    assert gateway.command("log", "verify").returncode == 0


@linux_only
def test_a_reply_that_cannot_be_recorded_is_not_delivered(own_gateway, upstream):
    gateway = own_gateway()
    agent = gateway.agent()

    @upstream.on("/messages")
    def _(request):
        resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (1, -1))
        request.reply()

    assert refusal(agent.get("/proxy/mail/messages")) == (424, "outcome_unknown")


def test_an_allowed_call_needs_no_database(own_gateway):
    gateway = own_gateway()
    agent = gateway.agent()
    agent.get("/proxy/mail/messages")
    with closing(sqlite3.connect(gateway.home.database)) as database:
        for (table,) in database.execute("select name from sqlite_master where type = 'table'").fetchall():
            database.execute(f"drop table {table}")

    assert agent.get("/proxy/mail/messages").status_code == 200
    assert refusal(agent.post("/proxy/mail/send", json=MAIL)) == (503, "state_unavailable")
    gateway.home.keys_stamp.touch()  # the keys may have changed, and cannot be read
    assert refusal(agent.get("/proxy/mail/messages")) == (503, "state_unavailable")
    assert gateway.kill(3)["stage"] == 3


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root, to mount a small disk")
def test_the_kill_switch_works_and_alerts_go_out_with_the_disk_full(own_gateway, upstream):
    # In a mount namespace of the gateway's own, its home is moved onto a 4 MiB disk.
    small_disk = (
        'cd "$0" && mount -t tmpfs -o size=4m,mode=700 none "$0" && cp -a . "$0" && cd / && exec "$@"'
    )
    notify = upstream.url.replace("http", "json")
    gateway = own_gateway(f"notify: ['{notify}/notify']")
    agent = gateway.agent()
    gateway.stop()
    gateway.start(("unshare", "--mount", "sh", "-c", small_disk, str(gateway.home.root)))
    home = Home(Path(f"/proc/{gateway.process.pid}/root{gateway.home.root}"))

    with pytest.raises(OSError, match="No space"):
        (home.root / "filler").write_bytes(b"x" * 2**23)
    eventually(lambda: agent.post("/v1/calls", json={"tool": "look_up"}).status_code == 503)
    eventually(lambda: [seen for seen in upstream.seen if b"No space left" in seen.body])

    answer = gateway.kill(3)
    latch = answer["steps"][0]
    assert (answer["stage"], latch["name"], latch["state"]) == (3, "latch", "verified")
    assert b'"stage": 3' in home.latch.read_bytes()
    assert refusal(agent.get("/proxy/mail/messages")) == (423, "stopped")
