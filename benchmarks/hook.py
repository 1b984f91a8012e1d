"""What a hook costs from its start to its exit, beside curl: `python -m benchmarks.hook`."""

import json
import shlex
import subprocess
import time
from statistics import median

from benchmarks.servers import Servers
from gateway.connect import programs
from gateway.harnesses import hook_command
from gateway.harnesses.registry import HARNESSES

_ROUNDS = 100
_START_SECONDS = 4  # By then the gateway's children have started.
_POLICY = "version: 1\ninclude: [coding]\nworkspace: [/srv/work]\n"
_CALL = {"tool_name": "Bash", "tool_input": {"command": "git status && cat NAME.md"}, "cwd": "/srv/work"}
_PAYLOADS = {
    "Before a shell line, whose paths it resolves": {"hook_event_name": "PreToolUse", **_CALL},
    "After it": {"hook_event_name": "PostToolUse", **_CALL, "tool_response": {"stdout": "On branch main"}},
}


def _medians(lines: list[str], payload: str) -> list[float]:
    """In milliseconds. The lines take turns, so that a change of load meets them all."""
    took: list[list[float]] = [[] for _ in lines]
    for number in range(_ROUNDS):
        sent = payload.replace("NAME", f"notes{number}")  # The watchdog would alert on one call repeated.
        for line, times in zip(lines, took, strict=True):
            started = time.perf_counter()
            answer = subprocess.check_output(["sh", "-c", line], input=sent, text=True)
            times.append(time.perf_counter() - started)
            if answer.strip() != "{}":
                raise RuntimeError(f"a wrong answer: {answer}")
    return [1000 * median(times) for times in took]


def main() -> None:
    with Servers() as servers:
        port, token = servers.gateway("", _POLICY)
        folder, url = servers.folder(), f"http://127.0.0.1:{port}/hooks/claude-code"
        (folder / hook_command.PROGRAM).write_text(programs.program_source(HARNESSES["claude-code"]))
        (folder / hook_command.TOKEN).write_text(token)
        hook = hook_command.HookCommand(programs.interpreters()[0], folder, url, 30)
        curl = ["curl", "-fsS", "--noproxy", "*", "-H", f"Authorization: Bearer {token}", "-d", "@-", url]
        python = [hook.python, "-I", "-S", "-c", "print({})"]
        time.sleep(_START_SECONDS)
        print("| Hook | Ours, ms | curl, ms | Ours to curl | Python alone, ms |\n" + "| --- " * 5 + "|")
        for name, payload in _PAYLOADS.items():
            line = hook.line(gate="tool_response" not in payload)
            ours, theirs, floor = _medians([line, shlex.join(curl), shlex.join(python)], json.dumps(payload))
            print(f"| {name} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} | {floor:.1f} |")


if __name__ == "__main__":
    main()
