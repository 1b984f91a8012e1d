import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    method: str
    target: str
    headers: dict
    body: bytes


class Upstream(ThreadingHTTPServer):
    """Answers {"ok": true}, or as `on(path)` was told, and keeps every request in `seen`."""

    request_queue_size = 256

    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.seen = []
        self.answers = {}
        self.released = threading.Event()

    def on(self, path):
        def register(answer):
            self.answers[path] = answer

        return register

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """The gateway hangs up on us in many tests."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self.answer
        raise AttributeError(name)

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        # `self.path` has its leading slashes merged; the request line is what really arrived.
        self.server.seen.append(Seen(self.command, self.requestline.split()[1], headers, self.body))
        self.server.answers.get(self.path.partition("?")[0], Handler.reply)(self)

    def reply(self, body=b'{"ok": true}', status=200, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(
            {"content-type": "application/json", "content-length": len(body), **(headers or {})}, status
        )
        if self.command != "HEAD":
            self.wfile.write(body)

    def begin(self, headers, status=200):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def begin_stream(self):
        self.begin({"content-type": "text/event-stream", "transfer-encoding": "chunked"})

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def garble(self):
        """Break a chunked body, late enough for what came before to have been read, and stay on the line."""
        self.server.released.wait(0.2)
        self.wfile.write(b"not a chunk's size\r\n")
        self.hang()

    def hang(self):
        self.server.released.wait(60)
        self.close_connection = True

    def log_message(self, *args):
        pass
