"""Setting the demo up and clearing it away."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from gateway.base.home import Home
from gateway.cli.demo import services

_SETTINGS = """\
wait: 0s
upstreams:
  mail:     {{url: "{url}/mail", headers: {{Authorization: "Bearer ${{SERVICE_KEY}}"}}}}
  payments: {{url: "{url}/payments", headers: {{Authorization: "Bearer ${{SERVICE_KEY}}"}}}}
"""
_POLICY = """\
version: 1
include: [secretary]
actions:
  - {id: own-notes, class: local, match: {tool: [notes.read, notes.write]}}
deny:
  - id: no-mailbox-wipe
    match: {tool: mail, method: DELETE, path: /messages}
"""
_ANNOUNCED = re.compile(r"  (Agent|Operator) (URL|token) +(\S+)")


class DemoFailed(Exception):
    pass


@dataclass(frozen=True)
class Stage:
    home: Home
    agent: httpx.Client
    operator: httpx.Client
    services: services.Services


@contextmanager
def set_up() -> Iterator[Stage]:
    with ExitStack() as cleanup:
        home = Home(Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="anchorgate-demo-"))))
        running = cleanup.enter_context(services.running())
        home.settings.write_text(_SETTINGS.format(url=running.url))
        home.policy.write_text(_POLICY)
        ports = ["--agent-port", "0", "--operator-port", "0", "--proxy-port", "0"]
        # Without -P, a `gateway.py` in the current folder would be run in our place.
        command = [sys.executable, "-P", "-m", "gateway", "serve", "--home", str(home.root), *ports]
        environment = {**os.environ, "SERVICE_KEY": running.key}
        gateway = cleanup.enter_context(
            subprocess.Popen(
                command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
        )
        cleanup.callback(gateway.wait)
        cleanup.callback(gateway.terminate)
        told = _read_greeting(gateway)

        def client(who: str) -> httpx.Client:
            headers = {"Authorization": f"Bearer {told[who, 'token']}"}
            return cleanup.enter_context(
                httpx.Client(base_url=told[who, "URL"], headers=headers, trust_env=False)
            )

        yield Stage(home, client("Agent"), client("Operator"), running)


def _read_greeting(gateway: subprocess.Popen[str]) -> dict[tuple[str, str], str]:
    output, told = "", {}
    for line in gateway.stdout or ():
        output += line
        if found := _ANNOUNCED.match(line):
            told[found[1], found[2]] = found[3]
        if len(told) == 4:
            return told
    raise DemoFailed(f"the gateway did not start.\n{output}")
