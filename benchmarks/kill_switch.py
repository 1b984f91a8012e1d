"""How fast a kill latches under load, and how soon a halt is verified: `python -m benchmarks.kill_switch`.

It needs root on Linux, with nft and cron. It moves into private PID, mount and network namespaces with
an empty /etc, /run and /var, so it can stop nothing but what it starts.
"""

import argparse
import asyncio
import json
import multiprocessing
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import httpx

from benchmarks.load import Driver, Target
from benchmarks.servers import Servers
from gateway.base.home import Home

_UID = 61001
_PROCESSES = 50
_AT_ONCE = 32
_ECHO, _AGENTS, _OPERATOR = 9001, 8470, 8471
_POLICY = "version: 1\nactions: [{id: echo, class: read, match: {tool: echo}}]"
_PRIVATE = f"""
ip link set lo up
for folder in /etc /run /var; do mount -t tmpfs -o mode=755 none $folder; done
mkdir -p /etc/anchorgate /var/spool/cron/crontabs /var/lib /run/memory
printf 'root:x:0:0::/:/bin/sh\\nagent:x:{_UID}:{_UID}::/run:/bin/sh\\n' > /etc/passwd
mount --bind "$1" /var/lib  # the warden's latch is synced to a real disk
echo '* * * * * true' > /var/spool/cron/crontabs/agent
head -c 10M /dev/zero > /run/memory/transcript
shift; "$@"
"""


def _start(servers: Servers, home: Path) -> tuple[httpx.Client, httpx.Client, Target]:
    (home / "gateway.yaml").write_text(f"upstreams: {{echo: {{url: 'http://127.0.0.1:{_ECHO}'}}}}")
    (home / "policy.yaml").write_text(_POLICY)
    command = [sys.executable, "-m", "gateway", "--home", str(home)]
    roles = {"stopped": "agent", "busy": "agent", "owner": "operator", "host": "warden"}
    tokens = {
        name: subprocess.check_output([*command, "token", "issue", name, "--role", role], text=True).strip()
        for name, role in roles.items()
    }
    settings = Path("/etc/anchorgate/warden.yaml")
    settings.write_text(json.dumps({"agents": {"stopped": {"user": "agent", "folders": ["/run/memory"]}}}))
    settings.with_suffix(".token").touch(0o600)
    settings.with_suffix(".token").write_text(tokens["host"])
    servers.start(_ECHO, sys.executable, "-m", "benchmarks.echo", _ECHO)
    servers.start(_AGENTS, *command, "serve")
    warden = servers.enter_context(subprocess.Popen([*command, "warden"], stderr=subprocess.DEVNULL))
    servers.callback(warden.terminate)
    busy = Target(_AGENTS, "/proxy/echo/x", tokens["busy"])
    return _client(_OPERATOR, tokens["owner"]), _client(_AGENTS, tokens["stopped"]), busy


def _client(port: int, token: str) -> httpx.Client:
    headers = {"authorization": f"Bearer {token}"}
    return httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=30)


def _load(target: Target) -> None:
    asyncio.run(Driver(target).latencies(_AT_ONCE, 3600))


def _verified(operator: httpx.Client, *names: str) -> None:
    while True:
        steps = operator.get("/v1/kill").json()["steps"]
        if failed := [step for step in steps if step["state"] == "failed"]:
            raise RuntimeError(failed)
        if {*names} <= {step["name"] for step in steps if step["state"] == "verified"}:
            return
        time.sleep(0.02)


def _round(operator: httpx.Client, agent: httpx.Client, latch: Path) -> dict[str, float]:
    spawn = f"for _ in $(seq {_PROCESSES}); do setsid -f sleep 600; done"
    subprocess.run(["sh", "-c", spawn], user=_UID, group=_UID, extra_groups=[], cwd="/", check=True)
    time.sleep(0.5)  # the warden is back in its long poll
    started = time.time()
    agent.post("/proxy/echo/x", json={}).raise_for_status()
    times = {"An allowed call, for scale": time.time() - started}
    started = time.time()
    operator.post("/v1/kill", json={"stage": 3, "agent": "stopped"}).raise_for_status()
    answered = time.time()
    # Calls are refused from before the file is written, so its time is an upper bound.
    times["Latched, and written to disk"] = latch.stat().st_mtime - started
    times["Answered: logged, calls cut, approvals void"] = answered - started
    if agent.post("/proxy/echo/x", json={}).status_code != 423:
        raise RuntimeError("a call was not stopped")
    _verified(operator, "latch", "network", "crontab", "processes")
    times["Halt verified"] = time.time() - started
    _verified(operator, "host")
    operator.post("/v1/resume").raise_for_status()
    _verified(operator, "host")
    return times


def _measure(rounds: int) -> None:
    with Servers() as servers:
        home = servers.folder()
        operator, agent, target = _start(servers, home)
        while not operator.get("/v1/kill").json()["wardens"][0]["answering"]:
            time.sleep(0.1)
        load = multiprocessing.Process(target=_load, args=(target,))
        load.start()
        servers.callback(load.terminate)
        times = defaultdict(list)
        for _ in range(rounds):
            for name, seconds in _round(operator, agent, Home(home).latch).items():
                times[name].append(1000 * seconds)
        if not load.is_alive():
            raise RuntimeError("the load ended early")
    print(f"| With {_AT_ONCE} calls at once | Median, ms | Slowest of {rounds}, ms |\n| --- | --- | --- |")
    for name, found in times.items():
        print(f"| {name} | {median(found):.0f} | {max(found):.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    rounds = parser.parse_args().rounds
    with Servers() as servers:
        private = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        inside = [sys.executable, "-c", f"from benchmarks.kill_switch import _measure; _measure({rounds})"]
        sys.exit(subprocess.call([*private, "sh", "-ec", _PRIVATE, "sh", servers.folder(), *inside]))


if __name__ == "__main__":
    main()
