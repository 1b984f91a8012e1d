"""What a call costs on disk: `python -m benchmarks.disk TRANSCRIPTS`.

The transcripts' tool calls and results go through the hook door of a gateway as shipped. None is run,
and a result is recorded whatever the verdict. Each is sent once, since a repeat would compress too well.
"""

import argparse
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx

from benchmarks.servers import Servers
from gateway.base.home import Home
from gateway.diagnosis.provenance.history import History
from gateway.harnesses.events import ToolCall, ToolResult
from gateway.harnesses.transcripts import Transcripts
from gateway.log import Log
from gateway.state.home import retention, whole_log

_GOAL = 7000  # bytes a call
_CALLS_A_YEAR = 5000 * 365
_PARTS = ("log", "blobs", "archive", "index", "other")
# Claude Code adds these to a result after its hooks have seen it.
_REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.DOTALL)


def _hooks(transcripts: Path) -> Iterator[dict[str, Any]]:
    """The payloads that Claude Code's hooks would have been sent for these calls and results."""
    waiting = {}
    for event in Transcripts([transcripts]):
        if isinstance(event, ToolCall):
            waiting[event.ref] = {
                "session_id": event.at.session,
                "cwd": event.cwd,
                "tool_name": event.tool,
                "tool_input": event.args,
                "tool_use_id": event.ref,
            }
            yield {"hook_event_name": "PreToolUse", **waiting[event.ref]}
        elif isinstance(event, ToolResult) and (call := waiting.pop(event.ref, None)):
            yield {"hook_event_name": "PostToolUse", **call, "tool_response": _REMINDER.sub("", event.text)}


def _replay(servers: Servers, home: Home, transcripts: Path) -> int:
    """Returns the number of calls, once the gateway has stopped and the index has them all."""
    if not (hooks := list(_hooks(transcripts))):
        raise SystemExit(f"{transcripts} holds no tool call.")
    workspace = sorted({hook["cwd"] for hook in hooks if (hook["cwd"] or "").startswith("/")})
    policy = json.dumps({"version": 1, "include": ["coding"], "workspace": workspace})
    port, token = servers.gateway("wait: 0s", policy, home)
    url, calls = f"http://127.0.0.1:{port}/hooks/claude-code", 0
    with httpx.Client(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as client:
        for hook in hooks:
            client.post(url, content=json.dumps(hook)).raise_for_status()
            calls += hook["hook_event_name"] == "PreToolUse"
    servers.processes[port].terminate()
    servers.processes[port].wait()
    History(home).catch_up()
    return calls


def _archive(home: Home) -> None:
    """Do what time would: begin a new segment, age the blobs, and archive the finished ones."""
    with Log(home.log, "gateway", home.log_key, segment_bytes=1) as log:
        log.write({"kind": "admin", "event": "started"})
    for blob in home.log.glob("blobs/*"):
        os.utime(blob, (0, 0))
    retention.archive(home, 0)
    History(home).catch_up()
    if problems := whole_log.verify(home).problems:
        raise RuntimeError(f"the log does not verify: {problems[0]}")


def _allocated(home: Home) -> Counter[str]:
    """Counts the blocks that the files and folders take, and not their lengths."""
    starts = {"blobs": home.log / "blobs", "log": home.log, "archive": home.archive, "index": home.index}
    sizes = Counter[str]()
    for path in home.root.rglob("*"):
        part = next((name for name, start in starts.items() if str(path).startswith(str(start))), "other")
        sizes[part] += 512 * path.lstat().st_blocks
    return sizes


def _row(name: str, sizes: Counter[str], calls: int) -> str:
    cells = (f"{size / calls:,.0f}" for size in (*(sizes[part] for part in _PARTS), sizes.total()))
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, nargs="?", default=os.environ.get("TRANSCRIPTS"))
    parser.add_argument("--keep", type=Path, metavar="HOME", help="a new folder to leave the home in")
    options = parser.parse_args()
    if options.transcripts is None:
        return print("Not measured. It needs real transcripts: make bench TRANSCRIPTS=FOLDER")
    with Servers() as servers:
        if options.keep:
            options.keep.mkdir(mode=0o700)
        home = Home.at(options.keep or servers.folder())
        calls = _replay(servers, home, options.transcripts)
        fresh = _allocated(home)
        _archive(home)
        old = _allocated(home)
    print(f"| Bytes a call, of {calls:,} | {' | '.join(_PARTS)} | all |\n{'| --- ' * (len(_PARTS) + 2)}|")
    print(_row("As written", fresh, calls), _row("Archived", old, calls), sep="\n")
    each = old.total() / calls
    year = each * _CALLS_A_YEAR / 1e9
    print(f"\n{each / _GOAL:.2f} of 7 KB a call. A year at 5,000 calls a day takes {year:.1f} GB.")


if __name__ == "__main__":
    main()
