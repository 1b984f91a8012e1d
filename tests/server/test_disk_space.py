"""The operator hears once, and early, that a disk is filling."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from gateway.base.home import Home
from gateway.server.disk_space import DiskSpace

GB, MINUTE, DAY = 10**9, 60, 86400


class Disk:
    """A disk whose room the test sets, and the alerts that it raises."""

    def __init__(self, home, monkeypatch):
        self.home, self.total, self.free, self.moment, self.alerts = home, 100 * GB, 50 * GB, 0, []
        monkeypatch.setattr(shutil, "disk_usage", lambda _: (self.total, 0, int(self.free)))
        self.restart()

    def restart(self):
        self.space = DiskSpace(self.home, self)

    def report(self, signal, text, *, about):
        self.alerts.append((signal, text, self.free))

    def has(self, *amounts):
        for self.free in amounts:
            self.space.look(self.moment)
        return [signal for signal, *_ in self.alerts]

    def fills(self, bytes_a_day, seconds, step=30 * MINUTE):
        for _ in range(seconds // step):
            self.moment += step
            self.has(max(0, self.free - bytes_a_day * step / DAY))
        return self.has()


@pytest.fixture
def disk(tmp_path, monkeypatch):
    return Disk(Home(tmp_path), monkeypatch)


def test_a_low_disk_is_told_once_even_across_restarts_and_again_after_room_was_made(disk):
    assert disk.has(3 * GB) == []
    assert disk.has(1.9 * GB, 2.1 * GB, 1.9 * GB, 0) == ["disk_low"]
    assert "has only 1,900 MB left" in disk.alerts[0][1] and str(disk.home.archive) in disk.alerts[0][1]
    disk.restart()
    assert disk.has(1 * GB, 3 * GB) == ["disk_low"]
    disk.restart()
    assert disk.has(1 * GB) == ["disk_low"] * 2


def test_a_small_disk_is_low_by_its_share(disk):
    disk.total = GB
    assert (disk.has(0.2 * GB), disk.has(0.1 * GB)) == ([], ["disk_low"])


def test_a_disk_that_fills_steadily_is_told_of_many_days_ahead_and_once(disk):
    assert disk.fills(2 * GB, 19 * DAY) == ["disk_filling"]
    assert 10 < disk.alerts[0][2] / (2 * GB) <= 12


def test_a_flood_is_told_within_minutes_and_once(disk):
    assert disk.fills(50 * GB * 24, 11 * MINUTE, step=MINUTE) == ["disk_filling"]
    assert "will be full within 50 minutes" in disk.alerts[0][1]
    assert disk.fills(50 * GB * 24, 60 * MINUTE, step=MINUTE) == ["disk_filling", "disk_low"]


def test_ordinary_use_and_one_large_file_raise_nothing(disk):
    disk.fills(0.035 * GB, 3 * DAY)
    disk.has(disk.free - 40 * GB)
    assert disk.fills(0.035 * GB, 3 * DAY) == []


def test_each_file_system_of_the_home_is_watched_once(disk):
    with TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as other:
        disk.home.log.mkdir()
        disk.home.archive.symlink_to(other)
        disks = {each.stat().st_dev for each in (disk.home.root, Path(other))}
        assert disk.has(GB) == ["disk_low"] * len(disks)
