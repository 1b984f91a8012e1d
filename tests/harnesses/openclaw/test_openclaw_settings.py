"""What `connect` and `doctor` make of OpenClaw's settings."""

import json

import pytest

from gateway.connect.plan import Plan
from gateway.harnesses.model_settings import ModelAccess, ModelDoor
from gateway.harnesses.registry import HARNESSES
from gateway.harnesses.settings_files import CannotConnect
from gateway.harnesses.site import Site

DOOR = ModelDoor("http://gateway/model/m", "http://gateway/model/m/v1", "the-token")


@pytest.fixture
def site_with(tmp_path):
    def site_with(settings):
        site = Site.of(HARNESSES["openclaw"], tmp_path, managed=False)
        site.config.mkdir(exist_ok=True)
        site.user_settings.write_text(json.dumps(settings))
        return site

    return site_with


def entry(**hooks):
    return {"entries": {"anchorgate": {"enabled": True, "hooks": {"allowConversationAccess": True, **hooks}}}}


@pytest.mark.parametrize(
    "plugins",
    [
        {},
        {"entries": {"anchorgate": {"enabled": False}}},
        entry() | {"allow": ["telegram"]},
        entry() | {"deny": ["other", "anchorgate"]},
        entry(allowConversationAccess=False),
        entry(allowPromptInjection=False),
        entry(timeoutMs=1),
        entry(timeouts={"message_sending": 1}),
    ],
)
def test_each_way_of_switching_the_plugin_off_is_found_and_mended(site_with, plugins):
    site, settings = site_with({}), {"plugins": plugins}
    assert site.switched_off(settings, {})
    site.switch_on(Plan(), settings)
    assert site.switched_off(settings, {}) is None


@pytest.mark.parametrize("plugins", [{"enabled": False}, {"$include": "./plugins.json5"}])
def test_connect_does_not_switch_on_plugins_that_it_cannot_see(site_with, plugins):
    with pytest.raises(CannotConnect):
        site_with({}).switch_on(Plan(), {"plugins": plugins})


@pytest.mark.parametrize(
    ("tools", "mode"),
    [
        ({}, {"enabled": "auto", "executor": "quickjs"}),
        ({"codeMode": False}, {"enabled": False, "executor": "quickjs"}),
        ({"codeMode": {"timeoutMs": 500}}, {"timeoutMs": 500, "executor": "quickjs"}),
        ({"codeMode": {"executor": "node"}}, {"executor": "node"}),
    ],
)
def test_connect_confines_scripts_without_switching_code_mode_on_or_off(site_with, tools, mode):
    site_with({}).switch_on(Plan(), {"tools": tools})
    assert tools["codeMode"] == mode


def test_doctor_names_what_gets_around_the_plugin_or_costs_cards(site_with, tmp_path, monkeypatch):
    assert list(site_with({}).findings([tmp_path / ".openclaw/workspace"])) == []

    coder = {"workspace": "~/code", "tools": {"codeMode": {"executor": "node"}}}
    site = site_with({"agents": {"entries": {"coder": coder}}})
    (tmp_path / ".openclaw-dev").mkdir()
    (tmp_path / ".openclaw-dev/openclaw.json").write_text("{}")
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", "~/other.json")

    found = {each.check: each.state for each in site.findings([tmp_path / "work"])}
    assert found == {"scripts": "warn", "workspace": "warn", "profiles": "warn", "settings_path": "fail"}


def test_its_owners_and_messengers_are_read_from_its_settings(site_with):
    owners = ["telegram:1", "discord:user:2", "slack:*", "3"]
    channels = {"telegram": {}, "discord": {"enabled": False}, "other": {}}
    site = site_with({"commands": {"ownerAllowFrom": owners}, "channels": channels})
    assert site.owners() == {"telegram": ["1"], "discord": ["2"]}
    assert site.messenger_urls() == ["https://api.telegram.org"]


def test_the_model_door_takes_the_place_of_a_built_in_provider_and_of_an_agents_own_copy(site_with):
    site = site_with(
        {"agents": {"defaults": {"model": {"primary": "anthropic/a", "fallbacks": ["other/b"]}}}}
    )
    (site.config / ".env").write_text("ANTHROPIC_API_KEY=the-key\n")
    (copy := site.config / "agents/main/agent/models.json").parent.mkdir(parents=True)
    copy.write_text(json.dumps({"providers": {"anthropic": {"baseUrl": "https://around"}, "other": {}}}))
    model, plan = site.model_settings(site), Plan()
    assert model.access({}) == ModelAccess("https://api.anthropic.com", {"x-api-key": "the-key"})

    model.point_at(plan, DOOR)
    plan.apply()

    assert (site.model_url(), site.read(copy)) == (DOOR.url, {"providers": {"other": {}}})
    assert "other" in plan.notes[0]


@pytest.mark.parametrize("key", ["${KEY}", {"source": "env", "id": "KEY"}])
def test_a_providers_key_may_be_in_a_variable(site_with, key):
    provider = {"baseUrl": "https://own/v1", "apiKey": key}
    site = site_with({"agents": {"defaults": {"model": "own/a"}}, "models": {"providers": {"own": provider}}})
    assert site.model_settings(site).access({"KEY": "k"}).headers == {"authorization": "Bearer k"}
