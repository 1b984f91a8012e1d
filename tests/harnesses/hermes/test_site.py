"""Hermes Agent's settings: what `connect` puts into them, and what `doctor` finds there."""

import sys

import pytest

from gateway.connect.plan import Plan
from gateway.harnesses.hermes.model import HermesModel
from gateway.harnesses.hook_command import HookCommand
from gateway.harnesses.model_settings import ModelAccess, ModelDoor
from gateway.harnesses.registry import HARNESSES
from gateway.harnesses.settings_files import CannotConnect
from gateway.harnesses.site import Site


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(HARNESSES["hermes"].site, "managed_settings", tmp_path / "etc/config.yaml")
    monkeypatch.delenv("HERMES_SAFE_MODE", raising=False)
    return Site.of(HARNESSES["hermes"], tmp_path, managed=False)


def write(site, name, text):
    (site.config / name).parent.mkdir(parents=True, exist_ok=True)
    (site.config / name).write_text(text)


def connect(site, workspaces=()):
    command = HookCommand(sys.executable, site.hook_folder, "http://127.0.0.1:9/hooks/hermes", 30)
    site.install(plan := Plan(), command, workspaces)
    plan.apply()
    return command


def fault(site):
    return site.switched_off(site.read(site.user_settings), site.read(site.managed_settings))


def test_every_profile_gets_the_plugin_and_a_new_one_is_noticed(site):
    write(site, "profiles/work/config.yaml", "# Mine\nplugins:\n  enabled: [own]\n  disabled: [anchorgate]\n")
    command = connect(site)
    assert (fault(site), site.altered(command)) == (None, None)
    assert site.read(site.config / "profiles/work/config.yaml")["plugins"]["enabled"] == ["own", "anchorgate"]

    write(site, "profiles/new/config.yaml", "")
    assert "`new`" in fault(site) and "profiles/new" in site.altered(command)


@pytest.mark.parametrize(("chosen", "folder"), [(".", "/work"), ("/own", "/own")])
def test_it_works_in_the_workspace_unless_it_has_a_folder(site, chosen, folder):
    write(site, "config.yaml", f"terminal: {{cwd: {chosen}}}")
    connect(site, ["/work"])
    assert site.read(site.user_settings)["terminal"] == {"cwd": folder}


def test_a_profile_that_is_connected_by_itself_is_left_alone(site):
    write(site, "profiles/work/anchorgate/token", "its own")
    connect(site)
    assert not (site.config / "profiles/work/plugins").exists()
    assert [each.state for each in site.findings([])] == ["note"]


@pytest.mark.parametrize("managed", ["plugins: {enabled: [other]}", "plugins: {disabled: [anchorgate]}"])
def test_managed_settings_can_switch_it_off(site, managed):
    connect(site)
    write(site, site.managed_settings, managed)
    assert str(site.managed_settings) in fault(site)


@pytest.mark.parametrize(
    ("name", "text", "check"),
    [
        (".env", "\ufeffexport HERMES_SAFE_MODE='True' # for now\r\n", "safe_mode"),
        ("profiles/work/.env", "HERMES_SAFE_MODE=1", "safe_mode"),
        ("../etc/.env", "HERMES_SAFE_MODE=on", "safe_mode"),
        ("config.yaml", "model: {openai_runtime: codex_app_server}", "runtime"),
        (".env", "# HERMES_SAFE_MODE=1\nHERMES_SAFE_MODE=0", None),
    ],
)
def test_doctor_fails_on_what_lets_calls_past_the_plugin(site, name, text, check):
    write(site, name, text)
    assert [each.check for each in site.findings([]) if each.state == "fail"] == ([check] if check else [])


def test_an_account_is_proposed_as_the_operators_only_if_it_alone_may_write(site):
    allowed = {"TELEGRAM": "1001", "DISCORD": "1,2", "SLACK": "*", "EMAIL": "a@example.com"}
    write(site, ".env", "".join(f"{name}_ALLOWED_USERS={ids}\n" for name, ids in allowed.items()))
    assert site.owners() == {"telegram": ["1001"]}


@pytest.mark.parametrize(
    ("model", "access", "path"),
    [
        ("a/model", ModelAccess("https://openrouter.ai/api/v1", {"authorization": "Bearer or"}), "/v1"),
        ("{provider: anthropic}", ModelAccess("https://api.anthropic.com", {"x-api-key": "ant"}), ""),
        (
            "{provider: custom, base_url: 'http://localhost:1/v1'}",
            ModelAccess("http://localhost:1/v1"),
            "/v1",
        ),
    ],
)
def test_it_moves_to_the_model_door(site, model, access, path):
    write(site, "config.yaml", f"model: {model}\nfallback_providers: [{{provider: nous}}]\n")
    write(site, ".env", "OPENROUTER_API_KEY=or\nANTHROPIC_API_KEY=ant\n")
    assert HermesModel(site).access({}) == access

    HermesModel(site).point_at(plan := Plan(), ModelDoor("http://door", "http://door/v1", "token"))
    plan.apply()

    assert site.model_url() == f"http://door{path}"
    assert "OPENROUTER_API_KEY" in plan.notes[0] and "fallback_providers" in plan.notes[0]


def test_a_provider_with_a_sign_in_is_refused_at_the_model_door(site):
    write(site, "config.yaml", "model: {provider: nous}")
    with pytest.raises(CannotConnect, match="`nous`"):
        HermesModel(site).access({})
