import pytest

from tests.pipeline.grants.grants_kit import Bank, Doors, policy, start


@pytest.fixture(scope="module")
def lasting_bank():
    bank = Bank()
    yield bank
    bank.close()


@pytest.fixture
def bank(lasting_bank):
    lasting_bank.reset()
    yield lasting_bank
    lasting_bank.released.set()


@pytest.fixture(scope="module")
def lasting_gateway(tmp_path_factory, lasting_bank):
    gateway = start(tmp_path_factory.mktemp("home"), lasting_bank)
    yield gateway
    gateway.close()


@pytest.fixture
def gateway(lasting_gateway, bank):
    yield lasting_gateway
    lasting_gateway.resume()
    if lasting_gateway.home.policy.read_text() != policy():
        lasting_gateway.change_policy(policy())


@pytest.fixture
def doors(gateway, agent):
    return Doors(gateway, agent)
