"""Getting the authorization server's answer, which it hands the browser as a redirect.

A browser on this machine brings it to a listener on loopback. Any other browser ends on a page that does not
load, and the operator pastes that page's address.
"""

import os
import queue
import select
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from hmac import compare_digest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from secrets import token_urlsafe
from urllib.parse import parse_qsl

from yarl import URL

from gateway.base.background import start
from gateway.base.console import ExplainedError

_DEFAULT_URL = "http://127.0.0.1/callback"
_PATIENCE_SECONDS = 15 * 60
_POLL_SECONDS = 0.05
_STDIN = 0


class Callback:
    """`url` is where to send the browser. Only an answer that repeats `state` counts."""

    def __init__(self, configured: str | None) -> None:
        self.url = configured or _DEFAULT_URL
        self.state = token_urlsafe(24)
        self._answers: queue.SimpleQueue[dict[str, str]] = queue.SimpleQueue()
        self._listener: ThreadingHTTPServer | None = None
        url = URL(self.url)
        if url.scheme == "http" and url.host in ("127.0.0.1", "localhost"):
            try:
                self._listener = ThreadingHTTPServer(
                    ("127.0.0.1", url.explicit_port or 0), partial(_Handler, self._offer)
                )
            except OSError as error:
                raise ExplainedError(f"Cannot listen at {self.url}: {error.strerror}.") from None
            if url.explicit_port is None:
                self.url = str(url.with_port(self._listener.server_port))
            start("callback", self._listener.serve_forever, _POLL_SECONDS)

    def close(self) -> None:
        if self._listener:
            self._listener.shutdown()
            self._listener.server_close()

    def wait(self, warn: Callable[[str], None]) -> dict[str, str]:
        """The answer's parameters, from the browser or from standard input, whichever brings them first."""
        deadline, sources, typed = time.monotonic() + _PATIENCE_SECONDS, [_STDIN], b""
        while self._answers.empty():
            if time.monotonic() > deadline or not (sources or self._listener):
                raise ExplainedError("No answer came, so nothing has changed.")
            if not select.select(sources, [], [], _POLL_SECONDS)[0]:
                continue
            if not (more := os.read(_STDIN, 2**16)):
                sources, more = [], b"\n"
            *lines, typed = (typed + more).replace(b"\r", b"\n").split(b"\n")
            for line in lines:
                if (pasted := line.decode(errors="replace").strip(" \t\"'<>")) and not self._offer(pasted):
                    warn("That is not the answer to this login. Paste the whole address of the last page.")
        return self._answers.get()

    def _offer(self, address: str) -> bool:
        answer = dict(parse_qsl(address.partition("?")[2].partition("#")[0]))
        is_ours = compare_digest(answer.get("state", "").encode(), self.state.encode())
        if is_answer := is_ours and ("code" in answer or "error" in answer):
            self._answers.put(answer)
        return is_answer


class _Handler(BaseHTTPRequestHandler):
    timeout = 10

    def __init__(self, offer: Callable[[str], bool], *args: object) -> None:
        self._offer = offer
        with suppress(OSError):
            super().__init__(*args)  # type: ignore[arg-type]

    def do_GET(self) -> None:
        is_answer = self._offer(self.path)
        text = b"Close this page, and see the terminal." if is_answer else b"No login waits for this."
        self.send_response(200 if is_answer else 400)
        self.send_header("content-type", "text/plain; charset=utf-8")
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, format: str, *args: object) -> None:
        """The request's line has the code in it."""
