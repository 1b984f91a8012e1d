"""Which part of the gateway spends an MCP call's CPU time: `python -m benchmarks.shares`. Linux only."""

from collections import Counter

import psutil
import uvloop

from benchmarks.doors import AT_ONCE, Stage
from benchmarks.load import Driver
from benchmarks.servers import Servers

_SECONDS = 10


def _cpu_seconds(serving: psutil.Process) -> Counter[str]:
    spent: dict[str, float] = dict.fromkeys(("event loop", "log and other threads"), 0)
    for thread in serving.threads():
        part = "event loop" if thread.id == serving.pid else "log and other threads"
        spent[part] += thread.user_time + thread.system_time
    for child in serving.children():
        spent["watchdog" if "gateway.diagnosis.watch" in child.cmdline() else "indexer"] = sum(
            child.cpu_times()[:2]
        )
    return Counter(spent)


async def _measure(servers: Servers, stage: Stage) -> None:
    driver, serving = await Driver(stage.mcp()).open(), servers.processes[stage.port]
    await driver.latencies(AT_ONCE, _SECONDS / 2)  # until the children have started
    servers.settle(stage.port)
    before = _cpu_seconds(serving)
    await driver.latencies(AT_ONCE, _SECONDS)
    servers.settle(stage.port)
    spent = _cpu_seconds(serving) - before
    for part, seconds in spent.most_common():
        print(f"{seconds / spent.total():4.0%} {part}")


if __name__ == "__main__":
    with Servers() as started:
        uvloop.run(_measure(started, Stage.start(started)))
