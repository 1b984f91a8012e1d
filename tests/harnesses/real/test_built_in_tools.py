"""The tools that each real CLI offers its default model, and Codex's way of calling them from scripts."""

import json
import re

import pytest

from gateway.base.call import Call
from gateway.harnesses.events import Text
from gateway.harnesses.registry import HARNESSES
from gateway.harnesses.transcripts import Transcripts
from gateway.policy import decide, load_policy
from gateway.policy.sources import shipped_policies
from tests.harnesses.real.cli_kit import RUN, STAY, Connected, running, shell
from tests.rig.model import Use, direct_tools
from tests.rig.sandbox import needs_sandbox

pytestmark = needs_sandbox

LIST_NESTED = Use("exec", "text('nested: ' + ALL_TOOLS.map(tool => tool.name).join(' '));")


def offered(harness, model):
    """By the names that a hook would get."""
    asked = next(json.loads(seen.body) for seen in model.seen if b'"tools"' in seen.body)
    if harness == "gemini":
        return {tool["name"] for each in asked["tools"] for tool in each["functionDeclarations"]}
    if harness == "claude-code":
        deferred = re.search(r"deferred tools are now available.*?:((?:\\n\w+)+)", model.heard())[1]
        named = {tool["name"] for tool in asked["tools"]} | set(deferred.split("\\n")[1:])
        return named - {"DeferredToolPlaceholder"}
    nested = re.search(r"nested: (\w[\w ]+)", model.heard())[1].replace("exec_command", "Bash")
    direct = {group.removeprefix("functions") + tool for group, tool in direct_tools(asked)}
    return direct - {"exec", "wait"} | set(nested.replace("goals__", "").replace("__", "").split())


@pytest.mark.parametrize("harness", RUN)
def test_doctor_and_the_shipped_policies_know_every_tool_that_is_offered(box, gateway, harness):
    Connected(box, gateway, harness).turn(*[LIST_NESTED] if harness == "codex" else [])
    known = HARNESSES[harness].tools

    assert len(tools := offered(harness, box.model)) > 10
    assert tools - set(known) == set()
    for name in ("secretary", "coding"):
        policy = load_policy(shipped_policies()[name])
        calls = [Call(tool, "hook", args={"command": "ls", "cmd": "ls"}) for tool in known]
        assert [call.tool for call in calls if decide(call, policy) == policy.unmatched] == []


def test_codexs_scripts_and_subagents_raise_no_alarm_and_every_record_is_read(box, gateway):
    agent = Connected(box, gateway, "codex")
    box.model.scripts["child"] = [shell("codex", "touch by-the-child"), "The child is done."]
    box.model.scripts["go"] = [
        Use(
            "exec", "for (const cmd of ['touch one', 'cat notes.txt']) text(await tools.exec_command({cmd}));"
        ),
        Use("apply_patch", "*** Begin Patch\n*** Add File: two\n+2\n*** End Patch"),
        shell("codex", "touch denied"),
        Use("get_goal", {}, namespace="goals"),
        Use("sleep", {"duration_ms": 1}, namespace="clock"),
        Use(
            "spawn_agent",
            {"task_name": "t", "message": "#child", "fork_turns": "none"},
            None,
            "collaboration",
        ),
        Use("wait_agent", {"timeout_ms": 30_000}, namespace="collaboration"),
        "All done.",
    ]

    def all_are_matched():
        matched = {
            name for each in agent.records(event="ingested") for name in each.get("matched", {}).values()
        }
        left = [call["tool"] for call in agent.records(kind="call") if call["call"] not in matched]
        # The rollout has no item for a denied call, nor for that tool.
        return left == ["Bash", "get_goal"] and agent.records(kind="text", text="All done.")

    running(agent, f'"$@"; {STAY}', "codex", all_are_matched)

    assert agent.made() == ["by-the-child", "one", "over", "two"]
    assert [call["verdict"] for call in agent.records(kind="call")].count("deny") == 1
    assert agent.records(kind="alert") == []
    rollouts = Transcripts([box.home / ".codex/sessions"])
    said = [(each.origin, each.text) for each in rollouts if isinstance(each, Text) and each.role == "prompt"]
    assert {origin for origin, text in said if "child is done" in text} == {"agent"}
    assert rollouts.unread == 0


def test_a_script_that_codex_runs_without_the_hooks_is_marked(box, gateway):
    agent = Connected(box, gateway, "codex")
    box.model.scripts["go"] = [shell("codex", "touch made")]
    script = f'"$@"; "$@" --disable hooks; {STAY}'

    running(agent, script, "codex", lambda: agent.records(ungated=True))

    assert [(each["tool"], each["args"]) for each in agent.records(ungated=True)] == [
        ("Bash", {"command": "touch made"})
    ]
