"""What the model door adds before the first byte of a reply, beside LiteLLM's proxy in the same run.

Run `python -m benchmarks.model_door` as root on Linux, after `.ci/tools`. It installs LiteLLM into
.tools/peers, and measures in namespaces of its own that have only loopback.
"""

import argparse
import http.client
import json
import random
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median, quantiles

from benchmarks import peers
from benchmarks.scripted_model import DIALECTS, Dialect, Json
from benchmarks.servers import Servers, free_port
from gateway.base.home import Home

_HISTORY_BYTES = 400_000
_RESULT_BYTES = 1500
_WARM_UP = 5
_PAUSE = 0.05  # An agent runs a tool between two requests, and a proxy may work on in that time.
_KEY = "sk-benchmark-4f9c2e7a1b8d"
_POLICY = "version: 1\ninclude: [coding]\nworkspace: [/work]\n"


class Conversation:
    """An agent that reads source files. Each request has one more call and result than the last."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._random = random.Random(dialect.name)
        sources = sorted((Path(__file__).parents[1] / "gateway/policy").rglob("*.py"))
        self._source = "".join(path.read_text() for path in sources)
        self._turns: list[list[Json]] = []
        while len(self.next()) < _HISTORY_BYTES:
            pass

    def next(self) -> bytes:
        number, start = len(self._turns), self._random.randrange(len(self._source) - _RESULT_BYTES)
        self._turns.append(self._dialect.turn(number, self._source[start : start + _RESULT_BYTES]))
        history = [item for turn in self._turns for item in turn]
        return json.dumps(self._dialect.request(history) | {"stream": True}).encode()


def _first_byte(connection: http.client.HTTPConnection, path: str, key: str, body: bytes) -> float:
    """Milliseconds until the first byte of the reply's body. The rest is read too, and checked."""
    headers = {"authorization": f"Bearer {key}", "content-type": "application/json"}
    started = time.perf_counter()
    connection.request("POST", path, body, headers | {"anthropic-version": "2023-06-01"})
    with connection.getresponse() as response:
        content = response.read(1)
        took = time.perf_counter() - started
        content += response.read()
    assert b"I will read part" in content, content[:1000]
    return took * 1000


def measure(turns: int, alone: bool) -> None:
    with Servers() as servers:
        model = servers.start(port := free_port(), sys.executable, "-m", "benchmarks.scripted_model", port)
        url, home = f"http://127.0.0.1:{model}", Home(servers.folder())
        upstream = {
            "model": {"url": url, "budget": {"usd": 10**6, "per": "day"}},
            "headers": {"x-api-key": _KEY},
        }
        gateway, token = servers.gateway(json.dumps({"upstreams": {"llm": upstream}}), _POLICY, home)
        routed = {
            each.model: {"model": f"{each.maker}/{each.model}", "api_base": url + each.base, "api_key": _KEY}
            for each in DIALECTS.values()
        }
        places = {"direct": (model, "", _KEY), "Anchorgate": (gateway, "/model/llm", token)}
        if not alone:
            places["LiteLLM"] = peers.litellm(servers, routed, _KEY), "", _KEY
        print("| Dialect | In the middle | Added p50 / p90, ms | CPU, ms a request | The first request, ms |")
        print("| --- | --- | --- | --- | --- |")
        for dialect in DIALECTS.values():
            _compare(servers, dialect, places, turns)


def _compare(servers: Servers, dialect: Dialect, places: dict[str, tuple[int, str, str]], turns: int) -> None:
    """Each request goes to every place in turn, so that a change in the machine's load falls on all alike."""
    conversation, took = Conversation(dialect), defaultdict(list)
    connections = {name: http.client.HTTPConnection("127.0.0.1", port) for name, (port, *_) in places.items()}
    before: dict[str, float] = {}
    for number in range(_WARM_UP + turns):
        if number == _WARM_UP:
            before = {name: servers.settle(port) for name, (port, *_) in places.items()}
        if number <= _WARM_UP:  # A server closes a connection that has been idle.
            for connection in connections.values():
                connection.close()
        body = conversation.next()
        for name, (_, prefix, key) in places.items():
            took[name].append(_first_byte(connections[name], prefix + dialect.path, key, body))
            time.sleep(_PAUSE)
    direct = median(took.pop("direct")[_WARM_UP:])
    for name, (first, *times) in took.items():
        added = [each - direct for each in times[-turns:]]
        cpu = (servers.settle(places[name][0]) - before[name]) * 1000 / turns
        figures = f"{median(added):.1f} / {quantiles(added, n=10)[-1]:.1f} | {cpu:.0f} | {first:.0f}"
        print(f"| {dialect.name} | {name} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=60, help="each adds 2 KB to the history")
    parser.add_argument("--alone", action="store_true", help="leave LiteLLM out, for a quick run")
    given = parser.parse_args()
    peers.enter_namespaces(*(() if given.alone else ["litellm"]))
    measure(given.turns, given.alone)


if __name__ == "__main__":
    main()
