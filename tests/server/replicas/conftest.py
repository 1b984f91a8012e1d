from contextlib import closing

import pytest

from tests.rig import eventually, postgres
from tests.server.replicas.replicas_kit import Replica, start_all


@pytest.fixture(scope="module")
def lasting_pair(tmp_path_factory, lasting_upstream):
    url, folder = postgres.cluster().fresh(), tmp_path_factory.mktemp("replicas")
    a, b = (Replica(folder, name, url, lasting_upstream) for name in "ab")
    with closing(a), closing(b):
        yield start_all(a, b)


@pytest.fixture
def patient(pair, upstream, tmp_path):
    """A third replica, at which calls wait for their approval."""
    with closing(Replica(tmp_path, "patient", pair[0].url, upstream, wait="50s")) as replica:
        yield replica.start()
        replica.stop()


@pytest.fixture
def pair(lasting_pair, upstream):
    """Two replicas on one database. Whatever a test broke is mended after it."""
    yield lasting_pair
    upstream.released.set()
    for replica in lasting_pair:
        replica.wire.mend()
        if replica.process.poll() is not None:
            replica.start()
    for replica in lasting_pair:
        replica.wait_until_ready()
    if any(replica.status()["stage"] or replica.status()["agents"] for replica in lasting_pair):
        eventually(lambda: lasting_pair[0].operator.post("/v1/resume").is_success)
        eventually(lambda: not lasting_pair[1].status()["stage"])
