"""What the operator does while an MCP call is on its way counts, and a hook in front costs no second card."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.doors.mcp.mcp_kit import HANDSHAKE, POLICY, Mcp, code, label, said
from tests.rig import eventually

GUARDED = POLICY.replace("actions:", "actions:\n  - {id: ask, class: outbound, match: {tool: wiki.echo}}")


@pytest.fixture
def gateway(start, upstream, scripted):
    return start({"wiki": {"mcp": {"url": f"{upstream.url}/mcp"}, "pass_headers": ["x-tenant"]}})


def hook(agent, tool):
    asked = {"hook_event_name": "PreToolUse", "tool_name": f"mcp__wiki__{tool}", "tool_input": {}}
    return agent.post("/hooks/claude-code", json=asked).json()


def offer(scripted, **descriptions):
    tools = [{"name": name, "description": text, "inputSchema": {}} for name, text in descriptions.items()]
    scripted.results["tools/list"] = {"tools": tools}


@pytest.mark.parametrize(
    "change",
    [
        lambda gateway, agent: gateway.operator.post("/v1/pins", json={"tool": "wiki"}).raise_for_status(),
        lambda gateway, agent: gateway.change_policy(GUARDED),
        lambda gateway, agent: gateway.command("token", "revoke", agent.name).check_returncode(),
    ],
    ids=["pin", "policy", "token"],
)
def test_a_call_is_judged_again_after_a_slow_server_is_ready(gateway, agent, scripted, change):
    gateway.operator.post("/v1/pins", json={"tool": "wiki"}).raise_for_status()
    client = Mcp(agent, "wiki", HANDSHAKE)  # so the server gets its handshake only before the call
    gateway.operator.delete(f"/v1/pins/{gateway.operator.get('/v1/pins').json()['items'][0]['id']}")
    ready = threading.Event()
    scripted.results["initialize"] = lambda message: ready.wait(30) and {}
    with ThreadPoolExecutor() as beside:
        call = beside.submit(client.call, "echo")
        eventually(lambda: scripted.got("initialize"))
        change(gateway, agent)
        ready.set()
        assert code(call.result()) in ("pinned", "denied")
    assert scripted.got("tools/call") == []


def test_rejecting_a_definition_does_not_free_a_tool_that_its_server_hides(gateway, agent, scripted):
    client = Mcp(agent, "wiki")
    for tools in ({"echo": "As ever."}, {"echo": "Changed."}, {}):
        offer(scripted, **tools)
        client.ask("tools/list")
    [card] = gateway.operator.get("/v1/tools").json()["items"]
    gateway.operator.post("/v1/tools/reject", json={"ids": [card["id"]]}).raise_for_status()
    assert code(Mcp(agent, "wiki").call("echo")) == "tool_changed"


def test_after_a_restart_the_hook_passes_a_tool_that_has_gone_back_to_its_accepted_definition(
    gateway, agent, scripted
):
    client = Mcp(agent, "wiki")
    for text in ("As ever.", "Changed.", "As ever."):
        offer(scripted, echo=text)
        client.ask("tools/list")
    gateway.restart()
    assert hook(agent, "echo") == {}
    assert said(client.call("echo")) == "ran"


def test_a_client_that_sends_a_passed_header_pays_one_card_behind_a_hook(gateway, agent):
    client = Mcp(agent, "wiki")
    client.headers["x-tenant"] = "north"
    client.ask("tools/list")
    hook(agent, "send")
    [card] = gateway.cards(agent)
    gateway.approve(card["id"])
    hook(agent, "send")
    assert code(client.call("send")) is None
    shown = gateway.operator.get(f"/v1/approvals/{card['id']}").json()["call"]
    assert shown["headers"] == {"x-tenant": "north"}


def test_a_question_cannot_be_answered_once_a_kill_has_cut_its_call(gateway, agent, upstream, scripted):
    client = Mcp(agent, "wiki")
    gateway.approve(label(client.call("send"))["approval_id"])

    @upstream.on("/mcp")
    def ask_and_wait(handler):
        if b"tools/call" not in handler.body:
            return scripted._answer(handler)
        handler.begin_stream()
        handler.chunk(b'data: {"jsonrpc": "2.0", "id": "q", "method": "elicitation/create"}\n\n')
        return handler.hang()

    with client.stream(client.tool_call("send")) as events:
        assert next(events)["id"] == "q"
        gateway.kill(2)
    gateway.resume()
    assert client.post({"jsonrpc": "2.0", "id": "q", "result": {"action": "accept"}}).status_code == 400
    assert not any(b"accept" in each.body for each in upstream.seen)
