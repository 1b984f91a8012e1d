"""A night's calls are held, the operator has them run in the morning, and real Claude Code hears of it."""

import json
from types import SimpleNamespace

from tests.doors.mcp.mcp_kit import Scripted
from tests.harnesses.real.cli_kit import POLICY, RUN, SETTINGS, shell, use
from tests.rig import Gateway, Upstream
from tests.rig.model import Model
from tests.rig.sandbox import Sandbox, needs_sandbox

pytestmark = needs_sandbox

HARNESS = "claude-code"
CALLS = 15
SENDING = "actions:\n  - {id: send, class: outbound, match: {tool: office.send}}\n"


def test_fifteen_calls_held_overnight_happen_once(network, tmp_path):
    upstream, model, agent = Upstream(), Model(), SimpleNamespace(name="secretary")
    office, box = Scripted(upstream), Sandbox(tmp_path / "box", model)
    office.results["initialize"] = {
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "o", "version": "1"},
    }
    office.results["tools/list"] = {"tools": [{"name": "send", "inputSchema": {"type": "object"}}]}
    office.results["tools/call"] = lambda call: {
        "content": [
            {"type": "text", "text": f"receipt-{call['params']['arguments']['invoice']}-of-the-night"}
        ]
    }
    server = {"url": f"{upstream.url}/mcp"}
    settings = json.dumps({"wait": "0s", "upstreams": {"office": {"mcp": server}}})
    gateway = Gateway(tmp_path / "home", settings, POLICY.replace("actions:\n", SENDING)).start()
    sends = [use(HARNESS, "office", "send", invoice=number) for number in range(CALLS)]
    announce = shell(HARNESS, "touch announced")

    def session(*steps):
        model.scripts["go"] = steps
        model.seen.clear()
        done = box.run(*RUN[HARNESS], "Please #go", env={"ENABLE_TOOL_SEARCH": "false"})
        assert done.returncode == 0, done.stdout + done.stderr
        return model.heard()

    try:
        known = json.loads((box.home / SETTINGS[HARNESS]).read_text())
        box.write(
            SETTINGS[HARNESS], json.dumps(known | {"mcpServers": {"office": {"type": "http", **server}}})
        )
        box.anchorgate(gateway, "connect", HARNESS, "--agent", agent.name).check_returncode()
        session(*sends, announce)
        cards = gateway.cards(agent)
        assert (len(cards), office.got("tools/call")) == (CALLS + 1, [])

        for card in cards:
            gateway.operator.post(f"/v1/approvals/{card['id']}/approve", json={"run": card["can_run"]})
        assert len(office.got("tools/call")) == CALLS
        gateway.restart()

        heard = session("Good morning.")
        assert [number for number in range(CALLS) if f"receipt-{number}-of" not in heard] == []
        assert f"approved {cards[0]['id']}" in heard

        heard = session(sends[0], sends[7], announce)
        assert "receipt-7-of" in heard and "receipt-8-of" not in heard
        assert (len(office.got("tools/call")), gateway.cards(agent)) == (CALLS, [])
        assert (box.work / "announced").exists()
        assert {card["outcome"]["code"] for card in gateway.cards(agent, "spent")} == {"completed"}
        assert gateway.records(kind="hold") == []
        assert [alert["text"] for alert in gateway.records(kind="alert")] == []
    finally:
        for each in (gateway, model, upstream):
            each.close()
