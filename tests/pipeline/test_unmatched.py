"""The alert for a call that is denied because no entry describes it."""

import json
import re
import shlex

import pytest
from typer.testing import CliRunner

from gateway.cli.main import app
from gateway.pipeline.unmatched import MOST_AN_HOUR

POLICY = "version: 1\ndeny: [{id: never, match: {tool: wipe}}]\n"


@pytest.fixture
def rig(rig):
    upstreams = {"wiki": {"url": "http://127.0.0.1:9"}, "forge": {"url": "https://api.github.com"}}
    return rig(POLICY, json.dumps({"wait": "0s", "upstreams": upstreams}))


@pytest.fixture
def told(rig):
    def told():
        rig.parts.alerts.flush()
        rig.call("wipe")  # Its record is synced, and so is every alert before it.
        return [each["text"] for each in rig.records(kind="alert", signal="unmatched_call")]

    return told


def test_each_tool_is_reported_once_and_a_deliberate_deny_never(rig, told):
    for tool in (*["wiki.get_page"] * MOST_AN_HOUR, "wipe", "wiki.purge", "wiki.get_page"):
        assert rig.call(tool, {"id": 7}, door="mcp", method="tools/call").code == "denied"
    advice = "If the agent should have it, run `anchorgate policy suggest wiki --apply`."
    assert told() == [
        f"secretary was denied {tool!r}, which the policy does not know.\n{advice}"
        for tool in ("wiki.get_page", "wiki.purge")
    ]


@pytest.mark.parametrize(
    ("tool", "fields"),
    [
        ("Teleport", {"door": "hook"}),
        ("claude_ai_Notes.search", {"door": "hook"}),
        ("wiki:resource", {"door": "mcp", "method": "resources/read"}),
        ("wiki", {"door": "http", "method": "GET", "path": "/pages/7"}),
        ("forge", {"door": "http", "method": "POST", "path": "/repos/acme/site/issues"}),
        ("net", {"door": "proxy", "method": "CONNECT", "host": "example.com", "port": 443}),
    ],
)
def test_the_command_in_the_alert_turns_the_denial_into_a_card(rig, told, tool, fields):
    assert rig.call(tool, **fields).code == "denied"
    [command] = re.findall(r"`anchorgate (.*)`", *told())
    done = CliRunner().invoke(app, [*shlex.split(command), "--yes", "--home", str(rig.home.root)])
    assert done.exit_code == 0, done.output
    rig.change_policy(rig.home.policy.read_text())
    assert "approval_id" in rig.call(tool, **fields).facts
    assert ("github-api" in rig.home.policy.read_text()) is (tool == "forge")


def test_a_restart_does_not_report_a_tool_again(rig, told):
    rig.call("Teleport")
    assert len(told()) == 1
    rig.restart()
    for tool in ("Teleport", "Levitate"):
        rig.call(tool)
    assert [re.findall("--tool (.*) ", text) for text in told()] == [["Teleport"], ["Levitate"]]


def test_another_route_is_reported_once_the_policy_has_changed(rig, told):
    for path in ("/a", "/b"):
        rig.call("wiki", door="http", method="GET", path=path)
    rig.change_policy(POLICY + "# edited\n")
    rig.call("wiki", door="http", method="GET", path="/c")
    assert [re.findall("--route '(.*)'", text) for text in told()] == [["GET /a"], ["GET /c"]]


def test_a_name_that_a_shell_would_act_on_gets_no_command(rig, told):
    rig.call("x; id\n`id`")
    rig.call("--class=read")
    rig.call("wiki", door="http", method="GET", path="/a' --class 'read")
    assert [("anchorgate" in text, "\n" in text) for text in told()] == [(False, False)] * 3


def test_invented_names_raise_few_alerts_and_silence_no_other_agent(rig, told):
    for number in range(MOST_AN_HOUR + 5):
        rig.call(f"invented_{number}")
    rig.call("real", agent="coder")
    texts = told()
    assert len(texts) == MOST_AN_HOUR + 2
    assert [sum(words in text for text in texts) for words in ("policy replay", "--tool real")] == [1, 1]
