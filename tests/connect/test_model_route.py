"""`connect --model`, on a throw-away agent's home. tests/harnesses/real has the real programs."""

import json

import pytest
import tomlkit
import yaml

from gateway.base.document_edit import remove_entry
from gateway.connect import model_route
from gateway.connect.connection import Connection, Options
from gateway.connect.secrets import redacted_diffs
from gateway.harnesses.registry import HARNESSES
from gateway.harnesses.settings_files import CannotConnect
from gateway.harnesses.site import Site
from gateway.state.settings import load_settings
from tests.rig.home import make_home

KEY = "made-up-" + "k3y-0123456789-abcdefghij"
GATEWAY = "http://127.0.0.1:8750"


class Desk:
    def __init__(self, folder):
        self.home = make_home(folder / "gateway", "wait: 0s\n", "version: 1\ninclude: [coding]\n")
        self.agent = folder / "agent"
        self.agent.mkdir()

    def write(self, name, content):
        (self.agent / name).parent.mkdir(exist_ok=True)
        (self.agent / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def connection(self, harness):
        return Connection(self.home, Site.of(HARNESSES[harness], self.agent, managed=False))

    def connect(self, harness, model=None, url=GATEWAY):
        connection, options = self.connection(harness), Options("aide", url, None, [], None, model=model)
        connection.make(plan := connection.plan(options), options)
        return plan

    def undo(self, harness):
        (connection := self.connection(harness)).undo(connection.plan_undo())

    def everything(self):
        files = [*self.agent.rglob("*"), self.home.policy, self.home.settings]
        return {path: path.read_text() for path in files if path.is_file()}

    def tunnels(self):
        exceptions = yaml.safe_load(self.home.policy.read_text()).get("exceptions") or ()
        return [host for each in exceptions for host in each["match"]["host"]["in"]]

    def upstream(self):
        return load_settings(self.home).upstreams["brain"]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    for name in ("BASE_URL", "API_KEY", "AUTH_TOKEN"):
        for maker in ("ANTHROPIC", "OPENAI", "CODEX"):
            monkeypatch.delenv(f"{maker}_{name}", raising=False)
    return Desk(tmp_path)


OWN_PROVIDER = 'model_provider = "x"\n[model_providers.x]\nname = "x"\nbase_url = "https://x.example/api"\n'


@pytest.mark.parametrize(
    ("harness", "file", "content", "url"),
    [
        ("claude-code", ".claude/settings.json", {"env": {"ANTHROPIC_API_KEY": KEY}}, "api.anthropic.com"),
        ("claude-code", ".claude.json", {"primaryApiKey": KEY}, "api.anthropic.com"),
        ("codex", ".codex/auth.json", {"OPENAI_API_KEY": KEY}, "api.openai.com/v1"),
        (
            "codex",
            ".codex/config.toml",
            f'{OWN_PROVIDER}experimental_bearer_token = "{KEY}"',
            "x.example/api",
        ),
    ],
)
def test_the_key_moves_to_the_gateway_the_tunnel_goes_and_undo_brings_all_back(
    desk, harness, file, content, url
):
    desk.write(file, content)
    before = desk.everything()
    desk.connect(harness)
    assert desk.tunnels()

    plan = desk.connect(harness, "brain")
    assert KEY not in str(redacted_diffs(plan)) and not desk.tunnels()
    assert [path for path, text in desk.everything().items() if KEY in text] == [desk.home.settings]
    assert desk.upstream().model.url == f"https://{url}" and KEY in desk.upstream().credentials()
    assert not desk.connect(harness).changes

    desk.undo(harness)
    assert desk.everything() == before


@pytest.mark.parametrize(
    ("harness", "account", "url", "host"),
    [
        ("claude-code", {}, "https://api.anthropic.com", "platform.claude.com"),
        ("codex", {"tokens": {"id": 1}}, "https://chatgpt.com/backend-api/codex", "auth.openai.com"),
    ],
)
def test_a_subscription_keeps_its_sign_in_and_a_tunnel_to_renew_it(
    desk, monkeypatch, harness, account, url, host
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)  # Neither harness uses these keys.
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    desk.write(".claude.json", {"customApiKeyResponses": {"rejected": [KEY[-20:]]}})
    desk.write(".codex/auth.json", account)
    desk.connect(harness, "brain")
    assert (desk.upstream().model.url, desk.upstream().headers, desk.tunnels()) == (url, {}, [host])
    assert "anchorgate-token" in "".join(desk.everything().values())


def test_a_harness_needs_no_key_of_its_own_for_an_upstream_that_has_one(desk):
    upstream = {"model": {"url": "https://api.openai.com"}, "headers": {"authorization": "Bearer ${KEY}"}}
    desk.home.settings.write_text(yaml.safe_dump({"upstreams": {"brain": upstream}}))
    desk.connect("codex", "brain")
    assert f"{GATEWAY}/model/brain/v1" in (desk.agent / ".codex/config.toml").read_text()


@pytest.mark.parametrize(
    ("query", "headers", "has_key"),
    [
        ("", {}, False),
        ("", {"openai-organization": "${OF_THE_GATEWAY}", "x-team": "blue"}, False),
        ("", {"Authorization": "none"}, True),
        ("", {"x-portkey": "${OF_THE_GATEWAY}"}, True),
        ("?key=${OF_THE_GATEWAY}", {}, True),
    ],
)
def test_connect_and_the_door_agree_on_who_has_the_key(desk, monkeypatch, query, headers, has_key):
    upstream = {"model": {"url": f"https://llm.example{query}"}, "headers": headers}
    desk.home.settings.write_text(yaml.safe_dump({"upstreams": {"llm": upstream}}))
    desk.connect("claude-code", "llm")
    assert ("anchorgate-token" not in "".join(desk.everything().values())) == has_key
    monkeypatch.setenv("OF_THE_GATEWAY", KEY)
    assert load_settings(desk.home).upstreams["llm"].has_model_key == has_key


def test_the_doctor_says_whether_a_budget_holds(desk):
    def state(**model):
        site = Site.of(HARNESSES["claude-code"], desk.agent, managed=False)
        (finding,) = model_route.findings(site, GATEWAY, {"upstreams": {"brain": {"model": model}}})
        return finding.state

    assert state() == "note"
    desk.connect("claude-code", "brain")
    assert [state(), state(url="x"), state(url="x", budget={"usd": 1})] == ["fail", "warn", "ok"]


def test_a_moved_gateway_is_followed(desk):
    desk.write(".codex/auth.json", {"OPENAI_API_KEY": KEY})
    desk.connect("codex", "brain")
    desk.connect("codex", url="http://127.0.0.1:9000")
    config = tomlkit.parse((desk.agent / ".codex/config.toml").read_text())
    assert config["model_providers"]["anchorgate"]["base_url"] == "http://127.0.0.1:9000/model/brain"
    assert not desk.tunnels()


@pytest.mark.parametrize(
    ("harness", "env", "name", "cause"),
    [
        ("gemini", {}, "brain", "speaks an API"),
        ("codex", {}, "brain", "codex login"),
        ("claude-code", {"CLAUDE_CODE_USE_BEDROCK": "1"}, "brain", "speaks an API"),
        ("claude-code", {"ANTHROPIC_BASE_URL": "https://x.example/${MAIL_KEY}"}, "brain", "names a variable"),
        ("claude-code", {"ANTHROPIC_BASE_URL": "nowhere"}, "brain", "expected a URL"),
        ("claude-code", {}, "a/b", "would not load"),
        ("claude-code", {}, "mail", "no model's API"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(desk, harness, env, name, cause):
    desk.home.settings.write_text("upstreams:\n  mail: {url: 'https://mail.example'}\n")
    desk.write(".claude/settings.json", {"env": env})
    with pytest.raises(CannotConnect, match=cause):
        desk.connect(harness, name)


@pytest.mark.parametrize(
    "entry", ["  - {id: it, to: [a]}  # ours\n", "  - id: it\n    to:\n      - a\n", "  -\n    id: 'it'\n"]
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_an_entry_is_removed_however_it_was_laid_out(entry, saved):
    head, tail = "exceptions:\n  - {id: first}\n", "  # Mine.\n  - {id: last}\n"
    assert remove_entry(saved(head + entry + tail), "exceptions", "it") == saved(head + tail)
    assert remove_entry(saved(head + entry.rstrip()), "exceptions", "it") == saved(head)
