"""`connect` and `doctor` for the harnesses that load a plugin. Each runs with its own /etc and home."""

import json
import shutil
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest
import yaml

from gateway.harnesses.registry import HARNESSES
from gateway.harnesses.settings_files import at, parse
from gateway.harnesses.site import Site
from gateway.state.settings import load_settings
from tests import ROOT
from tests.harnesses.store_kit import WRITERS
from tests.rig import Gateway, eventually
from tests.rig.sandbox import AGENT_HOME, WORK, Sandbox, needs_sandbox

pytestmark = needs_sandbox

SETTINGS = "notify: ['json://127.0.0.1:9/']  # mine\nwait: 0s\n"
POLICY = "version: 1\ninclude: [secretary]\n"
OWN_SETTINGS = {
    "openclaw": {
        ".openclaw/openclaw.json": """// my secretary
{
  commands: {ownerAllowFrom: ['telegram:1001']},  // me
  plugins: {allow: ['telegram',]},
  channels: {telegram: {botToken: 'not-to-be-shown'}},
}
"""
    },
    "hermes": {
        ".hermes/config.yaml": (
            "# my secretary\nplugins:\n  enabled:\n  - other  # me\nmodel: {api_key: not-to-be-shown}\n"
        ),
        ".hermes/.env": "TELEGRAM_ALLOWED_USERS=1001\n",
    },
}
SWITCHES = {"openclaw": ('"enabled": true', '"enabled": false'), "hermes": ("- anchorgate", "- another")}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with closing(Gateway(tmp_path_factory.mktemp("home"), SETTINGS, POLICY).start()) as gateway:
        yield gateway


class Desk:
    def __init__(self, gateway, name, folder):
        self.gateway, self.name = gateway, name
        self.box = Sandbox(folder, SimpleNamespace(url="http://127.0.0.1:9"))
        self.site = Site.of(HARNESSES[name], self.box.home, managed=False)
        for file, text in OWN_SETTINGS[name].items():
            self.box.write(file, text)

    def connect(self, *words):
        done = self.box.anchorgate(self.gateway, "connect", self.name, "--json", *words)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def failures(self):
        findings = json.loads(self.box.anchorgate(self.gateway, "doctor", "--json").stdout)["findings"]
        return " ".join(each["text"] for each in findings if each["state"] == "fail")

    def operators(self):
        return {name: each.operators for name, each in load_settings(self.gateway.home).channels.items()}

    def everything(self):
        home = self.gateway.home
        files = [*self.box.home.rglob("*"), home.policy, home.settings, *home.root.glob("feeds/*")]
        return {file: file.read_bytes() for file in files if file.is_file()}


@pytest.fixture(params=OWN_SETTINGS)
def desk(request, running, tmp_path):
    yield Desk(running, request.param, tmp_path)
    for folder in ("connections", "feeds"):
        shutil.rmtree(running.home.root / folder, ignore_errors=True)
    running.home.settings.write_text(SETTINGS)
    running.home.policy.write_text(POLICY)


def test_it_installs_the_plugin_keeps_comments_and_takes_all_back(desk):
    before = desk.everything()
    shown = desk.connect("--dry-run")
    assert desk.everything() == before and "telegram:1001" in " ".join(shown["notes"])
    assert max(len(each["diff"]) for each in shown["changes"]) < 4000  # Our programs are only named.
    assert "not-to-be-shown" not in str(shown)

    desk.connect("--workspace", WORK)
    settings = desk.site.user_settings.read_text()
    assert "my secretary" in settings and " me\n" in settings
    assert desk.operators() == {"telegram": ["1001"]}
    assert desk.failures() == ""
    assert desk.connect()["changes"] == []

    desk.connect("--undo")
    assert desk.everything() == before and not desk.site.plugin_folder.exists()


def test_only_the_operator_adds_to_their_accounts(desk):
    desk.connect("--operator", "slack:U1")
    assert desk.operators() == {"slack": ["U1"]}

    desk.connect("--operator", "slack:D1", "--operator", "signal:+819012345678")
    desk.connect()

    assert desk.operators() == {"slack": ["U1", "D1"], "signal": ["+819012345678"]}
    assert "# mine" in desk.gateway.home.settings.read_text()


@pytest.mark.parametrize(
    ("words", "cause"), [(["--managed"], "anchorgate run"), (["--operator", "1001"], "such as telegram:1001")]
)
@pytest.mark.parametrize("desk", ["hermes"], indirect=True)
def test_a_wrong_option_changes_nothing(desk, words, cause):
    before = desk.everything()
    done = desk.box.anchorgate(desk.gateway, "connect", desk.name, *words)
    assert done.returncode and cause in done.stderr and desk.everything() == before


def test_an_mcp_server_moves_behind_the_gateway(desk):
    script = ROOT / "tests/rig/named_tools_server.py"
    servers = {"notes": {"command": sys.executable, "args": ["-IS", str(script), "get_note"]}}
    servers["notes"]["env"] = {"NOTES_KEY": (key := "notes-" + "key-1234567890")}
    for name in reversed(desk.site.servers_path):
        servers = {name: servers}
    file = desk.site.user_settings
    file.write_text(json.dumps(servers))

    shown = desk.connect()

    assert "stays" not in " ".join(shown["notes"])
    moved = at(parse(file, file.read_text()), *desk.site.servers_path)
    assert {each["url"] for each in moved.values()} == {
        f"{desk.gateway.agent_url}/mcp/{name}" for name in ("notes", "anchorgate")
    }
    assert key not in file.read_text() + json.dumps(shown)
    assert key in str(yaml.safe_load(desk.gateway.home.settings.read_text())["upstreams"]["notes"])


def test_doctor_fails_when_the_plugin_is_off_changed_joined_or_gone(desk):
    desk.connect()
    settings, folder = desk.site.user_settings, desk.site.plugin_folder

    settings.write_text(settings.read_text().replace(*SWITCHES[desk.name]))
    assert "not enabled" in desk.failures()

    (folder / "planted.js").write_text("")
    assert "planted.js is no part of the plugin" in desk.failures()

    program = next(each for each in sorted(folder.iterdir()) if each.suffix in (".js", ".py"))
    program.write_text(program.read_text() + "\n")
    assert f"{program.name} is missing, changed" in desk.failures()

    shutil.rmtree(folder)
    shutil.rmtree(desk.site.hook_folder)
    assert "no longer has the plugin" in desk.failures()


def test_a_call_is_noticed_though_the_plugin_has_never_run(desk):
    gateway = desk.gateway
    with closing(WRITERS[desk.name](desk.box.home)) as store:
        store.runs("echo before")
        desk.connect("--agent", agent := f"{desk.name}-off")
        (feed,) = (
            gateway.home.feeds.iterdir()
        )  # The gateway runs outside the box, where the home is elsewhere.
        feed.write_text(feed.read_text().replace(AGENT_HOME, str(desk.box.home)))
        eventually(lambda: gateway.records(agent=agent, role="call"), 60)
        store.runs("echo after")

        eventually(lambda: gateway.records(agent=agent, ungated=True))
    gateway.command("watch", "--once")

    calls = gateway.records(agent=agent, role="call")
    assert [each["args"]["command"] for each in calls if each.get("ungated")] == ["echo after"]
    assert [each["signal"] for each in gateway.records(kind="alert", agent=agent)] == ["ungated_call"]
