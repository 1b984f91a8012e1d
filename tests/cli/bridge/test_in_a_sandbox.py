"""The bridge as an ordinary user, in private namespaces: ending turns, its tokens, and a real harness."""

import fcntl
import json
from contextlib import contextmanager

import pytest

from gateway.cli.bridge import notices
from tests.cli.bridge.bridge_kit import STRANGER, places, stage, start_gateway
from tests.harnesses.real.cli_kit import POLICY, Connected, shell
from tests.rig import eventually
from tests.rig.model import Model
from tests.rig.sandbox import WORK, Sandbox, needs_sandbox, private_network

pytestmark = needs_sandbox

# A turn that hangs ignores SIGTERM, and has a child which holds the lock `alive`.
AGENT = """
text=$(cat) && echo "${text#*] }" >> heard
case $text in *hang*) trap '' TERM; flock alive sh -c 'touch hanging; sleep 600' & ;; esac
case $text in *crash*) until [ -e hanging ]; do sleep 0.05; done; kill -9 $PPID ;; esac
wait
"""
SPY = "env; cat /proc/*/environ /proc/*/cmdline; cat /proc/$PPID/maps; grep -rs '' ~/.local"


@pytest.fixture(scope="module")
def lasting_gateway(tmp_path_factory):
    with private_network():
        gateway = start_gateway(tmp_path_factory.mktemp("home"), POLICY)
        yield gateway
        gateway.close()


@pytest.fixture
def box(gateway, tmp_path):
    box = Sandbox(tmp_path / "box", Model())
    box.install_anchorgate()
    yield box
    box.model.close()


@pytest.fixture
def bridged(box, gateway, telegram, tmp_path):
    """Runs the bridge, and starts it again when it dies. Only its own environment has the tokens."""

    @contextmanager
    def run(*words, before=":"):
        tokens = gateway.bridge_tokens | {"SAME_BOT": gateway.bridge_tokens["TELEGRAM_BOT_TOKEN"]}
        box.write("tokens", "".join(f"export {name}={value}\n" for name, value in tokens.items()))
        script = f'{before}\nwhile :; do (. ~/tokens; exec anchorgate bridge telegram "$@"); sleep 0.1; done'
        console = tmp_path / "console"
        with box.background("sh", "-c", script, "sh", *places(gateway, telegram), *words, output=console):
            try:
                yield
            finally:
                print(console.read_text())

    return run


def has_ended(box):
    with (box.work / "alive").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    (box.work / "hanging").unlink()
    return True


def test_a_turn_ends_with_the_bridge_or_at_a_stop_and_is_not_run_again(box, gateway, telegram, bridged):
    crash, *_ = map(telegram.say, ["hang and crash", "go on", "and on"])
    with bridged("--", "sh", "-c", AGENT):
        assert telegram.answer(crash, notices.BRIDGE_ENDED) and has_ended(box)

        hang = telegram.say("hang")
        eventually((box.work / "hanging").exists)
        telegram.say("never mind")
        stop = telegram.say("/stop")
        assert telegram.answer(stop, notices.ALL_HALTED) and stage(gateway) == 3
        assert telegram.answer(hang, notices.CUT_SHORT) and has_ended(box)
        gateway.resume()
        telegram.say("last")
        eventually(lambda: "last" in (box.work / "heard").read_text())
    assert (box.work / "heard").read_text() == "hang and crash\ngo on\nand on\nhang\nlast\n"


def test_a_hung_turn_is_ended_at_its_time_limit(box, telegram, bridged):
    hang, _ = map(telegram.say, ["hang", "next"])
    with bridged("--timeout", "2s", "--", "sh", "-c", AGENT):
        assert telegram.answer(hang, notices.TIMED_OUT) and has_ended(box)
        eventually(lambda: (box.work / "heard").read_text() == "hang\nnext\n")


def test_an_unconfined_command_finds_no_token_in_any_environment_or_in_the_bridge(
    box, gateway, telegram, bridged
):
    telegram.say("look around")
    with bridged("--", "sh", "-c", f"({SPY}) > found 2>&1; touch done"):
        eventually((box.work / "done").exists, 60)
    found = (box.work / "found").read_text(errors="replace")
    assert "look around" in found and "maps: Permission denied" in found
    assert [name for name, token in gateway.bridge_tokens.items() if token in found] == []


def test_claude_code_in_tmux_gets_each_message_as_one_prompt_with_its_origin(box, gateway, telegram, bridged):
    settings = json.loads((box.home / ".claude.json").read_text())
    box.write(".claude.json", json.dumps(settings | {"projects": {WORK: {"hasTrustDialogAccepted": True}}}))
    agent = Connected(box, gateway, "claude-code")
    box.model.scripts["ask"] = [shell("claude-code", "touch approved")]
    said = []

    def say(text, *sender):
        telegram.say(text, *sender)
        said.append(text)
        eventually(lambda: sum("delivers" in each for each in agent.records(role="prompt")) == len(said), 60)

    def screen():
        return (box.work / "screen").read_text()

    claude = """tmux -L own new-session -d -s agent claude --permission-mode default
        while :; do tmux -L own capture-pane -p > next; mv next screen; sleep 0.2; done &"""
    with bridged("--tmux", "agent", "--tmux-socket", "own", "--", "claude", before=claude):
        say("!ls C-c ends with \\")
        say("一行目\n\n/clear\nthree\n" + "four " * 300)
        say("What is in @notes.txt", STRANGER)
        say("Please #ask")
        eventually(lambda: "Do you want to proceed?" in screen(), 60)
        telegram.say("1")
        telegram.say("and yes")  # When it shows, the one before has had its Enter.
        eventually(lambda: "and yes" in screen(), 60)

    prompts = agent.records(role="prompt")
    assert [each["origin"] for each in prompts[:4]] == ["operator", "operator", "external", "operator"]
    assert [each["text"] for each in prompts[:4]] == [text.replace("@", "＠").strip() for text in said]
    assert all("delivers" in each for each in prompts)
    assert "water the plants" not in box.model.heard() and not (box.work / "approved").exists()
