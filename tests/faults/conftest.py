import shutil
import sys

import pytest

from tests.faults import levers


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("needs Linux and a C compiler, to put levers on the disk and the clock")
    return levers.build(tmp_path_factory.mktemp("levers"))
