"""What `anchorgate run` adds to a start and to a call, and how soon a halt ends a detached child.

Run `python -m benchmarks.sandbox` as an ordinary user. It uses a throw-away home, and starts no agent.
"""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

import httpx
import psutil

from benchmarks.servers import Servers
from gateway.base.home import Home
from gateway.sandbox import bubblewrap

_STARTS = 20
_CALL_ROUNDS = 10
_HALTS = 10
_POLICY = "version: 1\ninclude: [coding]\nactions: [{id: look, class: read, match: {tool: look}}]\n"
_CLIENT = """
import http.client, json, os, time
address = os.environ["ANCHORGATE_URL"].removeprefix("http://")
headers = {"authorization": "Bearer " + os.environ["ANCHORGATE_AGENT_TOKEN"]}
headers["content-type"] = "application/json"
took, kept = {"a kept connection": [], "a new connection": []}, http.client.HTTPConnection(address)
for _ in range(100):
    for name, connection in zip(took, (kept, http.client.HTTPConnection(address))):
        started = time.perf_counter()
        connection.request("POST", "/v1/calls", b'{"tool": "look"}', headers)
        with connection.getresponse() as response:
            assert response.read() and response.status == 200
        took[name].append(time.perf_counter() - started)
print(json.dumps(took))
"""
_DETACHING = "(setsid sleep 987 &); echo started; exec sleep 600"


def main() -> None:
    with Servers() as servers:
        folder = servers.folder()
        home, work = Home(folder / "gateway"), folder / "work"
        home.root.mkdir()
        work.mkdir()
        os.environ.pop("CLAUDE_CONFIG_DIR", None)
        os.environ.update(HOME=str(folder), ANCHORGATE_HOME=str(home.root))
        anchorgate = str(Path(sys.executable).with_name("anchorgate"))
        operator = subprocess.check_output(
            [anchorgate, "token", "issue", "me", "--role", "operator"], text=True
        )
        port, token = servers.gateway("", _POLICY, home)
        servers.settle(port)
        run = [anchorgate, "run", "--workspace", str(work), "--yes"]
        _starts(run)
        outside = {"ANCHORGATE_URL": f"http://127.0.0.1:{port}", "ANCHORGATE_AGENT_TOKEN": token}
        _calls(run, outside, lambda: servers.settle(port))
        headers = {"authorization": f"Bearer {operator.strip()}"}
        with httpx.Client(
            base_url=str(home.announced("operator")), headers=headers, trust_env=False
        ) as client:
            _halts(run, client)


def _starts(run: list[str]) -> None:
    commands = {
        "true": ["true"],
        "bubblewrap alone": [bubblewrap.find(), "--unshare-all", "--ro-bind", "/", "/", "true"],
        "anchorgate --version": [run[0], "--version"],
        "run": [*run, "--", "true"],
        "run, with a harness's files": [*run, "--harness", "claude-code", "--", "true"],
    }
    took = defaultdict(list)
    for _ in range(1 + _STARTS):
        for name, command in commands.items():
            started = time.perf_counter()
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
            took[name].append(time.perf_counter() - started)
    for name, (_first, *times) in took.items():
        _show(f"From start to exit, {name}", times)


def _calls(run: list[str], outside: dict[str, str], settle: Callable[[], object]) -> None:
    client = [str(Path(sys.executable).resolve()), "-c", _CLIENT]
    took: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(_CALL_ROUNDS):
        for place, command in {"outside": client, "inside": [*run, "--", *client]}.items():
            settle()
            printed = subprocess.check_output(command, stdin=subprocess.DEVNULL, env=os.environ | outside)
            for name, times in json.loads(printed).items():
                took[name][place] += times
    for name, by_place in took.items():
        without, within = (1000 * median(by_place[place]) for place in ("outside", "inside"))
        print(
            f"A call on {name}: {without:.2f} ms outside, {within:.2f} inside, ratio {within / without:.2f}"
        )


def _halts(run: list[str], operator: httpx.Client) -> None:
    took = []
    for _ in range(_HALTS):
        command, nothing = [*run, "--", "sh", "-c", _DETACHING], subprocess.DEVNULL
        with subprocess.Popen(command, stdin=nothing, stdout=subprocess.PIPE, stderr=nothing) as agent:
            assert agent.stdout
            agent.stdout.readline()
            time.sleep(0.2)
            inside = psutil.Process(agent.pid).children(recursive=True)
            (detached,) = (each for each in inside if each.cmdline() == ["sleep", "987"])
            started = time.perf_counter()
            operator.post("/v1/kill", json={"stage": 3}).raise_for_status()
            detached.wait(10)
            took.append(time.perf_counter() - started)
        operator.post("/v1/resume").raise_for_status()
    _show("From a halt to the end of a detached child", took)


def _show(what: str, times: list[float]) -> None:
    print(f"{what}: median {1000 * median(times):.0f} ms, worst {1000 * max(times):.0f}")


if __name__ == "__main__":
    main()
