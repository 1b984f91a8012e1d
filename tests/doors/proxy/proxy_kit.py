"""A gateway with a fake resolver, and clients of its proxy. Every name leads to loopback or nowhere."""

import json
import socket
import ssl
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from tests.rig import Gateway, eventually

POLICY = """\
version: 1
actions:
  - {id: net-connect, class: outbound, match: {tool: net}}
  - {id: held, class: outbound, match: {tool: net, host: held.test}}
  - {id: other, class: outbound, match: {tool: net, host: other.test}}
  - {id: shell, class: opaque, match: {tool: Bash}}
exceptions:
  - id: ours
    waives: net-connect
    match: {host: [site.test, moving.test, two.test, gone.test, closed.test,]}
    because: These are the test's own servers.
  - {id: wide, waives: net-connect, match: {host: "*.wide.test"}, because: Anyone can have a name here.}
  - {id: by-address, waives: net-connect, match: {host: 127.0.0.1, method: CONNECT}, because: Tunnels only.}
deny:
  - {id: never, match: {tool: net, host: never.test}}
  - {id: never-there, match: {tool: net, host: 127.0.0.9}}
  - {id: no-admin, match: {tool: net, path: /admin/**}}
  - {id: no-wipe, match: {tool: net, method: POST, path: /orders, args: {wipe: true}}}
"""

_AT_HOME = "site.test held.test other.test never.test a.wide.test public.test"
NAMES = {
    **{name: [["127.0.0.1"]] for name in _AT_HOME.split()},
    "moving.test": [["127.0.0.1"], ["127.0.0.9"]],
    "closed.test": [["127.0.0.1", "127.0.0.9"]],
    "two.test": [["127.0.0.2", "::ffff:127.0.0.1"]],
}
_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Proxy(Gateway):
    prelude = str(Path(__file__).with_name("fake_resolver.py"))

    def __init__(self, folder, settings="wait: 0s", idle=900, descriptors=None):
        super().__init__(
            folder / "home", settings, POLICY, {"RESOLVER": str(folder), "TUNNEL_IDLE": str(idle)}
        )
        self.descriptors = descriptors
        self._asked = folder / "asked"
        self._asked.touch()
        (folder / "names.json").write_text(json.dumps(NAMES))
        self.start()
        self.port = urlsplit(self.announced("Proxy URL")).port

    @property
    def looked_up(self):
        return self._asked.read_text().split()

    def url(self, agent):
        return f"http://agent:{agent.token}@127.0.0.1:{self.port}"

    def browser(self, agent, verify=_TLS):
        proxy = httpx.Proxy(self.url(agent))
        self._clients.append(httpx.Client(proxy=proxy, verify=verify, trust_env=False, timeout=60))
        return self._clients[-1]

    def send(self, agent, line, *headers, then=b""):
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=30)
        credentials = [f"proxy-authorization: Bearer {agent.token}"] if agent else []
        connection.sendall("\r\n".join([f"{line} HTTP/1.1", *credentials, *headers, "", ""]).encode() + then)
        return connection

    def tunnel(self, agent, authority, then=b""):
        connection = self.send(agent, f"CONNECT {authority}", then=then)
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            byte = connection.recv(1)
            assert byte, head
            head += byte
        assert head.startswith(b"HTTP/1.1 200 "), head + connection.recv(1000)
        return connection

    def results(self, agent, count=1):
        """Waits for them: a tunnel's is written after its client has left."""
        return eventually(
            lambda: len(found := self.records(kind="result", agent=agent.name)) >= count and found
        )


class Host:
    """A listening socket whose connections the test itself accepts."""

    def __init__(self):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.port = self.socket.getsockname()[1]

    def accept(self):
        self.socket.settimeout(30)
        connection = self.socket.accept()[0]
        connection.settimeout(30)
        return connection

    @property
    def was_dialled(self):
        self.socket.setblocking(False)
        try:
            self.socket.accept()[0].close()
        except BlockingIOError:
            return False
        return True


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(2**20), b""))
