import pytest

from tests.diagnosis.indexing import indexed
from tests.diagnosis.screening import holds_kit


@pytest.fixture(scope="module")
def holds_gateway(tmp_path_factory, lasting_upstream):
    own_rule = "rules: [{id: code-word, in: [input], patterns: [swordfish]}]"
    gateway = holds_kit.start(tmp_path_factory.mktemp("home"), lasting_upstream, own_rule)
    yield gateway
    gateway.close()


@pytest.fixture
def gateway(holds_gateway, upstream):
    yield indexed(holds_gateway)
    holds_gateway.resume()


@pytest.fixture(scope="module")
def chat(holds_gateway):
    return holds_kit.channel(holds_gateway, "chat")
