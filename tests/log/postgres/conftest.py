import pytest

from tests.rig.shared_log import emptied


@pytest.fixture
def pair(tmp_path):
    url = emptied()
    from tests.log.postgres.shared_log_kit import (
        Sharer,  # it needs psycopg, without which `emptied` has skipped
    )

    return Sharer(tmp_path, "a", url), Sharer(tmp_path, "b", url)
