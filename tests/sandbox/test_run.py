"""`anchorgate run` as an ordinary user has it, with programs that are no harness."""

import json
import shlex
import signal

import pytest

from tests.rig import Upstream, eventually
from tests.rig.workstation import GATEWAY_HOME, HOME, USER, WORK, needs_workstation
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


def test_it_cannot_add_a_line_to_the_script_that_started_it(station):
    line = shlex.join(station.words("sh", "-c", "echo echo added > /proc/self/fd/0; echo ran"))
    assert station.user("sh", "-c", 'echo "$0" | bash', line).stdout == "ran\n"


def test_a_closed_stream_is_an_empty_one(station):
    words = station.words("sh", "-c", "cat && seq 100000 && seq 100000 >&2 && exit 7")
    assert station.user("sh", "-c", '"$@" <&- >&- 2>&-', "sh", *words).returncode == 7


def test_nothing_is_lost_on_a_stream_that_does_not_block(station):
    start = "import os, sys; os.set_blocking(1, False); os.execvp(sys.argv[1], sys.argv[1:])"
    words = station.words("head", "-c", "3000000", "/dev/zero", flags=["--agent", "sh"])
    done = station.user("sh", "-c", '"$@" | dd bs=512 | wc -c', "sh", "python3", "-c", start, *words)
    assert done.stdout == "3000000\n"


def test_a_relative_command_is_the_one_that_the_shell_would_start(station):
    station.put("tools/start", "#!/bin/sh\necho mine\n", 0o755)
    station.put("work/start", "#!/bin/sh\necho planted\n", 0o755)
    words = station.words("./start", flags=["--agent", "sh"])
    assert station.user("env", "-C", f"{HOME}/tools", *words).stdout == "mine\n"


@pytest.mark.parametrize(
    "save", ["echo > new && mv new 'my rules'", "mv 'my rules' old && echo > 'my rules'"]
)
def test_it_ends_when_an_editor_outside_takes_a_files_protection_away(station, save):
    station.put("work/my rules", "")
    reload(station, "sandboxes: {sh: {read: [~/work/my rules]}}\n")
    with station.background("sh", "-c", "echo started; read -r go; echo goes on; sleep 600") as run:
        assert run.stdout.readline() == "started\n"
        station.sh(f"echo in place > '{WORK}/my rules'", USER)
        print(file=run.stdin, flush=True)
        assert run.stdout.readline() == "goes on\n"
        station.sh(f"cd {WORK} && {save}", USER)
        assert run.wait(30) == 137
        assert "my rules was replaced from outside" in run.stderr.read()
    reload(station)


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


def test_a_background_job_gets_the_keyboard_with_fg_and_a_pager_keeps_it(station):
    station.tmux("new-session", "-d", "-x", "200", "bash --norc")
    asks = shlex.join(station.words("sh", "-c", 'echo asks$?; read -r name; echo "hello $name"'))
    station.tmux("send-keys", f"{asks} &", "Enter")
    station.screen_shows("asks0")
    station.type("fg")
    station.type("Aiko")
    station.screen_shows("hello Aiko\nbash")

    counts = shlex.join(station.words("sh", "-c", "seq -f line%g. 500; sleep 600"))
    station.tmux("send-keys", f"{counts} | less", "Enter")
    station.screen_shows("line1.")
    for line in (100, 200, 300):
        station.tmux("send-keys", *f"{line}g")
        station.screen_shows(f"line{line}.")
    station.tmux("kill-server")
    eventually(lambda: not list((station.home.root / "sandboxes/agents/sh").glob("*.run")), 30)  # the hang-up


@pytest.mark.parametrize("start", ['"$@"', 'echo | "$@"'])
def test_a_terminals_answer_to_the_agent_does_not_reach_the_operators_shell(station, start):
    line = f'{start}; stty -icanon min 0 time 10; echo "typed [$(cat -v)]"; sleep 600'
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


def test_a_workspace_that_the_archives_are_linked_into_is_refused(station):
    station.put("disk/archive/a.zip", "")
    station.home.archive.symlink_to(f"{HOME}/disk/archive")
    done = station.user("anchorgate", "run", "--workspace", f"{HOME}/disk", "--", "sh", "-c", "echo ran")
    station.home.archive.unlink()
    assert (done.returncode, done.stdout) == (125, "")
    assert "archive, which guards it" in done.stderr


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


def test_the_agent_cannot_use_up_the_accounts_processes(station):
    words = station.words("bash", "-c", "ulimit -Su; ulimit -Hu", flags=["--agent", "sh"])
    assert station.user("prlimit", "--nproc=1000", *words).stdout.split() == ["500", "500"]
