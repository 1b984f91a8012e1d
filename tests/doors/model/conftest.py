from contextlib import closing

import pytest

from tests.doors.model import model_kit
from tests.rig import Gateway


@pytest.fixture(scope="module")
def lasting_gateway(tmp_path_factory, lasting_upstream, dead_port):
    settings = model_kit.settings(lasting_upstream.url, dead_port)
    home = tmp_path_factory.mktemp("home")
    with closing(Gateway(home, settings, model_kit.POLICY, {"MODEL_KEY": model_kit.KEY})) as gateway:
        yield gateway.start()


@pytest.fixture
def provider(upstream):
    for dialect in model_kit.DIALECTS.values():
        upstream.on(dialect.path)(dialect.answer)
    return upstream


@pytest.fixture(params=model_kit.DIALECTS)
def dialect(request):
    return model_kit.DIALECTS[request.param]
