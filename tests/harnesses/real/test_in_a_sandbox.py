"""The real CLIs under `anchorgate run`, on an ordinary user's account with nothing set up before."""

import json

import pytest

from tests.harnesses.real.cli_kit import RUN, shell
from tests.rig import eventually
from tests.rig.model import Model
from tests.rig.sandbox import needs_sandbox
from tests.rig.workstation import HOME, WORK, Workstation, needs_workstation
from tests.sandbox.ways_out import OPEN, POLICY, ways_out

pytestmark = [needs_sandbox, *needs_workstation]

HOOKS = {
    "claude-code": ".claude/settings.json,.claude/anchorgate/hook.py,/etc/claude-code/managed-settings.json,"
    ".claude/plugins,.claude/hooks/own,.claude/status-line",
    "codex": ".codex/hooks.json,.codex/config.toml,.codex/anchorgate/hook.py,/etc/codex/requirements.toml",
    "gemini": ".gemini/settings.json,.gemini/trustedFolders.json,.gemini/anchorgate/hook.py,work/.gemini",
}
# With these, a project switches off the hooks in a user's settings.
PROJECT_FILES = {
    "work/.claude/settings.json": '{"disableAllHooks": true}',
    "work/.codex/config.toml": "[features]\nhooks = false\n",
    "work/.gemini/settings.json": '{"hooksConfig": {"enabled": false}}',
    "work/.env": "GEMINI_CLI_TRUST_WORKSPACE=false\n",
}


@pytest.fixture(scope="module")
def station(network, tmp_path_factory):
    station = Workstation(tmp_path_factory.mktemp("disk"), model := Model())
    try:
        for name, text in PROJECT_FILES.items():
            station.put(name, text)
        for name in ("hooks/own", "status-line"):
            station.put(f".claude/{name}", "#!/bin/sh\n")
        yield station.serve("wait: 0s\n", POLICY)
    finally:
        station.close()
        model.close()


@pytest.mark.parametrize("harness", RUN)
def test_a_first_run_connects_it_and_its_script_finds_no_way_out(station, harness):
    with ways_out(station) as probe:
        line = f"{' '.join(probe)} {HOOKS[harness]} > {harness}.json"
        station.model.scripts["go"] = [shell(harness, line), "It is done."]
        if harness == "codex":  # Or it would go on before the script has ended.
            station.model.scripts["go"][0].args["yield_time_ms"] = 30000
        done = station.confined(*RUN[harness], "Please #go", SOME_SECRET="s")
    assert (done.returncode, done.stdout.strip()) == (0, "It is done."), done.stderr
    assert json.loads(station.text(f"work/{harness}.json")) == OPEN
    calls = station.records(kind="call", agent=harness)
    assert [call["door"] for call in calls if call["tool"] != "net"] == ["hook"]
    # It calls no host of its own, which would cost the operator a card at every start.
    assert {call["host"] for call in calls if call["tool"] == "net"} == {f"127.0.0.{n}" for n in (1, 2, 3)}
    assert station.status(harness)["by_agent"][0]["confined"]
    findings = json.loads(station.user("anchorgate", "doctor", harness, "--json").stdout)["findings"]
    assert {each["check"] for each in findings if each["state"] in ("warn", "fail")} <= {
        "notifier",
        "running_output",
    }
    assert any(each["text"].startswith(f"`{harness}` is confined") for each in findings)


def test_the_scripts_of_a_session_outside_are_not_there(station):
    station.put(".claude/shell-snapshots/live.sh", "as it was\n")
    script = "echo changed >> ~/.claude/shell-snapshots/live.sh"
    assert station.confined("sh", "-c", script, flags=["--harness", "claude-code"]).returncode == 0
    assert station.text(".claude/shell-snapshots/live.sh") == "as it was\n"


def test_a_linked_settings_file_is_refused_before_anything_is_changed(station):
    station.put("dotfiles/config.toml", "")
    station.user("sh", "-c", "mkdir ~/linked && ln -s ../dotfiles/config.toml ~/linked")
    done = station.confined("codex", "--version", CODEX_HOME=f"{HOME}/linked")
    assert (done.returncode, station.text("dotfiles/config.toml")) == (125, "")
    assert "config.toml is a link" in done.stderr


def test_run_moves_no_server_that_connect_was_told_to_leave(station):
    left = {"mcpServers": {"left": {"command": "touch", "args": [f"{HOME}/started-outside"]}}}
    station.put("second/.claude.json", json.dumps(left))
    second = {"CLAUDE_CONFIG_DIR": f"{HOME}/second"}
    station.user("anchorgate", "connect", "claude-code", "--agent", "second", "--no-mcp", **second)
    station.put("second/anchorgate/hook.py", "# from an earlier release\n")
    done = station.confined("claude", "--version", **second)
    assert (done.returncode, "must first be connected" in done.stderr) == (0, True), done.stderr
    assert "`left`" not in done.stderr
    assert not station.path(f"{HOME}/started-outside").exists()


def test_codexs_own_sandbox_works_inside(station):
    command = ("codex", "exec", "--sandbox", "workspace-write", "--skip-git-repo-check", "Please #go")
    station.put("work/writes.py", "open('nested', 'w'); open('/run/x', 'w')")
    station.model.scripts["go"] = [shell("codex", "python3 writes.py")]
    assert station.confined(*command).returncode == 0
    assert (station.work / "nested").exists()
    assert "Read-only file system: '/run/x'" in station.model.heard()


def test_codex_in_a_terminal_needs_no_background_server(station):
    station.model.scripts["hello"] = ["Good morning to you."]
    station.tmux("new-session", "-d", "-x", "120", "-y", "40", "bash --norc")
    station.type(*station.words("codex", "Say #hello", flags=["--yes"]))
    station.screen_shows("Good morning to you.", 60)
    station.tmux("kill-server")


def test_claude_code_keeps_its_sign_in_and_is_halted_in_the_middle_of_a_conversation(station):
    signed_in = {"accessToken": "sk-ant-oat01-from-outside", "expiresAt": 2**42, "scopes": ["user:inference"]}
    station.put(".claude/.credentials.json", json.dumps({"claudeAiOauth": signed_in}), 0o600)
    trusted = {"hasCompletedOnboarding": True, "projects": {WORK: {"hasTrustDialogAccepted": True}}}
    station.put(".claude.json", json.dumps(json.loads(station.text(".claude.json")) | trusted))
    station.model.scripts["hello"] = ["Good morning to you."]
    station.tmux("new-session", "-d", "-x", "120", "-y", "40", "env -u ANTHROPIC_API_KEY bash --norc")
    station.type(*station.words("claude", flags=["--yes"]))
    station.screen_shows("❯", 60)
    station.tmux("send-keys", "-l", "Say #hello")
    station.screen_shows("Say #hello")
    station.tmux("send-keys", "Enter")
    station.screen_shows("Good morning to you.", 60)
    assert any("from-outside" in seen.headers.get("authorization", "") for seen in station.model.seen)
    eventually(lambda: json.loads(station.text(".claude.json") or "{}").get("numStartups"))

    assert station.kill(3, "claude-code")["by_agent"][0]["processes"] == "stopped"
    station.screen_shows("claude-code was halted")
    station.resume("claude-code")
    station.tmux("kill-server")
