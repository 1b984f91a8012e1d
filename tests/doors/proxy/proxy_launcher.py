"""`anchorgate serve` with a fake resolver: `proxy_launcher.py FOLDER IDLE_SECONDS python -m gateway serve …`.

FOLDER/names.json maps a name to its answers, one list of addresses for each look-up in turn. Every look-up
is appended to FOLDER/asked. No name reaches a real resolver.
While FOLDER/resolver-hangs exists, no look-up is answered.
"""

import json
import runpy
import socket
import sys
import time
from pathlib import Path

from gateway.doors.proxy import tunnel

folder = Path(sys.argv[1])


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
tunnel.IDLE_SECONDS = float(sys.argv[2])
sys.argv = ["anchorgate", *sys.argv[6:]]
runpy.run_module("gateway", run_name="__main__")
