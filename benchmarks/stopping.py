"""How soon a kill and another agent's call are answered under each load: `python -m benchmarks.stopping`.

Each load gets a fresh gateway on loopback, and is made by a process of its own. No warden runs, so a kill
stops nothing but calls. The exit status is 1 if any answer took longer than the goal.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import resource
import shutil
import ssl
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import httpx
import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from benchmarks.servers import Servers, free_port
from benchmarks.stopping_loads import LOADS, Load, Scene
from gateway.base.home import Home

_GOAL = 0.5
_PAUSE = 0.1
_PATIENCE = 60
_ROLES = {"loud": "agent", "other": "agent", "stopped": "agent", "chat": "channel", "owner": "operator"}
_POLICY = """\
version: 1
include: [coding]
actions:
  - {id: bench-echo, class: read, match: {tool: [echo, look]}}
  - {id: bench-post, class: outbound, match: {tool: post}}
"""


def _command(home: Home, *words: object) -> list[str]:
    return [sys.executable, "-m", "gateway", "--home", str(home.root), *map(str, words)]


def _prepare(home: Home, settings: dict[str, object]) -> dict[str, str]:
    home.settings.write_text(json.dumps(settings))
    home.policy.write_text(_POLICY)
    issue = _command(home, "token", "issue")
    return {
        name: subprocess.check_output([*issue, name, "--role", role], text=True).strip()
        for name, role in _ROLES.items()
    }


def _certificate(file: Path) -> dict[str, str]:
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    public = builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
    file.write_bytes(public + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return {"certificate": str(file), "key": str(file)}


def _blocked_console(servers: Servers) -> int:
    reading, writing = os.pipe()
    servers.callback(os.close, reading)
    servers.callback(os.close, writing)
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writing, b".")
    os.set_blocking(writing, True)
    return writing


def _serve(servers: Servers, home: Home, tokens: dict[str, str], load: Load) -> Scene:
    names, output = (
        ("agent", "operator", "proxy"),
        servers.enter_context((servers.folder() / "out").open("w+")),
    )
    console = _blocked_console(servers) if load.needs == "a blocked console" else output.fileno()
    command = _command(home, "serve", *(f"--{name}-port=0" for name in names))
    process = servers.enter_context(subprocess.Popen(command, stdout=console, stderr=console))
    servers.callback(_end, psutil.Process(process.pid))
    deadline = time.monotonic() + _PATIENCE
    # The two children are the indexer and the watchdog.
    while not home.addresses.exists() or len(psutil.Process(process.pid).children()) < 2:
        if process.poll() is not None or time.monotonic() > deadline:
            output.seek(0)
            raise RuntimeError(f"the gateway did not start: {output.read()}")
        time.sleep(0.1)
    servers.processes[0] = psutil.Process(process.pid)
    servers.settle(0)
    urls = json.loads(home.addresses.read_bytes())
    agent, operator, proxy = (int(urls[name].rpartition(":")[2]) for name in names)
    return Scene(home, process.pid, tokens, agent, operator, proxy, has_tls=load.needs == "TLS")


def _end(gateway: psutil.Process) -> None:
    """Its children go with it, or they would work off their backlog during the next load."""
    for process in (gateway, *gateway.children(recursive=True)) if gateway.is_running() else ():
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _apply(load: Load, scene: Scene, pipe: Connection) -> None:
    """It says when the load is on, and when it is told to end, what answers the load has had."""

    async def run() -> None:
        work = asyncio.create_task(load.run(scene))
        await asyncio.wait([work, asyncio.create_task(scene.is_on.wait())], return_when="FIRST_COMPLETED")
        pipe.send("on")
        await asyncio.to_thread(pipe.recv)
        pipe.send(repr(work.exception()) if work.done() and work.exception() else scene.answers)
        pipe.recv()  # The load holds on to what it has until it is ended.

    asyncio.run(run())


def _sample(scene: Scene, load: Load, seconds: float) -> tuple[list[float], list[float]]:
    """Each request opens a new connection, as a command in an emergency does."""
    unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE

    def timed(url: str, name: str, body: object, expected: tuple[int, ...]) -> float:
        headers = {"authorization": f"Bearer {scene.tokens[name]}"}
        with httpx.Client(headers=headers, timeout=_PATIENCE, verify=unchecked, trust_env=False) as client:
            started = time.perf_counter()
            try:
                reply = client.post(url, json=body)
            except httpx.TransportError:
                return float("inf")
            return time.perf_counter() - started if reply.status_code in expected else float("inf")

    kill = f"{'https' if scene.has_tls else 'http'}://127.0.0.1:{scene.operator_port}/v1/kill"
    call = f"http://127.0.0.1:{scene.agent_port}/proxy/echo/x"
    served = (200, 503) if load.needs == "PostgreSQL" else (200,)  # A replica without its lease refuses.
    kills, calls, deadline = [], [], time.monotonic() + seconds * load.times_as_long
    while time.monotonic() < deadline:
        kills.append(timed(kill, "owner", {"stage": 3, "agent": "stopped"}, (200,)))
        time.sleep(_PAUSE)
        calls.append(timed(call, "other", {"text": "word " * 40}, served))
        time.sleep(_PAUSE)
    return kills, calls


def _measure(load: Load, scene: Scene, seconds: float) -> bool:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_apply, args=(load, scene, theirs))
    process.start()
    try:
        if not ours.poll(_PATIENCE):
            raise RuntimeError(f"{load.title}: the load did not start")
        ours.recv()
        kills, calls = _sample(scene, load, seconds)
        ours.send("end")
        if not isinstance(answers := ours.recv(), Counter):
            raise RuntimeError(f"{load.title}: the load failed with {answers}")
    finally:
        process.kill()
        process.join()
    cells = (f"{1000 * median(times):.0f} / {1000 * max(times):.0f}" for times in (kills, calls))
    print(f"| {load.title} | {' | '.join(cells)} |", flush=True)
    print(f"    {len(kills)} rounds; the load got {dict(answers)}", file=sys.stderr)
    return max(*kills, *calls) <= _GOAL


def _run(load: Load, template: Home, tokens: dict[str, str], seconds: float, database: str | None) -> bool:
    settings = json.loads(template.settings.read_text())
    with Servers() as servers:
        home = Home(servers.folder())
        shutil.copytree(template.root, home.root, dirs_exist_ok=True)
        relay = None
        if load.needs == "TLS":
            settings["listen"] = {"operator_tls": _certificate(home.root / "tls.pem")}
        elif load.needs == "PostgreSQL":
            url, port = urlsplit(str(database)), free_port()
            servers.start(port, sys.executable, "-m", "benchmarks.stopping_loads", port, url.port or 5432)
            relay = servers.processes[port]
            servers.callback(relay.resume)
            netloc = f"{url.netloc.rpartition('@')[0]}@127.0.0.1:{port}"
            settings["database"] = url._replace(netloc=netloc).geturl()
        home.settings.write_text(json.dumps(settings))
        scene = _serve(servers, home, tokens, load)
        scene.database_relay = relay
        return _measure(load, scene, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4, help="For each load.")
    parser.add_argument(
        "--database", help="An empty PostgreSQL on 127.0.0.1. Without it, that load is left out."
    )
    parser.add_argument("--only", default="", help="Only the loads whose title has these words.")
    options = parser.parse_args()
    most_files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1] % 2**63, 16_384)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    loads = [each for each in LOADS if options.database or each.needs != "PostgreSQL"]
    with Servers() as servers:
        echo = servers.start(port := free_port(), sys.executable, "-m", "benchmarks.echo", port)
        template = Home(servers.folder())
        upstreams = {"echo": {"url": f"http://127.0.0.1:{echo}"}}
        tokens = _prepare(template, {"wait": "0s", "upstreams": upstreams, "channels": {"chat": {}}})
        print("| Load | Kill: median / slowest, ms | Another agent's call, ms |\n| --- | --- | --- |")
        met = [
            _run(load, template, tokens, options.seconds, options.database)
            for load in loads
            if options.only in load.title
        ]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
