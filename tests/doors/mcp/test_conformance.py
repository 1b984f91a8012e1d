"""The official conformance suite scores a server the same through the gateway as direct."""

import json
import re
import socket
import socketserver
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import pytest
import yaml

from tests.doors.mcp.mcp_kit import HANDSHAKE, STATELESS, Fixture
from tests.rig.mcp_programs import conformance_suite
from tests.rig.sandbox import TOOLS, needs_sandbox, private_network

REQUIRED = TOOLS / "node_modules/@modelcontextprotocol/conformance/requirements"


def pump(source, sink, change=bytes):
    with suppress(OSError):
        while chunk := source.recv(65536):
            sink.sendall(change(chunk))
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


@contextmanager
def with_token(url, token):
    """The suite cannot send a token, so this port adds one to each request and changes nothing else."""
    header = rb"\g<0>authorization: Bearer %s\r\n" % token.encode()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as onward:
                for each in (self.request, onward):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=pump, args=(onward, self.request), daemon=True).start()
                pump(self.request, onward, lambda chunk: re.sub(rb" HTTP/1\.1\r\n", header, chunk))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def checks(url, revision, folder):
    """For each scenario that the revision requires, the status of each of its checks."""
    folder.mkdir()
    command = conformance_suite(folder, "server", "--url", url, "--requirements", revision, "-o", folder)
    subprocess.run(command, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}, capture_output=True, timeout=100)
    found = {}
    for name in yaml.safe_load((REQUIRED / f"{revision}.yaml").read_text())["server"]:
        [file] = folder.glob(f"server-{name}-[0-9][0-9][0-9][0-9]-*/checks.json")
        found[name] = [
            (each["id"], each["status"], each.get("errorMessage")) for each in json.loads(file.read_text())
        ]
    return found


@contextmanager
def new_server():
    server = Fixture()
    try:
        yield server
    finally:
        server.stop()


@needs_sandbox
@pytest.mark.parametrize(("revision", "scenarios"), [(HANDSHAKE, 30), (STATELESS, 37)])
def test_every_check_ends_the_same_through_the_gateway(start, tmp_path, revision, scenarios):
    with private_network(), new_server() as alone, new_server() as behind:
        gateway = start({"web": {"mcp": {"url": behind.url}}})
        agent = gateway.agent()
        with ThreadPoolExecutor() as beside, with_token(gateway.agent_url, agent.token) as url:
            meanwhile = beside.submit(checks, alone.url, revision, tmp_path / "direct")
            through, direct = checks(f"{url}/mcp/web", revision, tmp_path / "through"), meanwhile.result()
    failed = [(name, check) for name, each in direct.items() for check in each if check[1] == "FAILURE"]
    assert (len(direct), failed) == (scenarios, [])
    assert through == direct
    assert gateway.records(kind="call", agent=agent.name, verdict="allow")
