"""The processes that `serve` keeps running beside itself."""

import os
import signal
import subprocess

from gateway.diagnosis.provenance.history import History
from gateway.server.children import Child
from tests.rig import eventually


def indexers(home):
    """The ids of the processes that index this home."""
    listing = subprocess.run(["ps", "-Aww", "-o", "pid=,args="], capture_output=True, text=True).stdout
    wanted = f" gateway.server.indexer {home}"
    return [int(line.split()[0]) for line in listing.splitlines() if line.endswith(wanted)]


def test_the_indexer_fills_the_index_comes_back_when_it_dies_and_ends_with_the_gateway(own_gateway):
    gateway = own_gateway(with_indexer=True)
    gateway.agent().post("/v1/events", json={"kind": "output", "text": "a remark"}).raise_for_status()
    eventually(lambda: History(gateway.home).check("a remark")["coverage"]["lag"]["records"] == 0)
    (first,) = indexers(gateway.home.root)
    assert os.getpriority(os.PRIO_PROCESS, first) > os.getpriority(os.PRIO_PROCESS, gateway.process.pid)

    os.kill(first, signal.SIGKILL)
    eventually(lambda: set(indexers(gateway.home.root)) - {first})

    gateway.stop(signal.SIGKILL)
    eventually(lambda: not indexers(gateway.home.root))


def test_a_child_that_keeps_failing_is_reported_and_started_ever_more_slowly():
    reports = []
    with Child("helper", "venv", ["--no-such-flag"], on_end=reports.append):
        eventually(lambda: len(reports) >= 2)
    assert reports[:2] == [
        f"The helper ended with status 2, and is started again in {pause} s." for pause in (0.5, 1)
    ]


def test_a_periodic_child_that_cannot_start_is_reported_though_its_last_run_went_well(monkeypatch):
    reports, starts = [], [subprocess.Popen(["true"])]

    def start(*_, **__):
        if not starts:
            raise OSError("out of memory")
        return starts.pop()

    monkeypatch.setattr(subprocess, "Popen", start)
    with Child("archiver", "unused", every=0.01, on_end=reports.append):
        eventually(lambda: reports)
    assert reports[0].startswith("The archiver could not start (out of memory).")


def test_a_child_is_ended_on_closing_and_that_is_no_failure(tmp_path):
    reports = []
    with Child("indexer", "gateway.server.indexer", [str(tmp_path)], on_end=reports.append):
        eventually((tmp_path / "index.lock").exists)
        assert indexers(tmp_path)
    eventually(lambda: not indexers(tmp_path))
    assert reports == []
