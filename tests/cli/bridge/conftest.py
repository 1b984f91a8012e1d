import pytest

from tests.cli.bridge.bridge_kit import Bridge, start_gateway
from tests.rig.telegram import BotApi

# The gateway takes each input for two hours old, as if it had waited through a long turn or a halt.
AGED = """
from functools import partialmethod
from gateway.diagnosis.screening.texts import PassedInputs
PassedInputs.add = partialmethod(PassedInputs.add, age=7200)
"""


@pytest.fixture(scope="module")
def lasting_gateway(tmp_path_factory):
    (prelude := tmp_path_factory.mktemp("prelude") / "aged.py").write_text(AGED)
    gateway = start_gateway(tmp_path_factory.mktemp("home"), prelude=str(prelude))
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
