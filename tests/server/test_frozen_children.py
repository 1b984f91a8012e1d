"""A process that is frozen, not dead, is noticed and replaced. One that was only kept waiting is not."""

import os
from contextlib import closing
from types import SimpleNamespace

import pytest

from gateway.base import liveness
from gateway.base.home import Home
from gateway.diagnosis.watch.process import FreezeMonitor, HomeLock
from gateway.server.children import Child
from gateway.state.home import first_run
from tests.rig import eventually, postgres

PROGRAM = """
import os, sys, threading, time
from gateway.base import liveness

with open(sys.argv[1], "a") as starts:
    print(os.getpid(), file=starts)
{}
"""


@pytest.fixture
def machine(monkeypatch):
    """The clock and the load on each core, as `liveness` sees them."""
    machine = SimpleNamespace(now=0.0, load=0.0)
    monkeypatch.setattr(liveness, "time", SimpleNamespace(monotonic=lambda: machine.now))
    monkeypatch.setattr(os, "getloadavg", lambda: (machine.load * os.cpu_count(), 0, 0))
    return machine


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Makes a child of some lines of Python. Gives it, and the ids of the processes that have run them."""
    starts = tmp_path / "starts"
    starts.touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def make(lines, **options):
        (tmp_path / "program.py").write_text(PROGRAM.format(lines))
        child = Child("helper", "program", [str(starts)], **options)
        return child, lambda: [int(pid) for pid in starts.read_text().split()]

    return make


def silence_after(machine, steps):
    silence = liveness.Silence()
    for step in steps:
        machine.now += step
        seconds = silence.measure()
    return seconds


def test_a_night_of_suspension_counts_as_one_step(machine):
    assert silence_after(machine, [1, 8 * 3600, 1]) == 4


@pytest.mark.parametrize(("load", "counted"), [(0.1, 40), (4, 40), (40, 4)])
def test_time_counts_for_less_on_an_overloaded_machine(machine, load, counted):
    machine.load = load
    assert silence_after(machine, [1] * 40) == pytest.approx(counted)


@pytest.mark.parametrize(
    "lines",
    [
        "os.kill(os.getpid(), __import__('signal').SIGSTOP)",
        "while True: pass",
        "with liveness.while_computing(): threading.Event().wait()",
    ],
    ids=["stopped", "spinning", "deadlocked"],
)
def test_a_frozen_child_is_reported_once_killed_and_replaced(program, lines):
    frozen, ended = [], []
    child, pids = program(lines, patience=1, on_frozen=frozen.append, on_end=ended.append)
    with child:
        first = eventually(lambda: len(pids()) > 1 and pids()[0])
        with pytest.raises(ProcessLookupError):
            os.kill(first, 0)
    assert frozen[0] == "The helper has made no progress for 1 s, so it is being replaced."
    assert ended == []


def test_a_job_that_only_needs_longer_is_given_longer(program, tmp_path):
    frozen, done = [], tmp_path / "done"
    lines = f"time.sleep(1.2); open({str(done)!r}, 'w').close(); time.sleep(60)"
    child, _ = program(lines, patience=0.5, on_frozen=frozen.append)
    with child:
        eventually(done.exists)
    assert "for 0.5 s" in frozen[0]


@pytest.fixture
def reports(monkeypatch):
    """Grows each time that a supervisor has heard from its child."""
    heard, reset = [], liveness.Silence.reset
    monkeypatch.setattr(liveness.Silence, "reset", lambda self: (heard.append(self), reset(self)))
    return heard


@pytest.mark.parametrize("module", ["gateway.diagnosis.watch", "gateway.server.indexer"])
def test_the_real_children_report_while_they_have_nothing_to_do(tmp_path, reports, module):
    first_run.init(Home(tmp_path))
    ended = []
    with Child("helper", module, [str(tmp_path)], on_end=ended.append):
        eventually(lambda: len(reports) > 2)
    assert ended == []


@postgres.needs_postgres
def test_a_replicas_indexer_reports_while_it_has_nothing_to_do(tmp_path, reports):
    (tmp_path / "gateway.yaml").write_text(f"database: {postgres.cluster().fresh()}\nreplica: a")
    first_run.init(Home(tmp_path))
    ended = []
    with Child("indexer", "gateway.server.indexer", [str(tmp_path), "a"], on_end=ended.append):
        eventually(lambda: len(reports) > 1)
    assert ended == []


def test_a_long_computation_reports(program, reports):
    child, pids = program("with liveness.while_computing():\n    while True: pass")
    with child:
        eventually(lambda: len(reports) > 2)
    assert len(pids()) == 1


def freezes_seen(monitor, machine, seconds):
    seen = 0
    for _ in range(seconds):
        machine.now += 1
        seen += monitor.sees_a_freeze()
    return seen


def test_a_frozen_watchdog_of_someone_elses_is_noticed_and_deposed(tmp_path, machine):
    home = Home(tmp_path)
    monitor = FreezeMonitor(home, patience=60)
    assert freezes_seen(monitor, machine, 100) == 0  # No watchdog has ever run.
    with closing(HomeLock(home)) as lock:
        assert lock.take()
        for pulse in range(3):
            os.utime(home.watch / "lock", (pulse, pulse))
            assert freezes_seen(monitor, machine, 50) == 0
        assert freezes_seen(monitor, machine, 200) == 1
        monitor.depose()
        with closing(HomeLock(home)) as successor:
            assert successor.take()
            assert not lock.is_in_place()
    assert freezes_seen(monitor, machine, 100) == 0  # One that has ended is not frozen.
