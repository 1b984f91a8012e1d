"""What an agent, or an unusual host, can put in the warden's way."""

import sys

import pytest

from tests.rig import eventually
from tests.rig.machine import needs_machine
from tests.rig.sandbox import private_network
from tests.warden.warden_kit import STATE, booted, states

pytestmark = needs_machine


@pytest.fixture
def host(tmp_path):
    with private_network(), booted(tmp_path) as host:
        yield host


def test_an_agent_that_stops_the_wardens_helpers_cannot_hang_it(host):
    host.configure()
    stopper = "import os\nwhile True:\n try: os.kill(-1, 19)\n except OSError: pass"
    host.start(sys.executable, "-ISc", stopper, user="agent")
    helpers = """
import contextlib
from gateway.warden import measure
for _ in range(100):
    with contextlib.suppress(measure.Failed):
        measure.run("true", user=measure.User.named("agent"), seconds=0.01)
"""
    helper = host.start(sys.executable, "-c", helpers, output="/run/said")
    eventually(lambda: not host.is_running(helper), 60)
    assert host.path("/run/said").read_text() == ""
    assert (host.kill_here()["processes"]["state"], host.processes("agent")) == ("verified", {})


@pytest.mark.parametrize("accepts_first", [False, True])
def test_an_agent_that_listens_only_now_and_then_never_hears_the_token(host, accepts_first):
    host.configure()
    # The worst timing: the port is free when the warden looks, and taken when it connects.
    script = f"""
import os, socket, threading
from pathlib import Path
from gateway.warden import link, settings
from gateway.warden.agents import GuardedAgents

def squat():
    with socket.create_server(("127.0.0.1", 8471)) as port:
        listening.set()
        heard, _ = port.accept()
    accepted.set()
    print(heard.recv(4096), flush=True)
    os._exit(0)

def look_and_be_overtaken(*what):
    look(*what)
    if not listening.is_set():
        os.seteuid(61001)
        threading.Thread(target=squat).start()
        listening.wait()

listening, accepted = threading.Event(), threading.Event()
look, vet = GuardedAgents.check_listener, GuardedAgents.check_connection
GuardedAgents.check_listener = look_and_be_overtaken
if {accepts_first}:
    GuardedAgents.check_connection = lambda *what: accepted.wait() and vet(*what)
guarded = GuardedAgents.of(settings.load_settings(Path("/etc/anchorgate/warden.yaml")))
link.Link(guarded, "the.secret.token", threading.Event()).poll_forever()
"""
    done = host.run(sys.executable, "-c", script)
    assert done.stdout == "b''\n", done.stderr


def test_a_first_local_kill_halts_even_if_no_folder_can_be_made(host):
    host.configure()
    host.sh("mount -t tmpfs -o nr_inodes=1,mode=755 none /var/lib")
    host.start("sleep", "600", user="agent")
    found = states(host.kill_here())
    assert [found[name] for name in ("host_latch", "network", "processes")] == ["failed", *["verified"] * 2]
    assert host.processes("agent") == {}


def test_a_user_who_is_denied_cron_is_suspended_and_restored(host):
    host.configure()
    host.run("crontab", "-", user="agent", input="0 * * * * wake-up\n")
    host.write("/etc/cron.deny", "agent\n")
    step = host.kill_here("--stage", "2")["crontab"]
    assert step["state"] == "verified", step
    assert not host.path("/var/spool/cron/crontabs/agent").exists()

    undo = "from gateway.warden.crontab import *; Crontab(User.named('agent'), find_spool()).undo(['x'])"
    assert host.run(sys.executable, "-c", undo).stderr == ""
    assert "wake-up" in host.path("/var/spool/cron/crontabs/agent").read_text()


def test_no_tmux_server_is_left_out_in_silence(host):
    host.configure()
    host.sh("tmux -L z new-session -d 'echo my plan; sleep 600'", "agent")
    eventually(lambda: "my plan" in host.sh("tmux -L z capture-pane -p", "agent"))
    stale = "import socket\nfor n in range(9): socket.socket(socket.AF_UNIX).bind(f'/tmp/tmux-61001/{n}')"
    host.run(sys.executable, "-ISc", stale, user="agent")
    folder, _ = host.snapshot(host.kill_here("--stage", "1")["host_snapshot"])
    assert ["my plan" in pane.read_text() for pane in folder.glob("tmux/*")] == [True]

    host.sh(f"mv /tmp/tmux-61001 /tmp/moved; ln -s {STATE} /tmp/tmux-61001", "agent")
    step = host.kill_here("--stage", "1")["host_snapshot"]
    assert (step["state"], "secretary" in str(host.snapshot(step)[1]["gaps"])) == ("failed", False)


def test_a_halt_is_not_claimed_where_nothing_is_set_up_to_halt(host):
    unplug = {"act": ["mkdir", "/run/x"], "verify": ["test", "-d", "/run/x"], "undo": ["rmdir", "/run/x"]}
    host.configure(agents={"boxed": {"commands": [{"name": "unplug", "stage": 2, **unplug}]}})
    headline = host.anchorgate("kill", "--local").stdout.splitlines()[0]
    assert headline == "boxed: stage 3, processes cut off but not stopped"
