"""Really running a hook's command, as a harness would, against a gateway that works and ones that do not."""

import json
import os
import socket
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gateway.harnesses.harness import PROBE_ANSWER, PROBE_TOOL, Harness
from gateway.harnesses.hook_command import HookCommand

_GARBAGE = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 2\r\n\r\n{}"


@dataclass(frozen=True)
class Trial:
    harness: Harness
    command: HookCommand
    agent_home: Path

    def against_the_gateway(self) -> str | None:
        """What went wrong, if the gateway did not refuse the probe in the harness's own shape."""
        done = self._run(replace(self.command, seconds=min(self.command.seconds, 10)))
        if done is None or done.returncode:
            return f"nothing at {self.command.url} answered as the gateway that issued its token"
        with suppress(ValueError):
            if json.loads(done.stdout) == self.harness.refusal(self.harness.tool_event, PROBE_ANSWER):
                return None
        return f"the answer was {done.stdout.strip()[:300]}"

    def faults_that_let_a_tool_run(self) -> list[str]:
        faults = []
        for fault, reply in {"unreachable": None, "slow": b"", "answering garbage": _GARBAGE}.items():
            with _broken_gateway(reply) as url:
                done = self._run(replace(self.command, url=url, seconds=1))
            if done is None or done.returncode != 2 or not done.stderr.strip():
                faults.append(fault)
        return faults

    def _run(self, command: HookCommand) -> subprocess.CompletedProcess[str] | None:
        payload = {
            "hook_event_name": self.harness.tool_event,
            "session_id": "doctor",
            "tool_name": PROBE_TOOL,
        }
        agent, as_root = self.agent_home.stat(), os.geteuid() == 0
        with suppress(subprocess.TimeoutExpired):
            return subprocess.run(
                ["/bin/sh", "-c", command.line(gate=True)],
                input=json.dumps(payload),
                capture_output=True,
                text=True,
                errors="replace",
                timeout=command.timeout(gate=True),
                env={},
                cwd="/",
                user=agent.st_uid if as_root else None,
                group=agent.st_gid if as_root else None,
                extra_groups=[] if as_root else None,
            )
        return None


@contextmanager
def _broken_gateway(reply: bytes | None) -> Iterator[str]:
    """On loopback. With None it refuses connections, and with no bytes it never answers."""

    def answer() -> None:
        with suppress(OSError), listener.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(reply or b"")

    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if reply is not None:
            listener.listen()
        if reply:
            threading.Thread(target=answer, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/hooks/trial"
