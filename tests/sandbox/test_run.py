"""`anchorgate run` as an ordinary user has it, with programs that are no harness."""

import json
import signal

import pytest

from tests.rig import Upstream, eventually
from tests.rig.workstation import GATEWAY_HOME, HOME, WORK, needs_workstation
from tests.sandbox.ways_out import OPEN, POLICY, ways_out

pytestmark = needs_workstation


def reload(station, settings="{}\n", policy=POLICY):
    station.home.settings.write_text(settings)
    station.home.policy.write_text(policy)
    assert station.operator.post("/v1/config/reload").status_code == 200


def test_only_the_workspace_and_the_gateway_can_be_reached(station):
    reload(station)
    with ways_out(station) as probe:
        inside = station.confined(*probe, SOME_SECRET="s")
        # Outside, the same script gets through, so it is the sandbox that stops it.
        outside = station.user("env", "-C", WORK, *probe, SOME_SECRET="s")
    assert json.loads(inside.stdout) == OPEN, inside.stderr
    assert {"read the home", "read the gateway's home", "read another variable"} < {
        *json.loads(outside.stdout)
    }
    assert {"reach a loopback server", "reach the operator's port"} < {*json.loads(outside.stdout)}
    assert {"reach a socket in /tmp", "reach an abstract socket"} < {*json.loads(outside.stdout)}


def test_the_settings_add_folders_variables_and_ports_for_one_agent(station):
    station.put("docs/a", "readable\n")
    station.put("notes/b", "")
    local, unlisted = Upstream(), Upstream()
    own = f"{{write: [~/notes], variables: [ACME_*], ports: [{local.server_port}, {unlisted.server_port}]}}"
    allowed = f"{{host: 127.0.0.1, port: {local.server_port}}}"
    reload(
        station,
        f"wait: 0s\nsandboxes: {{'*': {{read: [~/docs]}}, clerk: {own}}}\n",
        f"{POLICY}  - {{id: local, waives: net-connect, match: {allowed}, because: It is the model.}}\n",
    )
    script = (
        "cat ~/docs/a; touch ~/docs/a; echo $ACME_KEY > ~/notes/b; "
        f"curl -s {local.url}; curl -so /dev/null -w ' %{{http_code}}' {unlisted.url}"
    )
    other = station.confined("sh", "-c", script, ACME_KEY="k")
    assert (other.stdout, station.text("notes/b")) == ("readable\n 000", "")
    clerk = station.confined("sh", "-c", script, flags=["--agent", "clerk"], ACME_KEY="k")
    assert (clerk.stdout, station.text("notes/b")) == ('readable\n{"ok": true} 403', "k\n")
    assert "Read-only" in clerk.stderr
    assert not unlisted.seen
    local.close()
    unlisted.close()


@pytest.mark.parametrize(
    ("command", "status"),
    [(["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill -SEGV $$"], 139), (["nothing"], 127)],
)
def test_the_status_is_the_commands(station, command, status):
    assert station.confined(*command, flags=["--agent", "sh"]).returncode == status


def test_a_redirected_file_is_copied_and_cannot_be_opened_again(station):
    station.put("prompt", "asked\n")
    station.put("history", "earlier\n")
    script = "cat; echo warned >&2; echo changed > /proc/self/fd/0; echo last > /proc/self/fd/1"
    line = f'"$@" < {HOME}/prompt >> {HOME}/history 2>&1'
    station.user("sh", "-c", line, "sh", *station.words("sh", "-c", script))
    assert (station.text("prompt"), station.text("history")) == ("asked\n", "earlier\nasked\nwarned\nlast\n")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 5), (signal.SIGKILL, 137)])
def test_nothing_outlasts_run(station, number, status):
    before = {*station.processes()}
    script = "setsid sleep 600 & trap 'exit 5' TERM; echo started; while :; do sleep 0.1; done"
    with station.background("sh", "-c", script) as run:
        assert run.stdout.readline() == "started\n"
        (file,) = (station.home.root / "sandboxes/agents/sh").glob("*.run")
        station.sh(f"kill -{number} {file.stem}")
        assert run.wait(30) in (status, -number)
    eventually(lambda: {*station.processes()} <= before)


def test_a_terminal_works_as_it_does_outside(station):
    station.put(
        "work/asks",
        "trap 'echo size $(stty size)' WINCH; trap 'echo interrupted; exit 9' INT\n"
        'echo "on $(tty) at $(stty size)"; read -r name < /dev/tty; echo "hello $name"\n'
        "while :; do sleep 0.1; done\n",
    )
    station.tmux("new-session", "-d", "-x", "90", "-y", "30", "bash --norc")
    station.type(*station.words("bash", "asks"))
    station.screen_shows("on /dev/pts/0 at 30 90")
    station.type("Aiko")
    station.screen_shows("hello Aiko")
    station.tmux("send-keys", "C-z")
    station.tmux("resize-window", "-x", "100", "-y", "40")
    station.screen_shows("size 40 100")
    station.tmux("send-keys", "C-c")
    station.screen_shows("interrupted\nbash")
    station.tmux("send-keys", "echo status $?; stty -a | grep -o ' icanon'", "Enter")
    station.screen_shows("status 9\n icanon")
    station.tmux("kill-server")


def test_a_terminals_answer_to_the_agent_does_not_reach_the_operators_shell(station):
    line = '"$@"; stty -icanon min 0 time 10; echo "typed [$(cat -v)]"; sleep 600'
    station.tmux("new-session", "-d", "sh", "-c", line, "sh", *station.words("sh", "-c", r"printf '\033[c'"))
    station.screen_shows("typed []")
    station.tmux("kill-server")


@pytest.mark.parametrize(
    ("workspace", "cause"),
    [
        (HOME, "cannot be all of"),
        (f"{HOME}/.local", "which guards it"),
        (f"{GATEWAY_HOME}/log", "belongs to"),
    ],
)
def test_a_workspace_that_holds_what_guards_the_agent_is_refused(station, workspace, cause):
    done = station.user("anchorgate", "run", "--workspace", workspace, "--", "sh", "-c", "echo ran")
    assert (done.returncode, done.stdout) == (125, "")
    assert cause in done.stderr


def test_it_does_not_run_unconfined_where_user_namespaces_are_restricted(station):
    restricted = 'echo 1 > /proc/sys/user/max_user_namespaces && exec unshare --map-user=61001 "$@"'
    words = station.words("sh", "-c", "echo ran")
    done = station.user("unshare", "--map-root-user", "sh", "-c", restricted, "sh", *words)
    assert (done.returncode, done.stdout) == (125, "")
    assert "bubblewrap cannot start a sandbox here" in done.stderr


def test_a_restart_does_not_undo_a_revocation(station):
    assert station.confined("true").returncode == 0
    assert station.user("anchorgate", "token", "revoke", "true").returncode == 0
    done = station.confined("true")
    assert (done.returncode, "revoked or expired" in done.stderr) == (125, True)
