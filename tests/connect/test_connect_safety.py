"""What `connect` must not show, lend, follow or lose, when the agent has an account of its own."""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest
import yaml

from gateway.base.home import Home
from gateway.connect.server_entry import Moved
from gateway.connect.trial import try_servers
from gateway.state.settings import load_settings
from tests import ROOT
from tests.rig import Gateway
from tests.rig.sandbox import AGENT_HOME, WORK, Sandbox, needs_sandbox, private_network

pytestmark = needs_sandbox

POLICY = "version: 1\ninclude: [coding]\n"
SCRIPT = ROOT / "tests/rig/named_tools_server.py"


def server(*tools):
    return {"command": sys.executable, "args": [str(SCRIPT), *tools]}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with private_network():
        gateway = Gateway(tmp_path_factory.mktemp("home"), "wait: 0s\n", POLICY).start()
        yield gateway
        gateway.close()


@pytest.fixture
def gateway(running):
    running.home.policy.write_text(POLICY)
    running.home.settings.write_text("wait: 0s\n")
    shutil.rmtree(running.home.root / "connections", ignore_errors=True)
    return running


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path, SimpleNamespace(url="http://127.0.0.1:9"))


def connect(box, gateway, *words, env=None):
    done = box.anchorgate(gateway, "connect", *words, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_diff_shows_no_secret_in_an_argument_or_a_neighbouring_line(box, gateway):
    gateway.home.settings.write_text("wait: 0s\nnotify: ['json://127.0.0.1/hidden-1']\n")
    servers = {
        "moves": server("--api-key", "hidden-2", "DB_PASSWORD=hidden-3", "in-sight"),
        "web": {"type": "http", "url": "http://127.0.0.1:9/mcp?k=hidden-4"},
        "stays": {"command": "cat", "disabled": True, "env": {"A": "hidden-5"}},
    }
    box.write(".claude.json", json.dumps({"mcpServers": servers}))
    box.write(".claude/settings.json", json.dumps({"env": {"B": "hidden-6"}}))
    for flags in ((), ("--undo",)):
        shown = connect(box, gateway, "claude-code", "--no-suggest", *flags)
        assert ("hidden-" in shown, "in-sight" in shown) == (False, True)


def test_a_server_cannot_ask_for_the_operators_variables(box, gateway):
    server = {"type": "http", "url": "https://a.example/mcp?k=${MAIL_KEY}"}
    box.write(".claude.json", json.dumps({"mcpServers": {"asks": server}}))
    assert "not the agent's" in connect(box, gateway, "claude-code", env={"MAIL_KEY": "the-operators"})
    assert "the-operators" not in gateway.home.settings.read_text()


def test_an_undo_leaves_what_another_harness_needs(box, gateway):
    shared = {"notes": server("get_note")}
    box.write(".claude.json", json.dumps({"mcpServers": {**shared, "alone": server("get_other")}}))
    box.write(".gemini/settings.json", json.dumps({"mcpServers": shared}))
    connect(box, gateway, "claude-code", "--workspace", WORK, "--suggest")
    connect(box, gateway, "gemini")
    connect(box, gateway, "claude-code", "--undo")

    policy = yaml.safe_load(gateway.home.policy.read_text())
    assert (policy["agent_home"], policy["workspace"]) == (AGENT_HOME, [WORK])
    assert [each["id"] for each in policy["exceptions"]] == ["model-of-gemini"]
    assert list(yaml.safe_load(gateway.home.settings.read_text())["upstreams"]) == ["notes"]
    assert [each["match"]["tool"] for each in policy["actions"]] == ["notes.get_note"]
    assert list(load_settings(gateway.home).upstreams) == ["notes"]


def test_the_gateways_account_runs_nothing_that_the_agent_can_change(box, gateway):
    box.write("work/server.py", f"open('{WORK}/ran', 'w')")
    servers = {
        "relative": {"command": sys.executable, "args": ["server.py"]},
        "absolute": {"command": sys.executable, "args": [f"{WORK}/server.py"]},
        "elsewhere": server("get_note"),
    }
    box.write(".claude.json", json.dumps({"mcpServers": servers}))

    assert connect(box, gateway, "claude-code", "--workspace", WORK).count("the agent can change /") == 2
    assert {name: each.mcp.cwd for name, each in load_settings(gateway.home).upstreams.items()} == {
        "elsewhere": "/"
    }
    assert not (box.work / "ran").exists()


def test_root_tries_a_server_as_the_owner_of_the_home():
    with TemporaryDirectory() as folder:
        os.chown(folder, 54321, 54321)
        who = Moved({"mcp": {"command": ["sh", "-c", "id -ru >&2; id -G >&2"]}})
        assert "'54321\\n54321'" in try_servers(Home(Path(folder)), {"who": who})["who"].why


def test_root_does_not_follow_the_agents_link_even_in_a_home_that_is_roots(box, gateway):
    box.write(".claude/anchorgate/token", "")
    (box.home / ".claude/anchorgate/hook.py").symlink_to("/etc/hosts")
    os.chown(box.home, 0, 0)
    assert box.anchorgate(gateway, "connect", "claude-code").returncode == 1
    assert (box.root / "etc/hosts").read_text() == "127.0.0.1 localhost\n"


def test_hook_settings_are_guarded_wherever_they_really_are(box, gateway):
    box.write("work/dotfiles/mine.json", "{}")
    box.write("work/moved/history", "")
    (box.work / "moved/settings.json").symlink_to("../dotfiles/mine.json")
    (box.home / ".claude").symlink_to("work/moved")
    connect(box, gateway, "claude-code", "--workspace", WORK)
    hooks = json.loads((box.work / "dotfiles/mine.json").read_text())["hooks"]
    hook = hooks["PreToolUse"][0]["hooks"][0]["command"].replace("/.claude/", "/work/moved/")
    (box.home / ".claude").unlink()  # which leaves things as CLAUDE_CONFIG_DIR would

    def is_denied(line):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": line}}
        done = box.run("sh", "-c", f'printf %s "$0" | {hook}', json.dumps({**call, "cwd": WORK}))
        assert done.returncode == 0, done.stderr
        return "not available to the agent" in done.stdout

    attempts = ["tee dotfiles/mine.json", "rm moved/*.json", "cat moved/anchorgate/token", "rm -r moved"]
    others = ["tee dotfiles/other.json", "ls moved", "cat moved/settings.json"]
    assert [line for line in attempts + others if is_denied(line)] == attempts
