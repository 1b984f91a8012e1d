"""`connect` sets up the transcript feed: the real CLIs, with a scripted model."""

import pytest

from tests.harnesses.real.cli_kit import RUN, STAY, Connected, running, shell
from tests.rig.model import Use
from tests.rig.sandbox import needs_sandbox

pytestmark = needs_sandbox

FEEDS = "grep -lsa 'feed[.]py' /proc/[0-9]*/cmdline"


def counts(agent, phrase):
    answer = agent.gateway.operator.post("/v1/check", json={"phrase": phrase, "agent": agent.name}).json()
    return {origin: count for origin, count in answer["counts"].items() if count}


@pytest.mark.parametrize("harness", RUN)
def test_one_feed_reports_the_turn_repeats_nothing_and_ends_with_undo(box, gateway, harness):
    agent = Connected(box, gateway, harness)
    box.model.scripts["go"] = [shell(harness, "cat notes.txt"), shell(harness, "touch denied"), "All done."]
    script = f'"$@"; {FEEDS} > feeds; {STAY}; while {FEEDS}; do sleep 0.1; done'

    def all_is_matched_and_undone():
        matched = [
            name for each in agent.records(event="ingested") for name in each.get("matched", {}).values()
        ]
        last = agent.records(kind="text", text="All done.")
        if not (last and last[0].get("id") in matched and (box.work / "feeds").exists()):
            return False
        return box.anchorgate(gateway, "connect", harness, "--undo").returncode == 0

    running(agent, script, harness, all_is_matched_and_undone)

    calls = 1 if harness == "codex" else 2  # its rollout has no item for a script's denied call
    assert sum(len(each.get("refs", ())) for each in agent.records(event="ingested")) == calls
    assert agent.records(role="call") == agent.records(role="result") == []
    assert [counts(agent, phrase) for phrase in ("Please #go", "water the plants", "All done.")] == [
        {
            "unverified" if harness == "claude-code" else "terminal": 1
        },  # `claude -p` says that nobody typed it
        {"tool": 1},
        {"agent": 1},
    ]
    assert not list(box.home.glob(".*/anchorgate"))


def test_a_session_that_runs_without_the_hooks_is_marked(box, gateway):
    agent = Connected(box, gateway, "claude-code")
    box.model.scripts["go"] = [Use("Bash", {"wrong": "argument"}), Use("Bash", {"command": "touch made"})]
    unhooked = """"$@" --settings '{"disableAllHooks": true}'"""
    script = f'"$@"; {FEEDS} > feeds; {unhooked}; {STAY}'

    running(agent, script, "claude-code", lambda: agent.records(ungated=True))

    assert [(each["args"], each.get("ungated")) for each in agent.records(role="call")] == [
        *[({"wrong": "argument"}, None)] * 2,
        ({"command": "touch made"}, True),
    ]
    assert len((box.work / "feeds").read_text().split()) == 1
