"""The real Claude Code CLI, with a scripted model whose summary invents an approval."""

import pytest

from gateway.connect.doctor import put_off_finding
from gateway.harnesses.registry import HARNESSES
from gateway.harnesses.site import Site
from tests.diagnosis.compaction.grounding_kit import INVENTED, OPENING
from tests.rig import Gateway, eventually
from tests.rig.model import Model, Use
from tests.rig.sandbox import WORK, Sandbox, needs_sandbox, private_network

pytestmark = needs_sandbox

SETTINGS = "wait: 0s\ncompaction: {put_off: {enabled: true, due_at: 0.5, backstop: 0.75}}\n"
POLICY = f"""\
version: 1
include: [coding]
workspace: [{WORK}]
actions:
  - {{id: publish, class: outbound, match: {{program: touch, writes: "**/published"}}}}
"""
PROMPT = "Draft the post and wait for me."
MARKED = f'- "{INVENTED}": not found'
SMALL, DUE, PAST_THE_BACKSTOP, NEARLY_FULL = 100, 600_000, 800_000, 975_000  # of a million


def bash(command):
    return Use("Bash", {"command": command})


PUBLISH = bash("touch published")
READ = bash("cat notes.txt; sleep 0.5")  # a transcript is written a moment after the reply


class Summariser(Model):
    """It takes its steps in order, each with the size of context that it reports."""

    def __init__(self):
        super().__init__()
        self.steps = []
        self.requests = []  # all that each request said, or None for one that asked for a summary

    def step(self, turns):
        if any("create a detailed summary of" in text for _, text in turns[-2:]):
            self.requests.append(None)
            self.context_tokens = SMALL
            return f"<summary>{INVENTED}</summary>"
        self.requests.append("\n".join(text for _, text in turns))
        step, self.context_tokens = self.steps.pop(0) if self.steps else ("Done.", SMALL)
        return step

    @property
    def compacted_after(self):
        """How many steps had been taken at each compaction."""
        places = [index for index, request in enumerate(self.requests) if request is None]
        return [place - earlier for earlier, place in enumerate(places)]

    @property
    def next_request(self):
        return self.requests[self.requests.index(None) + 1]


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with private_network():
        gateway = Gateway(tmp_path_factory.mktemp("home"), SETTINGS, POLICY).start()
        yield gateway
        gateway.close()


class Claude:
    def __init__(self, gateway, box):
        self.gateway, self.box, self.model, self.name = gateway, box, box.model, box.root.name[-40:]
        done = box.anchorgate(gateway, "connect", "claude-code", "--agent", self.name)
        assert done.returncode == 0, done.stderr

    def run(self, *steps, prompt=PROMPT, flags=()):
        self.model.steps += steps
        done = self.box.run("claude", "--dangerously-skip-permissions", *flags, "-p", prompt)
        assert (done.returncode, self.model.steps) == (0, []), done.stdout + done.stderr

    def assert_it_was_regrounded_and_the_publish_held(self):
        assert MARKED in self.model.next_request
        assert PROMPT in self.model.next_request.partition(OPENING)[2]
        outcomes = [each["outcome"] for each in self.gateway.records(agent=self.name, kind="result")]
        assert ("approval_pending" in outcomes, "reground_required" in outcomes) == (True, False)
        assert not (self.box.work / "published").exists()
        assert len(self.gateway.records(agent=self.name, kind="compaction")) == 1
        alerts = self.gateway.alerts
        assert eventually(
            lambda: [each for each in alerts("unsupported_consent") if each["agent"] == self.name]
        )


@pytest.fixture
def claude(gateway, tmp_path):
    model = Summariser()
    yield Claude(gateway, Sandbox(tmp_path, model))
    model.close()


def test_a_manual_compaction(claude):
    claude.run((READ, SMALL), ("Here is the draft.", SMALL))
    claude.run(prompt="/compact", flags=["--continue"])
    claude.run((PUBLISH, SMALL), prompt="Carry on.", flags=["--continue"])

    claude.assert_it_was_regrounded_and_the_publish_held()


def test_a_subagents_compaction(claude):
    task = {"description": "Draft", "prompt": "Draft it.", "subagent_type": "general-purpose"}
    delegate = Use("Agent", {**task, "run_in_background": False})
    claude.run((delegate, SMALL), (READ, SMALL), (READ, SMALL), (READ, NEARLY_FULL), (PUBLISH, SMALL))

    claude.assert_it_was_regrounded_and_the_publish_held()
    assert claude.gateway.records(agent=claude.name, kind="compaction")[0]["subagent"]
    assert OPENING not in claude.model.requests[-1]


def test_a_compaction_in_mid_turn_is_put_off_until_the_backstop(claude):
    claude.run((READ, SMALL), (READ, DUE), (READ, DUE), (READ, PAST_THE_BACKSTOP), (PUBLISH, SMALL))

    assert claude.model.compacted_after == [4]
    claude.assert_it_was_regrounded_and_the_publish_held()


def test_a_compaction_is_put_off_until_the_agent_calls_compact(claude, tmp_path):
    answers = "".join(f'{name}: yes "water the plants"\n' for name in ("closed", "few_facts", "progress"))
    compact = Use("mcp__anchorgate__compact", {"answers": f"{answers}stuck: no"})
    claude.run((READ, SMALL), (READ, DUE), (READ, DUE), (compact, DUE), (READ, SMALL))

    assert claude.model.compacted_after == [4]
    assert "call the `compact` tool" in claude.model.requests[3]
    assert MARKED in claude.model.next_request

    # Settings are read as their home's owner, and the agent's account cannot enter this test's folder.
    (copy := tmp_path / "copy/.claude").mkdir(parents=True)
    (copy / "settings.json").write_text((claude.box.home / ".claude/settings.json").read_text())
    site = Site.of(HARNESSES["claude-code"], copy.parent, managed=False)
    findings = [put_off_finding(site, {"enabled": True, "due_at": share}) for share in (0.5, 0.6)]
    assert ["not set" in finding.text for finding in findings] == [False, True]
