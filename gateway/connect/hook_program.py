"""Anchorgate's hook program: `python -I -S hook.py URL SECONDS`, with the token in `token` beside it.

It runs before and after every tool call, so it imports next to nothing and seldom parses JSON. It prints an
answer only if the gateway has proven it. Without one it withholds a tool's result by itself, and otherwise
prints nothing, which the command around it turns into a refusal.
Once it has answered, it starts the transcript feed if that is not running.
It reads no proxy variable, and it runs on Python 3.8 or later.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import _thread
import os
import sys
import time

from gateway.client.sealing import Seal, key_in

_MARGIN = 5  # seconds between the gateway's last word and our deadline
_LONGEST_REPLY = 32 * 1024 * 1024
_MOST_MATCHES = 1000
_GUARDED = b". anchorgate settings.json hooks.json config.toml .credentials.json auth.json".split()

_speaking = _thread.allocate_lock()  # whoever takes it gives the harness its one answer


def main(url: str, seconds: int) -> None:
    _signal.signal(_signal.SIGALRM, _signal.SIG_DFL)
    _signal.alarm(seconds + _MARGIN)  # the last resort, which comes before the harness's own deadline
    payload = sys.stdin.buffer.read()
    # A thread keeps the deadline, because a signal's handler would have to wait for a stuck name lookup.
    _thread.start_new_thread(_give_up, (url, payload, seconds))
    try:
        answer = _ask(url, payload, wait=max(0, seconds - _MARGIN))
    except Exception:  # whatever it was, we stay quiet about it: the model reads what we print
        answer = b""
    if not answer:
        _give_up(url, payload, 0)
    _speaking.acquire()
    sys.stdout.buffer.write(answer + b"\n")
    sys.stdout.flush()
    if b'"transcript_path"' in payload:
        try:  # noqa: SIM105  (contextlib is slow to import)
            _start_feed(url.rpartition("/hooks/")[0])
        except OSError:
            pass  # the answer stands, and the next hook tries again


def _ask(url: str, payload: bytes, wait: int) -> bytes:
    """The gateway's answer for the harness, which is empty if there is none."""
    with open(os.path.join(os.path.dirname(__file__), "token")) as file:
        token = file.read().strip()
    headers = [(b"anchorgate-hook", b"2")]
    if b'"hook_event_name":"PreCompact"' in payload:
        from gateway.connect.hook_special_cases import usage

        headers += usage(payload)
    if url.endswith("/gemini") and b'"replace"' in payload:
        from gateway.connect.hook_special_cases import is_searched_for

        headers += [(b"anchorgate-missing", b"1")] if is_searched_for(payload) else []
    deadline = time.monotonic() + wait

    def post(*pairs: bytes) -> tuple[str, bytes]:
        left = (b"prefer", b"wait=%d" % max(0, round(deadline - time.monotonic())))
        return _post(url, token, [left, *headers], payload + b"\0" + b"".join(pairs) if pairs else payload)

    kind, body = post()
    resolved = []
    if kind == "resolve":  # only we can see the agent's disk
        usual = _usual_names(url)
        resolved = [
            path + b"\0" + real + b"\0"
            for path in body.split(b"\0")
            for real in _really(path, usual, url.endswith("/gemini"))
        ]
        kind, body = post(*resolved)
    while kind == "read":  # once for the card, and again after each wait for the operator
        import json

        from gateway.client.files import describe_files

        kind, body = post(*resolved, b"\0%s\0" % json.dumps(describe_files(json.loads(body))).encode())
    return body if kind == "answer" else b""


def _give_up(url: str, payload: bytes, after_seconds: int) -> None:
    """Ends the program without the gateway's answer. A result that nobody has screened is withheld."""
    time.sleep(after_seconds)
    _speaking.acquire()
    status = 1
    try:
        from gateway.connect.hook_special_cases import withholding

        if answer := withholding(url.rpartition("/")[2], payload):
            print(answer, flush=True)
            status = 0
    finally:
        os._exit(status)


def _start_feed(gateway: str) -> None:
    """Unless it is running: it keeps this lock on its own source, as its standard input, until it ends."""
    import fcntl

    program = os.path.join(os.path.dirname(__file__), "feed.py")
    lock = os.open(program, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    if os.fork():
        return
    try:
        os.setsid()
        os.chdir("/")
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for standard, replacement in enumerate((lock, nowhere, nowhere)):
            os.dup2(replacement, standard)  # the harness waits until our output is closed
        os.closerange(3, 1024)
        trust = {name: value for name, value in os.environ.items() if name.startswith("SSL_CERT_")}
        os.execve(sys.executable, [sys.executable, "-I", "-S", program, gateway], trust)
    finally:
        os._exit(1)


def _usual_names(url: str) -> dict[bytes, bytes]:
    """The harness's own files, from where they really are to where the policy expects them.

    A variable can move their folder, and each may be a link into a repository of dotfiles.
    """
    config, ours = os.path.split(os.path.dirname(os.fsencode(__file__)))
    if ours != b"anchorgate":  # managed settings have one place only
        return {}
    usual = os.path.expanduser(b"~/." + url.rpartition("/")[2].partition("-")[0].encode())
    return {
        os.path.realpath(config + b"/" + name): os.path.normpath(usual + b"/" + name) for name in _GUARDED
    }


def _really(path: bytes, usual: dict[bytes, bytes], decoded: bool) -> list[bytes]:
    """Where a path leads once `~`, globs and links are followed. It need not exist, nor be a pattern."""
    path = os.path.expanduser(path)
    matches = []
    if b"*" in path or b"?" in path or b"[" in path:
        import glob

        matches = glob.glob(path)
    if len(matches) > _MOST_MATCHES:  # any of them could be a link to anywhere
        matches = list(filter(os.path.islink, matches))
    found = {os.path.realpath(match) for match in (path, *matches)}
    if decoded and any(b"%" in real for real in found):
        from gateway.connect.hook_special_cases import decodings

        found = found.union(*map(decodings, found))
    reals = sorted(found)
    folders = (os.path.dirname(real) for real in reals)
    names = [usual[real] for real in reals if real in usual]
    names += [usual[each] for each in folders if usual.get(each, b"").endswith(b"/anchorgate")]
    return reals + [name for name in names if name not in reals]


def _post(url: str, token: str, headers: list[tuple[bytes, bytes]], body: bytes) -> tuple[str, bytes]:
    """The kind of reply and its body. It has no kind unless the gateway has proven it."""
    if (key := key_in(token)) is None:
        return "", b""
    scheme, _, authority, path = url.split("/", 3)
    seal = Seal(token, key, "POST", b"/hooks/" + path.rpartition("/")[2].encode(), headers, body)
    head = (
        f"POST /{path} HTTP/1.1\r\nhost: {authority}\r\nconnection: close\r\n"
        f"authorization: {seal.authorization}\r\n"
        f"content-type: application/json\r\ncontent-length: {len(body)}\r\n"
    )
    connection = _connect(authority, secure=scheme == "https:")
    connection.sendall(head.encode() + b"".join(b"%s: %s\r\n" % pair for pair in headers) + b"\r\n" + body)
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
    os._exit(0)  # the answer is flushed, and an orderly exit would only keep the harness waiting
