"""The official Python client, through the gateway, to the official SDKs' servers on each HTTP transport."""

import signal
from pathlib import Path

import pytest

from tests.doors.mcp.mcp_kit import Mcp, said, settings
from tests.doors.mcp.test_real_programs import fill_in, use
from tests.rig import Gateway
from tests.rig.mcp_programs import node_program, python_program, serving
from tests.rig.sandbox import needs_sandbox, private_network

pytestmark = needs_sandbox

POLICY = 'version: 1\nactions: [{id: all, class: read, match: {tool: "*.*"}}]'
EVERYTHING = "/mnt/tools/node_modules/@modelcontextprotocol/server-everything/dist/index.js"
URLS = {
    "typescript-sse": "http://127.0.0.1:3001/sse",
    "python-sse": "http://127.0.0.1:3002/sse",
    "python-sse-redirected": "http://127.0.0.1:3002/sse/",
    "python-redirected": "http://127.0.0.1:3002/mounted",
}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    folder = tmp_path_factory.mktemp("servers")
    with (
        private_network(),
        serving(node_program(folder, EVERYTHING, "sse"), 3001),
        serving(python_program(folder, Path(__file__).with_name("sdk_server.py"), 3002), 3002),
    ):
        upstreams = {name: {"mcp": {"url": url}} for name, url in URLS.items()}
        gateway = Gateway(tmp_path_factory.mktemp("home"), settings(upstreams), POLICY)
        yield gateway.start()
        gateway.close()


@pytest.mark.parametrize("name", URLS)
def test_the_python_client_lists_and_calls(agent, name):
    async def work(client):
        assert "echo" in [tool.name for tool in (await client.list_tools()).tools]
        assert (await client.call_tool("echo", {"message": "承認"})).content[0].text == "Echo: 承認"

    use(agent, name, work)


def test_progress_and_questions_come_over_an_older_servers_stream(agent):
    async def work(client):
        async def note(progress, total, message):
            steps.append(progress)

        steps = []
        arguments = {"duration": 0.1, "steps": 2}
        await client.call_tool("trigger-long-running-operation", arguments, progress_callback=note)
        assert steps[:1] == [1]
        assert "Aiko" in str((await client.call_tool("trigger-elicitation-request", {})).content)

    use(agent, "typescript-sse", work, elicitation_callback=fill_in)


def test_sessions_survive_a_restart_of_the_gateway(gateway, agent):
    clients = [Mcp(agent, name) for name in URLS]
    gateway.restart(signal.SIGTERM)
    assert {said(client.call("echo", message="again")) for client in clients} == {"Echo: again"}
