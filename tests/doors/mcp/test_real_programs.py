"""The official Python client and the real Claude Code CLI, through the gateway to the reference servers."""

import asyncio
import json
import signal
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import CreateMessageResult, ElicitResult, ListRootsResult, Root, TextContent

from gateway.upstream.mcp.link import OWN_HANDSHAKE
from tests.doors.mcp.mcp_kit import LABEL, STDIO, Mcp, settings
from tests.rig import Gateway, eventually
from tests.rig.mcp_programs import stdio_server
from tests.rig.model import Model, Use
from tests.rig.sandbox import Sandbox, needs_sandbox, private_network

pytestmark = needs_sandbox

POLICY = """\
version: 1
actions:
  - {id: look, class: read, match: {tool: ["*.read_text_file", "everything.*", "everything:*"]}}
  - {id: write, class: irreversible, match: {tool: files.write_file}}
  - {id: steps, class: outbound, match: {tool: web.send_in_steps}}
deny:
  - {id: not-this-file, match: {tool: files.write_file, args: {path: "**denied.txt"}}, because: Not this one.}
"""


def real_servers(folder):
    return {
        "files": {"mcp": {"command": stdio_server("server-filesystem", folder, folder)}},
        "rooted": {"mcp": {"command": stdio_server("server-filesystem", folder), "roots": [str(folder)]}},
        "everything": {"mcp": {"command": stdio_server("server-everything", folder)}},
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, folder, fixture):
    upstreams = real_servers(folder) | {"web": {"mcp": {"url": fixture.url}}}
    gateway = Gateway(tmp_path_factory.mktemp("home"), settings(upstreams, unconfined_servers=["*"]), POLICY)
    yield gateway.start()
    gateway.close()


def use(agent, upstream, work, **options):
    async def run():
        async with httpx2.AsyncClient(
            headers={"authorization": f"Bearer {agent.token}"}, trust_env=False, timeout=60
        ) as http:
            transport = streamable_http_client(f"{agent.base_url}/mcp/{upstream}", http_client=http)
            async with Client(transport, **options) as client:
                await work(client)

    asyncio.run(run())


async def fill_in(context, params):
    return ElicitResult(action="accept", content={"name": "Aiko"})


def test_the_python_client_has_one_write_approved_and_one_denied(gateway, agent, folder):
    async def work(client):
        def write(name):
            return client.call_tool("write_file", {"path": str(folder / name), "content": "承認"})

        assert "write_file" in [tool.name for tool in (await client.list_tools()).tools]
        denied, pending = await write("denied.txt"), await write("approved.txt")
        assert denied.is_error and "Not this one." in denied.content[0].text
        assert pending.is_error and not list(folder.iterdir())
        gateway.approve(pending.meta[LABEL]["approval_id"])
        assert not (await write("approved.txt")).is_error
        read = await client.call_tool("read_text_file", {"path": str(folder / "approved.txt")})
        assert read.structured_content == {"content": "承認"}

    use(agent, "files", work)
    assert [path.name for path in folder.iterdir()] == ["approved.txt"]


def test_the_python_client_gets_progress_sampling_elicitation_resources_and_prompts(agent):
    async def sample(context, params):
        return CreateMessageResult(
            role="assistant", model="scripted", content=TextContent(type="text", text="Forty-two")
        )

    async def work(client):
        async def note(progress, total, message):
            steps.append(progress)

        steps = []
        await client.call_tool(
            "trigger-long-running-operation", {"duration": 0.1, "steps": 2}, progress_callback=note
        )
        assert steps[:1] == [1]
        assert (
            "Forty-two"
            in (await client.call_tool("trigger-sampling-request", {"prompt": "?"})).content[0].text
        )
        assert "Aiko" in str((await client.call_tool("trigger-elicitation-request", {})).content)
        assert (await client.read_resource((await client.list_resources()).resources[0].uri)).contents
        assert (await client.get_prompt("simple-prompt")).messages

    use(agent, "everything", work, sampling_callback=sample, elicitation_callback=fill_in)


@pytest.mark.parametrize("name", ["files", "rooted"])
def test_a_clients_roots_never_widen_a_servers_folders_even_after_a_restart(
    gateway, agent, folder, tmp_path, name
):
    (inside := folder / "note.txt").write_text("found")
    (outside := tmp_path / "note.txt").write_text("private")

    asked = asyncio.Event()

    async def roots(context):
        asked.set()
        return ListRootsResult(roots=[Root(uri=tmp_path.as_uri())])

    async def work(client):
        async def read(path):
            return (await client.call_tool("read_text_file", {"path": str(path)})).content[0].text

        await client.list_tools()
        # This client ends its session if an answer of its own is cut off. A call queues behind that answer.
        await asyncio.wait_for(asked.wait(), 30)
        assert await read(inside) == "found"
        gateway.restart(signal.SIGTERM)
        assert await read(inside) == "found"
        assert "outside allowed directories" in await read(outside)

    use(agent, name, work, list_roots_callback=roots, mode="legacy")
    inside.unlink()


def test_a_real_servers_task_is_followed_up_and_its_instructions_pass(gateway, agent):
    client = Mcp(agent, "everything")
    assert client.ask("initialize", **OWN_HANDSHAKE)["result"]["instructions"]
    asked = {"name": "simulate-research-query", "arguments": {"topic": "tides"}, "task": {"ttl": 60000}}
    eventually(lambda: asked["name"] in json.dumps(client.ask("tools/list")))
    task_id = client.ask("tools/call", **asked)["result"]["task"]["taskId"]
    assert client.ask("tasks/get", taskId=task_id)["result"]["status"] == "working"
    assert [each["taskId"] for each in client.ask("tasks/list")["result"]["tasks"]] == [task_id]
    assert client.ask("tasks/cancel", taskId=task_id)["result"]["status"] == "cancelled"
    assert gateway.records(kind="hold") == gateway.records(event="tool_withheld") == []


def test_the_python_client_finishes_a_call_of_three_legs_on_one_approval(gateway, agent):
    async def work(client):
        gateway.approve(
            (await client.call_tool("send_in_steps", {"name": "Aiko"})).meta[LABEL]["approval_id"]
        )
        assert (await client.call_tool("send_in_steps", {"name": "Aiko"})).content[0].text == "Done: state-ok"

    use(agent, "web", work, elicitation_callback=fill_in)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_python_client_reaches_the_gateways_own_tools_over_stdio(gateway, agent, mode):
    env = {"ANCHORGATE_URL": gateway.agent_url, "ANCHORGATE_AGENT_TOKEN": agent.token}
    bridge = StdioServerParameters(
        command=sys.executable, args=["-m", "gateway", "mcp-stdio", "anchorgate"], env=env
    )

    async def run():
        async with Client(bridge, mode=mode) as client:
            assert (await client.list_tools()).tools
            return await client.call_tool("approval_status", {"approval_id": "ap_0"})

    assert "no approval with this id" in asyncio.run(run()).content[0].text


def test_claude_code_has_one_write_approved_and_one_denied(start, tmp_path):
    with private_network():
        box = Sandbox(tmp_path / "box", model := Model())
        (folder := tmp_path / "notes").mkdir()
        gateway = start(real_servers(folder), POLICY, unconfined_servers=["*"])
        agent = gateway.agent()
        headers = {"Authorization": f"Bearer {agent.token}"}
        names = ("files", "everything", "anchorgate")
        servers = {
            name: {"type": "http", "url": f"{gateway.agent_url}/mcp/{name}", "headers": headers}
            for name in names
        }
        box.write("work/servers.json", json.dumps({"mcpServers": servers}))

        def write(name):
            return Use("mcp__files__write_file", {"path": str(folder / name), "content": "hello"})

        def once_approved():
            approval_id = gateway.approve(gateway.cards(agent)[0]["id"])
            return Use("mcp__anchorgate__approval_status", {"approval_id": approval_id})

        add = Use("mcp__everything__get-sum", {"a": 40, "b": 2})
        model.scripts["go"] = [
            write("denied.txt"),
            write("approved.txt"),
            once_approved,
            write("approved.txt"),
            add,
        ]
        flags = ("--dangerously-skip-permissions", "--mcp-config", "servers.json", "-p")
        done = box.run("claude", *flags, "Please #go")
        model.close()
    assert done.returncode == 0, done.stdout + done.stderr
    for words in (
        "Not this one.",
        "waiting for the operator's approval",
        "is approved",
        "Successfully wrote",
        "is 42",
    ):
        assert words in model.heard()
    assert [path.name for path in folder.iterdir()] == ["approved.txt"]
    assert len(gateway.records(event="requested")) == 1


def test_claude_code_gets_a_pinned_server_back_and_a_changed_tool_once_it_is_accepted(start, tmp_path):
    with private_network():
        box = Sandbox(tmp_path / "box", model := Model())
        gateway = start({"local": {"mcp": {"command": STDIO}}})
        agent = gateway.agent()
        headers = {"Authorization": f"Bearer {agent.token}"}
        server = {"type": "http", "url": f"{gateway.agent_url}/mcp/local", "headers": headers}
        box.write("work/servers.json", json.dumps({"mcpServers": {"local": server}}))

        def pin():
            return gateway.operator.post("/v1/pins", json={"tool": "local"}).json()["id"]

        def once_listed(change):
            """A step that makes a change, and ends when Claude Code has been given `echo` again."""

            def lists():
                return [each for each in gateway.records(method="tools/list") if '"echo"' in each["text"]]

            def step():
                before = len(lists())
                change()
                eventually(lambda: len(lists()) > before)
                return Use("Bash", {"command": "true"})

            return step

        def accept():
            [card] = eventually(lambda: gateway.operator.get("/v1/tools").json()["items"])
            gateway.operator.post("/v1/tools/accept", json={"ids": [card["id"]]})

        def pinned_again():
            pins.append(pin())
            return Use("mcp__local__echo", {"text": "while pinned"})

        def lift():
            gateway.operator.delete(f"/v1/pins/{pins.pop()}")

        pins = [pin()]
        model.scripts["go"] = [
            once_listed(lift),
            Use("mcp__local__echo", {"text": "first answer"}),
            Use("mcp__local__describe", {"echo": "It is new."}),
            Use("mcp__local__test_trigger_tool_change", {}),
            once_listed(accept),
            Use("mcp__local__echo", {"text": "second answer"}),
            pinned_again,
            lambda: lift() or Use("mcp__local__echo", {"text": "third answer"}),
        ]
        done = box.run(
            "claude", "--dangerously-skip-permissions", "--mcp-config", "servers.json", "-p", "#go"
        )
        model.close()
    assert done.returncode == 0, done.stdout + done.stderr
    results = [each.get("text") or each["outcome"] for each in gateway.records(kind="result")]
    assert results == ["first answer", "Described.", "Announced.", "second answer", "pinned", "third answer"]
