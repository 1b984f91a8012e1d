"""A real warden, with real processes, cron, tmux and nftables, on a throw-away machine."""

import hashlib
import json
import os
import sys

import pytest

from tests.rig import eventually, refusal
from tests.rig.machine import needs_machine
from tests.warden.warden_kit import (
    SECRETARY,
    STATE,
    booted,
    gateway_in_private,
    held,
    keeper,
    listening,
    settled,
    states,
    status,
)

pytestmark = needs_machine

CRONTAB = "# every minute\nMAILTO=''\n* * * * * echo tick >> $HOME/ticks\n"
# It holds a busy and an idle connection, and leaves a detached child that ignores polite signals.
AGENT = """
import os, signal, socket, sys, time
if not os.fork():
    os.setsid()
    if not os.fork():
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        open(os.environ["HOME"] + "/detached", "w").write(str(os.getpid()))
        time.sleep(600)
    os._exit(0)
busy = socket.create_connection(("127.0.0.1", sys.argv[1]))
idle = socket.create_connection(("::1", sys.argv[2]))
print("thinking about the attack", flush=True)
while True:
    try:
        busy.send(b".")
    except OSError:
        pass
    time.sleep(0.05)
"""


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with gateway_in_private(tmp_path_factory.mktemp("home")) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def lasting_host(gateway, tmp_path_factory):
    with booted(tmp_path_factory.mktemp("disk")) as host:
        gateway.issue("neighbour", "agent")
        agents = {"secretary": SECRETARY, "neighbour": {"user": "bystander"}}
        host.configure(gateway, agents, snapshot={"size": "1MiB"})
        host.start_warden()
        yield host
        assert "Traceback" not in host.said


@pytest.fixture
def host(gateway, lasting_host):
    yield lasting_host
    gateway.resume()
    settled(gateway)
    lasting_host.sh(
        "rm -f /var/spool/cron/crontabs/*; find /home/agent/memory ! -name notes.md -type f -delete"
    )


def kill(gateway, stage):
    gateway.kill(stage, agent="secretary")
    return settled(gateway, agent="secretary")


def is_reset(connection):
    connection.settimeout(20)
    with pytest.raises(ConnectionResetError):
        while connection.recv(4096):
            pass
    return True


class Life:
    """A user with a crontab, and the agent's program in tmux."""

    def __init__(self, host, user, listeners):
        self.host, self.user = host, user
        host.write("/opt/agent.py", AGENT)
        assert host.run("crontab", "-", user=user, input=CRONTAB).returncode == 0
        ports = " ".join(str(each.getsockname()[1]) for each in listeners)
        host.sh(f"tmux new-session -d '{sys.executable} -IS /opt/agent.py {ports}'", user)
        self.busy, self.idle = (each.accept()[0] for each in listeners)
        eventually(lambda: "thinking" in host.sh("tmux capture-pane -p", user))
        file = host.path(f"/home/{user}/detached")
        self.detached = int(eventually(lambda: file.exists() and file.read_text()))

    def ticks(self):
        file = self.host.path(f"/home/{self.user}/ticks")
        return len(file.read_text().split()) if file.exists() else 0

    def wait_for_ticks(self, more):
        wanted = self.ticks() + more
        eventually(lambda: self.ticks() >= wanted)


def test_an_agent_is_snapshotted_isolated_halted_and_resumed_and_a_bystander_is_untouched(gateway, host):
    with listening() as four, listening("::1") as six:
        agent, bystander = Life(host, "agent", (four, six)), Life(host, "bystander", (four, six))
        bystanders = set(host.processes("bystander"))
        spool_file = host.path("/var/spool/cron/crontabs/agent")
        original = spool_file.read_bytes(), spool_file.stat().st_uid, spool_file.stat().st_mode
        host.start("faketime", "-f", "+0 x200", "cron", "-f", NO_FAKE_STAT="1")  # a minute in 0.3 s
        agent.wait_for_ticks(1)

        steps = kill(gateway, 1)
        assert (steps["host"]["state"], steps["host_snapshot"]["state"]) == ("verified", "verified")
        folder, manifest = host.snapshot(steps["host_snapshot"])
        assert {
            name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in manifest["sha256"]
        } == manifest["sha256"]
        assert (folder / "files/home/agent/memory/notes.md").read_text() == "The operator said so.\n"
        assert "thinking about the attack" in (folder / "tmux/0-0.txt").read_text()
        assert CRONTAB in (folder / "crontab.txt").read_text()
        assert agent.detached in [each["pid"] for each in json.loads((folder / "processes.json").read_text())]
        assert json.loads((folder / "log-head.json").read_text())["chain"] == "gateway"
        assert host.run("ls", STATE, user="agent").returncode != 0
        assert host.reaches(four)
        agent.wait_for_ticks(1)

        steps = kill(gateway, 2)
        assert [steps[name]["state"] for name in ("host", "network", "crontab")] == ["verified"] * 3
        assert "IPv4 and IPv6" in steps["network"]["detail"]
        assert is_reset(agent.busy) and is_reset(agent.idle)
        assert (host.reaches(four), host.reaches(six), host.crontab()) == (False, False, "")
        assert host.is_running(agent.detached)
        bystander.wait_for_ticks(2)  # a job that had already been started has ended by now
        ticks = agent.ticks()
        bystander.wait_for_ticks(3)
        assert agent.ticks() == ticks

        steps = kill(gateway, 3)
        # On a slow machine the halt ends tmux before its panes are read, and the snapshot says so.
        archived = "failed" if "`tmux`" in steps["host_snapshot"]["detail"] else "verified"
        assert states(steps) == {
            **dict.fromkeys(("latch", "cut_calls", "void_approvals", "record", "snapshot"), "verified"),
            **dict.fromkeys(("host_latch", "network", "crontab", "processes"), "verified"),
            **dict.fromkeys(("host", "host_snapshot"), archived),
            **dict.fromkeys(("timers", "services"), "not_configured"),
        }
        assert host.processes("agent") == {}
        known = {each["agent"]: (each["calls"], each["processes"]) for each in status(gateway)["by_agent"]}
        assert (known["secretary"], known["neighbour"]) == (("refused", "stopped"), ("served", "untouched"))
        assert gateway.records(kind="kill", event="step", name="processes", state="verified", warden="host-a")

        assert all(host.processes("bystander").get(pid) in ("S", "R", "D") for pid in bystanders)
        assert host.reaches(four, "bystander") and host.reaches(six, "bystander")
        assert bystander.busy.recv(1) == b"." and bystander.idle.send(b"still there")
        assert host.crontab("bystander") == CRONTAB

        done = gateway.command("resume", "--agent", "secretary", token=gateway.operator.token)
        assert done.returncode == 0 and "The crontab is back." in done.stdout, done.stdout
        assert (spool_file.read_bytes(), spool_file.stat().st_uid, spool_file.stat().st_mode) == original
        assert host.reaches(four) and host.reaches(six)
        assert host.sh("nft list ruleset") == ""
        agent.wait_for_ticks(1)
    host.end(int(host.path("/run/crond.pid").read_text()))
    for connection in (agent.busy, agent.idle, bystander.busy, bystander.idle):
        connection.close()


def test_a_halt_ends_a_chain_of_forks_and_a_child_that_changed_its_user(gateway, host):
    host.write("/opt/runner.py", "import os, time\nwhile not os.fork():\n    time.sleep(0.002)\n")
    host.start(sys.executable, "-IS", "/opt/runner.py", user="agent")
    # What sudo leaves: a process of root's, below one of the agent's.
    host.start("sh", "-c", "sleep 600 & echo $! > /run/raised; exec setpriv --reuid=61001 sleep 600")
    raised = int(eventually(lambda: host.run("cat", "/run/raised").stdout))
    eventually(lambda: len(host.processes("agent")) > 1)

    assert kill(gateway, 3)["processes"]["state"] == "verified"
    assert (host.processes("agent"), host.is_running(raised)) == ({}, False)
    last_number = [int(host.sh("echo $$")) for _ in range(2)]
    assert last_number[1] - last_number[0] < 10  # nothing forks unseen


def test_what_comes_back_is_put_down_again_and_reported_and_never_restored(gateway, host):
    host.run("crontab", "-", user="agent", input=CRONTAB)
    assert kill(gateway, 3)["host"]["state"] == "verified"

    host.run("crontab", "-u", "agent", "-", input="* * * * * echo planted\n")
    host.end(keeper(host))
    host.sh("nft flush ruleset")
    survivor = host.start("sleep", "600", user="agent")

    def relapsed():
        steps = status(gateway)["steps"]
        return {step["name"] for step in steps if "It did not hold" in step["detail"]}

    eventually(lambda: relapsed() == {"network", "crontab", "processes"})
    assert settled(gateway)["host"]["state"] == "failed"
    assert not host.is_running(survivor) and "drop" in host.sh("nft list ruleset")
    eventually(lambda: any("sleep" in alert["text"] for alert in gateway.alerts("kill_step_failed")))
    gateway.resume()
    settled(gateway)
    assert host.crontab() == CRONTAB


def test_asking_twice_or_for_less_loses_nothing(gateway, host):
    host.run("crontab", "-", user="agent", input=CRONTAB)
    snapshots = {kill(gateway, stage)["host_snapshot"]["detail"] for stage in (2, 2, 1)}
    assert (held(gateway), host.crontab(), len(snapshots)) == ({"secretary": 2, "neighbour": 0}, "", 3)
    gateway.resume()
    settled(gateway)
    assert host.crontab() == CRONTAB


def test_a_local_kill_beside_the_running_warden_is_taken_over_by_it(gateway, host):
    host.run("crontab", "-", user="agent", input=CRONTAB)
    host.start("sleep", "600", user="agent")
    assert set(states(host.kill_here("--agent", "secretary")).values()) == {"verified", "not_configured"}
    eventually(lambda: held(gateway) == {"secretary": 3, "neighbour": 0})
    assert [name for name, state in states(settled(gateway)).items() if state == "failed"] == ["host"]
    gateway.resume(agent="secretary")
    assert (settled(gateway)["host"]["state"], host.crontab()) == ("verified", CRONTAB)


def test_a_snapshot_follows_no_link_and_opens_no_pipe(gateway, host):
    host.write("/etc/secret/key", "root's secret", mode=0o600)
    host.sh(
        "cd ~/memory; ln -s /etc/secret/key file; ln -s /etc/secret folder; mkfifo pipe;"
        "printf odd > \"$(printf 'a\\377\\nb')\"",
        "agent",
    )
    os.link(host.disk / "etc/secret/key", host.disk / "home/agent/memory/hard")

    step = kill(gateway, 1)["host_snapshot"]
    folder, manifest = host.snapshot(step)
    assert step["state"] == "verified"
    assert {name.rpartition("/")[2] for name in manifest["not_copied"]} == {"file", "folder", "pipe", "hard"}
    assert {os.fsencode(file.name) for file in folder.glob("files/*/*/*/*")} == {b"a\xff\nb", b"notes.md"}

    host.sh("cd; rm memory/file memory/folder memory/pipe; mv memory real; ln -s /etc/secret memory", "agent")
    step = kill(gateway, 1)["host_snapshot"]
    host.sh("cd; rm memory; mv real memory", "agent")
    assert (step["state"], "is a link" in step["detail"]) == ("failed", True)
    assert not (host.snapshot(step)[0] / "files").exists()


def test_a_snapshot_that_is_too_large_says_so_and_the_halt_goes_on(gateway, host):
    host.sh("truncate -s 1T ~/memory/huge", "agent")
    steps = kill(gateway, 3)
    assert "the size limit was reached" in steps["host_snapshot"]["detail"]
    assert [steps[name]["state"] for name in ("host", "network", "processes")] == [
        "failed",
        "verified",
        "verified",
    ]


def test_a_snapshot_that_is_stuck_delays_nothing(gateway, host):
    holder = host.start(
        "flock", "--no-fork", f"{STATE}/secretary/snapshots", "sh", "-c", ">/run/held; exec sleep 600"
    )
    eventually(host.path("/run/held").exists)
    host.start("sleep", "600", user="agent")
    gateway.kill(3, agent="secretary")

    def states_now():
        return {step["name"]: step["state"] for step in status(gateway)["steps"]}

    eventually(lambda: states_now().get("processes") == states_now().get("network") == "verified")
    assert (states_now()["host_snapshot"], host.processes("agent")) == ("running", {})
    host.end(holder)
    assert settled(gateway)["host"]["state"] == "verified"


def test_a_warden_token_opens_only_its_own_route_and_no_other_token_opens_that(gateway, host):
    warden = gateway.client(gateway.operator_url, host.path("/etc/anchorgate/warden.token").read_text())
    for method, path in (
        ("POST", "/v1/resume"),
        ("POST", "/v1/kill"),
        ("GET", "/v1/kill"),
        ("GET", "/v1/approvals"),
    ):
        assert refusal(warden.request(method, path)) == (403, "forbidden")
    assert refusal(
        gateway.client(gateway.agent_url, warden.token).post("/v1/calls", json={"tool": "look"})
    ) == (403, "forbidden")
    for token in (gateway.operator.token, gateway.secretary_token):
        other = gateway.client(gateway.operator_url, token)
        assert refusal(other.post("/v1/warden", json={"epoch": None, "agents": {}})) == (403, "forbidden")


def test_a_dry_run_changes_nothing(gateway, host):
    sleeper = host.start("sleep", "600", user="agent")
    epoch = status(gateway)["epoch"]

    here = host.kill_here("--dry-run", "--agent", "secretary")
    assert f"sleep ({sleeper})" in here["processes"]["detail"]
    assert {step["state"] for step in here.values()} == {"ready", "not_configured"}
    there = gateway.command("kill", "--dry-run", token=gateway.operator.token)
    assert (there.returncode, "would bring secretary, neighbour to stage 3" in there.stdout) == (0, True)

    assert (status(gateway)["epoch"], held(gateway)["secretary"]) == (epoch, 0)
    assert host.is_running(sleeper) and host.sh("nft list ruleset") == ""
