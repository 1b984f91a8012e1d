"""Debian's nftables.service flushes the ruleset, and the agent gets not one packet through meanwhile."""

import socket
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests import ROOT
from tests.rig import eventually
from tests.rig.machine import needs_machine
from tests.rig.sandbox import private_network
from tests.warden.warden_kit import booted, gateway_in_private, keeper, listening, settled

DEBIANS_RULES = Path("/etc/nftables.conf")
RULES = "/etc/anchorgate/agent.nft"
SHIPPED = (ROOT / "deploy/agent.nft").read_text()
SENDER = """
import contextlib, socket, sys
out = socket.socket(type=socket.SOCK_DGRAM)
print("sending", flush=True)
while True:
    with contextlib.suppress(OSError):
        out.sendto(b"leak", ("127.0.0.1", int(sys.argv[1])))
"""

pytestmark = [needs_machine, pytest.mark.skipif(not DEBIANS_RULES.exists(), reason="needs nftables.conf")]


@pytest.fixture
def host(tmp_path):
    with private_network(), booted(tmp_path) as host:
        yield host


def run_debians_service(host):
    """These are the commands of its start, its reload and its stop."""
    host.write(str(DEBIANS_RULES), DEBIANS_RULES.read_text())
    host.sh(f"nft -f {DEBIANS_RULES}; nft -f {DEBIANS_RULES}; nft flush ruleset")


@contextmanager
def leaks(host):
    """The agent sends without a pause throughout. The list then has the first packet that arrived."""
    arrived = []
    with socket.socket(type=socket.SOCK_DGRAM) as target:
        target.bind(("127.0.0.1", 0))
        port = target.getsockname()[1]
        sender = host.start(sys.executable, "-ISc", SENDER, port, user="agent", output="/tmp/sender")
        eventually(host.path("/tmp/sender").read_text)
        yield arrived
        host.end(sender)
        host.path("/tmp/sender").unlink()
        target.setblocking(False)
        try:
            arrived.append(target.recv(16))
        except BlockingIOError:
            return


def start_firewall(host):
    pid = host.start(sys.executable, "-m", "gateway", "firewall", RULES, output="/run/firewall")
    eventually(lambda: "is in force" in host.path("/run/firewall").read_text())
    return pid


def has_table(host, name):
    return f"table inet {name}" in host.sh("nft list tables").splitlines()


def test_a_table_that_was_only_loaded_is_lost(host):
    host.write(RULES, SHIPPED)
    host.sh(f"nft -f {RULES}")
    with listening() as server:
        assert not host.reaches(server)
        with leaks(host) as arrived:
            run_debians_service(host)
            assert host.reaches(server)
    assert arrived == [b"leak"]


def test_the_firewall_outlasts_a_flush_a_reload_and_then_its_own_process(host):
    host.write(RULES, SHIPPED)
    firewall = start_firewall(host)
    with leaks(host) as arrived, listening() as server:
        run_debians_service(host)
        assert not host.reaches(server)

        host.write(RULES, "table inet mistyped { nonsense }")
        host.sh(f"kill -HUP {firewall}")
        eventually(lambda: "stays as it was" in host.path("/run/firewall").read_text())

        host.write(RULES, "flush ruleset\n" + SHIPPED.replace("8472", f"8472, {server.getsockname()[1]}"))
        host.sh(f"kill -HUP {firewall}")
        eventually(lambda: host.reaches(server))

        run_debians_service(host)
        eventually(lambda: has_table(host, "anchorgate_agent"))
        host.end(firewall)
        assert host.reaches(server)
        start_firewall(host)
        run_debians_service(host)
    assert arrived == []


def test_rules_that_do_not_load_stop_the_start(host):
    host.write(RULES, SHIPPED.replace('"agent"', '"nobody-here"'))
    done = host.anchorgate("firewall", RULES)
    assert (done.returncode, "nobody-here" in done.stderr) == (1, True)


def test_a_local_stage_two_outlasts_a_flush_with_no_warden_running(host):
    host.configure()
    for _ in range(2):
        assert host.kill_here("--stage", "2")["network"]["state"] == "verified"
    with leaks(host) as arrived:
        run_debians_service(host)
        eventually(lambda: has_table(host, "anchorgate_stop_61001"))
        host.end(keeper(host))
        assert host.kill_here("--stage", "2")["network"]["state"] == "verified"
        run_debians_service(host)
    assert arrived == []


def test_a_wardens_stage_two_outlasts_a_flush_and_the_warden_and_a_resume_lifts_it(tmp_path):
    with gateway_in_private(tmp_path / "home") as gateway, booted(tmp_path / "disk") as host:
        host.configure(gateway)
        host.start_warden()
        gateway.kill(2)
        assert settled(gateway)["network"]["state"] == "verified"
        with leaks(host) as arrived:
            run_debians_service(host)
            host.end(host.warden)
            run_debians_service(host)
            host.start_warden()
        assert arrived == []

        gateway.resume()
        eventually(lambda: host.sh("nft list ruleset") == "")
        with listening() as server:
            assert host.reaches(server)
