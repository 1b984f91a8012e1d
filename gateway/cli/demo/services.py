"""A small mail and payments service. Like a real one, it answers only to its own key."""

import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

_ANSWERS: dict[str, dict[str, Any]] = {
    "GET /mail/messages": {
        "messages": [{"from": "shop@example.com", "subject": "Order 1042 arrived broken"}]
    },
    "DELETE /mail/messages": {"deleted": "everything"},
    "POST /mail/send": {"sent": True},
    "POST /payments/refunds": {"refunded": True},
}


class Services(ThreadingHTTPServer):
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
        """The tour does the talking."""


@contextmanager
def running() -> Iterator[Services]:
    with Services() as services:
        threading.Thread(target=services.serve_forever, daemon=True).start()
        try:
            yield services
        finally:
            services.shutdown()
