"""`connect`, on a throw-away agent's home."""

import json
import os
import re
import shutil
import sys

import pytest
import tomlkit
import yaml
from dotenv import dotenv_values

from gateway.base.document_edit import add_entry
from gateway.connect.plan import Plan, revert_lines
from gateway.policy import load_policy
from gateway.state.settings import load_settings
from tests import ROOT
from tests.rig import Gateway
from tests.rig.gateway import anchorgate

POLICY = "# 私の方針\nversion: 1\ninclude: [coding]  # keep\nexceptions:\n#  - none yet\n"
THEIR_HOOK = {"matcher": "Edit", "hooks": [{"type": "command", "command": "prettier"}]}
SECRET = "tracker-" + "key-1234567890"
SERVER = {
    "command": sys.executable,
    "args": ["-IS", str(ROOT / "tests/rig/named_tools_server.py"), "get_note"],
}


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

    def connect(self, *words, **options):
        done = self.run("connect", *words, "--json", **options)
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
    shutil.rmtree(running.home.root / "environments", ignore_errors=True)
    return Desk(running, tmp_path)


SETTINGS = {
    "claude-code": (".claude/settings.json", '\ufeff{\r\n\t"model": "請求書",\r\n\t"hooks": {}\r\n}'),
    "codex": (
        ".codex/config.toml",
        '# mine\nmodel = "o5"  # keep\n\n[mcp_servers.notes]\ncommand = "false"\n',
    ),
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


def verdicts(desk, *tools):
    calls = "\n".join(json.dumps({"tool": tool}) for tool in tools)
    done = desk.gateway.command("policy", "explain", "--json", input=calls)
    return [json.loads(line)["verdict"] for line in done.stdout.splitlines()]


def stays(answer):
    found = (re.fullmatch(r"The MCP server `(.*?)` stays.*?: (.*)", note) for note in answer["notes"])
    return dict(each.groups() for each in found if each)


def test_servers_that_work_move_with_their_secrets_and_the_others_stay_and_say_why(desk, upstream):
    @upstream.on("/mcp")
    def answer_with_the_key(request):
        asked = json.loads(request.body or "{}")
        result = {"protocolVersion": "2025-06-18", "tools": [{"name": "delete_ticket"}]}
        status = 200 if request.headers["x-auth"] == SECRET else 401
        request.reply({"jsonrpc": "2.0", "id": asked.get("id"), "result": result}, status)

    upstream.on("/old")(lambda request: request.reply(b"", 307, {"location": "/mcp"}))
    staying = {
        "signs-in": {"type": "http", "url": f"{upstream.url}/mcp"},
        "unset": {"command": "cat", "env": {"KEY": "${NOT_SET_ANYWHERE}"}},
        "missing": {"command": "./no-such-program"},
        "crashes": {
            "command": "sh",
            "args": ["-c", 'echo "bad key $(printenv KEY)" >&2'],
            "env": {"KEY": SECRET[::-1]},
        },
    }
    tracker = {"type": "http", "url": f"{upstream.url}/old", "headers": {"X-Auth": SECRET}, "timeout": 90_000}
    projects = {str(desk.home): {"mcpServers": {"notes": SERVER | {"env": {"NOTES": SECRET}}}}}
    desk.write(".claude.json", {"mcpServers": {"tracker": tracker, **staying}, "projects": projects})
    before = desk.everything()

    answer = desk.connect("claude-code", "--suggest")

    moved = load_settings(desk.gateway.home).upstreams
    assert {name: (each.timeout, each.mcp.cwd) for name, each in moved.items()} == {
        "tracker": (90, None),
        "notes": (1800, str(desk.home)),
    }
    left = desk.read(".claude.json")["mcpServers"]
    assert (left["tracker"]["url"], left["tracker"]["timeout"]) == (
        f"{desk.gateway.agent_url}/mcp/tracker",
        90_000,
    )
    assert {name: left[name] for name in staying} == staying
    reasons = {
        "signs-in": "--login signs-in",
        "unset": "not set",
        "missing": "No such file",
        "crashes": "bad key",
    }
    assert {name: reasons[name] in why for name, why in stays(answer).items()} == dict.fromkeys(reasons, True)
    assert verdicts(
        desk, "notes.get_note", "tracker.delete_ticket", "signs-in.get_note", "other.get_note"
    ) == [*("allow", "approve", "approve", "deny")]
    assert SECRET not in json.dumps(answer) and SECRET[::-1] not in json.dumps(answer)
    assert not any(SECRET in path.read_text() for path in desk.home.rglob("*") if path.is_file())
    assert SECRET not in json.dumps(desk.connect("claude-code", "--undo"))
    assert desk.everything() == before
    assert not (desk.gateway.home.root / "environments").exists()


def test_a_dry_run_starts_no_server_and_the_policy_grows_only_when_asked(desk):
    ran = desk.home / "ran"
    command = ["-c", f'touch {ran}; exec "$@"', "sh", SERVER["command"], *SERVER["args"]]
    desk.write(".gemini/settings.json", {"mcpServers": {"notes": {"command": "sh", "args": command}}})

    desk.connect("gemini", "--dry-run", "--suggest")
    assert not ran.exists()
    assert "policy suggest --apply" in desk.connect("gemini", "--yes")["notes"][-1]
    assert ran.exists() and verdicts(desk, "notes.get_note") == ["deny"]


def test_a_server_that_is_mended_moves_later_and_its_reads_stop_asking(desk):
    desk.write(".codex/config.toml", '[mcp_servers.notes]\ncommand = "false"\n')
    desk.connect("codex", "--suggest")
    assert verdicts(desk, "notes.get_note") == ["approve"]

    config = tomlkit.parse((desk.home / ".codex/config.toml").read_text())
    config["mcp_servers"]["notes"].update(SERVER, tool_timeout_sec=900)
    desk.write(".codex/config.toml", tomlkit.dumps(config))
    desk.connect("codex", "--suggest")

    assert verdicts(desk, "notes.get_note") == ["allow"]
    assert load_settings(desk.gateway.home).upstreams["notes"].timeout == 900


def test_a_server_that_needs_a_login_moves_untried_when_it_is_named(desk, upstream):
    server = {"type": "http", "url": f"{upstream.url}/mcp", "oauth": {"clientId": "ours"}}
    with_secret = server | {"oauth": {"clientId": "ours", "clientSecret": SECRET}}
    desk.write(".claude.json", {"mcpServers": {"tracker": server, "shop": with_secret}})
    assert "needs `token_url`" in desk.run("connect", "claude-code", "--login", "shop").stderr
    assert "--login tracker" in stays(desk.connect("claude-code"))["tracker"]
    assert "no HTTP server named typo" in desk.run("connect", "claude-code", "--login", "typo").stderr

    assert "anchorgate login tracker" in str(desk.connect("claude-code", "--login", "tracker")["notes"])

    assert load_settings(desk.gateway.home).upstreams["tracker"].oauth.client_id == "ours"
    assert ("oauth" in desk.read(".claude.json")["mcpServers"]["tracker"], upstream.seen) == (False, [])


def test_servers_that_differ_and_share_a_name_all_stay(desk):
    projects = {str(folder): {"mcpServers": {"notes": SERVER}} for folder in (desk.home, desk.home.parent)}
    desk.write(".claude.json", {"projects": projects})

    assert "rename" in stays(desk.connect("claude-code", "--suggest"))["notes"]

    assert desk.read(".claude.json")["projects"] == projects
    assert (load_settings(desk.gateway.home).upstreams, verdicts(desk, "notes.get_note")) == ({}, ["approve"])


def test_a_server_that_fails_only_in_the_running_gateway_stays_too(desk, tmp_path_factory):
    script = f'rmdir {tmp_path_factory.mktemp("once")} && exec "$@"'  # The command's own trial is first.
    confined = {"command": "sh", "args": ["-c", script, "sh", SERVER["command"], *SERVER["args"]]}
    desk.write(".claude.json", {"mcpServers": {"confined": confined, "free": SERVER}})
    before = desk.everything()

    answer = desk.connect("claude-code", "--suggest")

    assert list(stays(answer)) == ["confined"] and "running gateway" in stays(answer)["confined"]
    assert desk.read(".claude.json")["mcpServers"]["confined"] == confined
    assert list(load_settings(desk.gateway.home).upstreams) == ["free"]
    assert verdicts(desk, "confined.get_note", "free.get_note") == ["approve", "allow"]
    desk.connect("claude-code", "--undo")
    assert desk.everything() == before


def test_an_undo_leaves_what_the_operators_later_edits_rest_on(desk):
    home = desk.gateway.home
    desk.write(".claude.json", {"mcpServers": {"notes": SERVER | {"args": [*SERVER["args"], "send_note"]}}})
    desk.connect("claude-code", "--suggest")
    home.settings.write_text(home.settings.read_text().replace("timeout: 1800s", "timeout: 1h"))
    mine = {"id": "mine", "waives": "mcp-notes-send-note", "match": {"agent": "a"}, "because": "I trust it."}
    home.policy.write_text(add_entry(home.policy.read_text(), "exceptions", mine))

    notes = desk.connect("claude-code", "--undo")["notes"]

    assert "mine" in load_policy(home.policy).exceptions
    assert load_settings(home).upstreams["notes"].timeout == 3600
    assert "policy.yaml" in str(notes) and "notes.env" in str(notes)
    assert desk.read(".claude.json")["mcpServers"]["notes"]["command"] == SERVER["command"]


def test_what_two_harnesses_share_goes_with_the_last_undo(desk):
    home, servers = desk.gateway.home, {"mcpServers": {"notes": SERVER | {"env": {"KEY": SECRET}}}}
    desk.write(".claude.json", servers)
    desk.write(".gemini/settings.json", servers)
    desk.connect("claude-code", "--suggest", "--workspace", desk.home)
    desk.connect("gemini")

    desk.connect("claude-code", "--undo")
    assert (list(load_settings(home).upstreams), verdicts(desk, "notes.get_note")) == (["notes"], ["allow"])
    assert SECRET not in str(desk.connect("gemini", "--undo"))

    assert (load_settings(home).upstreams, verdicts(desk, "notes.get_note")) == ({}, ["deny"])
    assert not (load_policy(home.policy).workspace.roots or (home.root / "environments").exists())


def test_a_file_is_there_for_as_long_as_another_may_name_it(tmp_path, monkeypatch):
    plan, written = Plan(), []
    for name, before, after in (("gone", "a", None), ("edited", "a", "b"), ("new", None, "b")):
        if before:
            (tmp_path / name).write_text(before)
        plan.file(tmp_path / name, tmp_path).after = after
    monkeypatch.setattr("gateway.connect.plan._write", lambda change, _: written.append(change.file.name))
    plan.apply()
    assert written == ["new", "edited", "gone"]


def test_nothing_that_is_printed_has_a_secret_in_whatever_form_it_is_written(desk, upstream):
    failing = ["-c", 'echo "refused $*" >&2', "sh"]
    servers = {
        "filled-in": {"command": "sh", "args": [*failing, "${LOGIN}", "in-sight"]},
        "flag": {"command": "sh", "args": [*failing, "--api-key", "hidden-2-abcdef"]},
        "database": {"command": "false", "args": ["postgresql://me:hidden-3@localhost/db"]},
        "quoted": {"command": "false", "env": {"A": "hidden-4'\"\\é", "B": "hidden-5\nhidden-6: g'i"}},
        "path": {"type": "http", "url": f"{upstream.url}/s/hidden-7Zk3Qp9Xw2Lm8Rt5Vb1N/mcp"},
        "base64": {"command": "false", "args": ["--api-key", "/hidden-9/abc+def="]},
        "argument": {"command": "false", "args": [f"{upstream.url}/mcp?k=hidden-8"]},
    }
    desk.write(".claude.json", {"mcpServers": servers})
    words = ("connect", "claude-code", "--agent-home", desk.home, "--home", desk.gateway.home.root)

    shown = anchorgate(*words, env={"LOGIN": "hidden-1-abcdef"}).stdout

    assert (re.findall(r"hidden-\d", shown), "in-sight" in shown, "refused" in shown) == ([], True, True)


def test_a_variable_hides_neither_the_program_nor_a_path_that_is_to_be_run(desk):
    server = {"command": "node", "args": ["/usr/lib/a.js"], "env": {"RUNTIME": "node", "ROOT": "/usr/lib"}}
    desk.write(".claude.json", {"mcpServers": {"notes": server}})
    assert "command: [node, /usr/lib/a.js]" in str(desk.connect("claude-code", "--dry-run")["changes"])


def test_the_gateways_own_python_does_not_take_the_place_of_a_servers(desk):
    desk.write(".claude.json", {"mcpServers": {"notes": SERVER}})
    activated = {"VIRTUAL_ENV": sys.prefix, "PATH": f"{sys.prefix}/bin:{os.defpath}"}
    words = ("connect", "claude-code", "--agent-home", desk.home, "--home", desk.gateway.home.root)
    anchorgate(*words, env=activated)

    inherited = dotenv_values(desk.gateway.home.root / "environments/notes.env")
    assert (inherited["PATH"], inherited.get("VIRTUAL_ENV")) == (f"{os.defpath}:{sys.prefix}/bin", None)


def test_a_server_inherits_no_variable_that_is_the_gateways(desk):
    desk.gateway.home.settings.write_text("notify: ['${PAGER_URL}']\n")
    desk.write(".claude.json", {"mcpServers": {"notes": SERVER}})
    variables = {"PAGER_URL": "json://127.0.0.1/a", "ANCHORGATE_TOKEN": "b", "NOTES_TOKEN": SECRET}
    words = ("connect", "claude-code", "--agent-home", desk.home, "--home", desk.gateway.home.root)
    done = anchorgate(*words, env=variables)

    inherited = dotenv_values(desk.gateway.home.root / "environments/notes.env")
    assert {name: inherited[name] for name in variables.keys() & inherited} == {"NOTES_TOKEN": SECRET}
    assert "NOTES_TOKEN" in done.stdout and SECRET not in done.stdout


def test_a_destination_is_added_once_and_only_if_it_takes_a_message(desk, upstream):
    upstream.on("/gone")(lambda request: request.reply(status=404))
    works, gone = (upstream.url.replace("http", "json") + path for path in ("/phone", "/gone"))

    tries = [desk.gateway.command("notify", "add", "--url", url) for url in ("nonsense", gone, works, works)]

    assert [done.returncode for done in tries] == [1, 1, 0, 0]
    assert load_settings(desk.gateway.home).notify == [works]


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
