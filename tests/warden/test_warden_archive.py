"""A snapshot is called verified only when it is whole and reads back."""

import pytest

from gateway.warden.measure import Failed
from gateway.warden.snapshot import Archive, read_back


@pytest.fixture
def archived(tmp_path):
    def archive(seconds=600):
        (tmp_path / "memory").mkdir()
        (tmp_path / "memory/notes").write_text("as it was")
        (tmp_path / "out").mkdir()
        made = Archive(tmp_path / "out", 2**20, seconds)
        made.copy(tmp_path.resolve() / "memory")
        made.seal()
        return tmp_path / "out"

    return archive


def test_a_file_that_changed_does_not_read_back(archived):
    folder = archived()
    assert read_back(folder) == 1
    next(folder.rglob("notes")).write_text("as it never was")
    with pytest.raises(Failed, match="does not match the manifest"):
        read_back(folder)


def test_it_stops_at_the_time_limit_and_says_so(archived):
    with pytest.raises(Failed, match="the time limit was reached"):
        read_back(archived(seconds=-1))


def test_a_file_that_is_too_large_costs_no_other_file(tmp_path):
    for name in ("work", "memory", "out"):
        (tmp_path / name).mkdir()
    (tmp_path / "work/huge").write_bytes(bytes(2**21))
    (tmp_path / "memory/notes").write_bytes(bytes(2**16))
    made = Archive(tmp_path / "out", 2**20 + 2**14, 600)
    for name in ("work", "memory"):
        made.copy(tmp_path.resolve() / name)
    made.seal()
    assert list((tmp_path / "out").rglob("notes"))
    with pytest.raises(Failed, match="huge: the size limit was reached"):
        read_back(tmp_path / "out")
