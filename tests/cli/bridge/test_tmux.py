"""Delivery into a real tmux server, which has a socket of its own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gateway.cli.bridge import notices
from gateway.cli.bridge.tmux import program_of
from tests.rig import eventually

AGENT = [sys.executable, str(Path(__file__).with_name("input_box.py"))]
needs_tmux = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")


@pytest.fixture
def tmux(tmp_path_factory, bridge):
    """The session `agent` has a shell in its first pane, and the bridge is waiting for the agent."""
    socket = tmp_path_factory.mktemp("tmux") / "s"

    def tmux(*words):
        command = ["tmux", "-u", "-S", socket, "-f", "/dev/null", *words]
        env = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "HOME": str(bridge.folder)}
        return subprocess.check_output(command, cwd=bridge.folder, env=env, text=True)

    tmux("new-session", "-d", "-s", "agent", "sh", ";", "set", "-g", "remain-on-exit", "on")
    short = "import gateway.cli.bridge.tmux as t; t._SHOW_SECONDS = 2"
    bridge.start("--tmux", "agent", "--tmux-socket", socket, "--", "input_box", prelude=short)
    yield tmux
    tmux("kill-server")


@pytest.fixture
def heard(bridge):
    file = bridge.folder / "heard"
    file.touch()

    def prompts(count=0):
        eventually(lambda: file.read_text().count("\n") >= count)
        return [json.loads(line).removeprefix("[telegram 4711] ") for line in file.read_text().splitlines()]

    return prompts


@needs_tmux
def test_text_stays_text_and_many_lines_are_one_prompt(tmux, telegram, heard):
    tmux("split-window", "-d", "-t", "%0", *AGENT, ";", "set", "-w", "synchronize-panes", "on")
    tmux("copy-mode", "-t", "%1")
    texts = ["C-c", "-t x; kill-server #{pane_id} $(id);", "one\n\n二行目\nEnter\n\n👍", "長い文。" * 1024]
    for text in (*texts, "out\x1b[201~\r\x03\x9b"):
        telegram.say(text)
    assert heard(5) == [f"{text} " for text in (*texts, "out\\x1b[201~\n\\x03\\x9b")]
    assert tmux("capture-pane", "-p", "-t", "%0").strip() in ("#", "$")


@needs_tmux
def test_no_shell_and_no_dead_pane_gets_a_message_and_it_waits_for_the_agent(tmux, telegram, heard):
    tmux("send-keys", "-t", "%0", " ".join(AGENT), "Enter")  # This shell would take over when the agent ends.
    tmux("new-window", "-d", "sh", "-c", f"{' '.join(AGENT)} ; sh")
    tmux("new-window", "-d", *AGENT)
    eventually(lambda: ">" in tmux("capture-pane", "-p", "-t", "%2"))
    tmux("respawn-pane", "-k", "-t", "%2", "true")

    assert telegram.answer(telegram.say("hello"), notices.no_pane("input_box"))
    assert not any("telegram" in tmux("capture-pane", "-p", "-t", pane) for pane in ("%0", "%1", "%2"))
    tmux("respawn-pane", "-k", "-t", "%2", *AGENT)
    assert heard(1) == ["hello "]


@needs_tmux
def test_no_message_answers_a_dialog_or_joins_what_is_in_the_box(tmux, telegram, bridge, heard):
    tmux("new-window", "-d", *AGENT)
    assert telegram.answer(telegram.say("suddenly"), notices.NOT_SUBMITTED)
    assert telegram.answer(telegram.say("1"), notices.NO_INPUT_BOX)
    (bridge.folder / "dialog").unlink()
    assert heard(1) == ["1 "]

    assert telegram.answer(telegram.say("this is\nrefused"), notices.NOT_SUBMITTED)
    telegram.say("next")
    assert heard(3)[2] == "next "

    eventually(lambda: tmux("capture-pane", "-p", "-t", "%1").strip() == ">")
    tmux("send-keys", "-t", "%1", "my draft")
    assert telegram.answer(telegram.say("later"), notices.HAS_DRAFT)
    tmux("send-keys", "-t", "%1", "Enter")
    assert heard(5)[3:] == ["my draft", "later "]


@pytest.mark.parametrize(
    ("line", "program"),
    [
        ("claude --continue", "claude"),
        ("node --no-warnings /usr/bin/gemini", "gemini"),
        ("/v/bin/python3.11 /v/bin/anchorgate run --agent a -- /opt/claude", "claude"),
        ("python -m gateway run -- codex", "codex"),
        ("sh -c anchorgate run -- claude ; sh", "sh"),
        ("ssh host claude", "ssh"),
        ("python", ""),
    ],
)
def test_the_program_of_a_pane(line, program):
    assert program_of(line.split()) == program
