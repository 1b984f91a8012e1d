"""What an allowed call costs at the HTTP and MCP doors, beside peers in one run. `make bench` runs it."""

import argparse
import asyncio
import json
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from statistics import mean, median, quantiles

import psutil
import uvloop

from benchmarks import peers
from benchmarks.load import Driver, Target
from benchmarks.servers import Servers, free_port
from gateway.base.home import Home
from gateway.diagnosis.provenance.history import History
from gateway.upstream.mcp.wire import HANDSHAKE_VERSIONS, STATELESS_VERSION

AT_ONCE = 32
HTTP_PATH = "/thing7/search"
RULES = 200
_SLOW_CALLS, _SLOW_SECONDS = 500, 5
_HANDSHAKE = HANDSHAKE_VERSIONS[0]
_OURS, _CHAINED = "Anchorgate", "mcp-proxy, two chained"
_OURS_TO_STDIO, _THEIRS_TO_STDIO = "Anchorgate, to stdio", "mcp-proxy, to stdio"
_WARM_UP_SECONDS = 4  # by then the indexer and the watchdog have started
_NEEDED = {
    "mcp": ["mcp-proxy", "fastmcp"],
    "http": ["mitmproxy"],
    "held": ["mcp-proxy"],
    "slow": ["mcp-proxy"],
}


def policy(rules: int = RULES) -> str:
    """Half for an HTTP service and half for MCP tools."""
    matches = [
        {"tool": ["web.echo", "local.echo"]},
        *({"tool": f"web.tool{n}"} for n in range(rules // 2 - 1)),
        *({"tool": "echo", "method": "POST", "path": f"/thing{n}/**"} for n in range(rules // 2)),
    ]
    actions = [{"id": f"r{n}", "class": "read", "match": match} for n, match in enumerate(matches)]
    return json.dumps({"version": 1, "actions": actions})


@dataclass(frozen=True)
class Stage:
    """The gateway as shipped, with the echo server behind it as an upstream of each kind."""

    echo: int
    port: int
    token: str
    home: Home

    @classmethod
    def start(cls, servers: Servers) -> "Stage":
        echo, home = free_port(), Home(servers.folder())
        servers.start(echo, sys.executable, "-m", "benchmarks.echo", echo)
        upstreams = {
            "echo": {"url": f"http://127.0.0.1:{echo}"},
            "web": {"mcp": {"url": f"http://127.0.0.1:{echo}/mcp"}},
            "local": {"mcp": {"command": [sys.executable, "-m", "benchmarks.mcp_echo"]}},
        }
        return cls(echo, *servers.gateway(json.dumps({"upstreams": upstreams}), policy(), home), home)

    def http(self) -> Target:
        return Target(self.port, f"/proxy/echo{HTTP_PATH}", self.token)

    def mcp(self, upstream: str = "web", revision: str = _HANDSHAKE) -> Target:
        return Target(self.port, f"/mcp/{upstream}", self.token, revision)


def _mcp_at(port: int, revision: str = _HANDSHAKE) -> Target:
    return Target(port, "/mcp", revision=revision)


@dataclass
class _Figures:
    driver: Driver
    port: int
    alone: list[float] = field(default_factory=list)
    rates: list[float] = field(default_factory=list)
    cpu_per_call: list[float] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return median(self.rates)

    def added(self, direct: "_Figures", percentile: int) -> float:
        """In milliseconds."""
        own, floor = (quantiles(each.alone, n=100)[percentile - 1] for each in (self, direct))
        return 1000 * (own - floor)


async def _compare(
    servers: Servers, stage: Stage, targets: dict[str, Target], options: argparse.Namespace
) -> dict[str, _Figures]:
    """Measure the targets and print their table. The rounds are interleaved, so noise slows all alike."""
    found = {name: _Figures(await Driver(each).open(), each.port) for name, each in targets.items()}
    for name, figures in found.items():
        await figures.driver.latencies(4, _WARM_UP_SECONDS if name == _OURS else 0.3)
    ours = [figures for figures in found.values() if figures.port == stage.port]
    others = [figures for figures in found.values() if figures.port != stage.port]
    servers.settle(stage.port)
    for _ in range(options.rounds):
        for figures in (*others, *ours):  # Ours come last, so that their background work slows no peer.
            figures.alone += await figures.driver.latencies(1, options.seconds)
        servers.settle(stage.port)
        for figures in found.values():
            cpu = servers.cpu_seconds(figures.port)
            calls, rate = await _burst(figures.driver, options.seconds)
            cpu_when_done = servers.settle if figures.port == stage.port else servers.cpu_seconds
            figures.rates.append(rate)
            figures.cpu_per_call.append((cpu_when_done(figures.port) - cpu) / calls)
    _head(
        "In the middle", "Added p50 / p99, ms", f"Calls/s, {AT_ONCE} at once", "Ours to it", "CPU, ms a call"
    )
    for name, figures in found.items():
        if name != "direct":
            p50, p99 = (figures.added(found["direct"], percentile) for percentile in (50, 99))
            ratio, cpu = found[_OURS].rate / figures.rate, 1000 * median(figures.cpu_per_call)
            _row(name, f"{p50:.2f} / {p99:.1f}", f"{figures.rate:,.0f}", f"{ratio:.2f}", f"{cpu:.2f}")
    print()
    return found


async def _burst(driver: Driver, seconds: float) -> tuple[int, float]:
    """How many calls were made, and how many a second."""
    started = time.perf_counter()
    calls = len(await driver.latencies(AT_ONCE, seconds))
    return calls, calls / (time.perf_counter() - started)


async def _mcp(servers: Servers, stage: Stage, options: argparse.Namespace) -> None:
    targets = {
        "direct": _mcp_at(stage.echo),
        _OURS: stage.mcp(),
        f"Anchorgate, {STATELESS_VERSION}": stage.mcp(revision=STATELESS_VERSION),
        _CHAINED: _mcp_at(peers.mcp_proxy(servers, stage.echo)),
        f"fastmcp, {STATELESS_VERSION}": _mcp_at(peers.fastmcp(servers, stage.echo), STATELESS_VERSION),
        _OURS_TO_STDIO: stage.mcp("local"),
        _THEIRS_TO_STDIO: _mcp_at(peers.mcp_proxy(servers, None)),
    }
    found = await _compare(servers, stage, targets, options)
    ours, theirs, direct = found[_OURS], found[_CHAINED], found["direct"]
    print(f"MCP over HTTP, calls a second: {ours.rate / theirs.rate:.2f} times mcp-proxy's")
    for percentile in (50, 99):
        ratio = ours.added(direct, percentile) / theirs.added(direct, percentile)
        print(f"MCP over HTTP, added p{percentile}: {ratio:.2f} of mcp-proxy's")
    ratio = found[_OURS_TO_STDIO].rate / found[_THEIRS_TO_STDIO].rate
    print(f"MCP to stdio, calls a second: {ratio:.2f} times mcp-proxy's")


async def _http(servers: Servers, stage: Stage, options: argparse.Namespace) -> None:
    others = {"mitmproxy": peers.mitmproxy, "bare relay": peers.bare_relay, "nginx": peers.nginx}
    targets = {
        "direct": Target(stage.echo, HTTP_PATH),
        _OURS: stage.http(),
        **{name: Target(start(servers, stage.echo), HTTP_PATH) for name, start in others.items()},
    }
    found = await _compare(servers, stage, targets, options)
    print(f"HTTP, calls a second: {found[_OURS].rate / found['mitmproxy'].rate:.2f} times mitmproxy's")


async def _held(servers: Servers, stage: Stage, options: argparse.Namespace) -> None:
    """One long run, in which background work cannot be put off. mcp-proxy runs before it and after it."""
    targets = (stage.mcp(), _mcp_at(peers.mcp_proxy(servers, stage.echo)))
    ours, theirs = [await Driver(target).open() for target in targets]
    serving, history, lags = servers.processes[stage.port], History(stage.home), [0.0]
    await theirs.latencies(4, 0.3)
    await ours.latencies(4, _WARM_UP_SECONDS)
    servers.settle(stage.port)
    _, before = await _burst(theirs, options.held / 10)
    cpu, running = _cpu_by_part(serving), asyncio.create_task(_burst(ours, options.held))
    while not running.done():
        await asyncio.wait([running], timeout=1)
        lags.append(await asyncio.to_thread(history.lag))
    (calls, rate), ended = running.result(), time.perf_counter()
    servers.settle(stage.port)
    catching_up, cpu = time.perf_counter() - ended, _cpu_by_part(serving) - cpu
    _, after = await _burst(theirs, options.held / 10)
    _head("Part of the gateway", "CPU, ms a call", "Share")
    for part, seconds in cpu.most_common():
        _row(part, f"{1000 * seconds / calls:.2f}", f"{seconds / cpu.total():.0%}")
    ratio = rate / mean((before, after))
    print(f"\nMCP over HTTP, held for {options.held:g} s: {rate:,.0f} calls/s, {ratio:.2f} times mcp-proxy's")
    print(
        f"The index was at most {max(lags):.1f} s behind, and all was idle {catching_up:.0f} s after the end."
    )


def _cpu_by_part(serving: psutil.Process) -> Counter[str]:
    spent: dict[str, float] = dict.fromkeys(("event loop", "log and other threads"), 0)
    for thread in serving.threads():
        part = "event loop" if thread.id == serving.pid else "log and other threads"
        spent[part] += thread.user_time + thread.system_time
    for child in serving.children():
        part = "watchdog" if "gateway.diagnosis.watch" in child.cmdline() else "indexer"
        spent[part] = sum(child.cpu_times()[:2])
    return Counter(spent)


async def _slow(servers: Servers, stage: Stage, _options: argparse.Namespace) -> None:
    targets = {
        _OURS: stage.mcp(),
        _CHAINED: _mcp_at(peers.mcp_proxy(servers, stage.echo)),
        _OURS_TO_STDIO: stage.mcp("local"),
        _THEIRS_TO_STDIO: _mcp_at(peers.mcp_proxy(servers, None)),
    }
    _head("In the middle", f"{_SLOW_CALLS} calls of {_SLOW_SECONDS} s at once, s")
    for name, target in targets.items():
        driver, started = await Driver(target).open(), time.perf_counter()
        await driver.latencies(_SLOW_CALLS, 0, sleep=_SLOW_SECONDS)
        _row(name, f"{time.perf_counter() - started:.1f}")


def _head(*cells: str) -> None:
    _row(*cells)
    _row(*["---"] * len(cells))


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parts = {"mcp": _mcp, "http": _http, "held": _held, "slow": _slow}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1, help="for each measurement of a round")
    parser.add_argument("--held", type=float, default=60, metavar="SECONDS")
    options = parser.parse_args()
    peers.enter_namespaces(*_NEEDED[options.part])
    with Servers() as servers:
        uvloop.run(parts[options.part](servers, Stage.start(servers), options))


if __name__ == "__main__":
    main()
