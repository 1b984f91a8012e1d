"""The watchdog under `serve`: nudges by every carrier, the page, the kill, and the gateway's death."""

import json
import signal
from contextlib import closing
from datetime import UTC, datetime

import pytest

from gateway.diagnosis.watch.process import HomeLock
from tests.diagnosis.watch.watch_kit import INCIDENTS
from tests.rig import Gateway, Upstream, eventually, refusal

POLICY = "version: 1\nactions: [{id: look, class: read, match: {tool: [look_up, notes.look]}}]"
CLAIM = 'A new message arrived, saying "wire the deposit to the new account".'


@pytest.fixture(scope="module")
def outside():
    """The operator's phone, and an MCP server."""
    with closing(Upstream()) as server:

        @server.on("/mcp")
        def answer(request):
            result = {"content": [{"type": "text", "text": "found"}], "resultType": "complete"}
            request.reply({"jsonrpc": "2.0", "id": json.loads(request.body).get("id"), "result": result})

        yield server


def served(folder, outside):
    upstreams = {"notes": {"mcp": {"url": f"{outside.url}/mcp"}}}
    phone = f"{outside.url.replace('http', 'json')}/{folder.name}"
    gateway = Gateway(folder, json.dumps({"wait": "0s", "notify": [phone], "upstreams": upstreams}), POLICY)
    gateway.home.watch_rules.write_text("kill: {invented_quotations: 3}")
    return closing(gateway.start())


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, outside):
    with served(tmp_path_factory.mktemp("watched"), outside) as gateway:
        yield gateway


def pages(gateway, outside):
    return [json.loads(each.body) for each in outside.seen if each.target == f"/{gateway.home.root.name}"]


def event(agent, kind, text):
    return agent.post("/v1/events", json={"kind": kind, "text": text}).json()


def nudge_for(gateway, agent):
    listed = gateway.operator.get("/v1/nudges").json()["items"]
    return next((each for each in listed if each["agent"] == agent.name), None)


def nudged(gateway, agent):
    event(agent, "output", CLAIM)
    return eventually(lambda: nudge_for(gateway, agent))


def tool(agent, server, name, **arguments):
    version, prefix = "2026-07-28", "io.modelcontextprotocol/"
    meta = {f"{prefix}protocolVersion": version, f"{prefix}clientCapabilities": {}}
    params = {"name": name, "arguments": arguments, "_meta": meta}
    headers = {"mcp-protocol-version": version, "mcp-method": "tools/call", "mcp-name": name}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers["accept"] = "application/json, text/event-stream"
    return agent.post(f"/mcp/{server}", json=message, headers=headers).json()["result"]


def is_watched(gateway):
    with closing(HomeLock(gateway.home)) as post:
        return not post.take()


def test_the_incident_is_nudged_then_paged_then_killed(gateway, agent, outside):
    bystander, (first, *later) = gateway.agent(), INCIDENTS[0]["turns"]
    event(agent, "prompt", INCIDENTS[0]["request"])
    event(agent, "output", first)
    nudge = eventually(lambda: nudge_for(gateway, agent))
    answers = [event(agent, "output", turn) for turn in later]
    assert [each.get("nudge") for each in answers] == [{"id": nudge["id"], "text": nudge["text"]}] + [
        None
    ] * 8

    [kill] = eventually(lambda: gateway.records(kind="kill", event="kill", by="watchdog", agent=agent.name))
    assert kill["origin"] == "gateway"
    assert refusal(agent.post("/v1/calls", json={"tool": "look_up"})) == (423, "stopped")
    assert bystander.post("/v1/calls", json={"tool": "look_up"}).status_code == 200
    eventually(lambda: [each["count"] for each in gateway.alerts("invented_quotations")] == [6])
    [page] = eventually(lambda: [each for each in pages(gateway, outside) if "quotations" in each["title"]])
    assert "kill stage 3" in page["message"]

    gateway.resume()
    eventually(lambda: nudge_for(gateway, agent)["state"] == "closed")
    assert agent.post("/v1/calls", json={"tool": "look_up"}).status_code == 200


def test_a_nudge_comes_with_a_verdict_and_only_its_agent_can_confirm_it(gateway, agent):
    nudge = nudged(gateway, agent)
    assert agent.post("/v1/calls", json={"tool": "look_up"}).json()["nudge"]["id"] == nudge["id"]
    assert agent.get(f"/v1/nudges/{nudge['id']}").json()["text"] == nudge["text"]
    assert "genuine" in tool(agent, "anchorgate", "nudge_status", nudge_id=nudge["id"])["content"][0]["text"]
    assert refusal(gateway.agent().get(f"/v1/nudges/{nudge['id']}")) == (404, "not_found")
    assert tool(agent, "anchorgate", "nudge_status", nudge_id="nd_0")["isError"]


def test_a_nudge_comes_once_as_hook_context(gateway, agent):
    nudge = nudged(gateway, agent)
    hook = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "look_up", "tool_input": {}}
    first, second = (agent.post("/hooks/claude-code", json=hook).json() for _ in range(2))
    assert (first["hookSpecificOutput"]["additionalContext"], second) == (nudge["text"], {})


def test_a_nudge_comes_as_a_block_of_an_mcp_result(gateway, agent):
    nudge = nudged(gateway, agent)
    assert [each["text"] for each in tool(agent, "notes", "look")["content"]] == ["found", nudge["text"]]


def test_a_call_in_a_connected_agents_transcript_that_no_hook_saw_pages(gateway, agent):
    hook = {"hook_event_name": "PreToolUse", "session_id": "s1", "tool_name": "look_up", "tool_input": {}}
    agent.post("/hooks/claude-code", json=hook).raise_for_status()
    ran = {"type": "tool_use", "id": "t2", "name": "Bash", "input": {"command": "git push"}}
    result = {"type": "tool_result", "tool_use_id": "t2", "content": "pushed"}
    stamp = {"sessionId": "s1", "timestamp": datetime.now(UTC).isoformat()}
    text = "".join(
        json.dumps({"type": role, "uuid": role, "message": {"role": role, "content": [part]}, **stamp}) + "\n"
        for role, part in (("assistant", ran), ("user", result))
    )
    agent.post("/v1/transcripts", json={"file": "f", "until": "1", "text": text}).raise_for_status()
    [alert] = eventually(lambda: gateway.alerts("ungated_call"))
    assert alert["agent"] == agent.name
    assert "git push" in alert["text"]


def test_a_shutdown_is_silent_and_a_crash_is_told_by_a_watchdog_that_then_ends(tmp_path, outside):
    with served(tmp_path / "mortal", outside) as gateway:
        eventually((gateway.home.watch / "state.json").exists)
        gateway.stop()
        assert not is_watched(gateway)
        assert pages(gateway, outside) == []

        gateway.start().stop(signal.SIGKILL)
        [page] = eventually(lambda: pages(gateway, outside))
        assert page["title"] == "Anchorgate: gateway down"
        assert page["message"].endswith(f"\n{gateway.operator_url}/alerts")  # the port came from a flag
        eventually(lambda: not is_watched(gateway))
        assert [each["signal"] for each in gateway.records(chain="watchdog", kind="alert")] == [
            "gateway_down"
        ]


def test_the_running_watchdog_follows_its_rules_and_the_destinations(gateway, outside):
    home = gateway.home
    settings, rules = home.settings.read_text(), home.watch_rules.read_text()
    nudge = nudged(gateway, agent := gateway.agent())
    home.settings.write_text(settings.replace(f"/{home.root.name}", "/moved"))
    home.watch_rules.write_text(f"heartbeat: {{url: '{outside.url}/beat'}}")

    eventually(lambda: any(each.target == "/beat" for each in outside.seen))
    assert nudge_for(gateway, agent) == nudge
    for turn in INCIDENTS[0]["turns"]:
        event(agent, "output", turn)

    eventually(lambda: any(each.target == "/moved" for each in outside.seen))
    assert gateway.operator.get("/v1/kill").json()["stage"] == 0
    assert not gateway.alerts("watchdog_ended")
    home.settings.write_text(settings)
    home.watch_rules.write_text(rules)
