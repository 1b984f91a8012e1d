"""A proxy on loopback that delays, loses or answers requests, as a bad network would.

A browser's own interception would hide what matters most here: it has only six connections to a host.
"""

import re
import threading
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.rig import eventually


@dataclass
class Fault:
    pattern: str  # It is searched for in `METHOD TARGET BODY`.
    on_the_way_back: bool  # The gateway gets the request, and the fault befalls its answer.
    status: int | None  # The proxy answers with this, or with 0 hangs up. With None it only delays.
    times: float
    caught: list[str] = field(default_factory=list)
    over: threading.Event = field(default_factory=threading.Event)
    is_dropped: bool = False

    def wait(self, count=1):
        eventually(lambda: len(self.caught) >= count)

    def end(self):
        """What was delayed goes on its way."""
        self.over.set()


class Network(ThreadingHTTPServer):
    def __init__(self, gateway_url):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.gateway = urlsplit(gateway_url).netloc
        self.faults = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def delay(self, pattern, *, on_the_way_back=False, times=float("inf")):
        self.faults.append(fault := Fault(pattern, on_the_way_back, None, times))
        return fault

    def fail(self, pattern, status=502, *, on_the_way_back=False, times=float("inf")):
        self.faults.append(fault := Fault(pattern, on_the_way_back, status, times))
        return fault

    def mend(self):
        """What is still delayed is dropped, so that it cannot reach into the next test."""
        faults, self.faults = self.faults, []
        for fault in faults:
            fault.is_dropped = not fault.over.is_set()
            fault.end()

    def close(self):
        self.mend()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """The browser hangs up on us in many tests."""


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = f"{self.command} {self.path} {body.decode()}"
        if not self.passes(request, on_the_way_back=False):
            return
        with closing(HTTPConnection(self.server.gateway, timeout=60)) as gateway:
            gateway.request(self.command, self.path, body, dict(self.headers))
            answer = gateway.getresponse()
            content = answer.read()
        if self.passes(request, on_the_way_back=True):
            self.answer(answer.status, answer.getheaders(), content)

    do_GET = do_POST = relay

    def passes(self, request, on_the_way_back):
        for fault in self.server.faults:
            applies = not fault.over.is_set() and len(fault.caught) < fault.times
            if applies and fault.on_the_way_back == on_the_way_back and re.search(fault.pattern, request):
                fault.caught.append(request)
                if fault.status is None:
                    fault.over.wait()
                    self.close_connection = fault.is_dropped
                    return not fault.is_dropped
                if fault.status:
                    self.answer(fault.status, [("content-type", "text/html")], b"<h1>From the proxy</h1>")
                self.close_connection = not fault.status
                return False
        return True

    def answer(self, status, headers, content):
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() != "content-length":
                self.send_header(name, value)
        self.send_header("content-length", len(content))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
