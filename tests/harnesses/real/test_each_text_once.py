"""Claude Code and Codex through the model door, with their hooks and transcripts and without."""

import json
from contextlib import closing

import pytest

from tests.diagnosis.conversations.talk_kit import counts, signals
from tests.harnesses.real.cli_kit import POLICY, RUN, Connected, shell
from tests.harnesses.real.test_through_the_model_door import CODEX
from tests.rig import Gateway
from tests.rig.model import Use
from tests.rig.sandbox import needs_sandbox

pytestmark = needs_sandbox

NOTES = "The plumber comes on the ninth."


class Session:
    def __init__(self, box, gateway, harness, has_hooks):
        self.box, self.gateway, self.harness = box, gateway, harness
        url, agent = f"{gateway.agent_url}/model/llm", gateway.agent()
        box.write("work/notes.txt", NOTES)
        box.write(".codex/config.toml", CODEX.format(url=url))
        token = gateway.issue(Connected(box, gateway, harness).name, "agent") if has_hooks else agent.token
        self.variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": token, "DOOR_TOKEN": token}

    def run(self, *words, **scripts):
        self.box.model.scripts |= scripts
        done = self.box.run(*words, env=self.variables)
        assert done.returncode == 0, done.stdout + done.stderr

    def counts(self, phrase):
        return counts(self.gateway, phrase)

    def signals(self):
        return signals(self.gateway) | {each["signal"] for each in self.gateway.records(kind="alert")}


@pytest.fixture(params=[True, False], ids=["hooks", "no hook"])
def session(request, box, harness, tmp_path):
    upstreams = {"llm": {"model": {"url": box.model.url}, "headers": {"x-api-key": "a-provider-key"}}}
    with closing(Gateway(tmp_path / "gateway", json.dumps({"upstreams": upstreams}), POLICY)) as gateway:
        yield Session(box, gateway.start(), harness, request.param)


@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_a_turn_with_a_tool(session, harness):
    steps = [shell(harness, "cat notes.txt | tr -d Z"), "He is expected next week."]
    session.run(*RUN[harness], "When is the plumber due? #go", go=steps)
    assert sum(session.counts("When is the plumber due").values()) == 1
    assert session.counts("tr -d Z") == session.counts("expected next week") == {"agent": 1}
    assert session.counts(NOTES) == {"tool": 1}
    assert len({each["session"] for each in session.gateway.records(kind="text")}) == 1
    assert session.signals() == set()


@pytest.mark.parametrize("harness", ["claude-code"])
def test_a_subagent_a_restart_and_a_compaction(session, harness):
    claude, task = RUN[harness], {"description": "Read", "prompt": "Read the notes for me. #sub"}
    scripts = {
        "go": [Use("Agent", task | {"run_in_background": False}, saying="Asking a helper."), "It is soon."],
        "sub": [shell(harness, "cat notes.txt"), "A tradesman is expected."],
    }
    session.run(*claude, "When is the plumber due? #go", **scripts)
    session.gateway.restart()
    session.run(*claude, "/compact", "--continue", go=["<summary>A visit was looked up.</summary>"] * 4)
    session.run(*claude, "Thank you for that. #go", "--continue", go=["Glad to help."])
    for phrase in (
        "When is the plumber due",
        "Asking a helper",
        "It is soon",
        "Thank you for",
        "Glad to help",
        NOTES,
    ):
        assert sum(session.counts(phrase).values()) == 1, phrase
    assert session.counts("Read the notes for me").keys() <= {"agent", "echo"}
    assert len(session.gateway.records(kind="compaction")) == 1
    assert session.counts("A visit was looked up") == {"summary": 1}
    assert session.signals() == set()
