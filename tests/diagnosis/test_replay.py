import json

import pytest
from typer.testing import CliRunner

from gateway.base.home import Home
from gateway.cli.main import app
from gateway.log import Log

POLICY = """
version: 1
actions:
  - {id: look, class: read, match: {tool: [post.list, post.send]}}
  - {id: send, class: outbound, match: {tool: post.send}}
  - {id: search, class: read, match: {tool: web, path: /pages, query: {q: cats}}}
"""


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    home.root.mkdir()
    home.policy.write_text(POLICY)
    return home


def run(home, *arguments):
    return CliRunner().invoke(app, ["policy", "replay", "--home", str(home.root), *map(str, arguments)])


def report(home, *arguments):
    return json.loads(run(home, "--json", *arguments).stdout)


def call(ref, tool, day=1, **args):
    use = {"type": "tool_use", "id": ref, "name": tool, "input": args}
    return {
        "type": "assistant",
        "uuid": ref,
        "timestamp": f"2026-03-0{day}T09:00:00Z",
        "message": {"content": [use]},
    }


def ran(ref):
    return {
        "type": "user",
        "message": {"content": [{"type": "tool_result", "tool_use_id": ref, "content": "ok"}]},
    }


def transcript(home, *records):
    file = home.root.parent / "session.jsonl"
    file.write_text("\n".join(map(json.dumps, records)))
    return file


def test_a_transcript_is_judged_and_the_costly_rules_are_named(home):
    file = transcript(
        home,
        call("a", "mcp__post__list"),
        call("b", "mcp__post__send", 2, to="bo"),
        call("c", "Teleport", 2),
        7,
    )
    found = report(home, file)
    assert found["verdicts"] == {"allow": 1, "approve": 1, "deny": 1}
    assert (found["days"], found["approvals_per_day"]) == ({"2026-03-01": 0, "2026-03-02": 1}, 0.5)
    assert [(cause["rule"], cause["example"], cause["where"]) for cause in found["rules"]] == [
        ("send", 'post.send {"to": "bo"}', f"{file}:2"),
        ("unmatched: Teleport", "Teleport", f"{file}:3"),
    ]
    assert (found["changed"], found["unread"]) == (None, 1)


@pytest.mark.parametrize(
    ("then", "approvals"),
    [
        ([call("b", "mcp__post__send", to="bo")], 1),
        ([call("b", "mcp__post__send", to="al")], 2),
        ([ran("a"), call("b", "mcp__post__send", to="bo")], 2),
        ([call("b", "mcp__post__send", 3, to="bo")], 2),
    ],
)
def test_a_repeat_is_free_only_while_its_approval_would_be_pending(home, then, approvals):
    file = transcript(home, call("a", "mcp__post__send", to="bo"), *then)
    assert report(home, file)["approvals"] == approvals


def test_shell_lines_are_grouped_by_what_held_them(home):
    lines = ["git status", "ls && frobnicate -x", "frobnicate -y", "git push", "git push"]
    made = (call(str(n), "Bash", command=line, description=f"Try {n}") for n, line in enumerate(lines))
    found = report(home, transcript(home, *made), "--policy", "coding")
    assert (found["verdicts"], found["approvals"]) == ({"allow": 1, "approve": 4, "deny": 0}, 3)
    opaque, push = found["rules"]
    assert (opaque["rule"], opaque["approvals"]) == ("opaque: frobnicate", 2)
    assert (push["example"], push["calls"], push["approvals"]) == ("Bash git push", 2, 1)


def test_the_log_shows_which_verdicts_would_change(home):
    searched = {"tool": "web", "door": "http", "method": "GET", "path": "/pages", "query": {"q": ["cats"]}}
    with Log(home.log, "gateway", home.log_key) as log:
        log.write(
            {
                "kind": "call",
                "call": "1",
                "tool": "post.send",
                "args": {"x": "y " * 20_000},
                "verdict": "allow",
            },
            {"kind": "call", "call": "2", **searched, "verdict": "allow"},
            {"kind": "call", "call": "3", "door": "api", "verdict": "deny"},
        )
    for paths in ([], [home.root], [home.log], home.log.glob("*.jsonl")):
        found = report(home, *paths)
        assert (found["calls"], found["changed"], found["unread"]) == (2, 1, 0)
        assert found["changes"] == [{"from": "allow", "to": "approve", "calls": 1}]
    assert "1 from allowed to held" in run(home).stdout


def test_an_agents_text_cannot_drive_the_terminal(home):
    printed = run(home, transcript(home, call("a", "\x1b[2Jwipe"))).stdout
    assert "\x1b" not in printed
    assert "\\x1b[2Jwipe" in printed


def test_what_cannot_be_replayed_is_an_error(home):
    assert run(home).exit_code == 1
    assert run(home, home.root / "missing").exit_code == 2
    assert run(home, transcript(home, {"not": "a transcript"})).exit_code == 1


def test_malformed_requests_are_not_replayed_and_the_gateways_own_tools_are(own_gateway):
    gateway = own_gateway()
    agent, asking = gateway.agent(), {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    agent.post("/mcp/anchorgate", json=asking)
    agent.post("/mcp/anchorgate", json=asking | {"params": {"name": "approval_status"}})
    agent.post("/proxy/mail/send", content="{", headers={"content-type": "application/json"})
    agent.post("/v1/calls", json={"tool": "Teleport"})
    assert len(gateway.records(kind="call")) == 4
    found = report(gateway.home)
    assert (found["calls"], found["changed"], found["unread"]) == (2, 0, 0)
