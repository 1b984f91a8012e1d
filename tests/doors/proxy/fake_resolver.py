"""Runs in a gateway before it starts, and replaces its resolver. No name reaches a real one.

In the folder $RESOLVER, names.json maps a name to its answers, one list of addresses for each look-up in
turn. Every look-up is appended to `asked`. While `resolver-hangs` exists there, no look-up is answered.
"""

import json
import os
import socket
import time
from pathlib import Path

from gateway.doors.proxy import tunnel

folder = Path(os.environ["RESOLVER"])


def look_up(name, *_):
    earlier = (folder / "asked").read_text().split().count(name)
    with (folder / "asked").open("a") as asked:
        print(name, file=asked)
    while (folder / "resolver-hangs").exists():
        time.sleep(0.01)
    if not (answers := json.loads((folder / "names.json").read_text()).get(name)):
        raise socket.gaierror(socket.EAI_NONAME, "no such name")
    return [(0, 0, 0, "", (address, 0)) for address in answers[min(earlier, len(answers) - 1)]]


socket.getaddrinfo = look_up
tunnel.IDLE_SECONDS = float(os.environ["TUNNEL_IDLE"])
