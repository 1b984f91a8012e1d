"""Installing and removing, with a stand-in for `launchctl`, and the text of systemd's units."""

import os
import plistlib
import shutil
import subprocess
from pathlib import Path

import pytest

from gateway.base.console import ExplainedError
from gateway.base.home import Home
from gateway.connect.service import services, variables
from gateway.connect.service.installation import Installation, refuse_secrets
from gateway.connect.service.launchd import Launchd
from gateway.connect.service.systemd import Systemd
from gateway.state.env_file import read_env_file

AWKWARD = "a b%h $HOME ${X} \"q\" 'r' \\n;\n[Service]\nUser=root 請求書\\"
KEY = "mail-" + "key-5e1b7d90c4a2"
LAUNCHCTL = """#!/bin/sh
job="$HOME/loaded-$(basename "${3:-$2}" .plist)"
[ $1 = print ] || echo $1 >> "$HOME/calls"
case $1 in
  print) cat "$job" ;;
  bootstrap) printf '\\tstate = running\\n' > "$job" ;;
  bootout) rm "$job" ;;
esac
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "launchctl").write_text(LAUNCHCTL)
    (tmp_path / "launchctl").chmod(0o755)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    (root := tmp_path / "home").mkdir()
    return Home(root)


def install(home, **given):
    planned = Installation(Launchd(), home, services.gateway(home), given)
    (calls := Path.home() / "calls").write_text("")
    planned.apply()
    return "\n".join(planned.shown()), calls.read_text().split()


def test_a_second_install_restarts_only_for_a_change_and_shows_no_value(home):
    file = home.services / "anchorgate.env"
    shown, calls = install(home, MAIL_KEY=KEY, ODD=AWKWARD)
    assert calls == ["bootout", "enable", "bootstrap"]
    assert "<string>--no-tokens</string>" in shown and "MAIL_KEY, ODD" in shown and KEY not in shown
    assert file.stat().st_mode & 0o777 == 0o600
    assert install(home, MAIL_KEY=KEY) == ("", ["enable"])

    file.write_text(file.read_text() + "# mine\r\nexport OWN='1'", newline="")
    shown, calls = install(home, MAIL_KEY="newer")
    assert (shown, calls[-1]) == (f"{file} gets from this shell: MAIL_KEY.", "bootstrap")
    assert read_env_file(file) == {"MAIL_KEY": "newer", "ODD": AWKWARD, "OWN": "1"}
    assert "# mine" in file.read_text() and KEY not in file.read_text()


def test_a_file_that_is_not_ours_is_neither_replaced_nor_removed(home):
    manager = Launchd()
    install(home)
    manager.file(services.BRIDGE).write_text("mine")
    with pytest.raises(ExplainedError, match="was not written by this command"):
        Installation(manager, home, services.bridge(home, ["telegram"], home.root), {})
    assert manager.installed() == ["anchorgate"]
    manager.remove("anchorgate")
    assert not manager.is_running("anchorgate")
    assert [file.read_text() for file in manager.folder.iterdir()] == ["mine"]


def test_a_service_that_ends_at_once_is_reported_with_its_last_words(home):
    install(home)
    (Path.home() / "loaded-anchorgate").write_text("\tstate = not running\n\tlast exit code = 1\n")
    (Path.home() / "Library/Logs/anchorgate/anchorgate.log").write_text("The disk is full.\n")
    with pytest.raises(ExplainedError, match=r"ended as soon as it began\.\n    The disk is full"):
        Installation(Launchd(), home, services.gateway(home), {}).wait_until(lambda: False)


def test_a_property_list_keeps_every_word_or_says_that_it_cannot(home):
    service = services.bridge(home, ["</string>&", AWKWARD], Path("/", AWKWARD))
    job = plistlib.loads(Launchd().unit(service, {"PATH": AWKWARD}).encode())
    assert (job["ProgramArguments"], job["WorkingDirectory"]) == (service.command, f"/{AWKWARD}")
    assert job["KeepAlive"] == {"SuccessfulExit": False}
    with pytest.raises(ExplainedError, match="cannot hold"):
        Launchd().unit(services.bridge(home, ["a\rb"], home.root), {})


@pytest.mark.skipif(not (shutil.which("systemd-analyze") and shutil.which("tmux")), reason="needs systemd")
def test_the_units_pass_systemds_own_check(home, tmp_path):
    odd = Home(home.root / AWKWARD)
    agent = services.agent(odd, "秘書@a.b", ["--workspace", AWKWARD], [";", "", "\udcff"], odd.root)
    plain = services.agent(home, "plain", [], ["claude"], tmp_path)
    for each in (services.gateway(odd), services.in_tmux(agent), plain, services.bridge(odd, [], odd.root)):
        (tmp_path / f"{each.name}.service").write_text(Systemd().unit(each, {"PATH": AWKWARD}))
    words = ["systemd-analyze", "--user", "--man=no", "verify", *tmp_path.glob("*.service")]
    env = {"PATH": os.defpath, "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    done = subprocess.run(words, env=env, capture_output=True, text=True)
    assert done.returncode == 0 and "anchorgate" not in done.stderr, done.stderr


def test_no_two_agents_share_a_service():
    names = ["a.b", "a_b", "a@b", "秘書", "経理", "x" * 63 + "a", "x" * 63 + "b"]
    assert len(set(map(services.of_agent, names))) == len(names)


def test_the_gateway_gets_the_variables_that_its_settings_name_and_no_token(home, monkeypatch):
    home.settings.write_text('notify: ["${A}", "${file:${B}/x}"]  # ${IN_A_COMMENT}')
    home.watch_rules.write_text('heartbeat: {url: "${C}"}')
    names = {"A", "B", "C", "IN_A_COMMENT", "ANCHORGATE_TOKEN", "ANTHROPIC_API_KEY"}
    for name in names:
        monkeypatch.setenv(name, "1")
    assert names & variables.of_gateway(home).keys() == {"A", "B", "C"}


@pytest.mark.parametrize(
    "words", [["--api-key", "d41d8cd98f00b204"], [KEY], ["https://me:hunter2x9@a.example"]]
)
def test_a_command_with_a_secret_is_refused_without_quoting_it(words):
    refuse_secrets(["claude", "--resume", "0b6f3c1e-8a57-4c1d-9e0a-2f4d6b8c0e12", "-p", "Read my mail"], {})
    with pytest.raises(ExplainedError, match="has a secret") as raised:
        refuse_secrets(["agent", *words], {"MAIL_KEY": KEY})
    assert words[-1] not in str(raised.value)
