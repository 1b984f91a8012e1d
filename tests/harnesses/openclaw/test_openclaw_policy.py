"""OpenClaw's tools under the shipped policy for a secretary."""

import pytest

from gateway.base.call import Call
from gateway.harnesses.registry import HARNESSES
from gateway.policy import decide, load_policy

OPENCLAW = HARNESSES["openclaw"]
WORK = "/home/agent/.openclaw/workspace"


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    file = tmp_path_factory.mktemp("home") / "policy.yaml"
    file.write_text(f"version: 1\ninclude: [secretary]\nagent_home: /home/agent\nworkspace: [{WORK}]\n")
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
    ],
    "outbound": [
        ("message", {"action": "send", "target": "2"}),
        ("conversations_send", {"conversationRef": "a"}),
        ("view_image", {"path": "https://example.com/a?secret"}),
        shell("ls", host="node"),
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
    decision = decide(Call(payload.tool, "hook", "agent", "session", args=args, cwd=WORK), policy)
    assert wanted in (decision.classes if decision.verdict == "approve" else [decision.verdict]), decision


def test_a_served_tool_is_found_under_the_name_that_openclaw_makes_of_it():
    payload = OPENCLAW.payload.model_validate(
        {"hook_event_name": "PreToolUse", "tool_name": "my-mail__list-all"}
    )
    assert payload.mcp_tool({"My.Mail": ["list.All"]}) == ("My.Mail", "list.All", True)
