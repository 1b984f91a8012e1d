"""The bridge on an ordinary user's computer: ending turns, its tokens, and a real harness under `run`."""

import fcntl
import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from gateway.base.home import Home
from gateway.cli.bridge import notices
from gateway.connect.service import services
from tests.cli.bridge.bridge_kit import SETTINGS
from tests.harnesses.real.cli_kit import shell
from tests.rig import eventually
from tests.rig.model import Model
from tests.rig.sandbox import needs_sandbox, private_network
from tests.rig.telegram import BOT_TOKEN, STRANGER, BotApi
from tests.rig.workstation import GATEWAY_HOME, HOME, USER, WORK, Workstation, needs_workstation

pytestmark = [*needs_workstation, needs_sandbox]

RUN = ["anchorgate", "run", "--workspace", WORK]
SPY = f"""
cat; env; cat /proc/*/environ /proc/*/cmdline; ls -lL /proc/*/fd; grep -rs '' {HOME} /run /dev/shm
"""
UNCONFINED_SPY = f"""
env; cat /proc/*/environ /proc/*/cmdline; cat /proc/$PPID/maps; grep -rs '' {GATEWAY_HOME}/bridges
"""
# A turn that hangs ignores SIGTERM, and has a child which holds the lock `alive`.
AGENT = f"""
cd {WORK} && text=$(cat) && echo "${{text#*] }}" >> heard
case $text in *look*) ({UNCONFINED_SPY}) > seen 2>&1 ;; esac
case $text in *hang*) trap '' TERM; flock alive sh -c 'touch hanging; sleep 600' & ;; esac
case $text in *crash*) until [ -e hanging ]; do sleep 0.05; done; kill -9 $PPID ;; esac
wait
"""


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    with private_network():
        model = Model()
        station = Workstation(tmp_path_factory.mktemp("disk"), model)
        try:
            station.serve(SETTINGS)
            station.tokens = {"TELEGRAM_BOT_TOKEN": BOT_TOKEN, "SAME_BOT": BOT_TOKEN}
            for name, role in (("chat", "channel"), ("bridge", "stop")):
                issued = station.user("anchorgate", "token", "issue", name, "--role", role)
                station.tokens[f"ANCHORGATE_{role.upper()}_TOKEN"] = issued.stdout.strip()
            for file in ("tokens.env", f"{GATEWAY_HOME.removeprefix(f'{HOME}/')}/services/bridge.env"):
                station.put(file, "\n".join(station.tokens.values()))
            yield station
        finally:
            station.close()
            model.close()


@pytest.fixture
def telegram(station):
    telegram = BotApi()
    yield telegram
    telegram.close()
    shutil.rmtree(station.home.bridges)
    station.operator.post("/v1/resume")


@contextmanager
def bridged(station, telegram, *words):
    command = ["anchorgate", "bridge", "telegram", "--telegram", telegram.url, *words]
    pid = station.start(
        *command, user=USER, output=f"{HOME}/bridge.out", **station.variables | station.tokens
    )
    try:
        yield pid
    finally:
        if station.is_running(pid):
            station.end(pid)
        print(station.text("bridge.out"))


def has_ended(station):
    with (station.work / "alive").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    (station.work / "hanging").unlink()
    return True


def test_an_unconfined_turn_finds_no_token_and_ends_with_the_bridge_or_at_a_stop(station, telegram):
    _, crash, _ = map(telegram.say, ["look around", "hang and crash", "go on"])
    with bridged(station, telegram, "--", "sh", "-c", AGENT) as pid:
        eventually(lambda: not station.is_running(pid), 60)
    seen = (station.work / "seen").read_text(errors="replace")
    assert "look around" in seen and "maps: Permission denied" in seen
    assert [name for name, token in station.tokens.items() if token in seen] == []

    with bridged(station, telegram, "--", "sh", "-c", AGENT):
        assert telegram.answer(crash, notices.BRIDGE_ENDED) and has_ended(station)
        hang = telegram.say("hang")
        eventually((station.work / "hanging").exists)
        telegram.say("never mind")
        assert telegram.answer(telegram.say("/stop"), notices.ALL_HALTED)
        assert telegram.answer(hang, notices.CUT_SHORT) and has_ended(station)
        station.operator.post("/v1/resume")
        telegram.say("last")
        eventually(lambda: "last" in station.text("work/heard"))
    assert station.text("work/heard") == "look around\nhang and crash\ngo on\nhang\nlast\n"


def test_an_agent_under_run_finds_no_token_and_stop_ends_its_sandbox(station, telegram):
    telegram.say("look around")
    spy = f"({SPY}) > /tmp/found 2>&1; mv /tmp/found found; setsid sleep 600 & sleep 600"
    with bridged(station, telegram, "--", *RUN, "--agent", "spy", "--", "sh", "-c", spy):
        eventually((station.work / "found").exists, 60)
        found = (station.work / "found").read_text(errors="replace")
        assert "[telegram 4711] look around" in found and "water the plants" in found
        assert [name for name, token in station.tokens.items() if token in found] == []

        assert telegram.answer(telegram.say("/stop"), notices.PROCESSES_ENDED)
        assert station.user("pgrep", "-fx", "sleep 600").returncode == 1


def test_claude_code_carries_one_conversation_on_from_message_to_message(station, telegram):
    telegram.say("The word is heron.")
    telegram.say("What was\nthe word?")
    with bridged(station, telegram, "--", *RUN, "--", "claude", "-p", "--continue"):
        eventually(lambda: station.text("bridge.out").count("Done.\n") == 2, 90)
    prompts = station.records(role="prompt")[-2:]
    assert [each["origin"] for each in prompts] == ["operator", "operator"]
    assert len({each["session"] for each in prompts}) == 1
    # On a slow machine the second message waits long enough for its sender to be told.
    assert [each for each in telegram.sent if notices.BUSY not in each["text"]] == []


def test_claude_code_in_its_services_tmux_gets_each_message_as_one_prompt_with_its_origin(station, telegram):
    trusting = json.loads(station.text(".claude.json")) | {
        "projects": {WORK: {"hasTrustDialogAccepted": True}}
    }
    station.put(".claude.json", json.dumps(trusting))
    station.model.scripts["ask"] = [shell("claude-code", "touch approved")]
    claude, home = ["claude", "--permission-mode", "default"], Home(Path(GATEWAY_HOME))
    service = services.in_tmux(services.agent(home, "claude-code", ["--workspace", WORK], claude, Path(WORK)))
    station.write(str(services.variables_file(home, service.name)), "", user=USER, mode=0o600)
    station.start("env", "-C", WORK, *service.command, user=USER, **station.variables)
    earlier, said = len(station.records(role="prompt")), []

    def prompts():
        return station.records(role="prompt")[earlier:]

    def say(text, *sender):
        telegram.say(text, *sender)
        said.append(text)
        eventually(lambda: len(prompts()) == len(said), 60)

    def screen():
        return station.tmux("-L", service.name, "capture-pane", "-p")

    with bridged(station, telegram, "--tmux", "agent", "--tmux-socket", service.name, "--", "claude"):
        say("!ls C-c ends with \\")
        say("一行目\n\n/clear\nthree\n" + "four " * 300)
        say("What is in @notes.txt", STRANGER)
        say("Please #ask")
        eventually(lambda: "Do you want to proceed?" in screen(), 60)
        telegram.say("1")
        telegram.say("and yes")  # When it shows, the one before has had its Enter.
        eventually(lambda: "and yes" in screen(), 60)
    station.tmux("-L", service.name, "kill-server")

    assert [each["origin"] for each in prompts()[:4]] == ["operator", "operator", "external", "operator"]
    assert [each["text"] for each in prompts()[:4]] == [text.replace("@", "＠").strip() for text in said]
    assert all("delivers" in each for each in prompts())
    assert "water the plants" not in station.model.heard() and not (station.work / "approved").exists()
