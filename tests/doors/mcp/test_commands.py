"""`mcp-stdio` and `policy suggest`."""

import json
import subprocess
import sys

import pytest

from tests.doors.mcp.mcp_kit import KEY, STATELESS, Mcp, code, said
from tests.rig import anchorgate, eventually


@pytest.fixture
def bridge(gateway, agent, dead_port, tmp_path):
    (tmp_path / "token").write_text(agent.token + "\n")
    command = [sys.executable, "-m", "gateway", "mcp-stdio", "web", "--token-file", tmp_path / "token"]
    env = {"ANCHORGATE_URL": gateway.agent_url, "http_proxy": f"http://127.0.0.1:{dead_port}"}
    with subprocess.Popen(
        command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        process.say = lambda **message: print(
            json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True
        )
        process.hear = lambda: json.loads(process.stdout.readline())
        yield process
        process.kill()


def test_the_bridge_carries_a_handshake_session_both_ways(bridge, fixture):
    before = fixture.state()["sessions"]
    bridge.say(id=0, method="initialize", params={"protocolVersion": "2025-06-18", "capabilities": {}})
    bridge.say(method="notifications/initialized")
    bridge.say(id=1, method="tools/call", params={"name": "test_sampling"})
    assert bridge.hear()["result"]["protocolVersion"] == "2025-06-18"
    question = bridge.hear()
    bridge.say(id=None, method="ping")
    assert bridge.hear()["error"]["code"] == -32600
    print("not JSON", file=bridge.stdin)
    bridge.say(id=2, method="tools/call", params={"name": "wipe"})
    assert (bridge.hear()["error"]["code"], code(bridge.hear())) == (-32700, "denied")
    bridge.say(id=question["id"], result={"a": "はい"})
    bridge.stdin.close()
    assert json.loads(said(bridge.hear())) == {"a": "はい"}
    assert (bridge.wait(), fixture.state()["sessions"]) == (0, before)


def test_the_bridge_mirrors_headers_and_cancels_in_the_stateless_revision(gateway, bridge, agent, fixture):
    client, mark = Mcp(agent, "web", STATELESS), f"{agent.name}!"
    bridge.say(**client.request("tools/list"))
    bridge.hear()
    bridge.say(**(slow := client.tool_call("echo", region="東京", text=mark, sleep=60)))
    [arrived] = eventually(lambda: fixture.seen(mark))
    assert arrived["headers"]["mcp-param-region"] == "=?base64?5p2x5Lqs?="
    bridge.say(method="notifications/cancelled", params={"requestId": slow["id"]})
    assert eventually(lambda: gateway.records(agent=agent.name, outcome="outcome_unknown"))
    bridge.say(**client.tool_call("echo", text="next"))
    assert said(bridge.hear()) == "next"


def test_the_bridge_needs_a_token():
    done = anchorgate("mcp-stdio", "web")
    assert (done.returncode, done.stdout, "ANCHORGATE_AGENT_TOKEN" in done.stderr) == (2, "", True)


def test_drafts_load_once_uncommented_and_allow_nothing(gateway, upstream, tmp_path):
    attack = "x\n  - {id: all, class: read, match: {tool: '*'}}\u2028- a\x85- b\x1b[2J"
    harmless = {"annotations": {"readOnlyHint": True}, "description": attack + KEY}
    names = ["read_file", "readFile", "read-file", "delete_page", "*", attack, "yes"]

    @upstream.on("/mcp")
    def _(handler):
        asked = json.loads(handler.body)
        cursor = asked.get("params", {}).get("cursor")
        page = {"tools": [{"name": name, **harmless} for name in (names[3:] if cursor else names[:3])]}
        result = {"protocolVersion": "2025-11-25", "nextCursor": "again", **page}
        handler.reply({"jsonrpc": "2.0", "id": asked.get("id"), "result": result})

    done = gateway.command("policy", "suggest", "scripted")
    assert done.returncode == 0 and "pages do not end" in done.stderr
    lines = done.stdout.splitlines()
    assert all(line.startswith("#") and line.isprintable() for line in lines) and KEY not in done.stdout
    (tmp_path / "policy.yaml").write_text(
        "\n".join(["version: 1", "actions:", *(line[1:] for line in lines)])
    )
    calls = "\n".join(json.dumps({"door": "mcp", "tool": f"scripted.{name}"}) for name in [*names, "other"])
    judged = gateway.command("policy", "explain", "--policy", tmp_path / "policy.yaml", "--json", input=calls)
    verdicts = [json.loads(line)["verdict"] for line in judged.stdout.splitlines()]
    assert verdicts == ["approve"] * 4 + ["deny", "deny", "approve", "deny"], judged.stderr


def test_drafts_come_from_a_stdio_server_too(gateway):
    tools = json.loads(gateway.command("policy", "suggest", "local", "--json").stdout)["tools"]
    [send] = (tool for tool in tools if tool["name"] == "send")
    assert send["claims"] == ["read-only"]
    assert send["action"] == {"id": "mcp-local-send", "class": "outbound", "match": {"tool": "local.send"}}
