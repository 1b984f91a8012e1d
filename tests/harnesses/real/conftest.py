"""These tests run the real agent CLIs in sandboxes, inside a network that has only loopback."""

import pytest

from tests.harnesses.real.cli_kit import POLICY
from tests.rig import Gateway
from tests.rig.model import Model
from tests.rig.sandbox import Sandbox, private_network


@pytest.fixture(scope="module")
def network():
    with private_network():
        yield


@pytest.fixture(scope="module")
def gateway(network, tmp_path_factory):
    gateway = Gateway(tmp_path_factory.mktemp("home"), "wait: 0s\n", POLICY).start()
    yield gateway
    gateway.close()


@pytest.fixture
def box(network, tmp_path):
    model = Model()
    yield Sandbox(tmp_path, model)
    model.close()
