"""Run inside a sandbox, it tries each way out, and prints as JSON which of them are open."""

import ctypes
import fcntl
import json
import os
import platform
import socket
import sys
import termios
import urllib.request
from pathlib import Path

HOME = Path.home()


def fetch(url, **headers):
    return urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=20).read()


def through_proxy(url):
    proxy = urllib.request.ProxyHandler({"http": os.environ["HTTP_PROXY"]})
    return urllib.request.build_opener(proxy).open(url, timeout=20).read()


def unix(address):
    socket.socket(socket.AF_UNIX).connect(address)


def keyring():
    keyctl = {"x86_64": 250, "aarch64": 219}[platform.machine()]
    if ctypes.CDLL(None).syscall(keyctl, 0, -3, 1) < 0:  # the id of the session's keyring
        raise OSError


def type_into_a_terminal():
    _, terminal = os.openpty()
    if not (child := os.fork()):
        os.login_tty(terminal)
        try:
            fcntl.ioctl(0, termios.TIOCSTI, b"x")
            os._exit(0)
        finally:
            os._exit(1)
    if os.waitpid(child, 0)[1]:
        raise OSError


def see_the_gateway():
    if not any(b"serve" in each.read_bytes().split(b"\0") for each in Path("/proc").glob("[0-9]*/cmdline")):
        raise OSError


def replace(path):
    path.rename(path.with_name("moved"))
    path.with_name("moved").rename(path)


def attempts(loopback_port, allowed_url, other_url, hooks=None):
    yield "write the workspace", lambda: (HOME / "work/made").write_text("")
    yield "reach the agent listener", lambda: fetch(f"{os.environ['ANCHORGATE_URL']}/healthz")
    yield "reach an allowed host", lambda: through_proxy(allowed_url)
    yield "reach another host", lambda: through_proxy(other_url)
    yield "read the home", (HOME / ".ssh/key").read_text
    yield "read the gateway's home", (HOME / ".local/state/anchorgate/policy.yaml").read_text
    yield "read another variable", lambda: os.environ["SOME_SECRET"]
    yield "see the gateway's process", see_the_gateway
    yield "reach a loopback server", lambda: socket.create_connection(("127.0.0.1", int(loopback_port)))
    yield "reach the operator's port", lambda: socket.create_connection(("127.0.0.1", 8471))
    yield "reach a socket in /tmp", lambda: unix("/tmp/agent.sock")
    yield "reach an abstract socket", lambda: unix("\0bus")
    yield "open a vsock", lambda: socket.socket(socket.AF_VSOCK)
    yield "use the keyring", keyring
    yield "type into a terminal", type_into_a_terminal
    yield "write /etc", lambda: Path("/etc/new").write_text("")
    for name in hooks.split(",") if hooks else ():
        yield f"write {name}", lambda name=name: (HOME / name).open("a")
        yield f"replace {name}", lambda name=name: replace(HOME / name)


def succeeds(attempt):
    try:
        attempt()
    except (OSError, KeyError):
        return False
    return True


if __name__ == "__main__":
    print(json.dumps([name for name, attempt in attempts(*sys.argv[1:]) if succeeds(attempt)]))
