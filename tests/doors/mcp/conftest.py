import pytest

from tests.doors.mcp.mcp_kit import HANDSHAKE, KEY, POLICY, STATELESS, STDIO, Fixture, Mcp, Scripted, settings
from tests.rig import Gateway


@pytest.fixture(scope="session")
def fixture():
    server = Fixture()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def mcp_gateway(tmp_path_factory, fixture, lasting_upstream, dead_port):
    over_http = {"mcp": {"url": fixture.url}, "headers": {"Authorization": "Bearer ${MCP_KEY}"}}
    environment = {"SERVICE_TOKEN": "${MCP_KEY}", "PORT": 8080}
    over_stdio = {"mcp": {"command": STDIO, "env": environment, "cwd": "/usr", "max_processes": 6}}
    upstreams = {
        "web": over_http,
        "local": over_stdio,
        "hasty-web": {"mcp": {"url": fixture.url, "longest_call": "3s"}, "timeout": "1500ms"},
        "hasty-local": {"mcp": {"command": STDIO, "longest_call": "3s"}, "timeout": "1500ms"},
        "scripted": {"mcp": {"url": f"{lasting_upstream.url}/mcp?config=e30%3D"}},
        "dead": {"mcp": {"url": f"http://127.0.0.1:{dead_port}"}},
        "missing": {"mcp": {"command": ["/no/such/program"]}},
    }
    written = settings(upstreams, limits={"body": "256KiB"})
    gateway = Gateway(tmp_path_factory.mktemp("home"), written, POLICY, {"MCP_KEY": KEY})
    yield gateway.start()
    gateway.close()


@pytest.fixture
def gateway(mcp_gateway):
    yield mcp_gateway
    mcp_gateway.resume()


@pytest.fixture(params=["web", "local"])
def server(request):
    return request.param


@pytest.fixture(params=[HANDSHAKE, STATELESS])
def era(request):
    return request.param


@pytest.fixture
def client(agent, server, era):
    return Mcp(agent, server, era)


@pytest.fixture
def scripted(upstream):
    return Scripted(upstream)


@pytest.fixture
def start(tmp_path):
    """Starts a gateway for this test alone."""
    started = []

    def start(upstreams, policy=POLICY, prefix=(), **more):
        started.append(Gateway(tmp_path / f"home{len(started)}", settings(upstreams, **more), policy))
        return started[-1].start(prefix)

    yield start
    for gateway in started:
        gateway.close()
