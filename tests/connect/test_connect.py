"""`connect`, on a throw-away agent's home."""

import json
import shutil

import pytest
import yaml

from gateway.connect.gateway_files import add_entry
from gateway.connect.plan import revert_lines
from tests.rig import Gateway

POLICY = "# 私の方針\nversion: 1\ninclude: [coding]  # keep\nexceptions:\n#  - none yet\n"
THEIR_HOOK = {"matcher": "Edit", "hooks": [{"type": "command", "command": "prettier"}]}
SECRET = "tracker-" + "key-1234567890"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    gateway = Gateway(tmp_path_factory.mktemp("home"), "wait: 0s\n", POLICY).start()
    yield gateway
    gateway.close()


class Desk:
    def __init__(self, gateway, home):
        self.gateway, self.home = gateway, home

    def run(self, *words, **options):
        return self.gateway.command(*words, "--agent-home", self.home, **options)

    def connect(self, *words):
        done = self.run("connect", *words, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def write(self, name, content):
        (self.home / name).parent.mkdir(exist_ok=True)
        (self.home / name).write_bytes(
            (content if isinstance(content, str) else json.dumps(content)).encode()
        )

    def read(self, name):
        return json.loads((self.home / name).read_text())

    def everything(self):
        files = [*self.home.rglob("*"), self.gateway.home.policy, self.gateway.home.settings]
        return {path: path.read_bytes() for path in files if path.is_file()}


@pytest.fixture
def desk(running, tmp_path):
    running.home.policy.write_text(POLICY)
    running.home.settings.write_text("wait: 0s\n")
    shutil.rmtree(running.home.root / "connections", ignore_errors=True)
    return Desk(running, tmp_path)


SETTINGS = {
    "claude-code": (".claude/settings.json", '\ufeff{\r\n\t"model": "請求書",\r\n\t"hooks": {}\r\n}'),
    "codex": (".codex/config.toml", '# mine\nmodel = "o5"  # keep\n\n[mcp_servers.notes]\ncommand = "cat"\n'),
    "gemini": (".gemini/settings.json", '{\n  // mine\n  "ui": {"theme": "https://a//b"}\n}\n'),
}


@pytest.mark.parametrize("harness", SETTINGS)
def test_it_shows_the_diff_is_idempotent_and_undo_restores_every_byte(desk, harness):
    desk.write(*SETTINGS[harness])
    before = desk.everything()

    shown = desk.run("connect", harness, "--dry-run").stdout
    assert f"/hooks/{harness}" in shown
    assert f"+  - {{id: model-of-{harness}, waives: net-connect" in shown
    assert desk.everything() == before

    assert "eyJ" not in json.dumps(desk.connect(harness))
    connected = desk.everything()
    token = next(desk.home.glob("*/anchorgate/token")).read_text().strip()
    agent = desk.gateway.client(desk.gateway.agent_url, token)
    assert agent.get("/v1/approvals/none").status_code == 404
    assert (desk.connect(harness)["changes"], desk.everything()) == ([], connected)

    assert "eyJ" not in json.dumps(desk.connect(harness, "--undo"))
    assert desk.everything() == before
    assert agent.get("/v1/approvals/none").status_code == 401


def test_the_users_settings_and_later_edits_are_kept(desk):
    desk.write(".claude/settings.json", {"hooks": {"PreToolUse": [THEIR_HOOK]}, "model": "a"})
    desk.connect("claude-code", "--workspace", "/srv/work")
    settings = desk.read(".claude/settings.json")
    assert (settings["hooks"]["PreToolUse"][0], settings["model"]) == (THEIR_HOOK, "a")

    settings["hooks"]["Stop"].append(THEIR_HOOK)
    desk.write(".claude/settings.json", {**settings, "model": "b"})
    with desk.gateway.home.policy.open("a") as policy:
        policy.write("unmatched: approve\n")
    desk.gateway.home.settings.write_text("wait: 5m\n")
    assert desk.connect("claude-code")["applied"]  # a longer wait needs longer timeouts
    desk.connect("claude-code", "--undo")

    assert desk.read(".claude/settings.json") == {
        "hooks": {"PreToolUse": [THEIR_HOOK], "Stop": [THEIR_HOOK]},
        "model": "b",
    }
    assert desk.gateway.home.policy.read_text() == POLICY + "workspace:\nunmatched: approve\n"


def test_the_exception_opens_the_models_host_for_this_agent_alone(desk):
    desk.gateway.home.policy.write_text("version: 1\n")
    desk.write(".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": "https://model.example:8443/v1"}})
    desk.connect("claude-code")

    model = {
        "tool": "net",
        "door": "proxy",
        "method": "CONNECT",
        "agent": "claude-code",
        "host": "model.example",
        "port": 8443,
    }
    calls = [model, {**model, "agent": "other"}, {**model, "host": "other.example"}]
    done = desk.gateway.command("policy", "explain", "--json", input="\n".join(map(json.dumps, calls)))
    assert [json.loads(line)["verdict"] for line in done.stdout.splitlines()] == [
        "allow",
        "approve",
        "approve",
    ]


def test_mcp_servers_move_behind_the_gateway_and_their_secrets_leave_the_agents_files(desk):
    servers = {
        "tracker": {
            "type": "http",
            "url": "https://tracker.example/mcp",
            "headers": {"X-Auth": SECRET},
            "timeout": 9,
        },
        "signs-in": {"type": "http", "url": "https://oauth.example/mcp"},
        "unset": {"command": "cat", "env": {"KEY": "${NOT_SET_ANYWHERE}"}},
    }
    notes = {"command": "cat", "args": ["${DIR_NOT_SET:-007}"], "env": {"NOTES": SECRET, "DEBUG": "no"}}
    desk.write(
        ".claude.json", {"mcpServers": servers, "projects": {"/srv/work": {"mcpServers": {"notes": notes}}}}
    )
    before = desk.everything()

    answer = desk.connect("claude-code")

    assert yaml.safe_load(desk.gateway.home.settings.read_text())["upstreams"] == {
        "tracker": {"mcp": {"url": "https://tracker.example/mcp"}, "headers": {"X-Auth": SECRET}},
        "notes": {"mcp": {"command": ["cat", "007"], "env": notes["env"], "cwd": "/srv/work"}},
    }
    moved = desk.read(".claude.json")["mcpServers"]
    assert (moved["tracker"]["url"], moved["tracker"]["timeout"]) == (
        f"{desk.gateway.agent_url}/mcp/tracker",
        9,
    )
    assert (moved["signs-in"], moved["unset"]) == (servers["signs-in"], servers["unset"])
    assert sum("stays where it is" in note for note in answer["notes"]) == 2
    assert SECRET not in json.dumps(answer)
    assert not any(SECRET in path.read_text() for path in desk.home.rglob("*") if path.is_file())
    assert SECRET not in json.dumps(desk.connect("claude-code", "--undo"))
    assert desk.everything() == before


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{\n"model": }', "settings.json:2: not valid JSON"),
        ('{"a": 1, "a": 2}', "`a` is given twice"),
        ('{"hooks": []}', "`hooks` should hold a table"),
        ("[]", "expected an object"),
    ],
)
def test_settings_that_cannot_be_read_are_named_and_nothing_changes(desk, content, complaint):
    desk.write(".claude/settings.json", content)
    before = desk.everything()
    done = desk.run("connect", "claude-code")
    assert (done.returncode, desk.everything()) == (1, before)
    assert complaint in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a: 1",
        "list:\n#  - commented\nb: 2\n",
        "list: null  # none\n",
        "list: []\n",
        "list: [old]  # 古い\n",
        "\ufeff# 設定\r\nlist:  # mine\r\n    - old\r\n",
        "list:\n- old\nb: 2\n",
    ],
)
def test_an_entry_is_added_to_yaml_in_any_layout_and_can_be_taken_back(text):
    old = yaml.safe_load(text) or {}
    added = add_entry(text, "list", {"id": "no", "to": "a: b"})

    assert yaml.safe_load(added) == {**old, "list": [{"id": "no", "to": "a: b"}, *(old.get("list") or ())]}
    assert added.count("#") == text.count("#")
    assert "a: b" not in revert_lines(added + "later: 1\n", text, added)


def test_a_policy_in_flow_style_is_named_and_nothing_changes(desk):
    desk.gateway.home.policy.write_text('{"version": 1}')
    before = desk.everything()
    done = desk.run("connect", "claude-code")
    assert (done.returncode, desk.everything()) == (1, before)
    assert "not in YAML's block style" in done.stderr
