"""What a hook costs from its start to its exit, beside curl: `python -m benchmarks.hook`."""

import json
import shlex
import subprocess
import time
from collections import defaultdict
from statistics import median

from benchmarks.servers import Servers
from gateway.connect import programs
from gateway.harnesses import hook_command
from gateway.harnesses.registry import HARNESSES

_ROUNDS = 100
_POLICY = "version: 1\ninclude: [coding]\nworkspace: [/srv/work]\n"
_CALL = {"tool_name": "Bash", "tool_input": {"command": "git status && cat README.md"}, "cwd": "/srv/work"}


def main() -> None:
    payload = json.dumps({"hook_event_name": "PreToolUse", **_CALL})
    with Servers() as servers:
        port, token = servers.gateway("", _POLICY)
        folder, url = servers.folder(), f"http://127.0.0.1:{port}/hooks/claude-code"
        (folder / hook_command.PROGRAM).write_text(programs.program_source(HARNESSES["claude-code"]))
        (folder / hook_command.TOKEN).write_text(token)
        ours = hook_command.HookCommand(programs.interpreters()[0], folder, url, 30)
        curl = ["curl", "-fsS", "--noproxy", "*", "-H", f"Authorization: Bearer {token}", "-d", "@-", url]
        lines = {"the hook program": ours.line(gate=True), "curl, which resolves no paths": shlex.join(curl)}
        took = defaultdict(list)
        for _ in range(_ROUNDS):
            for name, line in lines.items():
                started = time.perf_counter()
                answer = subprocess.check_output(["sh", "-c", line], input=payload, text=True)
                took[name].append(time.perf_counter() - started)
                if answer.strip() != "{}":
                    raise RuntimeError(f"a wrong answer: {answer}")
    floor = min(map(median, took.values()))
    for name, times in took.items():
        print(f"{name}: median {1000 * median(times):.1f} ms, ratio {median(times) / floor:.1f}")


if __name__ == "__main__":
    main()
