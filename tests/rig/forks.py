"""Starting the `anchorgate` command without paying for its imports each time.

A helper process imports the gateway once and forks for each command, which is then a process like any other.
The workers of one test run share a helper.
A command with a prefix, or in another network namespace, is started from scratch, as is every one off Linux.
"""

import functools
import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from gateway.sandbox import bubblewrap
from tests import ROOT
from tests.rig import caches

_starting = threading.Lock()
_SHARED = "TEST_FORK_HELPER"
# `make test` needs only Python. This does what `unconfined_servers: ["*"]` would do in every test's settings.
_EXEMPT_EVERY_SERVER = "\nimport gateway.upstream.mcp.confinement as it; it._guarded = lambda *_: None"


def start(words, env, streams, prefix=(), prelude=""):
    """Like `subprocess.Popen`. `streams` are the open files for standard input, output and error.

    `prelude` is Python that runs in the new process before the command does.
    """
    if not has_bubblewrap():
        prelude += _EXEMPT_EVERY_SERVER
    if prefix or sys.platform != "linux" or Path("/proc/thread-self/ns/net").readlink() != _NETWORK:
        stdin, stdout, stderr = streams
        how = (
            ("-c", f"{prelude}\nfrom gateway.cli.main import main; main()") if prelude else ("-m", "gateway")
        )
        command = [*prefix, sys.executable, *how, *words]
        return subprocess.Popen(command, env=env, stdin=stdin, stdout=stdout, stderr=stderr)
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    order = json.dumps({"words": words, "env": env, "cwd": str(Path.cwd()), "prelude": prelude}).encode()
    with theirs, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as orders:
        orders.connect(_address(env.get("LD_PRELOAD")))
        socket.send_fds(orders, [order], [each.fileno() for each in (*streams, theirs)])
    return _Fork(ours)


@functools.cache
def has_bubblewrap():
    with suppress(bubblewrap.CannotConfine):
        return bool(bubblewrap.check())
    return False


def share_helper():
    """Start a helper for the pytest workers that this process is about to start."""
    if sys.platform == "linux":
        os.environ[_SHARED] = f"{_NETWORK} {_address(None)}"


class _Fork:
    def __init__(self, reports):
        self._reports = reports
        self.pid = int(reports.recv(32))
        self.returncode = None

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._reports], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired("anchorgate", timeout)
            with self._reports:
                self.returncode = int(self._reports.recv(32))
        return self.returncode

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _address(preload):
    network, _, shared = os.environ.get(_SHARED, "").partition(" ")
    if network == str(_NETWORK) and not preload:
        return shared
    with _starting:
        return _helper(preload)[0]


@functools.cache
def _helper(preload):
    """One for each LD_PRELOAD, which a fork cannot change. It ends when its input closes, with us."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env |= {"LD_PRELOAD": preload} if preload else {}
    folder = TemporaryDirectory()  # Only this user can enter it, and so only this user can give orders.
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as orders:
        orders.bind(address := f"{folder.name}/orders")
        process = subprocess.Popen(
            [sys.executable, "-c", f"from {__name__} import serve; serve()", str(orders.fileno())],
            env=env,
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[orders.fileno()],
        )
    return address, folder, process


def _next_command():
    """Returns only in a fork that is to run one."""
    orders = socket.socket(fileno=int(sys.argv[1]))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        if 0 in select.select([0, orders], [], [])[0]:
            os._exit(0)
        order, descriptors, *_ = socket.recv_fds(orders, 2**20, 4)
        if os.fork() == 0:
            orders.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            _fork_and_report(descriptors[3])
            for number, descriptor in enumerate(descriptors[:3]):
                os.dup2(descriptor, number)
                os.close(descriptor)
            return json.loads(order)
        for descriptor in descriptors:
            os.close(descriptor)


def _fork_and_report(descriptor):
    """Returns in the child. The parent sends its id and its status, and reaps it only once they are read."""
    with socket.socket(fileno=descriptor) as reports:
        if (pid := os.fork()) == 0:
            return
        with suppress(OSError):
            reports.send(b"%d" % pid)
            ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)  # so the id stays this process's
            reports.send(b"%d" % (ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status))
            reports.recv(1)
        os.waitpid(pid, 0)
    os._exit(0)


_NETWORK = Path("/proc/self/ns/net").readlink() if sys.platform == "linux" else None


def serve():
    """The helper's own program."""
    caches.fill()
    sys.path.remove("")  # A command must not import from the folder in which it runs.
    gc.freeze()
    gc.set_threshold(50_000)
    command = _next_command()
    os.environ.clear()
    os.environ.update(command["env"])
    os.chdir(command["cwd"])
    exec(command["prelude"], {})
    sys.argv[1:] = command["words"]
    sys.modules["gateway.cli.main"].main()
