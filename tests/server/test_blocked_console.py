"""A console that nobody reads stops nothing."""

import json
import os
import pty
import signal
import subprocess
import sys
import termios
from contextlib import suppress

import pytest

from tests.rig import Gateway, eventually, forks, mail

FLOOD = """
import logging, sys
from gateway.base.console import log_to_console
log_to_console()
for number in range(50_000):
    logging.warning("line %d %s", number, "x" * 100)
print("all logged", flush=True)
sys.stdin.read()
raise RuntimeError("and a traceback")
"""


def fill(pipe):
    os.set_blocking(pipe, False)
    with suppress(BlockingIOError):
        while True:
            os.write(pipe, b".")
    os.set_blocking(pipe, True)


@pytest.fixture(params=["a full pipe", "a terminal after Ctrl-S"])
def blocked_console(request):
    reading, writing = os.pipe() if request.param == "a full pipe" else pty.openpty()
    fill(writing) if request.param == "a full pipe" else termios.tcflow(writing, termios.TCOOFF)
    with os.fdopen(reading), os.fdopen(writing, "w") as console:
        yield console


def flooding():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", FLOOD], text=True, **pipes)


def test_lines_that_do_not_fit_are_dropped_and_counted():
    with flooding() as process:
        assert process.stdout.readline() == "all logged\n"
        shown = 0
        while "are missing here" not in (line := process.stderr.readline()):
            assert f" line {shown} " in line
            shown += 1
        assert shown + int(line.split()[0]) == 50_000
        assert "RuntimeError: and a traceback" in process.communicate("")[1]


def test_a_process_that_fails_still_ends():
    with flooding() as process:
        process.stdin.close()
        assert process.wait(60) == 1


def test_the_gateway_starts_serves_stops_agents_and_ends(tmp_path, upstream, blocked_console):
    gateway = Gateway(tmp_path / "home", mail.settings(upstream), mail.POLICY)
    agent_token, operator_token = gateway.issue("bot", "agent"), gateway.issue("me", "operator")
    home = gateway.home
    words = ["serve", "--home", str(home.root), "--agent-port=0", "--operator-port=0", "--proxy-port=0"]
    process = forks.start(words, {**os.environ, "MAIL_KEY": mail.KEY}, (blocked_console,) * 3)
    try:
        urls = eventually(lambda: home.addresses.exists() and json.loads(home.addresses.read_text()))
        agent = gateway.client(urls["agent"], agent_token)
        assert agent.post("/proxy/mail/send", json=mail.MAIL).status_code == 428  # The console is told of it.
        assert agent.get("/proxy/mail/messages").status_code == 200
        assert gateway.command("kill", token=operator_token).returncode == 0
        assert agent.get("/proxy/mail/messages").status_code == 423
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
    finally:
        process.kill()
        gateway.close()
