"""The log is read again when it may have changed, and not otherwise."""

from unittest.mock import Mock

import pytest

from gateway.diagnosis.watch.audit import Audit
from gateway.diagnosis.watch.storage import HomeStorage
from tests.diagnosis.watch.watch_kit import home_with, says, write


@pytest.fixture
def home(tmp_path):
    home = home_with(tmp_path / "home", says("One."))
    write(home, says("Large. " * 50_000))
    return home


@pytest.mark.parametrize(("every", "readings"), [(3600, 1), (0, 3)])
def test_a_sound_log_that_stands_still_is_read_only_every_so_often(home, every, readings):
    storage = HomeStorage(home, 15)
    storage.log_fault = Mock(wraps=storage.log_fault)
    audit = Audit(storage, lambda: every)
    assert [audit.fault() for _ in range(3)] == [None] * 3
    assert storage.log_fault.call_count == readings


@pytest.mark.parametrize("files", ["gateway-*.jsonl", "blobs/*"])
def test_an_edit_that_keeps_the_size_is_found_at_once_and_stays_found(home, files):
    audit = Audit(HomeStorage(home, 15), lambda: 3600)
    assert audit.fault() is None
    [file] = home.log.glob(files)
    file.write_bytes(file.read_bytes().replace(b"e.", b"e!", 1))
    assert audit.fault() and audit.fault()
