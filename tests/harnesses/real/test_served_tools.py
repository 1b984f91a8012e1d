"""Each real CLI respells an MCP tool's name for its hook, and adds `_meta` of its own for the MCP door."""

import json
import sys
from types import SimpleNamespace

import pytest
import yaml

from tests import ROOT
from tests.harnesses.real.cli_kit import RUN, add_servers
from tests.rig import Gateway
from tests.rig.model import Model, Use
from tests.rig.sandbox import WORK, Sandbox, needs_sandbox, private_network

pytestmark = needs_sandbox

LONG = "send_the_quarterly_report_to_" + "everyone_who_" * 7 + "asked"
TOOLS = ["send-note.v2", "old__send", LONG]
COMMAND = [sys.executable, str(ROOT / "tests/rig/named_tools_server.py"), *TOOLS]
POLICY = {
    "version": 1,
    "actions": [
        {"id": "send", "class": "outbound", "match": {"tool": [f"my-wiki.{name}" for name in TOOLS]}}
    ],
}


@pytest.fixture(scope="module")
def connected(tmp_path_factory):
    settings = f"wait: 0s\nupstreams:\n  my-wiki: {json.dumps({'mcp': {'command': COMMAND}})}\n"
    with private_network():
        gateway, model = (
            Gateway(tmp_path_factory.mktemp("home"), settings, yaml.safe_dump(POLICY)).start(),
            Model(),
        )
        try:
            yield gateway, model
        finally:
            model.close()
            gateway.close()


def offered(model, description):
    """The call that the model makes of the tool with this description, by the name that it was given."""

    asked = json.loads([seen.body for seen in model.seen if b"#go" in seen.body][-1])
    if "input" in asked:  # Codex's model finds an MCP tool from within a script.
        name = f"ALL_TOOLS.find(tool => tool.description.includes('{description}')).name"
        return Use("exec", f"text(await tools[{name}]({{text: 'hi', amount: 1.10}}));")

    def find(node, namespace=None):
        if isinstance(node, dict) and node.get("description") == description:
            yield Use(node["name"], {"text": "hi", "amount": 1.10}, namespace=namespace)
        elif isinstance(node, dict | list):
            inner = node["name"] if isinstance(node, dict) and node.get("type") == "namespace" else namespace
            for child in node.values() if isinstance(node, dict) else node:
                yield from find(child, inner)

    return next(find(asked), f"No tool is described as {description}.")


@pytest.mark.parametrize("harness", RUN)
def test_a_guarded_call_costs_one_card_however_its_name_is_respelt(connected, tmp_path, harness):
    gateway, model = connected
    box, agent = Sandbox(tmp_path, model), SimpleNamespace(name=harness)
    add_servers(box, harness, {"my-wiki": {"command": COMMAND[0], "args": COMMAND[1:]}})
    done = box.anchorgate(gateway, "connect", harness, "--agent", harness, "--workspace", WORK)
    assert done.returncode == 0, done.stderr

    def steps(number):
        def approved():
            for card in gateway.cards(agent):
                gateway.approve(card["id"])
            return offered(model, f"Tool {number}")

        return [lambda: offered(model, f"Tool {number}"), approved]

    tools = TOOLS[:-1] if harness == "claude-code" else TOOLS  # it offers the model no name that long
    model.scripts["go"] = [step for number in range(len(tools)) for step in steps(number)]
    done = box.run(*RUN[harness], "Please #go", env={"ENABLE_TOOL_SEARCH": "false"})

    ran = [(each["tool"], each.get("grant")) for each in gateway.records(door="mcp", agent=harness)]
    assert ran == [(f"my-wiki.{name}", "ticket") for name in tools], done.stdout + done.stderr
    assert len(gateway.records(event="requested", agent=harness)) == len(tools)
    assert not gateway.records(signal="ungated_call", agent=harness)
