"""Starting the `anchorgate` command without paying for its imports each time.

A helper process imports the gateway once and forks for each command, which is then a process like any other.
A command with a prefix, or in another network namespace, is started from scratch, as is every one off Linux.
"""

import functools
import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

_asking = threading.Lock()


def start(words, env, streams, prefix=(), prelude=""):
    """Like `subprocess.Popen`. `streams` are the open files for standard input, output and error.

    `prelude` is Python that runs in the new process before the command does.
    """
    if prefix or sys.platform != "linux" or Path("/proc/thread-self/ns/net").readlink() != _NETWORK:
        stdin, stdout, stderr = streams
        how = (
            ("-c", f"{prelude}\nfrom gateway.cli.main import main; main()") if prelude else ("-m", "gateway")
        )
        command = [*prefix, sys.executable, *how, *words]
        return subprocess.Popen(command, env=env, stdin=stdin, stdout=stdout, stderr=stderr)
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with _asking, theirs:
        order = json.dumps({"words": words, "env": env, "cwd": str(Path.cwd()), "prelude": prelude}).encode()
        helper = _helper(env.get("LD_PRELOAD"))[0]
        socket.send_fds(helper, [order], [each.fileno() for each in (*streams, theirs)])
    return _Fork(ours)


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


@functools.cache
def _helper(preload):
    """One for each LD_PRELOAD, which a fork cannot change. It ends when its input closes, with us."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env |= {"LD_PRELOAD": preload} if preload else {}
    with theirs:
        return ours, subprocess.Popen(
            [sys.executable, "-P", __file__], env=env, stdin=theirs, stdout=subprocess.DEVNULL
        )


def _next_command():
    """Returns only in a fork that is to run one."""
    orders = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        order, descriptors, *_ = socket.recv_fds(orders, 2**20, 4)
        if not order:
            os._exit(0)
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


def _warm_up():
    """Import what any command may need, and fill the caches that depend on nothing but the code."""
    import re2
    import typer
    from sqlalchemy.orm import configure_mappers

    import gateway
    from gateway.diagnosis.screening.rules import Screen
    from gateway.diagnosis.watch.rules import load_rules
    from gateway.log import Redactor
    from gateway.policy import load_policy

    re2._Regexp._make = functools.cache(re2._Regexp._make)  # RE2 itself keeps fewer patterns than we use.
    for name in ("gateway.server.run", "alembic.command", "apprise", "httpx"):
        importlib.import_module(name)
    for module in pkgutil.walk_packages(gateway.__path__, "gateway."):
        if not any(part in module.name for part in ("__main__", "postgres", "_program")):
            importlib.import_module(module.name)
    Screen()
    load_rules()
    configure_mappers()
    Redactor(()).text("Zq7x" * 8)
    load_policy(Path(gateway.__path__[0], "state/home/starter/policy.yaml"))
    commands = typer.main.get_command(sys.modules["gateway.cli.main"].app)
    typer.main.get_command = lambda app: commands


_NETWORK = Path("/proc/self/ns/net").readlink() if sys.platform == "linux" else None

if __name__ == "__main__":
    _warm_up()
    gc.freeze()
    command = _next_command()
    os.environ.clear()
    os.environ.update(command["env"])
    os.chdir(command["cwd"])
    exec(command["prelude"], {})
    sys.argv[1:] = command["words"]
    sys.modules["gateway.cli.main"].main()
