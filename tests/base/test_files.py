"""Every write that must last reaches the disk, on macOS too."""

import errno
import fcntl
import os
from contextlib import closing

import pytest

from gateway.base import files
from gateway.base.latch import write_latch_file
from gateway.log import Log
from gateway.state.database import Database
from tests import ROOT


@pytest.fixture
def macos(monkeypatch):
    """The syncs that were asked for. A number that is put first is the error of every full one."""
    asked = []

    def control(descriptor, command):
        if asked and isinstance(asked[0], int):
            raise OSError(asked[0], os.strerror(asked[0]))
        asked.append("full" if command == fcntl.F_FULLFSYNC else command)

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    for plain in ("fsync", "fdatasync"):
        monkeypatch.setattr(os, plain, lambda descriptor: asked.append("plain"), raising=False)
    return asked


def test_the_log_the_latch_and_whole_files_reach_the_disk_on_macos(macos, tmp_path):
    with Log(tmp_path / "log", "gateway", tmp_path / "key") as log:
        for write in (
            lambda: log.write({"kind": "text"}),
            lambda: write_latch_file(tmp_path / "latch", 1),
            lambda: files.write_whole(tmp_path / "file", b""),
        ):
            macos.clear()
            write()
            assert set(macos) == {"full"}


def test_only_a_file_system_without_the_full_sync_gets_the_plain_one(macos):
    macos.append(errno.ENOTSUP)
    files.sync(0)
    assert macos[1:] == ["plain"]

    macos[:] = [errno.EIO]
    with pytest.raises(OSError, match="Input/output"):
        files.sync(0)


def test_sqlite_is_asked_for_the_full_sync(tmp_path):
    with closing(Database(tmp_path / "state.db")) as database, database.writing() as session:
        assert session.connection().exec_driver_sql("PRAGMA fullfsync").scalar() == 1


def test_nothing_syncs_but_the_one_helper():
    package = ROOT / "gateway"
    sources = {file.relative_to(package).as_posix(): file.read_text() for file in package.rglob("*.py")}

    assert [name for name, text in sources.items() if "os.fsync" in text or "fdatasync" in text] == [
        "base/files.py"
    ]
