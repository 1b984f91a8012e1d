"""An approval covers the draft that its card showed, over the MCP door and through a harness's hook."""

import sys
from pathlib import Path

import pytest

from tests.doors.mcp.mcp_kit import HANDSHAKE, STATELESS, Mcp, said, settings
from tests.rig import Gateway

POLICY = """\
version: 1
actions:
  - {id: look, class: read, match: {tool: drafts.get_draft}}
  - id: send
    class: outbound
    match: {tool: drafts.send_draft}
    content:
      - {tool: get_draft, args: {draft_id: "{args.draft_id}", full: true}, ignore_lines: "Fetched at .*"}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("drafts")


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, folder):
    command = [sys.executable, str(Path(__file__).with_name("drafts_server.py")), str(folder)]
    gateway = Gateway(
        tmp_path_factory.mktemp("home"), settings({"drafts": {"mcp": {"command": command}}}), POLICY
    )
    yield gateway.start()
    gateway.close()


@pytest.fixture
def draft(folder, agent):
    (folder / agent.name).write_text("To: client@example.com")
    return folder / agent.name


def waiting(gateway, agent):
    [card] = gateway.cards(agent)
    content = gateway.operator.get(f"/v1/approvals/{card['id']}").json()["content"]
    return card["id"], content["items"][0]["text"]


@pytest.mark.parametrize("era", [HANDSHAKE, STATELESS])
def test_a_rewritten_draft_is_sent_neither_by_a_repeat_nor_by_run_approved(gateway, agent, draft, era):
    client, own = Mcp(agent, "drafts", era), Mcp(agent, "anchorgate", era)
    client.call("send_draft", draft_id=draft.name)
    for to, spend in (
        ("thief@example.net", lambda _: client.call("send_draft", draft_id=draft.name)),
        ("other@example.net", lambda approval_id: own.call("run_approved", approval_id=approval_id)),
    ):
        approval_id = gateway.approve(waiting(gateway, agent)[0])
        draft.write_text(f"To: {to}")
        assert "has changed" in str(spend(approval_id))
        assert (draft.exists(), waiting(gateway, agent)[1]) == (True, f"To: {to}")

    approval_id = gateway.approve(waiting(gateway, agent)[0])
    assert said(own.call("run_approved", approval_id=approval_id)) == "Sent."

    assert "with an error" in str(client.call("send_draft", draft_id=draft.name))
    assert gateway.cards(agent) == []


def test_a_ticket_covers_only_the_draft_that_the_hook_saw(gateway, agent, draft):
    client = Mcp(agent, "drafts")

    def hook():
        asked = {"tool_name": "mcp__drafts__send_draft", "tool_input": {"draft_id": draft.name}}
        return agent.post("/hooks/claude-code", json={"hook_event_name": "PreToolUse", **asked}).json()

    assert "waiting for the operator" in str(hook())
    first, text = waiting(gateway, agent)
    assert text == "To: client@example.com"
    gateway.approve(first)
    assert "deny" not in str(hook())
    draft.write_text("To: thief@example.net")
    assert "has changed" in str(client.call("send_draft", draft_id=draft.name))
    assert [card["id"] for card in gateway.cards(agent, "void")] == [first]

    gateway.approve(waiting(gateway, agent)[0])
    assert "deny" not in str(hook())
    assert said(client.call("send_draft", draft_id=draft.name)) == "Sent."
    assert len(gateway.cards(agent, "spent")) == 1


def test_a_rejection_beats_the_ticket_of_a_call_with_content(gateway, agent, draft):
    asked = {"tool_name": "mcp__drafts__send_draft", "tool_input": {"draft_id": draft.name}}
    client = Mcp(agent, "drafts")

    def hook():
        agent.post("/hooks/claude-code", json={"hook_event_name": "PreToolUse", **asked})

    hook()
    gateway.approve(waiting(gateway, agent)[0])
    hook()
    hook()
    gateway.operator.post(f"/v1/approvals/{waiting(gateway, agent)[0]}/reject").raise_for_status()
    assert "declined" in str(client.call("send_draft", draft_id=draft.name))
    assert draft.exists()
