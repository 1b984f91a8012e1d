"""Anchorgate's hook program: `python -I -S hook.py URL SECONDS`, with the token in `token` beside it.

It runs twice for every tool call, so it imports next to nothing, not even `os`, and seldom parses JSON.
What only some hooks need is imported within a function, and is compiled only there.
It prints an answer only if the gateway has proven it. Without one it withholds a tool's result by itself, and
otherwise prints nothing, which the command around it turns into a refusal.
Once it has answered, it starts the transcript feed if that is not running.
It reads no proxy variable, and it runs on Python 3.8 or later.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import _thread
import posix
import sys
import time

from gateway.client.sealing import Seal, key_in

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# `connect` fills in these four from the harness's adapter.
_FOLDER = b""  # the usual place of the harness's settings, within the home
_GUARDED: list[bytes] = []  # the files in it that the policy knows by their usual paths
_HEADERS_CUE = b""  # a payload with these bytes may need headers from the adapter
_ADAPTER = ""  # the source of its `Standalone`

_MARGIN = 5  # seconds between the end of the gateway's wait and our deadline
_LONGEST_REPLY = 32 * 1024 * 1024
_BESIDE = __file__[: __file__.rfind("/") + 1]

_answering = _thread.allocate_lock()  # whoever takes it gives the harness its one answer


def main(url: str, seconds: int) -> None:
    _signal.signal(_signal.SIGALRM, _signal.SIG_DFL)
    _signal.alarm(seconds + _MARGIN)  # the last resort, which comes before the harness's own deadline
    payload = sys.stdin.buffer.read()
    # A thread keeps the deadline, because a signal's handler would have to wait for a stuck name lookup.
    _thread.start_new_thread(_give_up, (payload, seconds))
    try:
        answer = _ask(url, payload, wait=max(0, seconds - _MARGIN))
    except Exception:  # whatever it was, we stay quiet about it: the model reads what we print
        answer = b""
    if not answer:
        _give_up(payload, 0)
    _answering.acquire()
    sys.stdout.buffer.write(answer + b"\n")
    sys.stdout.flush()
    if b'"transcript_path"' in payload:
        try:  # noqa: SIM105  (contextlib is slow to import)
            _start_feed(url.rpartition("/hooks/")[0])
        except OSError:
            pass  # the answer stands, and the next hook tries again


def _ask(url: str, payload: bytes, wait: int) -> bytes:
    """The gateway's answer for the harness, which is empty if there is none."""
    with open(_BESIDE + "token") as file:
        token = file.read().strip()
    headers = [(b"anchorgate-hook", b"2")]
    if _HEADERS_CUE and _HEADERS_CUE in payload:
        headers += _adapter().headers(payload)
    deadline = time.monotonic() + wait

    def send(*pairs: bytes) -> Callable[[], tuple[str, bytes]]:
        left = (b"prefer", b"wait=%d" % max(0, round(deadline - time.monotonic())))
        return _send(url, token, [left, *headers], payload + b"\0" + b"".join(pairs) if pairs else payload)

    receive = send()
    # Most calls have paths, so we get ready to resolve them while the gateway is finding them.
    resolve = _resolver() if b'"tool_input"' in payload and b'"tool_response"' not in payload else None
    kind, body = receive()
    resolved = []
    if kind == "resolve":
        resolve = resolve or _resolver()
        resolved = [b"%s\0%s\0" % (path, real) for path in body.split(b"\0") for real in resolve(path)]
        kind, body = send(*resolved)()
    while kind == "read":  # once for the card, and again after each wait for the operator
        import json

        from gateway.client.files import describe_files

        kind, body = send(*resolved, b"\0%s\0" % json.dumps(describe_files(json.loads(body))).encode())()
    return body if kind == "answer" else b""


def _resolver() -> Callable[[bytes], list[bytes]]:
    from gateway.connect.hook_paths import Resolver

    return Resolver(__file__, _FOLDER, _GUARDED, lambda real: _adapter().decodings(real)).resolve


def _adapter() -> Any:
    """It is compiled only here, so that the usual hook does not pay for it."""
    module: dict[str, Any] = {}
    exec(_ADAPTER, module)
    return module["adapter"]


def _give_up(payload: bytes, after_seconds: int) -> None:
    """Ends the program without the gateway's answer. A result that nobody has screened is withheld."""
    time.sleep(after_seconds)
    _answering.acquire()
    status = 1
    try:
        if answer := _adapter().without_gateway(payload):
            print(answer, flush=True)
            status = 0
    finally:
        posix._exit(status)


def _start_feed(gateway: str) -> None:
    """A running feed holds a lock on its own source, as its standard input, so no second one starts."""
    import fcntl

    lock = posix.open(_BESIDE + "feed.py", posix.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    from gateway.connect.hook_feed import start_feed

    start_feed(_BESIDE + "feed.py", lock, gateway)


def _send(
    url: str, token: str, headers: list[tuple[bytes, bytes]], body: bytes
) -> Callable[[], tuple[str, bytes]]:
    """Returns the function that waits for the reply."""
    if (key := key_in(token)) is None:
        raise ValueError("This token cannot seal a request.")
    scheme, _, authority, path = url.split("/", 3)
    seal = Seal(token, key, "POST", b"/hooks/" + path.rpartition("/")[2].encode(), headers, body)
    head = (
        f"POST /{path} HTTP/1.1\r\nhost: {authority}\r\nconnection: close\r\n"
        f"authorization: {seal.authorization}\r\n"
        f"content-type: application/json\r\ncontent-length: {len(body)}\r\n"
    )
    connection = _connect(authority, secure=scheme == "https:")
    connection.sendall(head.encode() + b"".join(b"%s: %s\r\n" % pair for pair in headers) + b"\r\n" + body)
    return lambda: _receive(connection, seal)


def _receive(connection: _socket.socket, seal: Seal) -> tuple[str, bytes]:
    """The kind of reply and its body. It has no kind unless the gateway has proven it."""
    reply = bytearray()
    while len(reply) <= _LONGEST_REPLY and (piece := connection.recv(65536)):
        reply += piece
    reply_head, _, body = bytes(reply).partition(b"\r\n\r\n")
    status, *lines = reply_head.decode("latin-1").lower().split("\r\n")
    fields = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
    proven = status.split()[1:2] == ["200"] and seal.proves(200, fields, body)
    return fields.get("anchorgate-hook", "") if proven else "", body


def _connect(authority: str, secure: bool) -> _socket.socket:
    host, colon, port = authority.rpartition(":")
    if not colon or "]" in port:
        host, port = authority, "443" if secure else "80"
    host = host.strip("[]")
    if secure:
        import socket
        import ssl

        return ssl.create_default_context().wrap_socket(
            socket.create_connection((host, int(port))), server_hostname=host
        )
    # As bytes, since a host given as text makes Python load its IDNA codec.
    for family, kind, protocol, _, address in _socket.getaddrinfo(
        host.encode(), port, 0, _socket.SOCK_STREAM
    ):
        connection = _socket.socket(family, kind, protocol)
        if connection.connect_ex(address) == 0:
            return connection
    raise ConnectionError


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
    posix._exit(0)  # the answer is flushed, and an orderly exit would only keep the harness waiting
