"""The stage outlives the gateway, the warden and the machine, and is reached with things broken."""

import contextlib
import os
import signal
import socket
import sys
from pathlib import Path

import pytest

from gateway.state.kill import wardens
from tests.rig import eventually, refusal
from tests.rig.machine import needs_machine
from tests.rig.sandbox import private_network
from tests.warden.warden_kit import (
    SETTINGS,
    STATE,
    booted,
    held,
    listening,
    new_gateway,
    settled,
    states,
    status,
)

pytestmark = needs_machine

CRONTAB = "0 * * * * wake-up\n"


@pytest.fixture
def host(tmp_path):
    with private_network(), booted(tmp_path / "disk") as host:
        assert host.run("crontab", "-", user="agent", input=CRONTAB).returncode == 0
        yield host


@pytest.fixture
def gateway(host, tmp_path):
    with contextlib.closing(new_gateway(tmp_path / "home")) as gateway:
        yield gateway


def test_a_local_kill_outlives_everything_until_an_operator_resumes_it(host, gateway):
    host.configure(gateway.start())
    agent = gateway.client(gateway.agent_url, gateway.secretary_token)
    approval = gateway.approve(agent.post("/v1/calls", json={"tool": "post"}))
    gateway.resume()  # before the kill, and the warden has not seen it
    gateway.stop(signal.SIGKILL)

    host.start("sleep", "600", user="agent")
    assert set(states(host.kill_here()).values()) == {"verified", "not_configured"}
    assert (host.processes("agent"), host.crontab()) == ({}, "")

    host.power_off()
    host.boot().start("sleep", "600", user="agent")
    with listening() as listener, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        assert host.reaches(listener)
        systemd.bind("\0notify")
        host.start_warden(NOTIFY_SOCKET="@notify")
        assert systemd.recv(64) == b"READY=1"
        assert (host.processes("agent"), "drop" in host.sh("nft list ruleset")) == ({}, True)

        gateway.start()
        eventually(lambda: held(gateway) == {"secretary": 3})
        summary = settled(gateway)["host"]
        assert (status(gateway)["stage"], summary["state"]) == (0, "failed")
        assert "holds secretary at stage 3 by itself" in summary["detail"]
        assert "drop" in host.sh("nft list ruleset")

        gateway.resume()
        assert settled(gateway)["host"]["state"] == "verified"
        assert (host.reaches(listener), host.crontab()) == (True, CRONTAB)
    assert agent.get(f"/v1/approvals/{approval}").json()["state"] == "void"


def test_a_silent_warden_is_shown_as_such_and_a_fresh_gateway_lifts_nothing(host, gateway, tmp_path):
    host.configure(gateway.start())
    host.start_warden()
    gateway.kill(2)
    assert settled(gateway)["host"]["state"] == "verified"

    host.end(host.warden)
    gateway.restart()
    [warden] = status(gateway)["wardens"]
    assert (warden["name"], warden["answering"], warden["last_heard"]) == ("host-a", False, None)
    done = gateway.command("kill", "--stage", 2, token=gateway.operator.token)
    assert (done.returncode, "`host-a` does not answer" in done.stdout) == (1, True)
    assert "isolated" not in done.stdout
    eventually(lambda: gateway.alerts("warden_silent"))
    assert [state for state, *_ in wardens.findings(gateway.home)] == ["fail"]

    with contextlib.closing(new_gateway(tmp_path / "fresh")) as fresh:
        fresh.start()
        for _ in range(5):
            fresh.resume()
        host.configure(fresh)
        host.start_warden()
        eventually(lambda: held(fresh) == {"secretary": 2})
        assert (settled(fresh)["crontab"]["detail"], host.crontab()) == ("The crontab is empty.", "")
        fresh.resume()
        eventually(lambda: host.crontab() == CRONTAB)


def fill(folder):
    with contextlib.suppress(OSError), (folder / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(b"x" * 4096)
    assert os.statvfs(folder).f_bavail == 0


def test_it_works_with_both_disks_full_the_policy_broken_and_the_agents_port_flooded(host, gateway):
    token, home = gateway.issue("host-a", "warden"), gateway.home.root
    small_disk = (
        'cp -a "$0" "$0.was" && mount -t tmpfs -o size=4m,mode=700 none "$0" && cp -a "$0.was/." "$0"'
    )
    gateway.start(("unshare", "--mount", "sh", "-c", f'{small_disk} && ulimit -n 200 && exec "$@"', home))
    host.sh("cp -a /var /run/var && mount -t tmpfs -o size=1m,mode=755 none /var && cp -a /run/var/. /var")
    host.configure(gateway)
    host.write("/etc/anchorgate/warden.token", token, mode=0o600)
    host.start_warden()
    host.start("sleep", "600", user="agent")
    agent = gateway.client(gateway.agent_url, gateway.secretary_token)

    inside = Path(f"/proc/{gateway.process.pid}/root{home}")
    (inside / "policy.yaml").write_text("actions: [")
    eventually(lambda: "policy.yaml:" in gateway.output)
    fill(inside)
    fill(host.path("/var"))
    with contextlib.ExitStack() as flood:
        for _ in range(400):
            flood.enter_context(socket.create_connection((agent.base_url.host, agent.base_url.port)))
        gateway.kill(3)
        found = states(settled(gateway))

    assert {found[name] for name in ("latch", "host_latch", "network", "crontab", "processes")} == {
        "verified"
    }
    assert (found["snapshot"], found["host_snapshot"]) == ("failed", "failed")
    assert (host.processes("agent"), host.crontab()) == ({}, "")
    assert refusal(agent.post("/v1/calls", json={"tool": "look"}))[1] in ("stopped", "log_unavailable")
    assert '"stage": 3' in host.path(f"{STATE}/secretary/hold.latch").read_text()


REFUSALS = {
    "root": ({"agents": {"a": {"user": "root"}}}, "", "`root` is root"),
    "root by another name": (
        {"agents": {"a": {"user": "toor"}}},
        "echo toor:x:0:0::/:/bin/sh >> /etc/passwd",
        "is root",
    ),
    "the gateway's user": ({"gateway_home": "/home/agent"}, "", "is the gateway's user"),
    "its own service": ({"agents": {"a": {"services": ["anchorgate-warden.service"]}}}, "", "never stops"),
    "one user twice": ({"agents": {"a": {"user": "agent"}, "b": {"user": "agent"}}}, "", "share the user"),
    "a misspelt key": ({"agents": {"a": {"usr": "agent"}}}, "", "did you mean `user`?"),
    "settings of another owner": ({}, f"chown agent {SETTINGS}", "must belong to root"),
    "settings in an open folder": ({}, "chmod o+w /etc/anchorgate", "must belong to root"),
    "an open state folder": ({}, f"mkdir -m 755 {STATE}", "readable by root alone"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_it_refuses_and_touches_nothing(host, case):
    settings, script, reason = REFUSALS[case]
    host.configure(**settings)
    host.sh(script)
    sleepers = [host.start("sleep", "600", user=user) for user in ("root", "agent")]

    done = host.anchorgate("kill", "--local")

    assert (done.returncode, reason in done.stderr) == (1, True), done.stderr
    assert all(map(host.is_running, sleepers))
    assert (host.crontab(), host.sh("nft list ruleset")) == (CRONTAB, "")


def test_it_refuses_to_end_the_tree_that_it_runs_in(host):
    host.configure()
    kill = f"[{sys.executable!r}, '-m', 'gateway', 'kill', '--local']"
    as_if_by_sudo = f"import os, subprocess\nchild = subprocess.Popen({kill})\nos.setuid(61001)\nchild.wait()"
    assert "would end itself" in host.run(sys.executable, "-c", as_if_by_sudo).stdout


def test_it_takes_no_orders_from_the_agents_user_but_that_cannot_block_a_local_kill(host):
    host.configure()
    listen = "import socket; it = socket.create_server(('', 8471)); print('up'); print(it.accept())"
    squatter = host.start(sys.executable, "-IuSc", listen, user="agent", output="/tmp/heard")
    eventually(lambda: host.path("/tmp/heard").exists() and host.path("/tmp/heard").read_text())

    done = host.anchorgate("warden")
    assert (done.returncode, "runs as `agent`" in done.stderr) == (1, True)
    assert host.path("/tmp/heard").read_text() == "up\n"
    assert host.kill_here()["processes"]["state"] == "verified" and not host.is_running(squatter)


def test_the_warden_keeps_telling_systemd_that_it_is_not_frozen(host):
    host.configure()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0notify")
        systemd.settimeout(20)
        host.start_warden(NOTIFY_SOCKET="@notify", WATCHDOG_USEC=60_000_000)
        assert {systemd.recv(64) for _ in range(8)} == {b"READY=1", b"WATCHDOG=1"}
