"""The manual's set-up, on an ordinary user's computer: the bridge outside, and the agent under `run`."""

import shutil
from contextlib import contextmanager

import pytest

from gateway.cli.bridge import notices
from tests.cli.bridge.bridge_kit import BOT_TOKEN, SETTINGS, BotApi
from tests.rig import eventually
from tests.rig.model import Model
from tests.rig.sandbox import needs_sandbox, private_network
from tests.rig.workstation import GATEWAY_HOME, HOME, USER, WORK, Workstation, needs_workstation

pytestmark = [*needs_workstation, needs_sandbox]

RUN = ["anchorgate", "run", "--workspace", WORK]
SPY = f"""
cat; env; cat /proc/*/environ /proc/*/cmdline; ls -lL /proc/*/fd; grep -rs '' {HOME} /run /dev/shm
"""


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    with private_network():
        model = Model()
        station = Workstation(tmp_path_factory.mktemp("disk"), model)
        try:
            station.serve(SETTINGS)
            station.tokens = {"TELEGRAM_BOT_TOKEN": BOT_TOKEN}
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
        yield
    finally:
        station.end(pid)
        print(station.text("bridge.out"))


def test_the_agent_finds_no_token_and_stop_ends_its_sandbox(station, telegram):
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
    assert station.user(*RUN, "--yes", "--", "claude", "--version").returncode == 0
    telegram.say("The word is heron.")
    telegram.say("What was\nthe word?")
    with bridged(station, telegram, "--", *RUN, "--", "claude", "-p", "--continue"):
        eventually(lambda: station.text("bridge.out").count("Done.") == 2, 90)
    prompts = station.records(role="prompt")
    assert [each["origin"] for each in prompts] == ["operator", "operator"]
    assert len({each["session"] for each in prompts}) == 1 and not telegram.sent
