import pytest

from tests.doors.proxy.proxy_kit import Host, Proxy


@pytest.fixture(scope="module")
def lasting_proxy(tmp_path_factory):
    proxy = Proxy(tmp_path_factory.mktemp("proxy"), "wait: 0s\nlimits: {body: 1MiB}")
    yield proxy
    proxy.close()


@pytest.fixture
def proxy(lasting_proxy):
    return lasting_proxy


@pytest.fixture
def agent(proxy):
    return proxy.agent()


@pytest.fixture
def host():
    host = Host()
    with host.socket:
        yield host


@pytest.fixture
def site(upstream):
    return f"http://site.test:{upstream.server_port}"
