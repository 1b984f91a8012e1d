"""The memory and processor time of an idle gateway with its children: `python -m benchmarks.idle`.

It needs Linux and about three minutes, nearly all of which it sleeps.
"""

import secrets
import subprocess
import sys
import time
from collections import Counter

import httpx
import psutil

from benchmarks.servers import Servers
from gateway.base.home import Home
from gateway.log.activity import Activity

_POLICY = "version: 1\ninclude: [coding]\nworkspace: [/srv/work]\n"
_TURNS = 200
_SETTLE_SECONDS, _SECONDS = 8, 30
_GOAL_MB, _GOAL_PERCENT = 170, 0.5
_VIEWS = (
    "/",
    "/calls",
    "/calls?q=parser",
    "/timeline",
    "/timeline/check?phrase=parser",
    "/alerts",
    "/policy",
)


def _work(servers: Servers, home: Home, port: int, token: str) -> None:
    """An agent's turns with secrets in them and a call that needs approval, and a visit to the page."""
    command = [sys.executable, "-m", "gateway", "--home", str(home.root), "token", "issue", "owner"]
    operator = subprocess.check_output([*command, "--role", "operator"], text=True).strip()
    agent, page = (
        servers.enter_context(httpx.Client(base_url=url, timeout=60, trust_env=False))
        for url in (f"http://127.0.0.1:{port}", str(home.announced("operator")))
    )
    headers = {"authorization": f"Bearer {token}", "prefer": "wait=0"}

    def hook(event: str, **fields: object) -> None:
        payload = {"hook_event_name": event, "session_id": "s", "cwd": "/srv/work", **fields}
        agent.post("/hooks/claude-code", json=payload, headers=headers).raise_for_status()

    for turn in range(_TURNS):
        part = secrets.token_hex(4)
        call = {
            "tool_name": "Bash",
            "tool_input": {"command": f"cat src/{part}.py"},
            "tool_use_id": f"t{turn}",
        }
        output = f'client = Client("ghp_{secrets.token_hex(18)}")\n{__doc__}\nパーサーを直す。\n' * 20
        hook("UserPromptSubmit", prompt=f"Please tell me what `{part}` in the parser does.")
        hook("PreToolUse", **call)
        hook("PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})
        hook(
            "Stop", last_assistant_message=f"`{part}` makes a client, with a key that is written in the file."
        )
    hook("PreToolUse", tool_name="Bash", tool_input={"command": "git push origin main"})
    page.headers.update({"hx-request": "true", "authorization": f"Bearer {operator}"})
    page.headers["anchorgate-key"] = page.post("/sign-in", data={"token": operator}).headers["anchorgate-key"]
    (card,) = page.get("/v1/approvals", params={"state": "pending"}).json()["items"]
    for view in (*_VIEWS, f"/approvals/{card['id']}"):
        page.get(view).raise_for_status()
    agent.close()
    page.close()


def _megabytes(processes: list[psutil.Process]) -> tuple[float, float, float, float]:
    """Anonymous memory, PSS, what PSS would be if no other program shared a file with these, and RSS."""
    anonymous, proportional, resident, files = 0, 0, 0, Counter[str]()
    for process in processes:
        maps = process.memory_maps()
        anonymous += sum(each.anonymous + each.swap for each in maps)
        proportional += sum(each.pss for each in maps)
        resident += sum(each.rss for each in maps)
        files |= Counter({each.path: each.rss - each.anonymous for each in maps})
    return anonymous / 1e6, proportional / 1e6, (anonymous + files.total()) / 1e6, resident / 1e6


def _cpu_seconds(process: psutil.Process) -> float:
    """From the process's own clock, since `times` counts in steps of 10 ms."""
    return time.clock_gettime(~process.pid << 3 | 2)  # as in clock_getcpuclockid(3)


def _print_rows(gateways: dict[str, psutil.Process], seconds: float) -> list[tuple[float, float]]:
    families = {name: [each, *each.children()] for name, each in gateways.items()}
    before = {name: sum(map(_cpu_seconds, family)) for name, family in families.items()}
    time.sleep(seconds)
    rows = []
    for name, family in families.items():
        percent = 100 * (sum(map(_cpu_seconds, family)) - before[name]) / seconds
        sizes = _megabytes(family)
        cells = [name, len(family), *(f"{size:.0f}" for size in sizes), f"{percent:.2f}"]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        rows.append((sizes[2], percent))
    return rows


def main() -> None:
    with Servers() as servers:
        homes = Home(servers.folder()), Home(servers.folder())
        (unused, _), (used, token) = (servers.gateway("", _POLICY, home) for home in homes)
        _work(servers, homes[1], used, token)
        print("| Gateway | Processes | Anonymous, MB | PSS | PSS if alone | RSS | CPU, % of a core |")
        print("| --- " * 7 + "|")
        logs = [Activity(home.log) for home in homes]
        time.sleep(_SETTLE_SECONDS)
        _print_rows({"Just after work": servers.processes[used]}, _SECONDS / 3)
        while not all(log.is_quiet for log in logs):
            time.sleep(0.2)
            for log in logs:
                log.look()
        time.sleep(_SETTLE_SECONDS)
        idle = {"Idle after a start": servers.processes[unused], "Idle after work": servers.processes[used]}
        megabytes, percent = map(max, zip(*_print_rows(idle, _SECONDS), strict=True))
    print(f"\nIdle memory: {megabytes / _GOAL_MB:.2f} of {_GOAL_MB} MB.", end=" ")
    print(f"Idle CPU: {percent / _GOAL_PERCENT:.2f} of {_GOAL_PERCENT}% of a core.")


if __name__ == "__main__":
    main()
