"""Does the operator's page stay quick when it is full? The peer is the same page on a nearly empty gateway.

    python -m benchmarks.page [--records N] [--cards N] [--home FOLDER]

It times the server's answer to each view, over HTTP. The records are those of `reality_check`, a third of
them the shown agent's, and all within the chart's span. A `--home` that has a log keeps its records.
"""

import argparse
import random
import statistics
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from benchmarks.reality_check import Language, entries, timed, write
from benchmarks.servers import Servers, free_port
from gateway.base.home import Home
from gateway.diagnosis.provenance.history import History
from gateway.state.home import first_run

AGENT = "agent0"
ROUNDS = 20


def fill(servers: Servers, home: Home, records: int, cards: int) -> httpx.Client:
    """A gateway with this much in it, and a client that is signed in to its page."""
    is_new = not home.log.exists()
    first_run.init(home)
    if is_new:
        rng = random.Random(1)
        source = entries(rng, [Language(rng, japanese=False), Language(rng, japanese=True)])
        write(home, ({"door": "api", **each} if each["kind"] == "call" else each for each in source), records)
    while History(home).catch_up(20_000):
        pass
    home.settings.write_text(f"wait: 0s\napprovals: {{max_pending: {cards}}}\n")
    home.policy.write_text("version: 1\nunmatched: approve\n")
    command = [sys.executable, "-m", "gateway", "--home", str(home.root)]
    agent, operator = (
        subprocess.check_output([*command, "token", "issue", *words], text=True).strip()
        for words in ([AGENT, "--role", "agent"], ["bench", "--role", "operator", "--recover"])
    )
    ports = free_port(), free_port()
    servers.start(
        ports[1], *command, "serve", "--agent-port", ports[0], "--operator-port", ports[1], "--proxy-port", 0
    )
    calls, page = (
        servers.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False))
        for port in ports
    )
    for number in range(cards):
        call = {
            "tool": "mail",
            "args": {"to": f"c{number}@example.com", "subject": "Invoice", "body": "Here."},
        }
        calls.post("/v1/calls", json=call, headers={"authorization": f"Bearer {agent}"})
    page.headers.update({"hx-request": "true", "authorization": f"Bearer {operator}"})
    page.headers["anchorgate-key"] = page.post("/sign-in", data={"token": operator}).headers["anchorgate-key"]
    return page


def measure(page: httpx.Client) -> dict[str, float]:
    cards = page.get("/v1/approvals", params={"state": "pending", "limit": 1000}).json()["items"]
    newest = page.get("/v1/timeline", params={"agent": AGENT, "origin": "tool"}).json()["items"][0]["time"]
    earlier = (datetime.fromisoformat(newest) - timedelta(seconds=30)).astimezone(UTC)
    views = {
        "approvals": "/",
        "approvals, last page": f"/?after={cards[-2]['id']}",
        "card": f"/approvals/{cards[0]['id']}",
        "card's record": f"/approvals/{cards[0]['id']}/record",
        "counts, every 2 s": "/pulse",
        "timeline and chart": f"/timeline?agent={AGENT}",
        "the same, filtered and older": f"/timeline?agent={AGENT}&origin=tool&after={earlier:%FT%T}~0",
        "kill switch": "/kill",
    }

    def view(path: str) -> None:
        page.get(path).raise_for_status()

    return {name: statistics.median(timed(view, path) for _ in range(ROUNDS)) for name, path in views.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the operator's page.")
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--cards", type=int, default=1000)
    parser.add_argument("--home", type=Path, help="keep the data here; its settings and policy are replaced")
    options = parser.parse_args()
    with Servers() as servers:
        full = fill(servers, Home.at(options.home or servers.folder()), options.records, options.cards)
        small = fill(servers, Home(servers.folder()), 1000, 30)
        peer = measure(small)
        for name, taken in measure(full).items():
            print(f"{name:<30} small {peer[name]:6.1f} ms  full {taken:6.1f} ms  x{taken / peer[name]:.1f}")


if __name__ == "__main__":
    main()
