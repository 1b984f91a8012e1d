"""A new user's services under the real `systemd --user`, from the first install through a reboot."""

import json
import re

import pytest

from gateway.sandbox import agent_folders
from tests.doors.mcp.mcp_kit import Mcp, said
from tests.rig import Agent, eventually
from tests.rig.gateway import Client
from tests.rig.model import Model
from tests.rig.sandbox import TOOLS, needs_sandbox, private_network
from tests.rig.telegram import BOT_TOKEN, OPERATOR, BotApi
from tests.rig.user_manager import UserManager, needs_systemd
from tests.rig.workstation import GATEWAY_HOME, HOME, USER, WORK, Workstation, needs_workstation

pytestmark = [*needs_workstation, needs_sandbox, needs_systemd]

AWKWARD = "a b%h $HOME ${X} \"q\" 'r' #{pid} \\n\n[Service] 請求書;"
KEY = "mail-" + "key-5e1b7d90c4a2"
POLICY = "version: 1\nactions: [{id: files, class: read, match: {tool: 'files.*'}}]"
AGENT = 'test -t 0 && printf "%s|" "$PWD" "$@" >> started; sleep 600'
SERVER = f"""
{{
  echo $KEY
  cat {GATEWAY_HOME}/services/*
  grep -l MAIL_KEY /proc/*/environ
  touch ~/.config/systemd/user/x && echo wrote a unit
  mv ~/.local ~/moved && echo moved the home
  XDG_RUNTIME_DIR=/run/user/$(id -u) systemctl --user show --property=Version
  tmux -S /tmp/tmux-*/anchorgate-agent-* list-sessions
}} > ~/work/got
exec npx --offline --prefix {TOOLS} mcp-server-filesystem ~
"""


@pytest.fixture
def station(tmp_path):
    with private_network():
        model, telegram = Model(), BotApi()
        station = Workstation(tmp_path / "disk", model)
        station.manager, station.telegram = UserManager(station, USER), telegram
        try:
            yield station
        finally:
            if station.operator:
                station.operator.close()
            station.power_off()
            station.manager.close()
            model.close()
            telegram.close()


def service(station, *words, status=0, **env):
    done = station.user("anchorgate", "service", *words, **env)
    assert done.returncode == status, done.stdout + done.stderr + station.manager.journal()
    return done.stdout + done.stderr


def test_from_a_new_machine_through_a_halt_and_a_reboot_to_removal(station):
    manager, units = station.manager, station.path(f"{HOME}/.config/systemd/user")
    assert "does not run systemd" in service(station, "install", status=1)
    assert not station.home.root.exists()
    manager.start()

    shown = service(station, "install", status=1)
    assert "ExecStart=" in shown and "sudo loginctl enable-linger" in shown
    tokens = dict(re.findall(r"(\w+) token +(ey\S+)", shown))
    station.operator = Client("http://127.0.0.1:8471", tokens["Operator"])
    assert station.operator.get("/v1/approvals").status_code == 200

    # A real server, found by the shell's PATH, with a key that only the shell has.
    station.sh(f"install -d -o {USER} /var/lib/linger")
    station.put("server", SERVER)
    files = {"mcp": {"command": ["sh", f"{HOME}/server"], "env": {"KEY": "${MAIL_KEY}"}}}
    channels = {"chat": {"operators": [OPERATOR]}}
    station.home.settings.write_text(json.dumps({"upstreams": {"files": files}, "channels": channels}))
    station.home.policy.write_text(POLICY)
    assert "need MAIL_KEY" in service(station, "install", status=1)
    workspace = f"{HOME}/{AWKWARD}"
    station.put(f"{AWKWARD}/started", "")
    words = (
        "--tmux",
        "--agent",
        "a.b",
        "--workspace",
        workspace,
        "--",
        "sh",
        "-c",
        AGENT,
        "sh",
        AWKWARD,
        ";",
    )
    shown = service(station, "install", *words, MAIL_KEY=KEY)
    assert "It starts at boot" in shown and " token  " not in shown
    unit, once = re.search(r"tmux -L (\S+) attach", shown)[1], f"{workspace}|{AWKWARD}|;|"
    eventually(lambda: station.text(f"{AWKWARD}/started") == once, 60)
    assert workspace in map(str, agent_folders.recorded(station.home))
    with Agent("http://127.0.0.1:8470", tokens["Agent"], "agent") as agent:
        assert "water" in said(Mcp(agent, "files").call("read_text_file", path=f"{WORK}/notes.txt"))
    assert station.text("work/got") == f"{KEY}\n"

    telegram = station.telegram
    words = ("--bridge", "--", "telegram", "--telegram", telegram.url, "--", "sh", "-c", "cat >> ~/heard")
    assert "needs TELEGRAM_BOT_TOKEN and" in service(station, "install", *words, status=2)
    issued = station.user("anchorgate", "token", "issue", "chat", "--role", "channel").stdout.strip()
    bridges = {"TELEGRAM_BOT_TOKEN": BOT_TOKEN, "ANCHORGATE_CHANNEL_TOKEN": issued}
    shown += service(station, "install", *words, **bridges)
    telegram.say("Good morning")
    eventually(lambda: "Good morning" in station.text("heard"), 60)
    public = shown + manager.journal() + "".join(file.read_text() for file in units.glob("*.service"))
    assert "Anchorgate is running" in manager.journal()
    assert not any(secret in public for secret in (KEY, *tokens.values(), *bridges.values()))

    crashed = manager.show("anchorgate", "MainPID")
    station.end(int(crashed))
    eventually(lambda: manager.journal().count("Anchorgate is running") == 3, 60)
    assert manager.show(unit, "NRestarts") == "0"

    station.kill(3, "a.b")
    station.power_off()
    station.boot()
    manager.start()
    eventually(lambda: station.user("tmux", "-L", unit, "capture-pane", "-p").stdout.count("is halted"), 60)
    assert station.text(f"{AWKWARD}/started") == once
    station.resume("a.b")
    eventually(lambda: station.text(f"{AWKWARD}/started") == 2 * once, 60)
    telegram.say("After the reboot")
    eventually(lambda: "After the reboot" in station.text("heard"), 60)

    station.put(".config/systemd/user/anchorgate-mine.service", "[Service]\nExecStart=/bin/true\n")
    service(station, "remove", "--bridge")
    assert manager.systemctl("is-active", "anchorgate-bridge", unit).split() == ["inactive", "active"]
    service(station, "remove")
    units = station.path(f"{HOME}/.config/systemd/user")
    assert [file.name for file in units.rglob("*.service")] == ["anchorgate-mine.service"]
    assert manager.systemctl("list-units", "--plain", "--no-legend", "anchorgate*") == ""
    assert KEY in (station.home.services / "anchorgate.env").read_text()
