import pytest

from tests.cli.bridge.bridge_kit import BotApi, Bridge, start_gateway


@pytest.fixture(scope="module")
def lasting_gateway(tmp_path_factory):
    gateway = start_gateway(tmp_path_factory.mktemp("home"))
    yield gateway
    gateway.close()


@pytest.fixture
def gateway(lasting_gateway):
    yield lasting_gateway
    lasting_gateway.resume()


@pytest.fixture
def telegram(gateway):
    telegram = BotApi()
    yield telegram
    telegram.close()


@pytest.fixture
def bridge(gateway, telegram, tmp_path):
    bridge = Bridge(gateway, telegram, tmp_path)
    yield bridge
    bridge.close()
