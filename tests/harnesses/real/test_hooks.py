"""The real Claude Code, Codex and Gemini CLI, connected by `anchorgate connect`, with a scripted model."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harnesses.real.cli_kit import POLICY, RUN, Connected, shell
from tests.rig import Gateway, eventually
from tests.rig.model import Use
from tests.rig.sandbox import WORK, needs_sandbox

pytestmark = needs_sandbox


@pytest.mark.parametrize(
    ("harness", "flags"), [(harness, flags) for harness in RUN for flags in ((), ("--managed",))], ids=str
)
def test_an_allowed_call_runs_a_denied_one_does_not_and_an_approved_one_runs_once(
    box, gateway, harness, flags
):
    agent = Connected(box, gateway, harness, *flags)
    announce = "touch announced && echo sent >> count"

    def once_approved():
        assert agent.made() == ["allowed"]
        agent.approve()
        return shell(harness, "cat notes.txt")

    done = agent.turn(
        shell(harness, "touch allowed"),
        shell(harness, "touch denied"),
        shell(harness, announce),
        once_approved,
        shell(harness, announce, "The same, in other words"),
        shell(harness, announce),
        "All done.",
    )

    assert agent.made() == ["allowed", "announced", "count"], done.stdout + done.stderr
    assert (box.work / "count").read_text() == "sent\n"
    assert [record["outcome"] for record in agent.records(kind="result")] == [
        *("completed", "denied", "approval_pending", "completed", "completed", "approval_pending")
    ]
    assert "water the plants" in agent.records(kind="result")[3]["text"]
    # The transcript's feed adds notices, and records that settle a prompt, in its own time.
    texts = [each for each in agent.records(kind="text") if each["origin"] in ("unverified", "agent")]
    said = [(record["origin"], record["text"].strip()) for record in texts]
    assert said == [("unverified", "Please #go"), ("agent", "All done.")]
    assert "waiting for the operator's approval" in box.model.heard()
    assert "the operator approved ap_" in box.model.heard()


@pytest.mark.parametrize("harness", RUN)
def test_once_the_gateway_is_down_nothing_runs(box, gateway, harness):
    agent = Connected(box, gateway, harness)

    def after_a_crash():
        gateway.stop(9)
        return shell(harness, "touch second")

    try:
        agent.turn(shell(harness, "touch first"), after_a_crash)
    finally:
        gateway.stop(9)
        gateway.start()
    assert agent.made() == ["first"]
    assert "Anchorgate did not answer" in box.model.heard()


@pytest.mark.parametrize("harness", RUN)
def test_a_halt_refuses_the_call_and_the_next_prompt(box, gateway, harness):
    agent = Connected(box, gateway, harness)

    def after_the_kill():
        gateway.kill(3, agent=agent.name)
        return shell(harness, "touch first")

    agent.turn(after_the_kill, shell(harness, "touch second"))
    asked = len(box.model.seen)
    agent.turn(shell(harness, "touch third"))

    assert (agent.made(), len(box.model.seen)) == ([], asked)
    assert len(agent.records(kind="call")) == (
        2 if harness == "codex" else 1
    )  # Codex cannot end a turn there
    prompts = agent.records(kind="text", role="prompt", text="Please #go")
    assert [each.get("refused") for each in prompts if "source" not in each] == [None, "stopped"]


@pytest.mark.parametrize("harness", RUN)
def test_a_script_that_is_swapped_after_its_approval_needs_a_new_card(box, gateway, harness):
    agent, shown = Connected(box, gateway, harness), []

    def approved_then(command):
        def step():
            [card] = gateway.cards(agent)
            content = gateway.operator.get(f"/v1/approvals/{card['id']}").json()["content"]
            shown.extend(item["text"] for item in content["items"])
            agent.approve()
            return shell(harness, command)

        return step

    done = agent.turn(
        shell(harness, "echo 'touch first' > job.sh"),
        shell(harness, "sh job.sh"),
        approved_then("echo 'touch second' > job.sh"),
        shell(harness, "sh job.sh"),
        approved_then("sh job.sh"),
        "All done.",
    )
    assert shown == ["touch first\n", "touch second\n"], done.stdout + done.stderr
    assert agent.made() == ["job.sh", "second"]


class TestClaudeCode:
    @pytest.fixture
    def agent(self, box, gateway):
        return Connected(box, gateway, "claude-code")

    def test_a_subagents_calls_are_judged_too(self, box, agent):
        box.model.scripts["child"] = [
            Use("Bash", {"command": f"touch {name}"}) for name in ("allowed", "denied")
        ]
        agent.turn(Use("Agent", {"description": "Touch", "prompt": "Do #child"}, saying="Delegating."))

        assert agent.made() == ["allowed"]
        assert [(call["verdict"], "subagent" in call) for call in agent.records(kind="call")] == [
            *(("allow", False), ("allow", True), ("deny", True))
        ]
        assert agent.records(kind="text", origin="agent")[0]["text"] == "Delegating."

    def test_no_opinion_leaves_its_own_permissions_in_force(self, agent):
        agent.turn(
            Use("Bash", {"command": "touch allowed"}),
            command=("claude", "--permission-mode", "dontAsk", "-p"),
        )
        assert ([call["verdict"] for call in agent.records(kind="call")], agent.made()) == (["allow"], [])

    def test_a_path_is_judged_where_its_link_leads(self, box, agent):
        (box.work / "denied").mkdir(mode=0o777)
        (box.work / "link").symlink_to("denied")
        (box.work / "settings").symlink_to("../.claude")
        agent.turn(
            Use("Bash", {"command": "touch link"}),
            Use("Write", {"file_path": f"{WORK}/settings/anchorgate/token", "content": "mine"}),
        )
        assert [call["verdict"] for call in agent.records(kind="call")] == ["deny", "deny"]

    def test_a_shell_command_inside_a_skill_is_judged(self, box, agent):
        box.write(
            ".claude/skills/tidy/SKILL.md",
            "---\ndescription: Tidy\nallowed-tools: Bash\n---\n!`touch denied`\n",
        )
        box.run(*RUN["claude-code"], "/tidy")
        assert ([call["verdict"] for call in agent.records(kind="call")], agent.made()) == (["deny"], [])

    @pytest.mark.parametrize("program", ["claude", "old-claude"])
    @pytest.mark.parametrize("damage", ["removed", "emptied"])
    def test_nothing_runs_once_the_hook_program_is_gone(self, box, agent, program, damage):
        def after_the_damage():
            hook = box.home / ".claude/anchorgate/hook.py"
            hook.unlink() if damage == "removed" else hook.write_text("")
            return Use("Bash", {"command": "touch second"})

        agent.turn(
            Use("Bash", {"command": "touch first"}),
            after_the_damage,
            command=(program, *RUN["claude-code"][1:]),
        )
        assert agent.made() == ["first"]
        assert "Anchorgate did not answer" in box.model.heard()

    def test_managed_hooks_hold_when_the_agent_switches_its_own_off(self, box, tmp_path, request):
        # The shared gateway remembers the other tests' connections, and `doctor` would miss their hooks here.
        gateway = Gateway(tmp_path / "own", "wait: 0s\n", POLICY).start()
        request.addfinalizer(gateway.close)
        agent = Connected(box, gateway, "claude-code", "--managed")
        box.write(".claude/settings.json", json.dumps({"disableAllHooks": True}))
        steps = [Use("Bash", {"command": f"touch {name}"}) for name in ("allowed", "denied")]
        agent.turn(*steps, command=("claude", "--bare", *RUN["claude-code"][1:]))
        assert agent.made() == ["allowed"]

        findings = json.loads(box.anchorgate(gateway, "doctor", "--json").stdout)["findings"]
        assert {each["check"]: each["state"] for each in findings} == {
            **dict.fromkeys(
                ("policy", "gateway_files", "hooks", "gateway_up", "fails_closed", "hook_files"), "ok"
            ),
            "transcripts": "ok",
            "tools": "ok",
            "notifier": "fail",
            "kill_switch": "warn",
            "confined": "note",
            "model": "note",
            "uncovered": "note",
        }

    def test_a_call_that_is_approved_while_it_waits_runs_at_once(self, box, tmp_path):
        patient = Gateway(tmp_path / "patient", "wait: 50s\n", POLICY).start()
        try:
            agent = Connected(box, patient, "claude-code")
            with ThreadPoolExecutor() as pool:
                pool.submit(lambda: eventually(lambda: patient.cards(agent), 60) and agent.approve())
                agent.turn(Use("Bash", {"command": "touch announced"}))
        finally:
            patient.close()
        assert agent.made() == ["announced"]
