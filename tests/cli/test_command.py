"""The command, as an operator types it."""

import json
import subprocess
import sys
from importlib.metadata import version
from unittest.mock import Mock

import pytest
from typer.testing import CliRunner

from gateway.cli.main import app
from tests.rig import Gateway, anchorgate, eventually, refusal
from tests.rig.mail import MAIL


def test_the_first_start_makes_the_home_and_prints_the_tokens_once(tmp_path):
    gateway = Gateway(tmp_path / "new").start()
    try:
        tokens = [gateway.announced(f"{who} token") for who in ("Agent", "Operator")]
        assert gateway.client(gateway.operator_url, tokens[1]).get("/v1/kill").json()["stage"] == 0
        agent = gateway.client(gateway.agent_url, tokens[0])
        assert refusal(agent.post("/v1/calls", json={"tool": "anything"})) == (403, "denied")

        second = gateway.command("serve", "--agent-port", 0, "--operator-port", 0, "--proxy-port", 0)
        assert (second.returncode, second.stderr) == (1, "Another gateway is already serving this home.\n")
        gateway.restart()
        assert "eyJ" not in gateway.output
    finally:
        gateway.close()


def test_it_tells_its_version():
    told = anchorgate("--version")
    assert (told.returncode, told.stdout) == (0, f"anchorgate {version('anchorgate')}\n")


def test_a_start_that_fails_says_why_and_uses_up_no_tokens(tmp_path, gateway):
    taken = anchorgate("serve", "--home", tmp_path, "--agent-port", gateway.agent_url.rpartition(":")[2])
    assert taken.returncode == 1
    assert "Address already in use. --agent-port chooses another port." in taken.stderr

    (tmp_path / "policy.yaml").write_text("version: 1\nunmatched: allow\n")
    broken = anchorgate(
        "serve", "--home", tmp_path, "--agent-port", 0, "--operator-port", 0, "--proxy-port", 0
    )
    assert (broken.returncode, broken.stdout) == (1, "")
    assert broken.stderr.startswith(f"{tmp_path}/policy.yaml:2: ")
    assert json.loads(anchorgate("--home", tmp_path, "token", "list", "--json").stdout) == {"items": []}


def test_init_keeps_what_is_there(tmp_path):
    (tmp_path / "policy.yaml").write_text("mine")
    created = json.loads(anchorgate("init", "--home", tmp_path, "--json").stdout)["created"]
    assert [path.rpartition("/")[2] for path in created] == ["gateway.yaml", "log", "kill.latch", "state.db"]
    assert (tmp_path / "policy.yaml").read_text() == "mine"


def test_an_issued_token_works_at_once_and_a_revoked_one_stops_at_once(gateway):
    issued = gateway.command("token", "issue", "秘書", "--role", "agent")
    agent = gateway.client(gateway.agent_url, issued.stdout.removesuffix("\n"))
    assert agent.get("/proxy/mail/messages").status_code == 200

    assert gateway.command("token", "revoke", "秘書").returncode == 0
    assert refusal(agent.get("/proxy/mail/messages")) == (401, "unauthenticated")
    assert [record["event"] for record in gateway.records(name="秘書")] == ["token_issued", "token_revoked"]


def test_a_second_operator_token_needs_the_first_or_a_recovery_that_is_notified(own_gateway, upstream):
    gateway = own_gateway(f"notify: ['{upstream.url.replace('http', 'json')}/notify']")
    issue = ("token", "issue", "second", "--role", "operator")

    for words, token in [(issue, None), (issue, gateway.agent().token), (("token", "revoke", "owner"), None)]:
        refused = gateway.command(*words, token=token)
        assert (refused.returncode, refused.stdout) == (1, "")
    assert gateway.command(*issue, token=gateway.operator.token).returncode == 0
    assert upstream.seen == []

    assert gateway.command(*issue, "--recover").returncode == 0
    assert "--recover was used" in json.loads(upstream.seen[0].body)["message"]
    assert gateway.alerts("token_recovery")
    assert [record["by"] for record in gateway.records(name="second")] == ["owner", "recovery"]


def test_a_waiting_call_is_notified_without_its_arguments(own_gateway, upstream):
    gateway = own_gateway(f"wait: 0s\nnotify: ['{upstream.url.replace('http', 'json')}/notify']")
    agent = gateway.agent()
    approval_id = agent.post("/proxy/mail/send", json=MAIL).json()["approval_id"]
    # The watchdog of an earlier test's gateway may still be reporting its end to this upstream.
    [note] = eventually(lambda: [seen for seen in upstream.seen if approval_id.encode() in seen.body])
    assert json.loads(note.body)["message"].splitlines() == [
        f"{agent.name} asks to run: mail POST /send ({approval_id})",
        f"{gateway.operator_url}/approvals/{approval_id}",
    ]


def test_approving_and_stopping_from_the_terminal(gateway, agent):
    def run(*words):
        done = gateway.command(*words, token=gateway.operator.token)
        assert done.returncode == 0, done.stderr
        return done.stdout

    hostile = {"body": "[red]\x1b[2J\u202e請求書\x9b"}
    approval_id = agent.post("/proxy/mail/send", json=hostile).json()["approval_id"]

    assert approval_id in run("approvals")
    assert r"body: [red]\x1b[2J\u202e請求書\x9b" in run("approvals", "show", approval_id)
    assert json.loads(run("approvals", "--json", "approve", approval_id))["state"] == "approved"
    assert agent.post("/proxy/mail/send", json=hostile).status_code == 200
    assert f"{agent.name}: stage 3, calls refused; processes not known." in run("kill")
    assert refusal(agent.get("/proxy/mail/messages")) == (423, "stopped")
    assert json.loads(run("resume", "--json"))["stage"] == 0


@pytest.mark.parametrize(
    "words", [("token", "issue", "x"), ("token", "issue", "a b", "--role", "agent"), ("kill", "--stage", 4)]
)
def test_a_usage_error_exits_with_two(gateway, words):
    assert gateway.command(*words).returncode == 2


def test_the_demo_plays_through_against_a_real_gateway_in_any_folder(tmp_path, monkeypatch):
    (tmp_path / "gateway.py").write_text("raise SystemExit('This belongs to another project.')")
    monkeypatch.chdir(tmp_path)
    scenes = json.loads(anchorgate("demo", "--json").stdout)["scenes"]
    assert {scene["name"]: [request["status"] for request in scene["requests"]] for scene in scenes} == {
        "allowed": [200],
        "denied": [403, 403],
        "approved": [428, 200, 428, 200, 428],
        "incident": [200] * 16,
        "paged": [200],
        "stopped": [200, 423],
        "recorded": [],
    }
    assert [scene["name"] for scene in scenes if "nudge" in scene] == ["incident"]
    checks = next(scene["checks"] for scene in scenes if scene["name"] == "incident")
    counted = [{origin: count for origin, count in check["counts"].items() if count} for check in checks]
    assert counted == [{"agent": 4, "echo": 1}] * 2


def test_starting_loads_nothing_heavy():
    code = "import sys, gateway.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"asyncio", "babel", "httpx", "pydantic", "rich", "sqlalchemy", "yaml"}.isdisjoint(loaded.split())


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("notify test", "not valid YAML"),
        ("policy explain", "not valid YAML"),
        ("restore missing.zip", "missing.zip"),
        ("warden --settings missing.yaml", "missing.yaml"),
    ],
)
def test_an_expected_failure_is_one_line_and_no_traceback(tmp_path, words, reason):
    for name in ("gateway.yaml", "policy.yaml"):
        (tmp_path / name).write_text("[")
    home = tmp_path / "new" if "restore" in words else tmp_path
    failed = anchorgate(
        *words.replace("missing", f"{tmp_path}/missing").split(), env={"ANCHORGATE_HOME": str(home)}
    )
    assert (failed.returncode, failed.stdout, failed.stderr.count("\n")) == (1, "", 1)
    assert reason in failed.stderr


def test_a_failure_without_a_message_is_still_named(tmp_path, monkeypatch):
    monkeypatch.setattr("gateway.state.home.first_run.init", Mock(side_effect=TimeoutError))
    failed = CliRunner().invoke(app, ["init", "--home", str(tmp_path)])
    assert (failed.exit_code, failed.stderr) == (1, "TimeoutError\n")
