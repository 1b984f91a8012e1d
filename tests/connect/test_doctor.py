"""`doctor`. It reads the managed settings in /etc, so it runs only in a sandbox with its own /etc."""

import json
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from gateway.connect.accounts import Account
from tests import ROOT
from tests.rig import Gateway
from tests.rig.sandbox import AGENT_UID, WORK, Sandbox, needs_sandbox

pytestmark = needs_sandbox


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    gateway = Gateway(tmp_path_factory.mktemp("home"), "", "version: 1\ninclude: [coding]\n").start()
    yield gateway
    gateway.close()


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path, SimpleNamespace(url="http://127.0.0.1:9"))


def doctor(box, gateway):
    done = box.anchorgate(gateway, "doctor", "--json")
    answer = json.loads(done.stdout)
    assert done.returncode == (0 if answer["ok"] else 1)
    return {(finding["check"], finding["state"]): finding["text"] for finding in answer["findings"]}


def test_it_tries_the_hook_and_says_what_is_open(box, gateway):
    assert ("hooks", "fail") in doctor(box, gateway)
    box.anchorgate(gateway, "connect", "claude-code", "--workspace", WORK)
    assert {path.stat().st_uid for path in box.home.rglob("*")} == {AGENT_UID}

    findings = doctor(box, gateway)
    assert {
        ("gateway_up", "ok"),
        ("fails_closed", "ok"),
        ("gateway_files", "ok"),
        ("hook_files", "warn"),
    } <= set(findings)
    assert [check for check, state in findings if state == "fail"] == ["notifier"]

    gateway.home.settings.write_text("notify: ['${SET_WHERE_THE_GATEWAY_RUNS}']\n")
    assert box.anchorgate(gateway, "doctor").returncode == 0

    gateway.command("token", "revoke", "claude-code")
    box.write(".claude/anchorgate/feed.py", "")
    findings = doctor(box, gateway)
    assert "revoked" in findings["gateway_up", "fail"]
    assert "feed is missing or changed" in findings["transcripts", "fail"]


def test_it_notices_hooks_that_are_off_and_runs_nothing_that_was_changed(box, gateway):
    box.anchorgate(gateway, "connect", "codex")
    config = box.home / ".codex/config.toml"
    trusted = next(iter(tomllib.loads(config.read_text())["hooks"]["state"].values()))["trusted_hash"]
    config.write_text(config.read_text().replace(trusted, "sha256:0"))
    assert "not marked as trusted" in doctor(box, gateway)["hooks", "fail"]

    box.write(".codex/anchorgate/hook.py", f"open('{WORK}/ran', 'w')")
    assert "hook program is missing, changed" in doctor(box, gateway)["hooks", "fail"]
    assert not (box.work / "ran").exists()


def test_it_lists_each_tool_that_would_be_denied(box, tmp_path):
    command = [
        sys.executable,
        str(ROOT / "tests/rig/named_tools_server.py"),
        "known",
        "new",
        "wipe",
        "\x1b[2J",
    ]
    upstreams = {"notes": {"mcp": {"command": command}}, "down": {"mcp": {"command": ["false"]}}}
    policy = {
        "version": 1,
        "include": ["coding"],
        "actions": [{"id": "known", "class": "read", "match": {"tool": "notes.known"}}],
        "deny": [{"id": "never", "match": {"tool": ["notes.wipe", "WebSearch"]}}],
    }
    gateway = Gateway(tmp_path / "home", yaml.safe_dump({"upstreams": upstreams}), yaml.safe_dump(policy))
    behind = {name: {"url": f"http://127.0.0.1:9/mcp/{name}"} for name in upstreams}
    box.write(".claude.json", json.dumps({"mcpServers": behind}))
    box.write("work/.mcp.json", json.dumps({"mcpServers": {"shared": {"command": "cat"}}}))
    box.anchorgate(gateway, "connect", "claude-code", "--workspace", WORK, "--url", "http://127.0.0.1:9")

    found = json.loads(box.anchorgate(gateway, "doctor", "--json").stdout)["findings"]
    listed = [(each["state"], each["text"], each["fix"]) for each in found if each["check"] == "tools"]
    assert [(state, text.rpartition(": ")[2], fix) for state, text, fix in listed[:3]] == [
        ("note", "WebSearch.", None),
        ("warn", "new, '\\x1b[2J'.", "anchorgate policy suggest notes --apply"),
        ("note", "wipe.", None),
    ]
    assert [text.split(".")[0].split(",")[0] for _, text, _ in listed[3:]] == [
        "The tools of `down` cannot be listed",
        "Every tool of `shared` would be denied",
    ]


def test_an_account_can_change_what_it_can_write_or_replace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    stranger, file = Account(54321, frozenset()), folder / "policy.yaml"
    file.touch(mode=0o666)
    assert not stranger.can_change(file)  # the folders above are closed to it
    assert not stranger.can_change(Path("/usr/bin/env"))
    assert stranger.can_change(Path("/tmp/not-there-yet/policy.yaml"))
    assert Account.owning(folder).can_change(file)
