"""Does the operator's page stay quick when it is full? The peer is the same page on a nearly empty gateway.

    python -m benchmarks.page [--records N] [--cards N] [--home FOLDER]

It measures the CPU time that the gateway's process spends on each view, and ends by naming any view that it
has left out. The records are those of `reality_check`, a third of them the shown agent's, and all within the
chart's span. There are as many held texts and alerts as cards. A `--home` that has a log keeps its records.
"""

import argparse
import random
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import count
from pathlib import Path

import httpx
import psutil
from fastapi.routing import APIRoute

from benchmarks.reality_check import Language, entries, write
from benchmarks.servers import Servers, free_port
from gateway.base.home import Home
from gateway.diagnosis.provenance.history import History
from gateway.log import Record
from gateway.operator.page.views import MODULES
from gateway.state.alerts import table
from gateway.state.alerts.raising import new_alert_id
from gateway.state.database import open_database
from gateway.state.home import first_run

AGENT = "agent0"
REASON = "This is a local action."
ROUNDS = 20


def judged(source: Iterator[Record], records: int) -> Iterator[Record]:
    """Give the calls their verdicts. One in twenty is denied, and only the oldest tenth has the rare ones."""
    outcome, numbers = "completed", count()
    for record in source:
        if record["kind"] == "call":
            number = next(numbers)
            is_rare = number < records // 30 and number % (records // 900) == 0
            outcome = "pinned" if is_rare else "denied" if number % 20 == 1 else "completed"
            verdict, rule = ("deny", "no-wipe") if outcome == "denied" else ("allow", "take-note")
            record |= {"door": "api", "verdict": verdict, "classes": [], "rules": [rule], "reason": REASON}
            if is_rare:
                record |= {"tool": "bank", "args": {"to": "quince@example.org", "memo": "振込の件"}}
        elif record["kind"] == "result" and outcome != "completed":
            record |= {"origin": "gateway", "outcome": outcome, "reason": REASON}
            del record["text"]
        yield record


def fill(servers: Servers, home: Home, records: int, cards: int) -> tuple[httpx.Client, psutil.Process]:
    """Start a gateway with this much in it. Return a signed-in client of its page, and its process."""
    is_new = not home.log.exists()
    first_run.init(home)
    if is_new:
        rng = random.Random(1)
        source = entries(rng, [Language(rng, japanese=False), Language(rng, japanese=True)])
        write(home, judged(source, records), records)
    while History(home).catch_up(20_000):
        pass
    with closing(open_database(home)) as database:
        for number in range(cards):
            table.add(database, table.raised(new_alert_id(), "ungated_call", f"Call {number} ran.", AGENT))
    channels = "channels: {chat: {others: hold}}"
    home.settings.write_text(f"wait: 0s\napprovals: {{max_pending: {cards}}}\n{channels}\n")
    home.watch_rules.write_text("with_serve: false\n")  # It would first read the whole log.
    home.policy.write_text("version: 1\nactions: [{id: send, class: outbound, match: {tool: mail}}]\n")
    command = [sys.executable, "-m", "gateway", "--home", str(home.root)]
    agent, chat, operator = (
        subprocess.check_output([*command, "token", "issue", name, "--role", *role], text=True).strip()
        for name, *role in ([AGENT, "agent"], ["chat", "channel"], ["bench", "operator", "--recover"])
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
        message = {"sender": f"stranger{number}", "text": f"Offer number {number}."}
        calls.post("/v1/inputs", json=message, headers={"authorization": f"Bearer {chat}"})
    page.headers.update({"hx-request": "true", "authorization": f"Bearer {operator}"})
    page.headers["anchorgate-key"] = page.post("/sign-in", data={"token": operator}).headers["anchorgate-key"]
    return page, servers.processes[ports[1]]


def views_of(page: httpx.Client) -> dict[str, str]:
    cards = page.get("/v1/approvals", params={"state": "pending", "limit": 1000}).json()["items"]
    old = page.get("/v1/calls", params={"outcome": "pinned"}).json()["items"][0]
    held = page.get("/v1/holds").json()["items"][0]
    return {
        "approvals": "/",
        "approvals, last page": f"/?after={cards[-2]['id']}",
        "approvals, a search": "/?q=c1@example.com",
        "card": f"/approvals/{cards[0]['id']}",
        "card's record": f"/approvals/{cards[0]['id']}/record",
        "card's exact bytes": f"/approvals/{cards[0]['id']}/exact",
        "card's state, every 2 s": f"/approvals/{cards[0]['id']}/state",
        "card's suggestion": f"/approvals/{cards[0]['id']}/suggestion",
        "counts, every 2 s": "/pulse",
        "calls": "/calls",
        "calls, an old page": f"/calls?after={old['id']}",
        "calls, refused, of one agent": f"/calls?agent={AGENT}&outcome=refused",
        "calls, a rare outcome": "/calls?outcome=pinned",
        "calls, filters that never meet": f"/calls?agent={AGENT}&outcome=ran&tool=bank",
        "search, a common word": "/calls?q=take-note",
        "search, a rare word": "/calls?q=quince@example.org",
        "search, two Japanese characters": "/calls?q=振込",
        "search, an absent word": "/calls?q=persimmon",
        "search, common words that never meet": "/calls?q=no-wipe&outcome=ran",
        "search, two letters, absent": "/calls?q=z9",
        "search, one Japanese character, rare": "/calls?q=込",
        "search, one Japanese character, absent": "/calls?q=猫",
        "one call": f"/calls/{old['id']}",
        "timeline and chart": f"/timeline?agent={AGENT}",
        "the same, filtered and older": f"/timeline?agent={AGENT}&origin=tool&until={old['time']}",
        "reality check, a rare word": "/timeline/check?phrase=quince@example.org",
        "inbox": "/holds",
        "held text": f"/holds/{held['id']}",
        "held text's state, every 2 s": f"/holds/{held['id']}/state",
        "alerts": "/alerts",
        "pins": "/pins",
        "pins' tools": "/pins/tools",
        "policy": "/policy",
        "policy's state, every 2 s": "/policy/state",
        "MCP tools": "/tools",
        "log": "/log",
        "kill switch": "/kill",
    }


def left_out(paths: Collection[str]) -> set[str]:
    """The names of the page's views that none of these paths leads to."""
    routes = (route for module in MODULES for route in module.router.routes if isinstance(route, APIRoute))
    views = [route for route in routes if route.methods == {"GET"}]  # A static file has HEAD too.
    reached = (view for view in views for path in paths if view.path_regex.match(path.partition("?")[0]))
    return {view.name for view in views} - {view.name for view in reached}


def cpu_milliseconds(page: httpx.Client, gateway: psutil.Process, path: str) -> float:
    page.get(path).raise_for_status()  # The first answer compiles templates and queries.
    before = sum(gateway.cpu_times()[:2])
    for _ in range(ROUNDS):
        page.get(path).raise_for_status()
    return 1000 * (sum(gateway.cpu_times()[:2]) - before) / ROUNDS


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the operator's page.")
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--cards", type=int, default=1000)
    parser.add_argument("--home", type=Path, help="keep the data here; its settings and policy are replaced")
    options = parser.parse_args()
    with Servers() as servers:
        full = fill(servers, Home.at(options.home or servers.folder()), options.records, options.cards)
        small = fill(servers, Home(servers.folder()), 1000, 30)
        paths = views_of(small[0])
        for name, path in views_of(full[0]).items():
            peer, taken = cpu_milliseconds(*small, paths[name]), cpu_milliseconds(*full, path)
            print(f"{name:<40} small {peer:6.1f} ms  full {taken:6.1f} ms  x{taken / peer:.1f}", flush=True)
        print("Not measured:", ", ".join(sorted(left_out(paths.values()))) or "nothing")


if __name__ == "__main__":
    main()
