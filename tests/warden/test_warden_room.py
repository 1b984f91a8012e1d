"""No number of the warden's snapshots fills a disk, and an empty one is not called verified."""

import os
import sys

import pytest

from gateway.warden.measure import Failed
from gateway.warden.snapshot import HostSnapshots
from tests.rig.machine import needs_machine
from tests.rig.sandbox import private_network
from tests.warden.warden_kit import STATE, booted, gateway_in_private, settled

KILLS = f"""
from pathlib import Path
from gateway.warden.measure import Failed
from gateway.warden.snapshot import HostSnapshots
snapshots = HostSnapshots(Path("{STATE}"), [Path("/home/agent")], None, 2**30, 60)
for turn in range(40):
    try:
        print(snapshots.take(str(turn), None, lambda: None))
    except (Failed, OSError) as error:
        print(error)
"""


@needs_machine
@pytest.mark.parametrize(
    "files",
    ["for n in $(seq 20); do head -c 50000 /dev/urandom > $n; done", "touch $(seq 200)"],
    ids=["large files", "empty files"],
)
def test_kill_after_kill_leaves_half_of_the_disk_free_and_the_first_snapshot_whole(tmp_path, files):
    with private_network(), booted(tmp_path) as host:
        host.sh(
            f"mkdir {STATE}; mount -t tmpfs -o size=8m,nr_inodes=1000 none {STATE}; cd /home/agent; {files}"
        )
        done = host.run(sys.executable, "-c", KILLS)
        first, *_, last = done.stdout.splitlines()
        assert "read back with their hashes" in first and "There is no room" in last
        disk = os.statvfs(host.path(STATE))
        assert disk.f_bavail >= 0.49 * disk.f_blocks and disk.f_favail >= 0.49 * disk.f_files
        assert host.path(f"{STATE}/0/manifest.json").exists()


def test_folders_that_hold_no_file_fail_the_snapshot(tmp_path):
    for name in ("store", "memory/empty", "work"):
        (tmp_path / name).mkdir(parents=True)
    folders = [tmp_path.resolve() / name for name in ("memory", "work")]
    snapshots = HostSnapshots(tmp_path / "store", folders, None, 2**20, 60)
    with pytest.raises(Failed, match="not one file was copied"):
        snapshots.take("first", {"seq": 1}, lambda: None)
    (tmp_path / "work/notes").write_text("something")
    assert "2 files read back" in snapshots.take("second", {"seq": 1}, lambda: None)


@needs_machine
def test_with_nothing_to_archive_stage_one_is_not_configured(tmp_path):
    unplug = {"name": "unplug", "stage": 2, "act": ["true"], "verify": ["true"], "undo": ["true"]}
    with gateway_in_private(tmp_path / "home") as gateway, booted(tmp_path / "disk") as host:
        host.configure(gateway, {"secretary": {"commands": [unplug]}})
        host.start_warden()
        gateway.kill(1)
        steps = settled(gateway)
        assert (steps["host_snapshot"]["state"], steps["host"]["state"]) == ("not_configured",) * 2
