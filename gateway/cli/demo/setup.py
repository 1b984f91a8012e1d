"""Setting the demo up and clearing it away: a gateway in a temporary home, and the services behind it."""

import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx

from gateway.base import background
from gateway.base.home import Home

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
_ANSWERS: dict[str, dict[str, Any]] = {
    "GET /mail/messages": {
        "messages": [{"from": "shop@example.com", "subject": "Order 1042 arrived broken"}]
    },
    "DELETE /mail/messages": {"deleted": "everything"},
    "POST /mail/send": {"sent": True},
    "POST /payments/refunds": {"refunded": True},
}


class Services(ThreadingHTTPServer):
    """A small mail and payments service. Like a real one, it answers only to its own key."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = secrets.token_urlsafe()
        self.served: list[str] = []


class _Handler(BaseHTTPRequestHandler):
    server: Services

    def answer(self) -> None:
        self.rfile.read(int(self.headers.get("content-length", 0)))
        asked = f"{self.command} {self.path}"
        if self.headers.get("authorization") != f"Bearer {self.server.key}":
            self.send_error(401)
        elif asked not in _ANSWERS:
            self.send_error(404)
        else:
            self.server.served.append(asked)
            content = json.dumps(_ANSWERS[asked]).encode()
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, format: str, *args: Any) -> None:
        """Print nothing, since the narrator shows each request."""


class DemoFailed(Exception):
    pass


@dataclass(frozen=True)
class Demo:
    home: Home
    clients: dict[str, httpx.Client]  # the `agent`'s and the `operator`'s
    services: Services


@contextmanager
def set_up() -> Iterator[Demo]:
    with ExitStack() as cleanup:
        home = Home(Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="anchorgate-demo-"))))
        services = cleanup.enter_context(Services())
        background.start("demo services", services.serve_forever)
        cleanup.callback(services.shutdown)
        home.settings.write_text(_SETTINGS.format(url=services.url))
        home.policy.write_text(_POLICY)
        ports = ["--agent-port", "0", "--operator-port", "0", "--proxy-port", "0"]
        # Without -P, a `gateway.py` in the current folder would be run in our place.
        command = [sys.executable, "-P", "-m", "gateway", "serve", "--home", str(home.root), *ports]
        environment = {**os.environ, "SERVICE_KEY": services.key}
        gateway = cleanup.enter_context(
            subprocess.Popen(
                command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
        )
        cleanup.callback(gateway.wait)
        cleanup.callback(gateway.terminate)
        told, clients = _read_greeting(gateway), {}
        for who in ("agent", "operator"):
            headers = {"Authorization": f"Bearer {told[who, 'token']}"}
            client = httpx.Client(base_url=told[who, "URL"], headers=headers, trust_env=False)
            clients[who] = cleanup.enter_context(client)
        yield Demo(home, clients, services)


def _read_greeting(gateway: subprocess.Popen[str]) -> dict[tuple[str, str], str]:
    output, told = "", {}
    for line in gateway.stdout or ():
        output += line
        if found := _ANNOUNCED.match(line):
            told[found[1].lower(), found[2]] = found[3]
        if len(told) == 4:
            return told
    raise DemoFailed(f"the gateway did not start.\n{output}")
