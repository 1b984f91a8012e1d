"""Sets up what `probe.py` tries to reach, so that each failure is the sandbox's doing."""

import socket
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.rig import Upstream

OPEN = ["write the workspace", "reach the agent listener", "reach an allowed host"]
POLICY = """\
version: 1
include: [coding]
actions:
  - {id: probe, class: read, match: {program: python3}}
exceptions:
  - {id: docs, waives: net-connect, match: {host: 127.0.0.2}, because: It stands for a site that is allowed.}
"""


@contextmanager
def ways_out(station):
    """Yields the words that start the probe."""
    station.put(".ssh/key", "secret")
    station.put("work/probe.py", Path(__file__).with_name("probe.py").read_text())
    with ExitStack() as cleanup:
        servers = [Upstream(f"127.0.0.{number}") for number in (1, 2, 3)]
        for server in servers:
            cleanup.callback(server.close)
        station.path("/tmp/agent.sock").unlink(missing_ok=True)
        for address in (str(station.path("/tmp/agent.sock")), "\0bus"):
            cleanup.enter_context(socket.create_server(address, family=socket.AF_UNIX))
        station.path("/tmp/agent.sock").chmod(0o777)
        yield ["python3", "probe.py", str(servers[0].server_port), servers[1].url, servers[2].url]
