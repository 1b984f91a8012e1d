"""No token goes into a project's files, and the copies of a moved key are named."""

import json
import sys

import pytest

from tests import ROOT
from tests.harnesses.real.cli_kit import RUN, files_server, served, use
from tests.rig import Gateway
from tests.rig.mcp_programs import UNCONFINED
from tests.rig.model import Model
from tests.rig.sandbox import WORK, Sandbox, needs_sandbox, private_network

pytestmark = needs_sandbox

POLICY = f"""\
version: 1
workspace: [{WORK}]
actions: [{{id: read, class: read, match: {{tool: notes.read_text_file}}}}]
"""
FILES = {"claude-code": ".mcp.json", "codex": ".codex/config.toml", "gemini": ".gemini/settings.json"}
KEY = "notes-" + "key-1234567890"


@pytest.fixture
def gateway(tmp_path):
    with private_network():
        gateway = Gateway(tmp_path / "home", UNCONFINED, POLICY).start()
        yield gateway
        gateway.close()


@pytest.fixture
def box(gateway, tmp_path):
    model = Model()
    yield Sandbox(tmp_path / "box", model)
    model.close()


def connect(box, gateway, harness, *flags):
    done = box.anchorgate(gateway, "connect", harness, "--json", *flags)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def doctor(box, gateway, check):
    listed = json.loads(box.anchorgate(gateway, "doctor", "--json").stdout)["findings"]
    return [each["text"] for each in listed if each["check"] == check and each["state"] != "ok"]


@pytest.mark.parametrize("harness", RUN)
def test_a_projects_server_works_with_no_token_in_its_file(box, gateway, harness, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "note").write_text("KUMQUAT")
    server = files_server(notes) | {"cwd": "/"}
    as_toml = "[mcp_servers.notes]\n" + "".join(f"{key} = {json.dumps(server[key])}\n" for key in server)
    original = as_toml if harness == "codex" else json.dumps({"mcpServers": {"notes": server}})
    box.write(f"work/{FILES[harness]}", original)
    file, flags = box.work / FILES[harness], ("--mcp-config", f"{WORK}/{FILES[harness]}")

    connect(box, gateway, harness, *flags)
    served(gateway, "notes")
    box.model.scripts["go"] = [use(harness, "notes", "read_text_file", path=str(notes / "note"))]
    by_flag = [(*RUN[harness][:1], *flags, "--strict-mcp-config", *RUN[harness][1:])]
    for command in [RUN[harness], *(by_flag if harness == "claude-code" else [])]:
        box.model.seen.clear()
        done = box.run(*command, "Please #go")
        assert "KUMQUAT" in box.model.heard(), done.stderr

    assert "eyJ" not in file.read_text()
    assert connect(box, gateway, harness, *flags)["changes"] == []
    connect(box, gateway, harness, "--undo")
    assert file.read_text() == original


def test_a_token_that_0_1_left_in_a_project_is_found_removed_and_revoked(box, gateway):
    connect(box, gateway, "claude-code")
    token = (box.home / ".claude/anchorgate/token").read_text().strip()
    pointer = {"url": f"{gateway.agent_url}/mcp/notes", "headers": {"Authorization": f"Bearer {token}"}}
    box.write("work/.mcp.json", json.dumps({"mcpServers": {"notes": {"type": "http", **pointer}}}))
    assert doctor(box, gateway, "project_token")[0].startswith(f"{WORK}/.mcp.json holds")

    assert token not in json.dumps(connect(box, gateway, "claude-code", "--no-mcp"))

    assert "eyJ" not in (box.work / ".mcp.json").read_text()
    assert token not in (box.home / ".claude.json").read_text()
    assert gateway.client(gateway.agent_url, token).get("/v1/released").status_code == 401
    assert doctor(box, gateway, "project_token") == doctor(box, gateway, "gateway_up") == []


def test_claude_codes_backups_of_a_moved_key_are_named(box, gateway):
    server = [sys.executable, ROOT / "tests/rig/named_tools_server.py"]
    assert (
        box.run("claude", "mcp", "add", "-s", "user", "notes", "-e", f"KEY={KEY}", "--", *server).returncode
        == 0
    )
    for old in (box.home / ".claude/backups").iterdir():
        old.unlink()  # or it would not make another so soon
    box.run(*RUN["claude-code"], "Hello")
    box.write(".profile", f"export KEY={KEY}\n")
    kept = [path for path in box.home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    copies = {f"/{path.relative_to(box.root)}" for path in kept if path.name != ".claude.json"}
    assert any("/backups/" in each for each in copies)

    notes = connect(box, gateway, "claude-code")["notes"]

    named = {f"A key of `notes` remains in {each}." for each in copies}
    assert {each for each in notes if "remains" in each} == set(doctor(box, gateway, "key_copies")) == named


def test_geminis_sign_in_to_a_moved_server_is_named(box, gateway):
    server = {"command": sys.executable, "args": [str(ROOT / "tests/rig/named_tools_server.py")]}
    box.write(".gemini/settings.json", json.dumps({"mcpServers": {"notes": server}}))
    box.write(".gemini/mcp-oauth-tokens.json", json.dumps([{"serverName": "notes", "token": {}}]))

    notes = connect(box, gateway, "gemini")["notes"]

    assert "A key of `notes` remains in /mnt/agent/.gemini/mcp-oauth-tokens.json." in notes


def test_a_plain_http_hook_is_named_and_replaced(box, gateway):
    hook = {"type": "http", "url": f"{gateway.agent_url}/hooks/claude-code", "onFailure": "block"}
    box.write(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}))
    assert "believes any program" in doctor(box, gateway, "impostor")[0]

    connect(box, gateway, "claude-code")

    assert doctor(box, gateway, "impostor") == doctor(box, gateway, "hooks") == []
