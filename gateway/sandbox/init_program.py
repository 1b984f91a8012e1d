"""The first process in a sandbox: `python -I -S init.py DESCRIPTOR`, with a Unix socket to the outside.

1. It reads its plan, opens the listening sockets and the terminal, and hands them out over the Unix socket.
2. On the word to go it starts the command. From then on it holds nothing that the command does not.
3. It passes signals on, and ends with the command's status. The kernel then ends whatever is left.
"""

import fcntl
import json
import os
import resource
import signal
import socket
import sys
import termios
from contextlib import suppress

PASSED_ON = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)

_BACKLOG = 1024
_NOT_FOUND = "If it needs files outside the workspace, name them under `sandboxes` in gateway.yaml."


def main(outside: socket.socket) -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, {*PASSED_ON, signal.SIGCHLD})
    with outside, outside.makefile("rb") as lines:
        plan = json.loads(lines.readline())
        handed = [_listen(host, port) for host, port in plan["listen"]]
        streams = plan["streams"]
        if (terminal := streams.index(None) if None in streams else None) is not None:
            master, slave = os.openpty()
            handed.append(master)
            streams = [slave if each is None else each for each in streams]
        socket.send_fds(outside, [b"."], handed)
        if not lines.readline():
            return 1
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    if terminal is not None:
        fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
    # The account's limit is shared with `run` and the gateway, which need new threads to carry out a kill.
    if (most := resource.getrlimit(resource.RLIMIT_NPROC)[0]) != resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_NPROC, (most // 2, most // 2))
    if not (child := os.fork()):
        os._exit(_become(plan["command"], plan["environment"], terminal))
    return _wait_for(child)


def _listen(host: str, port: int) -> int:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=_BACKLOG).detach()
    except OSError as error:
        sys.exit(f"cannot listen on {host}:{port}: {error}")


def _become(command: list[str], environment: dict[str, str], terminal: int | None) -> int:
    """Run it as a shell would. Returns a shell's status if it cannot be started."""
    os.setpgid(0, 0)
    if terminal is not None:
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTTOU})
        os.tcsetpgrp(terminal, os.getpid())
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print(
            f"{command[0]} cannot be started in the sandbox: {error.strerror}. {_NOT_FOUND}", file=sys.stderr
        )
        return 127 if isinstance(error, FileNotFoundError) else 126


def _wait_for(child: int) -> int:
    with suppress(OSError):  # The child does this too, and either may be first.
        os.setpgid(child, child)
    while True:
        if (number := signal.sigwait({*PASSED_ON, signal.SIGCHLD})) != signal.SIGCHLD:
            with suppress(ProcessLookupError):
                os.killpg(child, number)
            continue
        while (changed := os.waitpid(-1, os.WNOHANG | os.WUNTRACED))[0]:
            pid, status = changed
            if pid == child and os.WIFSTOPPED(status):
                # Ctrl-Z would leave it stopped for good, since there is no shell in here to return to.
                with suppress(ProcessLookupError):
                    os.killpg(child, signal.SIGCONT)
            elif pid == child:
                code = os.waitstatus_to_exitcode(status)
                return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main(socket.socket(fileno=int(sys.argv[1]))))
