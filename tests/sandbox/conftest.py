import pytest

from tests.rig.sandbox import private_network
from tests.rig.workstation import Workstation


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    with private_network():
        station = Workstation(tmp_path_factory.mktemp("disk"))
        try:
            yield station.serve()
        finally:
            station.close()
