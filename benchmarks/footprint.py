"""Memory over many calls, start-up on the log that they leave, and large bodies.

`python -m benchmarks.footprint` needs root on Linux, twenty minutes on two cores, and a few GB of disk.
"""

import argparse
import re
import time
from pathlib import Path
from statistics import median

import httpx
import psutil
import uvloop

from benchmarks import peers
from benchmarks.doors import AT_ONCE, HTTP_PATH, Stage
from benchmarks.load import Driver, Target
from benchmarks.servers import Servers
from gateway.base.home import Home

_MIB = 2**20
_MARKS = 5
_SIZES = (1, 5, 10)  # MiB


async def _memory(servers: Servers, stage: Stage, calls: int) -> None:
    drivers = [await Driver(target).open() for target in (stage.http(), stage.mcp())]
    serving, made = servers.processes[stage.port], 0
    print("| Calls, on both doors | Serving process, MiB | Indexer and watchdog, MiB |\n| --- | --- | --- |")
    for mark in (calls // 100, *(calls * step // _MARKS for step in range(1, _MARKS + 1))):
        while made < mark:
            for driver in drivers:
                made += len(await driver.latencies(AT_ONCE, 1))
        children = " + ".join(f"{each.memory_info().rss / _MIB:.0f}" for each in serving.children())
        print(f"| {made:,} | {serving.memory_info().rss / _MIB:.1f} | {children} |", flush=True)


def _start_up(servers: Servers, home: Home) -> float:
    """From the command to the first answer."""
    with httpx.Client(timeout=60, trust_env=False) as client:
        started = time.perf_counter()
        port = servers.serve(home)
        client.get(f"http://127.0.0.1:{port}/healthz").raise_for_status()
        took = time.perf_counter() - started
    _stop(servers.processes[port])
    return took


def _stop(process: psutil.Process) -> None:
    process.terminate()
    process.wait()


async def _large_bodies(servers: Servers) -> None:
    stage = Stage.start(servers)
    targets = {
        "Anchorgate, HTTP": stage.http(),
        "Anchorgate, MCP": stage.mcp(),
        "mitmproxy": Target(peers.mitmproxy(servers, stage.echo), HTTP_PATH),
    }
    print(f"| JSON there and back: ms, and peak MiB added | {' | '.join(f'{size} MiB' for size in _SIZES)} |")
    print("| --- " * (len(_SIZES) + 1) + "|")
    for name, target in targets.items():
        driver, status = await Driver(target).open(), Path(f"/proc/{servers.processes[target.port].pid}")
        cells = []
        for size in _SIZES:
            (status / "clear_refs").write_text("5")  # the peak starts again from what is in use now
            before = _peak(status)
            times = [(await driver.latencies(1, 0, words=size * _MIB // 5))[0] for _ in range(5)]
            cells.append(f"{1000 * median(times):.0f}, {(_peak(status) - before) / _MIB:.0f}")
            servers.settle(target.port)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def _peak(process: Path) -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    calls = parser.parse_args().calls
    peers.enter_namespaces("mitmproxy")
    with Servers() as servers:
        unused, stage = Stage.start(servers), Stage.start(servers)
        uvloop.run(_memory(servers, stage, calls))
        for each in (unused, stage):
            _stop(servers.processes[each.port])
        size = sum(file.stat().st_size for file in stage.home.log.glob("*.jsonl"))
        rounds = [(_start_up(servers, unused.home), _start_up(servers, stage.home)) for _ in range(5)]
        empty, full = map(median, zip(*rounds, strict=True))
        print(f"\nStart-up: {empty:.2f} s on an empty log, {full:.2f} s on {size / _MIB:,.0f} MiB.\n")
    with Servers() as servers:
        uvloop.run(_large_bodies(servers))


if __name__ == "__main__":
    main()
