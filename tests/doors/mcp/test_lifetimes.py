"""Restarts, and the lives of stdio servers. Processes are counted in a PID namespace that the test made."""

import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.doors.mcp.mcp_kit import STDIO, Fixture, Mcp, code, said
from tests.rig import eventually

needs_namespaces = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="needs root on Linux"
)

# Process 1 buries orphans and outlives the gateway, so that the kernel does not do the gateway's work.
INIT = "import os, subprocess, sys, signal\nsubprocess.Popen(sys.argv[1:])\nwhile True:\n"
INIT += " try: os.wait()\n except ChildProcessError: signal.pause()"
PRIVATE = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", sys.executable, "-S", "-c", INIT]
# A launcher, as npx is one. Its helper ignores both the end of its input and SIGTERM.
SERVER = r"""
(trap '' TERM; exec sleep 600) &
sed -un 's/.*"id":\([0-9]*\).*/{"jsonrpc":"2.0","id":\1,"result":{"protocolVersion":"2025-11-25"}}/p'
"""
LAUNCHED = ["sh", "-c", SERVER]


def processes(gateway):
    """The command of each process in the gateway's namespace or below, zombies too, by its id outside."""
    found = {}
    for process in psutil.Process(gateway.process.pid).children(recursive=True):
        with suppress(OSError):
            found[process.pid] = Path(f"/proc/{process.pid}/cmdline").read_text().split("\0")
    # The gateway's own workers, such as its indexer, start in their own time.
    return {pid: command for pid, command in found.items() if "gateway.server.children" not in command}


def helpers(gateway):
    return sum(command[0] == "sleep" for command in processes(gateway).values())


def test_a_session_outlives_a_restart_of_either_side_and_no_call_is_sent_twice(start):
    fixture = Fixture()
    try:
        urls = {"web": fixture.url, "node": f"{fixture.url}/like-node"}
        gateway = start(
            {"local": {"mcp": {"command": STDIO}}} | {k: {"mcp": {"url": v}} for k, v in urls.items()}
        )
        agent = gateway.agent()
        clients = [Mcp(agent, name, capabilities={"sampling": {}}) for name in ("web", "node", "local")]

        def all_work():
            for client in clients:
                assert json.loads(said(client.call("about")))["handshake"]["capabilities"] == {"sampling": {}}

        assert code(clients[0].call("crash")) == "outcome_unknown"
        fixture.stop()
        assert code(clients[0].call("echo")) == "upstream_unreachable"
        fixture.start()
        all_work()
        assert (len(fixture.seen("crash")), len(fixture.seen("about"))) == (0, 2)
        sessions = fixture.state()["sessions"]
        gateway.restart()
        all_work()
        assert fixture.state()["sessions"] == sessions
    finally:
        fixture.stop()


@needs_namespaces
def test_after_200_clients_drop_uncleanly_the_process_count_is_back(start):
    gateway = start(
        {"sh": {"mcp": {"command": LAUNCHED, "max_processes": 100, "idle": "2s"}}}, prefix=PRIVATE
    )
    agent, before = gateway.agent(), processes(gateway)

    def drop(number):
        client = Mcp(agent, "sh")
        if number % 2:
            with client.stream():
                pass
        return 0 if number % 20 else helpers(gateway)

    first = Mcp(agent, "sh")
    with ThreadPoolExecutor(4) as clients:
        assert 1 < max(clients.map(drop, range(199))) <= 100
    assert eventually(lambda: processes(gateway) == before)
    assert "result" in first.ask("ping")


@needs_namespaces
def test_processes_end_with_their_client_their_agents_isolation_and_a_killed_gateway(start):
    gateway = start({"sh": {"mcp": {"command": LAUNCHED}}}, prefix=PRIVATE)
    [pid] = (pid for pid, command in processes(gateway).items() if command[1:3] == ["-m", "gateway"])
    dies, isolated, stays = (Mcp(gateway.agent(), "sh") for _ in range(3))
    assert eventually(lambda: helpers(gateway) == 3)
    with dies.stream():
        pass
    gateway.kill(2, agent=isolated.agent.name)
    assert eventually(lambda: helpers(gateway) == 1)
    assert "result" in stays.ask("ping") and helpers(gateway) == 1
    os.kill(pid, signal.SIGKILL)
    assert eventually(lambda: len(processes(gateway)) == 1)
