"""Running a Python program with the packages of one environment in .tools, and none of the server's.

It runs as another user in mount and PID namespaces of its own, with a throw-away home. Start it inside
`private_network()`.
"""

import subprocess

from tests import ROOT
from tests.rig.sandbox import TOOLS


def start_python(environment, folder, variables, words, stdin=subprocess.DEVNULL):
    """The program finds `folder` at /mnt/folder, which is on its import path."""
    python = (TOOLS / environment / "bin/python").resolve()
    (packages,) = TOOLS.glob(f"{environment}/lib/python*/site-packages")
    paths = {
        "LD_LIBRARY_PATH": "/srv/lib",
        "PYTHONPATH": f"/mnt/folder:/mnt/tools/{packages.relative_to(TOOLS)}",
    }
    private = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    # Python may be installed in a home, and those are about to be hidden.
    with_python = ["sh", "-c", 'mount --bind "$0" /srv && exec "$@"', python.parents[1]]
    confined = ["sh", ROOT / "tests/rig/confined.sh", TOOLS, folder]
    program = [*map("=".join, (paths | variables).items()), f"/srv/bin/{python.name}", "-S", *words]
    pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [*private, *with_python, *confined, *program]
    return subprocess.Popen(command, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}, **pipes)
