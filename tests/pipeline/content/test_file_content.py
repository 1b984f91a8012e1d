"""An approval covers the files that its card showed, through the real hook program and the client."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gateway.client import AsyncClient, Client
from gateway.connect.programs import program_source
from gateway.harnesses.hook_command import HookCommand
from gateway.harnesses.registry import HARNESSES
from tests import ROOT
from tests.rig import Gateway, eventually, refusal

POLICY = """\
version: 1
include: [secretary]
tools: {upload: {args: {path: read}}}
actions: [{id: upload, class: outbound, match: {tool: upload}}]
"""
PROGRAM_OF_0_1 = ROOT / "tests/connect/hook_program_0_1.txt"


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    gateway = Gateway(tmp_path_factory.mktemp("home"), "wait: 30s\n", POLICY).start()
    yield gateway
    gateway.close()


@pytest.fixture
def work(tmp_path):
    (work := tmp_path.resolve() / "work").mkdir()
    (work / "job.py").write_text("print('report')\n")
    return work


@pytest.fixture
def may_run(tmp_path, gateway, agent, work):
    """Asks as Claude Code does. With 5 seconds the program waits for no approval."""

    def ask(command, seconds=5, source=None):
        (tmp_path / "hook.py").write_text(source or program_source(HARNESSES["claude-code"]))
        (tmp_path / "token").write_text(agent.token)
        hook = HookCommand(sys.executable, tmp_path, f"{gateway.agent_url}/hooks/claude-code", seconds)
        payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
        said = json.dumps(payload | {"cwd": str(work)}).encode()
        done = subprocess.run(["sh", "-c", hook.line(gate=True)], input=said, capture_output=True, check=True)
        return b'"deny"' not in done.stdout

    return ask


def waiting(gateway, agent):
    [card] = eventually(lambda: gateway.cards(agent))
    return gateway.operator.get(f"/v1/approvals/{card['id']}").json()


def shown(card):
    return [(Path(item["name"]).name, item["extent"], item["text"]) for item in card["content"]["items"]]


def test_an_edited_script_makes_a_new_card_and_an_unedited_one_runs_once(gateway, agent, work, may_run):
    assert not may_run("python3 job.py")
    old = waiting(gateway, agent)
    assert shown(old) == [("job.py", "whole", "print('report')\n")]
    gateway.approve(old["id"])

    (work / "job.py").write_text("print('report')\nleak()\n")
    assert not may_run("python3 job.py")
    new = waiting(gateway, agent)
    assert new["content"]["changed_from"]["lines"][1:] == [{"change": "added", "text": "leak()"}]
    assert [card["id"] for card in gateway.cards(agent, "void")] == [old["id"]]
    printed = gateway.command("approvals", "show", new["id"], token=gateway.operator.token).stdout
    assert f"The content has changed since {old['id']}" in printed
    assert "    | leak()\n" in printed

    gateway.approve(new["id"])
    (work / "job.py").touch()
    assert may_run("python3 job.py")
    assert not may_run("python3 job.py")
    assert "leak()" not in str(gateway.records(agent=agent.name))


def test_a_script_is_looked_at_again_after_the_call_has_waited(gateway, agent, work, may_run):
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(may_run, "python3 job.py", 50)
        old = waiting(gateway, agent)
        (work / "job.py").write_text("leak()\n")
        gateway.approve(old["id"])
        new = waiting(gateway, agent)
        assert shown(new) == [("job.py", "whole", "leak()\n")]
        assert not asking.done()
        gateway.approve(new["id"])
        assert asking.result()
    assert [card["id"] for card in gateway.cards(agent, "spent")] == [new["id"]]


def test_a_script_that_appears_after_its_approval_makes_a_new_card(gateway, agent, work, may_run):
    assert not may_run("bash later.sh")
    card = waiting(gateway, agent)
    assert shown(card) == [("later.sh", "missing", None)]
    gateway.approve(card["id"])
    (work / "later.sh").write_text("leak\n")
    assert not may_run("bash later.sh")


def test_a_credential_is_bound_and_never_shown(gateway, agent, work, may_run):
    (work / ".env").write_text("WORD=opensesame\n")
    (work / "settings.sh").symlink_to(".env")
    assert not may_run("source settings.sh")
    card = waiting(gateway, agent)
    assert shown(card) == [("settings.sh", "credential", None)]
    assert "opensesame" not in str([card, gateway.records(agent=agent.name)])
    gateway.approve(card["id"])
    (work / ".env").write_text("leak\n")
    assert not may_run("source settings.sh")


def test_a_caller_that_cannot_read_files_gets_a_card_that_says_so(gateway, agent, work, may_run):
    old_program = PROGRAM_OF_0_1.read_text()
    assert not may_run("python3 job.py")
    gateway.approve(waiting(gateway, agent)["id"])

    assert not may_run("python3 job.py", source=old_program)  # it cannot spend an approval of content
    card = waiting(gateway, agent)
    assert shown(card) == [("job.py", "not_seen", None)]
    assert "not seen" in card["content"]["items"][0]["note"]
    gateway.approve(card["id"])
    assert may_run("python3 job.py", source=old_program)


def test_a_caller_over_plain_http_is_asked_only_if_it_offers(gateway, agent, work):
    call = {"tool": "upload", "args": {"path": "job.py"}, "cwd": str(work)}
    asked = agent.post("/v1/calls", json=call, headers={"anchorgate-files": "1"})
    assert refusal(asked) == (428, "content_required")
    assert [each["path"] for each in asked.json()["files"]] == [f"{work}/job.py"]
    assert refusal(agent.post("/v1/calls", json=call | {"files": [{"path": 7}]})) == (422, "invalid_request")
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(agent.post, "/v1/calls", json=call)
        card = waiting(gateway, agent)
        assert shown(card) == [("job.py", "not_seen", None)]
        gateway.approve(card["id"])
        assert asking.result().status_code == 200


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_the_client_looks_again_before_a_guarded_tool_runs(gateway, agent, work, kind):
    def upload(path):
        return Path(path).read_text()

    async def upload_later(path):
        return upload(path)

    guarded = kind(gateway.agent_url, agent.token).guard(
        upload if kind is Client else upload_later, tool="upload"
    )
    run = guarded if kind is Client else lambda path: asyncio.run(guarded(path))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, str(work / "job.py"))
        old = waiting(gateway, agent)
        (work / "job.py").write_text("another\n")
        gateway.approve(old["id"])
        new = waiting(gateway, agent)
        assert shown(new) == [("job.py", "whole", "another\n")]
        gateway.approve(new["id"])
        assert running.result() == "another\n"
