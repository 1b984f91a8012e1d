"""What an allowed call costs at the HTTP and MCP doors, beside peers in one run: `make bench`."""

import argparse
import json
import sys
import time
from dataclasses import dataclass, field
from statistics import median, quantiles

import uvloop

from benchmarks import peers
from benchmarks.load import Driver, Target
from benchmarks.servers import Servers, free_port
from gateway.base.home import Home
from gateway.upstream.mcp.wire import HANDSHAKE_VERSIONS, STATELESS_VERSION

AT_ONCE = 32
HTTP_PATH = "/thing7/search"
RULES = 200
_SLOW_CALLS, _SLOW_SECONDS = 500, 5
_MCP_ECHO = (sys.executable, "-m", "benchmarks.mcp_echo")
_HANDSHAKE = HANDSHAKE_VERSIONS[0]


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
    """The gateway as shipped, with an echo server of each kind behind it."""

    http_echo: int
    mcp_echo: int
    port: int
    token: str
    home: Home

    @classmethod
    def start(cls, servers: Servers) -> "Stage":
        http, mcp, home = free_port(), free_port(), Home(servers.folder())
        servers.start(http, sys.executable, "-m", "benchmarks.echo", http)
        servers.start(mcp, *_MCP_ECHO, mcp)
        upstreams = {
            "echo": {"url": f"http://127.0.0.1:{http}"},
            "web": {"mcp": {"url": f"http://127.0.0.1:{mcp}/mcp"}},
            "local": {"mcp": {"command": _MCP_ECHO}},
        }
        return cls(http, mcp, *servers.gateway(json.dumps({"upstreams": upstreams}), policy(), home), home)

    def http(self) -> Target:
        return Target(self.port, f"/proxy/echo{HTTP_PATH}", self.token)

    def mcp(self, upstream: str = "web", revision: str = _HANDSHAKE) -> Target:
        return Target(self.port, f"/mcp/{upstream}", self.token, revision)


def _http(servers: Servers, stage: Stage) -> dict[str, Target]:
    others = {"mitmproxy": peers.mitmproxy, "bare relay": peers.bare_relay, "nginx": peers.nginx}
    return {
        "direct": Target(stage.http_echo, HTTP_PATH),
        "Anchorgate": stage.http(),
        **{name: Target(start(servers, stage.http_echo), HTTP_PATH) for name, start in others.items()},
    }


def _mcp(servers: Servers, stage: Stage) -> dict[str, Target]:
    def at(port: int, revision: str = _HANDSHAKE) -> Target:
        return Target(port, "/mcp", revision=revision)

    echo = stage.mcp_echo
    return {
        "direct": at(echo),
        "Anchorgate": stage.mcp(),
        f"Anchorgate, {STATELESS_VERSION}": stage.mcp(revision=STATELESS_VERSION),
        "mcp-proxy, two chained": at(peers.mcp_proxy(servers, echo)),
        f"fastmcp, {STATELESS_VERSION}": at(peers.fastmcp(servers, echo), STATELESS_VERSION),
        "mitmproxy": at(peers.mitmproxy(servers, echo)),
        "bare relay": at(peers.bare_relay(servers, echo)),
        "nginx": at(peers.nginx(servers, echo)),
        "Anchorgate, to stdio": stage.mcp("local"),
        "mcp-proxy, to stdio": at(peers.mcp_proxy(servers, _MCP_ECHO)),
    }


@dataclass
class _Figures:
    driver: Driver
    port: int
    alone: list[float] = field(default_factory=list)
    rates: list[float] = field(default_factory=list)
    cpu_per_call: list[float] = field(default_factory=list)

    async def add_round(self, servers: Servers, seconds: float) -> None:
        self.alone += await self.driver.latencies(1, seconds)
        cpu, started = servers.settle(self.port), time.perf_counter()
        calls = len(await self.driver.latencies(AT_ONCE, seconds))
        self.rates.append(calls / (time.perf_counter() - started))
        self.cpu_per_call.append((servers.settle(self.port) - cpu) / calls)


async def _compare(servers: Servers, targets: dict[str, Target], rounds: int, seconds: float) -> None:
    found = {name: _Figures(await Driver(each).open(), each.port) for name, each in targets.items()}
    for figures in found.values():
        await figures.driver.latencies(4, 0.5)  # warming up
    for _ in range(rounds):  # interleaved, so that a noisy neighbour slows all alike
        for figures in found.values():
            await figures.add_round(servers, seconds)
    floor, ours = quantiles(found.pop("direct").alone, n=100), median(found["Anchorgate"].rates)
    _row(
        "In the middle", "Added p50 / p99, ms", f"Calls/s, {AT_ONCE} at once", "Ours to it", "CPU, ms a call"
    )
    _row(*["---"] * 5)
    for name, figures in found.items():
        p50, p99 = (1000 * (quantiles(figures.alone, n=100)[at] - floor[at]) for at in (49, 98))
        rate, cpu = median(figures.rates), 1000 * median(figures.cpu_per_call)
        _row(name, f"{p50:.2f} / {p99:.1f}", f"{rate:,.0f}", f"{ours / rate:.2f}", f"{cpu:.2f}")


async def _slow_calls(targets: dict[str, Target]) -> None:
    _row("In the middle", f"{_SLOW_CALLS} calls of {_SLOW_SECONDS} s at once, s")
    _row("---", "---")
    for name in filter(lambda name: name.startswith(("Anchorgate", "mcp-proxy")), targets):
        driver, started = await Driver(targets[name]).open(), time.perf_counter()
        await driver.latencies(_SLOW_CALLS, 0, sleep=_SLOW_SECONDS)
        _row(name, f"{time.perf_counter() - started:.1f}")


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--only", choices=["http", "mcp", "slow"])
    options = parser.parse_args()
    with Servers() as servers:
        stage = Stage.start(servers)
        mcp = _mcp(servers, stage) if options.only != "http" else {}
        if options.only in (None, "mcp"):
            print("\nMCP\n")
            uvloop.run(_compare(servers, mcp, options.rounds, options.seconds))
        if options.only in (None, "http"):
            print("\nHTTP\n")
            uvloop.run(_compare(servers, _http(servers, stage), options.rounds, options.seconds))
        if options.only in (None, "slow"):
            print("\nSlow MCP tools\n")
            uvloop.run(_slow_calls(mcp))


if __name__ == "__main__":
    main()
