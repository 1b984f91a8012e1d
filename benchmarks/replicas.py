"""How soon does a kill on one replica stop another? The peer is the same kill on the replica that is asked.

    python -m benchmarks.replicas --database postgresql://…/EMPTY [--rounds N]

Each replica is called without pause. The time runs from sending the kill to that replica's first refusal.
"""

import argparse
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import httpx

from benchmarks.servers import Servers, free_port
from gateway.base.home import Home

_POLICY = "version: 1\nactions: [{id: look, class: read, match: {tool: look}}]"


def start(servers: Servers, database: str, name: str) -> tuple[httpx.Client, httpx.Client]:
    """An agent's client, and an operator's."""
    home, ports = Home(servers.folder()), (free_port(), free_port())
    home.settings.write_text(f'database: "{database}"\nreplica: {name}\n')
    home.policy.write_text(_POLICY)
    command = [sys.executable, "-m", "gateway", "--home", str(home.root)]
    clients = []
    for role, port in zip(("agent", "operator"), ports, strict=True):
        words = ["token", "issue", f"{role}-{name}", "--role", role, "--recover"]
        token = subprocess.check_output([*command, *words], text=True, stderr=subprocess.DEVNULL).strip()
        headers = {"authorization": f"Bearer {token}"}
        client = httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False
        )
        clients.append(servers.enter_context(client))
    flags = ("--agent-port", ports[0], "--operator-port", ports[1], "--proxy-port", 0)
    servers.start(ports[1], *command, "serve", *flags)
    return clients[0], clients[1]


def first_refusal(agent: httpx.Client, running: threading.Event) -> float:
    while True:
        reply = agent.post("/v1/calls", json={"tool": "look", "args": {}})
        if reply.status_code == 423 and running.is_set():
            return time.perf_counter()
        if reply.status_code != 423:
            reply.raise_for_status()
            running.set()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", required=True, help="An empty one, on loopback.")
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    times: dict[str, list[float]] = {"asked": [], "other": []}
    with Servers() as servers, ThreadPoolExecutor() as pool:
        agents, operators = zip(*(start(servers, options.database, name) for name in times), strict=True)
        for _ in range(options.rounds):
            running = [threading.Event() for _ in agents]
            refusals = pool.map(first_refusal, agents, running)
            if not all(each.wait(60) for each in running):
                sys.exit("A replica does not serve.")
            began = time.perf_counter()
            operators[0].post("/v1/kill", json={"stage": 3}).raise_for_status()
            for taken, refused in zip(times.values(), refusals, strict=True):
                taken.append((refused - began) * 1000)
            operators[0].post("/v1/resume").raise_for_status()
            time.sleep(0.5)  # for the snapshots to end
    for name, taken in times.items():
        print(f"The {name} replica: median {median(taken):.0f} ms, worst {max(taken):.0f} ms")
    print(f"Ratio of the medians: {median(times['other']) / median(times['asked']):.1f}")


if __name__ == "__main__":
    main()
