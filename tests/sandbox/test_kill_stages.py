"""The kill stages on a sandbox, with no warden and no root."""

import json
import os
import signal
from contextlib import contextmanager

import pytest

from tests.rig import eventually
from tests.rig.gateway import Client
from tests.rig.workstation import USER, needs_workstation

pytestmark = needs_workstation

AGENT = "sh"
# It leaves a child that no walk from the command would find, and reports on the gateway at each input.
SCRIPT = """
(setsid sh -c 'trap "" TERM HUP; exec sleep 987' &)
while read -r _; do curl -so /dev/null -w '%{http_code}\\n' $ANCHORGATE_URL/healthz; done
"""


@pytest.fixture(autouse=True)
def resumed(station):
    yield
    station.resume(AGENT)


def asks(run):
    print(file=run.stdin, flush=True)
    return run.stdout.readline().strip()


@contextmanager
def running(station, script=SCRIPT):
    with station.background("sh", "-c", script) as run:
        assert asks(run) == "200", run.stderr.read()
        yield run


def detached_children(station):
    """A process may end while it is being read."""
    lines = station.sh("for it in /proc/[0-9]*/cmdline; do tr '\\0' ' ' < $it || true; echo; done")
    return lines.splitlines().count("sleep 987 ")


def steps(status):
    return {
        step["name"]: step["state"] for step in status["steps"] if step["agent"] or step["name"] == "host"
    }


def processes(status):
    return status["by_agent"][0]["processes"]


def test_each_stage_is_carried_out_and_verified(station):
    with running(station) as run:
        status = station.kill(1, AGENT)
        assert steps(status) == {"host": "verified", "host_snapshot": "verified"}
        assert (processes(status), status["by_agent"][0]["confined"]) == ("untouched", True)
        (listing,) = station.home.root.glob("sandboxes/agents/sh/snapshots/*/processes.json")
        assert ["sleep", "987"] in [each["argv"] for each in json.loads(listing.read_text())]

        assert (processes(station.kill(2, AGENT)), asks(run)) == ("isolated", "000")
        station.resume(AGENT)
        assert (processes(station.settled(AGENT)), asks(run)) == ("untouched", "200")

        status = station.kill(3, AGENT)
        assert (processes(status), detached_children(station)) == ("stopped", 0)
        assert steps(status) == dict.fromkeys(("host", "host_snapshot", "network", "processes"), "verified")
        assert (run.wait(30), "sh was halted" in run.stderr.read()) == (137, True)
    assert station.records(kind="kill", name="processes", state="verified", agent=AGENT)


def test_isolating_breaks_a_connection_that_is_open(station):
    holder = (
        "import socket; s = socket.create_connection(('127.0.0.1', 8470)); print(200, flush=True); s.recv(1)"
    )
    with running(station, f'python3 -c "{holder}"; echo broken') as run:
        assert steps(station.kill(2, AGENT))["network"] == "verified"
        assert run.stdout.readline() == "broken\n"


def test_a_halted_agent_does_not_start_until_the_resume_even_after_a_restart(station):
    assert station.confined("sh", "-c", "true").returncode == 0
    station.kill(3, AGENT)
    station.crash_gateway()
    with station.background("sh", "-c", "echo ran", flags=["--wait"]) as waiting:
        assert "No gateway answers" in waiting.stderr.readline()
        station.serve()
        assert "sh is halted" in waiting.stderr.readline()
        done = station.confined("sh", "-c", "echo ran")
        assert (done.returncode, done.stdout) == (125, "")
        assert processes(station.settled(AGENT)) == "stopped"
        station.resume(AGENT)
        assert waiting.stdout.read() == "ran\n"


def test_a_sandbox_outlasts_the_gateway_and_can_be_halted_without_it(station):
    with running(station) as run:
        station.crash_gateway()
        assert asks(run) == "000"
        done = station.user("anchorgate", "kill", "--local", "--agent", AGENT)
        assert (done.returncode, detached_children(station), run.wait(30)) == (0, 0, 137), done.stdout
    station.serve()
    assert station.status(AGENT)["stage"] == 3


def test_a_halt_works_while_nobody_reads_the_agents_output(station):
    with station.background("sh", "-c", f"(setsid sleep 987 &); yes > /dev/stderr & {SCRIPT}") as run:
        assert asks(run) == "200"
        assert (processes(station.kill(3, AGENT)), detached_children(station)) == ("stopped", 0)
        run.stderr.read()


@pytest.mark.parametrize("by", ["the gateway", "kill --local"])
def test_a_halt_ends_the_sandbox_of_a_run_that_is_stuck(station, by):
    with running(station) as run:
        (file,) = station.home.root.glob("sandboxes/agents/sh/*.run")
        station.sh(f"kill -STOP {file.stem}", USER)
        if by == "the gateway":
            assert processes(station.kill(3, AGENT)) == "stopped"
        else:
            assert station.user("anchorgate", "kill", "--local").returncode == 0
        assert detached_children(station) == 0
        os.killpg(run.pid, signal.SIGCONT)  # nsenter has stopped along with its child.
        assert (run.wait(30), "sh was halted" in run.stderr.read()) == (137, True)
    eventually(lambda: not station.home.root.joinpath("sandboxes/agents/sh/halt").exists())
    eventually(lambda: processes(station.status(AGENT)) == "stopped")


def test_two_sandboxes_are_both_listed_and_halted_but_a_later_start_takes_no_snapshot(station):
    def listings():
        return set(station.home.root.glob("sandboxes/agents/sh/snapshots/*/processes.json"))

    station.kill(1, AGENT)
    before = listings()
    with running(station) as first, running(station) as second:
        assert listings() == before
        assert (processes(station.kill(3, AGENT)), detached_children(station)) == ("stopped", 0)
        assert (first.wait(30), second.wait(30)) == (137, 137)
    assert len(listings() - before) == 2


def test_an_agent_that_also_calls_from_outside_is_not_shown_as_confined(station):
    token = (station.home.root / "sandboxes/agents/sh/token").read_text
    call = 'curl -so /dev/null -H "Authorization: Bearer $ANCHORGATE_AGENT_TOKEN" $ANCHORGATE_URL/v1/calls -d'
    with (
        running(station, f"""{call} '{{"tool": "inside"}}'; {SCRIPT}"""),
        Client("http://127.0.0.1:8470", token()) as outside,
    ):
        assert station.records(tool="inside")
        assert station.kill(1, AGENT)["by_agent"][0]["confined"] is True
        outside.post("/v1/calls", json={"tool": "outside"})
        eventually(lambda: not station.status(AGENT)["by_agent"][0]["confined"])
        assert processes(station.kill(3, AGENT)) == "unknown"
