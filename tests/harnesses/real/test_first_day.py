"""A new user's set-up: one account, a new home, the commands of docs/connect.md, and no YAML edited."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from gateway.base.home import Home
from tests.harnesses.real.cli_kit import RUN, add_servers, use
from tests.rig import eventually
from tests.rig.gateway import Client
from tests.rig.home import records_in
from tests.rig.sandbox import WORK, needs_sandbox

pytestmark = needs_sandbox

PACKAGES = "/mnt/tools/node_modules/@modelcontextprotocol"
SHELL = {
    "NOTES_DIR": 'a "b"\n\\n ${c} 請求書',
    "NOTES_TOKEN": "notes-" + "key-1234567890",
    "TZ": "Asia/Tokyo",
}


@pytest.fixture
def operator(box, tmp_path):
    box.install_anchorgate()
    console = tmp_path / "console"
    ports = ("--agent-port", "0", "--operator-port", "0", "--proxy-port", "0")
    with box.background("anchorgate", "serve", *ports, output=console):
        token = eventually(lambda: re.search(r"Operator token +(\S+)", console.read_text()), 60)[1]
        with closing(Client(re.search(r"Operator URL +(\S+)", console.read_text())[1], token)) as client:
            yield client


def records(box, **wanted):
    return records_in(Home(box.home / ".local/state/anchorgate"), **wanted)


def connect(box, harness, env=None):
    done = box.run("anchorgate", "connect", harness, "--workspace", WORK, "--suggest", env=env)
    assert done.returncode == 0 and "stays where it is" not in done.stdout, done.stdout + done.stderr


def test_three_real_servers_behind_claude_code_read_unasked_and_a_guarded_tool_costs_one_card(box, operator):
    for name, *args in (["filesystem", "."], ["memory"], ["everything"]):
        words = [
            "-e",
            f"MEMORY_FILE_PATH={WORK}/graph",
            "--",
            "node",
            f"{PACKAGES}/server-{name}/dist/index.js",
        ]
        assert box.run("claude", "mcp", "add", f"my-{name}", *words, *args).returncode == 0
    box.write("work/graph", '{"type": "entity", "name": "Aoi", "entityType": "client", "observations": []}')
    connect(box, "claude-code")

    def once_approved():
        def approve():
            cards = operator.get("/v1/approvals", params={"state": "pending"}).json()["items"]
            return [operator.post(f"/v1/approvals/{card['id']}/approve") for card in cards]

        pool.submit(eventually, approve, 60)
        return use("claude-code", "my-memory", "delete_entities", entityNames=["Aoi"])

    box.model.scripts["go"] = [
        use("claude-code", "my-filesystem", "read_text_file", path="notes.txt"),
        use("claude-code", "my-memory", "read_graph"),
        use("claude-code", "my-everything", "get-sum", a=1000, b=234),
        once_approved,
    ]
    with ThreadPoolExecutor() as pool:
        done = box.run(*RUN["claude-code"], "Please #go")

    assert [(call["tool"], call.get("grant")) for call in records(box, kind="call", door="mcp")] == [
        ("my-filesystem.read_text_file", None),
        ("my-memory.read_graph", None),
        ("my-everything.get-sum", None),
        ("my-memory.delete_entities", "ticket"),
    ], done.stdout + done.stderr
    assert all(text in box.model.heard() for text in ("water the plants", "client", "1234"))
    assert "Aoi" not in (box.work / "graph").read_text()
    assert len(records(box, event="requested")) == 1
    assert records(box, kind="alert") == []
    findings = json.loads(box.run("anchorgate", "doctor", "--json").stdout)["findings"]
    assert [each["state"] for each in findings if each["check"] == "tools"] == ["ok"] * 4


@pytest.mark.parametrize("harness", RUN)
def test_a_moved_server_has_the_folder_variables_and_roots_that_the_harness_gave_it(box, operator, harness):
    box.write("work/server.py", Path(__file__).with_name("surroundings_server.py").read_text())
    box.write("work/inner/server.py", (box.work / "server.py").read_text())
    box.write("work/.env", "export FROM_DOTENV='a b'  # Gemini CLI reads this\n")
    box.write(".claude/settings.json", json.dumps({"env": {"FROM_SETTINGS": "1"}}))
    box.write(".gemini/trustedFolders.json", json.dumps({WORK: "TRUST_FOLDER"}))  # or it starts no server
    server = {
        "command": "python3",
        "args": ["server.py", f"{WORK}/seen"],
        "cwd": "inner",
        "env": {"OWN": "1"},
    }
    add_servers(box, harness, {"notes": server})

    def seen_in_a_turn():
        (box.work / "seen").unlink(missing_ok=True)
        box.model.scripts["go"] = [lambda: eventually((box.work / "seen").exists, 30) and "Done."]
        box.run(*RUN[harness], "Please #go", env=SHELL)
        seen = json.loads((box.work / "seen").read_text())
        ours = [*SHELL, "FROM_DOTENV", "FROM_SETTINGS", "OWN", "HOME", "LANG", "CLAUDE_PROJECT_DIR"]
        return seen | {"env": {name: seen["env"].get(name) for name in ours}}

    directly = seen_in_a_turn()
    connect(box, harness, SHELL)

    assert seen_in_a_turn() == directly
    assert records(box, role="mcp")
