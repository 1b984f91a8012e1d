"""Running the MCP project's reference servers and conformance suite cut off from this machine.

A test that uses them is marked `needs_sandbox`.
"""

import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.rig import eventually
from tests.rig.sandbox import TOOLS

_PRIVATE = ("--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
_OUTSIDE = Path("/proc/self/ns/net").readlink() if sys.platform == "linux" else None
_SCRIPT = Path(__file__).with_name("confined.sh")

UNCONFINED = 'wait: 0s\nunconfined_servers: ["*"]\n'


def stdio_server(package, folder, *args):
    """The command of a server that has no network at all. It needs root, so `unconfined_servers` too."""
    return ["unshare", "--net", *_confined(package, folder, args)]


def conformance_suite(folder, *args):
    """The suite's command. It shares its caller's network, so that must be a `private_network()`."""
    assert Path("/proc/thread-self/ns/net").readlink() != _OUTSIDE
    return ["unshare", *_confined("conformance", folder, args)]


def _confined(package, folder, args):
    program = ["/mnt/node/bin/node", f"/mnt/tools/node_modules/@modelcontextprotocol/{package}/dist/index.js"]
    return [*_PRIVATE, "sh", *map(str, (_SCRIPT, TOOLS, folder, *program, *args))]


@contextmanager
def serving(command, port):
    """Runs a server until the block ends. It shares its caller's network, which must be a private one."""
    assert Path("/proc/thread-self/ns/net").readlink() != _OUTSIDE
    process = subprocess.Popen(["unshare", *_PRIVATE, *map(str, command)], stdout=subprocess.DEVNULL)

    def is_listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(is_listening, 90)
        yield
    finally:
        process.kill()
        process.wait()


def node_program(folder, script, *args):
    """For `serving`. The script's path is under /mnt/tools, or in `folder`."""
    return ["sh", _SCRIPT, TOOLS, folder, "/mnt/node/bin/node", script, *args]


def python_program(folder, script, *args):
    """For `serving`. It runs on the tests' own packages."""
    return ["env", "-i", f"HOME={folder}", sys.executable, script, *args]
