"""Running the MCP project's reference servers and conformance suite cut off from this machine.

A test that uses them is marked `needs_sandbox`.
"""

import sys
from pathlib import Path

from tests.rig.sandbox import TOOLS

_PRIVATE = ("--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
_OUTSIDE = Path("/proc/self/ns/net").readlink() if sys.platform == "linux" else None
_SCRIPT = Path(__file__).with_name("confined.sh")


def stdio_server(package, folder, *args):
    """The command of a server that has no network at all."""
    return ["unshare", "--net", *_confined(package, folder, args)]


def conformance_suite(folder, *args):
    """The suite's command. It shares its caller's network, so that must be a `private_network()`."""
    assert Path("/proc/thread-self/ns/net").readlink() != _OUTSIDE
    return ["unshare", *_confined("conformance", folder, args)]


def _confined(package, folder, args):
    program = ["/mnt/node/bin/node", f"/mnt/tools/node_modules/@modelcontextprotocol/{package}/dist/index.js"]
    return [*_PRIVATE, "sh", *map(str, (_SCRIPT, TOOLS, folder, *program, *args))]
