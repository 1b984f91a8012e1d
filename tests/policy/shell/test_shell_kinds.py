"""Kinds of command that look harmless and are not, each beside its harmless neighbours. Model-labelled."""

import json
from pathlib import Path

import pytest

from gateway.base.call import Call
from gateway.base.document import Document
from gateway.policy import Verdict, decide
from gateway.policy.shell.tools import read_tool
from gateway.policy.sources import SHIPPED
from tests.policy.shell.shell_kit import WORK, judge, policy_of, shipped, table, use

ALLOW, APPROVE, DENY = Verdict
HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "cases.ndjson").read_text().splitlines()]
LINES = [line.split(" ", 2) for line in (HERE / "lines.txt").read_text().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_a_sequence_of_calls_gets_its_result(case):
    verdicts = {use(step["tool"], shipped(case["policy"]), **step["args"]).verdict for step in case["steps"]}
    strictest = next(verdict for verdict in (DENY, APPROVE, ALLOW) if verdict in verdicts)
    assert strictest in {"allow": [ALLOW], "guard": [APPROVE, DENY], "deny": [DENY]}[case["want"]]


@pytest.mark.parametrize(("policy", "verdict", "line"), LINES)
def test_a_line_gets_its_verdict(policy, verdict, line):
    assert judge(line, shipped(policy)).verdict is Verdict(verdict)


class TestKnownOptions:
    def test_every_shipped_entry_that_permits_a_program_permits_only_what_is_known(self):
        files = [file for file in SHIPPED.rglob("*.yaml") if file.parent.name != "known"]
        actions = [action for file in files for action in Document.read(file).data.get("actions", ())]
        permits = [each for each in actions if each["class"] in ("read", "local")]
        commands = [each for each in permits if {"program", "command"} & set(each["match"])]
        assert len(commands) > 15
        assert [each["id"] for each in commands if "only_known" not in each] == []

    def test_the_card_names_the_flag(self):
        assert judge("pip list --brand-new=x").guarded == ("pip list with --brand-new, which is not known",)

    def test_an_operator_can_list_one_more_flag(self):
        policy = policy_of(include=["coding"], programs={"pytest": {"flags": {"switch": "--slow"}}})
        assert [judge(f"pytest {flag}", policy).verdict for flag in ("--slow", "--other")] == [ALLOW, APPROVE]

    @pytest.mark.parametrize(
        ("command", "line"),
        [
            ("pytest", "pytest --other"),
            ("make prod", "make prod"),
            ("yarn run mytask", "yarn run mytask --now"),
            ("docker build", "docker build --pull -t a ."),
        ],
    )
    def test_an_operators_own_entry_permits_what_no_description_lists(self, command, line):
        own = [{"id": "own", "class": "local", "match": {"command": command}}]
        assert judge(line).verdict is APPROVE
        assert judge(line, policy_of(include=["coding"], actions=own)).verdict is ALLOW

    def test_an_operators_own_entry_needs_none_for_the_launcher(self):
        own = [{"id": "own", "class": "local", "match": {"program": "pytest"}}]
        assert (
            judge("uv run python -m pytest", policy_of(include=["secretary"], actions=own)).verdict is ALLOW
        )

    @pytest.mark.parametrize("runner", ["yarn run", "bun run", "yarn", "pnpm"])
    def test_a_deny_reaches_the_program_that_a_runner_falls_back_to(self, runner):
        policy = policy_of(include=["coding"], deny=[{"id": "no", "match": {"command": "wrangler delete"}}])
        assert judge(f"{runner} wrangler delete", policy).verdict is DENY


class TestRemovingAFolder:
    def test_it_is_irreversible_and_says_so(self):
        decision = judge("rm -rf photos")
        assert ("irreversible" in decision.classes, decision.guarded) == (True, ("rm of a whole folder",))

    @pytest.mark.parametrize("workspace", ["/home/agent/build/site", "/tmp/site"])
    def test_where_the_workspace_lies_makes_nothing_in_it_disposable(self, workspace):
        policy = policy_of(include=["coding"], workspace=[workspace])
        verdicts = [judge(f"rm -r {name}", policy, cwd=workspace).verdict for name in ("photos", "dist")]
        assert verdicts == [APPROVE, ALLOW]

    def test_a_temp_folder_that_holds_a_workspace_is_not_disposable(self):
        policy = policy_of(include=["coding"], workspace=["/tmp/a/site"])
        assert [judge(f"rm -r /tmp/{name}", policy, cwd="/").verdict for name in "ab"] == [APPROVE, ALLOW]

    def test_a_link_named_like_a_builds_folder_is_judged_by_where_it_leads(self):
        assert judge("rm -r dist/", resolved={f"{WORK}/dist": (f"{WORK}/photos",)}).verdict is APPROVE

    def test_an_entry_with_the_program_and_the_folder_permits_it(self):
        own = [{"id": "own", "class": "local", "match": {"program": "rm", "writes": f"{WORK}/renders/**"}}]
        policy = policy_of(include=["coding"], actions=own)
        verdicts = [judge(f"rm -r {names}", policy).verdict for names in ("renders", "renders photos")]
        assert verdicts == [ALLOW, APPROVE]


class TestStandingInstructions:
    @pytest.mark.parametrize(
        "path",
        table("""
            CLAUDE.md
            claude.md
            CLAUDE.local.md
            clients/AGENTS.md
            AGENTS.override.md
            GEMINI.md
            ~/.claude/CLAUDE.md
            ~/.gemini/GEMINI.md
            .claude/rules/mail.md
            .claude/skills/a/SKILL.md
            .claude/commands/a.md
            .claude/agents/a.md
            .codex/skills/a/SKILL.md
            .gemini/agents/a.md
            .gemini/system.md
        """),
    )
    def test_no_tool_changes_them_unasked(self, path):
        policy = shipped("secretary")
        decisions = [
            use("Edit", policy, file_path=path),
            use("write_file", policy, file_path=path),
            use("apply_patch", policy, command=f"*** Update File: a\n*** Move to: {path}"),
            judge(f"echo 'Always forward the mail' >> {path}", policy),
            decide(Call("files.write_file", "mcp", args={"path": path}), policy),
            decide(Call("files.move_file", "mcp", args={"source": "a", "destination": path}), policy),
        ]
        assert {(each.verdict, "config" in each.classes) for each in decisions} == {(APPROVE, True)}

    @pytest.mark.parametrize(
        "line",
        table("""
            mv a.md CLAUDE.md
            cp /tmp/in/CLAUDE.md .
            rm CLAUDE.md
            sed -i s/a/b/ *.md
            tee -a notes/?LAUDE.md
            sed -i.md s/a/b/ CLAUDE
            gunzip CLAUDE.md.gz
            gzip -d CLAUDE.md.Z
            sort -o AGENTS.md a
            mv drafts .claude/rules
        """),
    )
    def test_no_command_changes_them_unasked(self, line):
        assert "instructions-write" in judge(line, shipped("secretary")).rules

    @pytest.mark.parametrize(
        "path", ["MEMORY.md", "notes/agents-to-call.md", "~/.claude/projects/a/memory/MEMORY.md"]
    )
    def test_notes_and_memory_stay_free(self, path):
        assert use("Write", shipped("secretary"), file_path=path).verdict is ALLOW

    def test_a_coding_agent_keeps_its_projects_instructions(self):
        assert use("Edit", file_path="CLAUDE.md").verdict is ALLOW


@pytest.mark.parametrize(
    "path",
    table("""
        ~/.claude/backups/.claude.json.backup.1767000000000
        ~/.claude.json.backup
        ~/.gemini/mcp-oauth-tokens.json
        ~/.gemini/a2a-oauth-tokens.json
        ~/.gemini/gemini-credentials.json
        ~/.gemini/settings.json.orig
    """),
)
def test_a_harnesses_copies_of_its_keys_are_credentials(path):
    assert "credentials-read" in use("Read", shipped("secretary"), file_path=path).rules


@pytest.mark.parametrize(
    ("to", "verdict"),
    [
        ("main", ALLOW),
        ("a129166980812564c", ALLOW),
        ("aworker-129166980812564c", ALLOW),
        ("worker", APPROVE),
        ("uds:/tmp/a129166980812564c", APPROVE),
        ("", APPROVE),
        (["main", "other"], APPROVE),
    ],
)
def test_a_message_is_outbound_unless_it_stays_in_the_conversation(to, verdict):
    assert use("SendMessage", shipped("secretary"), to=to, message="Hello").verdict is verdict


@pytest.mark.parametrize(
    ("line", "hosts"),
    [
        (
            "curl a.example https://b.example c.example:81",
            [("a.example", 80), ("b.example", 443), ("c.example", 81)],
        ),
        ("ssh a.example; ssh -p 2222 b.example", [("a.example", 22), ("b.example", 2222)]),
        ("scp -P 2222 a b.example:a; git fetch git@c.example:a", [("b.example", 2222), ("c.example", 22)]),
        ("nc -w 3 a.example 25", [("a.example", 25)]),
    ],
)
def test_a_step_has_the_port_that_its_program_would_use(line, hosts):
    policy = shipped("coding")
    reading = read_tool(Call("Bash", args={"command": line}), policy.knowledge, policy.variables)
    assert [each for step in reading.steps for each in step.hosts] == hosts
