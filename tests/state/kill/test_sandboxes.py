"""What the gateway says of an agent's sandboxes. A locked file and its reports stand in for each `run`."""

import os
import time
from contextlib import contextmanager
from datetime import timedelta

import pytest

from gateway.base.files import make_folder, try_lock
from gateway.base.role import Role
from gateway.base.warden_wire import Held, Report, Step
from gateway.connect.confinement import Confinement
from gateway.operator.kill import status_of
from gateway.server.sandbox_control import take_over_local_halts
from gateway.state import backup
from gateway.state.kill import sandboxes
from gateway.warden.sandboxed import halt_here
from tests.rig import eventually

AGENT = "a"


class Host:
    def __init__(self, pipeline):
        self.pipeline, self.parts = pipeline, pipeline.parts
        self.sandboxes, self.files = self.parts.sandboxes, self.parts.sandboxes.files
        self.issue(AGENT)

    def issue(self, agent):
        self.parts.keyring.issue(agent, Role.AGENT, timedelta(days=1), self.parts.log, "test")
        make_folder(self.files.of(agent))

    @contextmanager
    def run(self, number):
        with (self.files.of(AGENT) / f"{number}.run").open("w") as file:
            try_lock(file.fileno())
            self.files.note_start(AGENT)
            self.report(number, 0)
            yield

    def report(self, number, stage, **steps):
        held = Held(stage=stage, steps=[Step(name, state) for name, state in steps.items()], faults=[])
        self.sandboxes.hear(AGENT, number, Report(epoch=self.parts.switch.order.epoch, agents={AGENT: held}))

    def status(self):
        self.sandboxes.refresh()
        return status_of(self.parts, AGENT, Role.OPERATOR)

    def standing(self):
        status = self.status()
        host = next((step.state for step in status.steps if step.name == "host"), None)
        return status.by_agent[0].confined, status.by_agent[0].processes, host


@pytest.fixture
def host(rig, monkeypatch):
    monkeypatch.setattr(sandboxes, "POLL_SECONDS", 0)
    return Host(rig())


def test_the_least_reassuring_of_two_sandboxes_counts(host):
    with host.run(1), host.run(2):
        host.pipeline.kill(3, AGENT)
        host.report(2, 3, processes="verified")
        assert host.standing() == (True, "changing", "running")
        host.report(1, 3, processes="failed")
        assert host.standing() == (True, "failed", "failed")
        host.report(1, 3, processes="verified")
    assert host.standing() == (True, "stopped", "verified")
    host.pipeline.resume(AGENT)
    assert host.standing() == (True, "untouched", None)


def test_only_a_sandbox_that_has_started_makes_an_agent_confined(host):
    with host.files.running(AGENT):
        pass
    host.pipeline.kill(3, AGENT)
    assert host.standing() == (False, "unknown", "not_configured")


def test_a_call_from_outside_counts_until_the_next_start(host):
    with host.run(1):
        host.sandboxes.note_call_from_outside(AGENT)
        host.pipeline.kill(3, AGENT)
        host.report(1, 3, processes="verified")
        assert host.standing() == (False, "unknown", "not_configured")
    host.pipeline.resume(AGENT)
    assert (host.standing()[:2], host.status().wardens) == ((False, "unknown"), [])
    time.sleep(0.02)  # A file's time is coarser than the clock.
    with host.run(2):
        assert host.standing() == (True, "untouched", None)


def test_replicas_agree_on_a_sandbox_and_forget_it_together(host, rig):
    other = Host(rig())

    def beat():
        host.sandboxes.overhear([other.sandboxes.outside_calls()])
        host.sandboxes.refresh()
        other.parts.switch.wardens.overhear([host.parts.switch.wardens.first_hand()])

    with host.run(1):
        beat()
        assert other.standing()[:2] == (True, "untouched")
        other.sandboxes.note_call_from_outside(AGENT)
        beat()
        assert host.standing()[:2] == other.standing()[:2] == (False, "unknown")
    beat()
    assert other.status().wardens == []


def test_an_agent_whose_token_is_revoked_is_listed_only_while_it_runs(host):
    with host.run(1):
        host.parts.keyring.revoke(AGENT, "test")
        assert [(each.agents, each.faults) for each in host.status().wardens] == [({AGENT: 0}, [])]
    assert host.status().wardens == []


def test_a_local_halt_becomes_a_kill_that_other_orders_do_not_undo(host):
    host.files.note_start(AGENT)
    assert halt_here(host.files, [AGENT])[AGENT].processes == "stopped"
    host.pipeline.kill(1, "other")
    host.pipeline.resume("other")
    take_over_local_halts(host.parts)
    assert host.status().stage == 3
    eventually(lambda: host.pipeline.records(kind="kill", by="kill --local", agent=AGENT))
    eventually(lambda: take_over_local_halts(host.parts) or not host.files.local_halt(AGENT).exists())
    host.pipeline.resume(AGENT)
    take_over_local_halts(host.parts)
    assert host.status().stage == 0


def test_a_local_halt_signals_no_process_that_only_has_the_number(host, monkeypatch):
    monkeypatch.setattr("gateway.warden.sandboxed._OWN_HALT_SECONDS", 0)
    monkeypatch.setattr("gateway.warden.processes.end_grandchildren", lambda *_, **__: pytest.fail())
    with host.run(os.getppid()):
        assert halt_here(host.files, [AGENT])[AGENT].processes == "failed"


def test_doctor_vouches_for_the_home_only_while_no_agent_has_left_its_sandbox(host):
    host.issue("b")
    for agent in (AGENT, "b"):
        host.files.note_start(agent)
    assert Confinement.of(host.pipeline.home, []).covers_all
    host.files.note_call_from_outside("b", time.time())
    found = Confinement.of(host.pipeline.home, [])
    assert (found.covers_all, [each.state for each in found.findings()]) == (False, ["ok", "warn"])


def test_a_backup_keeps_that_an_agent_has_run_but_not_that_it_is_confined(host, tmp_path):
    host.files.note_start(AGENT)
    listed = backup.make(host.pipeline.home, tmp_path / "home.zip").files
    assert [name for name in listed if name.startswith("sandboxes")] == ["sandboxes/agents/a/started"]
