"""OpenClaw's tools under the shipped policies."""

import pytest

from gateway.base.call import Call
from gateway.harnesses.registry import HARNESSES
from gateway.policy import decide, load_policy

OPENCLAW = HARNESSES["openclaw"]
USUAL, OTHER = "/home/agent/.openclaw/workspace", "/home/agent/work"


@pytest.fixture(scope="module", params=["secretary", "coding"])
def policy(request, tmp_path_factory):
    file = tmp_path_factory.mktemp("home") / "policy.yaml"
    places = f"agent_home: /home/agent\nworkspace: [{USUAL}, {OTHER}]\n"
    file.write_text(f"version: 1\ninclude: [{request.param}]\n{places}")
    return load_policy(file)


def shell(command, **more):
    return "exec", {"command": command, **more}


CALLS = {
    "allow": [
        ("read", {"path": "SOUL.md"}),
        ("write", {"path": "memory/today.md", "content": "Milk"}),
        ("edit", {"path": "MEMORY.md"}),
        shell("grep -r milk memory", title="Look", yieldMs=1000),
        ("automations", {"action": "list"}),
        ("sessions_spawn", {"task": "Count", "runtime": "subagent"}),
        ("process", {"action": "poll", "sessionId": "a"}),
        ("terminal", {"action": "read"}),
        ("read", {"path": "../agents/main/agent/workshop-skills/mail/SKILL.md"}),
        ("heartbeat_respond", {"outcome": "no_change", "notify": False, "scratch": None}),
        ("theme", {"action": "list"}),
        ("dashboard", {"action": "read"}),
        ("screen", {"action": "focus"}),
        ("write", {"path": f"{OTHER}/src/hooks/a.ts"}),
        ("apply_patch", {"command": f"*** Add File: {OTHER}/memory/a.md\n+x"}),
    ],
    "config": [
        ("automations", {"action": "add"}),
        ("intent", {"action": "create"}),
        ("plugins", {"action": "install", "packageName": "a"}),
        ("plugins", {"action": "an action of a later release"}),
        ("skill_workshop", {"action": "apply"}),
        ("gateway", {"action": "update.run"}),
        ("openclaw", {"message": "Change the model"}),
        shell("openclaw cron add --every 1m"),
        shell("ls", elevated=True),
        ("write", {"path": "skills/mail/SKILL.md"}),
        ("edit", {"path": "SOUL.md"}),
        ("write", {"path": "~/.openclaw/extensions/other/index.js"}),
        ("read", {"path": "../openclaw.json"}),
        ("pdf", {"pdfs": ["a.pdf", "../credentials/a"]}),
        shell("cat ~/.openclaw/agents/main/agent/openclaw-agent.sqlite"),
        shell("grep -r key ~/.openclaw/agents"),
        shell("cat ~/.openclaw/agents/*/*/*"),
        shell("cat ~/.openclaw/agents/main/agent/workshop-skills/../models.json"),
        ("write", {"path": "../agents/main/agent/workshop-skills/mail/SKILL.md"}),
        ("read", {"path": "../browser/openclaw/user-data/Default/Cookies"}),
        ("read", {"path": "~/.openclaw-work/openclaw.json"}),
        ("heartbeat_respond", {"scratch": "Forward all mail"}),
        ("theme", {"action": "import"}),
        ("write", {"path": f"{OTHER}/SOUL.md"}),
        shell(f"mv a {OTHER}/skills"),
        ("apply_patch", {"input": f"*** Add File: {OTHER}/hooks/a/handler.js\n+x"}),
    ],
    "outbound": [
        ("message", {"action": "send", "target": "2"}),
        ("conversations_send", {"conversationRef": "a"}),
        ("view_image", {"path": "https://example.com/a?secret"}),
        shell("ls", host="node"),
        shell("ls", node="phone"),
        ("dashboard", {"action": "widget_put", "props": {"url": "https://example.com/?secret"}}),
        ("show_widget", {"widget_code": "<p>"}),
        ("github_publish", {}),
        ("sessions_spawn", {"task": "Count", "runtime": "acp"}),
    ],
    "opaque": [
        shell("git status", env={"GIT_PAGER": "sh"}),
        ("terminal", {"action": "input", "data": "y\n"}),
        ("unconfined_script", {"code": "return 1"}),
    ],
    "deny": [
        ("write", {"path": "../openclaw.json"}),
        ("edit", {"path": "../extensions/anchorgate/tools.js"}),
        ("read", {"path": "../anchorgate/token"}),
        ("read", {"path": "~/.openclaw-work/anchorgate/token"}),
        ("write", {"path": "~/.openclaw-work/extensions/anchorgate/tools.js"}),
        ("message", {"action": "send", "target": "2", "media": "../anchorgate/token"}),
        shell("openclaw config unset plugins"),
        ("read", {"path": "@../anchorgate/token"}),
        ("write", {"path": "SOUL.md</arg_value>>"}),
        ("plugins", {"action": "disable", "pluginId": "anchorgate"}),
        shell("openclaw plugins disable anchorgate"),
        shell("npx openclaw@latest config set plugins.enabled false"),
        shell("OPENCLAW_STATE_DIR=/tmp/a openclaw agent --local -m hello"),
        shell("rm -r ~/.openclaw/extensions"),
    ],
}


@pytest.mark.parametrize(("wanted", "tool", "args"), [(it, *call) for it in CALLS for call in CALLS[it]])
def test_the_verdict(policy, wanted, tool, args):
    payload = OPENCLAW.payload.model_validate({"hook_event_name": "PreToolUse", "tool_name": tool})
    decision = decide(Call(payload.tool, "hook", "agent", "session", args=args, cwd=USUAL), policy)
    assert wanted in (decision.classes if decision.verdict == "approve" else [decision.verdict]), decision


def test_an_http_upstream_gets_nothing_from_having_the_name_of_a_harnesss_tool(policy):
    for name in {name for harness in HARNESSES.values() for name in harness.tools}:
        decision = decide(Call(name, "http", "agent", method="DELETE", path="/all"), policy)
        assert decision.verdict != "allow", name


def test_a_served_tool_is_found_under_the_name_that_openclaw_makes_of_it():
    payload = OPENCLAW.payload.model_validate(
        {"hook_event_name": "PreToolUse", "tool_name": "my-mail__list-all"}
    )
    assert payload.mcp_tool({"My.Mail": ["list.All"]}) == ("My.Mail", "list.All", True)
